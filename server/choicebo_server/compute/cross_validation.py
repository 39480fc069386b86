"""Fitting a history that lives in no store, and measuring how well it is predicted."""

import math
import random
import sys
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

import choicebo_engine as engine
from choicebo.v1.candidate_pb2 import Candidate
from choicebo.v1.choice_pb2 import CHOICE_STATUS_ACTIVE, Mark
from choicebo.v1.study_pb2 import Study
from choicebo_engine.study import DEFAULT_SCALE
from choicebo_server import conversion
from choicebo_server.answers import Answer
from choicebo_server.formats.sheets.history import History
from choicebo_server.log.state import State

# More folds train on more of the choices, and each costs a fit.
FOLDS = 5


@dataclass(frozen=True)
class HeldOut:
    """How well the model predicts, for each part shown, whether it is chosen."""

    accuracy: float
    baseline_accuracy: float  # of always predicting the commonest outcome
    log_score: float  # the mean log probability of the outcome
    baseline_log_score: float  # of giving every part the chance that fits best
    folds: int


def engine_study(definition: Study, history: History, utilities: int | None) -> engine.Study:
    """The history as the engine takes it. The scale ranges over its scores."""
    state = State()
    state.definition.CopyFrom(definition)
    if utilities is not None:
        state.definition.options.utilities = utilities
    for part in history.parts:
        state.candidates.put(
            Candidate(
                id=part.source_id,
                settings=part.settings,
                status=part.status,
                measurements=part.measurements,
                batch=part.batch,
            )
        )
    for past in history.choices:
        choice = Answer.from_import(past).to_record()
        choice.id, choice.judge, choice.status = past.source_id, past.judge, past.status
        choice.by_marks = past.by_marks
        state.choices.put(choice)
    for mark in history.marks:
        given: dict[str, Any] = {"status": CHOICE_STATUS_ACTIVE}
        given |= {field.name: value for field, value in mark.ListFields()}
        given["id"], given["candidate_id"] = given.pop("source_id"), given.pop("candidate")
        state.marks.put(Mark(**given))
    scores = [mark.score for mark in history.marks if mark.HasField("score")]
    ends = scores if len(set(scores)) > 1 else [*scores, *DEFAULT_SCALE]
    state.definition.scale.low, state.definition.scale.high = min(ends), max(ends)
    return conversion.study(state.snapshot(checkpoint=b""))


def cross_validate(study: engine.Study, *, seed: int) -> HeldOut:
    """Each choice is predicted once, for its judge, by a model that learnt from the other folds."""
    choices = random.Random(seed).sample(study.choices, len(study.choices))
    folds = min(FOLDS, len(choices))
    outcomes: list[bool] = []
    chances: list[float] = []
    for fold in range(folds):
        seen = replace(study, choices=tuple(c for i, c in enumerate(choices) if i % folds != fold))
        fitted = engine.fit(seen, seed=seed)
        known = {choice.judge for choice in seen.choices}
        for judge in dict.fromkeys(choice.judge for choice in choices[fold::folds]):
            unseen = [choice for choice in choices[fold::folds] if choice.judge == judge]
            sets = [[study.candidates[part].settings for part in c.shown] for c in unseen]
            taste = judge if judge in known else None
            predictions = engine.predict(seen, sets, judge=taste, seed=seed, checkpoint=fitted)
            outcomes += [part in choice.chosen for choice in unseen for part in choice.shown]
            chances += [p for prediction in predictions for p in prediction.probabilities]
    rate = fmean(outcomes)
    return HeldOut(
        accuracy=fmean(chosen == (p > 0.5) for chosen, p in zip(outcomes, chances, strict=True)),
        baseline_accuracy=max(rate, 1 - rate),
        log_score=fmean(map(_log_score, outcomes, chances)),
        baseline_log_score=fmean(_log_score(chosen, rate) for chosen in outcomes),
        folds=folds,
    )


def _log_score(chosen: bool, chance: float) -> float:
    """Finite even for a chance that was rounded to zero, since JSON has no infinity."""
    return math.log(max(chance if chosen else 1 - chance, sys.float_info.epsilon))
