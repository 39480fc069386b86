import pytest

from choicebo.v1.study_pb2 import Parameter
from choicebo_server.formats.parameters import kind_of


@pytest.mark.parametrize(
    ("kind", "value", "shown"),
    [
        ({"float_range": {"low": 0, "high": 1}}, 0.123456789, "0.1235"),
        ({"float_range": {"low": 0, "high": 1}}, 0.0, "0"),
        ({"float_range": {"low": 5, "high": 5}}, 5.0123456789, "5.0123456789"),
        ({"float_range": {"low": 1e-6, "high": 1e-5}}, 2.5e-6, "2.5e-06"),
        ({"float_range": {"low": 1e-6, "high": 1, "log": True}}, 1.2345678e-6, "1.2346e-06"),
        ({"float_range": {"low": 1e5, "high": 1e7}}, 1234567.89, "1234600"),
        ({"float_range": {"low": 1000, "high": 1000.002}}, 1000.00012345678, "1000.0001235"),
        ({"float_range": {"low": 0, "high": 2000, "step": 0.125}}, 1000.125, "1000.125"),
        ({"int_range": {"low": 0, "high": 10**9}}, 123456789.0, "123456789"),
        ({"categories": {"values": ["1.50"]}}, "1.50", "1.50"),
    ],
)
def test_a_setting_is_shown_finely_enough_to_be_made(kind, value, shown):
    assert kind_of(Parameter(name="x", **kind)).format(value) == shown


@pytest.mark.parametrize(
    ("kind", "value", "nearest"),
    [
        ({"float_range": {"low": 0, "high": 1}}, 0.123, 0.123),
        ({"float_range": {"low": 0.1, "high": 1, "step": 0.1}}, 0.31, 0.3),
        ({"int_range": {"low": 1, "high": 9}}, 3.6, 4),
        ({"int_range": {"low": 1, "high": 9, "step": 4}}, 3.6, 5),
        ({"categories": {"values": ["A"]}}, "A", "A"),
    ],
)
def test_a_value_between_steps_moves_to_the_nearest(kind, value, nearest):
    assert kind_of(Parameter(name="x", **kind)).nearest(value) == nearest


def test_a_number_may_be_typed_with_its_unit_and_a_category_loosely():
    assert kind_of(Parameter(unit="bar", int_range={"high": 9})).parse("7 bar", float) == 7
    resin = kind_of(Parameter(categories={"values": ["ABS"]}))
    assert [resin.parse(text, float) for text in ("abs", "pla")] == ["ABS", "pla"]
