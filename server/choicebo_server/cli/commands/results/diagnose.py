"""`choicebo diagnose`: what a study has learnt, and how far to trust it."""

import click

from choicebo.v1 import service_pb2 as api
from choicebo.v1.insight_pb2 import Diagnosis, Effect, Interval
from choicebo.v1.study_pb2 import Study
from choicebo_server.cli.commands.results.lists import show_choices
from choicebo_server.cli.lookup import Lookup, study_command
from choicebo_server.cli.next_step import show_advised
from choicebo_server.cli.output import (
    say,
    show_json,
    show_prose,
    show_table,
    show_warnings,
    title,
    working,
)
from choicebo_server.formats.parameters import kind_of
from choicebo_server.formats.wording import chance, counted, estimate, share, trial_cost, with_unit
from choicebo_server.rules import levels

# Below this importance a setting's effect is mostly noise, so its best value is not shown.
NOTABLE_IMPORTANCE = 0.1
# As many conflicting answers or values as a person will go back and check. --json has them all.
DOUBTS_SHOWN = 10


@study_command
def diagnose(study: Lookup, as_json: bool) -> None:
    """Say what has been learnt, and whether to go on."""
    with working("Fitting the model"):
        reply = study.call("Diagnose", api.DiagnoseRequest(study=study.name))
    if as_json:
        show_json(reply)
        return
    diagnosis: Diagnosis = reply.diagnosis
    if diagnosis.HasField("advice"):  # a judge's token gets none
        title("Advice", first=True)
        show_prose(diagnosis.advice.reason)
    if diagnosis.trial_cost.trials:
        title("What the trials have cost")
        show_prose(trial_cost(diagnosis.trial_cost))
    _show_suspects(diagnosis, study)
    if diagnosis.too_early:
        title("Too early to say")
        say("There are too few answers to tell what the judges look for, or how well it is learnt.")
    elif diagnosis.effects or study.definition.counts.choices:
        only_liking = study.definition.options.aim == "one" and diagnosis.utilities == 1
        if not only_liking:
            _show_utilities(diagnosis)
        _show_effects(diagnosis, study.definition, only_liking)
        _show_noise(diagnosis)
        if study.definition.counts.choices:
            _show_accuracy(diagnosis)
            if diagnosis.HasField("advice"):
                _show_doubts(diagnosis, study)
        _show_judges(diagnosis, study.name)
    _show_traits(diagnosis, study.definition)
    show_warnings([each.text for each in diagnosis.notices if each.subject != "part"])
    if diagnosis.HasField("advice"):
        show_advised(study, diagnosis.advice)


def _show_suspects(diagnosis: Diagnosis, lookup: Lookup) -> None:
    if not diagnosis.suspects:
        return
    title(f"Values that look mistyped: {len(diagnosis.suspects)}")
    for suspect in diagnosis.suspects[:DOUBTS_SHOWN]:
        say(suspect.reason)
    removal = ", or NAME=none" if any(each.reading for each in diagnosis.suspects) else ""
    say(f"To put one right: choicebo report {lookup.name} PART NAME=VALUE{removal}")


def _show_utilities(diagnosis: Diagnosis) -> None:
    source = "learnt from the answers" if diagnosis.utilities_learnt else "as the study states"
    title(f"Utilities: {diagnosis.utilities}, {source}")
    say("A utility is one hidden criterion of the judge. It has no name and no unit.")
    if not diagnosis.evidence:
        return
    rows = (
        [
            str(evidence.utilities),
            f"{evidence.elbo:.1f}",
            f"{evidence.psis_loo:.1f}",
            f"{evidence.psis_loo_error:.1f}",
            f"{evidence.high_pareto_k_share:.0%}",
            "in use" if evidence.utilities == diagnosis.utilities else "",
        ]
        for evidence in diagnosis.evidence
    )
    headings = ["utilities", "evidence (ELBO)", "check (PSIS-LOO)", "±", "shaky (high Pareto k)"]
    show_table([*headings, ""], rows)
    say("Higher is better. The number in use changes once the evidence clearly favours another.")
    say("The check is less sure where many are shaky.")


def _show_effects(diagnosis: Diagnosis, study: Study, only_liking: bool) -> None:
    effects = {(effect.parameter, effect.utility): effect for effect in diagnosis.effects}
    if not effects:
        return
    utilities = sorted({utility for _, utility in effects})
    names = ["share"] if only_liking else [f"utility {utility + 1}" for utility in utilities]
    headings = [heading for name in names for heading in (name, "best at")]
    rows = []
    for parameter in study.parameters:
        kind = kind_of(parameter)
        row = [with_unit(parameter.name, parameter.unit)]
        for utility in utilities:
            effect = effects.get((parameter.name, utility), Effect())
            best = ""
            if effect.importance >= NOTABLE_IMPORTANCE and effect.points:
                peak = max(effect.points, key=lambda point: point.utility.mean).value
                # An effect is sampled evenly along the range, so its peak may lie between steps.
                best = kind.format(kind.nearest(peak.string_value or peak.number_value))
            row += [f"{effect.importance:.0%}", best]
        rows.append(row)
    whole = "the judges' liking" if only_liking else "each utility"
    title(f"Which settings matter, as a share of {whole}")
    show_table(["setting", *headings], rows)
    say("Each best value is for that setting alone. Together they are no recipe.")


def _show_traits(diagnosis: Diagnosis, study: Study) -> None:
    traits = {trait.name: trait for trait in study.traits}
    for report in (each for each in diagnosis.traits if each.name in traits):
        words = levels.words(traits[report.name])
        title(f"What moves {report.name}, from {counted(report.remarks, 'remark')}")
        rows = [
            [p.name, estimate(slope), _direction(slope)]
            for p in study.parameters
            if (slope := report.slopes.get(p.name))
        ]
        if rows:
            show_table(["setting", "levels across its range", "direction"], rows)
            say(f"The levels run from {min(words)}, {words[min(words)]}, to 2, {words[2]}.")
        if penalties := sorted(report.penalties.items()):
            click.echo()
            heading = f"pairs won against {words[0]}"
            show_table([report.name, heading], ([words[at], share(won)] for at, won in penalties))
            say("The further below 50%, the more that level costs.")


def _direction(slope: Interval) -> str:
    return "rises" if slope.low > 0 else "falls" if slope.high < 0 else "not clear"


def _show_noise(diagnosis: Diagnosis) -> None:
    spreads = {
        "from part to part": diagnosis.part_noise,
        "from batch to batch": diagnosis.batch_noise,
        "slowly, over the whole study": diagnosis.drift,
    }
    spreads = {words: spread for words, spread in spreads.items() if spread}
    if diagnosis.batch_noise or diagnosis.drift:
        total = sum(spread**2 for spread in spreads.values())
        title("How the parts of one recipe differ")
        rows = ([words, f"{spread**2 / total:.0%}"] for words, spread in spreads.items())
        show_table(["they differ", "share of the variance"], rows)


def _show_accuracy(diagnosis: Diagnosis) -> None:
    title("Accuracy on answers left out of the fit")
    say(
        f"{diagnosis.accuracy:.0%} of the parts shown are predicted rightly. "
        f"Always giving the commonest answer scores {diagnosis.baseline_accuracy:.0%}."
    )
    say(f"The log score of an answer is {diagnosis.log_score:.2f}. Nearer to zero is better.")
    say(f"The share of the answers that look like slips is {chance(diagnosis.slip_rate)}.")


def _show_doubts(diagnosis: Diagnosis, lookup: Lookup) -> None:
    title(f"Answers that conflict with the rest: {len(diagnosis.doubts) or 'none'}")
    if doubts := diagnosis.doubts[:DOUBTS_SHOWN]:
        choices = {choice.id: choice for choice in lookup.choices()}
        chances = [chance(doubt.probability) for doubt in doubts]
        show_choices(lookup, [choices[doubt.choice_id] for doubt in doubts], "slip", chances)
        say(f"To take one back: choicebo retract {lookup.name} ID")


def _show_judges(diagnosis: Diagnosis, study: str) -> None:
    if not any(judge.name for judge in diagnosis.judges):
        return
    title("Judges")
    panel = len(diagnosis.judges) > 1
    rows = (
        [
            judge.name or "(not named)",
            str(judge.choices),
            chance(judge.reliability),
            chance(judge.disagreement) if panel else "",
            ", ".join(judge.differs_on),
            "looks random, and carries little weight" if judge.unreliable else "",
        ]
        for judge in diagnosis.judges
    )
    show_table(["judge", "answers", "reliability", "disagrees", "differs on", ""], rows)
    if panel:
        say("A judge disagrees on this share of pairs with the panel. That is taste, and no slip.")
    if any(judge.differs_on for judge in diagnosis.judges):
        say(
            f"For one taste, or for all: choicebo conclude {study} --judge NAME, or --least-pleased"
        )
