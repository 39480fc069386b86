"""What a study is made of. The server checks these values when they are sent."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal


@dataclass(frozen=True)
class Float:
    """A real number from `low` to `high`, both included.

    With `step`, proposals are `low` plus whole steps. With `log`, ratios matter and not
    differences. With `context`, the plant sets the value and `ask` is told it.
    """

    name: str
    low: float
    high: float
    _: KW_ONLY
    step: float | None = None
    log: bool = False
    unit: str = ""
    context: bool = False


@dataclass(frozen=True)
class Int:
    """A whole number from `low` to `high`, both included. The options are those of `Float`."""

    name: str
    low: int
    high: int
    _: KW_ONLY
    step: int = 1
    log: bool = False
    unit: str = ""
    context: bool = False


@dataclass(frozen=True)
class Category:
    """One of some named values, which have no order."""

    name: str
    values: Sequence[str]
    _: KW_ONLY
    unit: str = ""
    context: bool = False


Parameter = Float | Int | Category


@dataclass(frozen=True)
class Linear:
    """A limit on a weighted sum of parameters: `equals`, or one or both of the others."""

    coefficients: Mapping[str, float]
    _: KW_ONLY
    at_least: float | None = None
    at_most: float | None = None
    equals: float | None = None


@dataclass(frozen=True)
class Objective:
    """Something that a gauge measures. It needs a goal, limits, or both."""

    name: str
    goal: Literal["maximize", "minimize"] | None = None
    _: KW_ONLY
    at_least: float | None = None
    at_most: float | None = None
    unit: str = ""
