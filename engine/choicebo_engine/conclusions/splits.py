"""The settings on which a panel splits, and which judges want what."""

from collections.abc import Iterator
from itertools import combinations

import torch

from choicebo_engine.conclusions.tested import Concluded
from choicebo_engine.results import Camp, Split
from choicebo_engine.space import Parameter

# A judge is in a camp if they are this sure to prefer its value to the other camp's, and would do
# so in this share of pairs. Lower finds more splits, with more false alarms.
SURE = 0.95
CLEAR_SHARE = 0.65
_VALUES = 9
_MOST_VALUES = 24


def splits(end: Concluded) -> tuple[Split, ...]:
    """The deepest first. Each setting moves alone from the recipe, as far as constraints allow."""
    if end.goal.belief.judge.restarts.departures is None:
        return ()
    tuned = (p for p in end.study.space.parameters if not p.context and p.name in end.settings)
    ways = (sorted(_ways(end, parameter), key=lambda way: way[0])[-1:] for parameter in tuned)
    deepest = sorted((way for each in ways for way in each), key=lambda way: -way[0])
    return tuple(split for _, split in deepest)


def _ways(end: Concluded, parameter: Parameter) -> Iterator[tuple[float, Split]]:
    """The splits between two judges' favourite values, each with how strongly it is felt."""
    belief, name = end.goal.belief, parameter.name
    line = [{**end.settings, name: value} for value in parameter.sweep(_VALUES)[:_MOST_VALUES]]
    points = end.region.snap(end.study.space.encode(line))
    recipes = end.region.decode(points)
    points = points[[name in recipe for recipe in recipes]]
    values = [recipe[name] for recipe in recipes if name in recipe]
    tastes, groups = belief.at(torch.from_numpy(points)).tastes, belief.judge.roster.groups
    favourites = {values[at]: at for at in tastes.mean(-1).argmax(1).tolist()}
    for low, high in combinations(sorted(favourites), 2):
        leads = tastes[:, favourites[low]] - tastes[:, favourites[high]]
        both = torch.stack([leads, -leads], 1)
        shares = belief.shares(both).mean(-1)
        clear = ((both > 0).float().mean(-1) >= SURE) & (shares >= CLEAR_SHARE)
        camps = tuple(
            Camp(tuple(sorted(judge for judge, g in groups.items() if clear[g, side])), value)
            for side, value in enumerate((low, high))
        )
        if all(camp.judges for camp in camps):
            yield float(((shares - 0.5) * clear).sum(0).min()), Split(name, camps)
