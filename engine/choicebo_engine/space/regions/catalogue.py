"""The recipes of a catalogue that may be proposed."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from choicebo_engine.space.axes import Array
from choicebo_engine.space.catalogue import Catalogue
from choicebo_engine.space.errors import EmptySpaceError
from choicebo_engine.space.parameters import Numeric
from choicebo_engine.space.regions.region import OUT_OF_REACH, Region, given_context

if TYPE_CHECKING:
    from scipy.spatial import KDTree

# A snapped point may be farther than the nearest recipe by this share. More is much quicker when
# there are many parameters.
_SLACK = 1.0


@dataclass(eq=False)
class CatalogueRegion(Region):
    """Recipes are proposed exactly as they are listed, on a grid of steps or not.

    A constraint on context that is left free rules no recipe out.
    """

    _catalogue: Catalogue = field(kw_only=True)

    def __post_init__(self) -> None:
        self._lay_out((), None)
        encoding, constraints, catalogue = self._encoding, self._constraints, self._catalogue
        context, after = self.context, self._after
        columns = dict(zip(catalogue.parameters, catalogue.values.T, strict=True))
        values = {**context, **{p.name: column for p, column in columns.items()}}
        free = {p.name for p in encoding.parameters} - values.keys()
        allowed = catalogue.offered.copy()
        for constraint in constraints:
            if constraint.names.isdisjoint(free):
                allowed &= constraint.admits(values)
        for p, column in columns.items():
            if (value := self.held.get(p.name)) is not None:
                allowed &= column == (value if isinstance(p, Numeric) else p.positions[str(value)])
        if not allowed.any():
            given = given_context(context, constraints)
            message = "no allowed settings could be found: no recipe of the catalogue keeps"
            message += f" the bounds, the withdrawals and every limit{given}"
            raise EmptySpaceError("context" if given else "catalogue", message)
        for parameter, column in columns.items():
            if after and isinstance(parameter, Numeric):
                low, high = parameter.reach(float(after[parameter.name]))
                allowed &= (low <= column) & (column <= high)
        if not allowed.any():
            raise EmptySpaceError(*OUT_OF_REACH)
        self._rows = np.flatnonzero(allowed)
        self._starts = [
            encoding.columns.index(position)
            for position, p in enumerate(encoding.parameters)
            if not p.context
        ]

    def decode(self, points: Array) -> list[dict[str, float | int | str]]:
        recipes = (self._catalogue[row] for row in self._nearest(points).tolist())
        pairs = zip(super().decode(points), recipes, strict=True)
        return [{**settings, **recipe} for settings, recipe in pairs]

    def snap(self, points: Array) -> Array:
        return self._points(self._nearest(self._usable(points)))

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        return self._points(rng.choice(self._rows, np.clip(count, 0, len(self._rows)), False))

    def _first(self, count: int) -> Array:
        _, distinct = np.unique(self._catalogue.values[self._rows], axis=0, return_index=True)
        return self._points(self._rows[distinct[:count]])

    @cached_property
    def _tree(self) -> "KDTree":
        from scipy.spatial import KDTree

        units = self._catalogue.units[self._rows]
        return KDTree(units, leafsize=64, balanced_tree=False, compact_nodes=False)

    def _nearest(self, points: Array) -> NDArray[np.intp]:
        points = self._encoding.rows(points)
        units = [
            points[:, start].clip(0, 1) if p.ordered else points[:, start:][:, : p.width].argmax(1)
            for p, start in zip(self._catalogue.parameters, self._starts, strict=True)
        ]
        rows: NDArray[np.intp] = self._rows[self._tree.query(np.stack(units, 1), eps=_SLACK)[1]]
        return rows

    def _points(self, rows: NDArray[np.intp]) -> Array:
        points = np.tile(self._origin, (len(rows), 1))
        columns = self._catalogue.units[rows].T
        for p, start, units in zip(self._catalogue.parameters, self._starts, columns, strict=True):
            block = units[:, None] if p.ordered else units[:, None] == np.arange(p.width)
            points[:, start : start + p.width] = block
        return points
