"""The regret of the one recipe that is concluded, beside that of other optimisers."""

from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from benchmarks import figures
from benchmarks.cells import Cell, Result, Results
from benchmarks.harness import PAGE, Benchmark
from benchmarks.peers.one_recipe import Exact, Marks, Pairwise, Peer
from benchmarks.recipe.held_out import HELD_OUT
from benchmarks.recipe.processes import ABSTRACT, PROCESSES, REAL_SHAPED
from benchmarks.recipe.simulation import JUDGES, Simulation
from choicebo_engine import NoConclusionError

STAGES = (20, 30)
GROUPS = {
    "Ridge, Peaks and Hartmann": [process.name for process in ABSTRACT],
    "Five real-shaped processes": [process.name for process in REAL_SHAPED],
    "Two held-out processes": [process.name for process in HELD_OUT],
}
# Each is an optimiser and a judge.
METHODS = {
    "choicebo-ranks": "choicebo, rankings",
    "pairwise-ranks": "PairwiseGP, rankings",
    "optuna-ranks": "optuna-dashboard, rankings",
    "marks-ranks": "qLogNEI, marks",
    "choicebo-noisy": "choicebo, noisy rankings",
    "pairwise-noisy": "PairwiseGP, noisy rankings",
    "optuna-noisy": "optuna-dashboard, noisy rankings",
    "marks-noisy": "qLogNEI, noisy marks",
    "choicebo-unbeaten": "choicebo, the unbeaten",
    "pairwise-unbeaten": "PairwiseGP, the unbeaten",
    "exact-ranks": "qLogNEI, the exact liking",
}


def measure(cell: Cell, earlier: Result | None = None, stages: Sequence[int] = STAGES) -> Result:
    return _peer(cell, earlier, stages) if earlier else _ours(cell, stages)


def follows(cell: Cell) -> Cell | None:
    """A peer takes its start and its number of questions from choicebo's study."""
    optimiser, judge = cell.method.split("-")
    return None if optimiser == "choicebo" else cell._replace(method=f"choicebo-{judge}")


def _ours(cell: Cell, stages: Sequence[int]) -> Result:
    process, judge = PROCESSES[cell.problem], JUDGES[cell.method.split("-")[1]]
    run = Simulation(process, seed=cell.seed, judge=judge)
    result: dict[str, Any] = {"asked": []}
    for parts in range(1, stages[-1] + 1):
        result["asked"].append(run.run(parts).questions)
        if parts not in stages:
            continue
        result[f"questions{parts}"] = run.questions
        try:
            end = run.conclusion()
        except NoConclusionError:
            result[f"regret{parts}"] = process.worst_regret
            continue
        result[f"regret{parts}"] = process.regret(end.settings)
    start = run.study.candidates[: run.study.initial_candidates]
    return {
        **result,
        "start": [dict(part.settings) for part in start],
        "seconds": float(np.median(run.seconds)),
    }


def _peer(cell: Cell, ours: Result, stages: Sequence[int]) -> Result:
    process, (optimiser, judge) = PROCESSES[cell.problem], cell.method.split("-")
    peer = _peer_type(optimiser)(process, JUDGES[judge], ours["start"], cell.seed)
    result = {}
    for parts in stages:
        while len(peer.points) < parts:
            peer.step(ours["asked"][len(peer.points)])
        anywhere, made = map(process.regret, peer.conclusions())
        result |= {f"regret{parts}": anywhere, f"made{parts}": made}
        result[f"questions{parts}"] = peer.questions
    return {**result, "seconds": float(np.median(peer.seconds))}


def _peer_type(optimiser: str) -> type[Peer]:
    if optimiser == "optuna":
        from benchmarks.peers.optuna_sampler import Optuna

        return Optuna
    return {"pairwise": Pairwise, "marks": Marks, "exact": Exact}[optimiser]


def pooled(results: Results, problems: Sequence[str], method: str, key: str) -> list[Any]:
    return [value for problem in problems for value in results.values(problem, method, key)]


def regrets(results: Results, problems: Sequence[str], method: str, parts: int) -> list[float]:
    """A peer has two ways to conclude, and is credited with the better over these problems."""
    ways = (pooled(results, problems, method, f"{way}{parts}") for way in ("regret", "made"))
    return min(filter(None, ways), key=np.mean, default=[])


def tables(results: Results) -> list[str]:
    header = [f"{figure} at {parts}" for figure in ("regret", "questions") for parts in STAGES]
    by_group = [
        figures.table(
            f"{group}: means over studies, with their standard errors.",
            ["method and judge", *header, "seconds for a proposal", "studies"],
            (
                [
                    label,
                    *(figures.mean_and_error(regrets(results, names, method, n)) for n in STAGES),
                    *(
                        figures.mean(pooled(results, names, method, f"questions{n}"), ".0f")
                        for n in STAGES
                    ),
                    figures.median(seconds, ".2f"),
                    len(seconds),
                ]
                for method, label in METHODS.items()
                if (seconds := pooled(results, names, method, "seconds"))
            ),
        )
        for group, names in GROUPS.items()
    ]
    ours = [method for method in METHODS if method.startswith("choicebo")]
    by_process = figures.table(
        f"Each process: the mean regret at {STAGES[0]} parts, and at {STAGES[1]}.",
        ["process", "today's recipe", *(METHODS[method] for method in ours)],
        (
            [
                name,
                f"{process.regret(process.today):.2f}" if process.today else figures.MISSING,
                *(
                    ", ".join(figures.mean(regrets(results, [name], method, n)) for n in STAGES)
                    for method in ours
                ),
            ]
            for name, process in PROCESSES.items()
            if any(results.by_seed(name, method) for method in ours)
        ),
    )
    return [*by_group, by_process]


def plot(results: Results) -> Figure:
    figure, axes = figures.panels(list(GROUPS), height=4)
    for names, panel in zip(GROUPS.values(), axes, strict=True):
        for row, (method, label) in enumerate(METHODS.items()):
            colour = figures.OURS if label.startswith("choicebo") else figures.THEIRS
            for parts, shift, fill in zip(STAGES, (-0.15, 0.15), ("white", colour), strict=True):
                if values := regrets(results, names, method, parts):
                    error = np.std(values, ddof=len(values) > 1) / np.sqrt(len(values))
                    panel.errorbar(
                        np.mean(values), row + shift, xerr=error, fmt="o", color=colour, mfc=fill
                    )
        panel.set_yticks(range(len(METHODS)), list(METHODS.values()))
        panel.set_ylim(len(METHODS) - 0.5, -0.5)
        panel.set_xlim(left=0)
        panel.locator_params(axis="x", nbins=4)
    figures.label_first_column(axes)
    figure.supxlabel(
        f"Mean regret and its standard error, at {STAGES[0]} parts (open) and {STAGES[1]} (filled)",
        fontsize="medium",
    )
    return figure


BENCHMARK = Benchmark(
    name="recipe",
    problems=list(PROCESSES),
    methods=list(METHODS),
    seeds=12,
    measure=measure,
    follows=follows,
    tables=tables,
    plot=plot,
    applies=lambda cell: "optuna" not in cell.method or bool(find_spec("optuna_dashboard")),
    routine=lambda cell: "optuna" not in cell.method,
    held_out=[process.name for process in HELD_OUT],
    page=PAGE.with_name("benchmarks-one-recipe.md"),
)
