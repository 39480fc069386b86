"""An objective that is a formula of the settings, in the form of a posterior's sample paths."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from choicebo_engine.likelihood.gauge import GaugeLikelihood
from choicebo_engine.space import Expression, Space

# The step of the finite differences, as a share of each range.
_STEP = 1e-6


@dataclass(frozen=True)
class ExactPaths:
    """All samples are equal. Where the formula is undefined, they are at the scale's centre."""

    space: Space
    formula: Expression
    scale: GaugeLikelihood
    samples: int

    def __call__(self, points: Tensor) -> Tensor:
        fixed = points.detach()
        values = self._values(fixed)
        if points.requires_grad:
            nudged = self._values(fixed[:, None] + _STEP * torch.eye(points.shape[1]))
            values = values + ((nudged - values[:, None]) / _STEP * (points - fixed)).sum(1)
        return values.float()[None, :, None].repeat(1, 1, self.samples)

    def including(self, points: Tensor, generator: torch.Generator) -> "ExactPaths":
        return self

    def _values(self, points: Tensor) -> Tensor:
        values = self.space.evaluate(self.formula, points.flatten(0, -2).numpy())
        scaled = self.scale.scaled(torch.from_numpy(np.array(values))).nan_to_num(0.0)
        return scaled.clamp(-1e9, 1e9).view(points.shape[:-1])
