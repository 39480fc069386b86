"""Recording what the engine proposed, in a study that may have moved on during the fit."""

from collections.abc import Iterable
from itertools import zip_longest

from choicebo.v1.candidate_pb2 import CANDIDATE_STATUS_ABANDONED, Candidate
from choicebo.v1.choice_pb2 import COMPARISON_STATUS_CLOSED
from choicebo.v1.service_pb2 import AskResponse
from choicebo.v1.study_pb2 import Study
from choicebo_engine.results import Proposal
from choicebo_engine.study import Role
from choicebo_server import conversion, limits
from choicebo_server.errors import Reason, Refusal
from choicebo_server.log.draft import Draft, study_full
from choicebo_server.log.state import Snapshot, State, unnamed_batch
from choicebo_server.rules import candidates, comparisons, requests


class Outdated(Exception):
    """A write during the fit made the proposal invalid."""


def require_room(snapshot: Snapshot, request: requests.Ask) -> None:
    """Refuse before the fit what `record` would refuse after it."""
    count = 1 if request.count is None else request.count
    if request.confirm and count > limits.MAX_CONFIRM_PAIRS:
        message = f"must be at most {limits.MAX_CONFIRM_PAIRS} pairs"
        raise Refusal(Reason.LIMIT_EXCEEDED, message, "count")
    if snapshot.parts + count * (2 if request.confirm else 1) > limits.MAX_CANDIDATES:
        raise study_full(limits.MAX_CANDIDATES, "parts")
    if len(snapshot.comparisons) >= limits.MAX_COMPARISONS:
        raise study_full(limits.MAX_COMPARISONS, "comparisons")


def record(
    draft: Draft, snapshot: Snapshot, proposal: Proposal, *, batch: str, allow_lost_parts: bool
) -> AskResponse:
    """Choices stored during the fit change nothing: the Ask counts as the earlier call.

    With `allow_lost_parts`, a comparison that lost a part goes on without it, so that a stream of
    reports cannot make the Ask fit for ever.
    """
    state = draft.state
    if (
        state.definition.etag != snapshot.definition.etag
        or state.last_ask_id != snapshot.last_ask_id
        or _move_starts(state) != _move_starts(snapshot)
    ):
        raise Outdated
    if not (proposal.roles or proposal.held):  # those repeat their recipes on purpose
        for position in range(snapshot.parts, len(state.candidates)):
            if conversion.settings(state.candidates[position].settings) in proposal.settings:
                raise Outdated

    batch, new = batch or unnamed_batch(len(draft.candidates)), list[Candidate]()
    apart = bool(proposal.roles) and _differ_per_batch(draft.definition, proposal)
    for settings, role in zip_longest(proposal.settings, proposal.roles):
        own = unnamed_batch(len(draft.candidates)) if apart else batch
        part = candidates.add_pending(draft, settings, own, conversion.ROLES[role or Role.SEARCH])
        if part.role and proposal.terms:
            judges = draft.definition.options.judges_per_comparison
            part.pairing.CopyFrom(conversion.pairing(proposal.terms, judges))
        part.held = len(new) >= len(proposal.settings) - proposal.held
        new.append(part)
    old = len(snapshot.candidates)

    def ids(positions: Iterable[int]) -> list[str]:
        return [snapshot.candidates[at].id if at < old else new[at - old].id for at in positions]

    waiting = {frozenset(shown): key for key, shown in state.open_sets.items()}
    asked = []
    for positions in proposal.comparisons:
        shown = comparisons.showable(draft, ids(positions))
        if len(shown) < len(positions) and not allow_lost_parts:
            raise Outdated
        if len(shown) >= 2 and frozenset(shown) not in waiting:
            asked.append(comparisons.add(draft, shown))
            waiting[frozenset(shown)] = asked[-1].id
    for place, positions in enumerate(proposal.order, start=1):
        key = waiting.get(frozenset(ids(positions)))
        if key and draft.comparisons.get(key).place != place:
            draft.comparisons.edit(key).place = place
    for positions in proposal.stale:
        if key := waiting.get(frozenset(ids(positions))):
            draft.comparisons.edit(key).status = COMPARISON_STATUS_CLOSED

    if proposal.checkpoint and state.last_voiding_id == snapshot.last_voiding_id:
        draft.keep_checkpoint(proposal.checkpoint)
    return AskResponse(
        candidates=new, comparisons=asked, exhausted=proposal.exhausted, held=proposal.held
    )


def _differ_per_batch(definition: Study, proposal: Proposal) -> bool:
    """Then each part of a blind test is a batch, or all its pairs would share two batches' luck."""
    names = (parameter.name for parameter in definition.parameters if parameter.per_batch)
    return any(len({run[name] for run in proposal.settings if name in run}) > 1 for name in names)


def _move_starts(study: State | Snapshot) -> object:
    """The settings that a largest move may start from: the last run's and the reference's."""
    if not any(parameter.HasField("max_move") for parameter in study.definition.parameters):
        return None
    parts, reference_id = study.candidates, study.definition.reference_id
    newest_first = (parts[at] for at in reversed(range(len(parts))))
    last = next((p.settings for p in newest_first if p.status != CANDIDATE_STATUS_ABANDONED), None)
    return last, reference_id and parts.get(reference_id).settings
