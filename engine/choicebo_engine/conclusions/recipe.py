"""Which one recipe to run: the best by the goal's score, among those that the data support."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from choicebo_engine.belief.belief import Belief
from choicebo_engine.goals.aims import alike
from choicebo_engine.goals.baseline import baseline, explored
from choicebo_engine.goals.goal import Goal
from choicebo_engine.likelihood.mark import acceptance
from choicebo_engine.proposals.maximiser import RESOLUTION, maximise
from choicebo_engine.space import Float, Region, Settings, Space, SpaceError
from choicebo_engine.study import Status, Study

# A recipe that was never made is concluded only if it gains this much on the best that was made,
# in units of the judge's noise. Lower reaches a little further, and less often names a real part.
LEAST_GAIN = 0.02
# The search for a recipe starts around this many of the best parts.
_STARTS = 4


def best_recipe(goal: Goal, region: Region, rng: np.random.Generator) -> Settings:
    """Today's recipe stays, if it meets the goal's constraints, until another has earned its place.

    That one must be expected to win more than the margin's complement of blind pairs, and be
    unlikely to be noticeably worse. With a favoured gauge, the goal itself says what will do.
    """
    study, today = goal.belief.study, goal.today
    recipe = study.reference_recipe(region.context)
    if (
        today is None
        or recipe is None
        or "no_worse" in goal.constraints
        or not _will_do(goal, recipe)
    ):
        return _best(goal, region, rng)
    if study.answers() < 2:
        return recipe  # one answer may be a slip
    best = _best(
        replace(goal, constraints={**goal.constraints, "alike": alike(goal, today)}), region, rng
    )
    new, old = (
        values.tastes + goal.merit(values) - goal.liking(values)  # with any target's loss
        for values in (goal.belief.of_recipes(best), today)
    )
    return best if goal.belief.panel_share(new - old).mean() >= 1 - study.options.margin else recipe


def is_unacceptable(belief: Belief, recipes: list[Settings]) -> list[bool]:
    """By the marks on the nearest part made, if it has any. Otherwise by the model."""
    study = belief.study
    if not study.has_verdicts():
        return [False] * len(recipes)
    votes = Counter[frozenset[object]]()  # by recipe, since it may have been made several times
    for mark in study.training_marks():
        if mark.acceptable is not None:
            votes[_key(study, mark.candidate)] += 1 if mark.acceptable else -1
    values, made = belief.of_recipes(*recipes), study.made()
    nearest = torch.cdist(values.points, belief.surrogates.points[made]).argmin(1).tolist()
    doubted = (acceptance(values.liking).mean(1) < 0.5).tolist()
    keys = (_key(study, made[row]) for row in nearest)
    return [votes[k] <= 0 if k in votes else doubt for k, doubt in zip(keys, doubted, strict=True)]


def _will_do(goal: Goal, today: Settings) -> bool:
    values = goal.belief.of_recipes(today)
    return (
        goal.belief.study.space.without_catalogue.allows(today)
        and all(each.slack(values) >= 0 for each in (*goal.constraints.values(), goal.runs) if each)
        and not is_unacceptable(goal.belief, [today])[0]
    )


def _best(goal: Goal, region: Region, rng: np.random.Generator) -> Settings:
    surrogates, study = goal.belief.surrogates, goal.belief.study
    parts, points = baseline(study, region.context)
    recipes = [
        study.space.present({**study.candidates[i].settings, **region.context}) for i in parts
    ]
    scores, (low, high) = goal.score(points), explored(study, region.context)
    failed = surrogates.points[study.having(Status.FAILED)]

    def supported_score(at: Tensor) -> Tensor:
        """The model's slopes are not trusted past the parts made, nor its odds at a failed run."""
        absent = torch.from_numpy(study.space.absent(at.detach().numpy()))
        outside = ((torch.maximum(low - at, at - high) - RESOLUTION).relu() * ~absent).sum(1)
        at_failure = (torch.cdist(at.detach(), failed, p=torch.inf) < RESOLUTION).any(1)
        return goal.score(at) - 1e4 * (outside + at_failure)

    starts = points[scores.argsort(descending=True)[:_STARTS]].numpy()
    found = maximise(supported_score, region, promising=starts, taken=starts[:0], rng=rng)
    recipes.append(rounded(study.space, region, region.decode(found)[0]))
    scores = torch.cat([scores, supported_score(surrogates.encode(recipes[-1])) - LEAST_GAIN])
    unacceptable = is_unacceptable(goal.belief, recipes)
    merits = [
        (_may_run(study, recipe), not unacceptable[row], float(scores[row]))
        for row, recipe in enumerate(recipes)
    ]
    return recipes[merits.index(max(merits))]


def _may_run(study: Study, recipe: Settings) -> bool:
    """A catalogue often lists only new recipes, and today's can always be kept."""
    today = study.reference_recipe({})
    is_today = today is not None and study.tuned(recipe) == study.tuned(today)
    return (study.space.without_catalogue if is_today else study.space).allows(recipe)


def rounded(
    space: Space, region: Region, recipe: Settings, after: Settings | None = None
) -> Settings:
    """With as few digits as a plant would write, if the constraints and a move `after` allow it."""
    parameters = list(space.parameters)
    for position, p in enumerate(parameters):
        if p.context or p.name not in recipe:
            continue
        if isinstance(p, Float) and not p.step and p.high > p.low:
            size = min(p.high - p.low, float(recipe[p.name])) if p.log else p.high - p.low
            step = 10.0 ** math.floor(math.log10(size * RESOLUTION))
            parameters[position] = replace(p, step=step)
    try:
        grid = replace(space, parameters=parameters).region(region.context, after=after)
        grid = grid.holding(region.held)
    except SpaceError:
        return recipe
    return next(iter(grid.decode(grid.snap(space.encode([recipe])))), recipe)


def _key(study: Study, part: int) -> frozenset[object]:
    return frozenset(study.candidates[part].settings.items())
