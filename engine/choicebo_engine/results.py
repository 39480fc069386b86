"""What the engine returns. `proto/choicebo/v1/insight.proto` explains each figure."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from choicebo_engine.notices import Notice
from choicebo_engine.pairs import Kind, Terms
from choicebo_engine.space import Settings
from choicebo_engine.study import Role

Outcome = Literal["provisional", "confirmed", "no_better", "unproven"]
Claim = Literal["acceptable", "no_worse", "alike", "within_limits", "runs"]
NextStep = Literal[
    "search", "judge", "confirm", "extend_test", "extend_search", "set_reference", "done", "correct"
]


class NoConclusionError(ValueError):
    """The study holds nothing yet to conclude or to confirm. The notice says what is missing."""

    def __init__(self, notice: Notice) -> None:
        super().__init__(notice)
        self.notice = notice


@dataclass(frozen=True)
class Proposal:
    """New candidates, which take the next positions in the study, and comparisons to show.

    Pass `checkpoint` to later calls to have them start from this fit. If there was no fit, it is
    the one that came in. It may always be thrown away.
    """

    settings: tuple[Settings, ...]
    comparisons: tuple[tuple[int, ...], ...]
    exhausted: bool
    checkpoint: bytes = b""
    roles: tuple[Role, ...] = ()  # for each of `settings` in a confirmation, and otherwise empty
    terms: Terms | None = None  # of the test that its pairs belong to
    held: int = 0  # the last so many of `settings` repeat the best known recipe, unjudged
    order: tuple[tuple[int, ...], ...] = ()  # the open comparisons and the new, most useful first
    stale: tuple[tuple[int, ...], ...] = ()  # open comparisons that are to close


@dataclass(frozen=True)
class Interval:
    mean: float
    low: float
    high: float

    @classmethod
    def around(cls, mean: float, deviation: float) -> "Interval":
        """The central 95% of a normal distribution."""
        return cls(mean, mean - 1.96 * deviation, mean + 1.96 * deviation)


@dataclass(frozen=True)
class Recommendation:
    candidate: int
    probability: float
    beats_reference: Interval | None = None
    best_at: tuple[str, ...] = ()
    warnings: tuple[Notice, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Forecast:
    failure_chance: float
    allowed: bool
    beats_reference: Interval | None
    liking: Interval | None
    readings: Mapping[str, Interval]
    within_limits: float
    traits: Mapping[str, Interval] = field(default_factory=dict)  # in levels
    scrap: Interval | None = None
    warnings: tuple[Notice, ...]


@dataclass(frozen=True)
class Prediction:
    probabilities: tuple[float, ...]
    likeliest_choice: tuple[int, ...]
    likeliest_probability: float
    utilities: tuple[tuple[Interval, ...], ...]  # by member, then by utility
    forecasts: tuple[Forecast, ...] = ()


@dataclass(frozen=True)
class Evidence:
    utilities: int
    elbo: float
    psis_loo: float
    psis_loo_error: float
    high_pareto_k_share: float


@dataclass(frozen=True)
class Effect:
    utility: int
    parameter: str
    importance: float
    points: tuple[tuple[float | str, Interval], ...]


@dataclass(frozen=True)
class Doubt:
    choice: int  # a position in `Study.choices`
    probability: float


@dataclass(frozen=True)
class Judge:
    name: str
    choices: int
    reliability: float
    unreliable: bool
    disagreement: float = 0.0
    differs_on: tuple[str, ...] = ()


@dataclass(frozen=True)
class Suspect:
    candidate: int
    name: str
    reading: bool
    value: float
    reason: Notice


@dataclass(frozen=True)
class Advice:
    go_on: bool
    reason: Notice
    expected_gain: float
    confirm: bool = False
    likely_pairs: int | None = None
    likely_panel_pairs: int | None = None
    step: NextStep = "done"


@dataclass(frozen=True)
class Confirmation:
    test: Kind
    wins: int
    ties: int
    losses: int
    waiting: int
    pairs_needed: int
    status: Outcome = "provisional"
    settings: Settings = field(default_factory=dict)
    reference_settings: Settings = field(default_factory=dict)
    margin: float = 0.4
    share: float = 0.5
    replaced: int = 0
    forfeited: int = 0
    corrected: int = 0
    disputed: int = 0
    cut_short: int = 0
    late: int = 0
    contradicted: bool = False


@dataclass(frozen=True)
class TraitChange:
    """In levels. `causes` are the settings that make most of the difference, in order."""

    name: str
    level: Interval
    reference_level: Interval | None = None
    causes: tuple[str, ...] = ()


@dataclass(frozen=True)
class TraitReport:
    name: str
    remarks: int
    slopes: Mapping[str, Interval]  # in levels, across each numeric setting's range
    penalties: Mapping[int, Interval]  # the share of pairs that each level wins against level 0
    overruled: tuple[str, ...]  # settings that surely move it against their stated direction


@dataclass(frozen=True)
class Camp:
    judges: tuple[str, ...]
    value: float | str


@dataclass(frozen=True)
class Split:
    """Two camps that want different values of one setting, the lower first."""

    parameter: str
    camps: tuple[Camp, ...]


@dataclass(frozen=True)
class ChartPoint:
    label: str
    value: float
    evidence: float


@dataclass(frozen=True)
class ControlChart:
    name: str
    centre: float
    scatter: float
    points: tuple[ChartPoint, ...]


@dataclass(frozen=True, kw_only=True)
class Watch:
    drifted: bool = False
    since: int | None = None
    names: tuple[str, ...] = ()
    settings: Settings
    uncorrectable: tuple[str, ...] = ()
    advice: Notice
    charts: tuple[ControlChart, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Conclusion:
    settings: Settings
    candidate: int | None
    status: Outcome
    beats_reference: Interval | None
    by_judge: Mapping[str, Interval]
    readings: Mapping[str, Interval]
    reference_readings: Mapping[str, Interval]
    is_reference: bool = False
    splits: tuple[Split, ...] = ()
    traits: tuple[TraitChange, ...] = ()
    scrap: Interval | None = None
    reference_scrap: Interval | None = None
    cpk: Mapping[str, Interval] = field(default_factory=dict)
    reference_cpk: Mapping[str, Interval] = field(default_factory=dict)
    failure_chance: float
    acceptable_chance: float | None
    window: Mapping[str, tuple[float, float]]
    window_claims: tuple[Claim, ...]
    short_of_data: tuple[str, ...]
    confirmation: Confirmation | None
    other_tests: tuple[Confirmation, ...] = ()
    advice: Advice
    warnings: tuple[Notice, ...]
    drift: Watch | None = None


@dataclass(frozen=True)
class Standing:
    candidate: int
    probability: float
    utilities: tuple[float, ...]
    progress: float


@dataclass(frozen=True)
class TrialCost:
    trials: int
    worse: Interval
    better: Interval
    failed: int
    scrapped: int


@dataclass(frozen=True, kw_only=True)
class Diagnosis:
    utilities: int
    utilities_learnt: bool
    advice: Advice
    evidence: tuple[Evidence, ...] = ()
    effects: tuple[Effect, ...] = ()
    accuracy: float = 0.0
    baseline_accuracy: float = 0.0
    doubts: tuple[Doubt, ...] = ()
    judges: tuple[Judge, ...] = ()
    slip_rate: float = 0.0
    noticeable_difference: float = 0.0
    part_noise: float = 0.0
    batch_noise: float = 0.0
    drift: float = 0.0
    standings: tuple[Standing, ...] = ()
    warnings: tuple[Notice, ...] = ()
    suspects: tuple[Suspect, ...] = ()
    log_score: float = 0.0
    too_early: bool = False
    traits: tuple[TraitReport, ...] = ()
    trial_cost: TrialCost | None = None
