"""Commands that ask the model which settings are good."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

import click
from google.protobuf.struct_pb2 import Struct

from choicebo.v1 import insight_pb2 as pb
from choicebo.v1 import service_pb2 as api
from choicebo.v1.candidate_pb2 import Candidate
from choicebo.v1.insight_pb2 import Forecast, Notice, Recommendation, SettingsSet
from choicebo.v1.study_pb2 import Study
from choicebo_server.cli.assignments import assigned
from choicebo_server.cli.command import rare_option
from choicebo_server.cli.commands.parts import (
    context_of,
    context_option,
    least_pleased_option,
    taste_of,
    taste_option,
)
from choicebo_server.cli.lookup import Lookup, study_command
from choicebo_server.cli.next_step import command_line, show_advised, show_next, show_open_work
from choicebo_server.cli.output import (
    say,
    show_json,
    show_parts,
    show_table,
    show_verdict,
    show_warnings,
    title,
    working,
)
from choicebo_server.formats.explanation import level
from choicebo_server.formats.verdict import verdict
from choicebo_server.formats.wording import best_means, chance, estimate, listed, share, with_unit
from choicebo_server.limits import MAX_RECOMMENDATIONS

limit_option = rare_option(
    "--limit",
    type=click.IntRange(1, MAX_RECOMMENDATIONS),
    help="The most parts to list. Left out: as few as cover the trade-offs.",
)


@study_command
@taste_option
@least_pleased_option
@context_option
def conclude(
    study: Lookup, judge: str | None, least_pleased: bool, context: Sequence[str], as_json: bool
) -> None:
    """Give the verdict: the recipe to run, its window, the evidence and the next step."""
    values = context_of(study.definition, context)
    with working("Fitting the model"):
        request = api.ConcludeRequest(
            study=study.name, context=values, judge=taste_of(judge), least_pleased=least_pleased
        )
        reply = study.call("Conclude", request)
    if as_json:
        show_json(reply)
        return
    end = reply.conclusion
    whose = taste_of(judge)
    show_verdict(verdict(study.definition, end, judge=whose, least_pleased=least_pleased))
    taste = ["--judge", whose] if whose is not None else ["--least-pleased"] * least_pleased
    if end.advice.step != pb.NEXT_STEP_DONE:
        show_advised(study, end.advice, end.settings, taste)
        return
    show_next("html", study.name, lead="For a page to send to a colleague")
    if end.is_reference:
        say(f"To check production for drift: {command_line('watch', study.name)}")
    elif end.status == pb.CONCLUSION_STATUS_CONFIRMED:
        say(f"To adopt this recipe: {command_line('reference', study.name, end.candidate.label)}")


@study_command
@taste_option
@context_option
@limit_option
def recommend(
    study: Lookup, judge: str | None, context: Sequence[str], limit: int | None, as_json: bool
) -> None:
    """Show the best parts made so far.

    Each comes with the chance that no other part beats it, what it is best at, and how it fares
    against today's recipe. For one recipe to run, use conclude.
    """
    values = context_of(study.definition, context)
    with working("Fitting the model"):
        reply = study.call(
            "Recommend",
            api.RecommendRequest(
                study=study.name, context=values, limit=limit, judge=taste_of(judge)
            ),
        )
    best = reply.recommendations
    if as_json:
        show_json(reply)
    elif best:
        _show_recommendations(study, best)
        flagged = {
            entry.candidate.label: [each for each in entry.notices if each not in reply.notices]
            for entry in best
        }
        show_warnings([*reply.warnings, *_of_parts(flagged)])
        show_next("conclude", study.name, lead="For the one recipe to run")
    else:
        say(" ".join(["Nothing can be recommended yet.", *reply.warnings]))
        show_open_work(study.definition)


def _of_parts(notices: Mapping[str, Sequence[Notice]]) -> list[str]:
    """Each warning once, after the parts that it is about."""
    parts: dict[str, list[str]] = defaultdict(list)
    for label, own in notices.items():
        for notice in own:
            parts[notice.text].append(label)
    return [
        f"Part{'s' if labels[1:] else ''} {listed(labels)}: {text}"
        for text, labels in parts.items()
    ]


def _show_recommendations(lookup: Lookup, best: Sequence[Recommendation]) -> None:
    seeks_one = lookup.definition.options.aim == "one"
    title("The best parts, with the chance that no other one beats them", first=True)
    columns = {
        "chance": [chance(entry.probability) for entry in best],
        "wins against today's": [_against_today(lookup, entry) for entry in best],
        "best at": [", ".join(entry.best_at) for entry in best],
        "take care": ["see below" if entry.warnings else "" for entry in best],
    }
    show_parts(lookup.definition, [entry.candidate for entry in best], **columns)
    click.echo()
    if not seeks_one and any(o.goal or o.HasField("target") for o in lookup.definition.objectives):
        say("A part that leads on one gauge is unbeaten, however little the judge likes it.")
    if seeks_one and lookup.definition.favour:
        say(f"Best means: {best_means(lookup.definition)}.")
    if any(entry.HasField("beats_reference") for entry in best):
        say("Wins are the share of blind pairs, with its 95% range. An equal recipe gets 50%.")


def _against_today(lookup: Lookup, entry: Recommendation) -> str:
    if entry.candidate.id == lookup.definition.reference_id:
        return "is today's"
    return share(entry.beats_reference) if entry.HasField("beats_reference") else ""


@study_command
@click.argument("recipes", nargs=-1, required=True)
@taste_option
def predict(study: Lookup, recipes: Sequence[str], judge: str | None, as_json: bool) -> None:
    """Say what a judge would choose among some recipes, and what each would give.

    A recipe is a part (12), a part with changes (12,speed=80), or a value for every setting
    (melt_temp=230,speed=80).
    """
    members = [_recipe(study, recipe) for recipe in recipes]
    request = api.PredictRequest(
        study=study.name, sets=[SettingsSet(settings=members)], judge=taste_of(judge)
    )
    with working("Fitting the model"):
        [prediction] = study.call("Predict", request).predictions
    if as_json:
        show_json(prediction)
        return
    from choicebo_server import conversion  # it brings numpy

    names = [text if text.isdigit() else chr(ord("A") + i) for i, text in enumerate(recipes)]
    space = conversion.space(study.definition)
    parts = [Candidate(label=name) for name in names]
    for part, member in zip(parts, members, strict=True):
        part.settings.update(space.present(conversion.settings(member)))
    if len(parts) == 1:
        show_parts(study.definition, parts)
    else:
        show_parts(study.definition, parts, chosen=[*map(chance, prediction.probabilities)])
        likeliest = " and ".join(names[member] for member in prediction.likeliest_choice)
        say(f"The likeliest answer is {likeliest}, at {chance(prediction.likeliest_probability)}.")
    if prediction.forecasts:  # a judge's token gets none
        _show_forecasts(study.definition, dict(zip(names, prediction.forecasts, strict=True)))


def _show_forecasts(study: Study, forecasts: Mapping[str, Forecast]) -> None:
    gauges = [objective for objective in study.objectives if not objective.formula]
    limited = [o.name for o in gauges if o.HasField("at_least") or o.HasField("at_most")]
    moves = any(parameter.HasField("max_move") for parameter in study.parameters)
    headings = ["part", "allowed", "within a move", "fails"]
    headings += ["wins against today's", "wins against all made"]
    headings += [*(with_unit(gauge.name, gauge.unit) for gauge in gauges), "within limits", "scrap"]
    headings += [trait.name for trait in study.traits]
    rows = (
        [
            name,
            "yes" if f.allowed else "no",
            ("no" if f.out_of_reach else "yes") if moves else "",
            chance(f.failure_chance) if study.counts.failed_candidates else "",
            share(f.beats_reference) if f.HasField("beats_reference") else "",
            share(f.liking) if f.HasField("liking") else "",
            *(estimate(f.readings[g.name]) if g.name in f.readings else "" for g in gauges),
            chance(f.within_limits) if any(each in f.readings for each in limited) else "",
            share(f.scrap) if f.HasField("scrap") else "",
            *(level(t, f.traits[t.name]) if t.name in f.traits else "" for t in study.traits),
        ]
        for name, f in forecasts.items()
    )
    title("What to expect of a run, with 95% ranges")
    show_table(headings, rows)
    show_warnings(_of_parts({name: forecast.notices for name, forecast in forecasts.items()}))


def _recipe(lookup: Lookup, text: str) -> Struct:
    pairs = re.split(r",(?=[^,=]+=)", text)
    settings = Struct()
    if "=" not in pairs[0]:
        settings.MergeFrom(lookup.part(pairs.pop(0)).settings)
    settings.MergeFrom(assigned(pairs, lookup.definition.parameters).settings)
    return settings
