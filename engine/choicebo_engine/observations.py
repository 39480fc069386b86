"""What a judge can say. Parts are known by their position in `Study.candidates`."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field

from choicebo_engine.options import MAX_SET_SIZE

MAX_TRAITS = 8


@dataclass(frozen=True)
class Choice:
    """The parts that nothing else shown beats: each wins on something, or they look the same."""

    shown: tuple[int, ...]
    chosen: tuple[int, ...]
    judge: str = ""

    def __post_init__(self) -> None:
        _check(self.shown, self.chosen, "chosen")

    @property
    def tiers(self) -> tuple[tuple[int, ...], ...]:
        return (self.chosen,)

    def renumbered(self, at: Mapping[int, int]) -> "Choice":
        return Choice(_at(self.shown, at), _at(self.chosen, at), self.judge)


@dataclass(frozen=True)
class Ranking:
    """Tiers of parts that are liked equally, the best first. Parts left out are below them all."""

    shown: tuple[int, ...]
    ranked: tuple[tuple[int, ...], ...]
    judge: str = ""

    def __post_init__(self) -> None:
        if not all(self.ranked):
            raise ValueError("ranked must not hold an empty tier")
        _check(self.shown, tuple(part for tier in self.ranked for part in tier), "ranked")

    @property
    def chosen(self) -> tuple[int, ...]:
        return self.ranked[0]

    @property
    def tiers(self) -> tuple[tuple[int, ...], ...]:
        return self.ranked

    def renumbered(self, at: Mapping[int, int]) -> "Ranking":
        return Ranking(
            _at(self.shown, at), tuple(_at(tier, at) for tier in self.ranked), self.judge
        )


Answer = Choice | Ranking


@dataclass(frozen=True)
class Trait:
    """What a judge can name about one part: a fault or, with words for both sides, a quality.

    `rises_with` and `falls_with` name settings. They are priors, which remarks can overrule.
    """

    name: str
    too_little: str = ""
    too_much: str = ""
    rises_with: tuple[str, ...] = ()
    falls_with: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if bool(self.too_little) != bool(self.too_much):
            raise ValueError("a quality needs both too_little and too_much, and a fault neither")
        if set(self.rises_with) & set(self.falls_with):
            raise ValueError("rises_with and falls_with must not name the same setting")

    @property
    def is_quality(self) -> bool:
        return bool(self.too_little)

    @property
    def levels(self) -> range:
        """Zero is just right, or no fault."""
        return range(-2 if self.is_quality else 0, 3)


@dataclass(frozen=True)
class Mark:
    """One judge's verdict on a single part. Higher scores are better."""

    candidate: int
    acceptable: bool | None = None
    score: float | None = None
    judge: str = ""
    remarks: Mapping[str, int] = field(default_factory=dict)  # a level for some traits

    def __post_init__(self) -> None:
        if not self.tells_liking and not self.remarks:
            raise ValueError("a mark needs acceptable, a score or a remark")
        if self.score is not None and not math.isfinite(self.score):
            raise ValueError("score must be a finite number")

    @property
    def tells_liking(self) -> bool:
        return self.acceptable is not None or self.score is not None


def _at(parts: tuple[int, ...], positions: Mapping[int, int]) -> tuple[int, ...]:
    return tuple(positions[part] for part in parts)


def _check(shown: tuple[int, ...], named: tuple[int, ...], name: str) -> None:
    if len(set(shown)) != len(shown) or not 2 <= len(shown) <= MAX_SET_SIZE:
        raise ValueError(f"shown must be 2 to {MAX_SET_SIZE} different candidates")
    if len(set(named)) != len(named) or not named or not set(named) <= set(shown):
        raise ValueError(f"{name} must be one or more of those shown, each once")
