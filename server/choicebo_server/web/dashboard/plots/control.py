"""A control chart: production's values in run order, above the evidence of a drift."""

import math

from choicebo.v1.insight_pb2 import ControlChart, Watch
from choicebo.v1.study_pb2 import Objective, Study
from choicebo_server.formats.wording import with_unit
from choicebo_server.rules import levels
from choicebo_server.web.dashboard.plots import style
from choicebo_server.web.dashboard.plots.style import ACCENT, FAILURE, INK, Figure

# More labels along the run order would overlap on a phone.
LABELS = 6
# The evidence is cut off at this multiple of the alarm's, so that its rise stays readable.
MOST_EVIDENCE = 1.5


def control_chart(study: Study, watch: Watch, chart: ControlChart) -> tuple[str, Figure]:
    """Its title and its figure."""
    gauge = next((each for each in study.objectives if each.name == chart.name), Objective())
    labels = [point.label for point in chart.points]
    order, hovers = [*range(len(labels))], [f"Part {label}" for label in labels]
    values = {
        "x": order,
        "y": [point.value for point in chart.points],
        "text": hovers,
        "hoverinfo": "y+text",
        "mode": "lines+markers",
        "line": {"color": ACCENT + "55", "width": 1},
        "marker": {"color": ACCENT, "size": 5},
    }
    evidence = {
        "x": order,
        "y": [min(point.evidence, MOST_EVIDENCE) for point in chart.points],
        "yaxis": "y2",
        "text": [f"Part {point.label}: {point.evidence:.0%}" for point in chart.points],
        "hoverinfo": "text",
        "mode": "lines",
        "line": {"color": INK, "width": 1.5},
        "fill": "tozeroy",
        "fillcolor": INK + "22",
    }
    across = {"x0": 0, "x1": 1, "xref": "paper"}
    centre = {"type": "line", "line": {"color": INK, "width": 1}, **across}
    shapes = [
        centre | {"y0": chart.centre, "y1": chart.centre},
        *(style.limit(words, y0=at, y1=at, **across) for words, at in style.limits(gauge).items()),
        style.limit("alarm", y0=1, y1=1, yref="y2", **across),
    ]
    if chart.name in watch.names:
        shapes.append(_drift(watch.since.label, labels))
    every = math.ceil(len(labels) / LABELS) or 1
    layout = {
        "xaxis": {
            "title": {"text": "Part"},
            "anchor": "y2",
            "tickvals": order[::every],
            "ticktext": labels[::every],
            "showgrid": False,
        },
        "yaxis": {"domain": [0.36, 1], **_level_ticks(study, chart.name)},
        "yaxis2": {
            "title": {"text": "Evidence"},
            "domain": [0, 0.28],
            "range": [0, 1.1 * MOST_EVIDENCE],
            "tickvals": [0, 1],
            "tickformat": ".0%",
        },
        "shapes": shapes,
    }
    return with_unit(chart.name, gauge.unit), {"data": [values, evidence], "layout": layout}


def _drift(since: str, labels: list[str]) -> Figure:
    """A band over the parts that have drifted. It may have begun before the first one shown."""
    first = labels.index(since) if since in labels else 0
    return {
        "type": "rect",
        "x0": first - 0.5,
        "x1": len(labels) - 0.5,
        "y0": 0,
        "y1": 1,
        "yref": "paper",
        "layer": "below",
        "fillcolor": FAILURE + "18",
        "line": {"width": 0},
        "label": {
            "text": "drift",
            "font": {"color": FAILURE},
            "textposition": "top left",
            "yanchor": "bottom",
            "padding": 0,
        },
    }


def _level_ticks(study: Study, name: str) -> Figure:
    trait = next((each for each in study.traits if each.name == name), None)
    if trait is None:
        return {}
    words = levels.words(trait)
    return {
        "tickvals": [*words],
        "ticktext": style.labels([*words.values()]),
        "range": [min(words) - 0.3, max(words) + 0.3],
    }
