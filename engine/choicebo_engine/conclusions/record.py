"""How many pairs each part has won and lost, by the answers alone."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from choicebo_engine.notices import Notice
from choicebo_engine.observations import Answer


@dataclass
class Record:
    wins: int = 0
    losses: int = 0

    @property
    def share(self) -> float:
        """Of further pairs that it would win, by Laplace's rule of succession."""
        return (self.wins + 1) / (self.wins + self.losses + 2)

    def as_warning(self) -> Notice:
        return Notice("LUCKY", wins=self.wins, pairs=self.wins + self.losses)


def records(answers: Sequence[Answer], against: Collection[int] | None = None) -> dict[int, Record]:
    """For any part, against all others or only some."""
    found = defaultdict[int, Record](Record)
    for answer in answers:
        for winner, loser in pairs(answer):
            found[winner].wins += against is None or loser in against
            found[loser].losses += against is None or winner in against
    return found


def pairs(answer: Answer) -> Iterator[tuple[int, int]]:
    """Each part with each that the answer places below it."""
    below = set(answer.shown)
    for tier in answer.tiers:
        below -= set(tier)
        yield from product(tier, below)
