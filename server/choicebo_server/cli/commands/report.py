"""`choicebo report`: what became of a part."""

from collections.abc import Sequence

import click

from choicebo.v1 import service_pb2 as api
from choicebo.v1.candidate_pb2 import (
    CANDIDATE_STATUS_DISCARDED,
    CANDIDATE_STATUS_UNSPECIFIED,
    Report,
)
from choicebo_server.cli.assignments import assigned
from choicebo_server.cli.command import rare_option
from choicebo_server.cli.commands.parts import batch_option
from choicebo_server.cli.lookup import Lookup, split_labels, study_command
from choicebo_server.cli.next_step import show_open_work
from choicebo_server.cli.output import say, show_json
from choicebo_server.formats.sheets.columns import CANDIDATE_STATUSES, CANDIDATE_WORDS
from choicebo_server.formats.wording import counted, override, reading, recipe


@study_command
@click.argument("parts")
@click.argument("news", metavar="[STATUS] [NAME=VALUE]...", nargs=-1)
@rare_option("--note", help="Free text to keep with the part, in place of any earlier note.")
@batch_option
def report(
    study: Lookup,
    parts: str,
    news: Sequence[str],
    note: str | None,
    batch: str | None,
    as_json: bool,
) -> None:
    """Give a part's readings, or say what became of it.

    \b
      choicebo report housing 7 cycle_time=31.5
      choicebo report housing 8,9 failed

    PARTS is one part's number or several. NAME=VALUE is a gauge's reading, or a setting that was
    run in place of the proposed one. NAME=none removes a reading. STATUS is one of:

    \b
      made       the part exists
      failed     the settings are at fault, and the study learns to avoid them
      abandoned  a machine fault, from which the study learns nothing
      discarded  the part is gone, and the answers about it still count
      pending    it was not made after all

    For the whole study as a page to send to a colleague, use 'choicebo html'.
    """
    words = [word.lower() for word in news if "=" not in word]
    has_news = bool(news) or note is not None or batch is not None
    if fault := _misspoken(split_labels(parts), words, has_news):
        raise click.UsageError(fault)
    status = CANDIDATE_STATUSES[words[0]] if words else CANDIDATE_STATUS_UNSPECIFIED
    definition, pairs = study.definition, (pair for pair in news if "=" in pair)
    given = assigned(pairs, definition.parameters, definition.objectives)
    reports = [
        Report(
            candidate_id=id,
            status=status,
            measurements=given.measurements,
            removed_measurements=given.removed,
            settings=given.settings or None,
            note=note,
            batch=batch,
        )
        for id in study.ids(parts)
    ]
    reply = study.call("Tell", api.TellRequest(study=study.name, reports=reports))
    if as_json:
        return show_json(reply)
    for part in reply.candidates:
        measured = (
            f"{o.name} {value} {o.unit}".strip()
            for o in definition.objectives
            if (value := reading(o, part))
        )
        moved = [f"in batch {part.batch}"] if batch is not None and part.batch else []
        say(f"Part {part.label}: {', '.join([CANDIDATE_WORDS[part.status], *measured, *moved])}.")
        if given.settings:
            run, proposed = recipe(definition, part.settings), override(definition, part)
            say(f"It was run with {run}{proposed and f', in place of {proposed}'}.")
        if (part.id, status) == (definition.reference_id, CANDIDATE_STATUS_DISCARDED):
            say(
                "It stood for today's recipe. Make another, and record it: choicebo add --reference"
            )
    if reply.comparisons:
        say(f"{counted(len(reply.comparisons), 'open comparison')} lost a part.")
    return show_open_work(study.reread())


def _misspoken(labels: Sequence[str], words: Sequence[str], has_news: bool) -> str | None:
    if not labels or labels[0].lower() in CANDIDATE_STATUSES or "=" in labels[0]:
        return "Name the part first"
    if stray := next((word for word in words if word not in CANDIDATE_STATUSES), None):
        return f"{stray!r} is neither a status ({', '.join(CANDIDATE_STATUSES)}) nor NAME=VALUE"
    if len(words) > 1:
        return "Give one status only"
    return None if has_news else "Give a status, a reading, a setting, --batch or --note"
