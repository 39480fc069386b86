"""A sheet as columns and numbered rows, with a place to say where a fault or a doubt lies."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from choicebo_engine.space import SpaceError
from choicebo_server.errors import Refusal
from choicebo_server.formats.files import BadFile, Problem
from choicebo_server.formats.sheets.columns import DECLARED, IGNORE, MARKING, RECIPES
from choicebo_server.formats.sheets.dialect import Dialect
from choicebo_server.formats.sheets.names import fold
from choicebo_server.formats.sheets.numbers import readings
from choicebo_server.formats.sheets.units import common_unit, split_heading, split_quantity
from choicebo_server.formats.sheets.workbook import UNSAVED

# What people write where a gauge or a judge gave nothing.
NO_READING = ("", "-", "–", "—", "n/a", "na", "#n/a", "not observed")

_SUMMARY = re.compile(
    r"(grand |sub-? ?|overall )?(totals?|sum|averages?|avg|mean|median|min|minimum|max|maximum"
    r"|count|sd|std|st[d.]* ?dev|standard deviation|variance|summe|gesamt|mittelwert|moyenne"
    r"|promedio)[.: ]*(\(.*\))?"
)
_ALSO_NAMES = ("min", "minimum", "max", "maximum", "sd", "std", "count", "median")


def is_summary(cell: str) -> bool:
    return bool(_SUMMARY.fullmatch(fold(cell[:80])))


class BadRow(Exception):
    """Why a row cannot be used. The other rows can still be read. The fields are a `Problem`'s."""

    def __init__(self, message: str, remedy: str = "", *, code: str = "", about: str = "") -> None:
        super().__init__(message)
        self.remedy, self.code, self.about = remedy, code, about


class Row(NamedTuple):
    line: int
    cells: list[str]  # one for each of the table's columns


@dataclass(eq=False)
class Column:
    """The fields from `role` to `scale` are those of a ColumnLayout."""

    table: "Table" = field(repr=False)
    place: int
    heading: str
    group: str = ""  # the heading above its own
    role: str = ""
    name: str = ""
    unit: str = ""
    way: str = ""
    scale: tuple[float, ...] = ()
    declared: str = ""  # without a study, one of `DECLARED`
    source: str = "guess"  # of its role: or its own "name", the "layout" or the "user"
    said: dict[str, str] = field(default_factory=dict)  # the user's word for its role and its way
    doubts: list[str] = field(default_factory=list)  # keys of `questions.DOUBTS`
    words: Mapping[int, str] = field(default_factory=dict)  # for the levels of a trait
    read: Callable[[str], Any] = str  # a cell's value as it is stored, or None
    # For a setting with conditions: the values that other columns need, nested ones included.
    needs: list[tuple["Column", Sequence[str]]] = field(default_factory=list)

    @cached_property
    def filled(self) -> list[str]:
        cells = (row.cells[self.place] for row in self.table.rows)
        return [cell for cell in cells if not self.table.is_missing(cell)]

    @cached_property
    def numbers(self) -> list[float]:
        """Of the cells that hold one. Near enough for a guess, whatever the decimal mark."""
        found = {cell: [*readings(split_quantity(cell)[0]).values()] for cell in {*self.filled}}
        found[UNSAVED] = [0]  # it stands where a number would
        return [min(found[cell], key=abs) for cell in self.filled if found[cell]]

    @property
    def numeric(self) -> bool:
        """Most cells decide, so that a typo is a bad line."""
        return 2 * len(self.numbers) > len(self.filled)

    @cached_property
    def own_unit(self) -> str:
        return split_heading(self.heading)[1] or common_unit(self.filled)

    def take(self, role: str, name: str = "", *, doubt: str = "", source: str = "guess") -> None:
        self.declared = role if role in DECLARED and not name else ""
        self.role = DECLARED[role][0] if self.declared else role
        self.name, self.source, self.doubts = name, source, [doubt] if doubt else []

    @property
    def open(self) -> bool:
        """Whether a guess may still change its role."""
        return self.source in ("guess", "name")


class Table:
    def __init__(self, file: str, sheet: str, separator: str, line: int, dialect: Dialect) -> None:
        self.file, self.sheet, self.separator, self.header_line = file, sheet, separator, line
        self.dialect = dialect  # the user's word, and then the layout's
        self.stored_decimal = ""
        self.followed = False  # whether the study's layout has a table for it
        self.shape = ""
        self.exported = False  # so nobody has retyped its names, or put totals below its rows
        self.columns: list[Column] = []
        self.rows: list[Row] = []
        self.skipped: list[str] = []
        self.doubts: dict[str, list[str]] = {}  # what each is about
        self.problems: list[Problem] = []
        self.notices: list[Problem] = []

    @property
    def title(self) -> str:
        return f"{self.file}, sheet {self.sheet}" if self.sheet else self.file

    @property
    def holds(self) -> str:
        return "recipes" if self.shape in RECIPES else "answers"

    @cached_property
    def headings(self) -> set[str]:
        return {fold(column.heading) for column in self.columns}

    def distinct(self, columns: list[Column]) -> int:
        """How many rows differ in these columns, of those that fill them all."""
        rows = {tuple(row.cells[column.place] for column in columns) for row in self.rows}
        return len({(*map(fold, cells),) for cells in rows if all(cells)})

    def having(self, *roles: str) -> list[Column]:
        return [column for column in self.columns if column.role in roles]

    def one(self, role: str) -> Column | None:
        return next((column for column in self.columns if column.role == role), None)

    def filled(self, *roles: str) -> list[str]:
        return [cell for column in self.having(*roles) for cell in column.filled]

    def text(self, row: Row, role: str) -> str:
        return row.cells[column.place] if (column := self.one(role)) else ""

    def value(self, row: Row, column: Column | None) -> Any:
        """A cell as it is stored. The preview shows what this gives, and the readers store it."""
        if column is None or column.role == IGNORE:
            return None
        try:
            cells = ((other, row.cells[other.place], values) for other, values in column.needs)
            if not all(cell and other.read(cell) in values for other, cell, values in cells):
                return None
            return column.read(row.cells[column.place])
        except (BadRow, ValueError) as fault:
            about = column.name if column.role in ("setting", "gauge") else column.heading
            remedy, code = getattr(fault, "remedy", ""), getattr(fault, "code", "") or "unreadable"
            raise BadRow(f"{about}: {fault}", remedy, code=code, about=about) from None

    def is_missing(self, cell: str) -> bool:
        word = cell.lower()
        return word in NO_READING or word in map(str.lower, self.dialect.missing)

    def says_not_run(self, row: Row) -> bool:
        if (word := self.dialect.not_run) == "":
            results = self.having("gauge", "status", *MARKING)
            return self.holds == "recipes" and not any(row.cells[c.place] for c in results)
        return word is not None and word.lower() in map(str.lower, row.cells)

    def pass_over(self, texts: Counter[str]) -> None:
        """Drops the lines that the user names, and one row for each of a layout's `texts`."""
        kept = []
        for row in sorted(self.rows, key=lambda row: not self.dialect.skips(row.line)):
            first = next(filter(None, row.cells))  # the figures of a row of totals change
            text = first if is_summary(first) else " | ".join(filter(None, row.cells))
            if not (named := self.dialect.skips(row.line)) and texts[text] <= 0:
                kept.append(row)
                continue
            texts[text] -= 1
            self.skipped.append(text)
            self.notices += [] if named else [self.at(row.line, "passed over, as it was before")]
        self.rows = kept
        for column in self.columns:
            for cached in ("filled", "numbers", "own_unit"):
                vars(column).pop(cached, None)

    @contextmanager
    def reading(self, row: Row) -> Iterator[None]:
        """Turns a fault in the block into a problem of the row's line."""
        try:
            yield
        except BadRow as fault:
            self.problems.append(
                self.at(row.line, str(fault), fault.remedy, fault.code, fault.about)
            )
        except (Refusal, SpaceError) as fault:
            message = str(fault).removeprefix("settings.")
            code = fault.reason.name if isinstance(fault, Refusal) else "INVALID_FIELD"
            self.problems.append(self.at(row.line, message, "", code, fault.field))

    def refuse_summary(self, row: Row) -> None:
        """A row of totals or averages says so in its name or, without one, in its first cell."""
        names = (row.cells[c.place] for c in self.having("id", "label", "part"))
        cell = next(filter(None, (*names, *row.cells)))
        if self.exported or not is_summary(cell):
            return
        # Max may be the operator and STD the standard recipe, if they are among the other rows.
        place = row.cells.index(cell)
        if self.columns[place].role == "setting" and self.columns[place].filled.count(cell) > 1:
            return
        if fold(cell) in _ALSO_NAMES and any(
            other.cells[place] == cell
            or (other.line > row.line and not is_summary(other.cells[place]))
            for other in reversed(self.rows)
            if other is not row
        ):
            return
        cause = f"this is a row of totals or averages ({cell!r}): delete it"
        raise BadRow(cause, f"or pass over it with --skip-lines {row.line}", code="summary")

    def at(
        self, line: int, message: str, remedy: str = "", code: str = "", about: str = ""
    ) -> Problem:
        return Problem(self.title, line, message, remedy, code, (about,))

    def notice(self, message: str, line: int = 0, remedy: str = "", code: str = "") -> None:
        self.notices.append(self.at(line, message, remedy, code))

    def refusal(self, message: str, remedy: str = "") -> BadFile:
        return BadFile([self.at(self.header_line, message, remedy)])
