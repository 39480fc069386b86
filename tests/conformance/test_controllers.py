"""Runs each client's example controller."""

import pytest

from tests.support.programs import CONTROLLERS, converse

pytestmark = [pytest.mark.conformance, pytest.mark.parametrize("kind", CONTROLLERS)]


def until_question(program):
    """The labels of the parts to make, and then those of the comparison."""
    made = []
    for line in program.stdout:
        if line.startswith("Best of "):
            return made, line.removeprefix("Best of ").rstrip("?\n").split()
        made.append(line.removeprefix("Make part ").partition(":")[0])
    pytest.fail(f"the controller ended with code {program.wait()}")


def test_a_killed_controller_resumes_its_open_work(server, client, name, kind):
    command = [*CONTROLLERS[kind], server.address, name]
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
