"""A line in production: recording its parts, watching them, and a live study that waits."""

import re

import numpy as np
import pytest

from choicebo_server.cli.failures import Exit
from tests.support.terminal import next_command

LIDS = """
name = "lids"
parameters.oven = { low = 160, high = 220, step = 1 }
parameters.cure = { values = ["air", "uv"] }
parameters.dose = { low = 1, high = 9, only_if = { cure = ["uv"] } }
objectives.bore = { target = 12, at_least = 11.8, at_most = 12.2 }
reference = { oven = 190, cure = "air" }
[options]
aim = "one"
seed = 1
"""


@pytest.fixture
def line(terminal, server, name, monkeypatch):
    monkeypatch.setenv("CHOICEBO_SERVER", server.address)
    return lambda options="": terminal.create(LIDS + options, f"--study {name}")


def test_a_drift_has_its_own_exit_status_and_the_correction_can_be_typed_as_printed(
    terminal, line, client, name
):
    line()
    scatter = np.random.default_rng(0)

    def make(ovens, shift=0):
        for oven in ovens:
            bore = 12 + 0.01 * (oven - 190) + shift + scatter.normal(0, 0.02)
            terminal.run(f"add {name} --production oven={oven} bore={bore:.3f}")

    make([*range(160, 221, 8), *[190] * 20])
    steady = next_command(terminal.out(f"watch {name}"))
    assert steady == f"add {name} --production bore=..."

    make([190] * 6, shift=0.15)
    seen = terminal.json(f"watch {name}", exits=Exit.DRIFTED)["watch"]
    assert seen["settings"]["oven"] == pytest.approx(175, abs=6)
    shown = terminal.out(f"watch {name}", exits=Exit.DRIFTED)
    assert re.search(rf"^oven +{seen['settings']['oven']:g} +190$", shown, re.MULTILINE)
    terminal.run(next_command(shown).replace("...", "12.01"))
    assert client.study(name).candidates()[-1].settings == seen["settings"]


def test_production_needs_todays_recipe(moulding):
    moulding.errors("add moulding --production cycle_time=31", Exit.CONFLICT)
    assert moulding.parts() == []


def test_a_live_study_says_which_parts_it_holds_and_what_its_trials_cost(terminal, line, name):
    line("live = true\nbudget = 3")
    terminal.run(f"ask {name} --count 2")
    asked = terminal.out(f"ask {name} --count 2")
    held = re.findall(r"\d+", " ".join(asked.split()).partition("holds")[2].partition(".")[0])
    parts = {part["label"]: part["settings"] for part in terminal.parts(name)}
    assert held == ["4", "5"]
    assert all(parts[label] == parts["1"] for label in held)

    terminal.run(f"tell {name} --shown 1,2,3 --ranked 2,1,3")
    assert "Of 2 trials" in terminal.out(f"diagnose {name}")
    assert re.search(r"^B +190 +air +– ", terminal.out(f"predict {name} 1 1,dose=3"), re.MULTILINE)
