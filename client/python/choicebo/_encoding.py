"""Lays the caller's values out as the fields of the contract's messages."""

from collections.abc import Callable, Sequence
from typing import Any

from choicebo._fields import each, expected
from choicebo.definition import Category, Float, Int, Linear, Objective
from choicebo.entries import NewCandidate, NewChoice, PastChoice, Report
from choicebo.results import Candidate, Comparison

Fields = dict[str, Any]


def every(encode: Callable[[Any, str], Fields], values: object, path: str) -> list[Fields]:
    return [] if values is None else [encode(value, at) for value, at in each(values, path)]


def parameter(value: object, path: str) -> Fields:
    kind: Fields
    if isinstance(value, Category):
        kind = {"categories": {"values": value.values}}
    elif isinstance(value, Float | Int):
        for bound in ("low", "high"):  # unset, a bound would pass for zero
            if getattr(value, bound) is None:
                raise expected("a number", None, f"{path}.{_range_name(value)}.{bound}")
        span = {"low": value.low, "high": value.high, "step": value.step, "log": value.log}
        kind = {_range_name(value): span}
    else:
        raise expected("a choicebo.Float, Int or Category", value, path)
    return {"name": value.name, "unit": value.unit, "context": value.context, **kind}


def constraint(value: object, path: str) -> Fields:
    if not isinstance(value, Linear):
        raise expected("a choicebo.Linear", value, path)
    return vars(value)


def objective(value: object, path: str) -> Fields:
    if not isinstance(value, Objective):
        raise expected("a choicebo.Objective", value, path)
    return vars(value)


def new_candidate(value: object, path: str) -> Fields:
    return vars(value) if isinstance(value, NewCandidate) else {"settings": value}


def new_choice(value: object, path: str, judge: str = "") -> Fields:
    if isinstance(value, Sequence) and not isinstance(value, str) and len(value) == 2:
        value = NewChoice(*value)
    if not isinstance(value, NewChoice):
        raise expected("a pair (shown, chosen) or a choicebo.NewChoice", value, path)
    shown: Fields
    if isinstance(value.shown, Comparison):
        shown = {"comparison_id": value.shown.id}
    elif isinstance(value.shown, str):
        shown = {"comparison_id": value.shown}
    else:
        shown = {"shown_ids": candidate_ids(value.shown, f"{path}.shown_ids")}
    return shown | {
        "chosen_ids": candidate_ids(value.chosen, f"{path}.chosen_ids"),
        "judge": judge if value.judge in ("", None) else value.judge,
        "note": value.note,
        "skip": value.skip,
    }


def past_choice(value: object, path: str) -> Fields:
    if not isinstance(value, PastChoice):
        raise expected("a choicebo.PastChoice", value, path)
    return vars(value) | {
        "shown": candidate_ids(value.shown, f"{path}.shown"),
        "chosen": candidate_ids(value.chosen, f"{path}.chosen"),
    }


def report(value: object, path: str) -> Fields:
    if not isinstance(value, Report):
        raise expected("a choicebo.Report", value, path)
    return {
        "candidate_id": candidate_id(value.candidate),
        "status": value.status,
        "measurements": value.measurements,
        "note": value.note,
    }


def settings_set(value: object, path: str) -> Fields:
    members = (member for member, _ in each(value, f"{path}.settings"))
    return {"settings": [m.settings if isinstance(m, Candidate) else m for m in members]}


def candidate_id(part: object) -> object:
    return part.id if isinstance(part, Candidate) else part


def candidate_ids(parts: object, path: str) -> list[object]:
    if isinstance(parts, Candidate | str):
        return [candidate_id(parts)]
    ids = [candidate_id(part) for part, _ in each(parts, path)]
    # A set's order changes between runs, and a repeated request must have the same content.
    return sorted(ids, key=str) if isinstance(parts, set | frozenset) else ids


def _range_name(value: Float | Int) -> str:
    return "float_range" if isinstance(value, Float) else "int_range"
