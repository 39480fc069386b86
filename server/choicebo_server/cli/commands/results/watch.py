"""`choicebo watch`: whether production of today's recipe has drifted, and what to run now."""

from collections.abc import Sequence

import click

from choicebo.v1 import service_pb2 as api
from choicebo.v1.insight_pb2 import ControlChart, Watch
from choicebo_server.cli.commands.parts import context_of, context_option
from choicebo_server.cli.failures import Exit
from choicebo_server.cli.lookup import Lookup, study_command
from choicebo_server.cli.next_step import show_next
from choicebo_server.cli.output import show_json, show_prose, show_table, title, working
from choicebo_server.formats.wording import places_for, value_of, with_unit


@study_command
@context_option
def watch(study: Lookup, context: Sequence[str], as_json: bool) -> None:
    """Say whether production has drifted, and which settings to run now.

    Production is the parts of today's recipe. Record each with 'choicebo add --production', and
    a judge's view of it with 'choicebo mark'. The exit status is 0 while the line is steady. It is
    8 from a drift until 'choicebo reference' adopts a corrected part.
    """
    request = api.WatchRequest(study=study.name, context=context_of(study.definition, context))
    with working("Checking production"):
        reply = study.call("Watch", request)
    if as_json:
        show_json(reply)
    else:
        _show(study, reply.watch)
    if reply.watch.drifted:
        click.get_current_context().exit(Exit.DRIFTED)


def _show(study: Lookup, seen: Watch) -> None:
    show_prose(seen.advice.text)
    if charts := [chart for chart in seen.charts if chart.points]:
        click.echo()
        rows = (
            [
                chart.name,
                f"{chart.points[-1].value:.6g}",
                _centre(chart),
                f"{chart.scatter:.2g}" if chart.scatter else "",
                f"{min(chart.points[-1].evidence, 1):.0%}",
            ]
            for chart in charts
        )
        show_table(["watched", "newest part", "when steady", "scatter", "evidence"], rows)
        show_prose(
            "Scatter is one standard deviation. Evidence of a drift raises the alarm at 100%."
        )

    parameters, today = study.definition.parameters, study.today().settings
    moved = [p for p in parameters if value_of(p, seen.settings) != value_of(p, today)]
    if corrected := [p for p in moved if not p.context]:
        title("The corrected settings")
        changes = (
            [with_unit(p.name, p.unit), value_of(p, seen.settings), value_of(p, today)]
            for p in corrected
        )
        show_table(["setting", "run now", "today's"], changes)
    values = [
        f"{p.name}={value_of(p, seen.settings)}" for p in parameters if p.context or p in moved
    ]
    readings = [f"{gauge.name}=..." for gauge in study.definition.objectives if not gauge.formula]
    show_next("add", study.name, "--production", *values, *readings, lead="For the next part")


def _centre(chart: ControlChart) -> str:
    """To the digits that the scatter is given in."""
    if not chart.scatter:
        return "not yet known"
    return f"{chart.centre:z.{max(places_for(chart.scatter, 2), 0)}f}"
