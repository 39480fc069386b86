"""Settings as points: a column for each number, and one for each value of a category."""

from collections.abc import Sequence

import numpy as np

from choicebo_engine.space.axes import Array, Axes, Mask
from choicebo_engine.space.conditions import Conditions
from choicebo_engine.space.parameters import Category, Numeric, Parameter, Settings

# A context value this near a grid point, in units, is that point.
ON_GRID = 1e-13
# The column of an absent number. In the middle of the range it says nothing of the number's slope.
# The columns of an absent category are all zero.
ABSENT = 0.5


class Encoding:
    def __init__(self, parameters: Sequence[Parameter]) -> None:
        self.parameters = tuple(parameters)
        self.conditions = Conditions(parameters)
        self.axes = Axes([p for p in parameters if isinstance(p, Numeric)])
        self.numbers: list[int] = []  # the column of each axis
        self.categories: list[tuple[Category, slice]] = []
        columns: list[int] = []
        for position, parameter in enumerate(parameters):
            start = len(columns)
            columns += [position] * parameter.width
            if isinstance(parameter, Numeric):
                self.numbers.append(start)
            else:
                self.categories.append((parameter, slice(start, len(columns))))
        self.columns = tuple(columns)

    def encode(self, settings: Sequence[Settings]) -> Array:
        return self.blank(self.place(settings))

    def place(self, settings: Sequence[Settings]) -> Array:
        """Points with the values that are given, whether their conditions hold or not."""
        points = np.zeros((len(settings), len(self.columns)))
        names = [p.name for p in self.axes.parameters]
        values = np.array([[s.get(name, np.nan) for name in names] for s in settings], float)
        units = self.axes.encode(values.reshape(len(points), len(names)))
        points[:, self.numbers] = np.where(np.isnan(units), ABSENT, units)
        for category, block in self.categories:
            points[:, block] = category.encode([s.get(category.name) for s in settings])
        return points

    def absent(self, points: Array) -> Mask:
        """Which columns belong to settings that each point's categories leave out."""
        absent = np.zeros((len(points), len(self.parameters)), bool)
        if self.conditions.needs:
            positions = {c.name: points[:, block].argmax(axis=1) for c, block in self.categories}
            found = self.conditions.absent(positions)
            for position, parameter in enumerate(self.parameters):
                absent[:, position] = found.get(parameter.name, False)
        return absent[:, self.columns]

    def blank(self, points: Array) -> Array:
        """Points that differ only in absent settings become one point."""
        if not self.conditions.needs:
            return points
        fillers = [ABSENT * self.parameters[position].ordered for position in self.columns]
        return np.where(self.absent(points), fillers, points)

    def decode(self, points: Array) -> list[dict[str, float | int | str]]:
        points = self.rows(points)
        units = points[:, self.numbers]
        values = self.axes.decode(units)
        # Context is observed and not chosen, so it is not moved to the grid or the bounds.
        context = np.array([p.context for p in self.axes.parameters], dtype=bool)
        loose = context & (np.abs(self.axes.encode(values) - units) > ON_GRID)
        values = np.where(loose, self.axes.unclipped(np.where(loose, units, 0)), values)

        by_name: dict[str, Sequence[float | int | str]] = {}
        for number, column in zip(self.axes.parameters, values.T.tolist(), strict=True):
            by_name[number.name] = list(map(number.typed, column))
        for category, block in self.categories:
            by_name[category.name] = category.decode(points[:, block])
        rows = [{p.name: by_name[p.name][i] for p in self.parameters} for i in range(len(points))]
        return [*map(self.conditions.present, rows)] if self.conditions.needs else rows

    def rows(self, points: Array) -> Array:
        """`points` as float64 of shape (n, columns), even when there are none."""
        points = np.asarray(points, dtype=float)
        if points.size and points.shape[-1] != len(self.columns):
            raise ValueError(f"points need {len(self.columns)} columns, not {points.shape[-1]}")
        return points.reshape(-1, len(self.columns))
