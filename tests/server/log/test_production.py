"""A long production through the service. `tests/engine/production` has the statistics."""

import numpy as np
import pytest

from choicebo.v1.service_pb2 import WatchRequest
from choicebo_server.gateway import Gateway
from choicebo_server.telemetry.metrics import Metrics
from tests.support.replica import X


def produce(replica, x, count, *, shift=0.0, every=1, jitter=0.0, **fields):
    """The bore rises by one with each unit of x, and scatters by 0.1."""
    rng = np.random.default_rng(replica.get_study().study.counts.candidates)
    parts = [
        {
            "settings": {"x": rng.normal(x, jitter)},
            "measurements": {} if n % every else {"bore": rng.normal(7 + x + shift, 0.1)},
        }
        for n in range(count)
    ]
    return replica.add_candidates(candidates=parts, **fields).candidates


@pytest.fixture
def line(replica):
    replica.create(objectives=[{"name": "bore", "target": 12}])
    for x in (1, 3, 7, 9):
        produce(replica, x, 1)
    produce(replica, 5, 1, as_reference=True)
    return replica


@pytest.mark.parametrize(("every", "jitter"), [(1, 0), (50, 0), (1, 0.002)])
def test_the_engine_gets_a_sample_that_holds_the_search_and_the_newest_readings(
    line, every, jitter
):
    parts = produce(line, 5, 3000, every=every, jitter=jitter)
    line.mark(parts[-1].id, score=3)
    line.choose([parts[1501].id, parts[1777].id], [parts[1777].id])
    study = line.engine_study()
    labels = [part.label for part in study.candidates]
    assert len(labels) < 250
    assert labels[:5] == ["1", "2", "3", "4", "5"]
    assert {part.label for part in parts[::every][-60:]} <= set(labels)
    assert study.label(study.choices[0].chosen[0]) == parts[1777].label
    assert study.label(study.marks[0].candidate) == parts[-1].label
    assert not line.watch().watch.drifted


def test_a_correction_holds_long_after_its_alarm_and_the_study_goes_on(line, twin):
    metrics = Metrics()
    gateway, request = Gateway(line.service, metrics=metrics), WatchRequest(study="s")
    produce(line, 5, 1000)
    first, *_ = produce(line, 5, 4, shift=0.5)
    seen = gateway.call("Watch", request).watch
    assert (seen.advice.code, seen.since.id, seen.names) == ("DRIFT", first.id, ["bore"])
    assert seen.settings["x"] == pytest.approx(4.5, abs=0.12)

    produce(line, 4.5, 2000, shift=0.5)
    later = gateway.call("Watch", request).watch
    assert (later.advice.code, later.since.id, later.settings["x"]) == ("CORRECTED", first.id, 4.5)
    assert twin.watch().watch == later
    assert metrics.registry.get_sample_value("choicebo_watches_total", {"code": "DRIFT"}) == 1
    assert line.ask(count=1).candidates[0].label == "3010"


def test_there_is_nothing_to_watch_without_a_reference(replica):
    replica.create(parameters=[X])
    with replica.refuses("NO_CONCLUSION", "study"):
        replica.watch()
