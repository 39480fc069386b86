"""A file as people save it gives what a clean one gives, or a message that names the cause."""

import pytest

from choicebo.v1.study_pb2 import Study
from choicebo_server.formats.files import BadFile
from choicebo_server.formats.sheets import header, workbook
from tests.support.sheets import asked, drafted, read_whole, sheet

STUDY = Study(
    parameters=[
        {"name": "melt_temp", "float_range": {"low": 200, "high": 260}, "unit": "°C"},
        {"name": "resin", "categories": {"values": ["abs", "pla"]}},
    ],
    objectives=[{"name": "weight", "unit": "g"}],
)
CLEAN = "id,melt_temp,resin,weight\na,220.5,abs,1250\nb,230,pla,\n"
PARTS = [
    ("a", {"melt_temp": 220.5, "resin": "abs"}, {"weight": 1250}),
    ("b", {"melt_temp": 230, "resin": "pla"}, {}),
]
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
FORMS = {
    "clean": CLEAN,
    "byte-order mark": f"\ufeff{CLEAN}",
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons and decimal commas": SEMICOLONS,
    "quoted decimal commas": CLEAN.replace("220.5", '"220,5"'),
    "thousands with commas": CLEAN.replace("1250", '"1,250"'),
    "thousands with points": SEMICOLONS.replace("1250", "1.250"),
    "thousands with thin spaces": SEMICOLONS.replace("1250", "1\u202f250"),
    "exponents": CLEAN.replace("220.5", "2.205E+02"),
    "letter case": CLEAN.replace("id,melt_temp", "ID,Melt Temp").replace("abs", "ABS"),
    "padding": CLEAN.replace(",", " , "),
    "empty rows": CLEAN.replace("\n", "\n\n,,,\n  \n"),
    "a whole sheet of empty rows": CLEAN + ",,,\n" * 250_000,
    "a title": f"Runs; id, and more\n\n{CLEAN}",
    "details above": f"ID;17\nExported;today\n;;;\n{SEMICOLONS}",
    "a separator line": f"sep=;\n{SEMICOLONS}",
    "units in the header": CLEAN.replace("melt_temp", "melt_temp [C]").replace("ght", "ght (g)"),
    "full-width brackets": CLEAN.replace("weight", "weight（g）"),
    "a header of two lines": CLEAN.replace("melt_temp", '"melt_temp\n(°C)"'),
    "a row of units": CLEAN.replace("weight\n", "weight\n,(°C),,g\n"),
    "units in cells": CLEAN.replace("220.5", "220.5 °C").replace("1250", "1250g"),
    "the header again": CLEAN.replace("\nb", "\nid,melt_temp,resin,weight\nb"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "short rows": CLEAN.replace("pla,", "pla"),
    "no reading": CLEAN.replace("pla,", "pla,N/A"),
    "other columns": "weight,x,resin,melt_temp,id\n1250,,abs,220.5,a\n,1,pla,230,b",
}


def read(text, **dialect):
    history = read_whole(sheet(text), STUDY, **dialect)
    return [(p.source_id, dict(p.settings), dict(p.measurements)) for p in history.parts]


@pytest.mark.parametrize("text", FORMS.values(), ids=FORMS)
def test_each_form_gives_the_same_parts(text):
    assert read(text) == PARTS


@pytest.mark.parametrize(
    ("text", "comma", "point"),
    [
        ("melt_temp;resin;weight\n220;abs;1,234\n", 1.234, 1234),
        ("melt_temp;resin;weight\n220;abs;1.234\n", 1234, 1.234),
        ('melt_temp,resin,weight\n220,abs,"1,234"\n', 1.234, 1234),
        ("melt_temp;resin;weight\n220.5;abs;1,234\n220,5;abs;\n", 1.234, 1234),
    ],
)
def test_a_number_that_reads_in_two_ways_needs_the_decimal_mark(text, comma, point):
    with pytest.raises(BadFile, match=r"line 2: weight: '1.234' could mean .* --decimal comma"):
        read(text)
    assert read(text, decimal="comma")[0][2] == {"weight": comma}
    assert read(text, decimal="point")[0][2] == {"weight": point}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n", "runs.csv: is empty"),
        ("1,220,abs\n", "runs.csv: has no header"),
        ("Title\nid,melt_temp\n", "line 2: the header has no column 'resin'"),
        ("melt_temp (°F),resin\n", "melt_temp is in °F here, but in °C in the study"),
        (CLEAN.replace("abs", '"abs'), "line 2: a quote is not closed"),
        (CLEAN.replace("230", "230,5"), "line 3: has 5 cells, but the header has 4"),
        ('melt_temp,resin,note\n220,abs,"two\nlines"\n\nhot,abs,\n', "line 5: melt_temp: 'hot'"),
        (CLEAN.replace("230", "1e999"), "line 3: melt_temp: '1e999' is not a finite number"),
        (CLEAN.replace("230", "2 30"), "line 3: melt_temp: '2 30' is not a finite number"),
        (CLEAN + "c,220,abs," + "1" * 200_000, "line 4: .* too long"),
        ("melt_temp,resin" + ",x" * 1000 + "\n220,abs", "limit of .* 1,000 columns"),
    ],
    ids=lambda text: text[:40],
)
def test_a_fault_is_named_with_its_line(text, message):
    with pytest.raises(BadFile, match=message):
        read(text)


@pytest.mark.parametrize(
    ("module", "limit", "words"),
    [(workbook, "MAX_FILE_BYTES", "1 bytes"), (header, "MAX_ROWS", "1 rows")],
)
def test_a_file_past_a_limit_is_refused(monkeypatch, module, limit, words):
    monkeypatch.setattr(module, limit, 1)
    with pytest.raises(BadFile, match=f"limit of {words}"):
        read(CLEAN)


def test_a_space_is_inferred_from_the_columns_that_say_something():
    text = (
        "id;speed;fan;resin;story;blank;shift;Remarks\n"
        "1;2,5;10%;ABS;one;;day;x\n2;fast;20%;abs;two;;day;x\n3;4;20%;pla;three;;night;x\n"
    )
    draft = drafted(sheet(text), columns={"Shift": "ignore"})
    study, history = draft.study, draft.history
    assert [(p.name, p.unit, p.categories.values) for p in study.parameters] == [
        ("speed", "", []),
        ("fan", "%", []),
        ("resin", "", ["ABS", "pla"]),
    ]
    assert dict(history.parts[0].settings) == {"speed": 2.5, "fan": 10, "resin": "ABS"}
    assert [problem.line for problem in history.problems] == [3]
    assert asked(history) == {"left_out": ["story"]}
