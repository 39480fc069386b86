import pytest

import choicebo

X = choicebo.Float("x", 0, 10)


def missed(study):
    found = [
        [notice.arguments["parts"] for notice in result.notices if notice.code == "LEFT_THE_BENCH"]
        for result in (study.diagnose(), study.recommend())
    ]
    assert found[0] == found[1]
    return found[0]


@pytest.mark.parametrize("bench", [{"bench_size": 3}, {"same_batch": True}])
def test_skipped_parts_are_named_once_they_leave_the_bench(client, name, bench):
    study = client.create_study(name, [X], initial_candidates=20, **bench)
    first = study.ask(3)
    for comparison in first.comparisons:
        study.skip(comparison)
    assert missed(study) == []

    study.ask(3)
    assert missed(study) == [["1", "2", "3"]]
    a, b, c = first.candidates
    study.mark(a, score=5)
    study.report(b, "abandoned")
    assert missed(study) == [["3"]]
    study.report(c, "discarded")
    assert missed(study) == []


def test_a_discarded_reference_is_pointed_out_until_another_is_named(client, name):
    study = client.create_study(name, [X], reference={"x": 5})
    study.report(study.info().reference_id, "discarded")
    diagnosis = study.diagnose()
    [text] = diagnosis.warnings
    assert diagnosis.notices == (choicebo.Notice("REFERENCE_DISCARDED", "study", {}, text),)
    study.update(reference=study.add([{"x": 5}])[0])
    assert study.diagnose().warnings == ()


def test_reach_is_measured_from_the_last_part_that_was_really_run(client, name):
    study = client.create_study(name, [choicebo.Float("x", 0, 10, max_move=1)], reference={"x": 5})

    def in_reach():
        [prediction] = study.predict([[{"x": x} for x in range(10)]])
        return [x for x, forecast in enumerate(prediction.forecasts) if not forecast.out_of_reach]

    study.add([{"x": 0}])
    first, second = study.ask(2).candidates
    assert in_reach() == [0, 1]
    study.report(first, settings={"x": 8})
    assert in_reach() == [7, 8, 9]
    study.report(second, "abandoned")
    assert in_reach() == [7, 8, 9]


def test_without_a_largest_move_nothing_is_out_of_reach(client, name):
    study = client.create_study(name, [X], reference={"x": 0})
    assert not study.predict([[{"x": 10}]])[0].forecasts[0].out_of_reach
