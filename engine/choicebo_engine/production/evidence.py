"""The evidence that a series has shifted: the Shiryaev-Roberts statistic, with nothing known.

At each part it sums, over every earlier onset, the Bayes factor of a step there against a steady
line. The centre, the scatter and the size of the step are integrated out in closed form, and the
way in which neighbouring parts share their luck is averaged over a few models. On a steady line
the statistic grows by at most one for each part on average, so the parts between false alarms are
in proportion to the threshold.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from choicebo_engine.space.axes import Array

Rows = NDArray[np.intp]


class Luck(NamedTuple):
    """A model of a steady line."""

    prior: float
    shared: float  # the share of the variance that neighbouring parts have in common
    persistence: float | None  # of that, from part to part. None: it lasts as long as the batch


# More weight on shared luck gives fewer false alarms where days differ, and later true ones.
MODELS = (
    Luck(0.74, 0.0, 0.0),
    Luck(0.15, 0.35, None),
    Luck(0.08, 0.8, None),
    Luck(0.02, 0.85, 0.7),
    Luck(0.01, 0.6, 0.9),
)
# The size of step that is expected, and the least that is worth an adjustment, in standard
# deviations. A lower least size sees smaller shifts in the end, and adjusts to noise more often.
USUAL_SHIFT = 2.0
LEAST_SHIFT = 0.9
# A level takes this many parts, so that a single odd one is neither a standard nor a drift.
LEAST_PARTS = 2
# The scatter is at least this share of a step between values. Without it, two slight faults in a
# row would be a drift on a line that seldom has one.
LEAST_SCATTER = 0.35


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
    unit, seen = float(np.ptp(values)) or 1.0, np.arange(len(values))
    values, least = (values - values[0]) / unit, max(LEAST_SCATTER * resolution / unit, 1e-6)
    steady, shifted = np.full(len(values), -np.inf), np.zeros((len(values), len(values)))
    for model in MODELS:
        fit, factors, sizes = _regressions(values, batches, model, least)
        counts = (side * sizes if side else np.abs(sizes)) >= LEAST_SHIFT
        steady, others = np.logaddexp(steady, fit), steady
        shifted *= np.exp(others - steady)
        shifted += np.exp(np.minimum(factors + fit - steady, 600)) * counts
    weights = (np.ones(len(values)) if onsets is None else onsets) * (seen >= LEAST_PARTS)
    ratios = np.triu(shifted, LEAST_PARTS - 1) * weights[:, None]
    return Evidence(np.log1p(ratios.sum(0)), ratios.argmax(0))


def _regressions(
    values: Array, batches: Rows, model: Luck, least_scatter: float
) -> tuple[Array, Array, Array]:
    """Generalised least squares up to each part, on a constant and on a step at each onset.

    Returns the steady line's log posterior, (parts,), and each step's log Bayes factor and its size
    in standard deviations, (onsets, parts).
    """
    errors, steps, deviations = _whitened(values, batches, model)
    constant, freedom = steps[0], np.arange(len(values))
    weight, total = (constant**2).cumsum(), (constant * errors).cumsum()
    squares = (errors**2).cumsum() - total**2 / weight
    # The floor is scaled so that values which never vary favour no model of the batches. It is
    # lower in their fit, so that a few faults can show whether they come by the batch.
    log_deviations = np.log(deviations).cumsum()
    floor = least_scatter**2 * (1 + freedom) * np.exp(-2 * log_deviations / (1 + freedom))
    fit = np.log(model.prior / np.sqrt(weight)) - log_deviations
    fit -= freedom / 2 * np.log(np.maximum(squares, floor if model.persistence else floor / 4))

    overlap = (steps * constant).cumsum(1)
    precision = (steps**2).cumsum(1) - overlap**2 / weight + USUAL_SHIFT**-2
    score = (steps * errors).cumsum(1) - overlap * (total / weight)
    explained = score**2 / precision
    # Faults that come by the batch are fewer events than their count, so their floor is higher.
    left = np.maximum(squares - explained, floor * (1 + model.shared))
    factors = (freedom * np.log1p(explained / left) - np.log(precision * USUAL_SHIFT**2)) / 2
    return fit, factors, score / precision * np.sqrt(freedom / left)


def _whitened(values: Array, batches: Rows, model: Luck) -> tuple[Array, Array, Array]:
    """A Kalman filter follows the shared luck, and leaves what it did not foresee of each value.

    Returns that, the same of a unit step at each onset, and the standard deviation that divides it.
    """
    goes_on = np.append(batches[1:] == batches[:-1], False).tolist()
    luck, constant, doubt, rows = 0.0, 0.0, model.shared, []
    for value, is_same_batch in zip(values.tolist(), goes_on, strict=True):
        kept = is_same_batch if model.persistence is None else model.persistence
        variance = doubt + 1 - model.shared
        gain = doubt / variance
        rows.append((value - luck, constant, variance**0.5, kept * (1 - gain)))
        luck, constant = (kept * (x + gain * (y - x)) for x, y in [(luck, value), (constant, 1)])
        doubt = kept**2 * doubt * (1 - gain) + (1 - kept**2) * model.shared
    errors, foreseen, deviations, memory = np.array(rows).T
    # A step differs from a constant in what the filter had foreseen at its onset, which then fades.
    fading = np.where(np.tri(len(values), dtype=bool), 1, np.roll(memory, 1)).cumprod(1)
    steps = np.triu(1 - foreseen + foreseen[:, None] * fading)
    return errors / deviations, steps / deviations, deviations
