"""A conclusion as one page of plain words. The terminal and the pages only lay it out."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from choicebo.v1 import insight_pb2 as pb
from choicebo.v1.insight_pb2 import Conclusion, Interval
from choicebo.v1.study_pb2 import Objective, Parameter, Study
from choicebo_server.formats import blind_test, wording
from choicebo_server.formats.parameters import kind_of
from choicebo_server.formats.sheets.numbers import format_number
from choicebo_server.formats.wording import chance, counted, listed, with_unit

# The most digits of an expected reading. A wide interval gets fewer.
READING_DIGITS = 4
CPK_PLACES = 2
# Less scrap than this is past what a study's few parts can show.
LEAST_SCRAP = 0.0001
# The digits of a window's width that its ends are given to.
WINDOW_DIGITS = 2
# More names of judges who agree would not leave the verdict on one page.
JUDGES_NAMED = 8

_TITLES = {
    "care": "Take care",
    "recipe": "The recipe",
    "expect": "What to expect",
    "estimate": "How sure it is, by the model",
    "test": "What the blind test shows",
    "other tests": "Other blind tests of this study",
    "next": "Next step",
}
_CLAIMS = {
    pb.WINDOW_CLAIM_ACCEPTABLE: "are acceptable",
    pb.WINDOW_CLAIM_NO_WORSE: "are no worse than today's",
    pb.WINDOW_CLAIM_ALIKE: "a judge would hardly find worse than this recipe's",
    pb.WINDOW_CLAIM_WITHIN_LIMITS: "keep the gauges' limits",
    pb.WINDOW_CLAIM_RUNS: "are unlikely to fail",
}


class Section(NamedTuple):
    """A table, if there are `rows`, and then paragraphs. No column of the table is empty."""

    topic: str
    paragraphs: tuple[str, ...]
    headings: tuple[str, ...] = ()
    rows: tuple[tuple[str, ...], ...] = ()

    @property
    def title(self) -> str:
        return _TITLES[self.topic]


class Verdict(NamedTuple):
    """All of it is plain text, with users' names in it: escape it for the medium."""

    headline: str
    summary: str
    sections: tuple[Section, ...]


def verdict(
    study: Study, conclusion: Conclusion, *, judge: str | None = None, least_pleased: bool = False
) -> Verdict:
    """`judge` and `least_pleased` are those of the request."""
    who = "judges" if judge is None else judge_name(judge)
    sections = (
        Section("care", tuple(conclusion.warnings)),
        _recipe(study, conclusion),
        _expectations(study, conclusion),
        Section("estimate", tuple(_estimates(study, conclusion, who))),
        Section("test", tuple(blind_test.account(study, conclusion))),
        Section("other tests", tuple(blind_test.others(study, conclusion))),
        Section("next", (conclusion.advice.reason,)),
    )
    summary = [*_summary(study, conclusion)]
    if least_pleased:
        summary.insert(0, "It is chosen for the judge whom it pleases least.")
    elif judge is not None:
        summary.insert(0, f"It is chosen for the taste of {who} alone.")
    return Verdict(
        _headline(study, conclusion),
        " ".join(summary),
        tuple(section for section in sections if section.rows or any(section.paragraphs)),
    )


def judge_name(judge: str) -> str:
    return judge or "the unnamed judge"


def stance(share: Interval) -> str:
    """One judge's verdict, from the share of blind pairs against the reference."""
    if share.low > 0.5:
        return "for this recipe"
    return "for today's" if share.high < 0.5 else "not yet clear"


def dissenters(end: Conclusion) -> list[str]:
    """The judges who clearly prefer today's recipe, where another clearly prefers this one."""
    if not any(share.low > 0.5 for share in end.by_judge.values()):
        return []
    return sorted(name for name, share in end.by_judge.items() if share.high < 0.5)


def _headline(study: Study, end: Conclusion) -> str:
    tally, claim = end.confirmation, blind_test.claim(study, end.confirmation)
    if tally.contradicted:
        return "Keep today's recipe: later pairs contradict the blind test that confirmed this one"
    if end.status == pb.CONCLUSION_STATUS_CONFIRMED:
        return f"Confirmed: judges find this recipe {claim} than today's"
    if tally.status == pb.CONCLUSION_STATUS_NO_BETTER:
        return "Keep today's recipe: the new one failed its blind test"
    if tally.status == pb.CONCLUSION_STATUS_UNPROVEN:
        return f"Unproven: keep today's recipe until this one is shown to be {claim}"
    if not end.is_reference:
        return "The best recipe so far, not yet confirmed"
    if end.status == pb.CONCLUSION_STATUS_PROVISIONAL:
        return "Today's recipe is still the best known"
    so_far = " so far" if end.status == pb.CONCLUSION_STATUS_UNPROVEN else ""
    return f"Nothing better than today's was found{so_far}"


def _summary(study: Study, end: Conclusion) -> Iterator[str]:
    if against := dissenters(end):
        yield f"The judges disagree: {len(against)} of {len(end.by_judge)} would keep today's."
    for gauge in study.objectives:
        known = gauge.name in end.readings and gauge.name in end.reference_readings
        if _is_sought(gauge) and known and not end.is_reference:
            yield _change(gauge, end.readings[gauge.name], end.reference_readings[gauge.name])
    if not end.HasField("candidate"):
        yield "No part has been made with these settings yet."
    elif not end.candidate.role and not end.is_reference:  # a test's parts stay blind
        yield f"It is the recipe of part {end.candidate.label}."
    cost = f"{counted(end.parts, 'part')} and {counted(end.answers, 'answer')}"
    tested = ", the blind test's included" if blind_test.pairs(end.confirmation) else ""
    yield f"The study has used {cost}{tested}."


def _is_sought(gauge: Objective) -> bool:
    return bool(gauge.goal) or gauge.HasField("target")


def _change(gauge: Objective, new: Interval, old: Interval) -> str:
    change = new.mean - old.mean
    places = _places(new, old)
    if not round(change, max(places, 0)):
        return f"Its {gauge.name} is expected to be the same as today's."
    size = f"{_to_places(abs(change), places)} {gauge.unit}".strip()
    if min(new.mean, old.mean) > 0 and abs(change) >= old.mean / 100:
        size += f" ({abs(change) / old.mean:.0%})"
    way = "lower" if change < 0 else "higher"
    doubt = ", which is within the uncertainty" if new.low < old.high and old.low < new.high else ""
    return f"Its {gauge.name} is expected to be {size} {way} than today's{doubt}."


def _recipe(study: Study, end: Conclusion) -> Section:
    beside = end.HasField("reference") and not end.is_reference
    rows = [
        (
            with_unit(p.name, p.unit),
            kind_of(p).format(end.settings[p.name]),
            kind_of(p).format(end.reference.settings[p.name]) if beside and not p.context else "",
            _drift(p, end),
        )
        for p in study.parameters
    ]
    headings = ("setting", "this recipe", "today's", "window")
    return _table("recipe", tuple(_window(study, end)), headings, rows)


def _drift(parameter: Parameter, end: Conclusion) -> str:
    if parameter.context:
        return "context: not set by you"
    if parameter.name not in end.window:
        return ""
    low, high = _range(parameter.name, end)
    kind = kind_of(parameter)
    return "hold exactly" if low == high else f"{kind.format(low)} to {kind.format(high)}"


def _range(name: str, end: Conclusion) -> tuple[float, float]:
    """Rounded inwards, since the window's claim does not hold beyond its ends."""
    ends, value = end.window[name], end.settings.fields[name].number_value
    if ends.low == ends.high:
        return ends.low, ends.high
    unit = 10.0 ** (_magnitude(ends.high - ends.low) + 1 - WINDOW_DIGITS)
    low, high = math.ceil(round(ends.low / unit, 6)), math.floor(round(ends.high / unit, 6))
    return min(float(f"{low * unit:.12g}"), value), max(float(f"{high * unit:.12g}"), value)


def _window(study: Study, end: Conclusion) -> Iterator[str]:
    if not end.window:
        if any(not (p.context or p.HasField("categories")) for p in study.parameters):
            yield "The data do not support a window yet, so hold the settings as they are."
        return
    if claims := [_CLAIMS[claim] for claim in end.window_claims if claim in _CLAIMS]:
        yield (
            "All settings may drift at once within the window. The model expects at least nine in "
            f"ten recipes there to give parts that {listed(claims)}."
        )
    for constraint, words in zip(study.constraints, wording.constraints(study), strict=False):
        if constraint.HasField("equals"):
            yield f"However they drift, this must still hold: {words}."
    if edges := [*_at_an_end(study, end)]:
        yield f"For {listed(edges)}, the recipe is at an end of the window, with no room beyond it."
    if study.favour and not end.is_reference:
        yield f"The window makes no promise about {study.favour}, which drifts too."
    if end.short_of_data:
        yield (
            f"For {listed(end.short_of_data)}, the window is narrow only for lack of data. More "
            "parts near this recipe are likely to widen it."
        )


def _at_an_end(study: Study, end: Conclusion) -> Iterator[str]:
    for name in (p.name for p in study.parameters if p.name in end.window):
        if _range(name, end).count(end.settings.fields[name].number_value) == 1:
            yield name


def _expectations(study: Study, end: Conclusion) -> Section:
    rows = []
    for gauge in study.objectives:
        new, old = end.readings.get(gauge.name), end.reference_readings.get(gauge.name)
        if new is not None:
            places = _places(new, old or new)
            today = "" if old is None or end.is_reference else _reading(old, places)
            name = with_unit(gauge.name, gauge.unit)
            rows.append((name, _reading(new, places), today, wording.aim_of(gauge)))
    rows += _capability(study, end)
    measured = any(not gauge.formula and gauge.name in end.readings for gauge in study.objectives)
    notes = ["Readings are averages over many parts, with their 95% ranges."] if measured else []
    if end.HasField("scrap"):
        notes.append(
            "Scrap is the share of fresh parts that break a limit. Cpk is the distance from the "
            "average to the nearer limit, over three standard deviations."
        )
    if study.favour and not end.HasField("reference"):
        standard = (
            "are acceptable"
            if end.HasField("acceptable_chance")
            else "a judge would hardly find worse than the best part so far"
        )
        notes.append(
            f"With no reference, it is the best on {study.favour} of those that {standard}."
        )
    for gauge in study.objectives:
        if gauge.goal and gauge.name != study.favour:
            notes.append(
                f"The recipe was not chosen for its {gauge.name}. For the best {gauge.name} at "
                "today's quality, set the study to favour it."
            )
    if end.HasField("acceptable_chance"):
        notes.append(f"The chance that a judge accepts a part is {chance(end.acceptable_chance)}.")
    unfailed = "" if study.counts.failed_candidates else " None has so far."
    failing = chance(end.failure_chance)
    notes.append(f"The chance that a run fails, and gives no part, is {failing}.{unfailed}")
    return _table("expect", tuple(notes), ("gauge", "this recipe", "today's", "aim"), rows)


def _capability(study: Study, end: Conclusion) -> Iterator[tuple[str, str, str, str]]:
    """The rows of scrap and of each gauge's Cpk."""
    if end.HasField("scrap"):
        beside = end.HasField("reference_scrap") and not end.is_reference
        aim = f"at most {100 * study.options.max_scrap:g}%"
        yield "scrap", _scrap(end.scrap), _scrap(end.reference_scrap) if beside else "", aim
    for name in (gauge.name for gauge in study.objectives if gauge.name in end.cpk):
        beside = name in end.reference_cpk and not end.is_reference
        today = _reading(end.reference_cpk[name], CPK_PLACES) if beside else ""
        yield f"Cpk of {name}", _reading(end.cpk[name], CPK_PLACES), today, ""


def _scrap(scrap: Interval) -> str:
    def percent(share: float) -> str:
        return f"{format_number(float(f'{round(100 * share, 2):.2g}'))}%"

    mean, low, high = map(percent, (scrap.mean, scrap.low, scrap.high))
    mean = f"under {percent(LEAST_SCRAP)}" if scrap.mean < LEAST_SCRAP else mean
    return mean if low == high or scrap.high < LEAST_SCRAP else f"{mean} ({low} to {high})"


def _estimates(study: Study, end: Conclusion, who: str) -> Iterator[str]:
    if not end.HasField("beats_reference") or end.is_reference:
        return
    if end.status == pb.CONCLUSION_STATUS_UNPROVEN or end.confirmation.contradicted:
        return  # the pairs have shown that the model is too sure
    mean, span = chance(end.beats_reference.mean), wording.between(end.beats_reference)
    doubt = "" if span == mean else f" (95% range: {span})"
    yield (
        f"Side by side with today's, {who} would prefer this recipe in {mean} of blind pairs"
        f"{doubt}. An equal recipe would get 50%, since a tie counts as half."
    )
    if len(end.by_judge) > 1:
        yield "Judge by judge, with the share that this recipe would win:"
        stances = defaultdict(list)
        for name, own in sorted(end.by_judge.items(), key=lambda each: -each[1].mean):
            stances[stance(own)].append(f"{judge_name(name)} ({chance(own.mean)})")
        for words, judges in stances.items():
            if len(judges) > JUDGES_NAMED:
                judges[JUDGES_NAMED - 1 :] = [f"{len(judges) - JUDGES_NAMED + 1} others"]
            yield f"{words.capitalize()}: {listed(judges)}."


def _table(
    topic: str,
    paragraphs: tuple[str, ...],
    headings: tuple[str, ...],
    rows: list[tuple[str, str, str, str]],
) -> Section:
    filled = [column for column in zip(headings, *rows, strict=True) if any(column[1:])]
    kept, *cells = list(zip(*filled, strict=True)) or [()]
    return Section(topic, paragraphs, kept, tuple(cells))


def _reading(reading: Interval, places: int) -> str:
    mean, low, high = (_to_places(x, places) for x in (reading.mean, reading.low, reading.high))
    return mean if low == high else f"{mean} ({low} to {high})"


def _places(*readings: Interval) -> int:
    """The decimal places that show two digits of the narrowest interval."""
    most = READING_DIGITS - 1 - _magnitude(max(abs(r.mean) for r in readings))
    width = min(r.high - r.low for r in readings)
    return min(most, 1 - _magnitude(width)) if width > 0 else most


def _to_places(value: float, places: int) -> str:
    return (
        f"{value:z.{places}f}" if 0 < places < 10 else format_number(round(value, max(places, 0)))
    )


def _magnitude(value: float) -> int:
    return math.floor(math.log10(value)) if value > 0 else 0
