"""Random search spaces, and a check of settings that shares no code with the engine's."""

import itertools
import math
from fractions import Fraction

from choicebo_engine.space import Category, Float, Int, Linear, Space


def levels(parameter):
    """Every value of a category or of a stepped parameter."""
    if isinstance(parameter, Category):
        return list(parameter.values)
    low, high, step = (Fraction(str(x)) for x in (parameter.low, parameter.high, parameter.step))
    kind = int if isinstance(parameter, Int) else float
    return [kind(low + k * step) for k in range((high - low) // step + 1)]


def keeps_constraints(space, settings):
    for constraint in space.constraints:
        weights = constraint.coefficients
        terms = [weights[p.name] * settings[p.name] for p in space.parameters if p.name in weights]
        for total in (list(itertools.accumulate(terms))[-1], math.fsum(terms)):
            if constraint.equals is not None:
                if abs(total - constraint.equals) > 1e-9 * sum(map(abs, terms)):
                    return False
            elif not constraint.lower <= total <= constraint.upper:
                return False
    return True


def assert_proposable(space, settings, context=None):
    context = context or {}
    assert list(settings) == [p.name for p in space.parameters]
    for parameter in space.parameters:
        value = settings[parameter.name]
        assert type(value) is {Float: float, Int: int, Category: str}[type(parameter)]
        if parameter.name in context:
            assert value == context[parameter.name]
        elif isinstance(parameter, Category):
            assert value in parameter.values
        else:
            assert parameter.low <= value <= parameter.high
            if parameter.step:
                offset = Fraction(str(value)) - Fraction(str(parameter.low))
                assert offset % Fraction(str(parameter.step)) == 0, (parameter, value)
    assert keeps_constraints(space, settings), (space, settings)


def random_space(rng, *, small=False):
    """A mixed space with constraints, and a context under which it is not empty.

    The constraints are drawn around a point of the space, and some all but touch it.
    """
    count = rng.integers(2, 5 if small else 9)
    parameters = [
        _random_parameter(rng, f"p{i}", small=small, context=i > 1 and rng.random() < 0.2)
        for i in range(count)
    ]
    point = {p.name: _random_value(rng, p) for p in parameters}
    numbers = [p for p in parameters if not isinstance(p, Category)]
    constraints = [
        _random_constraint(rng, numbers, point) for _ in range(rng.integers(1, 4) * bool(numbers))
    ]
    return Space(parameters, constraints), {p.name: point[p.name] for p in parameters if p.context}


def _random_parameter(rng, name, *, small, context):
    kind = rng.choice(["category", "int", "grid"] + ([] if small else ["float", "float", "log"]))
    steps = int(rng.integers(1, 7 if small else 200))
    if kind == "category":
        return Category(name, list("abcd"[: rng.integers(1, 5)]), context=context)
    if kind == "int":
        low, step = int(rng.integers(-5, 20)), int(rng.choice([1, 1, 2, 5]))
        log = low > 0 and rng.random() < 0.3
        return Int(name, low, low + steps * step + step // 2, step=step, log=log, context=context)
    if kind == "grid":
        low, step = _pick(rng, [0, 0, -1, 0.1, 200]), _pick(rng, [0.05, 0.1, 0.25, 0.3, 0.001, 2.5])
        return Float(name, low, round(low + steps * step, 6), step=step, context=context)
    scale = 10.0 ** rng.integers(-4, 6)
    if kind == "log":
        return Float(name, scale, scale * 10.0 ** rng.integers(1, 5), log=True, context=context)
    return Float(name, _pick(rng, [0, -1, 0.7]) * scale, scale, context=context)


def _random_value(rng, parameter):
    if isinstance(parameter, Float) and not parameter.step:
        return float(rng.uniform(parameter.low, parameter.high))
    return _pick(rng, levels(parameter))


def _random_constraint(rng, numbers, point):
    chosen = sorted(rng.permutation(len(numbers))[: rng.integers(1, 6)])
    weights = {numbers[i].name: _pick(rng, [1, 1, 1, -1, 2, -3, 0.1, 0.7]) for i in chosen}
    terms = [weight * point[name] for name, weight in weights.items()]
    total, size = math.fsum(terms), sum(map(abs, terms)) or 1
    room = size * _pick(rng, [1e-9, 1e-4, 0.01, 0.3])
    limits = [
        {"equals": total},
        {"at_most": total + room},
        {"at_least": total - room},
        {"at_least": total - room, "at_most": total + room},
    ]
    return Linear(weights, **_pick(rng, limits))


def _pick(rng, options):
    return options[rng.integers(len(options))]
