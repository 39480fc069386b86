"""Importing past parts and choices."""

from collections.abc import Callable, Sequence

from choicebo.v1 import candidate_pb2, choice_pb2
from choicebo.v1.choice_pb2 import (
    CHOICE_STATUS_ACTIVE,
    CHOICE_STATUS_RETRACTED,
    CHOICE_STATUS_SKIPPED,
    Choice,
)
from choicebo.v1.service_pb2 import ImportHistoryResponse
from choicebo.v1.study_pb2 import Study
from choicebo_server import conversion
from choicebo_server.log.draft import Draft
from choicebo_server.log.events import new_id
from choicebo_server.rules import candidates, choices, requests
from choicebo_server.rules.fields import invalid


def import_all(draft: Draft, request: requests.ImportHistory) -> ImportHistoryResponse:
    _check_sources("candidates", [new.source_id for new in request.candidates])
    _check_sources("choices", [past.source_id for past in request.choices])
    space = conversion.space(draft.definition)
    added = {
        new.source_id: candidates.add(draft, space, new, f"candidates[{index}].").id
        for index, new in enumerate(request.candidates)
        if not candidates.held_as(draft, new.source_id)
    }
    state = draft.state
    for index, past in enumerate(request.choices):
        if past.source_id not in state.choice_sources and past.source_id not in state.choices:
            _add_choice(draft, past, added, f"choices[{index}].")
    return ImportHistoryResponse(
        added_candidates=len(added), added_choices=len(draft.choices) - len(state.choices)
    )


def candidate_check(study: Study) -> Callable[[candidate_pb2.NewCandidate], None]:
    """Checks one candidate as an import would, for a caller that lists every fault in a file."""
    space = conversion.space(study)

    def check(candidate: candidate_pb2.NewCandidate) -> None:
        candidates.checked_settings(study, space, requests.NewCandidate.parse(candidate), "")

    return check


def check_choice(choice: choice_pb2.PastChoice) -> None:
    """Checks one choice as an import would, but not whether its parts exist."""
    _check_choice(requests.PastChoice.parse(choice), "")


def _check_sources(field: str, source_ids: Sequence[str]) -> None:
    first: dict[str, int] = {}
    for index, source_id in enumerate(source_ids):
        if not source_id:
            raise invalid(f"{field}[{index}].source_id", "is required")
        if first.setdefault(source_id, index) != index:
            message = f"{source_id!r} is already that of {field}[{first[source_id]}]"
            raise invalid(f"{field}[{index}].source_id", message)


def _check_choice(past: requests.PastChoice, at: str) -> None:
    retracted_skip = past.status == CHOICE_STATUS_RETRACTED and not past.chosen
    skip = past.status == CHOICE_STATUS_SKIPPED or retracted_skip
    choices.check_shown(past.shown, f"{at}shown")
    choices.check_chosen(past.shown, past.chosen, f"{at}chosen", skip=skip)


def _add_choice(draft: Draft, past: requests.PastChoice, added: dict[str, str], at: str) -> None:
    """Unlike a Tell, it may show a part that was found to have failed afterwards."""
    _check_choice(past, at)
    ids = {}
    for name in past.shown:
        candidate_id = added.get(name) or candidates.held_as(draft, name)
        if candidate_id is None:
            raise candidates.not_found(name, f"{at}shown")
        ids[name] = candidate_id
    shown = list(ids.values())
    choices.check_shown(shown, f"{at}shown")  # an id and a source id may name one part
    status = past.status or CHOICE_STATUS_ACTIVE
    if status == CHOICE_STATUS_ACTIVE:
        for part in shown:
            candidates.mark_made(draft, part)
    draft.add_choice(
        Choice(
            id=new_id("a"),
            shown_ids=shown,
            chosen_ids=[ids[name] for name in past.chosen],
            judge=past.judge,
            note=past.note,
            status=status,
            create_time=draft.now,
            source_id=past.source_id,
        )
    )
