"""The templates, and how values read in them. Everything put into a template is escaped."""

from google.protobuf.timestamp_pb2 import Timestamp
from jinja2 import Environment, PackageLoader, StrictUndefined

from choicebo.v1.candidate_pb2 import Candidate
from choicebo.v1.insight_pb2 import Conclusion, Watch
from choicebo.v1.study_pb2 import Objective, Parameter
from choicebo_server.formats import wording
from choicebo_server.formats.parameters import kind_of
from choicebo_server.formats.sheets.columns import CANDIDATE_WORDS
from choicebo_server.log.state import UNNAMED_BATCH
from choicebo_server.rules import levels


def setting(recipe: Candidate | Conclusion | Watch, parameter: Parameter) -> str:
    unit = parameter.unit if parameter.name in recipe.settings else ""
    return _with_unit(wording.value_of(parameter, recipe.settings), unit)


def conditions(parameter: Parameter) -> dict[str, list[str]]:
    return {name: [*allowed.values] for name, allowed in parameter.only_if.items()}


def reading(candidate: Candidate, objective: Objective) -> str:
    value = wording.reading(objective, candidate)
    return _with_unit(value, objective.unit) if value else "–"


def batch(candidate: Candidate) -> str:
    """Empty unless somebody has named it."""
    return "" if UNNAMED_BATCH.fullmatch(candidate.batch) else candidate.batch


def _with_unit(value: str, unit: str) -> str:
    return f"{value}\N{NO-BREAK SPACE}{unit}" if unit else value


def percent(share: float) -> str:
    return f"{share:.0%}"


def when(time: Timestamp) -> str:
    moment = time.ToDatetime()
    return f"{moment.day} {moment:%b %Y, %H:%M} UTC"


_templates = Environment(
    loader=PackageLoader("choicebo_server.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters.update(
    kind=kind_of,
    setting=setting,
    conditions=conditions,
    reading=reading,
    batch=batch,
    percent=percent,
    when=when,
    status=CANDIDATE_WORDS.get,
    chance=wording.chance,
    between=wording.between,
    listed=wording.listed,
    counted=wording.counted,
    terms=wording.terms,
    constraints=wording.constraints,
    remarks=levels.described,
    level_words=levels.words,
    outline=levels.outline,
)


def render(template: str, **values: object) -> str:
    return _templates.get_template(template).render(values)
