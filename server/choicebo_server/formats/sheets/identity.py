"""Telling a row that was imported before from a new one."""

import hashlib
import json
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from choicebo.v1.candidate_pb2 import Candidate
from choicebo.v1.choice_pb2 import Choice, Mark, PastMark
from choicebo.v1.study_pb2 import Study
from choicebo_server.formats.sheets.names import Names, fold, spellings
from choicebo_server.formats.sheets.table import BadRow, Column, Row, Table
from choicebo_server.rules.history import check_mark, same_verdict

Record = TypeVar("Record", Candidate, Choice, Mark)


@dataclass(frozen=True)
class Records:
    """What a study holds already."""

    choices: Sequence[Choice] = ()
    marks: Sequence[Mark] = ()
    parts: Sequence[Candidate] = ()


class Held(Generic[Record]):
    """Records by their own ids, and by those that they were imported under."""

    def __init__(self, records: Sequence[Record]) -> None:
        self._by_name: dict[str, Record] = {
            name: record for record in records for name in (record.source_id, record.id) if name
        }
        self._names = Names(self._by_name)

    def find(self, spelling: str) -> Record | None:
        return self._by_name.get(self._names.find(spelling) or "")


class RowIds:
    """Gives each row of one table its id. A row without one is known by what it says."""

    def __init__(self) -> None:
        self._lines: dict[str, int] = {}
        self._twins: Counter[tuple[str, str]] = Counter()

    def given(self, id: str, line: int) -> str:
        if id and self._lines.setdefault(id, line) != line:
            raise BadRow(f"the id {id!r} is on line {self._lines[id]} too", code="id_twice")
        return id

    def by_content(self, content: object, among: str = "") -> str:
        """Twins are numbered, `among` those that share that word."""
        digest = digest_of(content)
        self._twins[digest, among] += 1
        return f"row-{digest}-{self._twins[digest, among]}"


class Panel:
    """The judges of an import, and their marks."""

    def __init__(self, study: Study, tables: Iterable[Table], held: Records) -> None:
        typed = [name for t in tables for column in t.having("judge") for name in column.filled]
        answers: list[Choice | Mark] = [*held.marks, *held.choices]
        self._judges = spellings(typed) | spellings(answer.judge for answer in answers)
        self._study, self.held = study, Held(held.marks)
        self._looks: Counter[tuple[str, str]] = Counter()

    def judge(self, table: Table, row: Row, name: str = "") -> str:
        """One spelling for each: the study's own, or else the commonest in the files."""
        name = name or table.text(row, "judge")
        return name if table.exported else self._judges.setdefault(fold(name), name)

    def verdicts(self, table: Table, row: Row) -> list[tuple[Column | None, dict[str, Any]]]:
        """The fields of each mark in a row, with its column of scores."""
        found: list[tuple[Column | None, dict[str, Any]]] = [
            (column, {"score": score})
            for column in table.having("score", "sample")
            if (score := table.value(row, column)) is not None
        ]
        levels = {column.name: table.value(row, column) for column in table.having("trait")}
        rest: dict[str, Any] = {}
        if (acceptable := table.value(row, table.one("acceptable"))) is not None:
            rest["acceptable"] = acceptable
        if remarks := {name: level for name, level in levels.items() if level is not None}:
            rest["remarks"] = remarks
        if rest:
            if not found or (found[0][0] and found[0][0].name):
                found.insert(0, (None, {}))
            found[0][1].update(rest)
        return found

    def mark(self, table: Table, row: Row, **fields: Any) -> list[PastMark]:
        """It is known by its part and its judge, so an edited score is no further look."""
        mark = PastMark(**fields)
        self._looks[key := (mark.candidate, fold(mark.judge))] += 1
        again = f"-{self._looks[key]}" if self._looks[key] > 1 else ""
        mark.source_id = f"row-{digest_of(key)}-mark{again}"
        return self.against_held(table, row, mark)

    def against_held(self, table: Table, row: Row, mark: PastMark) -> list[PastMark]:
        """What a row has gained since it was imported, such as a new trait, is a further mark."""
        if (first := self.held.find(mark.source_id)) is None:
            check_mark(self._study, mark)
            return [mark]
        marks = {}
        for aspect, said in aspects(mark).items():
            further = f"row-{digest_of([first.source_id or first.id, aspect])}-more"
            held = first if aspect in aspects(first) else self.held.find(further)
            if held and not same_verdict(Mark(**aspects(held)[aspect]), **said):
                changed = "its mark has changed since it was imported, and stays as it was"
                table.notice(changed, row.line)
                continue
            id = (held.source_id or held.id) if held else further
            marks[id] = PastMark(
                source_id=id,
                candidate=mark.candidate,
                judge=mark.judge,
                note=mark.note,
                status=mark.status,
            )
            for fields in aspects(held).values() if held else [said]:
                marks[id].MergeFrom(PastMark(**fields))
            if not held:
                check_mark(self._study, marks[id])
        return [*marks.values()]


def aspects(mark: Mark | PastMark) -> dict[str, dict[str, Any]]:
    """The fields of each remark under its trait's name, and those of the liking under none."""
    liking = {f.name: value for f, value in mark.ListFields() if f.name in ("acceptable", "score")}
    remarks = {name: {"remarks": {name: mark.remarks[name]}} for name in sorted(mark.remarks)}
    return ({"": liking} if liking else {}) | remarks


def digest_of(content: object) -> str:
    # Studies store ids made of these: a change here would make every old file look new.
    text = unicodedata.normalize("NFC", json.dumps(content, sort_keys=True, ensure_ascii=False))
    return hashlib.sha256(text.encode()).hexdigest()[:16]
