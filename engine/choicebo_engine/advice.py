"""Whether more parts are likely to pay."""

import math

import torch

from choicebo_engine.beliefs import Beliefs
from choicebo_engine.outlook import Outlook
from choicebo_engine.proposing import PROPOSAL_SAMPLES, propose
from choicebo_engine.results import Advice
from choicebo_engine.space import EmptySpaceError
from choicebo_engine.study import Study

# Stop when the best next part is expected to add less than this share to the front. Lower ends
# nearer to the best possible, after more parts.
WORTHWHILE_GAIN = 0.003
# A model that has seen few parts beyond the design is too sure of itself to advise a stop.
_LEAST_PROPOSED = 10

TOO_EARLY = Advice(
    True, "Go on: too few parts have been judged to say how much more is to gain.", 0
)


def advise(beliefs: Beliefs, *, seed: int) -> Advice:
    """For the context of the newest candidate, if the study has context."""
    study = beliefs.study
    outlook = Outlook.draw(beliefs, PROPOSAL_SAMPLES, torch.Generator().manual_seed(seed))
    try:
        region = study.space.region(_latest_context(study))
    except EmptySpaceError:
        region = study.space.region()
    _, scores = propose(study, outlook, region, 1, acquisition="ehvi", seed=seed)
    if not scores:
        return Advice(False, "Stop: every setting that the study allows has been tried.", 0.0)
    gain = min(1.0, math.exp(scores[0]))
    if len(study.made()) < study.initial_candidates + _LEAST_PROPOSED:
        return Advice(True, TOO_EARLY.reason, gain)
    expected = f"the next part is expected to improve on the best so far by {gain:.2%}"
    if gain >= WORTHWHILE_GAIN:
        return Advice(True, f"Go on: {expected}.", gain)
    return Advice(False, f"You can stop: {expected}, which is hardly worth a part.", gain)


def _latest_context(study: Study) -> dict[str, float | int | str]:
    settings = study.candidates[-1].settings
    return {p.name: settings[p.name] for p in study.space.parameters if p.context}
