"""What the search has cost, against running today's recipe all along."""

import torch

from choicebo_engine.belief.belief import Belief
from choicebo_engine.conclusions.figures import FIGURE_SAMPLES, interval
from choicebo_engine.goals.baseline import MAX_UNSEEN
from choicebo_engine.learning.surrogates import Surrogates
from choicebo_engine.proposals.holding import searched
from choicebo_engine.results import TrialCost
from choicebo_engine.study import Role, Status


def trial_cost(surrogates: Surrogates, *, seed: int) -> TrialCost | None:
    """Of the runs since the reference and its blind test. Earlier ones replaced another recipe."""
    study, generator = surrogates.study, torch.Generator().manual_seed(seed)
    if study.reference is None or surrogates.judge is None:
        return None
    today = study.tuned(study.candidates[study.reference].settings)
    tested = (
        at
        for at, part in enumerate(study.candidates)
        if part.role is Role.CHALLENGER and study.tuned(part.settings) == today
    )
    start, parts = max(study.reference, *tested, 0), study.candidates
    asked = (at for at in searched(study) if at > start and not parts[at].added)
    trials = [at for at in asked if study.tuned(parts[at].settings) != today]
    if not trials:
        return None
    made = [parts[at] for at in trials if parts[at].status is not Status.FAILED]
    context = [parameter.name for parameter in study.space.parameters if parameter.context]
    instead = ({**today, **{name: part.settings[name] for name in context}} for part in made)
    both = surrogates.encode(*(part.settings for part in made), *instead)
    points, rows = both.unique(dim=0, return_inverse=True)
    own, todays = rows.reshape(2, len(made))
    belief = Belief.draw(surrogates, FIGURE_SAMPLES, generator)
    belief = belief.including(points[todays.unique()[:MAX_UNSEEN]], generator)
    liking = belief.at(points).liking
    leads = liking[own] - liking[todays]
    return TrialCost(
        trials=len(trials),
        worse=interval((leads < -belief.noticeable).sum(0).double()),
        better=interval((leads > belief.noticeable).sum(0).double()),
        failed=len(trials) - len(made),
        scrapped=sum(map(study.is_scrap, trials)),
    )
