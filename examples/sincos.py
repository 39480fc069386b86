"""Learn the hidden utilities cos 2x and −sin 2x from choices alone, and find that there are two.

This is the example of Azzimonti, Benavoli and Piga's talk "Gaussian Processes for choice data".
"""

from pathlib import Path

import click
import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from choicebo_engine import Candidate, Choice, Float, Options, Space, Study, predict
from choicebo_engine.diagnostics.evidence import weigh

Array = NDArray[np.float64]

LIMIT = 4.5
GRID = np.linspace(-LIMIT, LIMIT, 200)
PARTS = 200
CHOICES = 150
SET_SIZES = (3, 5)
NAMES = ("cos 2x", "−sin 2x")
HEADER = """\
| set size | utilities | ELBO | PSIS-LOO | choices with a high Pareto k |
| --- | --- | --- | --- | --- |"""


def utilities(x: Array) -> Array:
    return np.stack([np.cos(2 * x), -np.sin(2 * x)], axis=-1)


def simulate(set_size: int, seed: int) -> Study:
    """A judge who never errs chooses, from random sets, the parts that nothing else shown beats."""
    rng = np.random.default_rng(seed)
    x = rng.uniform(-LIMIT, LIMIT, PARTS)
    choices = []
    for _ in range(CHOICES):
        shown = rng.choice(PARTS, set_size, replace=False)
        u = utilities(x[shown])
        beaten = (u[:, None] > u).all(-1).any(0)
        choices.append(Choice(tuple(shown.tolist()), tuple(shown[~beaten].tolist())))
    return Study(
        Space((Float("x", -LIMIT, LIMIT),)),
        tuple(Candidate({"x": value}) for value in x.tolist()),
        tuple(choices),
        Options(utilities=2, set_size=set_size, kernel="rbf"),
    )


def learn_curves(study: Study, seed: int) -> Array:
    """By point of `GRID` and utility: the mean, and the ends of its 95% band."""
    predictions = predict(study, [[{"x": x}] for x in GRID.tolist()], seed=seed)
    return np.array([[(u.mean, u.low, u.high) for u in p.utilities[0]] for p in predictions])


def weigh_counts(study: Study, seed: int) -> list[str]:
    """A row under `HEADER` for each number of utilities."""
    return [
        f"| {study.options.set_size} | {e.utilities} | {e.elbo:.0f} "
        f"| {e.psis_loo:.0f} ± {e.psis_loo_error:.0f} | {e.high_pareto_k_share:.0%} |"
        for e in weigh(study, counts=range(1, 5), seed=seed)
    ]


def draw(curves: dict[int, Array]) -> Figure:
    """Choices fix neither the utilities' order nor their scale, so the truth is matched to them."""
    figure = Figure(figsize=(11, 6), layout="constrained")
    rows = figure.subplots(len(SET_SIZES), len(NAMES), sharex=True, squeeze=False)
    truths = utilities(GRID).T
    for set_size, learnt in curves.items():
        _, order = linear_sum_assignment(truths @ learnt[..., 0], maximize=True)
        panels = rows[SET_SIZES.index(set_size)]
        for name, truth, match, panel in zip(NAMES, truths, order, panels, strict=True):
            mean, low, high = learnt[:, match].T
            rescaled = np.polyval(np.polyfit(truth, mean, 1), truth)
            panel.fill_between(GRID, low, high, alpha=0.25, linewidth=0, label="95% band")
            panel.plot(GRID, mean, label="learnt")
            panel.plot(GRID, rescaled, "k--", label="true, rescaled")
            panel.set_title(f"{name}, from sets of {set_size}")
    labelled = rows[0, 0].get_legend_handles_labels()
    figure.legend(*labelled, loc="outside upper center", ncols=3, frameon=False)
    figure.supxlabel("x")
    return figure


@click.command(help=__doc__)
@click.option("--plot", type=click.Path(dir_okay=False, path_type=Path), default="sincos.png")
@click.option("--seed", type=click.IntRange(0), default=0)
def main(plot: Path, seed: int) -> None:
    studies = {set_size: simulate(set_size, seed) for set_size in SET_SIZES}
    draw({size: learn_curves(study, seed) for size, study in studies.items()}).savefig(plot)
    click.echo(HEADER)
    for study in studies.values():
        click.echo("\n".join(weigh_counts(study, seed)))


if __name__ == "__main__":
    main()
