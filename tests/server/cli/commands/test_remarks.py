from pathlib import Path

import pytest

from tests.support.terminal import write

STUDY = """
name = "s"
[parameters.oven]
low = 150
high = 250
[traits.colour]
too_little = "pale"
too_much = "dark"
rises_with = ["oven"]
[traits."sink marks"]
[options]
aim = "one"
initial_candidates = 20
"""
RUNS = "id,oven,Colour,Sink_marks\na,160,very pale,none\nb,200,0,\nc,240,+1,Slight\nd,250,,n/a\n"


@pytest.fixture
def study(terminal):
    terminal.create(STUDY)
    return terminal


def remarks(terminal, name="s"):
    marks = terminal.json(f"marks {name} --only active")["marks"]
    return [mark.get("remarks", {}) for mark in marks]


def bring(terminal, text, kind="candidates"):
    write("sheet.csv", text)
    return terminal.run(f"import s --{kind} sheet.csv --yes")


def test_a_remark_is_given_in_words_or_numbers_and_listed(study):
    study.run("add s oven=160")
    said = study.out("mark s 1 --remark colour=pale --remark Sink_marks=2")
    assert "colour: too pale, sink marks: bad" in said
    assert remarks(study) == [{"colour": -1, "sink marks": 2}]
    assert "too pale" in study.out("marks s")
    assert "rises with oven" in study.out("status s")
    for wrong in ("colour=blue", "colour=3", "gloss=1", "colour=1 --remark colour=2"):
        study.errors(f"mark s 1 --remark {wrong}", 3)
    assert len(remarks(study)) == 1


def test_the_judge_may_remark_before_or_after_an_answer_and_undo_it(study):
    study.run("ask s")
    lines = [
        "r 1 colour=much too pale, sink marks=slight",
        "r 1 colour=-2",
        "r 2 colour=blue",
        "r 9",
    ]
    lines += ["n 1", "1 2", "r2 sink_marks=0", "r 3 colour=dark", "u", "q"]
    study.run("judge s", typed="\n".join(lines))
    assert remarks(study) == [{"colour": -2, "sink marks": 1}, {}, {"sink marks": 0}]
    assert len(study.choices("s")) == 1


def test_the_study_file_adds_a_trait_and_names_the_key_of_a_bad_one(study):
    write("study.toml", STUDY + "[traits.flash]\n")
    assert "traits" in study.out("update")
    write("study.toml", STUDY + '[traits.flash]\nfalls_with = ["dose"]\n')
    assert "traits.flash.falls_with" in study.errors("update", 3)[0]


def test_a_sheet_has_a_column_for_each_trait_and_an_export_comes_back_whole(study):
    for _ in range(2):
        bring(study, RUNS)
    expected = [{"colour": -2, "sink marks": 0}, {"colour": 0}, {"colour": 1, "sink marks": 1}]
    assert remarks(study) == expected
    study.run("export s out")
    study.run("create out/study.toml --study copy")
    for name in ("copy", "s"):
        study.run(f"import {name} --candidates out/candidates.csv --marks out/marks.csv")
        assert remarks(study, name) == expected
    assert study.json("status copy")["study"]["traits"] == study.json("status s")["study"]["traits"]


@pytest.mark.parametrize(
    ("kind", "start"), [("candidates", "id,oven{}\na,160{}\n"), ("marks", "part{}\na{}\n")]
)
def test_remarks_that_an_old_row_gains_are_added_once(study, kind, start):
    bring(study, "id,oven\na,160\n")
    bring(study, start.format(",score", ",3"), kind)
    for level in ("pale", "pale", "dark"):
        bring(study, start.format(",score,colour", f",3,{level}"), kind)
    assert remarks(study) == [{}, {"colour": -1}]


def test_each_taster_has_a_row_of_remarks(study):
    bring(study, "Sample,oven,Taster,colour\nA,160,Ann,pale\nA,160,Bo,-2\nB,200,Ann,just right\n")
    marks = study.json("marks s")["marks"]
    assert [(m["judge"], m["remarks"]["colour"]) for m in marks] == [
        ("Ann", -1),
        ("Bo", -2),
        ("Ann", 0),
    ]
    assert len(study.parts("s")) == 2


def test_a_scale_from_one_to_five_is_read_only_where_the_heading_states_it(study):
    for heading in ("colour", "colour (1-9)"):
        write("sheet.csv", f"id,oven,{heading}\na,160,1\nb,200,3\n")
        study.run("import s --candidates sheet.csv --yes", exits=3)
    bring(study, "id,oven,Colour (1-5)\na,160,1\nb,200,3\n")
    assert remarks(study) == [{"colour": -2}, {"colour": 0}]


def test_a_drafted_study_has_the_traits_that_its_sheet_implies(terminal):
    rows = ["160,too dark,none", "200,just right,slight", "240,much too pale,bad"]
    write("runs.csv", "\n".join(["Oven,Colour,Flash", *rows]))
    terminal.run("init --from runs.csv --yes")
    terminal.run("create")
    terminal.run("import runs --candidates runs.csv")
    assert 'too_little = "pale"' in Path("study.toml").read_text()
    assert remarks(terminal, "runs")[2] == {"colour": -2, "flash": 2}
