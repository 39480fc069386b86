"""The map of two settings: the liking, what is ruled out, the window and the parts."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from choicebo.v1 import candidate_pb2 as parts_pb
from choicebo.v1.candidate_pb2 import Candidate
from choicebo.v1.insight_pb2 import Conclusion, Forecast
from choicebo.v1.study_pb2 import Catalogue, Parameter
from choicebo_server.formats.parameters import kind_of
from choicebo_server.formats.sheets.columns import CANDIDATE_WORDS
from choicebo_server.formats.wording import with_unit
from choicebo_server.web.dashboard.plane import Plane, values_of
from choicebo_server.web.dashboard.plots import style
from choicebo_server.web.dashboard.plots.style import ACCENT, FAILURE, INK, Figure

# Half the width of a category's stripe. Stripes stand one apart.
STRIPE = 0.499
# The share of an axis added at each end, so that a part on a bound shows whole.
MARGIN = 0.025
TITLE_WIDTH = 40
# A catalogue gets one mark in each cell of a grid with this many a side. More marks show it more
# exactly, and hide more of the map.
CATALOGUE_CELLS = 30
# Up to this many marks are large enough to show around a part's dot. More would run together.
FEW_MARKS = 100
WINDOW, GAUGE, FAILING, LISTED = "#5b2bd6", "#f0b400", "#f0505a", "#47535a"
_PARTS = {
    "Part made": (
        "circle",
        INK,
        (parts_pb.CANDIDATE_STATUS_MADE, parts_pb.CANDIDATE_STATUS_DISCARDED),
    ),
    "To be made": ("circle-open", INK, (parts_pb.CANDIDATE_STATUS_PENDING,)),
    "Failed": ("x", FAILURE, (parts_pb.CANDIDATE_STATUS_FAILED,)),
}


@dataclass(frozen=True)
class Axis:
    """A category is drawn as a stripe: its forecast stands at both of the stripe's edges."""

    parameter: Parameter
    points: int

    @cached_property
    def values(self) -> Sequence[Any]:
        return values_of(self.parameter, self.points)

    @property
    def _numeric(self) -> bool:
        return kind_of(self.parameter).numeric

    @property
    def nodes(self) -> list[tuple[float, int]]:
        """Places along the axis, each with the index of its value."""
        if self._numeric and len(self.values) > 1:
            return [(value, index) for index, value in enumerate(self.values)]
        return [
            (self.place(value) + side, index)
            for index, value in enumerate(self.values)
            for side in (-STRIPE, STRIPE)
        ]

    def place(self, value: Any) -> float:
        return float(value if self._numeric else self.values.index(value))

    def cell(self, value: Any) -> float:
        """Numbers that are too close to mark apart share one. A listed value has its own."""
        if not self._numeric or len(self.values) < self.points:
            return self.place(value)
        scale = math.log if kind_of(self.parameter).log else float
        low, high = map(scale, kind_of(self.parameter).ends)
        return round(CATALOGUE_CELLS * (scale(value) - low) / (high - low))

    def window(self, conclusion: Conclusion) -> tuple[float, float]:
        name = self.parameter.name
        if name in conclusion.window:
            return conclusion.window[name].low, conclusion.window[name].high
        place, half = self.place(conclusion.settings[name]), 0 if self._numeric else 0.4
        return place - half, place + half

    def layout(self, shown: Sequence[Any]) -> Figure:
        """It spans the range and `shown`, so that one mistyped part cannot squash the map."""
        name = with_unit(self.parameter.name, self.parameter.unit)
        axis = {"title": {"text": style.wrapped(name, TITLE_WIDTH)}, "showgrid": False}
        if not self._numeric:
            ticks = {"tickvals": [*range(len(self.values))], "ticktext": style.labels(self.values)}
            return axis | ticks | {"range": [-0.5, len(self.values) - 0.5]}
        log = kind_of(self.parameter).log
        ends = [
            math.log10(each) if log else each for each in (*kind_of(self.parameter).ends, *shown)
        ]
        margin = MARGIN * (max(ends) - min(ends))
        scale = {"type": "log", "minorloglabels": "complete"} if log else {}
        return axis | scale | {"range": [min(ends) - margin, max(ends) + margin]}


@dataclass(frozen=True)
class Map:
    plane: Plane
    forecasts: Sequence[Forecast]
    parts: Sequence[Candidate]
    conclusion: Conclusion | None
    catalogue: Catalogue = field(default_factory=Catalogue)

    @cached_property
    def x(self) -> Axis:
        return Axis(self.plane.across, self.plane.points)

    @cached_property
    def y(self) -> Axis:
        return Axis(self.plane.up, self.plane.points)

    @property
    def shades_limits(self) -> bool:
        """With a catalogue, or a mixture of just these two, no area is allowed: only points."""
        return not (self.plane.is_tied or self.plane.study.counts.catalogue)

    def figure(self) -> Figure:
        today = [each for each in self._placed if each.id == self.plane.study.reference_id]
        marked: list[Any] = [self.plane.centre, *(each.settings for each in today)]
        layout = {
            "xaxis": self.x.layout([each[self.plane.across.name] for each in marked]),
            "yaxis": self.y.layout([each[self.plane.up.name] for each in marked]),
            "showlegend": True,
            "legend": {"itemclick": False, "itemdoubleclick": False},
        }
        data = [*self._liking(), *self._ruled_out(), *self._catalogue(), *self._parts()]
        if today:
            data.append(self._markers("Today’s", today, symbol="diamond", size=13, color="#fff"))
        return {"data": [*data, *self._verdict()], "layout": layout}

    @cached_property
    def _placed(self) -> list[Candidate]:
        return [each for each in self.parts if self._has_place(each.settings)]

    def _has_place(self, settings: Any) -> bool:
        return self.plane.across.name in settings and self.plane.up.name in settings

    def _field(self, read: Callable[[Forecast], float]) -> Figure:
        width = len(self.x.values)
        return {
            "type": "contour",
            "x": [place for place, _ in self.x.nodes],
            "y": [place for place, _ in self.y.nodes],
            "z": [
                [round(read(self.forecasts[row * width + column]), 3) for _, column in self.x.nodes]
                for _, row in self.y.nodes
            ],
            "hoverinfo": "skip",
        }

    def _liking(self) -> Iterator[Figure]:
        if not self.forecasts[0].HasField("liking"):
            return
        bar = {"title": {"text": "Liking", "side": "right"}, "tickformat": ".0%"}
        yield self._field(lambda each: each.liking.mean) | {
            "colorscale": [[0, "#fff"], [1, "#3fa39c"]],
            "contours": {"start": 0.1, "end": 0.9, "size": 0.1, "showlines": False},
            "colorbar": bar | {"thickness": 10, "outlinewidth": 0, "xpad": 4},
        }
        if self.forecasts[0].HasField("beats_reference"):
            yield from self._edge("As good as today’s", lambda f: f.beats_reference.mean, ACCENT)

    def _ruled_out(self) -> Iterator[Figure]:
        if any(map(style.limits, self.plane.study.objectives)):
            yield from self._area("A gauge past its limit", lambda f: 1 - f.within_limits, GAUGE)
        yield from self._area("Runs likely to fail", lambda f: f.failure_chance, FAILING)
        if self.shades_limits:
            yield from self._area("Not allowed", lambda f: not f.allowed, "#7b858b", opacity="cc")

    def _area(
        self, name: str, chance: Callable[[Forecast], float], colour: str, opacity: str = "88"
    ) -> Iterator[Figure]:
        """Shades where something is more likely than not. Plotly fills where a constraint fails."""
        if any(chance(each) > 0.5 for each in self.forecasts):
            yield self._field(chance) | {
                "name": name,
                "contours": {"type": "constraint", "operation": "<", "value": 0.5},
                "fillcolor": colour + opacity,
                "line": {"color": colour, "width": 1.5},
            }

    def _edge(self, name: str, share: Callable[[Forecast], float], colour: str) -> Iterator[Figure]:
        if len({share(each) > 0.5 for each in self.forecasts}) == 2:
            yield self._field(share) | {
                "name": name,
                "contours": {"type": "constraint", "operation": "=", "value": 0.5},
                "line": {"color": colour, "width": 2, "dash": "dot"},
            }

    def _catalogue(self) -> Iterator[Figure]:
        """It has no column for context, so along such an axis its marks stand where the map is."""
        names = (self.plane.across.name, self.plane.up.name)
        columns = {
            name: column.numbers or column.categories
            for name, column in self.catalogue.columns.items()
            if name in names
        }
        recipes = (
            {**self.plane.centre, **dict(zip(columns, values, strict=True))}
            for values in dict.fromkeys(zip(*columns.values(), strict=True))
        )
        cells = {
            (self.x.cell(recipe[names[0]]), self.y.cell(recipe[names[1]])): recipe
            for recipe in recipes
            if not any(_is_absent(recipe[name]) for name in names)
        }
        if cells:
            size = 14 if len(cells) <= FEW_MARKS else 5
            square = {"symbol": "square-open", "size": size, "color": LISTED, "line": {"width": 1}}
            yield self._points("In the catalogue", [*cells.values()], square)

    def _parts(self) -> Iterator[Figure]:
        for name, (symbol, colour, statuses) in _PARTS.items():
            # Production makes one recipe thousands of times, and the newest part stands for them.
            by_place = {
                (each.settings[self.plane.across.name], each.settings[self.plane.up.name]): each
                for each in self._placed
                if each.status in statuses
            }
            if parts := [*by_place.values()]:
                line = {"color": "#fff", "width": 1}
                yield self._markers(name, parts, symbol=symbol, size=9, color=colour, line=line)

    def _markers(self, name: str, parts: Sequence[Candidate], **marker: object) -> Figure:
        hovers = [f"Part {each.label}, {CANDIDATE_WORDS[each.status]}" for each in parts]
        return self._points(name, [each.settings for each in parts], marker) | {"text": hovers}

    def _points(self, name: str, recipes: Sequence[Any], marker: Mapping[str, object]) -> Figure:
        return {
            "name": name,
            "x": [self.x.place(each[self.plane.across.name]) for each in recipes],
            "y": [self.y.place(each[self.plane.up.name]) for each in recipes],
            "mode": "markers",
            "marker": {"line": {"color": INK, "width": 2}, **marker},
            "text": name,
            "hoverinfo": "text",
        }

    def _verdict(self) -> Iterator[Figure]:
        if self.conclusion is None or not self._has_place(self.conclusion.settings):
            return
        (left, right), (bottom, top) = (axis.window(self.conclusion) for axis in (self.x, self.y))
        if {self.plane.across.name, self.plane.up.name} & set(self.conclusion.window):
            yield {
                "name": "The window",
                "x": [left, right, right, left, left],
                "y": [bottom, bottom, top, top, bottom],
                "mode": "lines",
                "line": {"color": WINDOW, "width": 2.5},
                "hoverinfo": "skip",
            }
        star = {
            "symbol": "star",
            "size": 17,
            "color": WINDOW,
            "line": {"color": "#fff", "width": 1},
        }
        yield self._points("The verdict’s recipe", [self.conclusion.settings], star)


def _is_absent(value: float | str) -> bool:
    """As a catalogue writes a setting that a recipe lacks."""
    return not value if isinstance(value, str) else math.isnan(value)
