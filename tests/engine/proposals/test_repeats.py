from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from benchmarks.plant.simulation import NOISES, Plant, tuned
from benchmarks.recipe.processes import PROCESSES
from choicebo_engine import Options, Study, ask
from tests.support.studies import box, random_study, ranked, run


def hill(settings):
    return -((settings["x0"] - 0.5) ** 2) - (settings["x1"] - 0.5) ** 2


@pytest.mark.parametrize("aim", ["one", "front"])
def test_at_a_best_corner_a_proposal_is_a_true_repeat_or_usefully_different(aim):
    start = Study(box(2), options=Options(aim=aim, initial_candidates=3))
    study, _ = run(start, lambda s: s["x0"] + s["x1"], 7, answer=ranked, count=2)
    gaps = [np.abs(a - b).max() for a, b in combinations(study.points(), 2)]
    assert study.points().sum(1).max() > 1.95
    assert not [gap for gap in gaps if 0 < gap < 0.004]


def test_no_part_is_spent_on_a_beaten_reference_or_on_a_second_copy_in_a_batch():
    study = random_study(hill, parts=24, choices=60, answer=ranked, aim="one")
    worst = min(range(24), key=lambda part: hill(study.candidates[part].settings))
    runs = ask(replace(study, reference=worst), count=8, seed=0).settings
    assert study.candidates[worst].settings not in runs
    assert len({frozenset(run.items()) for run in runs}) == 8


@pytest.mark.slow
def test_where_days_differ_recipes_are_made_again_and_every_batch_meets_an_earlier_one():
    plant = Plant(tuned(PROCESSES["Plating"], 0.2, seed=0), NOISES["days"], seed=0).run(33)
    parts = plant.study.candidates
    assert len({frozenset(part.settings.items()) for part in parts}) < len(parts)
    for day in range(2, 9):
        met = [{parts[i].batch for i in answer.shown} for answer in plant.study.choices]
        assert any(f"day {day}" in days and min(days) < f"day {day}" for days in met)
