"""What the bridge writes when the PLC asks for production."""

import random
from dataclasses import replace

import pytest

import choicebo
from choicebo_server.bridge.handshake import CORRECTED_PRODUCTION, PRODUCTION, Handshake
from choicebo_server.bridge.plc import Held
from tests.support.press import (
    PARAMETERS,
    TODAY,
    assert_same_parts,
    create_study,
    make,
    running_bridge,
)
from tests.support.server import eventually

pytestmark = pytest.mark.bridge

TODAYS_SHOT = [230, 80, 12]


@pytest.fixture
def study(client, name):
    return create_study(client, name, reference=TODAY)


def recipes(press):
    return [settings for _, settings, _ in press.shots()]


def drifted_study(client, name, parameters=PARAMETERS, *, searched=True):
    """Its history has the press's weights, and ends in eight parts of the second lot."""
    luck = random.Random(0)

    def part(lot=1, **changes):
        run = TODAY | changes
        packing = 0.02 * (run["melt_temp"] - 230) + 0.012 * (run["speed"] - 70) - 0.25 * (lot - 1)
        return choicebo.NewCandidate(run, measurements={"weight": luck.gauss(50 + packing, 0.04)})

    gauge = choicebo.Objective("weight", at_least=49.87, at_most=50.37)
    study = create_study(client, name, parameters, objectives=[gauge], reference=TODAY)
    if searched:
        study.add(part(melt_temp=t, speed=v) for t in (215, 225, 245) for v in (60, 85, 110))
    study.add([part() for _ in range(25)] + [part(lot=2) for _ in range(8)])
    return study


def test_production_runs_todays_recipe_and_leaves_the_trials_waiting(press, study, step):
    [trial] = study.ask(1, context={"resin": "abs"}).candidates
    study.pause()
    make(press, step, 2, Mode=CORRECTED_PRODUCTION)
    assert (recipes(press), press["Alarm"]) == ([TODAYS_SHOT] * 2, 0)
    assert (study.candidates("pending"), assert_same_parts(press, study)) == ([trial], [])
    assert len(study.watch().charts[0].points) == 2


def test_a_plc_that_names_no_mode_gets_nothing(press, study, step):
    press.set(Request=1, Resin=1, Mode=0)
    with pytest.raises(Held, match="mode is 0"):
        step()
    assert (press.writes(), len(study.candidates())) == ([], 1)


def test_a_trial_is_not_ready_once_the_plc_has_switched_to_production(
    press, study, step, monkeypatch
):
    ask = study.ask
    monkeypatch.setattr(study, "ask", lambda *a, **k: press.set(Mode=PRODUCTION) or ask(*a, **k))
    press.set(Request=1, Resin=1)
    step()
    assert press["Ready"] == 0
    step()
    assert [press[name] for name in ("Ready", "MeltTemp", "Speed", "Cooling")] == [1, *TODAYS_SHOT]


def test_a_drift_changes_the_recipe_only_when_the_plc_allows_it(press, client, name, tags, plc):
    study = drifted_study(client, name)
    step = Handshake(study, tags, plc, print).step
    make(press, step, Mode=PRODUCTION, Lot=2)
    assert (recipes(press), press["Alarm"]) == ([TODAYS_SHOT], 2)

    corrected = [*study.watch().settings.values()][:3]
    assert corrected != TODAYS_SHOT
    make(press, step, Mode=CORRECTED_PRODUCTION)
    make(press, step, Mode=PRODUCTION)
    assert recipes(press)[1:] == [pytest.approx(corrected)] * 2
    assert press["Alarm"] == 1


def test_a_correction_of_a_shared_setting_waits_for_the_next_batch(press, client, name, tags, plc):
    study = drifted_study(client, name, [replace(p, per_batch=not p.context) for p in PARAMETERS])
    step = Handshake(study, tags, plc, print).step
    make(press, step, Mode=PRODUCTION, Lot=2)
    make(press, step, Mode=CORRECTED_PRODUCTION)
    make(press, step, Batch=2)
    *kept, corrected = recipes(press)
    assert kept == [TODAYS_SHOT] * 2
    assert corrected != TODAYS_SHOT


def test_the_plc_is_shown_why_it_waits_and_what_has_drifted(press, server, client, name):
    study = drifted_study(client, name, searched=False)
    study.pause()
    press.set(Order=1, Lot=2)
    with running_bridge(press.mapping(name), server.address) as log:
        eventually(lambda: press["Message"] == "the study is paused")
        press.set(Mode=CORRECTED_PRODUCTION)
        eventually(lambda: press["Stored"] == 1 and "weight" in press["Message"])
    assert (recipes(press), press["Alarm"]) == ([TODAYS_SHOT], 3)
    assert [log.read_text().count(line) for line in ("Waiting:", "Alarm 3:")] == [1, 1]


@pytest.fixture
def far_from_todays(press, client, name, tags, plc):
    """The press has just run a trial at a speed of 55, and a move is at most 10."""
    limited = [replace(p, max_move=10) if p.name == "speed" else p for p in PARAMETERS]
    study = create_study(client, name, limited, reference=TODAY)
    trial = TODAY | {"speed": 55}
    study.add([trial, choicebo.NewCandidate(trial, status="pending")])
    step = Handshake(study, tags, plc, print).step
    make(press, step)
    return step


def test_production_reaches_its_recipe_in_allowed_moves_and_skips_none(press, far_from_todays):
    step = far_from_todays
    press.set(Mode=PRODUCTION, Request=2)
    step()
    press.set(Outcome=3, Done=2)
    step()
    make(press, step, 4)
    assert [speed for _, speed, _ in recipes(press)] == [55, 65, 75, 80, 80]


def test_production_waits_if_the_way_to_its_recipe_is_lost(press, far_from_todays):
    press.set(Forget=1, Mode=PRODUCTION, Request=1, Resin=1)
    with pytest.raises(Held, match="largest move"):
        far_from_todays()
    assert press["Speed"] == 0
