"""The rows of a table of answers, as choices and marks."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

from choicebo.v1.choice_pb2 import CHOICE_STATUS_ACTIVE, Choice, Mark, PastChoice, PastMark
from choicebo_server.answers import Answer
from choicebo_server.formats.sheets.columns import BETTER, EQUAL, LIST_SEPARATORS, PLACES
from choicebo_server.formats.sheets.identity import Held, Panel, RowIds, aspects
from choicebo_server.formats.sheets.names import Names, fold
from choicebo_server.formats.sheets.table import BadRow, Row, Table
from choicebo_server.rules.history import check_choice, same_verdict


@dataclass(frozen=True)
class PartNames:
    """Each part's name in the import, by what a file may call it and by its id in the study."""

    in_file: Mapping[str, str]
    by_id: Mapping[str, str]
    hint: tuple[str, str]  # for a name that is not among them, with its remedy
    ambiguous: Collection[str] = ()  # names of one part in the study and of another in the file

    @cached_property
    def names(self) -> Names:
        return Names(self.in_file)

    def require(self, spelling: str, role: str) -> str:
        if (name := self.names.find(spelling)) is None:
            message = f"{role}: no part is called {spelling!r}: {self.hint[0]}"
            raise BadRow(message, self.hint[1], code="unknown_part", about=role)
        if name in self.ambiguous:
            raise BadRow(
                f"{role}: {name!r} is one part in the study and another in the sheet of runs: "
                "give that row an id of its own",
                code="ambiguous_part",
            )
        return name


class Answers:
    """Reads one table's rows."""

    def __init__(self, table: Table, parts: PartNames, held: Held[Choice], panel: Panel) -> None:
        self._table, self._parts = table, parts
        self._held, self._panel, self._ids = held, panel, RowIds()

    def _details(self, row: Row, judge: str = "") -> dict[str, Any]:
        table = self._table
        return {
            "judge": self._panel.judge(table, row, judge),
            "note": table.text(row, "note"),
            "status": table.value(row, table.one("status")) or CHOICE_STATUS_ACTIVE,
        }

    def _id(self, row: Row, content: object) -> str:
        given = self._ids.given(self._table.text(row, "id"), row.line)
        return given or self._ids.by_content(content)

    def read(self, row: Row, number: int) -> tuple[list[PastMark], list[PastChoice]]:
        """`number` is the row's, which names a person who is not named."""
        if self._table.says_not_run(row):
            return [], []
        marked = self._table.shape in ("marks", "people")
        return (self._marks(row, number), []) if marked else ([], self._choices(row))

    def _marks(self, row: Row, number: int) -> list[PastMark]:
        table, marks = self._table, []
        table.refuse_summary(row)
        verdicts = self._panel.verdicts(table, row)
        cells = [row.cells[c.place] for c in table.having("score", "acceptable", "sample")]
        wide = any(column.name for column in table.having("score", "sample"))
        is_optional = wide or any(cells) or table.one("trait")  # a part may have got no remark
        for column, verdict in verdicts or ([] if is_optional else [(None, {})]):
            part, judge = table.text(row, "part"), column.name if column else ""
            if column and column.role == "sample":
                part, judge = column.name, table.text(row, "judge") or f"person {number}"
            part = self._parts.in_file[self._parts.require(part, "part")]
            content = {**verdict, "candidate": part, **self._details(row, judge)}
            marks += (self._panel.mark if wide else self._mark)(table, row, **content)
        return marks

    def _mark(self, table: Table, row: Row, **content: Any) -> list[PastMark]:
        """A row with a score or a verdict keeps its id when remarks are added to it."""
        tells_liking = "score" in content or "acceptable" in content
        known_by = {k: v for k, v in content.items() if k != "remarks" or not tells_liking}
        mark = PastMark(**content, source_id=self._id(row, known_by))
        if (earlier := self._panel.held.find(mark.source_id)) and table.text(row, "id"):
            held, said = aspects(earlier), aspects(mark)
            shared = held.keys() & said.keys()
            same = shared and all(same_verdict(Mark(**held[k]), **said[k]) for k in shared)
            if not same or self._parts.by_id[earlier.candidate_id] != mark.candidate:
                raise _taken(mark.source_id, "mark")
        return self._panel.against_held(table, row, mark)

    def _choices(self, row: Row) -> list[PastChoice]:
        table = self._table
        cells = (row.cells[column.place] for column in table.having("shown"))
        shown = [name for cell in cells for name in self._list(cell, "shown")]
        if table.shape == "best-worst":
            if not (ranked := self._best_and_worst(row, shown)):
                table.notice("passed over, since it names no best and no worst", row.line)
                return []
        else:
            ranked = self._tiers(table.text(row, "ranked"))
        chosen = self._list(table.text(row, "chosen"), "chosen")
        answer = Answer(shown or [*dict.fromkeys(chain(*ranked))], chosen, ranked)
        details = self._details(row)
        # Checked under the file's own names, so that a message speaks of those.
        source_id = table.text(row, "id") or "-"
        check_choice(PastChoice(**_import_fields(answer), **details, source_id=source_id))
        answer = answer.renamed(self._parts.in_file.__getitem__)
        content = _import_fields(answer) | details
        choice = PastChoice(**content, source_id=self._id(row, content))
        choice.by_marks = bool(table.value(row, table.one("by_marks")))
        if earlier := self._held.find(choice.source_id):
            held = Answer.from_record(earlier).renamed(self._parts.by_id.__getitem__)
            if not answer.same_as(held):
                raise _taken(choice.source_id, "choice")
            choice.source_id = earlier.source_id or earlier.id
        return [choice]

    def _best_and_worst(self, row: Row, shown: list[str]) -> list[list[str]]:
        ends = {}
        for column in self._table.having("best", "worst"):
            if not self._table.is_missing(cell := row.cells[column.place]):
                if column.way == "places":
                    cell = _at_place(self._table, row, cell)
                ends[column.role] = self._parts.require(cell, column.role)
        if "worst" not in ends:
            return [[name] for name in ends.values()]
        if "best" not in ends or len(shown) > 3:
            raise BadRow("worst: it needs a best beside it, and a set of at most three")
        middle = [name for name in shown if name not in ends.values()]
        return [[name] for name in (ends["best"], *middle, ends["worst"])]

    def _list(self, cell: str, role: str) -> list[str]:
        """Names stand apart by spaces or, so that they may hold spaces, by a list separator."""
        if cell in self._parts.in_file:
            return [cell]
        spellings: list[str] = []
        for piece in re.split(f"[{LIST_SEPARATORS}]", cell):
            spellings += [piece.strip()] if self._parts.names.find(piece.strip()) else piece.split()
        return [self._parts.require(spelling, role) for spelling in spellings]

    def _tiers(self, cell: str) -> list[list[str]]:
        """A ranking is written as 3 > 1 = 2, or without ties as a plain list, the best first."""
        if cell in self._parts.in_file or not (BETTER in cell or EQUAL in cell):
            return [[name] for name in self._list(cell, "ranked")]
        tiers = [
            [self._list(piece.strip(), "ranked") for piece in tier.split(EQUAL)]
            for tier in cell.split(BETTER)
        ]
        # In "3 > 1, 2" the comma could be an order or a tie.
        if any(len(names) != 1 for names in chain(*tiers)):
            raise BadRow("ranked: put one > or = between each two parts, as in 3 > 1 = 2")
        return [[*chain(*tier)] for tier in tiers]


def _at_place(table: Table, row: Row, cell: str) -> str:
    """As in tricot trials, a part may be told by the letter or the number of its column."""
    shown = [*table.having("shown")]
    if all(re.search(r"(\d|(?<![a-z])[a-z])\W*$", each.heading, re.IGNORECASE) for each in shown):
        shown.sort(key=lambda column: column.heading)  # each ends with its letter or its number
    names = [row.cells[column.place] for column in shown]
    for places in PLACES:
        if name := dict(zip(places, names, strict=False)).get(fold(cell)):
            return name
    return cell


def _taken(id: str, noun: str) -> BadRow:
    message = f"the id {id!r} belongs to another {noun} in the study: give this row its own"
    return BadRow(message, code="id_taken")


def _import_fields(answer: Answer) -> dict[str, Any]:
    """The id of a row that has none is a digest of these, so old answers must keep these keys."""
    ranked = {"ranked": [{"ids": tier} for tier in answer.ranked]} if answer.ranked else {}
    return {"shown": answer.shown, "chosen": answer.chosen, **ranked}
