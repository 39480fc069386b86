import re

import pytest
from playwright.sync_api import expect

import choicebo
from choicebo.v1.insight_pb2 import (
    CONCLUSION_STATUS_CONFIRMED,
    CONCLUSION_STATUS_NO_BETTER,
    WINDOW_CLAIM_NO_WORSE,
    WINDOW_CLAIM_WITHIN_LIMITS,
    Conclusion,
    Confirmation,
    Range,
)
from choicebo.v1.study_pb2 import FloatRange, Parameter
from choicebo_server.transports.paging import all_candidates
from choicebo_server.web.dashboard.window import track
from choicebo_server.web.report import render_report
from tests.support.browser import axe_violations, fits_the_screen, pages_of
from tests.support.dashboard import PHOTO, altered, ranked_study, run_blind_test, views_of


def test_a_track_is_on_the_settings_own_scale_and_holds_a_reference_outside_its_range():
    speed = Parameter(name="speed", float_range=FloatRange(low=1, high=100, log=True))
    end = Conclusion(window={"speed": {"low": 1, "high": 100}})
    end.settings.update({"speed": 10})
    end.reference.settings.update({"speed": 10_000})
    ends, *places = track(speed, end)
    assert (ends, places) == (("1", "10000"), pytest.approx([0, 50, 25, 100]))
    assert track(Parameter(name="resin"), end) is None


def test_without_a_conclusion_the_page_and_the_report_give_the_replys_reason(http, client, name):
    study = client.create_study(name, [choicebo.Float("x", 0, 1)], aim="one")
    with pytest.raises(choicebo.Error) as refusal:
        study.conclude()
    for page in (http.get(f"/studies/{name}/views/verdict").text, render_report(client.call, name)):
        assert f">{refusal.value.message}.<" in page


def test_todays_photo_never_stands_alone_under_the_headline(http, client, name):
    study = ranked_study(client, name)
    study.attach_photo(study.candidates()[0], PHOTO)
    view = http.get(f"/studies/{name}/views/verdict").text
    assert re.findall("<figcaption>(.*?)<", view) == ["The new recipe", "Today’s: part 1"]
    assert view.count("<img") == 1


def test_the_list_of_parts_says_which_belong_to_the_blind_test(http, client, name):
    ranked_study(client, name).ask(confirm=True, count=2)
    rows = http.get(f"/studies/{name}/views/parts").text.split("<tbody>")[1:]
    assert ["blind test" in row for row in rows] == 4 * [True] + 6 * [False]


def test_a_card_of_a_front_says_what_it_is_best_at_and_how_it_fares_against_today(
    http, client, name
):
    best = ranked_study(client, name, "front").recommend()[0]
    cards = http.get(f"/studies/{name}/views/best").text
    assert f"Best at <b>{best.best_at[0]}" in cards
    [stated, *_] = re.findall(r"Would win <b>\D*(\d+)%</b> of blind pairs", cards)
    assert int(stated) == pytest.approx(100 * best.beats_reference.mean, abs=1)


def test_a_verdict_without_a_window_draws_none(client, name):
    ranked_study(client, name)
    call = altered(client, Conclude=lambda reply: reply.conclusion.ClearField("window"))
    views = views_of(call, name)
    assert "<td>0.5</td>" in views.verdict()
    assert 'class="window"' not in views.verdict()
    assert "The window" not in views.map()


@pytest.mark.browser
def test_after_a_failed_test_the_page_leads_with_todays_recipe(dashboard, client, name):
    study = ranked_study(client, name)
    run_blind_test(study, *[False] * 10)
    assert study.conclude().status == "no_better"
    verdict = dashboard().verdict
    recipe = verdict.locator(".recipe-to-run")
    expect(recipe.locator("tbody td:nth-child(2)")).to_have_text(["0", "0.5"])
    expect(verdict.locator(".share")).to_have_count(0)
    expect(verdict.locator(".tally .lost")).to_have_count(10)


@pytest.mark.browser
def test_an_unproven_test_goes_on_for_a_stated_number_of_pairs(dashboard, client, name):
    study = ranked_study(client, name)
    run_blind_test(study, *[True, True, False, True, False] * 8)
    assert study.conclude().status == "unproven"
    board = dashboard()
    board.click("Go on with the blind test")
    board.click("Ask", board.dialog)
    expect(board.dialog.get_by_label("How many")).to_have_attribute("aria-invalid", "true")
    board.fill(how_many=2)
    board.save("Ask")
    assert study.conclude().confirmation.waiting == 2
    expect(board.step.get_by_role("link", name="Judge")).to_be_visible()


SETTINGS = [f"barrel_zone_temperature_{number}" for number in range(9)]


def fullest(client, name):
    """Calls to a study of ten settings and two gauges, whose verdict has all that one can have."""
    resins = ["polypropylene_copolymer", "polyoxymethylene"]
    gauges = [
        choicebo.Objective("wall_thickness", target=1200, at_least=1190, at_most=1210, unit="µm"),
        choicebo.Objective("warp", at_most=9, unit="mm"),
    ]
    parameters = [choicebo.Float(each, 1000, 2000, unit="°C") for each in SETTINGS]
    parameters.append(choicebo.Category("resin", resins))
    traits = [choicebo.Trait("colour", too_little="pale", too_much="dark"), choicebo.Trait("flash")]
    study = client.create_study(
        name, parameters, objectives=gauges, traits=traits, aim="one", budget=5
    )
    parts = study.add(
        choicebo.NewCandidate(
            dict.fromkeys(SETTINGS, 1100 + 200.25 * n) | {"resin": resins[n % 2]},
            measurements={"wall_thickness": 1199 + n / 2, "warp": n},
        )
        for n in range(5)
    )
    study.update(reference=parts[0])
    for part in parts:
        study.attach_photo(part, PHOTO)
    for judge in ("Ann", "Bo", "Cy"):
        study.tell(parts, ranked=parts[::-1], judge=judge)

    def fill(reply):
        end, best = reply.conclusion, all_candidates(client.call, name)[3]
        end.candidate.CopyFrom(best)
        end.settings.CopyFrom(best.settings)
        end.status, end.is_reference = CONCLUSION_STATUS_CONFIRMED, False
        for each in SETTINGS:
            end.window[each].CopyFrom(Range(low=1650.5, high=1750.5))
        end.window_claims[:] = [WINDOW_CLAIM_NO_WORSE, WINDOW_CLAIM_WITHIN_LIMITS]
        tested = {"test": "better", "settings": end.settings, "wins": 27, "ties": 3, "losses": 10}
        tested |= {"reference_settings": end.reference.settings, "share": 0.7}
        end.confirmation.CopyFrom(Confirmation(**tested, status=end.status, replaced=1, late=2))
        for trait in traits:
            flawed = {"mean": 1, "low": 0.7, "high": 1.3}
            end.traits.add(name=trait.name, reference_level=flawed, causes=SETTINGS[:1])
        camps = [{"judges": ["Cy"]}, {"judges": ["Ann", "Bo"]}]
        end.splits.add(parameter=SETTINGS[0], camps=camps)
        end.other_tests.add(**tested, status=CONCLUSION_STATUS_NO_BETTER)

    return altered(client, Conclude=fill)


@pytest.mark.browser
def test_the_fullest_verdict_heads_the_report_and_fits_a_phone_and_a_page(
    visit, client, name, tmp_path
):
    file = tmp_path / "report.html"
    file.write_text(render_report(fullest(client, name), name), encoding="utf-8")
    page = visit(file.as_uri(), viewport={"width": 320, "height": 640}, offline=True)
    expect(page.locator("main > section").first.locator(".track .window")).to_have_count(9)
    for row in ("scrap", "Cpk of warp"):
        cells = page.locator("#verdict").get_by_role("row", name=row).locator("td")
        expect(cells.nth(0)).to_contain_text(re.compile(r"\d"))
        expect(cells.nth(1)).to_contain_text(re.compile(r"\d"))  # today's
    expect(page.get_by_role("heading", name="Other blind tests")).to_be_visible()
    expect(page.locator("#verdict")).to_contain_text(
        re.compile("cures the colour.*Ann and Bo want")
    )
    # All that follows it goes, and so does the drawing in which Plotly measures text.
    page.add_style_tag(content="#verdict ~ *, main ~ * { display: none !important }")
    assert page.locator(".verdict").evaluate("box => box.scrollWidth <= box.clientWidth")
    assert fits_the_screen(page)
    assert pages_of(page) == 1


@pytest.mark.browser
def test_the_verdict_has_a_page_of_its_own_to_print(dashboard, client, name):
    ranked_study(client, name)
    page = dashboard().page
    page.get_by_role("link", name="Print the verdict").click()
    expect(page.get_by_role("button", name="Print")).to_be_visible()
    assert axe_violations(page) == []
    assert pages_of(page) == 1
