"""Joint samples of everything that makes a part good, judged and measured, at any settings."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from choicebo_engine.beliefs import Beliefs, Gauge
from choicebo_engine.hypervolume import Front
from choicebo_engine.paths import Paths

# How sharply a measured limit cuts off, on the readings' scale. Softer leaves a wider gradient.
_LIMIT_SOFTNESS = 0.05
# A proposal should be at least this likely to give a part. Higher wastes fewer runs, and keeps
# further from an edge where the best parts may lie.
WANTED_SUCCESS = 0.85
# How fast a score falls below that. It has to outweigh any difference in expected gain.
_CAUTION = 200


@dataclass(frozen=True)
class Outlook:
    """The objectives are the utilities, then the gauges that have a goal. Higher is better."""

    beliefs: Beliefs
    utilities: Paths | None
    gauges: tuple[Paths, ...]
    samples: int

    @classmethod
    def draw(cls, beliefs: Beliefs, samples: int, generator: torch.Generator) -> "Outlook":
        utilities = Paths.draw(beliefs.judge.chains, samples, generator) if beliefs.judge else None
        gauges = tuple(Paths.draw(gauge.posterior, samples, generator) for gauge in beliefs.gauges)
        return cls(beliefs, utilities, gauges, samples)

    def including(self, points: Tensor, generator: torch.Generator) -> "Outlook":
        return replace(
            self,
            utilities=self.utilities.including(points, generator) if self.utilities else None,
            gauges=tuple(paths.including(points, generator) for paths in self.gauges),
        )

    def __call__(self, points: Tensor) -> tuple[Tensor, Tensor]:
        """The objectives, and the degree to which each sample keeps the measured limits."""
        return self._combine(points, [paths(points)[0] for paths in self.gauges])

    def front(self, points: Tensor, parts: list[int] | None = None) -> Front:
        """At recipes. Where one is just that of its part in `parts`, a reading beats the model."""
        study, measured = self.beliefs.study, []
        kept = torch.ones(len(points), self.samples, dtype=torch.bool)
        for gauge, paths in zip(self.beliefs.gauges, self.gauges, strict=True):
            values, readings = paths(points)[0], study.readings(gauge.objective)
            read = {
                row: readings[part]
                for row, part in enumerate(parts or ())
                if part in readings and points[row].equal(self.beliefs.points[part])
            }
            keeps = _keeping(gauge, values) > 0.5
            if read:
                rows, exact = list(read), torch.tensor(list(read.values()), dtype=torch.float64)
                values[rows] = gauge.likelihood.scaled(exact).float()[:, None]
                keeps[rows] = torch.tensor([gauge.objective.allows(r) for r in read.values()])[
                    :, None
                ]
            measured.append(values)
            kept &= keeps
        return Front(self._combine(points, measured)[0], kept)

    def success(self, points: Tensor) -> Tensor:
        """The chance that a run gives a part."""
        if self.beliefs.runs is None:
            return torch.ones(len(points))
        mean, variance = self.beliefs.runs.at(points[:, None])
        chance: Tensor = torch.special.ndtr(mean.flatten() / (1 + variance.flatten()).sqrt())
        return chance.float()

    def log_caution(self, points: Tensor) -> Tensor:
        """What a score loses to the risk of a failed run.

        Quality is never seen where runs fail, so the model stays hopeful there for ever. Weighing
        by the chance of success alone would keep going back.
        """
        chance = self.success(points).clamp(min=1e-6)
        return chance.log() + _CAUTION * (chance / WANTED_SUCCESS).clamp(max=1).log()

    def _combine(self, points: Tensor, measured: list[Tensor]) -> tuple[Tensor, Tensor]:
        objectives = list(self.utilities(points)) if self.utilities else []
        within = torch.ones(len(points), self.samples)
        for gauge, values in zip(self.beliefs.gauges, measured, strict=True):
            within = within * _keeping(gauge, values)
            if gauge.objective.goal:
                objectives.append(values if gauge.objective.goal == "maximize" else -values)
        return torch.stack(objectives or [torch.zeros_like(within)]), within


def _keeping(gauge: Gauge, values: Tensor) -> Tensor:
    degree = torch.ones_like(values)
    for limit, sign in [(gauge.objective.at_least, 1), (gauge.objective.at_most, -1)]:
        if limit is not None:
            bound = gauge.likelihood.scaled(torch.tensor(limit, dtype=torch.float64)).clamp(
                -1e9, 1e9
            )
            margin = sign * (values - bound.float())
            # The long tail leads the search towards limits that no sample keeps yet.
            tail = 1e-4 / (1 + margin.clamp(max=0).square())
            degree = degree * torch.maximum(torch.sigmoid(margin / _LIMIT_SOFTNESS), tail)
    return degree
