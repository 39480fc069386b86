"""A part is its recipe, its batch, the drift and its own luck, and each is told from the others."""

from dataclasses import replace

import numpy as np
import pytest
import torch

import choicebo_engine as engine
from choicebo_engine import Candidate, Mark, Objective, Options, Study
from choicebo_engine.learning.priors import runs_of
from tests.support.studies import box

ONE = Options(aim="one")


def quality(x):
    return 1.5 + 4 * np.exp(-(((x - 0.3) / 0.3) ** 2))


def scored(rows, **more):
    """Rows of (setting, batch, score)."""
    parts = tuple(Candidate({"x0": x}, batch=batch) for x, batch, _ in rows)
    marks = tuple(Mark(k, score=float(np.clip(row[2], 1, 9))) for k, row in enumerate(rows))
    return Study(box(1), parts, options=ONE, marks=marks, **more)


def test_a_day_on_which_everything_scores_higher_is_told_from_its_recipes():
    days = {
        "mon": [0.55, 0.1, 0.3, 0.45],
        "tue": [0.55, 0.2, 0.38, 0.02],
        "wed": [0.55, 0.75, 0.88, 0.98],
    }
    rows = [(x, day, quality(x) + 3.5 * (day == "wed")) for day, xs in days.items() for x in xs]
    end = engine.conclude(scored(rows, reference=0), seed=0)
    assert end.settings["x0"] == pytest.approx(0.3, abs=0.15)


@pytest.mark.parametrize("parts", [60, 400])
def test_shifts_between_batches_are_not_taken_for_the_recipe_and_count_as_scrap(parts):
    """Each batch tries a narrow band of settings, so its shift could pass for their effect."""
    rng = np.random.default_rng(0)
    shifts, centres = rng.normal(0, 1, 12), rng.permutation(np.linspace(0.15, 0.85, 12))
    batches = np.arange(parts) * 12 // parts
    xs = centres[batches] + rng.uniform(-0.15, 0.15, parts)
    readings = 5 * xs + shifts[batches] + rng.normal(0, 0.1, parts)
    made = tuple(
        Candidate({"x0": x}, measurements={"bore": y}, batch=f"day {b}")
        for x, y, b in zip(xs.tolist(), readings.tolist(), batches, strict=True)
    )
    study = Study(box(1), made, objectives=(Objective("bore", at_most=5),))
    [prediction] = engine.predict(study, [[{"x0": 0.2}, {"x0": 0.8}]], seed=0)
    low, high = prediction.forecasts
    assert high.readings["bore"].mean - low.readings["bore"].mean == pytest.approx(3, abs=0.3)
    assert 0.005 < high.scrap.mean < 0.4  # the scatter within a batch alone would make none


def test_a_gauge_that_wears_is_forecast_as_it_reads_now():
    rng = np.random.default_rng(0)
    made = tuple(
        Candidate({"x0": x}, measurements={"bore": 2 * x + 0.3 * (k // 3)}, batch=f"day {k // 3}")
        for k, x in enumerate(rng.random(36).tolist())
    )
    study = Study(box(1), made, objectives=(Objective("bore", "maximize"),))
    [prediction] = engine.predict(study, [[{"x0": 0.5}]], seed=0)
    assert prediction.forecasts[0].readings["bore"].mean == pytest.approx(1 + 3.3, abs=0.4)


def test_only_parts_with_a_batch_pass_the_time():
    study = scored([(0.1, "", 1), (0.2, "", 1), (0.3, "a", 1), (0.4, "b", 1), (0.5, "a", 1)])
    runs = runs_of(study, list(range(5)))
    assert runs.batches.tolist() == [0, 1, 2, 3, 2]
    torch.testing.assert_close(runs.ages, torch.tensor([1, 1, 1 / 3, 0, 1 / 3]).double())


def test_runs_imported_in_order_of_their_score_give_what_shuffled_ones_do():
    rng = np.random.default_rng(0)
    points = rng.random((420, 5))
    merit = points[:, 0] - (points[:, 1] - 0.5) ** 2 + rng.normal(0, 0.1, 420)
    scores = 1 + np.searchsorted(np.quantile(merit, [0.25, 0.5, 0.75]), merit)
    order = np.argsort(scores, kind="stable")
    parts = tuple(Candidate(box(5).decode(points[[k]])[0]) for k in order)
    marks = tuple(Mark(at, score=float(scores[k])) for at, k in enumerate(order))
    study = Study(box(5), parts, options=ONE, marks=marks, scale=(1, 4))
    listed = engine.recommend(study, limit=5, seed=0)
    assert [marks[each.candidate].score for each in listed] == [4] * len(listed)
    assert listed[0].probability < 0.8


def test_a_share_from_scores_is_what_the_same_people_would_give_pair_by_pair():
    """Thirty simulated tasters each have a slope of their own, and score with much noise."""
    rng, xs = np.random.default_rng(0), np.linspace(0, 1, 10)
    scores = 5 + rng.normal(1.5, 1.5, (30, 1)) * (xs - 0.5) + rng.normal(0, 1.2, (30, 10))
    marks = tuple(
        Mark(part, score=float(np.clip(score, 1, 9)), judge=f"taster {judge}")
        for (judge, part), score in np.ndenumerate(scores)
    )
    study = replace(scored([(x, "", 1) for x in xs.tolist()]), marks=marks, reference=0)
    [prediction] = engine.predict(study, [[{"x0": 1.0}]], seed=0)
    stated = prediction.forecasts[0].beats_reference
    assert stated.low < 0.746 < stated.high  # Φ(1.5 / √(1.5² + 2 × 1.2²))
    assert stated.mean == pytest.approx(0.746, abs=0.13)
