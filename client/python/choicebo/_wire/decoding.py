"""Turns the messages that need more than `plain` into plain values."""

import math
from collections.abc import Sequence
from typing import Any

from google.protobuf.json_format import MessageToDict
from google.protobuf.struct_pb2 import Struct

from choicebo import insight, results
from choicebo._wire.reading import plain, read, scalar
from choicebo.definition import PARAMETER_KINDS, AtMost, Category, Formula, Linear, Parameter, Trait
from choicebo.v1 import candidate_pb2, insight_pb2, study_pb2


def study(message: study_pb2.Study) -> results.StudyInfo:
    return plain(
        results.StudyInfo,
        message,
        parameters=tuple(map(_parameter, message.parameters)),
        constraints=(
            *(plain(Linear, each) for each in message.constraints),
            *(plain(Formula, each) for each in message.formulas),
            *(AtMost(each.count, [*each.parameters]) for each in message.at_most),
        ),
        traits=tuple(map(Trait._from_wire, message.traits)),
        layout=MessageToDict(message.layout, preserving_proto_field_name=True) or None,
    )


def candidate(
    message: candidate_pb2.Candidate, parameters: Sequence[Parameter]
) -> results.Candidate:
    return plain(
        results.Candidate,
        message,
        settings=_settings(message.settings, parameters),
        proposed_settings=_settings(message.proposed_settings, parameters) or None,
        pairing=_pairing(message.pairing, parameters) if message.HasField("pairing") else None,
    )


def recipes(
    message: study_pb2.Catalogue, parameters: Sequence[Parameter]
) -> list[results.Settings]:
    columns = {
        p.name: map(p._setting, column.numbers or column.categories)
        for p in parameters
        if (column := message.columns.get(p.name)) is not None
    }
    rows = (zip(columns, row, strict=True) for row in zip(*columns.values(), strict=True))
    return [{name: value for name, value in row if _is_given(value)} for row in rows]


def _is_given(value: float | str) -> bool:
    return value != "" if isinstance(value, str) else not math.isnan(value)


def recommendation(
    message: insight_pb2.Recommendation, parameters: Sequence[Parameter]
) -> insight.Recommendation:
    part = candidate(message.candidate, parameters)
    return plain(insight.Recommendation, message, candidate=part)


def conclusion(
    message: insight_pb2.Conclusion, parameters: Sequence[Parameter]
) -> insight.Conclusion:
    parts = {
        name: candidate(getattr(message, name), parameters) if message.HasField(name) else None
        for name in ("candidate", "reference")
    }
    is_tested = message.HasField("confirmation")
    ranges = [(p, message.window[p.name]) for p in parameters if p.name in message.window]
    return plain(
        insight.Conclusion,
        message,
        settings=_settings(message.settings, parameters),
        window={p.name: (p._setting(ends.low), p._setting(ends.high)) for p, ends in ranges},
        confirmation=_confirmation(message.confirmation, parameters) if is_tested else None,
        other_tests=tuple(_confirmation(each, parameters) for each in message.other_tests),
        drift=watch(message.drift, parameters) if message.HasField("drift") else None,
        **parts,
    )


def watch(message: insight_pb2.Watch, parameters: Sequence[Parameter]) -> insight.Watch:
    return plain(
        insight.Watch,
        message,
        since=candidate(message.since, parameters) if message.HasField("since") else None,
        settings=_settings(message.settings, parameters),
    )


def prediction(message: insight_pb2.Prediction) -> insight.Prediction:
    utilities = tuple(
        tuple(plain(insight.Interval, utility) for utility in member.utilities)
        for member in message.members
    )
    return plain(insight.Prediction, message, utilities=utilities)


def _pairing(message: candidate_pb2.Pairing, parameters: Sequence[Parameter]) -> results.Pairing:
    return plain(
        results.Pairing,
        message,
        context=_settings(message.context, parameters) or None,
        judge=read(message, "judge"),  # the empty name is a judge, too
    )


def _confirmation(
    message: insight_pb2.Confirmation, parameters: Sequence[Parameter]
) -> insight.Confirmation:
    return plain(
        insight.Confirmation,
        message,
        settings=_settings(message.settings, parameters),
        reference_settings=_settings(message.reference_settings, parameters),
    )


def _parameter(message: study_pb2.Parameter) -> Any:
    """A kind that only a newer server has reads as an empty category, so the study still opens."""
    kinds = {kind._FIELD: kind for kind in PARAMETER_KINDS}
    return kinds.get(message.WhichOneof("kind"), Category)._from_wire(message)


def _settings(struct: Struct, parameters: Sequence[Parameter]) -> results.Settings:
    """On the wire the names have no order."""
    unordered = {name: scalar(value) for name, value in struct.fields.items()}
    settings: results.Settings = {}
    for parameter in parameters:
        if (value := unordered.pop(parameter.name, None)) is not None:
            settings[parameter.name] = parameter._setting(value)
    return settings | unordered
