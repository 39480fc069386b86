"""Whether to go on, to confirm or to stop."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from choicebo_engine.blind.evidence import MAX_PAIRS
from choicebo_engine.blind.length import PANEL, likely_pairs, usual_judges
from choicebo_engine.blind.trials import present_terms
from choicebo_engine.conclusions.figures import beats_reference
from choicebo_engine.conclusions.flags import all_outside, broken_limits
from choicebo_engine.conclusions.tested import Concluded
from choicebo_engine.goals.aims import goal_of
from choicebo_engine.goals.baseline import baseline, prune
from choicebo_engine.goals.goal import Goal
from choicebo_engine.goals.hypervolume import Front, Hypervolume
from choicebo_engine.learning.surrogates import Surrogates
from choicebo_engine.proposals.batch import PROPOSAL_SAMPLES, propose
from choicebo_engine.proposals.maximiser import NEARBY_WIDTH, scatter
from choicebo_engine.results import Advice, Confirmation, Outcome
from choicebo_engine.space import EmptySpaceError, Region
from choicebo_engine.study import Role, Status, Study

# Stop when the best next part is expected to gain less than this, divided by the parts on the
# front, since each serves only its own stretch. Lower ends nearer to the best, after more parts.
WORTHWHILE_GAIN = 0.01
# A model that has seen few parts beyond the design is too sure of itself to advise a stop.
_LEAST_PROPOSED = 10
# The search for one recipe ends when its expected regret is below this. Lower ends nearer to the
# best possible, after more parts.
WORTHWHILE_REGRET = 0.05
# The best possible is sought among this many settings spread out, and as many near the recipe.
_RIVALS = 128
_SCALE = "on a scale from 0 for a typical recipe to 100 for the best"

_TOO_EARLY = "too few parts have been judged to say how much more is to gain"
_ALL_OUTSIDE = "no part has been made within the present bounds and constraints"
_ALL_TRIED = Advice(False, "Stop: every setting that the study allows has been tried.", 0.0)


def advise_without_evidence(study: Study, *, seed: int) -> Advice:
    failed, made = study.having(Status.FAILED), study.made()
    tried = study.points()[failed + made]
    untried = _latest_region(study).design(1, tried, np.random.default_rng(seed))
    if len(made) < 2 and not len(untried):
        return _ALL_TRIED
    if failed and not made:
        return Advice(True, "Go on, or change the ranges: every run so far has failed.", 0.0)
    return Advice(True, f"Go on: {_TOO_EARLY}.", 0.0)


def advise(surrogates: Surrogates, *, seed: int) -> Advice:
    study = _without_pending(surrogates.study)
    generator, region = torch.Generator().manual_seed(seed), _latest_region(study)
    goal = goal_of(surrogates, region.context, PROPOSAL_SAMPLES, generator)
    best = propose(study, goal, region, 1, acquisition="ehvi", seed=seed)
    if not len(best):
        return _ALL_TRIED
    front = goal.front(baseline(study, region.context)[1])
    front = front.rows(prune(front, generator))
    gain = expected_gain(goal, front, region, torch.from_numpy(best), seed=seed)
    if any(broken_limits(study, study.made())):
        return Advice(True, "Go on, or change the limits: no part has kept them so far.", gain)
    if any(all_outside(study, region.context)):
        return Advice(True, f"Go on: {_ALL_OUTSIDE}.", gain)
    if len(study.made()) < study.initial_candidates + _LEAST_PROPOSED:
        return Advice(True, f"Go on: {_TOO_EARLY}.", gain)
    amount = f"about {100 * gain:.2f}" if gain >= 0.0001 else "less than 0.01"
    expected = f"the next part is expected to gain {amount} points, {_SCALE} so far"
    if gain * float(front.members().sum(0).double().mean()) >= WORTHWHILE_GAIN:
        return Advice(True, f"Go on: {expected}.", gain)
    return Advice(False, f"You can stop: {expected}.", gain)


def advise_on(end: Concluded) -> Advice:
    """For one recipe."""
    study, gain = end.study, expected_regret(end)
    if end.trial and end.trial.outcome != "no_better":
        return _on_test(end.trial.tally(), gain)
    go_on, why = _on_search(end, gain)
    if end.trial:
        search = f"Go on with the search: {why}" if go_on else f"You can stop: {why}"
        return Advice(go_on, f"Keep today's recipe, as the other failed its test. {search}.", gain)
    advice = Advice(go_on, f"Go on: {why}.", gain)
    [share], terms = beats_reference(end.values, end.goal.today), present_terms(study, end.context)
    if share is None:
        stop = f"Stop: {why}. To confirm the recipe, set a reference."
        return advice if go_on else replace(advice, reason=stop)
    if end.is_reference or share.mean <= terms.bar:
        stop = f"Stop, and keep today's recipe: {why}, and none has beaten it."
        return advice if go_on else replace(advice, reason=stop)
    judges = usual_judges(study)
    advice = replace(
        advice,
        likely_pairs=likely_pairs(share.mean, judges, terms),
        likely_panel_pairs=likely_pairs(share.mean, PANEL, terms) if judges < PANEL else None,
    )
    if go_on:
        return advice
    return replace(advice, reason=f"Confirm now: {why}. {_length(advice)}", confirm=True)


def status_of(end: Concluded, advice: Advice) -> Outcome:
    """By the blind test. Today's own recipe has none to pass, so there it is by the search."""
    if end.trial:
        return end.trial.outcome
    if not end.is_reference:
        return "provisional"
    if end.study.is_too_early():
        return "provisional" if advice.go_on else "unproven"
    little_is_left = not advice.go_on and advice.expected_gain < WORTHWHILE_REGRET
    return "no_better" if little_is_left else "unproven"


def _on_test(tally: Confirmation, gain: float) -> Advice:
    if tally.status == "provisional":
        wins = f"at least {tally.pairs_needed} more blind {_pairs(tally.pairs_needed)}"
        return Advice(False, f"Go on confirming: to pass, it must win {wins}.", gain, confirm=True)
    if tally.status == "unproven":
        reason = (
            "Keep today's recipe for now. To go on with the test, ask for a stated number of pairs,"
            " with more judges if you can. A new part would resume the search."
        )
    elif tally.contradicted:
        reason = "Keep today's recipe: the later pairs speak against the confirmation."
    else:
        reason = "Stop: the blind pairs have confirmed this recipe."
    return Advice(False, reason, gain)


def _on_search(end: Concluded, gain: float) -> tuple[bool, str]:
    """Whether more parts are likely to pay, and why."""
    study, rng = end.study, np.random.default_rng(end.seed)
    standing = f"this recipe stands at about {100 * (1 - max(gain, 0.01)):.0f}, {_SCALE} possible"
    searched = sum(study.candidates[i].role is Role.SEARCH for i in _runs(study))
    if not len(end.region.design(1, study.points()[_runs(study)], rng)):
        return False, "every setting that the study allows has been tried"
    if study.options.budget and searched >= study.options.budget:
        return False, f"the budget of {study.options.budget} parts is spent"
    if any(all_outside(study, end.context)):
        return True, _ALL_OUTSIDE
    if searched < study.initial_candidates + _LEAST_PROPOSED:
        return True, _TOO_EARLY
    if gain >= WORTHWHILE_REGRET:
        return True, standing
    return False, f"little is left to find, since {standing}"


def _length(advice: Advice) -> str:
    own, panel = advice.likely_pairs, advice.likely_panel_pairs
    length = f"about {own} pairs" if own else f"more than {MAX_PAIRS} pairs"
    saves = panel and (not own or panel < own)
    saving = f", or about {panel} with {PANEL} judges for each" if saves else ""
    return f"The test is likely to need {length}{saving}."


def expected_gain(goal: Goal, front: Front, region: Region, point: Tensor, *, seed: int) -> float:
    """What a part adds to the front, as a share of the way from a typical recipe to the front.

    That is the mean over the directions of a trade-off. The samples that picked the point flatter
    it, which errs towards going on.
    """
    volume = Hypervolume.of(front, torch.Generator().manual_seed(seed))
    spread = torch.from_numpy(region.sample(_RIVALS, np.random.default_rng(seed)))
    typical = volume.reach(goal.merit(goal.belief.at(spread))).median(0).values
    held, reached = (
        volume.reach(each.values).where(each.within[..., None], typical).amax(0).maximum(typical)
        for each in (front, front.plus(goal.front(point)))
    )
    return float(((reached - held) / (reached - typical).clamp(min=1e-9)).mean())


def expected_regret(end: Concluded) -> float:
    """How far the recipe falls short of the best, as a share of the best's lead on the median."""
    rng, generator = np.random.default_rng(end.seed), torch.Generator().manual_seed(end.seed)
    spread = end.region.sample(_RIVALS, rng)
    point = end.values.points.numpy()
    nearby = end.region.snap(scatter(point, _RIVALS, NEARBY_WIDTH, rng))
    points = torch.from_numpy(end.region.untaken(np.concatenate([spread, nearby]), point))
    goal = end.goal.including(points, generator)
    rivals, [own] = goal.belief.at(points), goal.merit(end.values)
    allowed = goal.within(rivals) > 0.5
    if goal.runs:
        allowed &= goal.runs.slack(rivals)[:, None] >= 0
    best = torch.cat([own, goal.merit(rivals)[0].masked_fill(~allowed, -torch.inf)]).amax(0)
    lead = best - goal.merit(goal.belief.at(torch.from_numpy(spread)))[0].median(0).values
    return float(((best - own).mean() / lead.mean().clamp(min=1e-9)).clamp(0, 1))


def _runs(study: Study) -> list[int]:
    return study.having(Status.MADE, Status.DISCARDED, Status.FAILED)


def _pairs(count: int) -> str:
    return "pair" if count == 1 else "pairs"


def _without_pending(study: Study) -> Study:
    """Pending parts are left out, because what they will add has not been gained yet."""
    candidates = tuple(
        replace(part, status=Status.ABANDONED) if part.status is Status.PENDING else part
        for part in study.candidates
    )
    return replace(study, candidates=candidates)


def _latest_region(study: Study) -> Region:
    """For the context of the newest candidate, if the study has context."""
    try:
        return study.space.region(study.latest_context())
    except EmptySpaceError:
        return study.space.region()
