"""The whitened basis of a fit: the parts' values are u = m + F z, with z standard normal a priori.

With few parts the basis is the parts themselves, F is the Cholesky factor of their covariance, and
nothing is approximated. With many it is a fixed number of inducing values, so that time and memory
grow linearly. Nothing else in the fit knows which.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import pad

from choicebo_engine.inference.kernel import JITTER, Features, Kernel, Terms

# Past this many parts the basis is inducing points. A dense step costs the cube of the parts.
DENSE_PARTS = 300
# More inducing points follow a rough utility better, at a quadratic cost. The basis also holds the
# shifts of up to half as many batches.
INDUCING_POINTS = 128


class Runs(NamedTuple):
    """When parts were made: (parts,) each."""

    batches: Tensor  # equal for parts that were made together
    ages: Tensor  # the share of the study's runs that came after each one's batch

    @property
    def differ(self) -> bool:
        """Whether there are two batches. With one, its shift is confounded with the mean."""
        return bool((self.batches != self.batches[:1]).any())

    def covariance(self, other: "Runs", amplitudes: Terms[Tensor]) -> Tensor:
        """Drift is a random walk back from the newest batch, so recipes are valued as of now."""
        together = self.batches[:, None] == other.batches
        shared = torch.minimum(self.ages[:, None], other.ages)
        return amplitudes.batch.square() * together + amplitudes.drift.square() * shared

    def at(self, rows: Tensor) -> "Runs":
        return Runs(self.batches[rows], self.ages[rows])


class Prior(NamedTuple):
    covariances: tuple[Tensor, ...]  # within the basis and, if it is not the parts, from it to them
    root: Tensor  # the Cholesky factor of the first
    features: Tensor  # F: (..., parts, basis)
    mean: Tensor  # m: (..., parts, 1)


@dataclass(frozen=True)
class Basis:
    """Inducing values are the shifts of the largest batches, and then the values of some recipes.

    They leave each part's luck to the noise of its observations.
    """

    kernel: Kernel
    parts: Tensor  # (parts, columns)
    runs: Runs
    inducing: Tensor | None

    @classmethod
    def over(
        cls, kernel: Kernel, parts: Tensor, runs: Runs, *, sparse: bool | None = None
    ) -> "Basis":
        if sparse is None:
            sparse = len(parts) > DENSE_PARTS
        return cls(kernel, parts, runs, _inducing_points(parts) if sparse else None)

    @property
    def points(self) -> Tensor:
        return self.parts if self.inducing is None else self.inducing

    @cached_property
    def trends(self) -> Tensor:
        return self.kernel.trends(self.parts)

    def prior(self, parameters: Tensor, tails: Tensor) -> "Prior":
        """If `parameters` require a gradient, the result's covariances and mean carry it."""
        process = self.kernel.given(parameters)
        points = process.at(self.points)
        covariance, own = points.covariance(points), process.amplitudes
        extra = JITTER * covariance.diagonal(dim1=-2, dim2=-1).detach()
        if self.inducing is None:
            extra = extra + own.luck[..., 0].square() * tails
            covariance = covariance + self.runs.covariance(self.runs, own) * self.runs.differ
            covariance = covariance + extra.diag_embed()
            root = torch.linalg.cholesky(covariance.detach())
            return Prior((covariance,), root, root, points.mean)
        batches, recipes = self._largest_batches, len(self.inducing)
        covariance = torch.cat(
            [
                pad(batches.covariance(batches, own), (0, recipes)),
                pad(covariance + extra.diag_embed(), (len(batches.ages), 0)),
            ],
            -2,
        )
        parts = process.at(self.parts)
        cross = torch.cat([batches.covariance(self.runs, own), points.covariance(parts)], -2)
        root = torch.linalg.cholesky(covariance.detach())
        features = torch.linalg.solve_triangular(root, cross.detach(), upper=False).mT
        return Prior((covariance, cross), root, features, parts.mean)

    @cached_property
    def batched(self) -> float:
        """The share of the parts whose batch's shift is in the basis."""
        if self.inducing is None:
            return float(self.runs.differ)
        return float(torch.isin(self.runs.batches, self._largest_batches.batches).double().mean())

    @cached_property
    def _largest_batches(self) -> Runs:
        _, rows, sizes = self.runs.batches.unique(return_inverse=True, return_counts=True)
        members = torch.zeros_like(sizes).scatter_reduce(0, rows, torch.arange(len(rows)), "amax")
        largest = sizes.argsort(stable=True)[-len(self.points) // 2 :]
        return self.runs.at(members[largest[(sizes[largest] > 1) & self.runs.differ]])


def whiten(recipes: Features, basis: Features, root: Tensor) -> Tensor:
    """The features of recipes, (..., basis, recipes). No batch bears on a recipe's value."""
    cross = basis.covariance(recipes)
    if batches := root.shape[-1] - cross.shape[-2]:
        cross = pad(cross, (0, 0, batches, 0))
    features: Tensor = torch.linalg.solve_triangular(root, cross, upper=False)
    return features


def _inducing_points(parts: Tensor) -> Tensor:
    """Half follow the parts, which gather near the front. The rest fill the widest gaps."""
    stride = -(-2 * len(parts) // INDUCING_POINTS)
    chosen = list(parts[::stride].unique(dim=0))
    distance = torch.cdist(parts, torch.stack(chosen)).amin(1)
    while len(chosen) < INDUCING_POINTS and distance.max() > 1e-6:
        chosen.append(parts[distance.argmax()])
        distance = torch.minimum(distance, (parts - chosen[-1]).norm(dim=1))
    return torch.stack(chosen)
