"""The kinds of parameter on the wire, each with its engine class and what an update may change."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from choicebo.v1 import study_pb2
from choicebo_engine.space import Category, Float, Int, Levels, Parameter


@dataclass(frozen=True)
class Kind:
    """A member of the oneof `Parameter.kind`. Its fields are the engine class's arguments.

    Old candidates must stay readable. So an update cannot change a `fixed` field, which maps to
    its name in the refusal, or remove an item from a `growing` list.
    """

    name: str
    engine_class: Callable[..., Parameter]
    fixed: Mapping[str, str] = field(default_factory=dict)
    growing: tuple[str, ...] = ()

    def fields(self, parameter: study_pb2.Parameter) -> dict[str, Any]:
        """An optional field that is unset is left out, so that the engine's default applies."""
        details = getattr(parameter, self.name)
        return {
            each.name: getattr(details, each.name)
            for each in details.DESCRIPTOR.fields
            if not each.has_presence or details.HasField(each.name)
        }


KINDS = {
    kind.name: kind
    for kind in (
        Kind("float_range", Float, fixed={"log": "scale"}),
        Kind("int_range", Int, fixed={"log": "scale"}),
        Kind("categories", Category, growing=("values",)),
        Kind("levels", Levels, fixed={"log": "scale"}, growing=("values",)),
    )
}


def kind_of(parameter: study_pb2.Parameter) -> Kind:
    return KINDS[str(parameter.WhichOneof("kind"))]


def engine_parameter(parameter: study_pb2.Parameter) -> Parameter:
    kind = kind_of(parameter)
    moves = {"max_move": parameter.max_move} if parameter.HasField("max_move") else {}
    fields = kind.fields(parameter) | moves | {"per_batch": parameter.per_batch}
    return kind.engine_class(parameter.name, context=parameter.context, **fields)
