"""Answers: telling them, and taking them back."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import TypeVar

from choicebo.v1.choice_pb2 import (
    CHOICE_STATUS_ACTIVE,
    CHOICE_STATUS_RETRACTED,
    CHOICE_STATUS_SKIPPED,
    COMPARISON_STATUS_ANSWERED,
    Choice,
    ChoiceStatus,
)
from choicebo.v1.service_pb2 import RetractChoiceResponse, TellResponse
from choicebo_server.answers import Answer, check_shown
from choicebo_server.errors import Refusal
from choicebo_server.log.draft import Draft
from choicebo_server.log.events import new_id
from choicebo_server.rules import candidates, comparisons, marks, pairs, reports, requests, studies
from choicebo_server.rules.fields import invalid

N = TypeVar("N", requests.NewChoice, requests.NewMark)
Verdicts = Mapping[tuple[str, str], requests.NewMark]  # by judge and part


def tell(draft: Draft, request: requests.Tell) -> TellResponse:
    """Reports go last, so that one call can judge a part and discard it."""
    news = (request.choices, request.marks, request.reports, request.retracted_ids)
    if not any(news) and request.reference_id is None:
        raise invalid("choices", "a Tell needs at least one choice, mark or report")
    for index, answer_id in enumerate(request.retracted_ids):
        withdraw = marks.withdraw if draft.marks.status(answer_id) else _withdraw
        withdraw(draft, answer_id, f"retracted_ids[{index}]")
    if request.reference_id == "":  # first, so that the old one may be reported as failed
        studies.set_reference(draft, "", "reference_id")
    new_choices, new_marks = _spelt(draft, request.choices), _spelt(draft, request.marks)
    verdicts = {(new.judge, new.candidate_id): new for new in new_marks}
    choices = [
        _tell_one(draft, new, verdicts, f"choices[{index}].")
        for index, new in enumerate(new_choices)
    ]
    marked = marks.tell_all(draft, new_marks)
    answered = (choice for choice in choices if choice.status == CHOICE_STATUS_ACTIVE)
    judged = {mark.candidate_id for mark in marked}.union(*(each.shown_ids for each in answered))
    reported = reports.apply_all(draft, request.reports, judged)
    for index, mark in enumerate(marked):
        pairs.require_answered(draft, mark, f"marks[{index}].remarks")
    lost = {part.id for part in reported if part.status not in candidates.SHOWABLE}
    open_sets = draft.state.open_sets if lost else {}
    hit = {key for key, shown in open_sets.items() if not lost.isdisjoint(shown)}
    reopened = (
        draft.choices.get(key) for key in request.retracted_ids if key in draft.state.choices
    )
    hit |= {choice.comparison_id for choice in reopened if choice.comparison_id}
    in_order = sorted(hit, key=draft.state.comparisons.position)
    replacements = comparisons.repair(draft, in_order) if hit else []
    if request.reference_id:
        studies.set_reference(draft, request.reference_id, "reference_id")
    return TellResponse(
        choices=choices, candidates=reported, comparisons=replacements, marks=marked
    )


def retract(draft: Draft, request: requests.RetractChoice) -> RetractChoiceResponse:
    _withdraw(draft, request.choice_id, "choice_id")
    return RetractChoiceResponse(choice=draft.choices.get(request.choice_id))


def _withdraw(draft: Draft, choice_id: str, field: str) -> None:
    status = draft.choices.status(choice_id)
    if not status:
        raise Refusal.of("CHOICE_NOT_FOUND", field, id=choice_id)
    if status == CHOICE_STATUS_RETRACTED:
        return
    choice = draft.choices.edit(choice_id)
    choice.status = CHOICE_STATUS_RETRACTED
    if choice.comparison_id:
        comparisons.settle(draft, choice.comparison_id, may_reopen=True)
        comparisons.repair(draft, [choice.comparison_id])


def record(
    draft: Draft,
    answer: Answer,
    given: requests.NewChoice | requests.PastChoice,
    status: ChoiceStatus.ValueType,
    *,
    comparison_id: str = "",
    source_id: str = "",
) -> Choice:
    """Store a checked answer. An active one marks its pending parts as made."""
    if status == CHOICE_STATUS_ACTIVE:
        for part in answer.shown:
            candidates.mark_made(draft, part)
    choice = Choice(
        id=new_id("a"),
        judge=given.judge,
        note=given.note,
        status=status,
        create_time=draft.now,
        comparison_id=comparison_id,
        source_id=source_id,
        by_marks=given.by_marks,
    )
    choice.MergeFrom(answer.to_record())
    return draft.add_choice(choice)


def _spelt(draft: Draft, entries: list[N]) -> list[N]:
    return [new.model_copy(update={"judge": draft.judge(new.judge)}) for new in entries]


def _tell_one(draft: Draft, new: requests.NewChoice, verdicts: Verdicts, at: str) -> Choice:
    answer = Answer.of(_shown(draft, new, at), new.chosen_ids, new.ranked)
    if new.by_marks:
        answer = _by_marks(new, answer.shown, verdicts, f"{at}by_marks")
    shown_field = at + ("comparison_id" if new.comparison_id else "shown_ids")
    answer.check(
        skip=new.skip,
        shown_field=shown_field,
        chosen_field=f"{at}chosen_ids",
        ranked_field=f"{at}ranked",
    )
    if pair := new.shown_ids and pairs.comparison_of(draft, new.shown_ids):
        new = new.model_copy(update={"comparison_id": pair})
    if new.comparison_id and (same := _same_response(draft, new, answer, at)):
        return same
    is_answered = pair and draft.state.comparisons.status(pair) == COMPARISON_STATUS_ANSWERED
    if is_answered and answer.shown[0] in draft.state.proposed:
        raise Refusal.of("PAIR_JUDGED", shown_field)
    if not new.skip:
        for part in answer.shown:
            if draft.candidates.status(part) in candidates.NEVER_MADE:
                raise candidates.status_refusal(draft, part, "it cannot be judged", shown_field)
    status = CHOICE_STATUS_SKIPPED if new.skip else CHOICE_STATUS_ACTIVE
    choice = record(draft, answer, new, status, comparison_id=new.comparison_id)
    if new.comparison_id:
        comparisons.settle(draft, new.comparison_id)
    return choice


def _by_marks(
    new: requests.NewChoice, shown: Sequence[str], verdicts: Verdicts, field: str
) -> Answer:
    """Acceptable parts come first, and then the higher scores."""
    if new.skip or new.chosen_ids or new.ranked:
        raise invalid(field, "goes with neither skip, chosen_ids nor ranked")
    own = [verdicts.get((new.judge, part)) for part in shown]
    kinds = ([getattr(mark, kind, None) for mark in own] for kind in ("acceptable", "score"))
    if not (given := [values for values in kinds if None not in values]):
        raise invalid(field, "needs this judge's verdict, or their score, for every part shown")
    worth = dict(zip(shown, zip(*given, strict=True), strict=True)).__getitem__
    best_first = sorted(shown, key=worth, reverse=True)
    return Answer(shown, (), [[*tier] for _, tier in groupby(best_first, worth)])


def _shown(draft: Draft, new: requests.NewChoice, at: str) -> Sequence[str]:
    if bool(new.comparison_id) == bool(new.shown_ids):
        raise invalid(f"{at}comparison_id", "set either comparison_id or shown_ids")
    if new.shown_ids:
        check_shown(new.shown_ids, f"{at}shown_ids")
        for part in new.shown_ids:
            candidates.status_of(draft, part, f"{at}shown_ids")
        return new.shown_ids
    if not draft.comparisons.status(new.comparison_id):
        raise Refusal.of("COMPARISON_NOT_FOUND", f"{at}comparison_id", id=new.comparison_id)
    return list(draft.comparisons.get(new.comparison_id).candidate_ids)


def _same_response(draft: Draft, new: requests.NewChoice, answer: Answer, at: str) -> Choice | None:
    """This judge's earlier response, if it is the same. An answer retracts an earlier skip."""
    for earlier in comparisons.standing_responses(draft, new.comparison_id):
        if earlier.judge != new.judge:
            continue
        if answer.same_as(Answer.from_record(earlier)):
            return earlier
        if earlier.status == CHOICE_STATUS_ACTIVE:
            raise Refusal.of(
                "OTHER_ANSWER", f"{at}comparison_id", judge=new.judge, choice=earlier.id
            )
        draft.choices.edit(earlier.id).status = CHOICE_STATUS_RETRACTED
    return None
