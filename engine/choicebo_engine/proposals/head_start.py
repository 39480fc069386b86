"""Where earlier studies would have the first candidates go."""

from dataclasses import dataclass

import numpy as np
import torch

from choicebo_engine.belief.belief import Belief
from choicebo_engine.goals.aims import RUNS
from choicebo_engine.goals.goal import PENALTY
from choicebo_engine.learning.earlier import Trends
from choicebo_engine.learning.surrogates import Surrogates, likings_in
from choicebo_engine.space.axes import Array


@dataclass(frozen=True)
class HeadStart:
    earlier: tuple[Surrogates, ...]
    likings: Trends | None

    @classmethod
    def of(cls, surrogates: Surrogates) -> "HeadStart":
        return cls(surrogates.earlier, likings_in(surrogates.earlier))

    @property
    def made(self) -> Array:
        """Their parts, which gather around their best."""
        return np.concatenate([each.points[each.study.made()].numpy() for each in self.earlier])

    def promise(self, points: Array) -> Array:
        """Their mean liking, less a heavy penalty where their runs failed or broke a limit."""
        at = torch.from_numpy(points)
        merit = self.likings(at)[:, 0] if self.likings else torch.zeros(len(at))
        for each in self.earlier:
            if each.runs is not None:
                merit = merit + RUNS.penalty(Belief(each, None, (), 1).at(at))
            for gauge in each.gauges:
                if gauge.posterior is not None and gauge.objective.has_limits:
                    readings = gauge.likelihood.unscaled(gauge.posterior.expected(at).mean((0, 1)))
                    kept = torch.tensor([gauge.objective.allows(r) for r in readings.tolist()])
                    merit = merit - PENALTY * ~kept
        return np.asarray(merit.numpy())
