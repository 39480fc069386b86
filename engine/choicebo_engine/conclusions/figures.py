"""The figures that are stated of a recipe, each with its range. `row` is its place in `values`."""

import math

from torch import Tensor

from choicebo_engine.belief.belief import Values
from choicebo_engine.results import Interval
from choicebo_engine.space import Settings

# Samples behind a stated figure. A probability's standard error is at most 0.022.
FIGURE_SAMPLES = 512


def beats_reference(values: Values, today: Values | None) -> list[Interval | None]:
    """Each recipe's share of blind pairs of fresh parts, before the whole panel."""
    if today is None:
        return [None] * len(values.points)
    return [*map(interval, values.belief.panel_share(_leads(values, today)))]


def by_judge(values: Values, today: Values | None) -> dict[str, Interval]:
    """The same for one recipe and each judge."""
    if today is None:
        return {}
    shares = values.belief.shares(_leads(values, today))[:, 0]
    return {name: interval(shares[g]) for name, g in values.belief.judge.roster.groups.items()}


def readings(values: Values, recipe: Settings, row: int = 0) -> dict[str, Interval]:
    """The mean of fresh parts on each gauge.

    Samples are in single precision, so a formula is worked out anew. It is left out if undefined.
    """
    found = {}
    for gauge, samples in zip(values.belief.surrogates.gauges, values.readings, strict=True):
        name, formula = gauge.objective.name, gauge.objective.formula
        if formula is None:
            found[name] = interval(gauge.likelihood.unscaled(samples[row].double()))
        elif math.isfinite(exact := float(values.belief.study.space.parse(formula)(recipe))):
            found[name] = Interval(exact, exact, exact)
    return found


def levels(values: Values, row: int = 0) -> dict[str, Interval]:
    """Of each trait that has been remarked on, within the ends of its scale."""
    return {
        trait.name: interval(values.traits[k, row].clamp(trait.levels[0], trait.levels[-1]))
        for k, trait in enumerate(values.belief.traited)
    }


def scrap(values: Values, row: int = 0) -> Interval | None:
    """The share of fresh parts that break a limit. None until a gauge with one has a reading."""
    return interval((-values.within_limits[row].double()).sigmoid()) if values.headroom else None


def cpk(values: Values) -> dict[str, Interval]:
    """Of one recipe. Its standard deviation counts the shifts between batches, as scrap does."""
    return {name: interval(room[:, 0].amin(0) / 3) for name, room in values.headroom.items()}


def _leads(values: Values, today: Values) -> Tensor:
    """Today's own recipe has none, though two draws of it differ by the kernel's jitter."""
    return (values.tastes - today.tastes) * (values.points != today.points).any(1, keepdim=True)


def interval(samples: Tensor) -> Interval:
    """The central 95%, widened to hold the mean, which a few far samples can pull outside it."""
    mean, (low, high) = float(samples.mean()), samples.quantile(samples.new_tensor([0.025, 0.975]))
    return Interval(mean, min(float(low), mean), max(float(high), mean))
