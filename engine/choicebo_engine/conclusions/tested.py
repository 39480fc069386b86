"""The recipe that is concluded: the model's best, unless a blind test holds on to another."""

from dataclasses import dataclass

import numpy as np
import torch

from choicebo_engine.belief.belief import Values
from choicebo_engine.conclusions.confirmation import Trial, trials
from choicebo_engine.conclusions.figures import FIGURE_SAMPLES
from choicebo_engine.conclusions.recipe import best_recipe, is_unacceptable
from choicebo_engine.goals.aims import ASSURANCE, goal_of
from choicebo_engine.goals.goal import Goal
from choicebo_engine.learning.surrogates import Surrogates
from choicebo_engine.results import NoConclusionError
from choicebo_engine.space import Region, Settings
from choicebo_engine.study import Role, Study


@dataclass(frozen=True)
class Concluded:
    """A recipe, with a goal whose samples are drawn jointly with it."""

    settings: Settings
    context: Settings
    region: Region
    goal: Goal
    trial: Trial | None
    seed: int

    @classmethod
    def of(
        cls, surrogates: Surrogates, context: Settings, *, seed: int, least_pleased: bool = False
    ) -> "Concluded":
        study, generator = surrogates.study, torch.Generator().manual_seed(seed)
        if surrogates.judge is None or not study.made():
            raise NoConclusionError("no part has been judged yet, so quality is unknown")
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
        holding = (t.recipe for t in reversed(tried) if _holds(t, best, goal, context))
        recipe = next(holding, study.tuned(best))
        settings = study.space.clean({**recipe, **context})
        trial = next((trial for trial in tried if trial.recipe == recipe), None)
        goal = goal.including(surrogates.encode(settings), generator)
        return cls(settings, context, region, goal, trial, seed)

    @property
    def study(self) -> Study:
        return self.goal.belief.study

    @property
    def values(self) -> Values:
        return self.goal.belief.of_recipes(self.settings)

    @property
    def is_reference(self) -> bool:
        return self.settings == self.study.reference_recipe(self.context)


def _holds(trial: Trial, best: Settings, goal: Goal, context: Settings) -> bool:
    """Whether a trial's recipe stays the conclusion, though the model now prefers `best`.

    It does until the search goes on, because a test needs one recipe throughout. A confirmed one
    stays after that too, until another is surely and noticeably better.
    """
    study, recipe = goal.belief.study, {**trial.recipe, **context}
    last = study.candidates[trial.newest].settings
    lots = (p.name for p in study.space.parameters if p.context and not p.ordered)
    if any(last[name] != context[name] for name in lots) or not study.space.allows(recipe):
        return False
    both = goal.belief.of_recipes(recipe, best)
    if limits := goal.constraints.get("within_limits"):
        own, other = limits.degree(both).mean(1)
        if own < other / 2:  # its own parts have shown that it makes too much scrap
            return False
    if is_unacceptable(goal.belief, [recipe, best]) == [True, False]:
        return False
    if all(part.role is not Role.SEARCH for part in study.candidates[trial.newest :]):
        return True
    old, new = goal.merit(both)[0]
    surpassed = (new - old > goal.belief.noticeable).float().mean() >= ASSURANCE
    return trial.outcome == "confirmed" and not surpassed
