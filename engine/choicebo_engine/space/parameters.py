"""The kinds of parameter. Each knows its own definition, values, grid and encoding."""

import itertools
import math
import reprlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from decimal import Decimal
from functools import cached_property
from numbers import Real
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from choicebo_engine.space.errors import SpaceError

Settings = Mapping[str, float | int | str]
Numbers = NDArray[np.float64] | np.float64
Verdicts = NDArray[np.bool_] | np.bool_

# Far beyond any real quantity, and small enough that a weighted sum never overflows.
MAX_MAGNITUDE = 1e100
# A step below this share of the bounds would be lost in a double's sixteen digits.
MIN_RELATIVE_STEP = 1e-12
# A range that falls short of a grid point by less than this share of a step still reaches it.
STEP_TOLERANCE = Decimal("1e-9")
# A value that passes a bound by less than this share of its own size is a rounding error.
BOUNDS_TOLERANCE = 1e-9


@dataclass(frozen=True)
class Named:
    """What all kinds share.

    With `per_batch`, the parts of a batch share one value. `only_if` lists, by the name of a
    category, the values for which the parameter exists. Otherwise it is absent from settings.
    """

    name: str
    _: KW_ONLY
    per_batch: bool = field(default=False, repr=False)
    only_if: Mapping[str, Sequence[str]] = field(default_factory=dict, repr=False, hash=False)


@dataclass(frozen=True)
class Numeric(Named):
    """What the kinds that hold numbers share. Each takes one column, which `Axes` scales."""

    low: float
    high: float
    _: KW_ONLY
    step: float | None = None
    log: bool = False
    context: bool = False
    # From one run to the next, in the parameter's own units. Like `withdrawn` it is left out of
    # the repr, which fingerprints a checkpoint, because the model does not depend on it.
    max_move: float | None = field(default=None, repr=False)

    ordered: ClassVar[bool] = True
    width: ClassVar[int] = 1

    @property
    def last_step(self) -> int:
        """The number of steps from `low` to the top of the grid, or 0 if there is no grid."""
        if not self.step:
            return 0
        low, high, step = map(decimal, (self.low, self.high, self.step))
        return int((high - low) / step + STEP_TOLERANCE)

    @property
    def decimal_places(self) -> int:
        """Enough to write every grid point exactly."""
        if not self.step:
            return 0
        exponents = (decimal(x).as_tuple().exponent for x in (self.low, self.step))
        return min(max(0, *(-int(exponent) for exponent in exponents)), 200)

    def clean(self, value: object) -> float:
        number = real(self.name, value)
        _check_scale(self.name, number, self.log)
        return number

    def contains(self, value: float | str) -> bool:
        return bool(self.admits(np.float64(value)))

    def admits(self, numbers: Numbers) -> Verdicts:
        """Which are within the bounds, but for rounding. They may be off the grid."""
        slack = BOUNDS_TOLERANCE * np.abs(numbers)
        within: Verdicts = (self.low - numbers <= slack) & (numbers - self.high <= slack)
        return within

    def breach(self, value: float | str) -> str:
        """Why `contains` refuses a value."""
        side, bound = ("below", self.low) if float(value) < self.low else ("above", self.high)
        return f"{self.name} is {value:.12g}, {side} its bound of {bound:.12g}"

    def reach(self, run: Settings | None) -> tuple[float, float]:
        """The values within a largest move of `run`, whatever the bounds. Any, if it had none.

        They are reckoned in decimals, in which 0.4 is no more than 0.1 from 0.3.
        """
        if self.max_move is None or not run or self.name not in run:
            return -math.inf, math.inf
        centre, move = decimal(float(run[self.name])), decimal(self.max_move)
        return float(centre - move), float(centre + move)

    def typed(self, number: float) -> float:
        """A decoded number, as the type that settings hold."""
        return number

    def inner_range(self, low: float, value: float, high: float) -> tuple[float, float]:
        """A range around `value`, rounded inwards to the digits that its width calls for."""
        if high - low <= BOUNDS_TOLERANCE * abs(value):
            return value, value
        unit = Decimal(10) ** math.floor(math.log10((high - low) / 20))
        ends = math.ceil(decimal(low) / unit) * unit, math.floor(decimal(high) / unit) * unit
        return min(float(ends[0]), value), max(float(ends[1]), value)

    def sweep(self, count: int) -> list[float | str]:
        """Up to `count` distinct values, evenly spread on the parameter's scale."""
        spread = (np.geomspace if self.log else np.linspace)(self.low, self.high, count)
        return [*sorted(set(map(self.typed, spread.tolist())))]

    def _check_move(self, widest_step: float) -> None:
        if self.max_move is None:
            return
        move = real("max_move", self.max_move)
        if move <= 0:
            raise SpaceError("max_move", f"must be above zero, not {move:.15g}")
        if move < widest_step:
            raise SpaceError("max_move", f"{move:.15g} is less than a step of {widest_step:.15g}")
        if move < BOUNDS_TOLERANCE * max(abs(self.low), abs(self.high)):
            raise SpaceError("max_move", f"{move:.15g} is too fine for numbers of this size")


@dataclass(frozen=True)
class Float(Numeric):
    """Real numbers from `low` to `high`. With a `step`, `low` plus a whole number of steps."""

    def check(self) -> None:
        step = None if self.step is None else real("step", self.step)
        _check_range(real("low", self.low), real("high", self.high), step, self.log)
        self._check_move(step or 0)


@dataclass(frozen=True)
class Int(Numeric):
    """Whole numbers from `low` to `high`, `step` apart."""

    low: int
    high: int
    _: KW_ONLY
    step: int = 1

    def check(self) -> None:
        low, high = whole("low", self.low), whole("high", self.high)
        _check_range(low, high, whole("step", self.step), self.log)
        self._check_move(self.step)

    def clean(self, value: object) -> int:
        number = whole(self.name, value)
        _check_scale(self.name, number, self.log)
        return number

    def typed(self, number: float) -> int:
        return round(number)

    def inner_range(self, low: float, value: float, high: float) -> tuple[int, int]:
        return min(math.ceil(low), round(value)), max(math.floor(high), round(value))


@dataclass(frozen=True)
class Levels(Numeric):
    """Listed numbers, at any spacing. A `withdrawn` one keeps its place, and is not proposed."""

    low: float = field(init=False, repr=False, compare=False)
    high: float = field(init=False, repr=False, compare=False)
    values: Sequence[float]
    _: KW_ONLY
    step: None = field(default=None, init=False, repr=False)
    withdrawn: Sequence[float] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        _freeze(self, "values", "withdrawn")
        numbers = [value for value in self.values if isinstance(value, Real)]
        object.__setattr__(self, "low", min(numbers, default=math.nan))
        object.__setattr__(self, "high", max(numbers, default=math.nan))

    @cached_property
    def levels(self) -> tuple[float, ...]:
        return tuple(sorted(float(value) + 0.0 for value in self.values))

    @cached_property
    def offered(self) -> tuple[float, ...]:
        withdrawn = set(self.withdrawn)
        return tuple(level for level in self.levels if level not in withdrawn)

    def check(self) -> None:
        def check_value(field: str, value: object) -> None:
            _check_scale(field, real(field, value), self.log)

        _check_list(self.values, self.withdrawn, check_value)
        finest = max(BOUNDS_TOLERANCE * max(abs(self.low), abs(self.high)), 1 / MAX_MAGNITUDE)
        for a, b in itertools.pairwise(self.levels):
            if b - a < (BOUNDS_TOLERANCE * b if self.log else finest):
                raise SpaceError("values", f"{a!r} and {b!r} are too close to tell apart")
        gaps = (decimal(b) - decimal(a) for a, b in itertools.pairwise(self.offered))
        self._check_move(float(max(gaps, default=0)))

    def admits(self, numbers: Numbers) -> Verdicts:
        """Which are levels that are not withdrawn."""
        return np.isin(numbers, self.offered)

    def breach(self, value: float | str) -> str:
        why = "withdrawn" if value in self.withdrawn else "not one of its levels"
        return f"{self.name} is {value:.12g}, which is {why}"

    def inner_range(self, low: float, value: float, high: float) -> tuple[float, float]:
        """The lowest and the highest level on offer in a range around `value`."""
        slack = BOUNDS_TOLERANCE * abs(value)
        within = [value, *(x for x in self.offered if low - slack <= x <= high + slack)]
        return min(within), max(within)

    def sweep(self, count: int) -> list[float | str]:
        """Up to `count` levels, evenly spread along the list."""
        positions = np.unique(np.linspace(0, len(self.levels) - 1, count).round().astype(int))
        return [self.levels[position] for position in positions]


@dataclass(frozen=True)
class Category(Named):
    """Named values with no order, encoded one-hot. A `withdrawn` one is not proposed."""

    values: Sequence[str]
    _: KW_ONLY
    context: bool = False
    withdrawn: Sequence[str] = field(default=(), repr=False)

    ordered: ClassVar[bool] = False
    max_move: ClassVar[None] = None

    def __post_init__(self) -> None:
        _freeze(self, "values", "withdrawn")

    @property
    def width(self) -> int:
        return len(self.values)

    @cached_property
    def positions(self) -> Mapping[str, int]:
        return {value: position for position, value in enumerate(self.values)}

    @cached_property
    def offered(self) -> tuple[str, ...]:
        withdrawn = set(self.withdrawn)
        return tuple(value for value in self.values if value not in withdrawn)

    def check(self) -> None:
        def check_value(field: str, value: object) -> None:
            if not isinstance(value, str) or not value.strip():
                raise SpaceError(field, f"must be some text, not {brief(value)}")

        _check_list(self.values, self.withdrawn, check_value)

    def clean(self, value: object) -> str:
        if not isinstance(value, str) or value not in self.positions:
            known = brief(list(self.values))
            raise SpaceError(self.name, f"{brief(value)} is not one of the categories {known}")
        return value

    def contains(self, value: float | str) -> bool:
        return value in self.positions and value not in self.withdrawn

    def breach(self, value: float | str) -> str:
        return f"{self.name} is {value}, which is withdrawn"

    def admits(self, positions: NDArray[np.float64]) -> NDArray[np.bool_]:
        """Which positions in `values` are not withdrawn."""
        return ~np.isin(positions, [self.positions[value] for value in self.withdrawn])

    def encode(self, values: Sequence[float | str | None]) -> NDArray[np.float64]:
        """A one-hot row for each value, (n, width), and zeros for `None`."""
        positions = [-1 if value is None else self.positions[str(value)] for value in values]
        return np.equal.outer(positions, np.arange(self.width)).astype(np.float64)

    def decode(self, rows: NDArray[np.float64]) -> list[str]:
        """The value of each row's largest column."""
        return [self.values[position] for position in rows.argmax(axis=1)]

    def sweep(self, count: int) -> list[float | str]:
        """Every value, however many there are."""
        return list(self.values)


Parameter = Float | Int | Levels | Category

_BRIEF = reprlib.Repr()
_BRIEF.maxstring, _BRIEF.maxlist = 70, 12
brief = _BRIEF.repr


def real(field: str, value: object) -> float:
    """`value` as a finite float, or a refusal that names `field`."""
    if isinstance(value, bool) or not isinstance(value, float | int | Real):
        raise SpaceError(field, f"must be a number, not {brief(value)}")
    if not isinstance(value, int) and not math.isfinite(value):
        raise SpaceError(field, f"must be a finite number, not {value}")
    if value < -MAX_MAGNITUDE or not value <= MAX_MAGNITUDE:
        raise SpaceError(field, f"must lie between -{MAX_MAGNITUDE:g} and {MAX_MAGNITUDE:g}")
    return float(value) + 0.0  # turns -0.0 into 0.0


def decimal(number: float) -> Decimal:
    return Decimal(repr(float(number))).normalize()


def _freeze(parameter: Parameter, *lists: str) -> None:
    """Text is left as it is, for `check` to refuse: as a tuple it would pass for its letters."""
    for name in lists:
        if not isinstance(items := getattr(parameter, name), str):
            object.__setattr__(parameter, name, tuple(items))


def _check_list(
    values: Sequence[object],
    withdrawn: Sequence[object],
    check_value: Callable[[str, object], None],
) -> None:
    if isinstance(values, str) or not values:
        raise SpaceError("values", "needs a list of at least one value")
    seen = set()
    for position, value in enumerate(values):
        check_value(f"values[{position}]", value)
        if value in seen:
            raise SpaceError(f"values[{position}]", f"{brief(value)} is listed twice")
        seen.add(value)
    if isinstance(withdrawn, str):
        raise SpaceError("withdrawn", "must be a list of values")
    for position, value in enumerate(withdrawn):
        check_value(f"withdrawn[{position}]", value)
        if value not in seen:
            raise SpaceError(f"withdrawn[{position}]", f"{brief(value)} is not one of the values")
    if seen == set(withdrawn):
        raise SpaceError("withdrawn", "must leave at least one value")


def whole(field: str, value: object) -> int:
    number = real(field, value)
    if not number.is_integer():
        raise SpaceError(field, f"must be a whole number, not {number}")
    if abs(number) >= 2**53:
        raise SpaceError(field, "is too large to be held exactly as a whole number")
    return int(number)


def _check_scale(field: str, number: float, log: bool) -> None:
    if log and number < 1 / MAX_MAGNITUDE:
        least = "above zero" if number <= 0 else f"at least {1 / MAX_MAGNITUDE:g}"
        raise SpaceError(field, f"must be {least} on a log scale, not {number:.15g}")


def _check_range(low: float, high: float, step: float | None, log: bool) -> None:
    if low > high:
        raise SpaceError("low", f"{low:.15g} is above the upper end, {high:.15g}")
    _check_scale("low", low, log)
    if 0 < high - low < 1 / MAX_MAGNITUDE:
        raise SpaceError(
            "high", f"must equal the lower end or exceed it by {1 / MAX_MAGNITUDE:g} or more"
        )
    if step is None:
        return
    if step <= 0:
        raise SpaceError("step", f"must be above zero, not {step:.15g}")
    if low < high and step > high - low + MIN_RELATIVE_STEP * max(abs(low), abs(high)):
        raise SpaceError("step", f"{step:.15g} is wider than the range, {low:.15g} to {high:.15g}")
    if step < max(MIN_RELATIVE_STEP * max(abs(low), abs(high)), 1 / MAX_MAGNITUDE):
        raise SpaceError("step", f"{step:.15g} is too fine for numbers of this size")
