"""The parts that a conclusion's blind test needs next."""

from dataclasses import replace

import numpy as np

from choicebo_engine.blind.trials import fewest_pairs, present_terms
from choicebo_engine.conclusions.advice import advise_on, status_of
from choicebo_engine.conclusions.tested import Concluded
from choicebo_engine.notices import Notice
from choicebo_engine.proposals.moves import Walk
from choicebo_engine.results import NoConclusionError, Proposal
from choicebo_engine.space import Settings
from choicebo_engine.study import Role


def blind_pairs(
    end: Concluded, count: int | None, *, judge: str | None, least_pleased: bool
) -> Proposal:
    """Fresh parts of the concluded recipe and of the reference's, and any runs that lead there."""
    study, today = end.study, end.study.reference_recipe(end.context)
    assert today is not None
    terms = end.trial.terms if end.trial else present_terms(study, end.context)
    if end.trial:
        count = end.trial.pairs_to_ask(count)
    elif end.is_reference:
        if study.is_too_early() and status_of(end, advise_on(end)) == "provisional":
            raise NoConclusionError(Notice("NOTHING_TO_CONFIRM"))
        count = 0
    elif count is None:
        count = min(fewest_pairs(terms))
    if count and (breaches := study.space.without_catalogue.breaches(today)):
        raise NoConclusionError(Notice("REFERENCE_NOT_ALLOWED", breaches=breaches))
    # Both orders are shuffled, so that neither a run's place nor a part's gives it away.
    rng, first = np.random.default_rng(end.seed), len(study.candidates)
    recipes = [(Role.CHALLENGER, end.settings), (Role.CONTROL, today)]
    walk, parts = Walk.of(study, end.region), list[tuple[Role, Settings]]()
    for role, settings in (recipes[side] for _ in range(count) for side in rng.permutation(2)):
        parts += [*((Role.SEARCH, run) for run in walk.runs_before(settings)), (role, settings)]
        walk = walk.to(settings)
    shown = [first + k for k, (role, _) in enumerate(parts) if role is not Role.SEARCH]
    return Proposal(
        tuple(settings for _, settings in parts),
        tuple(tuple(rng.permutation(pair).tolist()) for pair in np.reshape(shown, (count, 2))),
        exhausted=False,
        checkpoint=end.goal.belief.surrogates.checkpoint.write(study),
        roles=tuple(role for role, _ in parts),
        terms=replace(terms, judge=judge, least_pleased=least_pleased),
    )
