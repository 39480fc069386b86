"""The blind test on simulated judges, whose true share of pairs is known. It needs no model."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import ndtr

from benchmarks import figures
from benchmarks.cells import Cell, Result, Results
from benchmarks.harness import Benchmark
from choicebo_engine.blind import evidence
from choicebo_engine.blind.evidence import ALPHA, MAX_PAIRS, Array
from choicebo_engine.pairs import Terms

TESTS = 20_000
BETTER, NO_WORSE = Terms("better", 0.4), Terms("no_worse", 0.4)


@dataclass(frozen=True)
class Panel:
    """Each judge sees the recipe's lead in a pair with Gaussian noise of variance one."""

    name: str
    judges: int = 1
    shared: float = 0.0  # the part of that variance that is in the parts, so the same for all
    threshold: float = 0.0  # a smaller lead is a tie
    habit: float = 0.0  # what all judges add for the part with the lower code

    def lead_for(self, share: float) -> float:
        """With which the recipe wins this share of answers, a tie counting as half."""
        offsets = np.add.outer([-self.threshold, self.threshold], [-self.habit, self.habit])
        return float(brentq(lambda lead: ndtr(lead + offsets).mean() - share, -10, 10))

    def results(self, share: float, tests: int, rng: np.random.Generator) -> Array:
        """Each pair's share of answers: (tests, pairs)."""
        shape = (tests, MAX_PAIRS)
        in_parts = rng.normal(self.lead_for(share), math.sqrt(self.shared), shape)
        in_parts += self.habit * rng.choice([-1, 1], shape)
        votes = np.zeros(shape)
        for _ in range(self.judges):
            seen = rng.normal(in_parts, math.sqrt(1 - self.shared))
            votes += np.sign(seen) * (np.abs(seen) > self.threshold)
        return (1 + votes / self.judges) / 2


ONE = Panel("one judge")
TIES = Panel("one judge, who ties half the pairs", threshold=0.67)
TEN = Panel("ten judges, 30% in the parts", 10, 0.3)
THIRTY = Panel("thirty judges, 5% in the parts", 30, 0.05)
HABIT = Panel("five judges, 70% in the parts, with ties and a habit", 5, 0.7, 0.25, 1.0)
PANELS = (ONE, TIES, TEN, THIRTY, HABIT)
# The test, the panel, the true share, and the bounds of the target for the share that confirms.
CASES = (
    *((BETTER, panel, 0.5, (0, ALPHA)) for panel in PANELS),
    *((NO_WORSE, panel, 0.4, (0, ALPHA)) for panel in PANELS),
    (BETTER, ONE, 0.8, (0.9, 1)),
    (BETTER, TEN, 0.65, (0.75, 1)),
    (BETTER, THIRTY, 0.6, (0.9, 1)),
    (NO_WORSE, TEN, 0.6, (0.9, 1)),
    *((BETTER, ONE, share, (0, 1)) for share in (0.3, 0.64, 0.7, 0.9)),
    *((NO_WORSE, panel, 0.5, (0, 1)) for panel in (ONE, TIES, TEN, THIRTY)),
)


@dataclass(frozen=True)
class Ends:
    """For each test, the pairs up to its confirmation and to its failure, or else infinity."""

    confirmed: Array
    failed: Array

    @classmethod
    def of(cls, results: Array, terms: Terms) -> "Ends":
        passing = evidence.first(evidence.confirms(results, terms))
        failing = evidence.first(evidence.fails(results, terms))
        passes = passing <= failing
        return cls(np.where(passes, passing, np.inf), np.where(passes, np.inf, failing))

    @property
    def power(self) -> float:
        return float(np.isfinite(self.confirmed).mean())

    @property
    def pairs(self) -> Array:
        """A test that runs out counts as all its pairs."""
        taken: Array = np.minimum(self.confirmed, self.failed).clip(max=MAX_PAIRS)
        return taken


def measure(terms: Terms, panel: Panel, share: float, tests: int = TESTS, seed: int = 0) -> Ends:
    return Ends.of(panel.results(share, tests, np.random.default_rng(seed)), terms)


def _rates(cell: Cell) -> Result:
    rows = []
    for terms, panel, share, (least, most) in CASES:
        ends = measure(terms, panel, share, seed=cell.seed)
        target = f"at most {most:.1%}" if most < 1 else f"at least {least:.0%}" if least else ""
        failed, pairs = np.isfinite(ends.failed).mean(), np.median(ends.pairs)
        cells = (f"{share:.0%}", f"{ends.power:.1%}", target, f"{failed:.1%}", f"{pairs:g}")
        rows.append([terms.test.replace("_", " "), panel.name, *cells])
    return {"rows": rows}


def tables(results: Results) -> list[str]:
    return [
        figures.table(
            f"Each row is {TESTS:,} tests of up to {MAX_PAIRS} pairs, so a share has a standard "
            f"error of at most {50 / math.sqrt(TESTS):.1f} points.",
            ["test", "judges", "true share", "confirmed", "target", "`no_better`", "median pairs"],
            rows,
        )
        for rows in results.pooled("choicebo", "rows")
    ]


BENCHMARK = Benchmark(
    name="blind", problems=["panels"], methods=["choicebo"], seeds=1, measure=_rates, tables=tables
)

if __name__ == "__main__":
    BENCHMARK.command(__doc__)()
