"""Simulated judges, from careful to very noisy, and the processes that they judge."""

from dataclasses import dataclass, field

import numpy as np

from benchmarks.front.problems import PROBLEMS
from benchmarks.front.simulation import unit_space
from benchmarks.pareto import Array, non_dominated
from benchmarks.recipe.process import Process, Recipes, columns
from benchmarks.recipe.processes import PROCESSES
from benchmarks.recipe.simulation import Chooser, Ranker
from choicebo_engine import Choice, Ranking

# Each judge's noise at a look, in standard deviations over the space, and share of random answers.
JUDGES = {
    "careful": (0.15, 0.0),
    "careless": (0.15, 0.15),
    "noisy": (0.5, 0.0),
    "very-noisy": (1.0, 0.0),
}
BOWL = Process(
    "Bowl",
    unit_space(2),
    lambda x: -((x["x0"] - 0.3) ** 2 + (x["x1"] - 0.6) ** 2)[:, None],
    lambda criteria: criteria[:, 0],
)


def _front(name: str) -> Process:
    problem = PROBLEMS[name]
    space = unit_space(problem.inputs)
    return Process(
        name,
        space,
        lambda x: problem.objectives(np.column_stack([x[p.name] for p in space.parameters])),
        lambda criteria: criteria.sum(1),
    )


ALL_PROCESSES = {p.name: p for p in (BOWL, _front("BraninCurrin"), _front("Ridge"))} | PROCESSES


@dataclass(frozen=True)
class SlippingRanker(Ranker):
    slip_rate: float
    slipped: list[bool] = field(default_factory=list)  # for each answer given

    def answer(
        self, process: Process, shown: tuple[int, ...], x: Recipes, rng: np.random.Generator
    ) -> Ranking:
        self.slipped.append(rng.random() < self.slip_rate)
        if self.slipped[-1]:
            return Ranking(shown, tuple((part,) for part in rng.permutation(shown).tolist()))
        return super().answer(process, shown, x, rng)


@dataclass(frozen=True)
class SlippingChooser(Chooser):
    noise: Array  # on each criterion
    slip_rate: float
    slipped: list[bool] = field(default_factory=list)

    def answer(
        self, process: Process, shown: tuple[int, ...], x: Recipes, rng: np.random.Generator
    ) -> Choice:
        self.slipped.append(rng.random() < self.slip_rate)
        chosen = non_dominated(rng.normal(process.criteria(x), self.noise))
        if self.slipped[-1]:
            chosen = rng.integers(1, 2 ** len(shown)) >> np.arange(len(shown)) & 1 > 0
        return Choice(shown, tuple(np.compress(chosen, shown).tolist()))


def judge_for(process: Process, aim: str, name: str) -> SlippingRanker | SlippingChooser:
    """One who ranks for one recipe, and one who names the unbeaten parts for a front."""
    noise, slip_rate = JUDGES[name]
    if aim == "one":
        return SlippingRanker(noise, slip_rate)
    return SlippingChooser(noise * typical_criteria(process).std(0), slip_rate)


def typical_criteria(process: Process) -> Array:
    """Of recipes spread over the space."""
    points = process.space.region().sample(1024, np.random.default_rng(0))
    return process.criteria(columns(process.space.decode(points)))
