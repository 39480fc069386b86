"""The verdict's account of a panel: where it splits, who wants what, and each judge's stance."""

from collections import defaultdict
from collections.abc import Iterator

from choicebo.v1.insight_pb2 import Camp, Conclusion, Interval, Split
from choicebo.v1.study_pb2 import Study
from choicebo_server.formats.parameters import kind_of
from choicebo_server.formats.wording import chance, listed

# More names of judges who agree, or more splits, would not leave the verdict on one page.
JUDGES_NAMED = 8
CAMP_NAMED = 4
SPLITS_TOLD = 2


def judge_name(judge: str) -> str:
    return judge or "the unnamed judge"


def stance(share: Interval, recipe: str = "this recipe") -> str:
    """One judge's verdict, from the share of blind pairs against the reference."""
    if share.low > 0.5:
        return f"for {recipe}"
    return "for today's" if share.high < 0.5 else "not yet clear"


def dissenters(end: Conclusion) -> list[str]:
    """The judges who clearly prefer today's recipe, where another clearly prefers this one."""
    if not any(share.low > 0.5 for share in end.by_judge.values()):
        return []
    return sorted(name for name, share in end.by_judge.items() if share.high < 0.5)


def disagreement(study: Study, end: Conclusion) -> Iterator[str]:
    wishes = [wishes_on(study, split) for split in end.splits[:SPLITS_TOLD]]
    if wishes:
        yield f"The judges disagree: {'; '.join(wishes)}."
    if against := dissenters(end):
        names = listed([*map(judge_name, against)], CAMP_NAMED)
        count = f"{len(against)} of {len(end.by_judge)} would keep today's recipe ({names})"
        yield f"Of the judges, {count}." if wishes else f"The judges disagree: {count}."


def wishes_on(study: Study, split: Split) -> str:
    """Such as "day shift wants more sugar, and night shift less"."""
    parameter = next(p for p in study.parameters if p.name == split.parameter)
    name, (low, high) = parameter.name, split.camps
    wants = f"{_names(high)} {'want' if high.judges[1:] else 'wants'}"
    if kind_of(parameter).numeric:
        return f"{wants} more {name}, and {_names(low)} less"
    theirs = f"{_names(low)} {low.value.string_value}"
    return f"{wants} {high.value.string_value} as the {name}, and {theirs}"


def stances(end: Conclusion, recipe: str) -> Iterator[str]:
    if len(end.by_judge) < 2:
        return
    yield f"Judge by judge, with the share that {recipe} would win:"
    sides = defaultdict(list)
    for name, own in sorted(end.by_judge.items(), key=lambda each: -each[1].mean):
        sides[stance(own, recipe)].append(f"{judge_name(name)} ({chance(own.mean)})")
    for words, judges in sides.items():
        yield f"{words.capitalize()}: {listed(judges, JUDGES_NAMED)}."


def _names(camp: Camp) -> str:
    return listed([*map(judge_name, camp.judges)], CAMP_NAMED)
