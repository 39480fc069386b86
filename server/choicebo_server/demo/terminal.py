"""What the demo prints."""

import time
from collections.abc import Callable

import numpy as np
from rich.console import Console
from rich.table import Table

import choicebo
from choicebo.v1 import service_pb2 as api
from choicebo_server.demo import truth
from choicebo_server.demo.moulding import PARAMETERS, TODAYS_RECIPE, TRAITS, Shop
from choicebo_server.demo.server import temporary_server
from choicebo_server.demo.tuning import Controller
from choicebo_server.formats.verdict import Verdict, verdict
from choicebo_server.formats.wording import chance

STUDY = "moulding"
# Prose wraps here even on a wide terminal.
MAX_WIDTH = 88
BAR_WIDTH = 30


def run_demo(*, parts: int, seed: int, show_verdict: Callable[[Verdict], None]) -> None:
    started = time.monotonic()
    console = Console(highlight=False)
    console.width = min(console.width, MAX_WIDTH)
    rng = np.random.default_rng(seed)

    console.print("Tuning a simulated injection-moulding machine", style="bold")
    console.print(
        "Today's recipe leaves flow marks and sink marks. Parts scatter, and days differ. A "
        "simulated judge ranks a few parts at a time, says whether each will do, and remarks on "
        "four faults, not always rightly. The server hears only that, never a score."
    )
    with temporary_server(workers=1) as server, choicebo.connect(server.address) as client:
        console.print(f"\nServing gRPC on {server.address}, with a temporary store.\n")
        study = client.create_study(
            STUDY, PARAMETERS, traits=TRAITS, aim="one", budget=parts, seed=seed
        )
        with console.status("Making parts and judging them", spinner="line"):
            for end in Controller(study, Shop(rng)).run(parts):
                console.print(f"{end.parts:>4} parts {end.answers:>4} answers   {_stage(end)}")
        definition = client.call("GetStudy", api.GetStudyRequest(study=STUDY)).study
        conclusion = client.call("Conclude", api.ConcludeRequest(study=STUDY)).conclusion
        searched = sum(part.role is None for part in study.candidates())

    console.print()
    show_verdict(verdict(definition, conclusion))
    _show_truth(console, end, searched, rng)
    console.print(f"\nThe demo took {time.monotonic() - started:.0f} s.", style="dim")
    console.print("Next, be the judge with `choicebo demo --web`, or start with `choicebo init`.")


def _stage(end: choicebo.Conclusion) -> str:
    if tally := end.confirmation:
        return f"blind test: won {tally.wins}, tied {tally.ties}, lost {tally.losses}"
    advice = "confirm" if end.advice.confirm else "go on" if end.advice.go_on else "stop"
    return (
        f"true quality of the best so far: {truth.quality_of(end.settings):.0f}. Advice: {advice}"
    )


def _show_truth(
    console: Console, end: choicebo.Conclusion, searched: int, rng: np.random.Generator
) -> None:
    console.print("\nWhat only the simulation knows: the true quality, out of 100", style="bold")
    qualities = {
        "today's recipe": truth.quality_of(TODAYS_RECIPE),
        f"best of {searched} space-filling parts": truth.space_filling_quality(searched, rng),
        "this recipe": truth.quality_of(end.settings),
        "best possible": truth.best_quality(),
    }
    block = "█" if console.encoding.startswith("utf") else "#"
    table = Table.grid(padding=(0, 2))
    for name, points in qualities.items():
        bar = block * round(points / 100 * BAR_WIDTH)
        table.add_row(name, f"{points:4.1f}", bar, style="green" if name == "this recipe" else "")
    console.print(table)
    facts = [f"The space-filling figure is the median of {truth.DESIGNS} designs."]
    if not end.is_reference:
        share = chance(truth.beats_today(end.settings))
        facts.append(f"This recipe truly wins {share} of pairs against today's.")
    if end.window:
        recipes = truth.qualities_within(end.window).size
        good = round(recipes * truth.share_as_claimed(end))
        facts.append(f"Of the {recipes:,} recipes in its window, {good:,} are as good as claimed.")
    console.print("", " ".join(facts), sep="\n")
