"""What a live search's trial parts cost, and how near it comes to the best recipe."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from benchmarks import figures
from benchmarks.cells import Cell, Result, Results
from benchmarks.harness import Benchmark
from benchmarks.plant.simulation import NOISES, Plant, tuned, with_binding_limit
from benchmarks.recipe.process import columns
from benchmarks.recipe.processes import PROCESSES, UNSEEN
from benchmarks.remarks.judge import Remarker
from benchmarks.remarks.traits import TRAITS
from choicebo_engine import Status

TODAYS_REGRET = 0.2
MUCH_WORSE = 0.2  # in regret, than today's recipe
STAGES = (33, 61)  # today's part counts
JUDGED_DAYS = 4  # before the judge goes away
METHODS = {
    "usual": "not live",
    "live": "live",
    "live-remarks": "live, with remarks",
    "live-best": "live, from the best recipe",
    "usual-away": "not live, and the judge leaves",
    "live-away": "live, and the judge leaves",
    "usual-limit": "not live, with a limit",
    "live-limit": "live, with a limit",
}


class Deserted(Plant):
    """After a few days, the comparisons stay open."""

    def answer(self, comparisons: Iterable[Sequence[int]]) -> None:
        if self.day < JUDGED_DAYS:
            return super().answer(comparisons)
        waiting = (*self.study.open_comparisons, *map(tuple, comparisons))
        self.study = replace(self.study, open_comparisons=waiting)
        return None


def measure(cell: Cell, stages: Sequence[int] = STAGES) -> Result:
    kind, _, case = cell.method.partition("-")
    process = tuned(PROCESSES[cell.problem], 0 if case == "best" else TODAYS_REGRET, seed=cell.seed)
    if case == "limit":
        process = with_binding_limit(process, seed=cell.seed)
    setup = {"remarker": Remarker(TRAITS[cell.problem], cell.seed)} if case == "remarks" else {}
    plant = (Deserted if case == "away" else Plant)(
        process, NOISES["days"], seed=cell.seed, live=kind == "live", **setup
    )
    if case in ("remarks", "limit", "best"):
        stages = stages[:1]
    regrets = {f"regret{parts}": plant.run(parts).regret() for parts in stages}
    parts = plant.study.candidates
    x = columns([part.settings for part in parts])
    worth = np.where(process.fails(x), process.range[0], process.liking(x))
    losses = (worth[0] - worth[1:]) / (process.best - process.median)
    scrap = np.broadcast_to(plant.scrap(x), len(parts))
    return {
        **regrets,
        "worse": float(np.mean(losses >= MUCH_WORSE)),
        "loss": float(losses.mean()),
        "failed": float(np.mean([part.status is Status.FAILED for part in parts[1:]])),
        "scrap": float(scrap[1:].mean() - scrap[0]),
    }


def tables(results: Results) -> list[str]:
    def row(method: str) -> list[object]:
        def mean(key: str, form: str) -> str:
            return figures.mean_and_error(results.pooled(method, key), form)

        shares = [mean("worse", ".1%"), mean("failed", ".1%"), mean("scrap", ".1%")]
        regrets = [mean(f"regret{parts}", ".3f") for parts in STAGES]
        studies = len(results.pooled(method, "loss"))
        return [METHODS[method], *shares, mean("loss", ".2f"), *regrets, studies]

    header = ["search", "much worse", "failed", "added scrap", "mean loss"]
    header += [*(f"regret at {parts}" for parts in STAGES), "studies"]
    rows = (row(method) for method in METHODS if results.pooled(method, "loss"))
    return [figures.table("Means over studies, ± their standard errors.", header, rows)]


BENCHMARK = Benchmark(
    name="live",
    problems=list(TRAITS),
    methods=list(METHODS),
    seeds=dict.fromkeys(METHODS, 1) | {"live": 4, "live-remarks": 4, "live-limit": 2},
    measure=measure,
    tables=tables,
    held_out=UNSEEN,
)
