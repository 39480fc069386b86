"""What a page shows of a sheet, and the request that would store it. This runs in the worker."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from google.protobuf.json_format import MessageToDict

from choicebo.v1.study_pb2 import Study
from choicebo_server.formats.files import BadFile, File, Problem, by_cause
from choicebo_server.formats.sheets.catalogue import read_catalogue, read_catalogue_table
from choicebo_server.formats.sheets.columns import DECLARED, IGNORE, ROLES, SHAPES, WAYS, words_for
from choicebo_server.formats.sheets.dialect import Dialect
from choicebo_server.formats.sheets.draft import draft_study, short_name
from choicebo_server.formats.sheets.history import History, part_names, read_history
from choicebo_server.formats.sheets.identity import Records
from choicebo_server.formats.sheets.layout import lay_out
from choicebo_server.formats.sheets.preview import as_stored
from choicebo_server.formats.sheets.questions import questions
from choicebo_server.formats.sheets.table import Column, Table
from choicebo_server.formats.sheets.workbook import open_book
from choicebo_server.formats.wording import counted, listed
from choicebo_server.rules.candidates import NEVER_MADE

Json = dict[str, Any]

# The preview has a table's first rows and its first bad ones, up to this many cells of each.
CELLS_SHOWN = 2_500
# A longer list of runs to pick today's from would stall the page.
RUNS_LISTED = 5_000

# Not offered for a column: an export has these, and the form has its own field for context.
_UNUSUAL = ("proposed", "label", "blind_test", "by_marks", "context")
# A page has one file read again after each correction.
_book = lru_cache(maxsize=1)(open_book)


def read_sheet(
    file: File, dialect: Dialect, study: Study | None, held: Records, *, by_label: bool = False
) -> Json:
    """Without a study, the reply also has the one that the sheet implies."""
    book = _book(file, dialect.encoding)
    names = part_names(study, held, by_label=by_label) if study else ()
    tables = lay_out({"": book}, study, dialect, names)
    reply: Json = {"sheets": [sheet for sheet in book.sheets if sheet]}
    try:
        if study is None:
            draft = draft_study(tables)
            history, reply["study"] = (
                draft.history,
                MessageToDict(draft.study, always_print_fields_with_no_presence=True),
            )
        else:
            history = read_history(study, tables, held, by_label=by_label)
            reply["history"] = MessageToDict(history.request(study))
            if history.not_run and tables[0].holds == "recipes":
                reply["catalogue"] = MessageToDict(read_catalogue(tables[0], study)[0])
        reply |= {"summary": _summary(history), "runs": _runs(history)}
        problems = history.problems
    except BadFile as bad:  # the user needs the table in order to say what its columns are
        problems = [*bad.problems]
    return reply | {
        "tables": [_table(table, study, read="summary" in reply) for table in tables],
        "questions": [
            {
                "code": each.code,
                "about": [f"{each.file}!{h}" for h in each.about or [""]],
                "words": each.message,
            }
            for each in questions(tables)
        ],
        "problems": worded(problems, tables),
        "notices": worded([each for table in tables for each in table.notices], tables),
    }


def read_recipes(file: File, dialect: Dialect, study: Study) -> Json:
    table = read_catalogue_table(_book(file, dialect.encoding), study, dialect)
    recipes, _ = read_catalogue(table, study)
    return {"problems": worded(table.problems), "catalogue": MessageToDict(recipes)}


def worded(problems: Iterable[Problem], tables: Sequence[Table] = (), start: str = "") -> list[str]:
    """Without their remedies, which are the command line's options."""
    sheets = {table.title: f"sheet {table.sheet}, " for table in tables if len(tables) > 1}
    return [
        f"{sheets.get(p.file, '')}line {p.line}: {p.message}" if p.line else start + p.message
        for p in by_cause(sorted(set(problems)))
    ]


def _summary(history: History) -> str:
    counts = {"run": len(history.parts), "answer": len(history.choices), "mark": len(history.marks)}
    found = [counted(count, noun) for noun, count in counts.items() if count]
    found += [f"{counted(history.not_run, 'recipe')} not yet run"] if history.not_run else []
    return f"{listed(found or ['Nothing to store'])}."


def _runs(history: History) -> list[Json]:
    """Those that could be today's, each known by its line."""
    table = history.tables[0]
    rows = {row.line: row for row in table.rows}
    lines = [line for line, part in sorted(history.lines.items()) if part.status not in NEVER_MADE]
    return [
        {
            "line": line,
            "sourceId": (id := history.lines[line].source_id),
            "name": table.text(rows[line], "id") or f"Line {line}",
            "values": [as_stored(column, rows[line]) for column in table.having("setting")],
            "note": history.lines[line].note[:40],
            "reference": id == history.reference,
        }
        for line in lines[:RUNS_LISTED]
    ]


def _table(table: Table, study: Study | None, *, read: bool) -> Json:
    """A cell is its text and, if that is `read`, what is stored of it: null if it is bad."""
    most = CELLS_SHOWN // len(table.columns) + 3
    bad = {problem.line for problem in table.problems}
    rows = table.rows[:most] + [row for row in table.rows[most:] if row.line in bad][:most]
    meanings = words_for(study, table.holds)
    words = {meaning: word for word, meaning in meanings.items()}
    options = [
        _option(word, role, name)
        for word, (role, name) in meanings.items()
        if role not in _UNUSUAL or table.one(role)
    ]
    return {
        "sheet": table.sheet,
        "holds": table.holds,
        "shape": table.shape,
        "shapeWords": SHAPES[table.shape],
        "options": options,
        "columns": [_column(column, words) for column in table.columns],
        "rows": [
            {
                "line": row.line,
                "bad": row.line in bad,
                "notRun": table.says_not_run(row),
                "cells": [
                    (row.cells[c.place][:200], as_stored(c, row) if read else "")
                    for c in table.columns
                ],
            }
            for row in rows
        ],
        "more": len(table.rows) - len(rows),
    }


def _option(word: str, role: str, name: str) -> tuple[str, str, str]:
    """Its value, its text and its group."""
    if role in DECLARED:
        return word, name or DECLARED[role][1], f"{DECLARED[role][0].title()}s"
    return word, f"{ROLES[role].words} {name}".strip(), "" if role == IGNORE else "About the row"


def _column(column: Column, words: dict[tuple[str, str], str]) -> Json:
    role, sheet = column.role, column.table.sheet
    ways = ROLES[role].ways
    if "percent" in ways and not (column.way or "%" in column.unit):
        ways = ()
    return {
        "key": f"{sheet}!{column.heading}",
        "about": f"{column.table.title}!{column.heading}",
        "heading": column.heading,
        "role": role,
        "word": column.declared or words.get((role, column.name), words.get((role, ""), role)),
        "name": column.name,
        "shortName": short_name(column),
        "filled": column.source == "fill",
        "way": column.way,
        "ways": [(way, WAYS[way]) for way in ways],
    }
