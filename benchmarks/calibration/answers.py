"""Fixed sets of answers, as arrays."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from benchmarks.pareto import Mask

Positions = NDArray[np.int64]


@dataclass(frozen=True)
class Answers:
    """Sets of one size: the parts shown in each row, and which of them were chosen."""

    shown: Positions
    chosen: Mask

    def __len__(self) -> int:
        return len(self.shown)

    def __getitem__(self, rows: slice | Mask) -> "Answers":
        return Answers(self.shown[rows], self.chosen[rows])


def random_sets(parts: int, size: int, count: int, rng: np.random.Generator) -> Positions:
    return np.array([rng.choice(parts, size, replace=False) for _ in range(count)])
