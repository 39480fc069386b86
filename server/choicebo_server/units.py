"""When two spellings are one unit. No unit is ever converted."""

import re
import unicodedata

# The units in which a plant meets both milli and mega, which only letter case tells apart.
_MEGA = re.compile(r"\bM(?=(?i:wh?|pa|hz|va?|a|j|nm?|ω|ohm)\b)")


def same_unit(one: str, other: str) -> bool:
    return plain_unit(one) == plain_unit(other)


def plain_unit(unit: str) -> str:
    """Without letter case and spacing, and with °C, deg C and C as one. MW is not mW."""
    normal = unicodedata.normalize("NFKC", unit.replace("º", "°")).strip()
    folded = _MEGA.sub("mega", normal).casefold()
    return re.sub(r"^(°|deg) ?(?=[cf]$)", "", re.sub(r"[\s_]+", " ", folded))
