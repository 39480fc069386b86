"""The recipes of a catalogue that may be proposed."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from choicebo_engine.space.axes import Array, Mask
from choicebo_engine.space.catalogue import Catalogue
from choicebo_engine.space.constraints import applies
from choicebo_engine.space.encoding import ABSENT
from choicebo_engine.space.errors import EmptySpaceError
from choicebo_engine.space.parameters import Category, Numeric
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
        catalogue, parameters = self._catalogue, self._encoding.parameters
        columns = catalogue.columns
        given = {
            p.name: p.positions[str(value)] if isinstance(p, Category) else float(value)
            for p in parameters
            if (value := self._given.get(p.name)) is not None
        }
        self._absent = self._encoding.conditions.absent({**given, **columns})
        allowed = catalogue.offered & self._within_limits({**given, **columns})
        for name in self.held:
            allowed &= (columns[name] == given[name]) | self._absent.get(name, False)
        if not allowed.any():
            when = given_context(self._given, self._constraints, self._encoding.conditions)
            message = "no allowed settings could be found: no recipe of the catalogue keeps"
            message += f" the bounds, the withdrawals and every limit{when}"
            raise EmptySpaceError("context" if when else "catalogue", message)
        for p in catalogue.parameters:
            if isinstance(p, Numeric):
                (low, high), column = p.reach(self._after), columns[p.name]
                allowed &= (low <= column) & (column <= high) | self._absent.get(p.name, False)
        if not allowed.any():
            raise EmptySpaceError(*OUT_OF_REACH)
        self._rows = np.flatnonzero(allowed)
        self._starts = [
            self._encoding.columns.index(at) for at, p in enumerate(parameters) if not p.context
        ]

    def decode(self, points: Array) -> list[dict[str, float | int | str]]:
        recipes = (self._catalogue[row] for row in self._nearest(points).tolist())
        merged = (
            {**row, **recipe} for row, recipe in zip(super().decode(points), recipes, strict=True)
        )
        return [self._encoding.conditions.present(settings) for settings in merged]

    def snap(self, points: Array) -> Array:
        return self._points(self._nearest(self._usable(points)))

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        return self._points(rng.choice(self._rows, np.clip(count, 0, len(self._rows)), False))

    def _within_limits(self, values: Mapping[str, Array | float]) -> Mask:
        needs = self._encoding.conditions.needs
        free = {p.name for p in self._encoding.parameters} - values.keys()
        free |= {name for name in needs if not free.isdisjoint(needs[name])}
        present = {name: ~self._absent.get(name, np.False_) for name in values}
        amounts = {**values, **{name: np.where(present[name], values[name], 0) for name in needs}}
        allowed = np.ones(len(self._catalogue), bool)
        for constraint in self._constraints:
            if constraint.names.isdisjoint(free):
                allowed &= constraint.admits(amounts) | ~applies(constraint, present)
        return allowed

    def _first(self, count: int) -> Array:
        _, distinct = np.unique(self._units[self._rows], axis=0, return_index=True)
        return self._points(self._rows[distinct[:count]])

    @cached_property
    def _units(self) -> Array:
        """The catalogue's, less the settings that the context leaves out."""
        units = self._catalogue.units.copy() if self._absent else self._catalogue.units
        for p, column in zip(self._catalogue.parameters, units.T, strict=True):
            if p.name in self._absent:
                column[np.broadcast_to(self._absent[p.name], len(column))] = ABSENT * p.ordered
        return units

    @cached_property
    def _tree(self) -> "KDTree":
        from scipy.spatial import KDTree

        units = self._units[self._rows]
        return KDTree(units, leafsize=64, balanced_tree=False, compact_nodes=False)

    def _nearest(self, points: Array) -> NDArray[np.intp]:
        points = self._encoding.blank(
            np.where(self._fixed, self._origin, self._encoding.rows(points))
        )
        units = [
            points[:, start].clip(0, 1) if p.ordered else points[:, start:][:, : p.width].argmax(1)
            for p, start in zip(self._catalogue.parameters, self._starts, strict=True)
        ]
        rows: NDArray[np.intp] = self._rows[self._tree.query(np.stack(units, 1), eps=_SLACK)[1]]
        return rows

    def _points(self, rows: NDArray[np.intp]) -> Array:
        points = np.tile(self._origin, (len(rows), 1))
        columns = self._units[rows].T
        for p, start, units in zip(self._catalogue.parameters, self._starts, columns, strict=True):
            block = units[:, None] if p.ordered else units[:, None] == np.arange(p.width)
            points[:, start : start + p.width] = block
        return self._encoding.blank(points)
