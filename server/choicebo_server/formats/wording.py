"""How a study reads to people, so that the terminal and the pages say the same."""

import math
from typing import NamedTuple

from google.protobuf.json_format import MessageToDict
from google.protobuf.struct_pb2 import Struct

from choicebo.v1.candidate_pb2 import Candidate
from choicebo.v1.insight_pb2 import Interval, TrialCost
from choicebo.v1.study_pb2 import (
    GOAL_MAXIMIZE,
    Formula,
    LinearConstraint,
    Objective,
    Parameter,
    Study,
)
from choicebo_engine.notices.phrases import chance as chance
from choicebo_engine.notices.phrases import counted as counted
from choicebo_engine.notices.phrases import listed as listed
from choicebo_server.formats.parameters import DIGITS, kind_of
from choicebo_server.formats.sheets.numbers import format_number

# A part's reading is shown to this many digits, and to more if the gauge's tolerance needs them.
READING_DIGITS = 6
TOLERANCE_DIGITS = 3
# In place of a setting that `only_if` leaves out of a recipe.
ABSENT = "–"


class Term(NamedTuple):
    """A setting or a gauge in words."""

    name: str
    kind: str
    values: str
    unit: str


def between(interval: Interval) -> str:
    low, high = chance(interval.low), chance(interval.high)
    if low == high:
        return low
    return f"{low} or more" if high == chance(1) and low != chance(0) else f"{low} to {high}"


def share(interval: Interval) -> str:
    """A share of blind pairs, such as "82% (61% to 95%)"."""
    mean, span = chance(interval.mean), between(interval)
    return mean if mean == span else f"{mean} ({span})"


def places_for(size: float, digits: int) -> int:
    """The decimal places that show so many digits of `size`."""
    return digits - 1 - (math.floor(math.log10(abs(size))) if size else 0)


def gauge_places(gauge: Objective, value: float, digits: int) -> int:
    """The decimal places for so many digits of a value, or more to resolve the tolerance."""
    marks = [
        each
        for field, each in gauge.ListFields()
        if field.name in ("at_least", "at_most", "target")
    ]
    tolerance = float(f"{max(marks, default=0) - min(marks, default=0):.{READING_DIGITS}g}")
    own = places_for(value, digits)
    return max(own, places_for(tolerance, TOLERANCE_DIGITS)) if tolerance else own


def estimate(interval: Interval) -> str:
    """A reading to expect, such as "31.5 (29.8 to 33.2)", to two digits of its range."""
    if (width := interval.high - interval.low) <= 0:
        return f"{interval.mean:.{DIGITS}g}"
    places = places_for(width, 2)
    ends = (interval.mean, interval.low, interval.high)
    return "{} ({} to {})".format(*(format_number(round(end, places) + 0.0) for end in ends))


def with_unit(name: str, unit: str) -> str:
    return f"{name} ({unit})" if unit else name


def value_of(parameter: Parameter, settings: Struct) -> str:
    name = parameter.name
    return kind_of(parameter).format(settings[name]) if name in settings else ABSENT


def recipe(study: Study, settings: Struct) -> str:
    """Such as "oven 180 and cure air"."""
    present = (p for p in study.parameters if p.name in settings)
    return listed([f"{p.name} {value_of(p, settings)}" for p in present])


def terms(study: Study) -> list[Term]:
    return [
        Term(p.name, "context" if p.context else "setting", _allowed(p), p.unit)
        for p in study.parameters
    ] + [_objective_term(objective) for objective in study.objectives]


def _allowed(parameter: Parameter) -> str:
    rules = [kind_of(parameter).describe()]
    if parameter.HasField("max_move"):
        rules.append(f"moves by at most {format_number(parameter.max_move)} a run")
    if parameter.per_batch:
        rules.append("one value for each batch")
    if needs := sorted(parameter.only_if.items()):
        conditions = [f"{name} is {' or '.join(some.values)}" for name, some in needs]
        rules.append(f"only if {listed(conditions)}")
    return "; ".join(rules)


def _objective_term(objective: Objective) -> Term:
    name, aim, unit = objective.name, aim_of(objective), objective.unit
    if objective.formula:
        return Term(name, "formula", f"{objective.formula}; {aim}", unit)
    return Term(name, "gauge", aim, unit)


def purpose(study: Study) -> str:
    """What the study is after."""
    if study.options.aim != "one":
        return "the whole front of trade-offs"
    live = ". The study is live, so its trials stay close to today's recipe"
    return f"one recipe, {best_means(study)}{live if study.options.live else ''}"


def best_means(study: Study) -> str:
    if study.favour:
        return f"the best on {study.favour} among those no worse than today's"
    return "the one that judges like best"


def constraints(study: Study) -> list[str]:
    """Every limit on the settings taken together: sums, formulas, counts and the catalogue."""
    sums = [f"{_weighted_sum(study, c)} {' and '.join(_limits(c))}" for c in study.constraints]
    formulas = [f"{f.expression} {' and '.join(_limits(f))}" for f in study.formulas]
    counts = [f"at most {c.count} of {listed([*c.parameters])} above zero" for c in study.at_most]
    only = f"only the catalogue's {counted(study.counts.catalogue, 'recipe')}"
    return [*sums, *formulas, *counts, *([only] if study.counts.catalogue else [])]


def aim_of(objective: Objective) -> str:
    better = "higher is better" if objective.goal == GOAL_MAXIMIZE else "lower is better"
    if objective.HasField("target"):
        return ", ".join([f"target {format_number(objective.target)}", *_limits(objective)])
    return ", ".join(([better] if objective.goal else []) + _limits(objective))


def _limits(limited: LinearConstraint | Formula | Objective) -> list[str]:
    return [
        f"{field.name.replace('_', ' ')} {format_number(value)}"
        for field, value in limited.ListFields()
        if field.name in ("at_least", "at_most", "equals")
    ]


def _weighted_sum(study: Study, constraint: LinearConstraint) -> str:
    text = ""
    for parameter in study.parameters:
        if weight := constraint.coefficients.get(parameter.name):
            factor = "" if abs(weight) == 1 else f"{format_number(abs(weight))} × "
            text += f" {'-' if weight < 0 else '+'} {factor}{parameter.name}"
    return text.removeprefix(" +").strip()


def reading(objective: Objective, part: Candidate) -> str:
    """What the gauge read, or what the formula gives. Empty if there is neither."""
    if not objective.formula:
        value = part.measurements.get(objective.name)
        return "" if value is None else _rounded(objective, value)
    from choicebo_engine.space.formulas.parser import parse  # it brings numpy

    result = float(parse(objective.formula)(MessageToDict(part.settings)))
    return format_number(float(f"{result:.{DIGITS}g}")) if math.isfinite(result) else ""


def _rounded(gauge: Objective, value: float) -> str:
    """A reading that would round onto a limit keeps its digits, to show which side it is on."""
    short = round(value, max(0, gauge_places(gauge, value, READING_DIGITS)))
    limits = (limit for field, limit in gauge.ListFields() if field.name in ("at_least", "at_most"))
    return format_number(value if short in limits else short)


def override(study: Study, part: Candidate) -> str:
    """What was proposed for a part that was run with something else, such as "speed 60"."""
    first, run = part.proposed_settings, part.settings
    return ", ".join(
        f"{p.name} {value_of(p, first)}"
        for p in study.parameters
        if p.name in first and first.fields[p.name] != run.fields.get(p.name)
    )


def trial_cost(cost: TrialCost) -> str:
    """What the search has cost, against running today's recipe all along."""

    def about(count: Interval) -> str:
        mean, low, high = (round(each) for each in (count.mean, count.low, count.high))
        return str(mean) if low == high else f"about {mean} ({low} to {high})"

    losses = {"gave no part": cost.failed, "broke a gauge's limit": cost.scrapped}
    lost = listed([f"{count} {words}" for words, count in losses.items() if count] or [""])
    return (
        f"Of {counted(cost.trials, 'trial')}, {about(cost.worse)} had a noticeably worse recipe "
        f"than today's, and {about(cost.better)} a noticeably better one. A noticeably worse "
        f"recipe would lose three blind pairs in four.{lost and f' Of the trials, {lost}.'}"
    )
