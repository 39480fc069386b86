"""What a file cannot say of itself, and its user can."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from choicebo_server.formats.sheets.numbers import Mark

# In place of a heading: every column that would otherwise be guessed at.
OTHERS = "*"

_LINES = re.compile(r"([0-9]{1,7})(?:-([0-9]{1,7}))?")


@dataclass(frozen=True, kw_only=True)
class Dialect:
    """It wins over the study's layout and over every guess. A heading may start with "Sheet!"."""

    encoding: str = "utf-8"
    decimal: Mark | None = None  # needed only where the numbers don't show it
    sheets: tuple[str, ...] = ()  # of a workbook. Left out: those that fit
    shape: str | None = None  # of the first table: runs, tastings or answers
    skipped: tuple[range, ...] = ()  # lines to pass over
    columns: Mapping[str, str] = field(default_factory=dict)  # what each is, by heading
    ways: Mapping[str, str] = field(default_factory=dict)  # one of `columns.WAYS`, by heading
    fills: Mapping[str, str] = field(default_factory=dict)  # the value of a setting with no column
    missing: tuple[str, ...] = ()  # further words for a reading or a mark that was not taken
    not_run: str | None = None  # what a row that was never run has in place of its results

    def skips(self, line: int) -> bool:
        return any(line in lines for lines in self.skipped)

    def for_other_files(self) -> "Dialect":
        """What holds for every file from one source. The rest describes a single file."""
        return Dialect(encoding=self.encoding, decimal=self.decimal, missing=self.missing)


def parse_lines(text: str) -> tuple[range, ...]:
    """Line numbers as people type them: "2, 40-42"."""
    spans = []
    for piece in re.findall(r"[^\s,;]+", text):
        match = _LINES.fullmatch(piece)
        if not match or not (span := range(int(match[1]), int(match[2] or match[1]) + 1)):
            raise ValueError(f"{piece!r} is neither a line nor a run of lines, as in 2 or 40-42")
        spans.append(span)
    return tuple(spans)
