"""Puts together how production is going, and what to run now."""

from dataclasses import replace
from typing import Any

import numpy as np

from choicebo_engine.notices import Notice
from choicebo_engine.observations import Trait
from choicebo_engine.production.aims import Correction, is_back, is_harmful
from choicebo_engine.production.chart import USUAL_SCRAP, Chart
from choicebo_engine.production.line import SAME_RECIPE, Line, allowed
from choicebo_engine.production.sample import FEW_PARTS, SHORT_RUN
from choicebo_engine.production.series import SCORE
from choicebo_engine.results import (
    Advice,
    ChartPoint,
    Conclusion,
    ControlChart,
    NoConclusionError,
    Watch,
)
from choicebo_engine.space import Settings
from choicebo_engine.study import Candidate, Objective, Status, Study

# The newest so many parts are drawn.
CHART_POINTS = 100
# So many short runs in a row are checked against what Watch gave. Each may take a search.
_STRAY_RUNS = 3
_ON_READINGS = ("SUSPECT_READING", "MANY_SUSPECTS", "TOO_MUCH_SCRAP", "SCRAP_ABOVE_LIMIT")


def watch(study: Study, context: Settings) -> Watch:
    if study.reference is None:
        raise NoConclusionError(Notice("NOTHING_TO_WATCH"))
    return _watch(_line(study), {**study.latest_context(), **context})


def _watch(line: Line, context: Settings) -> Watch:
    study = line.study
    settings, parts = study.reference_recipe(context) or {}, line.parts
    has_begun = any(study.candidates[at].added or study.candidates[at].held for at in parts[1:])
    shown = line.charts if has_begun else ()
    charts = tuple(filter(None, (_drawn(chart, line) for chart in shown)))
    moved = [chart for chart in (*line.drifted, *shown) if chart.since is not None]
    if not moved:
        return Watch(settings=settings, advice=_without_drift(line, shown), charts=charts)

    start = study.candidates[parts[-1]].settings
    if line.drifted:  # as first run, so that what a PLC reads back cannot walk them away
        running = study.space.present({**study.candidates[line.runs[-1][0]].settings, **context})
        settings = allowed(study, running) or settings
    since, correction = min(chart.since or 0 for chart in moved), Correction(settings)
    harmful = [chart for chart in line.charts if is_harmful(chart)]
    is_elsewhere = any(isinstance(x, str) and x != start.get(name) for name, x in context.items())
    if any(chart.series.subject for chart in harmful) or (line.drifted and is_elsewhere):
        from choicebo_engine.production.correction import corrected  # it imports torch

        correction = corrected(line, {**start, **study.tuned(settings)}, context)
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


def _line(study: Study) -> Line:
    """Settings that have run for only a few parts are a correction only if Watch had given them."""
    line, ignored = Line.of(study), set[int]()
    for _ in range(_STRAY_RUNS):
        if len(run := line.runs[-1]) >= SHORT_RUN or not line.drifted or study.reference is None:
            break
        ran = study.candidates[run[0]].settings
        context = {name: ran[name] for name in study.latest_context()}
        before = Line.of(study.of_parts(range(run[0]), reference=study.reference))
        given = _watch(before, context).settings
        if np.abs(np.diff(study.space.encode([ran, given]), axis=0)).max() <= SAME_RECIPE:
            break
        ignored.update(run)
        line = Line.of(study, ignored)
    return line


def drift(study: Study, context: Settings) -> Watch | None:
    """What `watch` finds, if that is a drift."""
    if study.reference is None:
        return None
    seen = watch(study, context)
    return seen if seen.drifted else None


def leading(end: Conclusion, study: Study, seen: Watch | None) -> Conclusion:
    """With the drift first, and without what the model makes of readings from both sides of it."""
    end = replace(end, drift=seen, advice=advice(study, seen, end.advice))
    if seen is None:
        return end
    warnings = tuple(warning for warning in end.warnings if warning.code not in _ON_READINGS)
    return replace(
        end, warnings=warnings, scrap=None, reference_scrap=None, cpk={}, reference_cpk={}
    )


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
    most = max(USUAL_SCRAP, 2 * study.options.max_scrap)
    outside = [chart.series.name for chart in charts if _makes_scrap(chart, line.runs[-1], most)]
    if records < FEW_PARTS:
        return Notice("LEARNING_THE_LINE", parts=records)
    return Notice("STEADY_OUT_OF_LIMITS", gauges=outside) if outside else Notice("STEADY")


def _makes_scrap(chart: Chart, parts: list[int], most: float) -> bool:
    if not isinstance(gauge := chart.series.subject, Objective):
        return False
    newest = chart.series.values[np.isin(chart.series.parts, parts)][-CHART_POINTS:].tolist()
    return sum(not gauge.allows(value) for value in newest) > max(most * len(newest), 2)


def _after_correction(line: Line, since: int) -> Notice:
    part, corrected = line.study.label(since), line.runs[-1]
    if not all(is_back(chart, corrected) for chart in line.drifted if is_harmful(chart)):
        return Notice("CHECKING_CORRECTION", part=part, parts=len(corrected))
    return Notice("CORRECTED", part=part, newest=line.study.label(corrected[-1]))


def _what_moved(line: Line, since: int, charts: list[Chart]) -> dict[str, Any]:
    shifts = [
        {"name": chart.series.name, "centre": chart.centre, "level": chart.level} | _kind(chart)
        for chart in charts
    ]
    return {
        "part": line.study.label(since),
        "shifts": shifts,
        "after_correction": bool(line.drifted),
    }


def _kind(chart: Chart) -> dict[str, Any]:
    if chart.scrap:
        return {"kind": "scrap", "centre": chart.scrap[0], "level": chart.scrap[1]}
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
