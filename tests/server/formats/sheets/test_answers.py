"""Rankings, marks and roles in CSV, through the commands that read and write it."""

import csv
from pathlib import Path

import pytest

from choicebo.v1.candidate_pb2 import Candidate, Pairing
from choicebo.v1.choice_pb2 import Choice
from choicebo.v1.study_pb2 import Study
from choicebo_server.cli.failures import Exit
from choicebo_server.formats.files import File
from choicebo_server.formats.sheets.dialect import Dialect
from choicebo_server.formats.sheets.export import candidates_csv, choices_csv
from choicebo_server.formats.sheets.history import read_history
from choicebo_server.formats.sheets.layout import lay_out
from choicebo_server.formats.sheets.workbook import open_book
from tests.support.sheets import asked
from tests.support.terminal import STUDY, write

HEADER = "id,melt_temp,cooling,resin"
RUNS = f"{HEADER}\n1,220,10,abs\n2,230,12,pla\n3,240,8,abs\nrun 4,250,8,abs\n"
IMPORT = "import moulding --candidates runs.csv"


def exported(terminal, name, study="moulding"):
    """A file's rows as text, less the times."""
    terminal.run(f"export {study} out --force")
    with Path(f"out/{name}.csv").open(encoding="utf-8-sig", newline="") as file:
        return [row | {"created": ""} for row in csv.DictReader(file)]


def marks(terminal):
    columns = ("part_label", "acceptable", "score", "judge")
    return [tuple(map(row.get, columns)) for row in exported(terminal, "marks")]


def bad_lines(terminal, line):
    errors = terminal.errors(line, Exit.INVALID)[:-1]
    assert terminal.parts() == []
    return [error.partition(", line ")[2] for error in errors]


def test_a_ranking_is_read_as_people_write_it(moulding):
    spellings = {
        ";3 > 1 = 2": ("3 1 2", "3 > 1 = 2"),
        ";3>1=2": ("3 1 2", "3 > 1 = 2"),
        ";3, 1, 2": ("3 1 2", "3 > 1 > 2"),
        "1 2 3;2": ("1 2 3", "2"),
        ";Run 4 = 01": ("4 1", "4 = 1"),
    }
    write("runs.csv", RUNS)
    write("choices.csv", "\n".join(["Shown;Ranked", *spellings]))
    moulding.run(f"{IMPORT} --choices choices.csv")
    rows = exported(moulding, "choices")
    assert [(row["shown_labels"], row["ranked_labels"]) for row in rows] == [*spellings.values()]
    assert moulding.json(f"{IMPORT} --choices choices.csv")["added_choices"] == 0


def test_a_bad_ranking_names_its_line_and_column(moulding):
    write("runs.csv", RUNS)
    rows = ";;3 > 9\n1 2;;3 > 1\n;;1 > 2 > 1\n;;3 > 1, 2\n;;3 >= 1\n1 2;1;1 > 2\n;;1 < 2"
    write("choices.csv", f"shown;chosen;ranked\n{rows}")
    starts = [
        "2: ranked: no part is called '9'",
        "3: ranked: '3' is not among the parts shown",
        "4: ranked: '1' stands twice",
        "5: ranked: put one > or = between",
        "6: ranked: put one > or = between",
        "7: ranked: an answer is a choice or a ranking",
        "8: ranked: no part is called '<'",
    ]
    errors = bad_lines(moulding, f"{IMPORT} --choices choices.csv")
    assert [error[: len(start)] for error, start in zip(errors, starts, strict=True)] == starts


def test_a_sheet_of_scored_runs_gives_marks_once(moulding):
    rows = "220;10;abs;7,5;PASS;Ann\n230;10;abs;n/a;0;ann\n240;10;abs;;;\n250;10;abs;2;-;Ann\n"
    write("runs.csv", f"melt_temp;cooling;resin;Score (1-9);Acceptable;Judge\n{rows}")
    assert "4 parts and 3 answers" in moulding.out(IMPORT)
    first = [("1", "yes", "7.5", "Ann"), ("2", "no", "", "Ann"), ("4", "", "2", "Ann")]
    assert marks(moulding) == first

    edited = Path("runs.csv").read_text().replace("7,5", "8").replace("abs;;;", "abs;5;;")
    write("runs.csv", edited)
    assert "line 2: its mark has changed" in moulding.run(IMPORT).stderr
    assert marks(moulding) == [*first, ("3", "", "5", "")]


def test_a_marks_row_that_says_that_none_was_given_is_passed_over(moulding):
    write("runs.csv", RUNS)
    write("marks.csv", "Sample,Taster,Score\n1,Ann,absent\n2,Ann,n/a\n3,Ann,5\n")
    moulding.run(f"{IMPORT} --marks marks.csv --missing absent")
    assert marks(moulding) == [("3", "", "5", "Ann")]


def test_a_gauge_called_score_keeps_its_column(terminal):
    terminal.create(STUDY.replace("cycle_time", "score"))
    write("runs.csv", f"{HEADER},score,candidate_score\n1,220,10,abs,85,3\n")
    terminal.run(IMPORT)
    assert terminal.parts()[0]["measurements"] == {"score": 85}
    assert marks(terminal) == [("1", "", "3", "")]


def test_a_bad_mark_names_its_line_and_column(moulding):
    write("runs.csv", f"{HEADER},score\n1,220,10,abs,\n2,220,10,abs,10\n")
    write("marks.csv", "part,score,acceptable\n1,0,\n9,5,\n1,,maybe\n1,,\n1,1x,\n2,5,\n")
    assert bad_lines(moulding, f"{IMPORT} --marks marks.csv --column score=score") == [
        "3: score: 10 is off the study's scale, 1 to 9",
        "2: score: 0 is off the study's scale, 1 to 9",
        "3: part: no part is called '9': use the ids of the id column in runs.csv",
        "4: acceptable: 'maybe' is not yes or no, pass or fail",
        "5: acceptable: a mark needs acceptable, a score or a remark",
        "6: score: '1x' is not a finite number",
    ]


@pytest.mark.parametrize(
    ("roles", "error"),
    [
        (("reference", "Reference"), "3: role: '1' is the reference already"),
        (("", "control"), "3: role: a challenger and its control must follow each other"),
        (("", "boss"), "3: role: 'boss' is not one of challenger, control, reference"),
    ],
)
def test_a_bad_role_names_its_line(moulding, roles, error):
    write("runs.csv", f"{HEADER},role\n1,220,10,abs,{roles[0]}\n2,230,10,abs,{roles[1]}\n")
    assert bad_lines(moulding, f"{IMPORT} --column role=role") == [error]


@pytest.mark.parametrize("decimal", ["point", "comma"])
def test_rankings_marks_and_roles_survive_an_export(terminal, decimal):
    terminal.create(STUDY + "[scale]\nlow = -2\nhigh = 2")
    rows = "a>b,220,10,abs,control\n2,230,10,abs,challenger reference\n3,220,10,abs,\n"
    write("runs.csv", f"{HEADER},role\n{rows}")
    terminal.run(IMPORT)
    one, two, three = (part["label"] for part in terminal.parts())
    write("choices.csv", f"shown,ranked\n{one} {two} {three},{two} = {one}\n")
    write("marks.csv", f"part,score,acceptable,status\n{one},-1.125,no,\n{two},0,,retracted\n")
    terminal.run("import moulding --labels --choices choices.csv --marks marks.csv")
    terminal.run(f"export moulding saved --decimal {decimal}")
    terminal.run("create saved/study.toml --study copy")
    names = ("candidates", "choices", "marks")
    files = " ".join(f"--{name} saved/{name}.csv" for name in names)
    assert terminal.run(f"import copy {files}").stderr == ""

    for name in names:
        copy, own = (
            [{k: v for k, v in row.items() if "label" not in k} for row in rows]
            for rows in (exported(terminal, name, "copy"), exported(terminal, name))
        )
        assert copy == own
    roles = [row["role"] for row in exported(terminal, "candidates", "copy")]
    assert roles == ["control", "challenger reference", ""]
    assert marks(terminal) == [(one, "no", "-1.125", ""), (two, "", "0", "")]
    assert set(terminal.json(f"import moulding {files}").values()) == {0}


def test_the_study_files_reference_is_its_first_part_and_an_import_leaves_it(terminal):
    today = "[reference]\nmelt_temp = 220\ncooling = 10\nresin = 7\ncycle_time = 31.5\n"
    write("study.toml", STUDY + today)
    assert "study.toml: reference.resin: " in terminal.errors("create", Exit.INVALID)[0]
    terminal.create(STUDY.replace('"pla"', "7") + today)
    write("runs.csv", f"{HEADER},role\n1,230,10,abs,reference\n")
    assert "line 2: the study keeps its part" in terminal.run(IMPORT).stderr
    rows = exported(terminal, "candidates")
    assert [(row["resin"], row["cycle_time (s)"], row["role"]) for row in rows] == [
        ("7", "31.5", "reference"),
        ("abs", "", ""),
    ]


def test_a_fit_needs_only_scores_on_any_scale_and_takes_rankings_too(terminal):
    rows = "".join(f"{x},{x},{100 - 4 * (x - 5) ** 2}\n" for x in range(9))
    write("runs.csv", f"id,x,Score\n{rows}")
    fitted = terminal.json("fit runs.csv --utilities 1")
    assert (fitted["marks"], fitted["recommendations"][0]["settings"]) == (9, {"x": 5})
    write("choices.csv", "ranked\n0 > 3 > 5\n0 > 1 > 8\n1 > 2 > 4\n")
    fitted = terminal.json("fit runs.csv choices.csv --ignore score --utilities 1")
    assert (fitted["marks"], fitted["recommendations"][0]["id"]) == (0, "0")


def test_an_export_carries_a_blind_test_and_which_answers_came_from_marks():
    study = Study(parameters=[{"name": "oven", "float_range": {"high": 200}}])
    pairing = Pairing(test="no_worse", margin=0.4, context={"lot": 'a,"b"'}, judges=3)
    roles = {"a": "CANDIDATE_ROLE_CHALLENGER", "b": "CANDIDATE_ROLE_CONTROL"}
    common = {"settings": {"oven": 170}, "status": "CANDIDATE_STATUS_MADE", "pairing": pairing}
    parts = [Candidate(id=id, label="417", role=role, **common) for id, role in roles.items()]
    answer = {"shown_ids": ["a", "b"], "chosen_ids": ["a"], "status": "CHOICE_STATUS_ACTIVE"}
    choices = [Choice(id=f"c{n}", by_marks=bool(n), **answer) for n in range(2)]
    files = {"": candidates_csv(study, parts, "comma"), "choices": choices_csv(parts, choices)}
    books = {kind: open_book(File(f"{kind}.csv", data)) for kind, data in files.items()}
    history = read_history(study, lay_out(books, study, Dialect()))
    assert (history.problems, asked(history)) == ([], {})
    assert [part.pairing for part in history.parts] == [pairing, pairing]
    assert [choice.by_marks for choice in history.choices] == [False, True]
