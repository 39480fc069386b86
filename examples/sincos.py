"""Learn the hidden utilities cos 2x and −sin 2x from choices alone, and find that there are two.

This is the example of Azzimonti, Benavoli and Piga's talk "Gaussian Processes for choice data".
"""

from pathlib import Path

import click
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from choicebo_engine import Candidate, Choice, Float, Options, Space, Study, predict
from choicebo_engine.evidence import weigh

LIMIT = 4.5
PARTS = 200
CHOICES = 150
SET_SIZES = (3, 5)
NAMES = ("cos 2x", "−sin 2x")


def utilities(x: NDArray[np.float64]) -> NDArray[np.float64]:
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


def draw(study: Study, panels: list[Axes], seed: int) -> None:
    """Choices fix neither a utility's place in the list nor its scale, so the truth is matched."""
    x = np.linspace(-LIMIT, LIMIT, 200)
    predictions = predict(study, [[{"x": value}] for value in x.tolist()], seed=seed)
    learnt = np.array([[(u.mean, u.low, u.high) for u in p.utilities[0]] for p in predictions])
    for name, truth, panel in zip(NAMES, utilities(x).T, panels, strict=True):
        mean, low, high = learnt[:, np.argmax(truth @ learnt[..., 0])].T
        panel.fill_between(x, low, high, alpha=0.25, linewidth=0, label="95% band")
        panel.plot(x, mean, label="learnt")
        panel.plot(x, np.polyval(np.polyfit(truth, mean, 1), truth), "k--", label="true, rescaled")
        panel.set_title(f"{name}, from sets of {study.options.set_size}")


@click.command(help=__doc__)
@click.option("--plot", type=click.Path(dir_okay=False, path_type=Path), default="sincos.png")
@click.option("--seed", type=click.IntRange(0), default=0)
def main(plot: Path, seed: int) -> None:
    figure = Figure(figsize=(11, 6), layout="constrained")
    rows = figure.subplots(len(SET_SIZES), len(NAMES), sharex=True, sharey=True, squeeze=False)
    click.echo("| set size | utilities | ELBO | PSIS-LOO | choices with a high Pareto k |")
    click.echo("| --- | --- | --- | --- | --- |")
    for set_size, panels in zip(SET_SIZES, rows, strict=True):
        study = simulate(set_size, seed)
        draw(study, list(panels), seed)
        for e in weigh(study, counts=range(1, 5), seed=seed):
            click.echo(
                f"| {set_size} | {e.utilities} | {e.elbo:.0f} "
                f"| {e.psis_loo:.0f} ± {e.psis_loo_error:.0f} | {e.high_pareto_k_share:.0%} |"
            )
    labelled = rows[0, 0].get_legend_handles_labels()
    figure.legend(*labelled, loc="outside upper center", ncols=3, frameon=False)
    figure.supxlabel("x")
    figure.savefig(plot, dpi=90)


if __name__ == "__main__":
    main()
