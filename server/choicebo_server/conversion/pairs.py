"""Stored blind pairs as the engine's values, and the terms of new ones as messages."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from choicebo.v1 import candidate_pb2 as pb
from choicebo.v1.choice_pb2 import CHOICE_STATUS_RETRACTED, COMPARISON_STATUS_OPEN
from choicebo.v1.study_pb2 import Study
from choicebo_engine.pairs import Fate, Pair, Response, Terms
from choicebo_engine.space import Space
from choicebo_server.conversion.values import settings, struct
from choicebo_server.log.state import Snapshot

_FATES: dict[int, Fate] = {pb.PAIR_FATE_SPOILT: "spoilt", pb.PAIR_FATE_FORFEITED: "forfeited"}
_NEVER_MADE = (pb.CANDIDATE_STATUS_FAILED, pb.CANDIDATE_STATUS_ABANDONED)


def pairing(terms: Terms, judges: int) -> pb.Pairing:
    return pb.Pairing(
        test=terms.test,
        margin=terms.margin,
        context=struct(terms.context) if terms.context else None,
        judge=terms.judge,
        least_pleased=terms.least_pleased,
        judges=judges,
    )


def is_off_recipe(part: pb.Candidate, study: Study) -> bool:
    """Whether it was run otherwise than was asked. A context's numbers are expected to move."""
    if not part.HasField("proposed_settings"):
        return False
    names = (p.name for p in study.parameters if not p.context or p.HasField("categories"))
    run, asked = part.settings.fields, part.proposed_settings.fields
    return any(run.get(name) != asked.get(name) for name in names)


def pairs(snapshot: Snapshot, space: Space) -> Iterator[Pair]:
    """Skips and retracted answers are among their responses."""
    table, comparisons = snapshot.candidates, snapshot.comparisons
    blind = [part for part in table if part.role]
    if not blind:
        return
    sets = (comparisons[at].candidate_ids for at in comparisons.positions(COMPARISON_STATUS_OPEN))
    open_sets, responses = set(map(frozenset, sets)), _responses(snapshot, blind)
    for both in zip(blind[::2], blind[1::2], strict=False):
        ours, theirs = sorted(both, key=lambda part: part.role != pb.CANDIDATE_ROLE_CHALLENGER)
        shown = frozenset((ours.id, theirs.id))
        recipe, reference = (
            space.clean(settings(part.proposed_settings or part.settings))
            for part in (ours, theirs)
        )
        fate = _FATES.get(stored := ours.pairing.fate or theirs.pairing.fate)
        is_judged = any(response.share is not None for response in responses[shown])
        if not (stored or is_judged) and ours.status == pb.CANDIDATE_STATUS_FAILED:
            fate = "forfeited"  # format 2 stores no fate
        yield Pair(
            parts=(table.position(ours.id), table.position(theirs.id)),
            recipe=recipe,
            reference=reference,
            terms=_terms(ours.pairing, space),
            judges=ours.pairing.judges,
            responses=tuple(responses[shown]),
            is_open=shown in open_sets,
            fate=fate,
            disputed=any(
                part.status in _NEVER_MADE or is_off_recipe(part, snapshot.definition)
                for part in both
            ),
        )


def _terms(stored: pb.Pairing, space: Space) -> Terms:
    return Terms(
        "no_worse" if stored.test == "no_worse" else "better",
        stored.margin,
        space.clean_context(settings(stored.context), complete=False),
        stored.judge if stored.HasField("judge") else None,
        stored.least_pleased,
    )


def _responses(
    snapshot: Snapshot, blind: Sequence[pb.Candidate]
) -> dict[frozenset[str], list[Response]]:
    challengers = {part.id for part in blind if part.role == pb.CANDIDATE_ROLE_CHALLENGER}
    found = defaultdict(list)
    for time, choice in enumerate(snapshot.choices):
        if not challengers.isdisjoint(choice.shown_ids):
            chosen, is_retracted = choice.chosen_ids, choice.status == CHOICE_STATUS_RETRACTED
            share = len(challengers.intersection(chosen)) / len(chosen) if chosen else None
            response = Response(time, choice.judge, share, is_retracted)
            found[frozenset(choice.shown_ids)].append(response)
    return found
