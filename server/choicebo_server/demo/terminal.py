"""What the demo prints."""

import time
from collections.abc import Iterable, Sequence

import numpy as np
from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TimeElapsedColumn
from rich.table import Table

import choicebo
from choicebo_server.demo import truth
from choicebo_server.demo.moulding import PARAMETERS, scores
from choicebo_server.demo.server import temporary_server
from choicebo_server.demo.tuning import Round, tune

# Prose wraps here even on a wide terminal.
MAX_WIDTH = 88
BAR_WIDTH = 30
# A line of progress stays on the screen after every so many parts.
PARTS_PER_LINE = 5


def run_demo(*, parts: int, seed: int) -> None:
    started = time.monotonic()
    console = Console(highlight=False)
    console.width = min(console.width, MAX_WIDTH)
    rng = np.random.default_rng(seed)

    console.print("Tuning a simulated injection-moulding machine", style="bold")
    console.print(
        "A simulated judge sees a few parts at a time, and picks those that no other beats in both "
        "surface and shape. The server hears only these choices, never a score."
    )
    with temporary_server(workers=1) as server, choicebo.connect(server.address) as client:
        console.print(f"\nServing gRPC on {server.address}, with a temporary store.\n")
        study = client.create_study("moulding", PARAMETERS, seed=seed)
        last = _follow(console, tune(study, parts, rng), parts)
        recommended = study.recommend()

    console.print("\nRecommended settings", style="bold")
    console.print(_settings_table(recommended))
    console.print(
        "\nChance is the model's belief that no other part beats this one. The rest is known only "
        "to the simulation: scores out of 100, and the points by which the best recipe beats both.",
        style="dim",
    )

    best = scores([each.candidate.settings for each in recommended])
    shares = {
        f"choicebo, {len(best)} recommended of {len(last.parts)} parts": truth.coverage(best),
        f"space-filling design, all {len(last.parts)} parts": truth.space_filling_coverage(
            len(last.parts), rng
        ),
    }
    console.print("\nShare of the true front reached, by hypervolume", style="bold")
    console.print(_bars(shares, "█" if console.encoding.startswith("utf") else "#"))
    console.print(
        f"\nThe design's figure is the median of {truth.DESIGNS} designs. "
        f"The demo took {time.monotonic() - started:.0f} s.",
        style="dim",
    )
    console.print("Next, be the judge with `choicebo demo --web`, or start with `choicebo init`.")


def _follow(console: Console, rounds: Iterable[Round], parts: int) -> Round:
    columns = (SpinnerColumn("line"), "{task.description}", BarColumn(), TimeElapsedColumn())
    hidden = not console.is_terminal
    with Progress(*columns, console=console, transient=True, disable=hidden) as progress:
        task = progress.add_task("part 1", total=parts)
        for last in rounds:
            made = len(last.parts)
            progress.update(task, completed=made, description=f"part {made} of {parts}")
            if made % PARTS_PER_LINE == 0 or made >= parts:
                share = truth.coverage(scores([part.settings for part in last.parts]))
                console.print(
                    f"{made:>4} parts {last.choices:>4} choices {share:>5.0%} of the true front"
                )
    return last


def _settings_table(recommended: Sequence[choicebo.Recommendation]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 1, 0, 0), pad_edge=False)
    units = [f"{parameter.name}\n{parameter.unit}" for parameter in PARAMETERS]
    for heading in (
        "part",
        *units,
        "chance",
        "true\nsurface",
        "true\nshape",
        "short of\nthe front",
    ):
        table.add_column(heading, justify="right")
    true_scores = scores([each.candidate.settings for each in recommended])
    rows = zip(recommended, true_scores, truth.shortfall(true_scores), strict=True)
    for best, (surface, shape), shortfall in sorted(rows, key=lambda row: -row[1][0]):
        table.add_row(
            best.candidate.label,
            *(f"{best.candidate.settings[parameter.name]:g}" for parameter in PARAMETERS),
            f"{best.probability:.0%}",
            *(f"{points:.1f}" for points in (surface, shape, shortfall)),
        )
    return table


def _bars(shares: dict[str, float], block: str) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column()
    table.add_column(justify="right")
    table.add_column(no_wrap=True, overflow="crop")
    for (name, share), colour in zip(shares.items(), ("green", "default"), strict=True):
        table.add_row(name, f"{share:.0%}", f"[{colour}]{block * round(share * BAR_WIDTH)}")
    return table
