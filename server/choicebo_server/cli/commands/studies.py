"""Commands that list, pause and remove studies, and name today's recipe."""

import click

import choicebo
from choicebo.v1 import service_pb2 as api
from choicebo_server.cli.command import command, json_option, rare_option
from choicebo_server.cli.connection import connected
from choicebo_server.cli.failures import Exit, Failure
from choicebo_server.cli.lookup import Lookup, study_command
from choicebo_server.cli.next_step import show_next, show_open_work
from choicebo_server.cli.output import say, shortened, show_json, show_table, warn
from choicebo_server.cli.sheets import history_size
from choicebo_server.formats.wording import recipe
from choicebo_server.transports.paging import all_studies


@study_command
@click.argument("part", required=False)
@rare_option("--none", "clear", is_flag=True, help="Go on without a recipe to beat.")
def reference(study: Lookup, part: str | None, clear: bool, as_json: bool) -> None:
    """Make a part's recipe today's recipe.

    It is then the one to beat, and the one whose production 'choicebo watch' checks. So this is
    also how a confirmed recipe is adopted. For a new part, use 'choicebo add --reference'.
    """
    if clear == (part is not None):
        raise click.UsageError("Give either a part or --none")
    named = None if part is None else study.part(part)
    reply = study.update("reference_id", named.id if named else "")
    if as_json:
        return show_json(reply)
    if named is None:
        say(f"{study.name} has no recipe to beat.")
    else:
        say(f"Today's recipe is that of part {named.label}: {recipe(reply.study, named.settings)}.")
        if any(each.role for each in study.labelled.values()):  # a blind test precedes production
            return show_next("watch", study.name)
    return show_open_work(reply.study)


@study_command
def pause(study: Lookup, as_json: bool) -> None:
    """Stop a study from proposing parts. Judging and everything else go on."""
    _set_paused(study, True, as_json)


@study_command
def resume(study: Lookup, as_json: bool) -> None:
    """Let a paused study propose parts again."""
    _set_paused(study, False, as_json)


def _set_paused(study: Lookup, paused: bool, as_json: bool) -> None:
    reply = study.update("paused", paused)
    if as_json:
        return show_json(reply)
    say(f"{'Paused' if paused else 'Resumed'} {study.name}.")
    return show_open_work(reply.study)


@command
@json_option
@connected
def studies(client: choicebo.Client, as_json: bool) -> None:
    """List the studies."""
    listed = all_studies(client.call)
    if as_json:
        return show_json({"studies": [*listed.studies], "unreadable": [*listed.unreadable]})
    for name in listed.unreadable:
        warn(f"{name} cannot be read: 'choicebo status {name}' says why")
    if not listed.studies:
        return say("There are no studies yet. Start with: choicebo init")
    rows = (
        [
            study.name,
            str(study.counts.candidates),
            str(study.counts.choices + study.counts.marks),
            str(study.counts.pending_candidates),
            str(study.counts.open_comparisons),
            "paused" if study.paused else "",
            shortened(study.note),
        ]
        for study in listed.studies
    )
    return show_table(["study", "parts", "answers", "to make", "to judge", "state", "note"], rows)


@study_command
@click.option("--yes", is_flag=True, help="Don't ask first.")
def delete(study: Lookup, yes: bool, as_json: bool) -> None:
    """Remove a study with its history and photos, for good."""
    request = api.DeleteStudyRequest(study=study.name)
    if not yes:
        doomed = study.definition
        size = history_size(doomed.counts.candidates, doomed.counts.choices, doomed.counts.marks)
        if not click.confirm(f"Delete {study.name} with its {size}?", err=True):
            raise Failure(Exit.INTERRUPTED, "not confirmed, so nothing was deleted")
        request.etag = doomed.etag
    reply = study.call("DeleteStudy", request)
    return show_json(reply) if as_json else say(f"Deleted {study.name}.")
