"""Commands that show what a study holds."""

from collections.abc import Sequence

import click

import choicebo
from choicebo.v1.candidate_pb2 import CANDIDATE_STATUS_PENDING
from choicebo.v1.choice_pb2 import Choice
from choicebo.v1.study_pb2 import GOAL_MAXIMIZE, LinearConstraint, Objective, Parameter
from choicebo_server.cli.connection import connected
from choicebo_server.cli.lookup import Lookup, short_id
from choicebo_server.cli.output import (
    counted,
    json_option,
    say,
    shortened,
    show_json,
    show_parts,
    show_table,
    title,
)
from choicebo_server.cli.parts import show_work
from choicebo_server.sheets.columns import (
    CANDIDATE_STATUSES,
    CANDIDATE_WORDS,
    CHOICE_STATUSES,
    CHOICE_WORDS,
)
from choicebo_server.sheets.numbers import format_number


@click.command()
@click.argument("study")
@json_option
@connected
def status(client: choicebo.Client, study: str, as_json: bool) -> None:
    """Show a study, and the work that is still open."""
    lookup = Lookup(client, study)
    definition, counts = lookup.definition, lookup.definition.counts
    pending = lookup.candidates(status=CANDIDATE_STATUS_PENDING)
    waiting = lookup.open_comparisons()
    if as_json:
        show_json({"study": definition, "pending_candidates": pending, "open_comparisons": waiting})
        return
    failed = f" ({counts.failed_candidates} failed)" if counts.failed_candidates else ""
    size = f"{counted(counts.candidates, 'part')}{failed}, {counted(counts.choices, 'choice')}"
    title(f"{study}: {size}{', paused' if definition.paused else ''}", first=True)
    if definition.note:
        say(definition.note)
    click.echo()
    rows = [
        [p.name, "context" if p.context else "setting", _range(p), p.unit]
        for p in definition.parameters
    ]
    rows += [[o.name, "gauge", _aim(o), o.unit] for o in definition.objectives]
    show_table(["name", "kind", "values", "unit"], rows)
    for constraint in definition.constraints:
        say(f"Constraint: {_weighted_sum(constraint)} {' and '.join(_limits(constraint))}")
    click.echo()
    show_work(definition, pending, waiting)
    if not pending and not waiting:
        say(f"No work is open. Next: choicebo {'resume' if definition.paused else 'ask'} {study}")


def _range(parameter: Parameter) -> str:
    if parameter.HasField("categories"):
        return ", ".join(parameter.categories.values)
    whole = parameter.HasField("int_range")
    bounds = parameter.int_range if whole else parameter.float_range
    text = f"{format_number(bounds.low)} to {format_number(bounds.high)}"
    if whole or bounds.step:
        text += f" in steps of {format_number(bounds.step or 1)}"
    return f"{text}, log scale" if bounds.log else text


def _aim(objective: Objective) -> str:
    goal = ["maximize" if objective.goal == GOAL_MAXIMIZE else "minimize"] if objective.goal else []
    return ", ".join(goal + _limits(objective))


def _limits(limited: LinearConstraint | Objective) -> list[str]:
    return [
        f"{field.name.replace('_', ' ')} {format_number(value)}"
        for field, value in limited.ListFields()
        if field.name in ("at_least", "at_most", "equals")
    ]


def _weighted_sum(constraint: LinearConstraint) -> str:
    text = ""
    for name, weight in sorted(constraint.coefficients.items(), key=lambda term: term[::-1]):
        factor = "" if abs(weight) == 1 else f"{format_number(abs(weight))} × "
        text += f" {'-' if weight < 0 else '+'} {factor}{name}"
    return text.removeprefix(" +").strip()


@click.command()
@click.argument("study")
@click.option(
    "--only", type=click.Choice(CANDIDATE_STATUSES, case_sensitive=False), help="One status only."
)
@json_option
@connected
def candidates(client: choicebo.Client, study: str, only: str | None, as_json: bool) -> None:
    """List a study's parts."""
    lookup = Lookup(client, study)
    parts = lookup.candidates(status=CANDIDATE_STATUSES[only] if only else None)
    if as_json:
        return show_json({"candidates": parts})
    if not parts:
        return say(f"{study} has no {only or ''} parts.")
    return show_parts(
        lookup.definition,
        parts,
        status=[CANDIDATE_WORDS[part.status] for part in parts],
        imported_as=[shortened(part.source_id) for part in parts],
        photo=["yes" if part.photo_id else "" for part in parts],
        note=[shortened(part.note) for part in parts],
    )


@click.command()
@click.argument("study")
@click.option(
    "--only", type=click.Choice(CHOICE_STATUSES, case_sensitive=False), help="One status only."
)
@json_option
@connected
def choices(client: choicebo.Client, study: str, only: str | None, as_json: bool) -> None:
    """List a study's choices, with skips and retracted ones."""
    lookup = Lookup(client, study)
    found = lookup.choices(status=CHOICE_STATUSES[only] if only else None)
    if as_json:
        return show_json({"choices": found})
    if not found:
        return say(f"{study} has no {only or ''} choices.")
    return show_choices(lookup, found, "status", [CHOICE_WORDS[c.status] for c in found])


def show_choices(
    lookup: Lookup, found: Sequence[Choice], heading: str, remarks: Sequence[str]
) -> None:
    rows = (
        [
            short_id(choice),
            lookup.labels(choice.shown_ids),
            lookup.labels(choice.chosen_ids),
            choice.judge,
            remark,
            shortened(choice.note),
        ]
        for choice, remark in zip(found, remarks, strict=True)
    )
    show_table(["choice", "shown", "chosen", "judge", heading, "note"], rows)
