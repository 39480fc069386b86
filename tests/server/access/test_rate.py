from choicebo_server.access.rate import BURST_SECONDS, RateLimit
from choicebo_server.errors import Refusal


def calls_until_refused(limit):
    for count in range(10_000):
        try:
            limit.charge("line 2")
        except Refusal as refusal:
            return count, refusal.message
    raise AssertionError("never refused")


def test_a_caller_gets_a_burst_then_the_rate_and_cannot_save_up_more():
    now = 0
    limit = RateLimit(5, clock=lambda: now)
    count, message = calls_until_refused(limit)
    assert count == 5 * BURST_SECONDS
    assert "5 calls a second" in message
    now += 2
    assert calls_until_refused(limit)[0] == 10
    now += 86_400
    assert calls_until_refused(limit)[0] == 5 * BURST_SECONDS


def test_refused_calls_cost_nothing():
    now = 0
    limit = RateLimit(1, clock=lambda: now)
    for _ in range(100):
        calls_until_refused(limit)
    now += 1
    assert calls_until_refused(limit)[0] == 1
