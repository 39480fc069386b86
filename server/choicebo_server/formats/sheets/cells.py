"""How the cells of each role are read, and which of two readings a column has."""

import re
import shlex
from collections.abc import Callable, Iterable, Mapping
from datetime import date
from functools import cache, partial
from typing import Any, cast

from choicebo.v1.study_pb2 import Study, Trait
from choicebo_engine.study import DEFAULT_SCALE
from choicebo_server.formats.parameters import Kind, kind_of
from choicebo_server.formats.sheets import columns, numbers
from choicebo_server.formats.sheets.columns import PLACES, VERDICTS
from choicebo_server.formats.sheets.dates import NO_YEAR, orders_shown, read_date
from choicebo_server.formats.sheets.names import fold
from choicebo_server.formats.sheets.numbers import Mark, NumberReader, readings
from choicebo_server.formats.sheets.table import BadRow, Column, Table
from choicebo_server.formats.sheets.units import split_heading, stated_scale, without_unit
from choicebo_server.formats.sheets.workbook import UNSAVED
from choicebo_server.rules import levels
from choicebo_server.units import same_unit

_BEST = r" ?(is |=|:)? ?(the )?(best|better|good|excellent|very good|like(d|s)?\b)"
_WORST = r" ?(is |=|:)? ?(the )?(worst|worse|bad|poor|very poor|dislike)"
_LOW, _HIGH = r"\b([01]|low(er|est)?)", r"\b([2-9]|10+|high(er|est)?)"
_DIRECTIONS = {
    "lowest-best": re.compile(f"{_LOW}{_BEST}|{_HIGH}{_WORST}"),
    "highest-best": re.compile(f"{_HIGH}{_BEST}|{_LOW}{_WORST}"),
}
# In "poor=1 excellent=5", a number stands between two words and may belong to either.
_WORD_FIRST = re.compile(r"^\D*(best|worst|good|bad|poor|excellent|like) ?[=:]? ?\d")
_BEST_FIRST = re.compile(r"(best|good|excellent|\blike) ?[=:]? ?[01]\b")


def prepare(table: Table, study: Study) -> None:
    """Gives each column its `read`, and settles its unit and its way, or doubts them."""
    kinds = {parameter.name: kind_of(parameter) for parameter in study.parameters}
    bounds = {(r, name): kind.ends for name, kind in kinds.items() for r in ("setting", "proposed")}
    bounds |= {("gauge", o.name): (o.at_least, o.at_most, o.target) for o in study.objectives}
    numeric = table.having("gauge", "score", "sample")
    numeric += [c for c in table.having("setting", "proposed") if kinds[c.name].numeric]
    units = columns.units_of(study)
    for column in (column for column in numeric if column.role not in ("score", "sample")):
        _settle_unit(column, units.get((column.role, column.name), ""))
    percents = [c for c in numeric if c.unit == "%" and not units.get((c.role, c.name), "%")]
    _settle_percents(table, percents, bounds)
    bare = {c: {without_unit(cell, c.unit) for cell in {*c.filled}} for c in numeric}
    typed = [text for column in bare if column.source != "fill" for text in bare[column]]
    mark, sure = _decimal_mark(table, typed)
    for column in table.having("score", "sample"):
        _settle_direction(column, study)
    _settle_ends(table)
    statuses = columns.CANDIDATE_STATUSES if table.holds == "recipes" else columns.CHOICE_STATUSES
    traits = {trait.name: trait for trait in study.traits}
    for column in table.columns:
        read: Callable[[str], Any] = str
        if column in bare:
            found = () if sure else ({*readings(text).values()} for text in bare[column])
            usual = [value for each in found if len(each) == 1 for value in each]
            usual += () if sure else bounds.get((column.role, column.name), ())
            reader = NumberReader("point") if column.source == "fill" else NumberReader(mark, usual)
            read = partial(_number, column, reader)
        if column.role in ("setting", "proposed"):
            read = partial(_setting, column, kinds[column.name], read)
        elif column in bare:
            read = partial(_result, table, read)
        elif column.role in ("acceptable", "by_marks", "status"):
            read = partial(_word, table, statuses if column.role == "status" else VERDICTS)
        elif column.role == "trait":
            column.words = levels.words(traits[column.name])
            read = partial(_level, table, traits[column.name], _numbered_levels(column))
        elif column.role == "date":
            read = partial(_date, table, _settle_date_order(column))
        column.read = cache(partial(_saved, read))
    _link_conditions(table, study)


def _link_conditions(table: Table, study: Study) -> None:
    """The study may be one that is still being defined, so its conditions may run in a circle."""
    settings = {column.name: column for column in table.having("setting")}
    only_if = {parameter.name: parameter.only_if for parameter in study.parameters}
    for name, column in settings.items():
        column.needs, chain = [], [name]
        for link in chain:
            for category in sorted(only_if[link].keys() & settings.keys()):
                column.needs.append((settings[category], only_if[link][category].values))
                chain += {category}.difference(chain)


def _settle_unit(column: Column, wanted: str) -> None:
    own = "" if column.name == column.heading else split_heading(column.heading)[1]
    if own and (wanted := wanted or column.unit) and not same_unit(own, wanted):
        raise column.table.refusal(f"{column.name} is in {own} here, but in {wanted} in the study")
    column.unit = wanted or column.unit or column.own_unit


def _settle_percents(
    table: Table, percents: list[Column], bounds: Mapping[tuple[str, str], Iterable[float]]
) -> None:
    """Percentages for a study that states no unit. Bounds within ±1 suit fractions."""
    unsettled = []
    for column in (column for column in percents if not column.way):
        bound = max(map(abs, bounds[column.role, column.name]), default=0)
        beyond = max(map(abs, column.numbers), default=0) > 2 * bound > 0
        column.way = "fraction" if beyond else "percent"
        if not bound or beyond == (bound > 1):
            unsettled.append((column, bound))
    sure = {column.way for column in percents if column not in dict(unsettled)}
    for column, bound in unsettled:
        # Without bounds, the number that the file holds is no guess: CSV has 25, a workbook 0.25.
        held = "fraction" if table.sheet and "%" in "".join(column.filled[:9]) else "percent"
        if not bound and sure <= {held} and (sure or held == "percent"):
            column.way = held
        else:
            column.doubts.append(column.way)


def _settle_direction(column: Column, study: Study) -> None:
    heading = fold(column.heading)
    told = [way for way, pattern in _DIRECTIONS.items() if pattern.search(heading)]
    if not column.way and _WORD_FIRST.search(heading):
        column.way = "lowest-best" if _BEST_FIRST.search(heading) else "highest-best"
        column.doubts.append(column.way)
    elif not column.way and len(told) == 1:
        column.way = told[0]
    elif not column.way and (re.search(r"\b(rank|place)|=", heading) or _are_ranks(column)):
        column.way = "highest-best" if "=" in heading else "lowest-best"
        column.doubts.append(column.way)
    own = (study.scale.low, study.scale.high) if study.HasField("scale") else DEFAULT_SCALE
    stated = stated_scale(column.heading)
    column.scale = column.scale or stated or own if column.way == "lowest-best" else ()
    if stated and stated != tuple(own) and column.source != "layout":
        here, there = ("{:g} to {:g}".format(*ends) for ends in (stated, own))
        column.table.notice(f"scores run from {here} here, but from {there} in the study")


def _are_ranks(column: Column) -> bool:
    """Whether most people gave each of 1, 2, 3 and so on once."""
    peers, rows = column.table.having(column.role), column.table.rows
    lists = [peer.filled for peer in peers]
    if column.role == "sample":
        lists = [[row.cells[peer.place] for peer in peers] for row in rows]
    ranks = {str(n + 1) for n in range(len(lists[0]))} if lists[1:] else set()
    return len(ranks) > 2 and 2 * sum(sorted(each) == sorted(ranks) for each in lists) > len(lists)


def _settle_ends(table: Table) -> None:
    """The best and the worst are names if every one of them is among its row's parts."""
    ends, shown = table.having("best", "worst"), table.having("shown")
    named = all(
        fold(cell) not in (*"".join(PLACES),)
        or any(fold(row.cells[c.place]) == fold(cell) for c in shown)
        for end in ends
        for row in table.rows
        if (cell := row.cells[end.place])
    )
    for column in (column for column in ends if not column.way):
        column.way = "names" if named or len(shown) < 2 else "places"
        # With only parts A, B and C, both readings fit every row.
        if named and shown[1:] and {*map(fold, column.filled)} <= {*"".join(PLACES)}:
            column.doubts.append("places")


def _numbered_levels(column: Column) -> dict[str, int]:
    """Sensory labs number a just-about-right scale from 1 to 5. A heading must say so."""
    own = min(column.words), max(column.words)
    low, high = stated_scale(column.heading.replace(column.name, "")) or own
    if high - low != own[1] - own[0]:
        here = f"{column.heading!r} runs from {low:g} to {high:g}"
        raise column.table.refusal(f"{here}, but {column.name} has {len(column.words)} levels")
    return {str(int(low) + step): level for step, level in enumerate(column.words)}


def _settle_date_order(column: Column) -> bool:
    """Whether the day comes first. If both orders sort the batches alike, the closer days win."""
    if column.way:
        return column.way == "day-first"
    texts = sorted({*column.filled})
    if len(orders := orders_shown(texts)) == 1:
        return orders[0]
    days = {o: [read_date(text, day_first=o) or date.min for text in texts] for o in orders}
    first = min(orders, key=lambda order: max(days[order]) - min(days[order]))
    if len({(*sorted(range(len(texts)), key=each.__getitem__),) for each in days.values()}) > 1:
        column.way = "day-first" if first else "month-first"
        column.doubts.append(column.way)
    elif days[True] != days[False]:
        told = (
            f"the dates of {column.heading!r} are read with the {'day' if first else 'month'} first"
        )
        other = shlex.quote(f"{column.heading}={'month' if first else 'day'}-first")
        column.table.notice(told, remedy=f"if that is wrong, add --read {other}")
    return first


def _decimal_mark(table: Table, texts: list[str]) -> tuple[Mark | None, bool]:
    """The mark, and whether it is beyond doubt."""
    stored = cast(Mark | None, table.stored_decimal or None)
    if table.dialect.decimal or table.sheet:  # a workbook's true numbers need none
        return table.dialect.decimal or stored, True
    if table.separator == "," and not any("," in text for text in texts):
        return "point", True  # no locale with a decimal comma separates cells with one
    shown = numbers.marks_shown(texts)
    return (shown.pop(), False) if len(shown) == 1 else (stored, True)


def _saved(read: Callable[[str], Any], text: str) -> Any:
    if text == UNSAVED:
        raise BadRow(
            f"the cell holds {UNSAVED}: recalculate the workbook in a spreadsheet, and save it",
            code="unsaved",
        )
    return read(text)


def _number(column: Column, reader: NumberReader, text: str) -> float:
    try:
        value = reader(bare := without_unit(text, column.unit))
    except numbers.AmbiguousNumber as error:
        raise BadRow(
            str(error), "add --decimal comma or --decimal point", code="ambiguous"
        ) from None
    if column.way == "fraction" and (bare != text or "%" in column.heading):
        return float(f"{value / 100:.15g}")
    if column.scale and not min(column.scale) <= value <= max(column.scale):
        raise BadRow(
            "{:g} is off the column's scale, {:g} to {:g}".format(value, *column.scale),
            code="off_scale",
        )
    return float(f"{sum(column.scale) - value:.15g}") if column.scale else value


def _setting(column: Column, kind: Kind, number: Callable[[str], float], text: str) -> Any:
    if not text and column.role == "setting":
        raise BadRow("the cell is empty", code="empty")
    return (number(text) if kind.numeric else kind.parse(text, number)) if text else None


def _result(table: Table, number: Callable[[str], float], text: str) -> float | None:
    try:
        return None if table.is_missing(text) else number(text)
    except ValueError as error:
        word = shlex.quote(text)
        remedy = f"add --missing {word} if none was taken, or --not-run {word} if nothing was made"
        raise BadRow(str(error), "" if re.search("[0-9]", text) else remedy) from None


def _level(table: Table, trait: Trait, numbered: Mapping[str, int], text: str) -> int | None:
    if table.is_missing(text):
        return None
    if (number := levels.whole_number(text)) is None:
        return levels.level_of(trait, text)
    if number not in numbered:
        first, *_, last = numbered
        other = f'if it runs from 1 to {len(numbered)}, end its heading in "(1-{len(numbered)})"'
        raise BadRow(
            f"{text} is not from {first} to {last}" + ("" if first == "1" else f": {other}")
        )
    return numbered[number]


def _word(table: Table, meanings: Mapping[str, Any], text: str) -> Any:
    if fold(text) not in meanings and not table.is_missing(text):
        known = (
            "yes or no, pass or fail" if meanings is VERDICTS else f"one of {', '.join(meanings)}"
        )
        raise BadRow(f"{text!r} is not {known}")
    return meanings.get(fold(text))


def _date(table: Table, day_first: bool, text: str) -> str | None:
    if table.is_missing(text):
        return None
    if (day := read_date(text, day_first=day_first)) is None:
        raise BadRow(f"{text!r} is not a date with the {'day' if day_first else 'month'} first")
    return day.isoformat().removeprefix(f"{NO_YEAR}-")
