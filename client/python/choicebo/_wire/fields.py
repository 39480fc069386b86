"""Fills protobuf messages from Python values, and names the field of any that does not fit.

Protobuf's own constructors raise errors that name no field, and take a string for a list of its
letters. Here None leaves a field unset, a dict fills a message and an enum is its short name.
"""

import math
import reprlib
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import Any, TypeVar

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message
from google.protobuf.struct_pb2 import Struct

from choicebo.errors import Error, invalid

M = TypeVar("M", bound=Message)
Fields = dict[str, Any]

_INTEGERS = {
    FieldDescriptor.TYPE_INT32: range(-(2**31), 2**31),
    FieldDescriptor.TYPE_UINT32: range(2**32),
}


def build(kind: type[M], /, **values: object) -> M:
    message = kind()
    _fill(message, values, "")
    return message


def each(values: object, path: str) -> Iterator[tuple[Any, str]]:
    """The items of a list, or of anything like one, each with its path."""
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        raise expected("a list", values, path)
    try:
        items = iter(values)
    except TypeError:  # a NumPy array without dimensions
        raise expected("a list", values, path) from None
    return ((item, f"{path}[{index}]") for index, item in enumerate(items))


def number(value: Any, path: str) -> float:
    if isinstance(value, str | bytes | complex) or _is_flag(value):
        raise expected("a number", value, path)
    try:
        result = float(value)
    except (TypeError, ValueError):
        raise expected("a number", value, path) from None
    except OverflowError:
        raise invalid(path, "the number is too large") from None
    if not math.isfinite(result):
        raise expected("a finite number", value, path)
    return result


@cache
def short_names(field: Any) -> dict[int, str]:
    """The values of an enum field by number: CANDIDATE_STATUS_MADE is "made"."""
    unspecified, *values = field.enum_type.values
    prefix = unspecified.name.removesuffix("UNSPECIFIED")
    return {value.number: value.name.removeprefix(prefix).lower() for value in values}


def expected(what: str, value: object, path: str) -> Error:
    return invalid(path, f"expected {what}, got {reprlib.repr(value)}")


def _fill(message: Message, values: Mapping[str, Any], prefix: str) -> None:
    for name, value in values.items():
        if value is None:
            continue
        field: Any = message.DESCRIPTOR.fields_by_name[name]
        target, path = getattr(message, name), prefix + name
        if field.message_type and field.message_type.GetOptions().map_entry:
            held = field.message_type.fields_by_name["value"]
            for key, item, at in entries(value, path):
                if held.message_type:
                    _fill_message(target[key], item, at)
                else:
                    target[key] = _scalar(held, item, at)
        elif field.is_repeated:
            for item, at in each(value, path):
                if field.message_type:
                    _fill_message(target.add(), item, at)
                else:
                    target.append(_scalar(field, item, at))
        elif field.message_type:
            target.SetInParent()
            _fill_message(target, value, path)
        else:
            setattr(message, name, _scalar(field, value, path))


def _fill_message(message: Message, value: Any, path: str) -> None:
    if isinstance(value, type(message)):
        message.CopyFrom(value)
    elif isinstance(message, Struct):
        for key, item, at in entries(value, path):
            message[key] = text(item, at) if isinstance(item, str) else number(item, at)
    else:
        _fill(message, value, f"{path}.")


def entries(values: Any, path: str) -> Iterator[tuple[str, Any, str]]:
    if not hasattr(values, "items"):  # a row of a data frame will do, though it is no Mapping
        raise expected("a dict", values, path)
    return ((text(key, path), item, f"{path}.{key}") for key, item in values.items())


def _scalar(field: Any, value: Any, path: str) -> object:
    match field.type:
        case FieldDescriptor.TYPE_STRING:
            return text(value, path)
        case FieldDescriptor.TYPE_DOUBLE:
            return number(value, path)
        case FieldDescriptor.TYPE_ENUM:
            return _enum(short_names(field), value, path)
        case FieldDescriptor.TYPE_BOOL:
            if not _is_flag(value):
                raise expected("True or False", value, path)
            return bool(value)
        case FieldDescriptor.TYPE_BYTES:
            if not isinstance(value, bytes | bytearray | memoryview):
                raise expected("bytes", value, path)
            return bytes(value)
        case _:
            return _integer(_INTEGERS[field.type], value, path)


def text(value: object, path: str) -> str:
    if not isinstance(value, str):
        raise expected("text", value, path)
    try:
        value.encode()
    except UnicodeEncodeError:
        raise expected("text that UTF-8 can hold", value, path) from None
    return value


def _integer(allowed: range, value: object, path: str) -> int:
    real = number(value, path)
    if not real.is_integer():
        raise expected("a whole number", value, path)
    if int(real) not in allowed:
        raise expected(f"a whole number from {allowed[0]} to {allowed[-1]}", value, path)
    return int(real)


def _enum(names: Mapping[int, str], value: object, path: str) -> int:
    for known, name in names.items():
        if isinstance(value, str) and value.lower() == name:
            return known
    raise expected("one of " + ", ".join(map(repr, names.values())), value, path)


def _is_flag(value: object) -> bool:
    return isinstance(value, bool) or str(getattr(value, "dtype", "")) == "bool"
