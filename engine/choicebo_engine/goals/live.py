"""The guards of a live study, whose trial parts go to customers.

As in safe Bayesian optimisation (Sui and others, 2015), a trial must be safe under the present
belief. At first only recipes near today's are, and the safe set grows with each answer.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import torch
from torch import Tensor
from torch.special import log_ndtr

from choicebo_engine.belief.belief import Values
from choicebo_engine.goals.goal import Constraint, Goal
from choicebo_engine.space import Region

# A trial may be this much likelier than today's recipe to be noticeably worse, to fail, or to break
# a limit. Higher takes longer steps, and so finds a better recipe sooner and makes more bad parts.
RISK = 0.1
# A trial lies within this share of each range from a judged recipe, or one step of a coarser grid.
# A model that has only seen settings move together can be sure of a slope that is wrong.
REACH = 0.1


def guarded(goal: Goal, region: Region) -> Goal:
    """Any other study's goal stays as it is."""
    is_live = goal.belief.study.options.live
    return replace(goal, guards=tuple(_guards(goal, region))) if is_live else goal


def _guards(goal: Goal, region: Region) -> Iterator[Constraint]:
    assert goal.today
    surrogates, space = goal.belief.surrogates, goal.belief.study.space
    reach = torch.from_numpy(region.gaps.clip(REACH))
    reach[[space.parameters[at].context for at in space.columns]] = torch.inf
    judged = surrogates.points[goal.belief.judge.restarts.edges.parts]
    yield Constraint(partial(_nearness, torch.cat([judged, goal.today.points]), reach), 0.5)
    bar = goal.liking(goal.today) - goal.belief.noticeable
    yield Constraint(partial(_clears, goal, bar), 1 - RISK)
    for claim in (goal.runs, goal.constraints.get("within_limits")):
        if claim:
            todays = max(float(claim.chance(goal.today)), RISK)
            yield replace(claim, level=todays * (1 - RISK))


def _nearness(known: Tensor, reach: Tensor, values: Values) -> Tensor:
    """As log odds, which are even just past the reach."""
    distance = torch.cdist(values.points / reach, known / reach, p=torch.inf).amin(1, keepdim=True)
    return 10 * (1.05 - distance).float()


def _clears(goal: Goal, bar: Tensor, values: Values) -> Tensor:
    """The log odds, from a normal fit, since few samples fall in the tail that matters."""
    lead = goal.liking(values) - bar
    score = lead.mean(-1, keepdim=True) / lead.std(-1, keepdim=True).clamp(min=1e-3)
    odds: Tensor = log_ndtr(score) - log_ndtr(-score)
    return odds
