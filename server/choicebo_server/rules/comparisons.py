"""When a comparison is open, and what happens to one that loses a part."""

from collections.abc import Iterable, Sequence

from choicebo.v1.choice_pb2 import (
    CHOICE_STATUS_ACTIVE,
    CHOICE_STATUS_RETRACTED,
    COMPARISON_STATUS_ANSWERED,
    COMPARISON_STATUS_CLOSED,
    COMPARISON_STATUS_OPEN,
    COMPARISON_STATUS_SKIPPED,
    QUESTION_CHOOSE,
    QUESTION_RANK,
    Choice,
    Comparison,
)
from choicebo_server.log.draft import Draft
from choicebo_server.log.events import new_id
from choicebo_server.rules.candidates import SHOWABLE


def add(draft: Draft, candidate_ids: Sequence[str]) -> Comparison:
    """A search for one recipe and a confirmation both go by overall liking, so they ask to rank."""
    parts = [draft.candidates.get(candidate_id) for candidate_id in candidate_ids]
    rank = draft.definition.options.aim == "one" or all(part.role for part in parts)
    return draft.comparisons.add(
        Comparison(
            id=new_id("q"),
            candidate_ids=candidate_ids,
            labels=[part.label for part in parts],
            question=QUESTION_RANK if rank else QUESTION_CHOOSE,
            status=COMPARISON_STATUS_OPEN,
            create_time=draft.now,
        )
    )


def standing_responses(draft: Draft, comparison_id: str) -> list[Choice]:
    """The choices and skips that were not retracted: at most one for each judge."""
    return [
        choice
        for choice in draft.responses(comparison_id)
        if choice.status != CHOICE_STATUS_RETRACTED
    ]


def settle(draft: Draft, comparison_id: str, *, may_reopen: bool = False) -> None:
    """Give the comparison the status that its responses call for.

    Only a retraction reopens one, so asking for more judges leaves finished work finished.
    """
    was = draft.comparisons.status(comparison_id)
    if was == COMPARISON_STATUS_CLOSED:
        return
    responses = standing_responses(draft, comparison_id)
    too_few = len({choice.judge for choice in responses}) < _judges_wanted(draft, comparison_id)
    if too_few and (may_reopen or was == COMPARISON_STATUS_OPEN):
        status = COMPARISON_STATUS_OPEN
    elif any(choice.status == CHOICE_STATUS_ACTIVE for choice in responses):
        status = COMPARISON_STATUS_ANSWERED
    else:
        status = COMPARISON_STATUS_SKIPPED
    if status != was:
        draft.comparisons.edit(comparison_id).status = status


def _judges_wanted(draft: Draft, comparison_id: str) -> int:
    """A blind pair keeps its own number, or a lower one could close it while it is ahead."""
    part = draft.comparisons.get(comparison_id).candidate_ids[0]
    if draft.pairs.get(part) == comparison_id:
        return draft.candidates.get(part).pairing.judges
    return draft.definition.options.judges_per_comparison


def repair(draft: Draft, comparison_ids: Iterable[str]) -> list[Comparison]:
    """Close each that is open and has lost a part, and return those that take their place.

    None takes its place if the parts that are left already wait for a judge together, or if
    only one is left, as of a confirmation's pair.
    """
    replacements = []
    waiting = {
        frozenset(shown)
        for key, shown in draft.state.open_sets.items()
        if draft.comparisons.status(key) == COMPARISON_STATUS_OPEN
    }
    for comparison_id in comparison_ids:
        if draft.comparisons.status(comparison_id) != COMPARISON_STATUS_OPEN:
            continue
        shown = draft.comparisons.get(comparison_id).candidate_ids
        left = showable(draft, shown)
        if len(left) < len(shown):
            draft.comparisons.edit(comparison_id).status = COMPARISON_STATUS_CLOSED
            if len(left) >= 2 and frozenset(left) not in waiting:
                waiting.add(frozenset(left))
                replacements.append(add(draft, left))
                replacements[-1].place = draft.comparisons.get(comparison_id).place
    return replacements


def showable(draft: Draft, candidate_ids: Iterable[str]) -> list[str]:
    return [part for part in candidate_ids if draft.candidates.status(part) in SHOWABLE]
