import pytest

from choicebo.v1.candidate_pb2 import Candidate
from choicebo.v1.study_pb2 import Parameter
from choicebo_server.web.rendering import setting


@pytest.mark.parametrize(
    ("kind", "value", "shown"),
    [
        ({"float_range": {"low": 0, "high": 1}}, 0.123456789, "0.123457"),
        ({"float_range": {"low": 0, "high": 1}}, 0, "0"),
        ({"float_range": {"low": 1e-6, "high": 1e-5}}, 2.5e-6, "2.5e-06"),
        ({"float_range": {"low": 1e5, "high": 1e7}}, 1234567.89, "1234570"),
        ({"float_range": {"low": 1000, "high": 1000.001}}, 1000.00012345678, "1000.00012346"),
        ({"float_range": {"low": 0, "high": 2000, "step": 0.125}}, 1000.125, "1000.125"),
        ({"int_range": {"low": 0, "high": 10**9}}, 123456789, "123456789"),
        ({"categories": {"values": ["1.50"]}}, "1.50", "1.50"),
    ],
)
def test_a_setting_is_shown_finely_enough_to_be_made(kind, value, shown):
    assert setting(Candidate(settings={"x": value}), Parameter(name="x", **kind)) == shown
