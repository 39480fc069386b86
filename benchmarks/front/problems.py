"""Simulated processes: settings in the unit cube give true objectives, and higher is better."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from botorch.test_functions.base import BaseTestProblem, MultiObjectiveTestProblem
from botorch.test_functions.multi_objective import DTLZ2, ZDT1, ZDT3, BraninCurrin, VehicleSafety
from scipy.stats import qmc

from benchmarks.pareto import Array, Mask, hypervolume

# The search for an unknown front. More of either comes nearer to it, and takes longer.
FRONT_SIZE = 4000
FRONT_ROUNDS = 300


@dataclass(frozen=True)
class Problem:
    name: str
    inputs: int
    objectives: Callable[[Array], Array]  # (n, inputs) -> (n, utilities)
    reference: tuple[float, ...]
    known_hypervolume: float | None = None
    fails: Callable[[Array], Mask] = lambda x: np.zeros(len(x), bool)  # where no part comes out

    @property
    def utilities(self) -> int:
        return len(self.reference)

    def regret(self, points: Array) -> float:
        """The share of the best possible hypervolume that these settings miss."""
        reached = hypervolume(
            self.objectives(points)[~self.fails(points)], np.array(self.reference)
        )
        return 1 - reached / self.best_hypervolume

    @cached_property
    def best_hypervolume(self) -> float:
        return self.known_hypervolume or hypervolume(
            self.objectives(self.dense_front), np.array(self.reference)
        )

    @cached_property
    def spread(self) -> Array:
        """Each objective's standard deviation over the cube: the unit of every simulated noise."""
        return np.asarray(self.objectives(sobol(self.inputs, 1024, seed=0)).std(0))

    @cached_property
    def dense_front(self) -> Array:
        """Settings along the best front: each is evolved for its own Chebyshev scalarisation."""
        rng = np.random.default_rng(0)
        weights = 1 / rng.dirichlet(np.full(self.utilities, 0.7), FRONT_SIZE).clip(1e-4)
        points = sobol(self.inputs, FRONT_SIZE, seed=0)
        values = self.objectives(points)
        for width in np.geomspace(0.3, 0.001, FRONT_ROUNDS):
            moves = rng.normal(0, width, points.shape) * (rng.random(points.shape) < 0.5)
            children = np.clip(points + moves, 0, 1)
            points = np.vstack([points, children])
            values = np.vstack([values, self.objectives(children)])
            shortfall = (values.max(0) - values) / np.ptp(values[:FRONT_SIZE], axis=0)
            own = np.arange(FRONT_SIZE)[:, None]
            rivals = np.hstack(
                [own, own + FRONT_SIZE, rng.integers(len(points), size=(FRONT_SIZE, 8))]
            )
            cost = (shortfall[rivals] * weights[:, None]).max(-1) + 1e-6 * shortfall[rivals].sum(-1)
            winners = rivals[own[:, 0], cost.argmin(1)]
            points, values = points[winners], values[winners]
        return points


def sobol(inputs: int, count: int, *, seed: int) -> Array:
    points = qmc.Sobol(inputs, rng=seed).random_base2(int(np.ceil(np.log2(count))))
    return np.asarray(points[:count])


def from_botorch(function: BaseTestProblem) -> Callable[[Array], Array]:
    """One of BoTorch's problems, which are minimised over their own bounds."""
    low, high = function.get_buffer("bounds")

    def objectives(x: Array) -> Array:
        return np.asarray(-function.evaluate_true(low + (high - low) * torch.tensor(x)).numpy())

    return objectives


def _published(name: str, function: MultiObjectiveTestProblem) -> Problem:
    reference = tuple((-function.get_buffer("ref_point")).tolist())
    return Problem(name, function.dim, from_botorch(function), reference, function.max_hv)


def _ridge(x: Array) -> Array:
    """The first input trades one objective for the other. The rest must follow it on a curve."""
    lead = x[:, :1]
    crest = np.array([0.35, 0.65, 0.3, 0.7]) + 0.18 * np.sin(5 * lead + np.arange(4))
    off_crest = (x[:, 1:] - crest) ** 2 @ np.array([8.0, 5.0, 3.0, 1.0])
    return np.asarray(
        np.exp(-(np.abs((lead - [0.25, 0.7]) / 0.4) ** 1.5)) / (1 + off_crest[:, None])
    )


def _peaks(inputs: int, count: int, *, decay: float, seed: int) -> Callable[[Array], Array]:
    """One skewed, tilted and heavy-tailed peak for each objective, none in the cube's centre.

    Each input matters `decay` times as much as the one before it.
    """
    rng = np.random.default_rng(seed)
    middle = 0.5 + rng.choice([-1, 1], inputs) * rng.uniform(0.08, 0.2, inputs)
    summits = middle + rng.permuted(np.tile(np.linspace(-0.15, 0.15, count), (inputs, 1)), axis=1).T
    tilts = np.eye(inputs) + rng.normal(0, 0.3 / np.sqrt(inputs), (count, inputs, inputs))
    skews = rng.uniform(-0.4, 0.4, (count, inputs))
    weights = 3 * decay ** np.arange(inputs)

    def objectives(x: Array) -> Array:
        offsets = np.einsum("nki,kij->nkj", (x[:, None] - summits) * weights, tilts)
        return np.asarray(1 / (1 + ((offsets + skews * np.abs(offsets)) ** 2).sum(-1)))

    return objectives


PROBLEMS = {
    problem.name: problem
    for problem in (
        _published("BraninCurrin", BraninCurrin()),
        Problem("ZDT1", 4, from_botorch(ZDT1(dim=4)), (-1.1, -2.0), 1.1 * 2 - 1 / 3),
        _published("VehicleSafety", VehicleSafety()),
        _published("DTLZ2", DTLZ2(dim=6)),
        Problem("Ridge", 5, _ridge, (0.0, 0.0)),
        Problem("Peaks", 5, _peaks(5, 3, decay=0.9, seed=2), (0.0, 0.0, 0.0)),
        Problem("ZDT3", 4, from_botorch(ZDT3(dim=4)), (-1.1, -2.0)),
    )
}
