"""The rows of a sheet as a catalogue: the only recipes that a study may propose."""

import math

from choicebo.v1.study_pb2 import Catalogue, Study
from choicebo_server.conversion.parameters import engine_parameter
from choicebo_server.formats.parameters import kind_of
from choicebo_server.formats.sheets.cells import prepare
from choicebo_server.formats.sheets.columns import IGNORE
from choicebo_server.formats.sheets.dialect import Dialect
from choicebo_server.formats.sheets.grid import Book
from choicebo_server.formats.sheets.layout import lay_out, require_columns
from choicebo_server.formats.sheets.questions import questions
from choicebo_server.formats.sheets.runs import settings_in
from choicebo_server.formats.sheets.table import Table


def read_catalogue_table(book: Book, study: Study, dialect: Dialect) -> Table:
    """A catalogue has only settings, so it needs nobody's word to leave other columns out."""
    settings = Study(parameters=[p for p in study.parameters if not p.context], layout=study.layout)
    [table] = lay_out({"recipes": book}, settings, dialect)
    if not (table.rows or table.problems):
        raise table.refusal("no recipe follows the header")
    require_columns(table, settings)
    table.doubts.clear()
    for column in (column for column in table.columns if column.role != "setting"):
        column.take(IGNORE)
    prepare(table, settings)
    table.problems += questions([table])
    return table


def read_catalogue(table: Table, study: Study) -> tuple[Catalogue, int]:
    """The distinct recipes of the good rows, and their number. Others go to `table.problems`."""
    parameters = [parameter for parameter in study.parameters if not parameter.context]
    cleaners = {parameter.name: engine_parameter(parameter).clean for parameter in parameters}
    absent = {p.name: math.nan if kind_of(p).numeric else "" for p in parameters}
    recipes: dict[tuple[float | str, ...], None] = {}
    bad = {problem.line for problem in table.problems}
    for row in (row for row in table.rows if row.line not in bad):
        with table.reading(row):
            settings = {name: cleaners[name](x) for name, x in settings_in(table, row).items()}
            recipes[tuple((absent | settings).values())] = None
    catalogue = Catalogue()
    for parameter, values in zip(parameters, zip(*recipes, strict=True), strict=False):
        column = catalogue.columns[parameter.name]
        (column.numbers if kind_of(parameter).numeric else column.categories).extend(values)
    return catalogue, len(recipes)
