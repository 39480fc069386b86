"""Which settings move each trait, and what each of its levels costs: a penalty analysis."""

import torch
from torch import Tensor

from choicebo_engine.belief.belief import Belief
from choicebo_engine.conclusions.figures import FIGURE_SAMPLES, interval
from choicebo_engine.diagnostics.effects import RECIPES
from choicebo_engine.learning.surrogates import Surrogates
from choicebo_engine.learning.traits import cost
from choicebo_engine.likelihood.terms import liking
from choicebo_engine.results import Interval, TraitReport
from choicebo_engine.space import Parameter


def trait_reports(surrogates: Surrogates, *, seed: int) -> tuple[TraitReport, ...]:
    """Of the traits that have been remarked on."""
    if not surrogates.traits:
        return ()
    study, generator = surrogates.study, torch.Generator().manual_seed(seed)
    belief, traits = Belief.draw(surrogates, FIGURE_SAMPLES, generator), study.remarked_traits()
    slopes = {p.name: _slopes(belief, p) for p in study.space.parameters if p.ordered}
    reports = []
    for k, trait in enumerate(traits):
        moves = {name: interval(samples[k]) for name, samples in slopes.items()}
        overruled = [name for name in trait.rises_with if moves[name].high < 0]
        overruled += [name for name in trait.falls_with if moves[name].low > 0]
        remarks = sum(trait.name in mark.remarks for mark in study.training_marks())
        penalties = _penalties(belief, k) if study.is_compared() else {}
        reports.append(TraitReport(trait.name, remarks, moves, penalties, tuple(overruled)))
    return tuple(reports)


def _slopes(belief: Belief, parameter: Parameter) -> Tensor:
    """In levels of the scale, from one end of the range to the other: (traits, samples)."""
    assert belief.surrogates.traits is not None
    parts, (low, *_, high) = belief.surrogates.traits.edges.parts.tolist(), parameter.sweep(2) * 2
    recipes = [belief.study.candidates[i].settings for i in parts[:: -(-len(parts) // RECIPES)]]
    first, last = (
        belief.of_recipes(
            *(belief.study.space.varied(r, parameter.name, end) for r in recipes)
        ).traits
        for end in (low, high)
    )
    ends = torch.tensor([[t.levels[0], t.levels[-1]] for t in belief.traited]).T[..., None, None]
    return (last.clamp(*ends) - first.clamp(*ends)).mean(1)


def _penalties(belief: Belief, position: int) -> dict[int, Interval]:
    """The share of pairs that a part at each level would win against one that is just right."""
    trait = belief.study.remarked_traits()[position]
    levels = [level for level in trait.levels if level]
    costs = cost(torch.tensor([[0.0, *levels]]), (trait,))[0]
    weights = belief.by_sample(liking(belief.judge.restarts.process.weights[..., 0, position], 1))
    shares = belief.panel_share(((costs[0] - costs[1:, None]) * weights)[None])
    return dict(zip(levels, map(interval, shares), strict=True))
