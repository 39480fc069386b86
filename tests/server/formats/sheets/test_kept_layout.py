"""The study keeps how its sheet was read, and later imports follow that."""

from pathlib import Path

import pytest

from choicebo.v1.study_pb2 import Study
from choicebo_server.cli.failures import Exit
from choicebo_server.formats.files import BadFile
from tests.support.sheets import asked, drafted, kept, read, scores, sheet, workbook
from tests.support.terminal import STUDY, write

JAM = [["Batch", "Pectin (%)", "Mia", "Tom"], ["B1", 0.5, 3, 2], ["B2", 0.8, 4, 4], ["B3", 1, 5, 1]]
OVEN = Study(parameters=[{"name": "oven", "float_range": {"low": 150, "high": 210}}])
IMPORT = "import moulding --candidates runs.csv"


def test_a_grown_workbook_is_read_as_it_was_the_first_time(terminal):
    write("jam.xlsx", workbook(Jam=JAM).data)
    terminal.run("init --from jam.xlsx --yes")
    terminal.run("create")
    terminal.run("import jam --candidates jam.xlsx")
    write("jam.xlsx", workbook(Jam=[*JAM, ["B4", 0.6, 1, 2], ["B5", 0.7, 2]]).data)
    added = terminal.json("import jam --candidates jam.xlsx")
    assert (added["added_candidates"], added["added_marks"]) == (2, 3)


@pytest.mark.parametrize(
    ("heading", "code"), [("Eve", "new"), ("Score (Eve)", "new"), ("pH x", "left_out")]
)
def test_a_new_column_is_asked_about(heading, code):
    study = drafted(workbook(Jam=JAM)).study
    cells = [heading, *([3.1, 3.2, 3.3] if code == "left_out" else [1, 2, 3])]
    grown = workbook(Jam=[[*row, cell] for row, cell in zip(JAM, cells, strict=True)])
    assert asked(read(grown, study)) == {code: [heading]}
    history = read(grown, study, columns={heading: "ignore"})
    study.layout.CopyFrom(history.request(study).layout)
    assert (asked(read(grown, study)), len(study.layout.tables)) == ({}, 1)


def test_a_shorter_sheet_in_between_costs_the_first_nothing_of_its_layout():
    study = drafted(workbook(Jam=JAM)).study
    short = read(sheet("Batch,Pectin (%),Mia\nB4,0.7,2\n"), study)
    study.layout.CopyFrom(short.request(study).layout)
    again = read(workbook(Jam=JAM), study)
    assert (scores(short), len(again.marks), asked(again)) == ([("B4", "Mia", 2)], 6, {})


def test_rows_are_passed_over_by_what_they_say_so_a_run_that_takes_their_line_comes_in():
    head = "id,oven\nTYPE,DATA\nC1,180\nC2,200\n"
    study = drafted(sheet(f"{head}Average,190\n"), skipped=(range(2, 3), range(5, 6))).study
    history = read(sheet(f"{head}C3,170\nAverage,183\n"), study)
    assert ([part.source_id for part in history.parts], history.problems) == (
        ["C1", "C2", "C3"],
        [],
    )


def test_scores_are_turned_on_the_scale_of_their_first_import_even_if_it_is_widened_later():
    file = kept("lowest-is-best.csv")
    study = drafted(file).study
    study.scale.high = 6
    first = read(file, study)
    study.layout.CopyFrom(first.request(study).layout)
    study.scale.high = 9
    assert [mark.score for mark in first.marks] == [4, 5, 6, 2, 3]
    assert read(file, study).marks == first.marks


def test_a_setting_that_the_sheet_lacks_is_filled_until_it_has_a_column(moulding):
    write("runs.csv", "id;melt_temp;cooling\na;220,5;10\n")
    assert "--fill resin=VALUE" in moulding.errors(IMPORT, Exit.INVALID)[0]
    moulding.run(f"{IMPORT} --fill resin=pla")
    write("runs.csv", "id;melt_temp;cooling\nb;230;10\n")
    moulding.run(IMPORT)
    write("runs.csv", "id;melt_temp;cooling;resin\nc;240;10;abs\n")
    moulding.run(IMPORT)
    assert [part["settings"]["resin"] for part in moulding.parts()] == ["pla", "pla", "abs"]


def test_the_layout_travels_in_the_study_file(moulding):
    write("runs.csv", 'Key,melt_temp,cooling,"It\'s ""odd""",Rank\nx,y\na,220,10,b,2\n')
    said = "--column Key=id --skip-lines 2 --fill resin=abs --missing none --not-run '' --yes"
    moulding.run(f"{IMPORT} {said}")
    moulding.run("export moulding out")
    moulding.run("create out/study.toml --study copy")
    layouts = [moulding.json(f"status {name}")["study"]["layout"] for name in ("moulding", "copy")]
    assert layouts[0] == layouts[1]
    assert moulding.json("import copy --candidates runs.csv")["added_marks"] == 1


@pytest.mark.parametrize(("own", "heading"), [("MW", "mW"), ("mPa", "MPa"), ("MW", "kW")])
def test_a_heading_in_another_unit_is_refused(own, heading):
    study = Study(parameters=[{"name": "power", "float_range": {"high": 9}, "unit": own}])
    with pytest.raises(BadFile, match=f"is in {heading} here"):
        read(sheet(f"power ({heading})\n5\n"), study)
    assert read(sheet(f"power\n5 {heading}\n"), study).problems


def test_a_study_cannot_learn_from_a_gauge_in_other_units(moulding):
    write("new.toml", "learn_from = ['moulding']" + STUDY.replace('unit = "s"', 'unit = "min"'))
    assert "cycle_time" in moulding.errors("create new.toml --study new", Exit.INVALID)[0]


def test_the_export_of_a_study_whose_earlier_study_was_deleted_creates_it(moulding):
    moulding.create(options="--study other")
    moulding.create(f"learn_from = ['moulding', 'other']{STUDY}", "--study new")
    moulding.run("delete moulding --yes")
    moulding.run("export new out")
    assert moulding.json("create out/study.toml --study copy")["study"]["learn_from"] == ["other"]


def batches(text, **said):
    history = read(sheet(text), OVEN, **said)
    assert history.problems == []
    return [(part.settings["oven"], part.batch) for part in history.parts], [*asked(history)]


@pytest.mark.parametrize("heading", ["Date", "Day", "Batch", "Bake date"])
@pytest.mark.parametrize(
    ("later", "earlier", "again"),
    [
        ("2026-03-14", "2026-03-02", "2026-03-14T09:30:00"),
        ("14/03/2026", "02/03/2026", "14/3/26"),
        ("3/14/2026", "3/2/2026", "03/14/2026 9:30 AM"),
        ("14.03.2026", "2.3.2026", "14. 3. 2026"),
        ("14 March 2026", "2-Mar-26", "Sat, Mar 14th 2026"),
        ("46095", "46083", "46095.4"),
        ("2026/3/14", "20260302", "2026年3月14日"),
    ],
)
def test_dates_in_any_spelling_name_the_same_batches_the_oldest_first(
    heading, later, earlier, again
):
    text = f"id;{heading};oven\na;{later};170\nb;{earlier};180\nc;{again};190\n"
    assert batches(text) == ([(180, "2026-03-02"), (170, "2026-03-14"), (190, "2026-03-14")], [])


def test_dates_whose_order_depends_on_the_reading_are_asked_about():
    text = "Date,oven\n03/04/2026,170\n04/03/2026,180\n"
    assert batches(text)[1] == ["day-first"]
    stated = batches(text, ways={"Date": "month-first"})
    assert stated == ([(170, "2026-03-04"), (180, "2026-04-03")], [])
    alike = batches("Date,oven\n03/02/2026,170\n03/04/2026,180\n")
    assert alike == ([(170, "2026-03-02"), (180, "2026-03-04")], [])


def test_a_batch_that_is_no_date_keeps_its_name_and_its_place():
    text = "Day,oven\nTue,170\nMon,180\ntue,190\n"
    assert batches(text) == ([(170, "Tue"), (180, "Mon"), (190, "Tue")], [])


def test_a_repeat_on_another_day_is_another_part_and_an_export_carries_the_batches(moulding):
    for day in ("2026-03-02", "2026-03-09", "2026-03-09"):
        write("runs.csv", f"Date,melt_temp,cooling,resin\n{day},220,10,abs\n")
        moulding.run(IMPORT)
    moulding.run("add moulding melt_temp=230 cooling=10 resin=abs")
    moulding.run("export moulding out")
    moulding.run("create out/study.toml --study copy")
    moulding.run("import copy --candidates out/candidates.csv")
    assert [part["batch"] for part in moulding.parts("copy")] == ["2026-03-02", "2026-03-09", ""]


def test_the_study_file_takes_scrap_a_margin_and_a_target(terminal):
    text = STUDY.replace('goal = "minimize"', "target = 0\nat_most = 2")
    terminal.create(f"{text}max_scrap = 0.05\nmargin = 0.45")
    terminal.run("export moulding out")
    study = terminal.json("create out/study.toml --study copy")["study"]
    assert (study["options"]["max_scrap"], study["options"]["margin"]) == (0.05, 0.45)
    assert study["objectives"][0]["target"] == 0
    assert "target = 0" in Path("out/study.toml").read_text(encoding="utf-8")
