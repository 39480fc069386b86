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


def signals(values: Array, *, charts: int) -> Mask:
    """For each part, whether the chart is beyond its limits. NaN is a part with no record."""
    first, later = values[:PHASE_ONE], np.flatnonzero(~np.isnan(values[PHASE_ONE:])) + PHASE_ONE
    smoothed = lfilter([WEIGHT], [1, WEIGHT - 1], values[later] - np.nanmean(first))
    limit = WIDTHS[charts] * np.nanstd(first, ddof=1) * np.sqrt(WEIGHT / (2 - WEIGHT))
    beyond = np.zeros(len(values), bool)
    beyond[later] = np.abs(smoothed) > limit
    return beyond
