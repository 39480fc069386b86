from dataclasses import replace

import numpy as np
import pytest
import torch
from botorch.utils.multi_objective.box_decompositions import DominatedPartitioning

from benchmarks.front.problems import PROBLEMS, Problem
from benchmarks.pareto import forced_winner, hypervolume, non_dominated

SQUARE = Problem("square", 2, lambda x: x, (0.0, 0.0), known_hypervolume=1.0)


def test_regret_is_the_share_of_the_best_hypervolume_that_is_missed():
    # Two rectangles of 0.4 and 0.3 overlap in 0.15. The third part is dominated.
    points = np.array([[0.8, 0.5], [0.3, 1.0], [0.2, 0.2]])
    assert SQUARE.regret(points) == pytest.approx(0.45)


def test_failed_runs_and_parts_behind_the_reference_add_nothing():
    points = np.array([[0.8, 0.5], [0.3, 1.0]])
    assert replace(SQUARE, fails=lambda x: x[:, 0] > 0.6).regret(points) == pytest.approx(0.7)
    assert replace(SQUARE, reference=(0.9, 0.0)).regret(points) == 1


@pytest.mark.parametrize("objectives", [2, 3, 4])
def test_hypervolume_agrees_with_botorch(objectives):
    values, reference = np.random.default_rng(0).random((20, objectives)), np.full(objectives, 0.1)
    boxes = DominatedPartitioning(torch.tensor(reference), torch.tensor(values))
    assert hypervolume(values, reference) == pytest.approx(float(boxes.compute_hypervolume()))


def test_the_search_for_a_front_finds_one_that_is_known():
    known = PROBLEMS["DTLZ2"]
    found = replace(known, known_hypervolume=None).best_hypervolume
    assert found == pytest.approx(1.1**2 - np.pi / 4, rel=0.002)


def test_twins_both_stand():
    values = np.array([[1.0, 1.0], [1.0, 1.0], [1.0, 0.95], [0.0, 1.05]])
    assert non_dominated(values).tolist() == [True, True, False, True]


def test_a_forced_choice_follows_the_majority_or_a_coin():
    rng = np.random.default_rng(0)

    def winners(*pair):
        return {forced_winner(np.array(pair), rng) for _ in range(20)}

    assert winners([0, 0, 0], [1, 0, 0]) == winners([9, 0, 0], [0, 1, 1]) == {1}
    assert winners([9, 0], [0, 1]) == {0, 1}
