"""Commands that show what a study holds."""

from collections.abc import Iterable, Sequence

import click

from choicebo.v1.candidate_pb2 import CANDIDATE_STATUS_PENDING, Candidate
from choicebo.v1.choice_pb2 import Choice
from choicebo_server.cli.command import Decorator
from choicebo_server.cli.commands.parts import show_work
from choicebo_server.cli.lookup import Lookup, acceptance, score_of, short_id, study_command
from choicebo_server.cli.next_step import show_open_work
from choicebo_server.cli.output import say, shortened, show_json, show_parts, show_table, title
from choicebo_server.formats.sheets.columns import (
    CANDIDATE_STATUSES,
    CANDIDATE_WORDS,
    CHOICE_STATUSES,
    CHOICE_WORDS,
)
from choicebo_server.formats.wording import (
    Term,
    constraints,
    counted,
    override,
    purpose,
    recipe,
    terms,
)
from choicebo_server.log.state import UNNAMED_BATCH
from choicebo_server.rules import levels


@study_command
def status(study: Lookup, as_json: bool) -> None:
    """Show a study, and the work that is still open."""
    definition, counts = study.definition, study.definition.counts
    pending = study.candidates(status=CANDIDATE_STATUS_PENDING)
    waiting = study.open_comparisons()
    if as_json:
        show_json({"study": definition, "pending_candidates": pending, "open_comparisons": waiting})
        return
    failed = f" ({counts.failed_candidates} failed)" if counts.failed_candidates else ""
    answers = counts.choices + counts.marks
    size = f"{counted(counts.candidates, 'part')}{failed}, {counted(answers, 'answer')}"
    title(f"{study.name}: {size}{', paused' if definition.paused else ''}", first=True)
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
        today = study.today()
        say(f"Today's recipe: part {today.label}, with {recipe(definition, today.settings)}")
    click.echo()
    show_work(definition, pending, waiting)
    for comparison in waiting:
        say(" ".join(comparison.labels))
    if not pending and not waiting:
        say("No work is open.")
    show_open_work(definition)


def _only(statuses: Iterable[str]) -> Decorator:
    words = click.Choice([*statuses], case_sensitive=False)
    return click.option("--only", type=words, help="One status only.")


@study_command
@_only(CANDIDATE_STATUSES)
def candidates(study: Lookup, only: str | None, as_json: bool) -> None:
    """List a study's parts."""
    parts = study.candidates(status=CANDIDATE_STATUSES[only] if only else None)
    if as_json:
        return show_json({"candidates": parts})
    if not parts:
        return say(f"{study.name} has no {only or ''} parts.")
    return show_parts(
        study.definition,
        parts,
        status=[CANDIDATE_WORDS[part.status] for part in parts],
        role=[_role(study, part) for part in parts],
        batch=["" if UNNAMED_BATCH.fullmatch(part.batch) else part.batch for part in parts],
        proposed=[override(study.definition, part) for part in parts],
        imported_as=[shortened(part.source_id) for part in parts],
        photo=["yes" if part.photo_id else "" for part in parts],
        note=[shortened(part.note) for part in parts],
    )


def _role(study: Lookup, part: Candidate) -> str:
    if part.id == study.definition.reference_id:
        return "today's"
    return "blind test" if part.role else ""


@study_command
@_only(CHOICE_STATUSES)
def choices(study: Lookup, only: str | None, as_json: bool) -> None:
    """List the answers to a study's comparisons, with skips and retracted ones."""
    found = study.choices(status=CHOICE_STATUSES[only] if only else None)
    if as_json:
        return show_json({"choices": found})
    if not found:
        return say(f"{study.name} has no {only or ''} answers to comparisons.")
    return show_choices(study, found, "status", [CHOICE_WORDS[c.status] for c in found])


@study_command
@_only(["active", "retracted"])
def marks(study: Lookup, only: str | None, as_json: bool) -> None:
    """List a study's marks, with retracted ones."""
    found = study.marks(status=CHOICE_STATUSES[only] if only else None)
    if as_json:
        return show_json({"marks": found})
    if not found:
        return say(f"{study.name} has no {only or ''} marks.")
    rows = (
        [
            short_id(mark),
            study.labels([mark.candidate_id]),
            acceptance(mark),
            score_of(mark),
            ", ".join(levels.described(study.definition, mark.remarks)),
            mark.judge,
            CHOICE_WORDS[mark.status],
            shortened(mark.note),
        ]
        for mark in found
    )
    return show_table(["id", "part", "mark", "score", "remarks", "judge", "status", "note"], rows)


def show_choices(
    study: Lookup, found: Sequence[Choice], heading: str, remarks: Sequence[str]
) -> None:
    rows = (
        [
            short_id(choice),
            study.labels(choice.shown_ids),
            "" if choice.ranked else study.labels(choice.chosen_ids),
            study.ranking(choice),
            choice.judge,
            remark,
            shortened(choice.note),
        ]
        for choice, remark in zip(found, remarks, strict=True)
    )
    show_table(["id", "shown", "chosen", "ranked", "judge", heading, "note"], rows)
