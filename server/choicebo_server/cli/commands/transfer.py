"""Commands that move a study's history in and out as sheets."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

import choicebo
from choicebo_server.cli.connection import connected
from choicebo_server.cli.failures import Exit, Failure
from choicebo_server.cli.lookup import Lookup
from choicebo_server.cli.output import json_option, say, show_json, warn
from choicebo_server.cli.sheets import (
    MARK,
    SHEET,
    dry_run_option,
    history_size,
    open_sheet,
    reads_sheets,
    refuse_bad_lines,
    require_word,
    show_columns,
    show_notices,
    show_questions,
    yes_option,
)
from choicebo_server.formats.sheets.dialect import Dialect
from choicebo_server.formats.sheets.export import (
    candidates_csv,
    catalogue_csv,
    choices_csv,
    marks_csv,
)
from choicebo_server.formats.sheets.numbers import Mark
from choicebo_server.formats.sheets.preview import column_readings
from choicebo_server.formats.sheets.questions import questions
from choicebo_server.formats.studyfile import study_toml
from choicebo_server.formats.wording import counted
from choicebo_server.limits import MAX_MESSAGE_BYTES
from choicebo_server.transports.paging import all_studies

if TYPE_CHECKING:
    from choicebo_server.formats.sheets.history import History

CATALOGUE_FILE = "catalogue.csv"


@click.command("import")
@click.argument("study")
@click.option("--candidates", type=SHEET, help="Past runs: a column for each parameter.")
@click.option("--choices", type=SHEET, help="Past choices: shown, and chosen or ranked.")
@click.option("--marks", type=SHEET, help="Past marks: part, and acceptable, score or traits.")
@click.option("--labels", is_flag=True, help="The answers name the study's parts by their labels.")
@click.option("--today", metavar="ID", help="The run that is today's recipe: the reference.")
@reads_sheets("NAME", "a parameter, an objective, id, date, score, judge, note, ignore and so on")
@yes_option
@dry_run_option
@json_option
@connected
def import_(
    client: choicebo.Client,
    study: str,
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
    """Add past runs, choices and marks from CSV files or workbooks.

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
    lookup = Lookup(client, study)
    files = {"": candidates, "choices": choices, "marks": marks}
    history = _read(lookup, files, dialect, by_label=labels)
    tables = history.tables
    if dry_run and not as_json:
        show_columns(tables)
    show_notices(history.notices)
    asked = [] if yes else questions(tables)
    show_questions(asked if dry_run else ())
    refuse_bad_lines(history.problems, "nothing was imported, because of {}")
    require_word([] if dry_run else asked, partial(show_columns, tables))
    held_today = _name_reference(lookup, history, today) if today is not None else None
    if history.not_run:
        hint = "" if lookup.definition.counts.catalogue else ": see 'choicebo catalogue'"
        warn(f"passed over {counted(history.not_run, 'row')} not yet run{hint}")
    request = history.request(lookup.definition)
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
        return say(f"Read {history_size(*held)}. Nothing was stored.")
    if held_today:  # first, since a token that may import may lack the right to this
        lookup.set_reference(held_today)
    reply = lookup.call("ImportHistory", request)
    if as_json:
        return show_json(reply)
    new = (reply.added_candidates, reply.added_choices, reply.added_marks)
    known = [read - added for read, added in zip(held, new, strict=True)]
    # One row may hold a part and several marks.
    size = history_size(*known) if known[-1] else counted(sum(known), "row")
    passed = f" Passed over {size} that the study holds already." if any(known) else ""
    return say(f"Added {history_size(*new)}.{passed}")


def _read(
    lookup: Lookup, files: dict[str, Path | None], dialect: Dialect, *, by_label: bool
) -> "History":
    from choicebo_server.formats.sheets.history import part_names, read_history
    from choicebo_server.formats.sheets.identity import Records
    from choicebo_server.formats.sheets.layout import lay_out

    study = lookup.definition
    books = {kind: open_sheet(path, dialect.encoding) for kind, path in files.items() if path}
    # In this order, every part that an answer names is there, even while others are writing.
    held = Records(lookup.choices(), lookup.marks(), lookup.candidates())
    tables = lay_out(books, study, dialect, part_names(study, held, by_label=by_label))
    return read_history(study, tables, held, by_label=by_label)


def _name_reference(lookup: Lookup, history: "History", id: str) -> str | None:
    """Returns the part's id if the study holds it already, since an import leaves those alone."""
    try:
        history.name_reference(id)
    except ValueError as error:
        raise Failure(Exit.INVALID, f"--today: {error}") from None
    held = next((p for p in lookup.candidates() if history.reference in (p.source_id, p.id)), None)
    if not (present := lookup.definition.reference_id):
        return held.id if held else None
    if held is None or held.id != present:
        message = "--today: the study has another reference: to change it, use 'choicebo reference'"
        raise Failure(Exit.CONFLICT, message)
    return None


@click.command()
@click.argument("study")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path), required=False)
@click.option(
    "--decimal",
    type=MARK,
    default="point",
    show_default=True,
    help="With a decimal comma, semicolons separate the cells.",
)
@click.option("--force", is_flag=True, help="Overwrite files that are there already.")
@json_option
@connected
def export(
    client: choicebo.Client,
    study: str,
    folder: Path | None,
    decimal: Mark,
    force: bool,
    as_json: bool,
) -> None:
    """Write a study's parts, choices and marks as CSV files.

    FOLDER, which is named after the study unless you name it, gets candidates.csv, choices.csv,
    marks.csv, study.toml and, if the study has a catalogue, catalogue.csv.
    """
    lookup = Lookup(client, study)
    folder = folder or Path(lookup.definition.name)
    # In this order, every part that an answer names is there, even while others are writing.
    choices, marks, parts = lookup.choices(), lookup.marks(), lookup.candidates()
    existing = {each.name for each in all_studies(client.call).studies}
    gone = [name for name in lookup.definition.learn_from if name not in existing]
    contents = {
        folder / "candidates.csv": candidates_csv(lookup.definition, parts, decimal),
        folder / "choices.csv": choices_csv(parts, choices, decimal),
        folder / "marks.csv": marks_csv(lookup.definition, parts, marks, decimal),
        folder / "study.toml": study_toml(lookup.definition, CATALOGUE_FILE, gone).encode(),
    }
    if lookup.definition.counts.catalogue:
        listed = lookup.catalogue()
        contents[folder / CATALOGUE_FILE] = catalogue_csv(lookup.definition, listed, decimal)
    if not force and (present := next((file for file in contents if file.exists()), None)):
        raise Failure(Exit.CONFLICT, f"{present} exists: name another folder, or add --force")
    folder.mkdir(parents=True, exist_ok=True)
    for file, content in contents.items():
        file.write_bytes(content)
    for name in gone:
        warn(f"study.toml leaves {name} out of learn_from, since that study was deleted")
    if as_json:
        return show_json({"files": [*map(str, contents)]})
    return say(f"Wrote {history_size(len(parts), len(choices), len(marks))} to {folder}.")
