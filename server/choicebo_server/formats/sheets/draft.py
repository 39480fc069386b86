"""The study that a sheet implies, with its layout and the history that the sheet gives it."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, groupby
from pathlib import PurePath
from typing import Any

from choicebo.v1.study_pb2 import GOAL_MAXIMIZE, GOAL_MINIMIZE, Catalogue, Study
from choicebo_server import conversion
from choicebo_server.formats.sheets.catalogue import read_catalogue
from choicebo_server.formats.sheets.guess import condition_of
from choicebo_server.formats.sheets.history import History, read_history
from choicebo_server.formats.sheets.layout import updated_layout
from choicebo_server.formats.sheets.names import fold, spellings
from choicebo_server.formats.sheets.table import Column, Table, is_summary
from choicebo_server.formats.sheets.traits import implied_trait
from choicebo_server.formats.sheets.units import split_heading, stated_scale
from choicebo_server.formats.wording import listed
from choicebo_server.limits import MAX_CATEGORIES, MAX_PARAMETERS, MAX_STUDY_NAME_LENGTH

# Settings with more decimals than this were computed, and not dialled in, so they get no step.
STEP_DECIMALS = 3
# With fewer distinct recipes, columns may well add up to one sum by chance.
MIXTURE_RECIPES = 4
# Rounding may move a mixture's sum by this share of the narrowest range among its ingredients.
MIXTURE_SLACK = 0.1
# The first that holds every score is proposed, if no heading states one.
USUAL_SCALES = ((1, 5), (1, 9), (0, 10), (0, 100))

_GOALS = {"maximize": GOAL_MAXIMIZE, "minimize": GOAL_MINIMIZE}
_DITTO = ('"', "''", "〃", "„", "”")


@dataclass(frozen=True)
class Draft:
    study: Study
    history: History
    catalogue: Catalogue | None  # every recipe in the sheet, if some were not yet run


def draft_study(tables: Sequence[Table], *, short_names: bool = True) -> Draft:
    """`tables` were laid out without a study. Raises `BadFile` if they give none."""
    table = tables[0]
    words = re.findall(r"[a-z0-9]+", PurePath(table.file).stem.lower())
    study = Study(name="-".join(words)[:MAX_STUDY_NAME_LENGTH] or "study")
    study.options.aim = "one"
    if not table.rows:
        raise table.refusal(
            str(table.problems[0].message) if table.problems else "no row follows the header"
        )
    for column in table.having("setting", "gauge"):
        column.name = short_name(column) if short_names else column.heading
        _declare(study, column)
    _add_conditions(table, study)
    if table.holds == "answers":
        names = [name for t in tables for c in t.having("shown") for name in c.filled]
        names += [column.name for t in tables for column in t.having("sample")]
        study.parameters.add(name="sample").categories.values[:] = _values(table, "sample", names)
    if not 0 < len(study.parameters) <= MAX_PARAMETERS:
        found = f"needs 1 to {MAX_PARAMETERS} columns of settings, but has {len(study.parameters)}"
        raise table.refusal(found, "name them with --column HEADING=setting")
    remarked = defaultdict(list)
    for column in (column for each in tables for column in each.having("trait")):
        column.name = short_name(column) if short_names else column.heading
        remarked[column.name].append(column)
    study.traits.extend(implied_trait(name, columns) for name, columns in remarked.items())
    _set_scale(study, tables)
    history = read_history(study, tables)
    recipes = [conversion.settings(part.settings) for part in history.parts]
    values: dict[str, list[Any]] = {
        p.name: [recipe.get(p.name, math.nan) for recipe in recipes] for p in study.parameters
    }
    catalogue = read_catalogue(table, study)[0] if history.not_run else None
    if catalogue:
        values |= {name: [*c.numbers, *c.categories] for name, c in catalogue.columns.items()}
    for column, parameter in zip(table.having("setting"), study.parameters, strict=False):
        seen = sorted({value for value in values[parameter.name] if not _is_absent(value)})
        if seen and parameter.HasField("categories"):
            parameter.categories.values[:] = sorted(seen, key=fold)
        elif seen and column.declared == "levels":
            parameter.levels.values[:] = seen
        elif seen:
            parameter.float_range.low, parameter.float_range.high = seen[0], seen[-1]
            exact = (n for n in range(STEP_DECIMALS + 1) if all(round(v, n) == v for v in seen))
            if seen[1:] and not catalogue and (decimals := next(exact, None)) is not None:
                parameter.float_range.step = 1 / 10**decimals
    if not catalogue:
        amounts = {name: [0 if _is_absent(x) else x for x in xs] for name, xs in values.items()}
        _add_mixtures(table, study, amounts)
    study.layout.CopyFrom(updated_layout(study.layout, tables))
    for stored in (column for each in study.layout.tables for column in each.columns):
        stored.ClearField("scale")  # the user may yet change the study's, so an import fixes it
    return Draft(study, history, catalogue)


def short_name(column: Column) -> str:
    """A name such as melt_temp, which a formula can hold."""
    start = split_heading(column.heading)[0]
    if sum(fold(split_heading(c.heading)[0]) == fold(start) for c in column.table.columns) > 1:
        return " ".join(column.heading.split())  # as with "Zone (1)" and "Zone (2)"
    return re.sub(r"\s+", "_", start.lower())


def _declare(study: Study, column: Column) -> None:
    # A name that is the whole heading holds its unit already.
    unitless = column.way == "fraction" or column.name.endswith((")", "]", "%"))
    fields: dict[str, Any] = {"name": column.name, "unit": "" if unitless else column.own_unit}
    if column.role == "gauge":
        study.objectives.add(**fields, goal=_GOALS.get(column.declared))
    elif column.declared == "levels" or (column.numeric and column.declared != "category"):
        study.parameters.add(**fields, context=column.declared == "context").float_range.low = 0
    else:
        cells = [row.cells[column.place] for row in column.table.rows]
        cells = column.filled if condition_of(column) else cells
        parameter = study.parameters.add(name=column.name, context=column.declared == "context")
        parameter.categories.values[:] = _values(column.table, column.heading, cells)


def _add_conditions(table: Table, study: Study) -> None:
    parameters = {parameter.name: parameter for parameter in study.parameters}
    for column in table.having("setting"):
        if column.declared != "context" and (condition := condition_of(column)):
            category, names = condition
            values = [v for v in parameters[category.name].categories.values if fold(v) in names]
            parameters[column.name].only_if[category.name].values[:] = values


def _is_absent(value: float | str) -> bool:
    return not value if isinstance(value, str) else math.isnan(value)


def _values(table: Table, heading: str, cells: Sequence[str]) -> list[str]:
    """A ditto mark, or a last word such as Average, is no value, so that its row is refused."""
    stray = {
        "",
        *_DITTO,
        *(cell for cell in cells[-1:] if is_summary(cell) and cells.count(cell) == 1),
    }
    values = sorted({*spellings(cells).values()} - stray, key=fold)
    if not 0 < len(values) <= MAX_CATEGORIES:
        cause = f"holds {len(values):,} different texts, and a category has 1 to {MAX_CATEGORIES}"
        remedy = f"leave it out with --column '{heading}=ignore'"
        raise table.refusal(f"the column {heading!r} {cause}", remedy)
    first: dict[str, str] = {}
    for value in values:
        if (
            other := first.setdefault(re.sub(r"[\s.,_-]", "", fold(value)) or value, value)
        ) != value:
            table.notice(f"{heading}: {other!r} and {value!r} are two categories")
    return values


def _set_scale(study: Study, tables: Sequence[Table]) -> None:
    columns = [column for table in tables for column in table.having("score", "sample")]
    ends = [end for column in columns for end in stated_scale(column.heading) or ()]
    if not ends and (ends := [score for column in columns for score in column.numbers]):
        usual = (each for each in USUAL_SCALES if each[0] <= min(ends) <= max(ends) <= each[1])
        ends = [*next(usual, (0, *ends))]
        columns[0].table.doubts["scale"] = [f"{min(ends):g} to {max(ends):g}"]
    if ends:
        study.scale.low, study.scale.high = min(ends), max(ends)


def _add_mixtures(table: Table, study: Study, values: Mapping[str, Sequence[float]]) -> None:
    """Constrains columns side by side, of one unit, that add up to the same in every row."""
    for (_, varies), run in groupby(
        study.parameters,
        lambda p: (p.unit, p.float_range.low < p.float_range.high and not p.context),
    ):
        names = [parameter.name for parameter in run] if varies else []
        spans = [names[start:end] for start, end in combinations(range(len(names) + 1), 2)]
        free = {*names}
        for span in sorted((span for span in spans if len(span) > 1), key=len):
            if free >= {*span} and (total := _common_sum([values[n] for n in span])) is not None:
                study.constraints.add(coefficients=dict.fromkeys(span, 1), equals=total)
                table.notice(f"{listed(span)} add up to {total:g}, so every proposal will too")
                free -= {*span}


def _common_sum(columns: Sequence[Sequence[float]]) -> float | None:
    """The sum that most recipes have exactly, if the others miss it only as rounding would."""
    recipes = {*zip(*columns, strict=True)}
    sums = Counter(float(f"{sum(recipe):.12g}") for recipe in recipes)
    [(total, count)] = sums.most_common(1)
    slack = MIXTURE_SLACK * min(max(column) - min(column) for column in columns)
    common = count >= MIXTURE_RECIPES and 2 * count > len(recipes)
    return total if common and all(abs(each - total) <= slack for each in sums) else None
