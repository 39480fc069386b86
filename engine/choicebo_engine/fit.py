"""Variational inference by natural-gradient steps on per-edge sites (Khan and Lin, AISTATS 2017).

Each step moves the sites towards what samples from the posterior say, and every few steps Adam
moves the kernel up the ELBO. All chains and outputs move at once.
"""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from choicebo_engine.basis import Basis
from choicebo_engine.likelihood import Likelihood
from choicebo_engine.posterior import Posterior, State

# Samples in one step. More give steadier sites, and cost in proportion.
STEP_SAMPLES = 24
# Samples for an ELBO that is to decide between fits.
ELBO_SAMPLES = 256
# How far sites move in one step: boldly at first, then gently, to average out the sampling noise.
EARLY_DAMPING, LATE_DAMPING = 0.5, 0.2
LATE_SHARE = 0.4
# Adam on the kernel's log parameters.
KERNEL_RATE = 0.1
KERNEL_BETAS = (0.7, 0.95)
# A kernel step costs more than a site step, so it is taken only once in this many.
KERNEL_EVERY = 2
# Log parameters stay within this many prior standard deviations, so that Cholesky never fails.
_PRIOR_REACH = 4.5
# The most numbers in one tensor of differences. It bounds memory whatever the study's size.
_BATCH_SIZE = 4_000_000


@dataclass(frozen=True)
class Problem:
    """Observations, and the basis over the parts that they involve."""

    likelihood: Likelihood
    basis: Basis

    def posterior(self, state: State) -> Posterior:
        return Posterior.of(self.basis, self.likelihood.edges, state)

    def cold_state(self, chains: int, outputs: int, generator: torch.Generator) -> State:
        """Pulls are random, because equal starts would keep all utilities equal."""
        shape = (chains, outputs, len(self.likelihood.edges))
        return State(
            self.basis.kernel.prior.mean.expand(chains, outputs, -1),
            torch.full(shape, 0.1, dtype=torch.float64),
            0.1 * torch.randn(shape, generator=generator).double(),
            self.likelihood.initial_traits().expand(chains, -1),
        )


def fit(
    problem: Problem, state: State, *, steps: int, generator: torch.Generator, cold: bool = False
) -> Posterior:
    """The posterior after `steps` steps from `state`."""
    basis, edges = problem.basis, problem.likelihood.edges
    adam = _Adam()
    factors = None
    for step in range(steps):
        if factors is None:
            with torch.enable_grad():
                parameters = state.parameters.detach().requires_grad_()
                factors = basis.factors(parameters)
        posterior = Posterior.of(basis, edges, state, factors)
        early = step < (1 - LATE_SHARE) * steps
        damping = EARLY_DAMPING if early else LATE_DAMPING
        state = _move_sites(problem, posterior, damping, generator, trusting=cold and early)
        if step % KERNEL_EVERY == KERNEL_EVERY - 1:
            prior = basis.kernel.prior
            [gradient] = torch.autograd.grad(
                factors[1], parameters, posterior.gradient_by_features()
            )
            gradient = gradient - (state.parameters - prior.mean) / prior.variance
            reach = _PRIOR_REACH * prior.stddev
            moved = state.parameters + adam.step(gradient) * (2 if cold and early else 1)
            state = replace(state, parameters=moved.clamp(prior.mean - reach, prior.mean + reach))
            factors = None
    return Posterior.of(basis, edges, state, factors)


def elbo(problem: Problem, posterior: Posterior, generator: torch.Generator) -> Tensor:
    """For each chain, with the log priors of the kernel and the traits."""
    state = posterior.state
    samples = max(STEP_SAMPLES, min(ELBO_SAMPLES, 2 * (_BATCH_SIZE // state.pull.numel())))
    expected = log_probabilities(problem, posterior, samples, generator).mean(-1).sum(0)
    prior = problem.basis.kernel.log_prior(state.parameters).sum(1)
    return expected - posterior.divergence() + prior + problem.likelihood.log_prior(state.traits)


def log_probabilities(
    problem: Problem, posterior: Posterior, samples: int, generator: torch.Generator
) -> Tensor:
    """Of each observation under samples from the posterior: (observations, chains, samples)."""
    state = posterior.state
    batch = max(1, _BATCH_SIZE // state.pull.numel())
    return torch.cat(
        [
            problem.likelihood.evaluate(
                _differences(posterior, weights), state.traits, trusting=False
            ).log_probability
            for weights in posterior.draw(samples, generator).split(batch, -1)
        ],
        -1,
    )


def _differences(posterior: Posterior, weights: Tensor) -> Tensor:
    """(edges, outputs, chains, samples), in float32: the likelihood needs no more."""
    values = (posterior.features @ weights).permute(2, 1, 0, 3)
    return posterior.edges.differences(values.float().contiguous())


def _move_sites(
    problem: Problem,
    posterior: Posterior,
    damping: float,
    generator: torch.Generator,
    *,
    trusting: bool,
) -> State:
    state = posterior.state
    delta = _differences(posterior, posterior.draw(STEP_SAMPLES, generator))
    _, gradient, traits = problem.likelihood.evaluate(delta, state.traits, trusting=trusting)
    mean = delta.mean(-1, keepdim=True)
    delta -= mean
    # Stein's lemma gives the expected curvature from first derivatives alone.
    curvature = -(gradient * delta).sum(-1) / (delta.square_().sum(-1) + 1e-6)
    curvature, slope, mean = (
        moment.permute(2, 1, 0).double() for moment in (curvature, gradient.mean(-1), mean[..., 0])
    )
    kept = (1 - damping) * state.precision
    # A tie is not log-concave, so the curvature can be negative. Precisions must stay positive.
    gained = torch.maximum(damping * curvature, -0.5 * kept)
    pull = (1 - damping) * state.pull + damping * slope + gained * mean
    return State(state.parameters, kept + gained, pull, traits)


class _Adam:
    """Ascent. torch.optim's own takes a second to import and mutates its parameters."""

    def __init__(self) -> None:
        self._steps = 0
        self._mean = self._square = torch.zeros((), dtype=torch.float64)

    def step(self, gradient: Tensor) -> Tensor:
        first, second = KERNEL_BETAS
        self._steps += 1
        self._mean = first * self._mean + (1 - first) * gradient
        self._square = second * self._square + (1 - second) * gradient.square()
        scale = (self._square / (1 - second**self._steps)).sqrt() + 1e-8
        return KERNEL_RATE * self._mean / (1 - first**self._steps) / scale
