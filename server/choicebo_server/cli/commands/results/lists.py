"""Commands that show what a study holds."""

from collections.abc import Sequence

import click

import choicebo
from choicebo.v1.candidate_pb2 import CANDIDATE_STATUS_PENDING, Candidate
from choicebo.v1.choice_pb2 import Choice
from choicebo_server.cli.commands.parts import show_work
from choicebo_server.cli.connection import connected
from choicebo_server.cli.lookup import Lookup, acceptance, score_of, short_id
from choicebo_server.cli.output import (
    json_option,
    say,
    shortened,
    show_json,
    show_parts,
    show_table,
    title,
)
from choicebo_server.formats.sheets.columns import (
    CANDIDATE_STATUSES,
    CANDIDATE_WORDS,
    CHOICE_STATUSES,
    CHOICE_WORDS,
)
from choicebo_server.formats.wording import Term, constraints, counted, override, purpose, terms
from choicebo_server.log.state import UNNAMED_BATCH
from choicebo_server.rules import levels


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
    answers = counts.choices + counts.marks
    size = f"{counted(counts.candidates, 'part')}{failed}, {counted(answers, 'answer')}"
    title(f"{study}: {size}{', paused' if definition.paused else ''}", first=True)
    if definition.note:
        say(definition.note)
    click.echo()
    show_table(Term._fields, terms(definition))
    for trait in definition.traits:
        say(f"Trait: {trait.name} ({levels.outline(trait)})")
    for constraint in constraints(definition):
        say(f"Constraint: {constraint}")
    say(f"Aim: {purpose(definition)}")
    if definition.learn_from:
        say(f"Learns from: {', '.join(definition.learn_from)}")
    if definition.reference_id:
        say(f"Reference: part {lookup.labels([definition.reference_id])}")
    click.echo()
    show_work(definition, pending, waiting)
    if not pending and not waiting:
        say(f"No work is open. Next: choicebo {'resume' if definition.paused else 'ask'} {study}")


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
        role=[_role(lookup, part) for part in parts],
        batch=["" if UNNAMED_BATCH.fullmatch(part.batch) else part.batch for part in parts],
        proposed=[override(lookup.definition, part) for part in parts],
        imported_as=[shortened(part.source_id) for part in parts],
        photo=["yes" if part.photo_id else "" for part in parts],
        note=[shortened(part.note) for part in parts],
    )


def _role(lookup: Lookup, part: Candidate) -> str:
    if part.id == lookup.definition.reference_id:
        return "reference"
    return "confirmation" if part.role else ""


@click.command()
@click.argument("study")
@click.option(
    "--only", type=click.Choice(CHOICE_STATUSES, case_sensitive=False), help="One status only."
)
@json_option
@connected
def choices(client: choicebo.Client, study: str, only: str | None, as_json: bool) -> None:
    """List a study's choices and rankings, with skips and retracted ones."""
    lookup = Lookup(client, study)
    found = lookup.choices(status=CHOICE_STATUSES[only] if only else None)
    if as_json:
        return show_json({"choices": found})
    if not found:
        return say(f"{study} has no {only or ''} choices.")
    return show_choices(lookup, found, "status", [CHOICE_WORDS[c.status] for c in found])


@click.command()
@click.argument("study")
@click.option(
    "--only",
    type=click.Choice(["active", "retracted"], case_sensitive=False),
    help="One status only.",
)
@json_option
@connected
def marks(client: choicebo.Client, study: str, only: str | None, as_json: bool) -> None:
    """List a study's marks, with retracted ones."""
    lookup = Lookup(client, study)
    found = lookup.marks(status=CHOICE_STATUSES[only] if only else None)
    if as_json:
        return show_json({"marks": found})
    if not found:
        return say(f"{study} has no {only or ''} marks.")
    rows = (
        [
            short_id(mark),
            lookup.labels([mark.candidate_id]),
            acceptance(mark),
            score_of(mark),
            ", ".join(levels.described(lookup.definition, mark.remarks)),
            mark.judge,
            CHOICE_WORDS[mark.status],
            shortened(mark.note),
        ]
        for mark in found
    )
    return show_table(
        ["mark", "part", "verdict", "score", "remarks", "judge", "status", "note"], rows
    )


def show_choices(
    lookup: Lookup, found: Sequence[Choice], heading: str, remarks: Sequence[str]
) -> None:
    rows = (
        [
            short_id(choice),
            lookup.labels(choice.shown_ids),
            "" if choice.ranked else lookup.labels(choice.chosen_ids),
            lookup.ranking(choice),
            choice.judge,
            remark,
            shortened(choice.note),
        ]
        for choice, remark in zip(found, remarks, strict=True)
    )
    show_table(["choice", "shown", "chosen", "ranked", "judge", heading, "note"], rows)
