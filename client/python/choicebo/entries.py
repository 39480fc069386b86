"""What a caller records in a study, where a bare id or dict does not say enough."""

from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass

from choicebo.results import (
    Candidate,
    CandidateRole,
    CandidateStatus,
    ChoiceStatus,
    Comparison,
    Pairing,
)

Recipe = Mapping[str, float | int | str]
Part = Candidate | str
Parts = Iterable[Part] | Part
Ranked = Iterable[Parts] | Part
Shown = Comparison | str | Iterable[Part]


@dataclass(frozen=True)
class NewCandidate:
    """A part that the service did not propose. An import needs its `source_id`."""

    settings: Recipe
    _: KW_ONLY
    status: CandidateStatus = "made"
    measurements: Mapping[str, float] | None = None
    note: str = ""
    source_id: str = ""
    role: CandidateRole | None = None
    proposed_settings: Recipe | None = None
    batch: str = ""
    pairing: Pairing | None = None


@dataclass(frozen=True)
class NewChoice:
    """An answer to a comparison, or to a set of the caller's own: `chosen` or `ranked`.

    With `by_marks`, the judge's marks in the same `tell_all` are the answer.
    """

    shown: Shown
    chosen: Parts = ()
    _: KW_ONLY
    judge: str = ""
    note: str = ""
    skip: bool = False
    ranked: Ranked | None = None
    by_marks: bool = False


@dataclass(frozen=True)
class NewMark:
    """A verdict on one part. It needs `acceptable`, a `score` or a remark."""

    candidate: Part
    _: KW_ONLY
    acceptable: bool | None = None
    score: float | None = None
    remarks: Mapping[str, int] | None = None
    judge: str = ""
    note: str = ""


@dataclass(frozen=True)
class PastChoice:
    """A choice or a ranking to import. It names candidates by their `source_id`, or by their id."""

    source_id: str
    shown: Iterable[Part]
    chosen: Parts = ()
    _: KW_ONLY
    judge: str = ""
    note: str = ""
    status: ChoiceStatus = "active"
    ranked: Ranked | None = None
    by_marks: bool = False


@dataclass(frozen=True)
class PastMark:
    """A mark to import. It names its candidate as a `PastChoice` does."""

    source_id: str
    candidate: Part
    _: KW_ONLY
    acceptable: bool | None = None
    score: float | None = None
    remarks: Mapping[str, int] | None = None
    judge: str = ""
    note: str = ""
    status: ChoiceStatus = "active"


@dataclass(frozen=True)
class Report:
    """News of one candidate. What is left out stays as it was."""

    candidate: Part
    status: CandidateStatus | None = None
    _: KW_ONLY
    measurements: Mapping[str, float] | None = None
    note: str | None = None
    settings: Recipe | None = None
    removed_measurements: Iterable[str] = ()
    batch: str | None = None
