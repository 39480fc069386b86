"""An open dashboard shows what was changed elsewhere, or says that it is stale."""

import pytest
from playwright.sync_api import expect

import choicebo
from tests.support.dashboard import ranked_study

pytestmark = pytest.mark.browser


def test_it_notices_every_kind_of_write(dashboard, client, name):
    study = ranked_study(client, name, "front", objectives=[choicebo.Objective("warp", at_most=1)])
    for part in study.candidates():
        study.report(part, measurements={"warp": 0.9})
    best = study.recommend()[0].candidate
    board = dashboard().unfold("definition").settle()
    cards = board.page.locator("#best")
    expect(cards).to_contain_text(f"Part {best.label}")

    study.report(best, measurements={"warp": 1.2})
    expect(board.row(best.label)).to_contain_text("too high")
    expect(board.notice).to_contain_text("out of date")
    expect(board.notice).to_be_in_viewport()
    board.click("Update")
    expect(cards).not_to_contain_text(f"Part {best.label}")

    study.update(parameters=[choicebo.Float("x", 0, 2), choicebo.Float("y", 0, 1)])
    study.pause()
    expect(board.page.locator("#definition")).to_contain_text("0 to 2")
    expect(board.page.locator("[data-view=heading]")).to_contain_text("paused")


def test_results_that_an_outage_took_away_come_back_by_themselves(dashboard, client, name):
    study = ranked_study(client, name)
    board = dashboard().settle()
    study.report(study.candidates()[0], note="chipped")
    expect(board.notice).to_contain_text("out of date")
    board.page.context.set_offline(True)
    expect(board.notice).to_contain_text("No connection")
    board.click("Update")
    expect(board.step).to_contain_text("cannot be reached")
    board.page.context.set_offline(False)
    expect(board.verdict).to_contain_text("not yet confirmed")
    expect(board.settle().notice).to_be_empty()
    study.delete()
    expect(board.notice).to_contain_text("deleted")
