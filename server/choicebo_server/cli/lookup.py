"""A study as people speak of it: parts by their numbers, and answers by the start of their ids."""

import re
from collections.abc import Iterable
from functools import cached_property, wraps
from typing import Any

import click
from google.protobuf.field_mask_pb2 import FieldMask
from google.protobuf.message import Message

import choicebo
from choicebo.v1 import service_pb2 as api
from choicebo.v1.candidate_pb2 import Candidate
from choicebo.v1.choice_pb2 import COMPARISON_STATUS_OPEN, Choice, Comparison, Mark, Tier
from choicebo.v1.study_pb2 import Catalogue, Study
from choicebo_server.cli.command import Run, command, json_option
from choicebo_server.cli.connection import connected
from choicebo_server.cli.failures import Exit, Failure, refused
from choicebo_server.errors import WORDING, worded
from choicebo_server.formats.sheets.numbers import format_number
from choicebo_server.rules.levels import described
from choicebo_server.transports.paging import (
    all_candidates,
    all_choices,
    all_comparisons,
    all_marks,
    whole_catalogue,
)

# Short enough to retype. With a thousand choices, the chance that two share a prefix is 1 in 500.
SHORT_ID_LENGTH = 8

# The pieces of a field's path that mean nothing to somebody who typed a command.
_PLACE_IN_REQUEST = re.compile(
    r"^study$|^\w+\[\d+\]\.?|\b(settings|measurements)(\[\d+\])?\.|removed_measurements.*|\w+_id$|_ids$|(\[\d+\])?\.ids$|^study\."
)


def split_labels(text: str) -> list[str]:
    return re.findall(r"[^\s,;]+", text)


def split_tiers(text: str) -> list[list[str]]:
    """A ranking as it is typed, the best first: "9 4=7 2", "9,4=7,2" or "9 > 4 = 7 > 2"."""
    return [
        tier.split("=") for tier in split_labels(re.sub(r"\s*=\s*", "=", text.replace(">", " ")))
    ]


class Lookup:
    def __init__(self, client: choicebo.Client, name: str) -> None:
        self.client = client
        self.name = name
        self._parts: dict[str, Candidate] = {}  # those that the user has named, by id

    def call(self, method: str, request: Message) -> Any:
        """Makes a call. A refusal speaks of the labels and names that the user typed."""
        try:
            return self.client.call(method, request)
        except choicebo.Error as error:
            field = _PLACE_IN_REQUEST.sub("", error.field)
            if field.startswith("context."):
                field = f"--context {field.removeprefix('context.')}=VALUE"
            message = error.message
            if "part" in error.arguments and error.arguments.get("code") in WORDING:
                message = worded(error.arguments, {id: p.label for id, p in self._parts.items()})
            raise refused(error, f"{field}: {message}" if field else message) from error

    @cached_property
    def definition(self) -> Study:
        study: Study = self.call("GetStudy", api.GetStudyRequest(study=self.name)).study
        return study

    def reread(self) -> Study:
        """The definition and its counts after a write."""
        vars(self).pop("definition", None)
        return self.definition

    def today(self) -> Candidate:
        """The part that stands for today's recipe."""
        if not self.definition.reference_id:
            message = "today's recipe is not named yet ('choicebo reference' names it)"
            raise Failure(Exit.CONFLICT, message)
        return self.candidates(ids=[self.definition.reference_id])[0]

    def candidates(self, **filters: Any) -> list[Candidate]:
        return all_candidates(self.call, self.name, **filters)

    def comparisons(self, **filters: Any) -> list[Comparison]:
        return all_comparisons(self.call, self.name, **filters)

    def open_comparisons(self, judge: str | None = None) -> list[Comparison]:
        return self.comparisons(status=COMPARISON_STATUS_OPEN, for_judge=judge)

    def choices(self, **filters: Any) -> list[Choice]:
        return all_choices(self.call, self.name, **filters)

    def marks(self, **filters: Any) -> list[Mark]:
        return all_marks(self.call, self.name, **filters)

    def catalogue(self) -> Catalogue:
        return whole_catalogue(self.call, self.name)

    def answers(self) -> list[Choice | Mark]:
        """Choices and marks together, oldest first."""
        answers: list[Choice | Mark] = [*self.choices(), *self.marks()]
        return sorted(answers, key=lambda answer: answer.create_time.ToNanoseconds())

    def update(self, field: str, value: object) -> Any:
        study, mask = Study(name=self.name, **{field: value}), FieldMask(paths=[field])  # type: ignore[arg-type]
        return self.call("UpdateStudy", api.UpdateStudyRequest(study=study, update_mask=mask))

    def retract(self, answer: Choice | Mark) -> Any:
        name, id = self.name, answer.id
        if isinstance(answer, Mark):
            return self.call("RetractMark", api.RetractMarkRequest(study=name, mark_id=id))
        return self.call("RetractChoice", api.RetractChoiceRequest(study=name, choice_id=id))

    @cached_property
    def labelled(self) -> dict[str, Candidate]:
        return {candidate.label: candidate for candidate in self.candidates()}

    @cached_property
    def _labels(self) -> dict[str, str]:
        return {candidate.id: label for label, candidate in self.labelled.items()}

    def part(self, label: str) -> Candidate:
        part = self.labelled.get(label.lstrip("#0"))
        if part is None:
            imported = {p.source_id: p.label for p in self.labelled.values() if p.source_id}
            hint = f"'choicebo candidates {self.name}' lists their numbers"
            if label in imported:
                hint = f"that run is part {imported[label]}"
            raise Failure(Exit.NOT_FOUND, f"{self.name} has no part {label!r}: {hint}")
        self._parts[part.id] = part
        return part

    def ids(self, labels: str) -> list[str]:
        return [self.part(label).id for label in split_labels(labels)]

    def labels(self, ids: Iterable[str]) -> str:
        return " ".join(self._labels[id] for id in ids)

    def tiers(self, ranking: str) -> list[Tier]:
        return [Tier(ids=[self.part(label).id for label in tier]) for tier in split_tiers(ranking)]

    def ranking(self, choice: Choice) -> str:
        return " > ".join(self.labels(tier.ids).replace(" ", " = ") for tier in choice.ranked)

    def answer(self, prefix: str) -> Choice | Mark:
        found = [a for a in self.answers() if prefix and a.id.startswith(prefix.lower())]
        if len(found) > 1:
            raise Failure(Exit.INVALID, f"{len(found)} ids start with {prefix!r}: give more")
        if not found:
            hint = f"'choicebo choices {self.name}' and 'choicebo marks {self.name}' list them"
            raise Failure(Exit.NOT_FOUND, f"no answer's id starts with {prefix!r}: {hint}")
        return found[0]

    def describe(self, answer: Choice | Mark) -> str:
        return f"{short_id(answer)}: {answer.judge or 'the judge'} {self._said(answer)}"

    def _said(self, answer: Choice | Mark) -> str:
        if isinstance(answer, Mark):
            score = score_of(answer) and f"score {score_of(answer)}"
            remarks = described(self.definition, answer.remarks) if answer.remarks else ()
            words = ", ".join(filter(None, (acceptance(answer), score, *remarks)))
            return f"marked part {self.labels([answer.candidate_id])}: {words}"
        shown = self.labels(answer.shown_ids)
        if answer.ranked:
            return f"ranked {self.ranking(answer)} of {shown}"
        if answer.chosen_ids:
            return f"chose {self.labels(answer.chosen_ids)} from {shown}"
        return f"skipped {shown}"


def study_command(run: Run) -> click.Command:
    """A command whose first argument names a study. `run` gets `study` and `as_json`."""

    @wraps(run)
    def look_up(client: choicebo.Client, study: str, **arguments: Any) -> None:
        run(study=Lookup(client, study), **arguments)

    return command(click.argument("study")(json_option(connected(look_up))))


def short_id(answer: Choice | Mark) -> str:
    return answer.id[:SHORT_ID_LENGTH]


def acceptance(mark: Mark) -> str:
    if not mark.HasField("acceptable"):
        return ""
    return "acceptable" if mark.acceptable else "unacceptable"


def score_of(mark: Mark) -> str:
    return format_number(mark.score) if mark.HasField("score") else ""
