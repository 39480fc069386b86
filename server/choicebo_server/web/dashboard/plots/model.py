"""What a diagnosis says of the model: its progress, its effects and its evidence."""

import math
import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence

from choicebo.v1.candidate_pb2 import Candidate
from choicebo.v1.insight_pb2 import Diagnosis, Effect
from choicebo.v1.study_pb2 import Parameter, Study
from choicebo_server.formats.parameters import kind_of
from choicebo_server.web.dashboard.plots import style
from choicebo_server.web.dashboard.plots.style import ACCENT, COLOURS, FAINT, Figure
from choicebo_server.web.rendering import when


def progress(diagnosis: Diagnosis, candidates: Mapping[str, Candidate]) -> Figure | None:
    if not diagnosis.standings:
        return None
    made = [candidates[standing.candidate_id] for standing in diagnosis.standings]
    line = {
        "x": list(range(1, len(made) + 1)),
        "y": [standing.progress for standing in diagnosis.standings],
        "text": [f"Part {each.label}<br>{when(each.create_time)}" for each in made],
        "hoverinfo": "y+text",
        "mode": "lines",
        "line": {"shape": "hv", "color": ACCENT, "width": 2.5},
        "fill": "tozeroy",
        "fillcolor": ACCENT + "14",
    }
    layout = {
        "xaxis": {"title": {"text": "Parts made"}, **style.whole_ticks(len(made))},
        "yaxis": {"tickformat": ".0%", "range": [0, 1.04]},
    }
    return {"data": [line], "layout": layout}


def effects(study: Study, diagnosis: Diagnosis) -> list[tuple[Parameter, list[Effect], Figure]]:
    """A figure for each parameter, the most important first, all on one scale."""
    by_name = defaultdict(list)
    for effect in diagnosis.effects:
        by_name[effect.parameter].append(effect)
    bands = [point.utility for effect in diagnosis.effects for point in effect.points]
    reach = 1.08 * max((max(-band.low, band.high) for band in bands), default=1)
    parameters = [parameter for parameter in study.parameters if parameter.name in by_name]
    parameters.sort(key=lambda each: -max(effect.importance for effect in by_name[each.name]))
    return [
        (each, by_name[each.name], _effect(each, by_name[each.name], reach)) for each in parameters
    ]


def evidence(diagnosis: Diagnosis) -> Figure | None:
    if len(diagnosis.evidence) < 2:
        return None
    tried = diagnosis.evidence
    best = max(each.elbo for each in tried)
    dots = {
        "x": [each.utilities for each in tried],
        "y": [each.elbo - best for each in tried],
        "mode": "lines+markers",
        "line": {"color": FAINT},
        "marker": {
            "size": 14,
            "color": [ACCENT if each.utilities == diagnosis.utilities else FAINT for each in tried],
        },
        "hovertemplate": "%{y:.1f}<extra></extra>",
    }
    layout = {
        "xaxis": {"title": {"text": "Number of criteria"}, "dtick": 1},
        "yaxis": {"title": {"text": "Evidence"}},
    }
    return {"data": [dots], "layout": layout}


def spreads(diagnosis: Diagnosis) -> dict[str, float]:
    """Each source of variation, as a share of the spread in liking among the parts made."""
    by_part = [part.utilities for part in diagnosis.standings]
    variances = [statistics.pvariance(values) for values in zip(*by_part, strict=True)]
    if not any(variances) or not (diagnosis.batch_noise or diagnosis.drift):
        return {}
    whole = math.sqrt(statistics.fmean(variances))
    return {
        name: getattr(diagnosis, name) / whole for name in ("part_noise", "batch_noise", "drift")
    }


def _effect(parameter: Parameter, effects: Sequence[Effect], reach: float) -> Figure:
    axis: Figure = {"title": {"text": style.labels([parameter.unit])[0]}}
    kind = kind_of(parameter)
    if not kind.numeric:
        names = style.labels([point.value.string_value for point in effects[0].points])
        axis |= {
            "tickvals": list(range(len(names))),
            "ticktext": names,
            "range": [-0.5, len(names) - 0.5],
            "showgrid": False,
        }
        data = [_whiskers(effect, len(effects)) for effect in effects]
    else:
        if kind.log:
            axis |= {"type": "log", "minorloglabels": "complete"}
        data = [*map(_band, effects), *map(_curve, effects)]
    scale = {"range": [-reach, reach], "tickvals": [0], "ticktext": [""], "zeroline": True}
    return {"data": data, "layout": {"xaxis": axis, "yaxis": scale, "margin": {"l": 8}}}


def _band(effect: Effect) -> Figure:
    there, back = effect.points, effect.points[::-1]
    return {
        "x": [point.value.number_value for point in (*there, *back)],
        "y": [point.utility.high for point in there] + [point.utility.low for point in back],
        "mode": "none",
        "fill": "toself",
        "fillcolor": COLOURS[effect.utility] + "22",
        "hoverinfo": "skip",
    }


def _curve(effect: Effect) -> Figure:
    return {
        "x": [point.value.number_value for point in effect.points],
        "y": [point.utility.mean for point in effect.points],
        "mode": "lines",
        "line": {"color": COLOURS[effect.utility], "width": 2.5},
        "hovertemplate": "%{x:.4~g}<extra></extra>",
    }


def _whiskers(effect: Effect, utilities: int) -> Figure:
    bands = [point.utility for point in effect.points]
    aside = 0.6 * ((effect.utility + 0.5) / utilities - 0.5)
    return {
        "x": [place + aside for place in range(len(bands))],
        "y": [band.mean for band in bands],
        "error_y": {
            "array": [band.high - band.mean for band in bands],
            "arrayminus": [band.mean - band.low for band in bands],
            "color": COLOURS[effect.utility] + "66",
            "thickness": 3,
            "width": 0,
        },
        "mode": "markers",
        "marker": {"color": COLOURS[effect.utility], "size": 10},
        "text": [style.text(point.value.string_value) for point in effect.points],
        "hoverinfo": "text",
    }
