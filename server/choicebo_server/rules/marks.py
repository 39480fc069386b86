"""Verdicts on single parts: telling them, and taking them back."""

from collections.abc import Sequence

from choicebo.v1.candidate_pb2 import CANDIDATE_STATUS_FAILED
from choicebo.v1.choice_pb2 import (
    CHOICE_STATUS_ACTIVE,
    CHOICE_STATUS_RETRACTED,
    ChoiceStatus,
    Mark,
)
from choicebo.v1.service_pb2 import RetractMarkResponse
from choicebo.v1.study_pb2 import Study
from choicebo_server import conversion
from choicebo_server.errors import Refusal
from choicebo_server.log.draft import Draft
from choicebo_server.log.events import new_id
from choicebo_server.rules import candidates, requests, traits
from choicebo_server.rules.fields import invalid


def tell_all(draft: Draft, marks: Sequence[requests.NewMark]) -> list[Mark]:
    first: dict[tuple[str, str], int] = {}
    told = []
    for index, new in enumerate(marks):
        at, part = f"marks[{index}].", new.candidate_id
        check(draft.definition, new, at)
        _require_markable(draft, new, f"{at}candidate_id")
        if (earlier := first.setdefault((part, new.judge), index)) != index:
            raise Refusal.of(
                "MARKED_TWICE", f"{at}candidate_id", part=part, earlier=f"marks[{earlier}]"
            )
        told.append(record(draft, part, new, CHOICE_STATUS_ACTIVE))
    return told


def _require_markable(draft: Draft, new: requests.NewMark, field: str) -> None:
    """A failed run can show what went wrong, but it left no part to like or to accept."""
    status = candidates.status_of(draft, new.candidate_id, field)
    if status == CANDIDATE_STATUS_FAILED and draft.definition.traits:
        if _tells_liking(new):
            raise candidates.status_refusal(draft, new.candidate_id, "it takes only remarks", field)
    elif status in candidates.NEVER_MADE:
        raise candidates.status_refusal(draft, new.candidate_id, "it cannot be marked", field)


def _tells_liking(verdict: requests.Verdict) -> bool:
    return verdict.acceptable is not None or verdict.score is not None


def retract(draft: Draft, request: requests.RetractMark) -> RetractMarkResponse:
    withdraw(draft, request.mark_id, "mark_id")
    return RetractMarkResponse(mark=draft.marks.get(request.mark_id))


def withdraw(draft: Draft, mark_id: str, field: str) -> None:
    status = draft.marks.status(mark_id)
    if not status:
        raise Refusal.of("MARK_NOT_FOUND", field, id=mark_id)
    if status != CHOICE_STATUS_RETRACTED:
        draft.marks.edit(mark_id).status = CHOICE_STATUS_RETRACTED


def check(study: Study, verdict: requests.Verdict, at: str, *, counts: bool = True) -> None:
    """A mark that no longer counts may be from before the scale or the traits changed."""
    if not (_tells_liking(verdict) or verdict.remarks):
        raise invalid(f"{at}acceptable", "a mark needs acceptable, a score or a remark")
    if counts and verdict.remarks:
        traits.check_remarks(study, verdict.remarks, f"{at}remarks")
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
            remarks=verdict.remarks,
            judge=verdict.judge,
            note=verdict.note,
            status=status,
            create_time=draft.now,
            source_id=source_id,
        )
    )
