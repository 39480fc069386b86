from pathlib import Path

from choicebo_server.cli.failures import Exit
from tests.support.sheets import blends, formulations, kept, workbook
from tests.support.terminal import write


def follow(terminal, line):
    """Runs a command, and then those that it prints."""
    for printed in terminal.out(line).splitlines():
        if printed.startswith("choicebo "):
            terminal.run(printed.removeprefix("choicebo "))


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
    assert "only the catalogue's 8 recipes" in terminal.out("status my-runs")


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
