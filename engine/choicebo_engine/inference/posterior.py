"""The Gaussian that a fit stands for. Tensors lead with (restarts, outputs).

Restarts are independent fits. Their utilities are not aligned, so average probabilities and
scores over restarts, and never utilities.
"""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import torch
from torch import Tensor

from choicebo_engine.inference.basis import Basis, Prior, Runs, whiten
from choicebo_engine.inference.departures import Audience, Departures
from choicebo_engine.inference.edges import Edges
from choicebo_engine.inference.kernel import (
    AMPLITUDES,
    LUCK_FREEDOM,
    Features,
    Kernel,
    Process,
    Terms,
)


@dataclass(frozen=True)
class State:
    """All that a fit learns. Each edge has a Gaussian site, exp(shift · δ − ½ precision · δ²)."""

    parameters: Tensor  # the kernel's: (restarts, outputs, any)
    precision: Tensor  # (restarts, outputs, edges)
    shift: Tensor
    nuisance: Tensor  # the likelihood's: (restarts, any)
    departures: Tensor  # their log scales: (restarts, outputs, trends), or none with one group
    tails: Tensor  # a factor on the variance of each part's luck: (restarts, outputs, parts)

    @property
    def restarts(self) -> int:
        return self.parameters.shape[0]

    @property
    def outputs(self) -> int:
        return self.parameters.shape[1]

    def select(self, restarts: Tensor | slice) -> "State":
        return State(*(getattr(self, field.name)[restarts] for field in fields(self)))

    def with_outputs(self, outputs: list[int]) -> "State":
        names = (field.name for field in fields(self) if field.name != "nuisance")
        return replace(self, **{name: getattr(self, name)[:, outputs] for name in names})

    def scaled(self, log_factor: Tensor) -> "State":
        """The same posterior and prior, with each output multiplied by a factor."""
        log_factor = log_factor[..., None]
        geometry, amplitudes = self.parameters.tensor_split([-AMPLITUDES], -1)
        return State(
            torch.cat([geometry, amplitudes + log_factor], -1),
            self.precision * (-2 * log_factor).exp(),
            self.shift * (-log_factor).exp(),
            self.nuisance,
            self.departures + log_factor,
            self.tails,
        )

    @classmethod
    def join(cls, *states: "State") -> "State":
        return cls(*(torch.cat([getattr(s, field.name) for s in states]) for field in fields(cls)))


@dataclass(frozen=True)
class Posterior:
    """q(z) = N(A⁻¹b, A⁻¹), where A = I + FᵀΛF and b = Fᵀη sum up the sites.

    With groups, Λ and η are what is left once their departures are integrated out. Values are then
    those that a mix of groups sees: that of `shares`, which starts even.
    """

    basis: Basis
    edges: Edges
    state: State
    root: Tensor  # the Cholesky factor of the prior covariance at the basis
    features: Tensor  # F: (..., parts, basis)
    offset: Tensor  # m, the prior mean: (..., parts, 1)
    weighted: Tensor  # ΛF
    net_shift: Tensor  # η, the sites' shifts less Λm: (..., parts, 1)
    factor: Tensor  # the Cholesky factor of A
    mean: Tensor  # (..., basis, 1)
    departures: Departures | None
    shares: Tensor  # of the groups

    @classmethod
    def of(
        cls, basis: Basis, edges: Edges, state: State, prior: Prior | None = None
    ) -> "Posterior":
        _, root, features, offset = prior or basis.prior(state.parameters, state.tails)
        offset = offset.detach()
        expected = edges.differences(offset[..., 0].movedim(-1, 0)).movedim(0, -1)
        weighted = edges.laplacian_times(state.precision, features)
        shift = state.shift - state.precision * expected
        net_shift, departures = edges.net(shift)[..., None], None
        if edges.groups is not None:
            departures, lost_weight, lost_shift = Departures.of(
                edges, basis.trends, features, state.departures, state.precision, shift
            )
            weighted, net_shift = weighted - lost_weight, net_shift - lost_shift
        precision = features.mT @ weighted
        precision.diagonal(dim1=-2, dim2=-1).add_(1)
        factor = torch.linalg.cholesky(precision)
        half = torch.linalg.solve_triangular(factor, features.mT @ net_shift, upper=False)
        mean = torch.linalg.solve_triangular(factor.mT, half, upper=True)
        solved = root, features, offset, weighted, net_shift, factor, mean
        even = torch.full((edges.group_count,), 1 / edges.group_count, dtype=torch.float64)
        return cls(basis, edges, state, *solved, departures, even)

    @classmethod
    def of_nothing(cls, kernel: Kernel, outputs: int, nuisance: Tensor) -> "Posterior":
        """The prior."""
        nothing, sites = torch.zeros(0, dtype=torch.long), torch.zeros(1, outputs, 0).double()
        parameters, tails = kernel.prior.mean.expand(1, outputs, -1), sites.new_ones(1, outputs, 1)
        state = State(parameters, sites, sites, nuisance, sites, tails)
        runs = Runs(torch.zeros(1), torch.zeros(1).double())
        basis = Basis.over(kernel, (kernel.low + kernel.span / 2)[None], runs)
        return cls.of(basis, Edges(torch.tensor([0]), nothing, nothing), state)

    def select(self, restarts: Tensor | slice) -> "Posterior":
        prior = Prior((), self.root[restarts], self.features[restarts], self.offset[restarts])
        selected = Posterior.of(self.basis, self.edges, self.state.select(restarts), prior)
        return replace(selected, shares=self.shares)

    def seen_by(self, group: int) -> "Posterior":
        return replace(self, shares=torch.eye(len(self.shares), dtype=torch.float64)[group])

    def draw(self, samples: int, generator: torch.Generator) -> Tensor:
        """An even number of antithetic samples of z: (..., basis, samples)."""
        noise = torch.randn(*self.mean.shape[:-1], samples // 2, generator=generator).double()
        spread = torch.linalg.solve_triangular(self.factor.mT, noise, upper=True)
        return self.mean + torch.cat([spread, -spread], -1)

    def values(self, weights: Tensor, rows: Tensor | slice = slice(None)) -> Tensor:
        """Of the parts in `rows`, given z: (..., parts, samples)."""
        values = self.offset[..., rows, :] + self.features[..., rows, :] @ weights
        if (audience := self._audience) is None:
            return values
        return values + self.basis.trends[rows] @ (audience.mean + audience.slope @ weights)

    def differences(self, samples: int, generator: torch.Generator) -> Tensor:
        """Samples of what each edge sees: (edges, outputs, restarts, samples), in float32."""

        def along(edges: Edges, values: Tensor) -> Tensor:
            return edges.differences(values.permute(2, 1, 0, 3).float().contiguous())

        weights = self.draw(samples, generator)
        delta = along(self.edges, self.offset + self.features @ weights)
        if self.departures is not None:
            own = self.basis.trends @ self.departures.draw(weights, generator)
            delta += along(self.edges.by_group, own.flatten(2, 3))
        return delta

    def of_parts(self, rows: Tensor, groups: Tensor) -> tuple[Tensor, Tensor]:
        """The mean and covariance within each of (sets, members), as each set's group sees it."""
        features, offset = self.features[:, :, rows], self.offset[:, :, rows]
        own: Tensor | float = 0.0
        if self.departures is not None:
            trends, audience = self.basis.trends[rows], self.departures.for_groups(groups)
            features, offset = features + trends @ audience.slope, offset + trends @ audience.mean
            own = trends @ audience.covariance @ trends.mT
        mean, spread = (
            (features.flatten(2, 3) @ matrix).unflatten(2, rows.shape)
            for matrix in (self.mean, self.spread)
        )
        return (offset + mean)[..., 0], spread @ spread.mT + own

    @cached_property
    def spread(self) -> Tensor:
        """A square root of the covariance A⁻¹."""
        identity = torch.eye(self.factor.shape[-1], dtype=torch.float64)
        root: Tensor = torch.linalg.solve_triangular(self.factor.mT, identity, upper=True)
        return root

    def divergence(self) -> Tensor:
        """KL(q ‖ prior) for each restart."""
        terms = self.spread.square().sum(-1) + self.mean[..., 0].square() - 1
        shared = (0.5 * terms + self.factor.diagonal(dim1=-2, dim2=-1).log()).sum((1, 2))
        if self.departures is None:
            return shared
        return shared + self.departures.divergence(self.mean, self.spread).sum(1)

    def gradient_by_covariances(self) -> tuple[Tensor, ...]:
        """The ELBO's gradient by each of `Prior.covariances`.

        At the optimal sites it equals the gradient of ½ bᵀA⁻¹b − ½ log|A|.
        """

        def unwhiten(matrix: Tensor) -> Tensor:
            solved: Tensor = torch.linalg.solve_triangular(self.root.mT, matrix, upper=True)
            return solved

        covariance = self.spread @ self.spread.mT
        surprise = self.mean @ self.mean.mT + covariance - torch.eye(covariance.shape[-1])
        within = 0.5 * unwhiten(unwhiten(surprise).mT)
        if self.basis.inducing is None:
            return (within,)
        residual = self.gradient_by_offset()
        return -within, unwhiten(self.mean @ residual.mT - covariance @ self.weighted.mT)

    def gradient_by_offset(self) -> Tensor:
        return self.net_shift - self.weighted @ self.mean

    @cached_property
    def process(self) -> Process:
        return self.basis.kernel.given(self.state.parameters)

    @cached_property
    def at_basis(self) -> Features:
        return self.process.at(self.basis.points)

    def at(self, sets: Tensor, *, as_parts: bool = False) -> tuple[Tensor, Tensor]:
        """The joint mean and covariance within each of (sets, members, columns).

        Their shapes are (..., sets, members) and (..., sets, members, members). They are of
        recipes or, `as_parts`, of single parts: the very part if a recipe was made just once, since
        that is the one that a judge would be shown, and otherwise a fresh one.
        """
        recipes = self.process.at(sets.flatten(0, 1))
        features, each = whiten(recipes, self.at_basis, self.root), recipes.in_sets(sets.shape[1])
        mean, prior = recipes.mean[..., 0], each.covariance(each)
        if as_parts and self.basis.inducing is None:
            same = torch.cdist(sets.flatten(0, 1), self.basis.parts, p=torch.inf) == 0
            once = (same.sum(1) == 1).view(sets.shape[:2])
            once &= (torch.cdist(sets, sets, p=torch.inf) == 0).sum(-1) == 1
            rows = same[once.flatten()].int().argmax(1)
            features[..., once.flatten()] = self.features[..., rows, :].mT
            made = features.mT.unflatten(-2, sets.shape[:2])
            fresh = prior + self.variances.luck[..., None, None, None] * torch.eye(sets.shape[1])
            prior = torch.where(once[..., None] | once[:, None], made @ made.mT, fresh)
        known = features.mT.unflatten(-2, sets.shape[:2])
        if (audience := self._audience) is not None:
            trends = self.basis.kernel.trends(sets)
            features = features + (trends.flatten(0, 1) @ audience.slope).mT
            mean = mean + (trends.flatten(0, 1) @ audience.mean)[..., 0]
            prior = prior + trends @ audience.covariance[:, :, None] @ trends.mT
        unknown = (features.mT @ self.spread).unflatten(-2, sets.shape[:2])
        mean = (mean + (self.mean.mT @ features)[..., 0, :]).unflatten(-1, sets.shape[:2])
        return mean, prior - known @ known.mT + unknown @ unknown.mT

    def expected(self, points: Tensor) -> Tensor:
        """The mean at recipes, (..., points), for less work than `at` takes."""
        kernel, recipes = self.basis.kernel, self.process.at(points)
        mean = recipes.mean + recipes.covariance(self.at_basis) @ self._coefficients
        if (audience := self._audience) is not None:
            mean = mean + kernel.trends(points) @ (audience.mean + audience.slope @ self.mean)
        return mean[..., 0]

    def relative(self, points: Tensor) -> tuple[Tensor, Tensor]:
        """The mean and standard deviation at recipes, measured from the average of the parts.

        Choices say nothing of a utility's level, so its plain variance would be mostly that.
        """
        kernel, recipes = self.basis.kernel, self.process.at(points)
        features = whiten(recipes, self.at_basis, self.root)
        variance = (recipes.variance - features.square().sum(-2)).clamp(min=0)
        features = features - self.features.mean(-2)[..., None]
        mean = recipes.mean[..., 0] - self.offset.mean(-2)
        if (audience := self._audience) is not None:
            trends = kernel.trends(points) - self.basis.trends.mean(0)
            features = features + (trends @ audience.slope).mT
            mean = mean + (trends @ audience.mean)[..., 0]
            variance = variance + (trends @ audience.covariance * trends).sum(-1)
        variance = variance + (self.spread.mT @ features).square().sum(-2)
        return mean + (self.mean.mT @ features)[..., 0, :], variance.sqrt()

    @cached_property
    def _coefficients(self) -> Tensor:
        solved: Tensor = torch.linalg.solve_triangular(self.root.mT, self.mean, upper=True)
        return solved[..., -len(self.basis.points) :, :]

    @cached_property
    def _audience(self) -> Audience | None:
        return self.departures.averaged(self.shares) if self.departures else None

    @property
    def variances(self) -> Terms[Tensor]:
        """Each term's variance, (restarts, outputs). It is zero if the basis lacks the term."""
        terms = Terms(*(a[..., 0, 0].square() for a in self.process.amplitudes))
        squares = (LUCK_FREEDOM + 1) * self.state.tails - LUCK_FREEDOM
        squares = squares.clamp(max=3 * LUCK_FREEDOM).mean(-1)  # capped, so no outlier dominates
        return terms._replace(
            batch=terms.batch * self.basis.batched,
            drift=terms.drift * self.basis.runs.ages.max() * (self.basis.batched > 0),
            luck=terms.luck * squares * (self.basis.inducing is None),
        )
