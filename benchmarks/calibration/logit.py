"""The simple rivals: a logit over fixed features, with a ridge chosen by cross-validation.

Answers that name several parts follow the Davidson-Luce model (Firth, Kosmidis and Turner, 2019):
an answer's weight is the geometric mean of its parts' weights, times a factor for its size.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from benchmarks.calibration.answers import Answers, Positions
from benchmarks.pareto import Array

RIDGES = (0.01, 0.1, 1.0, 10.0)
INNER_FOLDS = 4
# Keeps the factor finite for a size of answer that was never given.
SIZE_RIDGE = 0.01


def linear(points: Array) -> Array:
    return np.asarray((points - points.mean(0)) / points.std(0))


def quadratic(points: Array) -> Array:
    x = linear(points)
    pairs = combinations_with_replacement(range(x.shape[1]), 2)
    return np.column_stack([x, *(x[:, i] * x[:, j] for i, j in pairs)])


def identity(points: Array) -> Array:
    """A strength for each part, as in Bradley-Terry."""
    return np.eye(len(points))


FEATURES: dict[str, Callable[[Array], Array]] = {
    "linear": linear,
    "quadratic": quadratic,
    "bradley-terry": identity,
}


@dataclass(frozen=True)
class Logit:
    features: Array  # a row for each part
    weights: Array  # of the features, and then of each size of answer

    @classmethod
    def tuned(cls, features: Array, answers: Answers) -> "Logit":
        folds = np.arange(len(answers)) % INNER_FOLDS

        def score(ridge: float) -> float:
            return sum(
                cls.fit(features, answers[folds != k], ridge).log_likelihood(answers[folds == k])
                for k in range(INNER_FOLDS)
            )

        return cls.fit(features, answers, max(RIDGES, key=score))

    @classmethod
    def fit(cls, features: Array, answers: Answers, ridge: float) -> "Logit":
        design, given = _design(features, answers), _codes(answers)
        penalty = np.repeat([ridge, SIZE_RIDGE], [features.shape[1], answers.shown.shape[1]])
        rows = np.arange(len(given))

        def loss(weights: Array) -> tuple[float, Array]:
            logs = log_softmax(design @ weights, axis=1)
            slope = np.einsum("na,naf->f", np.exp(logs), design) - design[rows, given].sum(0)
            return penalty @ weights**2 / 2 - logs[rows, given].sum(), slope + penalty * weights

        return cls(features, minimize(loss, np.zeros(len(penalty)), jac=True, method="L-BFGS-B").x)

    def log_likelihood(self, answers: Answers) -> float:
        return float(self._logs(answers)[np.arange(len(answers)), _codes(answers)].sum())

    def chances(self, answers: Answers) -> Array:
        """That each part shown is chosen."""
        return np.asarray(np.exp(self._logs(answers)) @ _subsets(answers.shown.shape[1]))

    def _logs(self, answers: Answers) -> Array:
        return np.asarray(log_softmax(_design(self.features, answers) @ self.weights, axis=1))


def _subsets(size: int) -> Array:
    """Every possible answer, as a row of zeros and ones."""
    return np.asarray(np.arange(1, 2**size)[:, None] >> np.arange(size) & 1, dtype=float)


def _codes(answers: Answers) -> Positions:
    """The row of `_subsets` that each answer is."""
    return np.asarray(answers.chosen @ (1 << np.arange(answers.shown.shape[1])) - 1)


def _design(features: Array, answers: Answers) -> Array:
    """(sets, possible answers, weights)."""
    count, size = answers.shown.shape
    subsets = _subsets(size)
    named = subsets.sum(1, keepdims=True)
    sizes = np.broadcast_to(named == np.arange(1, size + 1), (count, len(subsets), size))
    return np.concatenate([subsets / named @ features[answers.shown], sizes], axis=-1)
