"""A machine's limits and its daily work, from the study file and the commands."""

import csv
from itertools import pairwise
from pathlib import Path

import pytest

from choicebo_server.cli.failures import Exit
from choicebo_server.formats.studyfile import read_study
from tests.support.terminal import write

CUTTER = """
name = "cutter"
[parameters.power]
low = 1000
high = 4000
step = 50
max_move = 400
[parameters.nozzle]
type = "levels"
values = [0.8, 1, 1.4, 2]
withdrawn = [2]
unit = "mm"
[[constraints]]
formula = "power / nozzle"
at_most = 3000
[[constraints]]
coefficients = { power = 1 }
at_least = 1200
[objectives.burr]
at_most = 50
[objectives.cost]
formula = "power / 3000"
goal = "minimize"
[options]
initial_candidates = 20
same_batch = true
questions_per_ask = 2
[reference]
power = 2000
nozzle = 1
"""


@pytest.fixture
def cutter(terminal):
    terminal.create(CUTTER)
    return terminal


def test_proposals_keep_the_files_limits_and_show_their_cost(cutter):
    shown = cutter.out("ask cutter -n 6").splitlines()
    runs = [part["settings"] for part in cutter.parts("cutter")]
    assert all(
        run["nozzle"] in (0.8, 1, 1.4) and run["power"] / run["nozzle"] <= 3000 for run in runs
    )
    assert all(abs(a["power"] - b["power"]) <= 400 for a, b in pairwise(runs))
    assert "in this order" in shown[0]
    assert float(shown[3].split()[-1]) == pytest.approx(runs[1]["power"] / 3000, rel=1e-4)
    status = cutter.out("status cutter")
    for words in ("moves by at most 400", "2 (withdrawn)", "power / nozzle at most 3000"):
        assert words in status


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("power / nozzle", "power / nozle", "constraints[1].formula: "),
        ("{ power = 1 }", "{ speed = 1 }", "constraints[2].coefficients"),
        ("at_most = 3000", "equals = 3000", "constraints[1]: "),
        ('formula = "power / nozzle"', "", "constraints[1]: "),
        ("power / 3000", "power /", "objectives.cost.formula: "),
        ("withdrawn = [2]", "withdrawn = [3]", "parameters.nozzle.withdrawn[1]: "),
        ("1.4, 2]", "'1.4', 2]", "parameters.nozzle: "),
        ("max_move = 400", "max_move = 10", "parameters.power.max_move: "),
        ('type = "levels"', "max_move = 1", "parameters.nozzle: "),
    ],
)
def test_a_mistaken_limit_names_its_key(terminal, old, new, message):
    write("study.toml", CUTTER.replace(old, new))
    [error] = terminal.errors("create", Exit.INVALID)
    assert f"study.toml: {message}" in error


def test_an_exported_study_file_holds_every_limit(cutter):
    cutter.create(f"learn_from = ['cutter']\n{CUTTER}", "--study next")
    cutter.run("export next")
    stated, exported = (read_study(Path(p)).study for p in ("study.toml", "next/study.toml"))
    for field in ("parameters", "constraints", "formulas", "objectives", "learn_from"):
        assert getattr(exported, field) == getattr(stated, field)
    assert "nothing has changed" in cutter.out("update next/study.toml")


def test_an_override_keeps_the_proposal_in_lists_and_exports(cutter):
    [part] = cutter.json("ask cutter -n 1")["candidates"]
    proposed = f"{part['settings']['power']:g}"
    assert f"in place of power {proposed}." in cutter.out("report cutter 2 power=2222 burr=31")
    assert cutter.out("candidates cutter").endswith(f"power {proposed}\n")
    cutter.run("export cutter out")
    with Path("out/candidates.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = [(row["power"], row["proposed_power"]) for row in csv.DictReader(file)]
    assert rows == [("2000", ""), ("2222", proposed)]
    again = cutter.run("import cutter --candidates out/candidates.csv")
    assert (again.stdout[:13], again.stderr) == ("Added 0 parts", "")
    cutter.run("create out/study.toml --study copy")
    cutter.run("import copy --candidates out/candidates.csv")
    assert cutter.parts("copy")[1]["proposed_settings"] == part["settings"]


def test_a_sheet_can_be_imported_again_after_its_typo_was_put_right(cutter):
    write("runs.csv", "id,power,nozzle\na,25000,1\n")
    cutter.run("import cutter --candidates runs.csv")
    cutter.run("report cutter 2 power=2500")
    assert cutter.json("import cutter --candidates runs.csv")["added_candidates"] == 0


def test_a_part_goes_back_to_pending_once_its_reading_is_removed(cutter):
    cutter.run("ask cutter -n 1")
    cutter.run("report cutter 2 burr=31")
    assert "has readings" in cutter.errors("report cutter 2 pending", Exit.CONFLICT)[0]
    assert cutter.out("report cutter 2 pending burr=none").startswith("Part 2: pending, cost")
    assert "cost: is a formula" in cutter.errors("report cutter 2 cost=1", Exit.INVALID)[0]


def test_a_new_parameter_needs_the_value_that_it_has_had(cutter):
    write("study.toml", f"{CUTTER}[parameters.gas]\nvalues = ['air', 'N2']\n")
    assert "--earlier gas=VALUE: is missing" in cutter.errors("update", Exit.INVALID)[0]
    cutter.errors("update --earlier power=2000", Exit.INVALID)
    cutter.run("update --earlier Gas=AIR")
    assert cutter.parts("cutter")[0]["settings"] == {"power": 2000, "nozzle": 1, "gas": "air"}
