"""An Ask of a live study: trials while they are safe and answered, and then the best recipe."""

from dataclasses import replace

from choicebo_engine.asking.plan import Plan
from choicebo_engine.asking.search import search
from choicebo_engine.comparisons.backlog import Members, backlog
from choicebo_engine.notices import Notice
from choicebo_engine.proposals.holding import answers_lag, trials_allowed
from choicebo_engine.results import NoConclusionError, Proposal
from choicebo_engine.space import Settings
from choicebo_engine.study import Role, Status, Study


def try_or_hold(plan: Plan, count: int, seed: int, checkpoint: bytes) -> Proposal:
    study = plan.study
    if study.reference is None:
        raise NoConclusionError(Notice("LIVE_NEEDS_REFERENCE"))
    trials = Proposal((), (), exhausted=False, checkpoint=checkpoint)
    if allowed := trials_allowed(study, count):
        trials = search(plan, allowed, seed, checkpoint)
    if not (held := count - len(trials.settings)):
        return trials
    recipe, checkpoint = _best_known(study, plan.region.context, trials.checkpoint)
    plan = plan.with_recipes(trials.settings).staying_at(recipe, held)
    proposal = trials if trials.settings else Proposal((), _restart(study, plan), exhausted=False)
    return replace(proposal, settings=plan.new, exhausted=False, checkpoint=checkpoint, held=held)


def _best_known(study: Study, context: Settings, checkpoint: bytes) -> tuple[Settings, bytes]:
    """The concluded recipe, unless its blind test has put it in doubt, and a checkpoint.

    The seed changes only with the answers, so that the line stays put between them.
    """
    today = study.reference_recipe(context) or {}
    if not (study.is_judged() and study.made()):
        return today, checkpoint
    from choicebo_engine.blind.trials import present_terms
    from choicebo_engine.conclusions.figures import beats_reference
    from choicebo_engine.conclusions.tested import Concluded
    from choicebo_engine.learning.surrogates import Surrogates

    surrogates = Surrogates.of(study, seed=study.answers(), checkpoint=checkpoint)
    end, in_doubt = Concluded.of(surrogates, context, seed=study.answers()), False
    if end.trial:
        [share], tally = beats_reference(end.values, end.goal.today), end.trial.tally()
        is_behind = share is not None and share.mean < present_terms(study, context).bar
        in_doubt = tally.contradicted or (is_behind and tally.status != "confirmed")
    return today if in_doubt else end.settings, surrogates.checkpoint.write(study)


def _restart(study: Study, plan: Plan) -> tuple[Members, ...]:
    """A question for a judge who comes back to find none open, since an answer restarts trials."""
    if backlog(study) or not answers_lag(study):
        return ()
    *others, newest = plan.study.having(Status.PENDING, Status.MADE)
    others = [i for i in others if plan.study.candidates[i].role is Role.SEARCH]
    partners = [i for i in others if i == study.reference] or others[-1:]
    return tuple((newest, partner) for partner in partners)
