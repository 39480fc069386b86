"""How a table is read, for its user to check before anything is stored."""

from itertools import islice
from typing import Any

from choicebo_server.formats.sheets.columns import CANDIDATE_WORDS, CHOICE_WORDS, IGNORE, WAYS
from choicebo_server.formats.sheets.numbers import format_number
from choicebo_server.formats.sheets.table import BadRow, Column, Row, Table
from choicebo_server.formats.wording import with_unit

EXAMPLES = 3


def as_stored(column: Column, row: Row) -> str | None:
    """Nothing if the cell is bad. A column that is left out stores nothing."""
    try:
        value = column.table.value(row, column)
    except BadRow:
        return None
    if isinstance(value, bool):
        return "pass" if value else "fail"
    if value in column.words:
        return column.words[value]
    if value and column.role == "status":
        return (CANDIDATE_WORDS if column.table.holds == "recipes" else CHOICE_WORDS)[value]
    return format_number(value) if isinstance(value, float) else value or ""


def column_readings(table: Table) -> list[dict[str, Any]]:
    """For each column of a table that has been read: what it is, and its first distinct values."""
    return [*map(_reading, table.columns)]


def _reading(column: Column) -> dict[str, Any]:
    rows = {row.cells[column.place]: row for row in column.table.rows[:1000]}
    cells = islice(filter(None, rows), EXAMPLES)
    role, name = column.declared or column.role, column.name
    words = f"score by {name}" if role == "score" and name else f"{role} {name}".strip()
    words = with_unit(words, "" if column.way == "fraction" else column.unit)
    words += f": {WAYS[column.way].lower()}" if column.way in WAYS else ""
    return {
        "heading": column.heading,
        "name": "" if role == IGNORE else name or role,
        "role": role,
        "read_as": "left out" if role == IGNORE else words,
        "examples": [as_stored(column, rows[cell]) or cell for cell in cells],
    }
