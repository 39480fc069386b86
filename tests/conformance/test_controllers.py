"""Runs each client's example controller."""

import re

import pytest

from tests.support.programs import CONTROLLERS, converse

pytestmark = pytest.mark.conformance

RANK = "Rank, best first, with = for a tie: "


def until_question(program):
    """The labels of the parts to make, and then those of the comparison."""
    made = []
    for line in program.stdout:
        if line.startswith(("Best of ", RANK)):
            return made, re.findall(r"\d+", line)
        made.append(line.removeprefix("Make part ").partition(":")[0])
    pytest.fail(f"the controller ended with code {program.wait()}")


def test_a_killed_controller_of_a_front_resumes_its_open_work(server, client, name):
    command = [*CONTROLLERS["python"], server.address, name]
    with converse(command) as first:
        made, question = until_question(first)
    assert made == sorted(question) == ["1", "2", "3"]

    study = client.study(name)
    study.ask(1)  # as if the controller had died before it saw the reply

    with converse(command) as second:
        assert until_question(second) == (["4"], question)
        second.stdin.write("2 99\n")
        assert until_question(second) == ([], question)
        second.stdin.write("2\n")
        assert "4" in until_question(second)[1]
        rest, _ = second.communicate()
        assert second.returncode == 0

    candidates = study.candidates()
    assert [candidate.status for candidate in candidates] == ["made"] * 4
    assert [choice.chosen_ids for choice in study.choices()] == [(candidates[1].id,)]
    assert "Recommended: part 2 " in rest


@pytest.mark.parametrize("kind", ["typescript", "cpp", "java"])
def test_a_killed_controller_resumes_and_ends_in_a_confirmed_recipe_or_todays(
    server, client, name, kind
):
    command = [*CONTROLLERS[kind], server.address, name]
    with converse(command) as first:
        _, question = until_question(first)

    study = client.study(name)
    [unseen] = study.ask(1).candidates  # as if the controller had died before it saw the reply
    study.update(budget=2)  # so that the advice turns to confirming
    today = study.candidates()[0].settings

    def is_today(label):
        return any(part.label == label and part.settings == today for part in study.candidates())

    with converse(command) as second:
        assert until_question(second) == ([unseen.label], question)
        for slip in ("", "2 99", "2=2"):
            second.stdin.write(f"{slip}\n")
            assert until_question(second) == ([], question)
        a, b, c = sorted(question, key=is_today)
        second.stdin.write(f"{a}={b} {c}\n")
        printed = []
        for line in second.stdout:
            printed.append(line)
            if line.startswith(RANK):  # to a simulated judge who likes anything but today's recipe
                print(*sorted(line.removeprefix(RANK).split(), key=is_today), file=second.stdin)
        assert second.wait() == 0

    end = study.conclude()
    assert end.status == "confirmed" or end.is_reference
    assert (end.advice.go_on, end.advice.confirm) == (False, False)
    assert list(map(len, study.choices()[0].ranked)) == [2, 1]
    kept = [line.split()[1::2] for line in printed if re.fullmatch(r"Keep \w+ from .*\n", line)]
    assert {setting: (float(low), float(high)) for setting, low, high in kept} == end.window
    assert printed[-1].strip() == end.advice.reason


@pytest.mark.parametrize("kind", ["python", "typescript", "cpp"])
def test_a_controller_reaches_loopback_without_the_proxy(server, web_proxy, name, kind):
    with converse([*CONTROLLERS[kind], server.address, name]) as program:
        _, question = until_question(program)
    assert sorted(question) == ["1", "2", "3"]
    assert web_proxy.turned_away == 0
