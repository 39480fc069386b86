import io
import os
import re
import subprocess
from dataclasses import fields, replace
from statistics import mean, median

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from choicebo_server.demo.drawn_parts import Flaws, draw, flaws_of
from choicebo_server.demo.web import INITIAL_PARTS, create_study
from tests.support.browser import Bench
from tests.support.covers import faults, judge_covers
from tests.support.server import CHOICEBO, PATIENCE

FLAWLESS = Flaws(0, 0, 0, 0, 0)


@pytest.mark.parametrize("flaw", [field.name for field in fields(Flaws)])
def test_every_flaw_shows_and_shows_more_as_it_grows(flaw):
    def picture(size):
        image = draw(replace(FLAWLESS, **{flaw: size}), seed=0)
        return np.asarray(Image.open(io.BytesIO(image)), float)

    none, slight, bad = map(picture, (0, 0.3, 0.9))
    assert 0.1 < abs(slight - none).mean() < abs(bad - none).mean()


def test_no_pressure_avoids_both_flash_and_sink_marks():
    for pressure in range(200, 901, 10):
        flaws = flaws_of({"melt_temp": 220, "hold_pressure": pressure, "mould_temp": 66})
        assert flaws.flash + flaws.sink_marks > 0.2


@pytest.mark.slow
def test_twenty_answers_of_a_simulated_judge_give_much_better_parts(client, name):
    study = create_study(client, name)
    judge_covers(study, 20)
    flawed = [sum(faults(part.settings)) for part in study.candidates()]
    at_first = mean(flawed[:INITIAL_PARTS])
    # A median, because some proposals explore, and the least, because a front has extreme ends.
    assert median(flawed[INITIAL_PARTS:]) < at_first
    assert min(sum(faults(best.candidate.settings)) for best in study.recommend()) < 0.5 * at_first


@pytest.mark.browser
def test_the_demo_keeps_comparisons_coming_and_leaves_no_files(visit, tmp_path):
    command = [CHOICEBO, "demo", "--web"]
    variables = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(
        command, cwd=tmp_path, env=variables, stdout=subprocess.PIPE, text=True
    ) as demo:
        try:
            link = next(found[0] for line in demo.stdout if (found := re.search(r"http\S+", line)))
            bench = Bench(visit(link))
            for done in range(INITIAL_PARTS):
                expect(bench.page.locator(".card img:visible")).to_have_count(3)
                bench.answer(0)
                bench.expect_done(done + 1)
            bench.page.get_by_role("link", name="See the recommendation").click()
            expect(bench.page.locator(".recipe img").first).to_be_visible()
            demo.terminate()  # not SIGINT, which a run in the background ignores
            assert demo.wait(PATIENCE) == 0
        finally:
            demo.kill()
    assert list(tmp_path.iterdir()) == []
