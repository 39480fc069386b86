"""NAME=VALUE on the command line: settings, context, gauge readings and remarks."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial

from google.protobuf.struct_pb2 import Struct

from choicebo.v1.study_pb2 import Objective, Parameter, Trait
from choicebo_server.cli.failures import Exit, Failure
from choicebo_server.formats.parameters import kind_of
from choicebo_server.formats.sheets.names import Names
from choicebo_server.formats.sheets.numbers import AmbiguousNumber, parse_number
from choicebo_server.formats.sheets.units import without_unit
from choicebo_server.rules.levels import level_of


@dataclass
class Assigned:
    settings: Struct = field(default_factory=Struct)
    measurements: dict[str, float] = field(default_factory=dict)
    removed: list[str] = field(default_factory=list)  # the objectives of NAME=none


def assigned(
    pairs: Iterable[str], parameters: Iterable[Parameter] = (), objectives: Iterable[Objective] = ()
) -> Assigned:
    """The values that `pairs` give to these parameters and objectives."""
    targets: dict[str, Parameter | Objective] = {o.name: o for o in objectives}
    targets |= {parameter.name: parameter for parameter in parameters}
    names, result = Names(targets), Assigned()
    for pair in pairs:
        spelling, equals, text = (piece.strip() for piece in pair.partition("="))
        name = names.find(spelling)
        if not equals:
            raise Failure(Exit.USAGE, f"expected NAME=VALUE, not {pair!r}")
        if name is None:
            known = f"use {', '.join(targets)}" if targets else "the study has nothing of that kind"
            raise Failure(Exit.INVALID, f"{spelling!r} cannot be given here: {known}")
        if name in result.settings or name in (*result.measurements, *result.removed):
            raise Failure(Exit.INVALID, f"{name} is given twice")
        target = targets[name]
        if isinstance(target, Objective) and text.lower() == "none":
            result.removed.append(name)
        elif isinstance(target, Objective):
            result.measurements[name] = typed_number(name, without_unit(text, target.unit))
        else:
            result.settings[name] = kind_of(target).parse(text, partial(typed_number, name))
    return result


def remarks_in(pairs: Iterable[str], traits: Iterable[Trait]) -> dict[str, int]:
    """The levels that `pairs` give to these traits, in words or numbers."""
    known = {trait.name: trait for trait in traits}
    names, remarks = Names(known), {}
    for pair in pairs:
        spelling, equals, text = (piece.strip() for piece in pair.rpartition("="))
        if not equals:
            raise Failure(Exit.USAGE, f"expected TRAIT=LEVEL, not {pair!r}")
        if (name := names.find(spelling)) is None:
            listed = f"use {', '.join(known)}" if known else "name traits in the study file first"
            raise Failure(Exit.INVALID, f"{spelling!r} is no trait of the study: {listed}")
        if name in remarks:
            raise Failure(Exit.INVALID, f"{name} is given twice")
        try:
            remarks[name] = level_of(known[name], text)
        except ValueError as error:
            raise Failure(Exit.INVALID, str(error)) from None
    return remarks


def typed_number(name: str, text: str) -> float:
    try:
        return parse_number(text, None if "," in text else "point")
    except AmbiguousNumber as error:
        raise Failure(Exit.INVALID, f"{name}: {error}: write it without a comma") from None
    except ValueError as error:
        raise Failure(Exit.INVALID, f"{name}: {error}") from None
