import io
from contextlib import suppress

import pytest
from PIL import Image
from playwright.sync_api import Error, expect

import choicebo
from choicebo_server.demo.drawn_parts import Flaws, draw
from choicebo_server.limits import MAX_PHOTO_BYTES
from tests.support.browser import Bench, fits_the_screen, with_work
from tests.support.server import eventually, start_server

pytestmark = pytest.mark.browser

TELL = "**/Tell"
GLOVED_FINGER = 56  # CSS pixels


def labels_of(study, ids):
    return [part.label for part in study.candidates(ids=ids)]


@pytest.fixture
def study(client, name):
    return with_work(client, name)


@pytest.fixture
def bench(visit, study):
    return Bench(visit(f"/studies/{study.name}/judge"))


def test_it_shows_the_most_useful_comparison_without_settings_or_plotly(bench, study):
    comparisons = study.comparisons("open")
    bench.expect_labels(comparisons[0].labels)
    expect(bench.page.locator("#left")).to_contain_text(f"{len(comparisons)} left")
    expect(bench.button("Confirm")).to_be_disabled()
    page = bench.page.content()
    assert "secret_setting" not in page
    assert not any(str(part.settings["secret_setting"]) in page for part in study.candidates())
    assert bench.page.evaluate("window.Plotly") is None


def test_undo_retracts_answers_and_skips_in_turn_and_outlasts_a_reload(bench, study):
    first, second, *_ = study.comparisons("open")
    bench.answer(0, 2)
    bench.expect_labels(second.labels)
    bench.button("Skip").click()
    bench.expect_done(2)
    assert [choice.status for choice in study.choices()] == ["active", "skipped"]
    assert set(study.choices()[0].chosen_ids) == set(first.candidate_ids[::2])

    bench.page.reload()
    for undone in (second, first):
        bench.button("Undo").click()
        bench.expect_labels(undone.labels)
    expect(bench.picked).to_have_count(2)
    bench.expect_done(0)
    bench.answer(0, 2, 1)
    bench.expect_done(1)
    assert [choice.chosen_ids for choice in study.choices("active")] == [first.candidate_ids[1:2]]


def test_a_double_tap_counts_once(visit, study):
    bench = Bench(visit(f"/studies/{study.name}/judge", "phone"))
    bench.settle()
    bench.cards.first.evaluate("card => { card.click(); card.click(); }")
    expect(bench.picked).to_have_count(1)
    bench.button("Confirm").dblclick()
    bench.expect_done(1)

    # The second tap comes just as the next comparison does, however slow this machine is.
    expect(bench.button("Skip")).to_be_enabled()
    bench.button("Skip").evaluate(
        """skip => new Promise((done) => {
            const again = () => setTimeout(() => done(skip.click()));
            new MutationObserver(again).observe(cards, {childList: true});
            skip.click();
        })"""
    )
    expect(bench.button("Skip")).to_be_enabled()
    assert [choice.status for choice in study.choices()] == ["active", "skipped"]


@pytest.mark.parametrize("arrived", [False, True], ids=["request lost", "reply lost"])
def test_an_answer_outlasts_a_dropped_connection_and_a_reload(bench, study, arrived):
    request_ids = set()

    def drop(route):
        with suppress(Error):  # the reload may cut it short
            if arrived:
                route.fetch()
            route.abort()

    bench.page.on(
        "request",
        lambda sent: (
            sent.url.endswith("/Tell") and request_ids.add(sent.post_data_json["requestId"])
        ),
    )
    bench.page.route(TELL, drop)
    bench.answer(0)
    expect(bench.notice).to_contain_text("Your answer is kept")
    bench.page.reload()
    expect(bench.notice).to_contain_text("Your answer is kept")
    bench.page.unroute(TELL)

    bench.expect_done(1)
    expect(bench.notice).to_be_empty()
    assert len(study.choices()) == len(request_ids) == 1


def test_an_answer_given_while_the_server_is_down_arrives_after_its_restart(visit, tmp_path):
    store = ("--store", f"sqlite:///{tmp_path}/studies.db")
    with start_server(*store, "--http", "127.0.0.1:0") as old:
        with choicebo.connect(old.address) as client:
            first, second, *_ = with_work(client, "s").comparisons()
        bench = Bench(visit(f"{old.http_url}/studies/s/judge"))
        bench.expect_labels(first.labels)
    bench.answer(0)
    expect(bench.notice).to_contain_text("Your answer is kept")

    with start_server(*store, "--http", old.http_url.removeprefix("http://")) as new:
        bench.expect_labels(second.labels)
        with choicebo.connect(new.address) as client:
            [choice] = client.study("s").choices()
    assert choice.chosen_ids == first.candidate_ids[:1]


def test_new_work_and_its_photos_appear_by_themselves(visit, client, name):
    study = client.create_study(name, [choicebo.Float("x", 0, 1)])
    bench = Bench(visit(f"/studies/{name}/judge"))
    expect(bench.idle).to_be_visible()
    asked = study.ask()
    bench.expect_labels(asked.comparisons[0].labels)
    bench.tap(0)
    study.attach_photo(asked.candidates[0], draw(Flaws(0, 0, 0, 0, 0), seed=0))
    expect(bench.page.locator(".card img:visible")).to_have_js_property("naturalWidth", 720)
    expect(bench.picked).to_have_count(1)


def test_a_set_with_a_failed_part_takes_no_answer(bench, study):
    failed = study.comparisons("open")[0].candidate_ids[0]
    bench.tap(0)
    study.report(failed, "failed")
    expect(bench.notice).to_contain_text("withdrawn")
    expect(bench.button("Confirm")).to_be_disabled()
    bench.button("Next").click()
    bench.settle()
    assert labels_of(study, [failed])[0] not in bench.labels()
    expect(bench.picked).to_have_count(0)


def test_a_comparison_that_goes_stale_on_the_screen_stays_and_takes_its_answer(bench, study):
    shown = study.comparisons("open")[0]
    bench.tap(0)
    study.ask(count=70)
    assert shown.id in [each.id for each in study.comparisons("closed")]
    expect(bench.button("Next")).to_be_visible()
    bench.expect_labels(shown.labels)
    bench.button("Confirm").click()
    bench.expect_done(1)
    assert [choice.comparison_id for choice in study.choices("active")] == [shown.id]
    bench.expect_labels(study.comparisons("open")[0].labels)


def test_parts_known_to_be_made_come_first_and_others_can_wait(visit, study):
    first, second, *_, last = study.comparisons("open")
    study.tell_all(reports=[choicebo.Report(id, "made") for id in last.candidate_ids])
    bench = Bench(visit(f"/studies/{study.name}/judge"))
    bench.expect_labels(last.labels)
    bench.answer(0)
    bench.expect_labels(first.labels)
    expect(bench.button("Skip")).to_be_enabled()
    bench.button("Show another first").click()
    bench.expect_labels(second.labels)
    assert len(study.choices()) == 1

    study.ask(count=2)
    study.tell_all(reports=[choicebo.Report(id, "made") for id in first.candidate_ids])
    bench.button("Skip").click()
    bench.expect_labels(first.labels)


def test_the_keyboard_alone_will_do_and_a_screen_reader_is_told(bench, study):
    first, second, third, *_ = study.comparisons("open")
    keys, spoken = bench.page.keyboard, bench.page.get_by_role("status")
    expect(spoken).to_contain_text(f"Compare Part {', Part '.join(first.labels)}.")
    group = bench.page.get_by_role("group", name="Pick every part that no other one")
    expect(group.get_by_role("checkbox")).to_have_count(3)

    bench.settle()
    for key in ("Tab", "s", "2", "Enter", "1", "2", "3", "2", "Enter"):
        keys.press(key)
    expect(spoken).to_contain_text(f"Saved. Compare Part {', Part '.join(second.labels)}.")
    [choice] = study.choices()
    assert (choice.judge, set(choice.chosen_ids)) == ("s2", set(first.candidate_ids[::2]))

    expect(bench.button("Skip")).to_be_enabled()
    keys.press("s")
    bench.expect_labels(third.labels)
    expect(bench.button("Undo")).to_be_enabled()
    keys.press("u")
    expect(spoken).to_contain_text("Undone.")
    expect(bench.button("Skip")).to_be_enabled()
    for key in ("Tab", "Space", "Enter"):
        keys.press(key)
    bench.expect_done(2)
    assert study.choices("active")[-1].chosen_ids == second.candidate_ids[:1]


@pytest.mark.parametrize(("set_size", "screen"), [(10, "phone"), (2, "phone on its side")])
def test_everything_is_large_enough_for_a_glove(visit, client, name, set_size, screen):
    with_work(client, name, parts=20, set_size=set_size, aim="one", scale=(1, 9))
    bench = Bench(visit(f"/studies/{name}/judge", screen))
    expect(bench.cards).to_have_count(set_size)
    for target in bench.page.locator(".card label, button:visible").all():
        box = target.bounding_box()
        assert min(box["width"], box["height"]) >= GLOVED_FINGER
    expect(bench.button("Confirm")).to_be_in_viewport(ratio=1)
    assert fits_the_screen(bench.page)
    bench.page.evaluate("scrollTo(0, document.body.scrollHeight)")
    later, controls = (bench.page.locator(each).bounding_box() for each in ("#later", ".controls"))
    assert 0 <= later["y"] <= controls["y"] - later["height"]


def test_a_large_photo_is_shrunk_and_turned_upright(bench, study):
    def upload(name, content):
        bench.photograph(0, {"name": name, "mimeType": "image/jpeg", "buffer": content})

    upload("notes.jpg", b"not a picture")
    expect(bench.notice).to_contain_text("“notes.jpg” is not a picture")

    on_its_side = Image.Exif()
    on_its_side[274] = 6
    Image.effect_noise((4000, 3000), 30).save(large := io.BytesIO(), "JPEG", exif=on_its_side)
    assert len(large.getvalue()) > MAX_PHOTO_BYTES
    upload("part.jpg", large.getvalue())
    expect(bench.cards.first.locator("img")).to_be_visible()
    [part] = eventually(lambda: [each for each in study.candidates() if each.photo_id])
    assert part.label == bench.labels()[0]
    assert Image.open(io.BytesIO(study.photo(part).image)).size == (1500, 2000)


def test_a_photo_outlasts_an_outage_and_a_closed_tab(bench, study):
    context, address = bench.page.context, bench.page.url
    bench.page.route("**/AttachPhoto", lambda route: route.abort())
    picture = draw(Flaws(0, 0, 0, 0, 0), seed=0)
    bench.photograph(0, {"name": "1.jpg", "mimeType": "image/jpeg", "buffer": picture})
    expect(bench.notice).to_contain_text("Your photo is kept")
    with bench.page.expect_response("**/queue?*"):
        pass
    expect(bench.notice).to_contain_text("Your photo is kept")
    bench.page.close()

    again = Bench(context.new_page())
    again.page.goto(address)
    expect(again.cards.first.locator("img")).to_have_js_property("naturalWidth", 720)
    assert sum(bool(part.photo_id) for part in study.candidates()) == 1


def test_what_follows_a_refused_write_is_dropped_after_a_reload_too(bench, study):
    bench.page.route("**/first", lambda route: route.abort())
    bench.page.evaluate(
        """async () => {
            const { deliver, newWrite } = await import("/static/scripts/shared/outbox.js");
            deliver(newWrite("report", "/first", {}), newWrite("photo", "/second", {}));
        }"""
    )
    expect(bench.notice).to_contain_text("Your report is kept")
    sent, refusal = [], {"reason": "INVALID_FIELD", "message": "no"}
    bench.page.on("request", lambda request: sent.append(request.url))
    bench.page.goto(bench.page.url.replace("/judge", "/edit"))
    bench.page.route("**/first", lambda route: route.fulfill(status=400, json=refusal))
    bench.page.go_back()
    expect(bench.notice).to_contain_text("not saved. No.")
    assert not [address for address in sent if address.endswith("/second")]


def test_an_answer_is_sent_again_when_a_proxy_fails_in_json(bench, study):
    bench.page.route(TELL, lambda route: route.fulfill(status=502, json={"error": "bad"}), times=2)
    bench.answer(0)
    bench.expect_done(1)
    assert len(study.choices()) == 1


def test_a_frozen_server_is_noticed_in_view_on_a_scrolled_phone(visit, client, name):
    with_work(client, name, set_size=6)
    bench, held = Bench(visit(f"/studies/{name}/judge", "phone")), []
    bench.tap(5)
    bench.page.route("**/queue?*", lambda route: held.append(route))
    expect(bench.notice.get_by_text("No connection")).to_be_in_viewport(ratio=1)
    bench.page.evaluate("scrollTo(0, 0)")
    expect(bench.notice.get_by_text("No connection")).to_be_in_viewport(ratio=1)
    for route in held:
        route.abort()


def test_a_paused_or_deleted_study_says_so(visit, client, name):
    study = client.create_study(name, [choicebo.Float("x", 0, 1)])
    bench = Bench(visit(f"/studies/{name}/judge"))
    expect(bench.idle).to_be_visible()
    study.pause()
    expect(bench.page.get_by_role("heading")).to_have_accessible_name("This study is paused")
    expect(bench.idle).to_be_hidden()
    study.delete()
    expect(bench.notice).to_contain_text("This study has been deleted")
