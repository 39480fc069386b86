"""What the remarks say of each trait at any settings, and what that may cost in liking.

Liking falls with each trait's cost, by a weight that the liking's own fit learns. The costs are
uncertain, so their samples enter that fit as features. A ranking can then move a trait's cost as
far as the remarks leave it open, as it would in one joint fit.
"""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import softplus

from choicebo_engine.inference.paths import Paths
from choicebo_engine.inference.posterior import Posterior
from choicebo_engine.likelihood.remark import LEVEL
from choicebo_engine.observations import Trait

# Samples of each trait's cost. More span its doubt better, and cost in proportion.
COST_SAMPLES = 32
# What judges call just right may lie this many levels from what they like best.
BIAS = 0.3


def cost(levels: Tensor, traits: tuple[Trait, ...]) -> Tensor:
    """(traits, ...). It flattens far out, and a fault that is absent has none."""
    qualities = torch.tensor([trait.is_quality for trait in traits]).view(
        -1, *[1] * (levels.dim() - 1)
    )
    return levels.where(qualities, softplus(levels, beta=4)).square().log1p()


@dataclass(frozen=True)
class Costs:
    """From (points, columns) to (points, traits, any): the mean cost, and then its features."""

    traits: tuple[Trait, ...]
    paths: Paths
    biases: Tensor  # (traits, 1, samples)

    @classmethod
    def of(cls, traits: tuple[Trait, ...], posterior: Posterior) -> "Costs":
        generator = torch.Generator().manual_seed(0)  # so that one fit always gives one prior
        paths = Paths.draw(posterior, COST_SAMPLES, generator)
        biases = BIAS * torch.randn(len(traits), 1, COST_SAMPLES, generator=generator)
        return cls(traits, paths, biases)

    def __call__(self, points: Tensor) -> Tensor:
        costs = cost(self.paths(points) / LEVEL + self.biases, self.traits).double().movedim(0, 1)
        mean = costs.mean(-1, keepdim=True)
        return torch.cat([mean, (costs - mean) / costs.shape[-1] ** 0.5], -1)
