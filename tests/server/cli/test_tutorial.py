"""Follows docs/tutorial.md as a reader would, with a simulated machine and a simulated judge."""

import re
import tomllib
from pathlib import Path

import numpy as np
import pytest
import tomli_w

from tests.support.docs import MARKDOWN, ROOT, examples
from tests.support.terminal import next_command, write

PAGE = ROOT / "docs" / "tutorial.md"
# Each setting's best value, and the distance from it that costs one unit of liking.
BEST = {"melt_temp": (233, 20), "pressure": (690, 230), "cooling": (19, 12)}
MOST_ROUNDS = 20


class Reader:
    def __init__(self, terminal):
        self.terminal = terminal
        self.printed = [""]
        self.rng = np.random.default_rng(0)
        self.liking = {}

    def type(self, line):
        answers = self.rankings() if line.startswith("judge") else None
        self.printed.append(self.terminal.out(line, typed=answers))
        if line.startswith("ask"):
            self.make_parts()

    def make_parts(self):
        day = self.rng.normal(0, 0.1)
        for part in self.terminal.parts("housing"):
            label, run = part["label"], part["settings"]
            distance = sum(
                ((run[name] - best) / width) ** 2 for name, (best, width) in BEST.items()
            )
            self.liking.setdefault(label, day + self.rng.normal(0, 0.2) - distance)
            if part["status"].endswith("PENDING"):
                cycle = run["cooling"] + self.rng.normal(18.3, 0.4)
                self.terminal.run(f"report housing {label} cycle_time={cycle:.1f}")

    def rankings(self):
        def look(label):
            return self.liking[label] + self.rng.normal(0, 0.2)

        waiting = self.terminal.json("status housing")["open_comparisons"]
        return "".join(
            " ".join(sorted(c["labels"], key=look, reverse=True)) + "\n" for c in waiting
        )

    def go_on_until(self, line):
        """Types each command that the one before names, with four parts to a round."""
        for _ in range(2 * MOST_ROUNDS):
            named = next_command(self.printed[-1])
            if named == line:
                return
            self.type(f"{named} --count 4" if named == "ask housing" else named)
        pytest.fail(f"no command named {line!r}")


def blocks(language):
    return [t.content for t in MARKDOWN.parse(PAGE.read_text()) if t.info == language]


def edit_study_file():
    study, [edit] = (
        tomllib.loads(Path("study.toml").read_text()),
        map(tomllib.loads, blocks("toml")),
    )
    for section, tables in edit.items():
        study[section] |= tables
    study["options"]["seed"] = 1
    write("study.toml", tomli_w.dumps(study))


@pytest.mark.slow
def test_the_tutorial_ends_in_a_confirmed_recipe_and_shows_what_is_printed(terminal):
    reader = Reader(terminal)
    for example in examples(PAGE):
        if example.file:
            write(example.file, example.code)
            continue
        for line in re.findall(r"^choicebo (.*?)(?: +#.*)?$", example.code, re.MULTILINE):
            if line.startswith("create"):
                edit_study_file()
            elif line.endswith("--confirm") or line.startswith("conclude"):
                reader.go_on_until(line)
            reader.type(line)
    print(*reader.printed, sep="\n=====\n")

    end = terminal.json("conclude housing")["conclusion"]
    assert end["status"] == "CONCLUSION_STATUS_CONFIRMED"
    assert all(abs(end["settings"][name] - best) < width for name, (best, width) in BEST.items())
    # The figures depend on the model's version, so only the lines without any are compared.
    printed = " ".join(" ".join(reader.printed).split())
    shown = re.findall(r"^[^\d\n]*[a-z][^\d\n]*$", "".join(blocks("text")), re.MULTILINE)
    assert [line for line in shown if " ".join(line.split()) not in printed] == []
