"""Likelihoods of what is seen of one part at a time: a gauge's reading, and whether a run fails."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from choicebo_engine.edges import Edges
from choicebo_engine.likelihood import Evaluation

# Readings are scaled to this standard deviation, so that the utilities' priors suit them too.
READING_SPREAD = 10.0
# A gauge's noise on that scale: where it starts, and the least that it is believed to be.
_INITIAL_NOISE = 1.0
_LEAST_NOISE = 0.1


@dataclass(frozen=True)
class GaugeLikelihood:
    """Readings with Gaussian noise. Its one trait is the noise's variance."""

    edges: Edges
    readings: Tensor
    centre: float
    unit: float

    @classmethod
    def of(cls, readings: dict[int, float]) -> "GaugeLikelihood":
        values = torch.tensor(list(readings.values()), dtype=torch.float64)
        size = float(values.abs().max()) or 1.0  # divided out first, so that no square overflows
        spread, mean = torch.std_mean(values / size, correction=0)
        centre, unit = size * float(mean), size * (float(spread) or 1.0) / READING_SPREAD
        edges = Edges.to_ground(torch.tensor(list(readings)))
        return cls(edges, (values / unit - centre / unit).float(), centre, unit)

    def scaled(self, values: Tensor) -> Tensor:
        return values / self.unit - self.centre / self.unit

    def initial_traits(self) -> Tensor:
        return torch.tensor([_INITIAL_NOISE**2])

    def log_prior(self, traits: Tensor) -> Tensor:
        return traits.new_zeros(len(traits))

    def evaluate(self, differences: Tensor, traits: Tensor, *, trusting: bool) -> Evaluation:
        error = self.readings[:, None, None, None] - differences
        squared = error[:, 0].square()
        log_probability = -0.5 * (squared / traits + (2 * math.pi * traits).log())
        variance = squared.mean((0, 2)).clamp(min=_LEAST_NOISE**2)
        return Evaluation(log_probability, error / traits, variance[:, None])


@dataclass(frozen=True)
class RunLikelihood:
    """A run gives a part with probability Φ(f). It has no traits."""

    edges: Edges
    signs: Tensor

    @classmethod
    def of(cls, succeeded: dict[int, bool]) -> "RunLikelihood":
        signs = torch.tensor([1.0 if made else -1.0 for made in succeeded.values()])
        return cls(Edges.to_ground(torch.tensor(list(succeeded))), signs[:, None, None, None])

    def log_evidence_of_mishaps(self) -> float:
        """Of the rival view: runs fail at one unknown rate, whatever their settings."""
        runs, failed = len(self.signs), int((self.signs < 0).sum())
        return -math.log(runs + 1) - math.log(math.comb(runs, failed))

    def initial_traits(self) -> Tensor:
        return torch.zeros(0)

    def log_prior(self, traits: Tensor) -> Tensor:
        return traits.new_zeros(len(traits))

    def evaluate(self, differences: Tensor, traits: Tensor, *, trusting: bool) -> Evaluation:
        margin = self.signs * differences
        # φ/Φ through erfcx, which stays exact far into the tail.
        slope = math.sqrt(2 / math.pi) / torch.special.erfcx(-margin * math.sqrt(0.5))
        return Evaluation(torch.special.log_ndtr(margin)[:, 0], self.signs * slope, traits)
