"""A whole study with a simulated process and simulated judges, driving the engine directly.

run = Simulation(PROBLEMS["ZDT1"], seed=0, judges=[Judge(slip_rate=0.1)]).run(60)
run.regret(), run.regret(run.recommended())
"""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

import choicebo_engine as engine
from benchmarks.front.problems import Problem, sobol
from benchmarks.pareto import Array, non_dominated
from choicebo_engine.results import Proposal
from choicebo_engine.space import Float, Settings, Space
from choicebo_engine.study import Candidate, Choice, Objective, Options, Status, Study

INITIAL_PARTS = 20
PARTS = 60


@dataclass(frozen=True)
class Judge:
    """Chooses the parts that nothing else shown beats."""

    name: str = ""
    slip_rate: float = 0.0  # the share of answers drawn evenly from all possible ones
    criteria: tuple[int, ...] | None = None  # the objectives that this judge sees, or all

    def choose(self, values: Array, rng: np.random.Generator) -> list[int]:
        if rng.random() < self.slip_rate:
            subset = int(rng.integers(1, 2 ** len(values)))
            return [member for member in range(len(values)) if subset >> member & 1]
        seen = values if self.criteria is None else values[:, self.criteria]
        return [int(member) for member in np.flatnonzero(non_dominated(seen))]


def unit_space(inputs: int) -> Space:
    return Space(tuple(Float(f"x{i}", 0.0, 1.0) for i in range(inputs)))


def settings_of(point: Array) -> Settings:
    return {f"x{i}": float(value) for i, value in enumerate(point)}


def linked_sets(parts: Sequence[int]) -> list[tuple[int, ...]]:
    """A ring of sets of three, in which each shares one part with the next."""
    return [tuple(parts[(i + j) % len(parts)] for j in range(3)) for i in range(0, len(parts), 2)]


class Simulation:
    """Starts from `initial` Sobol parts in linked sets, or with none from the engine's own design.

    Every judge answers every comparison. `noise` is how much two parts from one recipe differ, in
    units of `Problem.spread`, and `gauges` are the objectives whose values are reported. A `space`
    of the caller's own must name the problem's inputs x0, x1 and so on.
    """

    def __init__(
        self,
        problem: Problem,
        *,
        seed: int,
        options: Options = Options(),  # noqa: B008
        judges: Sequence[Judge] = (Judge(),),
        noise: float = 0.0,
        gauges: Sequence[int] = (),
        space: Space | None = None,
        context: Settings | None = None,
        initial: int = INITIAL_PARTS,
    ) -> None:
        self.problem = problem
        self.seed = seed
        self.context = context
        self.checkpoint = b""
        self.seconds: list[float] = []  # of each Ask
        self.points = np.empty((0, problem.inputs))
        self._values = np.empty((0, problem.utilities))
        self._judges = judges
        self._noise = noise
        self._gauges = {f"gauge{objective}": objective for objective in gauges}
        self._rng = np.random.default_rng(seed)
        self.study = Study(
            space or unit_space(problem.inputs),
            options=options,
            objectives=tuple(Objective(name, "maximize") for name in self._gauges),
        )
        if initial:
            design = sobol(problem.inputs, initial, seed=seed)
            self.make([{**settings_of(point), **(context or {})} for point in design])
            self.answer(linked_sets(self.study.made()))

    def run(self, parts: int = PARTS) -> "Simulation":
        """Ask, make and judge until there are this many parts, failed ones included."""
        while len(self.points) < parts:
            proposal = self._ask()
            self.make(proposal.settings)
            self.answer(proposal.comparisons)
            if proposal.exhausted:
                break
        return self

    def make(self, recipes: Sequence[Settings]) -> None:
        names = [f"x{i}" for i in range(self.problem.inputs)]
        points = np.array([[r[name] for name in names] for r in recipes], float).reshape(
            -1, len(names)
        )
        exact = self.problem.objectives(points)
        values = exact / self.problem.spread + self._rng.normal(0, self._noise, exact.shape)
        failures = self.problem.fails(points)
        made = tuple(
            Candidate(recipe, Status.FAILED)
            if failed
            else Candidate(recipe, Status.MADE, self._read(value))
            for recipe, value, failed in zip(recipes, values, failures, strict=True)
        )
        self.points = np.vstack([self.points, points])
        self._values = np.vstack([self._values, values])
        self.study = replace(self.study, candidates=self.study.candidates + made)

    def answer(self, comparisons: Iterable[Sequence[int]]) -> None:
        """Have each set judged, less its failed parts, if at least two are left."""
        parts = self.study.candidates
        sets = [tuple(i for i in asked if parts[i].status is Status.MADE) for asked in comparisons]
        choices = tuple(
            Choice(
                shown,
                tuple(shown[i] for i in judge.choose(self._values[list(shown)], self._rng)),
                judge.name,
            )
            for shown in sets
            if len(shown) > 1
            for judge in self._judges
        )
        self.study = replace(self.study, choices=self.study.choices + choices)

    def regret(self, parts: Iterable[int] | None = None) -> float:
        """Of these parts' recipes, or of all that were made, without the process's noise."""
        return self.problem.regret(self.points[self.study.made() if parts is None else list(parts)])

    def recommended(self) -> list[int]:
        best = engine.recommend(
            self.study, context=self.context, seed=self.seed, checkpoint=self.checkpoint
        )
        return [recommendation.candidate for recommendation in best]

    def utilities(self) -> int:
        """How many utilities the engine is working with."""
        probe = [[self.study.candidates[0].settings]]
        [prediction] = engine.predict(self.study, probe, seed=self.seed, checkpoint=self.checkpoint)
        return len(prediction.utilities[0])

    def _read(self, values: Array) -> dict[str, float]:
        return {name: float(values[objective]) for name, objective in self._gauges.items()}

    def _ask(self) -> Proposal:
        seed = 100_000 * self.seed + len(self.points)
        start = time.process_time()
        proposal = engine.ask(
            self.study, context=self.context, seed=seed, checkpoint=self.checkpoint
        )
        self.seconds.append(time.process_time() - start)
        self.checkpoint = proposal.checkpoint
        return proposal
