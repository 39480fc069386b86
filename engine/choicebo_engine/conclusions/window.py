"""The window: a box around the recipe in which parts are still good, with all settings drifting.

The box grows from the recipe, a slab on each face at a time. A slab is kept only if its points
meet each claim often enough, so the whole box does too. Each face's step is in proportion to how
far it could go alone, so that the faces share the room. No face goes past the parts made.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.stats import qmc

from choicebo_engine.goals.aims import alike, liking_claims
from choicebo_engine.goals.baseline import explored
from choicebo_engine.goals.goal import Constraint, Goal
from choicebo_engine.results import Claim
from choicebo_engine.space import Formula, Linear, Settings
from choicebo_engine.space.axes import Array, Axes
from choicebo_engine.space.parameters import Numeric

# At this chance, and free to pass the parts made, the box is as wide as the model thinks the true
# window is. A range that would grow by this factor is short of data.
_LIKELY_LEVEL = 0.5
_SHORT_OF_DATA = 2.0
# Points in each slab, and steps to a face's reach. More of either find the border more exactly.
_SLAB_POINTS = 32
_STEPS = 6
_ROUNDS = 12
# Alternating projections onto the equalities and the box.
_PROJECTIONS = 30

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Window:
    ranges: dict[str, tuple[float, float]]
    claims: tuple[Claim, ...]
    short_of_data: tuple[str, ...]

    @classmethod
    def around(cls, goal: Goal, recipe: Settings, context: Settings, *, seed: int) -> "Window":
        """It has no ranges and no claims where the data cannot support a window.

        A setting that is absent has no range, and nor has an ingredient that `AtMost` leaves out.
        """
        study, claims = goal.belief.study, _claims(goal, recipe)
        fixed = {**study.space.left_out(recipe), **context}
        numbers = [
            p for p in study.space.parameters if isinstance(p, Numeric) and p.name not in fixed
        ]
        values = goal.belief.of_recipes(recipe)
        if study.is_too_early() or any(claim.slack(values) < 0 for claim in claims.values()):
            return cls({}, (), ())
        if not numbers:
            return cls({}, tuple(claims), ())
        box = _Box(goal, recipe, context, numbers, list(claims.values()), seed)
        levels = np.array([claim.level for claim in claims.values()])
        sure = box.grown(np.stack([box.centre, box.centre]), levels, box.explored())
        likely = box.grown(sure, np.full(len(claims), _LIKELY_LEVEL), np.array([0.0, 1.0]))
        short = np.ptp(likely, axis=0) > _SHORT_OF_DATA * np.ptp(sure, axis=0)
        names = [parameter.name for parameter in numbers]
        ranges = dict(zip(names, box.ranges(sure), strict=True))
        if not np.ptp(sure, axis=0).any():
            return cls({}, (), ())
        return cls(ranges, tuple(claims), tuple(np.array(names, object)[short]))


def _claims(goal: Goal, recipe: Settings) -> dict[Claim, Constraint]:
    """What the window promises. A claim that the recipe itself may miss is not made."""
    values, claims = goal.belief.of_recipes(recipe), liking_claims(goal)
    if goal.today and goal.today.points.equal(values.points):
        del claims["no_worse"]
    claims = {name: claim for name, claim in claims.items() if claim.slack(values) >= 0}
    claims = claims or {"alike": alike(goal, values)}
    if "within_limits" in goal.constraints:
        claims["within_limits"] = goal.constraints["within_limits"]
    return claims | ({"runs": goal.runs} if goal.runs else {})


class _Box:
    """A box is its low and its high corner, (2, axes), in the units of `Axes`."""

    def __init__(
        self,
        goal: Goal,
        recipe: Settings,
        context: Settings,
        numbers: Sequence[Numeric],
        claims: list[Constraint],
        seed: int,
    ) -> None:
        space = goal.belief.study.space
        self._belief, self._recipe, self._context = goal.belief, recipe, context
        self._claims, self._axes = claims, Axes(numbers)
        self._point = goal.belief.surrogates.encode(recipe)
        self._columns = [space.columns.index(space.parameters.index(p)) for p in numbers]
        self.centre: Array = self._point[0, self._columns].numpy()
        self._movable = self._axes.high > self._axes.low
        self._uniform = qmc.Sobol(len(numbers), rng=seed).random(_SLAB_POINTS)
        self._formulas = [c for c in space.limits_on(recipe) if isinstance(c, Formula)]
        sums = [c for c in space.limits_on(recipe) if isinstance(c, Linear)]
        self._weights = np.array(
            [[c.coefficients.get(p.name, 0) for p in numbers] for c in sums], float
        ).reshape(-1, len(numbers))
        rest = np.array([_total_of(c, context) for c in sums])
        self._limits = np.array([[c.lower, c.upper] for c in sums]).reshape(-1, 2).T - rest
        self._equal: Mask = self._limits[0] == self._limits[1]

    def explored(self) -> Array:
        """The box that holds the recipe and the parts made, as far as the bounds allow."""
        made = explored(self._belief.study, self._context)[:, self._columns]
        units = np.vstack([made.numpy(), self.centre]).clip(0, 1)
        return np.stack([units.min(0), units.max(0)])

    def grown(self, box: Array, levels: Array, room: Array) -> Array:
        signs, box = np.array([[-1.0], [1.0]]), box.copy()
        steps = self._reach(levels) / _STEPS * self._movable
        for _ in range(_ROUNDS):
            wanted = np.clip(box + signs * steps, room[0], room[1])
            if (wanted == box).all():
                break
            trial = self._within_formulas(box, self._within_inequalities(box, wanted))
            steps[trial != wanted] /= 2
            if not len(faces := np.argwhere(trial != box)):
                continue
            slabs = np.repeat(trial[None], len(faces), 0)
            for slab, (side, axis) in zip(slabs, faces, strict=True):
                slab[1 - side, axis] = box[side, axis]
            kept = (self._chances(slabs) >= levels).all(1)
            box[*faces[kept].T] = trial[*faces[kept].T]
            steps[*faces[~kept].T] /= 2
        return box

    def ranges(self, box: Array) -> list[tuple[float, float]]:
        """In the settings' own units, cut to what the equalities leave and rounded inwards."""
        low, high = self._axes.unclipped(box)
        for weights, total in zip(
            self._weights[self._equal], self._limits[0, self._equal], strict=True
        ):
            least, most = np.sort([weights * low, weights * high], axis=0)
            used = weights != 0
            rest = np.stack([most.sum() - most, least.sum() - least])
            ends = np.sort((total - rest)[:, used] / weights[used], axis=0)
            low[used], high[used] = np.maximum(low[used], ends[0]), np.minimum(high[used], ends[1])
        return [
            parameter.inner_range(a, float(self._recipe[parameter.name]), b)
            for parameter, a, b in zip(
                self._axes.parameters, low.tolist(), high.tolist(), strict=True
            )
        ]

    def _reach(self, levels: Array) -> Array:
        """How far each face could go alone, (2, axes). Twice the range if nothing stops it.

        The recipe's own risk is allowed on top. One on the edge of a claim would otherwise have no
        reach even along the settings that do not bear on that claim.
        """
        levels = levels * self._chances_at(self.centre[None])[0]
        distances, axes = np.geomspace(0.004, 1, 24), len(self.centre)
        moves = np.array([-1, 1])[:, None, None, None] * np.eye(axes)[:, None] * distances[:, None]
        units = np.clip(self.centre + moves, 0, 1).reshape(-1, axes)
        units = self._on_equalities(units, np.array([[0.0], [1.0]]) * np.ones(axes))[0]
        fails = (self._chances_at(units) < levels).any(1).reshape(2, axes, -1)
        return np.where(fails.any(-1), distances[fails.argmax(-1)], 2.0)

    def _within_inequalities(self, box: Array, trial: Array) -> Array:
        """`trial`, less the moves of faces that would put a corner past a constraint."""
        ends = self._weights[:, None] * self._axes.unclipped(trial)
        for bound, (totals, sign) in enumerate([(ends.min(1), -1), (ends.max(1), 1)]):
            broken = (sign * (totals.sum(1) - self._limits[bound]) > 0) & ~self._equal
            outwards = sign * self._weights[broken]
            trial = np.where([(outwards < 0).any(0), (outwards > 0).any(0)], box, trial)
        return trial

    def _within_formulas(self, box: Array, trial: Array) -> Array:
        """`trial`, less the moves of faces that might let any point of it break a formula."""
        names = [parameter.name for parameter in self._axes.parameters]
        others = {**self._belief.study.space.left_out(self._recipe), **self._context}
        fixed = {n: (float(x), float(x)) for n, x in others.items() if not isinstance(x, str)}

        def holds(corners: Array) -> bool:
            low, high = self._axes.unclipped(corners).tolist()
            ranges = fixed | dict(zip(names, zip(low, high, strict=True), strict=True))
            return all(formula.holds_throughout(ranges) for formula in self._formulas)

        if holds(trial):
            return trial
        for side, axis in np.argwhere(trial != box):
            wider = box.copy()
            wider[side, axis] = trial[side, axis]
            box = wider if holds(wider) else box
        return box

    def _chances(self, slabs: Array) -> Array:
        """That a random point of each slab meets each claim. Zero if the equalities leave none."""
        corners = np.repeat(slabs, _SLAB_POINTS, 0).swapaxes(0, 1)
        units = corners[0] + np.tile(self._uniform, (len(slabs), 1)) * (corners[1] - corners[0])
        units, feasible = self._on_equalities(units, corners)
        chances = self._chances_at(units).reshape(len(slabs), _SLAB_POINTS, -1)
        counts = feasible.reshape(len(slabs), _SLAB_POINTS, 1)
        return np.asarray((chances * counts).sum(1) / counts.sum(1).clip(1))

    def _on_equalities(self, units: Array, corners: Array) -> tuple[Array, Mask]:
        """The points, moved onto the equalities within their boxes, and which got there."""
        if not self._equal.any():
            return units, np.ones(len(units), bool)
        weights, totals = self._weights[self._equal], self._limits[0, self._equal]
        values, (low, high) = self._axes.unclipped(units), self._axes.unclipped(corners)
        normals = weights * np.broadcast_to(high - low, values.shape)[:, None]
        inverse = np.linalg.pinv(normals) * np.broadcast_to(high - low, values.shape)[..., None]
        for _ in range(_PROJECTIONS):
            gaps = totals - values @ weights.T
            values = np.clip(values + (inverse @ gaps[..., None])[..., 0], low, high)
        reached = np.abs(totals - values @ weights.T) <= 0.01 * np.abs(normals).sum(-1)
        return self._axes.encode(values), np.asarray(reached.all(1))

    def _chances_at(self, units: Array) -> Array:
        points = self._point.repeat(len(units), 1)
        points[:, self._columns] = torch.from_numpy(units)
        values = self._belief.at(points)
        return torch.stack([claim.chance(values) for claim in self._claims], 1).numpy()


def _total_of(constraint: Linear, settings: Settings) -> float:
    return math.fsum(
        w * float(settings[n]) for n, w in constraint.coefficients.items() if n in settings
    )
