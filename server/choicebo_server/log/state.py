"""What a study's events come to."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from google.protobuf.json_format import MessageToDict

from choicebo.v1.candidate_pb2 import Candidate
from choicebo.v1.choice_pb2 import (
    CHOICE_STATUS_ACTIVE,
    COMPARISON_STATUS_OPEN,
    Choice,
    Comparison,
    Mark,
)
from choicebo.v1.study_pb2 import Study, StudyCounts
from choicebo_server.log.checkpoints import Checkpoints, Stored
from choicebo_server.log.judges import Judges
from choicebo_server.log.production import Production
from choicebo_server.log.table import Table
from choicebo_server.log.v1.log_pb2 import Event, Recipes
from choicebo_server.log.versions import present_pairing

# Bytes of memory beyond the records themselves, for the caches' accounts.
FOLD_OVERHEAD = 4_000
ENTRY_OVERHEAD = 170

UNNAMED_BATCH = re.compile(r"ask:[0-9]+")


def unnamed_batch(position: int) -> str:
    """What a batch is called if nobody names it, from the position of its first part."""
    return f"ask:{position + 1}"


class Summary:
    """A study's definition and counts, which is all that listing it needs."""

    def __init__(self) -> None:
        self.definition = Study()
        self._counts = b""
        self._definition_bytes = 0

    def apply(self, event: Event, position: int) -> None:
        # Copies, because a part of a message keeps the whole of it in memory.
        self._counts = event.counts.SerializeToString()
        if event.HasField("definition"):
            self.definition = Study.FromString(event.definition.SerializeToString())
            self._definition_bytes = event.definition.ByteSize()

    def weight(self) -> int:
        return FOLD_OVERHEAD + 4 * self._definition_bytes

    def study(self) -> Study:
        study = Study(counts=StudyCounts.FromString(self._counts))
        study.MergeFrom(self.definition)
        return study


class State(Summary):
    """A whole study, with the indexes that keep a Tell's cost apart from the study's size."""

    def __init__(self) -> None:
        super().__init__()
        self.candidates = Table(Candidate)
        self.comparisons = Table(Comparison)
        self.choices = Table(Choice)
        self.marks = Table(Mark)
        self.open_sets: dict[str, tuple[str, ...]] = {}  # candidate ids, by comparison id
        self.responses: dict[str, tuple[str, ...]] = {}  # choice ids, by comparison id
        self.candidate_sources: dict[str, str] = {}  # candidate id, by source id
        self.choice_sources: dict[str, str] = {}  # choice id, by source id
        self.mark_sources: dict[str, str] = {}  # mark id, by source id
        self.requests: dict[str, int] = {}  # position in the log, by request id
        self.answers_by_part: Counter[str] = Counter()  # the choices and marks that count
        self.answers_by_judge: Counter[str] = Counter()
        self.judges = Judges()
        self.codes: set[str] = set()  # the labels that are no running numbers
        self.pairs: dict[str, str] = {}  # the id of its comparison, for each part of a blind pair
        self.catalogue = Recipes()  # never changed in place, so snapshots share it
        self._catalogue_bytes = 0
        self.earlier: dict[str, bytes] = {}  # an EarlierStudy for each name in `learn_from`
        self.proposed: dict[str, str] = {}  # for each candidate from an Ask, the Ask's own batch
        self.batches: set[str] = set()  # every one that a part has had
        self.last_batch: tuple[str, ...] = ()  # candidate ids
        # By candidate id: the values that a changed `only_if` took away, and a later may restore.
        self.dropped: dict[str, dict[str, float | str]] = {}
        self._production = Production()
        self._marks_by_part: dict[int, list[int]] = {}  # all are positions
        self.checkpoints = Checkpoints(self.choices, self.marks)
        # The definition and the checkpoint, as they were when the last data came.
        self.before_updates: tuple[Study, Stored | None] = (self.definition, None)
        self.last_id = ""
        self.last_ask_id = ""
        self.last_voiding_id = ""  # of an event after which a running fit is no checkpoint

    def apply(self, event: Event, position: int) -> None:
        super().apply(event, position)
        if self.checkpoints.apply(event):
            self.last_voiding_id = event.id
        if event.HasField("asked"):
            self.last_ask_id = event.id
            parts = tuple(part.id for part in event.candidates)
            self.proposed |= dict.fromkeys(parts, unnamed_batch(len(self.candidates)))
            self.last_batch = parts or self.last_batch
        if event.HasField("definition"):
            self._keep_dropped(event)
        self._put_records(event)
        if event.HasField("catalogue"):
            self.catalogue = Recipes.FromString(event.catalogue.SerializeToString())
            self._catalogue_bytes = event.catalogue.ByteSize()
        if event.HasField("definition"):
            copies = {each.definition.name: each.SerializeToString() for each in event.earlier}
            held = self.earlier | copies
            self.earlier = {name: held[name] for name in self.definition.learn_from}
        if event.request_id:
            self.requests[event.request_id] = position
        brings_news = event.candidates or event.choices or event.marks or event.checkpoint_digest
        if brings_news or event.HasField("catalogue"):
            self.before_updates = (self.definition, self.checkpoints.newest)
        self.last_id = event.id

    def weight(self) -> int:
        tables = (self.candidates, self.comparisons, self.choices, self.marks)
        sources = (self.candidate_sources, self.choice_sources, self.mark_sources)
        indexes = (
            *sources,
            self.dropped,
            self.responses,
            self.requests,
            self.answers_by_part,
            self.proposed,
        )
        small = (
            self.batches,
            self.judges,
            self.codes,
            self.pairs,
            self._production,
            self._marks_by_part,
        )
        entries = sum(len(each) for each in (*tables, *indexes, *small)) + 2 * len(self.open_sets)
        rows = sum(table.row_bytes for table in tables)
        copied = self._catalogue_bytes + sum(map(len, self.earlier.values()))
        return super().weight() + rows + copied + ENTRY_OVERHEAD * entries

    def snapshot(self, checkpoint: bytes) -> "Snapshot":
        kept = marks = None
        if reference := self.definition.reference_id:
            kept = self._production.sample(self.candidates.position(reference))
        if kept:
            kept.update(map(self.candidates.position, self.last_batch))
            marks = [mark for part in kept for mark in self._marks_by_part.get(part, ())]
        candidates = self.candidates.copy(kept)
        return Snapshot(
            self.definition,
            candidates,
            self.comparisons.copy(),
            self.choices.copy(),
            self.marks.copy(marks),
            checkpoint,
            self.last_id,
            self.last_ask_id,
            self.last_voiding_id,
            catalogue=self.catalogue,
            earlier=tuple(self.earlier.values()),
            proposed=frozenset(filter(self.proposed.__contains__, candidates.ids())),
            last_batch=self.last_batch,
            judges=frozenset(self.answers_by_judge),
            before_updates=self.before_updates,
        )

    def _keep_dropped(self, event: Event) -> None:
        for part in (part for part in event.candidates if part.id in self.candidates):
            before = MessageToDict(self.candidates.get(part.id).settings)
            for name in before.keys() - part.settings.keys():
                self.dropped.setdefault(part.id, {})[name] = before[name]

    def _put_records(self, event: Event) -> None:
        paired = set()
        for candidate in event.candidates:
            self._fill_implied(candidate)
            self.batches.add(candidate.batch)
            is_new = self.candidates.put(candidate)
            position = self.candidates.position(candidate.id)
            if is_new:
                self._production.add(position, candidate, self.definition)
            self._production.record(position, candidate.measurements)
            if not is_new:
                continue
            if candidate.source_id:
                self.candidate_sources[candidate.source_id] = candidate.id
            if candidate.label != str(len(self.candidates)):
                self.codes.add(candidate.label)
            if candidate.role:
                paired.add(candidate.id)
        for comparison in event.comparisons:
            if self.comparisons.put(comparison):
                self._production.keep(map(self.candidates.position, comparison.candidate_ids))
            if paired.issuperset(comparison.candidate_ids):
                self.pairs |= dict.fromkeys(comparison.candidate_ids, comparison.id)
            if comparison.status == COMPARISON_STATUS_OPEN:
                self.open_sets[comparison.id] = tuple(comparison.candidate_ids)
            else:
                self.open_sets.pop(comparison.id, None)
        for choice in event.choices:
            self._tally(choice, self.choices.status(choice.id), choice.shown_ids)
            if self.choices.put(choice):
                self._index_choice(choice)
        for mark in event.marks:
            self._tally(mark, self.marks.status(mark.id), [mark.candidate_id])
            if self.marks.put(mark):
                self._index_mark(mark)

    def _fill_implied(self, part: Candidate) -> None:
        """Formats 1 and 2 hold neither a part's batch nor the terms of its pair."""
        part.batch = part.batch or self.proposed.get(part.id, "")
        if not part.role or part.HasField("pairing"):
            return
        if part.id in self.candidates:
            part.pairing.CopyFrom(self.candidates.get(part.id).pairing)
        else:  # an added pair had no comparison, and so waited for nobody
            asked = self.definition.options.judges_per_comparison
            judges = asked if part.id in self.proposed else 1
            part.pairing.CopyFrom(present_pairing(self.definition, judges=judges))

    def _tally(self, answer: Choice | Mark, was: int, parts: Sequence[str]) -> None:
        self.judges.note(answer.judge)
        if change := (answer.status == CHOICE_STATUS_ACTIVE) - (was == CHOICE_STATUS_ACTIVE):
            for part in parts:
                self.answers_by_part[part] += change
            self.answers_by_judge[answer.judge] += change
            if not self.answers_by_judge[answer.judge]:
                del self.answers_by_judge[answer.judge]

    def _index_mark(self, mark: Mark) -> None:
        part = self.candidates.position(mark.candidate_id)
        self._marks_by_part.setdefault(part, []).append(len(self.marks) - 1)
        kinds = {"score", "acceptable"} & {field.name for field, _ in mark.ListFields()}
        self._production.record(part, (*mark.remarks, *kinds))
        if mark.source_id:
            self.mark_sources[mark.source_id] = mark.id

    def _index_choice(self, choice: Choice) -> None:
        self._production.keep(map(self.candidates.position, choice.shown_ids))
        if choice.source_id:
            self.choice_sources[choice.source_id] = choice.id
        if choice.comparison_id:
            earlier = self.responses.get(choice.comparison_id, ())
            self.responses[choice.comparison_id] = (*earlier, choice.id)


@dataclass(frozen=True)
class Snapshot:
    """A study at one moment, for a fit to work on while writes go on.

    Of long runs of production it holds only a sample, with that sample's marks.
    """

    definition: Study
    candidates: Table[Candidate]
    comparisons: Table[Comparison]
    choices: Table[Choice]
    marks: Table[Mark]
    checkpoint: bytes
    last_id: str
    last_ask_id: str
    last_voiding_id: str
    catalogue: Recipes
    earlier: tuple[bytes, ...]
    proposed: frozenset[str]
    last_batch: tuple[str, ...]
    judges: frozenset[str]
    before_updates: tuple[Study, Stored | None]

    @property
    def parts(self) -> int:
        """How many the study has, in the sample or not."""
        return self.candidates.tally.total()

    @property
    def answers(self) -> int:
        """How many choices, rankings and marks count."""
        return self.choices.tally[CHOICE_STATUS_ACTIVE] + self.marks.tally[CHOICE_STATUS_ACTIVE]
