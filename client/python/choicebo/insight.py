"""What a study has learnt, as plain values. `insight.proto` describes each field."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

from choicebo.results import Candidate, Settings

ConclusionStatus = Literal["provisional", "confirmed", "no_better", "unproven"]
WindowClaim = Literal["acceptable", "no_worse", "alike", "within_limits", "runs"]
NextStep = Literal[
    "search", "judge", "confirm", "extend_test", "extend_search", "set_reference", "done", "correct"
]


@dataclass(frozen=True)
class Notice:
    """A warning or a piece of advice as data. Act on its `code`, since its `text` may change."""

    code: str
    subject: Literal["study", "recipe", "part"]
    arguments: dict[str, Any] = field(default_factory=dict, hash=False)
    text: str = ""


@dataclass(frozen=True)
class Interval:
    """An estimate, with the bounds of its 95% credible interval."""

    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class Recommendation:
    """A part that was made, and the chance that no other part beats it.

    `beats_reference` is the share of blind pairs that its recipe would win against the reference.
    """

    candidate: Candidate
    probability: float
    beats_reference: Interval | None = None
    best_at: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    notices: tuple[Notice, ...] = ()


class Recommendations(list[Recommendation]):
    """The best parts. `warnings` say why there are none, or why to read them with care."""

    def __init__(
        self,
        found: Iterable[Recommendation] = (),
        warnings: Iterable[str] = (),
        notices: Iterable[Notice] = (),
    ) -> None:
        super().__init__(found)
        self.warnings = tuple(warnings)
        self.notices = tuple(notices)


@dataclass(frozen=True)
class Forecast:
    """What to expect of a run with one recipe. `allowed` says whether the study may propose it.

    It is `out_of_reach` if it lies more than a largest move from the last part that was run.
    """

    failure_chance: float
    allowed: bool
    beats_reference: Interval | None
    liking: Interval | None
    readings: dict[str, Interval]
    within_limits: float
    warnings: tuple[str, ...]
    out_of_reach: bool = False
    scrap: Interval | None = None
    traits: dict[str, Interval] = field(default_factory=dict)
    notices: tuple[Notice, ...] = ()


@dataclass(frozen=True)
class Prediction:
    """What a judge would say of one set. All but the likeliest choice go by its members."""

    probabilities: tuple[float, ...]
    likeliest_choice: tuple[int, ...]
    likeliest_probability: float
    utilities: tuple[tuple[Interval, ...], ...]
    forecasts: tuple[Forecast, ...] = ()


@dataclass(frozen=True)
class Evidence:
    """How well one number of utilities explains the choices."""

    utilities: int
    elbo: float
    psis_loo: float
    psis_loo_error: float
    high_pareto_k_share: float


@dataclass(frozen=True)
class EffectPoint:
    """The utility at one value of a parameter, less its average over the values."""

    value: float | str
    utility: Interval


@dataclass(frozen=True)
class Effect:
    """How one parameter moves one utility, on average over the other parameters."""

    utility: int
    parameter: str
    importance: float
    points: tuple[EffectPoint, ...]


@dataclass(frozen=True)
class Doubt:
    """A choice that the others speak against, and the chance that it was a slip."""

    choice_id: str
    probability: float


@dataclass(frozen=True)
class Judge:
    """How carefully one judge answers, and how far their taste is their own."""

    name: str
    choices: int
    reliability: float
    unreliable: bool
    disagreement: float = 0.0
    differs_on: tuple[str, ...] = ()


@dataclass(frozen=True)
class Suspect:
    """A gauge's reading, or else a setting, that looks mistyped."""

    candidate_id: str
    name: str
    reading: bool
    value: float
    reason: str
    notice: Notice | None = None


@dataclass(frozen=True)
class Advice:
    """What to do next: `go_on` with the search, `confirm` the conclusion or, if neither, stop."""

    go_on: bool
    reason: str
    expected_gain: float
    confirm: bool = False
    likely_pairs: int | None = None
    likely_panel_pairs: int | None = None
    notice: Notice | None = None
    step: NextStep | None = None


@dataclass(frozen=True)
class Confirmation:
    """The tally of blind pairs of fresh parts, a recipe against the reference."""

    test: Literal["better", "no_worse"]
    wins: int
    ties: int
    losses: int
    waiting: int
    pairs_needed: int
    status: ConclusionStatus = "provisional"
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
    """A trait's level in the concluded recipe and in today's, and the settings that change it."""

    name: str
    level: Interval
    reference_level: Interval | None
    causes: tuple[str, ...]


@dataclass(frozen=True)
class TraitReport:
    """Which settings move a trait, and what it costs in liking.

    `slopes` are in levels, across each setting's range. `penalties` hold, for each level, the share
    of blind pairs that it would win against level 0. `overruled` are the settings that clearly move
    it against their stated direction.
    """

    name: str
    remarks: int
    slopes: dict[str, Interval]
    penalties: dict[int, Interval]
    overruled: tuple[str, ...]


@dataclass(frozen=True)
class Camp:
    """Some judges, and roughly the value of a setting that they would like."""

    judges: tuple[str, ...]
    value: float | str


@dataclass(frozen=True)
class Split:
    """Two camps that clearly want different values of one setting, the lower first."""

    parameter: str
    camps: tuple[Camp, ...]


@dataclass(frozen=True)
class ChartPoint:
    """One part on a control chart. The alarm is raised when `evidence` reaches 1."""

    label: str
    value: float
    evidence: float


@dataclass(frozen=True)
class ControlChart:
    """One gauge or trait over the newest parts of production, in run order.

    `centre` and `scatter` are a steady line's mean and standard deviation. `scatter` is zero until
    it is known.
    """

    name: str
    centre: float
    scatter: float
    points: tuple[ChartPoint, ...]


@dataclass(frozen=True)
class Watch:
    """How production of the reference's recipe is going.

    `settings` is the recipe to run now: the reference's own, exactly, until it has `drifted`.
    `since` is then the first part that shows it, and `names` are the gauges and traits that moved.
    No allowed setting can bring back those that are also in `uncorrectable`.
    """

    drifted: bool
    since: Candidate | None
    names: tuple[str, ...]
    settings: Settings
    uncorrectable: tuple[str, ...]
    advice: Notice
    charts: tuple[ControlChart, ...]


@dataclass(frozen=True)
class Conclusion:
    """The one recipe to run, with its window and the evidence for it.

    `beats_reference` is the model's estimate of the share of blind pairs that it would win.
    `scrap` is the share of fresh parts that break a gauge's limit. If `is_reference`, nothing
    better than today's recipe was found. `drift` is None unless production has drifted.
    """

    settings: Settings
    candidate: Candidate | None
    status: ConclusionStatus
    beats_reference: Interval | None
    by_judge: dict[str, Interval]
    readings: dict[str, Interval]
    reference: Candidate | None
    reference_readings: dict[str, Interval]
    failure_chance: float
    acceptable_chance: float | None
    window: dict[str, tuple[float, float]]
    window_claims: tuple[WindowClaim, ...]
    short_of_data: tuple[str, ...]
    confirmation: Confirmation | None
    advice: Advice
    warnings: tuple[str, ...]
    parts: int
    answers: int
    is_reference: bool = False
    scrap: Interval | None = None
    reference_scrap: Interval | None = None
    cpk: dict[str, Interval] = field(default_factory=dict)
    reference_cpk: dict[str, Interval] = field(default_factory=dict)
    other_tests: tuple[Confirmation, ...] = ()
    traits: tuple[TraitChange, ...] = ()
    notices: tuple[Notice, ...] = ()
    splits: tuple[Split, ...] = ()
    drift: Watch | None = None


@dataclass(frozen=True)
class Standing:
    """Where one part stands among those made."""

    candidate_id: str
    probability: float
    utilities: tuple[float, ...]
    progress: float


@dataclass(frozen=True)
class TrialCost:
    """What the search has cost, against running today's recipe all along.

    Each field counts some of the `trials`. A `worse` recipe would lose three blind pairs in four,
    and a `scrapped` part has a reading outside a gauge's limits.
    """

    trials: int
    worse: Interval
    better: Interval
    failed: int
    scrapped: int


@dataclass(frozen=True)
class Diagnosis:
    """What a study has learnt, and how far to trust it."""

    utilities: int
    utilities_learnt: bool
    evidence: tuple[Evidence, ...]
    effects: tuple[Effect, ...]
    accuracy: float
    baseline_accuracy: float
    doubts: tuple[Doubt, ...]
    judges: tuple[Judge, ...]
    slip_rate: float
    noticeable_difference: float
    part_noise: float
    advice: Advice
    standings: tuple[Standing, ...]
    warnings: tuple[str, ...]
    suspects: tuple[Suspect, ...] = ()
    log_score: float = 0.0
    too_early: bool = False
    batch_noise: float = 0.0
    drift: float = 0.0
    traits: tuple[TraitReport, ...] = ()
    notices: tuple[Notice, ...] = ()
    trial_cost: TrialCost | None = None
