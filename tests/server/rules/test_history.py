import pytest

from choicebo.v1.candidate_pb2 import NewCandidate
from choicebo.v1.choice_pb2 import PastChoice
from choicebo_server.rules.history import candidate_check, check_choice
from tests.support.replica import ACTIVE, DISCARDED, FAILED, MADE, PENDING, RETRACTED, SKIPPED


def part(name, **fields):
    return {"source_id": name, "settings": {"x": 1}, **fields}


def past(name, shown, chosen, **fields):
    return {"source_id": name, "shown": list(shown), "chosen": list(chosen), **fields}


def added(reply):
    return reply.added_candidates, reply.added_choices


def test_an_import_holds_parts_and_choices_in_every_status(replica):
    replica.create()
    statuses = dict(zip("abcde", [0, FAILED, DISCARDED, PENDING, PENDING], strict=True))
    replica.import_history(
        candidates=[part(name, status=status) for name, status in statuses.items()],
        choices=[
            past("1", "abcd", "ac", judge="judge-a"),
            past("2", "ae", "", status=SKIPPED),
            past("3", "ab", "b", status=RETRACTED),
            past("4", "ab", "", status=RETRACTED),
        ],
    )
    parts = replica.statuses("candidates")
    assert list(parts.values()) == [MADE, FAILED, DISCARDED, MADE, PENDING]
    assert list(replica.statuses("choices").values()) == [ACTIVE, SKIPPED, RETRACTED, RETRACTED]
    a, _, c, *_ = parts
    assert list(replica.list_choices().choices[0].chosen_ids) == [a, c]
    assert replica.get_study().study.counts.choices == 1


def test_a_repeated_import_adds_only_what_is_new(replica, twin):
    replica.create()
    first = {"candidates": [part("a"), part("b")], "choices": [past("1", "ab", "a")]}
    assert added(replica.import_history(**first)) == (2, 1)
    assert added(twin.import_history(**first)) == (0, 0)
    more = replica.import_history(
        candidates=[part("b"), part("c")], choices=[past("1", "ab", "a"), past("2", "ac", "c")]
    )
    assert added(more) == (1, 1)


@pytest.mark.parametrize(
    ("kind", "item"),
    [
        ("candidates", part("a", settings={"x": 1.001})),
        ("choices", past("1", "ab", "b")),
        ("choices", past("1", "ab", "ab")),
        ("choices", past("1", "abc", "a")),
        ("choices", past("1", "ab", "", status=SKIPPED)),
    ],
)
def test_an_id_that_the_study_holds_cannot_come_with_other_content(replica, twin, kind, item):
    replica.create()
    replica.import_history(candidates=map(part, "abc"), choices=[past("1", "ab", "a")])
    items = {"candidates": [part("new")], "choices": [past("new", "ab", "b")]}
    items[kind].append(item)
    with twin.refuses("INVALID_FIELD", f"{kind}[1].source_id") as caught:
        twin.import_history(**items)
    assert repr(item["source_id"]) in caught.value.message


def test_a_repeat_may_be_rounded_and_reordered_and_undoes_no_later_change(replica):
    replica.create()
    third = part("a", settings={"x": 1 / 3})
    replica.import_history(candidates=[third, part("b")], choices=[past("1", "ab", "ab")])
    [a, _], [choice] = replica.statuses("candidates"), replica.statuses("choices")
    replica.report(a, DISCARDED, note="shipped")
    replica.retract_choice(choice_id=choice)
    before = replica.list_candidates(), replica.list_choices()
    rounded = part("a", settings={"x": 0.333333}, note="old")
    again = replica.import_history(candidates=[rounded], choices=[past("1", "ba", "ba")])
    assert added(again) == (0, 0)
    assert (replica.list_candidates(), replica.list_choices()) == before


def test_importing_a_study_into_itself_adds_nothing(replica):
    replica.create()
    a, b = replica.add(1, 2)
    choice = replica.choose([a, b], [a])
    own = {
        "candidates": [part(a), part(b, settings={"x": 2})],
        "choices": [past(choice.id, [a, b], [a])],
    }
    assert added(replica.import_history(**own)) == (0, 0)
    assert added(replica.import_history(choices=[past("new", [a, b], [b])])) == (0, 1)


@pytest.mark.parametrize(
    ("candidates", "choices", "reason", "field"),
    [
        ([part("")], [], "INVALID_FIELD", "candidates[2].source_id"),
        ([part("a")], [], "INVALID_FIELD", "candidates[2].source_id"),
        ([], [past("1", "ab", "b")], "INVALID_FIELD", "choices[1].source_id"),
        ([], [past("2", "ab", "c")], "CHOSEN_NOT_SHOWN", "choices[1].chosen"),
        ([], [past("2", "ab", "")], "EMPTY_CHOICE", "choices[1].chosen"),
        ([], [past("2", "ab", "a", status=SKIPPED)], "INVALID_FIELD", "choices[1].chosen"),
        ([], [past("2", "ab", "a", status=9)], "INVALID_FIELD", "choices[1].status"),
        ([], [past("2", "az", "a")], "CANDIDATE_NOT_FOUND", "choices[1].shown"),
        ([], [past("2", "aa", "a")], "REPEATED_CANDIDATE", "choices[1].shown"),
    ],
)
def test_an_import_is_all_or_nothing(replica, candidates, choices, reason, field):
    replica.create()
    with replica.refuses(reason, field):
        replica.import_history(
            candidates=[part("a"), part("b"), *candidates], choices=[past("1", "ab", "a"), *choices]
        )


def test_one_part_under_two_names_is_still_one_part(replica):
    replica.create()
    [own] = replica.add(1, source_id="a")
    with replica.refuses("REPEATED_CANDIDATE", "choices[0].shown"):
        replica.import_history(choices=[past("1", ["a", own], "a")])


def test_items_can_be_checked_one_by_one(replica):
    check = candidate_check(replica.create())
    check(NewCandidate(**part("a")))
    with replica.refuses("INVALID_FIELD", "settings.x"):
        check(NewCandidate(settings={"x": "hot"}))
    with replica.refuses("CHOSEN_NOT_SHOWN", "chosen"):
        check_choice(PastChoice(**past("1", "ab", "c")))


@pytest.mark.slow
def test_ten_thousand_parts_with_five_answers_each_fit_in_one_import(replica, twin):
    replica.create()
    names = [f"run-{index}" for index in range(10_000)]
    sets = [[names[(index + step) % 10_000] for step in (0, 1, 7)] for index in range(50_000)]
    replica.import_history(
        candidates=map(part, names),
        choices=[past(str(index), shown, shown[:1]) for index, shown in enumerate(sets)],
    )
    assert sum(len(page.choices) for page in twin.all_pages("choices", page_size=1000)) == 50_000
