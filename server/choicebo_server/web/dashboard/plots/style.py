"""The colours and labels of all figures."""

import html
import textwrap
from collections.abc import Sequence
from typing import Any

from choicebo.v1.study_pb2 import Objective
from choicebo_server.formats.sheets.numbers import format_number

Figure = dict[str, Any]

ACCENT = "#0b6e6e"
FAINT = "#c3cad0"
INK = "#1b2429"
LIMIT = "#b45309"
FAILURE = "#a3281c"
# One for each utility, in the order of `.utility-N` in the style sheet.
COLOURS = (ACCENT, "#b45309", "#5b5bd6", "#b0367a", "#4d7c0f", "#0369a1", "#854d0e", "#52525b")
# Longer labels would crowd out the plot.
LONGEST_LABEL = 24


def text(words: str) -> str:
    """Plotly reads tags and links in any label, and entities as text."""
    return html.escape(words, quote=False)


def labels(names: Sequence[str]) -> list[str]:
    """Long names lose their middle, unless two would then read the same: those are wrapped."""
    half = LONGEST_LABEL // 2
    cut = [n if len(n) <= LONGEST_LABEL else f"{n[:half]}…{n[-half:]}" for n in names]
    return [
        text(short) if cut.count(short) == 1 else wrapped(name)
        for name, short in zip(names, cut, strict=True)
    ]


def wrapped(words: str, width: int = LONGEST_LABEL) -> str:
    return "<br>".join(map(text, textwrap.wrap(words, width)))


def criterion_name(utility: int, utilities: int) -> str:
    """As in a recommendation's `best_at`. Utilities count from zero."""
    return "Overall liking" if utilities == 1 else f"Criterion {utility + 1}"


def limits(gauge: Objective) -> dict[str, float]:
    """By their words, such as "at most 40"."""
    return {
        f"{field.name.replace('_', ' ')} {format_number(value)}": value
        for field, value in gauge.ListFields()
        if field.name in ("at_least", "at_most")
    }


def limit(words: str, **ends: object) -> Figure:
    line = {"color": LIMIT, "width": 1.5, "dash": "dash"}
    label = {"text": words, "font": {"color": LIMIT}, "yanchor": "bottom"}
    return {"type": "line", "line": line, "label": label, **ends}


def whole_ticks(count: int) -> Figure:
    return {"dtick": 1} if count < 10 else {}
