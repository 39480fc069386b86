"""A live search and production on the dashboard."""

import pytest
from playwright.sync_api import expect

import choicebo
from choicebo.v1.insight_pb2 import ControlChart, Watch
from choicebo.v1.study_pb2 import Study
from choicebo_server.web.dashboard.plots.control import control_chart
from choicebo_server.web.report import render_report
from tests.support.browser import axe_violations, fits_the_screen, pages_of
from tests.support.dashboard import line_study, produce


@pytest.mark.parametrize(("since", "start"), [("8", 0.5), ("2", -0.5)])
def test_a_chart_has_its_centre_the_limits_the_evidence_and_where_the_drift_began(since, start):
    study = Study(objectives=[{"name": "bore", "at_least": 11, "at_most": 13, "unit": "mm"}])
    points = [{"label": str(7 + n), "value": 12 + n, "evidence": n**3 / 2} for n in range(3)]
    watch = Watch(drifted=True, since={"label": since}, names=["bore"])
    title, figure = control_chart(study, watch, ControlChart(name="bore", centre=12, points=points))
    assert (title, [each["y"] for each in figure["data"]]) == (
        "bore (mm)",
        [[12, 13, 14], [0, 0.5, 1.5]],
    )
    *lines, band = figure["layout"]["shapes"]
    assert [line["y0"] for line in lines] == [12, 11, 13, 1]
    assert (band["x0"], band["x1"]) == (start, 2.5)


@pytest.mark.browser
def test_an_alarm_shows_by_itself_and_comes_first_and_the_correction_is_adopted(
    dashboard, visit, client, name, tmp_path
):
    study = line_study(client, name)
    board = dashboard("phone").settle()
    production = board.page.locator("#production")
    expect(production.locator(".point")).to_have_count(31)
    expect(board.page.locator(".alarm")).to_have_count(0)

    produce(study, 8, shift=0.4)
    expect(board.step.locator(".alarm")).to_be_in_viewport()
    seen = study.watch()
    expect(production.get_by_role("heading")).to_contain_text(f"part {seen.since.label}")
    heat = seen.settings["heat"]
    assert float(production.locator("strong").inner_text()) == pytest.approx(heat, abs=0.01)
    assert fits_the_screen(board.settle().page)
    assert axe_violations(board.page) == []

    (file := tmp_path / "page.html").write_text(render_report(client.call, name), encoding="utf-8")
    for address in (file.as_uri(), f"/studies/{name}/verdict"):
        page = visit(address)
        expect(page.locator("h2").first).to_contain_text("drift")
    assert pages_of(page) == 1

    board.click("Record production", production)
    board.fill(bore="12,01", score=12)
    board.click("Record", board.dialog)
    expect(board.dialog.get_by_label("Score")).to_have_attribute("aria-invalid", "true")
    board.fill(bore="12,02", score="")
    board.save("Record")
    *_, before, last = study.candidates()
    assert (before.settings, last.settings) == ({"heat": 230}, seen.settings)
    assert last.measurements == {"bore": 12.02}

    *_, newest = produce(study, 12, heat, shift=0.4)
    board.page.reload()
    board.click("Adopt it as today’s recipe")
    expect(board.page.locator(".alarm")).to_have_count(0)
    assert study.info().reference_id == newest.id


@pytest.mark.browser
def test_a_live_study_says_when_it_holds_parts_and_what_its_trials_have_cost(
    dashboard, client, name
):
    study = client.create_study(name, [choicebo.Float("x", 0, 1)], live=True, budget=3)
    study.update(reference=study.add([{"x": 0.3}])[0])
    for each in study.ask(count=2).comparisons:
        study.tell(each, ranked=each.candidate_ids)
    board = dashboard()
    trials = study.diagnose().trial_cost.trials
    expect(board.page.locator("#cost")).to_contain_text(f"{trials} trial")
    board.click("Ask for parts")
    board.fill(how_many=2)
    board.save("Ask")
    expect(board.page.locator("#work .tag")).to_have_text(["held", "held"])
    expect(board.page.locator("#work .notice")).to_be_visible()
