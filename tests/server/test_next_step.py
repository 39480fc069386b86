"""The engine decides the next step and counts the answers, and the dashboard only shows them."""

import choicebo
from tests.support.dashboard import ranked_study, run_blind_test, views_of


def step_of(client, study):
    """With whether the dashboard has a button for it."""
    return study.diagnose().advice.step, 'id="next-step"' in views_of(
        client.call, study.name
    ).step()


def test_open_work_comes_before_more_parts(client, name):
    study = client.create_study(name, [choicebo.Float("x", 0, 1)], aim="one")
    assert step_of(client, study) == ("search", True)
    study.ask()
    assert step_of(client, study) == ("judge", True)


def test_the_step_follows_a_blind_test_to_its_end(client, name):
    study = ranked_study(client, name)
    assert step_of(client, study) == ("confirm", True)
    run_blind_test(study, *[True] * 8)
    assert step_of(client, study) == ("done", True)
    end = study.conclude()
    assert end.advice.notice.code == "CONFIRMED"
    study.update(reference=end.candidate)
    study.add([end.settings] * 2)
    adopted = study.conclude()
    assert (adopted.settings, adopted.status) == (end.settings, "confirmed")
    assert adopted.advice.notice.code == "ADOPTED"


def test_without_a_reference_the_step_is_to_name_one(client, name):
    study = ranked_study(client, name)
    study.update(reference=None)
    assert step_of(client, study) == ("set_reference", True)


def test_marks_count_as_answers_everywhere(client, name):
    traits = [choicebo.Trait("flash")]
    study = client.create_study(name, [choicebo.Float("x", 0, 1)], aim="one", traits=traits)
    a, b = study.add([{"x": 0}, {"x": 1}])
    study.tell([a, b], [a])
    study.mark(a, score=7)
    study.mark(b, remarks={"flash": 1})
    end, diagnosis = study.conclude(), study.diagnose()
    early = [each for each in (*end.notices, *diagnosis.notices) if "answers" in each.arguments]
    assert [each.arguments["answers"] for each in early] == [3, 3]
    assert end.answers == sum(judge.choices for judge in diagnosis.judges) == 3
