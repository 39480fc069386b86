"""Commands that record one answer of a judge, and take one back."""

from collections.abc import Sequence

import click

import choicebo
from choicebo.v1 import service_pb2 as api
from choicebo.v1.choice_pb2 import (
    CHOICE_STATUS_RETRACTED,
    COMPARISON_STATUS_CLOSED,
    NewChoice,
    NewMark,
)
from choicebo_server.cli.assignments import remarks_in, typed_number
from choicebo_server.cli.connection import connected
from choicebo_server.cli.failures import Exit, Failure
from choicebo_server.cli.lookup import Lookup
from choicebo_server.cli.output import json_option, say, show_json

judge_option = click.option("--judge", default="", metavar="NAME", help="Who is judging.")


@click.command()
@click.argument("study")
@click.option("--shown", metavar="PARTS", required=True, help="The parts compared, as in 4,7,9.")
@click.option("--ranked", metavar="PARTS", help="Their order, the best first: 9,4,7 or 9=4,7 or 9.")
@click.option("--chosen", metavar="PARTS", help="Those that no other one clearly beats.")
@click.option("--skip", is_flag=True, help="The judge cannot answer this comparison.")
@judge_option
@click.option("--note", default="", help="Free text to keep with the choice.")
@json_option
@connected
def tell(
    client: choicebo.Client,
    study: str,
    shown: str,
    ranked: str | None,
    chosen: str | None,
    skip: bool,
    judge: str,
    note: str,
    as_json: bool,
) -> None:
    """Record how a set of parts was ranked, or which were chosen.

    If the study asked for that set, in any order, this answers it. Any other set counts too.
    """
    if [ranked is not None, chosen is not None, skip].count(True) != 1:
        raise click.UsageError("Give one of --ranked, --chosen and --skip")
    lookup = Lookup(client, study)
    shown_ids = lookup.ids(shown)
    choice = NewChoice(chosen_ids=lookup.ids(chosen or ""), judge=judge, note=note, skip=skip)
    choice.ranked.extend(lookup.tiers(ranked or ""))
    if ranked is not None and not choice.ranked:
        raise Failure(Exit.INVALID, "ranked: name at least the favourite")
    if asked := _comparison_of(lookup, shown_ids, judge):
        choice.comparison_id = asked
    elif skip:
        raise Failure(Exit.NOT_FOUND, f"nothing to skip: {study} has not asked about {shown}")
    else:
        choice.shown_ids.extend(shown_ids)
    reply = lookup.call("Tell", api.TellRequest(study=study, choices=[choice]))
    return show_json(reply) if as_json else say(f"Recorded {lookup.describe(reply.choices[0])}")


def _comparison_of(lookup: Lookup, ids: Sequence[str], judge: str) -> str | None:
    """The comparison of these parts that waits for this judge, or else the latest one."""
    for comparison in (*lookup.open_comparisons(judge), *reversed(lookup.comparisons())):
        alike = sorted(comparison.candidate_ids) == sorted(ids)
        if alike and comparison.status != COMPARISON_STATUS_CLOSED:
            return comparison.id
    return None


@click.command()
@click.argument("study")
@click.argument("parts")
@click.option("--acceptable/--unacceptable", default=None, help="Whether the part will do.")
@click.option("--score", metavar="NUMBER", help="On the study's scale, 1 to 9 unless it says so.")
@click.option(
    "--remark",
    "remarks",
    metavar="TRAIT=LEVEL",
    multiple=True,
    help="As in colour=pale, flash=slight or colour=-2. Repeat it for each trait.",
)
@judge_option
@click.option("--note", default="", help="Free text to keep with the mark.")
@json_option
@connected
def mark(
    client: choicebo.Client,
    study: str,
    parts: str,
    acceptable: bool | None,
    score: str | None,
    remarks: Sequence[str],
    judge: str,
    note: str,
    as_json: bool,
) -> None:
    """Say whether a part will do, give it a score, or remark on its traits.

    PARTS is one label, or several that get the same mark, as in 4,7,9. A fault is none, slight or
    bad (0 to 2). A quality runs from -2 to 2: very pale, pale, just right, dark or very dark.
    """
    if acceptable is None and score is None and not remarks:
        raise click.UsageError("Give --acceptable, --unacceptable, --score or --remark")
    lookup = Lookup(client, study)
    points = None if score is None else typed_number("score", score)
    levels = remarks_in(remarks, lookup.definition.traits) if remarks else {}
    marks = [
        NewMark(
            candidate_id=id,
            acceptable=acceptable,
            score=points,
            remarks=levels,
            judge=judge,
            note=note,
        )
        for id in dict.fromkeys(lookup.ids(parts))
    ]
    if not marks:
        raise click.UsageError("Name at least one part")
    reply = lookup.call("Tell", api.TellRequest(study=study, marks=marks))
    if as_json:
        show_json(reply)
        return
    for recorded in reply.marks:
        say(f"Recorded {lookup.describe(recorded)}")


@click.command()
@click.argument("study")
@click.argument("choice", metavar="[ID]", required=False)
@click.option("--last", is_flag=True, help="The latest answer, of --judge if one is named.")
@judge_option
@json_option
@connected
def retract(
    client: choicebo.Client, study: str, choice: str | None, last: bool, judge: str, as_json: bool
) -> None:
    """Take a choice, a ranking or a mark back.

    ID is the start of its id, as choices, marks and diagnose print it. The model forgets the
    answer, the history keeps it, and its comparison is open again.
    """
    if last == (choice is not None):
        raise click.UsageError("Give either an answer's id or --last")
    lookup = Lookup(client, study)
    if choice is not None:
        wrong = lookup.answer(choice)
    else:
        standing = [c for c in lookup.answers() if c.status != CHOICE_STATUS_RETRACTED]
        own = [c for c in standing if judge in ("", c.judge)]
        if not own:
            raise Failure(Exit.NOT_FOUND, f"{judge or study} has no answer to retract")
        wrong = own[-1]
    reply = lookup.retract(wrong)
    return show_json(reply) if as_json else say(f"Retracted {lookup.describe(wrong)}")
