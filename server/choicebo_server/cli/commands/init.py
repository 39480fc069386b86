"""`choicebo init`: a study file to edit, from a template or from a sheet of old runs."""

import shlex
from importlib.resources import files
from pathlib import Path

import click

from choicebo_server.cli.commands.studies import file_argument
from choicebo_server.cli.connection import typed
from choicebo_server.cli.failures import Exit, Failure
from choicebo_server.cli.output import say
from choicebo_server.cli.sheets import (
    SHEET,
    dry_run_option,
    open_sheet,
    reads_sheets,
    refuse_bad_lines,
    require_word,
    show_columns,
    show_notices,
    show_questions,
    yes_option,
)
from choicebo_server.formats.sheets.columns import DECLARED, roles_in
from choicebo_server.formats.sheets.dialect import Dialect
from choicebo_server.formats.sheets.questions import SHOWN_IN_FILE, questions
from choicebo_server.formats.studyfile import study_toml

DRAFT_HEADER = """\
# A choicebo study, drafted from a sheet. Each range is that of the sheet's rows, and each step has
# their decimals. Set them to what your process allows, then run: choicebo create FILE
# The [[sheets]] at the end say how an import reads each column, and which it leaves out.
# 'choicebo init' without --from writes a file that explains every key.

"""


@click.command()
@file_argument
@click.option("--from", "source", type=SHEET, help="Draft it from this sheet of old runs.")
@click.option("--study", help="With --from, the study's name. Left out: the sheet's.")
@reads_sheets("ROLE", ", ".join([*DECLARED, *roles_in("recipes")]))
@yes_option
@dry_run_option
def init(
    file: Path, source: Path | None, study: str | None, dialect: Dialect, yes: bool, dry_run: bool
) -> None:
    """Write a study file to edit, or draft one from a sheet.

    FILE is study.toml unless you name another. It is never overwritten.
    """
    if source:
        _draft(file, source, study or "", dialect, yes=yes, dry_run=dry_run)
        return
    if any(map(typed, ("study", "yes", "dry_run", *Dialect.__dataclass_fields__))):
        raise click.UsageError("These options are about a sheet: name one with --from")
    _write(file, files(__package__).joinpath("study.toml").read_bytes())
    say(f"Wrote {file}. Edit it, then run: choicebo create {shlex.quote(str(file))}")


def _draft(
    file: Path, source: Path, name: str, dialect: Dialect, *, yes: bool, dry_run: bool
) -> None:
    from choicebo_server.formats.sheets.draft import draft_study
    from choicebo_server.formats.sheets.layout import lay_out

    tables = lay_out({"": open_sheet(source, dialect.encoding)}, None, dialect)
    draft = draft_study(tables)
    study, history = draft.study, draft.history
    study.name = name or study.name
    show_columns(tables)
    if study.HasField("scale"):
        say(f"Scores run from {study.scale.low:g}, the worst, to {study.scale.high:g}, the best.")
    show_notices(history.notices)
    asked = [] if yes else questions(tables)
    show_questions(each for each in asked if dry_run or each.code in SHOWN_IN_FILE)
    refuse_bad_lines(history.problems, "nothing was written, because of {}")
    say("If a column is something else, such as a gauge, say so: --column 'HEADING=minimize'")
    if dry_run:
        return
    require_word([each for each in asked if each.code not in SHOWN_IN_FILE])
    _write(file, (DRAFT_HEADER + study_toml(study)).encode())
    name, sheet = shlex.quote(study.name), shlex.quote(str(source))
    if dialect.encoding != Dialect.encoding:
        sheet += f" --encoding {shlex.quote(dialect.encoding)}"
    say(f"Wrote {file}. Check its ranges, then run:")
    say(f"choicebo create {shlex.quote(str(file))}")
    say(f"choicebo import {name} --candidates {sheet}")
    if draft.catalogue:
        say(f"choicebo catalogue {name} {sheet}")
    if not history.reference and tables[0].holds == "recipes" and tables[0].one("id"):
        say("If one of the runs is today's recipe, add --today and its id to the import.")
    say("Judges will be shown the old parts too. If those are gone or stale, set same_batch = true")
    say(f"under [options] in {file}.")


def _write(file: Path, content: bytes) -> None:
    try:
        with file.open("xb") as new:
            new.write(content)
    except FileExistsError:
        raise Failure(Exit.CONFLICT, f"{file} exists already: name another file") from None
