"""BoTorch's optimisers: one that sees forced pairwise answers, and one that sees the numbers."""

import contextlib

import numpy as np
import torch
from botorch.acquisition.acquisition import AcquisitionFunction
from botorch.acquisition.multi_objective.logei import qLogNoisyExpectedHypervolumeImprovement
from botorch.acquisition.preference import AnalyticExpectedUtilityOfBestOption
from botorch.exceptions.errors import ModelFittingError
from botorch.fit import fit_gpytorch_mll
from botorch.models.gp_regression import SingleTaskGP
from botorch.models.pairwise_gp import PairwiseGP, PairwiseLaplaceMarginalLogLikelihood
from botorch.optim.optimize import optimize_acqf
from botorch.sampling.normal import SobolQMCNormalSampler
from gpytorch.mlls import ExactMarginalLogLikelihood

from benchmarks.front.problems import Problem
from benchmarks.pareto import Array, forced_winner

# The search for a proposal. More of each finds a slightly better one, in proportionate time.
RESTARTS = 4
RAW_SAMPLES = 256
ITERATIONS = 50
POSTERIOR_SAMPLES = 16  # quasi-random, and each needs its own box decomposition

PAIRS_FOR_EACH_PART = 5  # as many questions as choicebo asks at most


def fit_pairwise(points: Array, duels: list[tuple[int, int]]) -> PairwiseGP:
    """`PairwiseGP` with its default priors, fitted to (winner, loser) positions."""
    model = PairwiseGP(torch.tensor(points), torch.tensor(duels))
    with contextlib.suppress(ModelFittingError):  # it then keeps its starting kernel
        fit_gpytorch_mll(PairwiseLaplaceMarginalLogLikelihood(model.likelihood, model))
    return model.eval()


class PairwiseSearch:
    """`PairwiseGP` with EUBO, making one part at a time and asking about pairs."""

    def __init__(self, problem: Problem, initial: Array, seed: int) -> None:
        self.problem = problem
        self.points = initial
        self.duels: list[tuple[int, int]] = []
        self._rng = np.random.default_rng(seed)
        self._leader = 0
        for part in range(len(initial)):
            self._compare(part, (part + 1) % len(initial))

    def propose(self) -> Array:
        """The settings that make the best pair with the part that is believed best."""
        model = fit_pairwise(self.points, self.duels)
        points = torch.tensor(self.points)
        self._leader = int(model(points).mean.argmax())
        eubo = AnalyticExpectedUtilityOfBestOption(model, previous_winner=points[[self._leader]])
        return _maximise(eubo, self.problem.inputs)

    def add(self, point: Array) -> None:
        """Make the part, and pair it with the leader and with other parts drawn at random."""
        part = len(self.points)
        self.points = np.vstack([self.points, point])
        others = np.delete(np.arange(part), self._leader)
        drawn = self._rng.choice(others, PAIRS_FOR_EACH_PART - 1, replace=False)
        for partner in (self._leader, *drawn.tolist()):
            self._compare(part, partner)

    def _compare(self, a: int, b: int) -> None:
        values = self.problem.objectives(self.points[[a, b]])
        self.duels.append((b, a) if forced_winner(values, self._rng) else (a, b))


def oracle_proposal(problem: Problem, points: Array) -> Array:
    """qLogNEHVI's next settings, given the true objectives and the true reference point."""
    x = torch.tensor(points)
    model = SingleTaskGP(x, torch.tensor(problem.objectives(points)))
    with contextlib.suppress(ModelFittingError):
        fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
    improvement = qLogNoisyExpectedHypervolumeImprovement(
        model,
        ref_point=list(problem.reference),
        X_baseline=x,
        prune_baseline=True,
        sampler=SobolQMCNormalSampler(torch.Size([POSTERIOR_SAMPLES])),
    )
    return _maximise(improvement, problem.inputs)


def _maximise(acquisition: AcquisitionFunction, inputs: int) -> Array:
    best, _ = optimize_acqf(
        acquisition,
        torch.tensor([[0.0] * inputs, [1.0] * inputs], dtype=torch.float64),
        q=1,
        num_restarts=RESTARTS,
        raw_samples=RAW_SAMPLES,
        options={"maxiter": ITERATIONS},
        retry_on_optimization_warning=False,
    )
    return np.asarray(best.detach().numpy())
