"""Opens a file as grids. Of .xlsx it gives each cell's value as text, and runs no formula."""

import io
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from zipfile import ZipFile

from choicebo_server.formats.files import BadFile, File
from choicebo_server.formats.sheets.delimited import delimited_grids
from choicebo_server.formats.sheets.grid import MAX_FILE_BYTES, Book, Record
from choicebo_server.formats.sheets.numbers import format_unmistakably

# A workbook is compressed, and one string may fill many cells, so its own size bounds neither time
# nor memory. These do. The cells include the empty ones left of and above any that is formatted.
MAX_UNPACKED_BYTES = 50_000_000
MAX_CELLS = 3_000_000
MAX_CELL_LENGTH = 32_767  # as in Excel
UNSAVED = "a formula with no saved result"

_ZIP, _OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_LITERALS = re.compile(r'"[^"]*"|[\\_*].')  # in a number format, where _ and * pad with a character


def is_workbook(file: File) -> bool:
    return file.data.startswith((_ZIP, _OLE))


def open_book(file: File, encoding: str = "utf-8") -> Book:
    """Hidden sheets are left out."""
    file.require_size(MAX_FILE_BYTES)
    if not is_workbook(file):
        return Book(file.name, {"": delimited_grids(file, encoding)})
    if file.data.startswith(_OLE):
        raise file.refusal("is an .xls workbook or has a password: save it as plain .xlsx, or CSV")
    try:
        return Book(file.name, {sheet.sheet: [sheet] for sheet in _sheets(file)})
    except (BadFile, MemoryError):
        raise
    except Exception as error:  # openpyxl passes on whatever zipfile, zlib and XML raise
        message = "is damaged, or is not an .xlsx workbook: save it again as .xlsx, or CSV"
        raise file.refusal(message) from error


@dataclass
class _Sheet:
    sheet: str
    rows: list[list[str]]
    separator: str = ""

    def top(self) -> Iterator[Record]:
        return (Record(line, line, cells) for line, cells in enumerate(self.rows, 1))

    def below(self, header: Record) -> Iterator[Record]:
        return (record for record in self.top() if record.line > header.line)


def _sheets(file: File) -> Iterator[_Sheet]:
    from openpyxl import load_workbook  # a fifth of a second, which CSV need not wait for

    def require(size: int, limit: int, of: str) -> None:
        if size > limit:
            raise file.refusal(f"has more than the limit of {limit:,} {of}: save one sheet as CSV")

    def load(*, data_only: bool) -> Any:
        with warnings.catch_warnings(action="ignore"):  # of features that it would lose in saving
            return load_workbook(io.BytesIO(file.data), data_only=data_only, keep_links=False)

    with ZipFile(io.BytesIO(file.data)) as archive:
        require(sum(each.file_size for each in archive.infolist()), MAX_UNPACKED_BYTES, "bytes")
        index = archive.read("xl/workbook.xml")
    if b"purl.oclc.org/ooxml" in index:
        raise file.refusal("is saved as Strict Open XML: save it as a plain Excel workbook, or CSV")
    # A program that cannot work formulas out saves 0 for each, and asks the spreadsheet to do it.
    unsaved = (None, 0) if re.search(b'fullCalcOnLoad="(1|true)"', index) else (None,)
    results, characters = None, 0
    for sheet in load(data_only=False).worksheets:
        if sheet.sheet_state != "visible":
            continue
        require(sheet.max_row * sheet.max_column, MAX_CELLS, "cells")
        rows: list[list[str]] = []
        for cells in sheet.iter_rows():
            rows.append([])
            for cell in cells:
                if cell.data_type == "f":
                    results = results or load(data_only=True)
                    saved = results[sheet.title][cell.coordinate]
                    blank = saved.data_type == "n" and saved.value in unsaved
                    rows[-1].append(UNSAVED if blank else _text(saved))
                else:
                    rows[-1].append(_text(cell))
            require(max(map(len, rows[-1])), MAX_CELL_LENGTH, "characters in a cell")
            require(characters := characters + sum(map(len, rows[-1])), MAX_UNPACKED_BYTES, "bytes")
        for span in sheet.merged_cells.ranges:  # a merged value counts in each of its rows
            for row in rows[span.min_row : span.max_row]:
                row[span.min_col - 1] = rows[span.min_row - 1][span.min_col - 1]
        yield _Sheet(sheet.title, rows)


def _text(cell: Any) -> str:
    if isinstance(value := cell.value, bool) or not isinstance(value, int | float):
        text = "" if value is None else str(value)
        return text.removesuffix(" 00:00:00") if cell.data_type == "d" else text
    if "%" in _LITERALS.sub("", cell.number_format):
        return format_unmistakably(float(f"{100 * value:.15g}"), "point") + "%"
    return format_unmistakably(value, "point")
