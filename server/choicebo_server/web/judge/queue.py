"""Which comparison a judge gets next, and what the page may know of it. It needs no fit."""

from collections.abc import Sequence
from dataclasses import dataclass

from choicebo.v1.candidate_pb2 import CANDIDATE_STATUS_PENDING, Candidate
from choicebo.v1.choice_pb2 import (
    COMPARISON_STATUS_CLOSED,
    COMPARISON_STATUS_OPEN,
    QUESTION_RANK,
    Comparison,
)
from choicebo.v1.study_pb2 import Study, Trait
from choicebo_server.errors import Reason, Refusal
from choicebo_server.rules import levels
from choicebo_server.rules.candidates import SHOWABLE
from choicebo_server.transports.paging import Call, all_candidates, all_comparisons
from choicebo_server.web.judge.aliases import alias_of, comparison_in, part_in

Json = dict[str, object]


@dataclass(frozen=True)
class Tab:
    """What a page says of itself. `shown` holds the aliases of the parts on its screen."""

    judge: str = ""
    shown: Sequence[str] = ()
    put_off: Sequence[str] = ()
    from_the_back: bool = False
    labels: bool = False


def outline(study: Study) -> Json:
    """The part of a queue that is the same for every tab."""
    scale = {"low": study.scale.low, "high": study.scale.high}
    return {
        "left": study.counts.open_comparisons,
        "paused": study.paused,
        "needs_name": study.options.judges_per_comparison > 1,
        "note": study.note,
        "scale": scale if study.HasField("scale") else None,
        "revision": "",
        "shown": None,
        "next": None,
    }


def queue(call: Call, study: Study, tab: Tab) -> Json:
    """News of the comparison that the tab shows or, if it shows none, the next one."""
    waiting = all_comparisons(call, study.name, status=COMPARISON_STATUS_OPEN, for_judge=tab.judge)
    reply = outline(study) | {"left": len(waiting)}
    if tab.shown:
        key = comparison_in(tab.shown[0])
        parts = _parts(call, study, [part_in(alias) for alias in tab.shown])
        if any(part.status not in SHOWABLE for part in parts):
            state = "withdrawn"
        elif any(each.id == key for each in waiting):
            state = "open"
        else:
            state = _fate(call, study, key, tab.judge)
        reply["shown"] = _cards(study, key, parts, tab) | {"state": state}
    elif waiting:
        first = _first(call, study, waiting, tab)
        cards = _cards(study, first.id, _parts(call, study, first.candidate_ids), tab)
        reply["next"] = cards | {"id": first.id, "rank": first.question == QUESTION_RANK}
    return reply


def _fate(call: Call, study: Study, comparison_id: str, judge: str) -> str:
    """Why it waits for this judge no longer. An answer without a name may be anybody's."""
    others = all_comparisons(call, study.name, for_judge=judge or None)
    status = next((each.status for each in others if each.id == comparison_id), None)
    if status is None:
        return "yours"
    return "closed" if status == COMPARISON_STATUS_CLOSED else "answered"


def _first(call: Call, study: Study, waiting: list[Comparison], tab: Tab) -> Comparison:
    """The most useful whose parts are ready. Of the others, those put off come last."""
    pending = all_candidates(call, study.name, status=CANDIDATE_STATUS_PENDING)
    unready = {part.id for part in pending if not _ready(part)}
    delay = {key: turn for turn, key in enumerate(tab.put_off, start=2)}
    return min(
        reversed(waiting) if tab.from_the_back else waiting,
        key=lambda each: 0 if unready.isdisjoint(each.candidate_ids) else delay.get(each.id, 1),
    )


def _ready(part: Candidate) -> bool:
    """Controllers need not report a part as made, so one that is not ready may still be at hand."""
    return part.status != CANDIDATE_STATUS_PENDING or bool(part.photo_id)


def _parts(call: Call, study: Study, ids: Sequence[str]) -> list[Candidate]:
    found = {part.id: part for part in all_candidates(call, study.name, ids=ids)}
    if not found.keys() >= set(ids):
        raise Refusal(Reason.CANDIDATE_NOT_FOUND, "these parts are not in the study any more")
    return [found[key] for key in ids]


def _cards(study: Study, comparison_id: str, parts: list[Candidate], tab: Tab) -> Json:
    """Where photos stand for the parts, a label could only give the reference away.

    That holds for every study, because a judge's token is not told whether there is a reference.
    A part without a photo has only its label to be known by.
    """
    ready = [part for part in parts if _ready(part)]
    by_photo = bool(ready) and all(part.photo_id for part in ready)

    def card(part: Candidate) -> Json:
        alias = alias_of(comparison_id, part.id)
        version = alias_of(comparison_id, part.photo_id)
        photo = f"/studies/{study.name}/judge/photos/{alias}?v={version}"
        return {
            "alias": alias,
            "label": None if by_photo and part.photo_id and not tab.labels else part.label,
            "photo": photo if part.photo_id else None,
        }

    return {
        "parts": [card(part) for part in parts],
        "ready": len(ready) == len(parts),
        "by_photo": by_photo,
        "traits": [] if any(map(_is_blind, parts)) else [*map(_trait, study.traits)],
    }


def _is_blind(part: Candidate) -> bool:
    """A judge's token is told neither the role nor the settings of such a part."""
    return bool(part.role) or not part.HasField("settings")


def _trait(trait: Trait) -> Json:
    return {"name": trait.name, "levels": [*levels.words(trait).items()]}
