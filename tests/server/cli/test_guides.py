"""Follows the terminal's guides as a reader would, with a simulated process and its judges."""

import re
import tomllib
from pathlib import Path

import numpy as np
import pytest
import tomli_w

from tests.support.docs import MARKDOWN, ROOT, examples
from tests.support.terminal import next_command, write

pytestmark = pytest.mark.slow

# By judge and setting: the best value, and the distance from it that costs one unit of liking.
HOUSING = {"": {"melt_temp": (233, 20), "pressure": (690, 230), "cooling": (19, 12)}}
BISCUIT = {
    judge: {"sugar": (sugar, 5), "butter": (26, 5), "oven": (175, 12)}
    for judge, sugar in {"Ann": 23, "Ben": 25, "Cho": 20}.items()
}
# The standard deviation of a part's own luck, and of each look at it, in units of liking.
NOISE = 0.2
MOST_COMMANDS = 30


class Reader:
    def __init__(self, terminal, page, study, tastes):
        self.terminal, self.study, self.tastes = terminal, study, tastes
        self.page = ROOT / "docs" / page
        self.printed = []
        self.rng = np.random.default_rng(0)
        self.parts = {}  # by number: its settings and its luck

    def blocks(self, language):
        return [t.content for t in MARKDOWN.parse(self.page.read_text()) if t.info == language]

    def follow_the_page(self):
        """Returns the conclusion."""
        for example in examples(self.page):
            if example.file:
                write(example.file, example.code)
            for line in re.findall(r"^choicebo (.*)", example.code, re.MULTILINE):
                if line.startswith("create"):
                    self.edit_study_file()
                elif line.endswith("--confirm") or line.startswith("conclude"):
                    self.go_on_until(line)
                elif "--production" in line:
                    self.type(next_command(self.printed[-1]))  # adopts the recipe
                self.type(line)
        return self.terminal.json(f"conclude {self.study}")["conclusion"]

    def edit_study_file(self):
        [edit] = self.blocks("toml")
        study = tomllib.loads(Path("study.toml").read_text()) | tomllib.loads(edit)
        study["options"]["seed"] = 1
        write("study.toml", tomli_w.dumps(study))

    def go_on_until(self, line):
        """Types each command that the one before names."""
        for _ in range(MOST_COMMANDS):
            named = next_command(self.printed[-1])
            if named == line:
                return
            self.type(named)
        pytest.fail(f"no command named {line!r}")

    def type(self, line):
        if line.startswith("judge"):
            for judge in self.tastes:
                sitting = f"{line} --judge '{judge}'"
                self.printed.append(self.terminal.out(sitting, typed=self.rankings(judge)))
            return
        self.printed.append(self.terminal.out(line))
        if line.startswith("ask"):
            self.make_parts()

    def make_parts(self):
        day = self.rng.normal(0, NOISE / 2)
        for part in self.terminal.parts(self.study):
            label, run = part["label"], part["settings"]
            self.parts.setdefault(label, (run, day + self.rng.normal(0, NOISE)))
            if part["status"].endswith("PENDING") and "cooling" in run:
                cycle = run["cooling"] + self.rng.normal(18.3, 0.4)
                self.terminal.run(f"report {self.study} {label} cycle_time={cycle:.1f}")

    def rankings(self, judge):
        def flaws(label):
            run, luck = self.parts[label]
            off = ((run[name] - best) / width for name, (best, width) in self.tastes[judge].items())
            return sum(each**2 for each in off) - luck + self.rng.normal(0, NOISE)

        waiting = self.terminal.json(f"status {self.study}")["open_comparisons"]
        return "".join(" ".join(sorted(each["labels"], key=flaws)) + "\n" for each in waiting)


def test_the_tutorial_ends_in_a_confirmed_recipe_and_shows_what_is_printed(terminal):
    reader = Reader(terminal, "tutorial.md", "housing", HOUSING)
    end = reader.follow_the_page()
    assert end["status"] == "CONCLUSION_STATUS_CONFIRMED"
    assert end["is_reference"]
    assert all(abs(end["settings"][name] - at) < width for name, (at, width) in HOUSING[""].items())

    # The figures depend on the model's version, so only the lines without any are compared.
    printed = " ".join(" ".join(reader.printed).split())
    shown = re.findall(r"^[^\d\n]*[a-z][^\d\n]*$", "".join(reader.blocks("text")), re.MULTILINE)
    assert [line for line in shown if " ".join(line.rstrip(". ").split()) not in printed] == []


def test_the_panels_guide_ends_in_a_confirmed_recipe(terminal):
    end = Reader(terminal, "panel.md", "biscuit", BISCUIT).follow_the_page()
    assert end["status"] == "CONCLUSION_STATUS_CONFIRMED"
    assert end["by_judge"].keys() == BISCUIT.keys()
