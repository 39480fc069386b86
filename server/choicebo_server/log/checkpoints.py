"""Which stored checkpoints a fit may start from, as the log tells it."""

from typing import NamedTuple

from choicebo.v1.choice_pb2 import CHOICE_STATUS_ACTIVE, Choice, Mark
from choicebo_server.log.table import R, Table
from choicebo_server.log.v1.log_pb2 import Event

# The blobs that a study's checkpoints take in turn. More let an older answer be retracted without
# a cold fit, and take more room in the store.
CHECKPOINT_BLOBS = ("checkpoint", "checkpoint-1", "checkpoint-2", "checkpoint-3")


class Stored(NamedTuple):
    """A checkpoint, and how many choices and marks there were when it was stored."""

    blob: str
    digest: bytes
    choices: int
    marks: int


class Checkpoints:
    """The newest few that have seen no retracted answer, oldest first."""

    def __init__(self, choices: Table[Choice], marks: Table[Mark]) -> None:
        self._choices = choices
        self._marks = marks
        self._kept: list[Stored] = []

    @property
    def newest(self) -> Stored | None:
        return self._kept[-1] if self._kept else None

    @property
    def next_blob(self) -> str:
        taken = {each.blob for each in self._outlasting()}
        return next(blob for blob in CHECKPOINT_BLOBS if blob not in taken)

    def apply(self, event: Event) -> bool:
        """Says whether a running fit is void. Call it before the event has changed the tables."""
        is_void = False
        for choice in event.choices:
            if (at := _withdrawn(choice, self._choices)) is not None:
                self._kept = [each for each in self._kept if each.choices <= at]
                is_void = True
        for mark in event.marks:
            if (at := _withdrawn(mark, self._marks)) is not None:
                self._kept = [each for each in self._kept if each.marks <= at]
                is_void = True
        if digest := event.checkpoint_digest:
            new = Stored(self.next_blob, digest, len(self._choices), len(self._marks))
            self._kept = [*self._outlasting(), new]
        elif event.HasField("checkpoint_digest") and not _is_retraction(event):
            self._kept, is_void = [], True
        return is_void

    def _outlasting(self) -> list[Stored]:
        """Those that stay beside a new one, which replaces any that has seen as much."""
        seen = len(self._choices), len(self._marks)
        earlier = [each for each in self._kept if (each.choices, each.marks) != seen]
        return earlier[1 - len(CHECKPOINT_BLOBS) :]


def _withdrawn(record: R, table: Table[R]) -> int | None:
    """The position of an answer that counted until now, and no longer does."""
    if record.status != CHOICE_STATUS_ACTIVE == table.status(record.id):
        return table.position(record.id)
    return None


def _is_retraction(event: Event) -> bool:
    """Formats 1 and 2 mark it as voiding, though it voids only what has seen its answer."""
    return event.WhichOneof("reply") in ("retracted", "mark_retracted")
