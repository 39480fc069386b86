"""A whole study after one recipe, with a simulated process and a simulated judge.

run = Simulation(PROCESSES["Laser"], seed=100, judge=NOISY).run(20)
run.regret(), run.run(30).conclusion(), run.questions
"""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.special import ndtr

import choicebo_engine as engine
from benchmarks.pareto import Array, non_dominated
from benchmarks.recipe.process import Process, Recipes, columns
from choicebo_engine import Candidate, Choice, Options, Ranking, Role, Settings, Status, Study


@dataclass(frozen=True)
class Ranker:
    """Orders the parts by their liking, seen with fresh Gaussian noise at each look."""

    noise: float  # in standard deviations of the liking

    def look(self, process: Process, x: Recipes, rng: np.random.Generator) -> Array:
        return np.asarray(rng.normal(process.liking(x), self.noise * process.deviation))

    def answer(
        self, process: Process, shown: tuple[int, ...], x: Recipes, rng: np.random.Generator
    ) -> Ranking:
        return Ranking(shown, tuple((shown[i],) for i in np.argsort(-self.look(process, x, rng))))

    def share_won(self, process: Process, x: Recipes, rival: Recipes) -> Array:
        """Of blind pairs of fresh parts. A run that fails loses its pair."""
        lead = (process.liking(x) - process.liking(rival)) / process.deviation
        return np.where(process.fails(x), 0.0, ndtr(lead / (self.noise * np.sqrt(2))))


@dataclass(frozen=True)
class Chooser:
    """Names the parts that nothing else shown beats on every criterion, without error."""

    def answer(
        self, process: Process, shown: tuple[int, ...], x: Recipes, rng: np.random.Generator
    ) -> Choice:
        unbeaten = np.flatnonzero(non_dominated(process.criteria(x)))
        return Choice(shown, tuple(shown[i] for i in unbeaten))


Judge = Ranker | Chooser
CAREFUL, NOISY = Ranker(0.15), Ranker(0.5)


class Simulation:
    """Today's recipe, if the process has one, is the first part and the study's reference."""

    def __init__(
        self,
        process: Process,
        *,
        seed: int,
        judge: Judge = CAREFUL,
        favour: str | None = None,
        remarker: Callable[[Study, range], Study] = lambda study, parts: study,
        **options: Any,
    ) -> None:
        self.process = process
        self.seed = seed
        self.judge = judge
        self._remarker = remarker
        self.checkpoint = b""
        self.seconds: list[float] = []  # of each Ask
        self._rng = np.random.default_rng(seed)
        self.study = Study(
            process.space,
            options=Options(**{"aim": "one", **options}),
            objectives=tuple(objective for objective, _ in process.gauges),
            favour=favour,
        )
        if process.today:
            self.make([process.space.clean(process.today)])
            self.study = replace(self.study, reference=0)

    @property
    def parts(self) -> int:
        """Failed runs and today's recipe count."""
        return len(self.study.candidates)

    @property
    def questions(self) -> int:
        return len(self.study.choices)

    def run(self, parts: int) -> Self:
        """Ask, make and judge until there are this many parts."""
        while self.parts < parts:
            start = time.process_time()
            proposal = engine.ask(
                self.study, seed=100_000 * self.seed + self.parts, checkpoint=self.checkpoint
            )
            self.seconds.append(time.process_time() - start)
            self.checkpoint = proposal.checkpoint
            self.make(proposal.settings, proposal.roles)
            self.answer(proposal.comparisons)
            if proposal.exhausted:
                break
        return self

    def make(self, recipes: Sequence[Settings], roles: Sequence[Role] = ()) -> None:
        made = []
        for recipe, role in zip(recipes, roles or [Role.SEARCH] * len(recipes), strict=True):
            x = columns([recipe])
            if self.process.fails(x)[0]:
                made.append(Candidate(recipe, Status.FAILED, role=role))
            else:
                readings = {name: float(r[0]) for name, r in self.process.readings(x).items()}
                made.append(Candidate(recipe, Status.MADE, readings, role))
        self._add(made)

    def _add(self, made: Sequence[Candidate]) -> None:
        study = replace(self.study, candidates=(*self.study.candidates, *made))
        self.study = self._remarker(study, range(self.parts, self.parts + len(made)))

    def answer(self, comparisons: Iterable[Sequence[int]]) -> None:
        """Have each set judged, less its failed parts, if at least two are left."""
        parts = self.study.candidates
        for asked in comparisons:
            shown = tuple(i for i in asked if parts[i].status is Status.MADE)
            if len(shown) > 1:
                x = columns([parts[i].settings for i in shown])
                answer = self.judge.answer(self.process, shown, x, self._rng)
                self.study = replace(self.study, choices=(*self.study.choices, answer))

    def conclusion(self) -> engine.Conclusion:
        return engine.conclude(self.study, seed=self.seed, checkpoint=self.checkpoint)

    def regret(self) -> float:
        """Of the concluded recipe."""
        return self.process.regret(self.conclusion().settings)
