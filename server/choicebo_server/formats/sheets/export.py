"""A study's records as CSV that a spreadsheet opens as it is, and that imports again."""

import csv
import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress

from google.protobuf.json_format import MessageToDict, MessageToJson
from google.protobuf.timestamp_pb2 import Timestamp

from choicebo.v1 import choice_pb2
from choicebo.v1.candidate_pb2 import Candidate
from choicebo.v1.choice_pb2 import Choice
from choicebo.v1.study_pb2 import Catalogue, Study
from choicebo_server.answers import Answer
from choicebo_server.formats.sheets import columns
from choicebo_server.formats.sheets.columns import BETTER, EQUAL, IGNORE, LIST_SEPARATORS
from choicebo_server.formats.sheets.numbers import Mark, format_number
from choicebo_server.formats.sheets.text import guard
from choicebo_server.rules import levels

Cell = str | float
_ONE_WORD = re.compile(rf"[^\s{LIST_SEPARATORS}{BETTER}{EQUAL}]+")
_DETAILS = ("judge", "status", "note", "created")
_ROLE_WORDS = {value: word for word, value in columns.PART_ROLES.items()}


def candidates_csv(study: Study, candidates: Sequence[Candidate], mark: Mark = "point") -> bytes:
    """With a decimal comma, cells are separated by semicolons."""
    headings = {meaning: word for word, meaning in columns.vocabulary(study).items()}
    units, settings = columns.units_of(study), [parameter.name for parameter in study.parameters]
    always = [("id", ""), ("label", ""), *(("setting", name) for name in settings)]
    always += [*(("gauge", o.name) for o in study.objectives), ("status", ""), ("note", "")]
    header = [_heading(headings[key], units.get(key, "")) for key in (*always, (IGNORE, "created"))]
    optional = [("batch", ""), ("role", ""), ("blind_test", "")]
    optional += [("proposed", name) for name in settings]

    def row(part: Candidate) -> list[Cell]:
        run, first = MessageToDict(part.settings), MessageToDict(part.proposed_settings)
        role = (
            _ROLE_WORDS.get(part.role, ""),
            columns.REFERENCE if part.id == study.reference_id else "",
        )
        test = MessageToJson(part.pairing, indent=None, sort_keys=True)
        return [
            *(_name(part), part.label, *(run.get(name, "") for name in settings)),
            *(part.measurements.get(objective.name, "") for objective in study.objectives),
            *(columns.CANDIDATE_WORDS[part.status], part.note, _time(part.create_time)),
            *(part.batch, " ".join(role).strip(), test if part.HasField("pairing") else ""),
            *(first.get(name, "") if first.get(name) != run.get(name) else "" for name in settings),
        ]

    return _write(header, map(row, candidates), mark, [headings[key] for key in optional])


def catalogue_csv(study: Study, catalogue: Catalogue, mark: Mark = "point") -> bytes:
    parameters = [parameter for parameter in study.parameters if not parameter.context]
    lists = (catalogue.columns[parameter.name] for parameter in parameters)
    cells = (c.categories or ["" if math.isnan(x) else x for x in c.numbers] for c in lists)
    rows = zip(*cells, strict=True)
    return _write([_heading(p.name, p.unit) for p in parameters], rows, mark)


def choices_csv(
    candidates: Iterable[Candidate], choices: Sequence[Choice], mark: Mark = "point"
) -> bytes:
    """The labels are there for people. An import reads `shown`, `chosen` and `ranked`."""
    parts = {candidate.id: candidate for candidate in candidates}

    def lists(answer: Answer) -> tuple[str, str, str]:
        tiers = (f" {EQUAL} ".join(tier) for tier in answer.ranked)
        return " ".join(answer.shown), " ".join(answer.chosen), f" {BETTER} ".join(tiers)

    def row(choice: Choice) -> list[Cell]:
        answer = Answer.from_record(choice)
        *labels, ranked_labels = lists(answer.renamed(lambda id: parts[id].label))
        *names, ranked = lists(answer.renamed(lambda id: _name(parts[id])))
        optional = ranked_labels, ranked, "yes" if choice.by_marks else ""
        return [choice.source_id or choice.id, *labels, *_details(choice), *names, *optional]

    header = ["id", "shown_labels", "chosen_labels", *_DETAILS, "shown", "chosen"]
    return _write(header, map(row, choices), mark, ["ranked_labels", "ranked", "by_marks"])


def marks_csv(
    study: Study,
    candidates: Iterable[Candidate],
    marks: Iterable[choice_pb2.Mark],
    decimal: Mark = "point",
) -> bytes:
    """Retracted remarks on a trait that has since been removed have no column, and are left out."""
    parts = {candidate.id: candidate for candidate in candidates}
    headings = {meaning: word for word, meaning in columns.vocabulary(study, "answers").items()}
    words = {trait.name: levels.words(trait) for trait in study.traits}

    def rows() -> Iterator[list[Cell]]:
        for mark in marks:
            part, id = parts[mark.candidate_id], mark.source_id or mark.id
            said: list[Cell] = [
                ("yes" if mark.acceptable else "no") if mark.HasField("acceptable") else "",
                mark.score if mark.HasField("score") else "",
                *(words[t].get(mark.remarks[t], "") if t in mark.remarks else "" for t in words),
            ]
            if any(cell != "" for cell in said):
                yield [id, part.label, *said, *_details(mark), _name(part)]

    traits = (headings["trait", name] for name in words)
    header = ["id", "part_label", "acceptable", "score", *traits, *_DETAILS, "part"]
    return _write(header, rows(), decimal)


def _details(answer: Choice | choice_pb2.Mark) -> list[str]:
    status = columns.CHOICE_WORDS[answer.status]
    return [answer.judge, status, answer.note, _time(answer.create_time)]


def _name(candidate: Candidate) -> str:
    """An imported part keeps the name that it came with, if that can stand in a list."""
    return candidate.source_id if _ONE_WORD.fullmatch(candidate.source_id) else candidate.id


def _heading(name: str, unit: str) -> str:
    return f"{name} ({unit})" if unit and not re.search(r"[(\[]", name) else name


def _time(time: Timestamp) -> str:
    return time.ToDatetime().isoformat(" ", "seconds")


def _write(
    header: Sequence[str], rows: Iterable[Sequence[Cell]], mark: Mark, optional: Sequence[str] = ()
) -> bytes:
    """The `optional` columns follow the others, each only if it holds something."""
    table = [[*header, *optional], *rows]
    kept = [n < len(header) or any(r[n] != "" for r in table[1:]) for n in range(len(table[0]))]
    file = io.StringIO()
    # Every cell is quoted, as some spreadsheets split at commas, semicolons and tabs all at once.
    writer = csv.writer(file, delimiter=";" if mark == "comma" else ",", quoting=csv.QUOTE_ALL)
    for row in (compress(row, kept) for row in table):
        writer.writerow(guard(c) if isinstance(c, str) else format_number(c, mark) for c in row)
    # Without the byte-order mark, Excel takes the file for a legacy encoding.
    return file.getvalue().encode("utf-8-sig")
