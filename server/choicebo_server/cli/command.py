"""What all subcommands share: help that leads with the common options, and a variable for each."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import wraps
from typing import Any

import click

Run = Callable[..., None]
Decorator = Callable[[Run], Run]

# The heading, in the help, of the options that say where and how a command answers.
FOR_PROGRAMS = "For programs and servers"


class _Option(click.Option):
    def __init__(self, *args: Any, heading: str, **settings: Any) -> None:
        super().__init__(*args, **settings)
        self.heading = heading


def rare_option(*flags: str, heading: str = "Less often", **settings: Any) -> Decorator:
    """An option that the help lists under `heading`, after those that are commonly needed."""
    return click.option(*flags, cls=_Option, heading=heading, **settings)


json_option = rare_option(
    "--json", "as_json", heading=FOR_PROGRAMS, is_flag=True, help="Print one JSON object."
)


def bundled(name: str, make: Callable[..., Any], options: Mapping[str, Decorator]) -> Decorator:
    """Adds `options`, and passes what `make` makes of their values as the one argument `name`."""

    def decorate(command: Run) -> Run:
        @wraps(command)
        def run(**arguments: Any) -> None:
            made = make(**{key: arguments.pop(key) for key in options})
            command(**{name: made}, **arguments)

        decorated: Run = run
        for option in reversed([*options.values()]):
            decorated = option(decorated)
        return decorated

    return decorate


class _Command(click.Command):
    def __init__(self, *args: Any, **settings: Any) -> None:
        super().__init__(*args, **settings)
        for option in self.params:
            if isinstance(option, click.Option):
                flag = max(option.opts, key=len).lstrip("-")
                option.envvar = f"CHOICEBO_{flag.replace('-', '_').upper()}"

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections: dict[str, list[tuple[str, str]]] = defaultdict(list, Options=[])
        for option in self.get_params(ctx):
            if isinstance(option, click.Option) and (record := option.get_help_record(ctx)):
                sections[getattr(option, "heading", "Options")].append(record)
        for heading in sorted(sections, key=lambda heading: heading == FOR_PROGRAMS):
            with formatter.section(heading):
                formatter.write_dl(sections[heading])


def command(run: Run) -> click.Command:
    """The subcommand that is named after `run`. CHOICEBO_SOME_OPTION stands for --some-option."""
    return click.command(run.__name__.rstrip("_"), cls=_Command)(run)
