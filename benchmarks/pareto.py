"""Dominance and hypervolume of true objectives. Rows are parts, and higher is better."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Mask = NDArray[np.bool_]


def non_dominated(values: Array) -> Mask:
    """Which rows no other row beats, for one set (n, d) or many (..., n, d)."""
    lead = values[..., :, None, :] - values[..., None, :, :]
    beats = (lead >= 0).all(-1) & (lead > 0).any(-1)
    return np.asarray(~np.any(beats, axis=-2))


def hypervolume(values: Array, reference: Array) -> float:
    """The volume between the reference point and the rows, summed in slices of the last axis."""
    gains = values[(values > reference).all(-1)] - reference
    if len(gains) == 0:
        return 0.0
    gains = gains[np.argsort(-gains[:, -1])]
    thickness = -np.diff(gains[:, -1], append=0.0)
    match gains.shape[1]:
        case 1:
            sections = np.ones(len(gains))
        case 2:
            sections = np.maximum.accumulate(gains[:, 0])
        case d:
            origin = np.zeros(d - 1)
            sections = np.array(
                [hypervolume(gains[: i + 1, :-1], origin) for i in range(len(gains))]
            )
    return float(sections @ thickness)


def forced_winner(pair: Array, rng: np.random.Generator) -> int:
    """Which of two rows leads on more objectives. A coin settles a tie."""
    votes = np.sign(pair[1] - pair[0]).sum()
    return int(votes > 0) if votes else int(rng.integers(2))
