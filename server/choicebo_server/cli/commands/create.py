"""`choicebo create` and `choicebo update`: a study from its file."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import click
from google.protobuf.field_mask_pb2 import FieldMask

import choicebo
from choicebo.v1 import service_pb2 as api
from choicebo.v1.candidate_pb2 import CANDIDATE_STATUS_DISCARDED
from choicebo.v1.study_pb2 import Catalogue
from choicebo_server.cli import sheets
from choicebo_server.cli.assignments import assigned
from choicebo_server.cli.command import command, json_option, rare_option
from choicebo_server.cli.connection import connected, typed
from choicebo_server.cli.failures import Exit, Failure, printable, refused
from choicebo_server.cli.lookup import Lookup
from choicebo_server.cli.next_step import show_open_work, show_start
from choicebo_server.cli.output import say, show_json
from choicebo_server.errors import Refusal
from choicebo_server.formats.files import BadFile
from choicebo_server.formats.sheets.catalogue import read_catalogue, read_catalogue_table
from choicebo_server.formats.sheets.dialect import Dialect
from choicebo_server.formats.sheets.history import read_history
from choicebo_server.formats.sheets.layout import lay_out
from choicebo_server.formats.sheets.questions import questions
from choicebo_server.formats.studyfile import StudyFile, read_study
from choicebo_server.formats.wording import counted
from choicebo_server.rules import definitions, requests

STATED_IN_FILE = (
    *("parameters", "constraints", "formulas", "at_most", "objectives", "traits"),
    *("favour", "scale", "learn_from", "options", "note"),
)

_OWN_COMMAND = "A sheet that needs options is read by 'choicebo catalogue', not by the study file"

STUDY_FILE = Path("study.toml")

file_argument = click.argument(
    "file", type=click.Path(dir_okay=False, path_type=Path), default=STUDY_FILE
)
name_option = rare_option("--study", metavar="NAME", help="In place of the name in the file.")


@command
@file_argument
@click.option("--from", "source", type=sheets.SHEET, help="Start with the old runs in this sheet.")
@click.option("--today", metavar="ID", help="The run in the sheet that is today's recipe.")
@name_option
@sheets.reads_sheets("NAME", sheets.COLUMNS)
@sheets.yes_option
@json_option
@connected
def create(
    client: choicebo.Client,
    file: Path,
    source: Path | None,
    today: str | None,
    study: str | None,
    dialect: Dialect,
    yes: bool,
    as_json: bool,
) -> None:
    """Start a study from its file, which is study.toml unless you name another.

    Old runs count with their scores and readings. Their parts are taken to be gone, so no judge is
    asked to look at them, unless the sheet has a column of statuses.
    """
    if typed("today") and not source:
        raise click.UsageError("--today names a run: give its sheet with --from")
    stated = _read(file)
    wanted = stated.study
    wanted.name = study or wanted.name
    request = api.CreateStudyRequest(
        study=wanted, reference=stated.reference, catalogue=_catalogue(stated)
    )
    with _naming_keys(file, stated):
        if source:
            _add_old_runs(request, source, today, dialect, yes=yes)
        reply = client.call("CreateStudy", request)
    if as_json:
        return show_json(reply)
    created, counts = reply.study, reply.study.counts
    old = sheets.history_size(counts.candidates, counts.choices, counts.marks)
    size = counted(len(created.parameters), "setting") + (f", {old}" if source else "")
    say(f"Created {created.name} with {size}.")
    if created.reference_id:
        label = Lookup(client, created.name).today().label
        say(f"Part {label} is today's recipe. Make one, write {label} on it, and keep it at hand.")
    return show_start(created)


def _add_old_runs(
    request: api.CreateStudyRequest, sheet: Path, today: str | None, dialect: Dialect, *, yes: bool
) -> None:

    study = request.study
    requests.CreateStudy.parse(request)
    definitions.check(study)  # a sheet can be read only against a sound definition
    tables = lay_out({"": sheets.open_sheet(sheet, dialect.encoding)}, study, dialect)
    history = read_history(study, tables)
    sheets.show_notices(history.notices)
    sheets.refuse_bad_lines(history.problems, "nothing was created, because of {}")
    sheets.require_word([] if yes else questions(tables), partial(sheets.show_columns, tables))
    is_known = today is not None or history.reference or request.HasField("reference")
    if history.names and not is_known and sheets.at_a_terminal():
        question = f"Which run is today's recipe ({', '.join([*history.names][:3])}, ...), if any?"
        today = click.prompt(printable(question), "", show_default=False, err=True) or None
    if today is not None and request.HasField("reference"):
        raise Failure(Exit.INVALID, "--today: the study file's [reference] names today's recipe")
    if today is not None:
        sheets.name_today(history, today)
    if not tables[0].having("status"):
        for part in history.parts:
            if part.source_id != history.reference:
                part.status = CANDIDATE_STATUS_DISCARDED
    if history.not_run and not request.HasField("catalogue"):
        request.catalogue.CopyFrom(read_catalogue(tables[0], study)[0])
    request.history.CopyFrom(history.request(study))


@command
@file_argument
@name_option
@rare_option(
    "--earlier",
    metavar="NAME=VALUE",
    multiple=True,
    help="The value that a new setting had for the parts so far. Repeat it for each.",
)
@json_option
@connected
def update(
    client: choicebo.Client, file: Path, study: str | None, earlier: Sequence[str], as_json: bool
) -> None:
    """Bring a study in line with its edited file.

    Old answers keep counting. An option that the file leaves out goes back to its default, but the
    seed stays. So does today's recipe, and so does the catalogue unless the file names one.
    """
    stated = _read(file)
    wanted = stated.study
    before = Lookup(client, study or wanted.name).definition
    wanted.name, wanted.etag = before.name, before.etag
    if not wanted.options.HasField("seed"):
        wanted.options.seed = before.options.seed
    order = {parameter.name: place for place, parameter in enumerate(before.parameters)}
    wanted.parameters.sort(key=lambda parameter: order.get(parameter.name, len(order)))
    added = [parameter for parameter in wanted.parameters if parameter.name not in order]
    if earlier and not added:
        raise Failure(Exit.INVALID, f"--earlier is for a new setting, and {file} adds none")

    keys = [*STATED_IN_FILE, *(["layout"] if wanted.HasField("layout") else [])]
    request = api.UpdateStudyRequest(
        study=wanted,
        update_mask=FieldMask(paths=[*keys, *(["catalogue"] if stated.catalogue else [])]),
        catalogue=_catalogue(stated),
        earlier_settings=assigned(earlier, added).settings,
    )
    with _naming_keys(file, stated):
        reply = client.call("UpdateStudy", request)
    if as_json:
        return show_json(reply)
    changed = [key for key in keys if getattr(before, key) != getattr(reply.study, key)]
    if stated.catalogue and reply.study.etag != before.etag:
        changed.append(f"a catalogue of {counted(reply.study.counts.catalogue, 'recipe')}")
    say(f"Updated {before.name}: {', '.join(changed) or 'nothing has changed'}.")
    return show_open_work(reply.study)


def _read(file: Path) -> StudyFile:
    if not file.exists():
        raise Failure(Exit.NOT_FOUND, f"{file}: No such file ('choicebo init' writes one to edit)")
    return read_study(file)


def _catalogue(stated: StudyFile) -> Catalogue | None:
    if stated.catalogue is None:
        return None

    try:
        table = read_catalogue_table(sheets.open_sheet(stated.catalogue), stated.study, Dialect())
        recipes, _ = read_catalogue(table, stated.study)
    except BadFile as error:
        raise Failure(Exit.INVALID, *map(str, error.problems), _OWN_COMMAND) from None
    sheets.show_notices(table.notices)
    sheets.refuse_bad_lines(
        sorted(table.problems), f"nothing was changed, because of {{}}. {_OWN_COMMAND}"
    )
    return recipes


@contextmanager
def _naming_keys(file: Path, stated: StudyFile) -> Iterator[None]:
    try:
        yield
    except (choicebo.Error, Refusal) as error:
        section, _, name = error.field.partition(".")
        if section == "earlier_settings":
            option = shlex.quote(f"{name}=VALUE")
            raise refused(error, f"--earlier {option}: {error.message}") from error
        if section not in ("study", "reference") or not name:
            raise
        message = f"{file}: {stated.key_of(error.field)}: {error.message}"
        raise refused(error, message) from error
