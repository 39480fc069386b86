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
        return self._with(recipes)

    def filled_up(self, count: int) -> "Plan":
        """With the batch's recipes over again, until it has `count` new parts."""
        again = self._mates[-1:] if self.study.space.limits_moves else self._mates
        return self._with([*islice(cycle(again), count - len(self.new))])

    def staying_at(self, recipe: Settings, count: int) -> "Plan":
        """With `count` runs that reach the recipe within the largest moves, and then repeat it.

        A batch has one value of a per-batch setting, so they may stop short of it.
        """
        runs, shared = list[Settings](), dict(self.walk.region.held)
        for run in (*Walk.of(self.study, self.region).runs_before(recipe), recipe):
            if any(shared.setdefault(n, run[n]) != run[n] for n in self.walk.per_batch if n in run):
                break
            runs.append(run)
        return self._with([*runs, *(runs or self._mates)[-1:] * count][:count])

    @cached_property
    def _mates(self) -> list[Settings]:
        parts = (part for part in self.study.candidates if part.batch == self.batch)
        kept = (part for part in parts if part.status not in (Status.ABANDONED, Status.FAILED))
        return [{**part.settings, **self.region.context} for part in kept]

    def _with(self, recipes: Sequence[Settings]) -> "Plan":
        parts = (Candidate(settings, Status.PENDING, batch=self.batch) for settings in recipes)
        study = replace(self.study, candidates=(*self.study.candidates, *parts))
        return replace(self, study=study, new=(*self.new, *recipes))
