"""The format of stored events, and what an event in an older one leaves unsaid.

A release would pass over a field that it does not know, and so misread the study. So it refuses
any format above its own, and new stored content needs a new format.
"""

from choicebo.v1.candidate_pb2 import Pairing
from choicebo.v1.choice_pb2 import QUESTION_CHOOSE
from choicebo.v1.study_pb2 import Study, StudyOptions
from choicebo_server.log.v1.log_pb2 import Event

FORMAT = 3

# Stated here, so that a change of a default leaves stored studies as they are.
_IMPLIED_OPTIONS = StudyOptions(
    aim="front", same_batch=False, max_scrap=0.01, margin=0.4, live=False
)


def present_pairing(study: Study, *, judges: int) -> Pairing:
    """The terms of a blind pair that states none, as in format 2, are the study's at the time."""
    test = "no_worse" if study.favour else "better"
    return Pairing(test=test, margin=study.options.margin, judges=judges)


def fill_implied(event: Event) -> None:
    """State what formats 1 and 2 leave unsaid, in the records and in the reply."""
    for study in (event.definition, event.created.study, event.updated.study):
        if study.name:
            stated = study.options.SerializeToString()
            study.options.CopyFrom(_IMPLIED_OPTIONS)
            study.options.MergeFromString(stated)
    for comparison in (*event.comparisons, *event.asked.comparisons, *event.told.comparisons):
        comparison.question = comparison.question or QUESTION_CHOOSE
