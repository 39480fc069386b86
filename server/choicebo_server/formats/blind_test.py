"""The verdict's account of a study's blind tests, and of all that was changed in them."""

from collections.abc import Iterator

from choicebo.v1 import insight_pb2 as pb
from choicebo.v1.insight_pb2 import Conclusion, Confirmation
from choicebo.v1.study_pb2 import Study
from choicebo_engine.blind.evidence import ALPHA, MAX_PAIRS
from choicebo_engine.blind.length import PANEL
from choicebo_engine.blind.trials import fewest_pairs
from choicebo_engine.pairs import Terms
from choicebo_server.formats.wording import counted, recipe

_STATUSES = {
    pb.CONCLUSION_STATUS_PROVISIONAL: "Not ended",
    pb.CONCLUSION_STATUS_CONFIRMED: "Confirmed",
    pb.CONCLUSION_STATUS_NO_BETTER: "Failed",
    pb.CONCLUSION_STATUS_UNPROVEN: "Unproven",
}
# By the field of `Confirmation` that counts the pairs.
_CHANGES = {
    "replaced": "Left out, as skipped or spoilt before anyone judged",
    "forfeited": "Lost, as the new recipe's run failed",
    "corrected": "Counted, with an answer that was retracted or changed",
    "disputed": "Counted, though a part was later reported as failed, abandoned or run otherwise",
    "cut_short": "Cut short, with the missing answers counted against the new recipe",
    "late": "Judged after the test had ended, and included above",
}


def claim(study: Study, tally: Confirmation) -> str:
    return _terms(study, tally).test.replace("_", " ")


def recipe_name(end: Conclusion) -> str:
    """Under a headline that says to keep today's recipe, "this recipe" would be taken for it."""
    if end.is_reference:
        return "today's recipe"
    is_adopted = end.status == pb.CONCLUSION_STATUS_CONFIRMED and not end.confirmation.contradicted
    return "this recipe" if is_adopted or not end.HasField("reference") else "the new recipe"


def pairs(tally: Confirmation) -> int:
    return tally.wins + tally.ties + tally.losses


def account(study: Study, end: Conclusion) -> Iterator[str]:
    if not end.HasField("reference"):
        yield "None is possible until a part is named as today's recipe."
        return
    tally, terms = end.confirmation, _terms(study, end.confirmation)
    if pairs(tally):
        which = recipe_name(end)
        if end.is_reference:
            which = f"the new recipe ({recipe(study, tally.settings)})"
        yield (
            f"In {counted(pairs(tally), 'blind pair')} of fresh parts, {which} {_score(tally)}. "
            f"It got {tally.share:.0%} of the answers, with a tie as half."
        )
    elif end.is_reference:
        return
    else:
        yield "Nothing yet: no pair of fresh parts has been judged. All above is an estimate."
    yield _meaning(end, terms) if end.HasField("confirmation") else _outlook(end, terms)
    yield from _changes(tally)
    if terms.test == "no_worse":
        yield (
            f'In this test, "no worse" means winning more than {_percent(terms.bar)} of blind '
            "pairs against today's recipe, where an equal recipe wins 50%. So a slightly worse "
            "recipe can pass."
        )


def others(study: Study, end: Conclusion) -> Iterator[str]:
    for tally in end.other_tests:
        rival = tally.reference_settings
        tuned = (p.name for p in study.parameters if not p.context)
        is_todays = end.HasField("reference") and all(
            rival.fields.get(name) == end.reference.settings.fields.get(name) for name in tuned
        )
        against = "today's recipe" if is_todays else "a recipe that was run earlier"
        tested = f"{recipe(study, tally.settings)}, tested as {claim(study, tally)} than {against}"
        doubt = ["Its later pairs contradict that."] if tally.contradicted else []
        score = f"It {_score(tally)}." if pairs(tally) else "No pair was judged."
        yield " ".join([f"{_STATUSES[tally.status]}: {tested}.", score, *doubt, *_changes(tally)])
    if any(pairs(tally) for tally in end.other_tests):
        yield "Each test is one more chance for a recipe to pass by luck."


def _meaning(end: Conclusion, terms: Terms) -> str:
    tally, better = end.confirmation, terms.test == "better"
    if tally.contradicted:
        return "Its first pairs passed the test, but all of them together would fail it."
    if end.status == pb.CONCLUSION_STATUS_CONFIRMED:
        unfit = "is no better" if better else f"wins only {_percent(terms.bar)} of pairs"
        passes = "The pairs up to the test's end pass it" if tally.late else "That passes the test"
        return (
            f"{passes}. The test uses these pairs alone and no model. A recipe that {unfit} "
            f"passes at most one time in {1 / ALPHA:.0f}. It tests the recipe, not the window."
        )
    gain = f"wins {_percent(terms.goal)} of pairs or more" if better else "is as good as today's"
    if end.status == pb.CONCLUSION_STATUS_NO_BETTER:
        return f"The test is over. It rules out that the new recipe {gain}."
    if end.status == pb.CONCLUSION_STATUS_UNPROVEN:
        return f"The test ran out of pairs undecided. It may still be that the new recipe {gain}."
    waiting = f" Still to be judged: {counted(tally.waiting, 'pair')}." if tally.waiting else ""
    needed = counted(tally.pairs_needed, "more win" if pairs(tally) else "win")
    return (
        f"The test is not over. To pass, it needs at least {needed}. It can take up to "
        f"{MAX_PAIRS} pairs in all, and a few losses in a row end it sooner.{waiting}"
    )


def _outlook(end: Conclusion, terms: Terms) -> str:
    (fewest, _), own, panel = (
        fewest_pairs(terms),
        end.advice.likely_pairs,
        end.advice.likely_panel_pairs,
    )
    likely = f"It is likely to take about {own}." if own else "It is unlikely to pass within them."
    sentences = [
        f"To pass takes {fewest} pairs in all, which is {2 * fewest} parts, if the new recipe "
        f"wins every one. A close result can take up to {MAX_PAIRS} pairs."
    ]
    if end.advice.HasField("likely_pairs") and not end.advice.confirm:  # or the advice says it
        sentences.append(likely)
        if panel and (not own or panel < own):
            sentences.append(f"With {PANEL} judges for each pair, it would take about {panel}.")
    return " ".join(sentences)


def _changes(tally: Confirmation) -> Iterator[str]:
    for field, words in _CHANGES.items():
        if count := getattr(tally, field):
            yield f"{words}: {counted(count, 'pair')}."


def _terms(study: Study, tally: Confirmation) -> Terms:
    """The test's own or, before it has begun, the study's."""
    no_worse = tally.test == "no_worse" if tally.test else bool(study.favour)
    return Terms("no_worse" if no_worse else "better", tally.margin or study.options.margin)


def _score(tally: Confirmation) -> str:
    return f"won {tally.wins}, tied {tally.ties} and lost {tally.losses}"


def _percent(share: float) -> str:
    return f"{100 * share:g}%"
