"""Who the judges are, and how each answers, as far as that shows without a fit."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor

from choicebo_engine.observations import Answer, Mark

# A judge who has placed a part below another this often, and never two together, is taken to name
# one at a time. Fewer learns that sooner, and errs more often when early sets held no trade-off.
STRICT_AFTER = 15
# This many judges have a taste of their own, and any later ones share the last. Each costs time
# and memory in proportion to the parts.
MAX_TASTES = 64
_LEAST_CARE = 0.01


@dataclass(frozen=True)
class Roster:
    """In order of their first answer, then of their first mark."""

    names: tuple[str, ...]
    said: tuple[int, ...]  # each one's answers and marks
    strict: frozenset[str]  # those who never tie parts, so that a choice is just their favourite
    tastes: int
    scorers: frozenset[str] = frozenset()  # those who score parts, and never compare them

    @classmethod
    def of(
        cls, answers: Sequence[Answer], marks: Sequence[Mark] = (), *, tastes: int = MAX_TASTES
    ) -> "Roster":
        said = Counter([*(answer.judge for answer in answers), *(mark.judge for mark in marks)])
        tying = {a.judge for a in answers if any(len(tier) > 1 for tier in a.tiers)}
        placed = Counter[str]()
        for answer in answers:
            placed[answer.judge] += len(answer.shown) - 1
        # While nobody ties, one judge's habit speaks for the others'.
        strict = (j for j in said if (placed[j] if tying else placed.total()) >= STRICT_AFTER)
        tastes = max(1, min(tastes, MAX_TASTES, len(said)))
        scorers = frozenset(m.judge for m in marks if m.score is not None) - set(placed)
        return cls(tuple(said), tuple(said.values()), frozenset(strict) - tying, tastes, scorers)

    @cached_property
    def positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

    @cached_property
    def groups(self) -> dict[str, int]:
        """Each judge's taste."""
        return {name: min(position, self.tastes - 1) for name, position in self.positions.items()}

    @property
    def weights(self) -> Tensor:
        """Each judge's share of what was said."""
        return torch.tensor(self.said, dtype=torch.float64) / sum(self.said)

    def by_taste(self, by_judge: Tensor) -> Tensor:
        """The mean of each taste's judges: from (restarts, judges) to (restarts, tastes)."""
        groups = torch.tensor(list(self.groups.values()))
        sums = by_judge.new_zeros(len(by_judge), self.tastes).index_add_(1, groups, by_judge)
        return sums / groups.bincount()

    def shares(self, slip_rates: Tensor) -> Tensor:
        """The weight of each taste in the panel's. One who mostly slips has hardly any."""
        weights = self.weights * (1 - 2 * slip_rates.double()).clamp(min=_LEAST_CARE)
        return torch.tensor(list(self.groups.values())).bincount(weights / weights.sum())


ANYONE = Roster(("",), (1,), frozenset(), 1)  # before any judge has spoken
