"""Model selection: the number of utilities, by the ELBO and a prior."""

from dataclasses import replace

import torch

from choicebo_engine.inference.posterior import State
from choicebo_engine.inference.variational import Problem, fit
from choicebo_engine.learning.restarts import COLD_RESTARTS, COLD_STEPS, RankedFits
from choicebo_engine.likelihood.panel import Habits, PanelLikelihood
from choicebo_engine.study import MAX_UTILITIES

# Where the number of utilities starts, and what each step from there costs in log prior. Higher
# holds the number steadier against the ELBO's noise, and needs more choices to move it.
INITIAL_UTILITIES = 2
UTILITY_COST = 3.0
# One flat utility with a large τ explains any number of trade-offs as ties, and a search that
# settles on it stalls. So one utility costs this much more.
LONE_UTILITY_COST = 4.0
# Each step away from the start needs this many rejected parts. Ties alone are explained equally
# well by many utilities and by one flat utility, and a model that settles on either stops asking
# the questions that would correct it.
REJECTIONS_PER_UTILITY = 15
# A fit with one utility fewer tries leaving out each of this many. Each costs a restart.
DROP_TRIALS = 3
# The share of its sites that a copied utility keeps. Less lets the copies diverge sooner, and
# forgets more of the fit.
_SITES_KEPT = 0.5


def neighbour(
    problem: Problem,
    fits: RankedFits,
    outputs: int,
    generator: torch.Generator,
    *,
    steps: int = COLD_STEPS,
) -> RankedFits:
    """A fit with one utility more or fewer: from the best restart, and from nothing."""
    best, now = fits.state.select(slice(1)), list(range(fits.state.outputs))
    if outputs > len(now):
        # A copy of a utility changes no dominance, so the fit starts no worse than it was.
        starts = [_perturbed(best.with_outputs([*now, now[-1]]), generator)]
    else:
        starts = [best.with_outputs(now[:i] + now[i + 1 :]) for i in now[-DROP_TRIALS:]]
    # One utility explains every tie by a large τ, which its copy inherits. So it needs more cold
    # starts.
    cold = problem.cold_state(COLD_RESTARTS if len(now) == 1 else 1, outputs, generator)
    # Cold starts inherit the slip rates, or a careless judge would count against them alone.
    slip_rates = Habits.of(best.nuisance).slip_rates.expand(cold.restarts, -1)
    starts.append(
        replace(cold, nuisance=Habits.of(cold.nuisance)._replace(slip_rates=slip_rates).packed())
    )
    posterior = fit(problem, State.join(*starts), steps=steps, generator=generator, cold=True)
    return RankedFits.among(problem, [posterior], generator)


def with_spare_utility(
    problem: Problem, best: RankedFits, generator: torch.Generator
) -> RankedFits:
    """Adds a utility and drops one again, which frees two that have swapped across the space."""
    roomier = neighbour(problem, best, best.state.outputs + 1, generator)
    if roomier.elbos[0] <= best.elbos[0]:
        return best
    back = neighbour(problem, roomier, best.state.outputs, generator)
    return max(best, back, key=_score)


def best_number(problem: Problem, best: RankedFits, generator: torch.Generator) -> RankedFits:
    """Moves by one utility at a time, for as long as that is better.

    After a move up it tries the move back, since the gain may have come from undoing such a swap.
    """
    assert isinstance(problem.likelihood, PanelLikelihood)
    earned = problem.likelihood.rejections // REJECTIONS_PER_UTILITY
    ups = set(range(2, min(INITIAL_UTILITIES + earned, MAX_UTILITIES) + 1))
    downs = set(range(max(1, INITIAL_UTILITIES - earned), MAX_UTILITIES))
    while counts := [*downs & {best.state.outputs - 1}, *ups & {best.state.outputs + 1}]:
        ups -= {best.state.outputs, best.state.outputs + 1}
        downs -= {best.state.outputs - 1}
        rival = max((neighbour(problem, best, n, generator) for n in counts), key=_score)
        if _score(rival) > _score(best):
            # The neighbour has had more steps, so the comparison is fair only after as many.
            best = best.continued(problem, generator)
        if _score(rival) <= _score(best):
            break
        best = rival
    return best


def _perturbed(state: State, generator: torch.Generator) -> State:
    """Weakens the sites and adds noise to them, so that two copies of a utility can diverge."""
    precision = _SITES_KEPT * state.precision
    noise = torch.randn(precision.shape, generator=generator).double()
    return replace(
        state, precision=precision, shift=_SITES_KEPT * state.shift + noise * precision.sqrt()
    )


def _score(fits: RankedFits) -> float:
    """The best ELBO plus the log prior of the number of utilities."""
    outputs = fits.state.outputs
    cost = UTILITY_COST * abs(outputs - INITIAL_UTILITIES) + LONE_UTILITY_COST * (outputs == 1)
    return float(fits.elbos[0]) - cost
