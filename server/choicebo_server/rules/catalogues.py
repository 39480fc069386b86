"""The list of the only recipes that may be proposed: storing it, and reading it back."""

import numpy as np

from choicebo.v1.service_pb2 import GetCatalogueResponse
from choicebo.v1.study_pb2 import Column, Parameter, Study
from choicebo_engine.space import Settings, SpaceError
from choicebo_server import limits
from choicebo_server.conversion.catalogue import NUMBER, POSITION, values
from choicebo_server.conversion.parameters import engine_parameter
from choicebo_server.errors import Reason, Refusal
from choicebo_server.log.events import new_id
from choicebo_server.log.v1.log_pb2 import RecipeColumn, Recipes
from choicebo_server.rules import lists, requests, study_fields
from choicebo_server.rules.fields import invalid

# The most that a category's name takes on the wire beyond its own bytes: a tag and a length.
NAME_OVERHEAD = 3


def stored(given: study_fields.Catalogue | None, study: Study) -> Recipes:
    """Its shape is checked here. The engine checks its numbers."""
    if given is None:
        return Recipes()
    tuned = {parameter.name: parameter for parameter in study.parameters if not parameter.context}
    for name in given.columns:
        if name not in tuned:
            message = f"is no setting that the study sets; those are {', '.join(tuned)}"
            raise invalid(f"catalogue.columns.{name}", message)
    columns = [_column(given.columns.get(name), parameter) for name, parameter in tuned.items()]
    count = len(values(columns[0]))
    for column in columns:
        if (length := len(values(column))) != count:
            message = f"holds {length:,} values, but {columns[0].parameter} holds {count:,}"
            raise invalid(f"catalogue.columns.{column.parameter}", message)
    return Recipes(id=new_id("c"), count=count, columns=columns)


def widened(recipes: Recipes, added: list[Parameter], earlier: Settings) -> Recipes:
    """The same recipes, each with the added settings at their earlier values, or absent."""
    wider = Recipes(id=new_id("c"), count=recipes.count, columns=recipes.columns)
    for parameter in added:
        value = earlier.get(parameter.name, "" if parameter.HasField("categories") else np.nan)
        column = wider.columns.add(parameter=parameter.name)
        if isinstance(value, str):
            column.categories.append(value)
            column.values = np.zeros(recipes.count, POSITION).tobytes()
        else:
            column.values = np.full(recipes.count, value, NUMBER).tobytes()
    return wider


def page(recipes: Recipes, request: requests.GetCatalogue) -> GetCatalogueResponse:
    read_id, _, place = lists.place(request).partition(" ")
    if request.page_token and read_id != recipes.id:
        message = "the catalogue has changed since the first page was read; read it again"
        raise Refusal(Reason.ETAG_MISMATCH, message, "page_token")
    reply = GetCatalogueResponse()
    if recipes.count:
        start = lists.position(place or "0")
        end = start + limits.MAX_REPLY_BYTES // sum(map(_widest, recipes.columns))
        for column in recipes.columns:
            reply.catalogue.columns[column.parameter].CopyFrom(_slice(column, start, end))
        if end < recipes.count:
            reply.next_page_token = lists.token(request, f"{recipes.id} {end}")
    return reply


def _column(given: study_fields.Column | None, parameter: Parameter) -> RecipeColumn:
    field = f"catalogue.columns.{parameter.name}"
    if given is None:
        raise invalid(field, "is missing: every setting that is not context needs a column")
    names, positions = given.categories
    if not parameter.HasField("categories"):
        if names or not given.numbers:
            raise invalid(field, "must hold numbers, and no categories")
        return RecipeColumn(parameter=parameter.name, values=given.numbers)
    if given.numbers or not names:
        raise invalid(field, "must hold categories, and no numbers")
    column = RecipeColumn(parameter=parameter.name, categories=names, values=positions)
    category = engine_parameter(parameter)
    for name, first in zip(names, np.unique(values(column), return_index=True)[1], strict=True):
        try:
            if name or not parameter.only_if:
                category.clean(name)
        except SpaceError as error:
            raise invalid(f"{field}.categories[{first}]", error.message) from None
    return column


def _widest(column: RecipeColumn) -> int:
    """The most bytes that one of its values takes in a reply."""
    sizes = (len(name.encode()) + NAME_OVERHEAD for name in column.categories)
    return max(sizes, default=NUMBER.itemsize)


def _slice(column: RecipeColumn, start: int, end: int) -> Column:
    part, names = values(column)[start:end].tolist(), list(column.categories)
    return Column(categories=[names[at] for at in part]) if names else Column(numbers=part)
