"""A study as a TOML file. Keys and types are checked here, and values by the service."""

# ruff: noqa: RUF012 (pydantic copies a mutable default)

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import tomli_w
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.struct_pb2 import Struct
from pydantic import (
    BeforeValidator,
    Field,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    create_model,
    model_validator,
)

from choicebo.v1 import study_pb2 as pb
from choicebo.v1.candidate_pb2 import NewCandidate
from choicebo.v1.layout_pb2 import SheetLayout, TableLayout
from choicebo_server.conversion.parameters import KINDS, kind_of, only_if
from choicebo_server.formats.files import BadFile, Problem
from choicebo_server.formats.sheets.columns import ROLES, SHAPES, WAYS
from choicebo_server.formats.toml import Table, read_toml

_INT32 = range(-(2**31), 2**31)
_GOALS = {"maximize": pb.GOAL_MAXIMIZE, "minimize": pb.GOAL_MINIMIZE}


def _as_word(value: object) -> object:
    return value.strip().lower().replace("imise", "imize") if isinstance(value, str) else value


def _as_text(value: object) -> object:
    return str(value) if type(value) in (int, float) else value


def _as_whole(value: object) -> object:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _as_list(value: object) -> object:
    return value if isinstance(value, list) else [value]


def _or_text(value: object, as_number: ValidatorFunctionWrapHandler) -> object:
    return value if isinstance(value, str) else as_number(value)


def _or_number(value: object, as_text: ValidatorFunctionWrapHandler) -> object:
    return value if type(value) in (int, float) else as_text(value)


Word = BeforeValidator(_as_word)
Text = Annotated[str, BeforeValidator(_as_text)]
NumberOrText = Annotated[float, WrapValidator(_or_text)]
Listed = Annotated[Text, WrapValidator(_or_number)]
Count = Annotated[int, BeforeValidator(_as_whole), Field(ge=0, le=_INT32[-1])]
# The type of an option's key, from the type of its field in the proto.
_OPTION_TYPES: Mapping[int, Any] = {
    FieldDescriptor.TYPE_INT32: Count,
    FieldDescriptor.TYPE_UINT32: Annotated[int, BeforeValidator(_as_whole), Field(ge=0, lt=2**32)],
    FieldDescriptor.TYPE_STRING: Annotated[str, Word],
    FieldDescriptor.TYPE_DOUBLE: float,
    FieldDescriptor.TYPE_BOOL: bool,
}


_KINDS = {kind.word: kind for kind in KINDS}  # by the word after `type =`
_KIND_KEYS = dict.fromkeys(key for kind in KINDS for key in kind.keys)


def _implied_type(values: object) -> str:
    return "float" if values is None else "category"


class _Parameter(Table):
    type: Annotated[Literal[*_KINDS], Word] | None = None  # type: ignore[valid-type]
    low: float | None = None
    high: float | None = None
    step: float | None = None
    log: bool = False
    values: list[Listed] | None = None
    withdrawn: list[Listed] | None = None
    max_move: float | None = None
    unit: str = ""
    context: bool = False
    per_batch: bool = False
    only_if: dict[str, Annotated[list[Text], BeforeValidator(_as_list)]] = {}

    @property
    def word(self) -> str:
        return self.type or _implied_type(self.values)

    @property
    def whole_keys(self) -> list[str]:
        return [key for key, f in _KINDS[self.word].keys.items() if f.type == f.TYPE_INT32]

    @model_validator(mode="after")
    def _suits_its_type(self) -> Self:
        kind = _KINDS[self.word]
        for key in kind.required:
            if key not in self.model_fields_set:
                raise ValueError(f"the type {self.word!r} needs the key {key}")
        for key in _KIND_KEYS:
            if key in self.model_fields_set and key not in kind.keys:
                raise ValueError(f"the type {self.word!r} cannot have the key {key}")
        listed = [*(self.values or ()), *(self.withdrawn or ())]
        if self.word == "levels" and any(isinstance(value, str) for value in listed):
            raise ValueError("levels must be numbers, without quotes")
        if self.word == "category" and self.max_move is not None:
            raise ValueError('a category has no order to move in: numbers need type = "levels"')
        for key in self.whole_keys:
            value = getattr(self, key)
            if value is not None and not (value.is_integer() and int(value) in _INT32):
                raise ValueError(f"{key} must be a whole number within ±{_INT32[-1]:,} for an int")
        return self

    def message(self, name: str) -> pb.Parameter:
        kind = _KINDS[self.word]
        stated = {key: getattr(self, key) for key in _KIND_KEYS if key in self.model_fields_set}
        details: dict[str, Any] = {
            key: int(value) if key in self.whole_keys else value for key, value in stated.items()
        }
        if self.word == "category":
            details = {key: [*map(_as_text, values)] for key, values in details.items()}
        fields = self.model_dump(include={"unit", "context", "max_move", "per_batch"})
        fields["only_if"] = {category: {"values": each} for category, each in self.only_if.items()}
        fields[kind.name] = details
        return pb.Parameter(name=name, **fields)


class _Constraint(Table):
    coefficients: dict[str, float] | None = None
    formula: str | None = None
    count_of: list[Text] | None = None
    at_least: float | None = None
    at_most: float | None = None
    equals: float | None = None

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if [self.coefficients, self.formula, self.count_of].count(None) != 2:
            raise ValueError("needs exactly one of coefficients, formula and count_of")
        if self.count_of is not None:
            if self.at_most is None or (self.at_least, self.equals) != (None, None):
                raise ValueError("count_of takes at_most, and no other limit")
            if not (self.at_most.is_integer() and int(self.at_most) in _INT32):
                raise ValueError("at_most must be a whole number of settings")
        if self.formula is not None and self.equals is not None:
            raise ValueError("a formula takes at_least and at_most; equals needs coefficients")
        return self

    def add_to(self, study: pb.Study) -> str:
        """Returns its field in the study."""
        if self.count_of is not None:
            study.at_most.add(count=int(self.at_most or 0), parameters=self.count_of)
            return f"at_most[{len(study.at_most) - 1}]"
        if self.formula is None:
            study.constraints.add(**self.model_dump(exclude={"formula", "count_of"}))
            return f"constraints[{len(study.constraints) - 1}]"
        study.formulas.add(expression=self.formula, at_least=self.at_least, at_most=self.at_most)
        return f"formulas[{len(study.formulas) - 1}]"


class _Objective(Table):
    goal: Annotated[Literal["maximize", "minimize"], Word] | None = None
    at_least: float | None = None
    at_most: float | None = None
    target: float | None = None
    formula: str = ""
    unit: str = ""

    def message(self, name: str) -> pb.Objective:
        goal = _GOALS[self.goal] if self.goal else pb.GOAL_UNSPECIFIED
        return pb.Objective(name=name, goal=goal, **self.model_dump(exclude={"goal"}))


class _Trait(Table):
    too_little: Text = ""
    too_much: Text = ""
    rises_with: list[Text] = []
    falls_with: list[Text] = []


class _Scale(Table):
    low: float
    high: float


class _Column(Table):
    heading: Text
    role: Annotated[Literal[*ROLES], Word]  # type: ignore[valid-type]
    name: Text = ""
    unit: str = ""
    way: Annotated[Literal[*WAYS], Word] | None = None  # type: ignore[valid-type]
    scale: list[float] = Field([], min_length=2, max_length=2)


class _Sheet(Table):
    shape: Annotated[Literal[*SHAPES], Word]  # type: ignore[valid-type]
    sheet: Text = ""
    decimal: Annotated[Literal["point", "comma"], Word] | None = None
    missing: list[Text] = []
    not_run: Text | None = None
    skipped: list[Text] = []
    fills: dict[str, Text] = {}
    columns: list[_Column]


_OPTION_KEYS: dict[str, Any] = {
    field.name: (_OPTION_TYPES[field.type] | None, None)
    for field in pb.StudyOptions.DESCRIPTOR.fields
}
_Options = create_model("_Options", __base__=Table, **_OPTION_KEYS)


class _Document(Table):
    name: Text
    note: str = ""
    favour: Text = ""
    learn_from: list[Text] = []
    catalogue: str | None = None
    parameters: dict[str, _Parameter]
    constraints: list[_Constraint] = []
    objectives: dict[str, _Objective] = {}
    traits: dict[str, _Trait] = {}
    options: _Options = _Options()  # type: ignore[valid-type]
    scale: _Scale | None = None
    reference: dict[str, NumberOrText] | None = None
    sheets: list[_Sheet] = []


# How a request's field differs from the file's key, in the order in which to rewrite it.
_KEYS_OF_FIELDS = {
    r"^study\.": "",
    r"^reference\.(settings|measurements)": "reference",
    rf"(?<=\])\.({'|'.join(kind.name for kind in KINDS)})\b": "",
    r"^(formulas|at_most)$": "constraints",
    r"\]\.expression$": "].formula",
    r"\]\.count$": "].at_most",
    r"\]\.parameters\b": "].count_of",
}
_AT_THE_TOP = ("favour", "learn_from", "catalogue")
_HOMES = dict.fromkeys(_OPTION_KEYS, "under [options]")
_HOMES |= dict.fromkeys(_AT_THE_TOP, "at the top, above the first table")


@dataclass(frozen=True)
class StudyFile:
    study: pb.Study
    reference: NewCandidate | None  # today's recipe
    catalogue: Path | None
    constraint_keys: Mapping[str, str]  # by field: the file keeps all constraints in one list

    def key_of(self, field: str) -> str:
        """The key for a request's field, such as "study.parameters[2].float_range.low"."""
        for pattern, key in _KEYS_OF_FIELDS.items():
            field = re.sub(pattern, key, field)
        return re.sub(r"(\w+)\[(\d+)\]", self._entry, field)

    def _entry(self, match: re.Match[str]) -> str:
        section, position = match[1], int(match[2])
        if section in ("parameters", "objectives", "traits"):
            return f"{section}.{getattr(self.study, section)[position].name}"
        return self.constraint_keys.get(match[0], f"{section}[{position + 1}]")


def read_study(path: Path) -> StudyFile:
    """`BadFile` names each key of the wrong shape."""
    file = read_toml(path, _Document, _HOMES)
    study = pb.Study(
        name=file.name,
        note=file.note,
        parameters=[parameter.message(name) for name, parameter in file.parameters.items()],
        objectives=[objective.message(name) for name, objective in file.objectives.items()],
        traits=[pb.Trait(name=name, **trait.model_dump()) for name, trait in file.traits.items()],
        options=pb.StudyOptions(**dict(file.options)),
        favour=file.favour,
        scale=pb.Scale(**file.scale.model_dump()) if file.scale else None,
        learn_from=file.learn_from,
        layout=SheetLayout(tables=[TableLayout(**s.model_dump()) for s in file.sheets])
        if file.sheets
        else None,
    )
    keys = {each.add_to(study): f"constraints[{n}]" for n, each in enumerate(file.constraints, 1)}
    catalogue = None if file.catalogue is None else path.parent / file.catalogue
    return StudyFile(study, _reference(file, path), catalogue, keys)


def _reference(file: _Document, path: Path) -> NewCandidate | None:
    """The table holds a value for each parameter, and any gauge readings."""
    if file.reference is None:
        return None
    part = NewCandidate(settings=Struct())
    for name, value in file.reference.items():
        if name in file.objectives:
            if isinstance(value, str):
                complaint = f"reference.{name}: must be a number, without quotes"
                raise BadFile([Problem(str(path), 0, complaint)])
            part.measurements[name] = value
        else:
            # A category may be written as a bare number, as it may in `values`.
            values = file.parameters[name].values if name in file.parameters else None
            category = values and file.parameters[name].word == "category"
            texts = map(str, values) if values and category else ()
            spelt = (text for text in texts if text in (str(value), str(_as_whole(value))))
            part.settings[name] = next(spelt, value)
    return part


def study_toml(
    study: pb.Study, catalogue: str = "catalogue.csv", gone: Collection[str] = ()
) -> str:
    """The text of a file that `read_study` turns back into this study.

    The reference is a part, so it travels with the others in the candidates file. `catalogue`
    names the file that holds the study's catalogue, if it has one. A study cannot be created to
    learn from one that was deleted, so those in `gone` are left out.
    """
    goals = {value: word for word, value in _GOALS.items()}

    def stated(message: Any, *but: str) -> dict[str, Any]:
        return {f.name: _as_plain(value) for f, value in message.ListFields() if f.name not in but}

    def parameter_table(parameter: pb.Parameter) -> dict[str, Any]:
        kind = kind_of(parameter)
        zeros = dict.fromkeys(kind.required, 0)  # protobuf lists no field that is zero
        details = stated(getattr(parameter, kind.name))
        details |= stated(parameter, "name", "only_if", kind.name)
        conditions = {"only_if": only_if(parameter)} if parameter.only_if else {}
        typed = {} if kind.word == _implied_type(details.get("values")) else {"type": kind.word}
        return typed | zeros | details | conditions

    document = {
        "name": study.name,
        "note": study.note,
        "favour": study.favour,
        "learn_from": [name for name in study.learn_from if name not in gone],
        "catalogue": study.counts.catalogue and catalogue,
        "parameters": {p.name: parameter_table(p) for p in study.parameters},
        "objectives": {
            o.name: stated(o, "name") | ({"goal": goals[o.goal]} if o.goal else {})
            for o in study.objectives
        },
        "traits": {trait.name: stated(trait, "name") for trait in study.traits},
        "options": stated(study.options),
        "scale": study.HasField("scale") and {"low": 0, "high": 0} | stated(study.scale),
    }
    formulas = ({"formula": f.expression} | stated(f, "expression") for f in study.formulas)
    counts = ({"count_of": [*each.parameters], "at_most": each.count} for each in study.at_most)
    # The library would write them as one inline list, to which a user cannot add a table.
    constraints = (
        tomli_w.dumps({"constraints": each}).replace("[constraints]", "[[constraints]]", 1)
        for each in (*map(stated, study.constraints), *formulas, *counts)
    )
    sheets = (
        "\n".join(["[[sheets]]", *_assignments(stated(table, "columns")), "columns = [\n"])
        + "".join(f"    {_inline(stated(column))},\n" for column in table.columns)
        + "]\n"
        for table in study.layout.tables
    )
    tables = tomli_w.dumps({key: value for key, value in document.items() if value})
    return "\n".join([tables, *constraints, *sheets])


def _inline(value: Any) -> str:
    """On one line, which the library does only for what is short."""
    if isinstance(value, dict):
        return f"{{ {', '.join(_assignments(value))} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    return tomli_w.dumps({"": value}).removeprefix('"" = ').rstrip()


def _assignments(table: Mapping[str, Any]) -> list[str]:
    return [tomli_w.dumps({key: 0}).removesuffix("0\n") + _inline(v) for key, v in table.items()]


def _as_plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _as_plain(each) for key, each in sorted(value.items())}
    if isinstance(value, float):
        return int(value) if value.is_integer() and int(value) in _INT32 else value
    return value if isinstance(value, str | int) else [*map(_as_plain, value)]
