"""Tables of recipes and answers, read together against what a study holds."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from choicebo.v1.candidate_pb2 import CANDIDATE_STATUS_MADE, NewCandidate
from choicebo.v1.choice_pb2 import PastChoice, PastMark
from choicebo.v1.service_pb2 import ImportHistoryRequest
from choicebo.v1.study_pb2 import Study
from choicebo_server.formats.files import Problem
from choicebo_server.formats.sheets.answers import Answers, PartNames
from choicebo_server.formats.sheets.cells import prepare
from choicebo_server.formats.sheets.identity import Held, Panel, Records
from choicebo_server.formats.sheets.layout import require_columns, updated_layout
from choicebo_server.formats.sheets.names import Names
from choicebo_server.formats.sheets.runs import Runs
from choicebo_server.formats.sheets.table import Table


@dataclass
class History:
    """The good rows of some tables. The tables hold what is wrong with the others."""

    tables: Sequence[Table]
    parts: list[NewCandidate] = field(default_factory=list)
    choices: list[PastChoice] = field(default_factory=list)
    marks: list[PastMark] = field(default_factory=list)
    lines: dict[int, NewCandidate] = field(default_factory=dict)  # the parts that have a row
    reference: str = ""  # a source id
    names: dict[str, str] = field(default_factory=dict)  # source ids, by a row's own name
    not_run: int = 0  # rows that were passed over for that reason
    # Answers with no fault of their own, about a part whose line is bad.
    orphans: list[Problem] = field(default_factory=list)

    @property
    def problems(self) -> list[Problem]:
        return [problem for table in self.tables for problem in sorted({*table.problems})]

    @property
    def notices(self) -> list[Problem]:
        return [notice for table in self.tables for notice in dict.fromkeys(table.notices)]

    def name_reference(self, id: str) -> None:
        """Raises `ValueError` unless one of the parts has this id."""
        if (found := Names(self.names).find(id)) is None:
            raise ValueError(f"no row has the id {id!r}")
        self.reference = self.names[found]

    def request(self, study: Study) -> ImportHistoryRequest:
        """It also has the study keep the tables' layout."""
        layout = updated_layout(study.layout, self.tables)
        return ImportHistoryRequest(
            study=study.name,
            candidates=self.parts,
            choices=self.choices,
            marks=self.marks,
            reference=self.reference,
            layout=layout if layout != study.layout else None,
        )


def part_names(study: Study, held: Records, *, by_label: bool = False) -> dict[str, str]:
    """The source id for each name that an answer may use, before any recipes are read."""
    if by_label:
        return {part.label: part.source_id or part.id for part in held.parts}
    ids = {name: p.source_id or p.id for p in held.parts for name in (p.id, p.source_id) if name}
    return {name: name for name in _samples(study)} | ids


def _samples(study: Study) -> Sequence[str]:
    """Where the only setting is a category, each of its values names a part."""
    return study.parameters[0].categories.values if len(study.parameters) == 1 else ()


def read_history(
    study: Study, tables: Sequence[Table], held: Records | None = None, *, by_label: bool = False
) -> History:
    """Reads strictly, by the roles that the tables' columns have. Recipes come first."""
    for table in tables:
        require_columns(table, study)
        prepare(table, study)
    history, held = History(tables), held or Records()
    panel, in_file = Panel(study, tables, held), part_names(study, held, by_label=by_label)
    hint = "use the ids of a sheet of runs that was imported", "or labels with --labels"
    if by_label:
        hint = "use the labels of the study's parts", ""
    rejected, ambiguous = set[str](), set[str]()
    if tables[0].holds == "recipes":
        runs = Runs(tables[0], study, Held(held.parts), panel)
        history.lines, history.parts = runs.parts, [*runs.parts.values()]
        history.marks, history.reference = runs.marks, runs.reference
        history.not_run, ambiguous = runs.not_run, runs.ambiguous
        history.names = runs.names
        rejected = runs.rejected - {"", *(part.source_id for part in history.parts)}
        in_file |= {name: name for name in rejected} | runs.names
        hint = f"use the ids of the id column in {tables[0].title}", ""
    by_id = {part.id: part.source_id or part.id for part in held.parts}
    names, held_choices = PartNames(in_file, by_id, hint, ambiguous), Held(held.choices)
    used: set[str] = set()
    for table in (table for table in tables if table.holds == "answers"):
        answers = Answers(table, names, held_choices, panel)
        for number, row in enumerate(table.rows, 1):
            with table.reading(row):
                marks, choices = answers.read(row, number)
                about = {mark.candidate for mark in marks}.union(*(c.shown for c in choices))
                if bad := about & rejected:
                    message = f"shows {min(bad)!r}, whose own line is bad"
                    history.orphans.append(table.at(row.line, message, code="orphan"))
                else:
                    history.marks += marks
                    history.choices += choices
                    used |= about
    used -= {*by_id.values(), *(part.source_id for part in history.parts)}
    for name in (name for name in _samples(study) if name in used):
        settings: Any = {study.parameters[0].name: name}
        part = NewCandidate(source_id=name, settings=settings, status=CANDIDATE_STATUS_MADE)
        history.parts.append(part)
    return history
