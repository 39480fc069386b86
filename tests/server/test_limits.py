import re
from pathlib import Path

from choicebo_engine.observations import MAX_TRAITS
from choicebo_engine.space.catalogue import MAX_RECIPES
from choicebo_engine.space.formulas.parser import MAX_DEPTH, MAX_LENGTH
from choicebo_server import limits

DOCS = Path(__file__).parents[2] / "docs"
OPTIONS = {"MAX_JUDGES_PER_COMPARISON"}


def test_the_manual_states_every_limit_in_order():
    section = (DOCS / "api.md").read_text().partition("## Limits")[2]
    stated = re.findall(r"\d(?:\d|,\d|e\+)*", "".join(re.findall(r"^\|.*", section, re.M)))
    names = [name for name in vars(limits) if name.startswith("MAX_") and name not in OPTIONS]
    assert [float(figure.replace(",", "")) for figure in stated] == [
        getattr(limits, name) for name in names
    ]


def test_the_manual_states_the_engines_limits():
    text = " ".join((DOCS / "api.md").read_text().split())
    assert f"up to {MAX_LENGTH:,} characters and nests up to {MAX_DEPTH} deep" in text
    assert f"up to {MAX_TRAITS} traits" in text
    assert f"up to {MAX_RECIPES:,} recipes" in text
