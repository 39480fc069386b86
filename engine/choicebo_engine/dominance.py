"""Pareto dominance, and the exact likelihood: that of a judge who never errs."""

from collections.abc import Sequence

import torch
from torch import Tensor

from choicebo_engine.study import Choice

# Keeps the table of who beats whom in the processor's cache.
_PAIRS_AT_ONCE = 100_000


def beats(a: Tensor, b: Tensor, threshold: Tensor | float = 0.0) -> Tensor:
    """Whether `a` is worse than `b` in no utility (axis 0) and better in one, by `threshold`."""
    lowest = highest = a[0] - b[0]
    for i in range(1, len(a)):
        difference = a[i] - b[i]
        lowest, highest = torch.minimum(lowest, difference), torch.maximum(highest, difference)
    return (lowest >= -threshold) & (highest > threshold)


def unbeaten(values: Tensor, threshold: Tensor | float = 0.0) -> Tensor:
    """Which members of a set nothing in it beats: (utilities, members, ...) to (members, ...)."""
    beaten = torch.zeros(values.shape[1:], dtype=torch.bool)
    for rivals in values.split(max(1, _PAIRS_AT_ONCE // values[0].numel()), 1):
        beaten |= beats(rivals[:, :, None], values[:, None], threshold).any(0)
    return ~beaten


def exact_probability(utilities: Tensor, chosen: Sequence[int]) -> float:
    """One if `chosen` are exactly the non-dominated rows of (parts shown, utilities), else zero."""
    return float(set(unbeaten(utilities.T).nonzero()[:, 0].tolist()) == set(chosen))


def unexplained(utilities: Tensor, choices: Sequence[Choice]) -> list[int]:
    """The positions of the choices that (candidates, utilities) do not explain exactly."""
    return [
        k
        for k, choice in enumerate(choices)
        if not exact_probability(
            utilities[list(choice.shown)], [choice.shown.index(part) for part in choice.chosen]
        )
    ]
