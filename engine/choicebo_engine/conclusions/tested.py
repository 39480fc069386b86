"""The recipe that is concluded: the model's best, unless a blind test holds on to another."""

from dataclasses import dataclass, replace

import numpy as np
import torch

from choicebo_engine.belief.belief import Values
from choicebo_engine.blind.trials import Trial, applies, in_force, trials
from choicebo_engine.conclusions.figures import FIGURE_SAMPLES
from choicebo_engine.conclusions.recipe import best_recipe, is_unacceptable
from choicebo_engine.goals.aims import ASSURANCE, goal_of
from choicebo_engine.goals.goal import Goal
from choicebo_engine.learning.surrogates import Surrogates
from choicebo_engine.notices import Notice
from choicebo_engine.proposals.holding import searched
from choicebo_engine.results import NoConclusionError
from choicebo_engine.space import Region, Settings
from choicebo_engine.study import Status, Study


@dataclass(frozen=True)
class Concluded:
    """A recipe, with a goal whose samples are drawn jointly with it.

    `trial` is the recipe's blind test, or the failed one after which today's recipe stays.
    """

    settings: Settings
    context: Settings
    region: Region
    goal: Goal
    trial: Trial | None
    other_trials: tuple[Trial, ...]
    seed: int
    is_adopted: bool  # it became today's recipe by passing its blind test

    @classmethod
    def of(
        cls,
        surrogates: Surrogates,
        context: Settings,
        *,
        seed: int,
        judge: str | None = None,
        least_pleased: bool = False,
    ) -> "Concluded":
        """`surrogates` are as `judge` sees them."""
        study, generator = surrogates.study, torch.Generator().manual_seed(seed)
        if surrogates.judge is None or not study.made():
            raise NoConclusionError(Notice("NOTHING_TO_CONCLUDE"))
        context = {**study.latest_context(), **context}
        region = study.space.region(context)
        goal = goal_of(
            surrogates,
            context,
            FIGURE_SAMPLES,
            generator,
            concluding=True,
            least_pleased=least_pleased,
        )
        best, tried = best_recipe(goal, region, np.random.default_rng(seed)), trials(study)
        here = [trial for trial in tried if applies(trial, study, context)]
        own = [
            trial
            for trial in reversed(here)
            if trial.is_for(judge, least_pleased) and trial is in_force(study, here, trial.recipe)
        ]
        recipe = next((t.recipe for t in own if _holds(t, best, goal, context)), best)
        adopted = [
            t.recipe
            for t in tried[-1:]
            if t.is_for(judge, least_pleased) and _is_adopted(study, t, context)
            if _may_stay(t, best, goal, context)
        ]
        [recipe] = adopted or [recipe]
        trial = in_force(study, here, recipe)
        if trial and trial.outcome == "no_better":
            confirmed = (t for t in own if t.outcome == "confirmed")
            trial = next((t for t in confirmed if _may_stay(t, best, goal, context)), trial)
            recipe = trial.recipe if trial.outcome == "confirmed" else trial.reference
        settings = study.space.clean({**recipe, **context})
        goal = goal.including(surrogates.encode(settings), generator)
        others = tuple(t for t in tried if t is not trial)
        return cls(settings, context, region, goal, trial, others, seed, bool(adopted))

    @property
    def study(self) -> Study:
        return self.goal.belief.study

    @property
    def values(self) -> Values:
        return self.goal.belief.of_recipes(self.settings)

    @property
    def is_reference(self) -> bool:
        return self.settings == self.study.reference_recipe(self.context)


def _is_adopted(study: Study, trial: Trial, context: Settings) -> bool:
    """Whether the recipe that a test confirmed here is now today's, and the search has rested."""
    before = replace(study, reference=trial.pairs[0].parts[1])
    return (
        trial.outcome == "confirmed"
        and not trial.tally().contradicted
        and study.tuned(trial.recipe) == study.tuned(study.reference_recipe(context) or {})
        and applies(trial, before, context)
        and not _has_searched_since(study, trial)
    )


def _has_searched_since(study: Study, trial: Trial) -> bool:
    return max(searched(study, Status.PENDING), default=-1) >= trial.newest


def _holds(trial: Trial, best: Settings, goal: Goal, context: Settings) -> bool:
    """Whether a trial's recipe stays the conclusion, though the model now prefers `best`.

    It does until the search goes on, because a test needs one recipe throughout. A confirmed one
    stays after that too, until another is surely and noticeably better.
    """
    if not _may_stay(trial, best, goal, context):
        return False
    if not _has_searched_since(goal.belief.study, trial):
        return True
    old, new = goal.merit(goal.belief.of_recipes({**trial.recipe, **context}, best))[0]
    surpassed = (new - old > goal.belief.noticeable).float().mean() >= ASSURANCE
    return trial.outcome == "confirmed" and not surpassed


def _may_stay(trial: Trial, best: Settings, goal: Goal, context: Settings) -> bool:
    """Whether a trial's recipe is still fit to run. One that has failed is replaced anyway."""
    recipe = {**trial.recipe, **context}
    if trial.outcome == "no_better":
        return True
    if not goal.belief.study.space.allows(recipe):
        return False
    if limits := goal.constraints.get("within_limits"):
        own, other = limits.degree(goal.belief.of_recipes(recipe, best)).mean(1)
        if own < other / 2:  # its own parts have shown that it makes too much scrap
            return False
    return is_unacceptable(goal.belief, [recipe, best]) != [True, False]
