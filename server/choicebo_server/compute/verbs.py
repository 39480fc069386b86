"""The engine's verbs, each with what its reply needs besides, from one visit to a worker."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import choicebo_engine as engine
from choicebo_engine.comparisons.linking import available_parts
from choicebo_engine.optimiser import recommendation_warnings
from choicebo_engine.space import Settings
from choicebo_engine.study import Role, Status

T = TypeVar("T")

# A distance in moves is exact to this much, even from a run that a PLC reports in single precision.
MOVE_TOLERANCE = 1e-3


def recommend(
    study: engine.Study, *, context: Settings | None, **options: Any
) -> tuple[tuple[engine.Recommendation, ...], tuple[engine.Notice, ...]]:
    """The best parts, and the warnings about them."""
    best = engine.recommend(study, context=context, **options)
    return best, (*recommendation_warnings(study, context=context), *_off_the_bench(study))


def diagnose(study: engine.Study, **options: Any) -> engine.Diagnosis:
    """A blind answer is never offered as a slip, since the model's doubt says who won it."""
    found = engine.diagnose(study, **options)
    blind = {frozenset(pair.parts) for pair in study.pairs or ()}
    doubts = (d for d in found.doubts if frozenset(study.choices[d.choice].shown) not in blind)
    return replace(found, doubts=tuple(doubts), warnings=(*found.warnings, *_off_the_bench(study)))


def predict(
    study: engine.Study, *, sets: Sequence[Sequence[Settings]], **options: Any
) -> list[tuple[engine.Prediction, list[bool]]]:
    """For each set, the prediction and which of its recipes are out of reach."""
    found, start = engine.predict(study, sets, **options), _last_real_run(study)
    return [
        (prediction, _out_of_reach(study, recipes, start))
        for prediction, recipes in zip(found, sets, strict=True)
    ]


def without_blind_parts(
    verb: Callable[..., T], study: engine.Study, *, seed: int, checkpoint: bytes
) -> T:
    """The verb's result if no part of a blind test had been made.

    The model learns from blind answers, so the way that any figure moves after one tells which
    recipe was chosen. The checkpoint has seen them too, and so the fit starts afresh.
    """
    blind = {at for at, part in enumerate(study.candidates) if part.role is not Role.SEARCH}
    if not blind:
        return verb(study, seed=seed, checkpoint=checkpoint)
    parts = tuple(
        engine.Candidate(part.settings, Status.ABANDONED) if at in blind else part
        for at, part in enumerate(study.candidates)
    )
    searched = replace(
        study,
        candidates=parts,
        choices=tuple(answer for answer in study.choices if blind.isdisjoint(answer.shown)),
        marks=tuple(mark for mark in study.marks if mark.candidate not in blind),
        reference=None if study.reference in blind else study.reference,
        pairs=(),
    )
    return verb(searched, seed=seed, checkpoint=b"")


def _last_real_run(study: engine.Study) -> engine.Candidate | None:
    """Where a move would start if no pending part were ever made."""
    parts = tuple(
        replace(part, status=Status.ABANDONED) if part.status is Status.PENDING else part
        for part in study.candidates
    )
    return replace(study, candidates=parts).last_run()


def _out_of_reach(
    study: engine.Study, recipes: Sequence[Settings], start: engine.Candidate | None
) -> list[bool]:
    space = study.space
    if start is None or not space.limits_moves:
        return [False] * len(recipes)
    moves = space.moves(space.encode(recipes), space.encode([start.settings]))[:, 0]
    return [bool(move > 1 + MOVE_TOLERANCE) for move in moves]


def _off_the_bench(study: engine.Study) -> Iterator[engine.Notice]:
    """Warnings about parts that should be shown to a judge, and that no Ask can show."""
    if study.reference in study.having(Status.DISCARDED):
        yield engine.Notice("REFERENCE_DISCARDED")
    skipped = {part for members in study.skipped_comparisons for part in members}
    gone = skipped.intersection(study.unshown(), study.having(Status.PENDING, Status.MADE))
    gone -= set(available_parts(study, 0))
    if labels := [
        study.label(at) for at in sorted(gone) if study.candidates[at].role is Role.SEARCH
    ]:
        yield engine.Notice("LEFT_THE_BENCH", parts=labels)
