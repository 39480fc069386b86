"""What a study should do, as plainly as it can be written: lists in memory, and no log.

It shares no code with the server. Candidates, comparisons and choices are their positions.
"""

from dataclasses import dataclass, field

NEVER_MADE = ("FAILED", "ABANDONED")
BACKLOG = 30
LOST = (*NEVER_MADE, "DISCARDED")


class Refused(Exception):
    pass


def require(condition, reason):
    if not condition:
        raise Refused(reason)


@dataclass
class Part:
    x: float
    status: str
    source: str = ""
    weight: float | None = None
    photo: bytes = b""
    proposed: float | None = None


@dataclass
class Comparison:
    parts: list
    status: str = "OPEN"


@dataclass
class Choice:
    comparison: int | None
    shown: list
    chosen: list
    judge: str
    status: str
    source: str = ""
    ranked: list = field(default_factory=list)

    def meaning(self):
        left = set(self.shown).difference(*self.ranked)
        last = [left] if self.ranked and len(left) == 1 else []
        return set(self.chosen), [*map(set, self.ranked), *last]


@dataclass
class Mark:
    part: int
    score: float
    status: str = "ACTIVE"


@dataclass
class Study:
    judges: int
    note: str = ""
    paused: bool = False
    parts: list = field(default_factory=list)
    comparisons: list = field(default_factory=list)
    choices: list = field(default_factory=list)
    marks: list = field(default_factory=list)
    reference: int | None = None
    catalogue: list = field(default_factory=list)

    def refer(self, part):
        require(part is None or self._part(part).status not in NEVER_MADE, "CANDIDATE_STATUS")
        self.reference = part

    def restrict(self, catalogue):
        require(not catalogue or min(catalogue) <= 1, "EMPTY_SPACE")
        self.catalogue = catalogue

    def update(self, changes, stale):
        require(not stale, "ETAG_MISMATCH")
        vars(self).update(changes)
        for number, comparison in enumerate(self.comparisons):
            if comparison.status == "OPEN":
                self._settle(number)

    def ask(self, count):
        require(not self.paused, "STUDY_PAUSED")

    def take_proposal(self, count, xs, sets, statuses):
        """What to propose is the engine's business, so it is checked and then taken as given."""
        untried = set(self.catalogue) - {p.x for p in self.parts if p.status != "ABANDONED"}
        assert len(xs) == (min(count, len(untried)) if self.catalogue else count)
        assert not self.catalogue or untried.issuperset(xs)
        self.parts += [Part(x, "PENDING") for x in xs]
        waiting = [at for at, each in enumerate(self.comparisons) if each.status == "OPEN"]
        stale = [at for at in waiting if statuses[at] == "CLOSED"]
        assert len(stale) == (max(0, len(waiting) + len(sets) - BACKLOG) if sets else 0)
        for at in stale:
            self.comparisons[at].status = "CLOSED"
        for parts in sets:
            assert len(set(parts)) == len(parts) >= 2
            assert all(self.parts[part].status not in LOST for part in parts)
            self.comparisons.append(Comparison(parts))

    def add(self, xs):
        require(all(x == x for x in xs), "INVALID_FIELD")
        self.parts += [Part(x, "MADE") for x in xs]

    def import_history(self, parts, choices):
        for source, x in parts.items():
            held = [(part.x, part.proposed) for part in self.parts if part.source == source]
            require(not held or x in held[0], "INVALID_FIELD")
            if not held:
                self.parts.append(Part(x, "MADE", source))
        sources = [part.source for part in self.parts]
        for source, names in choices.items():
            require(set(names) <= set(sources), "CANDIDATE_NOT_FOUND")
            shown = [sources.index(name) for name in names]
            held = [choice.shown for choice in self.choices if choice.source == source]
            require(held in ([], [shown]), "INVALID_FIELD")
            if not held:
                self._seen(*shown)
                self.choices.append(Choice(None, shown, shown[:1], "", "ACTIVE", source))

    def tell(self, choices, reports, marks=()):
        require(choices or marks or reports, "INVALID_FIELD")
        for choice in choices:
            self._choose(**choice)
        for number, mark in enumerate(marks):
            require(1 <= mark["score"] <= 9, "INVALID_FIELD")
            require(self._part(mark["part"]).status not in NEVER_MADE, "CANDIDATE_STATUS")
            require(all(m["part"] != mark["part"] for m in marks[:number]), "REPEATED_CANDIDATE")
            self._seen(mark["part"])
            self.marks.append(Mark(**mark))
        for report in reports:
            self._report(**report)
        self._repair()

    def retract(self, choice):
        require(choice < len(self.choices), "CHOICE_NOT_FOUND")
        choice = self.choices[choice]
        if choice.status == "RETRACTED":
            return
        choice.status = "RETRACTED"
        if choice.comparison is not None and self.comparisons[choice.comparison].status != "CLOSED":
            self.comparisons[choice.comparison].status = "OPEN"
            self._settle(choice.comparison)
            self._repair()

    def retract_mark(self, mark):
        require(mark < len(self.marks), "MARK_NOT_FOUND")
        self.marks[mark].status = "RETRACTED"

    def attach(self, part, image):
        require(not image or image.startswith(b"\x89PNG"), "INVALID_FIELD")
        self._part(part).photo = image

    def _part(self, part):
        require(part < len(self.parts), "CANDIDATE_NOT_FOUND")
        return self.parts[part]

    def _seen(self, *parts):
        for part in map(self._part, parts):
            if part.status == "PENDING":
                part.status = "MADE"

    def _choose(self, comparison, shown, chosen, ranked, judge, skip):
        if comparison is None:
            require(len(set(shown)) == len(shown), "REPEATED_CANDIDATE")
        else:
            require(comparison < len(self.comparisons), "COMPARISON_NOT_FOUND")
            shown = self.comparisons[comparison].parts
        parts = [self._part(part) for part in shown]
        require(chosen or skip, "EMPTY_CHOICE")
        require(set(chosen) <= set(shown), "CHOSEN_NOT_SHOWN")
        new = Choice(comparison, shown, chosen, judge, "SKIPPED" if skip else "ACTIVE", "", ranked)
        for earlier in self._responses(comparison):
            if earlier.judge == judge:
                if earlier.meaning() == new.meaning():
                    return
                require(earlier.status == "SKIPPED", "ALREADY_ANSWERED")
                earlier.status = "RETRACTED"
        if not skip:
            require(all(part.status not in NEVER_MADE for part in parts), "CANDIDATE_STATUS")
            self._seen(*shown)
        self.choices.append(new)
        if comparison is not None:
            self._settle(comparison)

    def _report(self, part, status, weight, x):
        number, part = part, self._part(part)
        require(status or weight or x, "INVALID_FIELD")
        require(not (status == "DISCARDED" and part.status in NEVER_MADE), "CANDIDATE_STATUS")
        require(not (status in NEVER_MADE and number == self.reference), "CANDIDATE_STATUS")
        if x is not None:
            first = part.x if part.proposed is None else part.proposed
            part.x, part.proposed = x, None if x == first else first
        if weight:
            part.weight = None if weight == "removed" else weight
        if x is not None or isinstance(weight, float):
            self._seen(number)
        part.status = status or part.status
        if status == "PENDING":
            shown = any(number in c.shown and c.status == "ACTIVE" for c in self.choices)
            marked = any(m.part == number and m.status == "ACTIVE" for m in self.marks)
            require(not (shown or marked or part.weight), "CANDIDATE_STATUS")

    def _responses(self, comparison):
        return [
            choice
            for choice in self.choices
            if comparison is not None
            and choice.comparison == comparison
            and choice.status != "RETRACTED"
        ]

    def _settle(self, number):
        comparison = self.comparisons[number]
        statuses = [choice.status for choice in self._responses(number)]
        waiting = comparison.status == "OPEN" and len(statuses) < self.judges
        if comparison.status != "CLOSED" and not waiting:
            comparison.status = "ANSWERED" if "ACTIVE" in statuses else "SKIPPED"

    def _repair(self):
        for comparison in list(self.comparisons):
            left = [part for part in comparison.parts if self.parts[part].status not in LOST]
            if comparison.status == "OPEN" and left != comparison.parts:
                comparison.status = "CLOSED"
                waiting = [set(c.parts) for c in self.comparisons if c.status == "OPEN"]
                if len(left) >= 2 and set(left) not in waiting:
                    self.comparisons.append(Comparison(left))
