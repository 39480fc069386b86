"""A live study's design: two levels around today's recipe, as in Box's evolutionary operation."""

import numpy as np
from numpy.typing import NDArray

from choicebo_engine.proposals.design import best_rows, clear_of
from choicebo_engine.proposals.failures import Failures
from choicebo_engine.proposals.moves import Walk
from choicebo_engine.space import Region
from choicebo_engine.space.axes import Array
from choicebo_engine.space.regions.region import MIN_POOL
from choicebo_engine.study import Study

# The levels lie this share of each range from today's. Less makes fewer bad parts at first, and
# differences that are harder to see.
STEP = 0.05
# A setting on a grid takes one step of it, if that is at most this share of its range.
COARSEST = 0.2
# What is known of each slope before any run, in runs. It only has to keep the matrix regular.
_PRIOR_RUNS = 0.1


def first_steps(study: Study, region: Region) -> int:
    """The size of the design. Where every setting is too coarse, each gets a step either way."""
    gaps = region.gaps
    if (gaps[gaps > 0] <= COARSEST).any():
        return study.initial_candidates
    return max(study.initial_candidates, 1 + 2 * len(study.tuned(study.candidates[0].settings)))


def small_steps(walk: Walk, count: int, rng: np.random.Generator) -> Array:
    """Each step is the one that the earlier ones say least about, which is D-optimal for slopes."""
    study, gaps = walk.study, walk.region.gaps
    tried, points, sizes = study.tried(), np.empty((0, len(gaps))), gaps.clip(STEP)
    today = study.space.encode([study.reference_recipe(walk.region.context) or {}])

    def rows(recipes: Array) -> Array:
        """Of a linear regression, with a constant."""
        return np.pad((recipes - today) / sizes, [(0, 0), (0, 1)], constant_values=1)

    while len(points) < count:
        taken, spread = np.concatenate([tried, points]), walk.region.sample(MIN_POOL, rng)
        steps = 2 * sizes * (gaps <= COARSEST) * (spread - spread.mean(0))
        pool = walk.reach.untaken(walk.reach.snap(today + steps), taken)
        if not len(pool) and len(np.unique(taken, axis=0)) < first_steps(study, walk.region):
            pool = walk.reach.pool(walk.reach.sample(MIN_POOL, rng), 1, taken)
            pool = best_rows(pool, -np.linalg.norm((pool - today) / sizes, axis=1).round(1), 1)
        if not len(pool):
            break
        pool = clear_of(Failures.of(study), pool, 1)
        pool = best_rows(pool, -_excess(study, rows(pool), rows(study.points())), 1)
        known = rows(taken)[_is_near(rows(taken))]
        leverage = (rows(pool) @ _doubt(known) * rows(pool)).sum(1)
        points = np.concatenate([points, pool[[leverage.argmax()]]])
        walk = walk.to(walk.region.decode(points[-1:])[0])
    return points


def _excess(study: Study, steps: Array, known: Array) -> Array:
    """By how much a line through the readings so far puts each step past the gauges' limits."""
    excess = np.zeros(len(steps))
    for gauge in study.objectives:
        readings = {at: x for at, x in study.readings(gauge).items() if _is_near(known[at])}
        if gauge.has_limits and readings:
            rows, values = known[[*readings]], np.array([*readings.values()])
            expected = values.mean() + steps @ _doubt(rows) @ rows.T @ (values - values.mean())
            excess += np.abs(expected - expected.clip(gauge.at_least, gauge.at_most))
    return excess


def _doubt(rows: Array) -> Array:
    """The covariance of a regression's coefficients, in units of the noise."""
    return np.asarray(np.linalg.inv(rows.T @ rows + _PRIOR_RUNS * np.eye(rows.shape[1])))


def _is_near(rows: Array) -> NDArray[np.bool_]:
    """Runs that are far from today's recipe say little of its slopes."""
    return np.asarray(np.abs(rows).max(-1) < 2)
