"""A study as files: those that `choicebo export` writes, and the report."""

from starlette.responses import Response

from choicebo_server.formats.sheets.export import (
    candidates_csv,
    catalogue_csv,
    choices_csv,
    marks_csv,
)
from choicebo_server.formats.sheets.numbers import Mark
from choicebo_server.formats.studyfile import study_toml
from choicebo_server.transports.paging import (
    all_candidates,
    all_choices,
    all_marks,
    all_studies,
    whole_catalogue,
)
from choicebo_server.web.report import render_report
from choicebo_server.web.visit import Visit


def study_file(visit: Visit) -> Response:
    study = visit.study()
    gone = {*study.learn_from} - {each.name for each in all_studies(visit.call).studies}
    content = study_toml(study, f"{visit.name}-catalogue.csv", gone)
    return visit.download(content, "study.toml", "application/toml")


def catalogue_file(visit: Visit) -> Response:
    content = catalogue_csv(visit.study(), whole_catalogue(visit.call, visit.name), _decimal(visit))
    return visit.download(content, "catalogue.csv", "text/csv")


def candidates_file(visit: Visit) -> Response:
    parts = all_candidates(visit.call, visit.name)
    content = candidates_csv(visit.study(), parts, _decimal(visit))
    return visit.download(content, "candidates.csv", "text/csv")


def choices_file(visit: Visit) -> Response:
    choices = all_choices(visit.call, visit.name)  # first, so that all their parts are listed
    content = choices_csv(all_candidates(visit.call, visit.name), choices, _decimal(visit))
    return visit.download(content, "choices.csv", "text/csv")


def marks_file(visit: Visit) -> Response:
    marks = all_marks(visit.call, visit.name)
    content = marks_csv(
        visit.study(), all_candidates(visit.call, visit.name), marks, _decimal(visit)
    )
    return visit.download(content, "marks.csv", "text/csv")


def report_file(visit: Visit) -> Response:
    return visit.download(render_report(visit.call, visit.name), "report.html", "text/html")


def _decimal(visit: Visit) -> Mark:
    return "comma" if visit.request.query_params.get("decimal") == "comma" else "point"


FILES = {
    "study.toml": study_file,
    "catalogue.csv": catalogue_file,
    "candidates.csv": candidates_file,
    "choices.csv": choices_file,
    "marks.csv": marks_file,
    "report.html": report_file,
}
