"""Tells a judge who answers at random from one with a taste of their own.

The fit alone cannot: a departure that cancels the panel's utility explains random answers as well
as slips do. But that departure lowers the ELBO, and predicts the answers no better than chance.
"""

from dataclasses import replace

import torch

from choicebo_engine.inference.posterior import Posterior
from choicebo_engine.inference.variational import STEP_SAMPLES, Problem, log_probabilities
from choicebo_engine.likelihood.panel import Habits, PanelLikelihood

# The log odds, before any answer, that a judge takes care.
PRIOR_LOG_ODDS = 3.0


def with_random_judges(
    problem: Problem, posterior: Posterior, generator: torch.Generator
) -> Posterior:
    """A judge's slip rate is raised by the chance that all their answers are random."""
    likelihood, state = problem.likelihood, posterior.state
    assert isinstance(likelihood, PanelLikelihood)
    if posterior.departures is None or not likelihood.kinds:
        return posterior
    judges = torch.cat([judges for _, judges in likelihood.kinds])
    chance = torch.cat([terms.chance for terms, _ in likelihood.kinds])
    fitted = log_probabilities(problem, posterior, STEP_SAMPLES, generator)[: len(judges)].mean(-1)
    habits = Habits.of(state.nuisance)
    gain = torch.zeros_like(habits.slip_rates).index_add_(1, judges, fitted.T - chance.log())
    cost = posterior.departures.divergence(posterior.mean, posterior.spread).float()
    at_random = (cost[:, list(likelihood.judges.groups.values())] - gain - PRIOR_LOG_ODDS).sigmoid()
    said = judges.bincount(minlength=gain.shape[1])
    rates = habits.slip_rates.maximum(at_random * said / (said + 1))
    nuisance = habits._replace(slip_rates=rates).packed()
    return replace(posterior, state=replace(state, nuisance=nuisance))
