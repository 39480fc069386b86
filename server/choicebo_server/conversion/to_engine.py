"""A stored study as the engine's values."""

import hashlib
from collections.abc import Container
from dataclasses import replace
from typing import Any, Literal

from google.protobuf.message import Message

from choicebo.v1 import candidate_pb2, choice_pb2, study_pb2
from choicebo_engine.observations import Mark, Trait
from choicebo_engine.options import ALLOWED
from choicebo_engine.space import AtMost, Formula, Linear, Space
from choicebo_engine.study import DEFAULT_SCALE, Candidate, Objective, Options, Role, Status, Study
from choicebo_server.answers import Answer
from choicebo_server.conversion import catalogue
from choicebo_server.conversion.pairs import pairs
from choicebo_server.conversion.parameters import engine_parameter
from choicebo_server.conversion.values import settings
from choicebo_server.log.state import Snapshot
from choicebo_server.log.v1.log_pb2 import EarlierStudy, Recipes

STATUSES = {
    candidate_pb2.CandidateStatus.Value(f"CANDIDATE_STATUS_{status.name}"): status
    for status in Status
}
ROLES = {
    Role.SEARCH: candidate_pb2.CANDIDATE_ROLE_UNSPECIFIED,
    Role.CHALLENGER: candidate_pb2.CANDIDATE_ROLE_CHALLENGER,
    Role.CONTROL: candidate_pb2.CANDIDATE_ROLE_CONTROL,
}
_ENGINE_ROLES = {number: role for role, number in ROLES.items()}
GOALS: dict[int, Literal["maximize", "minimize"]] = {
    study_pb2.GOAL_MAXIMIZE: "maximize",
    study_pb2.GOAL_MINIMIZE: "minimize",
}


def space(definition: study_pb2.Study, recipes: Recipes | None = None) -> Space:
    """Settings can be checked without the catalogue, which is large."""
    linear = (
        Linear(
            dict(sorted(constraint.coefficients.items())),  # a map's order differs by process
            **_set_among(constraint, "at_least", "at_most", "equals"),
        )
        for constraint in definition.constraints
    )
    formulas = (
        Formula(formula.expression, **_set_among(formula, "at_least", "at_most"))
        for formula in definition.formulas
    )
    counts = (AtMost(each.count, each.parameters) for each in definition.at_most)
    parameters = tuple(map(engine_parameter, definition.parameters))
    listed = catalogue.table(recipes, definition.parameters) if recipes and recipes.count else None
    return Space(parameters, (*linear, *formulas, *counts), catalogue=listed)


def scale(definition: study_pb2.Study) -> tuple[float, float]:
    stated = definition.scale
    return (stated.low, stated.high) if definition.HasField("scale") else DEFAULT_SCALE


def traits(definition: study_pb2.Study) -> tuple[Trait, ...]:
    return tuple(
        Trait(t.name, t.too_little, t.too_much, tuple(t.rises_with), tuple(t.falls_with))
        for t in definition.traits
    )


def empty_study(definition: study_pb2.Study, recipes: Recipes | None = None) -> Study:
    """The study before its first part. A bad definition raises `SpaceError`."""
    return Study(
        space=space(definition, recipes),
        options=Options(**_set_among(definition.options, *ALLOWED)),
        objectives=tuple(
            Objective(
                objective.name,
                GOALS.get(objective.goal),
                **_set_among(objective, "at_least", "at_most", "formula", "target"),
            )
            for objective in definition.objectives
        ),
        traits=traits(definition),
        scale=scale(definition),
        favour=definition.favour or None,
    )


def study(snapshot: Snapshot) -> Study:
    """Candidates become positions, so random ids have no effect on any result."""
    position = snapshot.candidates.position

    def sets(status: int) -> tuple[tuple[int, ...], ...]:
        table = snapshot.comparisons
        return tuple(
            tuple(map(position, table[at].candidate_ids)) for at in table.positions(status)
        )

    empty = empty_study(snapshot.definition, snapshot.catalogue)
    return replace(
        _with_history(empty, snapshot, snapshot.proposed),
        pairs=tuple(pairs(snapshot, empty.space)),
        open_comparisons=sets(choice_pb2.COMPARISON_STATUS_OPEN),
        skipped_comparisons=(
            *sets(choice_pb2.COMPARISON_STATUS_SKIPPED),
            *sets(choice_pb2.COMPARISON_STATUS_CLOSED),
        ),
        last_batch=tuple(map(position, snapshot.last_batch)),
        earlier=tuple(
            _with_history(empty_study(copy.definition), copy, ())
            for copy in map(EarlierStudy.FromString, snapshot.earlier)
        ),
    )


def seed(snapshot: Snapshot) -> int:
    """From the study's seed and its revision.

    The revision counts candidates, and active choices and marks. Counting events would let a
    photo, a note or a retracted answer change later candidates.
    """
    text = f"{snapshot.definition.options.seed} {snapshot.parts} {snapshot.answers}"
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:4], "big")


def is_learnt_from(choice: choice_pb2.Choice) -> bool:
    """One that follows from marks is not, or the model would count one look twice."""
    return choice.status == choice_pb2.CHOICE_STATUS_ACTIVE and not choice.by_marks


def _with_history(empty: Study, held: Snapshot | EarlierStudy, proposed: Container[str]) -> Study:
    parts, reference_id = list(held.candidates), held.definition.reference_id
    position = {part.id: at for at, part in enumerate(parts)}.__getitem__
    return replace(
        empty,
        candidates=tuple(
            Candidate(
                empty.space.clean(settings(part.settings)),
                STATUSES[part.status],
                dict(sorted(part.measurements.items())),
                _ENGINE_ROLES[part.role],
                added=part.id not in proposed,
                overridden=_is_overridden(part, empty),
                batch=part.batch,
                label=part.label,
                held=part.held,
            )
            for part in parts
        ),
        choices=tuple(
            Answer.from_record(choice).to_engine(position, choice.judge)
            for choice in held.choices
            if is_learnt_from(choice)
        ),
        marks=tuple(
            Mark(
                position(mark.candidate_id),
                remarks=dict(sorted(mark.remarks.items())),
                **_set_among(mark, "acceptable", "score", "judge"),
            )
            for mark in held.marks
            if mark.status == choice_pb2.CHOICE_STATUS_ACTIVE
        ),
        reference=position(reference_id) if reference_id else None,
    )


def _is_overridden(part: candidate_pb2.Candidate, study: Study) -> bool:
    if not part.HasField("proposed_settings"):
        return False
    return study.tuned(settings(part.proposed_settings)) != study.tuned(settings(part.settings))


def _set_among(message: Message, *names: str) -> dict[str, Any]:
    return {field.name: value for field, value in message.ListFields() if field.name in names}
