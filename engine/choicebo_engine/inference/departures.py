"""How each group of observations departs from the function that all share: random effects.

Group g sees u(x) + φ(x)ᵀ(s ∘ v_g), where φ are the kernel's trends, s are learnt scales and v_g is
standard normal a priori. Given u the groups are independent, so each v_g is integrated out of the
sites exactly, at a cost that is linear in the number of groups.
"""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from choicebo_engine.inference.edges import MOST_NUMBERS, Edges

# The prior of a log scale, as (mean, standard deviation), where the judge's noise is one. A higher
# mean finds a taste of one's own sooner, and takes more of a panel's noise for disagreement.
LOG_SCALE = (-1.0, 1.5)
# The most that a log scale moves in one step.
_SCALE_STEP = 0.4


class Audience(NamedTuple):
    """The weights of the trends for some mix of groups, given z: N(mean + slope z, covariance)."""

    mean: Tensor  # (..., trends, 1)
    slope: Tensor  # (..., trends, basis)
    covariance: Tensor


@dataclass(frozen=True)
class Departures:
    """q(v | z) = N(mean + slope z, spread spreadᵀ), for each (restart, output, group)."""

    scales: Tensor  # s: (restarts, outputs, 1, trends, 1)
    mean: Tensor  # (..., trends, 1)
    slope: Tensor  # (..., trends, basis)
    spread: Tensor  # (..., trends, trends), upper triangular

    @classmethod
    def of(
        cls,
        edges: Edges,
        trends: Tensor,
        features: Tensor,
        log_scales: Tensor,
        precision: Tensor,
        shift: Tensor,
    ) -> tuple["Departures", Tensor, Tensor]:
        """Also returns what to subtract from the sites' ΛF and η. `trends` is φ at the parts."""
        apart, scales = edges.by_group, log_scales.exp()[:, :, None, :, None]
        size = max(1, MOST_NUMBERS // (1 + precision.numel()))
        pulls = [
            apart.net(precision[:, :, None] * edges.differences(some).T)
            for some in trends.split(size, 1)
        ]
        pull = scales * torch.cat(pulls, 2).unflatten(-1, (-1, len(trends))).transpose(2, 3)
        scaled = trends * scales.mT
        identity = torch.eye(trends.shape[1], dtype=torch.float64)
        factor = torch.linalg.cholesky(identity + pull @ scaled)
        spread = torch.linalg.solve_triangular(factor.mT, identity, upper=True)
        coupling = spread.mT @ pull
        half = spread.mT @ scaled.mT @ apart.net(shift).unflatten(-1, (-1, len(trends), 1))
        stacked = coupling.flatten(2, 3)
        through = stacked @ features
        slope = -spread @ through.unflatten(2, spread.shape[2:4])
        return (
            cls(scales, spread @ half, slope, spread),
            stacked.mT @ through,
            stacked.mT @ half.flatten(2, 3),
        )

    def draw(self, weights: Tensor, generator: torch.Generator) -> Tensor:
        """s ∘ v, for antithetic samples of z: (restarts, outputs, groups, trends, samples)."""
        shape = (*self.mean.shape[:-1], weights.shape[-1] // 2)
        noise = self.spread @ torch.randn(shape, generator=generator).double()
        return self.scales * (self.mean + self._times(weights) + torch.cat([noise, -noise], -1))

    def for_groups(self, groups: Tensor) -> Audience:
        """Each on its own, along the third axis."""
        mean, slope, spread = (
            self.scales * tensor[:, :, groups] for tensor in (self.mean, self.slope, self.spread)
        )
        return Audience(mean, slope, spread @ spread.mT)

    def averaged(self, shares: Tensor) -> Audience:
        [groups] = shares.nonzero(as_tuple=True)
        (mean, slope, covariance), share = self.for_groups(groups), shares[groups, None, None]
        return Audience(
            (share * mean).sum(2), (share * slope).sum(2), (share.square() * covariance).sum(2)
        )

    def divergence(self, mean: Tensor, spread: Tensor) -> Tensor:
        """The expected KL(q(v | z) ‖ prior) for each restart and group, given z's moments."""
        expected, variance = self._marginals(mean, spread)
        log_spread = self.spread.diagonal(dim1=-2, dim2=-1).log()
        return (0.5 * (expected.square() + variance - 1) - log_spread).sum((1, 3))

    def scale_step(self, mean: Tensor, spread: Tensor) -> Tensor:
        """One step of Fisher scoring on the log scales."""
        expected, variance = self._marginals(mean, spread)
        gradient = (expected.square() + variance - 1).sum(2)
        gradient = gradient + prior_slope(self.scales[:, :, 0, :, 0].log())
        information = 2 * (1 - variance).square().sum(2) + LOG_SCALE[1] ** -2
        return (gradient / information).clamp(-_SCALE_STEP, _SCALE_STEP)

    def _marginals(self, mean: Tensor, spread: Tensor) -> tuple[Tensor, Tensor]:
        variance = self.spread.square().sum(-1) + self._times(spread).square().sum(-1)
        return (self.mean + self._times(mean))[..., 0], variance

    def _times(self, matrix: Tensor) -> Tensor:
        return torch.unflatten(self.slope.flatten(2, 3) @ matrix, 2, self.slope.shape[2:4])


def log_prior(log_scales: Tensor) -> Tensor:
    """Zero at the mode, as the kernel's is."""
    return -0.5 * ((log_scales - LOG_SCALE[0]) / LOG_SCALE[1]).square().sum(-1)


def prior_slope(log_scales: Tensor) -> Tensor:
    return (LOG_SCALE[0] - log_scales) / LOG_SCALE[1] ** 2
