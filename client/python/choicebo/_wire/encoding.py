"""Lays the caller's values out as the fields of the contract's messages."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any

from google.protobuf.json_format import ParseDict, ParseError

from choicebo._wire.fields import Fields, each, expected, number, text
from choicebo._wire.options import Options
from choicebo.definition import CONSTRAINT_LISTS, PARAMETER_KINDS, Objective, Trait
from choicebo.entries import NewCandidate, NewChoice, NewMark, PastChoice, PastMark, Report
from choicebo.errors import invalid
from choicebo.results import Candidate, Comparison, Pairing
from choicebo.v1.layout_pb2 import SheetLayout
from choicebo.v1.study_pb2 import Catalogue, Column

# The lists in a study's definition, and the classes that each may hold.
_LISTS = {
    "parameters": PARAMETER_KINDS,
    "objectives": (Objective,),
    "traits": (Trait,),
}


def every(encode: Callable[[Any, str], Fields], values: object, path: str) -> list[Fields]:
    return [] if values is None else [encode(value, at) for value, at in each(values, path)]


def study(**fields: object) -> Fields:
    if fields.get("scale") is not None:
        fields["scale"] = _scale(fields["scale"], "study.scale")
    if fields.get("layout") is not None:
        fields["layout"] = _layout(fields["layout"], "study.layout")
    lists = {
        name: every(partial(_one_of, kinds), fields[name], f"study.{name}")
        for name, kinds in _LISTS.items()
        if name in fields
    }
    return fields | lists | _constraints(fields.get("constraints"))


def catalogue(recipes: object) -> Catalogue | None:
    """Recipes as columns. They are filled here, since `build` is slow for a million values."""
    if recipes is None:
        return None
    rows = []
    for recipe, path in each(recipes, "catalogue"):
        if not hasattr(recipe, "items"):
            raise expected("a dict", recipe, path)
        rows.append(dict(recipe.items()))
    names = [text(name, "catalogue") for name in dict.fromkeys(chain.from_iterable(rows))]
    if not names:
        raise expected("at least one recipe, or None", recipes, "catalogue")
    return Catalogue(columns={name: _column(name, [r.get(name) for r in rows]) for name in names})


def options(keywords: Mapping[str, object]) -> Fields:
    """In the contract's order, so that an update's mask does not depend on the caller's."""
    known = Options.__annotations__
    for name in keywords:
        if name not in known:
            raise TypeError(
                f"unexpected keyword argument {name!r}. The options are {', '.join(known)}"
            )
    return {name: keywords[name] for name in known if name in keywords}


def new_candidate(value: object, path: str) -> Fields:
    if not isinstance(value, NewCandidate):
        return {"settings": value}
    if not isinstance(value.pairing, Pairing | None):
        raise expected("a choicebo.Pairing", value.pairing, f"{path}.pairing")
    return vars(value) | {"pairing": value.pairing and vars(value.pairing)}


def new_choice(value: object, path: str, judge: str = "") -> Fields:
    if isinstance(value, Sequence) and not isinstance(value, str) and len(value) == 2:
        value = NewChoice(*value)
    if not isinstance(value, NewChoice):
        raise expected("a pair (shown, chosen) or a choicebo.NewChoice", value, path)
    shown: Fields
    if isinstance(value.shown, Comparison):
        shown = {"comparison_id": value.shown.id}
    elif isinstance(value.shown, str):
        shown = {"comparison_id": value.shown}
    else:
        shown = {"shown_ids": candidate_ids(value.shown, f"{path}.shown_ids")}
    chosen = candidate_ids(value.chosen, f"{path}.chosen_ids")
    tiers = _tiers(value.ranked, f"{path}.ranked")
    # On the wire an empty ranking is none, so the server would ask for a choice.
    if value.ranked is not None and not (tiers or chosen or value.skip):
        raise expected("at least the favourite", value.ranked, f"{path}.ranked")
    return shown | {
        "chosen_ids": chosen,
        "judge": _or_else(value.judge, judge),
        "note": value.note,
        "skip": value.skip,
        "ranked": tiers,
        "by_marks": value.by_marks,
    }


def new_mark(value: object, path: str, judge: str = "") -> Fields:
    if not isinstance(value, NewMark):
        raise expected("a choicebo.NewMark", value, path)
    return {
        "candidate_id": candidate_id(value.candidate),
        "acceptable": value.acceptable,
        "score": value.score,
        "remarks": value.remarks,
        "judge": _or_else(value.judge, judge),
        "note": value.note,
    }


def past_choice(value: object, path: str) -> Fields:
    if not isinstance(value, PastChoice):
        raise expected("a choicebo.PastChoice", value, path)
    return vars(value) | {
        "shown": candidate_ids(value.shown, f"{path}.shown"),
        "chosen": candidate_ids(value.chosen, f"{path}.chosen"),
        "ranked": _tiers(value.ranked, f"{path}.ranked"),
    }


def past_mark(value: object, path: str) -> Fields:
    if not isinstance(value, PastMark):
        raise expected("a choicebo.PastMark", value, path)
    return vars(value) | {"candidate": candidate_id(value.candidate)}


def report(value: object, path: str) -> Fields:
    if not isinstance(value, Report):
        raise expected("a choicebo.Report", value, path)
    return {
        "candidate_id": candidate_id(value.candidate),
        "status": value.status,
        "measurements": value.measurements,
        "note": value.note,
        "settings": value.settings,
        "removed_measurements": value.removed_measurements,
        "batch": value.batch,
    }


def settings_set(value: object, path: str) -> Fields:
    members = (member for member, _ in each(value, f"{path}.settings"))
    return {"settings": [m.settings if isinstance(m, Candidate) else m for m in members]}


def candidate_id(part: object) -> object:
    return part.id if isinstance(part, Candidate) else part


def candidate_ids(parts: object, path: str) -> list[object]:
    if isinstance(parts, Candidate | str):
        return [candidate_id(parts)]
    ids = [candidate_id(part) for part, _ in each(parts, path)]
    # A set's order changes between runs, and a repeated request must have the same content.
    return sorted(ids, key=str) if isinstance(parts, set | frozenset) else ids


def _constraints(values: object) -> dict[str, list[Fields]]:
    kinds = tuple(CONSTRAINT_LISTS.values())
    given = () if values is None else each(values, "study.constraints")
    encoded = [(value, _one_of(kinds, value, path)) for value, path in given]
    return {
        name: [fields for value, fields in encoded if isinstance(value, kind)]
        for name, kind in CONSTRAINT_LISTS.items()
    }


def _column(name: str, values: list[Any]) -> Column:
    """None stands for a setting that the recipe lacks. On the wire that is NaN, or no text."""
    if set(map(type, values)) <= {float} and math.isfinite(sum(values)):
        return Column(numbers=values)
    cells = ((value, f"catalogue[{row}].{name}") for row, value in enumerate(values))
    if isinstance(next((value for value in values if value is not None), None), str):
        return Column(categories=["" if value is None else text(value, at) for value, at in cells])
    return Column(numbers=[math.nan if value is None else number(value, at) for value, at in cells])


def _tiers(ranked: object, path: str) -> list[Fields]:
    if isinstance(ranked, set | frozenset):
        raise expected("a list, the best first", ranked, path)
    tiers = [ranked] if isinstance(ranked, Candidate | str) else ranked
    return every(lambda tier, at: {"ids": candidate_ids(tier, f"{at}.ids")}, tiers, path)


def _scale(value: object, path: str) -> Fields:
    ends = [end for end, _ in each(value, path)]
    if len(ends) != 2:
        raise expected("a pair (low, high)", value, path)
    return {"low": number(ends[0], f"{path}.low"), "high": number(ends[1], f"{path}.high")}


def _layout(value: object, path: str) -> SheetLayout:
    if not isinstance(value, Mapping):
        raise expected("a dict", value, path)
    try:
        return ParseDict(dict(value), SheetLayout())
    except ParseError as error:
        raise invalid(path, str(error)) from None


def _or_else(judge: object, default: str) -> object:
    return default if judge in ("", None) else judge


def _one_of(kinds: tuple[Any, ...], value: Any, path: str) -> Fields:
    if not isinstance(value, kinds):
        *others, last = (kind.__name__ for kind in kinds)
        names = f"{', '.join(others)} or {last}" if others else last
        raise expected(f"a choicebo.{names}", value, path)
    fields: Fields = value._to_wire(path)
    return fields
