"""A fold that keeps up with a log by reading only its new end."""

import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from hashlib import sha256
from typing import Generic, Protocol, TypeVar

from cachetools import LRUCache

from choicebo_server.errors import Reason, Refusal
from choicebo_server.log.events import seal, unseal
from choicebo_server.log.v1.log_pb2 import Event
from choicebo_server.stores.base import Store

# Events in one read. More takes fewer round trips, but holds up a shared store for longer.
READ_EVENTS = 1000
# The most of a cache that one study counts for. So three of any size stay, beside small ones, and
# those that are really larger take the cache past its budget.
LARGEST_SHARE = 0.3


class Fold(Protocol):
    """What a run of events comes to."""

    def apply(self, event: Event, position: int) -> None: ...

    def weight(self) -> int:
        """About how many bytes of memory it holds."""


F = TypeVar("F", bound=Fold)


class Follower(Generic[F]):
    """The fold of a log as far as it was read. Hold `lock` to use it.

    It knows its place by the last event and not by the length: after a failover, or after the
    study was deleted and made again, the same position holds another event.
    """

    def __init__(self, store: Store, name: str, empty: Callable[[], F]) -> None:
        self.lock = threading.Lock()
        self.failed_reads = self.failed_writes = 0  # by holders of the lock, for want of the store
        self._store = store
        self._name = name
        self._empty = empty
        self.start_over()

    def start_over(self) -> None:
        self.fold = self._empty()
        self.length = 0
        self.log_bytes = 0
        self.last: bytes | None = None
        self.last_id = ""
        self.first_digest = b""

    def catch_up(self) -> None:
        """Each read begins with the last event known, to see that the log is still the same."""
        while True:
            known = [] if self.last is None else [self.last]
            events = self._store.read(self._name, self.length - len(known), READ_EVENTS)
            if events[: len(known)] != known:
                self.start_over()
                continue
            for sealed in events[len(known) :]:
                event = unseal(sealed, position=self.length, previous_id=self.last_id)
                self._advance(event, sealed)
            if len(events) < READ_EVENTS:
                return

    def append(self, event: Event, blobs: Mapping[str, bytes | None] = {}) -> bool:
        """Add `event`, unless the log has moved on since it was last read."""
        sealed = seal(event)
        if not self._store.append(
            self._name, sealed, length=self.length, after=self.last, blobs=blobs
        ):
            return False
        self._advance(event, sealed)
        return True

    def outages(self, writing: bool) -> int:
        """A store that cannot make writes durable may still be read."""
        return self.failed_reads + (self.failed_writes if writing else 0)

    def weight(self) -> int:
        return self.fold.weight() + len(self.last or b"")

    def _advance(self, event: Event, sealed: bytes) -> None:
        self.fold.apply(event, self.length)
        if not self.length:
            self.first_digest = sha256(sealed).digest()
        self.length += 1
        self.log_bytes += len(sealed)
        self.last = sealed
        self.last_id = event.id


class Followers(Generic[F]):
    """The followers of the logs last used, within a budget of memory."""

    def __init__(self, store: Store, empty: Callable[[], F], *, budget: int) -> None:
        self._store = store
        self._empty = empty
        self._lock = threading.Lock()
        self._cache: LRUCache[str, Follower[F]] = LRUCache(
            budget, getsizeof=lambda follower: min(follower.weight(), int(budget * LARGEST_SHARE))
        )

    @contextmanager
    def hold(
        self, name: str, deadline: float | None = None, *, writing: bool = False
    ) -> Iterator[Follower[F]]:
        """The log's follower, for this thread alone. It may be behind the log."""
        with self._lock:
            follower = self._cache.get(name)
            if follower is None:
                follower = self._cache[name] = Follower(self._store, name, self._empty)
        outages = follower.outages(writing)
        seconds = -1 if deadline is None else max(deadline - time.monotonic(), 0)
        if not follower.lock.acquire(timeout=min(seconds, threading.TIMEOUT_MAX)):
            raise Refusal(Reason.STORE_UNAVAILABLE, "the store did not answer in time")
        waited_through_outage = follower.outages(writing) != outages
        try:
            # Otherwise calls in line for a hung store would each sit out a timeout of their own.
            if waited_through_outage:
                raise Refusal(Reason.STORE_UNAVAILABLE, "the store does not answer")
            yield follower
        except Refusal as refusal:
            if refusal.reason is Reason.STORE_UNAVAILABLE and not waited_through_outage:
                follower.failed_writes += writing
                follower.failed_reads += not writing
            raise
        finally:
            with self._lock:
                self._cache.pop(name, None)
                if follower.length:
                    self._cache[name] = follower  # weighs it anew
            follower.lock.release()

    def weight(self) -> float:
        with self._lock:
            return self._cache.currsize
