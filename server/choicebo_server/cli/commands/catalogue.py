"""`choicebo catalogue`: the only recipes that a study may propose, from a sheet."""

from pathlib import Path

import click
from google.protobuf.field_mask_pb2 import FieldMask

from choicebo.v1 import service_pb2 as api
from choicebo.v1.study_pb2 import Catalogue, Study
from choicebo_server.cli import sheets
from choicebo_server.cli.lookup import Lookup, study_command
from choicebo_server.cli.next_step import show_open_work
from choicebo_server.cli.output import say, show_json
from choicebo_server.formats.sheets.catalogue import read_catalogue, read_catalogue_table
from choicebo_server.formats.sheets.dialect import Dialect
from choicebo_server.formats.sheets.preview import column_readings
from choicebo_server.formats.wording import counted


@study_command
@click.argument("file", type=sheets.SHEET, required=False)
@click.option("--none", "clear", is_flag=True, help="Go on without a catalogue.")
@sheets.reads_sheets("NAME", "a setting's name, or ignore", runs=False)
@sheets.dry_run_option
def catalogue(
    study: Lookup, file: Path | None, clear: bool, dialect: Dialect, dry_run: bool, as_json: bool
) -> None:
    """Propose only the recipes that a sheet lists.

    FILE has a column for each setting. It replaces any earlier catalogue.
    """
    if clear == (file is not None) or (clear and dry_run):
        raise click.UsageError("Give either a file or, on its own, --none")
    if file is None:
        return _replace(study, None, "has no catalogue", as_json)
    table = read_catalogue_table(
        sheets.open_sheet(file, dialect.encoding), study.definition, dialect
    )
    recipes, count = read_catalogue(table, study.definition)
    columns = column_readings(table)
    if dry_run and not as_json:
        sheets.show_columns([table])
    sheets.show_notices(table.notices)
    sheets.refuse_bad_lines(sorted(table.problems), "the catalogue stays as it was, because of {}")
    size = counted(count, "recipe")
    if dry_run and as_json:
        return show_json({"recipes": count, "columns": {table.file: columns}})
    if dry_run:
        return say(f"The file lists {size}. Nothing was changed.")
    return _replace(study, recipes, f"now proposes only from {size}", as_json)


def _replace(study: Lookup, recipes: Catalogue | None, outcome: str, as_json: bool) -> None:
    request = api.UpdateStudyRequest(
        study=Study(name=study.name), update_mask=FieldMask(paths=["catalogue"]), catalogue=recipes
    )
    reply = study.call("UpdateStudy", request)
    if as_json:
        return show_json(reply)
    say(f"{study.name} {outcome}.")
    return show_open_work(reply.study)
