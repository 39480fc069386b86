"""The judge's page stores what the judge did: no more, under the right name, and in order."""

import io
import re

import pytest
from PIL import Image
from playwright.sync_api import expect

import choicebo
from tests.support.browser import Bench, axe_violations, sign_in, with_work
from tests.support.dashboard import PHOTO, UPLOAD, ranked_study
from tests.support.server import eventually

pytestmark = pytest.mark.browser


@pytest.fixture
def study(client, name):
    return with_work(client, name, aim="one", scale=(1, 9))


@pytest.fixture
def bench(visit, study):
    return Bench(visit(f"/studies/{study.name}/judge"))


def picture(width):
    Image.new("RGB", (width, 20)).save(file := io.BytesIO(), "JPEG")
    return UPLOAD | {"buffer": file.getvalue()}


def width_of_photo(study, part_id):
    return Image.open(io.BytesIO(study.photo(part_id).image)).width


def judges(study):
    return [choice.judge for choice in study.choices("active")]


def test_a_skip_stores_nothing_that_was_tapped_before_it(bench, study):
    bench.tap(1)
    bench.on_card(0, "Will not do").click()
    bench.page.get_by_label("Score").first.select_option("3")
    bench.button("Skip").click()
    bench.expect_done(1)
    assert [choice.status for choice in study.choices()] == ["skipped"]
    assert study.marks() == study.candidates("made") == []


def test_scores_verdicts_and_a_tie_each_answer_a_blind_pair(visit, client, name):
    study = ranked_study(client, name, scale=(0, 100))
    asked = study.ask(confirm=True, count=3)
    new = {part.label for part in asked.candidates if part.role == "challenger"}
    bench = Bench(visit(f"/studies/{name}/judge"))

    bench.settle()
    for label, score in zip(bench.labels(), bench.page.get_by_label("Score").all(), strict=True):
        expect(bench.button("Confirm")).to_be_disabled()
        score.fill("80" if label in new else "30")
    expect(bench.button("Confirm")).to_be_enabled()  # with the focus still in the field
    bench.answer()
    bench.expect_done(1)

    bench.settle()
    bench.on_card(0 if bench.labels()[0] in new else 1, "Will not do").click()
    bench.answer()
    bench.expect_done(2)

    bench.settle()
    bench.button("I cannot tell them apart").click()
    bench.answer()
    bench.expect_done(3)
    role = {part.id: part.role for part in asked.candidates}
    firsts = [sorted(map(role.get, each.ranked[0])) for each in study.choices("active")[-3:]]
    assert firsts == [["challenger"], ["control"], ["challenger", "control"]]
    assert len(study.marks("active")) == 4


def test_whoever_signs_in_next_starts_with_their_own_name_and_nothing_to_undo(visit, guarded, name):
    with choicebo.connect(guarded.address, token=guarded.tokens["admin"]) as client:
        study = with_work(client, name)
        address = f"{guarded.http_url}/studies/{name}/judge"
        bench = Bench(visit(address))
        sign_in(bench.page, guarded.tokens["judge"])
        bench.settle()
        bench.give_name("Ann")
        bench.answer(0)
        bench.expect_done(1)
        bench.tap(1)
        left_open = bench.page.context.new_page()
        left_open.goto(address)
        expect(left_open.get_by_label("Judge", exact=True)).to_have_value("Ann")
        left_open.route("**/queue?*", lambda route: route.abort())

        bench.button("Sign out").click()
        sign_in(bench.page, guarded.tokens["controller"])
        bench.button("Sign out").wait_for()
        bench.page.goto(address)
        bench.settle()
        expect(bench.picked).to_have_count(0)
        expect(bench.button("Undo")).to_be_disabled()
        bench.answer(0)
        bench.expect_done(1)
        assert judges(study) == ["Ann", "controller-a"]
        left_open.unroute("**/queue?*")
        expect(left_open.get_by_label("Judge", exact=True)).to_have_value("controller-a")


def test_a_name_outlasts_its_tab_and_is_the_same_in_any_letter_case(bench, study):
    bench.settle()
    bench.give_name("Ann")
    bench.answer(0)
    bench.expect_done(1)
    context, address = bench.page.context, bench.page.url
    bench.page.close()

    again = Bench(context.new_page())
    again.page.goto(address)
    again.answer(0)
    again.expect_done(1)
    again.give_name("ANN")
    again.answer(0)
    again.expect_done(2)
    assert judges(study) == ["Ann"] * 3


def test_a_name_counts_while_the_focus_is_still_in_its_field(bench, study):
    bench.tap(0)
    bench.page.get_by_label("Judge", exact=True).fill("Bo")
    bench.button("Confirm").dispatch_event("click")
    bench.expect_done(1)
    assert judges(study) == ["Bo"]


@pytest.mark.parametrize("noticed", [True, False], ids=["before the tap", "after it"])
def test_an_answer_from_the_judges_other_device_gets_one_true_notice(bench, study, noticed):
    first = study.comparisons("open")[0]
    bench.settle()
    bench.give_name("Ann")
    bench.tap(0)
    if not noticed:
        bench.page.route("**/queue?*", lambda route: route.abort())
    study.tell(first, ranked=first.candidate_ids[::-1], judge="ann")
    if not noticed:
        with bench.page.expect_response("**/Tell"):
            bench.button("Confirm").click()
        bench.page.unroute("**/queue?*")
    expect(bench.notice.locator("span")).to_have_text([re.compile("^You have already")])
    expect(bench.button("Confirm")).to_be_disabled()
    assert len(study.choices()) == 1


def test_a_part_without_a_photo_keeps_its_number(visit, study):
    first = study.comparisons("open")[0]
    study.attach_photo(first.candidate_ids[0], PHOTO)
    bench = Bench(visit(f"/studies/{study.name}/judge"))
    bench.expect_labels(["A", *first.labels[1:]])


def test_a_double_tap_sets_each_toggle_once(bench):
    bench.settle()
    for toggle in (bench.on_card(0, "Will not do"), bench.button("None will do")):
        toggle.evaluate("button => { button.click(); button.click(); }")
        expect(toggle).to_have_attribute("aria-pressed", "true")


def test_a_draft_comes_back_after_an_undo(bench, study):
    first, second, *_ = study.comparisons("open")
    bench.answer(0)
    bench.expect_labels(second.labels)
    bench.tap(2)
    bench.page.get_by_label("Score").first.select_option("7")
    bench.button("Undo").click()
    bench.expect_labels(first.labels)
    bench.answer()
    bench.expect_labels(second.labels)
    expect(bench.picked).to_have_accessible_name(f"Part {second.labels[2]} 1st")
    expect(bench.page.get_by_label("Score").first).to_have_value("7")


def test_a_photo_is_replaced_only_on_the_judges_word(visit, study):
    part = study.comparisons("open")[0].candidate_ids[0]
    study.attach_photo(part, picture(30)["buffer"])
    bench = Bench(visit(f"/studies/{study.name}/judge"))
    bench.photograph(0, picture(40))
    expect(bench.button("Keep the first")).to_be_focused()
    assert axe_violations(bench.page) == []
    bench.button("Keep the first").click()
    bench.answer(0)  # it would wait for a photo that was on its way
    bench.expect_done(1)
    assert width_of_photo(study, part) == 30


def test_photos_and_answers_given_offline_arrive_in_order(bench, study):
    part = study.comparisons("open")[0].candidate_ids[0]
    bench.settle()
    bench.page.context.set_offline(True)
    bench.photograph(0, picture(30))
    expect(bench.notice).to_contain_text("Your photo is kept")
    bench.photograph(0, picture(40))
    bench.button("Replace it").click()
    bench.answer(0)
    expect(bench.notice).to_contain_text("Your answer is kept")

    arrived = []
    bench.page.on("response", lambda reply: arrived.append(reply.url.rpartition("/")[2]))
    bench.page.context.set_offline(False)
    bench.expect_done(1)
    assert [each for each in arrived if each[0].isupper()] == ["AttachPhoto", "AttachPhoto", "Tell"]
    assert width_of_photo(study, part) == 40


def test_a_photo_that_another_tab_holds_goes_before_a_newer_one(bench, study):
    part = study.comparisons("open")[0].candidate_ids[0]
    bench.page.route("**/AttachPhoto", lambda route: route.abort())
    other = Bench(bench.page.context.new_page())
    other.page.goto(bench.page.url)
    other.settle()
    bench.photograph(0, picture(30))
    expect(bench.notice).to_contain_text("Your photo is kept")
    other.photograph(0, picture(40))
    expect(other.cards.first.locator("img")).to_have_js_property("naturalWidth", 40)
    bench.page.unroute("**/AttachPhoto")
    expect(bench.notice).to_be_empty()
    assert eventually(lambda: width_of_photo(study, part)) == 40


def test_blind_parts_have_codes_and_two_judges_get_them_in_opposite_orders(visit, client, name):
    study = ranked_study(client, name, judges_per_comparison=2)
    first, _ = study.ask(confirm=True, count=2).comparisons
    bench, orders = Bench(visit(f"/studies/{name}/judge")), []
    for judge in ("Ann", "Bo"):
        bench.give_name(judge)
        bench.settle()
        orders.append(bench.labels())
        bench.answer(0)
        bench.expect_done(1)
        bench.settle()
    assert sorted(orders) == sorted([first.labels, first.labels[::-1]])
    assert [len(label) for label in first.labels] == [3, 3]


def test_no_link_leads_away_while_a_pair_is_open(visit, client, name):
    study = ranked_study(client, name)
    study.ask(confirm=True, count=1)
    study.pause()
    bench = Bench(visit(f"/studies/{name}/judge"))
    bench.settle()
    expect(bench.page.locator("a[href]")).to_have_count(0)
