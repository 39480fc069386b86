import re
from pathlib import Path

import pytest

from choicebo_server.cli.failures import Exit
from tests.support.terminal import STUDY, next_command, write


def test_the_file_that_init_writes_makes_a_study_and_is_never_overwritten(terminal):
    terminal.run("init")
    assert len(terminal.json("create")["study"]["parameters"]) == 4
    write("study.toml", "# edited")
    terminal.errors("init", Exit.CONFLICT)
    assert Path("study.toml").read_text() == "# edited"


def test_every_line_that_init_comments_out_works_when_it_is_used(terminal):
    terminal.run("init")
    template = Path("study.toml").read_text(encoding="utf-8")
    write("study.toml", re.sub(r"^# (\[|\w+ = )", r"\1", template, flags=re.MULTILINE))
    study = terminal.json("create")["study"]
    assert [p["name"] for p in study["parameters"] if p["per_batch"] or p["only_if"]] == [
        "mould",
        "drying",
    ]
    assert all(study[key] for key in ("formulas", "at_most", "objectives", "traits"))
    assert study["options"]["live"]
    shown = terminal.out("status moulding")
    assert "only if resin is pla" in shown
    assert "drying" not in shown.partition("Today's recipe")[2]


@pytest.mark.parametrize(
    ("old", "new", "key"),
    [
        ("low = 4", "low = 40", "parameters.cooling.low"),
        ("low = 200", "low = 0\nlog = true", "parameters.melt_temp.low"),
        ('"pla"', '"abs"', "parameters.resin.values[2]"),
        ("cooling = 2", "coling = 2", "constraints[1].coefficients"),
        ("at_most = 290", "at_most = 2", "constraints"),
        ('goal = "minimize"', "", "objectives.cycle_time.goal"),
        ("seed = 7", "set_size = 11", "options.set_size"),
        ("seed = 7", 'kernel = "linear"', "options.kernel"),
        ('"moulding"', '"my study"', "name"),
    ],
)
def test_what_the_service_refuses_is_named_by_its_key_in_the_file(terminal, old, new, key):
    write("study.toml", STUDY.replace(old, new))
    [error] = terminal.errors("create", Exit.INVALID)
    assert error.startswith(f"Error: study.toml: {key}")
    assert terminal.json("studies")["studies"] == []


def test_an_edited_file_updates_the_study_and_keeps_its_seed(moulding):
    assert "nothing has changed" in moulding.out("update")
    edited = STUDY.replace("high = 260", "high = 210").replace('"pla"', '"pla", "pc"')
    write("study.toml", edited.replace("seed = 7", "set_size = 2"))
    assert "parameters, options" in moulding.out("update")
    assert moulding.json("status moulding")["study"]["options"]["seed"] == 7
    asked = moulding.json("ask moulding -n 6")
    assert max(part["settings"]["melt_temp"] for part in asked["candidates"]) <= 210
    assert {len(comparison["labels"]) for comparison in asked["comparisons"]} == {2}


def test_an_update_that_old_parts_rule_out_names_its_key(moulding):
    write("study.toml", STUDY.replace('"abs", ', ""))
    [error] = moulding.errors("update", Exit.INVALID)
    assert "parameters.resin.values: 'abs' cannot be removed" in error


def test_a_paused_study_proposes_nothing_until_it_is_resumed(moulding):
    moulding.run("pause moulding")
    moulding.run("update")
    assert "paused" in moulding.out("studies")
    moulding.errors("ask moulding", Exit.CONFLICT)
    moulding.run("resume moulding")
    assert moulding.json("ask moulding")["candidates"]


def test_a_study_is_deleted_only_when_that_is_confirmed(moulding):
    declined = moulding.run("delete moulding", typed="n\n", exits=Exit.INTERRUPTED)
    assert "nothing was deleted" in declined.stderr
    moulding.run("delete moulding", typed="", exits=Exit.INTERRUPTED)
    moulding.run("status moulding")
    moulding.run("delete moulding", typed="y\n")
    moulding.run("create")
    moulding.run("delete moulding --yes")
    assert "no studies yet" in moulding.out("studies")


def test_the_reference_is_added_moved_kept_by_an_update_and_cleared(moulding):
    moulding.run("add moulding --reference melt_temp=220 cooling=10 resin=abs")
    assert "recipe: part 1" in moulding.out("status moulding")
    moulding.run("ask moulding -n 2")
    moulding.run("report moulding 3 failed")
    moulding.errors("reference moulding 3", Exit.CONFLICT)
    moulding.run("reference moulding 2")
    moulding.run("update")
    assert "recipe: part 2" in moulding.out("status moulding")
    moulding.errors("reference moulding", Exit.USAGE)
    moulding.run("reference moulding --none")
    assert "recipe: part" not in moulding.out("status moulding")


def test_a_study_that_has_its_reference_is_not_told_to_record_one(terminal):
    one = STUDY + 'aim = "one"\n'
    write("study.toml", one)
    assert "add first --reference melt_temp=..." in terminal.out("create --study first")
    write("study.toml", one + '[reference]\nmelt_temp = 220\ncooling = 10\nresin = "abs"\n')
    assert next_command(terminal.out("create")) == "ask moulding"


def test_an_earlier_value_needs_a_new_parameter(moulding):
    assert "--earlier" in moulding.errors("update --earlier cooling=9", Exit.INVALID)[0]
