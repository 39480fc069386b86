"""The controller: the loop that a real plant would run, with the machine and judge simulated."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from tempfile import TemporaryDirectory

import numpy as np

import choicebo
from choicebo_server.config import Config
from choicebo_server.demo.moulding import judge
from choicebo_server.serving import running


@dataclass(frozen=True)
class Round:
    """All that has been made and answered so far."""

    parts: tuple[choicebo.Candidate, ...]
    choices: int


@contextmanager
def temporary_server() -> Iterator[str]:
    """The address of a server whose store is deleted when the block ends."""
    with TemporaryDirectory(prefix="choicebo-demo-") as folder:
        store = f"sqlite:///{folder}/demo.db"
        with running(
            Config(store=store, listen="127.0.0.1:0", workers=1, drain_seconds=0)
        ) as server:
            yield server.address


def tune(study: choicebo.Study, parts: int, rng: np.random.Generator) -> Iterator[Round]:
    made: dict[str, choicebo.Candidate] = {}
    choices = 0
    while len(made) < parts:
        asked = study.ask()
        made |= {candidate.id: candidate for candidate in asked.candidates}
        for comparison in asked.comparisons:
            chosen = judge([made[shown] for shown in comparison.candidate_ids], rng)
            study.tell(comparison, chosen=chosen, judge="simulated")
        choices += len(asked.comparisons)
        yield Round(tuple(made.values()), choices)
