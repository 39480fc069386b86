"""Commands that make, change and remove studies."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import click
from google.protobuf.field_mask_pb2 import FieldMask

import choicebo
from choicebo.v1 import service_pb2 as api
from choicebo.v1.study_pb2 import Catalogue, Study
from choicebo_server.cli.assignments import assigned
from choicebo_server.cli.connection import connected
from choicebo_server.cli.failures import Exit, Failure, refused
from choicebo_server.cli.lookup import Lookup
from choicebo_server.cli.output import json_option, say, shortened, show_json, show_table, warn
from choicebo_server.cli.sheets import open_sheet, refuse_bad_lines, show_notices
from choicebo_server.formats.files import BadFile
from choicebo_server.formats.sheets.dialect import Dialect
from choicebo_server.formats.studyfile import StudyFile, read_study
from choicebo_server.formats.wording import counted, terms
from choicebo_server.transports.paging import all_studies

STATED_IN_FILE = (
    *("parameters", "constraints", "formulas", "objectives", "traits"),
    *("favour", "scale", "learn_from", "options", "note"),
)

_OWN_COMMAND = "A sheet that needs options is read by 'choicebo catalogue', not by the study file"

file_argument = click.argument(
    "file", type=click.Path(dir_okay=False, path_type=Path), default="study.toml"
)
name_option = click.option("--study", help="The study's name, in place of the one in the file.")


@click.command()
@file_argument
@name_option
@json_option
@connected
def create(client: choicebo.Client, file: Path, study: str | None, as_json: bool) -> None:
    """Make a study from its file.

    FILE is study.toml unless you name another.
    """
    stated = _read(file)
    wanted = stated.study
    wanted.name = study or wanted.name
    request = api.CreateStudyRequest(
        study=wanted, reference=stated.reference, catalogue=_catalogue(stated)
    )
    with _naming_keys(file, stated):
        reply = client.call("CreateStudy", request)
    if as_json:
        return show_json(reply)
    size = counted(len(wanted.parameters), "parameter")
    if wanted.options.aim != "one" or reply.study.reference_id:
        return say(f"Created {wanted.name} with {size}. Next: choicebo ask {wanted.name}")
    values = shlex.join(f"{term.name}=..." for term in terms(wanted) if term.kind != "formula")
    say(f"Created {wanted.name} with {size}. Next, record today's recipe, the one to beat:")
    say(f"choicebo add {wanted.name} --reference {values}")
    say(f"Or, among old runs: choicebo import {wanted.name} --candidates FILE --today ID")
    return say(f"Then, or if there is no such recipe: choicebo ask {wanted.name}")


@click.command()
@file_argument
@name_option
@click.option(
    "--earlier",
    metavar="NAME=VALUE",
    multiple=True,
    help="The value that a new parameter had for the parts so far. Repeat it for each.",
)
@json_option
@connected
def update(
    client: choicebo.Client, file: Path, study: str | None, earlier: Sequence[str], as_json: bool
) -> None:
    """Bring a study in line with its edited file.

    Old choices keep counting. An option that the file leaves out goes back to its default, but
    the seed stays. So does the reference, which only create reads from the file, and the
    catalogue unless the file names one.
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
        raise Failure(Exit.INVALID, f"--earlier is for a new parameter, and {file} adds none")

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
    return say(f"Updated {before.name}: {', '.join(changed) or 'nothing has changed'}.")


def _read(file: Path) -> StudyFile:
    if not file.exists():
        raise Failure(Exit.NOT_FOUND, f"{file}: No such file ('choicebo init' writes one to edit)")
    return read_study(file)


def _catalogue(stated: StudyFile) -> Catalogue | None:
    if stated.catalogue is None:
        return None
    from choicebo_server.formats.sheets.catalogue import read_catalogue, read_catalogue_table

    try:
        table = read_catalogue_table(open_sheet(stated.catalogue), stated.study, Dialect())
        recipes, _ = read_catalogue(table, stated.study)
    except BadFile as error:
        raise Failure(Exit.INVALID, *map(str, error.problems), _OWN_COMMAND) from None
    show_notices(table.notices)
    refuse_bad_lines(
        sorted(table.problems), f"nothing was changed, because of {{}}. {_OWN_COMMAND}"
    )
    return recipes


@contextmanager
def _naming_keys(file: Path, stated: StudyFile) -> Iterator[None]:
    try:
        yield
    except choicebo.Error as error:
        section, _, name = error.field.partition(".")
        if section == "earlier_settings":
            option = shlex.quote(f"{name}=VALUE")
            raise refused(error, f"--earlier {option}: {error.message}") from error
        if section not in ("study", "reference") or not name:
            raise
        message = f"{file}: {stated.key_of(error.field)}: {error.message}"
        raise refused(error, message) from error


@click.command()
@click.argument("study")
@click.argument("part", required=False)
@click.option("--none", "clear", is_flag=True, help="Go on without a reference.")
@json_option
@connected
def reference(
    client: choicebo.Client, study: str, part: str | None, clear: bool, as_json: bool
) -> None:
    """Name the part that stands for today's recipe.

    Every likely winner is compared with it, blind. For a part that the study does not hold yet,
    use: choicebo add STUDY --reference NAME=VALUE...
    """
    if clear == (part is not None):
        raise click.UsageError("Give either a part or --none")
    lookup = Lookup(client, study)
    named = None if part is None else lookup.part(part)
    reply = lookup.set_reference(named.id if named else "")
    if as_json:
        return show_json(reply)
    return say(f"Part {named.label} is the reference." if named else f"{study} has no reference.")


@click.command()
@click.argument("study")
@json_option
@connected
def pause(client: choicebo.Client, study: str, as_json: bool) -> None:
    """Stop a study from proposing parts.

    Judging, reports and everything else go on.
    """
    _set_paused(client, Study(name=study, paused=True), as_json)


@click.command()
@click.argument("study")
@json_option
@connected
def resume(client: choicebo.Client, study: str, as_json: bool) -> None:
    """Let a paused study propose again."""
    _set_paused(client, Study(name=study, paused=False), as_json)


def _set_paused(client: choicebo.Client, study: Study, as_json: bool) -> None:
    request = api.UpdateStudyRequest(study=study, update_mask=FieldMask(paths=["paused"]))
    reply = client.call("UpdateStudy", request)
    if as_json:
        return show_json(reply)
    return say(f"{'Paused' if study.paused else 'Resumed'} {study.name}.")


@click.command()
@json_option
@connected
def studies(client: choicebo.Client, as_json: bool) -> None:
    """List the studies."""
    listed = all_studies(client.call)
    if as_json:
        return show_json({"studies": [*listed.studies], "unreadable": [*listed.unreadable]})
    for name in listed.unreadable:
        warn(f"{name} cannot be read: 'choicebo status {name}' says why")
    if not listed.studies:
        return say("There are no studies yet. Start with: choicebo init")
    rows = (
        [
            study.name,
            str(study.counts.candidates),
            str(study.counts.choices + study.counts.marks),
            str(study.counts.pending_candidates),
            str(study.counts.open_comparisons),
            "paused" if study.paused else "",
            shortened(study.note),
        ]
        for study in listed.studies
    )
    return show_table(["study", "parts", "answers", "to make", "to judge", "state", "note"], rows)


@click.command()
@click.argument("study")
@click.option("--yes", is_flag=True, help="Don't ask first.")
@json_option
@connected
def delete(client: choicebo.Client, study: str, yes: bool, as_json: bool) -> None:
    """Remove a study with its history and photos, for good."""
    request = api.DeleteStudyRequest(study=study)
    if not yes:
        doomed = Lookup(client, study).definition
        parts = counted(doomed.counts.candidates, "part")
        answers = counted(doomed.counts.choices + doomed.counts.marks, "answer")
        if not click.confirm(f"Delete {study} with its {parts} and {answers}?", err=True):
            raise Failure(Exit.INTERRUPTED, "not confirmed, so nothing was deleted")
        request.etag = doomed.etag
    reply = client.call("DeleteStudy", request)
    return show_json(reply) if as_json else say(f"Deleted {study}.")
