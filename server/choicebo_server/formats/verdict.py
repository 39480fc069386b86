"""A conclusion as one page of plain words. The terminal and the pages only lay it out."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from choicebo.v1 import insight_pb2 as pb
from choicebo.v1.insight_pb2 import Conclusion, Interval
from choicebo.v1.study_pb2 import Objective, Parameter, Study
from choicebo_server.formats import blind_test, panel, wording
from choicebo_server.formats.explanation import explanation
from choicebo_server.formats.parameters import kind_of
from choicebo_server.formats.sheets.numbers import format_number
from choicebo_server.formats.wording import chance, counted, listed, places_for, value_of, with_unit

# The usual digits of an expected reading. A wide range gets fewer, and a tight tolerance more.
EXPECTED_DIGITS = 4
CPK_PLACES = 2
# Less scrap than this is past what a study's few parts can show.
LEAST_SCRAP = 0.0001
# The digits of a window's width that its ends are given to.
WINDOW_DIGITS = 2

# These warnings say how often parts are accepted, so the verdict does not say it again.
_ON_ACCEPTANCE = ("SPLIT_VOTE", "UNACCEPTABLE", "LIKELY_REJECTED")
_ON_READINGS = (
    "Each reading is the average to expect over many parts. The true figure lies within the "
    "brackets with a chance of 95%. Single parts scatter around it."
)
_ON_SCRAP = (
    "Scrap is the share of parts that break a limit. Cpk is the distance from the average to the "
    "nearer limit, divided by three standard deviations. Plants often ask for 1.33 or more."
)
_CLAIMS = {
    pb.WINDOW_CLAIM_ACCEPTABLE: "are acceptable",
    pb.WINDOW_CLAIM_NO_WORSE: "are no worse than today's",
    pb.WINDOW_CLAIM_ALIKE: "a judge would hardly find worse than this recipe's",
    pb.WINDOW_CLAIM_WITHIN_LIMITS: "keep the gauges' limits",
    pb.WINDOW_CLAIM_RUNS: "are unlikely to fail",
}
_DRIFT = {
    "DRIFT": "Production has drifted: run the corrected settings",
    "DRIFT_UNCORRECTABLE": "Production has drifted, and no setting is known to make up for it",
    "CHECKING_CORRECTION": "Production has drifted: keep running the corrected settings",
    "CORRECTED": "Production has drifted, and the corrected settings have brought it back",
}


class Section(NamedTuple):
    """A table, if there are `rows`, and then paragraphs. No column of the table is empty."""

    topic: str
    title: str
    paragraphs: tuple[str, ...]
    headings: tuple[str, ...] = ()
    rows: tuple[tuple[str, ...], ...] = ()


class Verdict(NamedTuple):
    """All of it is plain text, with users' names in it: escape it for the medium."""

    headline: str
    summary: str
    sections: tuple[Section, ...]


def verdict(
    study: Study, conclusion: Conclusion, *, judge: str | None = None, least_pleased: bool = False
) -> Verdict:
    """`judge` and `least_pleased` are those of the request."""
    end, who = as_shown(conclusion), "judges" if judge is None else panel.judge_name(judge)
    if end.advice.step == pb.NEXT_STEP_CORRECT:  # the model's figures are from before the drift
        return Verdict(_DRIFT[end.drift.advice.code], end.drift.advice.text, (_to_run(study, end),))
    sections = (
        Section("care", "Take care", tuple(end.warnings)),
        _recipe(study, end),
        _expectations(study, end),
        Section("estimate", "How sure it is, by the model", tuple(_estimates(end, who))),
        Section("test", "What the blind test shows", tuple(blind_test.account(study, end))),
        Section(
            "other tests", "Other blind tests of this study", tuple(blind_test.others(study, end))
        ),
        Section("next", "Next step", (end.advice.reason,)),
    )
    summary = [*_summary(study, end)]
    if least_pleased:
        summary.insert(0, "The recipe below is chosen for the judge whom it pleases least.")
    elif judge is not None:
        summary.insert(0, f"The recipe below is chosen for the taste of {who} alone.")
    headline = _headline(study, end)
    if end.HasField("drift"):
        headline = f"Production has drifted. {headline}"
        summary.insert(0, end.drift.advice.text)
    return Verdict(
        headline,
        " ".join(summary),
        tuple(section for section in sections if section.rows or any(section.paragraphs)),
    )


def as_shown(end: Conclusion) -> Conclusion:
    """Without the model's promises for a recipe whose blind pairs did not bear them out."""
    if not _is_set_aside(end):
        return end
    shown = Conclusion()
    shown.CopyFrom(end)
    for promise in ("window", "beats_reference", "by_judge", "traits"):
        shown.ClearField(promise)
    return shown


def _is_set_aside(end: Conclusion) -> bool:
    unproven = end.confirmation.status == pb.CONCLUSION_STATUS_UNPROVEN
    return unproven or end.confirmation.contradicted


def _headline(study: Study, end: Conclusion) -> str:
    tally, claim = end.confirmation, blind_test.claim(study, end.confirmation)
    if tally.contradicted:
        return (
            "Keep today's recipe: the new one passed its blind test, but later pairs contradict it"
        )
    if end.status == pb.CONCLUSION_STATUS_CONFIRMED and end.is_reference:
        return "Run today's recipe: it has passed its blind test"
    if end.status == pb.CONCLUSION_STATUS_CONFIRMED:
        return f"Confirmed: run this recipe, which judges find {claim} than today's"
    if tally.status == pb.CONCLUSION_STATUS_NO_BETTER:
        return "Keep today's recipe: the new one failed its blind test"
    if tally.status == pb.CONCLUSION_STATUS_UNPROVEN:
        return f"Keep today's recipe for now: the new one may be {claim}, but is unproven"
    if not end.HasField("reference"):
        return "The best recipe so far, not yet confirmed"
    if not end.is_reference:
        return "Keep today's recipe for now: the best new one is not yet confirmed"
    if end.status == pb.CONCLUSION_STATUS_PROVISIONAL:
        return "Keep today's recipe: it is still the best known"
    so_far = " so far" if end.status == pb.CONCLUSION_STATUS_UNPROVEN else ""
    return f"Nothing better than today's was found{so_far}: keep running it"


def _summary(study: Study, end: Conclusion) -> Iterator[str]:
    yield from explanation(study, end)
    for gauge in study.objectives:
        known = gauge.name in end.readings and gauge.name in end.reference_readings
        if _is_sought(gauge) and known and not end.is_reference:
            yield _change(gauge, end.readings[gauge.name], end.reference_readings[gauge.name])
    if end.HasField("scrap") and end.HasField("reference_scrap") and not end.is_reference:
        new, old = end.scrap, end.reference_scrap
        if new.high < old.low or old.high < new.low:
            scrap = f"{_mean_scrap(new)} scrap, against {_mean_scrap(old)} today"
            yield f"The new recipe is expected to make {scrap}."
    yield from panel.disagreement(study, end)
    recipe = blind_test.recipe_name(end)
    if not end.HasField("candidate"):
        yield f"No part has been made with {recipe} yet."
    elif not end.candidate.role and not end.is_reference:  # a test's parts stay blind
        yield f"Part {end.candidate.label} was made with {recipe}."
    cost = f"{counted(end.parts, 'part')} and {counted(end.answers, 'answer')}"
    tested = ", the blind test's included" if blind_test.pairs(end.confirmation) else ""
    yield f"The study has used {cost}{tested}."


def _is_sought(gauge: Objective) -> bool:
    return bool(gauge.goal) or gauge.HasField("target")


def _change(gauge: Objective, new: Interval, old: Interval) -> str:
    change = new.mean - old.mean
    places = _places(gauge, new, old)
    if not round(change, max(places, 0)):
        return f"The new recipe's {gauge.name} is expected to be the same as today's."
    size = f"{_to_places(abs(change), places)} {gauge.unit}".strip()
    if min(new.mean, old.mean) > 0 and abs(change) >= old.mean / 100:
        size += f" ({abs(change) / old.mean:.0%})"
    way = "lower" if change < 0 else "higher"
    doubt = ", which is within the uncertainty" if new.low < old.high and old.low < new.high else ""
    if gauge.HasField("target") and not doubt:
        is_nearer = abs(new.mean - gauge.target) < abs(old.mean - gauge.target)
        doubt = ", and nearer to its target" if is_nearer else ", and further from its target"
    return f"The new recipe's {gauge.name} is expected to be {size} {way} than today's{doubt}."


def _recipe(study: Study, end: Conclusion) -> Section:
    beside = end.HasField("reference") and not end.is_reference
    rows = [
        (
            with_unit(p.name, p.unit),
            value_of(p, end.settings),
            value_of(p, end.reference.settings) if beside and not p.context else "",
            _leeway(p, end),
        )
        for p in study.parameters
    ]
    if _is_set_aside(end):
        rows = [(name, today or new, new, note) for name, new, today, note in rows]
        headings = ("setting", "today's: run this", "new recipe", "")
        return _table("recipe", "The recipe to run", (), headings, rows)
    is_settled = end.is_reference or end.status == pb.CONCLUSION_STATUS_CONFIRMED
    title = "The recipe to run" if is_settled else "The recipe to test" if beside else "The recipe"
    headings = ("setting", _column(end), "today's", "window")
    return _table("recipe", title, tuple(_window(study, end)), headings, rows)


def _to_run(study: Study, end: Conclusion) -> Section:
    """The settings that Watch gives, with today's beside those that differ."""
    rows = []
    for p in study.parameters:
        now, usual = value_of(p, end.drift.settings), value_of(p, end.reference.settings)
        beside = "" if p.context or now == usual else usual
        rows.append((with_unit(p.name, p.unit), now, beside, ""))
    return _table(
        "drift", "The settings to run now", (), ("setting", "run now", "today's", ""), rows
    )


def _column(end: Conclusion) -> str:
    return blind_test.recipe_name(end).removeprefix("the ")


def _leeway(parameter: Parameter, end: Conclusion) -> str:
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
    unit = 10.0 ** -places_for(ends.high - ends.low, WINDOW_DIGITS)
    low, high = math.ceil(round(ends.low / unit, 6)), math.floor(round(ends.high / unit, 6))
    return min(float(f"{low * unit:.12g}"), value), max(float(f"{high * unit:.12g}"), value)


def _window(study: Study, end: Conclusion) -> Iterator[str]:
    if not end.window:
        if any(not (p.context or p.HasField("categories")) for p in study.parameters):
            yield "It is too early to say how far the settings may vary, so hold them as they are."
        return
    if claims := [_CLAIMS[claim] for claim in end.window_claims if claim in _CLAIMS]:
        yield (
            "The window is how far each setting may vary, with all of them varying at once. The "
            f"model expects at least nine in ten recipes there to give parts that {listed(claims)}."
        )
    for constraint, words in zip(study.constraints, wording.constraints(study), strict=False):
        if constraint.HasField("equals"):
            yield f"However they vary, this must still hold: {words}."
    if edges := [*_at_an_end(study, end)]:
        yield f"For {listed(edges)}, the recipe is at an end of the window, with no room beyond it."
    if study.favour and not end.is_reference:
        yield f"The window makes no promise about {study.favour}, which varies with the settings."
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
            places = _places(gauge, new, old or new)
            today = "" if old is None or end.is_reference else _reading(old, places)
            name = with_unit(gauge.name, gauge.unit)
            rows.append((name, _reading(new, places), today, wording.aim_of(gauge)))
    rows += _capability(study, end)
    recipe = blind_test.recipe_name(end)
    measured = any(not gauge.formula and gauge.name in end.readings for gauge in study.objectives)
    notes = [_ON_READINGS] if measured else []
    if end.HasField("scrap"):
        notes.append(_ON_SCRAP)
    if study.favour and not end.HasField("reference"):
        standard = (
            "are acceptable"
            if end.HasField("acceptable_chance")
            else "a judge would hardly find worse than the best part so far"
        )
        notes.append(
            f"No part is named as today's recipe, so this one has the best {study.favour} of the "
            f"recipes that {standard}."
        )
    for gauge in study.objectives:
        if gauge.goal and gauge.name != study.favour:
            notes.append(
                f"The recipe was not chosen for its {gauge.name}. For the best {gauge.name} at "
                "today's quality, set the study to favour it."
            )
    is_told = any(notice.code in _ON_ACCEPTANCE for notice in end.notices)
    if end.HasField("acceptable_chance") and not is_told:
        notes.append(f"Judges would accept {chance(end.acceptable_chance)} of {recipe}'s parts.")
    failing = chance(end.failure_chance)
    if study.counts.failed_candidates:
        notes.append(f"The chance that a run fails, and gives no part, is {failing}.")
    else:
        runs = counted(end.parts, "run")
        notes.append(f"After {runs} with no failure, the chance that a run fails is {failing}.")
    if _is_set_aside(end):
        rows = [(name, today, new, aim) for name, new, today, aim in rows]
        headings = ("gauge", "today's", "new recipe", "aim")
        return _table("expect", "What to expect", tuple(notes), headings, rows)
    headings = ("gauge", _column(end), "today's", "aim")
    return _table("expect", "What to expect", tuple(notes), headings, rows)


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
    mean, low, high = _mean_scrap(scrap), _percent(scrap.low), _percent(scrap.high)
    return mean if low == high or scrap.high < LEAST_SCRAP else f"{mean} ({low} to {high})"


def _mean_scrap(scrap: Interval) -> str:
    return f"under {_percent(LEAST_SCRAP)}" if scrap.mean < LEAST_SCRAP else _percent(scrap.mean)


def _percent(share: float) -> str:
    return f"{format_number(float(f'{round(100 * share, 2):.2g}'))}%"


def _estimates(end: Conclusion, who: str) -> Iterator[str]:
    if not end.HasField("beats_reference") or end.is_reference:
        return
    mean, span = chance(end.beats_reference.mean), wording.between(end.beats_reference)
    doubt, recipe = "" if span == mean else f" (95% range: {span})", blind_test.recipe_name(end)
    yield (
        f"Side by side with today's, {who} would prefer {recipe} in {mean} of blind pairs{doubt}. "
        "A blind pair is one fresh part of each, judged without knowing which is which. An equally "
        "good recipe would get 50%, since a tie counts as half."
    )
    yield from panel.stances(end, recipe)


def _table(
    topic: str,
    title: str,
    paragraphs: tuple[str, ...],
    headings: tuple[str, ...],
    rows: list[tuple[str, str, str, str]],
) -> Section:
    filled = [column for column in zip(headings, *rows, strict=True) if any(column[1:])]
    kept, *cells = list(zip(*filled, strict=True)) or [()]
    return Section(topic, title, paragraphs, kept, tuple(cells))


def _reading(reading: Interval, places: int) -> str:
    mean, low, high = (_to_places(x, places) for x in (reading.mean, reading.low, reading.high))
    return mean if low == high else f"{mean} ({low} to {high})"


def _places(gauge: Objective, *readings: Interval) -> int:
    """The decimal places that show one or two digits of the narrowest range."""
    largest = max(abs(each.mean) for each in readings)
    usual = wording.gauge_places(gauge, largest, EXPECTED_DIGITS)
    if (width := min(each.high - each.low for each in readings)) <= 0:
        return usual
    most = wording.gauge_places(gauge, largest, wording.READING_DIGITS)
    return min(max(usual, places_for(width, 1)), places_for(width, 2), most)


def _to_places(value: float, places: int) -> str:
    return (
        f"{value:z.{places}f}" if 0 < places < 10 else format_number(round(value, max(places, 0)))
    )
