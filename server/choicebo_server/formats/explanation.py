"""What the judges' remarks say is wrong with today's parts, and what the new recipe does about it.

Nothing is claimed that the 95% ranges of the levels leave open.
"""

from collections.abc import Iterator, Mapping

from choicebo.v1.insight_pb2 import Conclusion, Interval, TraitChange
from choicebo.v1.study_pb2 import Study, Trait
from choicebo_server.formats.parameters import kind_of
from choicebo_server.formats.wording import listed, value_of
from choicebo_server.rules import levels

# Nearer to zero than this, a level reads as "just right" or "none".
RIGHT = 0.5


def explanation(study: Study, end: Conclusion) -> Iterator[str]:
    traits = {trait.name: trait for trait in study.traits}
    changes = [change for change in end.traits if change.name in traits]
    own = {change.name: change.level for change in changes}
    if not end.HasField("reference") or end.is_reference:
        if flaws := _flaws(traits, own):
            whose = "Today's" if end.is_reference else "This recipe's"
            yield f"{whose} parts {flaws}."
        return
    if flaws := _flaws(traits, {change.name: change.reference_level for change in changes}):
        yield f"Today's parts {flaws}."
    if gains := [gain for change in changes if (gain := _gain(study, end, change))]:
        yield f"The new recipe {'. It '.join(gains)}."
    flawed = (change for change in changes if _claimed(change.level))
    are_old = all(_claimed(each.level) * _claimed(each.reference_level) > 0 for each in flawed)
    if flaws := _flaws(traits, own, "still " if are_old else ""):
        yield f"The new recipe's parts {flaws}."


def level(trait: Trait, expected: Interval) -> str:
    """An expected level in words, such as "too dark (just right to much too dark)"."""
    words = levels.words(trait)
    mean, low, high = (words[round(x)] for x in (expected.mean, expected.low, expected.high))
    return mean if low == high else f"{mean} ({low} to {high})"


def _claimed(level: Interval) -> int:
    """The level that is claimed: zero unless its side is sure, and the milder where in doubt."""
    if abs(level.mean) < RIGHT or level.low <= 0 <= level.high:
        return 0
    size = 2 if abs(level.mean) >= 2 - RIGHT and _nearest(level) > 1 else 1
    return size if level.mean > 0 else -size


def _nearest(level: Interval) -> float:
    return max(level.low, -level.high, 0)


def _flaws(traits: Mapping[str, Trait], found: Mapping[str, Interval], still: str = "") -> str:
    """Such as "are too dark, with slight flash". Empty if there are none."""
    qualities, faults = list[str](), list[str]()
    for name, interval in found.items():
        if claimed := _claimed(interval):
            words = levels.words(traits[name])[claimed]
            if traits[name].too_little:
                qualities.append(words)
            else:
                faults.append(f"{words} {name}")
    if not qualities:
        return f"{still}have {listed(faults)}" if faults else ""
    return f"are {still}{listed(qualities)}" + (f", with {listed(faults)}" if faults else "")


def _gain(study: Study, end: Conclusion, change: TraitChange) -> str:
    new, old = change.level, change.reference_level
    if not _claimed(old) or abs(old.mean) - abs(new.mean) < RIGHT:
        return ""
    furthest = max(-new.low, new.high)
    if furthest >= _nearest(old):
        return f"may improve the {change.name}"
    causes = [_move(study, end, name) for name in change.causes]
    how = f", mostly by {listed(causes)}" if causes else ""
    return f"{'cures' if furthest <= RIGHT else 'improves'} the {change.name}{how}"


def _move(study: Study, end: Conclusion, name: str) -> str:
    parameter = next(p for p in study.parameters if p.name == name)
    new, old = end.settings.fields.get(name), end.reference.settings.fields.get(name)
    if new is None:
        return f"no {name}"
    if old is None or not kind_of(parameter).numeric:
        return f"{value_of(parameter, end.settings)} as the {name}"
    return f"a {'lower' if new.number_value < old.number_value else 'higher'} {name}"
