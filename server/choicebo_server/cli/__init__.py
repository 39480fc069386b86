"""The `choicebo` command.

This module imports nothing but click, so that `choicebo --help` is quick. A subcommand's module is
imported when that command runs.
"""

import io
import os
import sys
from difflib import get_close_matches
from importlib import import_module
from keyword import iskeyword
from typing import Any

import click

# For each command: the module under `commands` that defines it, and its line in the help.
SECTIONS = {
    "A first study, in this order": {
        "init": ("init", "Draft a study file from your sheet of old runs."),
        "create": ("create", "Start the study from that file."),
        "ask": ("parts", "Get the settings of the next parts to make."),
        "judge": ("judge", "Rank the parts, and learn whether to ask for more."),
        "conclude": ("results.insight", "Read the verdict: the recipe to run, and the evidence."),
    },
    "Record parts and answers": {
        "report": ("report", "Give a part's readings, or say that its run failed."),
        "add": ("parts", "Add a part that was not asked for."),
        "mark": ("answers", "Pass, fail, score or remark on a part."),
        "tell": ("answers", "Record an answer that was given elsewhere."),
        "retract": ("answers", "Take an answer back."),
        "attach": ("parts", "Give a part a photo."),
        "import": ("transfer", "Add runs and answers from sheets."),
    },
    "Look closer": {
        "status": ("results.lists", "Show a study and its open work."),
        "diagnose": ("results.diagnose", "Show what was learnt, and what looks wrong."),
        "recommend": ("results.insight", "List the best parts so far."),
        "predict": ("results.insight", "Forecast recipes of your own."),
        "candidates": ("results.lists", "List the parts."),
        "choices": ("results.lists", "List the answers to comparisons."),
        "marks": ("results.lists", "List the marks."),
        "html": ("transfer", "Write the verdict and its plots as one HTML page."),
        "export": ("transfer", "Write a study as CSV files."),
        "fit": ("fit", "Find the best parts in sheets, with no study."),
    },
    "Run a line": {
        "reference": ("studies", "Make a part's recipe today's recipe."),
        "watch": ("results.watch", "Check production for drift."),
        "bridge": ("bridge", "Connect a study to a PLC over OPC UA."),
    },
    "Change studies": {
        "update": ("create", "Apply an edited study file."),
        "catalogue": ("catalogue", "Allow only the recipes that a sheet lists."),
        "pause": ("studies", "Stop proposing parts."),
        "resume": ("studies", "Propose parts again."),
        "studies": ("studies", "List the studies."),
        "delete": ("studies", "Remove a study for good."),
    },
    "Run the server": {
        "serve": ("service.serve", "Serve programs and the browser's pages."),
        "demo": ("service.demo", "Run a whole study of a simulated process."),
        "token": ("service.token", "Make an access token."),
        "backup": ("service.backup", "Copy studies to a file or another store."),
        "restore": ("service.backup", "Copy them back."),
    },
}
MODULES = {name: module for each in SECTIONS.values() for name, (module, _) in each.items()}


class Commands(click.Group):
    def main(self, *args: Any, **options: Any) -> Any:
        # On Windows, click would match `--study "line2-*"` against file names, in spite of quotes.
        return super().main(*args, **{**options, "windows_expand_args": False})

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in MODULES:
            return None
        module = import_module(f"{__name__}.commands.{MODULES[cmd_name]}")
        found: click.Command = getattr(module, f"{cmd_name}_" if iskeyword(cmd_name) else cmd_name)
        return found

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        if args[0] not in MODULES and (close := get_close_matches(args[0], MODULES, n=1)):
            raise click.UsageError(f"No such command {args[0]!r}: did you mean {close[0]}?")
        return super().resolve_command(ctx, args)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, MODULES))
        for title, commands in SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(n.ljust(width), line) for n, (_, line) in commands.items()])
        click.Command.format_options(self, ctx, formatter)

    def invoke(self, ctx: click.Context) -> Any:
        from choicebo_server.cli.failures import explained
        from choicebo_server.compute.worker_process import ONE_THREAD

        # Set before numpy is imported, as in a worker, so that a local fit gives a server's result.
        os.environ.update(ONE_THREAD)
        with explained():
            return super().invoke(ctx)


@click.group(
    "choicebo",
    cls=Commands,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="choicebo", message="%(prog)s %(version)s")
def main() -> None:
    """Find a better recipe for a process whose quality only people can judge.

    Start with 'choicebo init --from runs.xlsx'. Each command then names the next.
    """
    # An encoding error would hide the result of a write that succeeded, or end a judging session,
    # so characters that the terminal cannot handle are replaced.
    for stream in sys.stdin, sys.stdout:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
