"""Moves values that break a constraint to nearby ones that keep it, on the grid."""

import itertools
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from choicebo_engine.space.axes import Array, Mask
from choicebo_engine.space.linear.interior import Interior, find_interior
from choicebo_engine.space.linear.polytope import Polytope

# Rounds of a projection. Each takes in the bounds and constraints that the last one crossed.
PROJECTION_ROUNDS = 10
# Keeps the projection solvable when constraints repeat each other.
RIDGE = 1e-12
# Moves of two grid values at once that are tried. More repair more odd equalities, more slowly.
MAX_PAIR_MOVES = 400
# What a move on the grid avoids, in order, beside 1 for each step by which a constraint is broken:
# breaking one at all, stopping a step short of a limit, and straying from the point asked for.
BREAK_COST = 1e-2
SHORT_COST = 1e-4
DISTANCE_COST = 1e-7


class Repair:
    """Methods take values, (n, axes). They do their best, and the caller checks the result."""

    def __init__(self, polytope: Polytope) -> None:
        self.polytope = polytope
        self._movable: Mask = polytope.high > polytope.low
        self._stepped: Mask = polytope.axes.even & self._movable
        self._smooth: Mask = ~polytope.axes.stepped & self._movable
        # Margins in the order to try them. A margin excludes grid points that lie exactly on a
        # limit, so constraints on stepped values alone start without one. The last is zero, for
        # limits so close together that no margin fits between them.
        smooth = (polytope.weights[:, self._smooth] != 0).any(axis=1)
        self.margins = (2.0 * smooth, np.full(len(smooth), 2.0), np.zeros(len(smooth)))

        effects = np.abs(polytope.weights) * np.where(self._stepped, polytope.axes.step, 0)
        largest = effects.max(axis=1)
        self._unit = np.where(largest > 0, largest, np.inf)
        coarseness = (effects / self._unit[:, None]).max(axis=0, initial=0)
        octaves = np.floor(np.log2(np.maximum(coarseness, 2.0**-8)) + 0.5)
        # Levels come first and one at a time, because no later move of whole steps can mend them.
        self._coarse_to_fine = [np.arange(len(octaves)) == axis for axis in polytope.axes.levels]
        self._coarse_to_fine += [
            self._stepped & (octaves == octave)
            for octave in np.unique(octaves[self._stepped])[::-1]
        ]

    @cached_property
    def interior(self) -> Interior | None:
        return find_interior(self.polytope)

    def __call__(self, values: Array, margin: Array, kept: Mask) -> Array:
        """`margin` is the room to leave inside each constraint, in multiples of its noise.

        Values that are not `kept`, (n, axes), are zero and stay so.
        """
        polytope, loose = self.polytope, self._movable & kept
        aim = self.project(np.clip(values, polytope.low, polytope.high), loose, margin)
        stuck = ~polytope.nearly_holds(aim) & kept.all(axis=1)
        if stuck.any() and self.interior:
            aim[stuck] = self.project(self.interior.pull(aim[stuck]), self._movable, margin)

        values = aim
        for group in self._coarse_to_fine:  # the finer values make up for each rounding
            loose = loose & ~group
            values = np.where(group, polytope.axes.round(values), values)
            values = self.project(values, loose, margin)
        if self._stepped.any():
            values = self._step(values, aim, margin, kept, self._single_moves)
            values = self._step(values, aim, margin, kept, self._pair_moves)
            values = self.project(values, self._smooth & kept, margin)
        return polytope.axes.round(values)

    def project(self, values: Array, movable: Mask, margin: Array) -> Array:
        """The least move, in units, onto the broken constraints. Grids are set aside.

        A value that reaches its bound stays there, and so does a total that reaches its limit.
        On a mixture this is Michelot's (1986) exact projection.
        """
        polytope, values = self.polytope, values.copy()
        if not movable.any():
            return values
        rows = np.arange(len(values))
        slopes = polytope.axes.slope(values) * movable
        active = np.tile(polytope.equality, (len(values), 1))
        for _ in range(PROJECTION_ROUNDS):
            current = values[rows]
            noise = polytope.noise(current)
            gaps = polytope.gaps(current @ polytope.weights.T, margin * noise)
            broken = np.abs(gaps) > noise / 4
            going = (broken & (slopes @ np.abs(polytope.weights).T > 0)).any(axis=1)
            if not going.any():
                break
            rows, slopes, active = rows[going], slopes[going], (active | broken)[going]
            normals = polytope.weights * slopes[:, None, :] * active[:, :, None]
            lengths = np.abs(normals).sum(axis=2, keepdims=True)
            lengths[lengths == 0] = np.inf
            normals /= lengths
            gram = normals @ normals.mT + RIDGE * np.eye(len(margin))
            forces = np.linalg.solve(gram, gaps[going, :, None] / lengths)
            moved = current[going] + (forces.mT @ normals)[:, 0] * slopes
            values[rows] = np.clip(moved, polytope.low, polytope.high)
            slopes = slopes * (values[rows] == moved)
        return values

    def _step(self, values: Array, aim: Array, margin: Array, kept: Mask, moves: Array) -> Array:
        """Takes the grid move that most reduces the violation. Ties go to the one nearest `aim`."""
        polytope, values = self.polytope, values.copy()
        if not len(moves):
            return values
        step = np.where(self._stepped, polytope.axes.step, 1)
        shifts = (moves * step) @ polytope.weights.T
        changed = np.argsort(moves == 0, axis=1, kind="stable")[:, :2].T
        noise = polytope.noise(aim)[:, None]
        goals = (aim @ polytope.weights.T)[:, None]
        pressed = np.minimum(goals - polytope.lower, polytope.upper - goals) <= 4 * noise

        def penalty(totals: Array, rows: NDArray[np.intp]) -> Array:
            gaps = np.abs(polytope.gaps(totals, margin * noise[rows]))
            # An optimum often lies on a limit, so rounding should not stop a whole step short.
            short = np.floor(np.abs(goals[rows] - totals) / self._unit + 1e-6) * pressed[rows]
            costs = np.where(gaps > noise[rows], gaps / self._unit + BREAK_COST, short * SHORT_COST)
            return np.asarray(costs.sum(axis=2))

        rows = np.arange(len(values))
        for _ in range(len(step) + PROJECTION_ROUNDS):
            totals = (values[rows] @ polytope.weights.T)[:, None]
            before = penalty(totals, rows)[:, 0]
            rows, totals, before = rows[before > 0], totals[before > 0], before[before > 0]
            if not len(rows):
                break
            current = values[rows]
            after = penalty(totals + shifts, rows)
            down = (polytope.low - current) / step - 0.5
            up = (polytope.high * kept[rows] - current) / step + 0.5
            for axis in changed:
                steps = moves[np.arange(len(moves)), axis]
                after[(steps < down[:, axis]) | (steps > up[:, axis])] = np.inf
            distance = 2 * ((current - aim[rows]) / step) @ moves.T + (moves**2).sum(axis=1)
            best = (after + DISTANCE_COST * distance).argmin(axis=1)
            better = after[np.arange(len(rows)), best] < before - DISTANCE_COST
            rows = rows[better]
            values[rows] += moves[best[better]] * step
        return values

    @cached_property
    def _single_moves(self) -> Array:
        ones = np.eye(len(self._stepped))[self._stepped]
        return np.concatenate([ones, -ones])

    @cached_property
    def _pair_moves(self) -> Array:
        ones = np.eye(len(self._stepped))[self._stepped]
        sizes = [sign * size for size in range(1, 11) for sign in (1, -1)]
        shortest_first = sorted(itertools.product(sizes, sizes), key=lambda s: max(map(abs, s)))
        pairs = sorted(itertools.combinations(range(len(ones)), 2), key=lambda p: p[1] - p[0])
        moves = (a * ones[i] + b * ones[j] for a, b in shortest_first for i, j in pairs)
        return np.array(list(itertools.islice(moves, MAX_PAIR_MOVES)))
