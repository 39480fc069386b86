"""Follows files that an operator replaces while the server runs."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Generic, TypeVar

T = TypeVar("T")
log = logging.getLogger(__name__)

# How long a revoked token may still work, against how often its file is read.
RECHECK_SECONDS = 1.0


class Reloading(Generic[T]):
    """The value that `load` makes of some files' contents.

    Files that cannot be used raise ValueError or OSError at first. Later they leave the last good
    value in force, so that a typing mistake or half a rotation locks nobody out. Contents are
    compared, because Kubernetes swaps links and copies can keep their dates.
    """

    def __init__(self, paths: Sequence[Path], load: Callable[[Sequence[bytes]], T]) -> None:
        self._paths = paths
        self._load = load
        self._contents = self._read()
        self._value = load(self._contents)
        self._checked_at = time.monotonic()
        self._lock = threading.Lock()
        self._problem = ""

    def current(self) -> T:
        if time.monotonic() - self._checked_at >= RECHECK_SECONDS:
            with self._lock:
                self._refresh()
                self._checked_at = time.monotonic()
        return self._value

    def stale(self) -> bool:
        """Whether the files have changed into something unusable."""
        self.current()
        return bool(self._problem)

    def _read(self) -> list[bytes]:
        return [path.read_bytes() for path in self._paths]

    def _refresh(self) -> None:
        try:
            contents = self._read()
            if contents != self._contents:
                self._value, self._contents = self._load(contents), contents
                log.info("reloaded", extra={"files": ", ".join(map(str, self._paths))})
        except (ValueError, OSError) as error:
            if str(error) != self._problem:
                log.error("cannot reload, so the old files still apply", extra={"why": str(error)})
            self._problem = str(error)
        else:
            self._problem = ""
