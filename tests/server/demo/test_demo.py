import os
import re
import subprocess
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pytest

from choicebo_server.demo import truth
from choicebo_server.demo.moulding import ACCEPTABLE, PARAMETERS, TODAYS_RECIPE, Shop
from tests.support.server import CHOICEBO, PATIENCE


@contextmanager
def demo(folder, *arguments, **variables):
    """The command, with `folder` as its working and its temporary folder."""
    environment = {**os.environ, "TMPDIR": str(folder), **variables}
    with subprocess.Popen(
        [CHOICEBO, "demo", *arguments],
        cwd=folder,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def true_quality(output, name):
    return float(re.search(rf"^{name} +(\d+\.\d) ", output, re.MULTILINE)[1])


def test_todays_recipe_is_flawed_and_the_best_lies_inside_the_box():
    grid = truth.qualities_within({p.name: (p.low, p.high) for p in PARAMETERS})
    best = np.array(np.unravel_index(grid.argmax(), grid.shape))
    assert (best > 0).all()
    assert (best < np.array(grid.shape) - 1).all()
    assert np.median(grid) < truth.quality_of(TODAYS_RECIPE) < ACCEPTABLE < truth.best_quality()


def test_the_true_share_of_pairs_is_what_the_judge_gives():
    close = {**TODAYS_RECIPE, "mould": 50}
    pair = [
        SimpleNamespace(id="new", settings=close),
        SimpleNamespace(id="old", settings=TODAYS_RECIPE),
    ]
    shop, won = Shop(np.random.default_rng(0)), 0
    for _ in range(1000):
        shop.run_a_day(pair)
        won += (shop.rank(["new", "old"])[0] == "new") / 1000
    assert 0.55 < won < 0.99
    assert truth.beats_today(close) == pytest.approx(won, abs=0.04)


@pytest.mark.parametrize(("claims", "share"), [(["no_worse"], 1), (["acceptable", "no_worse"], 0)])
def test_a_window_is_held_to_its_own_claims(claims, share):
    window = {name: (value, value) for name, value in TODAYS_RECIPE.items()}
    end = SimpleNamespace(settings=TODAYS_RECIPE, window=window, window_claims=claims)
    assert truth.share_as_claimed(end) == share


def test_a_short_demo_prints_a_verdict_with_units_and_leaves_no_files(tmp_path):
    with demo(tmp_path, "--parts", "5", PYTHONIOENCODING="latin-1") as process:
        process.stdout.reconfigure(encoding="latin-1")
        output = process.stdout.read()
        assert process.wait() == 0, output
    assert re.search(r"5 parts +\d+ answers", output)
    assert re.search(r"^melt \(°C\) +\d+ ", output, re.MULTILINE)
    assert true_quality(output, "this recipe") <= true_quality(output, "best possible")
    assert list(tmp_path.iterdir()) == []


def test_an_interrupted_demo_leaves_no_files(tmp_path):
    with demo(tmp_path, "--parts", "200") as process:
        assert any(line.startswith("Serving gRPC") for line in process.stdout)
        process.terminate()
        assert process.wait(PATIENCE) == 130
        assert "Traceback" not in process.stdout.read()
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
def test_the_demo_ends_with_a_confirmed_recipe_far_better_than_todays(tmp_path):
    with demo(tmp_path) as process:
        output = process.stdout.read()
        assert process.wait() == 0, output
    assert "Confirmed: run this recipe" in output
    assert re.search(r"^hold \(bar\) +\d+ +400 +\d+ to \d+$", output, re.MULTILINE)
    halfway = (truth.quality_of(TODAYS_RECIPE) + truth.best_quality()) / 2
    assert true_quality(output, "this recipe") > halfway, output
