"""Finding the table in a sheet: its header, and the rows below it."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice

from choicebo.v1.study_pb2 import Study
from choicebo_server.formats.files import BadFile, Problem
from choicebo_server.formats.sheets.columns import units_of, vocabulary
from choicebo_server.formats.sheets.dialect import Dialect
from choicebo_server.formats.sheets.grid import MAX_COLUMNS, MAX_ROWS, Book, Grid, Record
from choicebo_server.formats.sheets.names import Names, fold, spellings
from choicebo_server.formats.sheets.numbers import readings
from choicebo_server.formats.sheets.table import Column, Row, Table
from choicebo_server.formats.sheets.text import unguard
from choicebo_server.formats.sheets.units import split_heading, split_quantity

# How far down the header is looked for. More would only slow the search in a file without one.
HEADER_WITHIN_ROWS = 50
# A header is told from a title by this many rows below it.
ROWS_CHECKED = 5

_UNSPLIT = re.compile("[;\t|]")  # separators that, unlike a comma, seldom stand in a cell
_UNIT = re.compile(r"[(\[].*[)\]]|[-`]*|%|°\s?[CF]")


def find_tables(book: Book, study: Study, dialect: Dialect) -> list[Table]:
    """That of each sheet which has one. No column has a role yet."""
    name, sheets = book
    wanted = [Names(sheets).find(sheet) or sheet for sheet in dialect.sheets]
    if unknown := next((sheet for sheet in wanted if sheet not in sheets), None):
        has = "it is no workbook" if "" in sheets else f"its sheets are {str([*sheets])[1:-1]}"
        raise BadFile([Problem(name, 0, f"has no sheet {unknown!r}: {has}")])
    headings = [*vocabulary(study), *vocabulary(study, "answers"), *dialect.columns]
    headings += (column.heading for table in study.layout.tables for column in table.columns)
    known, units = Names(spellings(headings).values()), {*units_of(study).values()}
    headers = filter(None, (_header(sheets[sheet], known, dialect) for sheet in wanted or sheets))
    if not (tables := [_table(name, *header, units, dialect) for header in headers]):
        cells = (cell for each in sheets.values() for row in each[0].top() for cell in row.cells)
        cause = "has no header that names its columns" if any(map(str.strip, cells)) else "is empty"
        raise BadFile([Problem(name, 0, cause)])
    return [table for table in tables if table.rows] or tables


def _header(
    grids: Iterable[Grid], known: Names, dialect: Dialect
) -> tuple[Grid, Record, Record | None] | None:
    """The first row with the most `known` headings and other names, with the row above it."""
    best, best_score = None, 0.0
    for grid in grids:
        filled = (
            r for r in islice(grid.top(), 4 * HEADER_WITHIN_ROWS) if any(map(str.strip, r[2]))
        )
        unskipped = (record for record in filled if not dialect.skips(record.line))
        rows = [r._replace(cells=[*map(unguard, r.cells[: MAX_COLUMNS + 1])]) for r in unskipped]
        for place, record in enumerate(rows[:HEADER_WITHIN_ROWS]):
            below = rows[place + 1 : place + 1 + ROWS_CHECKED]
            score = _names_in(record, below, known) * _fit(record, below)
            if score > best_score:
                best, best_score = (grid, record, rows[place - 1] if place else None), score
    return best


def _words(cells: Iterable[str]) -> set[str]:
    return {c for c in cells if c and not readings(split_quantity(c)[0]) and not _UNSPLIT.search(c)}


def _names_in(record: Record, below: Sequence[Record], known: Names) -> int:
    """Known headings count thrice. Judges and samples may be headed by whole numbers."""
    filled = [cell for cell in record.cells if cell]
    if len(record.cells) == 1 and "," in record.cells[0]:  # a row of another separator's grid
        return 0
    words = _words(filled)
    found = {known.find(cell) or known.find(split_heading(cell)[0]) for cell in words} - {None}
    codes = {cell for cell in filled if cell.isdigit()}
    numbered = len(words) + len(codes) == len(filled) and len(words) > min(
        (len(_words(row.cells)) for row in below), default=len(words)
    )
    return 2 * len(found) + len(words) if found or numbered or 2 * len(words) > len(filled) else 0


def _fit(header: Record, below: Sequence[Record]) -> float:
    """Near one if the next rows are as wide as the header, and were split at their separator."""
    widths = (
        sorted((len(header.cells), len(row.cells)))
        for row in below
        if not _UNSPLIT.search("".join(row.cells))
    )
    return (1 + sum(narrow / wide for narrow, wide in widths)) / (1 + len(below))


def _table(
    file: str, grid: Grid, header: Record, above: Record | None, units: set[str], dialect: Dialect
) -> Table:
    table = Table(file, grid.sheet, grid.separator, header.line, dialect)
    headings = header.cells
    units = units | {split_heading(heading)[1] for heading in headings}
    records: list[tuple[int, list[str]]] = []
    for line, _, raw in grid.below(header):
        if not any(raw):
            continue
        if any(raw[MAX_COLUMNS:]) or any(headings[MAX_COLUMNS:]) or len(records) >= MAX_ROWS:
            limits = f"{MAX_ROWS:,} rows or {MAX_COLUMNS:,} columns"
            raise BadFile([table.at(line, f"has more than the limit of {limits}")])
        cells = [unguard(cell) for cell in raw[:MAX_COLUMNS]]
        # A row of units, a rule or a code fence is no data. Nor is the header at a page break.
        if cells == header.cells or all(cell in units or _UNIT.fullmatch(cell) for cell in cells):
            if not records and cells != header.cells:
                headings = _with_units(headings, cells)
        else:
            records.append((line, cells))
    width = len(headings)
    narrowest = min((len(cells) for _, cells in records), default=0)
    for line, cells in records:
        # A stray comma moves the rest of its row along, even if only an empty cell falls off.
        spilt = grid.separator == "," and len(cells) > max(width, narrowest)
        if (spilt or any(cells[width:])) and not dialect.skips(line):
            cause = f"has {len(cells)} cells, but the header has {width}"
            fix = f"put quotes around a value that holds {grid.separator!r}"
            table.problems.append(table.at(line, f"{cause}: {fix}", code="too_wide"))
        else:
            table.rows.append(Row(line, cells + [""] * (width - len(cells))))
    # A row of two or more cells right above the header gives groups, such as Inputs and Results.
    groups = above.cells if above and above.line == header.line - 1 else []
    group, taken = "", set()
    for place, heading in enumerate(headings):
        if sum(map(bool, groups)) > 1:
            group = "".join(groups[place : place + 1]) or group
        heading = heading or f"column {place + 1}"
        heading += f" in column {place + 1}" if heading in taken else ""
        taken.add(heading)
        table.columns.append(Column(table, place, heading, fold(group)))
    return table


def _with_units(headings: list[str], cells: list[str]) -> list[str]:
    units = dict(enumerate(cell.strip("()[]-`") for cell in cells))
    return [
        f"{heading} ({units[place]})"
        if units.get(place) and not split_heading(heading)[1]
        else heading
        for place, heading in enumerate(headings)
    ]
