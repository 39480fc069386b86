"""Blind pairs: their terms, their comparisons, and what a report can do to one."""

from collections.abc import Iterable, Mapping

from choicebo.v1.candidate_pb2 import (
    CANDIDATE_ROLE_CHALLENGER,
    CANDIDATE_STATUS_FAILED,
    PAIR_FATE_CLOSED,
    PAIR_FATE_FORFEITED,
    PAIR_FATE_SPOILT,
    Candidate,
)
from choicebo.v1.choice_pb2 import (
    CHOICE_STATUS_ACTIVE,
    COMPARISON_STATUS_CLOSED,
    COMPARISON_STATUS_OPEN,
    Mark,
)
from choicebo_server import conversion
from choicebo_server.errors import Refusal
from choicebo_server.log.draft import Draft
from choicebo_server.rules import candidates, comparisons
from choicebo_server.rules.fields import invalid


def open_all(draft: Draft, added: Mapping[int, Candidate]) -> list[str]:
    """Gives each pair among the parts its comparison. `added` goes by index in the request."""
    if (position := candidates.unpaired([part.role for part in added.values()])) is not None:
        raise invalid(f"candidates[{list(added)[position]}].role", candidates.UNPAIRED)
    blind = [part for part in added.values() if part.role]
    opened = []
    for pair in zip(blind[::2], blind[1::2], strict=True):
        # By their random codes, since the caller's order could tell which is which.
        ids = [part.id for part in sorted(pair, key=lambda part: part.label)]
        opened.append(comparisons.add(draft, ids).id)
        draft.pairs.update(dict.fromkeys(ids, opened[-1]))
    return opened


def settle_all(draft: Draft, comparison_ids: list[str]) -> None:
    """For new pairs, once the answers that came with them are stored."""
    for comparison_id in comparison_ids:
        comparison = draft.comparisons.edit(comparison_id)
        for part in map(draft.candidates.edit, comparison.candidate_ids):
            fix_fate(draft, part)
            if part.pairing.fate and comparison.status == COMPARISON_STATUS_OPEN:
                comparison.status = COMPARISON_STATUS_CLOSED


def comparison_of(draft: Draft, shown: Iterable[str]) -> str:
    """The id of the blind pair that these parts are, or the empty string."""
    first, *others = {draft.pairs.get(part, "") for part in shown}
    return "" if others else first


def require_answered(draft: Draft, mark: Mark, field: str) -> None:
    """Naming a part's faults can tell a judge which is today's, and so sway their answer."""
    comparison_id = draft.pairs.get(mark.candidate_id)
    if not (comparison_id and mark.remarks and mark.status == CHOICE_STATUS_ACTIVE):
        return
    both = [*map(draft.candidates.get, draft.comparisons.get(comparison_id).candidate_ids)]
    part = draft.candidates.get(mark.candidate_id)
    is_void = any(each.pairing.fate in (PAIR_FATE_SPOILT, PAIR_FATE_FORFEITED) for each in both)
    if is_void or part.status == CANDIDATE_STATUS_FAILED:
        return
    answers = (
        each for each in draft.responses(comparison_id) if each.status == CHOICE_STATUS_ACTIVE
    )
    if draft.judge(mark.judge) not in (draft.judge(answer.judge) for answer in answers):
        raise Refusal.of("PAIR_UNANSWERED", field, label=part.label)


def fix_fate(draft: Draft, part: Candidate) -> None:
    """News of a part can spoil or forfeit its pair only until someone has judged that.

    A failed control spoils it, since only a judge can give the challenger a win.
    """
    if not (comparison_id := draft.pairs.get(part.id)):
        return
    comparison = draft.comparisons.get(comparison_id)
    if any(draft.candidates.get(each).pairing.fate for each in comparison.candidate_ids):
        return
    is_unjudged = not any(choice.chosen_ids for choice in draft.responses(comparison_id))
    if is_unjudged and conversion.is_off_recipe(part, draft.definition):
        part.pairing.fate = PAIR_FATE_SPOILT
    elif is_unjudged and part.status in candidates.NEVER_MADE:
        is_its_own_fault = (part.role, part.status) == (
            CANDIDATE_ROLE_CHALLENGER,
            CANDIDATE_STATUS_FAILED,
        )
        part.pairing.fate = PAIR_FATE_FORFEITED if is_its_own_fault else PAIR_FATE_SPOILT
    elif part.status not in candidates.SHOWABLE and comparison.status == COMPARISON_STATUS_OPEN:
        part.pairing.fate = PAIR_FATE_CLOSED
