"""A peer that had broken would flatter choicebo, so each must learn something easy."""

import itertools

import numpy as np
import pytest
import torch

from benchmarks.answers import Answers, random_sets
from benchmarks.peers import preferences
from benchmarks.peers.embedding import train_embedding

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("peer", [preferences.pgp, preferences.gpgp, preferences.pair_gp])
def test_a_preference_model_orders_pairs_that_it_has_not_seen(peer):
    rng = np.random.default_rng(0)
    points = rng.random((25, 2))
    points = points[np.argsort(-np.sin(4 * points[:, 0]))]
    duels = rng.permutation(list(itertools.combinations(range(25), 2)))
    leads = peer(points, duels[:150].tolist())
    assert np.mean(leads[tuple(duels[150:].T)] > 0) > 0.9


@pytest.mark.parametrize("peer", [preferences.gpgp, preferences.pair_gp])
def test_the_pair_kernels_learn_a_cycle(peer):
    cycle = [(0, 1), (1, 2), (2, 0)]
    leads = peer(np.eye(3), cycle * 10)
    assert all(leads[duel] > 0.5 for duel in cycle)


def test_the_network_learns_two_linear_utilities():
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    points = rng.random((60, 2))
    answers = Answers.judged(random_sets(60, 4, 200, rng), points)
    embedding = train_embedding(points, answers[:100], utilities=2)
    assert answers[100:].a_mean(embedding.predict(points, answers[100:])) > 0.9
