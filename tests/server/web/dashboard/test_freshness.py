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
    board = dashboard().settle()
    cards = board.page.locator("#best")
    expect(cards).to_contain_text(f"Part {best.label}")

    study.report(best, measurements={"warp": 1.2})
    expect(board.row(best.label)).to_contain_text("too high")
    expect(board.notice).to_contain_text("out of date")
    expect(board.notice).to_be_in_viewport()
    board.click("Update")
    expect(cards).not_to_contain_text(f"Part {best.label}")

    study.report(best, note="chipped")
    expect(board.row(best.label)).to_contain_text("chipped")
    study.update(parameters=[choicebo.Float("x", 0, 2), choicebo.Float("y", 0, 1)])
    expect(board.page.locator("#definition")).to_contain_text("0 to 2")
    study.pause()
    expect(board.page.get_by_role("heading", level=1)).to_contain_text("paused")


def test_results_that_an_outage_took_away_come_back_by_themselves(dashboard, client, name):
    study = ranked_study(client, name)
    board = dashboard().settle()
    study.report(study.candidates()[0], note="chipped")
    expect(board.notice).to_contain_text("out of date")
    board.page.context.set_offline(True)
    expect(board.notice).to_contain_text("No connection")
    board.click("Update")
    expect(board.page.locator("#learnt")).to_contain_text("The server cannot be reached")
    board.page.context.set_offline(False)
    expect(board.verdict).to_contain_text("not yet confirmed")
    board.settle()


def test_it_says_when_it_is_offline_or_its_study_is_gone(dashboard, client, name):
    study = client.create_study(name, [choicebo.Float("x", 0, 1)])
    board = dashboard("phone").settle()
    board.page.context.set_offline(True)
    expect(board.notice).to_contain_text("No connection")
    expect(board.notice).to_be_in_viewport()
    board.page.context.set_offline(False)
    expect(board.notice).to_be_empty()
    study.delete()
    expect(board.notice).to_contain_text("This study has been deleted")
