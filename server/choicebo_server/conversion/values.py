"""Settings as a `Struct`, and back."""

from google.protobuf.struct_pb2 import Struct, Value

from choicebo_engine.space import Settings


def struct(values: Settings) -> Struct:
    return Struct(fields={name: value(each) for name, each in values.items()})


def value(setting: float | str) -> Value:
    return Value(string_value=setting) if isinstance(setting, str) else Value(number_value=setting)


def settings(message: Struct) -> Settings:
    return {
        name: each.string_value if each.HasField("string_value") else each.number_value
        for name, each in message.fields.items()
    }
