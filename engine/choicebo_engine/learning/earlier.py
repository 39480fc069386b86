"""What earlier studies say of this one's settings.

Each is fitted on its own, and what it expects becomes one more trend of this study's prior. That
trend's weight is learnt, so a study that proves unlike this one, or opposed to it, stops counting
or counts in reverse. This is Kennedy and O'Hagan's autoregressive model (Biometrika, 2000). Its
slopes are trends too, since a like process mostly differs by an offset in each setting.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import torch
from torch import Tensor

from choicebo_engine.inference.posterior import Posterior
from choicebo_engine.likelihood.terms import liking
from choicebo_engine.space import Parameter, Space, SpaceError
from choicebo_engine.study import Candidate, Status, Study

# A trend is scaled by its spread over this many settings.
_SCALE_POINTS = 256
# Its slopes are taken over this share of each range. That is also about how far a best setting is
# expected to lie from an earlier study's.
SHIFT = 0.08
_POINTS_AT_ONCE = 4096


def translated(earlier: Study, study: Study) -> Study:
    """`earlier` in the parameters of `study`.

    A parameter is shared if most of the parts in which it exists have a value that it allows. The
    other parts are left out. A parameter that is not shared has one value throughout: for a
    category, one under which the settings of `earlier` exist.
    """
    space, defaults = study.space, {p.name: p.sweep(1)[0] for p in study.space.parameters}
    for parameter in earlier.space.parameters:
        defaults = dict(space.conditions.meeting(parameter.name, defaults))
    columns, usable = {}, [True] * len(earlier.candidates)
    for parameter in space.parameters:
        name, values = parameter.name, [_value(parameter, part) for part in earlier.candidates]
        exists = [space.exists(name, {**defaults, **part.settings}) for part in earlier.candidates]
        lacks = [needed and value is None for needed, value in zip(exists, values, strict=True)]
        if 2 * sum(lacks) < sum(exists):
            usable = [kept and not lacking for kept, lacking in zip(usable, lacks, strict=True)]
        else:
            values = [None] * len(values)
        columns[name] = [defaults[name] if value is None else value for value in values]
    parts = tuple(
        Candidate(
            space.present({name: values[i] for name, values in columns.items()}),
            part.status if usable[i] else Status.ABANDONED,
            part.measurements,
            batch=part.batch,
        )
        for i, part in enumerate(earlier.candidates)
    )
    return Study(
        Space(space.parameters),
        parts,
        earlier.choices,
        replace(study.options, utilities=earlier.options.utilities),
        tuple(objective for objective in study.objectives if not objective.formula),
        marks=tuple(replace(mark, remarks={}) for mark in earlier.marks if mark.tells_liking),
        scale=earlier.scale,
    )


@dataclass(frozen=True)
class Expectation:
    """One earlier fit's posterior mean, over the spread of its samples across the space.

    So one that is still unsure is flatter, and counts for less.
    """

    posterior: Posterior
    centre: Tensor
    spread: Tensor

    @classmethod
    def of(cls, posterior: Posterior, *, keeps_zero: bool = False) -> "Expectation":
        """Unless it `keeps_zero`, its average is zero too."""
        columns = posterior.basis.parts.shape[1]
        points = torch.quasirandom.SobolEngine(columns).draw(_SCALE_POINTS, dtype=torch.float64)
        spread, centre = torch.std_mean(cls(posterior, torch.zeros(()), torch.ones(()))(points))
        doubt = posterior.relative(points)[1].square().mean().sqrt()
        return cls(posterior, centre * (not keeps_zero), spread.hypot(doubt))

    def __call__(self, points: Tensor) -> Tensor:
        """A setting that the earlier study never varied is held at that study's value."""
        parts = self.posterior.basis.parts
        points = torch.where((parts != parts[0]).any(0), points, parts[0])
        return (liking(self.posterior.expected(points), 1).mean(0) - self.centre) / self.spread

    def with_slopes(self, points: Tensor) -> Tensor:
        """(points, any): the value, then its change along each column that has an order."""
        parts = self.posterior.basis.parts
        ordered = ((parts != 0) & (parts != 1)).any(0) & (parts != parts[0]).any(0)
        steps = SHIFT * torch.eye(len(ordered), dtype=torch.float64)[ordered]
        around = points[:, None] + torch.cat([torch.zeros_like(parts[:1]), steps, -steps])
        values = torch.cat([self(some) for some in around.flatten(0, 1).split(_POINTS_AT_ONCE)])
        here, up, down = values.view(around.shape[:2]).split([1, len(steps), len(steps)], 1)
        return torch.cat([here, up - down], 1)


@dataclass(frozen=True)
class Trends:
    """From (points, columns) to the average expectation, then each one with its slopes."""

    expectations: Sequence[Expectation]
    # A fit evaluates the same tensor at every step, so results are cached by its id. Each entry
    # holds its tensor, which stops Python from reusing the id.
    _recent: dict[int, tuple[Tensor, Tensor]] = field(default_factory=dict, compare=False)

    @classmethod
    def of(cls, fits: Iterable[Posterior | None], *, keeps_zero: bool = False) -> "Trends | None":
        expectations = [Expectation.of(fit, keeps_zero=keeps_zero) for fit in fits if fit]
        return cls(expectations) if expectations else None

    def __call__(self, points: Tensor) -> Tensor:
        known = self._recent.pop(id(points), None)
        if known is None:
            own = [each.with_slopes(points) for each in self.expectations]
            average = torch.stack([values[:, :1] for values in own]).mean(0)
            known = points, torch.cat([average, *own], 1)
        self._recent[id(points)] = known
        if len(self._recent) > 4:
            del self._recent[next(iter(self._recent))]
        return known[1]


def _value(parameter: Parameter, part: Candidate) -> float | str | None:
    try:
        return parameter.clean(part.settings[parameter.name])
    except (KeyError, SpaceError):
        return None
