"""What only a simulation can know: how good a recipe and its window really are."""

import math
from collections.abc import Mapping
from statistics import NormalDist

import numpy as np

import choicebo
from choicebo_engine.space import Float, Space
from choicebo_server.demo.moulding import (
    ACCEPTABLE,
    JUDGE_NOISE,
    PARAMETERS,
    SCATTER,
    TODAYS_RECIPE,
    Array,
    mould_parts,
    quality,
    scores,
)

# One space-filling design can be lucky, so the demo shows the median of this many.
DESIGNS = 15

Recipe = Mapping[str, float | int | str]
Window = Mapping[str, tuple[float, float]]

# Both parts of a pair scatter, and the judge misreads both. They share their day.
_MISREAD_GAP = NormalDist(0, math.sqrt(2) * math.hypot(JUDGE_NOISE, SCATTER))


def quality_of(recipe: Recipe) -> float:
    return float(quality(scores([recipe]))[0])


def qualities_within(window: Window) -> Array:
    """The quality of every recipe in the window that the machine can be set to."""
    levels = (np.arange(p.low, p.high + 1, p.step, dtype=float) for p in PARAMETERS)
    inside = (
        values[(window[p.name][0] <= values) & (values <= window[p.name][1])]
        for p, values in zip(PARAMETERS, levels, strict=True)
    )
    return quality(mould_parts(*np.ix_(*inside)))


def best_quality() -> float:
    return float(qualities_within({p.name: (p.low, p.high) for p in PARAMETERS}).max())


def beats_today(recipe: Recipe) -> float:
    """The share of blind pairs that the recipe wins against today's."""
    return _MISREAD_GAP.cdf(quality_of(recipe) - quality_of(TODAYS_RECIPE))


def share_as_claimed(end: choicebo.Conclusion) -> float:
    """The share of the window's recipes that are as good as it claims."""
    floors = {
        "acceptable": ACCEPTABLE,
        "no_worse": quality_of(TODAYS_RECIPE),
        "alike": quality_of(end.settings) + _MISREAD_GAP.inv_cdf(1 / 4),
    }
    floor = max((floors.get(claim, 0) for claim in end.window_claims), default=0)
    return float(np.mean(qualities_within(end.window) >= floor))


def space_filling_quality(parts: int, rng: np.random.Generator) -> float:
    """The quality of the best part of a design that does not learn."""
    space = Space([Float(p.name, p.low, p.high, step=p.step) for p in PARAMETERS])
    designs = (space.region().design(parts, space.encode([]), rng) for _ in range(DESIGNS))
    return float(np.median([quality(scores(space.decode(design))).max() for design in designs]))
