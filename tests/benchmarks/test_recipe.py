import numpy as np
import pytest

from benchmarks.recipe.process import columns
from benchmarks.recipe.processes import LASER, MOULDING, PROCESSES
from benchmarks.recipe.simulation import NOISY, Simulation


def sample(process, count):
    return process.space.decode(process.space.region().sample(count, np.random.default_rng(1)))


@pytest.mark.parametrize("process", PROCESSES.values(), ids=lambda p: p.name)
def test_regret_is_never_negative_and_is_one_at_the_median(process):
    x = columns(sample(process, 2048))
    regrets = (process.best - process.worth(x)) / (process.best - process.median)
    assert regrets.min() >= 0
    assert np.median(regrets[process.feasible(x)]) == pytest.approx(1, abs=0.05)
    assert 0.1 < process.regret(process.space.clean(process.today)) < 0.8


def test_a_recipe_that_fails_or_breaks_a_limit_scores_worse_than_a_typical_one():
    assert LASER.regret({**LASER.today, "speed": 120}) > 1
    assert MOULDING.regret({**MOULDING.today, "cooling": 26}) > 1


def test_a_judge_prefers_a_recipe_as_often_as_its_true_share_says():
    recipes, rng = [{**LASER.today, "gas": 13}, LASER.today], np.random.default_rng(0)
    answers = [NOISY.answer(LASER, (0, 1), columns(recipes), rng) for _ in range(2000)]
    [share] = NOISY.share_won(LASER, columns(recipes[:1]), columns(recipes[1:]))
    assert 0.55 < share < 0.95
    assert np.mean([answer.chosen == (0,) for answer in answers]) == pytest.approx(share, abs=0.03)


def test_todays_recipe_is_the_first_part_and_the_reference():
    study = Simulation(MOULDING, seed=0).study
    assert study.candidates[study.reference].settings == MOULDING.today
    assert study.candidates[0].measurements == {"cost": pytest.approx(6 + 18 + 120 / 52)}
