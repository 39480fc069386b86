"""Protobuf messages to the engine's values, and back."""

import hashlib
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any, Literal, TypeVar

from google.protobuf.message import Message
from google.protobuf.struct_pb2 import Struct, Value

from choicebo.v1 import candidate_pb2, choice_pb2, insight_pb2, study_pb2
from choicebo_engine import results
from choicebo_engine.space import (
    Category,
    EmptySpaceError,
    Float,
    Int,
    Linear,
    Parameter,
    Settings,
    Space,
    SpaceError,
)
from choicebo_engine.study import Candidate, Choice, Objective, Options, Status, Study
from choicebo_server.errors import Reason, Refusal
from choicebo_server.log.state import Snapshot

STATUSES = {
    candidate_pb2.CandidateStatus.Value(f"CANDIDATE_STATUS_{status.name}"): status
    for status in Status
}
GOALS: dict[int, Literal["maximize", "minimize"]] = {
    study_pb2.GOAL_MAXIMIZE: "maximize",
    study_pb2.GOAL_MINIMIZE: "minimize",
}
KIND_FIELD = re.compile(r"parameters\[(\d+)\]\.((?:low|high|step|log|values).*)")

T = TypeVar("T")


def run_on(basis: Snapshot, verb: Callable[..., T]) -> T:
    """A worker's job. A study is converted there, where the work holds up no other call."""
    return verb(study(basis), seed=seed(basis), checkpoint=basis.checkpoint)


def space(definition: study_pb2.Study) -> Space:
    constraints = tuple(
        Linear(
            dict(sorted(constraint.coefficients.items())),  # a map's order differs by process
            **_set_among(constraint, "at_least", "at_most", "equals"),
        )
        for constraint in definition.constraints
    )
    return Space(tuple(map(_parameter, definition.parameters)), constraints)


def study(basis: Snapshot) -> Study:
    """Candidates become positions, so random ids have no effect on any result."""
    definition = basis.definition
    position = basis.candidates.position
    the_space = space(definition)

    def sets(status: int) -> tuple[tuple[int, ...], ...]:
        table = basis.comparisons
        return tuple(
            tuple(map(position, table[at].candidate_ids)) for at in table.positions(status)
        )

    return Study(
        space=the_space,
        candidates=tuple(
            Candidate(
                the_space.clean(settings(candidate.settings)),
                STATUSES[candidate.status],
                dict(sorted(candidate.measurements.items())),
            )
            for candidate in basis.candidates
        ),
        choices=tuple(
            Choice(
                shown=tuple(map(position, choice.shown_ids)),
                # In the order shown: callers often build this list from a set of random ids.
                chosen=tuple(position(c) for c in choice.shown_ids if c in choice.chosen_ids),
                judge=choice.judge,
            )
            for choice in basis.choices
            if choice.status == choice_pb2.CHOICE_STATUS_ACTIVE
        ),
        options=Options(**_set_among(definition.options, *Options.__dataclass_fields__)),
        objectives=tuple(
            Objective(
                objective.name,
                GOALS.get(objective.goal),
                **_set_among(objective, "at_least", "at_most"),
            )
            for objective in definition.objectives
        ),
        open_comparisons=sets(choice_pb2.COMPARISON_STATUS_OPEN),
        skipped_comparisons=sets(choice_pb2.COMPARISON_STATUS_SKIPPED),
    )


def seed(basis: Snapshot) -> int:
    """From the study's seed and its revision.

    The revision counts what the engine sees and not events, so that a photo, a note or a
    retracted answer changes no later candidate.
    """
    choices = basis.choices.tally[choice_pb2.CHOICE_STATUS_ACTIVE]
    text = f"{basis.definition.options.seed} {len(basis.candidates)} {choices}"
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:4], "big")


def settings(message: Struct) -> Settings:
    return {
        name: value.string_value if value.HasField("string_value") else value.number_value
        for name, value in message.fields.items()
    }


def struct(values: Settings) -> Struct:
    return Struct(fields={name: _value(value) for name, value in values.items()})


def recommendations(
    found: Sequence[results.Recommendation], basis: Snapshot
) -> Iterator[insight_pb2.Recommendation]:
    for best in found:
        candidate = basis.candidates[best.candidate]
        yield insight_pb2.Recommendation(candidate=candidate, probability=best.probability)


def prediction(found: results.Prediction) -> insight_pb2.Prediction:
    return insight_pb2.Prediction(
        probabilities=found.probabilities,
        likeliest_choice=found.likeliest_choice,
        likeliest_probability=found.likeliest_probability,
        members=[
            insight_pb2.Utilities(utilities=map(_interval, member)) for member in found.utilities
        ],
    )


def diagnosis(found: results.Diagnosis, basis: Snapshot) -> insight_pb2.Diagnosis:
    active = basis.choices.positions(choice_pb2.CHOICE_STATUS_ACTIVE)
    return insight_pb2.Diagnosis(
        utilities=found.utilities,
        utilities_learnt=found.utilities_learnt,
        evidence=[insight_pb2.Evidence(**asdict(evidence)) for evidence in found.evidence],
        effects=map(_effect, found.effects),
        accuracy=found.accuracy,
        baseline_accuracy=found.baseline_accuracy,
        doubts=[
            insight_pb2.Doubt(
                choice_id=basis.choices[active[doubt.choice]].id, probability=doubt.probability
            )
            for doubt in found.doubts
        ],
        judges=[insight_pb2.Judge(**asdict(judge)) for judge in found.judges],
        slip_rate=found.slip_rate,
        noticeable_difference=found.noticeable_difference,
        part_noise=found.part_noise,
        advice=insight_pb2.Advice(**asdict(found.advice)),
        standings=[
            insight_pb2.Standing(
                candidate_id=basis.candidates[standing.candidate].id,
                probability=standing.probability,
                utilities=standing.utilities,
                progress=standing.progress,
            )
            for standing in found.standings
        ],
        warnings=found.warnings,
    )


def definition_refusal(error: SpaceError, definition: study_pb2.Study) -> Refusal:
    """The engine's `parameters[2].low` is the request's `study.parameters[2].float_range.low`."""
    field = error.field
    if found := KIND_FIELD.fullmatch(field):
        kind = definition.parameters[int(found[1])].WhichOneof("kind")
        field = f"parameters[{found[1]}].{kind}.{found[2]}"
    empty = isinstance(error, EmptySpaceError)
    reason = Reason.EMPTY_SPACE if empty else Reason.INVALID_FIELD
    return Refusal(reason, error.message, f"study.{field}".removesuffix("."))


@contextmanager
def settings_faults(field: str) -> Iterator[None]:
    """Blame `field`, which holds settings, for what the space refuses inside the block."""
    try:
        yield
    except EmptySpaceError as error:
        raise Refusal(Reason.EMPTY_SPACE, error.message, field) from None
    except SpaceError as error:
        path = f"{field}.{error.field}" if error.field else field
        raise Refusal(Reason.INVALID_FIELD, error.message, path) from None


def _parameter(parameter: study_pb2.Parameter) -> Parameter:
    name, context = parameter.name, parameter.context
    if parameter.HasField("categories"):
        return Category(name, tuple(parameter.categories.values), context=context)
    if parameter.HasField("int_range"):
        whole = parameter.int_range
        return Int(name, whole.low, whole.high, context=context, **_set_among(whole, "step", "log"))
    real = parameter.float_range
    return Float(name, real.low, real.high, context=context, **_set_among(real, "step", "log"))


def _set_among(message: Message, *names: str) -> dict[str, Any]:
    return {field.name: value for field, value in message.ListFields() if field.name in names}


def _value(value: float | str) -> Value:
    return Value(string_value=value) if isinstance(value, str) else Value(number_value=value)


def _interval(interval: results.Interval) -> insight_pb2.Interval:
    return insight_pb2.Interval(mean=interval.mean, low=interval.low, high=interval.high)


def _effect(effect: results.Effect) -> insight_pb2.Effect:
    return insight_pb2.Effect(
        utility=effect.utility,
        parameter=effect.parameter,
        importance=effect.importance,
        points=[
            insight_pb2.EffectPoint(value=_value(value), utility=_interval(utility))
            for value, utility in effect.points
        ],
    )
