"""Expected hypervolume improvement, over samples drawn jointly with the parts made."""

import torch

from choicebo_engine.goals.hypervolume import Front, Hypervolume
from choicebo_engine.proposals.acquisitions import Score


def build(front: Front, generator: torch.Generator) -> Score:
    return Hypervolume.of(front, generator).log_gain
