"""One wild value must not steer a study, and is named."""

from dataclasses import replace

import numpy as np
import pytest

import choicebo_engine as engine
from benchmarks.pareto import hypervolume
from choicebo_engine import Candidate, Float, Objective, Options, Space, Study
from tests.support.studies import judged, random_study, two_hills

WARP = Objective("warp", at_most=0.4)


@pytest.fixture(params=["front", "one"])
def aim(request):
    return request.param


def old_parts(aim, warp=lambda speed: 0.1 + speed / 100):
    """Sixteen, the last the fastest, before a judge who likes speed."""
    rng = np.random.default_rng(0)
    speeds = np.linspace(2, 98, 16).tolist()
    parts = tuple(
        Candidate({"speed": speed, "fan": rng.random()}, measurements={"warp": warp(speed)})
        for speed in speeds
    )
    sets = (rng.choice(16, 3, replace=False).tolist() for _ in range(30))
    choices = tuple(judged(parts, shown, lambda s: s["speed"]) for shown in sets)
    space = Space([Float("speed", 0, 100), Float("fan", 0, 1)])
    return Study(space, parts, choices, Options(aim=aim, utilities=1), (WARP,))


def typed(study, part, name, value):
    old = study.candidates[part]
    field = "settings" if name in old.settings else "measurements"
    new = replace(old, **{field: {**getattr(old, field), name: value}})
    parts = study.candidates
    return replace(study, candidates=(*parts[:part], new, *parts[part + 1 :]))


@pytest.mark.parametrize(("aim", "slip"), [("front", 10.8), ("one", 9999.0), ("one", 0.108)])
def test_a_mistyped_reading_steers_no_proposal_and_is_named_everywhere(aim, slip):
    study = typed(old_parts(aim), 15, "warp", slip)
    proposal = engine.ask(study, count=3, seed=0)
    assert proposal.settings[0]["speed"] == pytest.approx(30, abs=3)
    assert all(settings["speed"] < 33 for settings in proposal.settings)

    fitted = {"seed": 0, "checkpoint": proposal.checkpoint}
    diagnosis = engine.diagnose(study, **fitted)
    [suspect] = diagnosis.suspects
    assert suspect == engine.Suspect(15, "warp", True, slip, suspect.reason)
    assert (suspect.reason.code, suspect.reason.arguments["part"]) == ("SUSPECT_READING", "16")
    assert suspect.reason.arguments["expected"] == pytest.approx(1.08, abs=0.01)
    assert suspect.reason in diagnosis.warnings
    assert suspect.reason in engine.recommendation_warnings(study)
    end = engine.conclude(study, **fitted)
    assert suspect.reason in end.warnings
    assert end.settings["speed"] == pytest.approx(29, abs=2)
    assert engine.recommend(study, **fitted)[0].candidate in (3, 4)  # the fastest within the limit


def test_a_part_is_never_recommended_against_its_own_reading(aim):
    study = typed(old_parts(aim), 4, "warp", 37.6)
    assert engine.recommend(study, seed=0)[0].candidate == 3


def test_a_cliff_is_learnt_once_a_neighbour_agrees(aim):
    def expected(study):
        [prediction] = engine.predict(study, [[study.candidates[15].settings]], seed=0)
        return prediction.forecasts[0].readings["warp"].mean

    study = old_parts(aim, lambda speed: 50.0 if speed > 95 else 0.1 + speed / 100)
    assert expected(study) < 2
    beside = {**study.candidates[15].settings, "speed": 96.5}
    study = replace(
        study, candidates=(*study.candidates, Candidate(beside, measurements={"warp": 48.0}))
    )
    assert expected(study) > 15
    assert engine.recommendation_warnings(study) == ()


def hill(settings):
    return -((settings["x0"] - 0.6) ** 2) - (settings["x1"] - 0.4) ** 2


def test_a_mistyped_setting_costs_no_accuracy_and_is_named(aim):
    unit = random_study(hill, parts=40, choices=80, aim=aim, utilities=1)
    parts = (
        Candidate({"temp": 200 + 60 * part.settings["x0"], "x1": part.settings["x1"]})
        for part in unit.candidates
    )
    space = Space([Float("temp", 200, 260), Float("x1", 0, 1)])
    clean = replace(unit, space=space, candidates=tuple(parts))
    dirty = typed(clean, 7, "temp", 2360.0)
    before, after = (engine.diagnose(study, seed=0) for study in (clean, dirty))
    assert after.accuracy > before.accuracy - 0.04
    assert before.suspects == ()
    [suspect] = after.suspects
    assert suspect == engine.Suspect(7, "temp", False, 2360.0, suspect.reason)
    assert suspect.reason.arguments == {"part": "8", "setting": "temp", "value": 2360}
    assert engine.recommendation_warnings(dirty) == (suspect.reason,)


def test_values_are_named_before_anything_is_judged():
    study = typed(replace(old_parts("front"), choices=()), 15, "warp", 10.8)
    assert [suspect.candidate for suspect in engine.diagnose(study, seed=0).suspects] == [15]


SLIPS = (lambda v: v * 10, lambda v: v / 10, lambda v: -v, lambda v: 9999.0, lambda v: 0.0)


def with_warp(study):
    """Parts keep the limit up to an x0 of 0.5."""
    parts = (replace(p, measurements={"warp": 0.8 * p.settings["x0"]}) for p in study.candidates)
    return replace(study, candidates=tuple(parts), objectives=(WARP,))


def corrupted(study, part, seed):
    name = ("warp", "x0", "x1")[seed % 3]
    values = {**study.candidates[part].settings, **study.candidates[part].measurements}
    return typed(study, part, name, SLIPS[seed % 5](values[name]))


def is_named(part, warnings):
    return any(warning.arguments.get("part") == str(part + 1) for warning in warnings)


@pytest.mark.parametrize("seed", range(12))
def test_with_one_value_corrupted_the_conclusion_stays_close_or_the_value_is_named(seed):
    aim = ("front", "one")[seed % 2]
    study = with_warp(random_study(hill, parts=30, choices=70, seed=seed, aim=aim))
    part = int(np.random.default_rng(seed).integers(30))
    end = engine.conclude(corrupted(study, part, seed), seed=0)
    # An odd reading that is not named may be a true one, so the recipe may back off from the limit.
    close = 0.35 < end.settings["x0"] < 0.51 and abs(end.settings["x1"] - 0.4) < 0.08
    assert close or is_named(part, end.warnings)


@pytest.mark.parametrize("seed", range(3))
def test_with_one_value_corrupted_a_front_keeps_its_worth_or_the_value_is_named(seed):
    clean = with_warp(random_study(two_hills, parts=30, choices=70, seed=seed, utilities=2))

    def worth(recommended):
        """The true hypervolume of the parts that truly keep the limit."""
        recipes = (clean.candidates[each.candidate].settings for each in recommended)
        values = [two_hills(recipe) for recipe in recipes if recipe["x0"] <= 0.5]
        return hypervolume(np.reshape(values, (-1, 2)), np.full(2, -0.5))

    before = engine.recommend(clean, seed=0)
    part = before[0].candidate  # a value of the leader can do the most harm
    dirty = corrupted(clean, part, seed)
    kept = worth(engine.recommend(dirty, seed=0)) / worth(before)
    assert kept > 0.9 or is_named(part, engine.recommendation_warnings(dirty))
