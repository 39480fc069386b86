"""The window as a picture: one track for each setting, as long as its range."""

import math
from typing import NamedTuple

from choicebo.v1.insight_pb2 import Conclusion
from choicebo.v1.study_pb2 import Parameter
from choicebo_server.formats.parameters import kind_of


class Track(NamedTuple):
    """The words at its two ends, and places along it in percent."""

    ends: tuple[str, str]
    low: float
    high: float
    recipe: float
    today: float | None


def track(parameter: Parameter, conclusion: Conclusion) -> Track | None:
    """None for a setting without a window. It stretches to hold a reference outside the range."""
    name, kind = parameter.name, kind_of(parameter)
    if name not in conclusion.window:
        return None
    window = conclusion.window[name]
    recipes = [conclusion.settings]
    if name in conclusion.reference.settings:
        recipes.append(conclusion.reference.settings)
    values = [window.low, window.high, *(each.fields[name].number_value for each in recipes)]
    shown = [*values, *kind.ends]
    scale = math.log if kind.log else float
    first, last = min(shown), max(shown)
    length = scale(last) - scale(first) or 1
    low, high, recipe, *today = (100 * (scale(each) - scale(first)) / length for each in values)
    return Track(
        (kind.format(first), kind.format(last)), low, high, recipe, next(iter(today), None)
    )
