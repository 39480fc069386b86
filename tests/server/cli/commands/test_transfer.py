import csv
from pathlib import Path

import pytest

from choicebo_server.cli.failures import Exit
from tests.support.sheets import workbook
from tests.support.terminal import STUDY, write

RUNS = """id,melt_temp,cooling,resin,cycle_time,status
r1,220,10,abs,31.5,
r2,235.5,12,pla,,failed
r3,190,8,abs,28,
"""
CHOICES = "shown,chosen,judge\nr1 r3,r3,day shift\nr1 r3,r3,day shift\n"
BOTH = "import moulding --candidates runs.csv --choices choices.csv"


def added(terminal, line=BOTH):
    reply = terminal.json(line)
    return reply["added_candidates"], reply["added_choices"]


def history(terminal, study):
    """A study's parts and choices, without the ids and times that no two studies share."""
    parts = terminal.parts(study)
    labels = {part["id"]: part["label"] for part in parts}
    choices = [
        choice | {key: [labels[id] for id in choice[key]] for key in ("shown_ids", "chosen_ids")}
        for choice in terminal.choices(study)
    ]
    own = ("id", "source_id", "comparison_id", "create_time")
    return [{k: v for k, v in record.items() if k not in own} for record in parts + choices]


def test_a_repeated_import_adds_only_the_rows_that_are_new(moulding):
    write("runs.csv", RUNS)
    write("choices.csv", CHOICES)
    assert added(moulding) == (3, 2)
    assert "over 3 parts and 2 answers" in moulding.out(BOTH)
    write("runs.csv", RUNS.upper() + "r4,220,10,abs,,\n")
    write("choices.csv", CHOICES + "r4 R1,r4,\n")
    assert added(moulding) == (1, 1)


def test_rows_without_ids_are_known_by_what_they_say_and_twins_are_two(moulding):
    line = "import moulding --candidates runs.csv"
    write("runs.csv", "melt_temp,cooling,resin\n220.5,10,abs\n220.5,10,abs\n230,10,abs\n")
    assert added(moulding, line) == (3, 0)
    write("runs.csv", "Resin;Cooling;Melt temp\nabs;10;230\n" + "ABS;10,0;220,50\n" * 3)
    assert added(moulding, line) == (1, 0)


def test_every_bad_line_is_listed_and_nothing_is_imported(moulding):
    bad = "r1,220,10,abs,,\nr5,,10,abs,,\nr6,220,1.5,abs,,\nr7,220,9,wood,,\nr8,220,9,abs,inf,\n"
    write("runs.csv", RUNS + bad + "r9,220,9,abs,,lost\nr10,220,5,9,abs,,\nTotal,900,9,abs,,\n")
    write("choices.csv", CHOICES + "r1 r3,r2,\nr1 r0,r1,\nr1 r1,r1,\nr1 r3,,\nr1,r1,\nr1 r5,r5,\n")
    errors = [error.removeprefix("Error: ") for error in moulding.errors(BOTH, Exit.INVALID)[:-1]]
    causes = {
        "runs.csv": (
            5,
            "the id 'r1'",
            "melt_temp",
            "cooling",
            "resin",
            "cycle_time",
            "status",
            "has 7",
            "this is",
        ),
        "choices.csv": (4, "chosen: 'r2'", "shown", "shown: 'r1'", "chosen", "shown"),
    }
    expected = [
        f"{file}, line {line}: {cause}"
        for file, (first, *each) in causes.items()
        for line, cause in enumerate(each, first)
    ]
    assert [error[: len(start)] for error, start in zip(errors, expected, strict=True)] == expected
    assert moulding.parts() == []


def test_an_id_that_comes_again_for_something_else_is_refused_and_not_passed_over(moulding):
    write("runs.csv", RUNS)
    write("choices.csv", "id,shown,chosen\n1,r1 r3,r3\n")
    moulding.run(BOTH)
    write("runs.csv", RUNS.replace("235.5", "250"))
    write("choices.csv", "id,shown,chosen\n1,r1 r3,r1\n")
    part, choice, _ = moulding.errors(BOTH, Exit.INVALID)
    assert "line 3: the id 'r2'" in part
    assert "line 2: the id '1'" in choice


def test_choices_name_the_studys_parts_by_label_only_when_told_so(moulding):
    moulding.run("ask moulding -n 3")
    write("choices.csv", "shown,chosen\n1 2 3,2\n")
    line = "import moulding --choices choices.csv"
    assert "--labels" in moulding.errors(line, Exit.INVALID)[0]
    assert added(moulding, f"{line} --labels") == (0, 1)
    assert moulding.choices()[0]["chosen_ids"] == [moulding.parts()[1]["id"]]


def test_a_judges_name_in_another_letter_case_is_the_same_judge(moulding):
    write("runs.csv", RUNS)
    write("choices.csv", CHOICES.replace("judge\n", "judge\nr3 r1,r3,Day Shift\n"))
    moulding.run(BOTH)
    write("choices.csv", CHOICES.replace("day shift", "DAY SHIFT"))
    assert added(moulding) == (0, 0)
    assert {choice["judge"] for choice in moulding.choices()} == {"day shift"}


def test_another_encoding_is_read_only_when_it_is_named(moulding):
    write("runs.csv", "melt_temp,cooling,resin,note\n220,10,abs,größer\n".encode("cp1252"))
    line = "import moulding --candidates runs.csv"
    assert "line 2: is not utf-8 text" in moulding.errors(line, Exit.INVALID)[0]
    moulding.errors(f"{line} --encoding rot13", Exit.USAGE)
    moulding.run(f"{line} --encoding cp1252")
    assert moulding.parts()[0]["note"] == "größer"


@pytest.mark.parametrize(("decimal", "separator"), [("point", ","), ("comma", ";")])
def test_an_export_gives_a_new_study_the_same_history_and_its_own_nothing(
    terminal, decimal, separator
):
    clashing = '[parameters.Status]\nvalues = ["=1+1", "-5", "007", "7"]\n[parameters."a (b)"]\n'
    terminal.create(STUDY + clashing + "low = -1\nhigh = 1e-3\nunit = 'm'")
    sets = [c["labels"] for c in terminal.json("ask moulding -n 8")["comparisons"]]
    terminal.run("judge moulding --judge @night", typed=f"s\nu\ns\n{sets[1][0]}\nu\na\n")
    terminal.run('report moulding 1 failed --note \'=HYPERLINK("x");\n"two",\tlines \'')
    terminal.run("report moulding 2 discarded cycle_time=1.234")
    terminal.run(f"export moulding out --decimal {decimal}")

    for name in ("candidates", "choices"):
        with Path(f"out/{name}.csv").open(encoding="utf-8-sig", newline="") as file:
            cells = [cell for row in csv.reader(file, delimiter=separator) for cell in row]
        assert not [cell for cell in cells if cell.startswith(("=", "+", "@", "-5"))]
    files = "--candidates out/candidates.csv --choices out/choices.csv"
    terminal.run("create out/study.toml --study copy")
    assert terminal.run(f"import copy {files}").stderr == ""
    assert history(terminal, "copy") == history(terminal, "moulding")
    assert added(terminal, f"import moulding {files}") == (0, 0)
    terminal.run("export copy out --force")
    assert added(terminal, f"import moulding {files}") == (0, 0)


def test_ids_with_spaces_can_be_listed_and_exported(moulding):
    write("runs.csv", RUNS.replace("\nr", "\nrun "))
    write("choices.csv", 'shown,chosen\n"run 1, Run 3",run 3\n')
    assert added(moulding) == (3, 1)
    moulding.run("export moulding")
    files = "--candidates moulding/candidates.csv --choices moulding/choices.csv"
    assert added(moulding, f"import moulding {files}") == (0, 0)


def test_an_export_overwrites_nothing_unasked(moulding):
    moulding.errors("export moulding .", Exit.CONFLICT)
    assert Path("study.toml").read_text(encoding="utf-8") == STUDY
    assert not Path("candidates.csv").exists()


def test_parts_whose_notes_fill_several_replies_import_list_and_export_over_grpc(
    terminal, server, name
):
    study = f"{name} --server {server.address}"
    terminal.create(options=f"--study {study}")
    rows = "".join(f"{200 + n / 100},10,abs,{n:x>10000}\n" for n in range(400))
    write("runs.csv", f"melt_temp,cooling,resin,note\n{rows}")
    assert added(terminal, f"import {study} --candidates runs.csv") == (400, 0)
    assert len(terminal.out(f"candidates {study}").splitlines()) == 402
    terminal.run(f"export {study} out")
    with Path("out/candidates.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [row["note"] for row in csv.DictReader(file)] == [f"{n:x>10000}" for n in range(400)]


def test_a_dry_run_shows_each_column_and_stores_nothing(moulding):
    write("runs.csv", "Trial,Melt temp °C,Time,Resin,Shift\nr1,220C,10,abs,day\n")
    line = "import moulding --candidates runs.csv --column time=cooling --dry-run"
    assert [" ".join(row.split()) for row in moulding.out(line).splitlines()[3:8]] == [
        "Trial id r1",
        "Melt temp °C setting melt_temp (°C) 220",
        "Time setting cooling 10",
        "Resin setting resin abs",
        "Shift left out day",
    ]
    assert moulding.json(line)["columns"]["runs.csv"][2]["name"] == "cooling"
    assert moulding.parts() == []


def test_one_workbook_can_hold_the_runs_and_the_choices(moulding):
    runs, choices = ([*csv.reader(text.splitlines())] for text in (RUNS, CHOICES))
    write("all.xlsx", workbook(Choices=choices, Runs=runs).data)
    assert added(moulding, "import moulding --candidates all.xlsx --choices all.xlsx") == (3, 2)


def test_todays_run_becomes_the_reference_and_is_never_silently_passed_over(moulding):
    write("runs.csv", RUNS)
    line = "import moulding --candidates runs.csv --today"
    assert "'r9'" in moulding.errors(f"{line} r9", Exit.INVALID)[0]
    for _ in range(2):
        moulding.run(f"{line} R3")
    moulding.errors(f"{line} r1", Exit.CONFLICT)
    assert "recipe: part 3" in moulding.out("status moulding")


def test_todays_run_may_be_named_in_a_repeat_of_the_import(moulding):
    write("runs.csv", "id,melt_temp,cooling,resin,score\nT1,220,10,abs,4\nT2,230,10,abs,\n")
    line = "import moulding --candidates runs.csv"
    moulding.run(line)
    assert "over 2 parts and 1 answer " in moulding.out(f"{line} --today T2")
    assert "recipe: part 2" in moulding.out("status moulding")
    assert "is part 2" in moulding.errors("mark moulding T2 --score 5", Exit.NOT_FOUND)[0]
