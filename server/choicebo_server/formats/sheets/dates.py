"""Dates as people and spreadsheets write them."""

import re
from collections.abc import Iterable
from datetime import date, datetime, timedelta

from dateutil import parser

# The year of a date that states none. It is a leap year, and no run is that old.
NO_YEAR = 1904

_TWO_NUMBERS = re.compile(r"(?<![\d./:-])(\d{1,2})([./-]) ?(\d{1,2})(?![\d:])")


def read_date(text: str, *, day_first: bool) -> date | None:
    """Nothing unless the text gives a day and a month. `day_first` is about such as 03/04/2026."""
    if re.fullmatch(r"[345]\d{4}([.,]\d+)?", text):  # a spreadsheet's count of days
        return date(1899, 12, 30) + timedelta(int(text[:5]))
    text = re.sub("[年月]", "-", text[:80]).replace("日", " ")
    if numbers := _TWO_NUMBERS.search(text):
        if int(numbers[3 if day_first else 1]) > 12:
            return None
        text = re.sub(r"(?<=\d)\. ?(?=\d)", "/", text, count=2).rstrip(".")
    try:
        one, other = (
            parser.parse(text, default=usual, dayfirst=day_first and bool(numbers), ignoretz=True)
            for usual in (datetime(NO_YEAR, 1, 1), datetime(NO_YEAR, 3, 2))
        )
    except (ValueError, ArithmeticError):
        return None
    return one.date() if one == other else None


def orders_shown(texts: Iterable[str]) -> list[bool]:
    """Whether the day comes first: both ways if the texts allow both. Points mean that it does."""
    found = [numbers for text in texts if (numbers := _TWO_NUMBERS.search(text))]
    if any(int(numbers[3]) > 12 for numbers in found):
        return [False]
    shown = any(int(numbers[1]) > 12 or numbers[2] == "." for numbers in found)
    return [True] if shown or not found else [True, False]
