import os
import re
import subprocess
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pytest

from choicebo_server.demo import truth
from choicebo_server.demo.moulding import PARAMETERS, judge, mould_parts, scores
from tests.support.server import CHOICEBO, PATIENCE

GOOD = {"melt": 235, "mould": 60, "speed": 100, "hold": 550, "cooling": 22}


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


def shares(output):
    found = re.findall(r"^(?:choicebo,|space-filling design,).* (\d+)%", output, re.MULTILINE)
    return [int(share) for share in found]


def test_the_best_settings_lie_inside_the_box_and_trade_surface_for_shape():
    levels = [np.arange(p.low, p.high + 1, p.step, dtype=float) for p in PARAMETERS]
    grid, front = mould_parts(*np.ix_(*levels)), truth.true_front()
    best = np.argwhere(np.isin(grid[..., 0], front[:, 0]) & np.isin(grid[..., 1], front[:, 1]))
    assert (best > 0).all()
    assert (best < np.array(grid.shape[:-1]) - 1).all()
    assert (np.ptp(front, axis=0) > 10).all()


def test_coverage_is_the_area_that_parts_beat():
    parts = np.array([[80, 60], [60, 70], [55, 55], [99, 20], [80, 60]], dtype=float)
    one = truth.coverage(np.array([[51.0, 51.0]]))
    assert truth.coverage(parts) == pytest.approx((30 * 10 + 10 * 10) * one)
    assert truth.coverage(parts[[3]]) == 0
    assert truth.coverage(truth.true_front()) == 1


def test_shortfall_is_the_distance_behind_the_front():
    np.testing.assert_allclose(truth.shortfall(truth.true_front()), 0)
    np.testing.assert_allclose(truth.shortfall(truth.true_front() - 3), 3)


def test_the_judge_keeps_a_trade_off_and_drops_a_part_that_is_worse_in_both():
    recipes = {
        "glossy": {**GOOD, "mould": 70, "hold": 650},
        "straight": {**GOOD, "mould": 45, "hold": 450},
        "burnt": {**GOOD, "melt": 280, "speed": 200},
    }
    glossy, straight, _ = scores(list(recipes.values()))
    assert list(glossy > straight) == [True, False]
    parts = [SimpleNamespace(id=name, settings=recipe) for name, recipe in recipes.items()]
    assert judge(parts, np.random.default_rng(0)) == ["glossy", "straight"]


def test_a_short_demo_prints_settings_with_units_and_leaves_no_files(tmp_path):
    with demo(tmp_path, "--parts", "16", PYTHONIOENCODING="latin-1") as process:
        process.stdout.reconfigure(encoding="latin-1")
        output = process.stdout.read()
        assert process.wait() == 0, output
    assert re.search(r"16 parts +\d+ choices", output)
    assert re.search(r"°C.*°C.*mm/s.*bar", output)
    assert len(shares(output)) == 2
    assert list(tmp_path.iterdir()) == []


def test_an_interrupted_demo_leaves_no_files(tmp_path):
    with demo(tmp_path, "--parts", "200") as process:
        assert any(line.startswith("Serving gRPC") for line in process.stdout)
        process.terminate()
        assert process.wait(PATIENCE) == 130
        assert "Traceback" not in process.stdout.read()
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
def test_the_demo_beats_a_space_filling_design(tmp_path):
    with demo(tmp_path) as process:
        output = process.stdout.read()
        assert process.wait() == 0, output
    tuned, filled = shares(output)
    assert tuned > filled + 10, output
