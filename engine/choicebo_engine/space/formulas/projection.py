"""Moves points that break a limit on a formula to nearby ones that keep it, by Gauss-Newton."""

from collections.abc import Sequence

import numpy as np

from choicebo_engine.space.axes import Array, Mask
from choicebo_engine.space.constraints import Formula
from choicebo_engine.space.linear.polytope import Polytope

# Steps of a projection, and the longest of them in units. More and shorter follow a sharper curve.
ROUNDS = 16
LONGEST_STEP = 0.3
# In units: the step of a finite difference, and how far inside a limit a projection aims.
_DIFFERENCE = 1e-6
_CLEARANCE = 1e-6
# Keeps a step solvable when limits repeat or contradict each other.
_RIDGE = 1e-9


class Projection:
    """Takes and returns units, (n, axes). It does its best, and the caller checks the result.

    `attempts` are the arguments to try in turn, with a rounding to the grid after each: move all
    values, let the smooth ones make up for the rounding, and then leave room for it beforehand.
    """

    def __init__(self, polytope: Polytope, formulas: Sequence[Formula]) -> None:
        self._polytope, self._formulas = polytope, formulas
        axes = polytope.axes
        self._low, self._high = axes.encode(polytope.low), axes.encode(polytope.high)
        movable = polytope.high > polytope.low
        stepped, smooth = movable & axes.stepped, movable & ~axes.stepped
        tight = np.full(len(movable), _CLEARANCE)
        half_step = (axes.encode(axes.high) - axes.encode(axes.low)) / axes.last.clip(1) / 2
        self.attempts = [(movable, tight)]
        if stepped.any() and smooth.any():
            self.attempts.append((smooth, tight))
        if stepped.any():
            self.attempts.append((movable, np.where(stepped, half_step, tight)))

    def __call__(self, units: Array, movable: Mask, clearance: Array) -> Array:
        """The least move that leaves `clearance` along each axis. Linear limits are kept too.

        `movable` is (n, axes).
        """
        units, rows = units.copy(), np.arange(len(units))
        held: Mask | None = None
        for _ in range(ROUNDS):
            totals, slopes, lower, upper = self._linearised(units[rows])
            slopes *= movable[rows, None]
            margin = np.minimum(np.abs(slopes) @ clearance, (upper - lower) / 2)
            gaps = np.nan_to_num(np.clip(totals, lower + margin, upper - margin) - totals)
            held = (gaps != 0) | (lower == upper if held is None else held)
            going = (np.abs(gaps) > np.abs(slopes).sum(2) * _CLEARANCE / 4) & slopes.any(2)
            rows, slopes, gaps, held = (x[going.any(1)] for x in (rows, slopes, gaps, held))
            if not len(rows):
                break
            normals, current = slopes * held[..., None], units[rows]
            step = _least_move(normals, gaps)
            blocked = np.where(step < 0, current <= self._low, current >= self._high)
            step = _least_move(normals * ~blocked[:, None], gaps)
            step /= (np.abs(step).max(1, keepdims=True) / LONGEST_STEP).clip(1)
            units[rows] = np.clip(current + step, self._low, self._high)
        return units

    def _linearised(self, units: Array) -> tuple[Array, Array, Array, Array]:
        """Each limited total (n, limits), its slopes (n, limits, axes), and the two limits."""
        polytope, count = self._polytope, units.shape[1]
        # Toward the middle, since a formula may be undefined just outside the bounds.
        nudges = np.where(units > 0.5, -_DIFFERENCE, _DIFFERENCE)[:, None]
        values = polytope.axes.unclipped(units[:, None] + nudges * np.eye(count + 1, count, -1))
        named, columns = (
            polytope.axes.named(values),
            [*np.moveaxis(values @ polytope.weights.T, 2, 0)],
        )
        limits = [*zip(polytope.lower, polytope.upper, strict=True)]
        for formula in self._formulas:
            value, guards = formula.parsed.trace(named)
            columns += [value, *guards]
            limits += [(formula.lower, formula.upper), *[(0, np.inf)] * len(guards)]
        # Clipped, so that no difference or sum of slopes overflows.
        totals = np.stack(np.broadcast_arrays(*columns), 1).clip(-1e250, 1e250)
        slopes = np.nan_to_num((totals[..., 1:] - totals[..., :1]) / nudges)
        lower, upper = np.array(limits, float).T
        return totals[..., 0], slopes, lower, upper


def _least_move(normals: Array, gaps: Array) -> Array:
    lengths = np.abs(normals).sum(2, keepdims=True)
    lengths[lengths < 1e-40] = np.inf
    normals = normals / lengths
    gram = normals.mT @ normals + _RIDGE * np.eye(normals.shape[2])
    move: Array = np.linalg.solve(gram, normals.mT @ (gaps[..., None] / lengths))[..., 0]
    return move
