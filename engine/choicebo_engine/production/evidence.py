"""The evidence that a series has shifted: the Shiryaev-Roberts statistic, with nothing known.

At each part it sums, over every earlier onset, the Bayes factor of a step there against a steady
line. The centre, the scatter and the size of the step are integrated out in closed form, and the
way in which neighbouring parts share their luck is averaged over a few models. The statistic of a
steady line grows by one for each part on average, so a threshold of n allows at most one false
alarm in n parts (Pollak, 1987).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from choicebo_engine.space.axes import Array

Rows = NDArray[np.intp]

# Each row is a model of a steady line: the share of the variance that neighbours have in common,
# how much of that is left after a part (NaN: all within a batch, and none across), and its prior.
# More weight on shared luck gives fewer false alarms where days differ, and later true ones.
_SHARED, _PERSISTENCE, _PRIOR = np.array(
    [
        (0.0, 0.0, 0.4),
        (0.25, np.nan, 0.2),
        (0.55, np.nan, 0.15),
        (0.85, np.nan, 0.15),
        (0.4, 0.85, 0.04),
        (0.85, 0.7, 0.04),
        (0.8, 0.95, 0.02),
    ]
).T
# The size of step that is expected, and the least that is worth an adjustment, in standard
# deviations. A lower least size sees smaller shifts in the end, and adjusts to noise more often.
USUAL_SHIFT = 2.0
LEAST_SHIFT = 0.75
# A level takes this many parts, so that a single odd one is neither a standard nor a drift.
LEAST_PARTS = 2


class Evidence(NamedTuple):
    """As of each part."""

    log_ratio: Array
    onset: Rows  # the likeliest first part after the step


def of_a_shift(
    values: Array, batches: Rows, *, resolution: float, side: int = 0, onsets: Array | None = None
) -> Evidence:
    """Values are rounded to `resolution`. `side` is 1 or -1 to heed only rises or only falls.

    `onsets` weigh each part as the first after a step, and are all one if left out.
    """
    count, unit = len(values), float(np.ptp(values)) or 1.0
    residuals, steps, variances = _innovations((values - values[0]) / unit, batches)
    level, seen = steps[:, 0], np.arange(1, count + 1)
    # Least squares up to each part. Arrays are (models, parts) or (models, onsets, parts).
    level_level, level_value = (level**2).cumsum(1), (level * residuals).cumsum(1)
    rounding = max((resolution / unit) ** 2 / 12, 1e-12) / variances
    squares = (residuals**2 + rounding).cumsum(1) - level_value**2 / level_level
    steady = -(np.log(variances).cumsum(1) + np.log(level_level) + (seen - 1) * np.log(squares)) / 2
    steady = steady + np.log(_PRIOR)[:, None]
    steady = steady - np.logaddexp.reduce(steady, 0)

    step_level = (steps * level[:, None]).cumsum(2)
    precision = (steps**2).cumsum(2) - step_level**2 / level_level[:, None] + USUAL_SHIFT**-2
    score = (steps * residuals[:, None]).cumsum(2) - step_level * (level_value / level_level)[
        :, None
    ]
    shift = score / precision
    left = np.maximum(squares[:, None] - score * shift, 1e-300)
    factors = (seen - 1) * np.log(squares[:, None] / left) - np.log(precision * USUAL_SHIFT**2)
    counts = (shift**2 * seen >= LEAST_SHIFT**2 * left) & (side * shift >= 0)
    ratios = np.exp(np.minimum(factors / 2 + steady[:, None], 600), where=counts, out=0 * shift)

    weights = (np.ones(count) if onsets is None else onsets) * (seen > LEAST_PARTS)
    by_onset = np.triu(ratios.sum(0), LEAST_PARTS - 1) * weights[:, None]
    return Evidence(np.log1p(by_onset.sum(0)), by_onset.argmax(0))


def _innovations(values: Array, batches: Rows) -> tuple[Array, Array, Array]:
    """A Kalman filter for each model whitens the values, and a unit step at each onset.

    Returns both, and the variance of each part given those before it.
    """
    count, models = len(values), len(_PRIOR)
    inputs = np.vstack([values, np.triu(np.ones((count, count)))]).T
    together = np.append(batches[1:] == batches[:-1], False)
    kept = np.where(np.isnan(_PERSISTENCE), together[:, None], _PERSISTENCE)
    errors, variances = np.empty((count, models, count + 1)), np.empty((count, models))
    luck, doubt = np.zeros((models, count + 1)), _SHARED
    for part, keep in enumerate(kept):
        errors[part], variances[part] = inputs[part] - luck, doubt + 1 - _SHARED
        gain = doubt / variances[part]
        luck = keep[:, None] * (luck + gain[:, None] * errors[part])
        doubt = keep**2 * doubt * (1 - gain) + (1 - keep**2) * _SHARED
    whitened = np.ascontiguousarray((errors / np.sqrt(variances)[..., None]).transpose(1, 2, 0))
    return whitened[:, 0], whitened[:, 1:], variances.T
