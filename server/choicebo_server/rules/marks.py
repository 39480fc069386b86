"""Verdicts on single parts: telling them, and taking them back."""

from collections.abc import Sequence

from choicebo.v1.choice_pb2 import (
    CHOICE_STATUS_ACTIVE,
    CHOICE_STATUS_RETRACTED,
    ChoiceStatus,
    Mark,
)
from choicebo.v1.service_pb2 import RetractMarkResponse
from choicebo.v1.study_pb2 import Study
from choicebo_server import conversion
from choicebo_server.errors import Reason, Refusal
from choicebo_server.log.draft import Draft
from choicebo_server.log.events import new_id
from choicebo_server.rules import candidates, requests
from choicebo_server.rules.fields import invalid


def tell_all(draft: Draft, marks: Sequence[requests.NewMark]) -> list[Mark]:
    first: dict[tuple[str, str], int] = {}
    told = []
    for index, new in enumerate(marks):
        at, part = f"marks[{index}].", new.candidate_id
        check(draft.definition, new, at)
        if candidates.status_of(draft, part, f"{at}candidate_id") in candidates.NEVER_MADE:
            raise candidates.status_refusal(draft, part, "it cannot be marked", f"{at}candidate_id")
        if (earlier := first.setdefault((part, new.judge), index)) != index:
            message = f"the same judge marks {part!r} in marks[{earlier}] too"
            raise Refusal(Reason.REPEATED_CANDIDATE, message, f"{at}candidate_id")
        told.append(record(draft, part, new, CHOICE_STATUS_ACTIVE))
    return told


def retract(draft: Draft, request: requests.RetractMark) -> RetractMarkResponse:
    withdraw(draft, request.mark_id, "mark_id")
    return RetractMarkResponse(mark=draft.marks.get(request.mark_id))


def withdraw(draft: Draft, mark_id: str, field: str) -> None:
    status = draft.marks.status(mark_id)
    if not status:
        raise Refusal(Reason.MARK_NOT_FOUND, f"the study has no mark {mark_id!r}", field)
    if status != CHOICE_STATUS_RETRACTED:
        draft.marks.edit(mark_id).status = CHOICE_STATUS_RETRACTED


def check(study: Study, verdict: requests.Verdict, at: str, *, counts: bool = True) -> None:
    """A mark that no longer counts may be from before the scale changed."""
    if verdict.acceptable is None and verdict.score is None:
        raise invalid(f"{at}acceptable", "a mark needs acceptable, score or both")
    low, high = conversion.scale(study)
    if counts and verdict.score is not None and not low <= verdict.score <= high:
        message = f"{verdict.score:.15g} is off the study's scale, {low:g} to {high:g}"
        raise invalid(f"{at}score", message)


def record(
    draft: Draft,
    candidate_id: str,
    verdict: requests.Verdict,
    status: ChoiceStatus.ValueType,
    *,
    source_id: str = "",
) -> Mark:
    """Store a checked mark. An active one shows that a pending part was made."""
    if status == CHOICE_STATUS_ACTIVE:
        candidates.mark_made(draft, candidate_id)
    return draft.marks.add(
        Mark(
            id=new_id("m"),
            candidate_id=candidate_id,
            acceptable=verdict.acceptable,
            score=verdict.score,
            judge=verdict.judge,
            note=verdict.note,
            status=status,
            create_time=draft.now,
            source_id=source_id,
        )
    )
