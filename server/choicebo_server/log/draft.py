"""A write in the making."""

import hashlib
import time
from collections import ChainMap
from typing import Generic

from google.protobuf.internal.containers import RepeatedCompositeFieldContainer
from google.protobuf.message import Message
from google.protobuf.timestamp_pb2 import Timestamp

from choicebo.v1.candidate_pb2 import CANDIDATE_STATUS_FAILED, CANDIDATE_STATUS_PENDING
from choicebo.v1.choice_pb2 import CHOICE_STATUS_ACTIVE, COMPARISON_STATUS_OPEN, Choice
from choicebo.v1.study_pb2 import Study, StudyCounts
from choicebo_server import limits
from choicebo_server.errors import Reason, Refusal
from choicebo_server.log.judges import Judges
from choicebo_server.log.state import State
from choicebo_server.log.table import R, Table
from choicebo_server.log.v1.log_pb2 import EarlierStudy, Event, Recipes

REPLY_FIELDS = {
    field.message_type.name: field.name
    for field in Event.DESCRIPTOR.oneofs_by_name["reply"].fields
    if field.message_type
}


def study_full(quota: int, noun: str) -> Refusal:
    return Refusal(Reason.QUOTA_EXCEEDED, f"a study holds at most {quota:,} {noun}")


class Changes(Generic[R]):
    """A table as it will be once the draft is committed.

    Changed records live in the event's own list, where they share its memory.
    """

    def __init__(
        self, table: Table[R], changed: "RepeatedCompositeFieldContainer[R]", noun: str, quota: int
    ) -> None:
        self._table: Table[R] = table
        self._changed: RepeatedCompositeFieldContainer[R] = changed
        self._noun = noun
        self._quota = quota
        self._length = len(table)
        self._records: dict[str, R] = {}

    def __len__(self) -> int:
        return self._length

    def status(self, record_id: str) -> int:
        """Zero, the unspecified status, for an unknown id."""
        record = self._records.get(record_id)
        return self._table.status(record_id) if record is None else record.status

    def get(self, record_id: str) -> R:
        """The record, to read."""
        record = self._records.get(record_id)
        return self._table.get(record_id) if record is None else record

    def edit(self, record_id: str) -> R:
        """The record, to change in place."""
        record = self._records.get(record_id)
        return self._keep(self._table.get(record_id)) if record is None else record

    def add(self, record: R) -> R:
        """A copy of the record, to change in place."""
        if self._length >= self._quota:
            raise study_full(self._quota, self._noun)
        self._length += 1
        return self._keep(record)

    def count(self, status: int) -> int:
        return self._table.tally[status] + sum(
            (record.status == status) - (self._table.status(record_id) == status)
            for record_id, record in self._records.items()
        )

    def _keep(self, record: R) -> R:
        kept = self._records[record.id] = self._changed.add()
        kept.CopyFrom(record)
        return kept


class Draft:
    """Changes laid over a study's state, which stays as it is. Rules write here and nowhere
    else, so a write that is refused halfway leaves nothing behind."""

    def __init__(self, state: State, event: Event) -> None:
        self._event = event
        self.state = state
        self.definition = state.definition
        self.candidates = Changes(
            state.candidates, event.candidates, "parts", limits.MAX_CANDIDATES
        )
        self.comparisons = Changes(
            state.comparisons, event.comparisons, "comparisons", limits.MAX_COMPARISONS
        )
        self.choices = Changes(state.choices, event.choices, "choices", limits.MAX_CHOICES)
        self.marks = Changes(state.marks, event.marks, "marks", limits.MAX_MARKS)
        self.blobs: dict[str, bytes | None] = {}
        seconds, micros = divmod(time.time_ns() // 1000, 10**6)
        self.now = Timestamp(seconds=seconds, nanos=1000 * micros)
        self.pairs = ChainMap[str, str]({}, state.pairs)
        self.new_codes: set[str] = set()
        self._new_judges = Judges()
        self._new_responses: dict[str, list[str]] = {}

    def judge(self, name: str) -> str:
        """The name in the spelling in which the study, or else this write, first had it."""
        if (known := self.state.judges.spelling(name)) is not None:
            return known
        if (known := self._new_judges.spelling(name)) is not None:
            return known
        self._new_judges.note(name)
        return name

    def add_choice(self, choice: Choice) -> Choice:
        if choice.comparison_id:
            if len(self.responses(choice.comparison_id)) >= limits.MAX_RESPONSES:
                raise study_full(limits.MAX_RESPONSES, "choices and skips for one comparison")
            self._new_responses.setdefault(choice.comparison_id, []).append(choice.id)
        return self.choices.add(choice)

    def responses(self, comparison_id: str) -> list[Choice]:
        """Every choice that names the comparison, in any status."""
        old = self.state.responses.get(comparison_id, ())
        new = self._new_responses.get(comparison_id, ())
        return [self.choices.get(choice_id) for choice_id in (*old, *new)]

    def set_catalogue(self, recipes: Recipes) -> None:
        self._event.catalogue.SetInParent()  # an empty one removes the catalogue
        self._event.catalogue.CopyFrom(recipes)

    def add_earlier(self, copy: EarlierStudy) -> None:
        self._event.earlier.append(copy)

    def keep_checkpoint(self, checkpoint: bytes) -> None:
        self.blobs[self.state.checkpoints.next_blob] = checkpoint
        self._event.checkpoint_digest = hashlib.sha256(checkpoint).digest()

    def void_checkpoint(self) -> None:
        self._event.checkpoint_digest = b""

    def study(self) -> Study:
        study = Study(counts=self._counts())
        study.MergeFrom(self.definition)
        return study

    def finish(self, reply: Message) -> Event:
        event = self._event
        if self.definition is not self.state.definition:
            event.definition.CopyFrom(self.definition)
        event.counts.CopyFrom(self._counts())
        held = getattr(event, REPLY_FIELDS[reply.DESCRIPTOR.name])
        held.SetInParent()  # an empty reply still tells the kind of event
        held.MergeFrom(reply)
        return event

    def _counts(self) -> StudyCounts:
        replaced = self._event.HasField("catalogue")
        return StudyCounts(
            candidates=len(self.candidates),
            pending_candidates=self.candidates.count(CANDIDATE_STATUS_PENDING),
            failed_candidates=self.candidates.count(CANDIDATE_STATUS_FAILED),
            open_comparisons=self.comparisons.count(COMPARISON_STATUS_OPEN),
            choices=self.choices.count(CHOICE_STATUS_ACTIVE),
            marks=self.marks.count(CHOICE_STATUS_ACTIVE),
            catalogue=(self._event.catalogue if replaced else self.state.catalogue).count,
        )
