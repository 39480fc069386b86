"""The blind test through the service's calls, with the real engine."""

from collections import Counter
from itertools import combinations, pairwise

import pytest

from choicebo.v1.candidate_pb2 import CANDIDATE_ROLE_CHALLENGER as CHALLENGER
from choicebo.v1.choice_pb2 import QUESTION_RANK
from choicebo.v1.insight_pb2 import CONCLUSION_STATUS_CONFIRMED as CONFIRMED
from choicebo.v1.insight_pb2 import CONCLUSION_STATUS_NO_BETTER as NO_BETTER
from choicebo.v1.insight_pb2 import CONCLUSION_STATUS_PROVISIONAL as PROVISIONAL
from choicebo.v1.insight_pb2 import CONCLUSION_STATUS_UNPROVEN as UNPROVEN
from choicebo_server.service import Call
from tests.support.pairs import StoredPair, pairs_in, tally_of
from tests.support.replica import ABANDONED, ANSWERED, DISCARDED, FAILED, MADE, OPEN, X

LOT = {"name": "lot", "categories": {"values": ["a", "b"]}, "context": True}
COST = {"name": "cost", "goal": "GOAL_MINIMIZE", "formula": "x"}
ROUNDS = 3  # of fresh parts, so that no recipe's place can be put down to one part's luck


def searched(replica, *, today=1, orders=None, context=(), options=(), **fields):
    """A study in which each judge has often ranked the same recipes, the best first."""
    orders = orders or {"day": (7, 9, 4, today)}
    reference = {"settings": {"x": today, **dict(context)}}
    replica.create(options={"aim": "one", **dict(options)}, reference=reference, **fields)
    recipes = sorted(next(iter(orders.values())))
    new = [{"settings": {"x": x, **dict(context)}} for x in recipes]
    for _ in range(ROUNDS):
        added = (part.id for part in replica.add_candidates(candidates=new).candidates)
        ids = dict(zip(recipes, added, strict=True))
        for judge, order in orders.items():
            for better, worse in combinations(order, 2):
                replica.rank([ids[worse], ids[better]], [ids[better]], judge=judge)


def confirm(replica, count=None, **fields):
    return pairs_in(replica, replica.ask(confirm=True, count=count, **fields))


def end_of(replica, **fields):
    return replica.conclude(**fields).conclusion


def test_straight_wins_confirm_the_very_recipe_that_was_concluded(replica):
    searched(replica)
    before = end_of(replica)
    assert 8 <= before.advice.likely_panel_pairs <= before.advice.likely_pairs
    for count in (5, 3, 0):
        asked = replica.ask(confirm=True)
        assert [each.question for each in asked.comparisons] == [QUESTION_RANK] * count
        for part in asked.candidates:
            ours = part.role == CHALLENGER
            assert part.settings == (before if ours else before.reference).settings
        for pair in pairs_in(replica, asked):
            pair.judge(1)
    after = end_of(replica)
    assert (after.status, after.settings, after.parts) == (
        CONFIRMED,
        before.settings,
        before.parts + 16,
    )
    assert not confirm(replica, 3)


def test_after_a_failed_test_the_conclusion_is_todays_recipe(replica):
    searched(replica)
    tested = end_of(replica).settings
    for pair in confirm(replica):
        pair.judge(0)
    end = end_of(replica)
    assert (end.status, end.is_reference, end.settings["x"]) == (NO_BETTER, True, 1)
    assert (end.confirmation.settings, end.confirmation.losses) == (tested, 5)
    assert not confirm(replica, 3)
    assert not replica.diagnose().diagnosis.doubts


def test_a_test_that_runs_out_goes_on_only_for_a_count(replica):
    searched(replica)
    for k, pair in enumerate(confirm(replica, 40)):
        pair.judge(int(k % 3 < 2))
    end = end_of(replica)
    assert (end.status, end.confirmation.wins, end.advice.confirm) == (UNPROVEN, 27, False)
    assert not confirm(replica)
    for pair in confirm(replica, 10):
        pair.judge(1)
    assert end_of(replica).status == CONFIRMED


def test_where_nothing_beats_todays_recipe_both_loops_end(replica):
    searched(replica, today=5, orders={"day": (5, 4, 6, 1, 9)})
    end = end_of(replica)
    assert end.status in (UNPROVEN, NO_BETTER)
    assert (end.is_reference, end.HasField("confirmation")) == (True, False)
    assert not replica.ask(confirm=True).comparisons


def test_todays_recipe_stays_provisional_while_it_is_too_early_to_say(replica):
    today = replica.create(options={"aim": "one"}, reference={"settings": {"x": 1}}).reference_id
    replica.rank([today, *replica.add(5)], [today])
    assert end_of(replica).status == PROVISIONAL
    with replica.refuses("NO_CONCLUSION", "study"):
        replica.ask(confirm=True)


def test_todays_recipe_is_no_better_once_little_is_left_to_find(replica):
    levels = {"name": "x", "levels": {"values": [1, 4, 7, 9]}}
    searched(replica, orders={"day": (1, 4, 7, 9)}, parameters=[levels])
    assert end_of(replica).status == NO_BETTER


def retract_and_skip(replica, pair, choice):
    replica.retract_choice(choice_id=choice.id)
    pair.judge(None)


def tell_again(replica, pair, choice):
    for judge in ("", "boss"):
        field = "choices[0].shown_ids" if judge else "choices[0].comparison_id"
        with replica.refuses("ALREADY_ANSWERED", field):
            replica.rank([pair.ours, pair.theirs], [pair.ours], judge=judge)


TRICKS = {
    "retract and skip": (retract_and_skip, "corrected"),
    "abandon the challenger": (lambda s, pair, _: s.report(pair.ours, ABANDONED), "disputed"),
    "fail the control": (lambda s, pair, _: s.report(pair.theirs, FAILED), "disputed"),
    "override the control": (
        lambda s, pair, _: s.report(pair.theirs, settings={"x": 1.0001}),
        "disputed",
    ),
    "tell it again": (tell_again, "losses"),
}


@pytest.mark.parametrize(("trick", "disclosed"), TRICKS.values(), ids=TRICKS)
def test_a_judged_pair_stands(replica, trick, disclosed):
    searched(replica)
    for k, pair in enumerate(confirm(replica, 18)):
        choice = pair.judge(k % 2)
        if not k % 2:
            trick(replica, pair, choice)
    tally = tally_of(replica)
    assert (tally.status, tally.wins, tally.losses) == ("provisional", 9, 9)
    assert getattr(tally, disclosed) == 9


def test_a_judge_can_undo_a_slip(replica):
    searched(replica)
    first, _ = confirm(replica, 2)
    replica.retract_choice(choice_id=first.judge(0).id)
    assert replica.statuses("comparisons")[first.comparison.id] == OPEN
    first.judge(1)
    tally = tally_of(replica)
    assert (tally.wins, tally.losses, tally.corrected) == (1, 0, 1)


def test_a_pair_that_is_spoilt_before_it_is_judged_is_replaced(replica):
    searched(replica)
    abandoned, overridden, failed, eaten, _ = confirm(replica)
    replica.report(abandoned.ours, ABANDONED)
    replica.report(abandoned.ours, FAILED)
    replica.report(overridden.theirs, settings={"x": 0.5})
    overridden.judge(1)
    replica.report(failed.ours, FAILED)
    replica.report(failed.ours, ABANDONED)
    replica.report(eaten.ours, DISCARDED)
    eaten.judge(1)
    tally = end_of(replica).confirmation
    assert (tally.wins, tally.losses, tally.forfeited, tally.replaced) == (1, 1, 1, 2)
    assert len(confirm(replica)) >= 2


@pytest.mark.parametrize("made", [False, True])
def test_a_failed_control_wins_the_challenger_nothing(replica, made):
    searched(replica)
    for pair in confirm(replica, 8):
        replica.report(pair.ours, MADE if made else 0, note="")
        replica.report(pair.theirs, FAILED)
    tally = tally_of(replica)
    assert (tally.status, tally.wins, tally.replaced) == ("provisional", 0, 8)


def test_the_terms_of_a_test_are_fixed_when_it_starts(replica):
    searched(replica, objectives=[COST])
    for pair in confirm(replica, 12):
        pair.judge(0.5)
    before = end_of(replica)
    replica.update("favour", "options.margin", favour="cost", options={"margin": 0.1})
    [pair] = confirm(replica, 1)
    pair.judge(0.5)
    end = end_of(replica)
    tally = end.confirmation
    assert (end.status, end.settings) == (PROVISIONAL, before.settings)
    assert (tally.test, tally.margin, tally.ties) == ("better", 0.4, 13)


def test_a_pair_keeps_its_number_of_judges(replica):
    searched(replica, options={"judges_per_comparison": 2})
    [pair] = confirm(replica, 1)
    pair.judge(1, "day")
    replica.update("options.judges_per_comparison", options={"judges_per_comparison": 1})
    assert (replica.statuses("comparisons")[pair.comparison.id], tally_of(replica).wins) == (
        OPEN,
        0,
    )
    pair.judge(1, "night")
    assert replica.statuses("comparisons")[pair.comparison.id] == ANSWERED
    assert tally_of(replica).wins == 1


def test_an_early_pair_that_is_answered_late_leaves_the_end_as_it_was(replica):
    searched(replica)
    first, *others = confirm(replica, 9)
    first.judge(None)
    for pair in others:
        pair.judge(1)
    first.judge(0)
    tally = tally_of(replica)
    assert (tally.status, tally.wins, tally.losses, tally.late) == ("confirmed", 8, 1, 1)


def test_pairs_after_the_end_are_shown_and_can_contradict_it(replica):
    searched(replica)
    for k, pair in enumerate(confirm(replica, 30)):
        pair.judge(int(k < 8))
    end = end_of(replica)
    tally = end.confirmation
    assert (tally.wins, tally.losses, tally.late, tally.contradicted) == (8, 22, 22, True)
    assert (tally.status, end.status) == (CONFIRMED, UNPROVEN)
    assert end.warnings


def test_a_test_belongs_to_its_context(replica):
    searched(replica, parameters=[X, LOT], context={"lot": "a"})
    in_b = [{"settings": {"x": x, "lot": "b"}} for x in (7, 1)]
    for _ in range(6):
        good, usual = (part.id for part in replica.add_candidates(candidates=in_b).candidates)
        replica.rank([usual, good], [good], judge="day")
    for pair in confirm(replica, 8, context={"lot": "a"}):
        pair.judge(1)
    there = end_of(replica, context={"lot": "b"})
    assert there.status == PROVISIONAL
    assert [test.status for test in there.other_tests] == [CONFIRMED]
    assert len(confirm(replica, context={"lot": "b"})) == 5
    assert end_of(replica, context={"lot": "a"}).status == CONFIRMED


def test_a_second_recipes_test_lists_the_first(replica):
    searched(replica)
    for pair in confirm(replica, 2):
        pair.judge(0)
    new = [{"settings": {"x": x}, "role": role} for x, role in [(9, 1), (1, 2)]]
    replica.add_candidates(candidates=new)
    end = end_of(replica)
    assert (end.settings["x"], end.confirmation.waiting) == (9, 1)
    assert [test.losses for test in end.other_tests] == [2]


def test_a_test_holds_only_the_conclusion_that_it_was_asked_for(replica):
    orders = {"day": (9, 7, 4, 1), "late": (9, 7, 4, 1), "night": (4, 7, 1, 9)}
    searched(replica, orders=orders)
    tastes = ({}, {"judge": "night"}, {"least_pleased": True})
    panel, *before = (end_of(replica, **taste).settings["x"] for taste in tastes)
    confirm(replica, 1)
    held, *after = (end_of(replica, **taste).settings["x"] for taste in tastes)
    assert held == panel != after[0]
    assert after == pytest.approx(before, abs=0.5)
    [pair] = confirm(replica, 1, judge="night")
    pair.judge(1, "night")
    assert end_of(replica, judge="night").confirmation.wins == 1
    assert end_of(replica).settings["x"] == panel


def test_widening_a_range_leaves_a_confirmed_window_until_there_are_new_data(replica):
    searched(replica)
    for pair in confirm(replica, 8):
        pair.judge(1)
    before = end_of(replica)
    replica.update(parameters=[{**X, "float_range": {"low": -20, "high": 30}}])
    replica.update(note="wider")
    assert before.window
    assert end_of(replica) == before
    replica.update(parameters=[{**X, "float_range": {"low": 0, "high": 5}}])
    assert end_of(replica).settings["x"] <= 5


def test_blind_parts_carry_random_codes_that_no_other_part_gets(replica):
    searched(replica, parameters=[{**X, "max_move": 4}])
    blind = [part for part in replica.ask(confirm=True, count=20).candidates if part.role]
    codes = [int(part.label) for part in blind]
    assert all(100 <= code <= 999 for code in codes)
    assert codes != sorted(codes)
    replica.add(*[5] * 1000)
    more = [{"settings": {"x": 1}, "role": role} for role in (1, 2)]
    assert {len(part.label) for part in replica.add_candidates(candidates=more).candidates} == {4}
    labels = [part.label for page in replica.all_pages("candidates") for part in page.candidates]
    assert len(set(labels)) == len(labels)


def test_the_serving_order_is_balanced_over_the_judges(replica):
    searched(replica, options={"judges_per_comparison": 6})
    for pair in confirm(replica, 2):
        served_first = Counter()
        for judge in "abcdef":
            shown, *_ = replica.list_comparisons(status=OPEN, for_judge=judge).comparisons
            served_first[shown.candidate_ids[0], shown.labels[0]] += 1
            StoredPair(replica, shown, pair.ours, pair.theirs).judge(1, judge)
        both = zip(pair.comparison.candidate_ids, pair.comparison.labels, strict=True)
        assert served_first == dict.fromkeys(both, 3)


def test_a_confirmation_keeps_a_largest_move_and_can_be_imported_again(replica):
    searched(replica, parameters=[{**X, "max_move": 4}])
    asked = replica.ask(confirm=True, count=2)
    xs = [9, *(part.settings["x"] for part in asked.candidates)]
    assert max(abs(a - b) for a, b in pairwise(xs)) <= 4
    paired = [part.id for part in asked.candidates if part.role]
    assert len(paired) == 4 < len(asked.candidates)
    assert {*paired} == {part for pair in asked.comparisons for part in pair.candidate_ids}
    replica.create("copy")
    rows = [{"source_id": p.id, "settings": p.settings, "role": p.role} for p in asked.candidates]
    assert replica.import_history(study="copy", candidates=rows).added_candidates == len(rows)


def test_a_judge_cannot_page_through_blind_parts_in_their_run_order(replica):
    searched(replica)
    confirm(replica, 6)
    made = [part.label for part in replica.list_candidates().candidates if part.role]
    listed, token = [], ""
    for _ in range(replica.list_candidates().total_size):
        page = replica.list_candidates(page_size=1, page_token=token, call=Call(blind=True))
        listed += [part.label for part in page.candidates if part.role]
        token = page.next_page_token
    assert listed == sorted(made) != made
