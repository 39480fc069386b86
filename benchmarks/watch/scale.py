"""The time of a Watch, a Conclude and an Ask through a server, after short and long production."""

import time
import uuid
from collections import defaultdict
from collections.abc import Callable
from itertools import chain

import numpy as np

import choicebo
from benchmarks import figures
from benchmarks.cells import Cell, Result, Results
from benchmarks.harness import Benchmark
from benchmarks.speed.served import local_client
from choicebo.v1.service_pb2 import TellRequest

SIZES = (200, 20_000)
SEARCH_PARTS, PARTS_A_CALL, PARTS_A_BATCH = 20, 2_000, 50
STEADY_CALLS, FITTING_CALLS = 40, 3
TODAY = {"a": 0.5, "b": 0.5, "c": 0.5, "d": 0.5}


class Production:
    """Every part has a reading and a score."""

    def __init__(self, client: choicebo.Client, parts: int, seed: int) -> None:
        self._client, self._rng, self._made = client, np.random.default_rng(seed), 0
        self.study = client.create_study(
            uuid.uuid4().hex,
            [choicebo.Float(name, 0, 1) for name in TODAY],
            objectives=[choicebo.Objective("bore", target=0.5)],
            aim="one",
            seed=seed,
        )
        trials = self._rng.random((SEARCH_PARTS, len(TODAY))).tolist()
        self.make([dict(zip(TODAY, each, strict=True)) for each in trials])
        self.study.update(reference=self.make([TODAY])[0])
        for first in range(0, parts, PARTS_A_CALL):
            self.make([TODAY] * min(PARTS_A_CALL, parts - first))

    def make(self, recipes: list[dict[str, float]], shift: float = 0) -> list[choicebo.Candidate]:
        new = []
        for recipe in recipes:
            bore, batch = self._rng.normal(recipe["a"] + shift, 0.02), self._made // PARTS_A_BATCH
            new.append(choicebo.NewCandidate(recipe, measurements={"bore": bore}, batch=str(batch)))
            self._made += 1
        parts, request = self.study.add(new), TellRequest(study=self.study.name)
        for part in parts:
            score = self._rng.normal(7 - 8 * abs(float(part.settings["b"]) - 0.5), 0.5)
            request.marks.add(candidate_id=part.id, score=round(np.clip(score, 1, 9)))
        self._client.call("Tell", request)
        return list(parts)


def measure(cell: Cell) -> Result:
    """The two studies take turns, and each call follows a new part, so that no reply is cached."""
    seconds = defaultdict(list)
    with local_client() as client:
        lines = {size: Production(client, size, cell.seed) for size in SIZES}

        def timed(name: str, call: Callable[[choicebo.Study], object], shift: float) -> None:
            for size, line in lines.items():
                line.make([TODAY], shift)
                start = time.perf_counter()
                call(line.study)
                seconds[f"{name} {size}"].append(time.perf_counter() - start)

        for _ in range(STEADY_CALLS):
            timed("Watch, steady", lambda study: study.watch(), 0)
        for line in lines.values():
            line.make([TODAY] * 5, 0.15)
        for name, call in CALLS.items():
            for _ in range(FITTING_CALLS):
                timed(name, call, 0.15)
    return seconds


CALLS: dict[str, Callable[[choicebo.Study], object]] = {
    "Watch, with a correction": lambda study: study.watch(),
    "Conclude": lambda study: study.conclude(),
    "Ask": lambda study: study.ask(count=1),
}


def tables(results: Results) -> list[str]:
    rows = []
    for name in ("Watch, steady", *CALLS):
        short, long = ([*chain(*results.pooled("grpc", f"{name} {size}"))] for size in SIZES)
        rows.append([name, figures.median(short), figures.median(long), figures.ratio(long, short)])
    header = ["call", *(f"{size:,} parts" for size in SIZES), "ratio"]
    return [figures.table("Median seconds, as the client sees them.", header, rows)]


BENCHMARK = Benchmark(
    name="watch-scale", problems=["line"], methods=["grpc"], seeds=1, measure=measure, tables=tables
)

if __name__ == "__main__":
    BENCHMARK.command(__doc__)()
