import pytest

from choicebo.v1.candidate_pb2 import Candidate
from choicebo.v1.insight_pb2 import Diagnosis
from choicebo.v1.study_pb2 import GOAL_MINIMIZE, Study
from choicebo_server.web import plots

GAUGED = Study(objectives=[{"name": "cycle", "goal": GOAL_MINIMIZE, "unit": "s"}])
CANDIDATES = {
    "a": Candidate(label="1", measurements={"cycle": 30}),
    "b": Candidate(label="2"),
    "c": Candidate(label="3", measurements={"cycle": 20}),
}


def diagnosis(utilities):
    standings = [
        {"candidate_id": id, "probability": rank / 2, "utilities": [rank] * utilities}
        for rank, id in enumerate(CANDIDATES)
    ]
    return Diagnosis(utilities=utilities, standings=standings)


def titles(figure):
    return [figure["layout"][axis]["title"]["text"].split(" · ")[0] for axis in ("xaxis", "yaxis")]


@pytest.mark.parametrize(
    ("study", "utilities", "panels"),
    [
        (Study(), 0, []),
        (Study(), 1, [["Parts made", "Utility 1"]]),
        (GAUGED, 0, [["Parts made", "cycle (s)"]]),
        (Study(), 2, [["Utility 1", "Utility 2"]]),
        (
            GAUGED,
            2,
            [["Utility 1", "Utility 2"], ["Utility 1", "cycle (s)"], ["Utility 2", "cycle (s)"]],
        ),
    ],
)
def test_the_front_has_a_panel_for_each_pair_of_criteria(study, utilities, panels):
    assert list(map(titles, plots.front(study, diagnosis(utilities), CANDIDATES))) == panels


def test_a_label_stands_on_the_side_where_no_dot_or_axis_is():
    spots = {"a": [0.5, 0.5], "b": [0.5, 0.58], "c": [0.58, 0.5], "d": [0.5, 0.42]}
    spots |= {"e": [0, 0], "f": [1, 1]}
    standings = [
        {"candidate_id": id, "probability": float(id in "ae"), "utilities": spot}
        for id, spot in spots.items()
    ]
    parts = {id: Candidate(label=id) for id in spots}
    [figure] = plots.front(Study(), Diagnosis(standings=standings), parts)
    [dots] = figure["data"]
    assert dots["textposition"][dots["text"].index("a")] == "middle left"
    assert dots["textposition"][dots["text"].index("e")] in ("top center", "middle right")


def test_with_many_criteria_each_part_is_a_line_with_the_best_at_the_top():
    [figure] = plots.front(GAUGED, diagnosis(3), CANDIDATES)
    lines = {trace["name"]: trace["y"] for trace in figure["data"][1:]}
    assert lines == {"Part 3": (1, 1, 1, 1), "Part 2": (0.5, 0.5, 0.5, None)}


def test_effects_come_in_order_of_importance_on_one_scale():
    study = Study(parameters=[{"name": name, "float_range": {"high": 1}} for name in "ab"])
    effects = [
        {"parameter": name, "importance": share, "points": [{"utility": {"high": share}}]}
        for name, share in (("a", 0.2), ("b", 0.8))
    ]
    (first, _, one), (second, _, other) = plots.effects(study, Diagnosis(effects=effects))
    assert (first.name, second.name) == ("b", "a")
    assert one["layout"]["yaxis"]["range"] == other["layout"]["yaxis"]["range"]
