"""The form of a new study has one state: what is on screen is what is stored."""

import random

import pytest
from playwright.sync_api import expect

import choicebo
from tests.support import sheets
from tests.support.browser import StudyForm, axe_violations, fits_the_screen
from tests.support.preview import choose, column, names, questions, say_yes, settle, shown

pytestmark = pytest.mark.browser

SHORTBREAD = sheets.kept("one-blank-reading.xlsx")


def start(visit, name, file=SHORTBREAD, screen="desktop"):
    form = StudyForm(page := visit("/new", screen))
    form.fill(study_name=name)
    choose(page, "Start from a sheet", file.name, file.data)
    expect(page.locator("#tables table").first).to_be_visible()
    settle(page)
    return form, page


def row_named(form, kind, name):
    return form.rows(kind).nth(names(form, kind).index(name))


def remove(row):
    row.get_by_role("button", name="Remove").click()


def value(row, field):
    return row.locator(f"[name={field}]").input_value()


def test_todays_run_is_known_by_its_line_whatever_else_is_changed(visit, client, name):
    form, page = start(visit, name)
    column(page, "Moisture (%)").select_option("setting")
    expect(page.locator("#problems")).to_contain_text("Line 11")
    page.get_by_label("Which run").select_option("16")
    remove(row_named(form, "setting", "moisture"))
    expect(column(page, "Moisture (%)")).to_have_value("ignore")
    column(page, "Butter (g)").select_option("levels")
    assert names(form, "setting") == ["oven_temp", "bake_time", "sugar", "butter", "flour_type"]
    expect(page.get_by_label("Which run").locator(":checked")).to_contain_text("T13")

    form.add("gauge", name="moisture", goal="On a target, or within limits", target=4)
    expect(column(page, "Moisture (%)")).to_have_value("gauge")
    form.fill(worst_score=0, best_score=10)
    form.save(name)

    study = client.study(name)
    today = next(part for part in study.candidates() if part.id == study.info().reference_id)
    assert (today.source_id, today.measurements, today.batch) == (
        "T13",
        {"moisture": 4.1},
        "2026-03-26",
    )
    assert study.info().objectives == (choicebo.Objective("moisture", target=4, unit="%"),)
    assert study.info().scale == (0, 10)


def test_ranges_follow_the_rows_but_for_what_the_user_has_typed(visit, name):
    form, page = start(visit, name)
    form.fill(sugar := row_named(form, "setting", "sugar"), from_=60)
    assert value(sugar, "high") == "140"
    form.fill(lines_to_pass_over="11, 15")
    settle(page)
    assert (value(sugar, "low"), value(sugar, "high")) == ("60", "100")


def test_todays_value_fills_a_setting_that_the_sheet_lacks_and_one_line_is_a_list(
    visit, client, name
):
    form, page = start(visit, name)
    say_yes(page)
    page.get_by_label("Which run").select_option("4")
    tray = form.add("setting", name="tray", kind="Listed names", values="ABS, PLA, PETG")
    form.submit()
    expect(tray.locator(".mistake")).to_be_visible()
    assert value(tray, "values") == "ABS\nPLA\nPETG"
    form.fill(tray, today="PLA")
    assert shown(page)[0]["cells"][-1] == ["setting", "tray", "PLA"]
    form.save(name)
    study = client.study(name)
    assert study.info().parameters[-1] == choicebo.Category("tray", ["ABS", "PLA", "PETG"])
    assert [part.settings["tray"] for part in study.candidates()] == ["PLA"] * 14


def test_tasters_and_their_scale_are_settled_before_anything_is_stored(visit, client, name):
    form, page = start(visit, name, sheets.kept("tasters-by-name.csv"), "phone")
    expect(questions(page)).to_have_count(2)
    assert (fits_the_screen(page), axe_violations(page)) == (True, [])
    form.submit()
    expect(form.mistake).to_be_visible()
    assert name not in [study.name for study in client.studies()]
    form.fill(worst_score=0, best_score=10)
    settle(page)
    questions(page).get_by_role("button").click()
    form.save(name)
    study = client.study(name)
    assert {mark.judge for mark in study.marks()} == {"Mia", "Tom"}
    assert study.mark(study.candidates()[0], score=10).score == 10


def test_a_turned_score_is_shown_as_it_is_stored_and_can_be_turned_back(visit, name):
    _, page = start(visit, name, sheets.kept("lowest-is-best.csv"))
    assert [row["cells"][3][2] for row in shown(page)] == [*"34512"]
    column(page, "How to read Score (1 = best)").select_option("highest-best")
    assert [row["cells"][3][2] for row in shown(page)] == [*"32154"]


def test_bounds_that_are_typed_settle_a_percentage(visit, client, name):
    form, page = start(visit, name, sheets.formulations())
    form.fill(row_named(form, "setting", "surfactant_input"), to=0.01, step="", unit="")
    assert shown(page)[1]["cells"][5][2] == "0.0025"
    say_yes(page)
    form.save(name)
    assert client.study(name).candidates()[1].settings["surfactant_input"] == 0.0025


def test_a_mixture_that_was_removed_stays_away(visit, client, name):
    form, page = start(visit, name, sheets.blends())
    remove(form.rows("limit on a sum"))
    column(page, "12").select_option("ignore")
    say_yes(page)
    form.save(name)
    info = client.study(name).info()
    assert (info.constraints, info.counts.marks) == ((), 88)


def test_a_sheet_of_answers_alone_and_a_workbook_of_two_sheets_become_studies(visit, client, name):
    form, page = start(
        visit, name, sheets.sheet("item a,item b,item c,best,worst\nRio,Sol,Mar,C,A\n")
    )
    form.save(name)
    assert client.study(name).info().parameters == (
        choicebo.Category("sample", ["Mar", "Rio", "Sol"]),
    )
    assert len(client.study(name).choices()) == 1

    recipes = [["Sample", "Oven"], ["S1", 170], ["S2", 180]]
    file = sheets.workbook(Recipes=recipes, Scores=[["Name", "S1", "S2"], ["Ann", 7, 5]])
    form, page = start(visit, f"{name}-2", file)
    expect(page.locator("#tables table")).to_have_count(2)
    say_yes(page)
    form.save(f"{name}-2")
    assert [mark.score for mark in client.study(f"{name}-2").marks()] == [7, 5]


def test_a_setting_that_one_category_leaves_blank_is_drafted_with_its_condition(
    visit, client, name
):
    rows = "cure,dose,oven,score\nair,,170,2\nuv,3,180,5\nair,,190,4\nuv,7,175,6\nuv,5,185,7\n"
    form, page = start(visit, name, sheets.sheet(rows))
    form.fill(row_named(form, "setting", "cure"), name="curing")
    expect(row_named(form, "setting", "dose").get_by_label("uv", exact=True)).to_be_checked()
    say_yes(page)
    form.save(name)
    parts = client.study(name).candidates()
    assert [part.settings.get("dose") for part in parts] == [None, 3, None, 7, 5]


def edit_at_random(form, page, rng, step):
    """One edit of the kinds that people make, after which the form can still be sent."""
    kind = rng.choice(["setting", "setting", "gauge"])
    rows = form.rows(kind).all()
    row = rng.choice(rows) if rows else None
    match rng.choice(
        ["role", "role", "remove", "rename", "bound", "today", "skip", "add", "adopt"]
    ):
        case "role":
            heading = rng.choice(["Sugar (g)", "Butter (g)", "Bake time (min)", "Score (Ben)"])
            words = ["ignore", "minimize", "maximize", "setting", "levels", "category"]
            column(page, heading).select_option(
                rng.choice(words[:3] if "Ben" in heading else words)
            )
        case "remove" if row and not value(row, "name").startswith("oven"):
            remove(row)
        case "rename" if row:
            form.fill(row, name=f"{value(row, 'name')}_{step}")
        case "bound" if row and kind == "setting" and value(row, "kind") == "floatRange":
            form.fill(row, to=300 + step)
        case "today":
            runs = page.get_by_label("Which run")
            runs.select_option(index=rng.randrange(runs.locator("option").count()))
        case "skip":
            form.fill(lines_to_pass_over=", ".join(map(str, rng.sample(range(4, 18), 2))))
        case "add":
            form.add("setting", name=f"extra_{step}", from_=0, to=9, today=step)
        case "adopt" if column(page, "Moisture (%)").input_value() == "ignore":
            form.add("gauge", name="moisture")


def on_screen(form, kind, *fields):
    return [tuple(value(row, field) for field in fields) for row in form.rows(kind).all()]


def text(stored):
    return stored if isinstance(stored, str) else f"{stored:g}"


@pytest.mark.parametrize("seed", range(2))
def test_after_random_edits_the_stored_study_is_the_one_on_screen(visit, client, name, seed):
    form, page = start(visit, name)
    rng = random.Random(seed)
    for step in range(10):
        edit_at_random(form, page, rng, step)
        settle(page)
    say_yes(page)
    rows, today = shown(page), int(page.get_by_label("Which run").input_value())
    settings = on_screen(form, "setting", "name", "kind", "low", "high", "values")
    gauges = on_screen(form, "gauge", "name", "goal")
    form.save(name)

    study = client.study(name)
    info, parts, marks = study.info(), study.candidates(), study.marks()
    assert [(o.name, f"GOAL_{o.goal.upper()}") for o in info.objectives] == gauges
    for parameter, (called, kind, low, high, values) in zip(info.parameters, settings, strict=True):
        assert parameter.name == called
        if kind == "floatRange":
            assert (text(parameter.low), text(parameter.high)) == (low, high)
        else:
            assert [*map(text, parameter.values)] == values.split("\n")
    for part, row in zip(parts, rows, strict=True):
        stored = {("id", "", part.source_id), ("date", "", part.batch), ("note", "", part.note)}
        stored |= {("setting", key, text(each)) for key, each in part.settings.items()}
        stored |= {("gauge", key, text(each)) for key, each in part.measurements.items()}
        stored |= {("score", m.judge, text(m.score)) for m in marks if m.candidate_id == part.id}
        assert {cell for cell in stored if cell[2]} == {tuple(c) for c in row["cells"] if c[2]}
        assert (part.id == info.reference_id) == (row["line"] == today)
