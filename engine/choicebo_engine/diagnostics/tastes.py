"""How far each judge's taste departs from the panel's, and about which settings."""

from typing import NamedTuple

import torch

from choicebo_engine.inference.paths import Paths
from choicebo_engine.likelihood.terms import liking
from choicebo_engine.model import ChoiceGP
from choicebo_engine.study import Study

# A judge clearly differs on a setting if, as it moves alone, they are this sure to order this share
# of pairs against the panel. Lower names more settings, with more false alarms.
SURE = 0.9
CLEAR_SHARE = 0.15
_SAMPLES = 64
_PARTS = 24
_VALUES = 7
_RECIPES = 6


class Taste(NamedTuple):
    disagreement: float  # the share of pairs of parts that are surely ordered otherwise
    differs_on: tuple[str, ...]


def tastes(study: Study, model: ChoiceGP, *, seed: int) -> dict[str, Taste]:
    if model.restarts.departures is None:
        return dict.fromkeys(model.judges, Taste(0.0, ()))
    paths = Paths.draw(model.restarts, _SAMPLES, torch.Generator().manual_seed(seed))
    judged = model.restarts.edges.parts.tolist()
    recipes = [study.candidates[i].settings for i in judged[:: -(-len(judged) // _PARTS)]]

    def reversed_share(points: torch.Tensor, members: int) -> torch.Tensor:
        """For each taste, of the pairs within each run of `members` points."""
        own, panel = liking(paths.by_group(points)), liking(paths(points))
        own, panel = (values.unflatten(-2, (-1, members, 1)) for values in (own, panel))
        leads = own - own.transpose(-3, -2)
        # A lead within the judge's noise is no disagreement that anyone would see.
        opposed = (leads > 1) & ((panel - panel.transpose(-3, -2)).mean(-1, keepdim=True) < 0)
        sure = opposed.float().mean(-1) >= SURE
        share: torch.Tensor = sure.sum((1, 2, 3)) / max(1, len(points) * (members - 1) // 2)
        return share

    overall = reversed_share(torch.from_numpy(study.space.encode(recipes)), len(recipes))
    by_setting = {}
    for parameter in study.space.parameters:
        values = parameter.sweep(_VALUES)[:_PARTS]
        around = recipes[:: -(-len(recipes) // _RECIPES)]
        varied = [study.space.varied(r, parameter.name, value) for r in around for value in values]
        points = torch.from_numpy(study.space.encode(varied))
        by_setting[parameter.name] = reversed_share(points, len(values)).tolist()

    def taste(group: int) -> Taste:
        clear = [name for name, shares in by_setting.items() if shares[group] >= CLEAR_SHARE]
        clear.sort(key=lambda name: -by_setting[name][group])
        return Taste(float(overall[group]), tuple(clear))

    return {name: taste(group) for name, group in model.roster.groups.items()}
