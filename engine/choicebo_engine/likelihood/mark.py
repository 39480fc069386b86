"""The probability of marks: whether a part will do, and its score.

Liking has no zero of its own, so zero is defined as the border of what is acceptable.

A score is a judge's own slope times the liking, plus their own level, plus noise. The level cancels
in the difference of two of their scores, so only those differences are modelled. A few shuffled
rings of pairs stand for all pairs, whatever the order in which the scores came.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from hashlib import blake2b

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from choicebo_engine.inference.edges import EdgeIndex, columns
from choicebo_engine.inference.interface import Evaluation
from choicebo_engine.likelihood.terms import LOGISTIC_SLOPE, Evaluated, by_utilities, liking
from choicebo_engine.observations import Mark

# A verdict rests on a remembered standard, so it is this many times as noisy as a comparison.
VERDICT_NOISE = 2.0
# Each score is paired with its neighbours in this many rings. More are nearer to all pairs.
RINGS = 3
# The scale's length in units of liking for a slope of one: about four amplitudes of the prior.
SCALE_LENGTH = 20.0
# Where a judge's slope and noise variance start, and how many scores that start is worth.
INITIAL_SLOPE_AND_VARIANCE = (1.0, 4.0)
_PRIOR_SCORES = 3.0


def acceptance(values: Tensor) -> Tensor:
    """The chance that a judge accepts a part of this liking."""
    return (LOGISTIC_SLOPE / VERDICT_NOISE * values).sigmoid()


@dataclass(frozen=True)
class VerdictTerms:
    chance: Tensor
    edges: Tensor
    signs: Tensor  # −1 for a part that will not do

    @classmethod
    def of(cls, marks: Sequence[Mark], index: EdgeIndex) -> "VerdictTerms":
        rows = [(index.to_ground(m.candidate, m.judge), 1 if m.acceptable else -1) for m in marks]
        edges, signs = columns(rows, 2)
        return cls(torch.full((len(marks),), 0.5), edges, signs[:, None, None])

    def evaluate(self, differences: Tensor, threshold: Tensor) -> Evaluated:
        slope = LOGISTIC_SLOPE / VERDICT_NOISE * self.signs
        margin = slope * liking(differences, 1)[self.edges]

        def gradient(weight: Tensor) -> tuple[Tensor, Tensor]:
            by_liking = weight * slope * (-margin).sigmoid()
            return by_utilities(by_liking, self.edges, differences), threshold.T[:0]

        return Evaluated(logsigmoid(margin), gradient)


@dataclass(frozen=True)
class ScoreTerms:
    """Differences of scores. The nuisance parameters are (restarts, judges, slope and variance)."""

    edges: Tensor
    judges: Tensor
    steps: Tensor  # the head's score less the tail's
    weights: Tensor  # for each judge, they sum to the number of scores minus one

    @classmethod
    def of(
        cls, marks: Sequence[Mark], index: EdgeIndex, judges: Mapping[str, int], span: float
    ) -> "ScoreTerms":
        """`span` is the length of the study's scale."""
        scores = defaultdict[str, list[tuple[int, float]]](list)
        for mark in marks:
            if mark.score is not None:
                scores[mark.judge].append((mark.candidate, mark.score * SCALE_LENGTH / span))
        rows, steps, weights = [], [], []
        for judge, given in scores.items():
            pairs = [pair for ring in range(RINGS) for pair in _ring(given, ring)]
            for (head, first), (tail, second) in map(sorted, pairs):
                if head != tail:
                    rows.append((index.between(head, tail, judge), judges[judge]))
                    steps.append(first - second)
                    weights.append((len(given) - 1) / len(pairs))
        return cls(
            *columns(rows, 2), *(torch.tensor(x).float().view(-1, 1, 1) for x in (steps, weights))
        )

    def evaluate(self, differences: Tensor, nuisance: Tensor) -> Evaluation:
        slope, variance = nuisance[:, self.judges, :, None].permute(2, 1, 0, 3)
        delta = liking(differences, 1)[self.edges]
        error = self.steps - slope * delta
        log_density = -0.5 * (error.square() / (2 * variance) + (2 * math.pi * variance).log())
        by_liking = self.weights * slope * error / (2 * variance)

        def total(values: Tensor) -> Tensor:
            each = (self.weights * values).mean(-1).expand(-1, len(nuisance))
            return each.new_zeros(nuisance.shape[1::-1]).index_add_(0, self.judges, each).T

        # An EM step, as if there were also a few scores that fit the initial values.
        usual_slope, usual_variance = INITIAL_SLOPE_AND_VARIANCE
        prior = _PRIOR_SCORES * usual_variance
        slopes = (total(self.steps * delta) + prior * usual_slope) / (total(delta.square()) + prior)
        scores = total(torch.ones(1)) + _PRIOR_SCORES
        variances = (total(error.square() / 2) + prior) / scores
        return Evaluation(
            self.weights * log_density,
            by_utilities(by_liking, self.edges, differences),
            torch.stack([slopes.clamp(min=0), variances], -1),
        )


def _ring(scores: list[tuple[int, float]], ring: int) -> Iterable[Sequence[tuple[int, float]]]:
    """Neighbours in an order that later scores leave as it is, so that a fit can be carried on."""
    order = sorted(range(len(scores)), key=lambda k: blake2b(b"%d %d" % (ring, k)).digest())
    return ((scores[order[k - 1]], scores[order[k]]) for k in range(len(order)))
