"""The last line of a command, which names the command to run next.

Whether to search, to confirm or to stop is the engine's decision. That takes a fit, so a command
that makes none names the open work, or else the command that asks the engine.
"""

import shlex
from collections.abc import Sequence

import click
from google.protobuf.struct_pb2 import Struct

from choicebo.v1 import insight_pb2 as pb
from choicebo.v1.study_pb2 import Study
from choicebo_server.cli.connection import typed_place
from choicebo_server.cli.lookup import Lookup
from choicebo_server.cli.output import say
from choicebo_server.formats.wording import value_of
from choicebo_server.limits import MAX_ASK_COUNT

# How many further pairs are suggested for a blind test that ran out undecided.
FURTHER_PAIRS = 10


def command_line(*words: str) -> str:
    """A command as it is typed, for the server or the store that this one works on."""
    return shlex.join(["choicebo", *words, *typed_place()])


def show_next(*words: str, lead: str = "Next") -> None:
    click.echo()
    say(f"{lead}: {command_line(*words)}")


def show_open_work(study: Study) -> None:
    if study.counts.open_comparisons:
        show_next("judge", study.name)
    elif study.paused:
        show_next("resume", study.name)
    elif study.counts.choices or study.counts.marks:
        show_next("conclude" if study.options.aim == "one" else "diagnose", study.name)
    else:
        show_start(study)


def show_start(study: Study) -> None:
    if study.options.aim == "one" and not study.reference_id:
        values = (f"{parameter.name}=..." for parameter in study.parameters)
        show_next("add", study.name, "--reference", *values, lead="Next, record today's recipe")
        say(f"If there is none: {command_line('ask', study.name, *_context(study, None))}")
    else:
        show_next("ask", study.name, *_context(study, None))


def show_advised(
    lookup: Lookup, advice: pb.Advice, settings: Struct | None = None, taste: Sequence[str] = ()
) -> None:
    """`settings` give the context, and `taste` the options that chose whose recipe is tested."""
    study = lookup.definition
    ask = ["ask", study.name, *_context(study, settings)]
    match advice.step:
        case pb.NEXT_STEP_SEARCH:
            show_next(*ask, *_usual_count(lookup))
        case pb.NEXT_STEP_JUDGE:
            show_next("judge", study.name)
        case pb.NEXT_STEP_CONFIRM:
            show_next(*ask, "--confirm", *taste)
        case pb.NEXT_STEP_EXTEND_TEST:
            show_next(*ask, "--confirm", *taste, "--count", str(FURTHER_PAIRS), lead="To test on")
        case pb.NEXT_STEP_EXTEND_SEARCH:
            show_next(*ask, *_usual_count(lookup), lead="To search on")
        case pb.NEXT_STEP_SET_REFERENCE:
            show_next("reference", study.name, "PART", lead="Next, name today's recipe")
        case pb.NEXT_STEP_CORRECT:
            show_next("watch", study.name)
        case _:
            show_next("conclude" if study.options.aim == "one" else "recommend", study.name)


def _usual_count(lookup: Lookup) -> list[str]:
    """As many parts as the search's last batch had."""
    batches = [part.batch for part in lookup.candidates() if not (part.role or part.source_id)]
    count = min(batches.count(batches[-1]), MAX_ASK_COUNT) if any(batches[-1:]) else 1
    return ["--count", str(count)] if count > 1 else []


def _context(study: Study, settings: Struct | None) -> list[str]:
    return [
        word
        for p in study.parameters
        if p.context
        for word in ("--context", f"{p.name}={value_of(p, settings) if settings else '...'}")
    ]
