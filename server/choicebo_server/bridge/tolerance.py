"""When a value that the PLC gives back is the value that was meant.

A server that scales its tags gives 231.5 back as 231.49999.
"""

from itertools import pairwise

import numpy as np

import choicebo
from choicebo_server.bridge.plc import Value

# Larger shares suit a coarser scaling, and let a larger clamp or override go unseen.
SHARE_OF_RANGE = 1e-3
SHARE_OF_STEP = 0.1


def same(parameter: choicebo.Parameter, found: Value, meant: Value) -> bool:
    if isinstance(parameter, choicebo.Category):
        return found == meant
    return abs(float(found) - float(meant)) <= _tolerance(parameter, float(meant))


def on_grid(parameter: choicebo.Parameter, found: Value) -> Value:
    """The step or level that the value stands for, or else the value itself."""
    if isinstance(parameter, choicebo.Levels):
        nearest = min(parameter.values, key=lambda level: abs(level - float(found)))
    elif not isinstance(parameter, choicebo.Category) and parameter.step:
        steps = round((float(found) - parameter.low) / parameter.step)
        nearest = round(parameter.low + steps * parameter.step, 12)
    else:
        return found
    return nearest if same(parameter, found, nearest) else found


def _tolerance(parameter: choicebo.Float | choicebo.Int | choicebo.Levels, meant: float) -> float:
    if isinstance(parameter, choicebo.Levels):
        levels = sorted(parameter.values)
        span = levels[-1] - levels[0]
        step = min((high - low for low, high in pairwise(levels)), default=None)
    else:
        span, step = parameter.high - parameter.low, parameter.step
    # A scaled value may have passed through single precision, whatever its node's type.
    rounding = 2 * float(np.finfo(np.float32).eps) * abs(meant)
    tolerance = max(SHARE_OF_RANGE * (abs(meant) if parameter.log else span), rounding)
    return min(tolerance, SHARE_OF_STEP * step) if step else tolerance
