"""The evidence in a run of pairs, as the wealth of a bettor who starts with one.

A pair's result is the share of its answers that favour the recipe, with a tie as half. Each bet is
fair under its null hypothesis. So by Ville's inequality, a bettor who is wrong ever reaches 1/α
with a chance of at most α, whenever one stops to look. Results lie along the last axis.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from choicebo_engine.pairs import Terms

Array = NDArray[np.float64]

# The most that the test errs: by confirming at the bar, and by failing a recipe at the goal.
ALPHA = 0.025
BETA = 0.05
# A test runs out once it could not confirm within this many pairs.
MAX_PAIRS = 40
# The wealth is split evenly among bettors who stake these shares of theirs on each pair. Small
# stakes find a small gain, and large ones end sooner on a large gain.
STAKES = np.array([0.4, 0.5, 0.6, 0.7, 0.8])


def against_equal(results: Array) -> Array:
    """After each pair, against recipes that are equal, whatever the judges' habits.

    The codes are random, so a lead of any size is then as likely to go either way. The bet is on
    its sign, and grows with its size beside the leads so far. A panel's steady 12 to 8 thus counts
    as one judge's win does, and nothing takes the judges of a pair as independent.
    """
    leads = 2 * results - 1
    squares, decided = np.cumsum(leads**2, -1), np.cumsum(leads != 0, -1)
    sizes = leads * np.sqrt(decided / np.where(decided, squares, 1))
    return _wealth(np.tanh(sizes[..., None] * np.arctanh(STAKES)))


def against_at_most(share: float, results: Array) -> Array:
    """After each pair, against a recipe whose results are at most `share` on average."""
    return _wealth((results[..., None] / share - 1) * STAKES)


def confirms(results: ArrayLike, terms: Terms) -> NDArray[np.bool_]:
    """After each pair, whether the recipe is shown to be above the bar."""
    shares = np.asarray(results, float)
    better = terms.test == "better"
    wealth = against_equal(shares) if better else against_at_most(terms.bar, shares)
    return wealth >= 1 / ALPHA


def fails(results: ArrayLike, terms: Terms) -> NDArray[np.bool_]:
    """After each pair, whether the recipe is shown to be below the goal."""
    return against_at_most(1 - terms.goal, 1 - np.asarray(results, float)) >= 1 / BETA


def first(hits: NDArray[np.bool_]) -> Array:
    """The number of pairs up to the first hit, which is infinite if there is none."""
    counts = np.where(hits, np.arange(1.0, hits.shape[-1] + 1), np.inf)
    found: Array = counts.min(-1, initial=np.inf)
    return found


def _wealth(returns: Array) -> Array:
    with np.errstate(over="ignore", divide="ignore"):
        wealth: Array = np.exp(np.log1p(returns).cumsum(-2)).mean(-1)
    return wealth
