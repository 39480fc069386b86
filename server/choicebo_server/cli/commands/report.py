"""`choicebo report`: news of a part, or with no part the whole study as one page."""

import shlex
from collections.abc import Sequence
from pathlib import Path

import click

import choicebo
from choicebo.v1 import service_pb2 as api
from choicebo.v1.candidate_pb2 import (
    CANDIDATE_STATUS_DISCARDED,
    CANDIDATE_STATUS_UNSPECIFIED,
    Report,
)
from choicebo_server.cli.assignments import assigned
from choicebo_server.cli.commands.parts import batch_option
from choicebo_server.cli.connection import connected, typed
from choicebo_server.cli.lookup import Lookup, split_labels
from choicebo_server.cli.output import json_option, say, show_json, working
from choicebo_server.formats.parameters import kind_of
from choicebo_server.formats.sheets.columns import CANDIDATE_STATUSES, CANDIDATE_WORDS
from choicebo_server.formats.wording import counted, override, reading

STATUSES = [*CANDIDATE_STATUSES]


@click.command()
@click.argument("study")
@click.argument("parts", required=False)
@click.argument("news", metavar="[STATUS] [NAME=VALUE]...", nargs=-1)
@click.option("--note", help="Free text to keep with the part, in place of any earlier note.")
@batch_option
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Where the HTML page goes. [default: STUDY.html]",
)
@json_option
@connected
def report(
    client: choicebo.Client,
    study: str,
    parts: str | None,
    news: Sequence[str],
    note: str | None,
    batch: str | None,
    output: Path | None,
    as_json: bool,
) -> None:
    """Say what became of a part, or write the study as an HTML page.

    PARTS is one label or several, as in 7,8. STATUS is one of:

    \b
      made       the part exists
      failed     the settings are at fault, and the study learns to avoid them
      abandoned  a machine fault, from which the study learns nothing
      discarded  the part is gone, and its choices still count
      pending    it was not made after all

    Gauge readings follow as NAME=VALUE, and NAME=none removes one. A parameter's NAME=VALUE says
    what was really run, in place of what was proposed.

    Without PARTS, this writes the dashboard's views as one file to send to a colleague.
    """
    lookup = Lookup(client, study)
    if parts is not None and typed("output"):
        raise click.UsageError("--output is for the page of the whole study: name no part with it")
    if parts is not None:
        _report_parts(lookup, parts, news, note, batch, as_json)
    elif typed("note"):
        raise click.UsageError("--note needs a part. The study's own note is in its file")
    elif batch is not None:
        raise click.UsageError("--batch needs a part")
    else:
        _write_page(lookup, output or Path(f"{study}.html"), as_json)


def _report_parts(
    lookup: Lookup,
    parts: str,
    news: Sequence[str],
    note: str | None,
    batch: str | None,
    as_json: bool,
) -> None:
    words = [word.lower() for word in news if "=" not in word]
    has_news = bool(news) or note is not None or batch is not None
    if fault := _misspoken(split_labels(parts), words, has_news):
        raise click.UsageError(f"{fault}, as in: choicebo report {lookup.name} {_example(lookup)}")
    status = CANDIDATE_STATUSES[words[0]] if words else CANDIDATE_STATUS_UNSPECIFIED
    study = lookup.definition
    given = assigned((pair for pair in news if "=" in pair), study.parameters, study.objectives)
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
        for id in lookup.ids(parts)
    ]
    reply = lookup.call("Tell", api.TellRequest(study=lookup.name, reports=reports))
    if as_json:
        show_json(reply)
        return
    for part in reply.candidates:
        measured = (
            f"{o.name} {value} {o.unit}".strip()
            for o in study.objectives
            if (value := reading(o, part))
        )
        moved = [f"in batch {part.batch}"] if batch is not None and part.batch else []
        say(f"Part {part.label}: {', '.join([CANDIDATE_WORDS[part.status], *measured, *moved])}.")
        if given.settings:
            run = (f"{p.name} {kind_of(p).format(part.settings[p.name])}" for p in study.parameters)
            proposed = override(study, part)
            say(f"It was run with {', '.join(run)}{proposed and f', in place of {proposed}'}.")
        if (part.id, status) == (study.reference_id, CANDIDATE_STATUS_DISCARDED):
            say("It is the reference. Make another, and record it with: choicebo add --reference")
    if reply.comparisons:
        say(f"{counted(len(reply.comparisons), 'open set')} lost a part: the others stay to judge.")


def _misspoken(labels: Sequence[str], words: Sequence[str], has_news: bool) -> str | None:
    if not labels or labels[0].lower() in STATUSES or "=" in labels[0]:
        return "Name the part first"
    if stray := next((word for word in words if word not in STATUSES), None):
        return f"{stray!r} is neither a status ({', '.join(STATUSES)}) nor NAME=VALUE"
    if len(words) > 1:
        return "Give one status only"
    return None if has_news else "Give a status, a reading, a setting, --batch or --note"


def _example(lookup: Lookup) -> str:
    gauges = [objective for objective in lookup.definition.objectives if not objective.formula]
    readings = [shlex.quote(f"{gauge.name}=31.5") for gauge in gauges[:1]]
    return " ".join(["7,8 made", *readings])


def _write_page(lookup: Lookup, file: Path, as_json: bool) -> None:
    from choicebo_server.web.report import render_report

    with working("Fitting the model"):
        page = render_report(lookup.client.call, lookup.name)
    file.write_text(page, encoding="utf-8")
    return show_json({"file": str(file)}) if as_json else say(f"Wrote {file}.")
