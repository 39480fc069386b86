"""The seven problems of Deb, Thiele, Laumanns and Zitzler, for any number of objectives.

BoTorch has no DTLZ6, and its DTLZ4 leaves out the exponent.
"""

import numpy as np

from benchmarks.pareto import Array


def dtlz(number: int, x: Array, objectives: int) -> Array:
    """The objectives at rows of the unit cube, negated so that higher is better."""
    position, rest = x[:, : objectives - 1], x[:, objectives - 1 :]
    if number == 7:
        g = 2 + 9 * rest.mean(1)
        last = g * objectives - (position * (1 + np.sin(3 * np.pi * position))).sum(1)
        return -np.column_stack([position, last])

    if number in (1, 3):
        g = 100 * (1 + (rest - 0.5) ** 2 - np.cos(20 * np.pi * (rest - 0.5))).sum(1, keepdims=True)
    else:
        g = (rest**0.1 if number == 6 else (rest - 0.5) ** 2).sum(1, keepdims=True)
    if number == 1:
        return np.asarray(-(1 + g) / 2 * _front(position, 1 - position))

    if number == 4:
        position = position**100
    if number in (5, 6):
        position = np.hstack([position[:, :1], (0.5 + g * position[:, 1:]) / (1 + g)])
    angles = np.pi / 2 * position
    return np.asarray(-(1 + g) * _front(np.cos(angles), np.sin(angles)))


def _front(onward: Array, aside: Array) -> Array:
    """Objective i, counted from the last, is the product of i `onward` terms and one `aside`."""
    ones = np.ones((len(onward), 1))
    return np.asarray(np.hstack([ones, onward.cumprod(1)]) * np.hstack([aside, ones]))[:, ::-1]
