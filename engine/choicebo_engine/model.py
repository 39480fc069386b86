"""ChoiceGP: the fitted model of a judge, which is also a BoTorch model."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import torch
from botorch.acquisition.objective import PosteriorTransform
from botorch.models.model import Model
from botorch.posteriors.gpytorch import GPyTorchPosterior
from gpytorch.distributions import MultitaskMultivariateNormal, MultivariateNormal
from torch import Tensor

from choicebo_engine.inference.kernel import JITTER, Kernel
from choicebo_engine.inference.posterior import Posterior
from choicebo_engine.inference.variational import Problem, elbo
from choicebo_engine.likelihood.judge import (
    SIMULATED_ANSWERS,
    answer_probabilities,
    chosen_probabilities,
    favourite_probabilities,
    members_of,
)
from choicebo_engine.likelihood.panel import Habits, PanelLikelihood
from choicebo_engine.likelihood.roster import ANYONE, MAX_TASTES, Roster
from choicebo_engine.results import Interval, Prediction
from choicebo_engine.space import Settings, Space

# The most sets whose covariances are held at once.
_SETS_AT_ONCE = 128
# In a prediction for a panel, each judge gets at least this many simulated answers.
_LEAST_ANSWERS = 128


class ChoiceGP(Model):
    """Make one with `choicebo_engine.learning.utilities.learn`.

    BoTorch sees the utilities of the best restart, as functions of `space.encode`d settings.
    `predict` averages over all restarts. They are the panel's, unless `seen_by` has named a judge.
    """

    def __init__(
        self,
        space: Space,
        problem: Problem | None,
        restarts: Posterior,
        *,
        judge: str | None = None,
    ) -> None:
        super().__init__()
        self.space = space
        self.problem = problem
        self.judge = judge
        if judge is None:
            slip_rates = Habits.of(restarts.state.nuisance).slip_rates.mean(0)
            self.restarts = replace(restarts, shares=self.roster.shares(slip_rates))
        else:
            self.restarts = restarts.seen_by(self.roster.groups[judge])

    @classmethod
    def prior(cls, space: Space, kernel: Kernel, utilities: int) -> "ChoiceGP":
        """The model before any choice."""
        nuisance = Habits.initial(1)._replace(threshold=torch.zeros(1)).packed()
        return cls(space, None, Posterior.of_nothing(kernel, utilities, nuisance))

    @property
    def num_outputs(self) -> int:
        return self.restarts.state.outputs

    @property
    def batch_shape(self) -> torch.Size:
        return torch.Size()

    @property
    def habits(self) -> Habits:
        return Habits.of(self.restarts.state.nuisance)

    @property
    def roster(self) -> Roster:
        likelihood = self.problem.likelihood if self.problem else None
        return likelihood.judges if isinstance(likelihood, PanelLikelihood) else ANYONE

    @property
    def judges(self) -> tuple[str, ...]:
        return self.roster.names

    @cached_property
    def pair_variances(self) -> Tensor:
        """The noise variance with which each taste sees a difference in liking: (restarts, tastes).

        It is one for a judge who compares parts. One who only scores them has their scores' noise.
        """
        roster, (slopes, variances) = self.roster, self.habits.scoring.unbind(-1)
        scorers = torch.tensor([name in roster.scorers for name in roster.names])
        sharpness = (slopes / (2 * variances).sqrt()).where(scorers, 1.0)
        return roster.by_taste(sharpness).clamp(min=1e-6) ** -2

    def seen_by(self, judge: str | None) -> "ChoiceGP":
        """The model of one judge. For a judge who has said nothing, it is the panel's."""
        if judge is None or judge not in self.judges:
            return self
        return ChoiceGP(self.space, self.problem, self.restarts, judge=judge)

    @cached_property
    def best_restart(self) -> Posterior:
        if self.problem is None or self.restarts.state.restarts == 1:
            return self.restarts
        elbos = elbo(self.problem, self.restarts, torch.Generator().manual_seed(0))
        return self.restarts.select(elbos.argmax()[None])

    def posterior(
        self,
        X: Tensor,
        output_indices: list[int] | None = None,
        observation_noise: bool | Tensor = False,
        posterior_transform: PosteriorTransform | None = None,
    ) -> GPyTorchPosterior:
        """With `observation_noise=True`, of single parts and not of their recipes."""
        restart, sets = self.best_restart, X.double().reshape(-1, *X.shape[-2:])
        mean, covariance = restart.at(sets)
        extra = JITTER * covariance.diagonal(dim1=-2, dim2=-1) + 1e-8
        if isinstance(observation_noise, Tensor):  # variances, (..., points, outputs)
            noise = observation_noise.double().expand(*X.shape[:-1], self.num_outputs)
            extra = extra + noise.reshape(*sets.shape[:2], -1).movedim(-1, 0)
        elif observation_noise:
            extra = extra + restart.variances.luck[..., None, None]
        covariance = covariance + extra.diag_embed()
        normals = [
            MultivariateNormal(
                mean[0, i].view(X.shape[:-1]).to(X), covariance[0, i].view(*X.shape[:-1], -1).to(X)
            )
            for i in output_indices or range(self.num_outputs)
        ]
        joint = normals[0]
        if len(normals) > 1:
            joint = MultitaskMultivariateNormal.from_independent_mvns(normals)
        posterior = GPyTorchPosterior(joint)
        return posterior if posterior_transform is None else posterior_transform(posterior, X=X)

    def predict(
        self, sets: Sequence[Sequence[Settings]], *, seed: int = 0
    ) -> tuple[Prediction, ...]:
        """What a judge would choose from parts made with each set's recipes."""
        generator = torch.Generator().manual_seed(seed)
        by_size = defaultdict(list)
        for k, members in enumerate(sets):
            by_size[len(members)].append(k)
        predictions: dict[int, Prediction] = {}
        for size, positions in by_size.items():
            for start in range(0, len(positions), _SETS_AT_ONCE):
                batch = positions[start : start + _SETS_AT_ONCE]
                points = torch.from_numpy(self.space.encode([s for k in batch for s in sets[k]]))
                predicted = self._predict(points.view(len(batch), size, -1), generator)
                predictions.update(zip(batch, predicted, strict=True))
        return tuple(predictions[k] for k in range(len(sets)))

    def _predict(self, sets: Tensor, generator: torch.Generator) -> list[Prediction]:
        size, weights = sets.shape[1], self.roster.weights
        if self.judge is not None:
            weights = torch.tensor([name == self.judge for name in self.judges]).double()
        voices = 1 if size == 1 else MAX_TASTES  # every judge chooses the only part
        weights, heard = weights.topk(min(int(weights.count_nonzero()), voices))
        answers = torch.zeros(len(sets), 2**size, dtype=torch.float64)
        for weight, judge in zip((weights / weights.sum()).tolist(), heard.tolist(), strict=True):
            samples = max(_LEAST_ANSWERS, round(weight * SIMULATED_ANSWERS))
            answers += weight * self._answers(sets, self.judges[judge], samples, generator)
        likeliest_probability, likeliest = answers.clamp(max=1).max(1)
        chosen, utilities = chosen_probabilities(answers), self._intervals(sets.flatten(0, 1))
        return [
            Prediction(
                tuple(chosen[k].tolist()),
                members_of(int(likeliest[k])),
                float(likeliest_probability[k]),
                tuple(utilities[k * size : (k + 1) * size]),
            )
            for k in range(len(sets))
        ]

    def _answers(
        self, sets: Tensor, judge: str, samples: int, generator: torch.Generator
    ) -> Tensor:
        """The distribution of one judge's answer to each set, slips included."""
        roster, habits = self.roster, self.habits
        mean, covariance = self.restarts.seen_by(roster.groups[judge]).at(sets, as_parts=True)
        ties, codes = judge not in roster.strict, torch.arange(2 ** sets.shape[1])
        if ties and self.num_outputs > 1:
            careful = answer_probabilities(
                mean, covariance, habits.threshold, generator, samples=samples
            )
        else:
            threshold = habits.threshold if ties else None
            careful = favourite_probabilities(
                mean, covariance, threshold, generator, samples=samples
            )
        possible = (codes > 0) & (ties | (codes & codes - 1 == 0))
        slips = float(habits.slip_rates[:, roster.positions[judge]].mean())
        return careful.lerp(possible.double() / possible.sum(), slips)

    def _intervals(self, points: Tensor) -> list[tuple[Interval, ...]]:
        mean, deviation = self.best_restart.relative(points)
        return [
            tuple(map(Interval.around, means, deviations))
            for means, deviations in zip(mean[0].T.tolist(), deviation[0].T.tolist(), strict=True)
        ]
