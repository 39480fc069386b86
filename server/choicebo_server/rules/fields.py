"""The kinds of field that requests are made of, and how a fault in one is reported."""

import hashlib
import json
import re
from collections.abc import Mapping
from typing import Annotated, Any, Self

from google.protobuf.internal.enum_type_wrapper import EnumTypeWrapper
from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message
from google.protobuf.struct_pb2 import Struct
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from choicebo_server import limits
from choicebo_server.errors import Reason, Refusal
from choicebo_server.log.events import Receipt

STUDY_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]*")
CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")


class PastLimit(ValueError):
    """A count or a size is past its stated limit."""


class Checked(BaseModel):
    """A message whose fields are each in range. What spans fields is for the rules to check."""

    model_config = ConfigDict(frozen=True)

    @classmethod
    def parse(cls, message: Message) -> Self:
        try:
            return cls.model_validate(message)
        except ValidationError as error:
            raise _refusal(error) from None

    @model_validator(mode="before")
    @classmethod
    def _fields_set(cls, message: Message) -> dict[str, Any]:
        return {field.name: value for field, value in message.ListFields()}


def invalid(field: str, message: str) -> Refusal:
    return Refusal(Reason.INVALID_FIELD, message, field)


def at_most(limit: int) -> Any:
    """For a list. It stops at the first fault, so a huge request is refused quickly."""
    return Field(max_length=limit, fail_fast=True)


def capped(limit: int) -> AfterValidator:
    """For a count that has a stated limit."""

    def check(count: int) -> int:
        if count > limit:
            raise PastLimit(f"must be at most {limit:,}")
        return count

    return AfterValidator(check)


def one_of(enum: EnumTypeWrapper) -> AfterValidator:
    known = frozenset(enum.values())

    def check(number: int) -> int:
        if number not in known:
            raise ValueError(f"{number} is not a known {enum.DESCRIPTOR.name}")
        return number

    return AfterValidator(check)


def named(names: tuple[object, ...]) -> AfterValidator:
    """For a text that must be one of `names`."""

    def check(name: str) -> str:
        if name not in names:
            raise ValueError(f"must be one of {', '.join(map(str, names))}, not {name!r}")
        return name

    return AfterValidator(check)


def by_name(limit: int) -> BeforeValidator:
    """For a map. Its keys are checked first, because they become part of a field's path."""

    def check(entries: Mapping[str, Any]) -> dict[str, Any]:
        if len(entries) > limit:
            raise PastLimit(f"holds {len(entries):,} entries, and the limit is {limit:,}")
        for key in entries:
            if len(key) > limits.MAX_NAME_LENGTH:
                raise PastLimit(f"a name is longer than {limits.MAX_NAME_LENGTH} characters")
            _printable(key)
        return dict(sorted(entries.items()))

    return BeforeValidator(check)


def _printable(text: str) -> str:
    if found := CONTROL_CHARACTER.search(text):
        raise ValueError(f"must not hold the control character {found.group()!r}")
    return text


def _trimmed(text: str) -> str:
    if text != text.strip():
        raise ValueError("must not begin or end with a space")
    return text


def _study_name(text: str) -> str:
    if not STUDY_NAME.fullmatch(text):
        raise ValueError(
            'must be letters, digits, "-", "_" or ".", and start with a letter or a digit'
        )
    return text


def _number(value: float) -> float:
    if not abs(value) <= limits.MAX_MAGNITUDE:
        raise ValueError(f"must be a finite number within ±{limits.MAX_MAGNITUDE:g}, not {value}")
    return value


def _setting(value: Any) -> float | str:
    match value.WhichOneof("kind"):
        case "number_value":
            return _number(value.number_value)
        case "string_value" if len(value.string_value) > limits.MAX_NAME_LENGTH:
            raise PastLimit(f"must be at most {limits.MAX_NAME_LENGTH} characters long")
        case "string_value":
            return str(value.string_value)
    raise ValueError("must be a number or the name of a category")


def _struct_fields(struct: Struct) -> Mapping[str, Any]:
    return struct.fields


def _layout(message: Message) -> dict[str, Any]:
    """In its JSON form. Only the readers of sheets look inside it."""
    if message.ByteSize() > limits.MAX_LAYOUT_BYTES:
        raise PastLimit(f"must hold at most {limits.MAX_LAYOUT_BYTES:,} bytes")
    return MessageToDict(message)


def _hex_digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _refusal(error: ValidationError) -> Refusal:
    fault = error.errors(include_url=False, include_input=False)[0]
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in fault["loc"])
    field = "".join(steps).removeprefix(".")
    context = fault.get("ctx", {})
    match fault["type"]:
        case "value_error" if isinstance(context["error"], PastLimit):
            return Refusal(Reason.LIMIT_EXCEEDED, str(context["error"]), field)
        case "too_long" | "string_too_long" | "bytes_too_long" as kind:
            unit = {"too_long": "items", "string_too_long": "characters"}.get(kind, "bytes")
            message = f"must hold at most {context['max_length']:,} {unit}"
            return Refusal(Reason.LIMIT_EXCEEDED, message, field)
        case "missing":
            return invalid(field, "is required")
        case "string_too_short":
            return invalid(field, "must not be empty")
        case "value_error":
            return invalid(field, str(context["error"]))
    return invalid(field, fault["msg"].replace("Input should", "must"))


StudyName = Annotated[
    str, Field(max_length=limits.MAX_STUDY_NAME_LENGTH), AfterValidator(_study_name)
]
Id = Annotated[str, Field(max_length=limits.MAX_ID_LENGTH), AfterValidator(_printable)]
Label = Annotated[str, Field(max_length=limits.MAX_NAME_LENGTH), AfterValidator(_printable)]
Name = Annotated[
    str,
    Field(min_length=1, max_length=limits.MAX_NAME_LENGTH),
    AfterValidator(_printable),
    AfterValidator(_trimmed),
]
Word = Annotated[Label, AfterValidator(_trimmed)]
Batch = Word
Layout = Annotated[dict[str, Any], BeforeValidator(_layout)]
Note = Annotated[str, Field(max_length=limits.MAX_NOTE_LENGTH)]
Number = Annotated[float, AfterValidator(_number)]
Measurements = Annotated[dict[str, Number], by_name(limits.MAX_OBJECTIVES)]
Settings = Annotated[
    dict[str, Annotated[float | str, BeforeValidator(_setting)]],
    by_name(limits.MAX_PARAMETERS),
    BeforeValidator(_struct_fields),
]


class Write(Checked):
    request_id: Id = ""

    def receipt(self) -> Receipt:
        """Serialised protobuf is not canonical, so the digest is taken of sorted JSON."""
        if not self.request_id:
            return Receipt("", b"")
        # Without defaults, so that a field added later leaves old digests as they are.
        content = [type(self).__name__, self.model_dump(exclude_defaults=True)]
        text = json.dumps(content, sort_keys=True, default=_hex_digest)
        return Receipt(self.request_id, hashlib.sha256(text.encode()).digest())
