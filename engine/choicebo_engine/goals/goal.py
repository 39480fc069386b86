"""A goal: a function of the belief's samples, with chance constraints.

Proposals, the conclusion, its window and the advice all take one, so they cannot disagree.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from choicebo_engine.belief.belief import Belief, Values
from choicebo_engine.goals.hypervolume import Front
from choicebo_engine.results import Claim

# How sharply a constraint cuts off, in log odds. Softer leaves a wider gradient.
_SOFTNESS = 0.25
# What a score loses for each nat by which a chance falls short. It has to outweigh any gain.
PENALTY = 40

Measure = Callable[[Values], Tensor]  # its shape ends with (points, samples)


@dataclass(frozen=True)
class Constraint:
    """Something that must be true of a fresh part, with a chance of `level` or more."""

    log_odds: Measure
    level: float

    def chance(self, values: Values) -> Tensor:
        """Over all samples: (points,)."""
        return self.log_odds(values).double().sigmoid().mean(-1)

    def slack(self, values: Values) -> Tensor:
        """By how many nats that chance clears the level. It has a slope even where it is tiny."""
        odds = self.log_odds(values)
        return logsigmoid(odds).logsumexp(-1) - logsigmoid(-odds).logsumexp(-1) - self._logit

    def degree(self, values: Values) -> Tensor:
        """Whether each sample meets it: a smooth step, whose long tail leads a search to it."""
        margin = self.log_odds(values) - self._logit
        tail = 1e-4 / (1 + margin.clamp(max=0).square())
        return torch.maximum(torch.sigmoid(margin / _SOFTNESS), tail)

    def penalty(self, values: Values) -> Tensor:
        """It starts a little inside the level, which leaves room for rounding and for a window."""
        return PENALTY * (self.slack(values) - _SOFTNESS).clamp(max=0)

    @property
    def _logit(self) -> float:
        return math.log(self.level / (1 - self.level))


@dataclass(frozen=True)
class Goal:
    """Make one with `aims.goal_of`."""

    belief: Belief
    merit: Measure  # (objectives, points, samples), and higher is better in each
    constraints: Mapping[Claim, Constraint]
    runs: Constraint | None  # that a run gives a part, if its settings bear on that
    liking: Measure  # of those who are to be pleased
    today: Values | None  # the reference's recipe
    guards: tuple[Constraint, ...] = ()  # what every trial of a live study must meet

    def including(self, points: Tensor, generator: torch.Generator) -> "Goal":
        return replace(self, belief=self.belief.including(points, generator))

    def within(self, values: Values) -> Tensor:
        """The degree to which each sample meets all the constraints."""
        within = torch.ones(len(values.points), self.belief.samples)
        for constraint in self.constraints.values():
            within = within * constraint.degree(values)
        return within

    def safety(self, values: Values) -> Tensor:
        """What a log score loses to the guards, and to the risk of a failed run.

        Quality is never observed where runs fail, so its variance stays high there. A score that is
        only weighted by the chance of success would therefore keep proposing such settings.
        """
        lost = sum((each.penalty(values) for each in self.guards), torch.zeros(len(values.points)))
        if self.runs is None:
            return lost
        return lost + values.success.clamp(min=1e-6).log() + self.runs.penalty(values)

    def is_safe(self, point: Tensor) -> bool:
        values = self.belief.at(point)
        return all(guard.slack(values) >= 0 for guard in self.guards)

    def score(self, points: Tensor) -> Tensor:
        """Of recipes to run, for a single objective: its mean, less the penalties."""
        values = self.belief.at(points)
        penalties = sum(constraint.penalty(values) for constraint in self.constraints.values())
        return self.merit(values)[0].mean(1) + self.safety(values) + penalties

    def front(self, points: Tensor, parts: list[int] | None = None) -> Front:
        """At recipes. One that is exactly its part's in `parts` goes by that part's readings."""
        values, surrogates = self.belief.at(points), self.belief.surrogates
        own = {r: p for r, p in enumerate(parts or ()) if points[r].equal(surrogates.points[p])}
        broken = torch.zeros(len(points), 1, dtype=torch.bool)
        made = surrogates.points[surrogates.study.made() if own else []]
        often = (torch.cdist(points, made, p=torch.inf) == 0).sum(1) > 1
        # One reading does not speak for a recipe that has several.
        unread = {row for row in range(len(points)) if row not in own or often[row]}
        for gauge, samples in zip(surrogates.gauges, values.readings, strict=True):
            readings = surrogates.study.readings(gauge.objective) if own else {}
            for row, part in own.items() if gauge.posterior else ():
                if part in readings:
                    broken[row] |= not gauge.objective.allows(readings[part])
                if part in readings and part not in gauge.likelihood.wild:
                    samples[row] = gauge.on_scale(readings[part])
                elif gauge.objective.has_limits:  # a wild reading may rule its part out, but not in
                    unread.add(row)
        kept = ~broken.expand(-1, self.belief.samples)
        measured = torch.tensor([row not in unread for row in range(len(points))], dtype=torch.bool)
        for claim, constraint in self.constraints.items():
            kept = kept & (
                (constraint.degree(values) > 0.5) | measured[:, None] & (claim == "within_limits")
            )
        return Front(self.merit(values), kept)
