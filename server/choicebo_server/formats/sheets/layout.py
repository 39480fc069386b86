"""Lays a file out: the user's word first, then the study's layout, and then a guess."""

import re
import shlex
from collections import Counter
from collections.abc import Iterable, Mapping
from copy import deepcopy
from dataclasses import replace

from choicebo.v1.layout_pb2 import SheetLayout, TableLayout
from choicebo.v1.study_pb2 import Study
from choicebo_server.formats.files import BadFile
from choicebo_server.formats.sheets import guess, traits
from choicebo_server.formats.sheets.columns import (
    IGNORE,
    MARKING,
    RECIPES,
    ROLES,
    vocabulary,
    words_for,
)
from choicebo_server.formats.sheets.dialect import OTHERS, Dialect
from choicebo_server.formats.sheets.grid import Book
from choicebo_server.formats.sheets.header import find_tables
from choicebo_server.formats.sheets.names import Names, fold
from choicebo_server.formats.sheets.table import Column, Table
from choicebo_server.formats.sheets.units import split_heading

_ABOUT_ANSWERS = re.compile("score|rating|liking|tast|panel|judg|rank|answer|choice|mark")
_SHAPES_IN = {"choices": ("choices", "best-worst"), "marks": ("marks", "people")}
# The roles that a shape needs: one of each group.
_NEEDS: dict[str, list[tuple[str, ...]]] = {
    "choices": [("shown", "ranked"), ("chosen", "ranked")],
    "best-worst": [("shown",)],
    "marks": [("part",), MARKING],
}


def lay_out(
    books: Mapping[str, Book], study: Study | None, dialect: Dialect, parts: Iterable[str] = ()
) -> list[Table]:
    """The tables to read, with that of recipes first. Without a study, one is being drafted.

    `books` are by what is read of them: "recipes", "choices", "marks", or "" for all. The dialect
    is about the first. `parts` are the names that answers may use, beside those in the files.
    """
    found: dict[str, Table] = {}
    parts = [*parts]
    for only, book in books.items():
        tables = find_tables(book, study or Study(), dialect)
        if only not in _SHAPES_IN and tables[1:]:
            tables.sort(key=lambda table: _likeness(table, study or Study()), reverse=True)
        _share_out(dialect, tables)
        runs = None
        if only == "recipes" or not (only or _holds_answers(tables[0], study, parts)):
            judged = len(books) > 1 or any(_ABOUT_ANSWERS.search(fold(t.sheet)) for t in tables[1:])
            runs = _lay(tables[0], "runs", study, (), judged=judged)
            parts += runs.filled("id", "label")
        read = [runs] if runs else []
        for table in tables[len(read) :] if only != "recipes" else ():
            _lay(table, "marks", study, parts)
            fits = table.shape in _SHAPES_IN.get(only, [table.shape]) and not _lacking(table)
            if dialect.sheets or (fits and (not runs or _is_about(table, runs, parts))):
                read.append(table)
        read = read or tables[:1]
        if unread := ", ".join(repr(table.sheet) for table in tables if table not in read):
            read[0].notice(f"sheets left out: {unread}", remedy="--sheet names those to read")
        found |= {table.title: table for table in read if table.title not in found}
        dialect = dialect.for_other_files()
    return [*found.values()]


def require_columns(table: Table, study: Study) -> None:
    """A setting with conditions needs no column, unless a row turns out to have that setting."""
    has = {column.name for column in table.having("setting")}
    has |= {parameter.name for parameter in study.parameters if parameter.only_if}
    settings = [p.name for p in study.parameters if p.name not in has and table.holds == "recipes"]
    if missing := settings or _lacking(table):
        remedy = f"if it has another heading, add --column {shlex.quote(f'HEADING={missing[0]}')}"
        fill = f", or if it never changed, --fill {shlex.quote(f'{missing[0]}=VALUE')}"
        cause = f"the header has no column {' or '.join(map(repr, missing))}"
        raise table.refusal(cause, remedy + fill if settings else remedy)


def updated_layout(layout: SheetLayout, tables: Iterable[Table]) -> SheetLayout:
    """The layout with these tables in place of those that they extend. An export needs none."""
    new = [table for table in tables if not table.exported]
    found = ((_stored(layout, table, table.holds), table.headings) for table in new)
    followed = [old for old, has in found if old and {fold(c.heading) for c in old.columns} <= has]
    kept = SheetLayout(tables=[each for each in layout.tables if each not in followed])
    for table in new:
        said, keys = table.dialect, ("heading", "role", "name", "unit", "way", "scale")
        columns = [c for c in table.columns if c.role != IGNORE or c.filled or c.source == "user"]
        kept.tables.add(
            shape=table.shape,
            sheet=table.sheet,
            columns=[{key: getattr(c, key) for key in keys} for c in columns if c.source != "fill"],
            decimal=said.decimal or table.stored_decimal,
            missing=said.missing,
            not_run=said.not_run,
            skipped=table.skipped,
            fills={c.name: said.fills[c.name] for c in columns if c.source == "fill"},
        )
    return kept


def _lacking(table: Table) -> list[str]:
    return [roles[0] for roles in _NEEDS.get(table.shape, ()) if not table.having(*roles)]


def _is_about(answers: Table, runs: Table, parts: list[str]) -> bool:
    """Whether it names those parts, is no other list of recipes, and was not left out before."""
    named = not answers.one("part") or any(map(Names(parts).find, answers.filled("part")))
    recipes = {fold(column.heading) for column in runs.having("setting")} <= answers.headings
    return bool(parts) and named and not recipes and (answers.followed or not runs.followed)


def _stored(layout: SheetLayout, table: Table, holds: str) -> TableLayout | None:
    """The layout's table of which this one has most headings, if it has over half."""

    def overlap(each: TableLayout) -> tuple[float, int, bool]:
        own = {fold(column.heading) for column in each.columns}
        return len(own & table.headings) / max(len(own), 1), len(own), each.sheet == table.sheet

    alike = (t for t in layout.tables if (t.shape in RECIPES) == (holds == "recipes"))
    return max((each for each in alike if overlap(each)[0] > 0.5), key=overlap, default=None)


def _likeness(table: Table, study: Study) -> tuple[int, ...]:
    """How much a sheet looks like the one with the recipes."""
    varied = sum(column.numeric and not guess.like_scores(column) for column in table.columns)
    return *_proof(table, study), not _ABOUT_ANSWERS.search(fold(table.sheet)), varied


def _proof(table: Table, study: Study) -> tuple[int, ...]:
    """What shows that it holds recipes: the layout has it, or its headings name settings."""
    stored = _stored(study.layout, table, "recipes")
    names = Names(parameter.name for parameter in study.parameters)
    named = sum(bool(names.find(split_heading(c.heading)[0])) for c in table.columns)
    return bool(stored and stored.sheet == table.sheet), bool(stored), named


def _share_out(dialect: Dialect, tables: list[Table]) -> None:
    """Gives each of the user's words to the first column of that heading, with or without unit."""
    columns = [column for table in reversed(tables) for column in table.columns]
    spelt = {split_heading(c.heading)[0]: c for c in columns} | {c.heading: c for c in columns}
    spelt |= {f"{column.table.sheet}!{column.heading}": column for column in columns}
    names = Names(spelt)
    for key, words in (("role", dialect.columns), ("way", dialect.ways)):
        for heading in (heading for heading in words if heading != OTHERS):
            if (name := names.find(heading)) is None:
                raise tables[0].refusal(f"the header has no column {heading!r}")
            spelt[name].said[key] = words[heading]
    for table in tables[1:]:
        table.dialect = dialect.for_other_files()


def _holds_answers(table: Table, study: Study | None, parts: list[str]) -> bool:
    if table.dialect.shape or any(_proof(table, study or Study())):
        return table.dialect.shape == "answers"
    try:
        trial = _lay(deepcopy(table, {id(table.rows): table.rows}), "marks", study, parts)
    except BadFile:  # the user has said something of it that suits only recipes
        return False
    if _lacking(trial) or trial.shape in _SHAPES_IN["choices"]:
        return not _lacking(trial)
    if any(column.numbers and column.doubts for column in trial.having(IGNORE)):
        return False  # those are settings
    # In a draft its scores may as well be settings, unless each row is said to be a person.
    people = [c for c in trial.having("judge") if guess.is_headed(c, "judge")]
    return bool(study) or (
        trial.shape == "people" and trial.distinct(people) == len(trial.rows) > 1
    )


def _lay(
    table: Table, shape: str, study: Study | None, parts: Iterable[str], *, judged: bool = False
) -> Table:
    table.shape, known = shape, study or Study()
    stored = _stored(known.layout, table, table.holds)
    words = words_for(study, table.holds)

    def meaning(heading: str, word: str) -> tuple[str, str]:
        if (found := Names(words).find(word)) is None:
            listed = ", ".join(w for w, (role, _) in words.items() if role != "proposed")
            raise table.refusal(f"the column {heading!r} cannot be {word!r}: use one of {listed}")
        return words[found]

    for column in (column for column in table.columns if "role" in column.said):
        column.take(*meaning(column.heading, column.said["role"]), source="user")
    if stored:
        _follow(table, stored, known)
    table.pass_over(Counter(stored.skipped if stored else ()))
    guess.by_heading(table, known)
    others = table.dialect.columns.get(OTHERS)
    rest, only = meaning(OTHERS, others) if others else ("", "")
    if only:
        raise table.refusal(f"only one column can be {only!r}: name it in place of {OTHERS}")
    if study is None:
        traits.guess_columns(table)
    if shape == "runs":
        guess.guess_recipes(table, rest, drafting=study is None, judged=judged)
    else:
        guess.guess_answers(table, rest, Names(parts) if parts else None)
    for name, value in table.dialect.fills.items() if study and shape == "runs" else ():
        if words.get(name) != ("setting", name):
            raise table.refusal(f"the study has no setting {name!r} to fill")
        if not any(column.name == name for column in table.having("setting")):
            table.columns.append(Column(table, len(table.columns), name))
            table.columns[-1].take("setting", name, source="fill")
            for row in table.rows:
                row.cells[len(table.columns) - 1 :] = [value]
            table.notice(f"{name} has no column, and is {value} in every run")
    uses = Counter((c.role, c.name) for c in table.columns if c.name or not ROLES[c.role].many)
    for column in table.columns:
        if uses[column.role, column.name] > 1 and column.role not in ("score", "sample"):
            raise table.refusal(f"the header has the column {column.name or column.role!r} twice")
        if stored and column.source == "guess" and column.role != IGNORE:
            column.doubts = ["new"]
        if (way := column.said.get("way")) and way not in ROLES[column.role].ways:
            raise table.refusal(f"the column {column.heading!r} cannot be read as {way!r}")
        column.way = way or column.way
    return table


def _follow(table: Table, stored: TableLayout, study: Study) -> None:
    said, table.stored_decimal, table.followed = table.dialect, stored.decimal, True
    kept = stored.not_run if stored.HasField("not_run") else None
    table.dialect = replace(
        said,
        shape=said.shape or stored.shape,
        missing=tuple(dict.fromkeys((*stored.missing, *said.missing))),
        not_run=kept if said.not_run is None else said.not_run,
        fills={n: v for n, v in stored.fills.items() if n in vocabulary(study)} | {**said.fills},
    )
    columns = {column.heading: column for column in table.columns}
    headings, free = Names(columns), {*words_for(study, table.holds).values()}
    free -= {(c.role, c.name) for c in table.columns if c.name or c.role in ("id", "part", "judge")}
    for old in stored.columns:
        if new := columns.get(headings.find(old.heading) or ""):
            if not new.role and {(old.role, old.name), (old.role, "")} & free:
                new.take(old.role, old.name, source="layout")
            if new.role == old.role:
                new.name = new.name or old.name
                new.unit, new.way, new.scale = old.unit, old.way, tuple(old.scale)
