"""What a judge can say, and what the page keeps from them."""

import re
import shutil

import pytest
from playwright.sync_api import expect
from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait

import choicebo
from choicebo_server.demo.drawn_parts import Flaws, draw
from tests.support.browser import Bench, axe_violations, sign_in, with_work
from tests.support.server import PATIENCE

pytestmark = pytest.mark.browser

NOTE = "Glossy, with <b>no</b> dents."
PICTURE = draw(Flaws(0, 0, 0, 0, 0), seed=0)
# At most three taps, the same on the keyboard, the tiers that they say, and what will do.
SAYINGS = {
    "an order": ([1, 2, "Confirm"], "2 3", [[1], [2], [0]], None),
    "a favourite": ([1, "Confirm"], "2", [[1]], None),
    "two level at the top": ([2, (0, "Level"), "Confirm"], "3 = 1", [[0, 2], [1]], None),
    "two level below": ([0, "The rest are level", "Confirm"], "1 l", [[0], [1, 2]], None),
    "all level": (["I cannot tell them apart", "Confirm"], "l", [[0, 1, 2]], None),
    "one will not do": ([2, (0, "Will not do"), "Confirm"], "3 x 1", [[2], [1]], [0, 1, 1]),
    "none will do": (["None will do", "Confirm"], "n", [[0, 1, 2]], [0, 0, 0]),
    "all will do": ([0, "All will do", "Confirm"], "1 a", [[0]], [1, 1, 1]),
}


@pytest.fixture
def study(client, name):
    return with_work(client, name, parts=20, aim="one", note=NOTE, scale=(1, 9))


def said_of(study, comparison):
    """The tiers and the marks that count, by position on the screen."""
    position = comparison.candidate_ids.index
    [choice] = [each for each in study.choices() if each.comparison_id == comparison.id]
    marks = sorted(study.marks("active"), key=lambda mark: position(mark.candidate_id))
    for mark in marks:
        study.retract(mark)
    tiers = [sorted(map(position, tier)) for tier in choice.ranked]
    return tiers, [mark.acceptable for mark in marks] or None


@pytest.mark.parametrize("by", ["taps", "keys"])
def test_everything_can_be_said_of_three_parts_in_three_taps(visit, study, by):
    bench = Bench(visit(f"/studies/{study.name}/judge", "phone" if by == "taps" else "desktop"))
    expect(bench.page.get_by_role("heading")).to_have_accessible_name(re.compile("in order"))
    expect(bench.page.get_by_text(NOTE)).to_be_in_viewport()
    for done, (taps, keys, tiers, acceptable) in enumerate(SAYINGS.values(), start=1):
        comparison = study.comparisons("open")[0]
        bench.expect_labels(comparison.labels)
        bench.settle()
        if by == "keys":
            for key in [*keys.split(), "Enter"]:
                bench.page.keyboard.press(key)
        for tap in taps if by == "taps" else ():
            match tap:
                case int():
                    bench.cards.nth(tap).tap()
                case str():
                    bench.button(tap).tap()
                case _:
                    bench.on_card(*tap).tap()
        bench.expect_done(done)
        assert said_of(study, comparison) == (tiers, acceptable)


def test_undo_takes_back_the_marks_too_and_shows_what_was_said(visit, study):
    bench = Bench(visit(f"/studies/{study.name}/judge"))
    score = bench.page.get_by_label("Score").nth(1)
    bench.tap(1, 0)
    score.select_option("8")
    bench.button("Confirm").click()
    bench.expect_done(1)
    assert [(mark.score, mark.acceptable) for mark in study.marks("active")] == [(8, None)]
    bench.button("Undo").click()
    expect(bench.places).to_have_text(["2nd", "1st", "3rd"])
    expect(score).to_have_value("8")
    assert study.marks("active") == study.choices("active") == []


def test_a_typed_score_takes_a_decimal_comma_and_must_be_on_the_scale(visit, client, name):
    study = with_work(client, name, scale=(0, 100))
    bench = Bench(visit(f"/studies/{name}/judge"))
    score = bench.page.get_by_label("Score").first
    bench.tap(0)
    score.fill("315")
    bench.button("Confirm").click()
    expect(score).to_have_accessible_description("From 0 to 100.")
    score.fill("31,5")
    bench.button("Confirm").click()
    bench.expect_done(1)
    assert [mark.score for mark in study.marks()] == [31.5]


@pytest.fixture
def photographed(client, name):
    study = with_work(client, name, parts=4, aim="one", scale=(1, 9), note=NOTE)
    for part in study.candidates():
        study.attach_photo(part, PICTURE)
        study.report(part, "made", note="a telling note")
    study.update(reference=study.candidates()[0])
    return study


def test_nothing_that_the_page_holds_or_fetches_tells_which_part_is_which(visit, photographed):
    study, seen = photographed, []
    page = visit("/new")
    page.on("requestfinished", lambda request: seen.append(request))
    page.goto(page.url.replace("/new", f"/studies/{study.name}/judge"))
    bench, texts, addresses = Bench(page), [], []
    for done, comparison in enumerate(study.comparisons("open"), start=1):
        bench.settle()
        bench.expect_labels("ABC"[: len(comparison.labels)])
        addresses += [image.get_attribute("src") for image in page.locator(".card img").all()]
        texts += [page.content(), page.evaluate("JSON.stringify(sessionStorage)")]
        bench.button("All will do").click()
        bench.answer(0)
        bench.expect_done(done)
    bench.button("Undo").click()
    bench.settle()

    for request in [each for each in seen if "/studies/" in each.url or each.method == "POST"]:
        reply = request.response()
        texts += [request.url, request.post_data or "", str(reply.headers)]
        texts.append(reply.body().decode("latin-1"))
    secrets = ["reference", 'role":', "telling", "secret_setting", '"label":"']
    for part in study.candidates():
        secrets += [part.id, part.photo_id, f"Part {part.label}"]
    assert [secret for secret in secrets if any(secret in text for text in texts)] == []
    assert len(set(addresses)) == len(addresses) > len(study.candidates())

    page.get_by_label("I have the parts in hand").check()
    bench.expect_labels(comparison.labels)


def test_a_judges_token_sees_no_label_beside_a_photo_either(visit, guarded, name):
    with choicebo.connect(guarded.address, token=guarded.tokens["admin"]) as client:
        study = with_work(client, name, parts=3, aim="one")
        for part in study.candidates():
            study.attach_photo(part, PICTURE)
        study.update(reference=study.candidates()[0])
    page = visit(f"{guarded.http_url}/studies/{name}/judge")
    sign_in(page, guarded.tokens["judge"])
    Bench(page).expect_labels("ABC")
    expect(page.locator(f"a[href='/studies/{name}']")).to_have_count(0)


def test_photos_enlarge_side_by_side_and_move_together(visit, photographed):
    bench = Bench(visit(f"/studies/{photographed.name}/judge"))
    bench.button("Enlarge").click()
    panes = bench.page.get_by_role("dialog").get_by_role("group")
    assert len({pane.bounding_box()["y"] for pane in panes.all()}) == 1
    bench.page.get_by_label("Zoom").fill("3")
    panes.first.evaluate("pane => pane.scrollTo(40, 70)")
    expect(panes.last).to_have_js_property("scrollTop", 70)
    expect(panes.last).to_have_js_property("scrollLeft", 40)
    assert axe_violations(bench.page) == []
    bench.page.keyboard.press("1")
    bench.page.keyboard.press("Escape")
    expect(panes).to_have_count(0)
    expect(bench.picked).to_have_count(0)


def test_the_page_passes_axe(visit, study):
    bench = Bench(visit(f"/studies/{study.name}/judge"))
    bench.tap(0)
    bench.on_card(1, "Will not do").click()
    first = study.comparisons("open")[0]
    study.tell(first, first.candidate_ids[:1], judge="another")
    expect(bench.button("Next")).to_be_visible()
    assert axe_violations(bench.page) == []


def test_a_judge_ranks_marks_and_undoes_in_firefox(server, photographed):
    driver = shutil.which("geckodriver")
    assert driver, "geckodriver is not on PATH; `make test-browser` installs it"
    options = webdriver.FirefoxOptions()
    options.add_argument("--headless")
    options.binary_location = shutil.which("firefox-esr") or ""
    first = photographed.comparisons("open")[0]
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as firefox:

        def find(selector):
            return WebDriverWait(firefox, PATIENCE).until(
                lambda _: firefox.find_element("css selector", selector)
            )

        def press(keys):
            webdriver.ActionChains(firefox).send_keys(keys).perform()

        firefox.set_window_size(1280, 1000)
        firefox.get(f"{server.http_url}/studies/{photographed.name}/judge")
        find("#cards[aria-disabled=false] [data-key='3'] .face").click()
        press("=1x2e")
        find("dialog[open] [data-close]").click()
        find("#confirm").click()
        find("#undo[aria-disabled=false]")
        assert said_of(photographed, first) == ([[0, 2], [1]], [True, False, True])

        firefox.refresh()
        find("#undo[aria-disabled=false]")
        press("u")
        find(".card.rejected")
        places = firefox.find_elements("css selector", ".place")
        assert [place.text for place in places] == ["=1st", "2nd", "=1st"]
        assert photographed.choices("active") == []
