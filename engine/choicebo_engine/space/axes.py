"""Numeric parameters side by side: their scales and grids, applied to whole arrays."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from choicebo_engine.space.parameters import Levels, Numeric, Settings, decimal

Array = NDArray[np.float64]
Mask = NDArray[np.bool_]

# Decoded values keep this many digits. The rest is noise from the trip through the unit cube.
DIGITS = 13


class Axes:
    """Converts (n, parameters) arrays between values and units, in which the bounds are 0 and 1.

    `low` and `high` are the bounds, or the part of them within a largest move of the run `after`.
    Where there is no such part, `low` is above `high`.
    """

    def __init__(self, parameters: Sequence[Numeric], after: Settings | None = None) -> None:
        self.parameters, self._after = tuple(parameters), after
        self.low = np.array([p.low for p in parameters], dtype=float)
        self.high = np.array([p.high for p in parameters], dtype=float)
        self.step = np.array([p.step or 0 for p in parameters], dtype=float)
        self.log = np.array([p.log for p in parameters], dtype=bool)
        self.last = np.array([p.last_step for p in parameters], dtype=float)
        self.levels = {
            axis: np.array(p.offered) for axis, p in enumerate(parameters) if isinstance(p, Levels)
        }
        self.even: Mask = self.step > 0
        self.stepped: Mask = self.even | np.isin(np.arange(len(self.low)), list(self.levels))
        self._power = np.array([10.0**p.decimal_places for p in parameters])
        self._origin = self._warp(self.low)
        span = self._warp(self.high) - self._origin
        self._span = np.where(span > 0, span, np.maximum(np.abs(self._origin), 1))
        for axis, p in enumerate(parameters):
            self._narrow(axis, *p.reach(after))

    def only(self, axis: int) -> "Axes":
        return Axes([self.parameters[axis]], self._after)

    def encode(self, values: Array) -> Array:
        units: Array = (self._warp(values) - self._origin) / self._span
        return units

    def decode(self, units: Array) -> Array:
        """The nearest values on the grid and within the bounds."""
        values = self.unclipped(np.clip(units, 0, 1))
        return self.round(np.where(units <= 0, self.low, np.where(units >= 1, self.high, values)))

    def unclipped(self, units: Array) -> Array:
        """The inverse of `encode`, heeding neither grid nor bounds."""
        values: Array = self._origin + units * self._span
        values[..., self.log] = np.exp(values[..., self.log])
        slope = self.slope(values)
        magnitude = np.clip(np.abs(values), slope * 1e-3, slope)
        power = 10 ** (DIGITS - np.ceil(np.log10(magnitude)))
        tidy: Array = np.rint(values * power) / power + 0.0
        return tidy

    def round(self, values: Array) -> Array:
        """Moves values to the grid, if they have one, and within the bounds."""
        if self.stepped.any():
            steps = np.clip(np.rint(self.steps_to(values)), 0, self.last)
            values = np.where(self.stepped, self.at(steps), values)
        return np.clip(values, self.low, self.high) + 0.0

    def steps_to(self, values: Array) -> Array:
        """How many steps of the grid each value lies above `low`, with a fraction."""
        steps: Array = (values - self.low) / np.where(self.even, self.step, 1)
        for axis, levels in self.levels.items():
            steps[..., axis] = np.interp(values[..., axis], levels, np.arange(len(levels)))
        return steps

    def at(self, steps: Array) -> Array:
        """Grid values, each the double nearest its decimal: 0.15, not 0.15000000000000002."""
        values: Array = np.rint((self.low + steps * self.step) * self._power) / self._power
        for axis, levels in self.levels.items():
            values[..., axis] = levels.take(steps[..., axis].astype(int), mode="clip")
        return np.clip(values, self.low, self.high)

    def named(self, values: Array) -> dict[str, Array]:
        return {p.name: values[..., axis] for axis, p in enumerate(self.parameters)}

    def spread(self, uniform: Array) -> Array:
        """Units from uniform numbers. Each point of a grid gets an equal share, its ends too."""
        low, high = self.encode(self.low), self.encode(self.high)
        counted = self.stepped & ~(self.even & self.log)
        on_grid = self.encode(self.at(np.minimum(np.floor(uniform * (self.last + 1)), self.last)))
        return np.where(counted, on_grid, low + uniform * (high - low))

    def slope(self, values: Array) -> Array:
        """How fast each value changes with its unit."""
        return np.where(self.log, values * self._span, self._span)

    def noise(self, values: Array) -> Array:
        """A bound on how far each value can be moved by encoding, decoding and adding it up."""
        size = np.abs(values)
        slope = np.where(self.stepped | (self.low == self.high), 0, self.slope(values))
        noise: Array = 10.0 ** (1.3 - DIGITS) * np.minimum(size, slope) + 1e-14 * (size + slope)
        return noise

    def _narrow(self, axis: int, low: float, high: float) -> None:
        if axis in self.levels:
            levels = self.levels[axis]
            self.levels[axis] = levels = levels[(low <= levels) & (levels <= high)]
            self.last[axis] = len(levels) - 1
            low, high = levels.min(initial=np.inf), levels.max(initial=-np.inf)
        elif self.even[axis] and low > -np.inf:
            origin, step = decimal(self.low[axis]), decimal(self.step[axis])
            first = max(0, math.ceil((decimal(low) - origin) / step))
            last = min(int(self.last[axis]), math.floor((decimal(high) - origin) / step))
            self.last[axis] = last - first
            low, high = float(origin + first * step), float(origin + last * step)
        elif low > -np.inf:
            low, high = self._decodable(axis, low, 1), self._decodable(axis, high, -1)
        self.low[axis], self.high[axis] = max(self.low[axis], low), min(self.high[axis], high)

    def _decodable(self, axis: int, end: float, inwards: int) -> float:
        """`end`, or a value just inside it if decoding would drop some of its digits."""
        if not self.low[axis] < end < self.high[axis]:
            return end
        values = np.array([p.low for p in self.parameters], dtype=float)
        values[axis] = end
        if self.unclipped(self.encode(values))[axis] != end:
            values[axis] += inwards * self.noise(values)[axis]
        return float(self.unclipped(self.encode(values))[axis])

    def _warp(self, values: Array) -> Array:
        warped = values.copy()
        warped[..., self.log] = np.log(values[..., self.log])
        return warped
