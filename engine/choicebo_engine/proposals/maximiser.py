"""Finds the settings with the best score: a wide pool, then rounds of climbing from its best."""

from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from choicebo_engine.space import Region

# Settings that differ by less than this share of their ranges are one recipe to a plant.
RESOLUTION = 0.005
# The first pool: points spread over the region, and points scattered around the front.
SPREAD_POINTS = 64
NEARBY_POINTS = 128
NEARBY_WIDTH = 0.15
# In each round, this many of the best points so far try these strides up the gradient. A gradient
# costs as much as a hundred scores, so each is used for several.
CLIMBERS = 6
STRIDES = np.array([0.3, 0.14, 0.06, 0.025])
# Each round also scatters points around the best, which tries other categories and follows a limit.
CLOSE_POINTS = 32
CLOSE_WIDTH = 0.08
# Strides and the width shrink by this from round to round.
SHRINKAGE = 0.5


def maximise(
    score: Callable[[Tensor], Tensor],
    region: Region,
    *,
    promising: NDArray[np.float64],
    taken: NDArray[np.float64],
    rng: np.random.Generator,
    rounds: int = 5,
) -> NDArray[np.float64]:
    """The best point that is not taken, as (1, columns), or no row if the region has run out."""

    def ranked(points: NDArray[np.float64]) -> NDArray[np.float64]:
        points = region.untaken(points, taken)
        if not len(points):
            return points
        scores = score(torch.from_numpy(points)).nan_to_num(nan=-torch.inf)
        return points[np.argsort(-scores.numpy(), kind="stable")[:CLIMBERS]]

    nearby = region.snap(scatter(promising, NEARBY_POINTS, NEARBY_WIDTH, rng))
    best = ranked(np.concatenate([region.sample(SPREAD_POINTS, rng), nearby]))
    if not len(best):
        return region.design(1, taken, rng)
    for scale in SHRINKAGE ** np.arange(rounds):
        climbed = np.concatenate(best + scale * STRIDES[:, None, None] * _uphill(score, best))
        close = scatter(best[:3], CLOSE_POINTS, scale * CLOSE_WIDTH, rng)
        best = ranked(np.concatenate([best, region.snap(np.concatenate([climbed, close]))]))
    return best[:1]


def scatter(
    centres: NDArray[np.float64], count: int, width: float, rng: np.random.Generator
) -> NDArray[np.float64]:
    """Each point moves in a random subset of columns, which keeps most good settings."""
    if not len(centres):
        return centres
    points = centres[rng.integers(len(centres), size=count)]
    moving = rng.random(points.shape) < rng.uniform(0.2, 1.0, (count, 1))
    # Now and then a long jump, which is what changes a category or a coarse integer.
    widths = np.where(rng.random(points.shape) < 0.1, 1.0, width)
    return points + moving * widths * rng.standard_normal(points.shape)


def _uphill(score: Callable[[Tensor], Tensor], starts: NDArray[np.float64]) -> NDArray[np.float64]:
    """The gradient, less what the bounds block, with its largest column scaled to one."""
    points = torch.from_numpy(starts).requires_grad_()
    with torch.enable_grad():
        total = score(points).sum()
    if not total.requires_grad:
        return np.zeros_like(starts)
    gradient = torch.autograd.grad(total, points)[0].nan_to_num().numpy()
    gradient = gradient * np.where(gradient < 0, starts > 0, starts < 1)
    return np.asarray(gradient / (np.abs(gradient).max(1, keepdims=True) + 1e-30))
