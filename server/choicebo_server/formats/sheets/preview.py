"""How a table is read, for its user to check before anything is stored."""

from itertools import islice
from typing import Any

from choicebo_server.formats.sheets.columns import CANDIDATE_WORDS, CHOICE_WORDS, IGNORE, WAYS
from choicebo_server.formats.sheets.numbers import format_number
from choicebo_server.formats.sheets.table import BadRow, Column, Row, Table

EXAMPLES = 3


def as_stored(column: Column, row: Row) -> str | None:
    """Nothing if the cell is bad. A column that is left out stores nothing."""
    try:
        value = column.table.value(row, column)
    except BadRow:
        return None
    if isinstance(value, bool):
        return "pass" if value else "fail"
    if value and column.role == "status":
        return (CANDIDATE_WORDS if column.table.holds == "recipes" else CHOICE_WORDS)[value]
    return format_number(value) if isinstance(value, float) else value or ""


def column_readings(table: Table) -> list[dict[str, Any]]:
    """For each column of a table that has been read: what it is, and its first distinct values."""
    return [*map(_reading, table.columns)]


def _reading(column: Column) -> dict[str, Any]:
    rows = {row.cells[column.place]: row for row in column.table.rows[:1000]}
    cells = islice(filter(None, rows), EXAMPLES)
    role, unit = column.declared or column.role, column.unit * (column.way != "fraction")
    words = [
        role,
        "by" * (role == "score" and bool(column.name)),
        column.name,
        unit and f"({unit})",
    ]
    way = f": {WAYS[column.way].lower()}" if column.way in WAYS else ""
    return {
        "heading": column.heading,
        "name": column.name or role * (role != IGNORE),
        "role": role,
        "read_as": "left out" if role == IGNORE else " ".join(filter(None, words)) + way,
        "examples": [as_stored(column, rows[cell]) or cell for cell in cells],
    }
