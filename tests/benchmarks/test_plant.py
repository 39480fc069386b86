import numpy as np
import pytest

from benchmarks.cells import Cell
from benchmarks.plant import honesty
from benchmarks.plant.simulation import NOISES, Plant, tuned, with_binding_limit
from benchmarks.recipe.process import columns
from benchmarks.recipe.processes import PLATING
from benchmarks.remarks.judge import with_directions
from benchmarks.remarks.traits import TRAITS


@pytest.mark.parametrize("regret", [0, 0.2, 0.6])
def test_todays_recipe_has_the_regret_that_was_asked_for(regret):
    process = tuned(PLATING, regret, seed=0)
    assert PLATING.regret(process.today) == pytest.approx(regret, abs=0.01)


def test_the_true_share_and_the_true_scrap_are_what_the_plant_gives():
    process = with_binding_limit(tuned(PLATING, 0.2, seed=0), seed=0)
    [best] = process.space.decode(process.summit[None])
    plant = Plant(process, NOISES["scatter"], seed=0)
    plant.make([best, process.today] * 400)
    plant.answer((k, k + 1) for k in range(1, 800, 2))
    won = np.mean([answer.chosen[0] % 2 for answer in plant.study.choices])
    [share] = plant.judge.share_won(process, columns([best]), columns([process.today]))
    assert won == pytest.approx(share, abs=0.05)
    [(limit, _)] = process.gauges
    readings = [part.measurements[limit.name] for part in plant.study.candidates[1::2]]
    broken = np.mean([not limit.allows(reading) for reading in readings])
    assert broken == pytest.approx(plant.scrap(columns([best]))[0], abs=0.05)


def test_true_directions_are_those_of_a_traits_formula():
    shine, burning = (named.trait for named in with_directions(PLATING, TRAITS["Plating"], 0))
    assert (shine.rises_with, shine.falls_with) == (("brightener",), ("current",))
    assert "current" in burning.rises_with


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
def test_the_peer_asks_as_many_questions_as_choicebo_and_keeps_to_a_mixture():
    ours = honesty.measure(Cell("Biscuit", "days-60", 100), stages=[9])
    theirs = honesty.measure(Cell("Biscuit", "days-60-pairwise", 100), ours, stages=[9])["9"]
    assert theirs["questions"] == ours["9"]["questions"]
    assert max(theirs["regret"], theirs["made"]) < 1
