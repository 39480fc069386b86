"""How well each number of utilities explains the choices: the ELBO, and PSIS-LOO beside it."""

import math
import random
import warnings
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import torch
from arviz_stats.base.array import array_stats
from scipy.special import log_softmax, logsumexp

from choicebo_engine.conclusions.figures import FIGURE_SAMPLES
from choicebo_engine.inference.basis import INDUCING_POINTS, Basis
from choicebo_engine.inference.posterior import State
from choicebo_engine.inference.variational import Problem, fit, log_probabilities
from choicebo_engine.learning.checkpoint import WarmStart
from choicebo_engine.learning.priors import runs_of
from choicebo_engine.learning.restarts import COLD_STEPS, RankedFits
from choicebo_engine.learning.selection import neighbour
from choicebo_engine.learning.utilities import comparable, learn
from choicebo_engine.likelihood.panel import PanelLikelihood
from choicebo_engine.model import ChoiceGP
from choicebo_engine.results import Evidence
from choicebo_engine.study import Study

# Above this Pareto k, a choice's estimate is not to be trusted (Vehtari, Gelman and Gabry, 2017).
HIGH_PARETO_K = 0.7
# Importance ratios that stay within this factor of their mean have no tail to smooth.
_EVEN_RATIOS = 3.0
# A longer study is weighed on this many of its answers, with this many steps and inducing points.
# More of each shows a slighter utility, and costs in proportion.
WEIGHED_ANSWERS = 300
_STEPS = 16
_INDUCING_POINTS = 48


def weigh(
    study: Study, *, counts: Iterable[int], seed: int, model: ChoiceGP | None = None
) -> tuple[Evidence, ...]:
    """The evidence for each number of utilities in `counts`, reached from the study's own fit."""
    generator, wanted = torch.Generator().manual_seed(seed), sorted(counts)
    model = model or learn(study, seed=seed)
    problem, start = _subsampled(study, model)
    steps = COLD_STEPS if problem is model.problem else _STEPS
    problem = comparable(problem)
    own = fit(problem, start, steps=steps, generator=generator)
    fits = {model.num_outputs: RankedFits.among(problem, [own], generator)}
    for outputs in range(model.num_outputs + 1, wanted[-1] + 1):
        fits[outputs] = neighbour(problem, fits[outputs - 1], outputs, generator, steps=steps)
    for outputs in range(model.num_outputs - 1, wanted[0] - 1, -1):
        fits[outputs] = neighbour(problem, fits[outputs + 1], outputs, generator, steps=steps)
    return tuple(_evidence(problem, fits[outputs], generator) for outputs in wanted)


def _subsampled(study: Study, model: ChoiceGP) -> tuple[Problem, State]:
    """The model's own problem or a smaller one, and the best restart as a start for it."""
    assert model.problem is not None
    answers, state = study.training_choices(), model.best_restart.state
    if len(answers) <= WEIGHED_ANSWERS:
        return model.problem, state
    kept = random.Random(0).sample(answers, WEIGHED_ANSWERS)
    low, high = study.scale
    likelihood = PanelLikelihood.of(
        kept, study.training_marks(), span=high - low, judges=model.roster
    )
    parts = torch.from_numpy(study.points())[likelihood.edges.parts]
    runs = runs_of(study, likelihood.edges.parts.tolist())
    basis = Basis.over(model.problem.basis.kernel, parts, runs, sparse=len(parts) > INDUCING_POINTS)
    if basis.inducing is not None:
        rows = torch.linspace(0, len(basis.inducing) - 1, _INDUCING_POINTS).long().unique()
        basis = replace(basis, inducing=basis.inducing[rows])
    problem = Problem(likelihood, basis)
    return problem, WarmStart.of(state, model.problem.likelihood).resume(problem)


def _evidence(problem: Problem, fits: RankedFits, generator: torch.Generator) -> Evidence:
    posterior = problem.posterior(fits.state.select(slice(1)))
    log_likelihood = log_probabilities(problem, posterior, FIGURE_SAMPLES, generator)[:, 0].numpy()
    log_weights = log_softmax(-log_likelihood.astype(float), axis=-1)
    pareto_k = np.zeros(len(log_weights))
    if (uneven := log_weights.max(-1) > math.log(_EVEN_RATIOS / FIGURE_SAMPLES)).any():
        # Samples that explain a choice fully are tied. A trace of noise gives them a light tail.
        trace = 1e-5 * np.random.default_rng(0).random(FIGURE_SAMPLES)
        with warnings.catch_warnings(action="ignore"):  # the share of high k is reported instead
            smoothed = array_stats.psislw(log_likelihood[uneven] + trace, axis=-1)
        log_weights[uneven], pareto_k[uneven] = smoothed
    each = logsumexp(log_weights + log_likelihood, axis=-1)
    return Evidence(
        utilities=fits.state.outputs,
        elbo=float(fits.elbos[0]),
        psis_loo=float(each.sum()),
        psis_loo_error=float(math.sqrt(len(each)) * each.std()),
        high_pareto_k_share=float((~(pareto_k <= HIGH_PARETO_K)).mean()),
    )
