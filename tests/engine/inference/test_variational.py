from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
import torch

from choicebo_engine.dominance import unbeaten
from choicebo_engine.inference import variational as fitting
from choicebo_engine.inference.edges import Edges
from choicebo_engine.inference.paths import Paths, in_a_row
from choicebo_engine.inference.posterior import Posterior
from choicebo_engine.learning.priors import problem_for
from choicebo_engine.learning.restarts import cold_fit
from choicebo_engine.likelihood.panel import PanelLikelihood
from tests.support.studies import random_study, two_hills


def posed(study, **basis):
    points = torch.from_numpy(study.points())
    return problem_for(study, points, PanelLikelihood.of(study.choices), **basis)


def seeded():
    return torch.Generator().manual_seed(0)


def slice_samples(log_likelihood, root, *, walkers=100, sweeps=250):
    """Elliptical slice sampling (Murray, Adams and MacKay, 2010): (parts, utilities, samples)."""
    generator = seeded()

    def prior():
        noise = torch.randn(*root.shape[:2], walkers, generator=generator)
        return (root.float() @ noise).transpose(0, 1)

    def uniform():
        return torch.rand(walkers, generator=generator)

    state, kept = 0.1 * prior(), []
    for sweep in range(sweeps):
        level, other = log_likelihood(state) + uniform().log(), prior()
        high = 2 * torch.pi * uniform()
        low, angle, open_ = high - 2 * torch.pi, high, torch.ones(walkers, dtype=torch.bool)
        for _ in range(9):  # a walker that has not moved by then stays, which keeps the balance
            tried = state * angle.cos() + other * angle.sin()
            accepted = open_ & (log_likelihood(tried) >= level)
            state, open_ = torch.where(accepted, tried, state), open_ & ~accepted
            low, high = torch.where(angle < 0, angle, low), torch.where(angle < 0, high, angle)
            angle = low + (high - low) * uniform()
        if sweep >= sweeps // 2 and sweep % 5 == 0:
            kept.append(state)
    return torch.cat(kept, -1)


@pytest.mark.parametrize("utilities", [1, 2, 3])
def test_predictions_agree_with_an_exact_sampler(utilities, monkeypatch):
    def truth(s):
        return [*two_hills(s), s["x1"]][:utilities]

    problem = posed(random_study(truth, parts=12, choices=25))
    likelihood, nuisance = problem.likelihood, torch.tensor([[0.0, 1e-9, 1.0, 1.0]])
    evaluate = PanelLikelihood.evaluate
    # The sampler has neither a kernel nor nuisance to learn, so both are held fixed.
    monkeypatch.setattr(fitting, "KERNEL_EVERY", 10**6)
    monkeypatch.setattr(
        PanelLikelihood,
        "evaluate",
        lambda self, delta, held, without_slips: evaluate(
            self, delta, held, without_slips=True
        )._replace(nuisance=held),
    )
    start = problem.cold_state(4, utilities, seeded())
    parameters = problem.basis.kernel.prior.mean.expand_as(start.parameters)
    start = replace(start, parameters=parameters, nuisance=nuisance.expand(4, -1))
    posterior = fitting.fit(problem, start, steps=60, generator=seeded())

    def log_likelihood(values):
        delta = likelihood.edges.differences(values[:, :, None])
        return likelihood.evaluate(delta, nuisance, without_slips=True).log_probability.sum(0)[0]

    exact = slice_samples(log_likelihood, posterior.root[0]).transpose(0, 1)
    fitted = in_a_row(posterior.features @ posterior.draw(1000, seeded()))
    triples = torch.tensor(list(combinations(range(12), 3))).T
    chances = [unbeaten(values[:, triples]).float().mean(-1) for values in (exact, fitted)]
    difference = float((chances[0] - chances[1]).abs().mean())
    print(f"mean absolute difference with {utilities} utilities: {difference:.3f}")
    assert difference < 0.04


@pytest.mark.parametrize("sparse", [False, True])
def test_the_kernels_closed_form_gradient_is_autograds(sparse):
    problem = posed(random_study(two_hills), sparse=sparse)
    basis, edges = problem.basis, problem.likelihood.edges
    if sparse:
        basis = replace(basis, inducing=basis.inducing[::2])
    state = problem.cold_state(2, 2, seeded())
    parameters = state.parameters.requires_grad_()
    prior = basis.prior(parameters, state.tails)
    by_covariances = Posterior.of(basis, edges, state, prior).gradient_by_covariances()
    [closed] = torch.autograd.grad(prior.covariances, parameters, by_covariances, retain_graph=True)

    features = torch.linalg.cholesky(prior.covariances[0])
    if sparse:
        features = torch.linalg.solve(features, prior.covariances[1]).mT
    seen = edges.differences(features.movedim(-2, 0)).movedim(0, -2)
    precision = torch.eye(seen.shape[-1]) + seen.mT @ (state.precision[..., None] * seen)
    shift = seen.mT @ state.shift[..., None]
    bound = (shift * torch.linalg.solve(precision, shift)).sum() - precision.logdet().sum()
    torch.testing.assert_close(closed, torch.autograd.grad(bound / 2, parameters)[0])


def test_the_sparse_product_with_the_laplacian_is_the_dense_one():
    rng = np.random.default_rng(0)
    heads, tails = torch.from_numpy(rng.integers(400, size=(2, 900)))
    edges = Edges(torch.arange(400), heads, tails)
    weights, matrix = (
        torch.tensor(rng.random((1, 2, 900))),
        torch.tensor(rng.random((1, 2, 400, 3))),
    )
    incidence = edges.differences(torch.eye(400, dtype=torch.float64))
    expected = incidence.T @ (weights[..., None] * incidence) @ matrix
    torch.testing.assert_close(edges.laplacian_times(weights, matrix), expected)


def test_paths_have_the_posteriors_moments():
    posterior = cold_fit(posed(random_study(two_hills, parts=6, choices=8)), 1, 2, seeded())
    points = torch.tensor([[0.0, 0.0], [1.0, 1.0], [0.9, 1.0]], dtype=torch.float64)
    generator = seeded()
    values = Paths.draw(posterior, 40_000, generator).including(points[:2], generator)(points)
    mean, covariance = (moment[0, :, 0].float() for moment in posterior.at(points[None]))
    torch.testing.assert_close(values.mean(-1), mean, atol=1e-2, rtol=0)
    sampled = torch.stack([utility.cov() for utility in values])
    torch.testing.assert_close(sampled, covariance, atol=0.04 * float(covariance.max()), rtol=0)
