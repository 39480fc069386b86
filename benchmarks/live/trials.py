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
}
LIMITED = {"usual-limit": "not live", "live-limit": "live"}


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
    found = {f"regret{parts}": plant.run(parts).regret() for parts in stages}
    parts = plant.study.candidates
    x = columns([part.settings for part in parts])
    worth = np.where(process.fails(x), process.range[0], process.liking(x))
    losses = (worth[0] - worth[1:]) / (process.best - process.median)
    if case == "limit":
        scrap, end = plant.scrap(x), columns([plant.conclusion().settings])
        found |= {"today": scrap[0], "trials": scrap[1:].mean(), "end": plant.scrap(end)[0]}
    return {
        **found,
        "worse": float(np.mean(losses >= MUCH_WORSE)),
        "loss": float(losses.mean()),
        "failed": float(np.mean([part.status is Status.FAILED for part in parts[1:]])),
    }


def tables(results: Results) -> list[str]:
    def table(caption: str, methods: dict[str, str], shown: dict[str, tuple[str, str]]) -> str:
        rows = (
            [
                label,
                *(figures.mean_and_error(results.pooled(method, k), f) for k, f in shown.values()),
                studies,
            ]
            for method, label in methods.items()
            if (studies := len(results.pooled(method, "loss")))
        )
        return figures.table(caption, ["search", *shown, "studies"], rows)

    costs = {"much worse": ("worse", ".1%"), "failed": ("failed", ".1%"), "loss": ("loss", ".2f")}
    regrets = {f"regret at {parts}": (f"regret{parts}", ".3f") for parts in STAGES}
    scrap = {
        "today's recipe": ("today", ".1%"),
        "trial parts": ("trials", ".1%"),
        "concluded recipe": ("end", ".1%"),
        "its regret": (f"regret{STAGES[0]}", ".2f"),
    }
    return [
        table("**Trials:** means over studies, ± their standard errors.", METHODS, costs | regrets),
        table("**Scrap,** where the best recipe breaks a gauge's limit.", LIMITED, scrap),
    ]


BENCHMARK = Benchmark(
    name="live",
    problems=list(TRAITS),
    methods=[*METHODS, *LIMITED],
    seeds=dict.fromkeys(METHODS, 1) | dict.fromkeys(LIMITED, 2) | {"live": 4, "live-remarks": 4},
    measure=measure,
    tables=tables,
    held_out=UNSEEN,
)
