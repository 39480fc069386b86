"""The words for a trait's levels, as every page, sheet and command writes and reads them."""

import re
from collections.abc import Mapping

from choicebo.v1.study_pb2 import Study, Trait

_FAULT = {0: "none", 1: "slight", 2: "bad"}
_RIGHT = ("just right", "just about right", "about right", "right", "jar", "ok")
_ABSENT = ("no", "absent", "ok")
_WHOLE_NUMBER = re.compile(r"([+-]?[0-9]{1,9})(?:[.,]0*)?")


def words(trait: Trait) -> dict[int, str]:
    """The name of each level, from the lowest."""
    if not trait.too_little:
        return dict(_FAULT)
    little, much = (_bare(side) for side in (trait.too_little, trait.too_much))
    low, high = (
        {-2: f"much too {little}", -1: f"too {little}"},
        {1: f"too {much}", 2: f"much too {much}"},
    )
    return low | {0: _RIGHT[0]} | high


def spellings(trait: Trait) -> list[tuple[str, int]]:
    """Every text that is read as a level, in lower case. A side's bare word is its milder level."""
    found = [(word, level) for level, word in words(trait).items()]
    if trait.too_little:
        found += [(word, 0) for word in _RIGHT]
        for sign, side in ((-1, _bare(trait.too_little)), (1, _bare(trait.too_much))):
            found += [(f"{degree}{side}", sign) for degree in ("", "slightly ", "a bit ")]
            found += [(f"{degree}{side}", 2 * sign) for degree in ("very ", "far too ")]
    else:
        found += [(word, 0) for word in _ABSENT]
        found += [
            (f"{word} {trait.name}", level) for level, word in enumerate(("no", "slight", "bad"))
        ]
    found += [(str(level), level) for level in words(trait)]
    return [(_folded(text), level) for text, level in found]


def level_of(trait: Trait, text: str) -> int:
    """From a level's words or its number. Raises `ValueError`, which lists the levels."""
    level = dict(spellings(trait)).get(_folded(text))
    if level is None:
        raise ValueError(f"{text.strip()!r} is no level of {trait.name}; {listing(trait)}")
    return level


def whole_number(text: str) -> str | None:
    """The plain form of a text such as "+1" or "2,0", if it is one."""
    return folded if _WHOLE_NUMBER.fullmatch(folded := _folded(text)) else None


def listing(trait: Trait) -> str:
    return "it has " + ", ".join(f"{word} ({level})" for level, word in words(trait).items())


def described(study: Study, remarks: Mapping[str, int]) -> list[str]:
    """Such as "colour: too pale". A retracted mark may name a trait that has since been removed."""
    known = {trait.name: words(trait) for trait in study.traits}
    names = [name for name in known if name in remarks] + sorted(remarks.keys() - known.keys())
    return [f"{name}: {known.get(name, {}).get(remarks[name], remarks[name])}" for name in names]


def outline(trait: Trait) -> str:
    """Such as "too pale or too dark; rises with oven"."""
    named = words(trait)
    pieces = [f"{named[-1]} or {named[1]}" if trait.too_little else "a fault"]
    for verb, settings in (("rises", trait.rises_with), ("falls", trait.falls_with)):
        pieces += [f"{verb} with {', '.join(settings)}"] if settings else []
    return "; ".join(pieces)


def _bare(side: str) -> str:
    return re.sub(r"(?i)^too\s+", "", side)


def _folded(text: str) -> str:
    text = " ".join(text.casefold().replace("\N{MINUS SIGN}", "-").replace("–", "-").split())
    number = _WHOLE_NUMBER.fullmatch(text)
    return str(int(number[1])) if number else text
