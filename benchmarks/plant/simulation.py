"""A study in a plant, where parts scatter, days differ, tools wear and today's recipe is tuned.

run = Plant(tuned(PROCESSES["Laser"], 0.2, seed=100), NOISES["days"], seed=100).run(33)
"""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr

import choicebo_engine as engine
from benchmarks.pareto import Array
from benchmarks.recipe.process import Formula, Process, Recipes, columns
from benchmarks.recipe.simulation import Ranker, Simulation
from choicebo_engine import Candidate, Objective, Ranking, Role, Settings, Status

PARTS_A_DAY = 4
# A gauge's scatter, shift and wear are this share of the liking's, each in its own deviations.
GAUGE_SHARE = 0.5


@dataclass(frozen=True)
class Noise:
    """In standard deviations of the liking over the feasible space."""

    look: float = 0.25  # each time that the judge looks at a part
    part: float = 0.0
    day: float = 0.0
    wear: float = 0.0  # lost each day

    @property
    def pair_judge(self) -> Ranker:
        """The judge of blind pairs, whose two fresh parts are of one day."""
        return Ranker(float(np.hypot(self.look, self.part)))


NOISES = {
    "clean": Noise(),
    "scatter": Noise(part=0.25),
    "days": Noise(part=0.25, day=0.5, wear=0.04),
}


def tuned(process: Process, regret: float, *, seed: int) -> Process:
    """With today's recipe at this regret, on the way from the best to a random poor recipe."""
    space, summit = process.space, process.summit
    ordered = np.array([space.parameters[position].ordered for position in space.columns])

    def recipe(share: float, poor: Array) -> Settings:
        return space.decode((summit + share * ordered * (poor - summit))[None])[0]

    def excess(share: float, poor: Array) -> float:
        return process.regret(recipe(share, poor)) - regret

    today = recipe(0, summit)
    for poor in space.region().sample(256, np.random.default_rng(seed)) if regret else ():
        if excess(1, poor) > 0 and abs(excess(share := brentq(excess, 0, 1, (poor,)), poor)) < 0.01:
            today = recipe(share, poor)
            break
    return _changed(process, today=today)


def with_binding_limit(process: Process, *, seed: int) -> Process:
    """Adds a gauge that falls on the way from today's recipe to the best, with a limit between.

    Today's recipe lies about as far inside the limit as a plant would leave it.
    """
    assert process.today is not None
    space = process.space
    [today] = space.encode([process.today])
    slope = (today - process.summit) / np.linalg.norm(today - process.summit)

    def strength(x: Recipes) -> Array:
        recipes = [dict(zip(x, values, strict=True)) for values in zip(*x.values(), strict=True)]
        return np.asarray(40 + 10 * (space.encode(recipes) - process.summit) @ slope)

    limit = 40 + 10 * (today - process.summit) @ slope * np.random.default_rng(seed).uniform(0, 0.5)
    return _changed(process, gauges=[(Objective("strength", at_least=float(limit)), strength)])


class Plant(Simulation):
    """Today's recipe is made on the first day, and each day has one Ask."""

    def __init__(self, process: Process, noise: Noise, *, seed: int, **options: object) -> None:
        self.noise = noise
        self.day = 0
        self._likings: list[float] = []  # of each part, in deviations
        self._days = np.random.default_rng([seed, 1]).normal(size=(1000, 1 + len(process.gauges)))
        sample = columns(
            process.space.decode(process.space.region().sample(256, np.random.default_rng(0)))
        )
        self._spreads = [GAUGE_SHARE * float(read(sample).std()) for _, read in process.gauges]
        super().__init__(process, seed=seed, judge=noise.pair_judge, **options)

    def run(self, parts: int) -> Self:
        while self.parts < parts:
            start = time.process_time()
            proposal = engine.ask(
                self.study,
                count=min(PARTS_A_DAY, parts - self.parts),
                batch=self._batch,
                seed=100_000 * self.seed + self.parts,
                checkpoint=self.checkpoint,
            )
            self.seconds.append(time.process_time() - start)
            self.checkpoint = proposal.checkpoint
            self.make(proposal.settings, proposal.roles)
            made, first = self.study.candidates, self.parts - proposal.held
            held = (replace(part, held=True) for part in made[first:])
            self.study = replace(self.study, candidates=(*made[:first], *held))
            self.answer(proposal.comparisons)
            self.day += 1
        return self

    def make(self, recipes: Sequence[Settings], roles: Sequence[Role] = ()) -> None:
        process, noise, made = self.process, self.noise, []
        for recipe, role in zip(recipes, roles or [Role.SEARCH] * len(recipes), strict=True):
            x, luck = columns([recipe]), self._rng.normal(size=self._days.shape[1])
            errors = noise.part * luck + noise.day * self._days[self.day] - noise.wear * self.day
            self._likings.append(float(process.liking(x)[0]) / process.deviation + errors[0])
            readings = {
                objective.name: float(read(x)[0] + spread * error)
                for (objective, read), spread, error in zip(
                    process.gauges, self._spreads, errors[1:], strict=True
                )
            }
            status, readings = (
                (Status.FAILED, {}) if process.fails(x)[0] else (Status.MADE, readings)
            )
            made.append(Candidate(recipe, status, readings, role, batch=self._batch))
        self._add(made)

    def answer(self, comparisons: Iterable[Sequence[int]]) -> None:
        for asked in comparisons:
            shown = tuple(i for i in asked if self.study.candidates[i].status is Status.MADE)
            if len(shown) > 1:
                seen = self._rng.normal([self._likings[i] for i in shown], self.noise.look)
                ranking = Ranking(shown, tuple((shown[i],) for i in np.argsort(-seen)))
                self.study = replace(self.study, choices=(*self.study.choices, ranking))

    def scrap(self, x: Recipes) -> Array:
        """The true share of fresh parts, over many days at today's wear, that break a limit."""
        kept, noise = 1.0, self.noise
        for (objective, read), spread in zip(self.process.gauges, self._spreads, strict=True):
            mean = read(x) - spread * noise.wear * self.day
            deviation = spread * np.hypot(noise.part, noise.day) + 1e-12
            low = -np.inf if objective.at_least is None else objective.at_least
            high = np.inf if objective.at_most is None else objective.at_most
            kept = kept * (ndtr((high - mean) / deviation) - ndtr((low - mean) / deviation))
        return np.asarray(1 - kept)

    @property
    def _batch(self) -> str:
        return f"day {self.day + 1}"


def _changed(
    process: Process, **changes: Settings | Sequence[tuple[Objective, Formula]]
) -> Process:
    """Regret stays on the scale of the process as it was, which also saves a search."""
    changed = replace(process, **changes)
    vars(changed).update({name: getattr(process, name) for name in ("summit", "best", "_likings")})
    return changed
