"""A study as the engine sees it. Candidates are known by their position in `Study.candidates`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import Literal

from choicebo_engine.space import Settings, Space

MAX_UTILITIES = 8
MAX_SET_SIZE = 10
KERNELS = ("matern52", "matern32", "rbf")


class Status(Enum):
    PENDING = "pending"
    MADE = "made"
    FAILED = "failed"
    ABANDONED = "abandoned"
    DISCARDED = "discarded"


@dataclass(frozen=True)
class Candidate:
    settings: Settings
    status: Status = Status.MADE
    measurements: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Choice:
    shown: tuple[int, ...]
    chosen: tuple[int, ...]
    judge: str = ""


@dataclass(frozen=True)
class Objective:
    """Something that a gauge measures. Without a goal it only has to stay within its limits."""

    name: str
    goal: Literal["maximize", "minimize"] | None = None
    at_least: float | None = None
    at_most: float | None = None


@dataclass(frozen=True, kw_only=True)
class Options:
    """`None` leaves the matter to the engine, or for `bench_size` keeps every part at hand."""

    utilities: int | None = None
    set_size: int = 3
    initial_candidates: int | None = None
    max_questions: int = 5
    acquisition: str = "ehvi"
    kernel: str = "matern52"
    bench_size: int | None = None


@dataclass(frozen=True)
class Study:
    """Everything that the engine needs to know, oldest first.

    `choices` holds only those that count. `open_comparisons` still wait for an answer, and
    `skipped_comparisons` got none; neither kind is asked again.
    """

    space: Space
    candidates: tuple[Candidate, ...] = ()
    choices: tuple[Choice, ...] = ()
    options: Options = Options()
    objectives: tuple[Objective, ...] = ()
    open_comparisons: tuple[tuple[int, ...], ...] = ()
    skipped_comparisons: tuple[tuple[int, ...], ...] = ()
