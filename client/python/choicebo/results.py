"""What a study holds, as plain values. The proto files describe each field."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from choicebo.definition import Constraint, Objective, Parameter, Trait

Settings = dict[str, float | int | str]
CandidateStatus = Literal["pending", "made", "failed", "abandoned", "discarded"]
ComparisonStatus = Literal["open", "answered", "skipped", "closed"]
ChoiceStatus = Literal["active", "skipped", "retracted"]
CandidateRole = Literal["challenger", "control"]
PairFate = Literal["spoilt", "forfeited", "closed"]
Question = Literal["choose", "rank"]


@dataclass(frozen=True)
class Pairing:
    """The terms of a part's blind pair, fixed when it was asked for."""

    test: Literal["better", "no_worse"]
    margin: float
    context: Settings | None = None
    judge: str | None = None
    least_pleased: bool = False
    judges: int = 1
    fate: PairFate | None = None


@dataclass(frozen=True)
class Candidate:
    """The settings for one physical part. Write its `label` on the part.

    Only a confirmation's parts have a `role`. Keep it from the judge. If a report has changed
    `settings`, `proposed_settings` holds what they were at first. Parts of one `batch` were made
    together.
    """

    id: str
    label: str
    settings: Settings
    status: CandidateStatus
    measurements: dict[str, float]
    note: str
    create_time: datetime
    photo_id: str
    source_id: str
    role: CandidateRole | None = None
    proposed_settings: Settings | None = None
    batch: str = ""
    pairing: Pairing | None = None
    held: bool = False  # a live study asked for it in place of a trial

    def __hash__(self) -> int:
        return hash(self.id)


@dataclass(frozen=True)
class Comparison:
    """A set of candidates to show to a judge, in this order, and the question to put."""

    id: str
    candidate_ids: tuple[str, ...]
    labels: tuple[str, ...]
    status: ComparisonStatus
    create_time: datetime
    question: Question = "choose"
    place: int = field(default=0, compare=False)  # among the open ones, which each Ask reorders


@dataclass(frozen=True)
class Choice:
    """A judge's answer: the parts that nothing else shown clearly beats, or a ranking.

    A ranking has its tiers of ids in `ranked`, the best first, and the first in `chosen_ids`.
    """

    id: str
    comparison_id: str
    shown_ids: tuple[str, ...]
    chosen_ids: tuple[str, ...]
    judge: str
    note: str
    status: ChoiceStatus
    create_time: datetime
    source_id: str
    ranked: tuple[tuple[str, ...], ...] = ()
    by_marks: bool = False


@dataclass(frozen=True)
class Mark:
    """One judge's verdict on a single part: acceptable or not, a score, remarks, or several."""

    id: str
    candidate_id: str
    acceptable: bool | None
    score: float | None
    judge: str
    note: str
    status: ChoiceStatus
    create_time: datetime
    source_id: str
    remarks: dict[str, int] = field(default_factory=dict, hash=False)


@dataclass(frozen=True)
class Asked:
    """Parts to make, and comparisons to show once they are made.

    The last `held` parts repeat the best known recipe, because a live study waits for answers.
    """

    candidates: tuple[Candidate, ...]
    comparisons: tuple[Comparison, ...]
    exhausted: bool
    held: int = 0


@dataclass(frozen=True)
class OpenWork:
    """Parts that no report or choice has shown to be made, and comparisons still to show."""

    candidates: tuple[Candidate, ...]
    comparisons: tuple[Comparison, ...]

    def __bool__(self) -> bool:
        return bool(self.candidates or self.comparisons)


@dataclass(frozen=True)
class Told:
    """What was recorded. `comparisons` take the place of open ones that lost a part."""

    choices: tuple[Choice, ...]
    candidates: tuple[Candidate, ...]
    comparisons: tuple[Comparison, ...]
    marks: tuple[Mark, ...] = ()


@dataclass(frozen=True)
class Reported:
    """A candidate after a report. `comparisons` take the place of open ones that lost it."""

    candidate: Candidate
    comparisons: tuple[Comparison, ...]


@dataclass(frozen=True)
class Imported:
    """How much of an import was new to the study."""

    added_candidates: int
    added_choices: int
    added_marks: int = 0


@dataclass(frozen=True)
class Photo:
    """A candidate's photo, without its metadata."""

    image: bytes
    media_type: str


@dataclass(frozen=True)
class StudyOptions:
    """How a study proposes and asks. None stands for an option that the study decides.

    `create_study` and `update` take each field as a keyword. `study.proto` states the defaults.
    """

    utilities: int | None
    set_size: int
    seed: int
    initial_candidates: int | None
    max_questions: int
    acquisition: str
    kernel: str
    bench_size: int | None
    judges_per_comparison: int
    aim: str = "front"
    budget: int | None = None
    same_batch: bool = False
    questions_per_ask: int | None = None
    max_scrap: float = 0.01
    margin: float = 0.4
    live: bool = False


@dataclass(frozen=True)
class StudyCounts:
    """How far a study has come."""

    candidates: int
    pending_candidates: int
    failed_candidates: int
    open_comparisons: int
    choices: int
    marks: int = 0
    catalogue: int = 0


@dataclass(frozen=True)
class StudyInfo:
    """A study's definition and counts at one moment."""

    name: str
    parameters: tuple[Parameter, ...]
    constraints: tuple[Constraint, ...]
    objectives: tuple[Objective, ...]
    options: StudyOptions
    note: str
    paused: bool
    create_time: datetime
    etag: str
    counts: StudyCounts
    reference_id: str = ""
    favour: str = ""
    scale: tuple[float, float] = (1.0, 9.0)
    learn_from: tuple[str, ...] = ()
    layout: dict[str, Any] | None = None
    traits: tuple[Trait, ...] = ()
