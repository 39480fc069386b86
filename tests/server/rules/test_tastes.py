import pytest

SETS = [{"settings": [{"x": 1}, {"x": 9}]}]
CALLS = {"ask": {"confirm": True}, "recommend": {}, "conclude": {}, "predict": {"sets": SETS}}


@pytest.mark.parametrize("method", CALLS)
def test_a_judge_with_no_answer_that_counts_is_refused_before_any_fit(replica, method):
    replica.create()
    a, b = replica.add(1, 2)
    replica.mark(a, score=3, judge="day")
    replica.retract_choice(choice_id=replica.choose([a, b], [a], judge="night").id)
    for judge in ("night", "", "dawn"):
        with replica.refuses("INVALID_FIELD", "judge") as caught:
            getattr(replica, method)(judge=judge, **CALLS[method])
        assert caught.value.message.endswith("these have: 'day'")
    assert not replica.runner.jobs


def test_a_call_goes_by_one_taste_and_a_search_by_the_panels(replica):
    replica.create()
    replica.mark(*replica.add(1), score=3)
    with replica.refuses("INVALID_FIELD", "least_pleased"):
        replica.conclude(judge="", least_pleased=True)
    with replica.refuses("INVALID_FIELD", "judge"):
        replica.ask(judge="")
    with replica.refuses("INVALID_FIELD", "least_pleased"):
        replica.ask(least_pleased=True)
