"""Reading and writing studies. Compare-and-append alone keeps replicas in step."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from hashlib import sha256
from typing import TypeVar, cast

from google.protobuf.message import Message

from choicebo.v1.study_pb2 import Study
from choicebo_server import limits
from choicebo_server.errors import Reason, Refusal
from choicebo_server.log.checkpoints import Stored
from choicebo_server.log.deletions import record_deletion, recorded_deletion
from choicebo_server.log.draft import Draft
from choicebo_server.log.events import Receipt, new_event, unseal
from choicebo_server.log.follower import Follower, Followers
from choicebo_server.log.state import Snapshot, State, Summary
from choicebo_server.stores.base import Store

logger = logging.getLogger(__name__)

# Memory for folded logs. With less, more calls start by reading a whole log.
STATE_CACHE_BYTES = 80 * 2**20
SUMMARY_CACHE_BYTES = 16 * 2**20

M = TypeVar("M", bound=Message)


class Journal:
    """The studies of a store. Safe to share between threads."""

    def __init__(self, store: Store, *, cache_bytes: int = STATE_CACHE_BYTES) -> None:
        self._store = store
        self._states = Followers(store, State, budget=cache_bytes)
        self._summaries = Followers(store, Summary, budget=SUMMARY_CACHE_BYTES)

    @contextmanager
    def read(self, name: str, deadline: float | None) -> Iterator[State]:
        """The study as it stands. Its writes wait for the block to end, so be brief."""
        with self._states.hold(name, deadline) as log:
            log.catch_up()
            if not log.length:
                raise _not_found(name)
            yield log.fold

    def summary(self, name: str, deadline: float | None) -> Study | None:
        """The definition and counts, without pushing the studies at work out of the cache."""
        with self._summaries.hold(name, deadline) as log:
            log.catch_up()
            return log.fold.study() if log.length else None

    def snapshot(self, name: str, state: State) -> Snapshot:
        """A copy of `state`, with the checkpoint if it is the one that the log vouches for."""
        return state.snapshot(self.checkpoint(name, state.checkpoints.newest))

    def checkpoint(self, name: str, stored: Stored | None) -> bytes:
        blob = b""
        if stored:
            blob = self._store.blob(name, stored.blob) or b""
            if sha256(blob).digest() != stored.digest:
                # An Ask on another replica can also have replaced it just now.
                logger.info("ignoring a checkpoint that is not the log's", extra={"study": name})
                blob = b""
        return blob

    def first_reply(self, name: str, receipt: Receipt, deadline: float | None) -> Message | None:
        """What this request returned before, if it is a repeat."""
        with self._states.hold(name, deadline, writing=True) as log:
            log.catch_up()
            return self._first_reply(name, log, receipt)

    def write(
        self,
        name: str,
        receipt: Receipt,
        rule: Callable[[Draft], M],
        deadline: float | None,
        *,
        creating: bool = False,
    ) -> M:
        """Append what `rule` drafts and return its reply, or the first reply to a repeat.

        The first attempt trusts the cache, so that a write is one round trip: the store refuses
        the event if the cache was behind. A refusal of the rule stands only on a fresh reading.
        """
        with self._states.hold(name, deadline, writing=True) as log:
            fresh = False
            while True:
                if (first := self._first_reply(name, log, receipt)) is not None:
                    return cast(M, first)
                try:
                    if not log.length and not creating:
                        raise _not_found(name)
                    draft = Draft(log.fold, new_event(log.last_id, receipt))
                    reply = rule(draft)
                    _check_sizes(log, reply)
                except Refusal:
                    if fresh:
                        raise
                else:
                    if log.append(draft.finish(reply), draft.blobs):
                        return reply
                    if fresh and deadline is not None and time.monotonic() > deadline:
                        break
                log.catch_up()
                fresh = True
        raise Refusal(Reason.STORE_UNAVAILABLE, "the study was too busy to write to in time")

    def delete(self, name: str, receipt: Receipt, check: Callable[[Study], None] | None) -> None:
        """Remove the study if `check` lets it go. Without a check, a damaged study goes too."""
        target = recorded_deletion(self._store, name, receipt)
        with self._states.hold(name, writing=True) as log:
            while True:
                try:
                    log.catch_up()
                    length, last, digest = log.length, log.last, log.first_digest
                except Refusal as refusal:
                    if check or refusal.reason is not Reason.STUDY_DAMAGED:
                        raise
                    if not (events := self._store.read(name)):
                        continue
                    length, last, digest = len(events), events[-1], sha256(events[0]).digest()
                if last is None or target not in (None, digest):
                    if target is None:
                        raise _not_found(name)
                    # A repeat. A study made since under that name is not this request's.
                    if self._store.confirm(name, length=length, after=last):
                        return
                    continue
                self._first_reply(name, log, receipt)  # refuses the id of another write
                if check:
                    check(log.fold.definition)
                if target is None and receipt.request_id:
                    record_deletion(self._store, name, receipt, digest)
                target = digest
                if self._store.delete(name, length=length, after=last):
                    log.start_over()
                    return

    def _first_reply(self, name: str, log: Follower[State], receipt: Receipt) -> Message | None:
        while (position := log.fold.requests.get(receipt.request_id)) is not None:
            found = self._store.read(name, position, 1)
            # The first attempt may have been stored but never made durable. This also shows that
            # the event came from the log that the cache knows.
            if found and self._store.confirm(name, length=log.length, after=log.last):
                event = unseal(found[0], position=position)
                receipt.require_same(event)
                return cast(Message, getattr(event, str(event.WhichOneof("reply"))))
            log.catch_up()
        return None


def _check_sizes(log: Follower[State], reply: Message) -> None:
    if reply.ByteSize() > limits.MAX_REPLY_BYTES:
        message = f"the reply would pass {limits.MAX_REPLY_BYTES:,} bytes; send less in each call"
        raise Refusal(Reason.LIMIT_EXCEEDED, message)
    if log.log_bytes >= limits.MAX_LOG_BYTES:
        message = f"the study's log has reached its limit of {limits.MAX_LOG_BYTES:,} bytes"
        raise Refusal(Reason.QUOTA_EXCEEDED, message)


def _not_found(name: str) -> Refusal:
    return Refusal.of("STUDY_NOT_FOUND", "study", study=name)
