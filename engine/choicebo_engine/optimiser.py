"""The engine's verbs. Each is a pure function of a study, a seed and maybe a checkpoint.

Torch is imported only when a model is needed, so a process that never fits stays small.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from choicebo_engine.asking.live import try_or_hold
from choicebo_engine.asking.plan import Plan
from choicebo_engine.asking.search import search
from choicebo_engine.comparisons import linking
from choicebo_engine.conclusions.flags import of_recommendation
from choicebo_engine.notices import Notice
from choicebo_engine.production import watching
from choicebo_engine.results import (
    Conclusion,
    Diagnosis,
    NoConclusionError,
    Prediction,
    Proposal,
    Recommendation,
    Watch,
)
from choicebo_engine.space import Settings
from choicebo_engine.study import MAX_SET_SIZE, Study

if TYPE_CHECKING:
    from choicebo_engine.conclusions.tested import Concluded
    from choicebo_engine.learning.surrogates import Surrogates


def fit(study: Study, *, seed: int, checkpoint: bytes = b"") -> bytes:
    """A checkpoint that is up to date with the study, from which no other verb fits further."""
    if not study.has_evidence() and not study.has_head_start():
        return checkpoint
    return _surrogates(study, seed, checkpoint).checkpoint.write(study)


def ask(
    study: Study,
    *,
    count: int | None = None,
    context: Settings | None = None,
    batch: str = "",
    seed: int,
    checkpoint: bytes = b"",
    confirm: bool = False,
    judge: str | None = None,
    least_pleased: bool = False,
) -> Proposal:
    """New candidates and the comparisons to show.

    Unset, `count` is one, or as many as the first comparison needs. Zero asks for comparisons only.
    `batch` names the batch that the parts will join, if it has begun already.
    To `confirm`, it counts pairs, and unset is the fewest that could end the test: none once it
    has ended or run out. `judge` and `least_pleased` then say whose conclusion is confirmed.
    """
    if count is not None and count < 0:
        raise ValueError("count must not be negative")
    if confirm:
        context = study.space.clean_context(context, complete=True)
        if study.reference is None:
            raise NoConclusionError(Notice("NO_REFERENCE"))
        from choicebo_engine.conclusions.confirmation import blind_pairs

        end = _concluded(study, context, seed, checkpoint, judge, least_pleased)
        return blind_pairs(end, count, judge=judge, least_pleased=least_pleased)
    if count is None:
        count = max(1, study.options.set_size - len(linking.partners(study)))
    region = study.space.region(study.space.clean_context(context, complete=count > 0))
    plan = Plan(study, region, batch or f"\0{len(study.candidates)}")
    return (try_or_hold if study.options.live and count else search)(plan, count, seed, checkpoint)


def recommend(
    study: Study,
    *,
    context: Settings | None = None,
    limit: int | None = None,
    judge: str | None = None,
    seed: int,
    checkpoint: bytes = b"",
) -> tuple[Recommendation, ...]:
    """The best parts made, the surest first. Without a limit, as few as cover the front well."""
    context = study.space.clean_context(context, complete=False)
    if limit is not None and limit < 1:
        raise ValueError("limit must be at least 1")
    if not study.has_ranking():
        return ()
    from choicebo_engine.conclusions.recommendation import Standings

    surrogates = _surrogates(study, seed, checkpoint, judge)
    return Standings.of(surrogates, context, seed=seed).recommendation(limit)


def recommendation_warnings(study: Study, *, context: Settings | None = None) -> tuple[Notice, ...]:
    """Why `recommend` gives nothing, or reasons to read its list with care. It needs no fit."""
    return of_recommendation(study, study.space.clean_context(context, complete=False))


def conclude(
    study: Study,
    *,
    context: Settings | None = None,
    judge: str | None = None,
    least_pleased: bool = False,
    seed: int,
    checkpoint: bytes = b"",
) -> Conclusion:
    """The one recipe to run. Raises `NoConclusionError` while there is none."""
    context = study.space.clean_context(context, complete=False)
    from choicebo_engine.conclusions.conclusion import conclusion

    end = conclusion(_concluded(study, context, seed, checkpoint, judge, least_pleased))
    return watching.leading(end, study, watching.drift(study, context))


def watch(study: Study, *, context: Settings | None = None) -> Watch:
    """Whether the reference's recipe has drifted in production, and the settings to run now.

    A correction makes its own fit. Raises `NoConclusionError` without a reference.
    """
    context = study.space.clean_context(context, complete=False)
    return watching.watch(study, context)


def predict(
    study: Study,
    sets: Sequence[Sequence[Settings]],
    *,
    judge: str | None = None,
    seed: int,
    checkpoint: bytes = b"",
) -> tuple[Prediction, ...]:
    """What a judge would choose from each set of recipes."""
    if not all(1 <= len(members) <= MAX_SET_SIZE for members in sets):
        raise ValueError(f"each set must have 1 to {MAX_SET_SIZE} members")
    sets = [[study.space.clean(settings) for settings in members] for members in sets]
    from choicebo_engine.conclusions.forecast import predictions

    return predictions(_surrogates(study, seed, checkpoint, judge), sets, seed=seed)


def diagnose(study: Study, *, seed: int, checkpoint: bytes = b"") -> Diagnosis:
    """What has been learnt, how far to trust it, and whether to go on."""
    from choicebo_engine.diagnostics.diagnosis import examine

    found = examine(study, seed=seed, checkpoint=checkpoint)
    drift = watching.drift(study, {})
    return replace(found, advice=watching.advice(study, drift, found.advice))


def _surrogates(
    study: Study, seed: int, checkpoint: bytes, judge: str | None = None
) -> "Surrogates":
    from choicebo_engine.learning.surrogates import Surrogates

    return Surrogates.of(study, seed=seed, checkpoint=checkpoint).seen_by(judge)


def _concluded(
    study: Study,
    context: Settings,
    seed: int,
    checkpoint: bytes,
    judge: str | None,
    least_pleased: bool,
) -> "Concluded":
    from choicebo_engine.conclusions.tested import Concluded

    surrogates = _surrogates(study, seed, checkpoint, judge)
    return Concluded.of(surrogates, context, seed=seed, judge=judge, least_pleased=least_pleased)
