"""Columns whose headings suggest a role, in sheets that mean something else by them."""

import pytest

from choicebo_server.cli.failures import Exit
from tests.support.terminal import STUDY, write

IMPORT = "import moulding --candidates runs.csv"


def runs(headings, *cells, melt=220):
    rows = (f"{cell},{melt + 10 * place},10,abs" for place, cell in enumerate(cells))
    write("runs.csv", "\n".join([f"{headings},melt_temp,cooling,resin", *rows]))


@pytest.mark.parametrize(
    ("headings", "cells"),
    [
        ("Score", ("A", "B+")),
        ("judge", ("Ann", "Ben")),
        ("Judge (day),Judge (night)", ("Ann,Ben", "Ann,Cho")),
        ("role", ("operator", "setter")),
        ("Operator", ("Max", "Ann", "Max")),
        ("cycle_tme", ("31", "32")),
        ("", ("a", "b")),
    ],
)
def test_a_column_with_data_is_left_out_only_on_the_users_word_which_the_study_keeps(
    moulding, headings, cells
):
    runs(headings, *cells)
    [question] = moulding.json(f"{IMPORT} --dry-run")["questions"]
    assert question["code"] == "left_out"
    moulding.errors(IMPORT, Exit.INVALID)
    assert moulding.parts() == []
    assert moulding.json(f"{IMPORT} --column '*=ignore'")["added_candidates"] == len(cells)
    assert moulding.json(IMPORT)["added_candidates"] == 0


@pytest.mark.parametrize(
    ("headings", "cells"),
    [
        ("score", ("7", "85")),
        ("Pass/Fail", ("pass", "fail", "redo")),
        ("role", ("reference", "reference")),
        ("proposed_melt_temp", ("225", "hotter")),
    ],
)
def test_a_cell_that_does_not_fit_its_column_is_a_bad_line_and_drops_no_column(
    moulding, headings, cells
):
    runs(headings, *cells)
    assert f"line {len(cells) + 1}: " in moulding.errors(f"{IMPORT} --yes", Exit.INVALID)[0]
    added = moulding.json(f"{IMPORT} --column {headings}=ignore")
    assert (added["added_candidates"], added["added_marks"]) == (len(cells), 0)


def test_runs_may_be_called_as_totals_are(moulding):
    runs("id", "STD", "min", "B")
    assert moulding.json(IMPORT)["added_candidates"] == 3


def test_a_study_that_states_a_scale_takes_a_score_off_it_for_a_slip(terminal):
    terminal.create(STUDY + "[scale]\nlow = 1\nhigh = 5")
    runs("Score", "4", "44")
    assert "line 3: score: 44 is off" in terminal.errors(IMPORT, Exit.INVALID)[0]


def test_rows_of_extremes_below_the_runs_are_no_parts(moulding):
    runs("id", "A", "B", "Min", "Max")
    assert moulding.errors(IMPORT, Exit.INVALID)[-1].endswith("2 bad lines")


def test_a_row_that_came_in_without_its_trial_is_known_again_with_it(moulding):
    runs("Trial,Comments", "T1,dull", "T2,")
    moulding.run(f"{IMPORT} --column Trial=ignore --column Comments=ignore")
    write("choices.csv", "shown,chosen\nT1 T2,T2\n")
    added = moulding.json(f"{IMPORT} --column Trial=id --choices choices.csv")
    assert (added["added_candidates"], added["added_choices"]) == (0, 1)


def test_trials_that_are_numbered_anew_in_each_sheet_are_other_parts(moulding):
    runs("Trial", "1", "2")
    moulding.run(IMPORT)
    runs("Trial", "1", "2", melt=225)
    assert [moulding.json(IMPORT)["added_candidates"] for _ in range(2)] == [2, 0]
    write("choices.csv", "shown,chosen\n1 2,1\n")
    errors = moulding.run(f"{IMPORT} --choices choices.csv", exits=Exit.INVALID).stderr
    assert "'1' is one part" in errors


def test_a_fit_takes_a_column_that_only_shares_a_roles_name_for_a_setting(terminal):
    rows = "1,top,with rework,A\n2,top,with rework,A\n3,base,as is,B\n"
    write("runs.csv", f"id,role,acceptable,score\n{rows}")
    columns = terminal.json("fit runs.csv --dry-run")["columns"]["runs.csv"]
    assert [column["role"] for column in columns] == ["id", "setting", "setting", "setting"]


@pytest.mark.parametrize(("answer", "parts"), [("y", 2), ("n", 0)])
def test_at_a_terminal_the_user_is_asked(moulding, monkeypatch, answer, parts):
    monkeypatch.setattr("choicebo_server.cli.sheets.at_a_terminal", lambda: True)
    runs("Operator", "Max", "Ann")
    moulding.run(IMPORT, typed=f"{answer}\n", exits=0 if parts else Exit.INVALID)
    assert len(moulding.parts()) == parts
