"""Studies to learn from. What they hold is copied, so that a study's log stands alone."""

from collections.abc import Callable, Container
from itertools import islice
from typing import TypeVar

from choicebo.v1.candidate_pb2 import Candidate
from choicebo.v1.choice_pb2 import CHOICE_STATUS_ACTIVE, Choice, Mark
from choicebo.v1.study_pb2 import Study
from choicebo_server import conversion, limits
from choicebo_server.errors import Refusal
from choicebo_server.log.state import Snapshot
from choicebo_server.log.table import Table
from choicebo_server.log.v1.log_pb2 import EarlierStudy
from choicebo_server.rules.fields import invalid
from choicebo_server.units import same_unit

# Reads another study, or refuses if the caller may not.
Reader = Callable[[str], Snapshot]
A = TypeVar("A", Choice, Mark)


def copies(study: Study, held: Container[str], read: Reader) -> list[EarlierStudy]:
    """One for each study in `learn_from` that is not `held` already."""
    found = []
    for index, name in enumerate(study.learn_from):
        field = f"study.learn_from[{index}]"
        if name == study.name:
            raise invalid(field, "a study cannot learn from itself")
        if name in study.learn_from[:index]:
            raise invalid(field, f"{name!r} is listed twice")
        if name in held:
            continue
        try:
            source = read(name)
        except Refusal as refusal:
            raise refusal.at(field) from None
        if _inputs(source.definition).isdisjoint(_inputs(study)):
            raise invalid(field, f"{name!r} has none of this study's settings")
        _require_same_units(source.definition, study, field)
        found.append(_copy(source))
    return found


def _inputs(study: Study) -> set[tuple[str, bool]]:
    return {(parameter.name, parameter.HasField("categories")) for parameter in study.parameters}


def _require_same_units(source: Study, study: Study, field: str) -> None:
    """Numbers are matched by name and never converted, so 2 kW would be learnt as 2 W."""
    units = _units(source)
    for name, here in _units(study).items():
        there = units.get(name)
        if here and there and not same_unit(here, there):
            message = f"{name} is in {there} in {source.name!r}, but in {here} here"
            raise invalid(field, f"{message}; use one unit, or another name")


def _units(study: Study) -> dict[str, str]:
    return {p.name: p.unit for p in study.parameters} | {o.name: o.unit for o in study.objectives}


def _copy(source: Snapshot) -> EarlierStudy:
    """The newest runs, and the newest answers about them. The reference is always kept."""
    copy = EarlierStudy(definition=source.definition)
    for name in ("note", "learn_from", "layout"):
        copy.definition.ClearField(name)
    table, reference_id = source.candidates, source.definition.reference_id
    runs = sorted(at for status in conversion.RUN for at in table.positions(status))
    kept = {table.position(reference_id)} if reference_id else set()
    while runs and len(kept) < limits.MAX_EARLIER_PARTS:
        kept.add(runs.pop())
    copy.candidates.extend(
        Candidate(
            id=p.id,
            settings=p.settings,
            status=p.status,
            measurements=p.measurements,
            batch=p.batch,
        )
        for p in map(table.__getitem__, sorted(kept))
    )
    ids = {part.id for part in copy.candidates}
    copy.choices.extend(_newest(source.choices, lambda choice: ids.issuperset(choice.shown_ids)))
    copy.marks.extend(_newest(source.marks, lambda mark: mark.candidate_id in ids))
    return copy


def _newest(table: Table[A], is_wanted: Callable[[A], bool]) -> list[A]:
    active = map(table.__getitem__, reversed(table.positions(CHOICE_STATUS_ACTIVE)))
    answers = list(islice(filter(is_wanted, active), limits.MAX_EARLIER_ANSWERS))
    for answer in answers:
        answer.ClearField("note")
    return answers[::-1]
