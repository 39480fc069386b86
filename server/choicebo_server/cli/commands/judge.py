"""`choicebo judge`: the open comparisons, one at a time. It never shows a part's settings."""

import re
import sys
from itertools import pairwise

import click

import choicebo
from choicebo.v1 import service_pb2 as api
from choicebo.v1.choice_pb2 import QUESTION_RANK, Choice, Comparison, Mark, NewChoice, NewMark, Tier
from choicebo_server.cli.assignments import remarks_in
from choicebo_server.cli.command import command
from choicebo_server.cli.commands.answers import judge_option
from choicebo_server.cli.connection import connected
from choicebo_server.cli.failures import Exit, Failure
from choicebo_server.cli.lookup import Lookup, split_labels, split_tiers
from choicebo_server.cli.next_step import show_advised, show_next, show_open_work
from choicebo_server.cli.output import say, show_prose, title, working
from choicebo_server.formats.wording import counted
from choicebo_server.rules import levels

_TO_CHOOSE = (
    "Type the number of every part that none of the others clearly beats.",
    "Or type: a for all of them, s to skip, u to undo, q to quit.",
)
_TO_RANK = (
    "Type the numbers in order, the part that you like best first. You may stop early.",
    "Put = between parts that you like equally, as in: 9 4=7",
    "Or type: a if you cannot tell them apart, s to skip, u to undo, q to quit.",
)
_TO_REJECT = "If none of them will do, first type n. If only part 4 will not: n 4"
_REMARK = re.compile(r"r(?:emark)?\s*(?P<label>[0-9]*)[\s:,]*(?P<pairs>.*)", re.IGNORECASE)


@command
@click.argument("study")
@judge_option
@connected
def judge(client: choicebo.Client, study: str, judge: str) -> None:
    """Answer the open comparisons, and learn what to do next.

    Each answer is stored at once, so you can stop at any time. No settings are shown, nor which
    part is today's, so that they cannot sway you.
    """
    lookup = Lookup(client, study)
    sitting = Sitting(lookup, judge)
    if sitting.waiting():
        while sitting.turn():
            pass
    recorded, left = counted(sum(map(len, sitting.told)), "answer"), len(sitting.waiting())
    say(f"Recorded {recorded}, with {left or 'nothing'} left to judge.")
    if left:
        show_next("judge", study, *(["--judge", judge] if judge else []))
    elif lookup.definition.options.aim == "one":
        _show_advice(lookup)
    else:
        show_open_work(lookup.reread())


def _show_advice(study: Lookup) -> None:
    try:
        with working("Fitting the model"):
            end = study.call("Conclude", api.ConcludeRequest(study=study.name)).conclusion
    except Failure as failure:
        # The answers are stored, so the command has succeeded. A judge's token gets no advice.
        if failure.exit_code != Exit.NOT_ALLOWED:
            show_open_work(study.reread())
        return
    # The score of a blind test would tell the judge which parts were the new recipe's.
    if not end.HasField("confirmation"):
        show_prose(end.advice.reason)
    show_advised(study, end.advice, end.settings)


class Sitting:
    def __init__(self, lookup: Lookup, judge: str) -> None:
        self._lookup = lookup
        self._judge = judge
        self._instructions: tuple[str, ...] = ()
        self._seen: dict[str, str] = {}  # the id of each part that has been shown, by label
        self.told: list[list[Choice | Mark]] = []  # what each typed line recorded

    def waiting(self) -> list[Comparison]:
        return self._lookup.open_comparisons(self._judge)

    def turn(self) -> bool:
        """Asks one question and acts on the answer. False once the judge has finished."""
        waiting = self.waiting()
        if waiting:
            self._instruct(waiting[0])
            self._seen |= _ids_by_label(waiting[0])
            title(f"Parts {', '.join(waiting[0].labels)} ({len(waiting)} left)")
        else:
            more = "r to remark, " if self._lookup.definition.traits else ""
            title(f"That was the last. Press Enter to finish, {more}or u to undo.")
        click.echo("> ", nl=False)
        line = sys.stdin.readline()
        answer = line.strip().lower()
        if not (sys.stdin.isatty() and line):
            say(answer)
        if answer in ("u", "undo"):
            self._undo()
        elif self._lookup.definition.traits and (said := _REMARK.fullmatch(line.strip())):
            self._remark(said["label"], said["pairs"])
        elif not line or not waiting or answer in ("q", "quit"):
            return False
        elif rejected := re.fullmatch(r"n(?:one)?([^a-z]*)", answer):
            self._reject(waiting[0], split_labels(rejected[1]))
        else:
            self._answer(waiting[0], answer)
        return True

    def _instruct(self, comparison: Comparison) -> None:
        instructions = _TO_RANK if comparison.question == QUESTION_RANK else _TO_CHOOSE
        if instructions != self._instructions:
            for line in (*instructions, _TO_REJECT):
                say(line)
            if self._lookup.definition.traits and not self._instructions:
                self._offer_remarks()
        self._instructions = instructions

    def _offer_remarks(self) -> None:
        traits = self._lookup.definition.traits
        example = f"r 4 {traits[0].name}={levels.words(traits[0])[1]}"
        say(f"If you wish, remark on any part that you have been shown, as in: {example}")
        for trait in traits:
            say(f"{trait.name}: {', '.join(levels.words(trait).values())}")

    def _remark(self, label: str, text: str) -> None:
        """A remark that is repeated in one sitting is stored once, since it is no new evidence."""
        study = self._lookup.definition
        if label not in self._seen or not text:
            self._offer_remarks()
            return
        names = (re.sub(r"(\\ |_)+", r"[\\s_]+", re.escape(trait.name)) for trait in study.traits)
        starts = [
            found.start() for found in re.finditer(rf"(?i)(?<!\w)({'|'.join(names)})\s*=", text)
        ]
        pairs = (text[a:b].strip(" ,;") for a, b in pairwise(sorted({0, *starts, len(text)})))
        try:
            remarks = remarks_in(pairs, study.traits)
        except Failure as failure:
            say(f"Not recorded: {failure.message}")
            return
        own = (mark for mark in self._marks() if mark.candidate_id == self._seen[label])
        said = {remark for mark in own for remark in mark.remarks.items()}
        new = dict(remarks.items() - said)
        mark = NewMark(candidate_id=self._seen[label], remarks=new, judge=self._judge)
        if not new or self._tell(api.TellRequest(marks=[mark])):
            say(f"Part {label}: {'; '.join(levels.described(study, remarks))}.")

    def _marks(self) -> list[Mark]:
        return [answer for told in self.told for answer in told if isinstance(answer, Mark)]

    def _answer(self, comparison: Comparison, answer: str) -> None:
        choice = NewChoice(comparison_id=comparison.id, judge=self._judge)
        ids, ranks = _ids_by_label(comparison), comparison.question == QUESTION_RANK
        if answer in ("a", "all"):
            tiers = [[*ids]]
        else:
            tiers = split_tiers(answer) if ranks else [[*dict.fromkeys(split_labels(answer))]]
        named = [label for tier in tiers for label in tier]
        if answer in ("s", "skip"):
            choice.skip = True
        elif not named or len(ids.keys() & named) < len(named):
            say(f"Type one or more of {', '.join(ids)}, each once, or a, n, s, u or q.")
            return
        elif ranks:
            choice.ranked.extend(Tier(ids=[ids[label] for label in tier]) for tier in tiers)
        else:
            choice.chosen_ids.extend(ids[label] for label in named)
        self._tell(api.TellRequest(choices=[choice]))

    def _reject(self, comparison: Comparison, labels: list[str]) -> None:
        """The comparison stays open, since the order of poor parts shows the way to good ones."""
        ids = _ids_by_label(comparison)
        if not ids.keys() >= set(labels):
            say(f"After n, type nothing, or some of {', '.join(ids)}.")
            return
        labels = [*dict.fromkeys(labels or ids)]
        # A part comes up in many comparisons. To reject it twice in a sitting is one mark.
        marked = {mark.candidate_id for mark in self._marks() if mark.HasField("acceptable")}
        marks = [
            NewMark(candidate_id=ids[label], acceptable=False, judge=self._judge)
            for label in labels
            if ids[label] not in marked
        ]
        if not marks or self._tell(api.TellRequest(marks=marks)):
            say(f"Marked as unacceptable: {', '.join(labels)}. Now compare them all the same.")

    def _tell(self, request: api.TellRequest) -> bool:
        request.study = self._lookup.name
        try:
            reply = self._lookup.call("Tell", request)
        except Failure as failure:
            # Meanwhile, somebody answered this comparison or reported one of its parts.
            if failure.exit_code != Exit.CONFLICT:
                raise
            say(f"Not recorded: {failure.message}")
            return False
        self.told.append([*reply.choices, *reply.marks])
        return True

    def _undo(self) -> None:
        if not self.told:
            say("Nothing to undo. For an earlier answer, use: choicebo retract")
            return
        for answer in self.told.pop():
            self._lookup.retract(answer)
        say("Undone.")


def _ids_by_label(comparison: Comparison) -> dict[str, str]:
    return dict(zip(comparison.labels, comparison.candidate_ids, strict=True))
