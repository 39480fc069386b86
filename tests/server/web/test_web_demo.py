import io
import os
import re
import subprocess
from dataclasses import fields, replace

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from choicebo_server.demo.drawn_parts import TODAY, Flaws, draw, flaws_of
from choicebo_server.demo.web import Controller, create_study
from tests.support.browser import Bench
from tests.support.covers import VISIBLE, flaws, judge_covers
from tests.support.dashboard import ranked_study, run_blind_test
from tests.support.server import CHOICEBO, PATIENCE

FLAWLESS = Flaws(0, 0, 0, 0, 0)


@pytest.mark.parametrize("flaw", [field.name for field in fields(Flaws)])
def test_every_flaw_shows_and_shows_more_as_it_grows(flaw):
    def picture(size):
        image = draw(replace(FLAWLESS, **{flaw: size}), seed=0)
        return np.asarray(Image.open(io.BytesIO(image)), float)

    none, slight, bad = map(picture, (0, 0.3, 0.9))
    assert 0.1 < abs(slight - none).mean() < abs(bad - none).mean()


def test_todays_cover_has_visible_flaws_and_some_recipe_has_none():
    assert sum(flaw > 3 * VISIBLE for flaw in flaws(TODAY)) == 3
    assert flaws_of({"melt_temp": 216, "hold_pressure": 660, "mould_temp": 69}) == FLAWLESS


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 2])
def test_forty_answers_of_a_simulated_judge_confirm_a_flawless_cover(client, name, seed):
    study = create_study(client, name, seed)
    assert judge_covers(study, 40, seed)
    end = study.conclude()
    assert (end.status, study.info().paused) == ("confirmed", True)
    assert max(flaws(end.settings)) < VISIBLE


@pytest.mark.browser
def test_the_judge_is_told_when_the_work_is_done(visit, client, name):
    study = ranked_study(client, name)
    run_blind_test(study, *[True] * 8)
    assert Controller(study).step()
    page = visit(f"/studies/{name}/judge")
    expect(page.get_by_role("heading")).to_have_accessible_name("The work is done")
    page.get_by_role("link", name="See the verdict").click()
    expect(page.locator("#verdict .confirmed")).to_be_visible()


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
            for done in range(4):
                bench.settle()
                expect(bench.page.locator(".card img:visible")).to_have_count(bench.cards.count())
                bench.answer(0)
                bench.expect_done(done + 1)
            bench.page.goto(link.removesuffix("/judge"))
            expect(bench.page.locator("#verdict img").first).to_be_visible()
            demo.terminate()  # not SIGINT, which a run in the background ignores
            assert demo.wait(PATIENCE) == 0
        finally:
            demo.kill()
    assert list(tmp_path.iterdir()) == []
