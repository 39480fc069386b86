"""Variational inference by natural-gradient steps on per-edge sites (Khan and Lin, AISTATS 2017).

Each step moves the sites towards what samples from the posterior say, and every few steps the
kernel moves up the ELBO. All restarts and outputs move at once.

With few parts the kernel's parameters are uncertain, and a point estimate gives ranges that are too
narrow. With `samples=True` the kernel steps add Langevin noise (Li and others, AAAI 2016), which
makes each restart a draw from the posterior of those parameters.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import torch
from torch import Tensor

from choicebo_engine.inference import departures
from choicebo_engine.inference.basis import Basis
from choicebo_engine.inference.edges import MOST_NUMBERS
from choicebo_engine.inference.interface import Likelihood
from choicebo_engine.inference.kernel import AMPLITUDES, LUCK_FREEDOM, Kernel
from choicebo_engine.inference.posterior import Posterior, State

# Samples in one step. More give steadier sites, and cost in proportion.
STEP_SAMPLES = 16
# Samples for an ELBO that is to decide between fits.
ELBO_SAMPLES = 128
# A large fit takes fewer, so that antithetic pairs times differences stay below this.
_ELBO_NUMBERS = 250_000
# The step size of the sites. It falls for the last share of the steps, to average out the noise.
EARLY_DAMPING, LATE_DAMPING = 0.5, 0.2
LATE_SHARE = 0.4
# The kernel's parameters move by about this many prior standard deviations in a step.
KERNEL_RATE = 0.2
# The temperature of the Langevin noise. It is below one because long steps overdisperse the draws.
# Lower makes the stated ranges too narrow.
TEMPERATURE = 0.7
# A kernel step costs more than a site step, so it is taken only once in this many.
KERNEL_EVERY = 2
# With inducing points a kernel step costs far more and its gradient is less noisy, so it is taken
# this many times less often and is this many times longer.
SPARSE_KERNEL_STRIDE = 2
# The most that the log of an output's scale moves in one step.
SCALE_STEP = 0.15
# Cold restarts draw their geometry from the prior. With several utilities, log lengthscales start
# this much lower. Longer ones miss a utility that oscillates, and shorter ones let two swap.
COLD_SHORTENING = 0.8
# Departures start at this log scale. From a small one, a judge who differs would seem to slip.
COLD_DEPARTURE = 0.5
# Log parameters stay within this many prior standard deviations, so that Cholesky never fails.
_PRIOR_REACH = 4.5


@dataclass(frozen=True)
class Problem:
    """Observations, and the basis over the parts that they involve."""

    likelihood: Likelihood
    basis: Basis

    def posterior(self, state: State) -> Posterior:
        return Posterior.of(self.basis, self.likelihood.edges, state)

    def cold_state(self, restarts: int, outputs: int, generator: torch.Generator) -> State:
        """The sites' shifts are random, because utilities that start equal stay equal."""
        shape = (restarts, outputs, len(self.likelihood.edges))
        kernel = self.basis.kernel
        parameters = kernel.prior.mean.repeat(restarts, outputs, 1)
        parameters[..., : len(kernel.low)] -= COLD_SHORTENING * (outputs > 1)
        geometry = kernel.prior.stddev * _noise(parameters, generator)
        parameters[..., :-AMPLITUDES] += geometry[..., :-AMPLITUDES]
        return State(
            parameters,
            torch.full(shape, 0.1, dtype=torch.float64),
            torch.randn(shape, generator=generator).double(),
            self.likelihood.initial_nuisance().expand(restarts, -1),
            self.cold_departures(restarts, outputs),
            torch.ones(restarts, outputs, len(self.basis.parts), dtype=torch.float64),
        )

    def cold_departures(self, restarts: int, outputs: int) -> Tensor:
        trends = 0 if self.likelihood.edges.groups is None else self.basis.trends.shape[1]
        return torch.full((restarts, outputs, trends), COLD_DEPARTURE, dtype=torch.float64)


def fit(
    problem: Problem,
    state: State,
    *,
    steps: int,
    generator: torch.Generator,
    cold: bool = False,
    samples: bool = False,
) -> Posterior:
    """The posterior after `steps` steps from `state`."""
    basis, edges = problem.basis, problem.likelihood.edges
    stride = 1 if basis.inducing is None else SPARSE_KERNEL_STRIDE
    prior = None
    for step in range(1, steps + 1):
        if prior is None:
            with torch.enable_grad():
                parameters = state.parameters.detach().requires_grad_()
                prior = basis.prior(parameters, state.tails)
        posterior = Posterior.of(basis, edges, state, prior)
        early = step <= (1 - LATE_SHARE) * steps
        moments = _moments(problem, posterior, generator, without_slips=cold and early)
        state = _move_sites(state, moments, EARLY_DAMPING if early else LATE_DAMPING)
        if step % (KERNEL_EVERY * stride) == 0 and step < steps:
            by_prior = (*posterior.gradient_by_covariances(), posterior.gradient_by_offset())
            with torch.enable_grad():  # a scalar, because `grad_outputs` makes torch import sympy
                pairs = zip((*prior.covariances, prior.mean), by_prior, strict=True)
                total = torch.stack([(value * slope).sum() for value, slope in pairs]).sum()
            [gradient] = torch.autograd.grad(total, parameters)
            rate = KERNEL_RATE * max(stride, 2 if cold and early else 1)
            if basis.inducing is None:
                state = replace(state, tails=_tails(posterior, by_prior[0]))
            if posterior.departures is not None:
                change = posterior.departures.scale_step(posterior.mean, posterior.spread)
                state = replace(state, departures=state.departures + change)
            state = _move_kernel(
                basis.kernel, state, moments, gradient, rate, generator if samples else None
            )
            prior = None
    return Posterior.of(basis, edges, state, prior)


def elbo(problem: Problem, posterior: Posterior, generator: torch.Generator) -> Tensor:
    """For each restart, with the log priors of the kernel and the nuisance parameters."""
    state = posterior.state
    samples = max(STEP_SAMPLES, min(ELBO_SAMPLES, 2 * (_ELBO_NUMBERS // (1 + state.shift.numel()))))
    expected = log_probabilities(problem, posterior, samples, generator).mean(-1).sum(0)
    prior = problem.basis.kernel.log_prior(state.parameters) + departures.log_prior(
        state.departures
    )
    prior = prior.sum(1) + problem.likelihood.log_prior(state.nuisance)
    return expected - posterior.divergence() + prior


def log_probabilities(
    problem: Problem, posterior: Posterior, samples: int, generator: torch.Generator
) -> Tensor:
    """Of each observation under samples from the posterior: (observations, restarts, samples)."""
    evaluate, nuisance = problem.likelihood.evaluate, posterior.state.nuisance
    batches = _batches(posterior, samples, generator)
    return torch.cat([evaluate(delta, nuisance, without_slips=False)[0] for delta in batches], -1)


def _batches(posterior: Posterior, samples: int, generator: torch.Generator) -> Iterator[Tensor]:
    size = 2 * max(1, MOST_NUMBERS // 2 // max(1, posterior.state.shift.numel()))
    for drawn in range(0, samples, size):
        yield posterior.differences(min(size, samples - drawn), generator)


class _Moments(NamedTuple):
    """Of each difference δ and the log likelihood's slope in it: (restarts, outputs, edges)."""

    mean: Tensor
    variance: Tensor
    slope: Tensor
    curvature: Tensor
    nuisance: Tensor


def _moments(
    problem: Problem, posterior: Posterior, generator: torch.Generator, *, without_slips: bool
) -> _Moments:
    moments, nuisance = torch.zeros(()), torch.zeros(())
    for delta in _batches(posterior, STEP_SAMPLES, generator):
        _, gradient, learnt = problem.likelihood.evaluate(
            delta, posterior.state.nuisance, without_slips=without_slips
        )
        share = delta.shape[-1] / STEP_SAMPLES
        weight = torch.full(delta.shape[-1:], 1 / STEP_SAMPLES)  # a product is quicker than a mean
        mean = delta @ weight
        delta -= mean[..., None] / share  # samples are antithetic, so every batch has the true mean
        sums = [mean, delta.square() @ weight, gradient @ weight, (gradient * delta) @ weight]
        moments, nuisance = moments + torch.stack(sums), nuisance + share * learnt
    mean, variance, slope, covariance = moments.permute(0, 3, 2, 1).double()
    # Stein's lemma gives the expected curvature from first derivatives alone.
    return _Moments(mean, variance, slope, -covariance / (variance + 1e-7), nuisance)


def _move_sites(state: State, moments: _Moments, damping: float) -> State:
    kept = (1 - damping) * state.precision
    # Where the posterior contradicts an answer, the log likelihood is steep with little curvature,
    # and Newton's step overshoots. A floor on the curvature stops that, as in Jaakkola and Jordan.
    least = moments.slope.abs() / (2 * (moments.mean.abs() + moments.variance.sqrt() + 1))
    wrong = moments.slope * moments.mean < 0
    curvature = torch.where(wrong, moments.curvature.maximum(least), moments.curvature)
    # A tie is not log-concave, so the curvature can be negative. Precisions must stay positive.
    gained = torch.maximum(damping * curvature, -0.5 * kept)
    shift = (1 - damping) * state.shift + damping * moments.slope + gained * moments.mean
    return replace(state, precision=kept + gained, shift=shift, nuisance=moments.nuisance)


def _tails(posterior: Posterior, by_covariance: Tensor) -> Tensor:
    """An EM step for Student's distribution, as a Gaussian with a variance for each part."""
    tails, luck = posterior.state.tails, Kernel.amplitudes(posterior.state.parameters).luck[..., 0]
    squares = tails + 2 * (tails * luck).square() * by_covariance.diagonal(dim1=-2, dim2=-1)
    return (LUCK_FREEDOM + squares.clamp(min=0)) / (LUCK_FREEDOM + 1)


def _noise(like: Tensor, generator: torch.Generator) -> Tensor:
    return torch.randn(like.shape, generator=generator, dtype=like.dtype)


def _move_kernel(
    kernel: Kernel,
    state: State,
    moments: _Moments,
    gradient: Tensor,
    rate: float,
    generator: torch.Generator | None,
) -> State:
    """One step up the gradient, noisy if there is a generator, then one on each output's scale.

    Sites and amplitudes are strongly coupled, so updated in turn they take hundreds of steps to
    find the signal-to-noise ratio. Scaling both at once leaves the KL term as it is.
    """
    centre, deviation = kernel.prior.mean, kernel.prior.stddev
    by_prior = (centre - state.parameters) / deviation**2
    slope = deviation * (gradient + by_prior)
    if generator is None:
        move = rate * slope / (1 + slope.square()).sqrt()
    else:  # the mean squared gradient over the draws estimates the curvature, which sets the step
        time = rate / (1 + slope.square().mean(0)).sqrt()
        move = time * slope + (2 * TEMPERATURE * time).sqrt() * _noise(slope, generator)
    moved = state.parameters + deviation * move
    reach = _PRIOR_REACH * deviation
    state = replace(state, parameters=moved.clamp(centre - reach, centre + reach))
    by_edge = moments.slope * moments.mean - moments.curvature * moments.variance
    by_scale = by_edge.sum(-1) + by_prior[..., -AMPLITUDES:].sum(-1)
    by_scale += departures.prior_slope(state.departures).sum(-1)
    # The empirical Fisher information vanishes once precise readings are fitted, so the sites'
    # curvature is its floor.
    curvature = (state.precision * (moments.mean.square() + moments.variance)).sum(-1)
    information = curvature.maximum(2 * by_edge.square().sum(-1)) + 2 * AMPLITUDES
    step = by_scale / information
    return state.scaled(step.clamp(-SCALE_STEP, SCALE_STEP))
