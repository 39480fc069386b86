"""The controller: the loop that a real plant would run, with the machine and judge simulated."""

from collections.abc import Iterator, Sequence

import choicebo
from choicebo_server.demo.moulding import ACCEPTABLE, TODAYS_RECIPE, Shop

JUDGE = "simulated"
PARTS_A_DAY = 4


class Controller:
    """Each day has one Ask, so the day's parts are one batch."""

    def __init__(self, study: choicebo.Study, shop: Shop) -> None:
        self._study = study
        self._shop = shop

    def run(self, budget: int) -> Iterator[choicebo.Conclusion]:
        """Follows the advice to its end, and yields the conclusion after each day."""
        [today] = self._study.add([TODAYS_RECIPE])
        self._study.update(reference=today)
        self._make([today])
        for made in range(1, budget, PARTS_A_DAY):
            self._work(self._study.ask(min(PARTS_A_DAY, budget - made)))
            yield (end := self._study.conclude())
            if not end.advice.go_on:
                break
        while end.advice.confirm and (asked := self._study.ask(confirm=True)).comparisons:
            self._shop.run_a_day(asked.candidates)
            self._rank(asked)
            yield (end := self._study.conclude())

    def _work(self, asked: choicebo.Asked) -> None:
        self._make(asked.candidates)
        self._rank(asked)

    def _make(self, parts: Sequence[choicebo.Candidate]) -> None:
        """The judge says of each new part whether it will do, and what is wrong with it."""
        self._shop.run_a_day(parts)
        for part in parts:
            acceptable = self._shop.look_at(part.id) >= ACCEPTABLE
            remarks = self._shop.remark_on(part)
            self._study.mark(part, acceptable=acceptable, remarks=remarks, judge=JUDGE)

    def _rank(self, asked: choicebo.Asked) -> None:
        for comparison in asked.comparisons:
            ranked = self._shop.rank(comparison.candidate_ids)
            self._study.tell(comparison, ranked=ranked, judge=JUDGE)
