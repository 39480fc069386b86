"""Wall time of a whole Ask over gRPC at 60 parts, beside PairwiseGP's fit and EUBO proposal."""

import time
from dataclasses import replace
from itertools import product

import numpy as np

import choicebo
from benchmarks import figures
from benchmarks.cells import Cell, Result, Results
from benchmarks.front.peers import PairwiseSearch
from benchmarks.front.problems import PROBLEMS, Problem, sobol
from benchmarks.front.simulation import INITIAL_PARTS, Judge, unit_space
from benchmarks.harness import Benchmark
from benchmarks.speed.served import ServedSimulation, local_client
from choicebo_engine.space import Category, Linear, Space
from choicebo_engine.study import Options

NAMES = ("ZDT1", "VehicleSafety")
TIMED = range(50, 70)  # parts at each timed Ask: centred on 60, and spanning any periodic refit
LOT_SIZE = 5
CONTENDERS = {
    "pairwise": "PairwiseGP, EUBO",
    "stated": "choicebo, utilities stated",
    "learnt": "choicebo, utilities learnt",
    "everything": "choicebo, every feature",
}


def measure(cell: Cell) -> Result:
    """The contenders take turns, part by part, so that a slow spell hits them alike."""
    problem, seed = PROBLEMS[cell.problem], cell.seed
    peer = PairwiseSearch(problem, sobol(problem.inputs, INITIAL_PARTS, seed=seed), seed)
    seconds: dict[str, list[float]] = {"pairwise": []}
    with local_client() as client:
        runs = {
            "stated": ServedSimulation(
                client, problem, seed=seed, options=Options(utilities=problem.utilities)
            ),
            "learnt": ServedSimulation(client, problem, seed=seed),
            "everything": _with_every_feature(client, problem, seed),
        }
        for parts in range(INITIAL_PARTS, TIMED.stop):
            start = time.perf_counter()
            point = peer.propose()
            seconds["pairwise"].append(time.perf_counter() - start)
            peer.add(point)
            runs["everything"].context = {"lot": "ab"[parts // LOT_SIZE % 2]}
            for run in runs.values():
                run.run(parts + 1)
    seconds |= {name: run.seconds for name, run in runs.items()}
    return {name: times[-len(TIMED) :] for name, times in seconds.items()}


def _with_every_feature(client: choicebo.Client, problem: Problem, seed: int) -> ServedSimulation:
    """A constraint, a context, failed runs, a gauge, three judges and a bench of limited size."""
    criteria = tuple(range(problem.utilities))
    seen = criteria[:-1] if len(criteria) > 2 else criteria
    return ServedSimulation(
        client,
        replace(problem, fails=lambda x: x[:, 0] + x[:, 2] > 1.5),
        seed=seed,
        space=Space(
            (*unit_space(problem.inputs).parameters, Category("lot", ("a", "b"), context=True)),
            (Linear({"x0": 1, "x1": 1}, at_most=1.7),),
        ),
        context={"lot": "a"},
        gauges=criteria[-1:],
        judges=[Judge(name, slip_rate=0.05, criteria=seen) for name in ("day", "late", "night")],
        options=Options(bench_size=30),
    )


def tables(results: Results) -> list[str]:
    rows = []
    for problem, (contender, name) in product(NAMES, CONTENDERS.items()):
        ours, peer = (results.values(problem, "in-turn", c) for c in (contender, "pairwise"))
        if times := [*np.ravel(ours)]:
            seconds = (f"{figure(times):.3f}" for figure in (np.median, np.max))
            ratios = (f"{figure(times) / figure(peer):.2f}" for figure in (np.mean, np.median))
            rows.append(
                [problem, name, figures.mean_and_error(times), *seconds, *ratios, len(times)]
            )
    header = ["problem", "method", "mean", "median", "longest", "mean ÷ peer", "median ÷ peer"]
    caption = "Seconds for one proposal. ± is a standard error."
    return [figures.table(caption, [*header, "proposals"], rows)]


BENCHMARK = Benchmark(
    name="ask",
    problems=NAMES,
    methods=["in-turn"],
    seeds=1,
    measure=measure,
    tables=tables,
)

if __name__ == "__main__":
    BENCHMARK.command(__doc__)()
