"""Random search spaces, and a check of settings that shares no code with the engine's."""

import itertools
import math
from dataclasses import replace
from fractions import Fraction
from types import SimpleNamespace

from choicebo_engine.space import AtMost, Category, Float, Formula, Int, Levels, Linear, Space


def levels(parameter):
    """Every value on offer of a category or of a stepped parameter."""
    if isinstance(parameter, Category | Levels):
        return [value for value in parameter.values if value not in parameter.withdrawn]
    low, high, step = (Fraction(str(x)) for x in (parameter.low, parameter.high, parameter.step))
    kind = int if isinstance(parameter, Int) else float
    return [kind(low + k * step) for k in range((high - low) // step + 1)]


def by_python(formula, settings):
    """The value of one of the tests' own formulas by Python's arithmetic, or NaN if it has none."""
    try:
        value = eval(formula.replace("^", "**"), {**vars(math), **settings})
    except (ValueError, ZeroDivisionError, OverflowError):
        return math.nan
    return value if isinstance(value, int | float) and math.isfinite(value) else math.nan


def keeps_formulas(space, settings):
    for formula in space.formulas:
        value = by_python(formula.expression, settings)
        slack = 1e-14 * abs(value)  # NumPy's powers and logarithms may differ in the last bit
        if not formula.lower - slack <= value <= formula.upper + slack:
            return False
    return True


def keeps_constraints(space, settings):
    for constraint in space.linear:
        weights = constraint.coefficients
        terms = [weights[p.name] * settings[p.name] for p in space.parameters if p.name in weights]
        for total in (list(itertools.accumulate(terms))[-1], math.fsum(terms)):
            if constraint.equals is not None:
                if abs(total - constraint.equals) > 1e-9 * sum(map(abs, terms)):
                    return False
            elif not constraint.lower <= total <= constraint.upper:
                return False
    return keeps_formulas(space, settings)


def assert_within_moves(space, runs):
    for before, after in itertools.pairwise(runs):
        for p in (p for p in space.parameters if p.max_move and p.name in before.keys() & after):
            assert abs(after[p.name] - before[p.name]) <= p.max_move * (1 + 1e-12), (
                p,
                before,
                after,
            )


def assert_proposable(space, settings, context=None):
    context = context or {}
    assert list(settings) == [p.name for p in space.parameters]
    for parameter in space.parameters:
        value = settings[parameter.name]
        assert (
            type(value) is {Float: float, Int: int, Levels: float, Category: str}[type(parameter)]
        )
        if parameter.name in context:
            assert value == context[parameter.name]
        elif isinstance(parameter, Category | Levels):
            assert value in levels(parameter)
        else:
            assert parameter.low <= value <= parameter.high
            if parameter.step:
                offset = Fraction(str(value)) - Fraction(str(parameter.low))
                assert offset % Fraction(str(parameter.step)) == 0, (parameter, value)
    assert keeps_constraints(space, settings), (space, settings)
    if space.catalogue is not None:
        assert {name: x for name, x in settings.items() if name not in context} in [
            *space.catalogue
        ]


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


def random_machine(rng, *, small=False, moves=True):
    """A space with levels, withdrawals, formulas, moves or a catalogue, and a point of it."""
    parameters = [
        _with_limits(
            rng,
            _random_parameter(rng, f"p{i}", small=small, context=i > 1 and rng.random() < 0.2),
            moves,
        )
        for i in range(rng.integers(2, 5 if small else 7))
    ]
    point = {p.name: _random_value(rng, p) for p in parameters}
    numbers = [p for p in parameters if not isinstance(p, Category)]
    constraints = [
        *(_random_constraint(rng, numbers, point) for _ in range(rng.integers(2) * bool(numbers))),
        *(_random_formula(rng, numbers, point) for _ in range(rng.integers(3) * bool(numbers))),
    ]
    catalogue = None
    if rng.random() < 0.3 and not any(isinstance(c, Linear) for c in constraints):
        tuned = [p for p in parameters if not p.context]
        catalogue = [{p.name: _random_value(rng, p) for p in tuned} for _ in range(200)]
        catalogue.append({p.name: point[p.name] for p in tuned})
    return Space(parameters, constraints, catalogue=catalogue), point


def random_plant(rng, *, small=False):
    """A space with nested conditions and overlapping counts of ingredients. It may be empty."""
    parameters = [Category("k0", list("abc"), context=bool(rng.random() < 0.2))]

    def conditions():
        switches = [p for p in parameters if isinstance(p, Category) and rng.random() < 0.35]
        return {p.name: ["a", *(v for v in p.values[1:] if rng.random() < 0.3)] for p in switches}

    parameters.append(Category("k1", list("ab"), only_if=conditions()))
    for name in (f"p{i}" for i in range(rng.integers(3, 5 if small else 12))):
        only_if = conditions()
        low = int(bool(only_if) and rng.random() < 0.5)
        kinds = [
            Int(name, low, 3, only_if=only_if),
            Float(name, low, 2, step=0.5, only_if=only_if),
            Levels(name, [low, 1.5, 4], only_if=only_if),
            *[Float(name, low, 4, only_if=only_if, max_move=_pick(rng, [None, 1]))]
            * 2
            * (not small),
        ]
        parameters.append(_pick(rng, kinds))

    def some():
        names = [p.name for p in parameters[2:]]
        return rng.permutation(names)[: rng.integers(2, len(names) + 1)].tolist()

    limits = [{"equals": 4}, {"equals": 3.5}, {"at_most": 3}, {"at_least": 5}]
    constraints = [
        *(AtMost(int(rng.integers(1, 4)), some()) for _ in range(rng.integers(3))),
        *(Linear(dict.fromkeys(some(), 1), **_pick(rng, limits)) for _ in range(rng.integers(3))),
        *(Formula("(p0 + 1) * p1", at_most=3.1) for _ in range(rng.integers(2))),
    ]
    return Space([parameters[i] for i in rng.permutation(len(parameters))], constraints)


def without_absent(space, settings):
    by_name = {p.name: p for p in space.parameters}

    def exists(name):
        return all(exists(c) and settings.get(c) in v for c, v in by_name[name].only_if.items())

    return {name: value for name, value in settings.items() if exists(name)}


def keeps_the_plants_rules(space, settings):
    amounts = {p.name: settings.get(p.name, 0) for p in space.parameters}
    applying = [c for c in space.constraints if c.names & settings.keys()]
    counts = (c for c in applying if isinstance(c, AtMost))
    few = all(sum(amounts[name] > 0 for name in c.parameters) <= c.count for c in counts)
    limits = SimpleNamespace(
        parameters=space.parameters,
        linear=[c for c in applying if isinstance(c, Linear)],
        formulas=[c for c in applying if isinstance(c, Formula)],
    )
    return few and keeps_constraints(limits, amounts)


def context_of(space, settings):
    return {p.name: settings[p.name] for p in space.parameters if p.context}


def _with_limits(rng, parameter, moves):
    if rng.random() < 0.3:
        values = rng.choice([0.1, 0.25, 0.4, 0.6, 1.0, 1.4, 2.0, 7.5], rng.integers(1, 7), False)
        log = bool(rng.random() < 0.3)
        parameter = Levels(parameter.name, values.tolist(), log=log, context=parameter.context)
    if parameter.context:
        return parameter
    if isinstance(parameter, Category | Levels):
        withdrawn = [value for value in parameter.values[1:] if rng.random() < 0.25]
        parameter = replace(parameter, withdrawn=withdrawn)
    if isinstance(parameter, Category) or not moves or rng.random() < 0.4:
        return parameter
    gaps = [parameter.step or 0]
    if isinstance(parameter, Levels):
        gaps = [round(b - a, 9) for a, b in itertools.pairwise(sorted(levels(parameter)))] or [1]
    share = float(f"{(parameter.high - parameter.low) * _pick(rng, [0.1, 1 / 6, 0.4]):.3g}")
    return replace(parameter, max_move=max(share, *gaps))


def _random_formula(rng, numbers, point):
    shapes = [
        "{a} * {b}",
        "{a} / ({b} * {c})",
        "{a} / ({a} + {b})",
        "sqrt({a} - {b}) + {c}",
        "log({a}) * {b}^2",
        "max({a}, {b}) - abs({c})",
        "{a}^1.5 + sin({b} / (1 + abs({b})))",
        "{a}",
    ]
    value = math.nan
    while math.isnan(value):
        text = _pick(rng, shapes).format(**{key: _pick(rng, numbers).name for key in "abc"})
        value = by_python(text, point)
    room = (abs(value) or 1) * _pick(rng, [1e-3, 0.02, 0.3])
    limits = {"at_least": value - room, "at_most": value + room}
    return Formula(
        text, **{key: limits[key] for key in _pick(rng, [limits, ["at_least"], ["at_most"]])}
    )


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
