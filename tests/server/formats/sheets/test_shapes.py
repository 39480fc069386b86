"""The shapes of table that labs use, each drafted and then imported by its layout."""

import pytest

from tests.support.sheets import asked, drafted, read, scores, sheet, workbook

RECIPES = [["Sample", "Sugar (g)", "Oven"], ["S1", 20, 170], ["S2", 25, 180], ["S3", 30, 175]]


def both_ways(file, **said):
    """The draft, once an import by its layout has given the same with no question."""
    draft = drafted(file, **said)
    first, again = draft.history, read(file, draft.study)
    assert (first.problems, again.problems, asked(again)) == ([], [], {})
    assert (again.parts, again.marks, again.choices) == (first.parts, first.marks, first.choices)
    return draft


def shapes(draft):
    return [table.shape for table in draft.study.layout.tables]


@pytest.mark.parametrize("sample", [False, True])
def test_a_row_for_each_tasting_gives_a_part_for_each_recipe(sample):
    rows = [
        f"{person},{f'{300 + n},' * sample}{20 + n},{170 + n % 3},{1 + (person + n) % 9},n{person}"
        for person in range(107)
        for n in range(10)
    ]
    header = f"Consumer,{'Sample,' * sample}Sugar,Oven,Liking,Comments"
    draft = both_ways(sheet("\n".join([header, *rows])))
    history = draft.history
    assert (shapes(draft), len(history.parts), len(history.marks)) == (["tastings"], 10, 1070)
    sugar = {part.source_id: part.settings["sugar"] for part in history.parts}
    assert all(m.score == 1 + (int(m.judge) + sugar[m.candidate] - 20) % 9 for m in history.marks)
    assert history.marks[-1].note == "n106"


def test_a_recipe_that_every_judge_meets_twice_is_two_parts():
    file = sheet("Taster,oven,Score\nAnn,170,5\nAnn,170,6\nBen,170,7\nBen,170,8\n")
    history = both_ways(file).history
    first, second = (part.source_id for part in history.parts)
    assert [mark.candidate for mark in history.marks] == [first, second, first, second]


def test_tastings_that_name_no_judge_are_asked_about():
    file = sheet("oven,Score\n" + "170,5\n180,6\n" * 4)
    history = both_ways(file).history
    assert (len(history.parts), len(history.marks), "tastings" in asked(history)) == (2, 8, True)
    assert len(both_ways(file, shape="runs").history.parts) == 8


def test_beside_a_column_of_judges_only_one_column_is_the_liking():
    file = sheet("Taster,oven,Colour score,Overall liking\nAnn,170,2,7\nBen,170,3,8\n")
    history = both_ways(file).history
    assert [mark.score for mark in history.marks] == [7, 8]
    assert asked(history)["left_out"] == ["Colour score"]


def test_a_row_for_each_person_with_no_recipes_compares_its_samples():
    draft = both_ways(sheet("Person,Gala,Fuji,Cox\nAnn,7,5,\nBen,6,8,2\n"))
    assert shapes(draft) == ["people"]
    assert [part.settings["sample"] for part in draft.history.parts] == ["Cox", "Fuji", "Gala"]
    assert scores(draft.history)[1:3] == [("Fuji", "Ann", 5), ("Gala", "Ben", 6)]


def test_the_people_may_stand_in_any_column():
    assert shapes(both_ways(sheet("Gala,Fuji,Taster\n7,5,Ann\n6,8,Ben\n"))) == ["people"]


def test_a_sheet_that_was_left_out_at_first_stays_out_unless_it_is_named():
    file = workbook(Recipes=RECIPES, Scores=[["Sample", "Score"], ["S1", 7]])
    study = drafted(file, sheets=("Recipes",)).study
    assert (read(file, study).marks, len(read(file, study).notices)) == ([], 1)
    assert len(read(file, study, sheets=("Recipes", "Scores")).marks) == 1


def test_ranks_in_a_column_for_each_sample_are_not_taken_for_scores_unasked():
    history = both_ways(sheet("Person,Gala,Fuji,Cox\nAnn,1,3,2\nBen,2,3,1\n")).history
    assert asked(history)["lowest-best"] == ["Gala", "Fuji", "Cox"]
    assert max(history.marks[:3], key=lambda mark: mark.score).candidate == "Gala"
    tied = both_ways(sheet("Person,Gala,Fuji,Cox\nAnn,1,3,2\nBen,2,3,1\nCy,1,2,2\n")).history
    assert asked(tied)["lowest-best"] == ["Gala", "Fuji", "Cox"]


@pytest.mark.parametrize(
    "text",
    [
        "id,variety_a,variety_b,variety_c,overall_best,overall_worst\n1,Rio,Sol,Mar,C,A\n",
        "id,package_item_A,package_item_B,package_item_C,overall_pos,overall_neg\n1,Rio,Sol,Mar,c,a\n",
        "Farmer,Item 1,Item 2,Item 3,Best,Worst\nAnn,Rio,Sol,Mar,mar,Rio\n",
        "Worst,Item C,Item B,Item A,Best\nA,Mar,Sol,Rio,C\n",
        "Person,Item1,Item2,Item3,Best,Worst\nAnn,Rio,Sol,Mar,3,1\n",
    ],
)
def test_the_best_and_the_worst_of_three_are_a_ranking(text):
    draft = both_ways(sheet(text))
    [choice] = draft.history.choices
    assert [tier.ids for tier in choice.ranked] == [["Mar"], ["Sol"], ["Rio"]]
    assert (shapes(draft), asked(draft.history)) == (["best-worst"], {})


def test_scores_beside_a_ranking_are_not_dropped_unasked():
    history = drafted(sheet("item a,item b,item c,best,worst,score\nRio,Sol,Mar,A,B,7\n")).history
    assert asked(history) == {"left_out": ["score"]}


def test_a_set_with_no_answer_is_passed_over_and_one_that_contradicts_itself_is_bad():
    rows = "Rio,Sol,Mar,Not observed,\nRio,Sol,Mar,B,\nRio,Sol,Mar,A,A\nRio,Sol,Mar,,A\n"
    history = drafted(sheet(f"item a,item b,item c,best,worst\n{rows}")).history
    assert [[tier.ids for tier in choice.ranked] for choice in history.choices] == [[["Sol"]]]
    assert ([n.line for n in history.notices], [p.line for p in history.problems]) == ([2], [4, 5])


@pytest.mark.parametrize(
    ("rows", "shape"),
    [
        (
            [["Taster", "Sample", "Score"], ["Ann", "S1", 7], ["Ann", "s2", 5], ["Ben", "S1", 6]],
            "marks",
        ),
        ([["Name", "S1", "Sample S2", "S3"], ["Ann", 7, 5], ["Ben", 6]], "people"),
        ([["Sample", "Ann", "Ben"], ["S1", 7, 6], ["S2", 5]], "marks"),
    ],
)
@pytest.mark.parametrize("recipes_first", [True, False])
def test_recipes_on_one_sheet_take_their_scores_from_another(rows, shape, recipes_first):
    sheets = [("One", RECIPES), ("Two", rows)][:: 1 if recipes_first else -1]
    draft = both_ways(workbook(Cover=[["Spring trials"]], **dict(sheets)))
    assert shapes(draft) == ["runs", shape]
    assert sorted(scores(draft.history)) == [("S1", "Ann", 7), ("S1", "Ben", 6), ("S2", "Ann", 5)]
    assert [p.name for p in draft.study.parameters] == ["sugar", "oven"]


def test_a_score_of_a_sample_that_has_no_recipe_is_a_bad_line_of_its_sheet():
    file = workbook(Recipes=RECIPES, Scores=[["Sample", "Score"], ["S1", 7], ["S9", 5]])
    [problem] = drafted(file).history.problems
    assert (problem.file, problem.line) == ("runs.xlsx, sheet Scores", 3)
