"""Reads a message into a dataclass that has fields of the same names."""

from dataclasses import MISSING, Field, fields, is_dataclass
from datetime import UTC
from typing import Any, TypeVar, get_args

from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message
from google.protobuf.struct_pb2 import Struct, Value
from google.protobuf.timestamp_pb2 import Timestamp

from choicebo._wire.fields import short_names
from choicebo.v1.choice_pb2 import Tier
from choicebo.v1.insight_pb2 import Range
from choicebo.v1.study_pb2 import Scale

T = TypeVar("T")


def plain(kind: type[T], message: Message, /, **given: object) -> T:
    """A dataclass whose fields, but for those given, are the message's of the same name."""
    wanted = (field for field in fields(kind) if field.name not in given)  # type: ignore[arg-type]
    return kind(**{field.name: _or_default(message, field) for field in wanted}, **given)


def scalar(value: Value) -> float | str:
    return value.string_value if value.HasField("string_value") else value.number_value


def _or_default(message: Message, field: Field[Any]) -> Any:
    """A field with a default is one that a server may leave unset, as an older one does."""
    value = read(message, field.name, field.type)
    return field.default if value in (None, "") and field.default is not MISSING else value


def read(message: Message, name: str, annotation: Any = None) -> Any:
    """One field as a plain value. None if it is optional and unset."""
    field: Any = message.DESCRIPTOR.fields_by_name[name]
    value = getattr(message, name)
    if field.message_type and field.message_type.GetOptions().map_entry:
        return {key: _item(field, value[key], annotation) for key in sorted(value)}
    if field.is_repeated:
        return tuple(_item(field, item, annotation) for item in value)
    if field.has_presence and not message.HasField(name):
        return None
    return _item(field, value, annotation)


def _item(field: Any, value: Any, annotation: Any) -> Any:
    if field.enum_type:
        return short_names(field).get(value, "unknown") if value else None
    return _nested(value, annotation) if isinstance(value, Message) else value


def _nested(message: Message, annotation: Any) -> object:
    """`annotation` names the dataclass, alone or as in `tuple[Effect, ...]`."""
    if isinstance(message, Timestamp):
        return message.ToDatetime(UTC)
    if isinstance(message, Value):
        return scalar(message)
    if isinstance(message, Struct):
        return MessageToDict(message)
    if isinstance(message, Tier):
        return tuple(message.ids)
    if isinstance(message, Range | Scale):
        return (message.low, message.high)
    kind: Any = next(filter(is_dataclass, (annotation, *get_args(annotation))))
    return plain(kind, message)
