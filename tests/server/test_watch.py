import numpy as np

from tests.support.replica import X

BORE = {"name": "bore", "target": 12}


def produce(replica, x, count, *, shift=0.0, **fields):
    """The bore rises by one with each unit of x, and scatters by 0.1."""
    noise = np.random.default_rng(replica.get_study().study.counts.candidates).normal(0, 0.1, count)
    parts = [{"settings": {"x": x}, "measurements": {"bore": 7 + x + shift + e}} for e in noise]
    return replica.add_candidates(candidates=parts, **fields).candidates


def test_a_drift_is_seen_and_corrected(replica):
    replica.create_study(study={"name": "s", "parameters": [X], "objectives": [BORE]})
    for x in (1, 3, 7, 9):
        produce(replica, x, 1)
    produce(replica, 5, 1, as_reference=True)
    produce(replica, 5, 30)
    assert not replica.watch().watch.drifted
    first, *_ = produce(replica, 5, 6, shift=1)
    seen = replica.watch().watch
    assert (seen.drifted, seen.since.id, seen.names) == (True, first.id, ["bore"])
    assert abs(seen.settings["x"] - 4) < 0.2
