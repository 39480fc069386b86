"""A study as the engine sees it. Candidates are known by their position in `Study.candidates`."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from enum import Enum
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from choicebo_engine.observations import MAX_TRAITS, Answer, Mark, Trait
from choicebo_engine.observations import Choice as Choice
from choicebo_engine.options import MAX_SET_SIZE as MAX_SET_SIZE
from choicebo_engine.options import MAX_UTILITIES as MAX_UTILITIES
from choicebo_engine.options import Options as Options
from choicebo_engine.pairs import Pair
from choicebo_engine.space import Formula, Settings, Space, SpaceError

# The default design is two parts for each input and four more, or for one recipe one for each input
# and one more, up to this. A larger one is safer against a misleading start, and leaves fewer parts
# for the model.
MAX_INITIAL_CANDIDATES = 20
# An earlier study gives the broad shape, so one comparison's worth of parts is enough.
HEAD_START_CANDIDATES = 3
# Below this many answers and marks, it is too early to say.
FEW_ANSWERS = 12
# The nine-point hedonic scale of sensory science.
DEFAULT_SCALE = (1.0, 9.0)


class Status(Enum):
    PENDING = "pending"
    MADE = "made"
    FAILED = "failed"
    ABANDONED = "abandoned"
    DISCARDED = "discarded"


class Role(Enum):
    """Why a part is made. A confirmation's two parts of one pair follow each other in the study."""

    SEARCH = "search"
    CHALLENGER = "challenger"  # a fresh part of the concluded recipe
    CONTROL = "control"  # a fresh part of the reference's recipe


@dataclass(frozen=True)
class Candidate:
    settings: Settings
    status: Status = Status.MADE
    measurements: Mapping[str, float] = field(default_factory=dict)
    role: Role = Role.SEARCH
    added: bool = False  # by the user, and not by an Ask
    overridden: bool = False  # it was run with other settings than were asked for, context aside
    batch: str = ""  # shared by parts that were made together, and empty if that is not known
    label: str = ""  # what is written on it, if that is not its running number
    held: bool = False  # a live study asked for it in place of a trial

    def __post_init__(self) -> None:
        for name, reading in self.measurements.items():
            if not math.isfinite(reading):
                raise ValueError(f"measurements[{name!r}] must be a finite number")

    @property
    def is_searched(self) -> bool:
        """Whether it belongs to the search: neither to a blind test, nor held by a live study."""
        return self.role is Role.SEARCH and not self.held


@dataclass(frozen=True)
class Objective:
    """What a gauge measures or a formula gives. Without a goal it only has to keep its limits."""

    name: str
    goal: Literal["maximize", "minimize"] | None = None
    at_least: float | None = None
    at_most: float | None = None
    formula: str | None = None  # of the settings, in place of readings
    target: float | None = None  # the reading to aim at, in place of a goal

    def __post_init__(self) -> None:
        if self.goal not in ("maximize", "minimize", None):
            raise ValueError("goal must be 'maximize', 'minimize' or None")
        limits = [limit for limit in (self.at_least, self.at_most) if limit is not None]
        if not all(map(math.isfinite, limits)) or limits != sorted(limits):
            raise ValueError("at_least and at_most must be finite, and in that order")
        if self.target is not None and self.goal:
            raise ValueError("an objective takes a goal or a target, and not both")
        if self.target is not None and not (
            math.isfinite(self.target) and self.allows(self.target)
        ):
            raise ValueError("target must be finite, and within at_least and at_most")

    @property
    def has_limits(self) -> bool:
        return self.at_least is not None or self.at_most is not None

    @property
    def is_sought(self) -> bool:
        """Whether some readings within the limits are better than others."""
        return self.goal is not None or self.target is not None

    def allows(self, reading: float) -> bool:
        too_low = self.at_least is not None and reading < self.at_least
        return not too_low and (self.at_most is None or reading <= self.at_most)


@dataclass(frozen=True)
class Study:
    """Everything that the engine needs to know, oldest first.

    `choices` and `marks` hold only those that count. `open_comparisons` still wait for an answer,
    and `skipped_comparisons` got none; neither kind is asked again. `reference` is the part that
    stands for today's recipe, and `favour` names the objective that a conclusion is to be best on.
    `last_batch` holds the parts of the newest Ask that gave any. `earlier` are studies to learn
    from, each in its own space. `space` takes on the limits of objectives that are formulas.
    """

    space: Space
    candidates: tuple[Candidate, ...] = ()
    choices: tuple[Answer, ...] = ()
    options: Options = field(default_factory=Options)
    objectives: tuple[Objective, ...] = ()
    open_comparisons: tuple[tuple[int, ...], ...] = ()
    skipped_comparisons: tuple[tuple[int, ...], ...] = ()
    _: KW_ONLY
    marks: tuple[Mark, ...] = ()
    traits: tuple[Trait, ...] = ()
    scale: tuple[float, float] = DEFAULT_SCALE
    reference: int | None = None
    favour: str | None = None
    last_batch: tuple[int, ...] = ()
    earlier: tuple["Study", ...] = ()
    pairs: tuple[Pair, ...] | None = None  # the blind ones. None: as the parts' roles give them

    def __post_init__(self) -> None:
        names = {parameter.name for parameter in self.space.parameters if not parameter.context}
        related = (s for s in self.earlier if any(p.name in names for p in s.space.parameters))
        object.__setattr__(self, "earlier", tuple(related))  # the others have nothing to say
        if len({objective.name for objective in self.objectives}) < len(self.objectives):
            raise ValueError("objectives must have different names")
        for k, choice in enumerate(self.choices):
            if min(choice.shown) < 0 or max(choice.shown) >= len(self.candidates):
                raise ValueError(f"choices[{k}] shows a candidate that the study does not have")
        low, high = self.scale
        if not low < high:
            raise ValueError("scale must run from a lower score to a higher one")
        levels = _levels(self.traits, self.space)
        for k, mark in enumerate(self.marks):
            if any(level not in levels.get(name, ()) for name, level in mark.remarks.items()):
                raise ValueError(f"marks[{k}].remarks must give the study's traits their levels")
            if not 0 <= mark.candidate < len(self.candidates):
                raise ValueError(f"marks[{k}] is of a candidate that the study does not have")
            if mark.score is not None and not low <= mark.score <= high:
                raise ValueError(f"marks[{k}].score must be from {low:g} to {high:g}")
        if self.reference is not None and not 0 <= self.reference < len(self.candidates):
            raise ValueError("reference is a candidate that the study does not have")
        if self.favour not in (None, *(o.name for o in self.objectives if o.is_sought)):
            raise ValueError("favour must name an objective that has a goal or a target")
        if (formulas := _formulas(self.objectives, self.space)) != self.space.objectives:
            object.__setattr__(self, "space", replace(self.space, objectives=formulas))

    @property
    def seeks_one(self) -> bool:
        return self.options.aim == "one"

    @property
    def initial_candidates(self) -> int:
        """How many candidates fill the space before the model proposes."""
        inputs = sum(not parameter.context for parameter in self.space.parameters)
        parts = inputs + 1 if self.seeks_one else 2 * inputs + 4
        if self.seeks_one:  # a stated direction says what a part would have shown of its setting
            stated = {n for t in self.remarked_traits() for n in (*t.rises_with, *t.falls_with)}
            stated -= {p.name for p in self.space.parameters if p.context}
            parts = max(parts - len(stated), min(parts, HEAD_START_CANDIDATES))
        if self.seeks_one and any(other.is_compared() for other in self.earlier):
            parts = min(parts, HEAD_START_CANDIDATES)
        return self.options.initial_candidates or min(parts, MAX_INITIAL_CANDIDATES)

    def points(self) -> NDArray[np.float64]:
        return self.space.encode([candidate.settings for candidate in self.candidates])

    def of_parts(self, parts: Sequence[int], *, reference: int) -> "Study":
        """With only these parts and what was said of them alone, for a model to learn from."""
        at = {part: position for position, part in enumerate(parts)}
        return replace(
            self,
            candidates=tuple(self.candidates[part] for part in parts),
            choices=tuple(a.renumbered(at) for a in self.choices if at.keys() >= set(a.shown)),
            marks=tuple(
                replace(m, candidate=at[m.candidate]) for m in self.marks if m.candidate in at
            ),
            reference=at[reference],
            open_comparisons=(),
            skipped_comparisons=(),
            last_batch=(),
            pairs=(),
        )

    def label(self, part: int) -> str:
        return self.candidates[part].label or str(part + 1)

    def having(self, *statuses: Status) -> list[int]:
        return [i for i, candidate in enumerate(self.candidates) if candidate.status in statuses]

    def made(self) -> list[int]:
        return self.having(Status.MADE, Status.DISCARDED)

    def runs(self, *also: Status) -> list[int]:
        """Those that were run, whether or not they gave a part, and those that have `also`."""
        return self.having(Status.MADE, Status.DISCARDED, Status.FAILED, *also)

    def judged(self) -> set[int]:
        """The parts that have an answer or a mark."""
        shown = {part for answer in self.choices for part in answer.shown}
        return shown | {mark.candidate for mark in self.marks}

    def tried(self) -> NDArray[np.float64]:
        """The points that are not to be proposed again."""
        return np.delete(self.points(), self.having(Status.ABANDONED), axis=0)

    def training_choices(self) -> tuple[Answer, ...]:
        """The choices to learn from. A part spoilt by the machine says nothing of its recipe."""
        spoilt = set(self.having(Status.ABANDONED))
        return tuple(choice for choice in self.choices if spoilt.isdisjoint(choice.shown))

    def training_marks(self) -> tuple[Mark, ...]:
        spoilt = set(self.having(Status.ABANDONED))
        return tuple(mark for mark in self.marks if mark.candidate not in spoilt)

    def remarked_traits(self) -> tuple[Trait, ...]:
        named = {name for mark in self.training_marks() for name in mark.remarks}
        return tuple(trait for trait in self.traits if trait.name in named)

    def is_judged(self) -> bool:
        """Whether the judges have said anything to learn from."""
        return self.is_compared() or bool(self.remarked_traits())

    def is_compared(self) -> bool:
        """Whether they have said anything of liking itself. A lone score says nothing."""
        marks = self.training_marks()
        scored = {(mark.judge, mark.candidate) for mark in marks if mark.score is not None}
        comparable = len(scored) > len({judge for judge, _ in scored})
        return bool(self.training_choices()) or comparable or self.has_verdicts()

    def is_too_early(self) -> bool:
        """Whether the prior still has more say in a conclusion than the judges have."""
        return self.answers_on_liking() < FEW_ANSWERS

    def answers(self) -> int:
        """How many choices, rankings and marks count."""
        return len(self.training_choices()) + len(self.training_marks())

    def answers_on_liking(self) -> int:
        return len(self.training_choices()) + sum(m.tells_liking for m in self.training_marks())

    def has_verdicts(self) -> bool:
        return any(mark.acceptable is not None for mark in self.training_marks())

    def reference_recipe(self, context: Settings) -> Settings | None:
        """Today's recipe, as it would be run in `context`."""
        if self.reference is None:
            return None
        return self.space.present({**self.candidates[self.reference].settings, **context})

    def production(self) -> set[int]:
        """The parts that were added after the reference, and that repeat an earlier recipe."""
        if self.reference is None:
            return set()
        firsts: dict[frozenset[object], int] = {}
        return {
            at
            for at, part in enumerate(self.candidates)
            if firsts.setdefault(frozenset(self.tuned(part.settings).items()), at) < at
            if part.added and at > self.reference
        }

    def last_run(self) -> Candidate | None:
        """Where a move starts: the newest part that is not abandoned, even one still to be made."""
        runs = [part for part in self.candidates if part.status is not Status.ABANDONED]
        return runs[-1] if runs else None

    def unshown(self) -> list[int]:
        """Parts that nobody has judged and no open comparison holds, though they were made for one.

        Their comparisons were all skipped, or an Ask had no room for one.
        """
        seen = self.judged().union(*self.open_comparisons)
        skipped = {part for members in self.skipped_comparisons for part in members}
        return sorted(skipped.union(self.having(Status.PENDING)) - seen)

    def tuned(self, settings: Settings) -> Settings:
        """The settings less the context."""
        names = (p.name for p in self.space.parameters if not p.context)
        return {name: settings[name] for name in names if name in settings}

    def latest_context(self) -> Settings:
        """That of the newest candidate."""
        names = [parameter.name for parameter in self.space.parameters if parameter.context]
        return {name: newest.settings[name] for newest in self.candidates[-1:] for name in names}

    def readings(self, objective: Objective) -> dict[int, float]:
        return {
            i: self.candidates[i].measurements[objective.name]
            for i in self.made()
            if objective.name in self.candidates[i].measurements
        }

    def is_scrap(self, part: int) -> bool:
        readings = self.candidates[part].measurements
        return not all(o.allows(readings[o.name]) for o in self.objectives if o.name in readings)

    def has_head_start(self) -> bool:
        return any(other.is_compared() or other.having(Status.FAILED) for other in self.earlier)

    def has_evidence(self) -> bool:
        """Whether there is anything to lead a search, be it only a measured limit."""
        return self.has_ranking() or any(self.readings(o) for o in self.objectives)

    def has_ranking(self) -> bool:
        """Whether anything yet tells better parts from worse."""
        goals = (objective for objective in self.objectives if objective.is_sought)
        return bool(self.made() and self.is_judged()) or any(map(self.readings, goals))


def _levels(traits: tuple[Trait, ...], space: Space) -> dict[str, range]:
    levels = {trait.name: trait.levels for trait in traits}
    if not len(levels) == len(traits) <= MAX_TRAITS:
        raise ValueError(f"traits must have different names, and be at most {MAX_TRAITS}")
    ordered = {parameter.name for parameter in space.parameters if parameter.ordered}
    for k, trait in enumerate(traits):
        for side in ("rises_with", "falls_with"):
            if unknown := sorted(set(getattr(trait, side)) - ordered):
                raise SpaceError(f"traits[{k}].{side}", f"{unknown[0]!r} is not a numeric setting")
    return levels


def _formulas(objectives: tuple[Objective, ...], space: Space) -> tuple[Formula, ...]:
    formulas = []
    for k, objective in enumerate(objectives):
        if objective.formula is None:
            continue
        try:
            space.parse(objective.formula)
        except SpaceError as error:
            raise SpaceError(f"objectives[{k}].formula", error.message) from None
        if objective.has_limits and objective.at_least == objective.at_most:
            raise SpaceError(
                f"objectives[{k}].at_least", "must be below the upper limit for a formula"
            )
        formulas.append(
            Formula(objective.formula, at_least=objective.at_least, at_most=objective.at_most)
        )
    return tuple(formulas)
