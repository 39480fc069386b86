"""Settings that exist only for some categories, in sheets."""

import math

import pytest

from choicebo.v1.candidate_pb2 import Candidate
from choicebo.v1.study_pb2 import Study
from choicebo_server import conversion
from choicebo_server.conversion.parameters import only_if
from choicebo_server.formats.files import File, by_cause
from choicebo_server.formats.sheets.catalogue import read_catalogue, read_catalogue_table
from choicebo_server.formats.sheets.dialect import Dialect
from choicebo_server.formats.sheets.export import candidates_csv, catalogue_csv
from choicebo_server.formats.sheets.workbook import open_book
from tests.support.sheets import asked, drafted, read, read_whole, sheet

STUDY = Study(
    parameters=[
        {
            "name": "dose",
            "float_range": {"low": 1, "high": 9, "log": True},
            "only_if": {"lamp": {"values": ["led"]}},
        },
        {
            "name": "lamp",
            "categories": {"values": ["led", "arc"]},
            "only_if": {"cure": {"values": ["uv"]}},
        },
        {"name": "cure", "categories": {"values": ["air", "uv"]}},
    ]
)
AIR, ARC, LED = (
    {"cure": "air"},
    {"cure": "uv", "lamp": "arc"},
    {"cure": "uv", "lamp": "led", "dose": 3},
)


def recipes(history):
    return [conversion.settings(part.settings) for part in history.parts]


@pytest.mark.parametrize(
    ("cells", "notices"), [(",", 0), ("-,n/a", 0), ("none,0", 1), (",0", 0), ("led,3", 2)]
)
def test_whatever_stands_in_an_absent_settings_cell_is_left_out(cells, notices):
    history = read_whole(sheet(f"cure,lamp,dose\nAir,{cells}\nuv,arc,\nuv,LED,3\n"), STUDY)
    assert (recipes(history), len(history.notices)) == ([AIR, ARC, LED], notices)


def test_only_a_row_that_has_the_setting_needs_its_cell_and_its_column():
    for text in ("cure,lamp,dose\nair,,\nuv,led,\n", "cure,lamp\nair,\nuv,led\n"):
        [problem] = read(sheet(text), STUDY).problems
        assert problem.line == 3
        assert problem.message.startswith("dose: ")


def test_a_row_keeps_its_id_when_a_setting_is_given_conditions():
    before = Study(parameters=STUDY.parameters)
    for parameter in before.parameters:
        parameter.ClearField("only_if")
    file = sheet("cure,lamp,dose\nair,led,3\n")
    assert len({read_whole(file, study).parts[0].source_id for study in (before, STUDY)}) == 1


def test_an_export_imports_again_with_what_was_proposed():
    parts = [
        Candidate(id=f"p{n}", status=2, settings=run, proposed_settings=first)
        for n, (run, first) in enumerate([(AIR, LED), (LED, AIR), (ARC, None)])
    ]
    history = read_whole(File("parts.csv", candidates_csv(STUDY, parts)), STUDY)
    assert recipes(history) == [AIR, LED, ARC]
    assert [conversion.settings(part.proposed_settings) for part in history.parts] == [LED, AIR, {}]


def test_a_catalogue_counts_recipes_that_differ_only_in_leftovers_once():
    def catalogue(file):
        return read_catalogue(read_catalogue_table(open_book(file), STUDY, Dialect()), STUDY)

    listed, count = catalogue(sheet("cure,lamp,dose\nair,,\nair,led,0\nuv,led,3\n"))
    assert (count, listed.columns["lamp"].categories) == (2, ["", "led"])
    assert math.isnan(listed.columns["dose"].numbers[0])
    again, _ = catalogue(File("catalogue.csv", catalogue_csv(STUDY, listed)))
    assert str(again) == str(listed)


@pytest.mark.parametrize("order", [1, -1])
def test_a_column_that_is_empty_for_exactly_some_categories_is_drafted_with_a_condition(order):
    rows = ["cure,lamp,dose,oven,warp", "air,-,,180,30", "air,-,,190,", "uv,arc,,170,40"]
    rows += ["uv,arc,,185,50", "UV,led,2,200,", "uv,led,6,175,20"]
    draft = drafted(sheet("\n".join(",".join(row.split(",")[::order]) for row in rows)))
    by_name = {parameter.name: parameter for parameter in draft.study.parameters}
    assert {p.name: only_if(p) for p in draft.study.parameters} == {
        "cure": {},
        "lamp": {"cure": ["uv"]},
        "dose": {"lamp": ["led"]},
        "oven": {},
    }
    assert by_name["lamp"].categories.values == ["arc", "led"]
    assert (by_name["dose"].float_range.low, draft.history.problems) == (2, [])
    assert asked(draft.history) == {"only_if": ["lamp", "dose"][::order], "minimize": ["warp"]}


def test_faults_are_counted_by_their_kind_and_their_column():
    lines = [*(f"uv,led,x{n}" for n in range(5)), *["uv,led,"] * 4, *(f"c{n},," for n in range(6))]
    problems = by_cause(read(sheet("\n".join(["cure,lamp,dose", *lines])), STUDY).problems)
    assert [problem.line for problem in problems] == [2, 7, 11]
