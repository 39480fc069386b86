"""Regret against parts made: choicebo beside Sobol, PairwiseGP with EUBO, and an oracle."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from benchmarks import figures
from benchmarks.cells import Cell, Result, Results
from benchmarks.front.peers import PairwiseSearch, oracle_proposal
from benchmarks.front.problems import PROBLEMS, Problem, sobol
from benchmarks.front.simulation import INITIAL_PARTS, PARTS, Simulation
from benchmarks.harness import Benchmark
from benchmarks.pareto import Array

PEERS = {"sobol": "Sobol", "pairwise": "PairwiseGP, EUBO", "oracle": "oracle"}
OURS = {"learnt": "choicebo"}
NAMES = ("BraninCurrin", "DTLZ2", "Ridge", "Peaks", "ZDT3")
DIGITS = "#.2g"  # regrets span two orders of magnitude


def measure(cell: Cell) -> Result:
    problem, method, seed = PROBLEMS[cell.problem], cell.method, cell.seed
    points, result = _peer(problem, method, seed) if method in PEERS else _ours(problem, seed)
    curve = [problem.regret(points[:parts]) for parts in range(INITIAL_PARTS, len(points) + 1)]
    return {**result, "regret": curve[-1], "curve": curve}


def _peer(problem: Problem, method: str, seed: int) -> tuple[Array, Result]:
    points = sobol(problem.inputs, PARTS if method == "sobol" else INITIAL_PARTS, seed=seed)
    if method == "pairwise":
        search = PairwiseSearch(problem, points, seed)
        while len(search.points) < PARTS:
            search.add(search.propose())
        points = search.points
    while len(points) < PARTS:
        points = np.vstack([points, oracle_proposal(problem, points)])
    return points, {}


def _ours(problem: Problem, seed: int) -> tuple[Array, Result]:
    run = Simulation(problem, seed=seed).run()
    return run.points, {
        "recommended_regret": run.regret(run.recommended()),
        "questions": len(run.study.choices),
        "utilities": run.utilities(),
    }


def tables(results: Results) -> list[str]:
    def row(label: str, method: str, key: str = "regret", form: str = DIGITS) -> list[object]:
        found = [results.values(problem, method, key) for problem in NAMES]
        spreads = (figures.median_and_range(values, form) for values in found)
        return [label, *spreads, max(map(len, found))]

    ratios = (
        figures.ratio(*(results.values(problem, m, "regret") for m in ("learnt", "oracle")))
        for problem in NAMES
    )
    return [
        figures.table(
            f"Regret after {PARTS} parts: the median, and the range over seeds.",
            ["method", *NAMES, "seeds"],
            [
                *(row(label, method) for method, label in (OURS | PEERS).items()),
                ["choicebo ÷ oracle", *ratios, ""],
            ],
        ),
        figures.table(
            "The studies with default options, at their end.",
            ["figure", *NAMES, "seeds"],
            [
                row("regret of the recommended parts", "learnt", "recommended_regret"),
                row("questions", "learnt", "questions", "g"),
                row("utilities found", "learnt", "utilities", "g"),
                ["true criteria", *(PROBLEMS[problem].utilities for problem in NAMES), ""],
            ],
        ),
    ]


def plot(results: Results) -> Figure:
    colours = {"sobol": "#999999", "pairwise": "#e69f00", "oracle": "k", "learnt": figures.OURS}
    figure, axes = figures.panels(NAMES)
    parts = np.arange(INITIAL_PARTS, PARTS + 1)
    lines = {}
    for problem, panel in zip(NAMES, axes, strict=True):
        for method, colour in colours.items():
            if curves := results.values(problem, method, "curve"):
                low, middle, high = np.percentile(curves, [0, 50, 100], axis=0)
                [lines[(PEERS | OURS)[method]]] = panel.plot(parts, middle, color=colour)
                panel.fill_between(parts, low, high, color=colour, alpha=0.12, linewidth=0)
        panel.set_yscale("log")
        panel.yaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_formatter=NullFormatter())
        panel.yaxis.set_major_formatter("{x:g}")
    figure.legend(
        list(lines.values()), list(lines), loc="outside upper center", ncols=4, frameon=False
    )
    figure.supxlabel("parts made", fontsize="medium")
    figure.supylabel("regret: median and range", fontsize="medium")
    return figure


BENCHMARK = Benchmark(
    name="front",
    problems=NAMES,
    methods=[*OURS, *PEERS],
    seeds={"learnt": 3, "sobol": 3, "pairwise": 1, "oracle": 1},
    measure=measure,
    tables=tables,
    plot=plot,
)
