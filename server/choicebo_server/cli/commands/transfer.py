"""Commands that move a study in and out as files."""

from functools import partial
from pathlib import Path

import click

from choicebo_server.cli import sheets
from choicebo_server.cli.command import rare_option
from choicebo_server.cli.failures import Exit, Failure
from choicebo_server.cli.lookup import Lookup, study_command
from choicebo_server.cli.next_step import show_open_work
from choicebo_server.cli.output import say, show_json, warn, working
from choicebo_server.formats.sheets.dialect import Dialect
from choicebo_server.formats.sheets.export import (
    candidates_csv,
    catalogue_csv,
    choices_csv,
    marks_csv,
)
from choicebo_server.formats.sheets.history import History, part_names, read_history
from choicebo_server.formats.sheets.identity import Records
from choicebo_server.formats.sheets.layout import lay_out
from choicebo_server.formats.sheets.numbers import Mark
from choicebo_server.formats.sheets.preview import column_readings
from choicebo_server.formats.sheets.questions import questions
from choicebo_server.formats.studyfile import study_toml
from choicebo_server.formats.wording import counted
from choicebo_server.limits import MAX_MESSAGE_BYTES
from choicebo_server.transports.paging import all_studies

CATALOGUE_FILE = "catalogue.csv"


@study_command
@click.option("--candidates", type=sheets.SHEET, help="Runs: a column for each setting.")
@click.option(
    "--choices", type=sheets.SHEET, help="Answers to comparisons: shown, and chosen or ranked."
)
@click.option("--marks", type=sheets.SHEET, help="Marks: part, and acceptable, score or traits.")
@rare_option("--labels", is_flag=True, help="The answers name the study's parts by their numbers.")
@click.option("--today", metavar="ID", help="The run that is today's recipe.")
@sheets.reads_sheets("NAME", sheets.COLUMNS)
@sheets.yes_option
@sheets.dry_run_option
def import_(
    study: Lookup,
    candidates: Path | None,
    choices: Path | None,
    marks: Path | None,
    labels: bool,
    today: str | None,
    dialect: Dialect,
    yes: bool,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Add runs and answers from CSV files or workbooks.

    If any line is bad, the bad lines are listed and nothing is added. Rows that were imported
    before are passed over, so a file that has grown can be imported again.

    The study keeps how each column was read. A guess that would change a value or leave data out
    is asked about.

    With several files, all options but --decimal, --encoding and --missing are about the first of
    --candidates, --choices and --marks.
    """
    if not (candidates or choices or marks):
        raise click.UsageError("Give one or more of --candidates, --choices and --marks")
    if candidates and labels:
        raise click.UsageError("With --candidates, answers name parts by that file's ids")
    files = {"": candidates, "choices": choices, "marks": marks}
    history = _read(study, files, dialect, by_label=labels)
    tables = history.tables
    if dry_run and not as_json:
        sheets.show_columns(tables)
    sheets.show_notices(history.notices)
    asked = [] if yes else questions(tables)
    sheets.show_questions(asked if dry_run else ())
    sheets.refuse_bad_lines(history.problems, "nothing was imported, because of {}")
    sheets.require_word([] if dry_run else asked, partial(sheets.show_columns, tables))
    held_today = _name_reference(study, history, today) if today is not None else None
    if history.not_run:
        hint = "" if study.definition.counts.catalogue else ": see 'choicebo catalogue'"
        warn(f"passed over {counted(history.not_run, 'row')} not yet run{hint}")
    request = history.request(study.definition)
    if request.ByteSize() > MAX_MESSAGE_BYTES:
        limit = f"the limit of {MAX_MESSAGE_BYTES // 2**20} MiB for one import"
        raise Failure(Exit.INVALID, f"the files hold more than {limit}: split them")

    held = (len(history.parts), len(history.choices), len(history.marks))
    if dry_run and as_json:
        counts = dict(zip(("candidates", "choices", "marks"), held, strict=True))
        columns: dict[str, object] = {}
        for table in tables:  # a further sheet of a file goes by its title
            columns[table.title if table.file in columns else table.file] = column_readings(table)
        return show_json(counts | {"columns": columns, "questions": asked})
    if dry_run:
        return say(f"Read {sheets.history_size(*held)}. Nothing was stored.")
    if held_today:  # first, since a token that may import may lack the right to this
        study.update("reference_id", held_today)
    reply = study.call("ImportHistory", request)
    if as_json:
        return show_json(reply)
    new = (reply.added_candidates, reply.added_choices, reply.added_marks)
    known = [read - added for read, added in zip(held, new, strict=True)]
    passed = (
        f" Passed over {sheets.history_size(*known)} that it holds already." if any(known) else ""
    )
    say(f"Added {sheets.history_size(*new)} to {study.name}.{passed}")
    return show_open_work(study.reread())


def _read(
    study: Lookup, files: dict[str, Path | None], dialect: Dialect, *, by_label: bool
) -> History:

    books = {
        kind: sheets.open_sheet(path, dialect.encoding) for kind, path in files.items() if path
    }
    # In this order, every part that an answer names is there, even while others are writing.
    held = Records(study.choices(), study.marks(), study.candidates())
    names = part_names(study.definition, held, by_label=by_label)
    tables = lay_out(books, study.definition, dialect, names)
    return read_history(study.definition, tables, held, by_label=by_label)


def _name_reference(study: Lookup, history: History, id: str) -> str | None:
    """Returns the part's id if the study holds it already, since an import leaves those alone."""
    sheets.name_today(history, id)
    held = next((p for p in study.candidates() if history.reference in (p.source_id, p.id)), None)
    if not (present := study.definition.reference_id):
        return held.id if held else None
    if held is None or held.id != present:
        message = "--today: another part is today's recipe ('choicebo reference' changes that)"
        raise Failure(Exit.CONFLICT, message)
    return None


@study_command
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path), required=False)
@click.option(
    "--decimal",
    type=sheets.MARK,
    default="point",
    show_default=True,
    help="With a decimal comma, semicolons separate the cells.",
)
@click.option("--force", is_flag=True, help="Overwrite files that are there already.")
def export(study: Lookup, folder: Path | None, decimal: Mark, force: bool, as_json: bool) -> None:
    """Write a study's parts and answers as CSV files.

    FOLDER, which is named after the study unless you name it, gets candidates.csv, choices.csv,
    marks.csv, study.toml and, if the study has a catalogue, catalogue.csv.
    """
    folder = folder or Path(study.definition.name)
    # In this order, every part that an answer names is there, even while others are writing.
    choices, marks, parts = study.choices(), study.marks(), study.candidates()
    existing = {each.name for each in all_studies(study.call).studies}
    gone = [name for name in study.definition.learn_from if name not in existing]
    contents = {
        folder / "candidates.csv": candidates_csv(study.definition, parts, decimal),
        folder / "choices.csv": choices_csv(parts, choices, decimal),
        folder / "marks.csv": marks_csv(study.definition, parts, marks, decimal),
        folder / "study.toml": study_toml(study.definition, CATALOGUE_FILE, gone).encode(),
    }
    if study.definition.counts.catalogue:
        listed = study.catalogue()
        contents[folder / CATALOGUE_FILE] = catalogue_csv(study.definition, listed, decimal)
    if not force and (present := next((file for file in contents if file.exists()), None)):
        raise Failure(Exit.CONFLICT, f"{present} exists: name another folder, or add --force")
    folder.mkdir(parents=True, exist_ok=True)
    for file, content in contents.items():
        file.write_bytes(content)
    for name in gone:
        warn(f"study.toml leaves {name} out of learn_from, since that study was deleted")
    if as_json:
        return show_json({"files": [*map(str, contents)]})
    return say(f"Wrote {sheets.history_size(len(parts), len(choices), len(marks))} to {folder}.")


@study_command
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Where the page goes. Left out: STUDY.html.",
)
def html(study: Lookup, output: Path | None, as_json: bool) -> None:
    """Write the verdict and its plots as one HTML page, to send to a colleague."""
    from choicebo_server.web.report import render_report

    with working("Fitting the model"):
        page = render_report(study.client.call, study.name)
    file = output or Path(f"{study.name}.html")
    file.write_text(page, encoding="utf-8")
    return show_json({"file": str(file)}) if as_json else say(f"Wrote {file}.")
