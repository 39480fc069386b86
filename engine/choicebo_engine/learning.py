"""When to fit how: cold or warm, with how many chains, and with how many utilities.

Most Asks only carry the last fit a few steps further. Whenever the choices have grown by a set
share there is a review, in which that fit meets cold challengers and, if the number of utilities is
learnt, fits with one more and one fewer. The ELBO decides.
"""

import random
from dataclasses import dataclass, replace
from operator import attrgetter

import torch
from torch import Tensor

from choicebo_engine.basis import Basis
from choicebo_engine.checkpoint import Checkpoint, Saved
from choicebo_engine.fit import Problem, elbo, fit
from choicebo_engine.kernel import Kernel
from choicebo_engine.likelihood import ChoiceLikelihood, Likelihood
from choicebo_engine.model import ChoiceGP
from choicebo_engine.posterior import Posterior, State
from choicebo_engine.study import MAX_UTILITIES, Choice, Study

# Steps of a fit from nothing, of one from a neighbour with another number of utilities, and of one
# from the last Ask. An Ask's time is mostly in proportion to the last.
COLD_STEPS = 60
NEIGHBOUR_STEPS = 40
WARM_STEPS = 8
# A review is due when the choices have grown by this factor. Lower reacts sooner, and is slower.
REVIEW_GROWTH = 1.4
# Restarts of a first fit, and those that challenge the last fit in a review. Each may find a better
# mode, and costs in proportion.
COLD_CHAINS = 4
CHALLENGERS = 2
# A fit with one utility fewer tries leaving out each of this many. Each costs a chain.
DROPPED = 3
# Past this many parts, a first fit has fewer restarts and only the best is kept.
MANY_PARTS = 1000
# A chain whose ELBO is this far behind the best is stuck in a poor mode, and is replaced.
HOPELESS = 12.0
# Where the number of utilities starts, and what each step away from it costs in log prior. Higher
# holds the number steadier against the ELBO's noise, and needs more choices to move it.
INITIAL_UTILITIES = 2
UTILITY_COST = 3.0
# The step down to one costs more. A spare utility does little harm, while a missing second one
# draws all proposals to one spot.
LONE_UTILITY_COST = 4.0
# Each step away from there must be earned by this many rejected parts. Many utilities explain any
# tie for free, and so does a single one to which all parts look the same. A start with few
# rejections would settle on either, and then ask nothing that shows it to be wrong.
REJECTIONS_PER_UTILITY = 15
# Reviews look at about this many choices at most, so their cost is bounded.
REVIEWED_CHOICES = 1500
UTILITIES = "utilities"


@dataclass(frozen=True)
class Contest:
    """Chains with one number of utilities, the best first."""

    state: State
    elbos: Tensor

    @classmethod
    def among(
        cls, problem: Problem, fits: list[Posterior], generator: torch.Generator
    ) -> "Contest":
        elbos = torch.cat([elbo(problem, posterior, generator) for posterior in fits])
        elbos, order = elbos.sort(descending=True, stable=True)
        return cls(State.join(*(posterior.state for posterior in fits)).select(order), elbos)

    @property
    def score(self) -> float:
        further = self.state.outputs - INITIAL_UTILITIES
        return float(self.elbos[0]) - (LONE_UTILITY_COST if further < 0 else UTILITY_COST * further)

    def continued(self, problem: Problem, generator: torch.Generator) -> "Contest":
        state = self.state.select(slice(CHALLENGERS))
        posterior = fit(problem, state, steps=NEIGHBOUR_STEPS, generator=generator)
        return Contest.among(problem, [posterior], generator)

    def survivors(self, chains: int) -> State:
        hopeful = int((self.elbos >= self.elbos[0] - HOPELESS).sum())
        return self.state.select(torch.arange(chains) % hopeful)


def learn(
    study: Study, *, seed: int, checkpoint: bytes = b"", sparse: bool | None = None
) -> ChoiceGP:
    """The model of the judge. `sparse` overrides the engine's own choice of basis."""
    choices = study.lessons()
    points = torch.from_numpy(study.points())
    if not choices:
        utilities = study.options.utilities or INITIAL_UTILITIES
        return ChoiceGP.prior(study.space, _kernel(study, points[:0]), utilities)
    generator = torch.Generator().manual_seed(seed)
    problem = pose(study, points, ChoiceLikelihood.of(choices), sparse=sparse)
    saved = Checkpoint.read(checkpoint, study, choices).fits.get(UTILITIES)
    steps, chains = WARM_STEPS, _chains(problem, cold=saved is None)
    if saved is None or len(choices) >= REVIEW_GROWTH * saved.reviewed:
        trial = problem
        if len(choices) > REVIEWED_CHOICES:
            trial = pose(study, points, ChoiceLikelihood.of(_thinned(choices)), sparse=sparse)
            saved, steps = None, 3 * WARM_STEPS
        best = _review(trial, saved, study.options.utilities, generator)
        saved = Saved(best.survivors(chains), trial.likelihood.edges.keys, len(choices))
    state = saved.resume(problem).select(slice(chains))
    posterior = fit(problem, state, steps=steps, generator=generator)
    return ChoiceGP(study.space, problem, posterior, reviewed=saved.reviewed)


def pose(
    study: Study, points: Tensor, likelihood: Likelihood, *, sparse: bool | None = None
) -> Problem:
    """`points` are the encoded settings of all the study's candidates."""
    parts = points[likelihood.edges.parts]
    return Problem(likelihood, Basis.over(_kernel(study, parts), parts, sparse=sparse))


def thinned_problem(
    study: Study, model: ChoiceGP, generator: torch.Generator
) -> tuple[Problem, Posterior]:
    """The model's own problem and fit, or for a long study both on as much as a review sees."""
    assert model.problem is not None
    choices = study.lessons()
    if len(choices) <= REVIEWED_CHOICES:
        return model.problem, model.chains
    problem = pose(study, torch.from_numpy(study.points()), ChoiceLikelihood.of(_thinned(choices)))
    state = Saved(model.chains.state, model.chains.edges.keys, 0).resume(problem)
    return problem, fit(problem, state, steps=NEIGHBOUR_STEPS, generator=generator)


def cold_fit(problem: Problem, chains: int, outputs: int, generator: torch.Generator) -> Posterior:
    state = problem.cold_state(chains, outputs, generator)
    return fit(problem, state, steps=COLD_STEPS, generator=generator, cold=True)


def neighbour(
    problem: Problem, contest: Contest, outputs: int, generator: torch.Generator
) -> Contest:
    """A fit with one utility more or fewer: from the best chain, and from nothing."""
    best, now = contest.state.select(slice(1)), list(range(contest.state.outputs))
    if outputs > len(now):
        # A copy of a utility changes no dominance, so the fit starts no worse than it was.
        starts = [_shaken(best.with_outputs([*now, now[-1]]), generator)]
    else:
        starts = [best.with_outputs(now[:i] + now[i + 1 :]) for i in now[-DROPPED:]]
    if outputs > 1:
        # A lone utility takes every tie for a likeness, and its copy would too: start afresh more.
        restarts = COLD_CHAINS if len(now) == 1 else 1
        starts.append(problem.cold_state(restarts, outputs, generator))
    posterior = fit(
        problem, State.join(*starts), steps=NEIGHBOUR_STEPS, generator=generator, cold=True
    )
    return Contest.among(problem, [posterior], generator)


def _review(
    problem: Problem, saved: Saved | None, stated: int | None, generator: torch.Generator
) -> Contest:
    if saved is None:
        chains = COLD_CHAINS if len(problem.basis.parts) <= MANY_PARTS else CHALLENGERS
        fits = [cold_fit(problem, chains, stated or INITIAL_UTILITIES, generator)]
    else:
        fits = [
            fit(problem, saved.resume(problem), steps=WARM_STEPS, generator=generator),
            cold_fit(problem, CHALLENGERS, saved.state.outputs, generator),
        ]
    best = Contest.among(problem, fits, generator)
    if not stated:
        return _best_number(problem, best, generator)
    return best if saved else _with_detour(problem, best, generator)


def _with_detour(problem: Problem, best: Contest, generator: torch.Generator) -> Contest:
    """A spare utility lets tangled ones pass each other, and can then be dropped again."""
    roomier = neighbour(problem, best, best.state.outputs + 1, generator)
    if roomier.elbos[0] <= best.elbos[0]:
        return best
    back = neighbour(problem, roomier, best.state.outputs, generator)
    return max(best, back, key=attrgetter("score"))


def _best_number(problem: Problem, best: Contest, generator: torch.Generator) -> Contest:
    """Moves by one utility at a time, for as long as that is better.

    After a move up it tries the move back, since the gain may have been only an untangling.
    """
    assert isinstance(problem.likelihood, ChoiceLikelihood)
    earned = len(problem.likelihood.rejection_choices) // REJECTIONS_PER_UTILITY
    ups = set(range(2, min(INITIAL_UTILITIES + earned, MAX_UTILITIES) + 1))
    downs = set(range(max(1, INITIAL_UTILITIES - earned), MAX_UTILITIES))
    while counts := [*downs & {best.state.outputs - 1}, *ups & {best.state.outputs + 1}]:
        ups -= {best.state.outputs, best.state.outputs + 1}
        downs -= {best.state.outputs - 1}
        rival = max(
            (neighbour(problem, best, n, generator) for n in counts), key=attrgetter("score")
        )
        if rival.score > best.score:
            # The rival has had more steps, and must not win by those alone.
            best = best.continued(problem, generator)
        if rival.score <= best.score:
            break
        best = rival
    return best


def _shaken(state: State, generator: torch.Generator) -> State:
    """Loosened sites with random pulls, so that twin utilities can part."""
    precision = 0.5 * state.precision
    noise = torch.randn(precision.shape, generator=generator).double()
    return replace(state, precision=precision, pull=0.5 * state.pull + noise * precision.sqrt())


def _thinned(choices: tuple[Choice, ...]) -> tuple[Choice, ...]:
    """A random share, with each judge's first choice, so that the judges keep their order."""
    kept = set(random.Random(0).sample(range(len(choices)), REVIEWED_CHOICES))
    kept.update({choice.judge: k for k, choice in reversed(list(enumerate(choices)))}.values())
    return tuple(choices[k] for k in sorted(kept))


def _chains(problem: Problem, *, cold: bool) -> int:
    """How many to keep. Many parts leave few modes, and make each chain dear."""
    parts = len(problem.basis.parts)
    return 4 if parts <= (128 if cold else 36) else 2 if parts <= MANY_PARTS else 1


def _kernel(study: Study, points: Tensor) -> Kernel:
    return Kernel.around(points, family=study.options.kernel, inputs=len(study.space.parameters))
