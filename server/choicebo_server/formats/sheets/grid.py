"""Rows of text, whatever kind of file they come from."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

# Each is far above what a study can hold, and keeps the wrong file from filling the memory.
MAX_FILE_BYTES = 32_000_000
MAX_ROWS = 200_000
MAX_COLUMNS = 1_000


class Record(NamedTuple):
    """A row of cells. In CSV, a quoted cell may take it over several lines."""

    line: int
    last_line: int
    cells: list[str]


class Grid(Protocol):
    """One way to read a file: CSV with one of the separators, or one sheet of a workbook."""

    separator: str  # empty in a workbook
    sheet: str  # empty in CSV

    def top(self) -> Iterator[Record]:
        """The first rows, read leniently, since a title may hold anything."""

    def below(self, header: Record) -> Iterator[Record]: ...


class Book(NamedTuple):
    """A file's name, and the grids of each of its sheets. CSV has one sheet, with no name."""

    name: str
    sheets: dict[str, Sequence[Grid]]
