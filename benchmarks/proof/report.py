"""Savings, windows and intervals, held against the truth.

Windows and intervals are also read from the finished cells of `python -m benchmarks.recipe`.
"""

from collections.abc import Sequence

from matplotlib.figure import Figure

from benchmarks import figures
from benchmarks.cells import Cell, Result, Results
from benchmarks.harness import Benchmark
from benchmarks.proof import saving
from benchmarks.recipe import regret
from benchmarks.recipe.claims import LEVEL
from benchmarks.recipe.processes import PROCESSES
from benchmarks.recipe.simulation import CAREFUL, NOISY

RANKERS = {"ranks": CAREFUL, "noisy": NOISY}
COSTED = [name for name, p in PROCESSES.items() if any(o.name == saving.COST for o, _ in p.gauges)]


def measure(cell: Cell) -> Result:
    return saving.measure(PROCESSES[cell.problem], RANKERS[cell.method], cell.seed)


def tables(results: Results) -> list[str]:
    claims = _claims(results)
    return [_savings(results), _windows(claims), _intervals(claims)]


def _claims(results: Results) -> dict[tuple[str, str], list[Result]]:
    """What was checked of each conclusion, by the kind of study and its judge."""
    recipe = Results(results.folder.with_name(regret.BENCHMARK.name))
    found = {}
    for judge in RANKERS:
        for group, names in regret.GROUPS.items():
            found[group, judge] = regret.pooled(recipe, names, f"choicebo-{judge}", "claims")
        found["With `favour`", judge] = regret.pooled(results, COSTED, judge, "claims")
    return {
        key: [claim for study in studies for claim in study]
        for key, studies in found.items()
        if studies
    }


def _each(claims: Sequence[Result], key: str) -> list[float]:
    return [claim[key] for claim in claims if key in claim]


def _savings(results: Results) -> str:
    return figures.table(
        f"With `favour`, after {saving.PARTS} parts.",
        ["process", "judge", "no worse", "not noticeably worse", "median saving", "studies"],
        (
            [
                label,
                judge,
                figures.mean(regret.pooled(results, names, judge, "no_worse"), ".0%"),
                figures.mean(regret.pooled(results, names, judge, "unnoticed"), ".0%"),
                figures.median(savings, ".0%"),
                len(savings),
            ]
            for judge in RANKERS
            for label, names in {**{name: [name] for name in COSTED}, "all": COSTED}.items()
            if (savings := regret.pooled(results, names, judge, "saving"))
        ),
    )


def _windows(claims: dict[tuple[str, str], list[Result]]) -> str:
    header = ["points that meet the claims", "windows that hold", "their median width", "windows"]
    return figures.table(
        "Windows. One holds if nine in ten of its points meet its claims.",
        ["studies", "judge", *header],
        (
            [
                *key,
                figures.mean(_each(found, "met"), ".0%"),
                figures.mean([met >= LEVEL for met in _each(found, "met")], ".0%"),
                figures.median(_each(found, "width"), ".0%"),
                len(found),
            ]
            for key, found in claims.items()
        ),
    )


def _intervals(claims: dict[tuple[str, str], list[Result]]) -> str:
    columns = {
        "covered": "cover the truth",
        "interval": "mean width",
        "stated": "mean stated share",
        "truth": "mean true share",
    }
    return figures.table(
        "The 95% intervals of `beats_reference`.",
        ["studies", "judge", *columns.values(), "intervals"],
        (
            [*key, *(figures.mean(_each(found, column), ".0%") for column in columns), len(covered)]
            for key, found in claims.items()
            if (covered := _each(found, "covered"))
        ),
    )


def plot(results: Results) -> Figure:
    figure, (savings, windows) = figures.panels(["Savings", "Windows"])
    saved = {name: results.values(name, "ranks", "saving") for name in COSTED}
    figures.dots(savings, {name: values for name, values in saved.items() if values} or {"": []})
    savings.set_xlabel("share of the possible saving")
    claims = [claim for found in _claims(results).values() for claim in found]
    windows.hist(_each(claims, "met"), bins=20, range=(0, 1), color=figures.OURS)
    windows.axvline(LEVEL, color=figures.THEIRS, linestyle=":")
    windows.set(xlabel="share of points that meet the claims", ylabel="windows")
    return figure


BENCHMARK = Benchmark(
    name="proof",
    problems=COSTED,
    methods=[*RANKERS],
    seeds=6,
    measure=measure,
    tables=tables,
    plot=plot,
    held_out=regret.BENCHMARK.held_out,
    page=regret.BENCHMARK.page,
)
