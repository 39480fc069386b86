"""What a judge's token is not told, so that comparisons with today's recipe stay blind."""

from google.protobuf.message import Message

from choicebo.v1.candidate_pb2 import Candidate
from choicebo.v1.insight_pb2 import Diagnosis, Recommendation
from choicebo.v1.service_pb2 import RecommendResponse

HIDDEN = frozenset(
    {
        "choicebo.v1.Study.reference_id",
        "choicebo.v1.Trait.rises_with",  # a judge who knows what to expect will see it
        "choicebo.v1.Trait.falls_with",
        "choicebo.v1.Candidate.role",
        "choicebo.v1.Candidate.proposed_settings",
        "choicebo.v1.Candidate.pairing",
        "choicebo.v1.Diagnosis.advice",
        "choicebo.v1.Diagnosis.doubts",
        "choicebo.v1.Diagnosis.standings",
        "choicebo.v1.Diagnosis.suspects",
        "choicebo.v1.Diagnosis.traits",
        "choicebo.v1.Diagnosis.trial_cost",
        "choicebo.v1.Prediction.forecasts",
        "choicebo.v1.Recommendation.beats_reference",  # exactly a half for the reference itself
    }
)
# The only notices that a judge gets. Others may quote a recipe, or single out the reference.
TOLD = frozenset(
    {
        "NO_PARTS",
        "ALL_RUNS_FAILED",
        "NOTHING_JUDGED",
        "NOTHING_ACCEPTED",
        "ALL_BREAK_LIMITS",
        "ALL_OUTSIDE",
        "NEW_CONTEXT",
        "TOO_EARLY_TO_DIAGNOSE",
        "POOR_PREDICTIONS",
        "OTHER_UTILITIES",
        "SHAKY_CROSS_CHECK",
        "EVIDENCE_SAMPLED",
        "LEFT_THE_BENCH",
        "QUALITY_UNKNOWN",
        "UNJUDGED",
        "REJECTED",
        "SPLIT_VOTE",
    }
)


def blind(reply: Message) -> None:
    """Clear the hidden fields, wherever they stand in the reply."""
    if isinstance(reply, Candidate) and reply.role:  # these would tell the two of a pair apart
        reply.ClearField("settings")
        reply.ClearField("measurements")
        reply.ClearField("batch")
    if isinstance(reply, Diagnosis | Recommendation | RecommendResponse):
        for at in reversed(range(len(reply.notices))):
            if reply.notices[at].code not in TOLD:
                del reply.notices[at]
        reply.warnings[:] = [notice.text for notice in reply.notices]
    for field, value in reply.ListFields():
        inner = field.message_type
        if field.full_name in HIDDEN:
            reply.ClearField(field.name)
        elif inner and inner.file.package == "choicebo.v1" and not inner.GetOptions().map_entry:
            for message in [value] if isinstance(value, Message) else value:
                blind(message)
