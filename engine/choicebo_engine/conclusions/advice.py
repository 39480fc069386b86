"""Whether to go on, to confirm or to stop."""

from dataclasses import replace
from typing import Any, NamedTuple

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
from choicebo_engine.notices import Notice
from choicebo_engine.proposals.batch import PROPOSAL_SAMPLES, propose
from choicebo_engine.proposals.holding import searched
from choicebo_engine.proposals.maximiser import NEARBY_WIDTH, scatter
from choicebo_engine.results import Advice, Confirmation, NextStep, Outcome
from choicebo_engine.space import EmptySpaceError, Region
from choicebo_engine.study import Status, Study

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
_ALL_TRIED = Advice(False, Notice("STOP", why="all_tried"), 0.0)


class Shortfall(NamedTuple):
    """How far recipes fall short of the best, as a share of the best's lead on the median."""

    regret: float
    today: float | None  # None without a reference, or if the recipe is today's
    today_fits: bool


def advise_without_evidence(study: Study, *, seed: int) -> Advice:
    failed, made = study.having(Status.FAILED), study.made()
    tried = study.points()[failed + made]
    untried = _latest_region(study).design(1, tried, np.random.default_rng(seed))
    if len(made) < 2 and not len(untried):
        return _ALL_TRIED
    if failed and not made:
        return _go_on(study, Notice("CHANGE_RANGES"), 0.0)
    return _go_on(study, Notice("GO_ON", why="too_early"), 0.0)


def advise_without_answers(study: Study) -> Advice:
    return _go_on(study, Notice("GO_ON", why="nothing_judged"), 0.0)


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
        return _go_on(study, Notice("CHANGE_LIMITS"), gain)
    if any(all_outside(study, region.context)):
        return _go_on(study, Notice("GO_ON", why="all_outside"), gain)
    if len(study.made()) < study.initial_candidates + _LEAST_PROPOSED:
        return _go_on(study, Notice("GO_ON", why="too_early"), gain)
    if gain * float(front.members().sum(0).double().mean()) >= WORTHWHILE_GAIN:
        return _go_on(study, Notice("GO_ON", why="gain", gain=gain), gain)
    return Advice(False, Notice("MAY_STOP", why="gain", gain=gain), gain)


def advise_on(end: Concluded) -> Advice:
    """For one recipe."""
    study, short = end.study, shortfall(end)
    gain = short.regret
    if end.trial and end.trial.outcome != "no_better":
        return _on_test(end.trial.tally(), gain)
    if end.is_adopted:
        return Advice(False, Notice("ADOPTED"), gain)
    go_on, why = _on_search(end, short)
    if end.trial and go_on:
        return _go_on(study, Notice("FAILED_GO_ON", **why), gain)
    if end.trial:
        return Advice(False, Notice("FAILED_MAY_STOP", **why), gain)
    search = _go_on(study, Notice("GO_ON", **why), gain)
    [share], terms = beats_reference(end.values, end.goal.today), present_terms(study, end.context)
    if share is None:
        stop = Advice(False, Notice("SET_REFERENCE", **why), gain, step="set_reference")
        return search if go_on else stop
    if end.is_reference or share.mean <= terms.bar:
        stop = Advice(False, Notice("KEEP_TODAYS", **why), gain)
        if status_of(end, stop) == "unproven":
            stop = replace(stop, step="extend_search")
        return search if go_on else stop
    judges = usual_judges(study)
    own = likely_pairs(share.mean, judges, terms)
    panel = likely_pairs(share.mean, PANEL, terms) if judges < PANEL else None
    if go_on:
        return replace(search, likely_pairs=own, likely_panel_pairs=panel)
    length = {"pairs": own, "most": MAX_PAIRS, "panel": PANEL, "panel_pairs": panel or 0}
    return Advice(False, Notice("CONFIRM_NOW", **why, **length), gain, True, own, panel, "confirm")


def status_of(end: Concluded, advice: Advice) -> Outcome:
    """By the blind test. Today's own recipe has none to pass, so there it is by the search."""
    if end.trial:
        return "unproven" if end.trial.tally().contradicted else end.trial.outcome
    if not end.is_reference:
        return "provisional"
    if end.is_adopted:
        return "confirmed"
    if end.study.is_too_early():
        return "provisional" if advice.go_on else "unproven"
    little_is_left = not advice.go_on and advice.expected_gain < WORTHWHILE_REGRET
    return "no_better" if little_is_left else "unproven"


def _go_on(study: Study, reason: Notice, gain: float) -> Advice:
    """Work that waits for a judge comes before asking for more."""
    return Advice(True, reason, gain, step="judge" if study.open_comparisons else "search")


def _on_test(tally: Confirmation, gain: float) -> Advice:
    if tally.status == "provisional":
        step: NextStep = "judge" if tally.waiting else "confirm"
        reason = Notice("GO_ON_CONFIRMING", wins=tally.pairs_needed)
        return Advice(False, reason, gain, confirm=True, step=step)
    if tally.status == "unproven":
        return Advice(False, Notice("UNPROVEN"), gain, step="extend_test")
    return Advice(False, Notice("OVERTURNED" if tally.contradicted else "CONFIRMED"), gain)


def _on_search(end: Concluded, short: Shortfall) -> tuple[bool, dict[str, Any]]:
    """Whether more parts are likely to pay, and why, as a notice's arguments."""
    study, rng = end.study, np.random.default_rng(end.seed)
    trials = len(searched(study))
    if not len(end.region.design(1, study.points()[study.runs()], rng)):
        return False, {"why": "all_tried"}
    if study.options.budget and trials >= study.options.budget:
        return False, {"why": "budget_spent", "budget": study.options.budget}
    if any(all_outside(study, end.context)):
        return True, {"why": "all_outside"}
    if trials < study.initial_candidates + _LEAST_PROPOSED:
        return True, {"why": "too_early"}
    go_on = short.regret >= WORTHWHILE_REGRET
    why = {"why": "more_to_find" if go_on else "little_left", "standing": 1 - short.regret}
    if end.is_reference:
        why["is_reference"] = True
    if short.today is not None:
        why |= {"today": 1 - short.today, "today_fits": short.today_fits}
    return go_on, why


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


def shortfall(end: Concluded) -> Shortfall:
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

    def short(merit: Tensor) -> float:
        return float(((best - merit).mean() / lead.mean().clamp(min=1e-9)).clamp(0, 1))

    if goal.today is None or end.is_reference:
        return Shortfall(short(own), None, True)
    # Today's scrap is named only where it explains why a recipe that is liked less is preferred.
    limits, today = goal.constraints.get("within_limits"), short(goal.merit(goal.today)[0])
    fits = not limits or today > short(own) or bool(limits.slack(goal.today) >= 0)
    return Shortfall(short(own), today, fits)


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
