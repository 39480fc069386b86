"""The requests of `service.proto`, field by field.

A field without a default is required. The name of a `Write` class is part of the digests in
stored logs, so it must not change. A test holds each class to the fields of its message.
"""

# ruff: noqa: RUF012 (pydantic copies a mutable default)

from typing import Annotated, Any, get_args

from pydantic import AfterValidator, Field, create_model

from choicebo.v1.candidate_pb2 import CandidateRole, CandidateStatus, PairFate
from choicebo.v1.choice_pb2 import ChoiceStatus, ComparisonStatus
from choicebo.v1.study_pb2 import Goal
from choicebo_engine.observations import MAX_TRAITS
from choicebo_engine.options import ALLOWED, MAX_SET_SIZE, AtLeast, Between
from choicebo_engine.pairs import Kind
from choicebo_engine.space.formulas.parser import MAX_LENGTH
from choicebo_server import limits
from choicebo_server.rules.columns import CategoryColumn, NumberColumn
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
    Word,
    Write,
    at_most,
    by_name,
    capped,
    one_of,
)

MAX_PAGE_TOKEN_LENGTH = 256
MAX_MASK_PATHS = 32

Ids = Annotated[list[Id], at_most(MAX_SET_SIZE)]
PageToken = Annotated[str, Field(max_length=MAX_PAGE_TOKEN_LENGTH)]
Expression = Annotated[str, Field(max_length=MAX_LENGTH)]
# `Any`, because the generated stubs type an enum's numbers as a class of their own.
AnyCandidateStatus = Annotated[Any, one_of(CandidateStatus)]
AnyChoiceStatus = Annotated[Any, one_of(ChoiceStatus)]


def _named(names: tuple[object, ...]) -> AfterValidator:
    def check(name: str) -> str:
        if name not in names:
            raise ValueError(f"must be one of {', '.join(map(str, names))}, not {name!r}")
        return name

    return AfterValidator(check)


class FloatRange(Checked):
    low: Number = 0.0
    high: Number = 0.0
    step: Number | None = None
    log: bool = False


class IntRange(Checked):
    low: int = 0
    high: int = 0
    step: int | None = None
    log: bool = False


class Categories(Checked):
    values: Annotated[list[Name], at_most(limits.MAX_CATEGORIES)] = []
    withdrawn: Annotated[list[Name], at_most(limits.MAX_CATEGORIES)] = []


class Levels(Checked):
    values: Annotated[list[Number], at_most(limits.MAX_CATEGORIES)] = []
    withdrawn: Annotated[list[Number], at_most(limits.MAX_CATEGORIES)] = []
    log: bool = False


class CategoryValues(Checked):
    values: Annotated[list[Name], at_most(limits.MAX_CATEGORIES)] = []


class Parameter(Checked):
    name: Name
    float_range: FloatRange | None = None
    int_range: IntRange | None = None
    categories: Categories | None = None
    levels: Levels | None = None
    unit: Label = ""
    context: bool = False
    max_move: Number | None = None
    per_batch: bool = False
    only_if: Annotated[dict[str, CategoryValues], by_name(limits.MAX_PARAMETERS)] = {}


class LinearConstraint(Checked):
    coefficients: Annotated[dict[str, Number], by_name(limits.MAX_PARAMETERS)]
    at_least: Number | None = None
    at_most: Number | None = None
    equals: Number | None = None


class AtMost(Checked):
    count: int = 0
    parameters: Annotated[list[Name], at_most(limits.MAX_PARAMETERS)] = []


class Formula(Checked):
    expression: Expression
    at_least: Number | None = None
    at_most: Number | None = None


class Column(Checked):
    numbers: NumberColumn = b""
    categories: CategoryColumn = ((), b"")


class Catalogue(Checked):
    columns: Annotated[dict[str, Column], by_name(limits.MAX_PARAMETERS)]


class Objective(Checked):
    name: Name
    goal: Annotated[int, one_of(Goal)] = 0
    at_least: Number | None = None
    at_most: Number | None = None
    unit: Label = ""
    formula: Expression = ""
    target: Number | None = None


class Trait(Checked):
    name: Name
    too_little: Word = ""
    too_much: Word = ""
    rises_with: Annotated[list[Name], at_most(limits.MAX_PARAMETERS)] = []
    falls_with: Annotated[list[Name], at_most(limits.MAX_PARAMETERS)] = []


def _engine_option(name: str) -> Any:
    """The type of an option's field, from the values that the engine allows."""
    match allowed := ALLOWED[name]:
        case AtLeast(least):
            return Annotated[int, Field(ge=least, le=limits.OPTION_CEILINGS.get(name))]
        case Between(low, high):
            return Annotated[Number, Field(gt=low, lt=high)]
        case range():
            return Annotated[int, Field(ge=allowed[0], le=allowed[-1])]
        case (False, True):
            return bool
        case _:
            return Annotated[Label, _named(allowed)]


_ENGINE_OPTIONS: dict[str, Any] = {name: (_engine_option(name) | None, None) for name in ALLOWED}
_EngineOptions: Any = create_model("EngineOptions", __base__=Checked, **_ENGINE_OPTIONS)


class Options(_EngineOptions):  # type: ignore[misc]
    """The engine's options, and those that only the server reads."""

    seed: int | None = None
    judges_per_comparison: (
        Annotated[int, Field(ge=1, le=limits.MAX_JUDGES_PER_COMPARISON)] | None
    ) = None


class Scale(Checked):
    low: Number = 0.0
    high: Number = 0.0


AtMosts = Annotated[list[AtMost], at_most(limits.MAX_CONSTRAINTS)]


class Study(Checked):
    name: StudyName
    parameters: Annotated[list[Parameter], at_most(limits.MAX_PARAMETERS)] = []
    constraints: Annotated[list[LinearConstraint], at_most(limits.MAX_CONSTRAINTS)] = []
    objectives: Annotated[list[Objective], at_most(limits.MAX_OBJECTIVES)] = []
    options: Options | None = None
    note: Note = ""
    paused: bool = False
    etag: Id = ""
    reference_id: Id = ""
    favour: Label = ""
    scale: Scale | None = None
    formulas: Annotated[list[Formula], at_most(limits.MAX_FORMULAS)] = []
    learn_from: Annotated[list[StudyName], at_most(limits.MAX_EARLIER_STUDIES)] = []
    layout: Layout | None = None
    traits: Annotated[list[Trait], at_most(MAX_TRAITS)] = []
    # Last, because the field's name hides the function in the lines below it.
    at_most: AtMosts = []


class Pairing(Checked):
    test: Annotated[Label, _named(get_args(Kind))]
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
