"""The rows of a table of recipes, as parts of a study and marks of them."""

import re
from contextlib import suppress
from typing import Any

from google.protobuf.json_format import Parse, ParseError

from choicebo.v1.candidate_pb2 import CANDIDATE_STATUS_MADE, Candidate, NewCandidate
from choicebo.v1.choice_pb2 import PastMark
from choicebo.v1.study_pb2 import Study
from choicebo_server.formats.sheets.columns import PART_ROLES, REFERENCE
from choicebo_server.formats.sheets.identity import Held, Panel, RowIds, digest_of
from choicebo_server.formats.sheets.names import fold
from choicebo_server.formats.sheets.table import BadRow, Row, Table
from choicebo_server.rules.candidates import NEVER_MADE, UNPAIRED, unpaired
from choicebo_server.rules.history import candidate_check, same_setting


def settings_in(table: Table, row: Row) -> dict[str, float | str]:
    table.refuse_summary(row)
    columns = table.having("setting")
    try:
        values = {column.name: table.value(row, column) for column in columns}
        return {name: value for name, value in values.items() if value is not None}
    except BadRow as fault:
        if any(re.search("[0-9]", row.cells[column.place]) for column in columns):
            raise
        remedy = f"if the line is no recipe, pass over it with --skip-lines {row.line}"
        raise BadRow(str(fault), remedy, code=fault.code, about=fault.about) from None


def _leftovers(table: Table, row: Row) -> dict[str, float | str]:
    """The values in the cells of settings that the row's categories leave out."""
    found = {}
    for column in table.having("setting"):
        if column.needs and table.value(row, column) is None:
            with suppress(BadRow, ValueError):
                found[column.name] = column.read(row.cells[column.place])
    return found


def _had(part: Candidate, name: str, value: float | str) -> bool:
    """A part whose settings were put right in a report is still the part of its old row."""
    both = (part.settings, part.proposed_settings)
    return any(name in settings and same_setting(settings[name], value) for settings in both)


class Runs:
    """Reads the table at once. Its bad rows go to its problems."""

    def __init__(self, table: Table, study: Study, held: Held[Candidate], panel: Panel) -> None:
        self._table, self._study, self._held, self._panel = table, study, held, panel
        self._id = table.one("id") or table.one("label")
        self._ids, self._tastings = RowIds(), RowIds()
        self._check = candidate_check(study)
        self._tasted: dict[str, tuple[Row, NewCandidate]] = {}
        self._dates: dict[int, str] = {}
        self._batches: dict[str, str] = {}
        self._taken: set[str] = set()
        self.parts: dict[int, NewCandidate] = {}  # by line, the oldest batch first
        self.marks: list[PastMark] = []
        self.rejected: set[str] = set()
        self.names: dict[str, str] = {}  # each part's source id, by what the table calls it
        self.ambiguous: set[str] = set()  # names of one part in the study and of another here
        self.reference = ""  # the source id of the part with that role
        self.not_run = 0
        for row in table.rows:
            if table.says_not_run(row):
                self.not_run += 1
                continue
            with table.reading(row):
                self._take(row)
                continue
            self.rejected.add(self._name(row))
        self.parts = dict(sorted(self.parts.items(), key=lambda entry: self._dates[entry[0]]))
        lone = unpaired([part.role for part in self.parts.values()])
        if lone is not None and not table.problems:  # else its partner's line may be the bad one
            table.problems.append(table.at([*self.parts][lone], f"role: {UNPAIRED}"))

    def _name(self, row: Row) -> str:
        return row.cells[self._id.place] if self._id else ""

    def _take(self, row: Row) -> None:
        table, tasting = self._table, self._table.shape == "tastings"
        day = table.value(row, table.one("date")) or ""
        batch = table.text(row, "batch")
        batch = batch if table.exported else self._batches.setdefault(fold(batch), batch) or day
        key = self._name(row)
        if tasting and not key:
            recipe = [settings_in(table, row), self._readings(row), batch]
            # A judge who meets a recipe again is taken to taste another part of it.
            judge = fold(table.text(row, "judge"))
            key = self._tastings.by_content(recipe, judge) if judge else digest_of(recipe)
        if first := self._tasted.get(key):
            part = self._tasted_again(row, *first)
        else:
            part = self._part(row, batch)
        note = table.text(row, "note") if table.text(row, "note") != part.note else ""
        marks = []
        for column, verdict in self._panel.verdicts(table, row):
            judge = self._panel.judge(table, row, column.name if column else "")
            fields = {"candidate": part.source_id, "judge": judge, "note": note}
            marks += self._panel.mark(table, row, **fields, **verdict)
        if not first:
            self._take_role(row, part)
            self._dates[row.line] = day or next(reversed(self._dates.values()), "")
            self.parts[row.line] = part
            if tasting:
                self._tasted[key] = row, part
        self.marks += marks

    def _readings(self, row: Row) -> dict[str, float]:
        readings = {c.name: self._table.value(row, c) for c in self._table.having("gauge")}
        return {name: value for name, value in readings.items() if value is not None}

    def _tasted_again(self, row: Row, first: Row, part: NewCandidate) -> NewCandidate:
        """A later row may leave the part's own cells empty, or fill in a reading."""
        table = self._table
        for column in table.having("setting", "gauge", "status"):
            if not row.cells[column.place] or (value := table.value(row, column)) is None:
                continue
            had = table.value(first, column)
            if column.role == "gauge":
                had = part.measurements.setdefault(column.name, value)
            if had != value and (had is not None or value != part.status):
                cause = f"is on line {first.line} with another {column.name or column.role}"
                raise BadRow(
                    f"the id {self._name(row)!r} {cause}", code="id_twice", about=column.heading
                )
        return part

    def _part(self, row: Row, batch: str) -> NewCandidate:
        table = self._table
        content: dict[str, Any] = {
            "settings": settings_in(table, row),
            "measurements": self._readings(row),
            "status": table.value(row, table.one("status")) or CANDIDATE_STATUS_MADE,
            "note": table.text(row, "note") if self._id or table.shape == "runs" else "",
        }
        part = NewCandidate(**content, batch=batch)
        for column in table.having("proposed"):
            if (value := table.value(row, column)) is not None:
                part.proposed_settings[column.name] = value
        if pairing := table.text(row, "blind_test"):
            try:
                Parse(pairing, part.pairing)
            except ParseError:
                raise BadRow("blind_test: the cell is not as an export wrote it") from None
        part.source_id = self._identify(row, content, batch)
        self._check(part)
        for name, value in _leftovers(table, row).items():
            if value and not table.is_missing(str(value)):
                table.notice(f"{name} is left out of the runs whose categories do not have it")
        return part

    def _identify(self, row: Row, content: dict[str, Any], batch: str) -> str:
        """The id that the study holds the part under, if any.

        A column such as Trial may be numbered anew in each sheet, or have been left out before.
        So its row is also known by its values, but for remarks under another heading.
        """
        id, note = self._id, self._table.one("note")
        name, twin = self._ids.given(self._name(row), row.line), ""
        if not (name and id and fold(id.heading).split()[-1] == id.role):
            remarks = note and fold(note.heading) != "note"
            # With its leftovers, a row keeps its id when a setting is given conditions later.
            cells = content | {"settings": content["settings"] | _leftovers(self._table, row)}
            twin = self._twin(cells | {"note": ""} if remarks else cells, batch)
        held = self._held.find(name)
        if held and not all(_had(held, *setting) for setting in content["settings"].items()):
            clash = f"the id {name!r} belongs to part {held.label}, which has other settings"
            if not twin or (id and id.source == "user"):
                raise BadRow(f"{clash}: give this row an id of its own", code="id_taken")
            self._table.notice(
                f"{clash}, so this row counts as another part", row.line, code="id_taken"
            )
            self.ambiguous.add(held.source_id or held.id)
            name, held = "", None
        held = held or self._held.find(twin)
        return self.names.setdefault(
            name or twin, (held.source_id or held.id) if held else name or twin
        )

    def _twin(self, content: object, batch: str) -> str:
        """The first id for these values that is free, or held for a part of this batch or none."""
        while True:
            id = self._ids.by_content(content, batch)
            held = self._held.find(id)
            if (not held or held.batch in ("", batch) or not batch) and id not in self._taken:
                self._taken.add(id)
                return id

    def _take_role(self, row: Row, part: NewCandidate) -> None:
        words = fold(self._table.text(row, "role")).split()  # a challenger may be the reference
        if not {*words} <= {*PART_ROLES, REFERENCE} or {*words} >= {*PART_ROLES}:
            known = ", ".join((*PART_ROLES, REFERENCE))
            raise BadRow(
                f"role: {self._table.text(row, 'role')!r} is not one of {known}", code="role"
            )
        part.role = next((PART_ROLES[word] for word in words if word in PART_ROLES), part.role)
        if REFERENCE not in words:
            return
        if self.reference:
            raise BadRow(f"role: {self.reference!r} is the reference already")
        if part.status in NEVER_MADE:
            raise BadRow("role: a failed or abandoned run cannot be today's recipe")
        self.reference = part.source_id
        earlier, present = self._held.find(part.source_id), self._study.reference_id
        if earlier.id != present if earlier else present:
            stays = "the study keeps its part for today's recipe"
            self._table.notice(stays, row.line, "see 'choicebo reference'")
