"""The list of the only recipes that may be proposed."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import overload

import numpy as np
from numpy.typing import NDArray

from choicebo_engine.space.axes import Array, Axes, Mask
from choicebo_engine.space.conditions import Conditions
from choicebo_engine.space.encoding import ABSENT
from choicebo_engine.space.errors import SpaceError, inside
from choicebo_engine.space.parameters import (
    Category,
    Int,
    Numeric,
    Parameter,
    Settings,
    brief,
)

MAX_RECIPES = 100_000


class Catalogue(Sequence[Settings]):
    """Recipes as one table, so that the largest list takes milliseconds to check and to search.

    `values` is (recipes, parameters): a column for each parameter that is not context, in the
    space's order. A category's column holds the position in its `values`. An absent setting is NaN.
    One that only the context can leave out needs a value.
    """

    def __init__(
        self, parameters: Sequence[Parameter], recipes: Sequence[Settings] | Array
    ) -> None:
        self.parameters = tuple(p for p in parameters if not p.context)
        self._conditions = Conditions(parameters)
        if not 0 < len(recipes) <= MAX_RECIPES:
            raise SpaceError(
                "catalogue", f"needs 1 to {MAX_RECIPES:,} recipes, not {len(recipes):,}"
            )
        if isinstance(recipes, Catalogue) and recipes._layout() == self._layout():
            recipes = recipes.values
        table = recipes if isinstance(recipes, np.ndarray) else self._tabulate(recipes)
        if table.shape[1:] != (len(self.parameters),) or table.dtype.kind not in "fiu":
            names = brief([p.name for p in self.parameters])
            raise SpaceError("catalogue", f"an array needs a column of numbers for each of {names}")
        self.values: Array = np.array(table, dtype=float, order="F")
        self.values += 0.0  # turns -0.0 into 0.0
        absent = self._conditions.absent(self.columns)
        for parameter, column in zip(self.parameters, self.values.T, strict=True):
            gone = np.broadcast_to(absent.get(parameter.name, False), len(column))
            column[gone] = np.nan
            _check(parameter, column, np.flatnonzero(~gone))
        self.values.flags.writeable = False

    @property
    def columns(self) -> dict[str, Array]:
        return {p.name: column for p, column in zip(self.parameters, self.values.T, strict=True)}

    def __len__(self) -> int:
        return len(self.values)

    @overload
    def __getitem__(self, row: int) -> Settings: ...
    @overload
    def __getitem__(self, row: slice) -> list[Settings]: ...
    def __getitem__(self, row: int | slice) -> Settings | list[Settings]:
        if isinstance(row, slice):
            return [self[each] for each in range(len(self))[row]]
        return {
            p.name: p.values[int(value)] if isinstance(p, Category) else p.typed(value)
            for p, value in zip(self.parameters, self.values[row].tolist(), strict=True)
            if not math.isnan(value)
        }

    def __contains__(self, settings: object) -> bool:
        """Whether clean settings, their context aside, are exactly one of the recipes."""
        return isinstance(settings, Mapping) and _holds(self.values, self._row(settings))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Catalogue):
            return NotImplemented
        same = np.array_equal(self.values, other.values, equal_nan=True)
        return same and self._layout() == other._layout()

    def __hash__(self) -> int:
        return hash(self.values.shape)

    def __repr__(self) -> str:
        return f"<catalogue of {len(self)} recipes>"

    @cached_property
    def offered(self) -> Mask:
        """Which recipes are within the bounds, and hold no value that is withdrawn."""
        columns = zip(self.parameters, self.values.T, strict=True)
        return np.asarray(np.all([p.admits(x) | np.isnan(x) for p, x in columns], axis=0))

    @cached_property
    def units(self) -> Array:
        """`values`, with the numbers encoded. An absent category has the first position."""
        units = self.values.copy(order="F")
        for column, parameter in enumerate(self.parameters):
            if isinstance(parameter, Numeric):
                units[:, [column]] = Axes([parameter]).encode(units[:, [column]])
        return np.where(np.isnan(units), [ABSENT * p.ordered for p in self.parameters], units)

    def _layout(self) -> list[tuple[str, Sequence[str]]]:
        return [(p.name, p.values if isinstance(p, Category) else ()) for p in self.parameters]

    def _tabulate(self, recipes: Sequence[Settings]) -> Array:
        names, rows = [p.name for p in self.parameters], []
        for row, recipe in enumerate(recipes):
            if not isinstance(recipe, Mapping):
                raise SpaceError(f"catalogue[{row}]", f"must be settings, not {brief(recipe)}")
            with inside(f"catalogue[{row}]"):
                cleaned = self._conditions.clean(recipe, names, "recipe setting", complete=True)
            rows.append(self._row(cleaned))
        return np.array(rows)

    def _row(self, settings: Settings) -> list[float]:
        def number(p: Parameter, value: float | str) -> float:
            return p.positions[str(value)] if isinstance(p, Category) else float(value)

        return [
            number(p, settings[p.name]) if p.name in settings else math.nan for p in self.parameters
        ]


def _holds(table: Array, row: Sequence[float]) -> bool:
    rows = np.arange(len(table))
    for column, value in zip(table.T, row, strict=True):
        if not math.isnan(value):
            rows = rows[column[rows] == value]
    return bool(len(rows))


def _check(parameter: Parameter, column: Array, rows: NDArray[np.intp]) -> None:
    """Refuses what `clean` would. It is asked about the extremes and the first fraction alone."""
    if not len(values := column[rows]):
        return
    suspects = {values.argmin(), values.argmax()}  # both find a NaN first
    if isinstance(parameter, Int | Category):
        suspects.add((values != np.rint(values)).argmax())
    for row in rows[sorted(suspects)]:
        with inside(f"catalogue[{row}]"):
            if np.isnan(column[row]):
                raise SpaceError(parameter.name, "is missing: this recipe needs a value for it")
            if isinstance(parameter, Numeric):
                parameter.clean(float(column[row]))
            elif float(column[row]) not in range(parameter.width):
                message = f"{column[row]:g} is not the position of one of its categories"
                raise SpaceError(parameter.name, message)
