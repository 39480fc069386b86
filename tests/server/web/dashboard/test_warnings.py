"""Nothing that the service doubts is shown without its doubt."""

import random
import re

import pytest
from playwright.sync_api import expect

import choicebo
from choicebo_server.web.report import render_report
from tests.support.browser import axe_violations, fits_the_screen
from tests.support.dashboard import Dashboard, altered, ranked_study, views_of


def test_an_empty_recommendation_gives_the_true_reason(http, client, name):
    study = ranked_study(client, name, "front", objectives=[choicebo.Objective("warp", at_most=1)])
    for part in study.candidates():
        study.report(part, measurements={"warp": 2})
    assert "warp must be at most 1" in http.get(f"/studies/{name}/views/best").text


def test_after_one_answer_it_is_too_early_to_say(http, client, name):
    study = client.create_study(name, [choicebo.Float("x", 0, 1)])
    parts = study.add({"x": x} for x in (0, 0.5, 1))
    study.tell(parts, parts[:2])
    view = http.get(f"/studies/{name}/views/learnt").text
    assert view.count("Too early to say") == 2
    assert "best explained" not in view


def test_a_doubt_about_the_whole_study_singles_out_no_card(client, name):
    best = ranked_study(client, name, "front").recommend()[0].candidate

    def doubt(reply):
        reply.conclusion.candidate.id = best.id
        for subject, text in [("study", "Mostly guesswork."), ("recipe", "It may jam.")]:
            reply.conclusion.warnings.append(text)
            reply.conclusion.notices.add(code=subject, subject=subject, text=text)

    views = views_of(altered(client, Conclude=doubt), name)
    assert "guesswork" in views.verdict()
    assert "guesswork" not in views.flags()
    assert views.flags().count("It may jam.") == 1


def test_rankings_alone_are_no_evidence_for_one_criterion(http, client, name):
    study = client.create_study(name, [choicebo.Float("x", 0, 1)], aim="one")
    parts, draw = study.add({"x": x / 9} for x in range(10)), random.Random(0)
    for _ in range(25):
        shown = sorted(draw.sample(parts, 3), key=parts.index)
        study.tell(shown, ranked=shown)
    study.tell([parts[0], parts[5], parts[9]], ranked=[parts[9], parts[5], parts[0]])
    view = http.get(f"/studies/{name}/views/learnt").text
    assert "No other number was tried" in view
    unfolded = re.sub("(?s)<details>.*?</details>", "", view)
    assert all(term in view and term not in unfolded for term in ("PSIS-LOO", "ELBO"))
    assert "best explained" not in view
    assert re.findall(r"Part (\d+) · place (\d)", view) == [("10", "1"), ("6", "2"), ("1", "3")]


@pytest.mark.browser
def test_a_recommendations_warning_follows_its_part_also_in_the_report(
    dashboard, visit, client, name, tmp_path
):
    study = ranked_study(client, name, "front")
    study.update(parameters=[choicebo.Float("x", 2, 3), choicebo.Float("y", 0, 1)])
    best = study.recommend()[0]
    file = tmp_path / "report.html"
    file.write_text(render_report(client.call, name), encoding="utf-8")
    for board in (Dashboard(visit(file.as_uri())), dashboard()):
        for place in (board.page.locator(".recipe").first, board.row(best.candidate.label)):
            expect(place.get_by_text(best.warnings[0])).to_have_count(1)
    board.report(best.candidate.label)
    expect(board.dialog).to_contain_text(best.warnings[0])


@pytest.mark.browser
def test_a_mistyped_reading_is_corrected_from_the_verdict(dashboard, client, name):
    study = ranked_study(client, name, objectives=[choicebo.Objective("warp", at_most=5)])
    study.add({"x": step / 10 + 0.05, "y": 0.5} for step in range(10))
    for part in study.candidates():
        warp = 1 + part.settings["x"]
        study.report(part, measurements={"warp": warp * 100 if part.label == "6" else warp})
    board = dashboard("phone").settle()
    expect(board.row(6)).to_contain_text("Part 6 reads 200")
    assert axe_violations(board.page) == []
    board.click("Correct warp of part 6", board.verdict)
    expect(board.dialog.get_by_label("warp")).to_be_focused()
    board.fill(warp=2)
    board.save()
    expect(board.settle().page.get_by_text("Part 6 reads")).to_have_count(0)


@pytest.mark.browser
def test_a_panel_that_disagrees_is_shown_so_with_each_judges_verdict(dashboard, client, name):
    study = client.create_study(name, [choicebo.Float("sugar", 0, 11)], aim="one")
    parts, draw = study.add({"sugar": sugar} for sugar in range(12)), random.Random(0)
    study.update(reference=parts[3])
    for judge, ideal in [("Ann", 9.2), ("Bo", 9.4), ("Cy", 2.2)]:
        for shown in (draw.sample(parts, 4) for _ in range(10)):
            order = sorted(shown, key=lambda part: abs(part.settings["sugar"] - ideal))
            study.tell(shown, ranked=order, judge=judge)
    board = dashboard("phone").settle()
    panel = board.page.locator("#panel")
    expect(board.verdict).to_contain_text("Ann and Bo want more sugar, and Cy less")
    expect(board.verdict).to_contain_text("1 of 3 would keep today's")
    expect(panel.get_by_role("row", name="Cy")).to_contain_text("for today's")
    expect(panel.get_by_role("row", name="Ann")).to_contain_text("for this recipe")
    assert axe_violations(board.page) == []
    assert fits_the_screen(board.page)

    def sugar():
        return float(board.verdict.locator("tbody td").first.inner_text())

    panel.get_by_role("link", name="Find that recipe").click()
    expect(board.verdict).to_contain_text("for the judge whom it pleases least")
    assert sugar() == pytest.approx(study.conclude(least_pleased=True).settings["sugar"], abs=0.01)
    panel.get_by_role("link", name="Cy").click()
    expect(board.verdict).to_contain_text("for the taste of Cy alone")
    assert sugar() < 4
