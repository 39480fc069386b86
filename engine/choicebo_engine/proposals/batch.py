"""Proposes settings from the model, one after another, each taking the earlier ones as made."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor

from choicebo_engine.belief.belief import Values
from choicebo_engine.goals.aims import goal_of
from choicebo_engine.goals.baseline import MAX_UNSEEN, baseline, pending_recipes, prune
from choicebo_engine.goals.goal import PENALTY, Goal
from choicebo_engine.proposals import acquisitions
from choicebo_engine.proposals.failures import Failures
from choicebo_engine.proposals.maximiser import RESOLUTION, maximise
from choicebo_engine.proposals.moves import Walk
from choicebo_engine.proposals.repeats import REPEAT_SAMPLES, Repeats
from choicebo_engine.space import Region
from choicebo_engine.space.axes import Array
from choicebo_engine.study import Study

# Samples behind a score. More make it steadier, and cost in proportion.
PROPOSAL_SAMPLES = 64
# What a log score loses for each move of a detour. It has to outweigh any difference in gain.
_DETOUR_COST = 1000
# What it loses for each nat of nearness to a failed run. That outweighs the model's own penalties.
_NEAR_FAILURE_COST = 5 * PENALTY
# Rounds of the maximiser. More find the best score more exactly than its samples tell it.
_ROUNDS = 2


def propose(
    study: Study,
    goal: Goal,
    region: Region,
    count: int,
    *,
    acquisition: str,
    seed: int,
    walk: Walk | None = None,
    batch: str = "",
) -> Array:
    """Up to `count` encoded points. Fewer means that the region ran out, or what is safe of it.

    Only along a given `walk` do largest moves and per-batch settings hold, and may recipes be made
    again.
    """
    generator, rng = torch.Generator().manual_seed(seed), np.random.default_rng(seed)
    taken, pending = study.tried(), pending_recipes(study, region.context)[-MAX_UNSEEN:]
    _, made = baseline(study, region.context)

    goal = goal.including(pending, generator)
    # The front is the model's. Against a noisy reading, a repeat of that part would seem a gain.
    front = goal.front(torch.cat([made, pending]))
    leading = prune(front, generator)
    front, recipes = front.rows(leading), torch.cat([made, pending])[leading]
    chance = front.members().double().mean(1).numpy() + 1e-3
    promising = recipes.numpy()[rng.choice(len(chance), 64, p=chance / chance.sum())]
    repeats = None
    if walk and study.seeks_one and goal.belief.utilities and len(made):
        surer = goal_of(goal.belief.surrogates, region.context, REPEAT_SAMPLES, generator)
        repeats = Repeats.of(surer, made[leading[leading < len(made)]], study, batch, generator)

    failures, proposed = Failures.of(study), taken[:0]
    while len(proposed) < count:
        gain = acquisitions.build(acquisition, front, generator)
        search = _Search(gain, goal, failures, promising, recipes, taken, rng)
        best = search.along(walk) if walk else search.within(region)
        if not len(best) or not goal.is_safe(torch.from_numpy(best)):
            break
        if repeats and walk and walk.retreat is None:
            best = repeats.most_teaching(best, walk.reach, generator)
        proposed, taken = np.concatenate([proposed, best]), np.concatenate([taken, best])
        if len(proposed) < count:
            point = torch.from_numpy(best)
            goal, recipes = goal.including(point, generator), torch.cat([recipes, point])
            front = front.plus(goal.front(point))
            walk = walk and walk.to(walk.region.decode(best)[0])
            repeats = repeats and repeats.beside(point, generator)
    return proposed


@dataclass(frozen=True)
class _Search:
    """For one point. Each method gives it as (1, columns), or no row if there is none."""

    gain: acquisitions.Score
    goal: Goal
    failures: Failures
    promising: Array
    rivals: Tensor
    taken: Array
    rng: np.random.Generator

    def within(self, region: Region) -> Array:
        return self._maximise(self._score, region, self.promising)

    def along(self, walk: Walk) -> Array:
        if walk.here is None:
            return self.within(walk.region)
        best = self._onward(walk) if walk.retreat is None else self._toward(walk, walk.retreat)
        return walk.settle(best, self.taken, self.rng)

    def _onward(self, walk: Walk) -> Array:
        """The best point in reach, or a step toward a distant one that gains more for each run.

        The step is not taken if it is much likelier to fail.
        """
        goal = self.within(walk.region)
        if not len(goal) or np.array_equal(walk.reach.snap(goal), goal):
            return goal
        near = self.within(walk.reach)
        if not len(near):
            return near
        near_score, goal_score = self._score(torch.from_numpy(np.concatenate([near, goal])))
        if near_score >= goal_score - math.log(math.ceil(walk.moves_to(goal)[0]) or 1):
            return near
        step = self._toward(walk, goal)
        safety = self._safety(self.goal.belief.at(torch.from_numpy(np.concatenate([near, step]))))
        return step if len(step) and safety[-1] > safety[0] - 1 else near

    def _toward(self, walk: Walk, goal: Array) -> Array:
        return self._maximise(partial(self._score_toward, walk, goal), walk.reach, goal)

    def _maximise(self, score: Callable[[Tensor], Tensor], region: Region, around: Array) -> Array:
        return maximise(
            score, region, promising=around, taken=self.taken, rng=self.rng, rounds=_ROUNDS
        )

    def _score_toward(self, walk: Walk, goal: Array, points: Tensor) -> Tensor:
        detour = torch.from_numpy(walk.detour(points.detach().numpy(), goal))
        return self._score(points) - _DETOUR_COST * detour

    def _score(self, points: Tensor) -> Tensor:
        """A recipe that a plant could not tell from another is no new one."""
        values = self.goal.belief.at(points)
        twins = (torch.cdist(points.detach(), self.rivals, p=torch.inf) < RESOLUTION).any(1)
        gain = self.gain(self.goal.merit(values), self.goal.within(values))
        return gain + self._safety(values) - PENALTY * twins

    def _safety(self, values: Values) -> Tensor:
        clearance = torch.from_numpy(self.failures.clearance(values.points.detach().numpy()))
        return self.goal.safety(values) + _NEAR_FAILURE_COST * clearance.clamp(min=1e-30).log()
