"""The messages of `study.proto`, field by field, as requests hold them."""

# ruff: noqa: RUF012 (pydantic copies a mutable default)

from typing import Annotated, Any

from pydantic import Field, create_model

from choicebo.v1.study_pb2 import Goal
from choicebo_engine.observations import MAX_TRAITS
from choicebo_engine.options import ALLOWED, AtLeast, Between
from choicebo_engine.space.formulas.parser import MAX_LENGTH
from choicebo_server import limits
from choicebo_server.rules.columns import CategoryColumn, NumberColumn
from choicebo_server.rules.fields import (
    Checked,
    Id,
    Label,
    Layout,
    Name,
    Note,
    Number,
    StudyName,
    Word,
    at_most,
    by_name,
    named,
    one_of,
)

Expression = Annotated[str, Field(max_length=MAX_LENGTH)]


class FloatRange(Checked):
    low: Number = 0.0
    high: Number = 0.0
    step: Number | None = None
    log: bool = False


class IntRange(Checked):
    low: int = 0
    high: int = 0
    step: int | None = None
    log: bool = False


class Categories(Checked):
    values: Annotated[list[Name], at_most(limits.MAX_CATEGORIES)] = []
    withdrawn: Annotated[list[Name], at_most(limits.MAX_CATEGORIES)] = []


class Levels(Checked):
    values: Annotated[list[Number], at_most(limits.MAX_CATEGORIES)] = []
    withdrawn: Annotated[list[Number], at_most(limits.MAX_CATEGORIES)] = []
    log: bool = False


class CategoryValues(Checked):
    values: Annotated[list[Name], at_most(limits.MAX_CATEGORIES)] = []


class Parameter(Checked):
    name: Name
    float_range: FloatRange | None = None
    int_range: IntRange | None = None
    categories: Categories | None = None
    levels: Levels | None = None
    unit: Label = ""
    context: bool = False
    max_move: Number | None = None
    per_batch: bool = False
    only_if: Annotated[dict[str, CategoryValues], by_name(limits.MAX_PARAMETERS)] = {}


class LinearConstraint(Checked):
    coefficients: Annotated[dict[str, Number], by_name(limits.MAX_PARAMETERS)]
    at_least: Number | None = None
    at_most: Number | None = None
    equals: Number | None = None


class AtMost(Checked):
    count: int = 0
    parameters: Annotated[list[Name], at_most(limits.MAX_PARAMETERS)] = []


class Formula(Checked):
    expression: Expression
    at_least: Number | None = None
    at_most: Number | None = None


class Column(Checked):
    numbers: NumberColumn = b""
    categories: CategoryColumn = ((), b"")


class Catalogue(Checked):
    columns: Annotated[dict[str, Column], by_name(limits.MAX_PARAMETERS)]


class Objective(Checked):
    name: Name
    goal: Annotated[int, one_of(Goal)] = 0
    at_least: Number | None = None
    at_most: Number | None = None
    unit: Label = ""
    formula: Expression = ""
    target: Number | None = None


class Trait(Checked):
    name: Name
    too_little: Word = ""
    too_much: Word = ""
    rises_with: Annotated[list[Name], at_most(limits.MAX_PARAMETERS)] = []
    falls_with: Annotated[list[Name], at_most(limits.MAX_PARAMETERS)] = []


def _engine_option(name: str) -> Any:
    """The type of an option's field, from the values that the engine allows."""
    match allowed := ALLOWED[name]:
        case AtLeast(least):
            return Annotated[int, Field(ge=least, le=limits.OPTION_CEILINGS.get(name))]
        case Between(low, high):
            return Annotated[Number, Field(gt=low, lt=high)]
        case range():
            return Annotated[int, Field(ge=allowed[0], le=allowed[-1])]
        case (False, True):
            return bool
        case _:
            return Annotated[Label, named(allowed)]


_ENGINE_OPTIONS: dict[str, Any] = {name: (_engine_option(name) | None, None) for name in ALLOWED}
_EngineOptions: Any = create_model("EngineOptions", __base__=Checked, **_ENGINE_OPTIONS)


class Options(_EngineOptions):  # type: ignore[misc]
    """The engine's options, and those that only the server reads."""

    seed: int | None = None
    judges_per_comparison: (
        Annotated[int, Field(ge=1, le=limits.MAX_JUDGES_PER_COMPARISON)] | None
    ) = None


class Scale(Checked):
    low: Number = 0.0
    high: Number = 0.0


AtMosts = Annotated[list[AtMost], at_most(limits.MAX_CONSTRAINTS)]


class Study(Checked):
    name: StudyName
    parameters: Annotated[list[Parameter], at_most(limits.MAX_PARAMETERS)] = []
    constraints: Annotated[list[LinearConstraint], at_most(limits.MAX_CONSTRAINTS)] = []
    objectives: Annotated[list[Objective], at_most(limits.MAX_OBJECTIVES)] = []
    options: Options | None = None
    note: Note = ""
    paused: bool = False
    etag: Id = ""
    reference_id: Id = ""
    favour: Label = ""
    scale: Scale | None = None
    formulas: Annotated[list[Formula], at_most(limits.MAX_FORMULAS)] = []
    learn_from: Annotated[list[StudyName], at_most(limits.MAX_EARLIER_STUDIES)] = []
    layout: Layout | None = None
    traits: Annotated[list[Trait], at_most(MAX_TRAITS)] = []
    # Last, because the field's name hides the function in the lines below it.
    at_most: AtMosts = []
