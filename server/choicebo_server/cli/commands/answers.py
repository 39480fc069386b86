"""Commands that record one answer of a judge, and take one back."""

from collections.abc import Iterable, Sequence

import click

from choicebo.v1 import service_pb2 as api
from choicebo.v1.choice_pb2 import (
    CHOICE_STATUS_RETRACTED,
    COMPARISON_STATUS_CLOSED,
    Choice,
    Mark,
    NewChoice,
    NewMark,
)
from choicebo_server.cli.assignments import remarks_in, typed_number
from choicebo_server.cli.command import rare_option
from choicebo_server.cli.failures import Exit, Failure
from choicebo_server.cli.lookup import Lookup, study_command
from choicebo_server.cli.next_step import show_open_work
from choicebo_server.cli.output import say, show_json

judge_option = click.option("--judge", default="", metavar="NAME", help="Who is judging.")


@study_command
@click.option("--shown", metavar="PARTS", required=True, help="The parts compared, as in 4,7,9.")
@click.option("--ranked", metavar="PARTS", help="Their order, the best first: 9,4,7 or 9=4,7 or 9.")
@rare_option("--chosen", metavar="PARTS", help="In place of an order: all that no other one beats.")
@rare_option("--skip", is_flag=True, help="The judge cannot answer this comparison.")
@judge_option
@rare_option("--note", default="", help="Free text to keep with the answer.")
def tell(
    study: Lookup,
    shown: str,
    ranked: str | None,
    chosen: str | None,
    skip: bool,
    judge: str,
    note: str,
    as_json: bool,
) -> None:
    """Record an answer that was given elsewhere, such as on paper.

    If the study asked for a comparison of these parts, in any order, this answers it. To give it
    another answer, retract the first. Any other parts may be compared too. A ranking may stop
    early, and the parts left out are then liked less.
    """
    if [ranked is not None, chosen is not None, skip].count(True) != 1:
        raise click.UsageError("Give one of --ranked, --chosen and --skip")
    shown_ids = study.ids(shown)
    choice = NewChoice(chosen_ids=study.ids(chosen or ""), judge=judge, note=note, skip=skip)
    choice.ranked.extend(study.tiers(ranked or ""))
    if ranked is not None and not choice.ranked:
        raise Failure(Exit.INVALID, "ranked: name at least the favourite")
    if asked := _comparison_of(study, shown_ids, judge):
        choice.comparison_id = asked
    elif skip:
        raise Failure(Exit.NOT_FOUND, f"nothing to skip: {study.name} has not asked about {shown}")
    else:
        choice.shown_ids.extend(shown_ids)
    reply = study.call("Tell", api.TellRequest(study=study.name, choices=[choice]))
    return show_json(reply) if as_json else _show(study, "Recorded", reply.choices)


def _show(study: Lookup, verb: str, answers: Iterable[Choice | Mark]) -> None:
    for answer in answers:
        say(f"{verb} {study.describe(answer)}")
    show_open_work(study.reread())


def _comparison_of(study: Lookup, ids: Sequence[str], judge: str) -> str | None:
    """The comparison of these parts that waits for this judge, or else the latest one."""
    for comparison in (*study.open_comparisons(judge), *reversed(study.comparisons())):
        alike = sorted(comparison.candidate_ids) == sorted(ids)
        if alike and comparison.status != COMPARISON_STATUS_CLOSED:
            return comparison.id
    return None


@study_command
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
@rare_option("--note", default="", help="Free text to keep with the mark.")
def mark(
    study: Lookup,
    parts: str,
    acceptable: bool | None,
    score: str | None,
    remarks: Sequence[str],
    judge: str,
    note: str,
    as_json: bool,
) -> None:
    """Say whether a part will do, give it a score, or remark on its traits.

    PARTS is one part's number, or several that get the same mark, as in 4,7,9. A fault is none,
    slight or bad (0 to 2). A quality runs from -2 to 2, and 0 is just right.
    """
    if acceptable is None and score is None and not remarks:
        raise click.UsageError("Give --acceptable, --unacceptable, --score or --remark")
    points = None if score is None else typed_number("score", score)
    levels = remarks_in(remarks, study.definition.traits) if remarks else {}
    marks = [
        NewMark(
            candidate_id=id,
            acceptable=acceptable,
            score=points,
            remarks=levels,
            judge=judge,
            note=note,
        )
        for id in dict.fromkeys(study.ids(parts))
    ]
    if not marks:
        raise click.UsageError("Name at least one part")
    reply = study.call("Tell", api.TellRequest(study=study.name, marks=marks))
    return show_json(reply) if as_json else _show(study, "Recorded", reply.marks)


@study_command
@click.argument("choice", metavar="[ID]", required=False)
@click.option("--last", is_flag=True, help="The latest answer, of --judge if one is named.")
@judge_option
def retract(study: Lookup, choice: str | None, last: bool, judge: str, as_json: bool) -> None:
    """Take an answer back.

    ID is the start of its id, as choices, marks and diagnose print it. The model forgets the
    answer, the history keeps it, and its comparison is open again.
    """
    if last == (choice is not None):
        raise click.UsageError("Give either an answer's id or --last")
    if choice is not None:
        wrong = study.answer(choice)
    else:
        standing = [c for c in study.answers() if c.status != CHOICE_STATUS_RETRACTED]
        own = [c for c in standing if judge in ("", c.judge)]
        if not own:
            raise Failure(Exit.NOT_FOUND, f"{judge or study.name} has no answer to retract")
        wrong = own[-1]
    reply = study.retract(wrong)
    return show_json(reply) if as_json else _show(study, "Retracted", [wrong])
