"""The records of one kind in a study, oldest first."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Generic, TypeVar

from choicebo.v1.candidate_pb2 import Candidate
from choicebo.v1.choice_pb2 import Choice, Comparison, Mark

R = TypeVar("R", Candidate, Comparison, Choice, Mark)


class Table(Generic[R]):
    """Records are kept as bytes: they are small, cheap to copy, and no reader can change them."""

    def __init__(self, kind: type[R]) -> None:
        self._kind: type[R] = kind
        self._rows: list[bytes] = []
        self._ids: list[str] = []
        self._statuses = bytearray()
        self._positions: dict[str, int] = {}
        self.tally: Counter[int] = Counter()  # by status
        self.row_bytes = 0

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, position: int) -> R:
        return self._kind.FromString(self._rows[position])

    def __iter__(self) -> Iterator[R]:
        return map(self._kind.FromString, self._rows)

    def __contains__(self, record_id: str) -> bool:
        return record_id in self._positions

    def get(self, record_id: str) -> R:
        return self[self._positions[record_id]]

    def ids(self) -> Sequence[str]:
        return self._ids

    def position(self, record_id: str) -> int:
        return self._positions[record_id]

    def status(self, record_id: str) -> int:
        """Zero, the unspecified status, for an unknown id."""
        position = self._positions.get(record_id)
        return 0 if position is None else self._statuses[position]

    def positions(self, status: int) -> list[int] | range:
        """Those of the records in `status`, or of all if it is unspecified."""
        if not status:
            return range(len(self))
        found = []
        position = -1
        while (position := self._statuses.find(status, position + 1)) >= 0:
            found.append(position)
        return found

    def put(self, record: R) -> bool:
        """Add the record or replace the one with its id, and say whether it is new."""
        row = record.SerializeToString()
        self.tally[record.status] += 1
        self.row_bytes += len(row)
        position = self._positions.setdefault(record_id := record.id, len(self._rows))
        if position == len(self._rows):
            self._append(record_id, row, record.status)
            return True
        self.tally[self._statuses[position]] -= 1
        self.row_bytes -= len(self._rows[position])
        self._rows[position] = row
        self._statuses[position] = record.status
        return False

    def copy(self, positions: Iterable[int] | None = None) -> "Table[R]":
        """With only the records at `positions`, if those are given. `tally` still counts all."""
        twin = Table(self._kind)
        twin.tally = self.tally.copy()
        if positions is None:  # many times as fast as a step for each record
            twin._rows, twin._ids = self._rows.copy(), self._ids.copy()
            twin._statuses, twin._positions = self._statuses.copy(), self._positions.copy()
        for at in sorted(positions or ()):
            twin._positions[self._ids[at]] = len(twin)
            twin._append(self._ids[at], self._rows[at], self._statuses[at])
        return twin

    def _append(self, record_id: str, row: bytes, status: int) -> None:
        self._ids.append(record_id)
        self._rows.append(row)
        self._statuses.append(status)
