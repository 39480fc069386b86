import math

import numpy as np
import pytest

from benchmarks.calibration.blind import BETTER, CASES, ONE, PANELS, TEN, Ends, Panel, measure
from tests.support.pairs import trial_of

TESTS = 2_000


def named(value):
    return getattr(value, "name", None) or getattr(value, "test", None)


@pytest.mark.parametrize("panel", PANELS, ids=named)
def test_a_panel_gives_the_recipe_its_true_share(panel):
    assert panel.results(0.8, 500, np.random.default_rng(0)).mean() == pytest.approx(0.8, abs=0.01)


@pytest.mark.parametrize(("terms", "panel", "share", "target"), CASES[:14], ids=named)
def test_the_blind_test_meets_its_target(terms, panel, share, target):
    (least, most), power = target, measure(terms, panel, share, TESTS).power
    error = 2 * math.sqrt(power * (1 - power) / TESTS)
    assert least - error <= power <= most + error


@pytest.mark.parametrize("shared", [0.05, 0.3, 0.7])
def test_more_judges_never_give_less_power(shared):
    panels = (Panel("", judges, shared) for judges in (1, 5, 30))
    powers = [measure(BETTER, panel, 0.68, TESTS).power for panel in panels]
    assert powers == sorted(powers)


@pytest.mark.parametrize("panel", [ONE, TEN], ids=named)
@pytest.mark.parametrize("share", [0.64, 0.75])
def test_a_real_gain_is_confirmed_or_unproven(panel, share):
    assert np.isfinite(measure(BETTER, panel, share, TESTS).failed).mean() < 0.025


@pytest.mark.parametrize("share", [0.3, 0.5, 0.7])
def test_the_benchmark_ends_each_test_as_the_engine_does(share):
    results = TEN.results(share, 8, np.random.default_rng(0))
    ends = Ends.of(results, BETTER)
    for shares, confirmed, failed in zip(results, ends.confirmed, ends.failed, strict=True):
        votes = ([1] * won + [0] * (10 - won) for won in np.rint(10 * shares).astype(int))
        expected = "confirmed" if confirmed < 99 else "no_better" if failed < 99 else "unproven"
        assert trial_of(*votes).outcome == expected
