"""The course of one test, replayed from its responses in the order in which they came.

Pairs count in the order in which they were asked for, so the test waits at one that is open. What
came after the end is told apart by its time alone, which an export and an import keep.
"""

from collections.abc import Sequence
from statistics import fmean

from choicebo_engine.blind.evidence import MAX_PAIRS, confirms, fails, first
from choicebo_engine.pairs import Pair, Response, Terms
from choicebo_engine.results import Outcome


class Ballot:
    """One pair's responses so far."""

    def __init__(self, pair: Pair) -> None:
        self.pair = pair
        self.answers: dict[str, Response] = {}
        self.heard: set[str] = set()
        self._excused: set[str] = set()  # those who skipped before any answer could be known
        self._to_come = len(pair.responses)

    def hear(self, response: Response, *, is_regular: bool) -> None:
        """An answer stands, even retracted, until its judge gives another. So none is dropped.

        Past the judges that the pair waits for, only a regular has a seat: one who was heard on
        all earlier pairs. Otherwise one could seek second opinions on the lost pairs alone.
        """
        self._to_come -= 1
        self.heard.add(response.judge)
        earlier = self.answers.get(response.judge)
        has_seat = is_regular or len(self.answers) < self.pair.judges
        if response.share is None:
            self._excused |= set() if self.answers else {response.judge}
        elif earlier.retracted if earlier else has_seat:
            self.answers[response.judge] = response

    @property
    def unanswered(self) -> int:
        return max(0, self.pair.judges - len(self._excused.union(self.answers)))

    @property
    def missing(self) -> int:
        return max(0, self.pair.judges - len(self.heard))

    @property
    def waits(self) -> bool:
        """A pair that has lost a part is passed over, unless its judges are still answering."""
        may_come = self.pair.is_open or (bool(self.heard) and self._to_come > 0)
        return self.pair.fate is None and self.missing > 0 and may_come

    @property
    def result(self) -> float | None:
        """None for a pair that does not count.

        Missing answers count against the recipe, and so do skips after the first answer. Otherwise
        one could close a pair while it is ahead.
        """
        if self.pair.fate == "spoilt" or self.waits:
            return None
        shares = [each.share for each in self.answers.values() if each.share is not None]
        if not shares:
            return 0.0 if self.pair.fate == "forfeited" else None
        return fmean(shares + [0.0] * self.unanswered)


class Course:
    """`counted` holds the results that the outcome rests on, and `late` the pairs judged since."""

    def __init__(self, pairs: Sequence[Pair], terms: Terms) -> None:
        self.terms = terms
        self.ballots = [Ballot(pair) for pair in pairs]
        self.counted: list[float] = []
        self.late: set[int] = set()
        self._decision: Outcome | None = None
        self._deciding = -1  # the pair that ended the test
        self._panel: set[str] = set()  # the judges who were heard before the end
        self._ran_out = False
        self._look()
        responses = [(response, k) for k, pair in enumerate(pairs) for response in pair.responses]
        for response, k in sorted(responses, key=lambda each: each[0].time):
            is_in_time = self._decision is None or self._completes_the_end(response, k)
            earlier = (ballot for ballot in self.ballots[:k] if ballot.answers)
            self.ballots[k].hear(
                response, is_regular=all(response.judge in b.heard for b in earlier)
            )
            if is_in_time:
                self._panel.add(response.judge)
                self._look()
            elif response.share is not None:
                self.late.add(k)

    @property
    def outcome(self) -> Outcome:
        is_over = self._ran_out and not any(ballot.waits for ballot in self.ballots)
        return self._decision or ("unproven" if is_over else "provisional")

    def pairs_to_end(self, result: float) -> int:
        """How many more pairs would end the test, if each had this result."""
        if self._decision or self._ran_out:
            return 0
        room = MAX_PAIRS - len(self.counted)
        futures = ([*self.counted, *[result] * more] for more in range(1, room + 1))
        ends = (self._decided(future)[0] or self._is_out_of_reach(future) for future in futures)
        return next((more for more, is_end in enumerate(ends, 1) if is_end), room)

    def wins_needed(self) -> int:
        """The fewest further wins that would confirm the recipe. Zero once the test has ended."""
        if self.outcome != "provisional":
            return 0
        future = confirms(self.counted + [1.0] * MAX_PAIRS, self.terms)
        return int(min(float(first(future)) - len(self.counted), MAX_PAIRS))

    def _completes_the_end(self, response: Response, k: int) -> bool:
        """The rest of the panel may answer the last pair, and a judge may undo a slip in it."""
        if k != self._deciding or response.judge not in self._panel:
            return False
        return response.judge not in self.ballots[k].heard or not self.late

    def _look(self) -> None:
        results, passed_over = dict[int, float](), 0
        for k, ballot in enumerate(self.ballots):
            if ballot.waits:
                break
            if (result := ballot.result) is None:
                passed_over += 1
            else:
                results[k] = result
        self._decision, taken = self._decided([*results.values()])
        self.counted = [*results.values()][:taken]
        self._deciding = [*results][taken - 1] if self._decision else -1
        if not self._decision:
            self._ran_out |= passed_over >= MAX_PAIRS or self._is_out_of_reach(self.counted)

    def _decided(self, results: list[float]) -> tuple[Outcome | None, int]:
        """The decision if there is one, and how many results it took."""
        passing, failing = first(confirms(results, self.terms)), first(fails(results, self.terms))
        if min(passing, failing) > len(results):
            return None, len(results)
        return ("confirmed", int(passing)) if passing <= failing else ("no_better", int(failing))

    def _is_out_of_reach(self, results: list[float]) -> bool:
        return not confirms(results + [1.0] * (MAX_PAIRS - len(results)), self.terms).any()
