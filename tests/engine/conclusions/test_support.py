"""A conclusion says no more than the data support."""

from dataclasses import replace

import numpy as np
import pytest

import choicebo_engine as engine
from choicebo_engine import Candidate, Float, Objective, Options, Space, Status, Study
from tests.support.studies import box, random_study, ranked

ONE = Options(aim="one")


def hill(settings):
    return -((settings["x0"] - 0.6) ** 2) - (settings["x1"] - 0.4) ** 2


def test_after_one_answer_it_is_too_early_for_a_sure_share_or_a_window():
    study = random_study(hill, parts=3, choices=1, answer=ranked, aim="one")
    worst = study.choices[0].ranked[-1][0]
    study = replace(study, reference=worst)
    end = engine.conclude(study, seed=0)
    assert (end.window, end.advice.go_on) == ({}, True)
    assert end.is_reference
    winner = study.candidates[study.choices[0].chosen[0]].settings
    [prediction] = engine.predict(study, [[winner]], seed=0)
    share = prediction.forecasts[0].beats_reference
    assert share.low < 0.5 < share.mean < 0.95


def test_a_recipe_that_is_the_best_already_stays():
    study = random_study(hill, answer=ranked, aim="one")
    parts = (*study.candidates, Candidate({"x0": 0.6, "x1": 0.4}))
    wins = tuple(ranked(parts, (20, k, k + 1), hill) for k in range(0, 20, 2))
    study = replace(study, candidates=parts, choices=study.choices + wins, reference=20)
    end = engine.conclude(study, seed=0)
    assert (end.is_reference, end.candidate) == (True, 20)
    assert end.beats_reference.mean == pytest.approx(0.5)


def test_a_slope_is_not_followed_past_the_parts_made():
    unit = random_study(lambda s: s["x0"] + s["x1"], answer=ranked, aim="one")
    end = engine.conclude(
        replace(unit, space=Space([Float("x0", 0, 5), Float("x1", 0, 5)])), seed=0
    )
    assert all(0.7 < value < 1.03 for value in end.settings.values())
    assert all(high < 1.03 for _, high in end.window.values())


def test_a_recipe_whose_only_run_failed_is_not_concluded():
    space, levels = (
        Space([Float("x0", 0, 1, step=0.1)]),
        [0, 0.1, 0.2, 0.3, 0.4, 0.6, 0.7, 0.8, 0.9, 1],
    )
    parts = (*(Candidate({"x0": x}) for x in levels), Candidate({"x0": 0.5}, Status.FAILED))
    rng = np.random.default_rng(0)
    sets = (rng.choice(10, 3, replace=False).tolist() for _ in range(30))
    answers = tuple(ranked(parts, shown, lambda s: -abs(s["x0"] - 0.501)) for shown in sets)
    assert engine.conclude(Study(space, parts, answers, ONE), seed=0).settings["x0"] in (0.4, 0.6)


@pytest.mark.parametrize("humidity", [2.5, 4.0])
def test_a_forecast_far_outside_the_context_seen_has_a_range_that_holds_the_truth(humidity):
    def bore(settings):
        return 7 + settings["x0"] + 2 * settings["x1"]

    recipes = (part.settings for part in random_study(hill).candidates)
    parts = tuple(Candidate(s, measurements={"bore": bore(s)}) for s in recipes)
    space = Space([box(1).parameters[0], Float("x1", 0, 1, context=True)])
    study = Study(space, parts, objectives=(Objective("bore", "maximize"),))
    recipes = [{"x0": 0.35, "x1": 0.5}, {"x0": 0.35, "x1": humidity}]
    [prediction] = engine.predict(study, [recipes], seed=0)
    near, far = (forecast.readings["bore"] for forecast in prediction.forecasts)
    assert far.low < bore(recipes[1]) < far.high
    assert far.high - far.low > 10 * (near.high - near.low)


def test_todays_recipe_stays_before_a_panel_that_is_split_evenly():
    study = random_study(
        hill,
        inputs=1,
        parts=12,
        choices=25,
        answer=lambda p, s, _: ranked(p, s, lambda x: x["x0"], "a"),
        aim="one",
    )
    opposed = tuple(
        ranked(study.candidates, a.shown, lambda x: -x["x0"], "b") for a in study.choices
    )
    today = int(np.argsort(study.points()[:, 0])[6])
    assert engine.conclude(
        replace(study, choices=study.choices + opposed, reference=today), seed=0
    ).is_reference
