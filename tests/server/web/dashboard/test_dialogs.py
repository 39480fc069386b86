"""What the engineer writes from the dashboard."""

import pytest
from playwright.sync_api import expect

import choicebo
from tests.support.browser import axe_violations, sign_in
from tests.support.dashboard import PHOTO, UPLOAD, Dashboard

pytestmark = pytest.mark.browser


@pytest.fixture
def study(client, name):
    """Three parts wait to be made."""
    study = client.create_study(
        name,
        [choicebo.Float("heat", 200, 260), choicebo.Category("resin", ["pla", "abs"])],
        objectives=[choicebo.Objective("cycle", "minimize", at_most=40, unit="s")],
        utilities=1,
    )
    study.ask(count=3)
    return study


def test_it_asks_in_a_context_and_shows_the_verdict_for_one(dashboard, client, name):
    context = [
        choicebo.Category("lot", ["A", "B"], context=True),
        choicebo.Float("humidity", 0, 100, context=True),
    ]
    study = client.create_study(name, [choicebo.Float("x", 0, 1), *context], utilities=1)
    board = dashboard(locale="de-DE")
    board.click("Ask for 3 parts")
    board.fill(humidity="41,5", how_many=101)
    board.dialog.get_by_label("lot").select_option("B")
    board.click("Ask")
    expect(board.dialog.locator(".mistake")).to_contain_text("100")
    board.fill(how_many="2,5")
    board.click("Ask")
    expect(board.dialog.locator(".mistake")).to_contain_text("2.5")
    board.fill(how_many=3)
    board.dialog.get_by_role("button", name="Ask").evaluate("b => { b.click(); b.click(); }")
    expect(board.notice).to_contain_text("3 parts to make")
    parts = study.candidates()
    assert [(p.settings["lot"], p.settings["humidity"]) for p in parts] == [("B", 41.5)] * 3

    study.tell(parts, ranked=parts)
    form = board.page.get_by_role("form", name="Context")
    form.get_by_label("humidity").fill("1,125")
    board.click("Show the verdict for this")
    expect(board.verdict.get_by_role("row", name="humidity")).to_contain_text("1.12")
    expect(form.get_by_label("humidity")).to_have_value("1,125")


def test_a_reading_is_typed_with_either_mark_corrected_and_removed(dashboard, study):
    board = dashboard()
    board.report(1, cycle="41,5")
    board.save()
    assert study.candidates()[0].measurements == {"cycle": 41.5}
    expect(board.row(1)).to_contain_text("41.5 s too high")
    board.report(1, cycle="31.5")
    board.save()
    assert study.candidates()[0].measurements == {"cycle": 31.5}
    board.report(1, cycle="")
    board.save()
    assert study.candidates()[0].measurements == {}


def test_only_what_was_changed_is_sent(dashboard, study):
    first = study.candidates()[0]
    study.report(first, measurements={"cycle": 1.125}, note="\nstarts with a blank line")
    board = dashboard(locale="de-DE")
    board.report(1)
    expect(board.dialog.get_by_label("cycle")).to_have_value("1,125")
    board.save()
    expect(board.notice).to_contain_text("Part 1 is unchanged")

    board.report(1, note="clean")
    study.report(first, measurements={"cycle": 29}, settings={"heat": 222})
    board.save()
    now = study.candidates()[0]
    assert (now.note, now.measurements, now.settings["heat"]) == ("clean", {"cycle": 29}, 222)


def test_a_note_leaves_a_part_pending_and_a_made_one_can_be_put_back(dashboard, study):
    study.report(study.candidates()[1], "made")
    board = dashboard()
    board.report(1, note="tomorrow")
    board.save()
    board.report(2)
    board.dialog.get_by_label("Pending").check()
    board.save()
    assert [part.status for part in study.candidates()] == ["pending"] * 3


def test_each_reply_belongs_to_its_own_dialog(dashboard, study):
    board, held = dashboard(), []
    board.page.route("**/Tell", lambda route: held.append(route), times=1)
    board.report(1, note="first")
    with board.page.expect_request("**/Tell"):
        board.click("Save")
    board.page.keyboard.press("Escape")
    board.report(2, note="second")
    held[0].continue_()
    expect(board.notice).to_contain_text("Part 1 is saved")
    board.save()
    assert [part.note for part in study.candidates()] == ["first", "second", ""]


def test_a_photo_outlasts_an_outage_shows_by_its_part_and_can_be_removed(dashboard, study):
    board = dashboard()
    board.report(2, note="see the gate")
    board.dialog.get_by_label("Photo").set_input_files(UPLOAD)
    board.page.context.set_offline(True)
    board.click("Save")
    expect(board.notice).to_contain_text("is kept, and will be sent by itself")
    board.page.context.set_offline(False)
    expect(board.dialog).to_be_hidden()
    assert study.candidates()[1].note == "see the gate"

    expect(board.page.locator("#work").get_by_alt_text("Photo of part 2")).to_be_visible()
    board.click("Photo of part 2", board.row(2))
    expect(board.dialog.get_by_role("group", name="Part 2")).to_be_visible()
    board.save("Close")
    board.report(2)
    board.dialog.get_by_label("Remove the photo").check()
    board.save()
    assert not study.candidates()[1].photo_id
    expect(board.page.get_by_alt_text("Photo of part 2")).to_have_count(0)


def test_an_override_keeps_what_was_proposed_in_view(dashboard, study):
    proposed = study.candidates()[0].settings
    board = dashboard()
    board.report(1, "other settings", heat="231,5")
    board.save()
    assert study.candidates()[0].settings == proposed | {"heat": 231.5}
    expect(board.row(1).get_by_text("in place of")).to_have_count(1)


def test_a_part_is_marked_and_the_mark_retracted(dashboard, study):
    board = dashboard()
    board.report(3, "Marks", score=12, judge="Ann")
    board.dialog.get_by_label("Will it do?").select_option("No")
    board.click("Save")
    expect(board.dialog.get_by_label("Score")).to_have_attribute("aria-invalid", "true")
    board.fill(score="2,5")
    board.save()
    expect(board.row(3)).to_contain_text("2.5, will not do (Ann)")
    board.report(3, "Marks")
    board.dialog.get_by_label("Retract").check()
    board.save()
    assert [(mark.score, mark.status) for mark in study.marks()] == [(2.5, "retracted")]


def test_a_recipe_is_added_as_todays_and_another_part_takes_its_place(dashboard, study):
    board = dashboard()
    board.click("Add today’s recipe")
    board.fill(heat=270, cycle="38,5")
    board.click("Add")
    expect(board.dialog.locator(".mistake")).to_have_text("This is needed.")
    board.dialog.get_by_label("resin").select_option("abs")
    board.save("Add")
    *_, today = study.candidates()
    assert (today.settings, today.measurements) == ({"heat": 270, "resin": "abs"}, {"cycle": 38.5})
    assert study.info().reference_id == today.id

    board.report(1)
    board.dialog.get_by_label("today’s recipe").check()
    board.save()
    expect(board.row(1)).to_contain_text("today’s")
    board.report(1)
    board.dialog.get_by_label("today’s recipe").uncheck()
    board.dialog.get_by_label("Failed").check()
    board.save()
    assert not study.info().reference_id


def test_a_setting_is_asked_for_only_where_it_exists(dashboard, client, name):
    dose = choicebo.Float("dose", 1, 9, only_if={"cure": ["uv"]})
    study = client.create_study(name, [choicebo.Category("cure", ["air", "uv"]), dose])
    board = dashboard().unfold("parts")
    board.click("Add a recipe")
    board.dialog.get_by_label("cure").select_option("air")
    expect(board.dialog.get_by_label("dose")).to_be_hidden()
    board.save("Add")
    expect(board.row(1).locator("[data-name=dose]")).to_have_text("–")
    for cure, typed in [("uv", {"dose": 4}), ("air", {})]:
        board.report(1, "other settings")
        board.dialog.get_by_label("cure").select_option(cure)
        board.fill(**typed)
        board.save()
        assert study.candidates()[0].settings == {"cure": cure, **typed}


def test_a_refused_dialog_stores_none_of_its_changes(dashboard, study):
    first = study.candidates()[0]
    study.mark(first, acceptable=True)
    before = study.candidates(), study.marks(), study.info()
    board = dashboard()
    board.report(1, "Marks", note="burnt", batch="monday")
    board.dialog.get_by_label("Retract").check()
    board.dialog.get_by_label("Failed").check()
    board.dialog.get_by_label("today’s recipe").check()
    board.dialog.get_by_label("Photo").set_input_files(UPLOAD)
    board.click("Save")
    expect(board.dialog.locator(".mistake")).to_be_visible()
    assert (study.candidates(), study.marks(), study.info()) == before


def test_the_way_to_sign_in_again_lies_in_front_of_a_dialog(visit, guarded, name):
    with choicebo.connect(guarded.address, token=guarded.tokens["admin"]) as client:
        study = client.create_study(name, [choicebo.Float("x", 0, 1)])
        study.ask()
        board = Dashboard(visit(f"{guarded.http_url}/studies/{name}", "phone"))
        sign_in(board.page, guarded.tokens["admin"])
        board.report(1, note="kept")
        board.page.context.clear_cookies()
        with board.page.context.expect_page() as opened:
            board.click("Sign in", board.notice)
        sign_in(opened.value, guarded.tokens["admin"])
        expect(opened.value.get_by_role("button", name="Sign out")).to_be_visible()
        board.save()
        expect(board.notice).to_contain_text("Part 1 is saved")
        assert study.candidates()[0].note == "kept"


def test_a_batch_is_named_when_asking_adding_or_reporting(dashboard, study):
    board = dashboard()
    expect(board.row(1)).not_to_contain_text("ask:")
    board.click("Ask for parts")
    board.fill(batch="tuesday early")
    board.save("Ask")
    board.report(1, batch="monday")
    board.save()
    board.click("Add a recipe")
    board.fill(heat=210, batch="<b>old</b>")
    board.dialog.get_by_label("resin").select_option("abs")
    board.save("Add")
    named = {1: "monday", 4: "tuesday early", 5: "<b>old</b>"}
    for label, batch in named.items():
        assert study.candidates()[label - 1].batch == batch
        expect(board.row(label).locator("[data-name=Batch]")).to_have_text(batch)
    board.page.get_by_role("link", name="Run sheet and labels").click()
    board.page.get_by_role("link", name="tuesday early").click()
    expect(board.page.locator(".runs li")).to_have_count(1)
    expect(board.page.locator(".runs li")).to_contain_text("tuesday early")


def test_a_study_is_paused_resumed_and_deleted(dashboard, client, study):
    board = dashboard().unfold("definition")
    board.click("Pause")
    expect(board.page.locator("#ask")).to_be_disabled()
    assert study.info().paused
    board.click("Resume")
    expect(board.page.locator("#ask")).to_be_enabled()

    board.click("Delete the study")
    board.fill(name="another")
    board.click("Delete for good")
    expect(board.dialog.locator(".mistake")).to_have_text(f"Type {study.name}.")
    board.fill(name=study.name)
    board.click("Delete for good")
    expect(board.page.get_by_role("heading", name="Studies", exact=True)).to_be_visible()
    with pytest.raises(choicebo.Error, match="no study"):
        study.info()


def test_every_dialog_passes_axe(dashboard, study):
    first = study.candidates()[0]
    study.attach_photo(first, PHOTO)
    study.mark(first, acceptable=True)
    board = dashboard("phone").unfold("parts", "definition").settle()
    for button in ("Report part 1", "Add a recipe", "Ask for parts", "QR code", "Delete the study"):
        board.click(button)
        expect(board.dialog).to_be_visible()
        board.dialog.evaluate("d => d.querySelectorAll('details').forEach(e => e.open = true)")
        assert axe_violations(board.page) == []
        board.page.keyboard.press("Escape")
