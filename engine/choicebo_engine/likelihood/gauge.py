"""The likelihood of a gauge's readings."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import torch
from torch import Tensor

from choicebo_engine.inference.basis import DENSE_PARTS
from choicebo_engine.inference.edges import Edges
from choicebo_engine.inference.interface import Evaluation
from choicebo_engine.outliers.readings import Expected

# Readings are scaled to this standard deviation, so that the utilities' priors suit them too.
READING_SPREAD = 10.0
# The least that a gauge's noise is believed to be, on that scale.
_LEAST_NOISE = 0.1
# A wild reading counts as this many standard deviations from what the others expect. More draws the
# search sooner to an extreme that is true, and further after one that is not.
WILD_PULL = 2.0


@dataclass(frozen=True)
class GaugeLikelihood:
    """Readings with Gaussian noise, whose variance is the one nuisance parameter.

    A part is read once, so the gauge's noise is confounded with the part's luck. A dense fit leaves
    both to the kernel's luck term. A mistyped reading is winsorised before the scale is taken,
    because even a t distribution cannot absorb an error of a thousandfold.
    """

    edges: Edges
    readings: Tensor
    centre: float
    unit: float
    wild: tuple[int, ...]  # the parts whose readings are not taken at their word

    nuisance_names = ("variance",)

    @classmethod
    def of(
        cls,
        readings: dict[int, float],
        wild: Mapping[int, Expected] | None = None,
        room: float = 0.0,
    ) -> "GaugeLikelihood":
        """`wild` is what `outliers.readings.wild_readings` finds.

        Equal readings have no spread to scale by, and take the `room` to their nearest limit.
        """
        readings = readings | {
            part: mean + math.copysign(WILD_PULL * deviation, readings[part] - mean)
            for part, (mean, deviation) in (wild or {}).items()
        }
        values = torch.tensor(list(readings.values()), dtype=torch.float64)
        size = float(values.abs().max()) or 1.0  # divided out first, so that no square overflows
        spread, mean = torch.std_mean(values / size, correction=0)
        centre, unit = size * float(mean), (size * float(spread) or room or size) / READING_SPREAD
        edges = Edges.to_ground(torch.tensor(list(readings)))
        scaled = (values / unit - centre / unit).float()
        return cls(edges, scaled, centre, unit, tuple(sorted(wild or ())))

    def scaled(self, values: Tensor) -> Tensor:
        return values / self.unit - self.centre / self.unit

    def unscaled(self, values: Tensor) -> Tensor:
        return self.centre + self.unit * values

    def initial_nuisance(self) -> Tensor:
        return torch.tensor([1.0 if self._is_noisy else _LEAST_NOISE**2])

    def log_prior(self, nuisance: Tensor) -> Tensor:
        return nuisance.new_zeros(len(nuisance))

    def evaluate(self, differences: Tensor, nuisance: Tensor, *, without_slips: bool) -> Evaluation:
        error = self.readings[:, None, None, None] - differences
        squared = error[:, 0].square()
        log_probability = -0.5 * (squared / nuisance + (2 * math.pi * nuisance).log())
        variance = squared.mean((0, 2)).clamp(min=_LEAST_NOISE**2)
        return Evaluation(
            log_probability, error / nuisance, variance[:, None] if self._is_noisy else nuisance
        )

    @property
    def _is_noisy(self) -> bool:
        return len(self.edges) > DENSE_PARTS
