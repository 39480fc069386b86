"""Sheets in the browser: a study made from one, further runs, and a catalogue."""

import io
import re

import pytest
from openpyxl import Workbook
from playwright.sync_api import expect

import choicebo
from tests.support.browser import StudyForm, axe_violations, fits_the_screen
from tests.support.dashboard import ranked_study
from tests.support.preview import choose, column, names, say_yes, settle, shown

pytestmark = pytest.mark.browser

BISCUITS = """Biscuit trials,,,,,,,,

Trial,Flour %,Sugar %,Butter %,Oven,Cost,Score (1-5),Pass/Fail,Comments
T1,55,20,25,175C,1.25,4,PASS,today's <b>recipe</b>
T2,62,22,16,185C,1.1,1,FAIL,dry
T3,50,28,22,170C,1.4,3,PASS,
T4,58,15,27,190C,1.3,2,FAIL,
T5,52,24,24,180C,1.35,5,PASS,
"""


def workbook(text):
    book = Workbook()
    for line in text.splitlines():
        book.active.append(
            [float(c) if c[-1:].isdigit() and c[0] != "T" else c for c in line.split(",")]
        )
    book.save(file := io.BytesIO())
    return file.getvalue()


def test_a_study_is_made_from_a_sheet_whose_reading_is_corrected(visit, client, name):
    page = visit("/new", "phone")
    form = StudyForm(page)
    choose(page, "Start from a sheet", "Spring trials.xlsx", workbook(BISCUITS))
    expect(page.get_by_role("status")).to_contain_text("5 runs and 5 marks")
    expect(page.get_by_label("Study name")).to_have_value("spring-trials")
    assert shown(page)[0]["cells"][4] == ["setting", "oven", "175"]
    assert names(form, "setting") == ["flour", "sugar", "butter", "oven", "cost"]

    form.fill(study_name=name)
    form.fill(form.rows("setting").nth(3), name="heat", to=210)
    page.get_by_label("Which run").select_option(index=1)
    column(page, "Cost").select_option(label="A gauge: lower is better")
    expect(form.rows("gauge")).to_have_count(1)
    assert names(form, "setting") == ["flour", "sugar", "butter", "heat"]
    assert fits_the_screen(page)
    assert axe_violations(page) == []
    form.save(name)

    study = client.study(name)
    info, today = study.info(), study.candidates()[0]
    assert info.parameters[3] == choicebo.Float("heat", 170, 210, step=1, unit="C")
    assert info.constraints == (choicebo.Linear({"flour": 1, "sugar": 1, "butter": 1}, equals=100),)
    assert (info.scale, info.reference_id) == ((1, 5), today.id)
    assert today.settings == {"flour": 55, "sugar": 20, "butter": 25, "heat": 175}
    assert (today.measurements, today.note) == ({"cost": 1.25}, "today's <b>recipe</b>")
    assert [(mark.score, mark.acceptable) for mark in study.marks()][:2] == [(4, True), (1, False)]


def test_a_correction_counts_though_the_study_is_made_before_it_shows(visit, client, name):
    form, held = StudyForm(page := visit("/new")), []
    choose(page, "Start from a sheet", f"{name}.csv", BISCUITS)
    expect(form.rows("setting")).to_have_count(5)
    page.route("**/sheets/draft", lambda route: held.append(route))
    with page.expect_request("**/sheets/draft"):
        column(page, "Cost").select_option("minimize")
    form.submit()
    held[0].continue_()
    expect(page).to_have_url(re.compile(f"/studies/{name}$"))
    assert [gauge.name for gauge in client.study(name).info().objectives] == ["cost"]


def test_a_sheet_that_is_chosen_before_the_script_has_loaded_is_read(visit):
    page, held = visit("/"), []
    page.route("**/study/new.js", lambda route: held.append(route))
    with page.expect_request("**/study/new.js"):
        page.goto(f"{page.url}new", wait_until="commit")
    choose(page, "Start from a sheet", "runs.csv", BISCUITS)
    held[0].continue_()
    expect(StudyForm(page).rows("setting")).to_have_count(5)


def test_nothing_is_stored_while_a_line_is_bad(visit, client, name):
    form = StudyForm(page := visit("/new"))
    sheet = "Probe;Wärme\nA;180,5\nB;190\nC;200\nD;heiß\n".encode("cp1252")
    choose(page, "Start from a sheet", "alt.csv", sheet)
    problems = page.locator("#problems")
    expect(problems).to_contain_text("Line 1: is not utf-8 text")
    form.fill(encoding="Western Windows")
    expect(problems).to_contain_text("Line 5: wärme: “heiß”")
    expect(problems).not_to_contain_text("--")
    form.fill(study_name=name)
    form.submit()
    expect(form.mistake).to_be_visible()
    assert name not in [study.name for study in client.studies()]

    page.get_by_label("Lines to pass over").fill("five")
    page.keyboard.press("Tab")
    expect(form.mistake).to_contain_text("“five” is neither a line")
    page.get_by_label("Lines to pass over").fill("5")
    page.keyboard.press("Tab")
    expect(problems).to_be_hidden()
    say_yes(page)
    form.save(name)
    assert [part.settings["wärme"] for part in client.study(name).candidates()] == [180.5, 190, 200]


def test_a_study_whose_runs_are_refused_is_not_left_half_made(visit, client, name):
    form = StudyForm(page := visit("/new"))
    choose(page, "Start from a sheet", f"{name}.csv", BISCUITS)
    expect(form.rows("setting")).to_have_count(5)
    refusal = {"reason": "QUOTA_EXCEEDED", "message": "the log is full"}
    page.route("**/CreateStudy", lambda route: route.fulfill(status=429, json=refusal), times=1)
    form.submit()
    expect(page.get_by_role("alert")).to_have_text("The log is full.")
    assert name not in [study.name for study in client.studies()]
    form.save(name)
    assert len(client.study(name).candidates()) == 5


def test_rows_that_were_not_run_become_the_catalogue(visit, client, name):
    form = StudyForm(page := visit("/new"))
    sheet = "base,heat,yield\nA,20,51\nB,40,63\nA,40,58\nB,20,PENDING\nB,60,PENDING\n"
    choose(page, "Start from a sheet", f"{name}.csv", sheet)
    column(page, "yield").select_option("maximize")
    expect(page.locator("#problems")).to_contain_text("“PENDING”")
    page.get_by_label("not yet run").fill("PENDING")
    page.keyboard.press("Tab")
    expect(page.get_by_role("status")).to_contain_text("2 recipes")
    form.save(name)
    counts = client.study(name).info().counts
    assert (counts.candidates, counts.catalogue) == (3, 5)


def test_a_column_under_another_heading_is_named(visit, client, name):
    study = client.create_study(name, [choicebo.Float("heat", 150, 210)])
    page = visit(f"/studies/{name}/import")
    choose(page, "Sheet of runs", "more.csv", "Trial,Oven\nT1,175\n")
    expect(page.locator("#problems")).to_contain_text("no column “heat”")
    column(page, "Oven").select_option("heat")
    page.get_by_role("button", name="Add the sheet").click()
    expect(page.locator("#notices")).to_contain_text("1 run, 0 answers and 0 marks")
    assert study.candidates()[0].settings == {"heat": 175}


def test_choices_on_paper_name_parts_by_their_labels_and_are_added_once(visit, client, name):
    study = client.create_study(name, [choicebo.Float("heat", 150, 210)])
    first, second, third = study.add({"heat": heat} for heat in (160, 170, 180))
    page = visit(f"/studies/{name}/import", "phone")
    sheet = "shown,Winner,ranked,judge\n1 2,2,,Ann\n1 2 3,,3 > 1 = 2,Bo\n"
    choose(page, "Sheet of runs", "paper.csv", sheet)
    column(page, "Winner").select_option(label="The parts chosen")
    expect(page.locator("#problems")).to_contain_text("no part is called “1”")
    expect(page.locator("#problems")).not_to_contain_text("--")
    page.get_by_label("calls parts by").select_option(index=1)
    expect(page.get_by_role("status")).to_have_text("2 answers.")
    assert fits_the_screen(page)
    assert axe_violations(page) == []
    for count in (2, 0):
        page.get_by_role("button", name="Add the sheet").click()
        expect(page.locator("#notices")).to_contain_text(f"{count} answers")
    assert [(each.judge, each.shown_ids, each.chosen_ids) for each in study.choices()] == [
        ("Ann", (first.id, second.id), (second.id,)),
        ("Bo", (first.id, second.id, third.id), (third.id,)),
    ]


def test_a_studys_downloads_carry_its_answers_into_another(visit, http, client, name):
    old = ranked_study(client, f"{name}-old", scale=(1, 5))
    old.mark(old.candidates()[2], score=4)
    new = client.create_study(name, old.info().parameters, scale=(1, 5))
    for file in ("candidates", "choices", "marks"):
        page = visit(f"/studies/{name}/import")
        download = http.get(f"/studies/{name}-old/{file}.csv").content
        choose(page, "Sheet of runs", f"{file}.csv", download)
        page.get_by_role("button", name="Add the sheet").click()
        expect(page.locator("#notices")).to_contain_text("New to the study")

    def answers(study):
        x = {part.id: part.settings["x"] for part in study.candidates()}
        orders = [[x[id] for [id] in each.ranked] for each in study.choices()]
        return orders, [(x[each.candidate_id], each.score) for each in study.marks()]

    assert answers(new) == answers(old) == (3 * [[0.6, 0.8, 0.4, 1, 0.2, 0]], [(0.4, 4)])


def test_a_catalogue_is_given_replaced_and_removed(visit, client, name):
    form = StudyForm(page := visit("/new"))
    form.fill(study_name=name)
    form.fill(form.rows("setting"), name="heat", from_=150, to=210)
    choose(page, "Sheet of allowed recipes", "allowed.csv", "heat\n160\nhot\n")
    form.submit()
    expect(form.mistake).to_contain_text("Line 3: heat: “hot”")
    choose(page, "Sheet of allowed recipes", "allowed.csv", "heat\n160\n170\n")
    form.save(name)
    assert client.study(name).info().counts.catalogue == 2

    form = StudyForm(page := visit(f"/studies/{name}/edit"))
    choose(page, "Sheet of allowed recipes", "allowed.csv", "heat\n160\n170\n180\n")
    form.save(name)
    assert client.study(name).info().counts.catalogue == 3

    form = StudyForm(visit(f"/studies/{name}/edit"))
    form.fill(remove_the_catalogue=True)
    form.save(name)
    assert client.study(name).info().counts.catalogue == 0


def test_a_grown_sheet_comes_in_as_it_did_and_a_new_column_waits_for_the_users_word(
    visit, client, name
):
    form = StudyForm(page := visit("/new"))
    choose(
        page,
        "Start from a sheet",
        f"{name}.csv",
        "id,oven,Mia,Tom\na,170,1,2\nb,180,3,3\nc,190,5,4\n",
    )
    say_yes(page)
    form.save(name)
    page = visit(f"/studies/{name}/import")
    choose(
        page,
        "Sheet of runs",
        "grown.csv",
        "id,oven,Mia,Tom,Eve\nc,190,5,4,1\nd,175,2,2,2\ne,185,1,,3\n",
    )
    page.get_by_role("button", name="Add the sheet").click()
    expect(page.locator(".mistake")).to_be_visible()
    assert len(client.study(name).candidates()) == 3
    say_yes(page)
    page.get_by_role("button", name="Add the sheet").click()
    expect(page.locator("#notices")).to_contain_text("2 runs, 0 answers and 6 marks")
    assert {mark.judge for mark in client.study(name).marks()} == {"Mia", "Tom", "Eve"}


def test_a_setting_that_a_further_sheet_lacks_is_filled(visit, client, name):
    parameters = [choicebo.Float("heat", 150, 210), choicebo.Float("gap", 0, 2)]
    study = client.create_study(name, parameters)
    page = visit(f"/studies/{name}/import")
    choose(page, "Sheet of runs", "more.csv", "Trial;heat\nT1;175,5\n")
    page.get_by_label("No column holds gap").fill("1.125")
    settle(page)
    page.get_by_role("button", name="Add the sheet").click()
    expect(page.locator("#notices")).to_contain_text("1 run")
    assert study.candidates()[0].settings == {"heat": 175.5, "gap": 1.125}
