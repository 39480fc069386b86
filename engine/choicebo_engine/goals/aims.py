"""The goal that a study's aim, gauges and reference add up to."""

from dataclasses import replace
from functools import partial

import torch
from torch import Tensor

from choicebo_engine.belief.belief import Belief, Values
from choicebo_engine.goals.baseline import baseline
from choicebo_engine.goals.goal import Constraint, Goal, Measure
from choicebo_engine.learning.surrogates import Surrogates
from choicebo_engine.likelihood.gauge import READING_SPREAD
from choicebo_engine.observations import Ranking
from choicebo_engine.results import Claim
from choicebo_engine.space import Settings

# What is promised of a recipe's liking is at least this likely. Higher is wrong less often, and
# gives up more of the gain or the saving that lies at the border.
ASSURANCE = 0.95
# A run should be at least this likely to give a part. Higher wastes fewer runs, and keeps further
# from an edge where the best parts may lie.
WANTED_SUCCESS = 0.85
# The ideal point lies this many standard deviations past the best part in each utility. Nearer
# favours the middle of the front more, and sees less gain beyond it.
IDEAL_BEYOND = 0.3
# The log odds of clearing a bar rise by this for each unit of liking. Steeper is nearer to a true
# step, and gives the search less of a slope. The leeway lets the bar's own recipe clear it.
_STEEPNESS, _LEEWAY = 50, 0.1

RUNS = Constraint(lambda values: values.success.logit(1e-7)[:, None], WANTED_SUCCESS)


def goal_of(
    surrogates: Surrogates,
    context: Settings,
    samples: int,
    generator: torch.Generator,
    *,
    concluding: bool = False,
    least_pleased: bool = False,
) -> Goal:
    """For a front, the objectives are the utilities and then the gauges that are sought.

    For one recipe, and so whenever `concluding`, there is a single one: the overall liking, or the
    favoured gauge among recipes that are liked well enough.
    """
    study, belief, today = surrogates.study, Belief.draw(surrogates, samples, generator), None
    if surrogates.judge and (recipe := study.reference_recipe(context)):
        belief = belief.including(surrogates.encode(recipe), generator)
        today = belief.of_recipes(recipe)
    constraints: dict[Claim, Constraint] = {}
    if any(gauge.posterior and gauge.objective.has_limits for gauge in surrogates.gauges):
        constraints["within_limits"] = Constraint(_within_limits, 1 - study.options.max_scrap)
    goal = Goal(belief, _criteria, constraints, RUNS if surrogates.runs else None, _liking, today)
    if not (concluding or study.seeks_one):
        return goal
    made = belief.at(baseline(study, context)[1])
    if least_pleased:
        goal = replace(goal, liking=partial(_least_gain, _favourites(today or made)))
    if any(g.objective.name == study.favour for g in surrogates.gauges):
        bars = (liking_claims(goal) or {"alike": alike(goal, made)}) if surrogates.judge else {}
        return replace(goal, merit=_favoured, constraints=constraints | bars)
    if not surrogates.judge:
        return goal
    overall = any(mark.tells_liking for mark in study.marks) or any(
        isinstance(answer, Ranking) for answer in study.choices
    )
    liking = goal.liking
    if concluding and not (least_pleased or overall or surrogates.judge.num_outputs == 1):
        liking = _nearness_to_ideal(made)
    return replace(goal, merit=partial(_on_target, liking, made))


def at_least(measure: Measure, bar: Tensor | float) -> Constraint:
    """That a liking is no lower than `bar`."""
    return Constraint(lambda values: _STEEPNESS * (measure(values) - bar + _LEEWAY), ASSURANCE)


def liking_claims(goal: Goal) -> dict[Claim, Constraint]:
    """What could be promised of a recipe's liking, beside what the study knows already."""
    claims: dict[Claim, Constraint] = {}
    if goal.belief.study.has_verdicts():
        claims["acceptable"] = at_least(_liking, 0.0)
    if goal.today:
        claims["no_worse"] = at_least(goal.liking, goal.liking(goal.today))
    return claims


def alike(goal: Goal, other: Values) -> Constraint:
    """That a recipe is not noticeably worse than the best of `other`."""
    return at_least(goal.liking, goal.liking(other).amax(0) - goal.belief.noticeable)


def _liking(values: Values) -> Tensor:
    return values.liking


def _within_limits(values: Values) -> Tensor:
    return values.within_limits


def sought(values: Values) -> dict[str, Tensor]:
    """The merit of each gauge that has a goal or a target."""
    merits = {}
    for gauge, readings in zip(values.belief.surrogates.gauges, values.readings, strict=True):
        if (target := gauge.objective.target) is not None:
            merits[gauge.objective.name] = -(readings - gauge.on_scale(target)).abs()
        elif goal := gauge.objective.goal:
            merits[gauge.objective.name] = readings if goal == "maximize" else -readings
    return merits


def _criteria(values: Values) -> Tensor:
    objectives = [*(values.utilities if values.belief.utilities else ()), *sought(values).values()]
    return torch.stack(objectives or [torch.zeros(len(values.points), values.belief.samples)])


def _favoured(values: Values) -> Tensor:
    return sought(values)[values.belief.study.favour or ""][None]


def _on_target(liking: Measure, made: Values, values: Values) -> Tensor:
    """Liking less Taguchi's loss, which is the spread of the parts' likings at a third of the way
    from a target to a limit. A limit counts as no further than the spread of the gauge's readings.
    """
    merit = liking(values)
    for position, gauge in enumerate(values.belief.surrogates.gauges):
        if gauge.objective.target is not None:
            target = gauge.on_scale(gauge.objective.target)
            rooms = [abs(limit - target) for limit in gauge.limits if limit != target]
            misses = 3 * (values.readings[position] - target) / min([*rooms, READING_SPREAD])
            spread = made.liking.std(0, correction=0).maximum(values.belief.noticeable)
            merit = merit - spread * misses.square()
    return merit[None]


def _nearness_to_ideal(made: Values) -> Measure:
    """Choices alone do not say how utilities trade off, and their sum may peak at an end of the
    front. The recipe nearest to an ideal point is safe under more ways of weighing them.
    """
    beyond = IDEAL_BEYOND * made.utilities.std(1, correction=0).mean(0)
    ideal = made.utilities.amax(1, keepdim=True) + beyond
    return lambda values: -(ideal - values.utilities).relu().norm(dim=0)


def _favourites(values: Values) -> Tensor:
    """Each taste's liking of its favourite among some recipes: (tastes, samples)."""
    return values.tastes[torch.arange(len(values.tastes)), values.tastes.mean(-1).argmax(1)]


def _least_gain(standards: Tensor, values: Values) -> Tensor:
    gains = values.tastes - standards[:, None]
    return gains[gains.mean(-1).argmin(0), torch.arange(len(values.points))]
