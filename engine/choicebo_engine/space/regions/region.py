"""The points of a space that may be proposed under one context."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from choicebo_engine.space.axes import Array, Axes
from choicebo_engine.space.constraints import Constraint, Formula, Linear
from choicebo_engine.space.encoding import Encoding
from choicebo_engine.space.errors import EmptySpaceError
from choicebo_engine.space.linear.polytope import Polytope
from choicebo_engine.space.parameters import Float, Settings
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
    are tied, and are searched together. The others are free.
    """

    _encoding: Encoding
    _constraints: Sequence[Constraint]
    context: Settings
    _after: Settings | None = None
    held: Settings = field(default_factory=dict)

    def __post_init__(self) -> None:
        for p in self._encoding.axes.parameters:
            if self._after and p.name in self.held:
                low, high = p.reach(float(self._after[p.name]))
                if not low <= float(self.held[p.name]) <= high:
                    raise EmptySpaceError(*OUT_OF_REACH)
        self._lay_out(self._constraints, self._after)

    def holding(self, settings: Settings) -> Self:
        """The part in which these settings have exactly these values, on their grids or not.

        Raises `EmptySpaceError` if they leave nothing.
        """
        return replace(self, held={**self.held, **settings}) if settings else self

    def after(self, run: Settings) -> Self:
        """The part within a largest move of `run`, in place of any earlier run."""
        return replace(self, _after=run)

    def _lay_out(self, constraints: Sequence[Constraint], after: Settings | None) -> None:
        encoding, context = self._encoding, {**self.context, **self.held}
        anywhere = encoding.decode(np.zeros(len(encoding.columns)))[0]
        self._fixed = np.array([encoding.parameters[i].name in context for i in encoding.columns])
        self._origin = encoding.encode([{**anywhere, **context}])[0]
        self._resolution = np.full(len(encoding.columns), SAME_SMOOTH)
        self._resolution[np.array(encoding.numbers, int)[encoding.axes.stepped]] = SAME_STEPPED

        # For each category, the columns of the values on offer.
        self._categories = [
            block.start + np.array([c.positions[value] for value in c.offered])
            for c, block in encoding.categories
            if c.name not in context
        ]
        names = {name for constraint in constraints for name in constraint.names}
        numbers = list(zip(encoding.numbers, encoding.axes.parameters, strict=True))
        free = {i: p for i, p in numbers if p.name not in names and p.name not in context}
        tied = {i: p for i, p in numbers if p.name in names}
        for column, parameter in tied.items():
            if parameter.name in context:
                value = float(context[parameter.name])
                tied[column] = Float(parameter.name, value, value)
        self._free, self._free_axes = list(free), Axes(list(free.values()), after)
        self._tied, tied_axes = list(tied), Axes(list(tied.values()), after)
        if any((axes.low > axes.high).any() for axes in (self._free_axes, tied_axes)):
            raise EmptySpaceError(*OUT_OF_REACH)
        self._feasible = None
        if constraints:
            polytope = Polytope(tied_axes, [c for c in constraints if isinstance(c, Linear)])
            self._feasible = Feasible(polytope, [c for c in constraints if isinstance(c, Formula)])
            if not len(self._feasible.witnesses):
                if after:
                    raise EmptySpaceError(*OUT_OF_REACH)
                raise _empty(given_context(context, constraints), self._feasible.proved_empty)

    def decode(self, points: Array) -> list[dict[str, float | int | str]]:
        """Like `Space.decode`, with the context and the held settings exactly as given."""
        return [{**row, **self.context, **self.held} for row in self._encoding.decode(points)]

    def snap(self, points: Array) -> Array:
        """A near feasible point for each row of any real array. Rows beyond repair are dropped."""
        points = self._usable(points)
        tied = points[:, self._tied]
        if self._feasible:
            tied, repaired = self._feasible.snap(tied)
            points, tied = points[repaired], tied[repaired]
        hot = [points[:, block].argmax(axis=1) for block in self._categories]
        return self._assemble(points[:, self._free], hot, tied)

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        """Up to `count` well spread points, and at least one. On a small grid some repeat."""
        from scipy.stats import qmc

        if count <= 0:
            return np.empty((0, len(self._origin)))
        free, tied = len(self._free), len(self._tied)
        sobol = qmc.Sobol(free + tied + len(self._categories), rng=int(rng.integers(2**63)))
        oversampling = 2 if self._feasible else 0
        uniform = sobol.random_base2(math.ceil(math.log2(count)) + oversampling)
        units = uniform[:count, :0]
        if self._feasible:
            units, rows = self._feasible.sample(count, uniform[:, :tied], rng)
            uniform = uniform[rows]
        uniform = uniform[:count, tied:]
        hot = [
            (column * len(block)).astype(int)
            for column, block in zip(uniform[:, free:].T, self._categories, strict=True)
        ]
        return self._assemble(self._free_axes.spread(uniform[:, :free]), hot, units)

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

    def _first(self, count: int) -> Array:
        """The first `count` points in a fixed order, or all of them if there are fewer."""
        axes = self._free_axes
        tied = self._feasible.first(count) if self._feasible else np.empty((1, 0))
        levels = np.where(axes.stepped, axes.last + 1, np.where(axes.high > axes.low, count, 1))
        sizes = [len(tied), *map(len, self._categories), *levels]
        digits = itertools.product(*(range(int(min(size, count))) for size in sizes))
        tied_row, *others = np.array(list(itertools.islice(digits, count))).T
        hot = others[: len(self._categories)]
        steps = np.array(others[len(hot) :], float).reshape(len(levels), len(tied_row)).T
        free = np.where(axes.stepped, axes.encode(axes.at(steps)), axes.spread(steps / count))
        return self._assemble(free, hot, tied[tied_row])

    def _assemble(self, free: Array, hot: Sequence[np.ndarray], tied: Array) -> Array:
        points = np.zeros((len(free), len(self._origin)))
        points[:, self._free] = self._free_axes.encode(self._free_axes.decode(free))
        points[:, self._tied] = tied
        for block, position in zip(self._categories, hot, strict=True):
            points[np.arange(len(points)), block[position]] = 1
        points[:, self._fixed] = self._origin[self._fixed]
        return points


def given_context(context: Settings, constraints: Sequence[Constraint]) -> str:
    """The end of a refusal: the context that the constraints depend on, if any."""
    names = {name for constraint in constraints for name in constraint.names}
    given = [f"{name} is {value}" for name, value in context.items() if name in names]
    return f" when {' and '.join(given)}" if given else ""


def _empty(given: str, proved: bool) -> EmptySpaceError:
    message = f"no settings within the bounds and on the steps keep every limit{given}"
    if not proved:
        message = (
            f"no allowed settings could be found: as far as a bounded search can tell, {message};"
            " loosen a limit a little"
        )
    return EmptySpaceError("context" if given else "constraints", message)
