"""`choicebo demo`."""

import signal

import click

from choicebo_server.cli.command import command

# What a plant can spare for one recipe.
DEFAULT_PARTS = 25


@command
@click.option("--web", is_flag=True, help="Be the judge yourself, in a browser.")
@click.option(
    "--http",
    default="127.0.0.1:0",
    metavar="HOST:PORT",
    help="With --web, where to serve the pages. By default a free port on loopback.",
)
@click.option(
    "--parts",
    type=click.IntRange(5, 200),
    default=DEFAULT_PARTS,
    show_default=True,
    help="The most parts of the search. The blind test's come on top.",
)
@click.option(
    "--seed",
    type=click.IntRange(0, 2**32 - 1),
    default=0,
    show_default=True,
    help="Seeds the simulated study and its judge.",
)
def demo(web: bool, http: str, parts: int, seed: int) -> None:
    """Tune a simulated injection-moulding process.

    Starts a server with a temporary store and runs a whole study against it over gRPC, with a
    simulated judge: from today's flawed recipe to a confirmed one with its window. Nothing is left
    on disk.
    """
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the store is deleted
    if web:
        from choicebo_server.demo.web import run_web_demo

        run_web_demo(http)
    else:
        from choicebo_server.cli.output import show_verdict
        from choicebo_server.demo.terminal import run_demo

        run_demo(parts=parts, seed=seed, show_verdict=show_verdict)
