"""Where the next run may be: within the largest moves, and with its batch's per-batch settings."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from choicebo_engine.proposals.failures import Failures
from choicebo_engine.space import EmptySpaceError, Region, Settings
from choicebo_engine.space.axes import Array
from choicebo_engine.study import Status, Study

# A distance in moves is exact to this much.
_ROUNDING = 1e-9
# The most runs that may lie on the way to a recipe that is to be made again.
MAX_RUNS_BETWEEN = 20


@dataclass(frozen=True)
class Walk:
    """Runs in their order. `here` is the last, or `None` if no move is limited."""

    study: Study
    region: Region
    here: Settings | None
    has_failed: bool  # no run has worked since one failed
    per_batch: tuple[str, ...] = ()  # the settings that keep the first value that a run gives them

    @classmethod
    def of(cls, study: Study, region: Region) -> "Walk":
        if not study.space.limits_moves or (last := study.last_run()) is None:
            return cls(study, region, None, False)
        ended = study.runs()
        walk = cls(study, region, last.settings, last.status is Status.FAILED)
        if last.status is Status.PENDING and ended:
            has_failed = study.candidates[ended[-1]].status is Status.FAILED
            return replace(walk, has_failed=has_failed and walk._is_astray())
        return walk

    def to(self, settings: Settings) -> "Walk":
        fixed = {name: settings[name] for name in self.unset if name in settings}
        walk = replace(self, region=self.region.holding(fixed))
        if not self.study.space.limits_moves:
            return walk
        walk = replace(walk, here=settings)
        return replace(walk, has_failed=self.has_failed and walk._is_astray())

    @property
    def unset(self) -> list[str]:
        return [name for name in self.per_batch if name not in self.region.held]

    @cached_property
    def reach(self) -> Region:
        """What the next run may be."""
        return self.region if self.here is None else self.region.after(self.here)

    @cached_property
    def retreat(self) -> Array | None:
        """After a failed run, the nearest recipe that worked, as (1, columns)."""
        if not self.has_failed or not len(self._worked):
            return None
        apart = self.moves_to(self._worked) + np.linalg.norm(self._worked - self._point, axis=1)
        return self._worked[[apart.argmin()]]

    def moves_to(self, points: Array) -> Array:
        return self.study.space.moves(points, self._point)[:, 0]

    def detour(self, points: Array, goal: Array) -> Array:
        """In moves, how far each point falls short of a useful step toward `goal`.

        That is a whole move nearer, or half the way if that is less.
        """
        distance = float(self.moves_to(goal)[0])
        left = self.study.space.moves(points, goal)[:, 0]
        return (left - max(distance - 1, distance / 2) - _ROUNDING).clip(0)

    def settle(self, best: Array, taken: Array, rng: np.random.Generator) -> Array:
        """`best`, the pick among the untried points in reach, or a recipe to repeat in its place.

        On a grid the way back from a failure, or on to anything untried, may lead through recipes
        that were run before. No row means that nothing untried can be reached.
        """
        if self.here is None or (len(best) and self.retreat is None):
            return best
        if self.retreat is not None and len(best):
            back = self.reach.snap(self.retreat)
            points = np.concatenate([best, back, self._point])
            left = self.study.space.moves(points, self.retreat)[:, 0]
            return best if left[0] < left[-1] or left[1] >= left[0] else back
        if len(self.region.design(1, taken, rng)):
            failed = Failures.of(self.study).failed
            for route in self._routes(self.region.untaken(self.region.snap(taken), failed)):
                [end] = self.region.decode(route[-1:])
                if len(self.to(end).reach.design(1, taken, rng)):
                    return self.reach.snap(route[:1])
        return best

    def runs_before(self, goal: Settings) -> list[Settings]:
        """The fewest runs that bring `goal` within a move: straight there, or by earlier runs."""
        target = self.study.space.encode([goal])
        if self.here is None or (distance := float(self.moves_to(target)[0])) <= 1 + _ROUNDING:
            return []
        # A grid or a constraint shortens some steps, so the line is also cut into more of them.
        cuts = range(math.ceil(min(distance, MAX_RUNS_BETWEEN) - _ROUNDING), MAX_RUNS_BETWEEN + 2)
        space, failures = self.study.space, Failures.of(self.study)
        lines = [space.between(self.here, goal, np.arange(1, n) / n) for n in cuts]
        stones = self.region.snap(np.concatenate([*lines, self._worked]))
        stones = self.region.untaken(stones, failures.failed)
        for allowed in (stones[failures.clearance(stones) == 1], stones):
            for route in self._routes(allowed):
                if (
                    len(route) <= MAX_RUNS_BETWEEN
                    and space.moves(route[-1:], target) <= 1 + _ROUNDING
                ):
                    return list(self.region.decode(route))
        raise EmptySpaceError(
            "max_move",
            "no allowed settings could be found that lead to the recipe that is wanted"
            f" within {MAX_RUNS_BETWEEN} runs; raise max_move",
        )

    @cached_property
    def _point(self) -> Array:
        assert self.here is not None
        return self.study.space.encode([{**self.here, **self.region.context}])

    @cached_property
    def _worked(self) -> Array:
        parts = (self.study.candidates[i] for i in self.study.made())
        return self.study.space.encode([{**part.settings, **self.region.context} for part in parts])

    def _is_astray(self) -> bool:
        """Whether every recipe that worked is more than a move away."""
        return bool((self.moves_to(self._worked) > 1 + _ROUNDING).all())

    def _routes(self, stones: Array) -> Iterator[Array]:
        """The fewest moves to each of these points by way of the others, the shortest first."""
        unseen, routes = np.ones(len(stones), bool), [stones[:0]]
        for route in routes:
            last = route[-1:] if len(route) else self._point
            near = unseen & (self.study.space.moves(stones, last)[:, 0] <= 1 + _ROUNDING)
            unseen &= ~near
            longer = [np.concatenate([route, stone[None]]) for stone in stones[near]]
            routes += longer
            yield from longer
