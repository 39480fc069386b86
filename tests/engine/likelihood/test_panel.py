import math
from itertools import combinations

import numpy as np
import pytest
import torch

import choicebo_engine as engine
from choicebo_engine import Candidate, Choice, Mark, Ranking, Study
from choicebo_engine.likelihood.judge import rankings
from choicebo_engine.likelihood.panel import Habits, PanelLikelihood
from choicebo_engine.likelihood.ranking import LEAST_THRESHOLD
from choicebo_engine.likelihood.terms import LOGISTIC_SLOPE, at_random
from tests.support.studies import box


def evaluate(likelihood, values, threshold, *, without_slips=False):
    habits = Habits.initial(len(likelihood.judges.names))
    habits = habits._replace(threshold=torch.tensor([threshold]), slip_rates=habits.slip_rates * 9)
    differences = likelihood.edges.differences(values[..., None, None])
    return likelihood.evaluate(differences, habits.packed().double(), without_slips=without_slips)


def all_rankings(parts, tiers):
    """Every way to name up to this many tiers."""
    if not parts or not tiers:
        return [()]
    firsts = [tier for size in range(len(parts)) for tier in combinations(parts, size + 1)]
    return [
        (first, *rest)
        for first in firsts
        for rest in all_rankings([part for part in parts if part not in first], tiers - 1)
    ]


def utilities(parts, count):
    return torch.randn(
        parts, count, generator=torch.Generator().manual_seed(1), dtype=torch.float64
    )


@pytest.mark.parametrize("without_slips", [True, False])
@pytest.mark.parametrize(("size", "tiers"), [(2, 2), (3, 3), (4, 4), (4, 1), (5, 2)])
def test_the_probabilities_of_all_rankings_sum_to_one(size, tiers, without_slips):
    answers = [Ranking(tuple(range(size)), ranked) for ranked in all_rankings(range(size), tiers)]
    likelihood = PanelLikelihood.of(answers)
    found = evaluate(likelihood, utilities(size, 2), 0.7, without_slips=without_slips)
    assert float(found.log_probability.exp().sum()) == pytest.approx(1)
    assert sum(map(at_random, answers)) == pytest.approx(1)


def test_a_ranked_pair_follows_rao_and_kupper():
    likelihood = PanelLikelihood.of([Ranking((0, 1), ((1,),))])
    found = evaluate(likelihood, torch.tensor([[0.0], [1.5]]).double(), 0.5, without_slips=True)
    expected = 1 / (1 + math.exp(-LOGISTIC_SLOPE * (1.5 - 0.5 - LEAST_THRESHOLD)))
    assert float(found.log_probability.exp()) == pytest.approx(expected)


@pytest.mark.parametrize("without_slips", [True, False])
def test_the_closed_form_gradient_is_the_numerical_one(without_slips):
    answers = [
        Choice((0, 1, 2, 3), (3, 1), "a"),
        Choice((2, 0), (2,), "b"),
        Choice((1, 2, 3), (1, 2, 3)),
        Ranking((3, 0, 1, 2), ((2, 0), (3,)), "a"),
        Ranking((0, 1, 3), ((1,), (0, 3))),
    ]
    marks = [Mark(0, True, 7.0), Mark(3, False, 2.0), Mark(1, None, 4.0), Mark(2, True, None, "b")]
    likelihood, values = PanelLikelihood.of(answers, marks, span=8), utilities(4, 3)

    def total(at):
        return float(
            evaluate(likelihood, at, 0.4, without_slips=without_slips).log_probability.sum()
        )

    nudges = 1e-6 * torch.eye(12, dtype=torch.float64).view(12, 4, 3)
    numerical = [(total(values + nudge) - total(values - nudge)) / 2e-6 for nudge in nudges]
    by_edge = evaluate(likelihood, values, 0.4, without_slips=without_slips).gradient[..., 0, 0]
    closed = likelihood.edges.net(by_edge.T).T.flatten().tolist()
    assert closed == pytest.approx(numerical, abs=1e-5)


def test_the_threshold_settles_where_the_ties_are_likeliest():
    answers = [Ranking((0, 1, 2), ((0, 1), (2,)))] * 30 + [Ranking((0, 1, 2), ((0,), (1, 2)))] * 20
    likelihood, values = PanelLikelihood.of(answers), torch.tensor([[2.0], [1.0], [0.0]]).double()
    threshold = 0.1
    for _ in range(200):
        threshold = float(evaluate(likelihood, values, threshold).nuisance[0, 0])
    grid = np.linspace(0, 3, 61).tolist()
    best = max(grid, key=lambda t: evaluate(likelihood, values, t).log_probability.sum() - t)
    assert threshold == pytest.approx(best, abs=0.05)


def test_a_simulated_judge_puts_parts_within_the_threshold_in_one_tier():
    code = rankings(torch.tensor([[0.0, 3.0, 2.6, 1.0]]), torch.tensor(0.5))
    assert np.base_repr(int(code), 4).zfill(4)[::-1] == "2001"


def test_scores_lead_to_the_best_though_two_judges_differ_in_level_and_one_drifts():
    """The lenient judge scores only poor parts, so the raw scores are highest there."""
    places = np.random.default_rng(0).random(48)
    parts = tuple(Candidate({"x0": x}) for x in places.tolist())
    marks = []
    for k, x in enumerate(places):
        liking = -5 * abs(x - 0.7)
        if x < 0.45 and k % 3:
            marks.append(Mark(k, score=9 + 0.5 * liking, judge="lenient"))
        else:
            marks.append(Mark(k, score=7 + liking - k / 24, judge="tiring"))
    end = engine.conclude(Study(box(1), parts, marks=tuple(marks)), seed=0)
    assert end.settings["x0"] == pytest.approx(0.7, abs=0.05)


def test_a_judge_who_is_known_to_answer_at_random_does_not_pull_even_a_cold_start():
    likelihood = PanelLikelihood.of(
        [Choice((0, 1), (0,), judge) for judge in ("careful", "random")]
    )
    habits = Habits.initial(2)._replace(slip_rates=torch.tensor([[0.02, 0.999]]))
    differences = torch.zeros(2, 1, 1, 2)
    careful, random = likelihood.evaluate(differences, habits.packed(), without_slips=True).gradient
    assert (random.abs() < 0.01 * careful.abs()).all()
