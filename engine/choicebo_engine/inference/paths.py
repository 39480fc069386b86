"""Samples from a posterior that can be evaluated, and differentiated, at any settings."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch.nn.functional import pad

from choicebo_engine.inference.basis import whiten
from choicebo_engine.inference.kernel import JITTER, Features, Process
from choicebo_engine.inference.posterior import Posterior


@dataclass(frozen=True)
class Paths:
    """Values have the shape (outputs, points, samples), with the samples of all restarts in a row.

    They are exact for one new point at a time, jointly with the basis. What the basis leaves open
    is drawn once for all new points, so to draw some of them jointly, `including` them first.
    """

    process: Process
    basis: Features
    root: Tensor
    weights: Tensor  # (restarts, outputs, basis, samples)
    remainder: Tensor  # (restarts, outputs, 1, samples)
    departures: (
        Tensor | None
    )  # the weights of the trends: (restarts, outputs, groups, any, samples)
    departure: Tensor | None  # their average, for the posterior's mix of groups

    @classmethod
    def draw(cls, posterior: Posterior, samples: int, generator: torch.Generator) -> "Paths":
        """`samples` is for all restarts together."""
        weights = posterior.draw(samples // posterior.state.restarts, generator)
        remainder = _noise(weights, 1, generator)
        departures = departure = None
        if posterior.departures is not None:
            departures = posterior.departures.draw(weights, generator)
            departure = torch.einsum("g,rogts->rots", posterior.shares, departures)
        prior = posterior.process, posterior.at_basis, posterior.root
        return cls(*prior, weights, remainder, departures, departure)

    def __call__(self, points: Tensor) -> Tensor:
        """At recipes: without the noise of a single part."""
        recipes = self.process.at(points)
        features = whiten(recipes, self.basis, self.root)
        left = recipes.variance - features.square().sum(-2)
        known = recipes.mean + features.mT @ self.weights
        if self.departure is not None:
            known = known + self.process.kernel.trends(points) @ self.departure
        return in_a_row(known + left.clamp(min=1e-9).sqrt()[..., None] * self.remainder)

    def by_group(self, points: Tensor) -> Tensor:
        """What each group sees: (outputs, groups, points, samples)."""
        values = self(points)[:, None]
        if self.departures is None or self.departure is None:
            return values
        own = self.process.kernel.trends(points) @ (self.departures - self.departure[:, :, None])
        return values + torch.unflatten(in_a_row(own.flatten(2, 3)), 1, own.shape[2:4])

    def including(self, points: Tensor, generator: torch.Generator) -> "Paths":
        """The same paths, with `points` added to the basis."""
        if not len(points):
            return self
        recipes = self.process.at(points)
        features, prior = whiten(recipes, self.basis, self.root).mT, recipes.covariance(recipes)
        jitter = (JITTER * prior.diagonal(dim1=-2, dim2=-1)).diag_embed()
        corner = torch.linalg.cholesky(prior + jitter - features @ features.mT)
        return replace(
            self,
            basis=self.basis.plus(recipes),
            root=torch.cat(
                [pad(self.root, (0, len(points))), torch.cat([features, corner], -1)], -2
            ),
            weights=torch.cat([self.weights, _noise(self.weights, len(points), generator)], -2),
        )


def in_a_row(values: Tensor) -> Tensor:
    """From (restarts, outputs, points, samples) to (outputs, points, all samples), in float32."""
    return values.float().permute(1, 2, 0, 3).flatten(2)


def _noise(like: Tensor, rows: int, generator: torch.Generator) -> Tensor:
    half = torch.randn(*like.shape[:2], rows, like.shape[-1] // 2, generator=generator).double()
    return torch.cat([half, -half], -1)
