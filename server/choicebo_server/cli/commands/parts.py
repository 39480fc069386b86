"""Commands that bring parts into a study."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import click
from google.protobuf.struct_pb2 import Struct

from choicebo.v1 import service_pb2 as api
from choicebo.v1.candidate_pb2 import Candidate, NewCandidate
from choicebo.v1.choice_pb2 import Comparison
from choicebo.v1.study_pb2 import Study
from choicebo_server.cli.assignments import assigned
from choicebo_server.cli.command import rare_option
from choicebo_server.cli.connection import typed
from choicebo_server.cli.lookup import Lookup, study_command
from choicebo_server.cli.next_step import command_line, show_next, show_open_work
from choicebo_server.cli.output import say, show_json, show_parts, show_prose, title, working
from choicebo_server.formats.files import read_bytes
from choicebo_server.formats.sheets.columns import CANDIDATE_STATUSES
from choicebo_server.formats.wording import counted, listed
from choicebo_server.limits import MAX_ASK_COUNT, MAX_PHOTO_BYTES

context_option = rare_option(
    "--context",
    metavar="NAME=VALUE",
    multiple=True,
    help="The value of an input that the plant sets. Repeat it for each.",
)
batch_option = rare_option(
    "--batch", metavar="NAME", help="The batch in which it is made, such as a day or a shift."
)
taste_option = rare_option(
    "--judge", metavar="NAME", help="Go by this judge's taste. Left out: the panel's."
)
least_pleased_option = rare_option(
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
        click.echo()
    if comparisons:
        shown = sorted({label for each in comparisons for label in each.labels}, key=int)
        show_prose(f"For {counted(len(comparisons), 'comparison')}, lay out parts {listed(shown)}.")


@study_command
@click.option(
    "-n",
    "--count",
    metavar="N",
    type=click.IntRange(0, MAX_ASK_COUNT),
    help="How many parts to make together. Left out: one, or enough for a first comparison.",
)
@click.option(
    "--confirm",
    is_flag=True,
    help="Get pairs for the blind test of the best recipe against today's. --count is of pairs.",
)
@taste_option
@least_pleased_option
@context_option
@batch_option
def ask(
    study: Lookup,
    count: int | None,
    confirm: bool,
    judge: str | None,
    least_pleased: bool,
    context: Sequence[str],
    batch: str | None,
    as_json: bool,
) -> None:
    """Get the settings of the next parts to make, and comparisons for a judge."""
    values = context_of(study.definition, context)
    with working("Choosing what to try"):
        request = api.AskRequest(
            study=study.name,
            count=count,
            context=values,
            batch=batch or "",
            confirm=confirm,
            judge=taste_of(judge),
            least_pleased=least_pleased,
        )
        reply = study.call("Ask", request)
    if as_json:
        return show_json(reply)
    show_work(study.definition, reply.candidates, reply.comparisons)
    for note in _notes_on_test(reply) if confirm else _notes_on_search(reply):
        show_prose(note)
    gauges = [f"{gauge.name}=..." for gauge in study.definition.objectives if not gauge.formula]
    if gauges and reply.candidates:
        say(f"For each part's readings: {command_line('report', study.name, 'PART', *gauges)}")
    if confirm and (between := [part.label for part in reply.candidates if not part.role]):
        say(f"These runs only keep the moves small, and are in no pair: {' '.join(between)}")
        say(f"Once they are run: {command_line('report', study.name, ','.join(between), 'made')}")
    return show_open_work(study.reread())


def _notes_on_search(reply: api.AskResponse) -> Iterator[str]:
    if held := [part.label for part in reply.candidates[len(reply.candidates) - reply.held :]]:
        yield (
            f"This live study holds its best known recipe in {'parts' if held[1:] else 'part'} "
            f"{listed(held)}. It makes no trials while answers lag, once its budget is spent, or "
            "if none is safe."
        )
    if reply.exhausted:
        yield "Every recipe that the study allows has now been proposed."
    if not reply.candidates and not reply.comparisons:
        yield "No further comparison would teach anything now."


def _notes_on_test(reply: api.AskResponse) -> Iterator[str]:
    if reply.candidates:
        yield "Make each part in a run of its own. The judge must not see this list."
    else:
        yield "There are no further pairs to make now."


@study_command
@click.argument("values", metavar="NAME=VALUE...", nargs=-1)
@click.option("--reference", is_flag=True, help="It is today's recipe: the one to beat.")
@click.option("--production", is_flag=True, help="Settings that are left out are today's recipe's.")
@rare_option(
    "--status",
    type=click.Choice(CANDIDATE_STATUSES, case_sensitive=False),
    default="made",
    help="As for 'choicebo report'. Left out: made.",
)
@rare_option("--note", default="", help="Free text to keep with the part.")
@batch_option
def add(
    study: Lookup,
    values: Sequence[str],
    status: str,
    reference: bool,
    production: bool,
    note: str,
    batch: str | None,
    as_json: bool,
) -> None:
    """Add a part that was not asked for, with its settings and any readings.

    \b
      choicebo add housing --reference melt_temp=220 resin=abs cycle_time=38.5
      choicebo add housing --production cycle_time=31.5
    """
    if reference and status != "made":
        raise click.UsageError("Today's recipe needs a part that was made")
    given = assigned(values, study.definition.parameters, study.definition.objectives)
    if production:
        today = study.today().settings
        for name in (p.name for p in study.definition.parameters if not p.context):
            if name in today and name not in given.settings:
                given.settings[name] = today[name]
    part = NewCandidate(
        settings=given.settings,
        measurements=given.measurements,
        status=CANDIDATE_STATUSES[status],
        note=note,
        batch=batch or "",
    )
    request = api.AddCandidatesRequest(study=study.name, candidates=[part], as_reference=reference)
    reply = study.call("AddCandidates", request)
    if as_json:
        return show_json(reply)
    role = " as today's recipe. Keep it at hand" if reference else ""
    say(f"Added part {reply.candidates[0].label}{role}.")
    return show_next("watch", study.name) if production else show_open_work(study.reread())


@study_command
@click.argument("part")
@click.argument("photo", type=click.Path(dir_okay=False, path_type=Path), required=False)
@click.option("--none", "remove", is_flag=True, help="Take the part's photo away.")
def attach(study: Lookup, part: str, photo: Path | None, remove: bool, as_json: bool) -> None:
    """Give a part a photo, for the judge's page.

    PHOTO is a JPEG, PNG or WebP file of up to 3 MB. It replaces any earlier one. Its metadata,
    such as a GPS position, is removed.
    """
    if remove == (photo is not None):
        raise click.UsageError("Give either a photo or --none")
    image = read_bytes(photo, MAX_PHOTO_BYTES) if photo else b""
    request = api.AttachPhotoRequest(
        study=study.name, candidate_id=study.part(part).id, image=image, remove=remove
    )
    reply = study.call("AttachPhoto", request)
    if as_json:
        return show_json(reply)
    say(f"Part {reply.candidate.label} has {'no photo' if remove else 'its photo'}.")
    return show_open_work(study.definition)
