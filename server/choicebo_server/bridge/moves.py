"""The way from one recipe to another, in steps that keep each setting's largest move."""

import math
from collections.abc import Iterable

import choicebo

Number = choicebo.Float | choicebo.Int | choicebo.Levels

# Allows for the rounding of a difference between two values on a grid.
_SLACK = 1 + 1e-9


def towards(
    parameters: Iterable[choicebo.Parameter], start: choicebo.Settings, end: choicebo.Settings
) -> choicebo.Settings:
    """The next recipe on the straight line, which keeps any linear limit that both ends keep."""
    ways = [
        (each, float(start[each.name]), float(end[each.name]))
        for each in parameters
        if isinstance(each, Number) and each.name in start and each.name in end
    ]
    moves = max((abs(b - a) / each.max_move for each, a, b in ways if each.max_move), default=0)
    if moves <= _SLACK:
        return end
    return end | {each.name: _nearest(each, a, a + (b - a) / moves) for each, a, b in ways}


def _nearest(parameter: Number, start: float, ideal: float) -> float:
    if isinstance(parameter, choicebo.Levels):
        values = [level for level in parameter.values if level not in parameter.withdrawn]
    elif parameter.step:
        steps = (ideal - parameter.low) / parameter.step
        around = math.floor(steps), math.ceil(steps)
        values = [round(parameter.low + each * parameter.step, 12) for each in around]
    else:
        return ideal
    reach = (parameter.max_move or math.inf) * _SLACK
    reachable = (value for value in values if abs(value - start) <= reach)
    return min(reachable, key=lambda value: abs(value - ideal), default=start)
