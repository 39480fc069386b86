"""What became of a part: its status, its readings, its batch and the settings really run."""

from collections.abc import Container

from choicebo.v1.candidate_pb2 import (
    CANDIDATE_STATUS_DISCARDED,
    CANDIDATE_STATUS_PENDING,
    Candidate,
)
from choicebo_engine.space import Settings
from choicebo_server import conversion
from choicebo_server.errors import Refusal
from choicebo_server.log.draft import Draft
from choicebo_server.rules import batches, candidates, pairs, requests
from choicebo_server.rules.candidates import NEVER_MADE
from choicebo_server.rules.fields import invalid


def apply_all(
    draft: Draft, reports: list[requests.Report], judged: Container[str]
) -> list[Candidate]:
    """`judged` holds the parts that the same Tell has answers about."""
    space = conversion.space(draft.definition) if any(r.settings for r in reports) else None
    reported = []
    for index, report in enumerate(reports):
        at = f"reports[{index}]."
        _check(draft, report, at)
        part = draft.candidates.edit(report.candidate_id)
        if space and report.settings:
            with conversion.settings_faults(f"{at}settings"):
                # What was proposed comes back if a category is first changed and then put right.
                asked, held = map(conversion.settings, (part.proposed_settings, part.settings))
                run = space.clean({**asked, **held, **report.settings})
            _override(draft, part, run)
            candidates.mark_made(draft, part.id)
        if report.batch is not None:
            _move(draft, part, batches.checked(draft.state, report.batch, f"{at}batch"))
        part.status = report.status or part.status
        if report.note is not None:
            part.note = report.note
        for name in report.removed_measurements:
            part.measurements.pop(name, None)
        candidates.measure(part, report.measurements)
        if report.status == CANDIDATE_STATUS_PENDING:
            _require_unseen(draft, part, judged, f"{at}status")
        pairs.fix_fate(draft, part)
        reported.append(part)
    return reported


def _check(draft: Draft, report: requests.Report, at: str) -> None:
    part = report.candidate_id
    was = candidates.status_of(draft, part, f"{at}candidate_id")
    news = (report.status, report.measurements, report.removed_measurements, report.settings)
    if not any(news) and report.note is None and report.batch is None:
        message = "a report needs a status, readings, settings, a batch or a note"
        raise invalid(f"{at}status", message)
    if report.status == CANDIDATE_STATUS_DISCARDED and was in NEVER_MADE:
        # Discarded parts count as made, so the study would forget what went wrong.
        raise candidates.status_refusal(draft, part, "there is none to discard", f"{at}status")
    if report.status in NEVER_MADE and part == draft.definition.reference_id:
        raise Refusal.of("PART_IS_REFERENCE", f"{at}status")
    candidates.check_measurements(draft.definition, report.measurements, at)
    for index, name in enumerate(report.removed_measurements):
        field = f"{at}removed_measurements[{index}]"
        candidates.check_gauge(draft.definition, name, field)
        if name in report.measurements:
            raise invalid(field, f"{name!r} cannot be both given and removed")


def _override(draft: Draft, part: Candidate, run: Settings) -> None:
    settings = conversion.struct(run)
    if settings == part.settings:
        return
    if not part.HasField("proposed_settings"):
        part.proposed_settings.CopyFrom(part.settings)
    part.settings.CopyFrom(settings)
    if part.proposed_settings == settings:
        part.ClearField("proposed_settings")
    _void_fits(draft, part)


def _move(draft: Draft, part: Candidate, batch: str) -> None:
    batch = batch or draft.state.proposed.get(part.id, "")
    if batch != part.batch:
        part.batch = batch
        _void_fits(draft, part)


def _void_fits(draft: Draft, part: Candidate) -> None:
    """No fit has learnt from a part that was pending, so the usual change costs no cold fit."""
    if draft.state.candidates.status(part.id) != CANDIDATE_STATUS_PENDING:
        draft.void_checkpoint()


def _require_unseen(draft: Draft, part: Candidate, judged: Container[str], field: str) -> None:
    if part.measurements:
        raise Refusal.of("PENDING_WITH_READINGS", field, label=part.label)
    if part.id in judged or draft.state.answers_by_part[part.id]:
        raise Refusal.of("PENDING_WITH_ANSWERS", field, label=part.label)
