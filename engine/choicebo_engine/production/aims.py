"""What a correction aims at: where a chart's level may lie without harm."""

import math
from collections.abc import Collection
from statistics import NormalDist
from typing import NamedTuple

from choicebo_engine.observations import Trait
from choicebo_engine.production.chart import CENTRE_PARTS, Chart
from choicebo_engine.production.evidence import LEAST_SHIFT
from choicebo_engine.production.sample import SHORT_RUN
from choicebo_engine.space import Settings
from choicebo_engine.study import Objective, Study


class Correction(NamedTuple):
    settings: Settings
    regained: Collection[str] = ()  # the charts that it leads back to the standard
    is_liked_less: bool = False


def tolerated(chart: Chart) -> tuple[float, float]:
    """From the centre to what is aimed at: a target, just right, or away from a lone limit."""
    subject, centre = chart.series.subject, chart.centre
    aim = centre - math.inf * chart.series.side if chart.series.side else centre
    if isinstance(subject, Trait) and subject.is_quality:
        aim = 0
    elif isinstance(subject, Objective):
        low, high = _limits(subject, 3 * chart.scatter)
        if subject.target is not None:
            aim = subject.target
        elif subject.goal == "maximize" or (not subject.goal and low > -high == -math.inf):
            aim = max(high, centre)
        elif subject.goal == "minimize" or high < -low == math.inf:
            aim = min(low, centre)
    return min(centre, aim), max(centre, aim)


def within_limits(chart: Chart, study: Study) -> tuple[float, float]:
    """The levels that keep scrap within `max_scrap`, and the centre even if that does not."""
    if not isinstance(gauge := chart.series.subject, Objective):
        return -math.inf, math.inf
    low, high = _limits(gauge, NormalDist().inv_cdf(1 - study.options.max_scrap) * chart.scatter)
    return min(low, chart.centre), max(high, chart.centre)


def is_harmful(chart: Chart) -> bool:
    if chart.scrap:
        return True
    return chart.since is not None and _miss(chart, chart.level) > LEAST_SHIFT / 2 * chart.scatter


def is_back(chart: Chart, parts: list[int]) -> bool:
    """Whether the newest of these parts are too near to what is tolerated to count as shifted."""
    values = chart.series.values[chart.series.rows_of(parts)[-CENTRE_PARTS:]]
    return len(values) >= SHORT_RUN and _miss(chart, values.mean()) <= LEAST_SHIFT * chart.scatter


def _miss(chart: Chart, level: float) -> float:
    low, high = tolerated(chart)
    return max(low - level, level - high, 0)


def _limits(gauge: Objective, room: float) -> tuple[float, float]:
    low = -math.inf if gauge.at_least is None else gauge.at_least
    return low + room, (math.inf if gauge.at_most is None else gauge.at_most) - room
