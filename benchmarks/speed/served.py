"""A simulated study whose Asks go to a real server over gRPC."""

import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import cached_property
from typing import Any

import choicebo
from benchmarks.front.problems import Problem
from benchmarks.front.simulation import Simulation
from choicebo_engine.results import Proposal
from choicebo_engine.space import Category, Parameter
from choicebo_engine.study import Status
from choicebo_server.config import Config
from choicebo_server.startup import running


@contextmanager
def local_client() -> Iterator[choicebo.Client]:
    """Connected to a new server on loopback, with one worker and SQLite on disk."""
    with tempfile.TemporaryDirectory() as folder:
        config = Config(store=f"sqlite:///{folder}/benchmark.db", listen="127.0.0.1:0", workers=1)
        with running(config) as server, choicebo.connect(server.address) as client:
            yield client


class ServedSimulation(Simulation):
    """`seconds` holds the wall time of each Ask, as the client sees it."""

    def __init__(self, client: choicebo.Client, problem: Problem, **setup: Any) -> None:
        super().__init__(problem, **setup)
        self._client = client
        self._ids: list[str] = []
        self._open: dict[tuple[int, ...], choicebo.Comparison] = {}
        self._parts_told = 0
        self._choices_told = 0

    def recommended(self) -> list[int]:
        self._tell()
        best = self._remote.recommend(context=self.context)
        return [self._ids.index(recommendation.candidate.id) for recommendation in best]

    @cached_property
    def _remote(self) -> choicebo.Study:
        space, options = self.study.space, self.study.options
        return self._client.create_study(
            uuid.uuid4().hex,
            [_parameter(parameter) for parameter in space.parameters],
            constraints=[
                choicebo.Linear(
                    c.coefficients, at_least=c.at_least, at_most=c.at_most, equals=c.equals
                )
                for c in space.constraints
            ],
            objectives=[choicebo.Objective(o.name, o.goal) for o in self.study.objectives],
            seed=self.seed,
            **asdict(options),
        )

    def _ask(self) -> Proposal:
        self._tell()
        start = time.perf_counter()
        asked = self._remote.ask(context=self.context)
        self.seconds.append(time.perf_counter() - start)
        self._ids += [candidate.id for candidate in asked.candidates]
        self._open = {tuple(map(self._ids.index, c.candidate_ids)): c for c in asked.comparisons}
        return Proposal(
            tuple(c.settings for c in asked.candidates), tuple(self._open), asked.exhausted
        )

    def _tell(self) -> None:
        """Send what has been made and judged since the last Ask."""
        if unasked := self.study.candidates[len(self._ids) :]:
            self._ids += [added.id for added in self._remote.add(part.settings for part in unasked)]
        reports = [
            choicebo.Report(
                id_,
                "failed" if part.status is Status.FAILED else "made",
                measurements=part.measurements,
            )
            for id_, part in zip(self._ids, self.study.candidates, strict=True)
        ]
        choices = [
            choicebo.NewChoice(
                self._open.get(choice.shown) or [self._ids[i] for i in choice.shown],
                [self._ids[i] for i in choice.chosen],
                judge=choice.judge,
            )
            for choice in self.study.choices[self._choices_told :]
        ]
        if choices or reports[self._parts_told :]:
            self._remote.tell_all(choices, reports=reports[self._parts_told :])
        self._parts_told, self._choices_told = len(reports), len(self.study.choices)


def _parameter(parameter: Parameter) -> choicebo.Float | choicebo.Category:
    if isinstance(parameter, Category):
        return choicebo.Category(parameter.name, parameter.values, context=parameter.context)
    return choicebo.Float(parameter.name, parameter.low, parameter.high, context=parameter.context)
