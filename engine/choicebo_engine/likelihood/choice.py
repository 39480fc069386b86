"""The probability of a choice given the utilities (Benavoli, Azzimonti and Piga, UAI 2023).

With δ = u(a) − u(b) and a judge's noise of one, a beats b with probability ∏ᵢ Φ(δᵢ). A choice
multiplies one term for each pair of chosen parts (neither beats the other) and one for each
rejected part (some chosen part beats it).

One thing is added here. A difference below τ goes unnoticed, so a beats b if it is noticeably worse
in nothing and the two do not look the same.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import torch
from torch import Tensor

from choicebo_engine.inference.edges import EdgeIndex, columns
from choicebo_engine.likelihood.terms import Evaluated, at_random
from choicebo_engine.observations import Choice

# Each term's probability stays this far from 0 and 1. Larger tolerates a wrong answer better, and
# learns less from each choice.
TERM_FLOOR = 1e-3
# Φ is flat beyond this in float32.
_LARGEST_DIFFERENCE = 5.5
_TINY = 1e-7


def probability(utilities: Tensor, chosen: Sequence[int], *, threshold: float = 0.0) -> float:
    """The likelihood of choosing the rows `chosen` of `utilities`, (parts shown, utilities).

    This is the plain formula, with no floor and no slips. For three parts or more it does not sum
    to one over the possible choices.
    """
    delta = (utilities[:, None] - utilities[None]).double()
    no_worse = torch.special.ndtr(delta + threshold)
    beats = no_worse.prod(-1) - (no_worse - torch.special.ndtr(delta - threshold)).prod(-1)
    rejected = [v for v in range(len(utilities)) if v not in chosen]
    level = [1 - beats[a, b] - beats[b, a] for a, b in combinations(chosen, 2)]
    beaten = [1 - (1 - beats[list(chosen), v]).prod() for v in rejected]
    return math.prod(float(term) for term in level + beaten)


@dataclass(frozen=True)
class ChoiceTerms:
    """Many choices, laid out so that all their terms are computed at once."""

    chance: Tensor
    pair_edges: Tensor  # one for each pair of chosen parts
    pair_choices: Tensor
    link_edges: Tensor  # one for each chosen part against a rejected one
    link_reversed: Tensor  # 1 if the chosen part is the edge's tail
    link_rejections: Tensor
    rejection_choices: Tensor

    @classmethod
    def of(cls, choices: Sequence[Choice], index: EdgeIndex) -> "ChoiceTerms":
        pairs, links, rejections = [], [], list[tuple[int]]()
        for k, choice in enumerate(choices):
            pairs += [
                (index.between(a, b, choice.judge), k) for a, b in combinations(choice.chosen, 2)
            ]
            for v in choice.shown:
                if v not in choice.chosen:
                    links += [
                        (index.between(o, v, choice.judge), o > v, len(rejections))
                        for o in choice.chosen
                    ]
                    rejections.append((k,))
        chance = torch.tensor(list(map(at_random, choices)))
        return cls(chance, *columns(pairs, 2), *columns(links, 3), *columns(rejections, 1))

    def evaluate(self, differences: Tensor, threshold: Tensor) -> Evaluated:
        # Axis 0 is the direction: the head against the tail, then the tail against the head.
        margin = torch.stack([threshold + differences, threshold - differences])
        margin.clamp_(-_LARGEST_DIFFERENCE, _LARGEST_DIFFERENCE).mul_(-math.sqrt(0.5))
        no_worse = margin.erfc().mul_(0.5)
        alike = (no_worse[0] + no_worse[1]).sub_(1).clamp_(min=_TINY)
        all_no_worse, all_alike = no_worse.prod(2), alike.prod(1)
        beats = (all_no_worse - all_alike).clamp_(0, 1 - _TINY)

        samples, arcs = beats.shape[2:], self.link_edges + len(differences) * self.link_reversed
        level = (1 - beats[0] - beats[1]).index_select(0, self.pair_edges).clamp_(min=0)
        escapes = 1 - beats.flatten(0, 1).index_select(0, arcs)
        unbeaten = beats.new_zeros(len(self.rejection_choices), *samples)
        unbeaten.index_add_(0, self.link_rejections, escapes.log()).exp_()
        level, beaten = (TERM_FLOOR + (1 - 2 * TERM_FLOOR) * p for p in (level, 1 - unbeaten))
        log_probability = beats.new_zeros(len(self.chance), *samples)
        log_probability.index_add_(0, self.pair_choices, level.log())
        log_probability.index_add_(0, self.rejection_choices, beaten.log())

        def gradient(weight: Tensor) -> tuple[Tensor, Tensor]:
            weight = weight * (1 - 2 * TERM_FLOOR)
            by_pair = weight.index_select(0, self.pair_choices).div_(level)
            by_rejection = (
                weight.index_select(0, self.rejection_choices).mul_(unbeaten).div_(beaten)
            )
            by_link = by_rejection.index_select(0, self.link_rejections).div_(escapes)
            by_beats = torch.zeros_like(beats[0]).index_add_(0, self.pair_edges, by_pair, alpha=-1)
            by_beats = torch.cat([by_beats, by_beats]).index_add_(0, arcs, by_link).view_as(beats)
            by_beats.mul_(1 / math.sqrt(2 * math.pi))
            by_alike = ((by_beats[0] + by_beats[1]) * all_alike)[:, None] / alike
            by_margin = ((by_beats * all_no_worse)[:, :, None] / no_worse).sub_(by_alike)
            by_margin.mul_(margin.square().neg_().exp_())  # φ, but for its constant
            return by_margin[0] - by_margin[1], by_margin.mean(-1).sum((0, 2))

        return Evaluated(log_probability, gradient)
