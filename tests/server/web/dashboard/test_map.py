import html
import json
import math
import re

import pytest
from playwright.sync_api import expect

import choicebo
from choicebo.v1.insight_pb2 import Forecast, Range
from choicebo.v1.service_pb2 import PredictResponse
from choicebo.v1.study_pb2 import Catalogue, Study
from choicebo_server.limits import MAX_PREDICT_SETS
from choicebo_server.web.dashboard.plane import Plane, completed, values_of
from choicebo_server.web.dashboard.plots.map import Map
from tests.support.dashboard import altered, ranked_study, views_of


def mixture(*names):
    parameters = [{"name": name, "float_range": {"low": 10, "high": 70}} for name in names]
    whole = {"coefficients": dict.fromkeys(names, 1), "equals": 100}
    return Study(parameters=parameters, constraints=[whole])


def test_the_rest_of_a_mixture_makes_up_the_whole_in_proportion():
    study = mixture(*"abcd")
    plane = Plane(study, *study.parameters[:2], {"a": 25, "b": 25, "c": 20, "d": 30})
    for recipe in plane.recipes():
        assert sum(recipe.values()) == pytest.approx(100)
        assert recipe["d"] - 10 == pytest.approx(2 * (recipe["c"] - 10))


def test_a_mixture_of_only_the_two_is_not_shaded_all_over():
    study = mixture(*"ab")
    plane = Plane(study, *study.parameters, {"a": 50, "b": 50})
    on_the_line = [Forecast(allowed=sum(each.values()) == 100) for each in plane.recipes()]
    assert Map(plane, on_the_line, [], None).figure()["data"] == []


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ({"int_range": {"low": 1, "high": 4}}, [1, 2, 3, 4]),
        ({"float_range": {"low": 0, "high": 1.1, "step": 0.4}}, [0, 0.4, 0.8]),
        ({"levels": {"values": [0.25, 0.26, 0.4, 9]}}, [0.25, 0.26, 0.4, 9]),
    ],
)
def test_an_axis_has_only_values_that_can_be_set(kind, values):
    assert values_of(Study(parameters=[kind]).parameters[0]) == values


def test_each_point_of_a_map_holds_just_the_settings_that_exist_there():
    unit = {"float_range": {"low": 0, "high": 1}}
    cure, dose, fan = (
        study := Study(
            parameters=[
                {"name": "cure", "categories": {"values": ["air", "uv"]}},
                {"name": "dose", **unit, "only_if": {"cure": {"values": ["uv"]}}},
                {"name": "fan", **unit},
            ]
        )
    ).parameters

    def kinds(*axes):
        plane = Plane(study, *axes, completed(study, {"cure": "air", "fan": 0}, *axes))
        return {(recipe["cure"], "dose" in recipe) for recipe in plane.recipes()}

    assert kinds(dose, fan) == {("uv", True)}
    assert kinds(cure, fan) == kinds(cure, dose) == {("air", False), ("uv", True)}


def test_a_large_panel_gets_a_coarser_map_with_each_forecast_in_its_place():
    study = mixture(*"ab")
    plane = Plane(study, *study.parameters, {"a": 50, "b": 50}, judges=50)
    forecasts = [Forecast(liking={"mean": each["b"]}) for each in plane.recipes()]
    [liking] = Map(plane, forecasts, [], None).figure()["data"]
    assert liking["z"] == [[b] * 17 for b in liking["y"]]


def test_the_longest_lists_of_categories_fit_into_one_call():
    names = {"values": [str(number) for number in range(100)]}
    study = Study(parameters=[{"name": name, "categories": names} for name in "ab"])

    def predict(method, request):
        assert len(request.sets) <= MAX_PREDICT_SETS
        assert max(len(each.settings) for each in request.sets) <= 10
        forecasts = [[{"warnings": [r["b"], r["a"]]} for r in s.settings] for s in request.sets]
        return PredictResponse(predictions=[{"forecasts": each} for each in forecasts])

    assert Plane(study, *study.parameters, {}).forecasts(predict, None)[307].warnings == ["3", "7"]


def test_the_liking_peaks_where_the_judge_does_and_the_window_is_the_conclusions(client, name):
    def give_window(reply):
        reply.conclusion.window["x"].CopyFrom(Range(low=0.4, high=0.7))

    ranked_study(client, name)
    view = views_of(altered(client, Conclude=give_window), name).map("y", "x")
    liking, *others = json.loads(html.unescape(re.search("data-figure='(.*?)'", view)[1]))["data"]
    along_x = [row[len(row) // 2] for row in liking["z"]]
    assert liking["y"][along_x.index(max(along_x))] == pytest.approx(0.62, abs=0.13)
    traces = {each["name"]: each for each in others}
    assert (min(traces["The window"]["y"]), max(traces["The window"]["y"])) == (0.4, 0.7)
    assert (traces["Today’s"]["x"], traces["Today’s"]["y"]) == ([0.5], [0])


def test_a_large_catalogue_is_thinned_and_keeps_its_outline():
    unit = {"float_range": {"low": 0, "high": 1}}
    study = Study(parameters=[{"name": name, **unit} for name in "xy"])
    below = [(x / 300, y / 300) for x in range(301) for y in range(301 - x)]
    xs, ys = zip(*below, strict=True)
    catalogue = Catalogue(columns={"x": {"numbers": xs}, "y": {"numbers": ys}})
    plane = Plane(study, *study.parameters, {"x": 0, "y": 0})
    forecasts = [Forecast(allowed=True) for _ in plane.recipes()]
    [marks] = Map(plane, forecasts, [], None, catalogue).figure()["data"]
    marked = set(zip(marks["x"], marks["y"], strict=True))
    assert marked <= set(below)
    assert len(marked) < 600
    for corner in [(0, 0), (0, 1), (1, 0), (0.5, 0.5)]:
        assert min(math.dist(corner, each) for each in marked) < 0.03


@pytest.mark.browser
def test_a_catalogues_recipes_are_marked_on_any_two_axes(dashboard, client, name):
    listed = [("A", 20, 1), ("A", 20, 2), ("B", 40, 1), ("B", 60, 2)]
    study = client.create_study(
        name,
        [
            choicebo.Float("heat", 0, 100),
            choicebo.Int("passes", 1, 2),
            choicebo.Category("base", ["A", "B"]),
            choicebo.Float("damp", 0, 1, context=True),
        ],
        catalogue=[dict(zip(("base", "heat", "passes"), each, strict=True)) for each in listed],
    )
    study.add([{"base": "A", "heat": 20, "passes": 1, "damp": 0.3}])
    board = dashboard().unfold("map").settle()

    def marks(up):
        board.page.get_by_role("combobox", name="Up").select_option(up)
        plot = board.page.get_by_role("img", name=f"A map of heat and {up}")
        expect(plot).to_contain_text("In the catalogue")
        trace = plot.evaluate("plot => plot.data.find(each => each.name === 'In the catalogue')")
        return sorted(zip(trace["x"], trace["y"], strict=True))

    assert marks("base") == [(20, 0), (40, 1), (60, 1)]
    assert marks("passes") == [(20, 1), (20, 2), (40, 1), (60, 2)]
    assert marks("damp") == [(20, 0.3), (40, 0.3), (60, 0.3)]


@pytest.mark.browser
def test_what_is_ruled_out_is_shaded_and_the_axes_can_be_swapped(dashboard, client, name):
    study = client.create_study(
        name,
        [choicebo.Float("x", 0, 1), choicebo.Float("y", 0, 1)],
        constraints=[choicebo.Linear({"y": 1}, at_most=0.8)],
        objectives=[choicebo.Objective("warp", at_most=7)],
    )
    study.add(
        choicebo.NewCandidate({"x": x / 10, "y": y / 10}, measurements={"warp": x})
        if x > 2
        else choicebo.NewCandidate({"x": x / 10, "y": y / 10}, status="failed")
        for x in range(11)
        for y in (1, 4, 7)
    )
    board = dashboard().unfold("map").settle()
    shaded = """(plot, spots) => spots.map(([x, y]) => {
        const { xaxis, yaxis } = plot._fullLayout;
        const point = new DOMPoint(xaxis.l2p(x), yaxis.l2p(y));
        return [...plot.querySelectorAll("g.contour")]
            .filter((area) => area.querySelector(".contourfill path")?.isPointInFill(point))
            .map((area) => area.__data__[0].trace.name);
    })"""
    plot, spots = (
        board.page.locator("#map .plot"),
        [(0.5, 0.4), (0.05, 0.4), (0.95, 0.4), (0.5, 0.95)],
    )
    areas = [[], ["Runs likely to fail"], ["A gauge past its limit"], ["Not allowed"]]
    assert plot.evaluate(shaded, spots) == areas

    board.page.get_by_label("Across").select_option("y")
    expect(board.page.get_by_role("img", name="A map of y and x")).to_be_visible()
    board.settle()
    assert plot.evaluate(shaded, [spot[::-1] for spot in spots]) == areas
