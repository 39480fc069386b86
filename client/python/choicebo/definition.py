"""What a study is made of. The server checks these values when they are sent.

A kind of parameter is one class, listed in `Parameter`. Its `_FIELD` is the field of the message
that only this kind sets.
"""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Literal, Self, get_args

from choicebo._wire.fields import Fields, entries, expected
from choicebo._wire.reading import plain, read
from choicebo.v1 import study_pb2


class _Parameter:
    """The `_SHARED` fields go in the message itself, and the others in `_FIELD`."""

    _FIELD: ClassVar[str]
    _SHARED: ClassVar[tuple[str, ...]] = ("name", "unit", "context", "per_batch")
    only_if: Mapping[str, Sequence[str]] | None

    def _to_wire(self, path: str) -> Fields:
        known: Any = study_pb2.Parameter.DESCRIPTOR.fields_by_name[self._FIELD].message_type
        own = {name: getattr(self, name) for name in known.fields_by_name}
        shared = {name: getattr(self, name) for name in self._SHARED}
        conditions = () if self.only_if is None else entries(self.only_if, f"{path}.only_if")
        only_if = {name: {"values": values} for name, values, _ in conditions}
        return shared | {self._FIELD: own, "only_if": only_if}

    @classmethod
    def _from_wire(cls, message: study_pb2.Parameter, **given: Any) -> Self:
        shared = {name: read(message, name) for name in cls._SHARED}
        only_if = {name: [*held.values] for name, held in sorted(message.only_if.items())} or None
        return plain(cls, getattr(message, cls._FIELD), **shared, only_if=only_if, **given)

    def _setting(self, value: float | str) -> float | int | str:
        """This parameter's value in a candidate. On the wire every number is a float."""
        return value


class _Number(_Parameter):
    _SHARED = (*_Parameter._SHARED, "max_move")


class _Range(_Number):
    def _to_wire(self, path: str) -> Fields:
        for bound in ("low", "high"):  # unset, a bound would pass for zero
            if getattr(self, bound) is None:
                raise expected("a number", None, f"{path}.{self._FIELD}.{bound}")
        return super()._to_wire(path)


@dataclass(frozen=True)
class Float(_Range):
    """A real number from `low` to `high`, both included.

    With `step`, proposals are `low` plus whole steps. With `log`, ratios matter and not
    differences. With `context`, the plant sets the value and `ask` is told it. `max_move` is the
    most that it may change from one run to the next. With `per_batch`, all the parts of an Ask
    share one value. With `only_if={"cure": ["uv"]}`, it exists only for those values of that
    category, and is otherwise absent from a part's settings.
    """

    name: str
    low: float
    high: float
    _: KW_ONLY
    step: float | None = None
    log: bool = False
    unit: str = ""
    context: bool = False
    max_move: float | None = None
    per_batch: bool = False
    only_if: Mapping[str, Sequence[str]] | None = None

    _FIELD = "float_range"


@dataclass(frozen=True)
class Int(_Range):
    """A whole number from `low` to `high`, both included. The options are those of `Float`."""

    name: str
    low: int
    high: int
    _: KW_ONLY
    step: int = 1
    log: bool = False
    unit: str = ""
    context: bool = False
    max_move: float | None = None
    per_batch: bool = False
    only_if: Mapping[str, Sequence[str]] | None = None

    _FIELD = "int_range"

    @classmethod
    def _from_wire(cls, message: study_pb2.Parameter, **given: Any) -> Self:
        return super()._from_wire(message, step=message.int_range.step or 1, **given)

    def _setting(self, value: float | str) -> float | int | str:
        return int(value) if isinstance(value, float) and value.is_integer() else value


@dataclass(frozen=True)
class Levels(_Number):
    """One of some numbers at any spacing, such as nozzle sizes. The options are those of `Float`.

    Those that are `withdrawn` are no longer proposed, and answers about them keep counting.
    """

    name: str
    values: Sequence[float]
    _: KW_ONLY
    withdrawn: Sequence[float] = ()
    log: bool = False
    unit: str = ""
    context: bool = False
    max_move: float | None = None
    per_batch: bool = False
    only_if: Mapping[str, Sequence[str]] | None = None

    _FIELD = "levels"

    @classmethod
    def _from_wire(cls, message: study_pb2.Parameter, **given: Any) -> Self:
        return super()._from_wire(message, **_lists(message.levels), **given)


@dataclass(frozen=True)
class Category(_Parameter):
    """One of some named values, which have no order. The options are those of `Levels`."""

    name: str
    values: Sequence[str]
    _: KW_ONLY
    unit: str = ""
    context: bool = False
    withdrawn: Sequence[str] = ()
    per_batch: bool = False
    only_if: Mapping[str, Sequence[str]] | None = None

    _FIELD = "categories"

    @classmethod
    def _from_wire(cls, message: study_pb2.Parameter, **given: Any) -> Self:
        return super()._from_wire(message, **_lists(message.categories), **given)


def _lists(message: study_pb2.Levels | study_pb2.Categories) -> Fields:
    """In the form that callers write, so that what is read back equals what was sent."""
    return {"values": [*message.values], "withdrawn": [*message.withdrawn] or ()}


Parameter = Float | Int | Levels | Category
PARAMETER_KINDS = get_args(Parameter)


@dataclass(frozen=True)
class Linear:
    """A limit on a weighted sum of parameters: `equals`, or one or both of the others."""

    coefficients: Mapping[str, float]
    _: KW_ONLY
    at_least: float | None = None
    at_most: float | None = None
    equals: float | None = None

    def _to_wire(self, path: str) -> Fields:
        return vars(self)


@dataclass(frozen=True)
class Formula:
    """A limit on a formula of the settings, such as `power / (speed * sqrt(nozzle))`."""

    expression: str
    _: KW_ONLY
    at_least: float | None = None
    at_most: float | None = None

    def _to_wire(self, path: str) -> Fields:
        return vars(self)


@dataclass(frozen=True)
class AtMost:
    """No more than `count` of these numeric parameters may be above zero in one recipe."""

    count: int
    parameters: Sequence[str]

    def _to_wire(self, path: str) -> Fields:
        if self.count is None:  # unset, it would pass for zero
            raise expected("a whole number", None, f"{path}.count")
        return vars(self)


Constraint = Linear | Formula | AtMost
# A study's message has one list for each kind of constraint.
CONSTRAINT_LISTS = {"constraints": Linear, "formulas": Formula, "at_most": AtMost}


@dataclass(frozen=True)
class Objective:
    """Something that a gauge measures. It needs limits, a goal or a `target` to aim at.

    With a `formula` of the settings, such as a cost, it takes no readings.
    """

    name: str
    goal: Literal["maximize", "minimize"] | None = None
    _: KW_ONLY
    at_least: float | None = None
    at_most: float | None = None
    unit: str = ""
    formula: str | None = None
    target: float | None = None

    def _to_wire(self, path: str) -> Fields:
        return vars(self)


@dataclass(frozen=True)
class Trait:
    """Something that a judge can name about one part.

    With words for `too_little` and `too_much` it is a quality: its levels run from -2 to 2, and 0
    is just right. With neither it is a fault: 0 is none, 1 is slight and 2 is bad. `rises_with` and
    `falls_with` name numeric settings that are thought to move it. Remarks can overrule them.
    """

    name: str
    _: KW_ONLY
    too_little: str = ""
    too_much: str = ""
    rises_with: Sequence[str] = ()
    falls_with: Sequence[str] = ()

    def _to_wire(self, path: str) -> Fields:
        return vars(self)

    @classmethod
    def _from_wire(cls, message: study_pb2.Trait) -> Self:
        rises, falls = [*message.rises_with] or (), [*message.falls_with] or ()
        return plain(cls, message, rises_with=rises, falls_with=falls)
