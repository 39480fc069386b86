"""Numbers as each locale writes them: 1234.5, 1234,5, 1,234.5, 1.234,5 and 1 234,5."""

import math
import re
from bisect import bisect
from collections.abc import Iterable
from typing import Literal

Mark = Literal["point", "comma"]

# Full-width forms, no-break spaces and the minus sign. Unicode's own folding would make 10² 102.
_PLAIN = {code + 0xFEE0: code for code in range(0x21, 0x7F)} | {
    ord(odd): ord(plain) for odd, plain in zip("\u00a0\u2009\u202f−", "   -", strict=True)
}
_MARKS: tuple[tuple[Mark, str, str], ...] = (("point", ".", ","), ("comma", ",", "."))
_PATTERNS: dict[Mark, re.Pattern[str]] = {
    mark: re.compile(
        rf"(?P<sign>[+-]?)(?=[{decimal}]?[0-9])"
        rf"(?P<whole>[0-9]*|[1-9][0-9]{{0,2}}(?P<group>[{group} '’])[0-9]{{3}}"
        rf"((?P=group)[0-9]{{3}})*)([{decimal}](?P<fraction>[0-9]*))?(?P<power>[eE][+-]?[0-9]+)?"
    )
    for mark, decimal, group in _MARKS
}


def readings(text: str) -> dict[Mark, float]:
    """The finite number that the text stands for under each decimal mark that allows it."""
    text = text.translate(_PLAIN).strip()
    found = {}
    for mark, pattern in _PATTERNS.items():
        if match := pattern.fullmatch(text):
            whole = re.sub("[^0-9]", "", match["whole"])
            value = float(f"{match['sign']}0{whole}.{match['fraction'] or 0}{match['power'] or ''}")
            if math.isfinite(value):
                found[mark] = value
    return found


def marks_shown(texts: Iterable[str]) -> set[Mark]:
    """The decimal marks that these texts prove to be in use. 2,5 proves one and 1,234 none."""
    return {next(iter(found)) for found in map(readings, texts) if len(found) == 1}


class AmbiguousNumber(ValueError):
    """The text is one number under a decimal point and another under a decimal comma."""


def parse_number(text: str, mark: Mark | None) -> float:
    """The number in `text`. `mark` settles the cases that could be read in two ways."""
    found = readings(text)
    if not found:
        raise ValueError(f"{text!r} is not a finite number")
    if mark in found:
        return found[mark]
    values = sorted(set(found.values()))
    if len(values) > 1:
        raise AmbiguousNumber(f"{text!r} could mean {' or '.join(map(format_number, values))}")
    return values[0]


class NumberReader:
    """Reads a column. People mix decimal marks in one file, so `mark` gives way for a number whose
    other reading lies nearer to those of `usual`, and that number is refused as ambiguous."""

    def __init__(self, mark: Mark | None, usual: Iterable[float] = ()) -> None:
        self._mark = mark
        self._sizes = sorted({math.log(abs(value)) for value in usual if value})

    def __call__(self, text: str) -> float:
        if not self._sizes or len({*(found := readings(text)).values()}) < 2:
            return parse_number(text, self._mark)
        likelier = min(found, key=lambda mark: self._distance(math.log(abs(found[mark]))))
        return parse_number(text, self._mark if likelier == self._mark else None)

    def _distance(self, size: float) -> float:
        place = bisect(self._sizes, size)
        return min(abs(size - other) for other in self._sizes[max(place - 1, 0) : place + 1])


def format_number(value: float, mark: Mark = "point") -> str:
    """The shortest text that reads back as exactly this number, whatever else a file holds."""
    return format_unmistakably(value, mark) if mark == "comma" else repr(value).removesuffix(".0")


def format_unmistakably(value: float, mark: Mark) -> str:
    """Text that is this number under either decimal mark: 1.2340, and not 1.234."""
    text = repr(value).removesuffix(".0").replace(".", "," if mark == "comma" else ".")
    return f"{text}0" if len(set(readings(text).values())) > 1 else text
