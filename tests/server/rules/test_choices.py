import pytest

from tests.support.replica import (
    ABANDONED,
    ACTIVE,
    ALL_SKIPPED,
    ANSWERED,
    CLOSED,
    DISCARDED,
    FAILED,
    MADE,
    OPEN,
    PENDING,
    RETRACTED,
    SKIPPED,
)


def first_comparison(replica, **options):
    replica.create(options=options)
    [comparison] = replica.ask().comparisons
    return comparison, *comparison.candidate_ids


def status(replica, comparison):
    return replica.statuses("comparisons")[comparison.id]


def test_a_choice_answers_its_comparison_and_shows_that_the_parts_were_made(replica):
    comparison, a, b, c = first_comparison(replica)
    choice = replica.choose(comparison, [a, c], judge="day shift", note="=1+1\n<b>")
    assert (list(choice.shown_ids), list(choice.chosen_ids)) == ([a, b, c], [a, c])
    assert (choice.status, choice.judge, choice.note) == (ACTIVE, "day shift", "=1+1\n<b>")
    assert status(replica, comparison) == ANSWERED
    assert set(replica.statuses("candidates").values()) == {MADE}
    counts = replica.get_study().study.counts
    assert (counts.pending_candidates, counts.open_comparisons, counts.choices) == (0, 0, 1)


def test_a_skip_shows_nothing_and_gives_way_to_a_later_answer(replica):
    comparison, a, *_ = first_comparison(replica)
    skip = replica.choose(comparison, [], skip=True)
    assert (skip.status, status(replica, comparison)) == (SKIPPED, ALL_SKIPPED)
    assert set(replica.statuses("candidates").values()) == {PENDING}
    answer = replica.choose(comparison, [a])
    assert replica.statuses("choices") == {skip.id: RETRACTED, answer.id: ACTIVE}
    assert status(replica, comparison) == ANSWERED


@pytest.mark.parametrize(
    ("choice", "reason", "field"),
    [
        ({"shown_ids": "ab", "chosen_ids": "c"}, "CHOSEN_NOT_SHOWN", "chosen_ids"),
        ({"shown_ids": "ab"}, "EMPTY_CHOICE", "chosen_ids"),
        ({"shown_ids": "aba", "chosen_ids": "a"}, "REPEATED_CANDIDATE", "shown_ids"),
        ({"shown_ids": "ab", "chosen_ids": "aa"}, "REPEATED_CANDIDATE", "chosen_ids"),
        ({"shown_ids": "a", "chosen_ids": "a"}, "INVALID_FIELD", "shown_ids"),
        ({"shown_ids": "abcdefghijk", "chosen_ids": "a"}, "LIMIT_EXCEEDED", "shown_ids"),
        ({"shown_ids": "az", "chosen_ids": "a"}, "CANDIDATE_NOT_FOUND", "shown_ids"),
        ({"shown_ids": "ab", "chosen_ids": "a", "skip": True}, "INVALID_FIELD", "chosen_ids"),
        ({"shown_ids": "ab", "chosen_ids": "a", "judge": "a\tb"}, "INVALID_FIELD", "judge"),
        ({"chosen_ids": "a"}, "INVALID_FIELD", "comparison_id"),
        ({"comparison_id": "q", "shown_ids": "ab"}, "INVALID_FIELD", "comparison_id"),
        ({"comparison_id": "q", "chosen_ids": "a"}, "COMPARISON_NOT_FOUND", "comparison_id"),
    ],
)
def test_one_bad_choice_keeps_the_whole_tell_out(replica, choice, reason, field):
    comparison, *parts = first_comparison(replica)
    ids = dict(zip("abc", parts, strict=True))
    bad = {
        key: [ids.get(letter, letter) for letter in value] if key.endswith("_ids") else value
        for key, value in choice.items()
    }
    good = {"comparison_id": comparison.id, "chosen_ids": parts[:1]}
    with replica.refuses(reason, f"choices[1].{field}"):
        replica.tell(choices=[good, bad])
    assert status(replica, comparison) == OPEN
    assert set(replica.statuses("candidates").values()) == {PENDING}


def test_a_tell_needs_something_to_tell_and_a_study(replica):
    with replica.refuses("STUDY_NOT_FOUND", "study"):
        replica.choose(["a", "b"], ["a"])
    replica.create()
    with replica.refuses("INVALID_FIELD", "choices"):
        replica.tell()


def test_the_same_answer_again_changes_nothing_and_another_is_refused(replica):
    comparison, a, b, _ = first_comparison(replica)
    first = replica.choose(comparison, [a, b])
    assert replica.choose(comparison, [b, a]) == first
    assert len(replica.statuses("choices")) == 1
    for other in ({"chosen": [a]}, {"chosen": [], "skip": True}):
        with replica.refuses("ALREADY_ANSWERED", "choices[0].comparison_id"):
            replica.choose(comparison, **other)


def test_two_answers_in_one_tell_may_not_disagree(replica):
    comparison, a, b, _ = first_comparison(replica)
    answers = [{"comparison_id": comparison.id, "chosen_ids": [part]} for part in (a, b)]
    with replica.refuses("ALREADY_ANSWERED", "choices[1].comparison_id"):
        replica.tell(choices=answers)


def test_a_comparison_waits_for_enough_judges_and_others_may_still_answer(replica):
    comparison, a, b, _ = first_comparison(replica, judges_per_comparison=2)
    replica.choose(comparison, [a], judge="judge-a")
    assert status(replica, comparison) == OPEN
    assert not replica.list_comparisons(status=OPEN, for_judge="judge-a").comparisons
    assert replica.list_comparisons(status=OPEN, for_judge="").total_size == 1
    replica.choose(comparison, [], judge="judge-b", skip=True)
    assert status(replica, comparison) == ANSWERED
    third = replica.choose(comparison, [b], judge="judge-c")
    replica.retract_choice(choice_id=third.id)
    assert status(replica, comparison) == ANSWERED


@pytest.mark.parametrize("skip", [False, True])
def test_a_retraction_reopens_the_comparison_and_stays_in_the_history(replica, skip):
    comparison, a, b, _ = first_comparison(replica)
    wrong = replica.choose(comparison, [] if skip else [a], skip=skip)
    retracted = replica.retract_choice(choice_id=wrong.id).choice
    assert (retracted.status, status(replica, comparison)) == (RETRACTED, OPEN)
    assert replica.list_comparisons(for_judge="").total_size == 1
    right = replica.choose(comparison, [b])
    assert replica.retract_choice(choice_id=wrong.id).choice == retracted
    assert replica.statuses("choices") == {wrong.id: RETRACTED, right.id: ACTIVE}
    assert status(replica, comparison) == ANSWERED
    with replica.refuses("CHOICE_NOT_FOUND", "choice_id"):
        replica.retract_choice(choice_id="none")


@pytest.mark.parametrize("loss", [FAILED, ABANDONED, DISCARDED])
def test_a_comparison_that_loses_a_part_is_repaired_and_then_closed(replica, loss):
    comparison, a, b, c = first_comparison(replica)
    [repaired] = replica.report(b, loss).comparisons
    assert list(repaired.candidate_ids) == [a, c]
    assert list(repaired.labels) == [comparison.labels[0], comparison.labels[2]]
    assert replica.statuses("comparisons") == {comparison.id: CLOSED, repaired.id: OPEN}
    assert not replica.report(a, loss).comparisons
    assert set(replica.statuses("comparisons").values()) == {CLOSED}


def test_two_parts_lost_in_one_tell_leave_no_half_repaired_comparison(replica):
    comparison, a, b, _ = first_comparison(replica)
    replica.tell(reports=[{"candidate_id": part, "status": FAILED} for part in (a, b)])
    assert replica.statuses("comparisons") == {comparison.id: CLOSED}


@pytest.mark.parametrize("together", [True, False])
def test_two_repairs_never_ask_the_same_question_twice(replica, together):
    replica.create()
    first, second = (set(c.candidate_ids) for c in replica.ask(count=4).comparisons)
    assert len(first & second) == 2
    reports = [{"candidate_id": part, "status": FAILED} for part in first ^ second]
    for some in [reports] if together else [reports[:1], reports[1:]]:
        replica.tell(reports=some)
    [left] = replica.list_comparisons(status=OPEN).comparisons
    assert set(left.candidate_ids) == first & second


def test_a_retraction_never_reopens_a_comparison_with_a_lost_part(replica):
    comparison, a, b, c = first_comparison(replica)
    choice = replica.choose(comparison, [a])
    assert not replica.report(c, DISCARDED).comparisons
    replica.retract_choice(choice_id=choice.id)
    assert status(replica, comparison) == CLOSED
    [repaired] = replica.list_comparisons(status=OPEN).comparisons
    assert list(repaired.candidate_ids) == [a, b]


@pytest.mark.parametrize("loss", [FAILED, ABANDONED])
def test_a_part_that_was_never_made_cannot_be_judged(replica, loss):
    comparison, a, b, _ = first_comparison(replica)
    replica.report(b, loss)
    with replica.refuses("CANDIDATE_STATUS", "choices[0].comparison_id"):
        replica.choose(comparison, [a])
    with replica.refuses("CANDIDATE_STATUS", "choices[0].shown_ids"):
        replica.choose([a, b], [a])


def test_a_late_answer_about_a_discarded_part_counts(replica):
    comparison, a, b, _ = first_comparison(replica)
    replica.report(b, DISCARDED)
    assert replica.choose(comparison, [a]).status == ACTIVE
    assert (replica.statuses("candidates")[b], status(replica, comparison)) == (DISCARDED, CLOSED)


def test_one_tell_can_judge_a_part_and_discard_it(replica):
    comparison, a, b, _ = first_comparison(replica)
    told = replica.tell(
        choices=[{"comparison_id": comparison.id, "chosen_ids": [a]}],
        reports=[{"candidate_id": b, "status": DISCARDED}],
    )
    assert (told.candidates[0].status, list(told.comparisons)) == (DISCARDED, [])
    assert status(replica, comparison) == ANSWERED


def test_one_comparison_takes_a_bounded_number_of_responses(replica):
    replica.create()
    [comparison] = replica.ask().comparisons
    skips = [
        {"comparison_id": comparison.id, "skip": True, "judge": f"judge-{number}"}
        for number in range(10_000)
    ]
    with replica.refuses("QUOTA_EXCEEDED"):
        replica.tell(choices=skips)
    assert len(replica.tell(choices=skips[:200]).choices) == 200
