"""How near a plant's study comes to the best recipe, and whether its verdict is true."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from benchmarks import figures
from benchmarks.cells import Cell, Result, Results
from benchmarks.harness import Benchmark
from benchmarks.plant.peers import Pairwise
from benchmarks.plant.simulation import NOISES, PARTS_A_DAY, Plant, tuned, with_binding_limit
from benchmarks.recipe.claims import LEVEL, NOTICEABLE, checked
from benchmarks.recipe.process import columns
from benchmarks.recipe.processes import PROCESSES, UNSEEN
from choicebo_engine import NoConclusionError, Options

STAGES = (17, 33)
REGRETS = (0.0, 0.2, 0.6)
PEERS = {"pairwise": "PairwiseGP, EUBO"}


def plants(noise: str) -> list[str]:
    """A method is a level of noise, today's regret in hundredths, and maybe a peer or a limit."""
    return [f"{noise}-{100 * regret:.0f}" for regret in REGRETS]


LIMITED = ["days-60-limit"]
SEEDS = {
    **dict.fromkeys([*plants("days"), *LIMITED, "days-20-pairwise", "days-60-pairwise"], 3),
    "days-0-pairwise": 1,
}


def plant_of(cell: Cell, **setup: Any) -> Plant:
    noise, regret, *_ = cell.method.split("-")
    process = tuned(PROCESSES[cell.problem], int(regret) / 100, seed=cell.seed)
    if cell.method in LIMITED:
        process = with_binding_limit(process, seed=cell.seed)
    return Plant(process, NOISES[noise], seed=cell.seed, **setup)


def follows(cell: Cell) -> Cell | None:
    """A peer takes its start and its number of questions from choicebo's study."""
    plant, _, last = cell.method.rpartition("-")
    return cell._replace(method=plant) if last in PEERS else None


def measure(cell: Cell, earlier: Result | None = None, stages: Sequence[int] = STAGES) -> Result:
    return _peer(cell, earlier, stages) if earlier else studied(plant_of(cell), stages)


def studied(run: Plant, stages: Sequence[int] = STAGES) -> Result:
    result: dict[str, Any] = {"asked": []}
    while run.parts < stages[-1]:
        result["asked"].append(run.run(run.parts + PARTS_A_DAY).questions)
        if run.parts in stages:
            result[str(run.parts)] = verdict(run)
    start = run.study.candidates[: run.study.initial_candidates]
    return {**result, "start": [dict(part.settings) for part in start]}


def _peer(cell: Cell, ours: Result, stages: Sequence[int]) -> Result:
    plant = plant_of(cell)
    peer, result = Pairwise(plant, ours["start"], ours["asked"]), {}
    for parts in stages:
        anywhere, made = map(plant.process.regret, peer.run(parts).conclusions())
        result[str(parts)] = {"regret": anywhere, "made": made, "questions": plant.questions}
    return result


def verdict(run: Plant) -> Result:
    process, parts = run.process, run.study.candidates
    effort = {"questions": run.questions}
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


def verdicts(results: Results, methods: Sequence[str], parts: int) -> list[Result]:
    return [result[str(parts)] for result in results.finished(*methods).values()]


def regrets(results: Results, method: str, parts: int) -> dict[tuple[str, int], float]:
    """By process and seed. A peer is credited with the better of its two ways to conclude."""
    found = {(c.problem, c.seed): r[str(parts)] for c, r in results.finished(method).items()}
    ways = ({run: v[way] for run, v in found.items() if way in v} for way in ("regret", "made"))
    return min(filter(None, ways), key=lambda way: sum(way.values()), default={})


def tables(results: Results) -> list[str]:
    rows = {"any": plants("days"), "0.2": ["days-20"]}
    return [_regrets(results), honesty(results, rows), _scrap(results)]


def _regrets(results: Results) -> str:
    def row(today: float, peer: str) -> list[object]:
        plant = f"days-{100 * today:.0f}"
        method = f"{plant}-{peer}" if peer else plant
        early, late = (regrets(results, method, parts) for parts in STAGES)
        ours = regrets(results, plant, STAGES[1])
        return [
            f"{today:g}",
            PEERS.get(peer, "choicebo"),
            *(figures.mean_and_error([*found.values()]) for found in (early, late)),
            figures.mean_and_error([late[r] - ours[r] for r in late if peer and r in ours]),
            figures.mean([v["questions"] for v in verdicts(results, [method], STAGES[1])], ".0f"),
            len(late),
        ]

    header = ["today's regret", "optimiser", *(f"{parts} parts" for parts in STAGES)]
    rows = [row(today, peer) for today, peer in product(REGRETS, ["", *PEERS])]
    return figures.table(
        "**Regret** of the concluded recipe: the mean, ± its standard error. A peer's excess is "
        f"over choicebo's regret at {STAGES[1]} parts, on the same processes and seeds.",
        [*header, "excess", "questions", "studies"],
        [row for row in rows if row[-1]],
    )


def honesty(results: Results, rows: dict[str, list[str]]) -> str:
    """Shares are of the conclusions that name a new recipe. Today's own is 50% by definition."""

    def figures_of(found: Sequence[Result]) -> list[object]:
        new = [verdict for verdict in found if verdict["new"] and "stated" in verdict]
        return [
            figures.mean_and_error([v["stated"] - v["truth"] for v in new], ".2f"),
            figures.share([v["covered"] for v in new]),
            figures.mean([v["interval"] for v in new], ".2f"),
            figures.share([v.get("truth", 0.5) < NOTICEABLE for v in found]),
            figures.share([v["met"] >= LEVEL for v in found if "met" in v]),
        ]

    header = ["stated less true share", "ranges that cover", "their width", "noticeably worse"]
    return figures.table(
        "**The verdict.** Counts are of studies, and ± is a standard error.",
        ["today's regret", "parts", *header, "windows that hold"],
        (
            [name, parts, *figures_of(found)]
            for (name, methods), parts in product(rows.items(), STAGES)
            if (found := verdicts(results, methods, parts))
        ),
    )


def _scrap(results: Results) -> str:
    allowed = Options().max_scrap
    header = [f"true scrap within {times * allowed:.0%}" for times in (1, 3)]
    return figures.table(
        f"**Scrap,** where the best recipe breaks a gauge's limit and {allowed:.0%} is allowed.",
        ["parts", *header, "median", "worst", "ranges that cover"],
        (
            [
                parts,
                *(figures.share([v["scrap"] <= k * allowed for v in found]) for k in (1, 3)),
                *(f"{figure([v['scrap'] for v in found]):.1%}" for figure in (np.median, max)),
                figures.share([_covers_scrap(v) for v in found if "stated_scrap" in v]),
            ]
            for parts in STAGES
            if (found := [v for v in verdicts(results, LIMITED, parts) if "scrap" in v])
        ),
    )


def _covers_scrap(verdict: Result) -> bool:
    """To the hundredth of a percent that is shown."""
    low, _, high = verdict["stated_scrap"]
    return bool(low - 5e-5 <= verdict["scrap"] <= high + 5e-5)


def plot(results: Results) -> Figure:
    figure, axes = figures.panels([f"{parts} parts" for parts in STAGES])
    for parts, panel in zip(STAGES, axes, strict=True):
        found = verdicts(results, plants("days"), parts)
        shares = [(v["stated"], v["truth"]) for v in found if v["new"] and "stated" in v]
        panel.plot(*np.reshape(shares, (-1, 2)).T, "o", ms=4, color=figures.OURS)
        panel.axline((0, 0), slope=1, color=figures.THEIRS, linewidth=0.8)
        panel.set(xlim=(0.45, 1.02), ylim=(-0.02, 1.02), xlabel="stated share")
    axes[0].set_ylabel("true share")
    figure.supxlabel("Each new recipe against today's", fontsize="medium")
    return figure


BENCHMARK = Benchmark(
    name="plant",
    problems=list(PROCESSES),
    methods=SEEDS,
    seeds=SEEDS,
    measure=measure,
    follows=follows,
    tables=tables,
    plot=plot,
    held_out=UNSEEN,
)
