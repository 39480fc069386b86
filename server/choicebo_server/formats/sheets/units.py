"""Units as people add them to headings and to numbers: Oven (°C), Flour %, 175C."""

import re
from collections import Counter
from collections.abc import Collection

from choicebo_server.formats.sheets.numbers import readings
from choicebo_server.units import plain_unit, same_unit

_BRACKETED = re.compile(r"(?P<name>[^(\[（［]+)[(\[（［](?P<unit>.*)[)\]）］]", re.DOTALL)
_SYMBOL_LAST = re.compile(r"(?P<name>[^%‰°]+)(?P<unit>[%‰]|°\s?[CF]?)")
_QUANTITY = re.compile(
    r"(?P<number>[-+−]?[0-9.,][0-9.,'’\s]*+([eE][+-]?[0-9]+)?+)(?P<unit>([^\W\d]|[%‰°℃℉]).{0,19})"
)
_SCALE = re.compile(
    r"(?<![\w.])((?P<low>[-−]?[0-9]+) *(-|–|to|\.\.+|…)|/|out of) *(?P<high>[-+−]?[0-9]+)(?![\w.])"
)


def split_heading(heading: str) -> tuple[str, str]:
    """A heading's name and its unit, if that is in brackets or is a symbol."""
    match = _BRACKETED.fullmatch(heading) or _SYMBOL_LAST.fullmatch(heading)
    if match and (name := match["name"].strip().rstrip(" ,/_")):
        return name, match["unit"].strip()
    return heading, ""


def split_quantity(text: str) -> tuple[str, str]:
    """A cell's number and its unit. Any other text comes back whole."""
    match = _QUANTITY.fullmatch(text)
    if match and readings(match["number"]):
        return match["number"].strip(), match["unit"]
    return text, ""


def without_unit(text: str, unit: str) -> str:
    """Another unit stays on, so that the text is refused as a number."""
    if not unit or readings(text):  # "Zone (1)" must not take the last digit off 21
        return text
    if text.endswith(unit) and text != unit:
        return text.removesuffix(unit)
    number, own = split_quantity(text)
    return number if same_unit(own, unit) else text


def common_unit(cells: Collection[str]) -> str:
    """The unit that most cells end in. That of a few is more likely a typo, as in 1O."""
    units = [split_quantity(cell)[1] for cell in cells]
    for plain, count in Counter(map(plain_unit, filter(None, units))).items():
        if 2 * count > len(cells):
            return next(unit for unit in units if unit and plain_unit(unit) == plain)
    return ""


def stated_scale(heading: str) -> tuple[float, float] | None:
    """The ends of a scale, from a heading such as "Score (1-5)" or "Panel A (/10)"."""
    if not (match := _SCALE.search(heading)):
        return None
    low, high = (float((match[end] or "0").replace("−", "-")) for end in ("low", "high"))
    return (low, high) if low < high else None
