"""Markdown tables and plots of results."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

MISSING = "–"
COLUMNS = 5
OURS, THEIRS = "#0072b2", "#777777"


def table(caption: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return f"{caption}\n\n" + "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def median(values: Sequence[float], form: str = ".3f") -> str:
    return format(np.median(values), form) if values else MISSING


def median_and_range(values: Sequence[float], form: str = ".3f") -> str:
    if len(values) < 2:
        return median(values, form)
    return f"{median(values, form)} ({min(values):{form}}–{max(values):{form}})"


def mean(values: Sequence[float], form: str = ".3f") -> str:
    return format(np.mean(values), form) if values else MISSING


def mean_and_error(values: Sequence[float], form: str = ".3f") -> str:
    if len(values) < 2:
        return mean(values, form)
    return f"{mean(values, form)} ± {np.std(values, ddof=1) / math.sqrt(len(values)):{form}}"


def share(flags: Sequence[bool]) -> str:
    """With its count, which says how far the share can be trusted."""
    return f"{sum(flags):.0f} of {len(flags)}" if flags else MISSING


def ratio(values: Sequence[float], others: Sequence[float]) -> str:
    """Of the medians."""
    return f"{np.median(values) / np.median(others):.2f}×" if values and others else MISSING


def panels(titles: Sequence[str], *, height: float = 2.8) -> tuple[Figure, list[Axes]]:
    columns = min(COLUMNS, len(titles))
    rows = math.ceil(len(titles) / columns)
    figure = Figure(figsize=(3.2 * columns + 1, height * rows + 0.5), layout="constrained")
    axes = [figure.add_subplot(rows, columns, i, title=title) for i, title in enumerate(titles, 1)]
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
        panel.grid(alpha=0.25)
    return figure, axes
