"""The templates, and how values read in them. Everything put into a template is escaped."""

import math

from google.protobuf.timestamp_pb2 import Timestamp
from jinja2 import Environment, PackageLoader, StrictUndefined

from choicebo.v1.candidate_pb2 import Candidate, CandidateStatus
from choicebo.v1.study_pb2 import Objective, Parameter


def setting(candidate: Candidate, parameter: Parameter) -> str:
    """Exact on a grid. Otherwise fine enough to tell apart 100,000 places in the range."""
    value = candidate.settings[parameter.name]
    span = parameter.float_range.high - parameter.float_range.low
    if isinstance(value, float) and value and span and not parameter.float_range.HasField("step"):
        figures = 6 + max(0, math.floor(math.log10(abs(value)) - math.log10(span)))
        value = float(f"{value:.{figures}g}")
    return _with_unit(value if isinstance(value, str) else f"{value:.15g}", parameter.unit)


def reading(candidate: Candidate, objective: Objective) -> str:
    if objective.name not in candidate.measurements:
        return "–"
    return _with_unit(f"{candidate.measurements[objective.name]:.8g}", objective.unit)


def _with_unit(value: str, unit: str) -> str:
    return f"{value}\N{NO-BREAK SPACE}{unit}" if unit else value


def percent(share: float) -> str:
    return f"{share:.0%}"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def when(time: Timestamp) -> str:
    moment = time.ToDatetime()
    return f"{moment.day} {moment:%b %Y, %H:%M} UTC"


def status(number: CandidateStatus.ValueType) -> str:
    return CandidateStatus.Name(number).removeprefix("CANDIDATE_STATUS_").lower()


_templates = Environment(
    loader=PackageLoader("choicebo_server.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters.update(
    {each.__name__: each for each in (setting, reading, percent, counted, when, status)}
)


def render(template: str, **values: object) -> str:
    return _templates.get_template(template).render(values)
