"""Keeps one runaway caller from crowding out the others."""

import threading
import time
from collections.abc import Callable

from cachetools import LRUCache

from choicebo_server.errors import Reason, Refusal

# A caller may save up this many seconds of calls, so that an export or a dashboard goes through.
BURST_SECONDS = 10
# Bounds memory. The longest silent caller is forgotten, and so starts with a full allowance.
MAX_CALLERS = 10_000


class RateLimit:
    """A token bucket for each caller."""

    def __init__(self, per_second: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._per_second = per_second
        self._burst = max(1.0, per_second * BURST_SECONDS)
        self._clock = clock
        self._buckets: LRUCache[str, tuple[float, float]] = LRUCache(MAX_CALLERS)
        self._lock = threading.Lock()

    def charge(self, caller: str) -> None:
        with self._lock:
            now = self._clock()
            allowance, then = self._buckets.get(caller, (self._burst, now))
            allowance = min(self._burst, allowance + (now - then) * self._per_second)
            allowed = allowance >= 1
            self._buckets[caller] = (allowance - allowed, now)
        if not allowed:
            raise Refusal(
                Reason.RATE_LIMITED,
                f"the limit is {self._per_second:g} calls a second for each caller; "
                "try again shortly",
            )
