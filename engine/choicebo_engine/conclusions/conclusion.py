"""Puts together the one recipe, its window and the evidence for it."""

from collections.abc import Iterator

from choicebo_engine.conclusions import figures, flags
from choicebo_engine.conclusions.advice import advise_on, status_of
from choicebo_engine.conclusions.recipe import is_unacceptable
from choicebo_engine.conclusions.splits import splits
from choicebo_engine.conclusions.tested import Concluded
from choicebo_engine.conclusions.traits import trait_changes
from choicebo_engine.conclusions.window import Window
from choicebo_engine.goals.aims import liking_claims
from choicebo_engine.likelihood.mark import acceptance
from choicebo_engine.notices import Notice
from choicebo_engine.results import Conclusion


def conclusion(end: Concluded) -> Conclusion:
    study, values, today = end.study, end.values, end.goal.today
    window = Window.around(end.goal, end.settings, end.context, seed=end.seed)
    usual, advice = study.reference_recipe(end.context), advise_on(end)
    made = [part for part in study.made() if study.candidates[part].settings == end.settings]
    return Conclusion(
        settings=end.settings,
        candidate=made[0] if made else None,
        status=status_of(end, advice),
        beats_reference=figures.beats_reference(values, today)[0],
        by_judge=figures.by_judge(values, today),
        readings=figures.readings(values, end.settings),
        reference_readings=figures.readings(today, usual) if today and usual else {},
        is_reference=end.is_reference,
        splits=splits(end),
        traits=trait_changes(end.goal.belief, end.settings, usual),
        scrap=figures.scrap(values),
        reference_scrap=figures.scrap(today) if today else None,
        cpk=figures.cpk(values),
        reference_cpk=figures.cpk(today) if today else {},
        failure_chance=1 - float(values.success),
        acceptable_chance=float(acceptance(values.liking).mean()) if study.has_verdicts() else None,
        window=window.ranges,
        window_claims=window.claims,
        short_of_data=window.short_of_data,
        confirmation=end.trial.tally() if end.trial else None,
        other_tests=tuple(trial.tally() for trial in end.other_trials),
        advice=advice,
        warnings=tuple(_warnings(end, made)),
    )


def _warnings(end: Concluded, made: list[int]) -> Iterator[Notice]:
    study = end.study
    for objective in study.objectives:
        is_unread = not objective.formula and not study.readings(objective)
        if is_unread and (objective.has_limits or objective.name == study.favour):
            yield Notice("GAUGE_UNREAD", gauge=objective.name)
    if (limits := end.goal.constraints.get("within_limits")) and limits.slack(end.values) < 0:
        most = study.options.max_scrap
        if end.trial:  # the test holds on to its recipe, so another may be known to do better
            yield Notice("SCRAP_ABOVE_LIMIT", max_scrap=most, is_reference=end.is_reference)
        else:
            yield Notice("TOO_MUCH_SCRAP", max_scrap=most)
    if study.is_too_early():
        yield Notice("TOO_EARLY_TO_CONCLUDE", answers=study.answers())
    if split := flags.split_vote(study, made):
        yield split
    elif is_unacceptable(end.goal.belief, [end.settings])[0]:
        accepted = float(acceptance(end.values.liking).mean())
        if end.trial:
            yield Notice("LIKELY_REJECTED", accepted=accepted, is_reference=end.is_reference)
        else:
            yield Notice("UNACCEPTABLE", accepted=accepted)
    if end.trial and end.trial.tally().contradicted:
        yield Notice("CONTRADICTED")
    untested = end.trial is None or end.trial.outcome == "provisional"
    is_new = study.reference is not None and not end.is_reference
    if is_new and untested and liking_claims(end.goal)["no_worse"].slack(end.values) < 0:
        yield Notice("MAY_BE_WORSE")
    yield from flags.of_conclusion(study, end.settings, end.context)
