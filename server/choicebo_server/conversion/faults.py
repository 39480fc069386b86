"""The engine's errors as refusals that name a field of the request."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from choicebo.v1 import study_pb2
from choicebo_engine.space import EmptySpaceError, SpaceError
from choicebo_server.conversion.parameters import kind_of
from choicebo_server.errors import Reason, Refusal

# In the order in which the engine has them as one list.
_CONSTRAINT_LISTS = ("constraints", "formulas", "at_most")
_ITEM_FIELD = re.compile(r"(?P<list>\w+)\[(?P<index>\d+)\]\.(?P<path>.+)")


def definition_refusal(error: SpaceError, definition: study_pb2.Study) -> Refusal:
    reason = Reason.EMPTY_SPACE if isinstance(error, EmptySpaceError) else Reason.INVALID_FIELD
    return Refusal(reason, error.message, _request_field(error.field, definition))


@contextmanager
def settings_faults(field: str) -> Iterator[None]:
    """Turn a `SpaceError` inside the block into a refusal of `field`, which holds settings."""
    try:
        yield
    except EmptySpaceError as error:
        at_fault = field if error.field == "context" else "study"
        raise Refusal(Reason.EMPTY_SPACE, error.message, at_fault) from None
    except SpaceError as error:
        path = f"{field}.{error.field}" if error.field else field
        raise Refusal(Reason.INVALID_FIELD, error.message, path) from None


def _request_field(field: str, definition: study_pb2.Study) -> str:
    """The engine's `parameters[2].low` is the request's `study.parameters[2].float_range.low`."""
    if field == "catalogue":
        return field
    if field == "constraints":
        lists = (name for name in _CONSTRAINT_LISTS if getattr(definition, name))
        return f"study.{next(lists, 'objectives')}"
    if found := _ITEM_FIELD.fullmatch(field):
        index, path = int(found["index"]), found["path"]
        match found["list"]:
            case "catalogue":
                named = (p for p in definition.parameters if p.name == path)
                held = "categories" if any(p.HasField("categories") for p in named) else "numbers"
                return f"catalogue.columns.{path}.{held}[{index}]"
            case "constraints":
                fields = [
                    f"{name}[{at}]"
                    for name in _CONSTRAINT_LISTS
                    for at in range(len(getattr(definition, name)))
                ]
                field = f"{fields[index]}.{path}"
            case "parameters":
                kind = kind_of(definition.parameters[index])
                if path.partition("[")[0] in kind.keys:
                    field = f"parameters[{index}].{kind.name}.{path}"
    return f"study.{field}".removesuffix(".")
