"""A grid over two settings, through one recipe, and what Predict expects at each of its points."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from choicebo.v1.insight_pb2 import Forecast
from choicebo.v1.service_pb2 import PredictRequest
from choicebo.v1.study_pb2 import LinearConstraint, Parameter, Study
from choicebo_server.formats.parameters import kind_of
from choicebo_server.limits import MAX_PREDICT_SETS
from choicebo_server.transports.paging import Call

# More points along each side draw smoother edges, and their square is the cost of a map.
POINTS = 25
# Each point is forecast for every judge, so a panel of more than this many gets fewer points.
SMALL_PANEL = 10
PANEL_POINTS = 17
# In a mixture, a setting at its lower bound still takes this share of its range's weight.
LEAST_ROOM = 0.01

Value = float | str


@dataclass(frozen=True)
class Plane:
    study: Study
    across: Parameter
    up: Parameter
    centre: Mapping[str, Value]
    judges: int = 1

    @property
    def points(self) -> int:
        return POINTS if self.judges <= SMALL_PANEL else PANEL_POINTS

    @cached_property
    def balanced(self) -> list[Parameter]:
        """The other settings that must move too, because an equality ties them to these two."""
        axes = {self.across.name, self.up.name}
        tied = {
            name
            for each in self._equalities
            if not axes.isdisjoint(each.coefficients)
            for name in each.coefficients.keys() - axes
        }
        return [each for each in self.study.parameters if each.name in tied and not each.context]

    @property
    def is_tied(self) -> bool:
        """Whether an equality binds the two with no other setting to make up the rest."""
        axes, free = {self.across.name, self.up.name}, {each.name for each in self.balanced}
        return any(
            not axes.isdisjoint(each.coefficients) and free.isdisjoint(each.coefficients)
            for each in self._equalities
        )

    @property
    def held(self) -> list[Parameter]:
        moving = (self.across, self.up, *self.balanced)
        there = existing(self.study, self.centre)
        return [each for each in self.study.parameters if each not in moving and each.name in there]

    def recipes(self) -> list[dict[str, Value]]:
        """Row by row, from the lower left."""
        return [
            self._rebalanced(
                existing(self.study, {**self.centre, self.across.name: x, self.up.name: y})
            )
            for y in values_of(self.up, self.points)
            for x in values_of(self.across, self.points)
        ]

    def forecasts(self, call: Call, judge: str | None) -> list[Forecast]:
        recipes, request = self.recipes(), PredictRequest(study=self.study.name, judge=judge)
        size = math.ceil(len(recipes) / MAX_PREDICT_SETS)
        for start in range(0, len(recipes), size):
            members = request.sets.add().settings
            for recipe in recipes[start : start + size]:
                members.add().update(recipe)
        return [each for found in call("Predict", request).predictions for each in found.forecasts]

    @property
    def _equalities(self) -> list[LinearConstraint]:
        return [each for each in self.study.constraints if each.HasField("equals")]

    def _rebalanced(self, recipe: dict[str, Value]) -> dict[str, Value]:
        """Each setting makes up the rest by its height above its lower bound, as Piepel's do."""
        if not (balanced := [each for each in self.balanced if each.name in recipe]):
            return recipe
        names = [each.name for each in balanced]
        room = [
            max(float(recipe[each.name]) - low, LEAST_ROOM * (high - low))
            for each in balanced
            for low, high in [kind_of(each).ends]
        ]
        weights = np.array([[c.coefficients.get(n, 0) for n in names] for c in self._equalities])
        missing = [
            each.equals
            - sum(w * float(recipe.get(name, 0)) for name, w in each.coefficients.items())
            for each in self._equalities
        ]
        scale = np.sqrt(room)
        moves = scale * np.linalg.lstsq(weights * scale, missing)[0]
        for each, move in zip(balanced, moves.tolist(), strict=True):
            moved = float(recipe[each.name]) + move
            # A log scale has no values from zero down. Far below the range is not allowed either.
            recipe[each.name] = (
                max(moved, kind_of(each).ends[0] / 2) if kind_of(each).log else moved
            )
        return recipe


def completed(study: Study, recipe: Mapping[str, Value], *axes: Parameter) -> dict[str, Value]:
    """A value for every setting, mid-range where it is absent, under which the axes exist."""
    by_name = {each.name: each for each in study.parameters}
    values = {name: _middle(each) for name, each in by_name.items()} | dict(recipe)
    wanted = [*axes]
    while wanted:
        for name, allowed in wanted.pop().only_if.items():
            if values[name] not in allowed.values:
                values[name] = allowed.values[0]
            wanted.append(by_name[name])
    return values


def existing(study: Study, values: Mapping[str, Value]) -> dict[str, Value]:
    """Without the settings whose conditions the others do not meet."""
    kept = {
        each.name: values[each.name]
        for each in study.parameters
        if each.name in values
        and all(values.get(name) in allowed.values for name, allowed in each.only_if.items())
    }
    return kept if len(kept) == len(values) else existing(study, kept)


def _middle(parameter: Parameter) -> Value:
    values = values_of(parameter)
    return values[len(values) // 2]


def values_of(parameter: Parameter, points: int = POINTS) -> Sequence[Value]:
    kind = kind_of(parameter)
    if not kind.numeric:
        return list(parameter.categories.values)
    if parameter.HasField("levels"):
        return sorted(parameter.levels.values)
    low, high = kind_of(parameter).ends
    spaced = (np.geomspace if kind.log else np.linspace)(low, high, points).tolist()
    return sorted(value for value in set(map(kind.nearest, spaced)) if value <= high)
