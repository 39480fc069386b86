from datetime import date

import pytest

from choicebo.v1.candidate_pb2 import CANDIDATE_STATUS_FAILED
from choicebo.v1.study_pb2 import Study
from choicebo_server.formats.files import BadFile, File
from choicebo_server.formats.sheets import workbook as reader
from tests.support.sheets import asked, drafted, kept, read_whole, rewritten, scores, workbook

STUDY = Study(
    parameters=[{"name": "fat", "float_range": {"low": 0, "high": 100}, "unit": "%"}],
    objectives=[{"name": "weight"}],
)
HEADER = ["id", "fat", "weight"]


def read(file, **dialect):
    history = read_whole(file, STUDY, **dialect)
    return [(p.source_id, p.settings["fat"], p.measurements.get("weight")) for p in history.parts]


def test_a_workbook_gives_its_numbers_in_full_and_percentages_as_shown():
    def formats(book):
        book["Runs"]["B4"].number_format = "0%"
        book["Runs"]["B5"].number_format = '0"%"'
        book["Runs"]["C4"].number_format = "0"

    rows = [["Spring", date(2025, 3, 1)], [], HEADER, [1, 0.07, 1.234], ["b", 12, "2,5", "aside"]]
    file = workbook(formats, Runs=rows)
    assert read(file) == read(file, decimal="comma") == [("1", 7, 1.234), ("b", 12, 2.5)]


def test_a_number_kept_as_text_is_not_guessed_at_and_its_row_is_named():
    file = workbook(Runs=[HEADER, ["a", 1.5, 1], [], ["b", 2, "1,234"]])
    with pytest.raises(BadFile, match="line 4: weight: '1,234' could mean"):
        read(file)


def test_a_formula_gives_its_saved_result_and_is_never_taken_for_an_empty_cell():
    file = workbook(Runs=[HEADER, ["a", 5, 1], ["b", 6, "=B3*2"], ["c", 7, 3]])
    with pytest.raises(BadFile, match=r"line 3: weight: .* formula"):
        read(file)
    saved = rewritten(file, (b"</f><v />", b"</f><v>12</v>"))
    assert read(saved) == [("a", 5, 1), ("b", 6, 12), ("c", 7, 3)]
    blank = rewritten(file, (b'r="C3"', b'r="C3" t="str"'))
    assert read(blank)[1] == ("b", 6, None)


def test_the_first_visible_sheet_that_fits_is_read_unless_another_is_named():
    def hide(book):
        book["Old"].sheet_state = "hidden"

    runs = {title: [HEADER, [title, 5]] for title in ("Old", "May", "June")}
    file = workbook(hide, Cover=[["id", "17"]], **runs)
    [notice] = read_whole(file, STUDY).notices
    assert "'June'" in notice.message
    assert [read(file)[0][0], read(file, sheets=("june",))[0][0]] == ["May", "June"]
    with pytest.raises(BadFile, match="no sheet 'July': its sheets are 'Cover', 'May', 'June'"):
        read(file, sheets=("July",))


def test_rows_beyond_a_wrongly_stated_size_are_read():
    file = workbook(Runs=[HEADER, ["a", 5, 1], ["b", 6, 2]])
    assert len(read(rewritten(file, (b'ref="A1:C3"', b'ref="A1:A1"')))) == 2


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda file: File(file.name, file.data[:900]), "is damaged"),
        (lambda file: rewritten(file, (b"</sheetData>", b"")), "is damaged"),
        (lambda file: rewritten(file, (b"<v>5</v>", b"<v>five</v>")), "is damaged"),
        (
            lambda f: rewritten(f, (b"<worksheet", b'<!DOCTYPE w [<!ENTITY a "b">]><worksheet')),
            "is damaged",
        ),
        (lambda _: File("runs.xls", b"\xd0\xcf\x11\xe0\xa1\xb1"), "is an .xls workbook or has a"),
        (lambda _: workbook(Runs=[]), "is empty"),
    ],
)
def test_a_file_that_is_no_readable_workbook_is_refused_in_plain_words(spoil, message):
    with pytest.raises(BadFile, match=message):
        read(spoil(workbook(Runs=[HEADER, ["a", 5]])))


@pytest.mark.parametrize(
    ("limit", "swelling"),
    [
        ("MAX_UNPACKED_BYTES", (b"</sheetData>", b" " * 50_000 + b"</sheetData>")),
        ("MAX_CELLS", (b'r="B2"', b'r="XFD900000"')),
    ],
)
def test_a_small_workbook_that_swells_is_refused_at_a_limit(monkeypatch, limit, swelling):
    monkeypatch.setattr(reader, limit, 50_000)
    file = workbook(Runs=[HEADER, ["a", 5]])
    assert read(file) == [("a", 5, None)]
    with pytest.raises(BadFile, match="limit of 50,000"):
        read(rewritten(file, swelling))


def shown_as(number_format, *values, heading="fat"):
    def formats(book):
        for [cell] in book["Runs"]["A2:A9"]:
            cell.number_format = number_format

    return workbook(formats, Runs=[[heading], *([value] for value in values)])


def fats(file, high, unit="", **said):
    study = Study(parameters=[{"name": "fat", "float_range": {"high": high}, "unit": unit}])
    history = read_whole(file, study, **said)
    return [part.settings["fat"] for part in history.parts], [*asked(history)]


@pytest.mark.parametrize(
    ("high", "unit", "stored", "questions"),
    [
        (0.01, "", [0, 0.0025, 0.01], []),
        (2, "", [0, 0.25, 1], []),
        (1, "%", [0, 0.25, 1], []),
        (1, "", [0, 0.25, 1], ["percent"]),
    ],
)
def test_the_studys_unit_or_bounds_settle_a_percentage_or_else_its_user_does(
    high, unit, stored, questions
):
    file = shown_as("0.00%", 0, 0.0025, 0.01)
    assert fats(file, high, unit) == (stored, questions)
    assert fats(file, high, unit, ways={"fat": "fraction"}) == ([0, 0.0025, 0.01], [])


def test_a_gauge_with_no_limits_follows_a_setting_that_is_a_fraction_and_is_asked_about_alone():
    def formats(book):
        for cell in book["Runs"][2]:
            cell.number_format = "0.00%"

    file = workbook(formats, Runs=[["fat", "weight"], [0.0025, 0.5]])
    study = Study(parameters=[{"name": "fat", "float_range": {"high": 0.01}}])
    study.objectives.add(name="weight")
    history = read_whole(file, study)
    assert (history.parts[0].measurements["weight"], asked(history)) == (0.5, {})
    assert asked(read_whole(file, STUDY)) == {"percent": ["weight"]}


@pytest.mark.parametrize("number_format", ["0.0_%", "0.0*%", '0.0"%"', r"0.0\%"])
def test_a_percent_sign_that_only_pads_or_follows_changes_no_value(number_format):
    assert fats(shown_as(number_format, 12.5), 100) == ([12.5], [])


def test_formulas_that_a_program_saved_as_zero_are_named_and_a_true_zero_is_read():
    problems = drafted(kept("unsaved-formulas.xlsx")).history.problems
    assert [problem.line for problem in problems] == [2, 3, 4, 5, 6]
    assert all(reader.UNSAVED in problem.message for problem in problems)

    def worked_out(book):
        book.calculation.fullCalcOnLoad = False

    file = workbook(worked_out, Runs=[HEADER, ["a", 5, "=B2-5"]])
    assert read(rewritten(file, (b"</f><v />", b"</f><v>0</v>"))) == [("a", 5, 0)]


def test_a_merged_value_counts_in_each_of_its_rows():
    history = drafted(kept("merged-cells.xlsx")).history
    failed = [part.source_id for part in history.parts if part.status == CANDIDATE_STATUS_FAILED]
    assert failed == ["A1", "A2"]
    assert scores(history) == [("A3", "day", 6), ("A4", "day", 8), ("A5", "night", 5)]
    file = workbook(lambda b: b["Runs"].merge_cells("C2:C3"), Runs=[HEADER, ["a", 5, 9], ["b", 6]])
    assert read(file) == [("a", 5, 9), ("b", 6, 9)]


def test_a_workbook_saved_as_strict_open_xml_is_told_so():
    usual = b"http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    strict = b"http://purl.oclc.org/ooxml/spreadsheetml/main"
    file = rewritten(workbook(Runs=[HEADER, ["a", 5]]), (usual, strict), part="xl/workbook.xml")
    with pytest.raises(BadFile, match="Strict Open XML"):
        read(file)
