"""An Ask of a live study: trials while they are safe and answered, or else the best recipe."""

from choicebo_engine.asking.plan import Plan
from choicebo_engine.asking.search import search
from choicebo_engine.notices import Notice
from choicebo_engine.proposals import holding
from choicebo_engine.results import NoConclusionError, Proposal


def try_or_hold(plan: Plan, count: int, seed: int, checkpoint: bytes) -> Proposal:
    if plan.study.reference is None:
        raise NoConclusionError(Notice("LIVE_NEEDS_REFERENCE"))
    if holding.is_due(plan.study):
        return _hold(plan, count, checkpoint)
    trials = search(plan, count, seed, checkpoint)
    return trials if trials.settings else _hold(plan, count, trials.checkpoint)


def _hold(plan: Plan, count: int, checkpoint: bytes) -> Proposal:
    """The concluded recipe. Its seed changes only with the answers, so that the line stays put."""
    study, context = plan.study, plan.region.context
    recipe = study.reference_recipe(context) or {}
    if study.is_judged() and study.made():
        from choicebo_engine.conclusions.tested import Concluded
        from choicebo_engine.learning.surrogates import Surrogates

        surrogates = Surrogates.of(study, seed=len(study.choices), checkpoint=checkpoint)
        recipe = Concluded.of(surrogates, context, seed=len(study.choices)).settings
        checkpoint = surrogates.checkpoint.write(study)
    if breaches := study.space.without_catalogue.breaches(recipe):
        raise NoConclusionError(Notice("REFERENCE_NOT_ALLOWED", breaches=breaches))
    runs = plan.staying_at(recipe, count).new
    return Proposal(runs, (), exhausted=False, checkpoint=checkpoint, held=runs.count(recipe))
