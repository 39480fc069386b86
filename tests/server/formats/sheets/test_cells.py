import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from choicebo_server.formats.sheets.names import Names
from choicebo_server.formats.sheets.numbers import format_number, parse_number
from choicebo_server.formats.sheets.text import guard, unguard

seeded = settings(derandomize=True, deadline=None, database=None)


@seeded
@given(st.floats(allow_nan=False, allow_infinity=False) | st.integers().map(lambda n: n / 1000))
def test_a_written_number_reads_back_exactly_and_with_a_comma_needs_no_hint(value):
    assert parse_number(format_number(value), "point") == value
    assert parse_number(format_number(value, "comma"), None) == value


@pytest.mark.parametrize(
    ("text", "value"),
    [("−,5", -0.5), ("+5.", 5), ("1'234.5", 1234.5), ("1.234.567", 1234567), ("１２．５", 12.5)],
)
def test_numbers_are_read_in_every_locale(text, value):
    assert parse_number(text, None) == value


@pytest.mark.parametrize("text", ["", ".", "-", "1_000", "0x10", "1,2,3", "12.03.2024", "10²", "½"])
def test_what_only_looks_like_a_number_is_refused(text):
    with pytest.raises(ValueError, match="not a finite number"):
        parse_number(text, "point")


@seeded
@given(st.text("'=+-@ \t\r\na1"))
def test_guarded_text_starts_no_formula_and_reads_back_exactly(text):
    assert not guard(text).lstrip().startswith(("=", "+", "-", "@"))
    assert unguard(guard(text)) == text


def test_a_loose_spelling_finds_a_name_only_if_it_fits_one():
    names = Names(["Lot_A", "007", "1.5", "b", "B", "ab", "Ab"])
    found = [names.find(spelling) for spelling in ("lot a", "7.0", "1,5", "B", "AB", "1.50")]
    assert found == ["Lot_A", "007", "1.5", "B", None, None]
