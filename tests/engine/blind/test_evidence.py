from itertools import product

import numpy as np
import pytest

from choicebo_engine.blind.evidence import (
    ALPHA,
    MAX_PAIRS,
    against_at_most,
    against_equal,
    confirms,
    fails,
    first,
)
from choicebo_engine.blind.length import likely_pairs
from tests.support.pairs import BETTER, NO_WORSE


def chance_to_confirm(share, terms):
    """Exact for one judge who calls no tie, since only the number of wins so far matters."""
    going, confirmed = np.ones(1), 0.0
    for pairs in range(1, MAX_PAIRS + 1):
        going = np.convolve(going, [1 - share, share])
        results = np.arange(pairs) < np.arange(pairs + 1)[:, None]  # a row for each number of wins
        passes, ends = confirms(results, terms)[:, -1], fails(results, terms)[:, -1]
        confirmed += going[passes].sum()
        going[passes | ends] = 0
    return confirmed


def test_one_judge_rarely_confirms_a_recipe_at_the_bar_and_mostly_one_that_wins_four_in_five():
    assert chance_to_confirm(0.5, BETTER) < ALPHA
    assert chance_to_confirm(0.4, NO_WORSE) < ALPHA
    assert chance_to_confirm(0.8, BETTER) > 0.9


def test_the_bet_on_signs_is_fair_whatever_the_sizes_of_the_leads():
    sizes, signs = np.array([0.1, 0, 1, 0.3, 0.05, 0.8]), np.array([*product([-1, 1], repeat=6)])
    assert against_equal((1 + signs * sizes) / 2).mean(0) == pytest.approx(1)


def test_the_bet_on_the_mean_is_fair_at_the_margin():
    results = np.array([*product([0, 0, 0.5, 0.5, 1], repeat=4)])
    assert against_at_most(0.4, results).mean(0) == pytest.approx(1)


@pytest.mark.parametrize("result", [1, 12 / 20, 16 / 30])
def test_straight_wins_confirm_in_eight_pairs_however_narrow(result):
    assert first(confirms([result] * MAX_PAIRS, BETTER)) == 8


def test_parts_that_judges_cannot_tell_apart_are_no_better_and_no_worse():
    ties = [0.5] * MAX_PAIRS
    assert (first(confirms(ties, BETTER)), first(fails(ties, BETTER))) == (np.inf, 21)
    assert (first(confirms(ties, NO_WORSE)), first(fails(ties, NO_WORSE))) == (25, np.inf)


def test_a_larger_gain_or_a_panel_is_likely_to_take_fewer_pairs():
    assert likely_pairs(1, 1, BETTER) == 8
    assert 8 < likely_pairs(0.8, 10, BETTER) < likely_pairs(0.8, 1, BETTER) < 25
    assert likely_pairs(0.6, 1, BETTER) == 0
