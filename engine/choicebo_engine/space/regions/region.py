"""The points of a space that may be proposed under one context."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from choicebo_engine.space.axes import Array, Axes
from choicebo_engine.space.conditions import Conditions, stated
from choicebo_engine.space.constraints import Constraint, applies
from choicebo_engine.space.encoding import Encoding
from choicebo_engine.space.errors import EmptySpaceError
from choicebo_engine.space.parameters import Float, Numeric, Settings
from choicebo_engine.space.regions.design import fill
from choicebo_engine.space.regions.feasible import Feasible

# A design picks from at least this many points. More fill the region more evenly, more slowly.
MIN_POOL = 512
# Points nearer than this in every column are the same settings. A stepped column has the smaller
# tolerance, which lies below the finest step allowed, so that grid points stay distinct.
SAME_SMOOTH = 1e-9
SAME_STEPPED = 1e-13
OUT_OF_REACH = (
    "max_move",
    "no allowed settings could be found within a largest move of the last run;"
    " raise that move, or add a run that is nearer to what the study allows",
)


@dataclass(eq=False)
class Region:
    """Every point that a region returns is encoded, on the grid, and feasible once decoded.

    Get one from `Space.region`. Points have the shape (n, columns). Numbers that a constraint names
    are tied, and are searched together. The others are free. Where categories leave some tied
    numbers out, each such case has its own `Feasible`.
    """

    _encoding: Encoding
    _constraints: Sequence[Constraint]
    context: Settings
    _after: Settings | None = None
    held: Settings = field(default_factory=dict)

    def __post_init__(self) -> None:
        for p in self._encoding.axes.parameters:
            low, high = p.reach(self._after)
            if p.name in self.held and not low <= float(self.held[p.name]) <= high:
                raise EmptySpaceError(*OUT_OF_REACH)
        self._lay_out(self._constraints, self._after)

    def holding(self, settings: Settings) -> Self:
        """The part in which these settings have exactly these values, on their grids or not.

        A held setting is still absent where its conditions do not hold. Raises `EmptySpaceError`.
        """
        return replace(self, held={**self.held, **settings}) if settings else self

    def after(self, run: Settings) -> Self:
        """The part within a largest move of `run`, in place of any earlier run."""
        return replace(self, _after=run)

    def require_every_category(self) -> None:
        """Raises `EmptySpaceError` if the limits rule out a category by what it leaves absent."""
        cases = [*self._encoding.conditions.cases(self._limited, self._given)]
        possible = {choice for case, _ in self._open_cases() for choice in case.items()}
        for case in cases:
            if lost := [choice for choice in case.items() if choice not in possible]:
                message = f"no settings keep every limit when {stated(dict(lost[:1]))}"
                if absent := self._absent_in(case):
                    message += f", where {' and '.join(sorted(absent))} would count as zero"
                raise EmptySpaceError("constraints", message)

    def decode(self, points: Array) -> list[dict[str, float | int | str]]:
        """Like `Space.decode`, with the context and the held settings exactly as given."""
        rows = self._encoding.decode(points)
        return [{name: self._given.get(name, x) for name, x in row.items()} for row in rows]

    def snap(self, points: Array) -> Array:
        """A near feasible point for each row of any real array. Rows beyond repair are dropped."""
        points = self._usable(points)
        hot = [points[:, block].argmax(axis=1) for block in self._categories.values()]
        tied, repaired = points[:, self._tied], np.full(len(points), not self._tied)
        for feasible, rows in self._by_case(hot, len(points)):
            tied[rows], repaired[rows] = feasible.snap(tied[rows])
        return self._assemble(points[:, self._free], hot, tied).compress(repaired, axis=0)

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        """Up to `count` well spread points, and at least one. On a small grid some repeat."""
        from scipy.stats import qmc

        if count <= 0:
            return np.empty((0, len(self._origin)))
        free, tied = len(self._free), len(self._tied)
        sobol = qmc.Sobol(free + tied + len(self._categories), rng=int(rng.integers(2**63)))
        uniform = sobol.random_base2(math.ceil(math.log2(count)) + (2 if tied else 0))
        hot = [
            (column * len(block)).astype(int)
            for column, block in zip(
                uniform.T[tied + free :], self._categories.values(), strict=True
            )
        ]
        units, kept = uniform[:, :tied].copy(), [] if tied else [np.arange(count)]
        cases = [*self._by_case(hot, len(uniform))]
        for feasible, rows in cases:
            share = math.ceil(count * len(rows) / sum(len(each) for _, each in cases))
            found, used = feasible.sample(share, uniform[rows, :tied], rng)
            units[rows[used]] = found
            kept.append(rows[used])
        if not kept:
            return self._first(1)[:1]
        rows = kept[0] if len(kept) == 1 else rng.permutation(np.concatenate(kept))[:count]
        spread = self._free_axes.spread(uniform[rows, tied : tied + free])
        return self._assemble(spread, [each[rows] for each in hot], units[rows])

    @cached_property
    def gaps(self) -> Array:
        """For each column, the widest gap between two neighbouring values. A category's is one."""
        values = np.sort(self.sample(MIN_POOL, np.random.default_rng(0)), axis=0)
        return np.asarray(np.diff(values, axis=0).max(0, initial=0).round(9))

    def design(self, count: int, taken: Array, rng: np.random.Generator) -> Array:
        """New points that fill the gaps between `taken`. Fewer only if the region runs out."""
        taken = self._encoding.rows(taken)
        if count <= 0:
            return taken[:0]
        sample = self.sample(max(MIN_POOL, 4 * count), rng)
        return fill(self.pool(sample, count, taken), count, taken, sample)

    def pool(self, sample: Array, count: int, taken: Array) -> Array:
        """The untaken points of a sample, made up to at least `count` if the region has them."""
        pool = self.untaken(sample, taken)
        if len(pool) < count:
            pool = self.untaken(np.concatenate([pool, self._first(len(taken) + count)]), taken)
        return pool

    def untaken(self, points: Array, taken: Array) -> Array:
        """The distinct rows of `points` that are not in `taken`, in their order."""
        points, taken = self._encoding.rows(points), self._encoding.rows(taken)
        # Without the offset, round numbers lie on a cell's edge, and noise would split duplicates.
        cells = np.floor(np.concatenate([taken, points]) / self._resolution + 0.382)
        keys = np.ascontiguousarray(cells).view(f"V{cells.itemsize * cells.shape[1]}").ravel()
        firsts = np.sort(np.unique(keys, return_index=True)[1]) - len(taken)
        return points[firsts[firsts >= 0]]

    def _usable(self, points: Array) -> Array:
        points = self._encoding.rows(points)
        return np.nan_to_num(points[~np.isnan(points[:, ~self._fixed]).any(axis=1)])

    def _lay_out(self, constraints: Sequence[Constraint], after: Settings | None) -> None:
        encoding, given = self._encoding, {**self.context, **self.held}
        self._given = given
        anywhere = encoding.decode(np.zeros(len(encoding.columns)))[0]
        self._fixed = np.array([encoding.parameters[i].name in given for i in encoding.columns])
        self._origin = encoding.place([{**anywhere, **given}])[0]
        self._resolution = np.full(len(encoding.columns), SAME_SMOOTH)
        self._resolution[np.array(encoding.numbers, int)[encoding.axes.stepped]] = SAME_STEPPED

        # For each category, the columns of the values on offer.
        self._categories = {
            c: block.start + np.array([c.positions[value] for value in c.offered])
            for c, block in encoding.categories
            if c.name not in given
        }
        names = {name for constraint in constraints for name in constraint.names}
        numbers = list(zip(encoding.numbers, encoding.axes.parameters, strict=True))
        free = {i: p for i, p in numbers if p.name not in names and p.name not in given}
        self._free, self._free_axes = list(free), Axes(list(free.values()), after)
        self._tied = [i for i, p in numbers if p.name in names]
        self._limited = {p.name: p for _, p in numbers if p.name in names}
        self._feasibles: dict[frozenset[str], Feasible] = {}
        if (self._free_axes.low > self._free_axes.high).any():
            raise EmptySpaceError(*OUT_OF_REACH)
        if next(self._open_cases(), None) is None:
            if after:
                raise EmptySpaceError(*OUT_OF_REACH)
            proved = all(each.proved_empty for each in self._feasibles.values())
            raise _empty(given_context(given, constraints, encoding.conditions), proved)

    def _absent_in(self, case: Settings) -> frozenset[str]:
        return frozenset(n for n in self._limited if not self._encoding.conditions.exists(n, case))

    def _feasible(self, absent: frozenset[str]) -> Feasible:
        """The tied numbers, when these are absent."""
        if absent not in self._feasibles:
            fixed = {**self._given, **dict.fromkeys(absent, 0.0)}
            axes = Axes([_fixed(p, fixed) for p in self._limited.values()], self._after)
            present = {name: name not in absent for name in self._limited}
            limits = [c for c in self._constraints if applies(c, present)]
            self._feasibles[absent] = Feasible(axes, limits)
        return self._feasibles[absent]

    def _open_cases(self) -> Iterator[tuple[Settings, Feasible | None]]:
        """The choices of the categories that decide which tied numbers exist, if feasible."""
        for case in self._encoding.conditions.cases(self._limited, self._given):
            feasible = self._feasible(self._absent_in(case)) if self._tied else None
            if feasible is None or len(feasible.witnesses):
                yield case, feasible

    def _by_case(
        self, hot: Sequence[np.ndarray], count: int
    ) -> Iterator[tuple[Feasible, NDArray[np.intp]]]:
        """The rows that lack the same tied numbers, for each such case that is feasible."""
        if not self._tied:
            return
        absent = self._encoding.absent(self._chosen(hot, count))[:, self._tied]
        rest = np.arange(count)
        while len(rest):
            pattern = absent[rest[0]]
            same = (absent[rest] == pattern).all(axis=1)
            feasible = self._feasible(frozenset(itertools.compress(self._limited, pattern)))
            if len(feasible.witnesses):
                yield feasible, rest[same]
            rest = rest[~same]

    def _first(self, count: int) -> Array:
        """The first `count` points in a fixed order, or all of them if there are fewer."""
        conditions, found = self._encoding.conditions, list[Array]()
        for partial, feasible in self._open_cases():
            tied = feasible.first(count) if feasible else np.empty((1, 0))
            for case in conditions.cases(conditions.needs, partial):
                found.append(self._first_in(case, tied, count))
                if sum(map(len, found)) >= count:
                    return np.concatenate(found)
        return np.concatenate(found)

    def _first_in(self, case: Settings, tied: Array, count: int) -> Array:
        axes, exists = self._free_axes, self._encoding.conditions.exists
        levels = np.where(axes.stepped, axes.last + 1, np.where(axes.high > axes.low, count, 1))
        choices: list[Sequence[int]] = [range(len(tied))]
        for c in self._categories:
            offered = range(len(c.offered) if exists(c.name, case) else 1)
            choices.append([c.offered.index(case[c.name])] if c.name in case else offered)
        for p, size in zip(axes.parameters, levels, strict=True):
            choices.append(range(int(min(size, count)) if exists(p.name, case) else 1))
        tied_row, *others = np.array(list(itertools.islice(itertools.product(*choices), count))).T
        hot = others[: len(self._categories)]
        steps = np.array(others[len(hot) :], float).reshape(len(levels), len(tied_row)).T
        free = np.where(axes.stepped, axes.encode(axes.at(steps)), axes.spread(steps / count))
        return self._assemble(free, hot, tied[tied_row])

    def _chosen(self, hot: Sequence[np.ndarray], count: int) -> Array:
        """Points that have their categories and their fixed settings, and zeros elsewhere."""
        points = np.tile(self._origin * self._fixed, (count, 1))
        for block, position in zip(self._categories.values(), hot, strict=True):
            points[np.arange(count), block[position]] = 1
        return points

    def _assemble(self, free: Array, hot: Sequence[np.ndarray], tied: Array) -> Array:
        points = self._chosen(hot, len(free))
        points[:, self._free] = self._free_axes.encode(self._free_axes.decode(free))
        points[:, self._tied] = tied
        return self._encoding.blank(np.where(self._fixed, self._origin, points))


def given_context(
    given: Settings, constraints: Sequence[Constraint], conditions: Conditions
) -> str:
    """The end of a refusal: the given values that the constraints depend on, if any."""
    names = {name for constraint in constraints for name in constraint.names}
    names |= {category for name in names for category in conditions.needs.get(name, {})}
    text = stated({name: value for name, value in given.items() if name in names})
    return text and f" when {text}"


def _fixed(parameter: Numeric, values: Mapping[str, float | str]) -> Numeric:
    if parameter.name not in values:
        return parameter
    return Float(parameter.name, float(values[parameter.name]), float(values[parameter.name]))


def _empty(given: str, proved: bool) -> EmptySpaceError:
    message = f"no settings within the bounds and on the steps keep every limit{given}"
    if not proved:
        message = (
            f"no allowed settings could be found: as far as a bounded search can tell, {message};"
            " loosen a limit a little"
        )
    return EmptySpaceError("context" if given else "constraints", message)
