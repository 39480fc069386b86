"""The engine's results as messages. Fields are copied by name, and positions become ids."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass
from typing import Any

from choicebo.v1 import candidate_pb2, insight_pb2
from choicebo_engine import Notice, results
from choicebo_server.conversion.to_engine import is_learnt_from
from choicebo_server.conversion.values import struct, value
from choicebo_server.log.state import Snapshot

# The runs that a study has paid for.
RUN = (
    candidate_pb2.CANDIDATE_STATUS_MADE,
    candidate_pb2.CANDIDATE_STATUS_DISCARDED,
    candidate_pb2.CANDIDATE_STATUS_FAILED,
)


def recommendations(
    found: Sequence[results.Recommendation], snapshot: Snapshot
) -> Iterator[insight_pb2.Recommendation]:
    for best in found:
        candidate = snapshot.candidates[best.candidate]
        yield insight_pb2.Recommendation(candidate=candidate, **_fields(best, "candidate"))


def conclusion(found: results.Conclusion, snapshot: Snapshot) -> insight_pb2.Conclusion:
    parts, reference_id = snapshot.candidates, snapshot.definition.reference_id
    converted: dict[str, Any] = {
        "settings": struct(found.settings),
        "candidate": None if found.candidate is None else parts[found.candidate],
        "status": _status(found.status),
        "confirmation": found.confirmation and _confirmation(found.confirmation),
        "other_tests": map(_confirmation, found.other_tests),
        "drift": found.drift and watch(found.drift, snapshot),
        "splits": map(_split, found.splits),
        "window": {name: {"low": low, "high": high} for name, (low, high) in found.window.items()},
        "window_claims": [f"WINDOW_CLAIM_{claim.upper()}" for claim in found.window_claims],
    }
    return insight_pb2.Conclusion(
        reference=parts.get(reference_id) if reference_id else None,
        parts=sum(parts.tally[status] for status in RUN),
        answers=snapshot.answers,
        **converted,
        **_fields(found, *converted),
    )


def watch(found: results.Watch, snapshot: Snapshot) -> insight_pb2.Watch:
    converted: dict[str, Any] = {
        "since": None if found.since is None else snapshot.candidates[found.since],
        "settings": struct(found.settings),
        "advice": _notice(found.advice),
    }
    return insight_pb2.Watch(**converted, **_fields(found, *converted))


def prediction(found: results.Prediction, out_of_reach: Sequence[bool]) -> insight_pb2.Prediction:
    members = [insight_pb2.Utilities(utilities=_plain(member)) for member in found.utilities]
    message = insight_pb2.Prediction(members=members, **_fields(found, "utilities"))
    for forecast, is_far in zip(message.forecasts, out_of_reach, strict=False):
        forecast.out_of_reach = is_far
    return message


def diagnosis(found: results.Diagnosis, snapshot: Snapshot) -> insight_pb2.Diagnosis:
    learnt = [*filter(is_learnt_from, snapshot.choices)] if found.doubts else []
    return insight_pb2.Diagnosis(
        effects=map(_effect, found.effects),
        doubts=[
            insight_pb2.Doubt(choice_id=learnt[doubt.choice].id, **_fields(doubt, "choice"))
            for doubt in found.doubts
        ],
        standings=[_of_part(standing, snapshot) for standing in found.standings],
        suspects=[_of_part(suspect, snapshot) for suspect in found.suspects],
        **_fields(found, "effects", "doubts", "standings", "suspects"),
    )


def warnings(found: Sequence[Notice]) -> dict[str, Any]:
    """A message's `warnings` and `notices`."""
    return {"warnings": found, "notices": [*map(_notice, found)]}


def _notice(found: Notice) -> insight_pb2.Notice:
    message = insight_pb2.Notice(code=found.code, subject=found.subject, text=found)
    message.arguments.SetInParent()  # even if there are none
    message.arguments.update(found.arguments)
    return message


def _split(found: results.Split) -> insight_pb2.Split:
    camps = (insight_pb2.Camp(judges=camp.judges, value=value(camp.value)) for camp in found.camps)
    return insight_pb2.Split(parameter=found.parameter, camps=camps)


def _status(outcome: results.Outcome) -> str:
    return f"CONCLUSION_STATUS_{outcome.upper()}"


def _confirmation(found: results.Confirmation) -> insight_pb2.Confirmation:
    converted: dict[str, Any] = {
        "status": _status(found.status),
        "settings": struct(found.settings),
        "reference_settings": struct(found.reference_settings),
    }
    return insight_pb2.Confirmation(**converted, **_fields(found, *converted))


def _of_part(found: results.Standing | results.Suspect, snapshot: Snapshot) -> Any:
    return {"candidate_id": snapshot.candidates[found.candidate].id, **_fields(found, "candidate")}


def _effect(effect: results.Effect) -> insight_pb2.Effect:
    points = [
        insight_pb2.EffectPoint(value=value(setting), utility=_plain(utility))
        for setting, utility in effect.points
    ]
    return insight_pb2.Effect(points=points, **_fields(effect, "points"))


def _fields(result: Any, *left_out: str) -> dict[str, Any]:
    """A dataclass's fields as a message's arguments. Protobuf raises for one that it lacks."""
    names = (field.name for field in fields(result) if field.name not in left_out)
    found = {name: _plain(getattr(result, name)) for name in names}
    if "warnings" in found:
        found |= warnings(result.warnings)
    if "reason" in found:
        found["notice"] = _notice(result.reason)
    if "step" in found:
        found["step"] = f"NEXT_STEP_{result.step.upper()}"
    return found


def _plain(value: Any) -> Any:
    if is_dataclass(value):
        return _fields(value)
    if isinstance(value, Mapping):
        return {name: _plain(each) for name, each in value.items()}
    return [*map(_plain, value)] if isinstance(value, tuple | list) else value
