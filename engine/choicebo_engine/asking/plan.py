"""The parts of one Ask, as they are decided."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import cycle, islice

import numpy as np

from choicebo_engine.proposals.moves import Walk
from choicebo_engine.space import Region, Settings
from choicebo_engine.space.axes import Array
from choicebo_engine.space.regions.region import SAME_STEPPED
from choicebo_engine.study import Candidate, Status, Study


@dataclass(frozen=True)
class Plan:
    """`study` ends with the `new` parts, which are pending and belong to `batch`."""

    study: Study
    region: Region
    batch: str
    new: tuple[Settings, ...] = ()

    @cached_property
    def walk(self) -> Walk:
        """For the next part. A batch that has begun keeps its per-batch settings."""
        names = tuple(p.name for p in self.study.space.parameters if p.per_batch)
        begun = {name: run[name] for run in self._mates for name in names if name in run}
        return replace(Walk.of(self.study, self.region.holding(begun)), per_batch=names)

    def with_points(self, points: Array) -> "Plan":
        """A recipe that is made again has the very settings that it had, to the last digit."""
        if not len(points):
            return self
        recipes, known = self.region.decode(points), self.study.points()
        shared = dict(self.walk.region.held)
        for row, point in enumerate(points):
            for part in np.flatnonzero(np.abs(known - point).max(1) < SAME_STEPPED)[:1]:
                recipes[row] = {**self.study.candidates[part].settings, **self.region.context}
            for name in recipes[row].keys() & self.walk.per_batch:
                recipes[row][name] = shared.setdefault(name, recipes[row][name])
        return self.with_recipes(recipes)

    def filled_up(self, count: int) -> "Plan":
        """With the batch's recipes over again, until it has `count` new parts."""
        failed = [self.study.candidates[i].settings for i in self.study.having(Status.FAILED)]
        again = [recipe for recipe in self._mates if recipe not in failed]
        again = again[-1:] if self.study.space.limits_moves else again
        return self.with_recipes([*islice(cycle(again), count - len(self.new))])

    def staying_at(self, recipe: Settings, count: int) -> "Plan":
        """With `count` more runs, which reach the recipe within the largest moves and repeat it.

        They take the nearest recipe that the study and the batch's per-batch settings allow.
        """
        walk, space = self.walk, self.study.space
        runs, shared = list[Settings](), dict(walk.region.held)
        is_shared = all(recipe.get(name, value) == value for name, value in shared.items())
        if not (is_shared and space.without_catalogue.allows(recipe)):
            nearest = walk.region.decode(walk.region.snap(space.encode([recipe])))
            recipe = [*nearest, *self._mates[-1:], recipe][0]
        for run in (*walk.runs_before(recipe), recipe):
            if any(shared.setdefault(n, run[n]) != run[n] for n in walk.per_batch if n in run):
                break
            runs.append(run)
        return self.with_recipes([*runs, *runs[-1:] * count][:count])

    def with_recipes(self, recipes: Sequence[Settings]) -> "Plan":
        parts = (Candidate(settings, Status.PENDING, batch=self.batch) for settings in recipes)
        study = replace(self.study, candidates=(*self.study.candidates, *parts))
        return replace(self, study=study, new=(*self.new, *recipes))

    @cached_property
    def _mates(self) -> list[Settings]:
        parts = (part for part in self.study.candidates if part.batch == self.batch)
        kept = (part for part in parts if part.status is not Status.ABANDONED)
        return [{**part.settings, **self.region.context} for part in kept]
