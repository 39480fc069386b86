"""Reads sheets in another process, since a small workbook can take any time or memory to read."""

import sys
import threading
from collections.abc import Callable
from typing import TypeVar

from choicebo_server.compute.patience import Patience
from choicebo_server.compute.work_queue import Work
from choicebo_server.compute.workers import Workers
from choicebo_server.errors import Reason, Refusal
from choicebo_server.formats.files import File

T = TypeVar("T")

# Each covers a file at the limits of `formats/sheets`. Lower ones stop a bad file sooner.
SHEET_SECONDS = 45.0
SHEET_MEMORY_MIB = 2_000
# Sheets that may wait while one is read. Each holds its file in memory.
SHEETS_WAITING = 8


class SheetWorker:
    """One process, apart from those that fit, which starts when the first sheet comes."""

    def __init__(self, seconds: float = SHEET_SECONDS, memory_mib: int = SHEET_MEMORY_MIB) -> None:
        self._seconds = seconds
        self._memory_mib = 0 if sys.platform == "win32" else memory_mib
        self._lock = threading.Lock()
        self._workers: Workers | None = None

    def run(self, file: File, job: Callable[[], T], cancelled: Callable[[], bool] = bool) -> T:
        """What the job makes of the file. Raises `BadFile` past the limit of time or memory."""
        with self._lock:
            workers = self._workers = self._workers or Workers(
                1,
                queue=SHEETS_WAITING,
                preload=(),
                memory_mib=self._memory_mib,
                seconds=self._seconds,
            )
        try:
            return workers.run(Work(lambda: job, urgent=True), Patience(self._seconds, cancelled))
        except Refusal as refusal:
            limit = {
                Reason.FIT_TIMED_OUT: f"{self._seconds:g} s",
                Reason.QUOTA_EXCEEDED: f"{self._memory_mib:,} MiB",
            }.get(refusal.reason)
            if limit is None:
                raise
            message = f"takes more than the limit of {limit} to read: save one sheet as CSV"
            raise file.refusal(message) from None

    def close(self) -> None:
        with self._lock:
            if self._workers:
                self._workers.close()
