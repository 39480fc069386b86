from pathlib import Path

import pytest

from choicebo_server.cli.failures import Exit
from tests.support.sheets import blends, formulations, kept, workbook
from tests.support.terminal import next_command, write

RUNS = "Run,Oven,Score (1-9)\nT1,170,4\nT2,180,7\nT3,200,2\n"


def follow(terminal, line):
    """Runs a command, and then the one that it names."""
    return terminal.out(next_command(terminal.out(line)))


@pytest.fixture
def drafted(terminal):
    write("runs.csv", RUNS)
    terminal.run("init --from runs.csv")
    return terminal


def statuses(terminal):
    return [part["status"].rpartition("_")[2].lower() for part in terminal.parts("runs")]


def test_old_runs_count_and_only_todays_is_shown_to_a_judge(drafted):
    assert next_command(drafted.out("create --from runs.csv --today t2")) == "ask runs"
    study = drafted.json("status runs")["study"]
    assert (study["reference_id"], study["counts"]["marks"]) == (drafted.parts("runs")[1]["id"], 3)
    assert statuses(drafted) == ["discarded", "made", "discarded"]
    assert drafted.json("import runs --candidates runs.csv")["added_candidates"] == 0


def test_a_sheets_own_statuses_stand(terminal):
    write("runs.csv", "Run,Oven,Status\nT1,170,\nT2,180,failed\n")
    follow(terminal, "init --from runs.csv")
    assert statuses(terminal) == ["made", "failed"]


@pytest.mark.parametrize(("answer", "made"), [("T3", 1), ("", 0)])
def test_at_a_terminal_create_asks_which_run_is_todays(drafted, monkeypatch, answer, made):
    monkeypatch.setattr("choicebo_server.cli.sheets.at_a_terminal", lambda: True)
    drafted.run("create --from runs.csv", typed=f"{answer}\n")
    assert statuses(drafted)[2:].count("made") == made
    assert bool(drafted.json("status runs")["study"]["reference_id"]) == made


@pytest.mark.parametrize(
    ("file", "old", "new", "today"),
    [
        ("runs.csv", "200", "hot", "T1"),
        ("runs.csv", "", "", "T9"),
        ("study.toml", "low = 170", "low = 999", "T1"),
        ("study.toml", "[options]", "[reference]\noven = 175\n[options]", "T1"),
    ],
)
def test_a_mistake_in_the_sheet_or_the_file_creates_nothing(drafted, file, old, new, today):
    write(file, Path(file).read_text().replace(old, new))
    drafted.errors(f"create --from runs.csv --today {today}", Exit.INVALID)
    assert drafted.json("studies")["studies"] == []


def test_the_printed_commands_make_the_study_of_a_campaigns_workbook(terminal):
    rows = [["Code", "Ligand", "Molarity", "Yield", "it's"], ["TYPE", "DATA", "DATA", "DATA"]]
    rows += [[f"r{n}", f"L{n % 3}", n / 10, n if n < 3 else "to do", 1] for n in range(1, 9)]
    write("My runs.xlsx", workbook(Cover=[["x", "y"]], Runs=rows).data)
    options = "--column Code=id --column Yield=maximize --column \"it's=ignore\" --not-run 'to do'"
    follow(terminal, f"init --from 'My runs.xlsx' --sheet Runs --skip-lines 2 {options}")

    parts = terminal.parts("my-runs")
    assert [(part["source_id"], part["measurements"]) for part in parts] == [
        ("r1", {"yield": 1}),
        ("r2", {"yield": 2}),
    ]
    assert terminal.json("status my-runs")["study"]["counts"]["catalogue"] == 8


def test_a_constraint_can_be_added_to_a_drafted_file(terminal):
    write("runs.csv", kept("scored-runs.csv").data)
    terminal.run("init --from runs.csv --study biscuit")
    drafted = Path("study.toml").read_text(encoding="utf-8")
    write("study.toml", f"{drafted}[[constraints]]\nformula = 'sugar / butter'\nat_most = 1.2\n")
    study = terminal.json("create")["study"]
    assert (study["name"], len(study["constraints"]), len(study["formulas"])) == ("biscuit", 1, 1)


def test_nothing_is_written_in_a_dry_run_or_past_a_bad_line(terminal):
    write("runs.csv", kept("summary-row.csv").data)
    assert "line 4" in terminal.run("init --from runs.csv", exits=Exit.INVALID).stderr
    shown = terminal.out("init --from runs.csv --skip-lines 4 --dry-run")
    assert "thickness  setting thickness  85 | 71" in shown
    terminal.errors("init --skip-lines 4", Exit.USAGE)
    assert not Path("study.toml").exists()


def test_a_panels_sheet_becomes_a_study_with_no_options(terminal):
    write("blends.csv", blends().data)
    follow(terminal, "init --from blends.csv")
    study = terminal.json("status blends")["study"]
    assert (study["counts"]["candidates"], study["counts"]["marks"]) == (8, 96)
    assert (study["scale"], study["constraints"][0]["equals"]) == ({"low": 0, "high": 10}, 3.9)


def test_a_gauges_direction_needs_the_users_word_and_edited_bounds_settle_a_percentage(terminal):
    write("lab.xlsx", formulations().data)
    refused = terminal.run("init --from lab.xlsx", exits=Exit.INVALID)
    assert "--column Drug_loading=maximize" in refused.stderr
    assert not Path("study.toml").exists()
    terminal.run("init --from lab.xlsx --yes")
    drafted = Path("study.toml").read_text(encoding="utf-8")
    terminal.create(drafted.replace('high = 1\nstep = 0.01\nunit = "%"', "high = 0.01"))
    terminal.run("import lab --candidates lab.xlsx")
    second = terminal.parts("lab")[1]
    assert (second["settings"]["surfactant_input"], second["measurements"]) == (
        0.0025,
        {"drug_loading": 2, "diameter": 798},
    )
