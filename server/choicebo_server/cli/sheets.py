"""What the commands that read a sheet share: their options, and how they show what was read."""

import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from functools import partial
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import click

from choicebo_server.cli.command import Decorator, bundled, rare_option
from choicebo_server.cli.failures import Exit, Failure, printable
from choicebo_server.cli.output import shortened, show_table, title, warn
from choicebo_server.formats.files import Problem, by_cause, read_file
from choicebo_server.formats.sheets.columns import RECIPES, SHAPES, WAYS
from choicebo_server.formats.sheets.dialect import Dialect, parse_lines
from choicebo_server.formats.sheets.grid import MAX_FILE_BYTES, Book
from choicebo_server.formats.sheets.history import History
from choicebo_server.formats.sheets.preview import column_readings
from choicebo_server.formats.sheets.table import Table
from choicebo_server.formats.sheets.workbook import is_workbook, open_book
from choicebo_server.formats.wording import counted

SHEET = click.Path(dir_okay=False, path_type=Path)
MARK = click.Choice(["point", "comma"], case_sensitive=False)
COLUMNS = "the name of a setting or a gauge, id, date, score, judge, note, ignore and so on"
# Of more columns of scores side by side, the rest are counted.
SCORES_LISTED = 8

_option = partial(rare_option, heading="If a sheet is read wrongly")
dry_run_option = _option(
    "--dry-run", is_flag=True, help="Show how each column is read, and change nothing."
)
yes_option = _option("--yes", is_flag=True, help="Accept every guess that would be asked about.")


def _encoding(_context: click.Context, _option: click.Parameter, name: str) -> str:
    try:
        "".encode(name)
    except (LookupError, ValueError):
        raise click.BadParameter(f"unknown encoding {name!r}") from None
    return name


def _lines(_context: click.Context, _option: click.Parameter, texts: Sequence[str]) -> object:
    try:
        return parse_lines(",".join(texts))
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def _pairs(_context: click.Context, option: click.Parameter, pairs: Sequence[str]) -> object:
    found: dict[str, str] = {}
    for pair in pairs:
        key, _, value = (piece.strip() for piece in pair.rpartition("="))
        if not (key and value):
            raise click.BadParameter(f"expected {option.metavar}, not {pair!r}")
        if found.setdefault(key, value) != value:
            raise click.BadParameter(f"{key!r} is given twice")
    return found


def reads_sheets(meaning: str, meanings: str, *, runs: bool = True) -> Decorator:
    """Adds the options that say how a sheet is read, and passes `dialect` in their place."""
    many = partial(_option, multiple=True)
    pairs = partial(many, callback=_pairs)
    columns = f"What a column is: {meanings}. The heading * stands for all that would be guessed."
    ways, shapes = f"How it reads: {', '.join(WAYS)}.", click.Choice([*RECIPES, "answers"])
    options = {
        "columns": pairs("--column", "columns", metavar=f"HEADING={meaning}", help=columns),
        "ways": pairs("--read", "ways", metavar="HEADING=WAY", help=ways),
        "fills": pairs("--fill", "fills", metavar="NAME=VALUE", help="A setting with no column."),
        "sheets": many(
            "--sheet", "sheets", metavar="NAME", help="A sheet of the workbook to read."
        ),
        "skipped": many(
            "--skip-lines", "skipped", metavar="LINES", callback=_lines, help="As in 2,40-42."
        ),
        "decimal": _option(
            "--decimal", type=MARK, help="What 1,234 means, if the file is unclear."
        ),
        "encoding": _option(
            "--encoding", default="utf-8", show_default=True, callback=_encoding, help="Of CSV."
        ),
    }
    if runs:
        options |= {
            "shape": _option("--shape", type=shapes, help="What the rows are."),
            "missing": many("--missing", metavar="WORD", help="It stands for no reading or mark."),
            "not_run": _option("--not-run", metavar="WORD", help="Rows with it were never run."),
        }
    return bundled("dialect", Dialect, options)


def open_sheet(path: Path, encoding: str = "utf-8") -> Book:
    """The size of a CSV file bounds what it costs to read, so only a workbook needs a worker."""
    if not is_workbook(file := read_file(path, MAX_FILE_BYTES)):
        return open_book(file, encoding)
    from choicebo_server.compute.sheet_worker import SheetWorker

    with closing(SheetWorker()) as worker:
        return worker.run(file, partial(open_book, file))


def show_columns(tables: Iterable[Table]) -> None:
    for table in tables:
        rows = f"{counted(len(table.rows), 'row')} below the header on line {table.header_line}"
        title(f"{table.title}: {rows}, {SHAPES[table.shape]}", first=True)
        lines = []
        for role, alike in groupby(column_readings(table), itemgetter("role")):
            some = [
                [c["heading"], c["read_as"], shortened(" | ".join(c["examples"]))] for c in alike
            ]
            if role in ("score", "sample") and len(some) > SCORES_LISTED:
                some[2:-1] = [["…", f"{len(some) - 3} more like them", ""]]
            lines += some
        show_table(["column", "read as", "first values, as stored"], lines)
        click.echo()


def show_notices(notices: Iterable[Problem]) -> None:
    for notice in by_cause(notices):
        warn(str(notice))


def refuse_bad_lines(problems: Sequence[Problem], summary: str) -> None:
    """`summary` has {} for their number."""
    if problems:
        count = counted(len(problems), "bad line")
        raise Failure(Exit.INVALID, *map(str, by_cause(problems)), summary.format(count))


def show_questions(questions: Iterable[Problem]) -> None:
    for question in questions:
        warn(str(question))


def at_a_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def require_word(questions: Sequence[Problem], show: Callable[[], None] = lambda: None) -> None:
    """Asks at a terminal, after `show` has shown the guesses. A program gets the questions."""
    if not questions:
        return
    if at_a_terminal():
        show()
        for question in questions:
            if not click.confirm(printable(question.message)):
                raise Failure(Exit.INVALID, f"nothing was changed. {question.remedy}")
        return
    ways = "answer each, or add --yes to accept the guesses"
    raise Failure(Exit.INVALID, *map(str, questions), f"nothing was changed: {ways}")


def name_today(history: History, id: str) -> None:
    try:
        history.name_reference(id)
    except ValueError as error:
        raise Failure(Exit.INVALID, f"--today: {error}") from None


def history_size(parts: int, choices: int, marks: int) -> str:
    return f"{counted(parts, 'part')} and {counted(choices + marks, 'answer')}"
