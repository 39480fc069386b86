"""Puts together how production is going, and what to run now."""

from typing import Any

import numpy as np

from choicebo_engine.notices import Notice
from choicebo_engine.observations import Trait
from choicebo_engine.production.aims import Correction, is_back, is_harmful
from choicebo_engine.production.chart import Chart
from choicebo_engine.production.line import Line
from choicebo_engine.production.sample import FEW_PARTS, SHORT_RUN
from choicebo_engine.production.series import SCORE
from choicebo_engine.results import Advice, ChartPoint, ControlChart, NoConclusionError, Watch
from choicebo_engine.space import Settings
from choicebo_engine.study import Candidate, Objective, Status, Study

# The newest so many parts are drawn.
CHART_POINTS = 100


def watch(study: Study, context: Settings) -> Watch:
    if study.reference is None:
        raise NoConclusionError(Notice("NOTHING_TO_WATCH"))
    context, line = {**study.latest_context(), **context}, Line.of(study)
    settings, parts = study.reference_recipe(context) or {}, line.parts
    has_begun = any(study.candidates[at].added or study.candidates[at].held for at in parts[1:])
    shown = line.charts if has_begun else ()
    charts = tuple(filter(None, (_drawn(chart, line) for chart in shown)))
    moved = [chart for chart in (*line.drifted, *shown) if chart.since is not None]
    if not moved:
        return Watch(settings=settings, advice=_without_drift(line, shown), charts=charts)

    if line.drifted:  # as first run, so that what a PLC reads back cannot walk them away
        settings = study.space.present({**study.candidates[line.runs[-1][0]].settings, **context})
    since, correction = min(chart.since or 0 for chart in moved), Correction(settings)
    harmful = [chart for chart in line.charts if is_harmful(chart)]
    if any(chart.series.subject for chart in harmful):
        from choicebo_engine.production.correction import corrected  # it imports torch

        start = {**study.candidates[parts[-1]].settings, **study.tuned(settings)}
        correction = corrected(line, start, context)
    lost = [chart for chart in harmful if chart.series.name not in correction.regained]
    if len(lost) < len(harmful):
        # The judges' verdicts have no gains of their own, and follow the gauges and traits.
        lost = [chart for chart in lost if chart.series.subject]
    uncorrectable = tuple(chart.series.name for chart in lost)

    what = _what_moved(line, since, harmful or moved)
    if not harmful:
        notice = (
            _after_correction(line, since) if line.drifted else Notice("DRIFT_HARMLESS", **what)
        )
    elif correction.settings == settings:
        notice = Notice("DRIFT_UNCORRECTABLE", **what)
    else:
        cautions = {"uncorrectable": [*uncorrectable], "liked_less": correction.is_liked_less}
        notice = Notice("DRIFT", **what, **cautions)
    return Watch(
        drifted=True,
        since=since,
        names=tuple(dict.fromkeys(chart.series.name for chart in moved)),
        settings=correction.settings,
        uncorrectable=uncorrectable,
        advice=notice,
        charts=charts,
    )


def drift(study: Study, context: Settings) -> Watch | None:
    """What `watch` finds, if that is a drift."""
    if study.reference is None:
        return None
    seen = watch(study, context)
    return seen if seen.drifted else None


def advice(study: Study, seen: Watch | None, otherwise: Advice) -> Advice:
    """A drift for the worse comes before all else, until the search for a new recipe resumes."""
    if seen is None or seen.advice.code == "DRIFT_HARMLESS":
        return otherwise
    later = study.candidates[Line.of(study).parts[-1] + 1 :]
    if any(_is_trial(part) for part in later):
        return otherwise
    return Advice(False, seen.advice, otherwise.expected_gain, step="correct")


def _is_trial(part: Candidate) -> bool:
    """Of a part that is not on the charts. One that was added as pending may yet be."""
    is_expected = part.added and part.status is Status.PENDING
    return not (part.held or is_expected or part.status is Status.ABANDONED)


def _without_drift(line: Line, charts: tuple[Chart, ...]) -> Notice:
    study, last = line.study, line.runs[-1][-1]
    newest = study.candidates[last + 1 :][-SHORT_RUN:]
    recipes = [study.tuned(part.settings) for part in newest if part.added]
    if len(recipes) == SHORT_RUN and recipes.count(recipes[0]) == SHORT_RUN:
        return Notice("OTHER_RECIPE_RUNS", part=study.label(len(study.candidates) - 1))
    records = max((len(chart.standard) for chart in charts), default=0)
    if not records:
        return Notice("NO_PRODUCTION")
    outside = [
        chart.series.name
        for chart in charts
        if isinstance(gauge := chart.series.subject, Objective) and not gauge.allows(chart.centre)
    ]
    if records < FEW_PARTS:
        return Notice("LEARNING_THE_LINE", parts=records)
    return Notice("STEADY_OUT_OF_LIMITS", gauges=outside) if outside else Notice("STEADY")


def _after_correction(line: Line, since: int) -> Notice:
    part, corrected = line.study.label(since), line.runs[-1]
    if not all(is_back(chart, corrected) for chart in line.drifted if is_harmful(chart)):
        return Notice("CHECKING_CORRECTION", part=part, parts=len(corrected))
    return Notice("CORRECTED", part=part, newest=line.study.label(corrected[-1]))


def _what_moved(line: Line, since: int, charts: list[Chart]) -> dict[str, Any]:
    shifts = [
        {"name": chart.series.name, "centre": chart.centre, "level": chart.level, **_kind(chart)}
        for chart in charts
    ]
    return {
        "part": line.study.label(since),
        "shifts": shifts,
        "after_correction": bool(line.drifted),
    }


def _kind(chart: Chart) -> dict[str, str]:
    if isinstance(trait := chart.series.subject, Trait):
        towards = trait.too_much if chart.level > chart.centre else trait.too_little
        return {"kind": "trait", "towards": towards}
    is_share = trait is None and chart.series.name != SCORE
    return {"kind": "share" if is_share else "number"}


def _drawn(chart: Chart, line: Line) -> ControlChart | None:
    series = chart.series
    points = tuple(
        ChartPoint(
            line.study.label(int(series.parts[row])),
            float(series.values[row]),
            float(chart.evidence[row]),
        )
        for row in np.flatnonzero(np.isin(series.parts, line.parts))[-CHART_POINTS:]
    )
    return ControlChart(series.name, chart.centre, chart.scatter, points) if points else None
