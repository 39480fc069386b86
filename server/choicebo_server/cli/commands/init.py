"""`choicebo init`: a study file to edit, from a template or from a sheet of old runs."""

from importlib.resources import files
from pathlib import Path

import click

from choicebo_server.cli import sheets
from choicebo_server.cli.command import command
from choicebo_server.cli.commands.create import STUDY_FILE, file_argument
from choicebo_server.cli.connection import typed
from choicebo_server.cli.failures import Exit, Failure
from choicebo_server.cli.next_step import show_next
from choicebo_server.cli.output import say
from choicebo_server.formats.sheets.columns import DECLARED, roles_in
from choicebo_server.formats.sheets.dialect import Dialect
from choicebo_server.formats.sheets.draft import draft_study
from choicebo_server.formats.sheets.layout import lay_out
from choicebo_server.formats.sheets.questions import SHOWN_IN_FILE, questions
from choicebo_server.formats.studyfile import study_toml

DRAFT_HEADER = """\
# A choicebo study. Each range is that of your old runs: set it to what the process allows.
# To cap the search, put budget = 30 under [options]. That counts parts, old runs included.
# The [[sheets]] at the end say how each column is read. docs/files.md lists every key.

"""


@command
@file_argument
@click.option("--from", "source", type=sheets.SHEET, help="The sheet, with a row for each run.")
@click.option("--study", metavar="NAME", help="The study's name. Left out: the sheet's.")
@sheets.reads_sheets("ROLE", ", ".join([*DECLARED, *roles_in("recipes")]))
@sheets.yes_option
@sheets.dry_run_option
def init(
    file: Path, source: Path | None, study: str | None, dialect: Dialect, yes: bool, dry_run: bool
) -> None:
    """Draft a study file from your sheet of old runs: a CSV file or an .xlsx workbook.

    Without --from, it writes an example to edit. FILE is study.toml unless you name another, and
    is never overwritten.
    """
    if source:
        _draft(file, source, study or "", dialect, yes=yes, dry_run=dry_run)
        return
    if any(map(typed, ("study", "yes", "dry_run", *Dialect.__dataclass_fields__))):
        raise click.UsageError("These options are about a sheet: name one with --from")
    _write(file, files(__package__).joinpath("study.toml").read_bytes())
    say(f"Wrote {file}. Put your own settings and today's recipe in it.")
    show_next(*_create(file))


def _draft(
    file: Path, source: Path, name: str, dialect: Dialect, *, yes: bool, dry_run: bool
) -> None:

    tables = lay_out({"": sheets.open_sheet(source, dialect.encoding)}, None, dialect)
    draft = draft_study(tables)
    study, history = draft.study, draft.history
    study.name = name or study.name
    sheets.show_columns(tables)
    if study.HasField("scale"):
        say(f"Scores run from {study.scale.low:g}, the worst, to {study.scale.high:g}, the best.")
    sheets.show_notices(history.notices)
    asked = [] if yes else questions(tables)
    sheets.show_questions(each for each in asked if dry_run or each.code in SHOWN_IN_FILE)
    sheets.refuse_bad_lines(history.problems, "nothing was written, because of {}")
    if dry_run:
        return
    sheets.require_word([each for each in asked if each.code not in SHOWN_IN_FILE])
    _write(file, (DRAFT_HEADER + study_toml(study)).encode())
    say(f"Wrote {file}. Check its ranges.")
    for gauge in study.objectives:
        if not gauge.goal:
            say(f"Under [objectives.{gauge.name}], give its limits: at_least, at_most or both.")
    say("If a setting above is really measured, delete the file and add --column 'HEADING=gauge'.")
    say("If it is nothing that you would set, add --column 'HEADING=ignore'.")
    encoding = ["--encoding", dialect.encoding] if dialect.encoding != Dialect.encoding else []
    show_next(*_create(file), "--from", str(source), *encoding)


def _create(file: Path) -> list[str]:
    return ["create"] if file == STUDY_FILE else ["create", str(file)]


def _write(file: Path, content: bytes) -> None:
    try:
        with file.open("xb") as new:
            new.write(content)
    except FileExistsError:
        raise Failure(Exit.CONFLICT, f"{file} exists already: name another file") from None
