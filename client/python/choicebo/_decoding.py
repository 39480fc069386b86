"""Turns the contract's messages into plain values."""

from collections.abc import Sequence
from dataclasses import fields
from datetime import UTC
from typing import Any, TypeVar

from google.protobuf.message import Message
from google.protobuf.struct_pb2 import Struct, Value
from google.protobuf.timestamp_pb2 import Timestamp

from choicebo import insight, results
from choicebo._fields import short_names
from choicebo.definition import Category, Float, Int, Linear, Objective, Parameter
from choicebo.v1 import candidate_pb2, insight_pb2, study_pb2

T = TypeVar("T")

# The messages that become a dataclass of the same name, field for field, wherever they are nested.
_NESTED = {
    kind.__name__: kind
    for kind in (
        Objective,
        results.StudyOptions,
        results.StudyCounts,
        insight.Interval,
        insight.Evidence,
        insight.Effect,
        insight.EffectPoint,
        insight.Doubt,
        insight.Judge,
        insight.Advice,
        insight.Standing,
    )
}


def plain(kind: type[T], message: Message, /, **given: object) -> T:
    """A dataclass whose fields, but for those given, are the message's of the same name."""
    wanted = (field.name for field in fields(kind) if field.name not in given)  # type: ignore[arg-type]
    return kind(**{name: _field(message, name) for name in wanted}, **given)


def study(message: study_pb2.Study) -> results.StudyInfo:
    return plain(
        results.StudyInfo,
        message,
        parameters=tuple(map(_parameter, message.parameters)),
        constraints=tuple(plain(Linear, constraint) for constraint in message.constraints),
    )


def candidate(
    message: candidate_pb2.Candidate, parameters: Sequence[Parameter]
) -> results.Candidate:
    return plain(results.Candidate, message, settings=_settings(message.settings, parameters))


def prediction(message: insight_pb2.Prediction) -> insight.Prediction:
    utilities = tuple(_field(member, "utilities") for member in message.members)
    return plain(insight.Prediction, message, utilities=utilities)


def _parameter(message: study_pb2.Parameter) -> Parameter:
    common = {"name": message.name, "unit": message.unit, "context": message.context}
    match message.WhichOneof("kind"):
        case "float_range":
            return plain(Float, message.float_range, **common)
        case "int_range":
            return plain(Int, message.int_range, step=message.int_range.step or 1, **common)
        case _:
            return plain(
                Category, message.categories, values=[*message.categories.values], **common
            )


def _settings(struct: Struct, parameters: Sequence[Parameter]) -> results.Settings:
    """On the wire every number is a float, and the names have no order."""
    unordered = {name: _value(value) for name, value in struct.fields.items()}
    settings: results.Settings = {}
    for parameter in parameters:
        if (value := unordered.pop(parameter.name, None)) is not None:
            whole = isinstance(parameter, Int) and isinstance(value, float) and value.is_integer()
            settings[parameter.name] = int(value) if whole else value
    return settings | unordered


def _field(message: Message, name: str) -> Any:
    field: Any = message.DESCRIPTOR.fields_by_name[name]
    value = getattr(message, name)
    if field.message_type and field.message_type.GetOptions().map_entry:
        return dict(sorted(value.items()))
    if field.is_repeated:
        return tuple(map(_nested, value) if field.message_type else value)
    if field.message_type:
        return _nested(value)
    if field.enum_type:
        return short_names(field).get(value, "unknown") if value else None
    return None if field.has_presence and not message.HasField(name) else value


def _nested(message: Message) -> object:
    if isinstance(message, Timestamp):
        return message.ToDatetime(UTC)
    if isinstance(message, Value):
        return _value(message)
    return plain(_NESTED[message.DESCRIPTOR.name], message)


def _value(value: Value) -> float | str:
    return value.string_value if value.HasField("string_value") else value.number_value
