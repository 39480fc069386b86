"""The probability of remarks: an ordered logit for each trait (McCullagh, 1980).

A trait's value is in levels, times `LEVEL`, and a remark names the level nearest to what the judge
sees. Each judge's edges are a group, so their own offset is a departure, like a taste.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from choicebo_engine.inference.edges import EdgeIndex, Edges, columns
from choicebo_engine.inference.interface import Evaluation
from choicebo_engine.likelihood.terms import LOGISTIC_SLOPE
from choicebo_engine.observations import Mark, Trait

# One level, in units of the judge's noise. A judge who is less sure than that shows as parts' luck.
LEVEL = 3.0


@dataclass(frozen=True)
class RemarkLikelihood:
    """Its outputs are the traits. It has no nuisance parameters."""

    edges: Edges
    remark_edges: Tensor
    remark_traits: Tensor
    borders: Tensor  # of each remark's level, below and above: (2, remarks, 1, 1)

    nuisance_names = ()

    @classmethod
    def of(
        cls, marks: Sequence[Mark], traits: Sequence[Trait], groups: Mapping[str, int]
    ) -> "RemarkLikelihood":
        index, rows, borders = EdgeIndex((mark.candidate for mark in marks), groups), [], []
        for mark in marks:
            for position, trait in enumerate(traits):
                if (level := mark.remarks.get(trait.name)) is not None:
                    rows.append((index.to_ground(mark.candidate, mark.judge), position))
                    below = level - 0.5 if level > trait.levels[0] else -math.inf
                    borders.append((below, level + 0.5 if level < trait.levels[-1] else math.inf))
        edges, positions = columns(rows, 2)
        return cls(
            index.edges(), edges, positions, LEVEL * torch.tensor(borders).T[..., None, None]
        )

    def initial_nuisance(self) -> Tensor:
        return torch.zeros(0)

    def log_prior(self, nuisance: Tensor) -> Tensor:
        return nuisance.new_zeros(len(nuisance))

    def evaluate(self, differences: Tensor, nuisance: Tensor, *, without_slips: bool) -> Evaluation:
        at = self.remark_edges, self.remark_traits
        below, above = LOGISTIC_SLOPE * (self.borders - differences[at])
        # σ(b) − σ(a) is σ(b) σ(−a) (1 − exp(a − b)).
        log_probability = logsigmoid(above) + logsigmoid(-below) + (-(below - above).expm1()).log()
        slopes = LOGISTIC_SLOPE * (below.sigmoid() - (-above).sigmoid())
        gradient = torch.zeros_like(differences).index_put_(at, slopes, accumulate=True)
        return Evaluation(log_probability, gradient, nuisance)
