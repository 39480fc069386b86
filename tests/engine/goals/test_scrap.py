"""Limits hold for fresh parts, and not only for their mean."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import ndtr

import choicebo_engine as engine
from choicebo_engine import Objective, Options
from tests.support.studies import box, random_study, ranked

NOISE = 0.7


def strength(settings):
    return 46 - 10 * settings["x0"]


def gauged(objective, **options):
    """The judge pulls towards a high x0, where parts are weak. Today's recipe is the weakest."""
    study = random_study(lambda s: s["x0"], parts=32, answer=ranked)
    rng = np.random.default_rng(1)
    parts = tuple(
        replace(part, measurements={"strength": rng.normal(strength(part.settings), NOISE)})
        for part in study.candidates
    )
    today = int(study.points()[:, 0].argmax())
    options = Options(aim="one", **options)
    return replace(
        study, candidates=parts, objectives=(objective,), options=options, reference=today
    )


def true_scrap(settings):
    return ndtr((41 - strength(settings)) / NOISE)


@pytest.fixture(scope="module")
def limited():
    study = gauged(Objective("strength", at_least=41))
    checkpoint = engine.fit(study, seed=0)
    return study, checkpoint, engine.conclude(study, seed=0, checkpoint=checkpoint)


def test_the_recipe_keeps_its_scrap_within_the_most_allowed_and_states_it(limited):
    *_, end = limited
    assert 1e-5 < true_scrap(end.settings) < 0.01
    assert end.scrap.low <= true_scrap(end.settings) <= end.scrap.high
    assert end.scrap.mean <= 0.01
    assert end.reference_scrap.mean > 0.99


def test_cpk_is_the_room_to_the_limit_in_three_standard_deviations(limited):
    study, _, end = limited
    today = study.reference_recipe({})
    for stated, recipe in [(end.cpk, end.settings), (end.reference_cpk, today)]:
        assert (
            stated["strength"].low < (strength(recipe) - 41) / 3 / NOISE < stated["strength"].high
        )


def test_the_whole_window_keeps_scrap_low(limited):
    *_, end = limited
    assert "within_limits" in end.window_claims
    assert true_scrap({"x0": end.window["x0"][1]}) < 0.03


def test_a_forecast_counts_the_parts_that_break_a_limit_which_their_mean_keeps(limited):
    study, checkpoint, end = limited
    recipes = [end.settings, {"x0": 0.45, "x1": 0.5}]
    [prediction] = engine.predict(study, [recipes], seed=0, checkpoint=checkpoint)
    same, near = prediction.forecasts
    assert same.scrap.mean == pytest.approx(end.scrap.mean, abs=0.003)
    assert near.scrap.mean == pytest.approx(true_scrap(recipes[1]), abs=0.12)
    assert near.within_limits == pytest.approx(1 - near.scrap.mean)


def test_more_scrap_allowed_moves_the_recipe_towards_the_limit(limited):
    end = engine.conclude(gauged(Objective("strength", at_least=41), max_scrap=0.2), seed=0)
    assert 0.03 < true_scrap(end.settings) < 0.3


@pytest.mark.parametrize(
    ("limits", "least_at"), [({"at_least": 42, "at_most": 44}, 0.3), ({"at_least": 50}, 0)]
)
def test_if_no_recipe_keeps_scrap_low_the_least_is_taken_without_a_window(limits, least_at):
    end = engine.conclude(gauged(Objective("strength", **limits)), seed=0)
    assert end.settings["x0"] == pytest.approx(least_at, abs=0.06)
    assert end.scrap.mean > 0.05
    assert (end.window, end.window_claims) == ({}, ())
    assert any("scrap" in warning for warning in end.warnings)


def test_a_target_holds_the_mean_nearer_than_its_limits_do():
    limits = {"at_least": 37, "at_most": 49}
    free, aimed = (
        engine.conclude(gauged(Objective("strength", **limits, **target)), seed=0)
        for target in ({}, {"target": 43})
    )
    assert strength(free.settings) < 40
    assert strength(aimed.settings) == pytest.approx(43, abs=1)


def test_without_limits_no_scrap_is_stated():
    end = engine.conclude(gauged(Objective("strength", "maximize")), seed=0)
    assert (end.scrap, end.reference_scrap, end.cpk) == (None, None, {})


def with_readings(xs, readings, objective, **more):
    parts = tuple(
        engine.Candidate({"x0": x}, measurements={objective.name: reading})
        for x, reading in zip(xs, readings, strict=True)
    )
    return engine.Study(box(1), parts, objectives=(objective,), **more)


def scrap_at(study, x):
    return engine.predict(study, [[{"x0": x}]], seed=0)[0].forecasts[0].scrap.mean


def test_equal_readings_well_within_their_limits_make_no_scrap():
    bore = Objective("bore", at_least=11.9, at_most=12.1)
    assert scrap_at(with_readings(np.linspace(0, 1, 14).tolist(), [12.0] * 14, bore), 0.5) < 0.001


@pytest.mark.parametrize("parts", [100, 310])
def test_scrap_does_not_leap_when_the_fit_turns_to_inducing_points(parts):
    rng = np.random.default_rng(0)
    xs = rng.random(parts)
    readings = rng.normal(5 * xs, 0.1).tolist()
    assert (
        scrap_at(with_readings(xs.tolist(), readings, Objective("warp", at_most=2.9)), 0.5) < 0.005
    )


def test_a_recipe_that_mostly_breaks_a_limit_is_not_recommended_for_its_one_good_part():
    xs = [0.1, 0.2, 0.3, 0.4, *[0.7] * 5]
    readings = [1.0, 1.3, 1.6, 1.9, 2.5, 2.9, 2.9, 2.8, 2.9]
    study = with_readings(xs, readings, Objective("size", "maximize", at_most=2.6))
    assert engine.recommend(study, seed=0)[0].candidate < 4
