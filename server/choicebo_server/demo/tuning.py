"""The controller: the loop that a real plant would run, with the machine and judge simulated."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

import choicebo
from choicebo_server.demo.moulding import judge


@dataclass(frozen=True)
class Round:
    """All that has been made and answered so far."""

    parts: tuple[choicebo.Candidate, ...]
    choices: int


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
