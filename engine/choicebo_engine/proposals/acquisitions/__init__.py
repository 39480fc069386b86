"""Ways to score new settings. Each module here is one, named in `options.ACQUISITIONS`.

A module has one function, `build(front, generator) -> Score`. A score takes samples of the
objectives at some points, (objectives, points, samples), with the degree to which each sample keeps
the measured limits, (points, samples). It returns the log of each point's merit, differentiably.
"""

import importlib
from collections.abc import Callable
from typing import TypeAlias

from torch import Generator, Tensor

from choicebo_engine.goals.hypervolume import Front

Score: TypeAlias = Callable[[Tensor, Tensor], Tensor]


def build(name: str, front: Front, generator: Generator) -> Score:
    score: Score = importlib.import_module(f"{__name__}.{name}").build(front, generator)
    return score
