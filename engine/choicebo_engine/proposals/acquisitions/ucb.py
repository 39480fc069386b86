"""choiceUCB (Benavoli, Azzimonti and Piga, GECCO 2023).

An upper quantile, over the samples, of the chance that the new part alone is chosen when it is
shown with the whole present front.
"""

import torch
from torch import Tensor

from choicebo_engine.goals.hypervolume import Front
from choicebo_engine.proposals.acquisitions import Score

# Higher explores more.
QUANTILE = 0.95


def build(front: Front, generator: torch.Generator) -> Score:
    chance = front.members().float().mean(1)
    rivals = front.values[:, chance >= 0.5 * chance.max()]

    def score(values: Tensor, within: Tensor) -> Tensor:
        alone = (within + 1e-30).log()
        for rival in rivals.unbind(1):
            alone = alone + torch.special.log_ndtr(values - rival[:, None]).sum(0)
        return alone.quantile(QUANTILE, dim=1)

    return score
