"""The parts made, placed by their utilities and readings."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

from choicebo.v1.candidate_pb2 import Candidate
from choicebo.v1.insight_pb2 import Diagnosis, Standing
from choicebo.v1.study_pb2 import GOAL_MAXIMIZE, GOAL_MINIMIZE, Objective, Study
from choicebo_server.formats.wording import chance, reading, with_unit
from choicebo_server.web.dashboard.plots import style
from choicebo_server.web.dashboard.plots.style import ACCENT, COLOURS, FAINT, Figure, limit

# More labels, or less room between them as a share of the plot, name more parts but overlap.
LABELLED_PARTS = 8
LABEL_ROOM = 0.08
SIDES = {"top center": 1j, "middle right": 1, "bottom center": -1j, "middle left": -1}
# Beyond this many criteria, a panel for each pair is harder to read than one line for each part.
MOST_PAIRED_CRITERIA = 3
_HINTS = {1: "higher is better", -1: "lower is better"}


@dataclass(frozen=True)
class Criterion:
    """A utility or a measured objective, with a value for each standing where there is one."""

    name: str
    values: Sequence[float | None]
    measured: bool = False
    direction: int = 1  # -1 if lower is better, 0 if it only has limits
    limits: Mapping[str, float] = field(default_factory=dict)  # by their words

    @property
    def axis(self) -> Figure:
        hint = f"<br>{_HINTS[self.direction]}" if self.direction else ""
        return {"title": {"text": self.name + hint}, "showticklabels": self.measured}

    def place(self, value: float | None) -> float | None:
        """Where a value lies between the least and the most of the values and limits, 0 to 1."""
        known = [each for each in (*self.values, *self.limits.values()) if each is not None]
        least, most = min(known), max(known)
        if value is None:
            return None
        return (value - least) / (most - least) if most > least else 0.5

    def height(self, value: float | None) -> float | None:
        """As `place`, with the better end at 1."""
        place = self.place(value)
        return 1 - place if place is not None and self.direction < 0 else place


@dataclass(frozen=True)
class Dot:
    label: str
    probability: float
    hover: str


def front(study: Study, diagnosis: Diagnosis, candidates: Mapping[str, Candidate]) -> list[Figure]:
    standings = diagnosis.standings
    if not standings:
        return []
    made = [candidates[standing.candidate_id] for standing in standings]
    dots = [_dot(each, part, diagnosis) for each, part in zip(standings, made, strict=True)]
    utilities = list(zip(*(standing.utilities for standing in standings), strict=True))
    criteria = [
        Criterion(style.criterion_name(number, len(utilities)), values)
        for number, values in enumerate(utilities)
    ]
    gauges = (_gauge(objective, made) for objective in study.objectives)
    criteria += (each for each in gauges if any(value is not None for value in each.values))
    names = style.labels([each.name for each in criteria])
    criteria = [replace(each, name=name) for each, name in zip(criteria, names, strict=True)]
    if len(criteria) > MOST_PAIRED_CRITERIA:
        return [_profiles(criteria, dots)]
    if len(criteria) == 1:
        criteria.insert(0, Criterion("Parts made", range(1, len(made) + 1), True, direction=0))
    return [_scatter(x, y, dots) for x, y in combinations(criteria, 2)]


def _gauge(objective: Objective, made: Sequence[Candidate]) -> Criterion:
    return Criterion(
        with_unit(objective.name, objective.unit),
        [float(text) if (text := reading(objective, each)) else None for each in made],
        measured=True,
        direction={GOAL_MAXIMIZE: 1, GOAL_MINIMIZE: -1}.get(objective.goal, 0),
        limits=style.limits(objective),
    )


def _dot(standing: Standing, part: Candidate, diagnosis: Diagnosis) -> Dot:
    lines = [f"Part {part.label}", f"Chance that nothing beats it: {chance(standing.probability)}"]
    lines += (
        f"Its {style.text(suspect.name)} looks mistyped"
        for suspect in diagnosis.suspects
        if suspect.candidate_id == part.id
    )
    return Dot(part.label, standing.probability, "<br>".join(lines))


def _leaders(dots: Sequence[Dot]) -> list[int]:
    surest = sorted(range(len(dots)), key=lambda index: -dots[index].probability)
    likely = [index for index in surest if dots[index].probability >= 0.5]
    return likely[:LABELLED_PARTS] or surest[:1]


def _scatter(x: Criterion, y: Criterion, dots: Sequence[Dot]) -> Figure:
    places = zip(map(x.place, x.values), map(y.place, y.values), strict=True)
    spots = {
        index: complex(across, up)
        for index, (across, up) in enumerate(places)
        if across is not None and up is not None
    }
    labelled: dict[int, complex] = {}
    for index in (index for index in _leaders(dots) if index in spots):
        if all(abs(spots[index] - other) > LABEL_ROOM for other in labelled.values()):
            labelled[index] = spots[index]
    order = sorted(range(len(dots)), key=lambda index: dots[index].probability)
    trace = {
        "x": [x.values[index] for index in order],
        "y": [y.values[index] for index in order],
        "text": [dots[index].label if index in labelled else "" for index in order],
        "hovertext": [dots[index].hover for index in order],
        "hoverinfo": "text",
        "mode": "markers+text",
        "textposition": [
            _freest_side(spots[index], spots.values()) if index in labelled else "top center"
            for index in order
        ],
        "cliponaxis": False,
        "marker": {
            "size": [8 + 7 * dots[index].probability for index in order],
            "color": [dots[index].probability for index in order],
            "colorscale": [[0, FAINT], [1, ACCENT]],
            "cmin": 0,
            "cmax": 1,
            "opacity": 1,
        },
    }
    shapes = [
        limit(words, x0=at, x1=at, y0=0, y1=1, yref="paper") for words, at in x.limits.items()
    ] + [limit(words, y0=at, y1=at, x0=0, x1=1, xref="paper") for words, at in y.limits.items()]
    return {"data": [trace], "layout": {"xaxis": x.axis, "yaxis": y.axis, "shapes": shapes}}


def _freest_side(spot: complex, dots: Collection[complex]) -> str:
    def room(side: str) -> float:
        label = spot + SIDES[side] * LABEL_ROOM
        if min(label.real, label.imag) < 0:  # it would read as a tick of the axis
            return -1
        return min((abs(label - dot) for dot in dots if dot != spot), default=0)

    return max(SIDES, key=room)


def _profiles(criteria: Sequence[Criterion], dots: Sequence[Dot]) -> Figure:
    """A line for each part across all criteria. Plotly's own needs WebGL, and `eval` with it."""
    rows = list(zip(*(map(each.height, each.values) for each in criteria), strict=True))
    places = list(range(len(criteria)))
    everything = {
        "x": [place for _ in rows for place in (*places, None)],
        "y": [height for row in rows for height in (*row, None)],
        "mode": "lines",
        "line": {"color": FAINT + "90", "width": 1},
        "hoverinfo": "skip",
        "showlegend": False,
    }
    leaders = [
        {
            "x": places,
            "y": rows[index],
            "name": f"Part {dots[index].label}",
            "text": dots[index].hover,
            "hoverinfo": "text",
            "mode": "lines+markers",
            "line": {"color": colour, "width": 2.5},
        }
        for index, colour in zip(_leaders(dots), COLOURS, strict=False)
    ]
    shapes = [
        limit(words, x0=place - 0.3, x1=place + 0.3, y0=height, y1=height)
        for place, each in enumerate(criteria)
        for words, value in each.limits.items()
        if (height := each.height(value)) is not None
    ]
    ticks = [f"{each.name}<br>up is {'better' if each.direction else 'more'}" for each in criteria]
    layout = {
        "showlegend": True,
        "xaxis": {"tickvals": places, "ticktext": ticks},
        "yaxis": {"visible": False},
        "shapes": shapes,
    }
    return {"data": [everything, *leaders], "layout": layout}
