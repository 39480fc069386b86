"""Recording what the service did not propose: parts, and whole histories."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from choicebo.v1 import candidate_pb2, choice_pb2
from choicebo.v1.choice_pb2 import (
    CHOICE_STATUS_ACTIVE,
    CHOICE_STATUS_RETRACTED,
    CHOICE_STATUS_SKIPPED,
)
from choicebo.v1.service_pb2 import (
    AddCandidatesResponse,
    CreateStudyResponse,
    ImportHistoryResponse,
)
from choicebo.v1.study_pb2 import Study
from choicebo_engine.space import Space
from choicebo_server import conversion
from choicebo_server.answers import Answer, check_shown
from choicebo_server.errors import Refusal
from choicebo_server.log.draft import Draft
from choicebo_server.rules import (
    batches,
    candidates,
    choices,
    comparisons,
    marks,
    pairs,
    requests,
    studies,
)
from choicebo_server.rules.fields import invalid

# A spreadsheet saves a number as it shows it, with as few as six digits.
SAME_SETTING_TOLERANCE = 1e-5


def create_with_history(
    draft: Draft, request: requests.CreateStudy, **rest: Any
) -> CreateStudyResponse:
    studies.create(draft, request, **rest)
    if request.history:
        try:
            import_all(draft, request.history)
        except Refusal as refusal:
            field = f"history.{refusal.field}".removesuffix(".")
            raise refusal.at(field) from None
    return CreateStudyResponse(study=draft.study())


def add_all(draft: Draft, request: requests.AddCandidates) -> AddCandidatesResponse:
    space = conversion.space(draft.definition)
    sources: set[str] = set()
    added = []
    for index, new in enumerate(request.candidates):
        at = f"candidates[{index}]."
        if new.source_id in sources or candidates.held_as(draft, new.source_id):
            raise invalid(f"{at}source_id", f"another part is called {new.source_id!r}")
        if new.source_id:
            sources.add(new.source_id)
        batches.checked(draft.state, new.batch, f"{at}batch")
        added.append(candidates.add(draft, space, new, at))
    pairs.settle_all(draft, pairs.open_all(draft, dict(enumerate(added))))
    if request.as_reference:
        studies.set_reference(draft, added[0].id, "as_reference")
    return AddCandidatesResponse(candidates=added)


def import_all(draft: Draft, request: requests.ImportHistory) -> ImportHistoryResponse:
    _check_sources("candidates", [new.source_id for new in request.candidates])
    _check_sources("choices", [past.source_id for past in request.choices])
    _check_sources("marks", [past.source_id for past in request.marks])
    space = conversion.space(draft.definition)
    added, held_batches = {}, dict[str, str]()
    for index, new in enumerate(request.candidates):
        at = f"candidates[{index}]."
        if held := candidates.held_as(draft, new.source_id):
            _require_same_part(draft, space, held, new, at)
            if batch := draft.candidates.get(held).batch:
                held_batches.setdefault(new.batch, batch)
        else:
            added[index] = candidates.add(draft, space, new, at)
    batches.renumber(enumerate(added.values(), len(draft.candidates) - len(added)), held_batches)
    opened = pairs.open_all(draft, added)
    ids = {part.source_id: part.id for part in added.values()}
    if request.reference and all(new.source_id != request.reference for new in request.candidates):
        raise invalid("reference", f"{request.reference!r} is the source_id of no part")
    if request.reference in ids and not draft.definition.reference_id:
        studies.set_reference(draft, ids[request.reference], "reference")
    for index, past in enumerate(request.choices):
        _import_choice(draft, past, ids, f"choices[{index}].")
    for index, mark in enumerate(request.marks):
        _import_mark(draft, mark, ids, f"marks[{index}].")
    pairs.settle_all(draft, opened)
    if request.layout is not None:
        studies.set_layout(draft, request.layout)
    return ImportHistoryResponse(
        added_candidates=len(added),
        added_choices=len(draft.choices) - len(draft.state.choices),
        added_marks=len(draft.marks) - len(draft.state.marks),
    )


def same_setting(held: object, given: float | str) -> bool:
    if isinstance(held, float) and not isinstance(given, str):
        return math.isclose(held, given, rel_tol=SAME_SETTING_TOLERANCE)
    return held == given


def candidate_check(study: Study) -> Callable[[candidate_pb2.NewCandidate], None]:
    """Checks one candidate as an import would, for a caller that lists every fault in a file."""
    space = conversion.space(study)

    def check(candidate: candidate_pb2.NewCandidate) -> None:
        candidates.checked_settings(study, space, requests.NewCandidate.parse(candidate), "")

    return check


def check_choice(choice: choice_pb2.PastChoice) -> None:
    """Checks one choice as an import would, but not whether its parts exist."""
    _checked_answer(requests.PastChoice.parse(choice), "")


def check_mark(study: Study, mark: choice_pb2.PastMark) -> None:
    """Checks one mark as an import would, but not whether its part exists."""
    _check_mark(study, requests.PastMark.parse(mark), "")


def same_verdict(
    held: choice_pb2.Mark,
    acceptable: bool | None = None,
    score: float | None = None,
    remarks: Mapping[str, int] | None = None,
) -> bool:
    held_acceptable = held.acceptable if held.HasField("acceptable") else None
    held_score = held.score if held.HasField("score") else None
    same_score = held_score is None if score is None else same_setting(held_score, score)
    return (
        same_score and held_acceptable == acceptable and dict(held.remarks) == dict(remarks or {})
    )


def _check_sources(field: str, source_ids: Sequence[str]) -> None:
    first: dict[str, int] = {}
    for index, source_id in enumerate(source_ids):
        if not source_id:
            raise invalid(f"{field}[{index}].source_id", "is required")
        if first.setdefault(source_id, index) != index:
            message = f"{source_id!r} is already that of {field}[{first[source_id]}]"
            raise invalid(f"{field}[{index}].source_id", message)


def _require_same_part(
    draft: Draft, space: Space, held_id: str, new: requests.NewCandidate, at: str
) -> None:
    held = draft.candidates.get(held_id)
    settings, proposed = map(conversion.settings, (held.settings, held.proposed_settings))
    for name, given in candidates.checked_settings(draft.definition, space, new, at).items():
        if not any(same_setting(each.get(name), given) for each in (settings, proposed)):
            value = repr(settings[name]) if name in settings else "absent"
            message = (
                f"{new.source_id!r} belongs to part {held.label}, whose {name} is "
                f"{value} and not {given!r}; give this part an id of its own"
            )
            raise invalid(f"{at}source_id", message)


def _checked_answer(past: requests.PastChoice, at: str) -> Answer:
    answer = Answer.from_import(past)
    retracted_skip = past.status == CHOICE_STATUS_RETRACTED and not answer.named
    skip = past.status == CHOICE_STATUS_SKIPPED or retracted_skip
    answer.check(
        skip=skip, shown_field=f"{at}shown", chosen_field=f"{at}chosen", ranked_field=f"{at}ranked"
    )
    return answer


def _id_of(draft: Draft, name: str, added: Mapping[str, str], field: str) -> str:
    if candidate_id := added.get(name) or candidates.held_as(draft, name):
        return candidate_id
    raise candidates.not_found(name, field)


def _import_choice(
    draft: Draft, past: requests.PastChoice, added: Mapping[str, str], at: str
) -> None:
    """Unlike a Tell, it may show a part that was found to have failed afterwards."""
    answer = _checked_answer(past, at).renamed(
        lambda name: _id_of(draft, name, added, f"{at}shown")
    )
    check_shown(answer.shown, f"{at}shown")  # an id and a source id may name one part
    held_id = draft.state.choice_sources.get(past.source_id, past.source_id)
    if held_id not in draft.state.choices:
        status = past.status or CHOICE_STATUS_ACTIVE
        pair = pairs.comparison_of(draft, answer.shown)
        choices.record(draft, answer, past, status, comparison_id=pair, source_id=past.source_id)
        if pair:
            comparisons.settle(draft, pair)
    elif not answer.same_as(Answer.from_record(draft.choices.get(held_id))):
        message = (
            f"{past.source_id!r} belongs to a choice with other parts shown, chosen or ranked; "
            "give this choice an id of its own"
        )
        raise invalid(f"{at}source_id", message)


def _check_mark(study: Study, past: requests.PastMark, at: str) -> None:
    if past.status == CHOICE_STATUS_SKIPPED:
        raise invalid(f"{at}status", "a mark is active or retracted")
    marks.check(study, past, at, counts=past.status != CHOICE_STATUS_RETRACTED)


def _import_mark(draft: Draft, past: requests.PastMark, added: Mapping[str, str], at: str) -> None:
    """Like a past choice, it may be of a part that was found to have failed afterwards."""
    part = _id_of(draft, past.candidate, added, f"{at}candidate")
    held_id = draft.state.mark_sources.get(past.source_id, past.source_id)
    if held_id not in draft.state.marks:
        _check_mark(draft.definition, past, at)
        status = past.status or CHOICE_STATUS_ACTIVE
        mark = marks.record(draft, part, past, status, source_id=past.source_id)
        if part in draft.state.candidates:  # a pair that comes with the import is in the past
            pairs.require_answered(draft, mark, f"{at}remarks")
        return
    held = draft.marks.get(held_id)
    if held.candidate_id != part or not same_verdict(
        held, past.acceptable, past.score, past.remarks
    ):
        message = (
            f"{past.source_id!r} belongs to a mark of another part or with another verdict; "
            "give this mark an id of its own"
        )
        raise invalid(f"{at}source_id", message)
