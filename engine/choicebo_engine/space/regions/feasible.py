"""The feasible points of the parameters that constraints tie together."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from choicebo_engine.space.axes import Array, Axes, Mask
from choicebo_engine.space.constraints import AtMost, Constraint, Formula, Linear
from choicebo_engine.space.formulas.projection import Projection
from choicebo_engine.space.linear.grid_search import grid_points, solve
from choicebo_engine.space.linear.polytope import Polytope
from choicebo_engine.space.linear.repair import Repair
from choicebo_engine.space.linear.subsets import Subsets

# Random points that are repaired to show that a region is not empty, before a solver is asked.
# No solver settles formulas, so for them more points are tried after it.
PROBES = 16
FORMULA_PROBES = 512
# Batches of grid points that are completed and checked before a listing gives up.
MAX_BATCHES = 200
# A region's size is unknown, so a random step in it has any width between these powers of ten.
_LOG_WIDTHS = (-6, -1)
# A recipe is thinned to its ingredients in rounds, in which each `AtMost` allows so many extra.
_SPARE = (16, 8, 4, 2, 1, 0)


class Feasible:
    """Takes and returns units, (n, axes). What it returns has been checked as it will decode.

    `witnesses` holds some feasible points, or none if none was found.
    """

    def __init__(self, axes: Axes, constraints: Sequence[Constraint]) -> None:
        self.witnesses: Array = np.empty((0, len(axes.low)))
        self.proved_empty = bool((axes.low > axes.high).any())
        if self.proved_empty:
            return
        self._axes = axes
        self._polytope = Polytope(axes, [c for c in constraints if isinstance(c, Linear)])
        self._formulas = [c for c in constraints if isinstance(c, Formula)]
        self._subsets = Subsets(axes, [c for c in constraints if isinstance(c, AtMost)])
        self._projection = Projection(self._polytope, self._formulas)
        self._repair = Repair(self._polytope)
        self.witnesses = self._probe(PROBES)
        if not len(self.witnesses):
            self._search()

    def snap(self, units: Array) -> tuple[Array, Mask]:
        """The repaired rows, and which of them are feasible."""
        return self._settle(self._axes.decode(units), units)

    def sample(
        self, count: int, uniform: Array, rng: np.random.Generator
    ) -> tuple[Array, NDArray[np.intp]]:
        """Up to `count` points, and for each a row of `uniform` that no other uses.

        Those rows that are feasible as they stand come first: they keep the sequence's even
        spread. Where too few are, a walk through the interior makes up the rest.
        """
        axes = self._axes
        values = axes.decode(axes.spread(uniform))
        if self._subsets:
            values = values * self._keep(rng.random(values.shape))
        units = axes.encode(axes.round(values))
        feasible = self._holds(units) & self._keep_formulas(units)
        found = units[feasible][:count]
        if (missing := count - len(found)) > 0:
            values = axes.decode(units[~feasible][:missing])
            if self._subsets:
                # Repair leaves small values near the middle of a sum, and large ones on its edges.
                values *= np.where(self._subsets.counted, rng.random((len(values), 1)), 1)
            elif len(self._polytope.weights) and (interior := self._repair.interior):
                # A walk is even in values. Repaired rows cover the low decades of a log scale.
                walked = slice(None, None, 2 if axes.log.any() else 1)
                values[walked] = interior.walk(len(values[walked]), rng)
            found = np.concatenate([found, self._inwards(self._kept(values), rng)])
        if not len(found):
            found = self.witnesses[:count]
        return found, np.argsort(~feasible, kind="stable")[: len(found)]

    def first(self, count: int) -> Array:
        """At least `count` distinct points in a fixed order, or all if there are fewer."""
        found = self._list(count)
        return found if len(found) else self.witnesses

    def _search(self) -> None:
        solution = solve(self._polytope, self._subsets)
        if solution is None:
            self.proved_empty = True
            return
        found = self._kept(solution)
        if self._formulas and not len(found):
            found = self._probe(FORMULA_PROBES)
        self.witnesses = found if len(found) else self._list(1)

    def _probe(self, count: int) -> Array:
        uniform = np.random.default_rng(0).random((count, len(self._axes.low)))
        return self._kept(self._axes.decode(self._axes.spread(uniform)))

    def _inwards(self, units: Array, rng: np.random.Generator) -> Array:
        """Repair leaves points on a formula's limit, or all in one corner. Each moves toward
        another and a little at random, if the formulas allow it.
        """
        if not self._formulas:
            return units
        moved = units + rng.uniform(0, 0.5, (len(units), 1)) * (rng.permutation(units) - units)
        widths = 10 ** rng.uniform(*_LOG_WIDTHS, (len(units), 1))
        values = self._axes.decode(rng.normal(moved, widths))
        moved, feasible = self._settle_linear(values, self._keep(units))
        return np.where((feasible & self._keep_formulas(moved))[:, None], moved, units)

    def _list(self, count: int) -> Array:
        found = [np.empty((0, len(self._axes.low)))]
        smooth = ~self._axes.stepped & (self._polytope.high > self._polytope.low)
        for values in islice(grid_points(self._polytope, self._subsets), MAX_BATCHES):
            kept = self._keep(np.where(smooth, 1, 2 * (values > 0)))
            for margin in (self._repair.margins[0], self._repair.margins[-1]):
                moved = self._repair.project(values * kept, smooth & kept, margin)
                units, feasible = self._check(moved)
                found.append(units[feasible & self._keep_formulas(units)])
                values, kept = values[~feasible], kept[~feasible]
            if sum(map(len, found)) >= count:
                break
        return np.concatenate(found)

    def _kept(self, values: Array) -> Array:
        units, feasible = self._settle(values, self._axes.encode(values))
        return units[feasible]

    def _keep_formulas(self, units: Array) -> Mask:
        kept = np.ones(len(units), bool)
        if self._formulas:
            values = self._axes.named(self._axes.decode(units))
            for formula in self._formulas:
                kept &= formula.admits(values)
        return kept

    def _keep(self, priorities: Array, spare: int = 0) -> Mask:
        """`Subsets.keep`. What cannot be zero comes first, and what must be zero takes no room."""
        low, high = self._polytope.low, self._polytope.high
        priorities = np.where(low > 0, np.inf, np.where(high > 0, priorities, 0))
        return np.asarray(self._subsets.keep(priorities, spare) | (low != 0))

    def _settle(self, values: Array, priorities: Array) -> tuple[Array, Mask]:
        """Each row keeps its largest ingredients. Failing that, it takes those that the sums call
        for, and at last those of a point that is known to be feasible.
        """
        units, feasible = self._settle_within(values, self._keep(priorities))
        for choose in (self._thinned, self._witnessed) if self._subsets else ():
            if len(rows := np.flatnonzero(~feasible)):
                units[rows], feasible[rows] = self._settle_within(
                    values[rows], choose(values[rows])
                )
        return units, feasible

    def _thinned(self, values: Array) -> Mask:
        """Iterative hard thresholding: project onto the sums, drop the least, and repeat."""
        polytope, kept = self._polytope, np.ones(values.shape, bool)
        movable, margin = polytope.high > polytope.low, self._repair.margins[-1]
        for spare in _SPARE:
            values = np.clip(values * kept, polytope.low, polytope.high)
            values = self._repair.project(values, movable & kept, margin)
            kept = self._keep((1 + self._axes.encode(values)) * kept, spare)
        return kept

    def _witnessed(self, values: Array) -> Mask:
        """Before there is a witness, the row's own largest and as many more as fit."""
        known = np.resize(self.witnesses, values.shape) > 0
        return self._keep(1 + self._axes.encode(values).clip(0, 1) + 2 * known)

    def _settle_within(self, values: Array, kept: Mask) -> tuple[Array, Mask]:
        units, feasible = self._settle_linear(values, kept)
        rows = np.flatnonzero(feasible & ~self._keep_formulas(units))
        feasible[rows] = False
        for movable, clearance in self._projection.attempts:
            if not len(rows):
                break
            moved = self._projection(units[rows], movable & kept[rows], clearance)
            units[rows], linear = self._settle_linear(self._axes.decode(moved), kept[rows])
            feasible[rows] = linear & self._keep_formulas(units[rows])
            rows = rows[~feasible[rows]]
        return units, feasible

    def _settle_linear(self, values: Array, kept: Mask) -> tuple[Array, Mask]:
        """Only the `kept` values may differ from zero."""
        values = values * kept
        units, feasible = self._check(values)
        rows = np.flatnonzero(~feasible)
        values = values[rows]
        for margin in self._repair.margins:
            if not len(rows):
                break
            values = self._repair(values, margin, kept[rows])
            units[rows], feasible[rows] = self._check(values)
            # Another margin helps only those that missed by a rounding error.
            again = ~feasible[rows] & self._polytope.nearly_holds(values)
            rows, values = rows[again], values[again]
        return units, feasible

    def _check(self, values: Array) -> tuple[Array, Mask]:
        axes = self._axes
        # Decoding drops digits. Dropping them now makes a point equal to its settings' encoding.
        units = axes.encode(axes.decode(axes.encode(axes.round(values))))
        return units, self._holds(units)

    def _holds(self, units: Array) -> Mask:
        values = self._axes.decode(units)
        return self._polytope.holds(values) & self._subsets.holds(values)
