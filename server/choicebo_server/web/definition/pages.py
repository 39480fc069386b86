"""The study's form, empty or filled in, and the form for a sheet. They post to the JSON route."""

from pydantic.alias_generators import to_camel
from starlette.responses import Response

from choicebo_engine.options import ALLOWED
from choicebo_server.rules.definitions import DEFAULT_OPTIONS
from choicebo_server.transports.http import json_codec
from choicebo_server.transports.paging import all_studies
from choicebo_server.web.definition import uploads
from choicebo_server.web.visit import Visit


def new_study(visit: Visit) -> Response:
    visit.require("CreateStudy", "make studies")
    return _form(visit, "study/new.html", _names(visit))


def edit_study(visit: Visit) -> Response:
    study = visit.study()
    visit.require("UpdateStudy", "change studies")
    # An earlier study stays named after it is deleted.
    others = (_names(visit) | set(study.learn_from)) - {study.name}
    return _form(visit, "study/edit.html", others, study=study, definition=json_codec.encode(study))


def import_sheet(visit: Visit) -> Response:
    study = visit.study()
    visit.require("ImportHistory", "bring in sheets")
    return visit.page("study/import.html", study=study, uploads=uploads)


def _names(visit: Visit) -> set[str]:
    return {study.name for study in all_studies(visit.call).studies}


def _form(visit: Visit, template: str, others: set[str], **values: object) -> Response:
    return visit.page(
        template,
        others=sorted(others),
        allowed=ALLOWED,
        defaults=DEFAULT_OPTIONS,
        json_name=to_camel,
        uploads=uploads,
        **values,
    )


PAGES = {
    "/new": new_study,
    "/studies/{study}/edit": edit_study,
    "/studies/{study}/import": import_sheet,
}
