"""Limits on how many values may be above zero, as arrays."""

from collections.abc import Sequence

import numpy as np

from choicebo_engine.space.axes import Array, Axes, Mask
from choicebo_engine.space.constraints import AtMost


class Subsets:
    """`members` is (limits, axes), and `counts` says how many of each row may be above zero."""

    def __init__(self, axes: Axes, limits: Sequence[AtMost]) -> None:
        self.members: Mask = np.array(
            [[p.name in limit.names for p in axes.parameters] for limit in limits], bool
        ).reshape(len(limits), len(axes.parameters))
        self.counts = np.array([limit.count for limit in limits], int)
        self.counted: Mask = np.asarray(self.members.any(axis=0))

    def __bool__(self) -> bool:
        return bool(len(self.counts))

    def room(self, used: Mask) -> Array:
        """How many more values each limit allows, (n, limits)."""
        return np.asarray(self.counts - used.astype(float) @ self.members.T)

    def holds(self, values: Array) -> Mask:
        return np.asarray((self.room(values > 0) >= 0).all(axis=1))

    def open(self, used: Mask) -> Mask:
        """The axes that no full limit counts, (n, axes)."""
        return np.asarray(~((self.room(used) <= 0) @ self.members))

    def keep(self, priorities: Array, spare: int = 0) -> Mask:
        """Which axes may be above zero, (n, axes): the highest priorities, while there is room.

        A counted axis needs a priority above zero. Each limit is loosened by `spare`.
        """
        kept = np.tile(~self.counted, (len(priorities), 1))
        rows, room = np.arange(len(kept)), np.tile(self.counts + spare, (len(kept), 1))
        priorities = np.where(self.counted, priorities, -np.inf)
        for axis in np.argsort(-priorities, axis=1, kind="stable").T[: self.counted.sum()]:
            limits = self.members.T[axis]
            fits = (priorities[rows, axis] > 0) & (room >= limits).all(axis=1)
            kept[rows, axis] |= fits
            room -= limits & fits[:, None]
        return kept
