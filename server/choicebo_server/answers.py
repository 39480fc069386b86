"""What a judge said of a set of parts. Tell, ImportHistory, CSV and the engine all use this."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol, Self

import choicebo_engine as engine
from choicebo.v1.choice_pb2 import Choice, Tier
from choicebo_server.errors import Reason, Refusal


class _Tier(Protocol):
    @property
    def ids(self) -> Sequence[str]: ...


class _Imported(Protocol):
    @property
    def shown(self) -> Sequence[str]: ...
    @property
    def chosen(self) -> Sequence[str]: ...
    @property
    def ranked(self) -> Sequence[_Tier]: ...


@dataclass(frozen=True, eq=False)
class Answer:
    """A choice, a ranking in tiers with the best first, or with neither a skip.

    Parts go by id or by any other name, in the order given.
    """

    shown: Sequence[str]
    chosen: Sequence[str]
    ranked: Sequence[Sequence[str]] = ()

    @classmethod
    def of(cls, shown: Sequence[str], chosen: Sequence[str], ranked: Iterable[_Tier]) -> Self:
        return cls(shown, chosen, [tier.ids for tier in ranked])

    @classmethod
    def from_record(cls, record: Choice) -> Self:
        return cls.of(record.shown_ids, () if record.ranked else record.chosen_ids, record.ranked)

    @classmethod
    def from_import(cls, past: _Imported) -> Self:
        return cls.of(past.shown, past.chosen, past.ranked)

    @property
    def named(self) -> list[str]:
        """The parts that are chosen or ranked."""
        return [part for tier in (self.chosen, *self.ranked) for part in tier]

    def check(self, *, skip: bool, shown_field: str, chosen_field: str, ranked_field: str) -> None:
        check_shown(self.shown, shown_field)
        field = ranked_field if self.ranked else chosen_field
        if self.ranked and self.chosen:
            message = "an answer is a choice or a ranking, so it cannot have chosen parts too"
            raise Refusal(Reason.INVALID_FIELD, message, field)
        if not all(self.ranked):
            raise Refusal(Reason.INVALID_FIELD, "every tier needs at least one part", field)
        named = self.named
        if skip and named:
            raise Refusal(Reason.INVALID_FIELD, "must be empty for a skip", field)
        if not skip and not named:
            raise Refusal(Reason.EMPTY_CHOICE, "choose at least one of the parts shown", field)
        _check_distinct(named, field)
        for part in named:
            if part not in self.shown:
                raise Refusal.of("CHOSEN_NOT_SHOWN", field, part=part, shown="\n".join(self.shown))

    def same_as(self, other: "Answer") -> bool:
        """Order matters only from tier to tier."""
        return self._meaning() == other._meaning()

    def renamed(self, name: Callable[[str], str]) -> "Answer":
        shown, chosen, *ranked = (
            [*map(name, parts)] for parts in (self.shown, self.chosen, *self.ranked)
        )
        return Answer(shown, chosen, ranked)

    def tiers(self) -> list[Tier]:
        return [Tier(ids=tier) for tier in self.ranked]

    def to_record(self) -> Choice:
        """The answer's own fields. The caller adds the id, the judge and the status."""
        chosen = self.ranked[0] if self.ranked else self.chosen
        return Choice(shown_ids=self.shown, chosen_ids=chosen, ranked=self.tiers())

    def to_engine(
        self, position: Callable[[str], int], judge: str
    ) -> engine.Choice | engine.Ranking:
        # Callers often build `chosen` or a tier from a set of random ids. Its order must not
        # change a result, so the engine gets it in the order shown.
        def positions(parts: Sequence[str]) -> tuple[int, ...]:
            return tuple(position(part) for part in self.shown if part in parts)

        shown = tuple(map(position, self.shown))
        if self.ranked:
            return engine.Ranking(shown, tuple(map(positions, self.ranked)), judge)
        return engine.Choice(shown, positions(self.chosen), judge)

    def _meaning(self) -> object:
        tiers = [*map(set, self.ranked)]
        left_out = set(self.shown).difference(*tiers)
        if len(left_out) == 1:  # it is last, whether or not the ranking says so
            tiers.append(left_out)
        return set(self.shown), set(self.chosen), tiers


def check_shown(shown: Sequence[str], field: str) -> None:
    if len(shown) < 2:
        message = f"a set needs at least 2 parts, and this one has {len(shown)}"
        raise Refusal(Reason.INVALID_FIELD, message, field)
    _check_distinct(shown, field)


def _check_distinct(parts: Sequence[str], field: str) -> None:
    for index, part in enumerate(parts):
        if part in parts[:index]:
            raise Refusal.of("SHOWN_TWICE", field, part=part)
