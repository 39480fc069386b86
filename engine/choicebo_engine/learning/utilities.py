"""The fit of the judge's utilities: cold or warm, and with how many restarts.

Most Asks only carry the last fit a few steps further. Whenever the choices have grown by a set
share there is a review, which compares that fit with cold restarts and, if the number of utilities
is learnt, with fits of one more and one fewer. The ELBO decides.
"""

import random
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import torch
from torch import Tensor

from choicebo_engine.inference.basis import INDUCING_POINTS
from choicebo_engine.inference.kernel import Trend
from choicebo_engine.inference.variational import Problem, fit
from choicebo_engine.learning.care import with_random_judges
from choicebo_engine.learning.checkpoint import Checkpoint, WarmStart, digest
from choicebo_engine.learning.priors import kernel_for, problem_for
from choicebo_engine.learning.restarts import (
    COLD_RESTARTS,
    REVIEW_RESTARTS,
    RankedFits,
    cold_fit,
)
from choicebo_engine.learning.selection import INITIAL_UTILITIES, best_number, with_spare_utility
from choicebo_engine.learning.traits import Costs
from choicebo_engine.likelihood.panel import Habits, PanelLikelihood
from choicebo_engine.likelihood.roster import ANYONE, Roster
from choicebo_engine.model import ChoiceGP
from choicebo_engine.observations import Answer, Choice, Mark
from choicebo_engine.study import Study

# The steps of a warm fit, which starts from the last Ask's. Fewer are quicker, and lag behind new
# answers. A search for one recipe has fewer answers, so each one moves its fit further.
WARM_STEPS = {"front": 6, "one": 12}
# A review is due when the choices have grown by this factor. Lower reacts sooner, and is slower.
REVIEW_GROWTH = 1.7
# Reviews come sooner while a panel's judge has a slip rate above SUSPICIOUS_SLIPS, because only a
# cold restart can find that the judge has a different taste.
DISSENT_REVIEW_GROWTH = 1.15
SUSPICIOUS_SLIPS = 0.2
# A review uses at most this many choices, and in a large study half the inducing points. More
# choices identify the number of utilities better, and a first fit costs nearly in proportion.
REVIEWED_CHOICES = 500
# Steps on all choices after a review of only some, since the others' sites start empty.
STEPS_AFTER_SUBSAMPLE = 24
# Past this many parts only the best restart is kept. More parts leave fewer modes, and make each
# restart slower.
MANY_PARTS = 1000
# A fit with one output keeps this many draws of its kernel. More give steadier figures, and cost in
# proportion.
KERNEL_DRAWS = 8
# A search for one recipe keeps one utility until this share of answers choose several parts.
ODD_TIES = 0.1
# The tastes of all judges hold at most about this many numbers for each utility and restart.
_TASTE_NUMBERS = 2_000_000


def learn(
    study: Study, *, seed: int, checkpoint: bytes = b"", sparse: bool | None = None
) -> ChoiceGP:
    """The model of this study's judges alone, without traits or earlier studies.

    `sparse` overrides the engine's choice of basis.
    """
    points = torch.from_numpy(study.points())
    if not study.is_compared():
        kernel = kernel_for(study, points[:0], PanelLikelihood)
        return ChoiceGP.prior(study.space, kernel, fixed_utilities(study) or INITIAL_UTILITIES)
    return fit_utilities(study, points, Checkpoint.read(checkpoint, study), seed, sparse=sparse)[0]


def fit_utilities(
    study: Study,
    points: Tensor,
    before: Checkpoint,
    seed: int,
    *,
    sparse: bool | None = None,
    earlier: Trend | None = None,
    costs: Costs | None = None,
) -> tuple[ChoiceGP, dict[str, WarmStart]]:
    """The model, and its entry in the next checkpoint."""
    generator, answers = torch.Generator().manual_seed(seed), study.training_choices()
    problem_of = partial(_panel_problem, study, points, sparse=sparse, earlier=earlier, costs=costs)
    problem, stated = problem_of(answers), fixed_utilities(study)
    # The name holds what shapes the prior, since a fit under another one is a bad start.
    today = sorted((study.reference_recipe({}) or {}).items()) if study.seeks_one else []
    name = f"{stated or 'learnt'} utilities from {today} with {costs.traits if costs else ()}"
    saved, said = before.fits.get(name), len(answers) + len(study.training_marks())
    evidence = digest(problem, said)
    if saved and saved.evidence == evidence:
        return ChoiceGP(study.space, problem, problem.posterior(saved.resume(problem))), {
            name: saved
        }
    steps, restarts = (
        WARM_STEPS[study.options.aim],
        restarts_kept(problem, stated, cold=saved is None),
    )
    if saved is None or said >= _review_growth(saved) * saved.reviewed:
        trial, coarse = problem, len(problem.basis.parts) > INDUCING_POINTS
        if coarse or len(answers) > REVIEWED_CHOICES:
            trial, steps = problem_of(_subsample(answers), sparse=coarse), STEPS_AFTER_SUBSAMPLE
        if coarse and trial.basis.inducing is not None:
            trial = replace(trial, basis=replace(trial.basis, inducing=trial.basis.inducing[::2]))
        best = _review(
            trial if stated else comparable(trial),
            stated,
            saved,
            WARM_STEPS[study.options.aim],
            generator,
        )
        saved = WarmStart.of(best.survivors(restarts), trial.likelihood, said)
    state = saved.resume(problem).select(slice(restarts))
    posterior = fit(problem, state, steps=steps, generator=generator, samples=stated == 1)
    posterior = with_random_judges(problem, posterior, generator)
    # With one judge and one utility the posterior has one mode, so every fit counts as a review.
    # Another is then due only if many answers arrive at once.
    reviewed = said if stated == 1 and posterior.departures is None else saved.reviewed
    saved = WarmStart.of(posterior.state, problem.likelihood, reviewed, evidence)
    return ChoiceGP(study.space, problem, posterior), {name: saved}


def fixed_utilities(study: Study) -> int | None:
    """The number of utilities, unless it is to be learnt.

    Rankings, marks and favourites see only overall liking, so they cannot tell several utilities
    from one.
    """
    answers = study.training_choices()
    strict = Roster.of(answers).strict
    choices = [a for a in answers if isinstance(a, Choice) and a.judge not in strict]
    if study.seeks_one:
        several = sum(len(choice.chosen) > 1 for choice in choices)
        return study.options.utilities or (None if several > ODD_TIES * len(answers) else 1)
    return study.options.utilities or (1 if study.is_judged() and not choices else None)


def roster_of(points: Tensor, answers: Sequence[Answer], marks: Sequence[Mark]) -> Roster:
    trends = 2 * points.shape[1] + 1
    tastes = _TASTE_NUMBERS // (trends * max(trends, len(points)))
    return Roster.of(answers, marks, tastes=tastes) if answers or marks else ANYONE


def _panel_problem(
    study: Study,
    points: Tensor,
    answers: tuple[Answer, ...],
    *,
    sparse: bool | None = None,
    earlier: Trend | None = None,
    costs: Costs | None = None,
) -> Problem:
    low, high = study.scale
    marks = study.training_marks()
    judges = roster_of(points, study.training_choices(), [m for m in marks if m.tells_liking])
    likelihood = PanelLikelihood.of(answers, marks, span=high - low, judges=judges)
    return problem_for(study, points, likelihood, sparse=sparse, earlier=earlier, costs=costs)


def comparable(problem: Problem) -> Problem:
    """The same problem, for comparing numbers of utilities."""
    assert isinstance(problem.likelihood, PanelLikelihood)
    return replace(problem, likelihood=problem.likelihood.comparable())


def _review_growth(saved: WarmStart) -> float:
    slip_rates = Habits.of(saved.state.nuisance).slip_rates
    if slip_rates.shape[1] > 1 and slip_rates.max() > SUSPICIOUS_SLIPS:
        return DISSENT_REVIEW_GROWTH
    return REVIEW_GROWTH


def _review(
    problem: Problem,
    stated: int | None,
    saved: WarmStart | None,
    steps: int,
    generator: torch.Generator,
) -> RankedFits:
    samples = stated == 1
    if saved is None:
        restarts = COLD_RESTARTS if len(problem.basis.parts) <= MANY_PARTS else REVIEW_RESTARTS
        restarts = max(restarts, restarts_kept(problem, stated, cold=True))
        fits = [cold_fit(problem, restarts, stated or INITIAL_UTILITIES, generator, samples)]
    else:
        fits = [
            fit(problem, saved.resume(problem), steps=steps, generator=generator, samples=samples),
            cold_fit(problem, REVIEW_RESTARTS, saved.state.outputs, generator, samples),
        ]
    best = RankedFits.among(problem, fits, generator)
    if not stated:
        return best_number(problem, best, generator)
    return best if saved or stated == 1 else with_spare_utility(problem, best, generator)


def _subsample(answers: tuple[Answer, ...]) -> tuple[Answer, ...]:
    kept = random.Random(0).sample(range(len(answers)), min(len(answers), REVIEWED_CHOICES))
    return tuple(answers[k] for k in sorted(kept))


def restarts_kept(problem: Problem, outputs: int | None, *, cold: bool = False) -> int:
    parts = len(problem.basis.parts)
    if outputs == 1 and parts <= INDUCING_POINTS:
        return KERNEL_DRAWS
    if cold and parts <= INDUCING_POINTS:
        return COLD_RESTARTS
    return REVIEW_RESTARTS if parts <= MANY_PARTS else 1
