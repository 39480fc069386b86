"""What commands print. Every text goes through `printable`, and none is taken as markup."""

import json
import math
import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict
from typing import Any

import click
from google.protobuf.json_format import MessageToDict
from google.protobuf.message import Message
from rich.cells import cell_len
from rich.console import Console

from choicebo.v1.candidate_pb2 import Candidate
from choicebo.v1.study_pb2 import Study
from choicebo_server.cli.failures import printable
from choicebo_server.formats.sheets.numbers import readings
from choicebo_server.formats.verdict import Verdict
from choicebo_server.formats.wording import reading, value_of, with_unit

# A note is cut to this many characters in a table. --json and an export give it whole.
NOTE_WIDTH = 40
GAP = "  "
# Prose wraps here even on a wide terminal.
PROSE_WIDTH = 88


def show_json(value: Message | Mapping[str, Any]) -> None:
    def plain(message: Any) -> dict[str, Any]:
        if not isinstance(message, Message):
            return asdict(message)
        return MessageToDict(
            message, preserving_proto_field_name=True, always_print_fields_with_no_presence=True
        )

    # Sorted, because a protobuf map's order changes from run to run.
    click.echo(json.dumps(value, indent=2, sort_keys=True, default=plain))


def say(line: str) -> None:
    click.echo(printable(line))


def warn(line: str) -> None:
    click.echo(f"Note: {printable(line)}", err=True)


def title(line: str, *, first: bool = False) -> None:
    if not first:
        click.echo()
    click.secho(printable(line), bold=True)


def working(activity: str) -> AbstractContextManager[object]:
    """A spinner for as long as a fit takes, if somebody is there to see it."""
    console = Console(stderr=True)
    return console.status(activity) if console.is_terminal else nullcontext()


def show_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Leaves out empty columns. Those that don't fit the terminal follow in a further table."""
    cells = [[printable(cell) for cell in row] for row in (headings, *rows)]
    key, *columns = (_aligned(column) for column in zip(*cells, strict=True) if any(column[1:]))
    console = Console()
    room = console.width if console.is_terminal else math.inf
    tables = [key]
    for column in columns:
        if tables[-1] is not key and cell_len(tables[-1][0] + GAP + column[0]) > room:
            tables.append(key)
        tables[-1] = [left + GAP + right for left, right in zip(tables[-1], column, strict=True)]
    for table in tables:
        heading, *lines = (line.rstrip() for line in table)
        if table is not tables[0]:
            click.echo()
        click.echo("\n".join([heading, "-" * cell_len(table[0]), *lines]))


def _aligned(column: Sequence[str]) -> list[str]:
    """The cells padded to one width, with numbers to the right."""
    numeric = all(readings(re.sub("^(under|over) |%$", "", cell)) for cell in column[1:] if cell)
    width = max(map(cell_len, column))
    spaces = [" " * (width - cell_len(cell)) for cell in column]
    return [s + cell if numeric else cell + s for cell, s in zip(column, spaces, strict=True)]


def show_parts(study: Study, parts: Sequence[Candidate], **more: Sequence[str]) -> None:
    """A row for each part, with its settings, its readings and then the columns in `more`."""
    names = [with_unit(p.name, p.unit) for p in study.parameters]
    names += [with_unit(o.name, o.unit) for o in study.objectives]
    rows = (
        [
            part.label,
            *(value_of(parameter, part.settings) for parameter in study.parameters),
            *(reading(objective, part) for objective in study.objectives),
            *(column[row] for column in more.values()),
        ]
        for row, part in enumerate(parts)
    )
    show_table(["part", *names, *(name.replace("_", " ") for name in more)], rows)


def show_verdict(verdict: Verdict) -> None:
    title(verdict.headline, first=True)
    show_prose(verdict.summary)
    for section in verdict.sections:
        title(section.title)
        if section.rows:
            show_table(section.headings, section.rows)
            click.echo("\n" if section.paragraphs else "", nl=False)
        for paragraph in section.paragraphs:
            show_prose(paragraph)


def show_warnings(warnings: Sequence[str]) -> None:
    if warnings:
        title("Read with care")
    for warning in warnings:
        show_prose(warning)


def show_prose(paragraph: str) -> None:
    click.echo(textwrap.fill(printable(paragraph), min(Console().width, PROSE_WIDTH)))


def shortened(note: str) -> str:
    return note if len(note) <= NOTE_WIDTH else f"{note[: NOTE_WIDTH - 1]}…"
