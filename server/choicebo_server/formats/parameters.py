"""How each kind of parameter is read and shown, in files, at the terminal and on the pages."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, ClassVar

from choicebo.v1.study_pb2 import FloatRange, IntRange, Parameter
from choicebo_server.formats.sheets.names import Names
from choicebo_server.formats.sheets.numbers import format_number
from choicebo_server.formats.sheets.units import without_unit

# A setting without a step is shown to this many digits of its range. More are harder to copy to
# a machine, and fewer stray further from what was proposed.
DIGITS = 5


class Kind(ABC):
    """A parameter's values as text. Get one from `kind_of`."""

    numeric: ClassVar[bool]

    def __init__(self, parameter: Parameter) -> None:
        self._parameter = parameter

    @property
    def whole(self) -> bool:
        return self._parameter.HasField("int_range")

    @property
    def log(self) -> bool:
        """Whether a plot gives the values a log axis."""
        return False

    @property
    def options(self) -> Sequence[str]:
        """The values to pick from, or none if a value is typed."""
        return ()

    @property
    def ends(self) -> tuple[float, ...]:
        """The least and the greatest value of a number."""
        return ()

    @abstractmethod
    def describe(self) -> str:
        """The allowed values, such as "20 to 90 in steps of 5"."""

    @abstractmethod
    def parse(self, text: str, number: Callable[[str], float]) -> float | str:
        """The value that was typed. `number` reads digits, since their locale is the caller's."""

    @abstractmethod
    def format(self, value: Any) -> str:
        """The value as people read it, without its unit."""

    def nearest(self, value: Any) -> Any:
        """The value moved to the parameter's grid, if it has one."""
        return value


class _Range(Kind):
    numeric = True

    @property
    def _bounds(self) -> FloatRange | IntRange:
        return self._parameter.int_range if self.whole else self._parameter.float_range

    @property
    def _step(self) -> float:
        return self._bounds.step or int(self.whole)

    @property
    def log(self) -> bool:
        return self._bounds.log

    @property
    def ends(self) -> tuple[float, ...]:
        return self._bounds.low, self._bounds.high

    def describe(self) -> str:
        text = f"{format_number(self._bounds.low)} to {format_number(self._bounds.high)}"
        if self._step:
            text += f" in steps of {format_number(self._step)}"
        return f"{text}, log scale" if self.log else text

    def parse(self, text: str, number: Callable[[str], float]) -> float:
        return number(without_unit(text, self._parameter.unit))

    def format(self, value: float) -> str:
        scale = abs(value) if self.log else self._bounds.high - self._bounds.low
        if scale and not self._step:
            value = round(value, DIGITS - 1 - math.floor(math.log10(scale)))
        return format_number(value)

    def nearest(self, value: float) -> float:
        low, step = self._bounds.low, self._step
        return float(f"{low + step * round((value - low) / step):.12g}") if step else value


class _Levels(Kind):
    numeric = True

    @property
    def log(self) -> bool:
        return self._parameter.levels.log

    @property
    def ends(self) -> tuple[float, ...]:
        values = self._parameter.levels.values
        return (min(values), max(values)) if values else ()

    def describe(self) -> str:
        levels = self._parameter.levels
        text = _listed([*map(self.format, levels.values)], [*map(self.format, levels.withdrawn)])
        return f"{text}, log scale" if self.log else text

    def parse(self, text: str, number: Callable[[str], float]) -> float:
        return number(without_unit(text, self._parameter.unit))

    def format(self, value: float) -> str:
        return format_number(value)

    def nearest(self, value: float) -> float:
        return min(self._parameter.levels.values, key=lambda level: abs(level - value))


class _Category(Kind):
    numeric = False

    @property
    def options(self) -> Sequence[str]:
        return self._parameter.categories.values

    def describe(self) -> str:
        return _listed(self.options, self._parameter.categories.withdrawn)

    def parse(self, text: str, number: Callable[[str], float]) -> str:
        # An unknown name passes through, so that the study's rules refuse it in their own words.
        return self._names.find(text) or text

    def format(self, value: str) -> str:
        return value

    @cached_property
    def _names(self) -> Names:
        return Names(self.options)


def _listed(values: Sequence[str], withdrawn: Sequence[str]) -> str:
    return ", ".join(f"{value} (withdrawn)" if value in withdrawn else value for value in values)


def kind_of(parameter: Parameter) -> Kind:
    if parameter.HasField("categories"):
        return _Category(parameter)
    return _Levels(parameter) if parameter.HasField("levels") else _Range(parameter)
