"""The one place that guesses what a column is, where neither the user nor the layout says."""

import re
from collections import defaultdict
from itertools import takewhile

from choicebo.v1.study_pb2 import Study
from choicebo_server.formats.sheets import columns
from choicebo_server.formats.sheets.columns import IGNORE, JUDGES, MARKING, ROLES, VERDICTS
from choicebo_server.formats.sheets.dates import read_date
from choicebo_server.formats.sheets.names import Names, fold
from choicebo_server.formats.sheets.table import Column, Table
from choicebo_server.formats.sheets.units import split_heading, stated_scale
from choicebo_server.limits import MAX_ID_LENGTH
from choicebo_server.units import same_unit

# With this many rows for each of its values, a pattern in a column is taken for no accident.
REPEATS = 3
# Whether a column holds dates or verdicts is told from this many of its cells.
CELLS_CHECKED = 50

_SCORE = re.compile(r"(['’]s )?\b(score|rating|liking|rank|ranking)s?\b", re.IGNORECASE)
_A_JUDGE = re.compile(rf"[0-9]+|({JUDGES}|panel)(\b.+|[0-9]+)")
_RESULTS = re.compile(r"(result|output|response|outcome|measurement|objective)s?")
_STAFF = re.compile(r"(operator|technician|setter|crew)( ?(id|name|no\.?))?")
_MORE_IS_BETTER = re.compile("yi?e?ld|loading|efficiency|strength|purity|conversion|gloss")
_LAST_WORD = re.compile(r"(?P<name>.*[^\s_,/])[\s_,]+(/ )?(?P<unit>[^\s_]+)")
_ONE_OF_A_SET = re.compile(r"(.*?)[ (]*(\b[abc]|[123])\)?")
_CHOICE = ("shown", "chosen", "ranked", "best")


def by_heading(table: Table, study: Study) -> None:
    """Gives its role to a column that has the role's own heading, or else a usual other one."""
    words, units = columns.vocabulary(study, table.holds), columns.units_of(study)
    names, formulas = Names(words), {("gauge", o.name) for o in study.objectives if o.formula}
    own = [name for column in table.columns if (name := names.find(column.heading))]
    table.exported = sum(words[name][0] in (IGNORE, "label") for name in own) > 1
    for column in sorted(table.having(""), key=lambda column: not names.find(column.heading)):
        name = names.find(column.heading) or names.find(split_heading(column.heading)[0])
        if not name and (last := _LAST_WORD.fullmatch(column.heading[:200])):  # as in "Oven C"
            name = names.find(last["name"])
            name = name if name and same_unit(last["unit"], units.get(words[name], "")) else None
        role, about = words[name] if name else ("", "")
        exact = about or names.find(column.heading)
        if (role, about) in formulas or (role == IGNORE and (table.exported or about != "created")):
            column.take(IGNORE, source="name")
        elif role not in ("", IGNORE, "sample") and _fits(column, role, about):
            column.take(role, about, source="name" if exact else "guess")
    for role in (role for role in columns.roles_in(table.holds) if ROLES[role].headings):
        for column in _free(table):
            if is_headed(column, role) and _fits(column, role):
                column.take(role)
    for column in table.having("")[:1]:
        if column.heading == "column 1" and column.numbers[:3] == [0, 1, 2]:
            column.take(IGNORE)  # a count of the rows, as pandas writes it
    for column in table.having("batch"):
        if column.open and not table.exported and _fits(column, "date"):
            column.role = "date"


def _free(table: Table) -> list[Column]:
    return [column for column in table.having("") if column.filled]


def is_headed(column: Column, role: str) -> bool:
    name = fold(split_heading(column.heading)[0]).rstrip(".?:")
    return bool(re.fullmatch(ROLES[role].headings, name))


def _fits(column: Column, role: str, name: str = "") -> bool:
    """Whether no other column has the role, and this one's cells suit it."""
    cells = [*map(fold, column.filled[:CELLS_CHECKED])]
    if role in ("score", "shown"):
        return column.table.holds == "answers" or column.numeric or not cells
    one_of_many = role == "judge" and column.heading.endswith(")")  # as in "Taster (A)"
    if one_of_many or any(other.name == name for other in column.table.having(role)):
        return False
    if role == "date":
        dates = (read_date(c, day_first=True) or read_date(c, day_first=False) for c in cells)
        return 2 * sum(map(bool, dates)) > len(cells)
    if role == "role":
        return all({*cell.split()} <= {*columns.PART_ROLES, columns.REFERENCE} for cell in cells)
    if role == "acceptable" and (column.table.holds == "recipes" or fold(column.heading) != role):
        return 2 * sum(cell in VERDICTS for cell in cells) >= len(cells)
    return True


def like_scores(column: Column) -> bool:
    """Whole or half points up to ten, with no unit."""
    plain = column.numeric and (not column.own_unit or stated_scale(column.heading))
    return bool(plain) and all(0 <= n <= 10 and 2 * n == round(2 * n) for n in column.numbers)


def guess_recipes(table: Table, rest: str, *, drafting: bool, judged: bool) -> None:
    """`rest` is the user's word for all other columns. `judged`: another table has answers."""
    ids = [c for c in table.having("", "batch") if c.open and c.filled and is_headed(c, "part")]
    ids = [] if table.having("id", "label") else ids
    _scores_by_heading(table)
    free = [column for column in _free(table) if column not in ids]
    numeric = [c for c in table.columns if c.role == "score" or (c in free and c.numeric)]
    last = [*takewhile(lambda c: c.role == "score" or like_scores(c), reversed(numeric))]
    if scores := [place for place, column in enumerate(last) if column.role]:
        last = last[: scores[-1]]  # to the left of the scores stand the settings
    elif len(last) < 2 or (drafting and len(last) == len(free)):
        last = []
    tasters = [c for c in last if len({*c.numbers}) > 2 and not (judged or table.one("judge"))]
    unnamed = drafting and rest == "score" and not table.one("setting")  # some must be the recipe
    # The fullest first, so that a category is known before the columns that depend on it.
    for column in sorted(free, key=lambda column: -len(column.filled)):
        if rest and (like_scores(column) or not unnamed):
            column.take(rest, source="user")
        elif drafting and not _RESULTS.fullmatch(column.group) and condition_of(column):
            column.take("setting", doubt="only_if")
        elif column in tasters:
            column.take("score", doubt="scores")
        elif drafting:
            _guess_kind(column)
    _guess_id(table, ids)
    for column in (column for column in ids if drafting and not column.role):
        if table.one("setting"):
            _guess_kind(column)
        else:
            column.take("category")
    for column in table.having("judge") if not table.having(*MARKING) else ():
        if column.open:
            column.take(IGNORE, doubt="" if rest or not column.filled else "left_out")
    _finish(table)


def _scores_by_heading(table: Table) -> None:
    """Beside a column of judges, several scores are of several things, and one is the liking."""
    free = [column for column in _free(table) if column.numeric]
    numbered = [column for column in free if _A_JUDGE.fullmatch(fold(column.heading))]
    for column in free:
        if _SCORE.search(fold(column.heading)) or (column in numbered and numbered[1:]):
            column.take("score")
        elif scale := stated_scale(column.heading):  # a dial has one too, but seldom the same
            alike = sum(stated_scale(other.heading) == scale for other in free)
            column.take("score", doubt="scores" if alike < REPEATS else "")
    scores = table.having("score") if table.one("judge") else []
    scores.sort(key=lambda c: (c.open, not re.search("overall|liking", fold(c.heading))))
    for column in (column for column in scores[1:] if column.open):
        column.take(IGNORE, doubt="left_out")


def _guess_kind(column: Column) -> None:
    """What a column is for a study that does not exist yet."""
    table, rows, values = column.table, len(column.table.rows), {*map(fold, column.filled)}
    if _STAFF.fullmatch(fold(column.heading)):
        column.take(IGNORE, doubt="left_out")
    elif column.numeric and (_RESULTS.fullmatch(column.group) or len(column.filled) < rows):
        goal = "maximize" if _MORE_IS_BETTER.search(fold(column.heading)) else "minimize"
        column.take(goal, doubt=goal)
    elif column.numeric:
        both = any(f"{value}0" in values for value in values if re.fullmatch(r"\d+\.1", value))
        column.take("category" if both else "setting", doubt="names" if both else "")
    elif values & {"fail", "failed", "nok", "reject", "rejected"} and _fits(column, "acceptable"):
        column.take("acceptable", doubt="verdicts")
    elif len(values) == 1 < rows:
        column.take(IGNORE, doubt="constant")
    elif (
        2 * len(column.filled) < rows
        or len(column.filled) == len(values)
        or 2 * len({*column.numbers}) > len(values)
    ):
        column.take(IGNORE, doubt="left_out")
    elif rows > REPEATS * len(values) and any(
        table.distinct([other]) == table.distinct([other, column]) == len(values)
        for other in table.having("setting")
    ):
        column.take(IGNORE, doubt="mirror")
    else:
        column.take("setting")


def condition_of(column: Column) -> tuple[Column, set[str]] | None:
    """A setting with names, and those of them, folded, for exactly which this column is filled."""
    table = column.table
    if min(len(column.filled), len(table.rows) - len(column.filled)) < 2:
        return None
    for other in table.having("setting"):
        if other.numeric and other.declared != "category":
            continue
        names: dict[bool, set[str]] = {True: set(), False: set()}
        for row in table.rows:
            names[table.is_missing(row.cells[column.place])].add(fold(row.cells[other.place]))
        # Names that each stand in one row would fit any gaps. A column with the same gaps is a
        # fellow of this one, and decides nothing.
        repeated = 2 * len({*map(fold, other.filled)}) <= len(other.filled) > len(column.filled)
        if repeated and not any(n in names[True] or table.is_missing(n) for n in names[False]):
            return other, names[False]
    return None


def _guess_id(table: Table, candidates: list[Column]) -> None:
    """A run's name stands in one row, or in the rows of one recipe that several judges marked."""
    settings, rows = table.having("setting"), len(table.rows)
    marked, judge = table.having(*MARKING), table.one("judge")
    for column in candidates if settings else ():
        one_recipe = table.distinct([column, *settings]) <= table.distinct([column])
        tasted = marked and (judge or not column.role) and one_recipe
        fits = rows < 2 * len(column.filled) and max(map(len, column.filled)) <= MAX_ID_LENGTH
        if fits and (tasted or len({*column.filled}) == len(column.filled)):
            column.take("id")
            break
    parts = table.distinct(key := table.having("id") or settings)
    if table.dialect.shape:
        table.shape = table.dialect.shape
    elif marked and parts and (parts < rows if judge else rows >= REPEATS * parts):
        table.shape, table.doubts = "tastings", {} if judge else {"tastings": []}
    for column in table.having("date", "batch") if table.shape == "tastings" else ():
        if column.open and table.distinct([*key, column]) > parts:
            column.take(IGNORE, doubt="left_out")  # it is that of the tasting, not of the making


def guess_answers(table: Table, rest: str, parts: Names | None) -> None:
    """`parts` are the names that the table may use, if anything else gives them."""
    sets = defaultdict(list)
    for column in _free(table) if table.one("best") and not table.one("shown") else ():
        if match := _ONE_OF_A_SET.fullmatch(fold(column.heading)):
            sets[match[1]].append(column)
    for column in max(sets.values(), key=len, default=[]):
        column.take("shown")
    samples = [c for c in _free(table) if (_sample(c, parts) if parts else like_scores(c))]
    if table.having(*_CHOICE):
        table.shape = "best-worst" if table.one("best") else "choices"
        unread = "ranked" if table.one("best") else "worst"
        for column in table.having("part", "sample", *MARKING, unread):
            column.take(IGNORE, doubt="left_out" if column.filled else "")
    elif (samples[1:] or table.one("sample")) and not table.having("score", "acceptable"):
        table.shape = "people"
        for column in samples:
            column.take("sample")
        for column in table.having("trait"):  # nothing says which sample it is about
            column.take(IGNORE, doubt="left_out" if column.filled else "")
        if not table.one("judge") and table.columns[0].open and table.columns[0] not in samples:
            table.columns[0].take("judge")
    else:
        _scores_by_heading(table)
        for column in (column for column in table.having("id", "") if column.open):
            named = sum(bool(parts and parts.find(cell)) for cell in column.filled)
            if not table.one("part") and 2 * named > len(table.rows):
                column.take("part")
            elif not (column.role or table.one("judge") or rest) and like_scores(column):
                column.take("score", doubt="scores")
    for column in _free(table) if rest else ():
        column.take(rest, source="user")
    for column in table.having("sample"):
        column.name = column.name or _sample(column, parts) or column.heading
    _finish(table)


def _sample(column: Column, parts: Names | None) -> str:
    """The part that a heading such as "S1", "Sample 101" or "Score (S1)" names."""
    bare = _SCORE.sub("", column.heading).strip(" _:-()[]")
    forms = (column.heading, bare, split_heading(bare)[0], re.split(r"[\s_]", bare)[-1])
    return next(filter(None, map(parts.find, forms)), "") if parts else split_heading(bare)[0]


def _finish(table: Table) -> None:
    """Leaves the rest out. A judge is headed as "Ann (1-9)", "Ann's score" or "Score (Ann)"."""
    for column in table.having(""):
        column.take(IGNORE, doubt="left_out" if column.filled else "")
    scores = table.having("score")
    for column in scores if scores[1:] and not table.one("judge") else ():
        start, bracket = split_heading(column.heading)
        bracket = "" if stated_scale(bracket) or re.search("=|best|better", bracket) else bracket
        name = f"{_SCORE.sub('', start.replace('_', ' '))} {bracket}".strip(" :-") or start
        if column.source != "layout":
            column.name = column.name or name
