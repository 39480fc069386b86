"""Parts: recording them, and what their statuses allow."""

from collections.abc import Mapping, Sequence

from choicebo.v1.candidate_pb2 import (
    CANDIDATE_ROLE_CHALLENGER,
    CANDIDATE_ROLE_CONTROL,
    CANDIDATE_STATUS_ABANDONED,
    CANDIDATE_STATUS_FAILED,
    CANDIDATE_STATUS_MADE,
    CANDIDATE_STATUS_PENDING,
    Candidate,
    CandidateRole,
    CandidateStatus,
    Pairing,
)
from choicebo.v1.study_pb2 import Study
from choicebo_engine.space import Settings, Space
from choicebo_server import conversion
from choicebo_server.errors import Refusal
from choicebo_server.log.draft import Draft
from choicebo_server.log.events import new_id
from choicebo_server.log.versions import present_pairing
from choicebo_server.rules import labels, requests
from choicebo_server.rules.fields import invalid

NEVER_MADE = (CANDIDATE_STATUS_FAILED, CANDIDATE_STATUS_ABANDONED)
SHOWABLE = (CANDIDATE_STATUS_PENDING, CANDIDATE_STATUS_MADE)
PAIR = {CANDIDATE_ROLE_CHALLENGER, CANDIDATE_ROLE_CONTROL}
UNPAIRED = "a challenger and its control must follow each other"


def add(draft: Draft, space: Space, new: requests.NewCandidate, at: str) -> Candidate:
    """`at` is what the paths of `new`'s fields begin with."""
    settings = checked_settings(draft.definition, space, new, at)
    candidate = add_pending(draft, settings, new.batch, new.role)
    if new.proposed_settings and (proposed := _proposed(space, new, at)) != settings:
        candidate.proposed_settings.CopyFrom(conversion.struct(proposed))
    candidate.status = new.status or CANDIDATE_STATUS_MADE
    candidate.note = new.note
    candidate.source_id = new.source_id
    if new.role:
        candidate.pairing.CopyFrom(_pairing(draft.definition, space, new.pairing, at))
    elif new.pairing:
        raise invalid(f"{at}pairing", "goes only with a role")
    measure(candidate, new.measurements)
    return candidate


def add_pending(
    draft: Draft, settings: Settings, batch: str, role: CandidateRole.ValueType
) -> Candidate:
    return draft.candidates.add(
        Candidate(
            id=new_id("p"),
            label=labels.next_label(draft, is_blind=bool(role)),
            role=role,
            settings=conversion.struct(settings),
            status=CANDIDATE_STATUS_PENDING,
            create_time=draft.now,
            batch=batch,
        )
    )


def unpaired(roles: Sequence[int]) -> int | None:
    """The first position whose role lacks its partner. The engine pairs roles in their order.

    Parts without a role may stand between, as the runs of a long move do.
    """
    positions = [position for position, role in enumerate(roles) if role]
    for first in range(0, len(positions), 2):
        if {roles[position] for position in positions[first : first + 2]} != PAIR:
            return positions[first]
    return None


def checked_settings(study: Study, space: Space, new: requests.NewCandidate, at: str) -> Settings:
    check_measurements(study, new.measurements, at)
    with conversion.settings_faults(f"{at}settings"):
        settings = space.clean(new.settings)
    if new.proposed_settings:
        _proposed(space, new, at)
    return settings


def mark_made(draft: Draft, candidate_id: str) -> None:
    if draft.candidates.status(candidate_id) == CANDIDATE_STATUS_PENDING:
        draft.candidates.edit(candidate_id).status = CANDIDATE_STATUS_MADE


def held_as(draft: Draft, name: str) -> str | None:
    """The id of the stored candidate that has `name` as its id or its source id."""
    return name if name in draft.state.candidates else draft.state.candidate_sources.get(name)


def status_of(draft: Draft, candidate_id: str, field: str) -> int:
    if status := draft.candidates.status(candidate_id):
        return status
    raise not_found(candidate_id, field)


def not_found(candidate_id: str, field: str) -> Refusal:
    return Refusal.of("CANDIDATE_NOT_FOUND", field, part=candidate_id)


def status_refusal(draft: Draft, candidate_id: str, consequence: str, field: str) -> Refusal:
    candidate = draft.candidates.get(candidate_id)
    status = CandidateStatus.Name(candidate.status).removeprefix("CANDIDATE_STATUS_").lower()
    return Refusal.of(
        "NEVER_MADE", field, label=candidate.label, status=status, consequence=consequence
    )


def check_measurements(study: Study, measurements: Mapping[str, float], at: str) -> None:
    for name in measurements:
        check_gauge(study, name, f"{at}measurements.{name}")


def check_gauge(study: Study, name: str, field: str) -> None:
    gauges = [objective.name for objective in study.objectives if not objective.formula]
    if name in gauges:
        return
    if any(objective.name == name for objective in study.objectives):
        raise invalid(field, "is a formula of the settings, so it takes no readings")
    known = f"it measures {', '.join(gauges)}" if gauges else "it measures nothing"
    raise invalid(field, f"is no gauge of the study; {known}")


def measure(candidate: Candidate, measurements: Mapping[str, float]) -> None:
    candidate.measurements.update(measurements)
    if measurements and candidate.status == CANDIDATE_STATUS_PENDING:
        candidate.status = CANDIDATE_STATUS_MADE


def _pairing(study: Study, space: Space, given: requests.Pairing | None, at: str) -> Pairing:
    if given is None:
        return present_pairing(study, judges=study.options.judges_per_comparison)
    with conversion.settings_faults(f"{at}pairing.context"):
        context = space.clean_context(given.context, complete=False)
    stated = given.model_dump(exclude={"context"}, exclude_none=True)
    return Pairing(context=conversion.struct(context) if context else None, **stated)


def _proposed(space: Space, new: requests.NewCandidate, at: str) -> Settings:
    with conversion.settings_faults(f"{at}proposed_settings"):
        return space.clean({**new.settings, **new.proposed_settings})
