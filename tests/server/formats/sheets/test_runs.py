"""Sheets of runs as they are kept, read against a study."""

import pytest

from choicebo.v1.study_pb2 import Study
from choicebo_server.formats.files import BadFile, by_cause
from choicebo_server.formats.sheets.dialect import parse_lines
from tests.support import sheets
from tests.support.sheets import asked, kept, sheet


def study(*gauges, **units):
    bounds = {"low": 150, "high": 210}
    return Study(
        parameters=[{"name": name, "unit": u, "float_range": bounds} for name, u in units.items()],
        objectives=[{"name": name} for name in gauges],
    )


OVEN = study("thickness", oven="°C")


def read(file, definition=OVEN, **said):
    return sheets.read(file, definition, **said)


def faults(file, **dialect):
    return [str(problem) for problem in by_cause(read(file, **dialect).problems)]


def ovens(file, **dialect):
    history = read(file, **dialect)
    assert history.problems == []
    return [part.settings["oven"] for part in history.parts]


@pytest.mark.parametrize(
    "file",
    [
        kept("two-decimal-marks.csv"),
        sheet("oven;thickness\n180,125;85.5\n"),
        sheet("oven;thickness\n180.125;85,5\n"),
        sheet('oven,thickness\n180.5,"85,125"\n190,70\n'),
    ],
)
def test_a_number_that_fits_better_under_the_other_decimal_mark_is_not_guessed(file):
    [fault] = faults(file)
    assert ", line 2: " in fault
    assert ".125 or " in fault


def test_a_stated_decimal_mark_settles_only_what_is_in_doubt():
    first = read(kept("two-decimal-marks.csv"), decimal="comma").parts[0]
    assert (first.settings["oven"], first.measurements["thickness"]) == (180.125, 85.5)


@pytest.mark.parametrize(
    "file",
    [
        kept("ditto-marks.csv"),
        sheet('id,note,oven\nB1,dull,180\nB2,",190\nB3,",200\n'),
        sheet('id;note;oven\r\nB1;dull;180\r\nB2; ";190\r\nB3; ";200\r\n'),
    ],
)
def test_ditto_marks_swallow_no_row(file):
    with pytest.raises(BadFile, match=r"line 3: .* line 4: if it is a ditto mark"):
        read(file)


def test_a_note_of_several_lines_is_no_ditto_mark():
    [part] = read(sheet('id,oven,note\nB1,180,"dull,\nB2,190,"\n')).parts
    assert part.note == "dull,\nB2,190,"


@pytest.mark.parametrize(
    "file",
    [
        kept("summary-row.csv"),
        sheet("Trial,oven\nC1,180\nC2,200\nStd. dev.:,10\n"),
        sheet("date,oven\n,180\n,200\nMean (n=2),190\n"),
        sheet(",id,oven\n,C1,180\n,C2,200\nMAX,,200\n"),
    ],
)
def test_a_summary_row_is_no_part_and_can_be_passed_over(file):
    [fault] = faults(file)
    assert "line 4: " in fault
    assert "--skip-lines 4" in fault
    assert fault.endswith("--skip-lines 4")
    assert ovens(file, skipped=parse_lines("4")) == [180, 200]


def test_a_second_header_row_is_told_how_to_be_passed_over():
    file = sheet("NAME,oven,thickness\nTYPE,DATA,DATA\n0,180,85\n1,200,71\n")
    assert faults(file)[0].endswith("pass over it with --skip-lines 2")
    assert ovens(file, skipped=parse_lines("2")) == [180, 200]


@pytest.mark.parametrize(("percent", "degrees"), [("%", "°C"), ("", "")])
def test_all_of_a_sheet_of_scored_runs_comes_in(percent, degrees):
    biscuit = study(flour=percent, sugar=percent, butter=percent, oven=degrees)
    history = read(kept("scored-runs.csv"), biscuit)
    assert history.problems == []
    assert [
        (p.source_id, p.settings["flour"], p.settings["oven"], p.note) for p in history.parts
    ] == [
        ("T1", 55, 175, "today's recipe"),
        ("T2", 62, 185, "dry"),
        ("T3", 50, 170, ""),
        ("T4", 52, 190, "too dark, too sweet"),
        ("T5", 54, 175, "not tasted"),
    ]
    verdicts = [(mark.candidate, mark.score, mark.acceptable) for mark in history.marks]
    assert verdicts == [("T1", 4, True), ("T2", 1, False), ("T3", 5, True), ("T4", 2, False)]
    assert (
        history.notices[-1].message == "scores run from 1 to 5 here, but from 1 to 9 in the study"
    )


@pytest.mark.parametrize(("unit", "cell"), [("°C", "350F"), ("", "350F"), ("", "18O")])
def test_a_unit_unlike_the_others_is_refused(unit, cell):
    [fault] = faults(sheet(f"oven\n175C\n185 c\n{cell}\n"), definition=study(oven=unit))
    assert f"line 4: oven: '{cell}' is not" in fault


def test_many_lines_with_one_cause_are_told_once_with_the_way_out():
    file = sheet("oven,thickness\n180,85\nhot,\n" + "".join(f"{n},PENDING\n" for n in range(1707)))
    hot, pending = faults(file)
    assert "line 3: oven: 'hot'" in hot
    assert "line 4: thickness: 'PENDING' is not a finite number (and 1,706 more" in pending
    assert "--not-run PENDING" in pending
    passed = read(file, not_run="pending")
    assert (len(passed.parts), passed.not_run) == (1, 1707)
    assert len(read(file, missing=("Pending",)).parts) == 1708


def test_rows_with_no_result_can_count_as_not_run():
    file = sheet("oven,thickness,score,status\n150,85,,\n160,,,\n170,,5,\n180,,,failed\n")
    assert ovens(file, not_run="") == [150, 170, 180]


def test_a_column_is_what_the_user_says_whatever_the_headings_say():
    file = sheet("oven,Zone 2 (°C),Lot\n1,180,a\n")
    history = read(file, columns={"zone 2": "Oven", "Lot": "id"})
    assert [(part.source_id, part.settings["oven"]) for part in history.parts] == [("a", 180)]
    assert asked(history) == {"left_out": ["oven"]}


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({}, "--column HEADING=oven"),
        ({"Zone 3": "oven"}, "no column 'Zone 3'"),
        ({"Zone": "ovn"}, "cannot be 'ovn': use one of oven, thickness, id"),
        ({"Zone": "oven"}, "oven is in °F here, but in °C in the study"),
        ({"Lot": "oven", "id": "oven"}, "has the column 'oven' twice"),
    ],
)
def test_a_column_that_cannot_be_as_named_is_refused(columns, message):
    with pytest.raises(BadFile, match=message):
        read(sheet("id,Zone (°F),Lot\n1,350,a\n"), columns=columns)


def test_a_batch_that_several_runs_share_is_no_id():
    history = read(sheet("Batch,oven\nA,180\nA,190\n"))
    assert (len(history.parts), history.problems) == (2, [])


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("Sample,oven,Taster,Score\na,180,Ann,7\na,180.0,Ben,5\nb,190,ann,3\n", {}),
        ("Sample,oven,Taster,Score\na,180,Ann,7\na,,Ben,5\nb,190,Ann,3\n", {}),
        ("Sample,oven,Score (Ann),Score (Ben)\na,180,7,5\nb,190,3,\n", {}),
        ("Sample,oven,Ann (1-9),Ben\na,180,7,5\nb,190,3,-\n", {"Ann": "score", "Ben": "score"}),
    ],
)
def test_a_panels_scores_may_stand_in_rows_or_in_columns(text, columns):
    history = read(sheet(text), columns=columns)
    assert (history.problems, [part.source_id for part in history.parts]) == ([], ["a", "b"])
    scores = [(mark.candidate, mark.judge, mark.score) for mark in history.marks]
    assert scores == [("a", "Ann", 7), ("a", "Ben", 5), ("b", "Ann", 3)]


def test_a_panels_rows_must_agree_about_their_part_and_a_judge_may_look_again():
    history = read(sheet("id,oven,judge,score\na,180,Ann,7\na,190,Ben,5\na,180,Ann,6\n"))
    assert [problem.line for problem in history.problems] == [3]
    assert sheets.scores(history) == [("a", "Ann", 7), ("a", "Ann", 6)]
    assert len({mark.source_id for mark in history.marks}) == 2


@pytest.mark.parametrize("text", ["two", "5-2", "2-", "-1", "9" * 30])
def test_lines_to_pass_over_must_be_numbers_or_runs(text):
    with pytest.raises(ValueError, match="40-42"):
        parse_lines(text)
