import numpy as np
import pytest
import torch

import choicebo_engine as engine
from choicebo_engine import Options, Study
from choicebo_engine.goals.hypervolume import Front, Hypervolume
from tests.support.studies import box, run, two_hills


def test_random_scalarisation_measures_the_hypervolume_gained():
    front = Front(
        torch.tensor([[[3.0], [1.0]], [[1.0], [3.0]]]), torch.ones(2, 1, dtype=torch.bool)
    )
    volume = Hypervolume.of(front, torch.Generator().manual_seed(0))
    x, y = volume.reference.flatten().tolist()
    gain = volume.log_gain(torch.full((2, 1, 1), 2.0), torch.ones(1, 1)).exp()
    assert float(gain) == pytest.approx(1 / ((3 - x) * (3 - y) - 4), rel=0.05)


def distance_to_the_front(acquisition):
    """The mean distance from the true front's points to the nearest recommended part."""
    options = Options(utilities=2, acquisition=acquisition)
    study, checkpoint = run(Study(box(2), options=options), two_hills, 22)
    best = engine.recommend(study, seed=0, checkpoint=checkpoint)
    assert [r.probability for r in best] == sorted((r.probability for r in best), reverse=True)
    front = np.stack([np.linspace(0.3, 0.7, 41), np.full(41, 0.4)], 1)
    parts = study.points()[[r.candidate for r in best]]
    return np.linalg.norm(front[:, None] - parts, axis=-1).min(1).mean()


@pytest.mark.parametrize("acquisition", ["ehvi", "thompson"])
def test_the_hypervolume_acquisitions_cover_the_whole_front(acquisition):
    assert distance_to_the_front(acquisition) < 0.03


def test_choice_ucb_comes_near_the_front_but_stalls_before_it_is_covered():
    assert 0.03 < distance_to_the_front("ucb") < 0.15
