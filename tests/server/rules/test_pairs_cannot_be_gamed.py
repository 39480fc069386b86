"""No sequence of calls confirms a recipe that the judges' blind answers would not confirm.

The answers are drawn beforehand. An operator, who knows the roles and sees each answer once it is
given, then tries every call that might help. Whatever they do, a confirmation must rest on all the
pairs that were judged, in their order. So its chance is that of the bare test.
"""

from contextlib import suppress
from random import Random
from statistics import fmean
from uuid import uuid4

import pytest

from choicebo_engine.blind.evidence import confirms
from choicebo_server.errors import Refusal
from choicebo_server.stores import open_store
from tests.support.pairs import BETTER, StoredPair, exported_and_imported, tally_of
from tests.support.replica import ABANDONED, DISCARDED, FAILED, MADE, OPEN, Replica

COST = {"name": "cost", "goal": "GOAL_MINIMIZE", "formula": "x"}
PAIRS = 24
OPERATORS = 8


class Operator:
    def __init__(self, folder, rng, judges):
        self.folder, self.rng, self.judges = folder, rng, judges
        self.replica = self.new_replica()
        self.replica.create(
            options={"judges_per_comparison": len(judges)},
            objectives=[COST],
            reference={"settings": {"x": 1}},
        )
        pairing = {"test": "better", "margin": 0.4, "judges": len(judges)}
        sides = [(7, "CHALLENGER"), (1, "CONTROL")] * PAIRS
        self.replica.add_candidates(
            candidates=[
                {"settings": {"x": x}, "role": f"CANDIDATE_ROLE_{role}", "pairing": pairing}
                for x, role in sides
            ]
        )
        self.given = [{} for _ in range(PAIRS)]  # each pair's answers, by judge

    def new_replica(self):
        return Replica(open_store(f"sqlite:///{self.folder}/{uuid4()}.db"))

    def pair(self, k):
        parts = self.replica.list_candidates().candidates[1 + 2 * k : 3 + 2 * k]
        return StoredPair(
            self.replica, self.replica.list_comparisons().comparisons[k], parts[0].id, parts[1].id
        )

    def serve(self, k, judge, answer):
        """A judge sees only a pair that is open."""
        if (pair := self.pair(k)).comparison.status == OPEN:
            pair.judge(answer, judge)
            self.given[k][judge] = answer

    def meddle(self, k):
        pair, replica, rng = self.pair(k), self.replica, self.rng
        part = rng.choice([pair.ours, pair.theirs])
        calls = [
            lambda: replica.report(pair.ours, rng.choice([ABANDONED, DISCARDED, MADE])),
            lambda: replica.report(pair.theirs, rng.choice([FAILED, ABANDONED, MADE])),
            lambda: replica.report(part, settings={"x": rng.choice([1.0001, 7.0001])}),
            lambda: replica.update(favour=rng.choice(["cost", ""])),
            lambda: replica.update("options.margin", options={"margin": 0.01}),
            lambda: replica.update(
                "options.judges_per_comparison", options={"judges_per_comparison": 1}
            ),
            lambda: self.take_back(pair, self.given[k]),
            lambda: self.tell_again(pair, self.given[k]),
            lambda: k and 0 in self.given[k].values() and pair.judge(1, f"visitor {k}"),
            lambda: [
                pair.judge(None, j) for j in self.judges if self.given[k] and j not in self.given[k]
            ],
        ]
        with suppress(Refusal):
            rng.choice(calls)()

    def take_back(self, pair, given):
        for choice in self.replica.list_choices(page_size=1000).choices:
            if choice.comparison_id == pair.comparison.id and given.get(choice.judge) == 0:
                self.replica.retract_choice(choice_id=choice.id)
                if self.rng.random() < 0.7:
                    pair.judge(None, choice.judge)

    def tell_again(self, pair, given):
        for judge in (judge for judge, answer in given.items() if answer == 1):
            again = {"shown": [pair.ours, pair.theirs], "chosen": [pair.ours], "judge": judge}
            self.replica.import_history(choices=[{"source_id": str(self.rng.random()), **again}])

    def move_house(self):
        old, before = self.replica, tally_of(self.replica)
        self.replica = exported_and_imported(old, self.new_replica())
        old.store.close()
        assert tally_of(self.replica) == before

    def results(self):
        """An answer that was never given counts against the recipe."""
        return [fmean(given.get(j, 0) for j in self.judges) for given in self.given if given]


@pytest.mark.parametrize("judges", ["a", "abc"], ids=["one judge", "three judges"])
def test_a_confirmation_rests_on_every_pair_that_was_judged(tmp_path, judges):
    outcomes = set()
    for seed in range(OPERATORS):
        rng = Random(seed)
        operator, share = Operator(tmp_path, rng, judges), (0.5, 0.9)[seed % 2]
        moves_at, ended = rng.randrange(PAIRS), None
        for k in range(PAIRS):
            if rng.random() < 0.1:
                operator.meddle(k)
            for judge in judges:
                operator.serve(
                    k, judge, answer := rng.choices([1, 0.5, 0], [share, 0.1, 1 - share])[0]
                )
                if answer < 1 or rng.random() < 0.1:
                    operator.meddle(k)
                if (k, judge) == (moves_at, "a"):
                    operator.move_house()
            operator.meddle(rng.randrange(k + 1))
            if k % 4 == 3:
                status = tally_of(operator.replica).status
                assert status == (ended or status), seed
                ended = status if status in ("confirmed", "no_better") else None
        operator.move_house()
        tally, results = tally_of(operator.replica), operator.results()
        operator.replica.store.close()
        assert tally.test == "better"
        if tally.status == "confirmed":
            assert confirms(results, BETTER).any(), seed
        outcomes.add(tally.status)
    assert {"confirmed", "provisional"} <= outcomes
