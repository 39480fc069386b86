"""An index of a study's production, by which a snapshot takes a sample of it."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable

from google.protobuf.struct_pb2 import Struct, Value

from choicebo.v1.candidate_pb2 import Candidate
from choicebo.v1.study_pb2 import Study
from choicebo_engine.production.sample import FIRST, SHORT_RUN, WHOLE_RUN, sampled

# Settings that a PLC reads back differ from part to part by less than this share of their size.
READ_BACK = 0.01
# A standard is traced back through so many changes of settings before the reference. More keep it
# through more adopted corrections, and slow every call of a line that has had them.
LOOK_BACK = 20


class Production:
    """A part is routine if it follows `SHORT_RUN` parts of its recipe, and no comparison has it.

    Parts are known by their positions, and every list is in their order.
    """

    def __init__(self) -> None:
        self._routine: list[int] = []
        self._others: set[int] = set()
        self._recorded: dict[str, list[int]] = defaultdict(list)  # routine parts, by what they have
        self._changes: list[int] = []  # the first parts after a run of equal settings
        self._last = Struct()
        self._alike = self._equal = 0  # how many of the newest parts are so

    def __len__(self) -> int:
        return len(self._routine) + len(self._others)

    def add(self, position: int, part: Candidate, study: Study) -> None:
        pairs = [
            (part.settings.fields.get(p.name), self._last.fields.get(p.name))
            for p in study.parameters
            if not p.context
        ]
        is_equal = all(new == old for new, old in pairs)
        is_alike = is_equal or all(_is_read_back(new, old) for new, old in pairs)
        if (not is_equal and self._equal >= SHORT_RUN) or (
            not is_alike and self._alike >= SHORT_RUN
        ):
            self._changes.append(position)
        self._equal, self._alike = 1 + is_equal * self._equal, 1 + is_alike * self._alike
        self._last.CopyFrom(part.settings)
        if self._alike > SHORT_RUN and not part.role:
            self._routine.append(position)
        else:
            self._others.add(position)

    def record(self, position: int, names: Iterable[str]) -> None:
        """Notes what a part has: gauges, traits and kinds of mark may each be rare."""
        for name in names if position not in self._others else ():
            parts = self._recorded[name]
            if parts[(at := bisect_left(parts, position)) : at + 1] != [position]:
                parts.insert(at, position)

    def keep(self, positions: Iterable[int]) -> None:
        self._others.update(positions)

    def sample(self, reference: int) -> set[int] | None:
        """The parts that a snapshot holds, or None if that is all of them.

        Beside each series' sample, those are the parts around the reference, and those before each
        change of settings near it, which show why the line was changed.
        """
        if len(self._routine) <= WHOLE_RUN:
            return None
        kept, after = {reference, *self._others}, bisect_left(self._changes, reference)
        for parts in (self._routine, *self._recorded.values()):
            kept.update(sampled(parts))
            for change in (reference, *self._changes[max(after - LOOK_BACK, 0) : after + 2]):
                at = bisect_left(parts, change)
                kept.update(parts[max(at - FIRST, 0) : at + FIRST * (change == reference)])
        return kept


def _is_read_back(new: Value | None, old: Value | None) -> bool:
    if new is None or old is None or new.HasField("string_value"):
        return new == old
    return math.isclose(new.number_value, old.number_value, rel_tol=READ_BACK)
