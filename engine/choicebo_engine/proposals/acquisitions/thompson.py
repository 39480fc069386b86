"""choiceThompson (Benavoli, Azzimonti and Piga, GECCO 2023): the volume added in one sample."""

import torch

from choicebo_engine.goals.hypervolume import Front, Hypervolume
from choicebo_engine.proposals.acquisitions import Score


def build(front: Front, generator: torch.Generator) -> Score:
    one = torch.randint(front.within.shape[1], (1,), generator=generator)
    volume = Hypervolume.of(Front(front.values[..., one], front.within[:, one]), generator)
    return lambda values, within: volume.log_gain(values[..., one], within[:, one])
