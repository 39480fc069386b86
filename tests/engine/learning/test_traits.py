"""Remarks teach where each trait lies, and rankings what it costs."""

from dataclasses import replace

import numpy as np
import pytest
import torch

import choicebo_engine as engine
from choicebo_engine import Candidate, Mark, Options, SpaceError, Status, Study, Trait
from choicebo_engine.likelihood.remark import RemarkLikelihood
from tests.support.studies import box, random_study, ranked

COLOUR, FLASH = Trait("colour", "pale", "dark"), Trait("flash")
TODAY = {"x0": 0.7, "x1": 0.8, "x2": 0.5}


def levels(settings):
    return {"colour": 5 * (settings["x0"] - 0.4), "flash": 4 * (settings["x1"] - 0.5)}


def liking(settings):
    """Flash does not matter to this simulated judge."""
    return -abs(levels(settings)["colour"])


def remark(part, settings, judge="", offset=0.0):
    seen = {
        t.name: np.clip(levels(settings)[t.name] + offset, t.levels[0], 2) for t in (COLOUR, FLASH)
    }
    return Mark(part, judge=judge, remarks={name: round(level) for name, level in seen.items()})


@pytest.fixture(scope="module")
def study():
    study = random_study(liking, inputs=3, parts=16, choices=30, answer=ranked, aim="one")
    parts = (*study.candidates, Candidate(TODAY))
    marks = tuple(remark(k, part.settings) for k, part in enumerate(parts))
    return replace(study, candidates=parts, marks=marks, traits=(COLOUR, FLASH), reference=16)


def test_the_levels_of_a_remark_have_chances_that_sum_to_one_and_the_stated_slopes():
    marks = [Mark(0, remarks={"colour": level}) for level in COLOUR.levels]
    marks += [Mark(0, remarks={"flash": level}) for level in FLASH.levels]
    likelihood = RemarkLikelihood.of(marks, (COLOUR, FLASH), {})
    values = torch.linspace(-9, 9, 14).view(1, 2, 1, 7).requires_grad_()
    log_chances, gradient, _ = likelihood.evaluate(values, torch.zeros(1, 0), without_slips=False)
    for chances in log_chances.exp().split([5, 3]):
        torch.testing.assert_close(chances.sum(0), torch.ones(1, 7))
    torch.testing.assert_close(gradient, torch.autograd.grad(log_chances.sum(), values)[0])


def test_the_conclusion_says_what_is_wrong_today_and_which_setting_cures_it(study):
    colour, flash = engine.conclude(study, seed=0).traits
    assert colour.reference_level.low < 1.5 < colour.reference_level.high
    assert flash.reference_level.low < 1.2 < flash.reference_level.high
    assert (colour.level.mean, colour.causes) == (pytest.approx(0, abs=0.4), ("x0",))


def test_the_diagnosis_tells_which_settings_move_a_trait_and_which_traits_cost_liking(study):
    wrong = replace(COLOUR, falls_with=("x0",)), replace(FLASH, rises_with=("x1",))
    diagnosis = engine.diagnose(replace(study, traits=wrong), seed=0)
    colour, flash = diagnosis.traits
    told = [each.arguments for each in diagnosis.warnings if each.code == "DIRECTION_OVERRULED"]
    assert told == [{"trait": "colour", "setting": "x0", "stated": "falls"}]
    assert (colour.overruled, flash.overruled, colour.remarks) == (("x0",), (), 17)
    assert colour.slopes["x0"].mean == pytest.approx(4, abs=0.7)
    assert colour.slopes["x2"].low < 0 < colour.slopes["x2"].high
    assert colour.penalties[2].mean < colour.penalties[1].mean < 0.1 < flash.penalties[1].mean


def test_a_stated_direction_tells_the_better_side_before_any_part_was_made_there():
    for side, lower in [("rises_with", True), ("falls_with", False)]:
        start = Study(
            box(1),
            (Candidate({"x0": 0.5}), Candidate({"x0": 0.5})),
            options=Options(aim="one"),
            marks=tuple(Mark(part, remarks={"flash": 1}) for part in (0, 1)),
            traits=(replace(FLASH, **{side: ("x0",)}),),
        )
        [prediction] = engine.predict(start, [[{"x0": 0.2}, {"x0": 0.8}]], seed=0)
        low, high = prediction.forecasts
        assert (low.traits["flash"].mean < high.traits["flash"].mean) == lower
        assert (low.liking.mean > high.liking.mean) == lower


def test_remarks_alone_lead_to_a_recipe_that_is_just_right(study):
    marks = tuple(replace(mark, judge="ab"[mark.candidate % 2]) for mark in study.marks)
    study = replace(study, choices=(), marks=marks, reference=None)
    assert engine.diagnose(study, seed=0).traits[0].penalties == {}
    end = engine.conclude(study, seed=0)
    assert abs(levels(end.settings)["colour"]) < 0.5
    assert levels(end.settings)["flash"] < 0.5


def test_each_judge_has_an_offset_of_their_own(study):
    """One judge sees parts darker than they are, and mostly gets those with a high x2."""
    marks = [
        remark(k, part.settings, *(("late", 0.8) if part.settings["x2"] > 0.5 else ("early", -0.8)))
        for k, part in enumerate(study.candidates)
    ]
    marks += [
        remark(k, study.candidates[k].settings, *each)
        for k in range(6)
        for each in [("late", 0.8), ("early", -0.8)]
    ]
    colour, _ = engine.diagnose(replace(study, marks=tuple(marks)), seed=0).traits
    assert abs(colour.slopes["x2"].mean) < 0.8  # pooled, the judges would make it about 2


def test_a_failed_run_may_carry_remarks_and_a_trait_without_any_changes_nothing(study):
    failed = replace(study.candidates[0], status=Status.FAILED)
    choices = tuple(answer for answer in study.choices if 0 not in answer.shown)
    study = replace(study, candidates=(failed, *study.candidates[1:]), choices=choices)
    more = replace(study, traits=(*study.traits, Trait("warp")))
    assert engine.ask(more, seed=0).settings == engine.ask(study, seed=0).settings
    assert [report.remarks for report in engine.diagnose(more, seed=0).traits] == [17, 17]


@pytest.mark.parametrize("remarks", [{"flash": -1}, {"colour": 3}, {"warp": 1}])
def test_a_level_that_a_trait_lacks_is_refused(study, remarks):
    with pytest.raises(ValueError, match=r"marks\[0\].remarks"):
        replace(study, marks=(Mark(0, remarks=remarks),))


def test_a_direction_must_name_a_numeric_setting(study):
    with pytest.raises(SpaceError, match="oven"):
        replace(study, traits=(COLOUR, replace(FLASH, rises_with=("oven",))))


def test_one_who_only_remarks_has_no_say_in_liking_and_remarks_alone_give_no_window(study):
    study = replace(study, marks=tuple(replace(mark, judge="inspector") for mark in study.marks))
    assert list(engine.conclude(study, seed=0).by_judge) == [""]
    assert engine.conclude(replace(study, choices=()), seed=0).window == {}
