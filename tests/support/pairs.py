"""Blind tests, in the engine and in a store. A result is 1 for the recipe and 0 for today's."""

from dataclasses import dataclass
from itertools import count

from choicebo.v1.candidate_pb2 import CANDIDATE_ROLE_CHALLENGER
from choicebo_engine.blind.trials import Trial, trials
from choicebo_engine.pairs import Pair, Response, Terms

BETTER, NO_WORSE = Terms("better", 0.4), Terms("no_worse", 0.4)


def trial_of(*votes, terms=BETTER, judges=None):
    """Each pair's votes are one result, or a list with one for each judge. None is a skip."""
    clock, pairs = count(), []
    for k, given in enumerate(votes):
        shares = given if isinstance(given, list) else [given]
        responses = (Response(next(clock), f"judge {j}", share) for j, share in enumerate(shares))
        pairs.append(
            Pair(
                parts=(2 * k + 1, 2 * k + 2),
                recipe={"x": 1.0},
                reference={"x": 0.0},
                terms=terms,
                judges=judges or len(shares) or 1,
                responses=tuple(responses),
            )
        )
    return Trial(tuple(pairs))


@dataclass(frozen=True)
class StoredPair:
    replica: object
    comparison: object
    ours: str
    theirs: str

    def judge(self, result, judge=""):
        if result is None:
            return self.replica.choose(self.comparison, [], skip=True, judge=judge)
        best = {1: [self.ours], 0: [self.theirs], 0.5: [self.ours, self.theirs]}[result]
        return self.replica.rank(self.comparison, best, judge=judge)


def pairs_in(replica, reply):
    """Those of a reply that has their parts and their comparisons."""
    ours = {part.id for part in reply.candidates if part.role == CANDIDATE_ROLE_CHALLENGER}
    return [
        StoredPair(replica, each, *sorted(each.candidate_ids, key=lambda part: part not in ours))
        for each in reply.comparisons
    ]


def tally_of(replica):
    """Of the study's only test. It needs no fit."""
    [trial] = trials(replica.engine_study())
    return trial.tally()


def exported_and_imported(source, target):
    """Copies the study into `target`, an empty replica, by the records that an export holds."""
    study = source.get_study().study
    parts = source.list_candidates(page_size=1000).candidates
    kept = ("settings", "status", "role", "proposed_settings", "batch", "pairing")
    history = {
        "reference": study.reference_id,
        "candidates": [
            {"source_id": part.id}
            | {f.name: value for f, value in part.ListFields() if f.name in kept}
            for part in parts
        ],
        "choices": [
            {"source_id": c.id, "shown": c.shown_ids, "judge": c.judge, "status": c.status}
            | ({"ranked": c.ranked} if c.ranked else {"chosen": c.chosen_ids})
            for c in source.list_choices(page_size=1000).choices
        ],
    }
    study.ClearField("reference_id")
    target.create_study(study=study, history=history)
    return target
