"""Protobuf messages from and to JSON.

Protobuf's parser decides what is valid. It is slow, copies a wrong value into its error text, and
names the field at fault only there. So a body's shape is checked first, and a body that the parser
still rejects is parsed once more, a field at a time.
"""

import json
import re
import sys
from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice
from typing import Any

from google.protobuf import json_format
from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass
from pydantic.alias_generators import to_snake

from choicebo_server.errors import Reason, Refusal
from choicebo_server.limits import MAX_CHOICES, MAX_MESSAGE_BYTES

Visitor = Callable[[Any, Any, str], None]  # takes a field's value, its descriptor and its path
NESTED = (list, dict)
STRUCT = "google.protobuf.Struct"

# No request of the contract nests deeper than six messages.
MAX_NESTING = 16
# No list of a request may be longer than the choices of an import.
MAX_ITEMS = MAX_CHOICES
# A refusal quotes this much of a key or a value, so that a long one is not sent back whole.
MAX_QUOTED_CHARACTERS = 100

WHOLE = (FieldDescriptor.TYPE_INT32, FieldDescriptor.TYPE_UINT32)
EXPECTED_SCALARS = {
    FieldDescriptor.TYPE_BOOL: "true or false",
    FieldDescriptor.TYPE_BYTES: "a string in base64",
    FieldDescriptor.TYPE_DOUBLE: "a finite number",
    FieldDescriptor.TYPE_INT32: f"a whole number from {-(2**31):,} to {2**31 - 1:,}",
    FieldDescriptor.TYPE_UINT32: f"a whole number from 0 to {2**32 - 1:,}",
    FieldDescriptor.TYPE_STRING: "a string with no unpaired surrogate",
}
# The well-known types have JSON forms of their own, in which their fields do not appear.
EXPECTED_WELL_KNOWN = {
    "google.protobuf.FieldMask": "one string of camelCase paths, with commas between them",
    STRUCT: "an object with no oversized number and no unpaired surrogate",
    "google.protobuf.Timestamp": "a time such as 2026-01-31T12:00:00Z",
}


def encode(message: Message) -> str:
    fields = json_format.MessageToDict(message, always_print_fields_with_no_presence=True)
    return json.dumps(_with_integers(fields))


def decode(body: bytes, message_class: type[Message]) -> Message:
    too_deep = Refusal(Reason.LIMIT_EXCEEDED, f"the body nests deeper than {MAX_NESTING} levels")
    message, least_bytes = message_class(), 0

    def bound(value: Any, field: Any, path: str) -> None:
        nonlocal least_bytes
        _bound(value, field, path)
        if field.is_repeated:
            least_bytes += len(value) * (8 if field.type == FieldDescriptor.TYPE_DOUBLE else 2)
            _require_size(least_bytes)

    try:
        document = _load(body)
        _walk(document, message.DESCRIPTOR, "", bound)
        if not _parses(document, message, max_depth=MAX_NESTING):
            message.Clear()
            _walk(document, message.DESCRIPTOR, "", _require_parses)
            raise too_deep
    except RecursionError:
        raise too_deep from None
    _require_size(message.ByteSize())
    return message


def _require_size(size: int) -> None:
    if size > MAX_MESSAGE_BYTES:
        message = f"the message is past the limit of {MAX_MESSAGE_BYTES:,} bytes"
        raise Refusal(Reason.LIMIT_EXCEEDED, message)


def _with_integers(value: object) -> object:
    """Settings travel as doubles, but a typed JSON reader takes 12 as an integer and not 12.0."""
    if isinstance(value, dict):
        return {key: _with_integers(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_with_integers(each) for each in value]
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return int(value)
    return value


def _load(body: bytes) -> Any:
    try:
        text = body.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise _invalid(f"the body is not UTF-8 at byte {error.start}") from None
    if not text.lstrip().startswith("{"):
        raise _invalid("the body must be a JSON object, such as {}")
    try:
        return json.loads(text, object_pairs_hook=_without_duplicates)
    except ValueError as error:
        raise _invalid(f"the body is not valid JSON: {error}") from None


def _without_duplicates(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = {}
    for key, value in pairs:
        if key in members:
            raise ValueError(f"duplicate key {_quoted(key)}")
        members[key] = value
    return members


def _parses(document: Any, message: Message, *, max_depth: int = sys.maxsize) -> bool:
    try:
        json_format.ParseDict(document, message, max_recursion_depth=max_depth)
    except RecursionError:
        raise
    except Exception:  # beside ParseError, bad input raises TypeError, OverflowError and others
        return False
    return True


def _walk(document: Any, descriptor: Any, path: str, visit: Visitor) -> None:
    """Check a message's keys and lists, and visit each field that holds none of our messages."""
    if document in ([], ""):  # the parser takes these for {}, as some JSON writers give them
        return
    if not isinstance(document, dict):
        raise _invalid("must be an object", path)
    oneofs: dict[str, str] = {}
    for name, value in document.items():
        field = _fields_of(descriptor).get(name)
        step = field.name if field else _as_field_name(_quoted(name))
        here = f"{path}.{step}" if path else step
        if field is None:
            known = ", ".join(each.json_name for each in descriptor.fields)
            raise _invalid(f"there is no such field; known here are {known}", here)
        if value is None:
            continue
        if field.containing_oneof:
            first = oneofs.setdefault(field.containing_oneof.name, name)
            if first != name:
                raise _invalid(f"cannot have both {first} and {name}", path)
        if field.is_repeated:
            _require_collection(value, dict if _is_map(field) else list, here)
        inner = (
            field.message_type.fields_by_name["value"] if _is_map(field) else field
        ).message_type
        if not inner or inner.full_name in EXPECTED_WELL_KNOWN:
            visit(value, field, here)
        elif _is_map(field):
            for key, item in value.items():
                _require_key(key, field, f"{here}[{_quoted(key)}]")
                _walk(item, inner, f"{here}[{_quoted(key)}]", visit)
        elif field.is_repeated:
            for index, item in enumerate(value):
                _walk(item, inner, f"{here}[{index}]", visit)
        else:
            _walk(value, inner, here, visit)


@cache
def _fields_of(descriptor: Any) -> dict[str, Any]:
    return {name: field for field in descriptor.fields for name in (field.json_name, field.name)}


@cache
def _is_map(field: Any) -> bool:
    return bool(field.message_type and field.message_type.GetOptions().map_entry)


def _require_collection(value: Any, kind: type[list[Any] | dict[str, Any]], path: str) -> None:
    if not isinstance(value, kind):
        raise _invalid("must be a list" if kind is list else "must be an object", path)
    if len(value) > MAX_ITEMS:
        message = f"holds {len(value):,} items, and no field takes more than {MAX_ITEMS:,}"
        raise Refusal(Reason.LIMIT_EXCEEDED, message, path)


def _bound(value: Any, field: Any, path: str) -> None:
    """Keep from the parser a list or an object that stands where one value belongs."""
    is_struct = field.message_type and field.message_type.full_name == STRUCT
    for place, item, item_field in _items(value, field):
        if is_struct and isinstance(item, dict):
            # The rules refuse such a setting, as they do over gRPC, and a sample is enough for it.
            _require_collection(item, dict, path + place)
            item.update({k: _sample(v) for k, v in item.items() if isinstance(v, NESTED)})
        elif isinstance(item, NESTED):
            raise _wrong_value(item, item_field, path + place)


def _items(value: Any, field: Any) -> Iterator[tuple[str, Any, Any]]:
    """A field's one value, or the nested ones among its many, with place and descriptor."""
    if _is_map(field):
        pairs, field = value.items(), field.message_type.fields_by_name["value"]
    elif field.is_repeated:
        pairs = enumerate(value)
    else:
        return iter([("", value, field)])
    return ((f"[{_quoted(str(k))}]", v, field) for k, v in pairs if isinstance(v, NESTED))


def _sample(value: Any) -> Any:
    """The value with only the first item of each list and object."""
    if isinstance(value, dict):
        return {key: _sample(each) for key, each in islice(value.items(), 1)}
    return [_sample(each) for each in value[:1]] if isinstance(value, list) else value


def _require_parses(value: Any, field: Any, path: str) -> None:
    def parses(part: Any) -> bool:
        return _parses({field.name: part}, GetMessageClass(field.containing_type)())

    if parses(value):
        return
    if _is_map(field):
        entries = list(value.items())
        key, value = entries[_first_failing(entries, lambda some: parses(dict(some)))]
        path = f"{path}[{_quoted(key)}]"
        _require_key(key, field, path)
        raise _wrong_value(value, field.message_type.fields_by_name["value"], path)
    if field.is_repeated:
        index = _first_failing(value, parses)
        raise _wrong_value(value[index], field, f"{path}[{index}]")
    raise _wrong_value(value, field, path)


def _require_key(key: str, field: Any, path: str) -> None:
    if not _parses({"key": key}, GetMessageClass(field.message_type)()):
        raise _wrong_value(key, field.message_type.fields_by_name["key"], path)


def _wrong_value(value: Any, field: Any, path: str) -> Refusal:
    if field.enum_type:
        expected = "one of " + ", ".join(each.name for each in field.enum_type.values)
    elif field.message_type:
        expected = EXPECTED_WELL_KNOWN[field.message_type.full_name]
    elif field.type in WHOLE and isinstance(value, float) and not value.is_integer():
        expected = "a whole number"
    else:
        expected = EXPECTED_SCALARS[field.type]
    given = ""
    for piece in json.JSONEncoder(ensure_ascii=False).iterencode(value):
        if len(given := given + piece) >= MAX_QUOTED_CHARACTERS:
            break
    return _invalid(f"must be {expected}, not {_quoted(given)}", path)


def _first_failing(items: list[Any], parses: Callable[[list[Any]], bool]) -> int:
    """Bisects, because a call of the parser for each item of a long list would be much slower."""
    start, end = 0, len(items)
    while end - start > 1:
        middle = (start + end) // 2
        start, end = (middle, end) if parses(items[start:middle]) else (start, middle)
    return start


def _as_field_name(key: str) -> str:
    return to_snake(key) if re.search("[a-z][A-Z]", key) else key


def _quoted(text: str) -> str:
    """JSON can hold an unpaired surrogate and a protobuf string cannot, so it is escaped."""
    return text[:MAX_QUOTED_CHARACTERS].encode(errors="backslashreplace").decode()


def _invalid(message: str, path: str = "") -> Refusal:
    return Refusal(Reason.INVALID_FIELD, message, path)
