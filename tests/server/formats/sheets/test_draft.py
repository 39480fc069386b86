import pytest

from choicebo_server.formats.files import BadFile
from choicebo_server.formats.wording import constraints, terms
from tests.support.sheets import (
    asked,
    blends,
    drafted,
    formulations,
    kept,
    read,
    roles,
    scores,
    sheet,
    workbook,
)


def test_a_sheet_of_scored_runs_drafts_its_mixture_and_its_scale():
    draft = drafted(kept("scored-runs.csv"))
    assert terms(draft.study) == [
        ("flour", "setting", "50 to 62 in steps of 1", "%"),
        ("sugar", "setting", "18 to 28 in steps of 1", "%"),
        ("butter", "setting", "16 to 28 in steps of 1", "%"),
        ("oven", "setting", "170 to 190 in steps of 1", "C"),
    ]
    assert constraints(draft.study) == ["flour + sugar + butter equals 100"]
    assert (draft.study.name, draft.study.options.aim) == ("scored-runs", "one")
    assert (draft.study.scale.low, draft.study.scale.high) == (1, 5)
    assert roles(draft.history) == ["id", *["setting"] * 4, "score", "acceptable", "note"]
    assert (len(draft.history.parts), len(draft.history.marks)) == (5, 4)
    assert not draft.history.problems


def test_who_made_a_part_is_no_setting():
    draft = drafted(sheet("Operator,gap\nday,1\nnight,2\nday,3\nnight,4\n"))
    assert [parameter.name for parameter in draft.study.parameters] == ["gap"]
    assert asked(draft.history) == {"left_out": ["Operator"]}


@pytest.mark.parametrize(
    "file",
    [
        sheet("gap,speed\n2mm,1.5\n3 mm,2.25\n10mm,3\n"),
        sheet("Trials, week 3\n\ngap;speed\n2mm;1,5\n3mm;2,25\n10mm;3\n"),
        sheet("gap (mm),speed\nmm,\n2,1.5\n3,2.25\n10,3\n"),
        sheet(",Gap (mm),speed\n0,2,1.5\n1,3,2.25\n2,10,3\n"),
        workbook(Runs=[["Trials"], ["Gap [mm]", "Speed"], [2, 1.5], [3, 2.25], [10, 3]]),
    ],
)
def test_a_header_needs_no_known_name_and_numbers_may_carry_a_unit(file):
    assert terms(drafted(file).study) == [
        ("gap", "setting", "2 to 10 in steps of 1", "mm"),
        ("speed", "setting", "1.5 to 3 in steps of 0.01", ""),
    ]


def test_each_column_takes_the_role_that_it_is_given_and_an_import_reads_it_alike():
    file = sheet(
        "Key,Nozzle,Tool,Lot,Score,Ann,Ben,Notes,Shift\n"
        "a,0.4,1,x,85,70,5,dry,day\nb,1,2,y,,3,,,day\nc,0.25,1,x,90,,,,night\n"
    )
    columns = {"key": "id", "Nozzle": "levels", "Tool": "category", "Lot": "context"}
    columns |= {
        "Score": "maximize",
        "Ann": "score",
        "Ben": "score",
        "Notes": "ignore",
        "*": "ignore",
    }
    draft = drafted(file, columns=columns)
    assert [term[:3] for term in terms(draft.study)] == [
        ("nozzle", "setting", "0.25, 0.4, 1"),
        ("tool", "setting", "1, 2"),
        ("lot", "context", "x, y"),
        ("score", "gauge", "higher is better"),
    ]
    assert draft.study.parameters[0].HasField("levels")
    assert (draft.study.scale.low, draft.study.scale.high) == (0, 100)
    assert [mark.judge for mark in draft.history.marks] == ["Ann", "Ben", "Ann"]
    again = read(file, draft.study)
    assert (again.parts, again.marks, asked(again)) == (
        draft.history.parts,
        draft.history.marks,
        {},
    )
    assert not again.request(draft.study).HasField("layout")


def test_headings_that_differ_only_in_brackets_keep_them():
    draft = drafted(sheet("Zone (1),Zone (2)\n1,3\n2,5\n"))
    assert [(p.name, p.unit) for p in draft.study.parameters] == [
        ("Zone (1)", ""),
        ("Zone (2)", ""),
    ]


def test_rows_not_yet_run_widen_the_ranges_and_make_a_catalogue():
    rows = "L1,0.1,46\nL1,0.05,12\nL2,0.1,PENDING\nL2,0.033,PENDING\nL2,0.033,PENDING\n"
    file = sheet(f"Ligand,Molarity,Yield\n{rows}")
    assert asked(drafted(file).history) == {"left_out": ["Yield"]}
    draft = drafted(file, columns={"Yield": "maximize"}, not_run="PENDING")
    assert [term.values for term in terms(draft.study)[:2]] == ["L1, L2", "0.033 to 0.1"]
    assert [part.measurements["yield"] for part in draft.history.parts] == [46, 12]
    assert draft.catalogue.columns["molarity"].numbers == [0.1, 0.05, 0.1, 0.033]


def test_a_category_takes_its_commonest_spelling_and_lookalikes_are_pointed_out():
    draft = drafted(sheet("fat,t\nOIL,1\noil,2\noil,3\noil.,4\n"))
    assert draft.study.parameters[0].categories.values == ["oil", "oil."]
    assert [notice.message for notice in draft.history.notices] == [
        "fat: 'oil' and 'oil.' are two categories"
    ]


def test_a_row_of_averages_is_no_category():
    [problem] = drafted(sheet("resin,t\nabs,1\npla,2\nabs,3\nAverage,2\n")).history.problems
    assert (problem.line, problem.code) == (5, "summary")


def test_a_bad_line_is_named_and_shapes_nothing():
    draft = drafted(sheet('resin,t\nDATA,DATA\nabs,1\npla,2\nabs,3\n"""",90\n'))
    assert [problem.line for problem in draft.history.problems] == [2, 6]
    assert [term.values for term in terms(draft.study)] == ["abs, pla", "1 to 3 in steps of 1"]


@pytest.mark.parametrize(
    ("text", "columns", "message"),
    [
        ("1,2\n3,4\n", {}, "no header"),
        ("x,y\n", {}, "no row follows the header"),
        ("id,note\na,dry\n", {}, "needs 1 to 64 columns of settings"),
        ("x,y\n1,2\n", {"x": "dial"}, "cannot be 'dial': use one of setting, levels"),
        ("x,y\n1,2\n", {"z": "id"}, "has no column 'z'"),
        ("x\n" + "".join(f"v{n}\n" for n in range(101)), {"x": "category"}, "101 different texts"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_sheet_that_gives_no_study_says_why(text, columns, message):
    with pytest.raises(BadFile, match=message):
        drafted(sheet(text), columns=columns)


PANEL = "Oven,Gloss,Score Ann,Ben's score,Cho (1-9)\n170,80,7,6,5\n180,n/a,5,5,4\n190,70,3,4,4\n"


def test_a_column_that_looks_like_a_result_is_read_as_one_and_asked_about_unless_it_says_so():
    history = drafted(sheet(PANEL)).history
    assert roles(history) == ["setting", "maximize", "score", "score", "score"]
    assert asked(history) == {"maximize": ["Gloss"], "scores": ["Cho (1-9)"]}
    assert {mark.judge for mark in history.marks} == {"Ann", "Ben", "Cho"}
    assert asked(drafted(sheet(PANEL), columns={"Gloss": "minimize", "Cho": "score"}).history) == {}


def test_passes_and_fails_are_verdicts_but_not_a_setting_of_yes_or_no():
    history = drafted(sheet("Oven,Primer,Look\n170,yes,pass\n180,no,Fail\n190,no,pass\n")).history
    assert roles(history) == ["setting", "setting", "acceptable"]
    assert asked(history) == {"verdicts": ["Look"]}


def scale_of(draft):
    return draft.study.scale.low, draft.study.scale.high


def test_tasters_headed_by_numbers_are_judges_and_a_sum_that_is_off_by_rounding_is_a_mixture():
    draft = drafted(blends())
    assert [p.name for p in draft.study.parameters] == ["orange", "banana", "mango"]
    assert constraints(draft.study) == ["orange + banana + mango equals 3.9"]
    assert (len(draft.history.parts), len(draft.history.marks), scale_of(draft)) == (8, 96, (0, 10))
    assert scores(draft.history)[:2] == [("1", "1", 5), ("1", "2", 7)]
    assert asked(draft.history) == {"scale": ["0 to 10"]}


def test_columns_whose_sum_is_only_roughly_the_same_are_no_mixture():
    rows = "".join(f"{1000 + n},{5 - n}\n" for n in range(4))
    assert not drafted(sheet(f"a,b\n{rows}1001,5\n")).study.constraints


@pytest.mark.parametrize(
    "recipe", [{}, {"Pectin": "setting", "Boil time": "setting", "Fruit": "setting"}]
)
def test_the_star_makes_each_other_column_a_judges_scores(recipe):
    history = drafted(kept("tasters-by-name.csv"), columns={**recipe, "*": "score"}).history
    assert roles(history) == ["id", *["setting"] * 3, "score", "score", "note"]
    assert (len(history.marks), [*asked(history)]) == (13, ["scale"])


def test_tasters_by_name_and_their_scale_are_asked_about():
    draft = drafted(kept("tasters-by-name.csv"))
    assert asked(draft.history) == {"scale": ["1 to 5"], "scores": ["Mia", "Tom"]}
    assert [p.name for p in draft.study.parameters] == ["pectin", "boil_time", "fruit"]
    draft = drafted(sheet("oven,Panel A (/10),Panel B (/10)\n170,7,8\n180,5,4\n"))
    assert (scale_of(draft), asked(draft.history)) == ((0, 10), {})
    assert {mark.judge for mark in draft.history.marks} == {"Panel A", "Panel B"}


def test_two_headings_that_differ_only_in_brackets_are_two_judges():
    history = drafted(sheet("id,oven,Taster (A),Taster (B)\na,170,7,8\n")).history
    assert scores(history) == [("a", "Taster A", 7), ("a", "Taster B", 8)]


def test_a_heading_that_says_that_the_lowest_is_best_is_read():
    draft = drafted(kept("lowest-is-best.csv"))
    assert [(part, score) for part, _, score in scores(draft.history)] == [
        ("B1", 3),
        ("B2", 4),
        ("B3", 5),
        ("B4", 1),
        ("B5", 2),
    ]


@pytest.mark.parametrize(
    ("heading", "stored", "question"),
    [
        ("Score (lower is better)", [5, 1], None),
        ("Score (5 = worst)", [5, 1], None),
        ("Score (5 = best)", [1, 5], None),
        ("Liking (1 = dislike, 5 = like)", [1, 5], None),
        ("Rank", [5, 1], "lowest-best"),
        ("Score 1 Likert", [1, 5], None),
        ("Score (poor=1 excellent=5)", [1, 5], "highest-best"),
        ("Score (best=1 worst=5)", [5, 1], "lowest-best"),
        ("Score (1 = sehr gut)", [1, 5], "highest-best"),
    ],
)
def test_the_direction_of_scores_is_read_or_asked(heading, stored, question):
    file = sheet(f'oven,"{heading}"\n170,1\n180,5\n')
    history = drafted(file).history
    assert [mark.score for mark in history.marks] == stored
    assert {*asked(history)} == {"scale", question} - {None}
    history = drafted(file, ways={heading: "highest-best"}).history
    assert ([mark.score for mark in history.marks], [*asked(history)]) == ([1, 5], ["scale"])


@pytest.mark.parametrize("columns", [{}, {"grade": "category"}])
def test_categories_that_are_one_number_stay_two(columns):
    draft = drafted(sheet("grade,t\n1.1,5\n1.10,6\n1.2,7\n"), columns=columns)
    assert draft.study.parameters[0].categories.values == ["1.1", "1.10", "1.2"]
    assert [part.settings["grade"] for part in draft.history.parts] == ["1.1", "1.10", "1.2"]
    assert asked(draft.history) == ({} if columns else {"names": ["grade"]})


def test_a_labs_workbook_gives_gauges_under_results_and_asks_before_it_leaves_a_column_out():
    draft = drafted(formulations())
    assert [(term.name, term.kind, term.unit) for term in terms(draft.study)] == [
        ("lipid", "setting", ""),
        ("solid", "setting", "µg/well"),
        ("liquid", "setting", "µg/well"),
        ("surfactant_input", "setting", "%"),
        ("drug_loading", "gauge", "%"),
        ("diameter", "gauge", "nm"),
    ]
    assert constraints(draft.study) == ["solid + liquid equals 120"]
    assert asked(draft.history) == {
        "constant": ["Drug"],
        "mirror": ["Lipid_SMILES"],
        "maximize": ["Drug_loading"],
        "minimize": ["Diameter_(nm)"],
    }
    fractions = drafted(formulations(), ways={"Surfactant_input": "fraction"})
    assert terms(fractions.study)[3][2:] == ("0 to 0.01", "")
