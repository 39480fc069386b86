"""Answers: telling them, and taking them back."""

from collections.abc import Sequence

from choicebo.v1.choice_pb2 import (
    CHOICE_STATUS_ACTIVE,
    CHOICE_STATUS_RETRACTED,
    CHOICE_STATUS_SKIPPED,
    Choice,
)
from choicebo.v1.service_pb2 import RetractChoiceResponse, TellResponse
from choicebo_server.errors import Reason, Refusal
from choicebo_server.log.draft import Draft
from choicebo_server.log.events import new_id
from choicebo_server.rules import candidates, comparisons, requests
from choicebo_server.rules.fields import invalid


def tell(draft: Draft, request: requests.Tell) -> TellResponse:
    """Choices go first, so that one call can judge a part and discard it."""
    if not request.choices and not request.reports:
        raise invalid("choices", "a Tell needs at least one choice or report")
    choices = [
        _record(draft, new, f"choices[{index}].") for index, new in enumerate(request.choices)
    ]
    reported = [
        candidates.report(draft, news, f"reports[{index}].")
        for index, news in enumerate(request.reports)
    ]
    lost = {part.id for part in reported if part.status not in candidates.SHOWABLE}
    open_sets = draft.state.open_sets if lost else {}
    hit = [key for key, shown in open_sets.items() if not lost.isdisjoint(shown)]
    hit.sort(key=draft.state.comparisons.position)
    replacements = comparisons.repair(draft, hit) if hit else []
    return TellResponse(choices=choices, candidates=reported, comparisons=replacements)


def retract(draft: Draft, request: requests.RetractChoice) -> RetractChoiceResponse:
    status = draft.choices.status(request.choice_id)
    if not status:
        message = f"the study has no choice {request.choice_id!r}"
        raise Refusal(Reason.CHOICE_NOT_FOUND, message, "choice_id")
    if status == CHOICE_STATUS_RETRACTED:
        return RetractChoiceResponse(choice=draft.choices.get(request.choice_id))
    choice = draft.choices.edit(request.choice_id)
    choice.status = CHOICE_STATUS_RETRACTED
    draft.void_checkpoint()
    if choice.comparison_id:
        comparisons.settle(draft, choice.comparison_id, may_reopen=True)
        comparisons.repair(draft, [choice.comparison_id])
    return RetractChoiceResponse(choice=choice)


def check_shown(shown: Sequence[str], field: str) -> None:
    if len(shown) < 2:
        raise invalid(field, f"a set needs at least 2 candidates, and this one has {len(shown)}")
    _check_distinct(shown, field)


def check_chosen(shown: Sequence[str], chosen: Sequence[str], field: str, *, skip: bool) -> None:
    if skip and chosen:
        raise invalid(field, "must be empty for a skip")
    if not skip and not chosen:
        raise Refusal(Reason.EMPTY_CHOICE, "choose at least one of the parts shown", field)
    _check_distinct(chosen, field)
    for part in chosen:
        if part not in shown:
            message = f"{part!r} is not among the parts shown ({', '.join(shown)})"
            raise Refusal(Reason.CHOSEN_NOT_SHOWN, message, field)


def _check_distinct(parts: Sequence[str], field: str) -> None:
    for index, part in enumerate(parts):
        if part in parts[:index]:
            raise Refusal(Reason.REPEATED_CANDIDATE, f"{part!r} stands twice in the set", field)


def _record(draft: Draft, new: requests.NewChoice, at: str) -> Choice:
    shown = _shown(draft, new, at)
    check_chosen(shown, new.chosen_ids, f"{at}chosen_ids", skip=new.skip)
    if new.comparison_id and (same := _same_response(draft, new, at)):
        return same
    if not new.skip:
        for part in shown:
            if draft.candidates.status(part) in candidates.NEVER_MADE:
                field = at + ("comparison_id" if new.comparison_id else "shown_ids")
                raise candidates.status_refusal(draft, part, "it cannot be judged", field)
            candidates.mark_made(draft, part)
    choice = draft.add_choice(
        Choice(
            id=new_id("a"),
            comparison_id=new.comparison_id,
            shown_ids=shown,
            chosen_ids=new.chosen_ids,
            judge=new.judge,
            note=new.note,
            status=CHOICE_STATUS_SKIPPED if new.skip else CHOICE_STATUS_ACTIVE,
            create_time=draft.now,
        )
    )
    if new.comparison_id:
        comparisons.settle(draft, new.comparison_id)
    return choice


def _shown(draft: Draft, new: requests.NewChoice, at: str) -> Sequence[str]:
    if bool(new.comparison_id) == bool(new.shown_ids):
        raise invalid(f"{at}comparison_id", "set either comparison_id or shown_ids")
    if new.shown_ids:
        check_shown(new.shown_ids, f"{at}shown_ids")
        for part in new.shown_ids:
            candidates.status_of(draft, part, f"{at}shown_ids")
        return new.shown_ids
    if not draft.comparisons.status(new.comparison_id):
        message = f"the study has no comparison {new.comparison_id!r}"
        raise Refusal(Reason.COMPARISON_NOT_FOUND, message, f"{at}comparison_id")
    return list(draft.comparisons.get(new.comparison_id).candidate_ids)


def _same_response(draft: Draft, new: requests.NewChoice, at: str) -> Choice | None:
    """This judge's earlier response, if it is the same. A skip gives way to an answer."""
    for earlier in comparisons.standing_responses(draft, new.comparison_id):
        if earlier.judge != new.judge:
            continue
        if set(earlier.chosen_ids) == set(new.chosen_ids):
            return earlier
        if earlier.status == CHOICE_STATUS_ACTIVE:
            who = repr(new.judge) if new.judge else "the judge"
            message = f"{who} gave this comparison another answer; retract {earlier.id} first"
            raise Refusal(Reason.ALREADY_ANSWERED, message, f"{at}comparison_id")
        draft.choices.edit(earlier.id).status = CHOICE_STATUS_RETRACTED
    return None
