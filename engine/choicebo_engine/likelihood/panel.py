"""The likelihood of all that the judges have said: choices, rankings and marks.

They share τ, the difference that goes unnoticed. Each judge has a rate of slips, which are answers
and verdicts given at random, and a way of using the scale. All of these are learnt. Each
judge's edges are a group, so that their taste can depart from the panel's.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import torch
from torch import Tensor

from choicebo_engine.inference.edges import EdgeIndex, Edges
from choicebo_engine.inference.interface import Evaluation
from choicebo_engine.likelihood.choice import ChoiceTerms
from choicebo_engine.likelihood.mark import INITIAL_SLOPE_AND_VARIANCE, ScoreTerms, VerdictTerms
from choicebo_engine.likelihood.ranking import RankingTerms
from choicebo_engine.likelihood.roster import Roster
from choicebo_engine.likelihood.terms import Evaluated, Terms
from choicebo_engine.observations import Answer, Choice, Mark, Ranking

# The prior of a judge's slip rate, as if this many choices had been seen at this rate. More
# choices make it slower to find out a careless judge, and harder to explain away a surprise.
SLIP_PRIOR_RATE = 0.02
SLIP_PRIOR_CHOICES = 8.0
# The rate of τ's exponential prior. Higher makes a tie count as a trade-off for longer.
THRESHOLD_PRIOR_RATE = 1.0
_INITIAL_THRESHOLD = 0.1
# The most that τ moves in one step, as a share of 1 + τ.
_THRESHOLD_STEP = 0.15


class Habits(NamedTuple):
    """The nuisance parameters by name. Each leads with the restarts."""

    threshold: Tensor  # τ
    slip_rates: Tensor  # by judge
    scoring: Tensor  # by judge, the slope and the noise variance of scores

    @classmethod
    def of(cls, nuisance: Tensor) -> "Habits":
        by_judge = nuisance[:, 1:].unflatten(1, (-1, 1 + len(INITIAL_SLOPE_AND_VARIANCE)))
        return cls(nuisance[:, 0], by_judge[..., 0], by_judge[..., 1:])

    @classmethod
    def initial(cls, judges: int) -> "Habits":
        return cls(
            torch.tensor([_INITIAL_THRESHOLD]),
            torch.full((1, judges), SLIP_PRIOR_RATE),
            torch.tensor(INITIAL_SLOPE_AND_VARIANCE).expand(1, judges, -1),
        )

    def packed(self) -> Tensor:
        by_judge = torch.cat([self.slip_rates[..., None], self.scoring], -1)
        return torch.cat([self.threshold[:, None], by_judge.flatten(1)], 1)


@dataclass(frozen=True)
class Choices:
    """With one utility, a choice is the first tier of a ranking. That likelihood sums to one."""

    several: ChoiceTerms
    choices: Sequence[Choice]
    index: EdgeIndex

    @classmethod
    def of(cls, choices: Sequence[Choice], index: EdgeIndex) -> "Choices":
        return cls(ChoiceTerms.of(choices, index), choices, index)

    @cached_property
    def lone(self) -> RankingTerms:
        return RankingTerms.of(self.choices, self.index)  # it needs no other edges

    @property
    def chance(self) -> Tensor:
        return self.several.chance

    def evaluate(self, differences: Tensor, threshold: Tensor) -> Evaluated:
        terms = self.lone if differences.shape[1] == 1 else self.several
        return terms.evaluate(differences, threshold)


@dataclass(frozen=True)
class PanelLikelihood:
    """Its observations are the answers by their kind, the verdicts, then the pairs of scores."""

    edges: Edges
    judges: Roster
    kinds: tuple[tuple[Terms, Tensor], ...]  # each with the judge of each observation
    scores: ScoreTerms

    @classmethod
    def of(
        cls,
        answers: Sequence[Answer],
        marks: Sequence[Mark] = (),
        *,
        span: float = 1.0,
        judges: Roster | None = None,
    ) -> "PanelLikelihood":
        """`span` is the length of the scale of the marks' scores."""
        judges = judges or Roster.of(answers, marks)
        shown = (part for answer in answers for part in answer.shown)
        index = EdgeIndex([*shown, *(mark.candidate for mark in marks)], judges.groups)
        kinds: list[tuple[Terms, Sequence[Answer | Mark]]] = []
        tying = [answer for answer in answers if answer.judge not in judges.strict]
        if choices := [answer for answer in tying if isinstance(answer, Choice)]:
            kinds.append((Choices.of(choices, index), choices))
        if rankings := [answer for answer in tying if isinstance(answer, Ranking)]:
            kinds.append((RankingTerms.of(rankings, index), rankings))
        if orders := [answer for answer in answers if answer.judge in judges.strict]:
            kinds.append((RankingTerms.of(orders, index, ties=False), orders))
        if verdicts := [mark for mark in marks if mark.acceptable is not None]:
            kinds.append((VerdictTerms.of(verdicts, index), verdicts))
        scores = ScoreTerms.of(marks, index, judges.positions, span)
        judged = tuple(
            (terms, torch.tensor([judges.positions[x.judge] for x in said]))
            for terms, said in kinds
        )
        return cls(index.edges(), judges, judged, scores)

    def comparable(self) -> "PanelLikelihood":
        """With one form for any number of utilities.

        The product of terms falls short of one, which would otherwise favour a single utility.
        """
        kinds = ((t.several if isinstance(t, Choices) else t, judges) for t, judges in self.kinds)
        return replace(self, kinds=tuple(kinds))

    @property
    def rejections(self) -> int:
        """How many parts the choices left out."""
        kinds = self.comparable().kinds
        return sum(len(t.rejection_choices) for t, _ in kinds if isinstance(t, ChoiceTerms))

    @property
    def nuisance_names(self) -> tuple[str, ...]:
        habits = ("slip rate", "slope", "variance")
        return (
            "threshold",
            *(f"{habit} of {judge}" for judge in self.judges.names for habit in habits),
        )

    def initial_nuisance(self) -> Tensor:
        return Habits.initial(len(self.judges.names)).packed()[0]

    def log_prior(self, nuisance: Tensor) -> Tensor:
        threshold, slips, _ = Habits.of(nuisance)
        beta = SLIP_PRIOR_RATE * slips.log() + (1 - SLIP_PRIOR_RATE) * (-slips).log1p()
        return SLIP_PRIOR_CHOICES * beta.sum(-1) - THRESHOLD_PRIOR_RATE * threshold

    def evaluate(self, differences: Tensor, nuisance: Tensor, *, without_slips: bool) -> Evaluation:
        threshold, slip_rates, scoring = Habits.of(nuisance)
        log_probabilities = [differences[:0, 0]]
        gradient, by_threshold = torch.zeros_like(differences), [differences[:0, 0, :, 0]]
        slips = torch.full_like(slip_rates.T, SLIP_PRIOR_RATE * SLIP_PRIOR_CHOICES)
        # The prior's weight falls as a slip rate nears one. Otherwise a random judge's rate could
        # never get there, and their answers would keep some influence.
        counts = slips + (1 - SLIP_PRIOR_RATE) * SLIP_PRIOR_CHOICES * (1 - slip_rates.T)
        for terms, judges in self.kinds:
            log_probability, differentiate = terms.evaluate(differences, threshold[:, None])
            slipped = torch.zeros_like(log_probability[..., :1])
            # A cold start assumes no slips, except from judges known to answer mostly at random.
            rate = slip_rates.T[judges, :, None]
            if (rate := rate * (rate > 0.5) if without_slips else rate).any():
                at_random = rate * terms.chance[:, None, None]
                either = log_probability.exp().mul_(1 - rate).add_(at_random).clamp_(min=1e-37)
                # An answer has one chance of being a slip, shared by all samples. A chance for each
                # sample would put the posterior's tails down to slips, and widen it without limit.
                log_probability, slipped = either.log(), at_random / either.mean(-1, keepdim=True)
            by_differences, shares = differentiate((1 - slipped).expand_as(log_probability))
            gradient += by_differences
            by_threshold.append(shares)
            log_probabilities.append(log_probability)
            slips.index_add_(0, judges, slipped[..., 0])
            counts += judges.bincount(minlength=len(counts))[:, None]
        if len(self.scores.edges):
            log_probability, by_differences, learnt = self.scores.evaluate(differences, scoring)
            gradient += by_differences
            log_probabilities.append(log_probability)
            if not self.kinds:  # without comparisons, slope and amplitude are confounded
                usual = learnt[:, self.scores.judges.unique(), 0].mean(1, keepdim=True)
                learnt[..., 0] /= usual.clamp(min=1e-3)
            # Early in a cold fit the liking is flat, which would fix every score's slope at zero.
            scoring = scoring if without_slips else learnt
        habits = Habits(
            _improved_threshold(threshold, torch.cat(by_threshold)),
            slip_rates if without_slips else (slips / counts).T.clamp(max=0.999),  # an EM step
            scoring,
        )
        return Evaluation(torch.cat(log_probabilities), gradient, habits.packed())


def _improved_threshold(threshold: Tensor, shares: Tensor) -> Tensor:
    """A damped Fisher-scoring step, from independent shares of the gradient."""
    gradient = shares.sum(0) - THRESHOLD_PRIOR_RATE
    step = 0.5 * gradient / (shares.square().sum(0) + 1)
    most = _THRESHOLD_STEP * (1 + threshold)
    return (threshold + step.clamp(-most, most)).clamp(min=0)
