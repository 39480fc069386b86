"""Puts together what a study has learnt, and how far to trust it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import torch
from torch import Tensor

from choicebo_engine.asking.plan import Plan
from choicebo_engine.asking.search import search
from choicebo_engine.belief.belief import Belief
from choicebo_engine.conclusions import flags, suspects
from choicebo_engine.conclusions.advice import (
    advise,
    advise_on,
    advise_without_answers,
    advise_without_evidence,
)
from choicebo_engine.conclusions.recommendation import Standings
from choicebo_engine.conclusions.tested import Concluded
from choicebo_engine.diagnostics.effects import effects
from choicebo_engine.diagnostics.evidence import WEIGHED_ANSWERS, weigh
from choicebo_engine.diagnostics.judges import judges
from choicebo_engine.diagnostics.leave_one_out import LeftOut
from choicebo_engine.diagnostics.traits import trait_reports
from choicebo_engine.diagnostics.trial_cost import trial_cost
from choicebo_engine.learning.selection import INITIAL_UTILITIES
from choicebo_engine.learning.surrogates import Surrogates
from choicebo_engine.learning.utilities import fixed_utilities
from choicebo_engine.likelihood.panel import Habits
from choicebo_engine.notices import Notice
from choicebo_engine.observations import Choice
from choicebo_engine.proposals import holding
from choicebo_engine.proposals.batch import PROPOSAL_SAMPLES
from choicebo_engine.results import (
    Advice,
    Diagnosis,
    Doubt,
    NoConclusionError,
    Standing,
    TraitReport,
)
from choicebo_engine.study import MAX_UTILITIES, Study

# A choice is doubtful if it is at least this likely to have been a slip. Lower lists more, with
# more false alarms. A reader can check only so many.
DOUBTFUL = 0.3
MOST_DOUBTS = 50
# Below this many answers it is too early to say how many utilities there are.
_FEW_CHOICES = 20
# Above this share of high Pareto k, the reader is warned.
_MANY_HIGH_K = 0.05


def examine(study: Study, *, seed: int, checkpoint: bytes) -> Diagnosis:
    diagnosis = _examined(study, seed, checkpoint)
    if not study.options.live:
        return diagnosis
    advice = diagnosis.advice
    if study.reference is None:
        advice = Advice(True, Notice("LIVE_NEEDS_REFERENCE"), 0.0, step="set_reference")
    elif advice.step == "search" and _is_stalled(study, seed, checkpoint):
        advice = replace(advice, go_on=False, reason=Notice("NO_SAFE_TRIAL"), step="extend_search")
    return replace(diagnosis, advice=advice)


def _examined(study: Study, seed: int, checkpoint: bytes) -> Diagnosis:
    stated, found = study.options.utilities, suspects.suspects(study)
    begun = partial(
        Diagnosis,
        utilities=fixed_utilities(study) or INITIAL_UTILITIES,
        utilities_learnt=stated is None,
        suspects=found,
        too_early=study.answers_on_liking() < _FEW_CHOICES,
    )
    if not study.has_ranking():
        advice = advise_without_evidence(study, seed=seed)
        return begun(advice=advice, warnings=suspects.warnings(found))
    surrogates = Surrogates.of(study, seed=seed, checkpoint=checkpoint)
    traits = trait_reports(surrogates, seed=seed)
    diagnosis = begun(
        advice=_advice(surrogates, seed),
        standings=_standings(surrogates, seed),
        traits=traits,
        trial_cost=trial_cost(surrogates, seed=seed),
        warnings=(
            *suspects.warnings(found),
            *flags.of_standings(study, {}),
            *_overruled(study, traits),
        ),
    )
    return (
        _with_judge(diagnosis, surrogates, seed)
        if surrogates.judge and study.is_compared()
        else diagnosis
    )


def _advice(surrogates: Surrogates, seed: int) -> Advice:
    if not surrogates.study.seeks_one:
        return advise(surrogates, seed=seed)
    try:
        return advise_on(Concluded.of(surrogates, {}, seed=seed))
    except NoConclusionError:
        return advise_without_answers(surrogates.study)


def _is_stalled(study: Study, seed: int, checkpoint: bytes) -> bool:
    """Whether a live study holds its recipe for want of a safe trial."""
    if not (study.candidates[-1].held and holding.trials_allowed(study, 1)):
        return False
    plan = Plan(study, study.space.region(study.latest_context()), "\0")
    return not search(plan, 1, seed, checkpoint).settings


def _overruled(study: Study, reports: tuple[TraitReport, ...]) -> Iterator[Notice]:
    for trait, report in zip(study.remarked_traits(), reports, strict=False):
        for setting in report.overruled:
            stated = "rises" if setting in trait.rises_with else "falls"
            yield Notice("DIRECTION_OVERRULED", trait=trait.name, setting=setting, stated=stated)


def _with_judge(diagnosis: Diagnosis, surrogates: Surrogates, seed: int) -> Diagnosis:
    study, model = surrogates.study, surrogates.judge
    assert model is not None
    restart, answers, roster = model.best_restart, study.training_choices(), model.roster
    # Only choices that may name several parts can tell one number of utilities from another.
    more = any(isinstance(a, Choice) and a.judge not in roster.strict for a in answers)
    counts = range(1, min(model.num_outputs + more, MAX_UTILITIES) + 1)
    if answers:
        left_out = LeftOut.of(model, answers, seed=seed)
        shown = sum(len(answer.shown) for answer in answers)
        chosen_share = sum(len(answer.chosen) for answer in answers) / shown
        diagnosis = replace(
            diagnosis,
            accuracy=float(left_out.foreseen.sum()) / shown,
            baseline_accuracy=max(chosen_share, 1 - chosen_share),
            doubts=_doubts(study, left_out.slips),
            log_score=float(left_out.probabilities.log().mean()),
        )
    panel = judges(study, model, seed=seed)
    said = sum(judge.choices for judge in panel)
    variances = model.restarts.variances
    noticeable = Belief.draw(surrogates, PROPOSAL_SAMPLES, torch.Generator()).noticeable.mean()

    def if_noticeable(variance: Tensor) -> float:
        """Rankings say little of a smaller one, so its estimate is mostly the prior's."""
        deviation = variance.mean().sqrt()
        return float(deviation) if deviation > noticeable else 0.0

    diagnosis = replace(
        diagnosis,
        utilities=model.num_outputs,
        evidence=weigh(study, counts=counts, seed=seed, model=model),
        effects=effects(study, restart),
        judges=panel,
        slip_rate=sum((1 - judge.reliability) * judge.choices for judge in panel) / said,
        noticeable_difference=float(Habits.of(restart.state.nuisance).threshold),
        part_noise=float(variances.luck.mean().sqrt()),
        batch_noise=if_noticeable(variances.batch),
        drift=if_noticeable(variances.drift),
    )
    warnings = _warnings(diagnosis, len(answers), study.answers())
    return replace(diagnosis, warnings=(*diagnosis.warnings, *warnings))


def _doubts(study: Study, slipped: Tensor) -> tuple[Doubt, ...]:
    training_choices = set(map(id, study.training_choices()))
    positions = [k for k, choice in enumerate(study.choices) if id(choice) in training_choices]
    chances, order = slipped.sort(descending=True, stable=True)
    ranked = zip(order[:MOST_DOUBTS].tolist(), chances.tolist(), strict=False)
    return tuple(Doubt(positions[k], chance) for k, chance in ranked if chance >= DOUBTFUL)


def _standings(surrogates: Surrogates, seed: int) -> tuple[Standing, ...]:
    made, ranked = surrogates.study.made(), Standings.of(surrogates, {}, seed=seed)
    chance = dict(zip(ranked.parts, ranked.probabilities.tolist(), strict=True))
    reached = dict(zip(ranked.parts, ranked.progress().tolist(), strict=True))
    utilities = torch.zeros(0, len(made))
    if surrogates.judge:
        utilities = surrogates.judge.best_restart.relative(surrogates.points[made])[0][0]
    standings, progress = [], 0.0
    for part, values in zip(made, utilities.T.tolist(), strict=True):
        progress = reached.get(part, progress)
        standings.append(Standing(part, chance.get(part, 0.0), tuple(values), progress))
    return tuple(standings)


def _warnings(diagnosis: Diagnosis, choices: int, answers: int) -> Iterator[Notice]:
    if diagnosis.too_early:
        yield Notice("TOO_EARLY_TO_DIAGNOSE", answers=answers)
        return
    used = diagnosis.evidence[diagnosis.utilities - 1]
    best = max(diagnosis.evidence, key=lambda evidence: evidence.elbo)
    checked = max(diagnosis.evidence, key=lambda evidence: evidence.psis_loo)
    if choices >= _FEW_CHOICES and diagnosis.accuracy <= diagnosis.baseline_accuracy:
        yield Notice("POOR_PREDICTIONS")
    if best.elbo > used.elbo + 5:
        yield Notice("OTHER_UTILITIES", utilities=best.utilities)
    shaky = checked.high_pareto_k_share
    if checked.psis_loo > used.psis_loo + used.psis_loo_error and shaky > _MANY_HIGH_K:
        yield Notice("SHAKY_CROSS_CHECK", utilities=checked.utilities, share=shaky)
    if choices > WEIGHED_ANSWERS:
        yield Notice("EVIDENCE_SAMPLED", weighed=WEIGHED_ANSWERS, choices=choices)
