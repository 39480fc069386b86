"""What a study's traits must be, how they may change, and which remarks they take."""

from collections.abc import Mapping

from choicebo.v1.choice_pb2 import CHOICE_STATUS_ACTIVE
from choicebo.v1.study_pb2 import Study, Trait
from choicebo_server.log.draft import Draft
from choicebo_server.rules import levels
from choicebo_server.rules.fields import invalid


def check_all(study: Study, taken: set[str]) -> None:
    """`taken` holds the names of the parameters and the objectives."""
    numeric = [p.name for p in study.parameters if not p.HasField("categories")]
    for index, trait in enumerate(study.traits):
        field = f"study.traits[{index}]"
        if trait.name in taken:
            message = f"{trait.name!r} is already the name of a setting, a gauge or a trait"
            raise invalid(f"{field}.name", message)
        taken = taken | {trait.name}
        _check_words(trait, field)
        _check_directions(trait, numeric, field)


def check_kept(draft: Draft, new: Study) -> None:
    """Refuse a change after which the remarks that count could not be read."""
    after = {trait.name: (index, trait) for index, trait in enumerate(new.traits)}
    for old in draft.definition.traits:
        if old.name not in after:
            field, fault = "study.traits", "be removed or renamed"
        else:
            index, trait = after[old.name]
            field = f"study.traits[{index}].too_little"
            if bool(trait.too_little) != bool(old.too_little):
                fault = f"become a {'fault' if old.too_little else 'quality'}"
            elif _swaps_a_side(old, trait):
                fault = "give a side's word to the other side"
            else:
                continue
        for mark in draft.state.marks:
            if mark.status == CHOICE_STATUS_ACTIVE and old.name in mark.remarks:
                raise invalid(field, f"{old.name!r} has remarks, so it cannot {fault}")


def check_remarks(study: Study, remarks: Mapping[str, int], field: str) -> None:
    known = {trait.name: trait for trait in study.traits}
    for name, level in remarks.items():
        if name not in known:
            listed = f"it has {', '.join(known)}" if known else "it has none"
            raise invalid(f"{field}.{name}", f"is no trait of the study; {listed}")
        if level not in levels.words(known[name]):
            message = f"{level} is no level of {name}; {levels.listing(known[name])}"
            raise invalid(f"{field}.{name}", message)


def _check_words(trait: Trait, field: str) -> None:
    if bool(trait.too_little) != bool(trait.too_much):
        side = "too_much" if trait.too_little else "too_little"
        message = "a quality needs words for both too_little and too_much, and a fault for neither"
        raise invalid(f"{field}.{side}", message)
    meanings: dict[str, int] = {}
    for text, level in levels.spellings(trait):
        if (other := meanings.setdefault(text, level)) != level:
            side = "too_little" if max(other, level) <= 0 else "too_much"
            raise invalid(f"{field}.{side}", f"{text!r} would name two levels; use another word")


def _check_directions(trait: Trait, numeric: list[str], field: str) -> None:
    named = set()
    for side in ("rises_with", "falls_with"):
        for index, name in enumerate(getattr(trait, side)):
            if name not in numeric:
                known = f"the study has {', '.join(numeric)}" if numeric else "the study has none"
                raise invalid(
                    f"{field}.{side}[{index}]", f"{name!r} is no numeric setting; {known}"
                )
            if name in named:
                raise invalid(f"{field}.{side}[{index}]", f"{name!r} already has a direction")
            named.add(name)


def _swaps_a_side(old: Trait, new: Trait) -> bool:
    now = dict(levels.spellings(new))
    return any(level * now.get(text, level) < 0 for text, level in levels.spellings(old))
