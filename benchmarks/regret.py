"""Regret against parts made: choicebo beside Sobol, PairwiseGP with EUBO, and an oracle."""

import time

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from benchmarks import figures
from benchmarks.cells import Cell, Result, Results
from benchmarks.harness import Benchmark
from benchmarks.pareto import Array
from benchmarks.peers.optimisers import PairwiseSearch, oracle_proposal
from benchmarks.problems import PROBLEMS, Problem, sobol
from benchmarks.simulation import INITIAL_PARTS, PARTS, Judge, Simulation
from choicebo_engine.study import Options

PEERS = {"sobol": "Sobol", "pairwise": "PairwiseGP, EUBO", "oracle": "oracle"}
ACQUISITIONS = {"ucb": "choiceUCB", "thompson": "choiceThompson", "learnt": "choicebo"}
VARIANTS = {
    "stated": "utilities stated",
    "two-questions": "two questions",
    "slips": "judge slips",
    "noisy": "noisy process",
}
SLIP_RATE = 0.1
PROCESS_NOISE = 0.1
DIGITS = "#.2g"  # regrets span two orders of magnitude

# To save time, a routine run gives all seeds to the default alone, and keeps the rest to these.
RIVAL_SEEDS = 5
VARIANT_PROBLEMS = ("BraninCurrin", "ZDT1", "VehicleSafety", "DTLZ2")
PUBLISHED_PROBLEMS = (*VARIANT_PROBLEMS, "Kursawe", "DTLZ1")


def measure(cell: Cell) -> Result:
    problem = PROBLEMS[cell.problem]
    points, result = (_peer if cell.method in PEERS else _ours)(problem, cell.method, cell.seed)
    return {**result, **regrets(problem, points)}


def regrets(problem: Problem, points: Array) -> Result:
    curve = [problem.regret(points[:parts]) for parts in range(INITIAL_PARTS, len(points) + 1)]
    return {"regret": curve[-1], "curve": curve}


def _peer(problem: Problem, method: str, seed: int) -> tuple[Array, Result]:
    points = sobol(problem.inputs, PARTS if method == "sobol" else INITIAL_PARTS, seed=seed)
    start = time.process_time()
    if method == "pairwise":
        search = PairwiseSearch(problem, points, seed)
        while len(search.points) < PARTS:
            search.add(search.propose())
        points = search.points
    while len(points) < PARTS:
        points = np.vstack([points, oracle_proposal(problem, points)])
    return points, {"seconds": (time.process_time() - start) / (PARTS - INITIAL_PARTS)}


def _ours(problem: Problem, method: str, seed: int) -> tuple[Array, Result]:
    options = {
        "stated": Options(utilities=problem.utilities),
        "ucb": Options(acquisition="ucb"),
        "thompson": Options(acquisition="thompson"),
        "two-questions": Options(max_questions=2),
    }
    run = Simulation(
        problem,
        seed=seed,
        options=options.get(method, Options()),
        judges=[Judge(slip_rate=SLIP_RATE if method == "slips" else 0.0)],
        noise=PROCESS_NOISE if method == "noisy" else 0.0,
    ).run()
    recommended = run.recommended()
    return run.points, {
        "recommended_regret": run.regret(recommended),
        "recommended": len(recommended),
        "questions": len(run.study.choices),
        "utilities": run.utilities(),
        "seconds": float(np.mean(run.seconds)),
    }


def routine(cell: Cell) -> bool:
    if cell.method != "learnt" and cell.seed >= RIVAL_SEEDS:
        return False
    if cell.method in VARIANTS:
        return cell.problem in VARIANT_PROBLEMS
    return cell.method not in ("ucb", "thompson") or cell.problem in PUBLISHED_PROBLEMS


def tables(results: Results) -> list[str]:
    return [_against_peers(results), _recommendations(results), _variants(results)]


def _title(problem: str) -> str:
    return f"{problem} (held out)" if PROBLEMS[problem].held_out else problem


def _against_peers(results: Results) -> str:
    rows = []
    for problem in PROBLEMS:
        regret = {m: results.values(problem, m, "regret") for m in PEERS | ACQUISITIONS}
        rows.append(
            [
                _title(problem),
                *(
                    figures.median(regret[m], DIGITS)
                    for m in ("sobol", "pairwise", "ucb", "thompson")
                ),
                *(figures.median_and_range(regret[m], DIGITS) for m in ("learnt", "oracle")),
                figures.ratio(regret["learnt"], regret["oracle"]),
                " / ".join(str(len(regret[m])) for m in ("learnt", "pairwise", "oracle")),
            ]
        )
    return figures.table(
        f"Regret after {PARTS} parts: the median, and the range over seeds. "
        "The last column counts the seeds of choicebo, PairwiseGP and the oracle.",
        [
            "problem",
            "Sobol",
            "PairwiseGP, EUBO",
            *ACQUISITIONS.values(),
            "oracle",
            "choicebo ÷ oracle",
            "seeds",
        ],
        rows,
    )


def _recommendations(results: Results) -> str:
    rows = [
        [
            _title(problem),
            figures.median_and_range(
                results.values(problem, "learnt", "recommended_regret"), DIGITS
            ),
            figures.median(results.values(problem, "learnt", "recommended"), "g"),
            figures.median(results.values(problem, "learnt", "questions"), "g"),
            PROBLEMS[problem].utilities,
            ", ".join(map(str, results.values(problem, "learnt", "utilities"))) or figures.MISSING,
            " / ".join(
                figures.median(results.values(problem, method, "seconds"), ".2f")
                for method in ("learnt", "pairwise", "oracle")
            ),
        ]
        for problem in PROBLEMS
    ]
    return figures.table(
        "What choicebo recommends at the end, and what it cost. "
        "CPU seconds are for one proposal by choicebo, PairwiseGP and the oracle.",
        [
            "problem",
            "regret of the recommended",
            "parts recommended",
            "questions",
            "objectives",
            "utilities found",
            "CPU seconds",
        ],
        rows,
    )


def _variants(results: Results) -> str:
    rows = []
    for problem in PROBLEMS:
        clean = results.by_seed(problem, "learnt")
        for method, name in VARIANTS.items():
            if runs := results.by_seed(problem, method):
                regret = results.values(problem, method, "regret")
                rows.append(
                    [
                        _title(problem),
                        name,
                        figures.median_and_range(regret, DIGITS),
                        figures.ratio(regret, [clean[s]["regret"] for s in runs if s in clean]),
                        figures.median(
                            results.values(problem, method, "recommended_regret"), DIGITS
                        ),
                        figures.median(results.values(problem, method, "questions"), "g"),
                        len(runs),
                    ]
                )
    return figures.table(
        "With one thing changed. The ratio is to the default on the same seeds.",
        ["problem", "change", "regret", "÷ default", "of the recommended", "questions", "seeds"],
        rows,
    )


def plot(results: Results) -> Figure:
    colours = ("#999999", "#e69f00", "#000000", "#cc79a7", "#009e73", figures.OURS)
    figure, axes = figures.panels([_title(problem) for problem in PROBLEMS])
    parts = np.arange(INITIAL_PARTS, PARTS + 1)
    lines = {}
    for problem, panel in zip(PROBLEMS, axes, strict=True):
        for (method, name), colour in zip((PEERS | ACQUISITIONS).items(), colours, strict=True):
            if curves := results.values(problem, method, "curve"):
                low, middle, high = np.percentile(curves, [25, 50, 75], axis=0)
                style = "--" if method in PEERS else "-"
                [lines[name]] = panel.plot(parts, middle, style, color=colour)
                panel.fill_between(parts, low, high, color=colour, alpha=0.12, linewidth=0)
        panel.set_yscale("log")
        panel.yaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_formatter=NullFormatter())
        panel.yaxis.set_major_formatter("{x:g}")
    figure.legend(
        list(lines.values()), list(lines), loc="outside upper center", ncols=6, frameon=False
    )
    figure.supxlabel("parts made", fontsize="medium")
    figure.supylabel("regret: median and quartiles", fontsize="medium")
    return figure


BENCHMARK = Benchmark(
    name="regret",
    problems=list(PROBLEMS),
    methods=["learnt", *PEERS, "ucb", "thompson", *VARIANTS],
    seeds=10,
    measure=measure,
    tables=tables,
    plot=plot,
    routine=routine,
    held_out=[name for name, problem in PROBLEMS.items() if problem.held_out],
)

if __name__ == "__main__":
    BENCHMARK.command(__doc__)()
