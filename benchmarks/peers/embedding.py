"""A Pareto-embedding network, after Pfannschmidt and Hüllermeier (2020).

It maps settings to utilities, and is trained so that chosen parts are clear of being dominated
and rejected parts are dominated, each by a margin.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from benchmarks.answers import Answers
from benchmarks.pareto import Array, Mask

WIDTH = 64
STEPS = 800
CHECK_EVERY = 50
WEIGHT_DECAYS = (0.01, 0.3, 1.5)
VALIDATION_SHARE = 0.2
THRESHOLDS = np.linspace(-1, 1, 9)  # between the margins of the rejected and the chosen


@dataclass(frozen=True)
class Embedding:
    network: nn.Module
    threshold: float

    def predict(self, points: Array, answers: Answers) -> Mask:
        return np.asarray(_clearance(self.network, points, answers).detach() > self.threshold)


def train_embedding(points: Array, answers: Answers, utilities: int) -> Embedding:
    """Pick the weight decay, steps and threshold by A-mean on some answers, then train on all."""
    split = round(VALIDATION_SHARE * len(answers))
    validation, rest = answers[:split], answers[split:]
    _, decay, steps, threshold = max(
        (validation.a_mean(Embedding(network, t).predict(points, validation)), decay, steps, t)
        for decay in WEIGHT_DECAYS
        for steps, network in _training(points, rest, utilities, decay)
        for t in THRESHOLDS.tolist()
    )
    training = _training(points, answers, utilities, decay)
    return next(Embedding(network, threshold) for done, network in training if done == steps)


def _training(
    points: Array, answers: Answers, utilities: int, decay: float
) -> Iterator[tuple[int, nn.Module]]:
    network = nn.Sequential(
        nn.Linear(points.shape[1], WIDTH),
        nn.SiLU(),
        nn.Linear(WIDTH, WIDTH),
        nn.SiLU(),
        nn.Linear(WIDTH, utilities),
    )
    optimiser = torch.optim.AdamW(network.parameters(), lr=0.01, weight_decay=decay)
    chosen = torch.tensor(answers.chosen)
    for step in range(1, STEPS + 1):
        leads = _leads(network, points, answers)
        # Chosen and rejected parts weigh the same in all, as they do in the A-mean.
        undominated = (1 - leads[chosen].amax(-1)).relu().sum(-1).mean()
        dominated = (1 + leads[~chosen]).relu().mean(-1).amin(-1).mean() * utilities
        optimiser.zero_grad()
        (undominated + dominated).backward()
        optimiser.step()
        if step % CHECK_EVERY == 0:
            yield step, network


def _leads(network: nn.Module, points: Array, answers: Answers) -> Tensor:
    """By set, member, other member and utility: how far the member is ahead."""
    u: Tensor = network(torch.tensor(4 * points - 2, dtype=torch.float32))[answers.shown]
    size = u.shape[1]
    others = (torch.arange(size)[:, None] + torch.arange(1, size)) % size
    return u[:, :, None] - u[:, others]


def _clearance(network: nn.Module, points: Array, answers: Answers) -> Tensor:
    """How far each member is from being dominated. It is negative if it is dominated."""
    return _leads(network, points, answers).amax(-1).amin(-1)
