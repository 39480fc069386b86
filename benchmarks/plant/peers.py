"""BoTorch's `PairwiseGP` with EUBO, at work in the same plant as choicebo.

It knows nothing of constraints or failed runs, so the search for its acquisition's maximum keeps
the constraints, knows the gauges' limits exactly, and avoids points whose nearest run failed.
"""

import contextlib
from collections.abc import Callable, Sequence
from itertools import combinations
from typing import Self

import numpy as np
import torch
from botorch.acquisition.preference import AnalyticExpectedUtilityOfBestOption
from botorch.models.model import Model
from botorch.models.pairwise_gp import PairwiseGP, PairwiseLaplaceMarginalLogLikelihood
from botorch.optim.fit import fit_gpytorch_mll_scipy
from linear_operator.utils.errors import NanError, NotPSDError
from scipy.spatial.distance import cdist
from torch import Tensor

from benchmarks.pareto import Array, Mask
from benchmarks.plant.simulation import PARTS_A_DAY, Plant
from benchmarks.recipe.process import columns
from choicebo_engine import Settings

# The search: a pool over the whole space, then narrowing clouds around the best points so far.
# More of each finds a slightly better point, in proportionate time.
POOL = 256
CLOUD = 96
WIDTHS = (0.15, 0.06, 0.02)
ELITE = 4
# Each fit goes on from the one before, so a few steps keep it near its optimum.
FIT_STEPS = 10
CONTENDERS = 5  # a new part is compared with this many of the parts that are believed best

Score = Callable[[Tensor], Tensor]  # (n, 1, columns) -> (n,)


class Pairwise:
    """Makes the `start` recipes and then its own, and has put `asked[k]` questions after day k.

    It hears the answers about each part before it proposes the next, which choicebo does not.
    """

    def __init__(self, plant: Plant, start: Sequence[Settings], asked: Sequence[int]) -> None:
        self.plant, self._start, self._asked = plant, start, asked
        self._rng = np.random.default_rng([plant.seed, 3])
        self._region = plant.process.space.region()
        self._learnt: dict[str, Tensor] = {}
        self._leaders = [0]  # the parts that were made, with the one believed best first

    def run(self, parts: int) -> Self:
        plant = self.plant
        while plant.parts < parts:
            for left in range(PARTS_A_DAY, 0, -1):
                plant.make([self._propose()])
                self._compare(round((self._asked[plant.day] - plant.questions) / left))
            plant.day += 1
        return self

    def conclusions(self) -> tuple[Settings, Settings]:
        """The best by the posterior mean: anywhere, and among the parts that were made."""
        model = self._ranked(self._fit())
        anywhere = self._maximise(lambda x: model.posterior(x).mean.flatten())
        best, made = self._region.decode(np.vstack([anywhere, self.points[self._leaders[0]]]))
        return best, made

    @property
    def points(self) -> Array:
        return self.plant.study.points()

    @property
    def duels(self) -> list[tuple[int, int]]:
        """Every (winner, loser) that the rankings imply."""
        orders = ([part for [part] in answer.ranked] for answer in self.plant.study.choices)
        return [duel for order in orders for duel in combinations(order, 2)]

    def _propose(self) -> Settings:
        model = self._ranked(self._fit()) if self.duels else None
        if self.plant.parts < len(self._start):
            return self._start[self.plant.parts]
        if model is None:
            return self._region.decode(self._region.design(1, self.points, self._rng))[0]
        return self._region.decode(self._maximise(self._acquisition(model)))[0]

    def _compare(self, questions: int) -> None:
        """Sets of three: the new part with the leader first, and then with other contenders."""
        new = [part for part in self.plant.study.made() if part not in self._leaders]
        for question in range(questions):
            fixed = new + self._leaders[:1] if question == 0 else new
            others = self._rng.permutation(self._leaders[:CONTENDERS]).tolist()
            self.plant.answer([list(dict.fromkeys(fixed + others))[:3]])
        self._leaders += new

    def _fit(self) -> Model:
        model = PairwiseGP(torch.tensor(self.points), torch.tensor(self.duels))
        mll = PairwiseLaplaceMarginalLogLikelihood(model.likelihood, model)
        mll.load_state_dict(self._learnt, strict=False)
        with contextlib.suppress(NanError, NotPSDError):  # it then keeps its last kernel
            fit_gpytorch_mll_scipy(mll.train(), options={"maxiter": FIT_STEPS})
            self._learnt = {name: value.detach().clone() for name, value in mll.named_parameters()}
        mll.load_state_dict(self._learnt, strict=False)
        return mll.eval().model

    def _acquisition(self, model: Model) -> Score:
        leader = torch.tensor(self.points[self._leaders[:1]])
        return AnalyticExpectedUtilityOfBestOption(model, previous_winner=leader)

    def _within_limits(self, points: Array) -> Mask:
        process = self.plant.process
        if not process.gauges:
            return np.ones(len(points), bool)
        return process.within_limits(columns(self._region.decode(points)))

    @torch.no_grad()
    def _ranked(self, model: Model) -> Model:
        made = self.plant.study.made()
        points = self.points[made]
        means = model.posterior(torch.tensor(points)).mean.flatten().numpy()
        self._leaders = [made[i] for i in np.lexsort((-means, ~self._within_limits(points)))]
        return model

    @torch.no_grad()
    def _maximise(self, score: Score) -> Array:
        tried = self.points

        def scored(points: Array) -> Array:
            runs = np.isin(cdist(points, tried).argmin(1), self._leaders)
            values = score(torch.tensor(points)[:, None]).numpy()
            return np.where(runs & self._within_limits(points), values, -np.inf)

        def cloud(centres: Array, width: float) -> Array:
            return self._region.snap(self._rng.normal(self._rng.choice(centres, CLOUD), width))

        near = cloud(tried[self._leaders[:ELITE]], WIDTHS[1])
        pool = np.vstack([self._region.sample(POOL, self._rng), near])
        values = scored(pool)
        for width in WIDTHS:
            more = cloud(pool[np.argsort(-values)[:ELITE]], width)
            pool, values = np.vstack([pool, more]), np.concatenate([values, scored(more)])
        return pool[np.argsort(-values)[:1]]
