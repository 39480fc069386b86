"""Filters and pages. A token holds a place, so writes between pages skip and repeat nothing."""

import base64
import bisect
import zlib
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from google.protobuf.message import Message

from choicebo.v1.candidate_pb2 import Candidate
from choicebo.v1.choice_pb2 import CHOICE_STATUS_RETRACTED, COMPARISON_STATUS_OPEN, Comparison
from choicebo.v1.service_pb2 import (
    ListCandidatesResponse,
    ListChoicesResponse,
    ListComparisonsResponse,
    ListMarksResponse,
    ListStudiesResponse,
)
from choicebo.v1.study_pb2 import Study
from choicebo_server import limits
from choicebo_server.errors import Reason, Refusal
from choicebo_server.log.state import State
from choicebo_server.log.table import R, Table
from choicebo_server.rules import requests
from choicebo_server.rules.fields import invalid

M = TypeVar("M", bound=Message)

UNREADABLE = (Reason.STUDY_DAMAGED, Reason.NEWER_FORMAT)


def studies(
    names: Sequence[str], request: requests.Paged, load: Callable[[str], Study | None]
) -> ListStudiesResponse:
    start = bisect.bisect_right(names, place(request))
    reply = ListStudiesResponse()
    room = limits.MAX_REPLY_BYTES
    end = start
    for name in names[start : start + _page_size(request)]:
        try:
            study = load(name)
        except Refusal as refusal:
            if refusal.reason not in UNREADABLE:
                raise
            reply.unreadable.append(name)
        else:
            if study is not None:  # unless it was deleted a moment ago
                room -= study.ByteSize()
                if room < 0 and reply.studies:
                    break
                reply.studies.append(study)
        end += 1
    if end < len(names):
        reply.next_page_token = token(request, names[end - 1])
    return reply


def candidates(
    state: State, request: requests.ListCandidates, *, blind: bool
) -> ListCandidatesResponse:
    table = state.candidates
    positions = table.positions(request.status)
    if request.ids:
        wanted = {table.position(part) for part in request.ids if part in table}
        positions = [at for at in positions if at in wanted]
    rows: Table[Candidate] | dict[int, Candidate] = table
    if blind:  # the run before a blind part tells where it lies, so they stand in order of code
        rows = {at: table[at] for at in positions}
        coded = [at for at in positions if rows[at].role]
        by_code = sorted((rows[at] for at in coded), key=lambda part: part.label)
        rows.update(zip(coded, by_code, strict=True))
    page, more = _page(rows, positions, request)
    return ListCandidatesResponse(candidates=page, next_page_token=more, total_size=len(positions))


def comparisons(state: State, request: requests.ListComparisons) -> ListComparisonsResponse:
    table = state.comparisons
    positions = table.positions(request.status)
    if (judge := request.for_judge) is not None:
        judge = state.judges.spelling(judge) or judge
        positions = [at for at in positions if not _has_responded(state, table[at].id, judge)]
    rows: Table[Comparison] | dict[int, Comparison] = table
    if request.status == COMPARISON_STATUS_OPEN:  # by place, and within a place by position
        rows = {table[at].place * limits.MAX_COMPARISONS + at: table[at] for at in positions}
        positions = sorted(rows)
    page, more = _page(rows, positions, request)
    if judge is not None and state.judges.seat(judge) % 2:  # so that the serving order is balanced
        for each in page:
            if state.pairs.get(each.candidate_ids[0]) == each.id:
                each.candidate_ids.reverse()
                each.labels.reverse()
    return ListComparisonsResponse(
        comparisons=page, next_page_token=more, total_size=len(positions)
    )


def choices(state: State, request: requests.ListChoices) -> ListChoicesResponse:
    positions = state.choices.positions(request.status)
    page, more = _page(state.choices, positions, request)
    return ListChoicesResponse(choices=page, next_page_token=more, total_size=len(positions))


def marks(state: State, request: requests.ListMarks) -> ListMarksResponse:
    positions = state.marks.positions(request.status)
    page, more = _page(state.marks, positions, request)
    return ListMarksResponse(marks=page, next_page_token=more, total_size=len(positions))


def within_reply_limit(messages: Iterable[M]) -> list[M]:
    """As many of the first messages as fit in one reply."""
    taken: list[M] = []
    room = limits.MAX_REPLY_BYTES
    for message in messages:
        room -= message.ByteSize()
        if room < 0 and taken:
            break
        taken.append(message)
    return taken


def token(request: requests.Paged | requests.GetCatalogue, last: str) -> str:
    """The last item of a page, with a checksum that ties it to its list and filter."""
    query = request.model_dump_json(exclude={"page_size", "page_token"}, exclude_defaults=True)
    checksum = zlib.crc32(f"{type(request).__name__}{query}{last}".encode())
    return base64.urlsafe_b64encode(f"{checksum:08x}{last}".encode()).decode()


def place(request: requests.Paged | requests.GetCatalogue) -> str:
    if not request.page_token:
        return ""
    try:
        last = base64.urlsafe_b64decode(request.page_token)[8:].decode()
    except ValueError:
        raise _bad_token() from None
    if token(request, last) != request.page_token:
        raise _bad_token()
    return last


def position(text: str) -> int:
    """The position that a token holds."""
    if not text.isdecimal():
        raise _bad_token()
    return int(text)


def _has_responded(state: State, comparison_id: str, judge: str) -> bool:
    responses = map(state.choices.get, state.responses.get(comparison_id, ()))
    return any(
        choice.judge == judge and choice.status != CHOICE_STATUS_RETRACTED for choice in responses
    )


def _page(
    table: Table[R] | dict[int, R], positions: Sequence[int], request: requests.Paged
) -> tuple[list[R], str]:
    last = place(request)
    start = bisect.bisect_right(positions, position(last) if last else -1)
    page = within_reply_limit(table[at] for at in positions[start : start + _page_size(request)])
    end = start + len(page)
    return page, token(request, str(positions[end - 1])) if end < len(positions) else ""


def _page_size(request: requests.Paged) -> int:
    return min(request.page_size or limits.DEFAULT_PAGE_SIZE, limits.MAX_PAGE_SIZE)


def _bad_token() -> Refusal:
    return invalid("page_token", "is not a token that this list returned with this filter")
