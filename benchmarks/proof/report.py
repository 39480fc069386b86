"""What a favoured gauge saves, and whether its recipe is truly no worse."""

from matplotlib.figure import Figure

from benchmarks import figures
from benchmarks.cells import Cell, Result, Results
from benchmarks.harness import Benchmark
from benchmarks.proof import saving
from benchmarks.recipe import regret
from benchmarks.recipe.processes import PROCESSES
from benchmarks.recipe.simulation import CAREFUL, NOISY

RANKERS = {"ranks": CAREFUL, "noisy": NOISY}
COSTED = [name for name, p in PROCESSES.items() if any(o.name == saving.COST for o, _ in p.gauges)]


def measure(cell: Cell) -> Result:
    return saving.measure(PROCESSES[cell.problem], RANKERS[cell.method], cell.seed)


def tables(results: Results) -> list[str]:
    return [_savings(results)]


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


def plot(results: Results) -> Figure:
    figure, [savings] = figures.panels(["Savings"])
    saved = {name: results.values(name, "ranks", "saving") for name in COSTED}
    figures.dots(savings, {name: values for name, values in saved.items() if values} or {"": []})
    savings.set_xlabel("share of the possible saving")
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
