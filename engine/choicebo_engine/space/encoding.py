"""Settings as points: a column for each number, and one for each value of a category."""

from collections.abc import Sequence

import numpy as np

from choicebo_engine.space.axes import Array, Axes
from choicebo_engine.space.parameters import Category, Int, Parameter, Settings

# A context value this near a grid point, in units, is that point.
ON_GRID = 1e-13


class Encoding:
    def __init__(self, parameters: Sequence[Parameter]) -> None:
        self.parameters = tuple(parameters)
        self.axes = Axes([p for p in parameters if not isinstance(p, Category)])
        self.numbers: list[int] = []  # the column of each axis
        self.categories: list[tuple[Category, slice]] = []
        columns: list[int] = []
        for position, parameter in enumerate(parameters):
            start = len(columns)
            if isinstance(parameter, Category):
                columns += [position] * len(parameter.values)
                self.categories.append((parameter, slice(start, len(columns))))
            else:
                columns.append(position)
                self.numbers.append(start)
        self.columns = tuple(columns)

    def encode(self, settings: Sequence[Settings]) -> Array:
        points = np.zeros((len(settings), len(self.columns)))
        values = np.array([[s[p.name] for p in self.axes.parameters] for s in settings], float)
        points[:, self.numbers] = self.axes.encode(values.reshape(len(points), len(self.numbers)))
        for category, block in self.categories:
            hot = [block.start + category.positions[str(s[category.name])] for s in settings]
            points[np.arange(len(points)), hot] = 1
        return points

    def decode(self, points: Array) -> list[dict[str, float | int | str]]:
        points = self.rows(points)
        units = points[:, self.numbers]
        values = self.axes.decode(units)
        # The plant's values are facts, so they stay off the grid and the bounds if they are.
        context = np.array([p.context for p in self.axes.parameters], dtype=bool)
        loose = context & (np.abs(self.axes.encode(values) - units) > ON_GRID)
        values = np.where(loose, self.axes.unclipped(np.where(loose, units, 0)), values)

        by_name: dict[str, Sequence[float | int | str]] = {}
        for number, column in zip(self.axes.parameters, values.T.tolist(), strict=True):
            by_name[number.name] = [round(x) for x in column] if isinstance(number, Int) else column
        for category, block in self.categories:
            by_name[category.name] = [category.values[i] for i in points[:, block].argmax(axis=1)]
        return [{p.name: by_name[p.name][i] for p in self.parameters} for i in range(len(points))]

    def rows(self, points: Array) -> Array:
        """`points` as float64 of shape (n, columns), even when there are none."""
        points = np.asarray(points, dtype=float)
        if points.size and points.shape[-1] != len(self.columns):
            raise ValueError(f"points need {len(self.columns)} columns, not {points.shape[-1]}")
        return points.reshape(-1, len(self.columns))
