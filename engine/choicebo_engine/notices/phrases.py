"""The small pieces from which sentences are put together."""

from collections.abc import Callable, Sequence
from typing import Literal

# "recipe" is the recipe or the part that the notice comes with. "part" is the one that it names.
Subject = Literal["study", "recipe", "part"]
# A format string or a function, either of which takes a notice's arguments by name.
Words = str | Callable[..., str]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun if number == 1 else noun + 's'}"


def listed(items: Sequence[str], most: int | None = None) -> str:
    """Past `most` items, the rest are counted."""
    if most and len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1:,} others"]
    *others, last = items
    return f"{', '.join(others)} and {last}" if others else last


def chance(probability: float) -> str:
    """A whole percentage. An estimate is never certain, so it never reads 0% or 100%."""
    percent = round(100 * probability)
    return "under 1%" if percent < 1 else "over 99%" if percent > 99 else f"{percent}%"


def shown(value: float | str) -> str:
    return value if isinstance(value, str) else f"{value:.12g}"
