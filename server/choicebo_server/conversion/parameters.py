"""The one table of the kinds of parameter. All else about a kind follows from its message."""

from dataclasses import dataclass
from inspect import signature
from typing import Any

from google.protobuf.descriptor import FieldDescriptor

from choicebo.v1 import study_pb2
from choicebo_engine.space import Category, Float, Int, Levels, Parameter


@dataclass(frozen=True)
class Kind:
    """A member of the oneof `Parameter.kind`. Its fields are the engine class's arguments."""

    name: str
    engine_class: type[Parameter]

    @property
    def word(self) -> str:
        """What a study file calls it."""
        return self.engine_class.__name__.lower()

    @property
    def keys(self) -> dict[str, FieldDescriptor]:
        return dict(getattr(study_pb2.Parameter(), self.name).DESCRIPTOR.fields_by_name)

    @property
    def required(self) -> list[str]:
        """The keys that the engine's class has no default for."""
        arguments = signature(self.engine_class).parameters
        return [key for key in self.keys if arguments[key].default is arguments[key].empty]

    def fields(self, parameter: study_pb2.Parameter) -> dict[str, Any]:
        """An optional field that is unset is left out, so that the engine's default applies."""
        details = getattr(parameter, self.name)
        return {
            key: getattr(details, key)
            for key, field in self.keys.items()
            if not field.has_presence or details.HasField(key)
        }


KINDS = (
    Kind("float_range", Float),
    Kind("int_range", Int),
    Kind("levels", Levels),
    Kind("categories", Category),
)


def kind_of(parameter: study_pb2.Parameter) -> Kind:
    return next(kind for kind in KINDS if kind.name == parameter.WhichOneof("kind"))


def only_if(parameter: study_pb2.Parameter) -> dict[str, list[str]]:
    """Sorted, since a map's order differs by process."""
    return {name: [*parameter.only_if[name].values] for name in sorted(parameter.only_if)}


def engine_parameter(parameter: study_pb2.Parameter) -> Parameter:
    kind = kind_of(parameter)
    moves: dict[str, Any] = (
        {"max_move": parameter.max_move} if parameter.HasField("max_move") else {}
    )
    return kind.engine_class(
        parameter.name,
        context=parameter.context,
        per_batch=parameter.per_batch,
        only_if=only_if(parameter),
        **kind.fields(parameter) | moves,
    )
