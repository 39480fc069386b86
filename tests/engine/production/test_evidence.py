import numpy as np
import pytest
from scipy.special import logsumexp

from choicebo_engine.production import evidence
from choicebo_engine.production.sample import sampled


def log_marginal(values, covariance):
    """With a flat prior on the centre, and Jeffreys' on the scale."""
    inverse, ones = np.linalg.inv(covariance), np.ones(len(values))
    weight = ones @ inverse @ ones
    squares = values @ inverse @ values - (ones @ inverse @ values) ** 2 / weight
    logs = np.linalg.slogdet(covariance)[1] + np.log(weight) + (len(values) - 1) * np.log(squares)
    return -logs / 2


def test_the_filter_agrees_with_whole_covariance_matrices(monkeypatch):
    monkeypatch.setattr(evidence, "LEAST_SHIFT", 0)
    at = np.arange(23)
    values, batches = np.random.default_rng(0).normal(size=23) + 2 * (at >= 14), at // 4
    steady, shifted = [], []
    for prior, shared, persistence in evidence.MODELS:
        lags = abs(at - at[:, None])
        alike = batches == batches[:, None] if persistence is None else persistence**lags
        covariance = shared * alike + (1 - shared) * np.eye(23)
        steady.append(np.log(prior) + log_marginal(values, covariance))
        for step in (evidence.USUAL_SHIFT * (at >= onset) for onset in range(2, 22)):
            shifted.append(np.log(prior) + log_marginal(values, covariance + np.outer(step, step)))
    found = evidence.of_a_shift(values, batches, resolution=0)
    assert np.expm1(found.log_ratio[-1]) == pytest.approx(
        np.exp(logsumexp(shifted) - logsumexp(steady))
    )
    assert found.onset[-1] == 14


def test_a_sample_hardly_grows_and_never_takes_back_an_old_part():
    assert sampled(range(200)) == list(range(200))
    assert len(sampled(range(40_000))) < 210
    assert set(sampled(range(5_001))) - set(sampled(range(5_000))) == {5_000}
