"""The requests of `service.proto`, field by field.

A field without a default is required. The name of a `Write` class is part of the digests in
stored logs, so it must not change. A test holds each class to the fields of its message.
"""

# ruff: noqa: RUF012 (pydantic copies a mutable default)

from typing import Annotated, Any, get_args

from pydantic import Field

from choicebo.v1.candidate_pb2 import CandidateRole, CandidateStatus, PairFate
from choicebo.v1.choice_pb2 import ChoiceStatus, ComparisonStatus
from choicebo_engine.observations import MAX_TRAITS
from choicebo_engine.options import MAX_SET_SIZE
from choicebo_engine.pairs import Kind
from choicebo_server import limits
from choicebo_server.rules.fields import (
    Batch,
    Checked,
    Id,
    Label,
    Layout,
    Measurements,
    Name,
    Note,
    Number,
    Settings,
    StudyName,
    Write,
    at_most,
    by_name,
    capped,
    named,
    one_of,
)
from choicebo_server.rules.study_fields import Catalogue, Study

MAX_PAGE_TOKEN_LENGTH = 256
MAX_MASK_PATHS = 32

Ids = Annotated[list[Id], at_most(MAX_SET_SIZE)]
PageToken = Annotated[str, Field(max_length=MAX_PAGE_TOKEN_LENGTH)]
# `Any`, because the generated stubs type an enum's numbers as a class of their own.
AnyCandidateStatus = Annotated[Any, one_of(CandidateStatus)]
AnyChoiceStatus = Annotated[Any, one_of(ChoiceStatus)]


class Pairing(Checked):
    test: Annotated[Label, named(get_args(Kind))]
    margin: Annotated[Number, Field(gt=0, lt=0.5)]
    context: Settings = {}
    judge: Label | None = None
    least_pleased: bool = False
    judges: Annotated[int, Field(ge=1, le=limits.MAX_JUDGES_PER_COMPARISON)] = 1
    fate: Annotated[Any, one_of(PairFate)] = 0


class NewCandidate(Checked):
    settings: Settings
    status: AnyCandidateStatus = 0
    measurements: Measurements = {}
    note: Note = ""
    source_id: Id = ""
    role: Annotated[Any, one_of(CandidateRole)] = 0
    proposed_settings: Settings = {}
    batch: Batch = ""
    pairing: Pairing | None = None


class FieldMask(Checked):
    paths: Annotated[list[Label], at_most(MAX_MASK_PATHS)] = []


class UpdateStudy(Write):
    study: Study
    update_mask: FieldMask
    catalogue: Catalogue | None = None
    earlier_settings: Settings = {}


class DeleteStudy(Write):
    study: StudyName
    etag: Id = ""


class Ask(Write):
    study: StudyName
    count: Annotated[int, Field(ge=0), capped(limits.MAX_ASK_COUNT)] | None = None
    context: Settings = {}
    confirm: bool = False
    judge: Label | None = None
    least_pleased: bool = False
    batch: Batch = ""


class Tier(Checked):
    ids: Ids = []


Tiers = Annotated[list[Tier], at_most(MAX_SET_SIZE)]


class NewChoice(Checked):
    comparison_id: Id = ""
    shown_ids: Ids = []
    chosen_ids: Ids = []
    judge: Label = ""
    note: Note = ""
    skip: bool = False
    ranked: Tiers = []
    by_marks: bool = False


class Verdict(Checked):
    """What a new mark and a past one share."""

    acceptable: bool | None = None
    score: Number | None = None
    remarks: Annotated[dict[str, int], by_name(MAX_TRAITS)] = {}
    judge: Label = ""
    note: Note = ""


class NewMark(Verdict):
    candidate_id: Id


class Report(Checked):
    candidate_id: Id
    status: AnyCandidateStatus = 0
    measurements: Measurements = {}
    note: Note | None = None
    settings: Settings = {}
    removed_measurements: Annotated[list[Name], at_most(limits.MAX_OBJECTIVES)] = []
    batch: Batch | None = None


class Tell(Write):
    study: StudyName
    choices: Annotated[list[NewChoice], at_most(limits.MAX_BATCH)] = []
    reports: Annotated[list[Report], at_most(limits.MAX_BATCH)] = []
    marks: Annotated[list[NewMark], at_most(limits.MAX_BATCH)] = []
    retracted_ids: Annotated[list[Id], at_most(limits.MAX_BATCH)] = []
    reference_id: Id | None = None


class AddCandidates(Write):
    study: StudyName
    candidates: Annotated[list[NewCandidate], at_most(limits.MAX_BATCH)]
    as_reference: bool = False


class PastChoice(Checked):
    source_id: Id
    shown: Ids = []
    chosen: Ids = []
    judge: Label = ""
    note: Note = ""
    status: AnyChoiceStatus = 0
    ranked: Tiers = []
    by_marks: bool = False


class PastMark(Verdict):
    source_id: Id
    candidate: Id
    status: AnyChoiceStatus = 0


class ImportHistory(Write):
    study: StudyName
    candidates: Annotated[list[NewCandidate], at_most(limits.MAX_CANDIDATES)] = []
    choices: Annotated[list[PastChoice], at_most(limits.MAX_CHOICES)] = []
    marks: Annotated[list[PastMark], at_most(limits.MAX_MARKS)] = []
    reference: Id = ""
    layout: Layout | None = None


class FirstHistory(ImportHistory):
    study: Label = ""


class CreateStudy(Write):
    study: Study
    reference: NewCandidate | None = None
    catalogue: Catalogue | None = None
    history: FirstHistory | None = None


class RetractChoice(Write):
    study: StudyName
    choice_id: Id


class RetractMark(Write):
    study: StudyName
    mark_id: Id


class AttachPhoto(Write):
    study: StudyName
    candidate_id: Id
    image: Annotated[bytes, Field(max_length=limits.MAX_PHOTO_BYTES)] = b""
    remove: bool = False


class Read(Checked):
    study: StudyName


class GetPhoto(Read):
    candidate_id: Id


class GetCatalogue(Read):
    page_token: PageToken = ""


class Paged(Checked):
    page_size: Annotated[int, Field(ge=0)] = 0
    page_token: PageToken = ""


class ListCandidates(Paged, Read):
    status: AnyCandidateStatus = 0
    ids: Annotated[list[Id], at_most(limits.MAX_CANDIDATES)] = []


class ListComparisons(Paged, Read):
    status: Annotated[int, one_of(ComparisonStatus)] = 0
    for_judge: Label | None = None


class ListChoices(Paged, Read):
    status: AnyChoiceStatus = 0


class ListMarks(Paged, Read):
    status: AnyChoiceStatus = 0


class Conclude(Read):
    context: Settings = {}
    judge: Label | None = None
    least_pleased: bool = False


class Watch(Read):
    context: Settings = {}


class Recommend(Read):
    context: Settings = {}
    limit: Annotated[int, Field(ge=1), capped(limits.MAX_RECOMMENDATIONS)] | None = None
    judge: Label | None = None


class SettingsSet(Checked):
    settings: Annotated[list[Settings], at_most(MAX_SET_SIZE)]


class Predict(Read):
    sets: Annotated[list[SettingsSet], at_most(limits.MAX_PREDICT_SETS)]
    judge: Label | None = None
