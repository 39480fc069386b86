"""Constraints as their author states them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from choicebo_engine.space.axes import Array, Mask
from choicebo_engine.space.errors import SpaceError
from choicebo_engine.space.formulas.expression import Expression
from choicebo_engine.space.formulas.intervals import bounds
from choicebo_engine.space.formulas.parser import parse
from choicebo_engine.space.parameters import (
    BOUNDS_TOLERANCE,
    Numeric,
    Parameter,
    Settings,
    brief,
    real,
    whole,
)


@dataclass(frozen=True)
class Linear:
    """A limit on a weighted sum: `equals`, or one or both of `at_least` and `at_most`.

    An inequality holds exactly on proposed values, whether the terms are added in the order of
    the space's parameters or with `math.fsum`. An equality holds to about twelve digits.
    """

    coefficients: Mapping[str, float]
    _: KW_ONLY
    at_least: float | None = None
    at_most: float | None = None
    equals: float | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "coefficients", dict(self.coefficients))

    def __hash__(self) -> int:
        return hash((frozenset(self.coefficients.items()), self.lower, self.upper))

    @property
    def lower(self) -> float:
        return next(x for x in (self.equals, self.at_least, -math.inf) if x is not None)

    @property
    def upper(self) -> float:
        return next(x for x in (self.equals, self.at_most, math.inf) if x is not None)

    @property
    def names(self) -> frozenset[str]:
        return frozenset(name for name, weight in self.coefficients.items() if weight)

    def holds(self, settings: Settings) -> bool:
        return bool(self.admits(settings))

    def admits(self, values: Mapping[str, ArrayLike]) -> Mask:
        """Where it holds but for rounding, which is in proportion to the terms, not their sum."""
        terms = self._terms(values)
        total, slack = terms.sum(0), BOUNDS_TOLERANCE * np.abs(terms).sum(0)
        return np.asarray((self.lower - slack <= total) & (total <= self.upper + slack))

    def breach(self, settings: Settings) -> str:
        """Why `holds` refuses settings."""
        terms = (
            f"{'-' if weight < 0 else '+'} {f'{abs(weight):.12g} * ' * (abs(weight) != 1)}{name}"
            for name, weight in self.coefficients.items()
            if weight
        )
        total = float(self._terms(settings).sum())
        return _breach(" ".join(terms).removeprefix("+ "), total, self.lower, self.upper)

    def _terms(self, values: Mapping[str, ArrayLike]) -> Array:
        terms = (w * np.asarray(values[name], float) for name, w in self.coefficients.items() if w)
        return np.stack(np.broadcast_arrays(*terms))

    def check(self, parameters: Mapping[str, Parameter]) -> None:
        for name, weight in self.coefficients.items():
            _number("coefficients", name, parameters)
            try:
                real(name, weight)
            except SpaceError as error:
                message = f"the weight of {brief(name)} {error.message}"
                raise SpaceError("coefficients", message) from None
        if not any(self.coefficients.values()):
            raise SpaceError("coefficients", "needs at least one weight that is not zero")

        limits = {"at_least": self.at_least, "at_most": self.at_most, "equals": self.equals}
        given = {key: real(key, limit) for key, limit in limits.items() if limit is not None}
        if not given:
            raise SpaceError("at_most", "a lower limit, an upper limit or an exact value is needed")
        if "equals" in given and len(given) > 1:
            raise SpaceError("equals", "cannot be set together with a lower or an upper limit")
        if self.lower > self.upper:
            raise SpaceError(
                "at_least", f"{self.lower:.15g} is above the upper limit, {self.upper:.15g}"
            )


@dataclass(frozen=True)
class Formula:
    """A limit on a formula of the settings: one or both of `at_least` and `at_most`.

    It holds exactly on proposed values, and is broken wherever the formula is undefined.
    `formulas.parser` has the language.
    """

    expression: str
    _: KW_ONLY
    at_least: float | None = None
    at_most: float | None = None
    # A gauge has a value in every recipe, so its limits apply even if all that it names is absent.
    is_gauge: bool = field(default=False, repr=False, compare=False)

    @cached_property
    def parsed(self) -> Expression:
        return parse(self.expression)

    @property
    def lower(self) -> float:
        return -math.inf if self.at_least is None else self.at_least

    @property
    def upper(self) -> float:
        return math.inf if self.at_most is None else self.at_most

    @property
    def names(self) -> frozenset[str]:
        return self.parsed.names

    def holds(self, settings: Settings) -> bool:
        """But for rounding."""
        value = float(self.parsed(settings))
        slack = BOUNDS_TOLERANCE * abs(value)
        return self.lower - slack <= value <= self.upper + slack

    def admits(self, values: Mapping[str, ArrayLike]) -> Mask:
        """Where it holds exactly, given an array of each setting."""
        results = self.parsed(values)
        return np.asarray((self.lower <= results) & (results <= self.upper))

    def holds_throughout(self, box: Mapping[str, tuple[float, float]]) -> bool:
        """Whether it surely holds wherever each setting is within its range."""
        least, most = bounds(self.parsed, box)
        return self.lower <= least and most <= self.upper

    def breach(self, settings: Settings) -> str:
        """Why `holds` refuses settings."""
        return _breach(self.expression, float(self.parsed(settings)), self.lower, self.upper)

    def check(self, parameters: Mapping[str, Parameter]) -> None:
        self.parsed.check(parameters)
        limits = {"at_least": self.at_least, "at_most": self.at_most}
        if not [real(key, limit) for key, limit in limits.items() if limit is not None]:
            raise SpaceError("at_most", "a lower or an upper limit is needed")
        if self.lower >= self.upper:
            message = f"{self.lower:.15g} must be below the upper limit, {self.upper:.15g}"
            raise SpaceError("at_least", message)


@dataclass(frozen=True)
class AtMost:
    """No more than `count` of these parameters are above zero. Each has zero as its lower end."""

    count: int
    parameters: Sequence[str]

    def __post_init__(self) -> None:
        object.__setattr__(self, "parameters", tuple(self.parameters))

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset(self.parameters)

    def holds(self, settings: Settings) -> bool:
        return bool(self.admits(settings))

    def admits(self, values: Mapping[str, ArrayLike]) -> Mask:
        return np.asarray(sum(np.greater(values[name], 0) for name in self.names) <= self.count)

    def breach(self, settings: Settings) -> str:
        """Why `holds` refuses settings."""
        *others, last = (name for name in self.parameters if float(settings[name]) > 0)
        return f"{', '.join(others)} and {last} are above zero, and at most {self.count} may be"

    def check(self, parameters: Mapping[str, Parameter]) -> None:
        if whole("count", self.count) < 1:
            raise SpaceError("count", f"must be at least 1, not {self.count}")
        for position, name in enumerate(self.parameters):
            number = _number("parameters", name, parameters)
            if name in self.parameters[:position]:
                raise SpaceError("parameters", f"{brief(name)} is listed twice")
            if number.context:
                raise SpaceError("parameters", f"{brief(name)} is context, which is observed")
            if number.low < 0 or (number.low > 0 and not number.only_if):
                message = f"{brief(name)} must have zero as its lowest value, not {number.low:g}"
                raise SpaceError("parameters", message)
        if len(self.parameters) < 2:
            raise SpaceError("parameters", "needs at least two settings")


Constraint = Linear | Formula | AtMost


def applies(constraint: Constraint, present: Mapping[str, ArrayLike]) -> Mask:
    """Where a limit applies, given where each setting exists: wherever one that it names does."""
    found = np.asarray(isinstance(constraint, Formula) and constraint.is_gauge)
    for name in constraint.names & present.keys():
        found = found | np.asarray(present[name], bool)
    return found


def _number(field: str, name: str, parameters: Mapping[str, Parameter]) -> Numeric:
    if name not in parameters:
        raise SpaceError(field, f"there is no setting {brief(name)}")
    if not isinstance(parameter := parameters[name], Numeric):
        raise SpaceError(field, f"{brief(name)} is a category, not a number")
    return parameter


def _breach(quantity: str, value: float, lower: float, upper: float) -> str:
    if math.isnan(value):
        return f"{quantity} is undefined"
    rule, limit = ("be at least", lower) if value < lower else ("be at most", upper)
    # Few digits, but enough to tell the value from the limit.
    digits = next((n for n in range(4, 17) if float(f"{value:.{n}g}") != limit), 17)
    shown = float(f"{value:.{digits}g}")
    return f"{quantity} is {shown:.15g} and must {'equal' if lower == upper else rule} {limit:.12g}"
