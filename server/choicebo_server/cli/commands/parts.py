"""Commands that bring parts into a study."""

from collections.abc import Sequence
from pathlib import Path

import click
from google.protobuf.struct_pb2 import Struct

import choicebo
from choicebo.v1 import service_pb2 as api
from choicebo.v1.candidate_pb2 import Candidate, NewCandidate
from choicebo.v1.choice_pb2 import Comparison
from choicebo.v1.study_pb2 import Study
from choicebo_server.cli.assignments import assigned
from choicebo_server.cli.connection import connected, typed
from choicebo_server.cli.lookup import Lookup
from choicebo_server.cli.output import json_option, say, show_json, show_parts, title, working
from choicebo_server.formats.files import read_bytes
from choicebo_server.formats.sheets.columns import CANDIDATE_STATUSES
from choicebo_server.formats.wording import counted
from choicebo_server.limits import MAX_ASK_COUNT, MAX_PHOTO_BYTES

context_option = click.option(
    "--context",
    metavar="NAME=VALUE",
    multiple=True,
    help="The value of an input that the plant sets. Repeat it for each.",
)
batch_option = click.option(
    "--batch", metavar="NAME", help="The batch in which it is made, such as a day or a shift."
)
taste_option = click.option(
    "--judge", metavar="NAME", help="Go by this judge's taste. Left out: the panel's."
)
least_pleased_option = click.option(
    "--least-pleased", is_flag=True, help="The recipe whose least pleased judge is best served."
)


def taste_of(judge: str | None) -> str | None:
    """CHOICEBO_JUDGE says who is answering, and must not change whose results are shown."""
    return judge if typed("judge") else None


def context_of(study: Study, pairs: Sequence[str]) -> Struct:
    return assigned(pairs, (p for p in study.parameters if p.context)).settings


def show_work(study: Study, parts: Sequence[Candidate], comparisons: Sequence[Comparison]) -> None:
    if parts:
        moves = any(parameter.HasField("max_move") for parameter in study.parameters)
        order = " in this order" if moves and len(parts) > 1 else ""
        title(f"Make these parts{order}, and write the number on each", first=True)
        show_parts(study, parts)
    if comparisons:
        title(f"Compare these sets, with: choicebo judge {study.name}", first=not parts)
        for comparison in comparisons:
            say(" ".join(comparison.labels))


@click.command()
@click.argument("study")
@click.option(
    "-n",
    "--count",
    type=click.IntRange(0, MAX_ASK_COUNT),
    help="How many new parts. Left out: one, or a first set. Zero: comparisons only.",
)
@click.option(
    "--confirm",
    is_flag=True,
    help="Test the concluded recipe against today's, in blind pairs. --count is then of pairs.",
)
@taste_option
@least_pleased_option
@context_option
@batch_option
@json_option
@connected
def ask(
    client: choicebo.Client,
    study: str,
    count: int | None,
    confirm: bool,
    judge: str | None,
    least_pleased: bool,
    context: Sequence[str],
    batch: str | None,
    as_json: bool,
) -> None:
    """Get settings to run, and sets of parts to compare."""
    lookup = Lookup(client, study)
    values = context_of(lookup.definition, context)
    with working("Choosing what to try"):
        request = api.AskRequest(
            study=study,
            count=count,
            context=values,
            batch=batch or "",
            confirm=confirm,
            judge=taste_of(judge),
            least_pleased=least_pleased,
        )
        reply = lookup.call("Ask", request)
    if as_json:
        show_json(reply)
        return
    show_work(lookup.definition, reply.candidates, reply.comparisons)
    if confirm:
        _explain_confirmation(lookup, reply)
        return
    if reply.exhausted:
        say("Every setting that the study allows has now been proposed.")
    if not reply.candidates and not reply.comparisons:
        say("No further comparison would teach anything now.")


def _open_pairs(lookup: Lookup) -> int:
    fresh = {part.id for part in lookup.candidates() if part.role}
    return sum(fresh.issuperset(each.candidate_ids) for each in lookup.open_comparisons())


def _explain_confirmation(lookup: Lookup, reply: api.AskResponse) -> None:
    if reply.candidates:
        click.echo()
        if between := [part.label for part in reply.candidates if not part.role]:
            say(f"These runs only keep the moves small, and are in no pair: {' '.join(between)}")
            say(f"Once they are run: choicebo report {lookup.name} {','.join(between)} made")
        say("Make each part in a run of its own. The judge must not see this list.")
        say("Pairs come a few at a time, so that a poor recipe is dropped early.")
        say(f"After judging, see whether it takes more: choicebo conclude {lookup.name}")
    elif waiting := _open_pairs(lookup):
        say(f"The test waits for {counted(waiting, 'pair')}. Run: choicebo judge {lookup.name}")
    else:
        say(f"There are no further pairs to make. See: choicebo conclude {lookup.name}")


@click.command()
@click.argument("study")
@click.argument("values", metavar="NAME=VALUE...", nargs=-1, required=True)
@click.option(
    "--status",
    type=click.Choice(CANDIDATE_STATUSES, case_sensitive=False),
    default="made",
    show_default=True,
)
@click.option("--reference", is_flag=True, help="It is today's recipe: the one to beat.")
@click.option("--note", default="", help="Free text to keep with the part.")
@batch_option
@json_option
@connected
def add(
    client: choicebo.Client,
    study: str,
    values: Sequence[str],
    status: str,
    reference: bool,
    note: str,
    batch: str | None,
    as_json: bool,
) -> None:
    """Record a part that was not proposed, such as today's recipe.

    Give every parameter, and any gauge readings: melt_temp=230 resin=abs cycle_time=31.5
    """
    if reference and status != "made":
        raise click.UsageError("The reference must be a part that was made")
    lookup = Lookup(client, study)
    given = assigned(values, lookup.definition.parameters, lookup.definition.objectives)
    part = NewCandidate(
        settings=given.settings,
        measurements=given.measurements,
        status=CANDIDATE_STATUSES[status],
        note=note,
        batch=batch or "",
    )
    request = api.AddCandidatesRequest(study=study, candidates=[part], as_reference=reference)
    reply = lookup.call("AddCandidates", request)
    [added] = reply.candidates
    role = " as the reference. Keep it at hand" if reference else ""
    return show_json(reply) if as_json else say(f"Added part {added.label}{role}.")


@click.command()
@click.argument("study")
@click.argument("part")
@click.argument("photo", type=click.Path(dir_okay=False, path_type=Path), required=False)
@click.option("--none", "remove", is_flag=True, help="Take the part's photo away.")
@json_option
@connected
def attach(
    client: choicebo.Client, study: str, part: str, photo: Path | None, remove: bool, as_json: bool
) -> None:
    """Give a part a photo, for the judge's page.

    PHOTO is a JPEG, PNG or WebP file of up to 3 MB. It replaces any earlier one. Its metadata,
    such as a GPS position, is removed.
    """
    if remove == (photo is not None):
        raise click.UsageError("Give either a photo or --none")
    lookup = Lookup(client, study)
    image = read_bytes(photo, MAX_PHOTO_BYTES) if photo else b""
    request = api.AttachPhotoRequest(
        study=study, candidate_id=lookup.part(part).id, image=image, remove=remove
    )
    reply = lookup.call("AttachPhoto", request)
    has = "no photo" if remove else "its photo"
    return show_json(reply) if as_json else say(f"Part {reply.candidate.label} has {has}.")
