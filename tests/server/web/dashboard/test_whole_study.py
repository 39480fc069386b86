"""From a spreadsheet to production, by the dashboard's one button."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import Bench, StudyForm, fits_the_screen
from tests.support.dashboard import Dashboard
from tests.support.preview import choose

pytestmark = pytest.mark.browser

BEST_HEAT, TODAYS_HEAT = 236, 201.5
MOST_ROUNDS = 8
SHEET = """Run;Heat;Speed;Score (1-9)
R1;201,5;1,75;1
R2;212;1,1;4
R3;228;2,4;7
R4;247;1,4;6
R5;259;2,1;3
"""


def judge(board, study):
    """A simulated judge, who likes parts by their heat."""
    bench, heats = Bench(board.page), {p.label: p.settings["heat"] for p in study.candidates()}
    for _ in study.comparisons("open"):
        bench.settle()
        faults = [abs(heats[label] - BEST_HEAT) for label in bench.labels()]
        with board.page.expect_response("**/Tell"):
            bench.answer(*sorted(range(len(faults)), key=faults.__getitem__)[:-1])
    board.page.get_by_role("link", name="Back to the next step").click()


def test_the_next_step_leads_from_a_sheet_to_production(visit, client, name):
    page = visit("/", "phone", locale="de-DE")
    page.get_by_role("link", name="New study").click()
    choose(page, "Start from a sheet", f"{name}.csv", SHEET)
    page.get_by_label("Which run").select_option(index=1)
    StudyForm(page).fill(budget=8, most_comparisons=2)
    StudyForm(page).save(name)
    study, board, button = client.study(name), Dashboard(page), page.locator("#next-step")
    assert [part.status for part in study.candidates()] == ["made"] + 4 * ["discarded"]

    for _ in range(MOST_ROUNDS):
        expect(button).to_be_in_viewport()
        board.settle()
        assert fits_the_screen(page)
        if button.get_attribute("data-adopt"):
            break
        button.click()
        page.locator("#work").get_by_role("link", name="to judge").click()
        judge(board, study)

    expect(board.verdict.locator(".confirmed")).to_be_visible()
    recipe, todays = board.verdict.get_by_role("row", name="heat").locator("td").all()[:2]
    heat = float(recipe.inner_text())
    assert float(todays.inner_text()) == TODAYS_HEAT
    assert abs(heat - BEST_HEAT) < 15
    assert page.evaluate("window.Plotly") is None

    button.click()
    board.click("Record production", board.step)
    board.fill(score=8)
    board.save("Record")
    parts = {part.id: part for part in study.candidates()}
    adopted, made = parts[study.info().reference_id], parts[study.marks()[-1].candidate_id]
    assert adopted.settings["heat"] == pytest.approx(heat, abs=0.01)
    assert (made.settings, made) == (adopted.settings, study.candidates()[-1])
    expect(page.get_by_role("img", name="The control chart of score")).to_be_visible()
