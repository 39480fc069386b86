"""Asking for parts, adding them, reporting on them and listing them."""

import pytest
from PIL import Image
from rich.cells import cell_len

from choicebo_server.cli.failures import Exit
from tests.support.terminal import STUDY, next_command, write

RECIPE = "melt_temp=230 cooling=10 resin=abs"


def test_ask_prints_settings_with_units_and_status_repeats_the_open_work(moulding):
    asked = moulding.out("ask moulding --count 3")
    header, _, *rows = asked.splitlines()[1:6]
    assert header.split() == ["part", "melt_temp", "(°C)", "cooling", "resin"]
    for row, part in zip(rows, moulding.parts(), strict=True):
        label, melt_temp, cooling, resin = row.split()
        assert label == part["label"]
        assert part["settings"] == {
            "melt_temp": float(melt_temp),
            "cooling": int(cooling),
            "resin": resin,
        }
    status = moulding.out("status moulding")
    assert all(row in status for row in rows)
    assert next_command(status) == next_command(asked) == "judge moulding"
    assert "Constraint: melt_temp + 2 × cooling at most 290" in status


def test_ask_takes_the_context_in_any_letter_case(terminal):
    terminal.create(STUDY + '[parameters.lot]\nvalues = ["A", "B"]\ncontext = true')
    assert "lot" in terminal.errors("ask moulding", Exit.INVALID)[0]
    assert "use lot" in terminal.errors("ask moulding --context resin=abs", Exit.INVALID)[0]
    asked = terminal.json("ask moulding --context Lot=b")
    assert {part["settings"]["lot"] for part in asked["candidates"]} == {"B"}


def test_ask_says_when_the_space_has_run_out(terminal):
    terminal.create('name = "few"\n[parameters.n]\ntype = "int"\nlow = 1\nhigh = 3')
    assert "Every recipe" in terminal.out("ask few -n 5")
    assert len(terminal.parts("few")) == 3


def test_a_part_is_added_as_people_type_it(moulding):
    line = "add moulding 'Melt temp=230,5°C' cooling=10 resin=ABS cycle_time=31.5s --note today"
    moulding.run(line)
    [part] = moulding.parts()
    assert list(part["settings"]) == ["cooling", "melt_temp", "resin"]
    assert part["settings"] == {"melt_temp": 230.5, "cooling": 10, "resin": "abs"}
    assert (part["measurements"], part["note"]) == ({"cycle_time": 31.5}, "today")


@pytest.mark.parametrize(
    ("values", "error"),
    [
        ("melt_temp=230 resin=abs", "cooling: is missing"),
        ("melt_temp=nan cooling=10 resin=abs", "melt_temp: 'nan'"),
        ("melt_temp=1,234 cooling=10 resin=abs", "melt_temp: '1,234'"),
        ("melt_temp=230 cooling=10.5 resin=abs", "cooling: "),
        ("melt_temp=230 cooling=10 resin=wood", "resin: 'wood'"),
        (f"{RECIPE} cooling=11", "cooling is given twice"),
        (f"{RECIPE} speed=1", "'speed' cannot be given here"),
    ],
)
def test_a_bad_value_is_named_and_nothing_is_added(moulding, values, error):
    assert moulding.errors(f"add moulding {values}", Exit.INVALID)[0].startswith(f"Error: {error}")
    assert moulding.parts() == []


def test_a_report_gives_parts_their_status_readings_and_note(moulding):
    moulding.run("ask moulding -n 3")
    failed = moulding.out("report moulding 1 Failed --note 'short shot'")
    assert failed.splitlines()[0] == "Part 1: failed."
    assert "1 open comparison" in failed
    assert moulding.out("report moulding 2,3 cycle_time=24,5").splitlines()[:2] == [
        "Part 2: made, cycle_time 24.5 s.",
        "Part 3: made, cycle_time 24.5 s.",
    ]
    [part] = moulding.parts("moulding --only failed")
    assert (part["label"], part["note"]) == ("1", "short shot")


@pytest.mark.parametrize(
    ("line", "code", "words"),
    [
        ("1", Exit.USAGE, "Give a status"),
        ("1 broken", Exit.USAGE, "'broken' is neither a status"),
        ("1 31.5", Exit.USAGE, "'31.5' is neither a status"),
        ("1 made failed", Exit.USAGE, "one status only"),
        ("failed 1", Exit.USAGE, "Name the part first"),
        ("cycle_time=31.5", Exit.USAGE, "Name the part first"),
        (", made", Exit.USAGE, "Name the part first"),
        ("", Exit.USAGE, "PARTS"),
        ("1 weight=3", Exit.INVALID, "use cycle_time"),
        ("1,9 failed", Exit.NOT_FOUND, "no part '9'"),
    ],
)
def test_a_bad_report_says_what_is_wrong_and_changes_nothing(moulding, line, code, words):
    before = moulding.json("ask moulding -n 3")["candidates"]
    [error] = moulding.errors(f"report moulding {line}", code)
    assert words in error
    assert moulding.parts() == before


def test_a_photo_is_attached_and_anything_else_is_refused(moulding):
    moulding.run(f"add moulding {RECIPE}")
    moulding.errors("attach moulding 1 study.toml", Exit.INVALID)
    write("large.png", bytes(4 << 20))
    assert "limit" in moulding.errors("attach moulding 1 large.png", Exit.INVALID)[0]
    Image.new("RGB", (8, 8)).save("part.png")
    moulding.run("attach moulding 1 part.png")
    assert moulding.parts()[0]["photo_id"]


def test_users_text_is_neither_markup_nor_terminal_escapes(moulding):
    moulding.run(f"add moulding {RECIPE} --note '[red]:smile:\x1b[2J\nnext\u202e'")
    listed = moulding.out("candidates moulding")
    assert listed.splitlines()[2].endswith(r"[red]:smile:\x1b[2J next\u202e")


def test_a_table_too_wide_for_the_terminal_is_continued_and_never_cut(moulding):
    moulding.run(f"add moulding {RECIPE} cycle_time=31.25 --note 成形条件")
    narrow = moulding.out("candidates moulding", FORCE_COLOR="1", COLUMNS="32")
    assert max(map(cell_len, narrow.splitlines())) <= 32
    words = {word for word in moulding.out("candidates moulding").split() if "--" not in word}
    assert words <= set(narrow.split())


def test_a_missing_context_is_asked_for_by_its_option(terminal):
    terminal.create(STUDY.replace('"pla"]', '"pla"]\ncontext = true'))
    [error] = terminal.errors("ask moulding", Exit.INVALID)
    assert error.startswith("Error: --context resin=VALUE: is missing")


def test_to_discard_the_reference_says_how_to_replace_it(moulding):
    for option in ("--reference", ""):
        moulding.run(f"add moulding {option} melt_temp=220 cooling=10 resin=abs")
    assert "add --reference" in moulding.out("report moulding 1 discarded")
    assert "--reference" not in moulding.out("report moulding 2 discarded")


def test_a_batch_is_named_when_a_part_is_asked_for_added_or_reported(moulding):
    moulding.run("ask moulding --count 2 --batch monday")
    moulding.run("add moulding melt_temp=220 cooling=10 resin=abs --batch 'last week'")
    assert "in batch tuesday" in moulding.out("report moulding 2 --batch tuesday")
    assert [part["batch"] for part in moulding.parts()] == ["monday", "tuesday", "last week"]
    assert "last week" in moulding.out("candidates moulding")
