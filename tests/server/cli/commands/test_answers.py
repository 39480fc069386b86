"""Judging at the terminal, telling and retracting."""

import pytest

from choicebo_server.cli.failures import Exit
from tests.support.terminal import STUDY, next_command


@pytest.fixture
def sets(moulding):
    """The labels of the open comparisons."""
    return [c["labels"] for c in moulding.json("ask moulding -n 6")["comparisons"]]


def answers(terminal):
    labels = {part["id"]: part["label"] for part in terminal.parts()}
    return [
        ([labels[id] for id in choice["chosen_ids"]], choice["status"].rpartition("_")[2].lower())
        for choice in terminal.choices()
    ]


def waiting(terminal):
    return [c["labels"] for c in terminal.json("status moulding")["open_comparisons"]]


def test_a_judge_chooses_skips_undoes_and_quits(moulding, sets):
    first, second, *rest = sets
    typed = f"u\n99\n\n{first[0]}\nU\n{first[1]}, {first[2]}\ns\nq\n"
    shown = moulding.out("judge moulding --judge 'day shift'", typed=typed)
    assert answers(moulding) == [([first[0]], "retracted"), (first[1:], "active"), ([], "skipped")]
    assert {choice["judge"] for choice in moulding.choices()} == {"day shift"}
    assert waiting(moulding) == rest
    assert f"Parts {', '.join(second)}" in shown
    assert "Nothing to undo" in shown
    assert shown.count("Type one or more of") == 2
    assert "melt_temp" not in shown


def test_a_stray_byte_is_a_typing_mistake_like_any_other(moulding, sets):
    assert "Type one or more of" in moulding.out("judge moulding", typed=b"\xff\nq\n")


def test_the_last_answer_can_be_undone_and_the_end_of_input_loses_nothing(moulding, sets):
    moulding.run("judge moulding", typed="a\n" * len(sets) + "u\n")
    assert waiting(moulding) == sets[-1:]
    moulding.run("judge moulding", typed="all\n")
    assert [chosen for chosen, status in answers(moulding) if status == "active"] == sets
    assert next_command(moulding.out("judge moulding")) == "diagnose moulding"


def test_tell_answers_the_comparison_of_those_parts_in_any_order_and_only_once(moulding, sets):
    line = f"tell moulding --shown {','.join(reversed(sets[0]))} --chosen"
    assert moulding.out(f"{line} {sets[0][0]}") == moulding.out(f"{line} {sets[0][0]}")
    assert "retract" in moulding.errors(f"{line} {sets[0][1]}", Exit.CONFLICT)[0]
    assert answers(moulding) == [(sets[0][:1], "active")]
    assert waiting(moulding) == sets[1:]


def test_tell_takes_a_set_of_the_users_own_but_skips_only_what_was_asked(moulding, sets):
    moulding.run("tell moulding --shown '1 6' --chosen 6")
    moulding.errors("tell moulding --shown 1,6 --skip", Exit.NOT_FOUND)
    moulding.run(f"tell moulding --shown {','.join(sets[0])} --skip")
    assert answers(moulding) == [(["6"], "active"), ([], "skipped")]


@pytest.mark.parametrize(
    ("options", "code", "error"),
    [
        ("--shown 1,6 --chosen 2", Exit.INVALID, "chosen: 2 "),
        ("--shown 1,1 --chosen 1", Exit.INVALID, "shown: 1 "),
        ("--shown 1,6 --chosen ''", Exit.INVALID, "chosen: "),
        ("--shown 1,7 --chosen 1", Exit.NOT_FOUND, "moulding has no part '7'"),
        ("--shown 1,2 --chosen 1 --skip", Exit.USAGE, "Give one"),
        ("--shown 1,6 --ranked 6,2", Exit.INVALID, "ranked: 2 "),
        ("--shown 1,6 --ranked 6=6", Exit.INVALID, "ranked: 6 "),
        ("--shown 1,6 --ranked ''", Exit.INVALID, "ranked: "),
        ("--shown 1,6 --ranked 6=", Exit.NOT_FOUND, "moulding has no part ''"),
    ],
)
def test_a_refused_answer_speaks_of_labels(moulding, sets, options, code, error):
    assert moulding.errors(f"tell moulding {options}", code)[0].startswith(f"Error: {error}")
    assert moulding.choices() == []


def test_a_choice_is_retracted_by_the_start_of_its_id_or_as_a_judges_last(moulding, sets):
    for judge, chosen in (("judge-a", 1), ("judge-b", 6), ("judge-c", 1)):
        moulding.run(f"tell moulding --shown 1,6 --chosen {chosen} --judge {judge}")
    short_id = moulding.out("choices moulding").splitlines()[2].split()[0]
    assert "3 ids" in moulding.errors(f"retract moulding {short_id[0]}", Exit.INVALID)[0]
    moulding.errors("retract moulding zzz", Exit.NOT_FOUND)
    assert "judge-a chose 1 from 1 6" in moulding.out(f"retract moulding {short_id.upper()}")
    assert "judge-b" in moulding.out("retract moulding --last --judge judge-b")
    assert "judge-c" in moulding.out("retract moulding --last")
    moulding.errors("retract moulding --last", Exit.NOT_FOUND)
    assert {status for _, status in answers(moulding)} == {"retracted"}


@pytest.mark.parametrize("typed", ["6,1=2", "'6 > 1 = 2'", "' 6; 1 =2 '"])
def test_a_ranking_is_told_as_people_type_it(moulding, sets, typed):
    assert "ranked 6 > 1 = 2 of 1 2 6" in moulding.out(
        f"tell moulding --shown 1,2,6 --ranked {typed}"
    )
    assert "6 > 1 = 2" in moulding.out("choices moulding")


def test_a_judge_ranks_with_ties_and_can_say_that_none_will_do(terminal):
    terminal.create(STUDY + 'aim = "one"')
    terminal.run("add moulding --reference melt_temp=220 cooling=10 resin=abs")
    sets = [c["labels"] for c in terminal.json("ask moulding -n 6")["comparisons"]]
    (a, b, c), second = sets[:2]
    typed = f"n\nu\nn 99\nn {c}\nn{c}\n{a} {a}\n{b} {c}={a}\n{second[1]}\nq\n"
    shown = terminal.out("judge moulding", typed=typed)
    labels = {part["id"]: part["label"] for part in terminal.parts()}
    rankings = [
        [{*map(labels.get, tier["ids"])} for tier in c["ranked"]] for c in terminal.choices()
    ]
    assert rankings == [[{b}, {c, a}], [{second[1]}]]
    marks = terminal.json("marks moulding --only active")["marks"]
    assert [(labels[mark["candidate_id"]], mark["acceptable"]) for mark in marks] == [(c, False)]
    assert len(terminal.json("marks moulding --only retracted")["marks"]) == 3
    assert shown.count("best first") == 1
    assert not any(word in shown for word in ("melt_temp", "reference", "today"))


def test_marks_are_given_listed_and_retracted(moulding, sets):
    assert "no marks" in moulding.out("marks moulding")
    assert "marked part 2: unacceptable" in moulding.out("mark moulding 1,2 --unacceptable")
    moulding.run("tell moulding --shown 1,6 --chosen 6")
    moulding.run("mark moulding 6 --score 7,5 --judge late")
    assert "late marked part 6: score 7.5" in moulding.out("retract moulding --last")
    first = moulding.out("marks moulding").splitlines()[2].split()[0]
    moulding.run(f"retract moulding {first}")
    rows = [line.split()[1:] for line in moulding.out("marks moulding").splitlines()[2:]]
    assert rows == [
        ["1", "unacceptable", "retracted"],
        ["2", "unacceptable", "active"],
        ["6", "7.5", "late", "retracted"],
    ]


@pytest.mark.parametrize(
    ("options", "code", "error"),
    [
        ("1", Exit.USAGE, "Give --acceptable"),
        ("'' --acceptable", Exit.USAGE, "Name at least one part"),
        ("1 --score 10", Exit.INVALID, "score: "),
        ("1 --score nan", Exit.INVALID, "score: 'nan'"),
        ("1,7 --acceptable", Exit.NOT_FOUND, "moulding has no part '7'"),
    ],
)
def test_a_bad_mark_is_refused_whole(moulding, sets, options, code, error):
    assert moulding.errors(f"mark moulding {options}", code)[0].startswith(f"Error: {error}")
    assert moulding.json("marks moulding") == {"marks": []}
