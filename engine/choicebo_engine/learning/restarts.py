"""Independent fits of one problem, ranked by their ELBO. The posterior has several modes."""

from dataclasses import dataclass

import torch
from torch import Tensor

from choicebo_engine.inference.posterior import Posterior, State
from choicebo_engine.inference.variational import Problem, elbo, fit

# Steps of a fit from nothing, or from a neighbour with another number of utilities.
COLD_STEPS = 40
# Restarts of a first fit, and the fresh ones in a review. Each may find a better mode, and costs in
# proportion.
COLD_RESTARTS = 4
REVIEW_RESTARTS = 2
# A restart whose ELBO is this far behind the best is stuck in a poor mode, and is replaced.
MAX_ELBO_GAP = 12.0


@dataclass(frozen=True)
class RankedFits:
    """Restarts with one number of utilities, the best first."""

    state: State
    elbos: Tensor

    @classmethod
    def among(
        cls, problem: Problem, fits: list[Posterior], generator: torch.Generator
    ) -> "RankedFits":
        elbos = torch.cat([elbo(problem, posterior, generator) for posterior in fits])
        elbos, order = elbos.sort(descending=True, stable=True)
        return cls(State.join(*(posterior.state for posterior in fits)).select(order), elbos)

    def continued(self, problem: Problem, generator: torch.Generator) -> "RankedFits":
        state = self.state.select(slice(REVIEW_RESTARTS))
        posterior = fit(problem, state, steps=COLD_STEPS, generator=generator)
        return RankedFits.among(problem, [posterior], generator)

    def survivors(self, restarts: int) -> State:
        near = int((self.elbos >= self.elbos[0] - MAX_ELBO_GAP).sum())
        return self.state.select(torch.arange(restarts) % near)


def cold_fit(
    problem: Problem, restarts: int, outputs: int, generator: torch.Generator, samples: bool = False
) -> Posterior:
    state = problem.cold_state(restarts, outputs, generator)
    return fit(problem, state, steps=COLD_STEPS, generator=generator, cold=True, samples=samples)
