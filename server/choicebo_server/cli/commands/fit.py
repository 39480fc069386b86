"""`choicebo fit`: sheets straight to the engine, with no server and no store."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import click

import choicebo_engine as engine
from choicebo.v1.candidate_pb2 import Candidate
from choicebo.v1.choice_pb2 import CHOICE_STATUS_ACTIVE, CHOICE_STATUS_RETRACTED
from choicebo.v1.study_pb2 import Parameter
from choicebo_engine.study import MAX_UTILITIES
from choicebo_server.cli import sheets
from choicebo_server.cli.command import command, json_option, rare_option
from choicebo_server.cli.commands.results.insight import limit_option
from choicebo_server.cli.failures import Exit, Failure
from choicebo_server.cli.output import say, show_json, show_parts, title, warn, working
from choicebo_server.compute.cross_validation import HeldOut, cross_validate, engine_study
from choicebo_server.formats.files import Problem, by_cause
from choicebo_server.formats.parameters import kind_of
from choicebo_server.formats.sheets.columns import DECLARED, IGNORE, roles_in
from choicebo_server.formats.sheets.dialect import Dialect
from choicebo_server.formats.sheets.draft import draft_study
from choicebo_server.formats.sheets.history import History
from choicebo_server.formats.sheets.layout import lay_out
from choicebo_server.formats.sheets.preview import column_readings
from choicebo_server.formats.sheets.questions import SHOWN_IN_FILE, questions
from choicebo_server.formats.wording import chance, counted, with_unit


@command
@click.argument("candidates", metavar="RUNS", type=sheets.SHEET)
@click.argument("choices", metavar="[ANSWERS]", type=sheets.SHEET, required=False)
@click.option(
    "--marks", type=sheets.SHEET, help="Past marks: part, and acceptable, score or traits."
)
@click.option("--skip-invalid", is_flag=True, help="List bad lines, and go on without them.")
@rare_option("--ignore", metavar="COLUMN", multiple=True, help="A column that is no setting.")
@rare_option(
    "--utilities",
    type=click.IntRange(1, MAX_UTILITIES),
    help="How many criteria the judge has. Left out: learnt from the answers.",
)
@rare_option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, help="For the fit and folds.")
@limit_option
@sheets.reads_sheets("ROLE", ", ".join([*DECLARED, *roles_in("recipes")]))
@sheets.yes_option
@sheets.dry_run_option
@json_option
def fit(
    candidates: Path,
    choices: Path | None,
    marks: Path | None,
    skip_invalid: bool,
    ignore: Sequence[str],
    utilities: int | None,
    seed: int,
    limit: int | None,
    dialect: Dialect,
    yes: bool,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Find the best parts in CSV files or workbooks, with no study.

    RUNS has the column id and one for each setting, and may have scores. ANSWERS has the columns
    shown and chosen, each with ids between spaces, or ranked, as in 3 > 1 = 2.

    The accuracy is cross-validated in five folds. It is about the fate of each part shown: whether
    it was chosen, or ranked first. The log score is the mean natural logarithm of the chance that
    was given to the true fate.
    """
    dialect = replace(dialect, columns={**dialect.columns, **dict.fromkeys(ignore, IGNORE)})
    files = {"": candidates, "choices": choices, "marks": marks}
    books = {
        kind: sheets.open_sheet(path, dialect.encoding) for kind, path in files.items() if path
    }
    tables = lay_out(books, None, dialect)
    if (choices or marks) and not tables[0].having("id", "label"):
        raise tables[0].refusal("the header has no column 'id'", "add --column HEADING=id")
    draft = draft_study(tables, short_names=False)
    definition, history = draft.study, draft.history
    if dry_run and not as_json:
        sheets.show_columns(tables)
    # Nothing is stored, so a column that is left out loses nothing, and the scores set the scale.
    asked = [each for each in questions(tables) if not yes and each.code != "scale"]
    sheets.show_questions(each for each in asked if dry_run or each.code in SHOWN_IN_FILE)
    skipped = _skipped_lines(history, skip_invalid)
    if dry_run:
        if as_json:
            show_json({"columns": {tables[0].file: column_readings(tables[0])}})
        return
    asked = [each for each in asked if each.code not in SHOWN_IN_FILE]
    sheets.require_word(asked, lambda: sheets.show_columns(tables))
    compared = sum(choice.status == CHOICE_STATUS_ACTIVE for choice in history.choices) >= 2
    if not compared and sum(mark.status != CHOICE_STATUS_RETRACTED for mark in history.marks) < 2:
        message = "a fit needs at least two good answers to comparisons, or two marks"
        raise Failure(Exit.INVALID, f"{choices or marks or candidates}: {message}")

    study = engine_study(definition, history, utilities)
    with working("Fitting the model"):
        fitted = engine.fit(study, seed=seed)
        best = engine.recommend(study, limit=limit, seed=seed, checkpoint=fitted)
        used = utilities or engine.diagnose(study, seed=seed, checkpoint=fitted).utilities
    with working("Measuring the accuracy"):
        held_out = cross_validate(study, seed=seed) if compared else None

    parts = [history.parts[entry.candidate] for entry in best]
    if as_json:
        recommendations = [
            {"id": part.source_id, "settings": part.settings, "probability": entry.probability}
            for part, entry in zip(parts, best, strict=True)
        ]
        counts = {
            "candidates": len(study.candidates),
            "choices": len(study.choices),
            "marks": len(study.marks),
        }
        results = {"utilities": used, "recommendations": recommendations}
        results |= asdict(held_out) if held_out else {}
        show_json(
            counts
            | results
            | {"skipped": [{"file": p.file, "line": p.line, "message": p.message} for p in skipped]}
        )
        return
    say(f"{sheets.history_size(len(study.candidates), len(study.choices), len(study.marks))}.")
    say(f"Settings: {', '.join(map(_summary, definition.parameters))}.")
    say(f"Utilities: {used}, {'as stated' if utilities else 'learnt from the answers'}.")
    title("The best parts, with the chance that no other one beats them")
    rows = [
        Candidate(label=part.source_id, settings=part.settings, measurements=part.measurements)
        for part in parts
    ]
    show_parts(definition, rows, chance=[chance(entry.probability) for entry in best])
    if held_out:
        _show_held_out(held_out)


def _show_held_out(held_out: HeldOut) -> None:
    title(f"Held-out log score, for each part shown, over {held_out.folds} folds; higher is better")
    say(f"{held_out.log_score:.3f} for the model")
    say(f"{held_out.baseline_log_score:.3f} for one chance that is the same for every part")
    title("Held-out accuracy")
    say(f"{held_out.accuracy:.3f} for the model")
    say(f"{held_out.baseline_accuracy:.3f} for the commonest answer")


def _skipped_lines(history: History, allowed: bool) -> list[Problem]:
    sheets.show_notices(history.notices)
    if not allowed:
        sheets.refuse_bad_lines(history.problems, "mend {}, or add --skip-invalid")
    skipped = history.problems + history.orphans
    for problem in by_cause(skipped):
        warn(f"skipped {problem}")
    return skipped


def _summary(parameter: Parameter) -> str:
    values = len(kind_of(parameter).options)
    return (
        f"{parameter.name} ({counted(values, 'value')})"
        if values
        else with_unit(parameter.name, parameter.unit)
    )
