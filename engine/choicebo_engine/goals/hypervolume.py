"""Hypervolume by random scalarisation (Golovin and Zhang, ICML 2020), in every sample at once.

The volume under a front is the mean, over directions from the reference point, of how far the front
reaches in that direction, to the power of the dimension. That costs the same for any dimension.
"""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

# Directions over all samples together. More resolve finer gaps in the front, at a cost in time.
DIRECTIONS = 1024
# The reference point lies beyond the front's worst values by a number of gaps, which varies over
# the samples between these. Near favours the middle of the front, and far its ends.
MARGINS = (2.0, 30.0)
# A gap is the spacing of this many parts spread over the front, as a share of its range.
FRONT_PARTS = 20
# One unit of the judge's noise is added, because a front of one point has no range.
LEAST_MARGIN = 1.0


@dataclass(frozen=True)
class Front:
    """What the parts so far have reached, in each sample. Higher is better."""

    values: Tensor  # (objectives, parts, samples)
    within: Tensor  # (parts, samples): whether the part keeps the measured limits

    def members(self) -> Tensor:
        """Which parts keep the limits with no other such part beating them: (parts, samples)."""
        values = self.values.detach().masked_fill(~self.within, -1e30).numpy()
        if len(values) == 1:
            return self.within & torch.from_numpy(values[0] == values[0].max(0, initial=-np.inf))
        # NumPy compares several times faster than torch, and no threshold calls for differences.
        no_worse = values[0, :, None] >= values[0]
        for objective in values[1:]:
            no_worse &= objective[:, None] >= objective
        return self.within & torch.from_numpy(~(no_worse > no_worse.swapaxes(0, 1)).any(0))

    def rows(self, rows: Tensor) -> "Front":
        return Front(self.values[:, rows], self.within[rows])

    def plus(self, other: "Front") -> "Front":
        return Front(
            torch.cat([self.values, other.values], 1), torch.cat([self.within, other.within])
        )


@dataclass(frozen=True)
class Hypervolume:
    reference: Tensor  # (objectives, 1, samples, 1)
    slopes: Tensor  # (objectives, 1, samples, directions)
    reached: Tensor  # (samples, directions)

    @classmethod
    def of(cls, front: Front, generator: torch.Generator) -> "Hypervolume":
        objectives, _, samples = front.values.shape
        members = front.members()
        members |= ~members.any(0)  # nothing keeps the limits yet
        worst = front.values.masked_fill(~members, torch.inf).amin(1)
        best = front.values.masked_fill(~members, -torch.inf).amax(1)
        low, high = (gaps * FRONT_PARTS ** (-1 / max(1, objectives - 1)) for gaps in MARGINS)
        margin = low * (high / low) ** torch.rand(samples, generator=generator)
        reference = worst - margin * (best - worst) - LEAST_MARGIN
        slopes = 1 / (_directions(objectives, samples, generator) * (best - reference)[..., None])
        empty = cls(reference[:, None, :, None], slopes[:, None], torch.zeros(()))
        return replace(empty, reached=empty.volumes(front).amax(0))

    def reach(self, values: Tensor) -> Tensor:
        """How far each point reaches in each direction: (points, samples, directions)."""
        offsets = values[..., None] - self.reference
        reach = offsets[0] * self.slopes[0]
        for i in range(1, len(values)):
            reach = torch.minimum(reach, offsets[i] * self.slopes[i])
        return reach

    def volumes(self, front: Front) -> Tensor:
        """Each part's own volume in each direction."""
        return self.reach(front.values).clamp(min=0) ** len(front.values) * front.within[..., None]

    def log_gain(self, values: Tensor, within: Tensor) -> Tensor:
        """The log of the mean share that each point adds to the front."""
        reach = self.reach(values)
        gain = (reach.clamp(min=0) ** len(values)).sub_(self.reached).relu_().mean(-1)
        # Where no sample gains anything, the nearest miss still gives the search a slope.
        nearest = reach[..., 0] - self.reached[:, 0] ** (1 / len(values))
        gain = gain + 1e-9 * torch.sigmoid(nearest)
        held = self.reached.mean().clamp(min=1e-3)
        return ((gain * within).mean(-1) / held + 1e-30).log()


def _directions(objectives: int, samples: int, generator: torch.Generator) -> Tensor:
    """Unit vectors spread evenly over the positive orthant: (objectives, samples, each)."""
    if objectives == 1:
        return torch.ones(1, samples, 1)
    each = max(1, DIRECTIONS // samples)
    shift = torch.rand(objectives, generator=generator)
    uniform = (torch.quasirandom.SobolEngine(objectives).draw(samples * each) + shift) % 1
    half_normal = torch.special.ndtri(0.5 + 0.4999 * uniform).clamp(min=1e-4)
    directions: Tensor = (half_normal / half_normal.norm(dim=1, keepdim=True)).T
    return directions.reshape(objectives, samples, each)
