"""Whether a verdict is true in a plant, and how near its recipe comes to the best."""

from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from benchmarks import figures
from benchmarks.cells import Cell, Result, Results
from benchmarks.harness import PAGE, Benchmark
from benchmarks.plant.simulation import NOISES, Plant, tuned, with_binding_limit
from benchmarks.recipe.claims import LEVEL, NOTICEABLE, checked
from benchmarks.recipe.fresh import FRESH
from benchmarks.recipe.held_out import HELD_OUT
from benchmarks.recipe.process import Process, columns
from benchmarks.recipe.processes import REAL_SHAPED
from choicebo_engine import NoConclusionError, Options

STAGES = (17, 33)
REGRETS = (0.0, 0.2, 0.6)
PROCESSES = {process.name: process for process in (*REAL_SHAPED, *HELD_OUT, *FRESH)}
UNSEEN = [name for name, process in PROCESSES.items() if process.held_out]
# Each is a level of noise, and the regret of today's recipe in hundredths.
PLANTS = [f"{noise}-{100 * regret:.0f}" for noise, regret in product(NOISES, REGRETS)]
LIMITED = ["scatter-60-limit", "days-60-limit"]


def measure(cell: Cell, stages: Sequence[int] = STAGES, process: Process | None = None) -> Result:
    noise, regret, *limited = cell.method.split("-")
    process = tuned(process or PROCESSES[cell.problem], int(regret) / 100, seed=cell.seed)
    if limited:
        process = with_binding_limit(process, seed=cell.seed)
    run = Plant(process, NOISES[noise], seed=cell.seed)
    result: dict[str, Any] = {str(parts): verdict(run.run(parts)) for parts in stages}
    return {**result, "seconds": float(np.median(run.seconds))}


def verdict(run: Plant) -> Result:
    process, parts = run.process, run.study.candidates
    effort = {
        "questions": run.questions,
        "repeats": len(parts) - len({frozenset(part.settings.items()) for part in parts}),
    }
    try:
        end = run.conclusion()
    except NoConclusionError:
        return {**effort, "regret": process.regret(process.today), "new": False}
    found = {
        **effort,
        **checked(process, run.judge, end),
        "regret": process.regret(end.settings),
        "new": end.settings != parts[0].settings,
    }
    if any(objective.has_limits for objective, _ in process.gauges):
        found["scrap"] = float(run.scrap(columns([end.settings]))[0])
        if end.scrap:
            found["stated_scrap"] = [end.scrap.low, end.scrap.mean, end.scrap.high]
    return found


def verdicts(
    results: Results, problems: Sequence[str], methods: Sequence[str], parts: int
) -> list[Result]:
    cells = product(problems, methods)
    return [verdict for cell in cells for verdict in results.values(*cell, str(parts))]


def _mean(found: Sequence[Result], figure: Callable[[Result], float], form: str = ".0%") -> str:
    return figures.mean([*map(figure, found)], form)


def _honesty(found: Sequence[Result]) -> list[object]:
    """Shares are of the conclusions that name a new recipe. Today's own is 50% by definition."""
    new = [verdict for verdict in found if verdict["new"] and "stated" in verdict]
    windows = [verdict for verdict in found if "met" in verdict]
    return [
        len(found),
        len(new),
        figures.mean_and_error([v["stated"] - v["truth"] for v in new], ".2f"),
        _mean(new, lambda v: v["covered"]),
        _mean(new, lambda v: v["interval"], ".2f"),
        _mean(found, lambda v: v.get("truth", 0.5) < NOTICEABLE),
        len(windows),
        _mean(windows, lambda v: v["met"] >= LEVEL),
    ]


def tables(results: Results, problems: Sequence[str] = UNSEEN) -> list[str]:
    honesty = ["studies", "new recipes", "stated less true share", "ranges that cover"]
    honesty += ["their width", "noticeably worse", "windows", "windows that hold"]
    rows = {noise: [m for m in PLANTS if m.startswith(noise)] for noise in NOISES}
    rows["days, from 0.2"] = ["days-20"]
    most = 3 * Options().max_scrap
    return [
        figures.table(
            "Honesty, pooled over the three regrets of today's recipe.",
            ["noise", "parts", *honesty],
            (
                [name, parts, *_honesty(found)]
                for (name, methods), parts in product(rows.items(), STAGES)
                if (found := verdicts(results, problems, methods, parts))
            ),
        ),
        figures.table(
            f"The mean regret at {STAGES[0]} parts and at {STAGES[1]}, and the effort by then.",
            ["noise", *(f"from {regret:g}" for regret in REGRETS), "repeats", "questions"],
            (
                [
                    noise,
                    *(
                        ", ".join(
                            _mean(verdicts(results, problems, [m], n), lambda v: v["regret"], ".3f")
                            for n in STAGES
                        )
                        for m in rows[noise]
                    ),
                    _mean(last, lambda v: v["repeats"], ".1f"),
                    _mean(last, lambda v: v["questions"], ".0f"),
                ]
                for noise in NOISES
                if (last := verdicts(results, problems, rows[noise], STAGES[1]))
            ),
        ),
        figures.table(
            "Scrap, where the best recipe breaks a gauge's limit.",
            ["noise", "parts", "studies", f"true scrap within {most:.0%}", "median", "covered"],
            (
                [
                    method.split("-")[0],
                    parts,
                    len(found),
                    _mean(found, lambda v: v["scrap"] <= most),
                    figures.median([v["scrap"] for v in found], ".1%"),
                    _mean([v for v in found if "stated_scrap" in v], _covers_scrap),
                ]
                for method, parts in product(LIMITED, STAGES)
                if (
                    found := [
                        v for v in verdicts(results, problems, [method], parts) if "scrap" in v
                    ]
                )
            ),
        ),
    ]


def _covers_scrap(verdict: Result) -> bool:
    """To the hundredth of a percent that is shown."""
    low, _, high = verdict["stated_scrap"]
    return bool(low - 5e-5 <= verdict["scrap"] <= high + 5e-5)


def plot(results: Results) -> Figure:
    figure, axes = figures.panels(list(NOISES))
    for noise, panel in zip(NOISES, axes, strict=True):
        methods = [method for method in PLANTS if method.startswith(noise)]
        for parts, fill in zip(STAGES, ("white", figures.OURS), strict=True):
            found = verdicts(results, UNSEEN, methods, parts)
            shares = [(v["stated"], v["truth"]) for v in found if v["new"] and "stated" in v]
            panel.plot(*np.reshape(shares, (-1, 2)).T, "o", ms=4, color=figures.OURS, mfc=fill)
        panel.axline((0, 0), slope=1, color=figures.THEIRS, linewidth=0.8)
        panel.set(xlim=(0.45, 1.02), ylim=(-0.02, 1.02), xlabel="stated share")
    axes[0].set_ylabel("true share")
    figure.supxlabel(
        f"Each new recipe against today's, at {STAGES[0]} parts (open) and {STAGES[1]} (filled)",
        fontsize="medium",
    )
    return figure


BENCHMARK = Benchmark(
    name="plant",
    problems=list(PROCESSES),
    methods=[*PLANTS, *LIMITED],
    seeds=3,
    measure=measure,
    tables=tables,
    plot=plot,
    held_out=UNSEEN,
    page=PAGE.with_name("benchmarks-plant.md"),
)
