"""What only a simulation can know: the true front, and how near a set of parts comes to it."""

from functools import cache

import numpy as np

from choicebo_engine.space import Float, Space
from choicebo_server.demo.moulding import PARAMETERS, Array, mould_parts, scores

# A part that scores less than this in surface or shape is scrap, and covers none of the front.
SCRAP = 50
# One space-filling design can be lucky, so the demo shows the median of this many.
DESIGNS = 15


@cache
def true_front() -> Array:
    """The scores that no recipe on the whole grid beats, by falling surface."""
    levels = (np.arange(p.low, p.high + 1, p.step, dtype=float) for p in PARAMETERS)
    return front(mould_parts(*np.ix_(*levels)).reshape(-1, 2))


def front(parts: Array) -> Array:
    parts = parts[(parts > SCRAP).all(axis=1)]
    parts = parts[np.lexsort(-parts.T[::-1])]
    best_shape_so_far = np.maximum.accumulate(np.r_[SCRAP, parts[:, 1]])
    return parts[np.diff(best_shape_so_far) > 0]


def coverage(parts: Array) -> float:
    """The hypervolume of these scores, as a share of the true front's."""
    return _hypervolume(front(parts)) / _hypervolume(true_front())


def shortfall(parts: Array) -> Array:
    """For each part, by how many points the best recipe beats it in both scores at once."""
    return np.asarray((true_front() - parts[:, None]).min(axis=2).max(axis=1))


def space_filling_coverage(parts: int, rng: np.random.Generator) -> float:
    space = Space([Float(p.name, p.low, p.high, step=p.step) for p in PARAMETERS])
    designs = (space.region().design(parts, space.encode([]), rng) for _ in range(DESIGNS))
    return float(np.median([coverage(scores(space.decode(design))) for design in designs]))


def _hypervolume(front: Array) -> float:
    return float((front[:, 0] - SCRAP) @ np.diff(front[:, 1], prepend=SCRAP))
