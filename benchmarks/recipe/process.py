"""A simulated process in real units, and the truth about it that a study has to find."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.pareto import Array, Mask
from choicebo_engine import Objective, Settings, Space

Recipes = Mapping[str, NDArray[Any]]  # each setting's values, (n,)
Formula = Callable[[Recipes], Array]

# The search for a true optimum. More of each comes nearer to it, and takes longer.
SAMPLE = 4096
POPULATION = 64
GENERATIONS = 150
ROUNDING = 1e-6  # by which a recipe may miss a constraint


@dataclass(frozen=True, eq=False)
class Process:
    name: str
    space: Space
    criteria: Formula  # (n, criteria): what a judge looks at, and higher is better
    overall: Callable[[Array], Array]  # the liking of parts with these criteria
    _: KW_ONLY
    fails: Callable[[Recipes], Mask] = lambda x: np.zeros(count(x), bool)  # no part comes out
    gauges: Sequence[tuple[Objective, Formula]] = field(default=())
    today: Settings | None = None
    held_out: bool = False  # never tune on these

    def liking(self, x: Recipes) -> Array:
        return self.overall(self.criteria(x))

    def readings(self, x: Recipes) -> dict[str, Array]:
        return {objective.name: read(x) for objective, read in self.gauges}

    def within_limits(self, x: Recipes) -> Mask:
        kept = np.ones(count(x), bool)
        for objective, read in self.gauges:
            kept &= [objective.allows(reading) for reading in read(x)]
        return kept

    def keeps_constraints(self, x: Recipes) -> Mask:
        kept = np.ones(count(x), bool)
        for constraint in self.space.constraints:
            total = sum(weight * x[name] for name, weight in constraint.coefficients.items())
            kept &= (total >= constraint.lower - ROUNDING) & (total <= constraint.upper + ROUNDING)
        return kept

    def feasible(self, x: Recipes) -> Mask:
        return self.keeps_constraints(x) & self.within_limits(x) & ~self.fails(x)

    def worth(self, x: Recipes) -> Array:
        """The liking, or the worst there is for a recipe that fails or breaks a limit."""
        return np.where(self.feasible(x), self.liking(x), self._likings.min())

    def regret(self, recipe: Settings) -> float:
        """Zero for the best recipe, and one for the median of the feasible space."""
        return float((self.best - self.worth(columns([recipe]))[0]) / (self.best - self.median))

    @cached_property
    def best(self) -> float:
        return float(self.worth(columns(self.space.decode(self.summit[None])))[0])

    @cached_property
    def summit(self) -> Array:
        """The best recipe, encoded."""
        return _fittest(self.space, self.worth)

    @cached_property
    def median(self) -> float:
        return float(np.median(self._likings))

    @cached_property
    def deviation(self) -> float:
        """Of the liking over the feasible space: the unit of a judge's noise."""
        return float(self._likings.std())

    @cached_property
    def range(self) -> tuple[float, float]:
        return float(self._likings.min()), self.best

    @cached_property
    def _likings(self) -> Array:
        x = columns(self.space.decode(_sample(self.space)))
        return np.asarray(self.liking(x)[self.feasible(x)])


def columns(recipes: Sequence[Settings]) -> Recipes:
    return {name: np.array([recipe[name] for recipe in recipes]) for name in recipes[0]}


def count(x: Recipes) -> int:
    return len(next(iter(x.values())))


def highest(space: Space, formula: Formula) -> float:
    return float(formula(columns(space.decode(_fittest(space, formula)[None])))[0])


def _fittest(space: Space, formula: Formula) -> Array:
    """By differential evolution, whose moves keep a mixture's total.

    The formula must itself be low where a constraint is broken.
    """
    rng = np.random.default_rng(0)
    points = _sample(space)
    values = formula(columns(space.decode(points)))
    fittest = np.argsort(-values)[:POPULATION]
    points, values = points[fittest], values[fittest]
    for _ in range(GENERATIONS):
        a, b = points[rng.integers(POPULATION, size=(2, POPULATION))]
        leaders = points[rng.choice(np.argsort(-values)[: POPULATION // 8], POPULATION)]
        stride = rng.uniform(0.3, 0.9, (POPULATION, 1))
        children = np.clip(points + stride * (leaders - points + a - b), 0, 1)
        reached = formula(columns(space.decode(children)))
        better = reached > values
        points[better], values[better] = children[better], reached[better]
    return np.asarray(points[values.argmax()])


def _sample(space: Space) -> Array:
    return space.region().sample(SAMPLE, np.random.default_rng(0))
