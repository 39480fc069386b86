"""Making a study and changing it. `definitions.py` has the checks that need no history."""

from functools import partial
from typing import Any

from google.protobuf.json_format import ParseDict

from choicebo.v1.choice_pb2 import CHOICE_STATUS_ACTIVE
from choicebo.v1.layout_pb2 import SheetLayout
from choicebo.v1.service_pb2 import UpdateStudyResponse
from choicebo.v1.study_pb2 import Study
from choicebo_engine.options import MODEL_OPTIONS
from choicebo_engine.space import SpaceError
from choicebo_server import conversion, limits
from choicebo_server.errors import Reason, Refusal
from choicebo_server.log.draft import Draft
from choicebo_server.log.events import new_id
from choicebo_server.rules import batches, candidates, comparisons, definitions, requests, traits
from choicebo_server.rules.definitions import Revision
from choicebo_server.rules.earlier import Reader
from choicebo_server.rules.fields import invalid
from choicebo_server.rules.unlocked import Unlocked


def create(
    draft: Draft,
    request: requests.CreateStudy,
    *,
    studies: int,
    unlocked: Unlocked[Revision],
    read: Reader,
) -> None:
    """`studies` is how many the store holds already."""
    if draft.definition.name:
        raise Refusal.of("STUDY_EXISTS", "study.name", study=request.study.name)
    if studies >= limits.MAX_STUDIES:
        raise Refusal(
            Reason.QUOTA_EXCEEDED, f"a store holds at most {limits.MAX_STUDIES:,} studies"
        )
    _adopt(draft, unlocked.result("", partial(definitions.first, request, read)))
    study = draft.definition
    study.create_time.CopyFrom(draft.now)
    _check_reference(draft, study.reference_id)
    if request.reference:
        study.reference_id = _add_reference(draft, request.reference)


def update(
    draft: Draft, request: requests.UpdateStudy, *, unlocked: Unlocked[Revision], read: Reader
) -> UpdateStudyResponse:
    old = draft.definition
    require_etag(old, request.study.etag, "study.etag")
    revise = partial(definitions.revised, old, draft.state.catalogue, request, read)
    revision = unlocked.result(old.etag, revise)
    new = revision.study
    _check_reference(draft, new.reference_id)
    if new.scale != old.scale:
        _check_scores_kept(draft, new)
    _check_readings_kept(draft, new)
    traits.check_kept(draft, new)
    _refit_settings(draft, revision)
    if new != old or revision.catalogue is not None:
        _adopt(draft, revision)
    if _model_inputs(new) != _model_inputs(old):
        draft.void_checkpoint()
    if new.options.judges_per_comparison < old.options.judges_per_comparison:
        for comparison_id in draft.state.open_sets:
            comparisons.settle(draft, comparison_id)
    return UpdateStudyResponse(study=draft.study())


def set_reference(draft: Draft, part: str, field: str) -> None:
    _check_reference(draft, part, field)
    _redefine(draft, draft.definition)
    draft.definition.reference_id = part


def set_layout(draft: Draft, given: dict[str, Any]) -> None:
    if (layout := ParseDict(given, SheetLayout())) != draft.definition.layout:
        _redefine(draft, draft.definition)
        draft.definition.layout.CopyFrom(layout)


def require_etag(study: Study, etag: str, field: str) -> None:
    if etag and etag != study.etag:
        message = "the study has changed since this etag was read; read it again"
        raise Refusal(Reason.ETAG_MISMATCH, message, field)


def _redefine(draft: Draft, study: Study) -> None:
    draft.definition = Study()
    draft.definition.CopyFrom(study)
    draft.definition.etag = new_id("v")


def _adopt(draft: Draft, revision: Revision) -> None:
    _redefine(draft, revision.study)
    if revision.catalogue is not None:
        draft.set_catalogue(revision.catalogue)
    for copy in revision.earlier:
        draft.add_earlier(copy)


def _refit_settings(draft: Draft, revision: Revision) -> None:
    """Gives each part exactly the settings that it has under the new definition."""
    if not definitions.changed_parameters(draft.definition, revision.study):
        return
    space = conversion.space(revision.study)
    for held in draft.state.candidates:
        values = {**revision.earlier_settings, **draft.state.dropped.get(held.id, {})}
        for field in ("settings", "proposed_settings"):
            if not held.HasField(field):
                continue
            values = {**values, **conversion.settings(getattr(held, field))}
            try:
                settings = conversion.struct(space.clean(values))
            except SpaceError as error:
                message = f"is missing: part {held.label} needs the value that it has had so far"
                raise invalid(f"earlier_settings.{error.field}", message) from None
            if settings != getattr(held, field):
                getattr(draft.candidates.edit(held.id), field).CopyFrom(settings)


def _model_inputs(study: Study) -> object:
    """What a checkpoint was fitted under."""
    options = [getattr(study.options, name) for name in MODEL_OPTIONS]
    lists = (
        list(study.parameters),
        list(study.objectives),
        list(study.traits),
        list(study.learn_from),
    )
    return lists, conversion.scale(study), options


def _add_reference(draft: Draft, new: requests.NewCandidate) -> str:
    if new.status in candidates.NEVER_MADE:
        raise invalid("reference.status", "a failed or abandoned run cannot be today's recipe")
    if new.role:
        raise invalid("reference.role", candidates.UNPAIRED)
    batches.checked(draft.state, new.batch, "reference.batch")
    return candidates.add(draft, conversion.space(draft.definition), new, "reference.").id


def _check_reference(draft: Draft, part: str, field: str = "study.reference_id") -> None:
    if part and candidates.status_of(draft, part, field) in candidates.NEVER_MADE:
        raise candidates.status_refusal(draft, part, "it cannot be today's recipe", field)


def _check_scores_kept(draft: Draft, study: Study) -> None:
    low, high = conversion.scale(study)
    for mark in draft.state.marks:
        counts = mark.status == CHOICE_STATUS_ACTIVE and mark.HasField("score")
        if counts and not low <= mark.score <= high:
            message = f"must hold the score {mark.score:g} of mark {mark.id}; or retract that first"
            raise invalid("study.scale", message)


def _check_readings_kept(draft: Draft, study: Study) -> None:
    measured = {each.name for each in draft.definition.objectives if not each.formula}
    for index, objective in enumerate(study.objectives):
        if objective.formula and objective.name in measured:
            for part in draft.state.candidates:
                if objective.name in part.measurements:
                    message = (
                        f"part {part.label} has a reading of {objective.name!r}; "
                        "remove the readings first, or give the formula another name"
                    )
                    raise invalid(f"study.objectives[{index}].formula", message)
