"""The textbook rivals: an EWMA chart (Roberts, 1959) and an EWMA run-to-run controller."""

import numpy as np
from scipy.signal import lfilter

from benchmarks.pareto import Array, Mask

WEIGHT = 0.2
# With a known centre and scatter, one chart with limits this wide raises one false alarm in 500
# parts, and each of five charts one in 2,500.
WIDTHS = {1: 2.962, 5: 3.47}
# The chart's centre and scatter are those of the first so many parts.
PHASE_ONE = 30
# These keep the controller from large moves on gains that are small or unsure.
RIDGE, DAMPING = 0.02, 1.0


def signals(values: Array, *, charts: int) -> Mask:
    """For each part, whether the chart is beyond its limits. NaN is a part with no record."""
    first, later = values[:PHASE_ONE], np.flatnonzero(~np.isnan(values[PHASE_ONE:])) + PHASE_ONE
    smoothed = lfilter([WEIGHT], [1, WEIGHT - 1], values[later] - np.nanmean(first))
    limit = WIDTHS[charts] * np.nanstd(first, ddof=1) * np.sqrt(WEIGHT / (2 - WEIGHT))
    beyond = np.zeros(len(values), bool)
    beyond[later] = np.abs(smoothed) > limit
    return beyond


class Controller:
    """Ingolfsson and Sachs's (1993), with gains from a ridge regression on the search's parts.

    It smooths each output's disturbance, and makes the least move that would cancel them all.
    """

    def __init__(self, points: Array, outputs: Array, steady_parts: int) -> None:
        self._start, made = len(points), ~np.isnan(outputs).any(1)
        searched = made & (np.arange(len(points)) < len(points) - steady_parts)
        x, y = (each[searched] - each[searched].mean(0) for each in (points, outputs))
        self._gains = np.linalg.solve(x.T @ x + RIDGE * np.eye(x.shape[1]), x.T @ y)
        self._today, self._centre = points[-1], np.nanmean(outputs[-steady_parts:], 0)

    def move(self, points: Array, outputs: Array) -> Array:
        """From today's recipe, after all the parts so far."""
        errors = (outputs - self._centre - (points - self._today) @ self._gains)[self._start :]
        errors = np.vstack([0 * self._centre, errors[~np.isnan(errors).any(1)]])
        disturbance, gains = lfilter([WEIGHT], [1, WEIGHT - 1], errors, axis=0)[-1], self._gains
        damped = gains.T @ gains + DAMPING * np.eye(len(disturbance))
        return np.asarray(-gains @ np.linalg.solve(damped, disturbance))
