"""The ways in which a plant records production, and what Watch makes of each."""

from dataclasses import replace

import numpy as np
import pytest

import choicebo_engine as engine
from choicebo_engine import Candidate, Float, Linear, Mark, Objective, Space, Status, Study, Trait

TODAY = {"heat": 5.0, "speed": 5.0}
BORE = Objective("bore", target=12)
HEAT, SPEED = Float("heat", 0, 10), Float("speed", 0, 10)


class Press:
    """The bore is 12 at today's recipe, rises one for one with heat, and scatters by 0.1."""

    def __init__(self, *parameters, gauge=BORE, constraints=(), search=8, today=TODAY, **fields):
        self.rng, self.lot, self.gains = (
            np.random.default_rng(3),
            0.0,
            fields.pop("gains", {"heat": 1}),
        )
        space = Space(parameters or (HEAT, SPEED), constraints)
        self.study = Study(space, objectives=(gauge,) if gauge else (), **fields)
        for recipe in space.decode(space.region().sample(search, self.rng)):
            self.run(1, recipe)
        self.run(1, today).adopt()

    def run(self, count, recipe=TODAY, *, lot=None, **fields):
        self.lot = self.lot if lot is None else lot
        mean = 12 + self.lot + sum(gain * (recipe[name] - 5) for name, gain in self.gains.items())
        bores = self.rng.normal(mean, 0.1, count).tolist()
        new = (Candidate(recipe, measurements={"bore": b}, added=True, **fields) for b in bores)
        self.study = replace(self.study, candidates=(*self.study.candidates, *new))
        return self

    def marked(self, marks):
        """One more part for each mark."""
        first = len(self.study.candidates)
        new = (Mark(first + n, **mark) for n, mark in enumerate(marks))
        self.study = replace(self.run(len(marks)).study, marks=(*self.study.marks, *new))
        return self

    def adopt(self):
        self.study = replace(self.study, reference=len(self.study.candidates) - 1)
        return self

    def watch(self, **context):
        return engine.watch(self.study, context=context)


def test_until_the_evidence_is_there_the_settings_are_the_references_own():
    press = Press()
    codes = [press.run(count).watch().advice.code for count in (0, 3, 60)]
    assert codes == ["NO_PRODUCTION", "LEARNING_THE_LINE", "STEADY"]
    seen = press.watch()
    assert (seen.drifted, seen.since, seen.names, seen.settings) == (False, None, (), TODAY)
    [chart] = seen.charts
    assert (chart.centre, chart.scatter) == pytest.approx((12, 0.1), abs=0.04)


@pytest.mark.parametrize("adopts", [False, True])
def test_a_correction_is_held_until_the_drift_goes_on(adopts):
    press = Press().run(30).run(5, lot=0.6)
    seen = press.watch()
    assert (seen.since, seen.names, seen.advice.code) == (39, ("bore",), "DRIFT")
    assert seen.settings == {"heat": pytest.approx(4.4, abs=0.12), "speed": 5}
    press.run(1, seen.settings)
    if adopts:
        press.adopt()
    back = press.run(15, seen.settings).watch()
    assert (back.drifted, back.settings) == (not adopts, seen.settings)
    assert back.advice.code == ("STEADY" if adopts else "CORRECTED")
    assert back.charts[0].centre == seen.charts[0].centre
    assert press.run(5, seen.settings, lot=1.2).watch().settings["heat"] == pytest.approx(
        3.8, abs=0.15
    )


def test_of_two_settings_that_would_do_it_moves_the_one_that_judges_do_not_mind():
    press = Press(search=14, gains={"heat": 1, "speed": 0.7}, options=engine.Options(aim="one"))
    heats = enumerate(part.settings["heat"] for part in press.study.candidates)
    marks = (Mark(at, score=max(1, 9 - 2 * abs(heat - 5))) for at, heat in heats)
    press.study = replace(press.study, marks=tuple(marks))
    seen = press.run(30).run(5, lot=1.5).watch()
    by_heat, by_speed = 5 - seen.settings["heat"], 0.7 * (5 - seen.settings["speed"])
    assert by_heat + by_speed == pytest.approx(1.5, rel=0.2)
    assert by_speed > 3 * by_heat


def test_a_correction_keeps_the_largest_move_and_the_constraints():
    total = Linear({"heat": 1, "speed": 1}, equals=10)
    press = Press(replace(HEAT, max_move=0.3), SPEED, constraints=[total])
    seen = press.run(30).run(5, lot=1).watch()
    assert (seen.settings, seen.uncorrectable) == (pytest.approx({"heat": 4.7, "speed": 5.3}), ())


@pytest.mark.parametrize(("low", "search"), [(5, 8), (0, 0)], ids=["at a bound", "no search"])
def test_it_says_when_no_setting_is_known_to_help(low, search):
    seen = Press(replace(HEAT, low=low), SPEED, search=search).run(30).run(5, lot=1).watch()
    assert (seen.uncorrectable, seen.settings) == (("bore",), TODAY)
    assert seen.advice.code == "DRIFT_UNCORRECTABLE"


def test_a_change_for_the_better_changes_no_setting():
    seen = Press(gauge=Objective("bore", "maximize")).run(30).run(5, lot=1).watch()
    assert (seen.drifted, seen.advice.code, seen.settings) == (True, "DRIFT_HARMLESS", TODAY)
    assert not Press(gauge=None).marked([{"score": 5}] * 20 + [{"score": 8}] * 9).watch().drifted


def test_the_alarm_ends_when_the_line_returns_or_its_level_is_accepted():
    assert not Press().run(30).run(40, lot=1).run(8, lot=0).watch().drifted
    assert not Press().run(30).run(10, lot=1).adopt().run(20).watch().drifted


def test_a_new_recipe_that_no_alarm_led_to_sets_its_own_standard():
    press, other = Press().run(30), {"heat": 7.0, "speed": 5.0}
    assert press.run(5, other).watch().advice.code == "OTHER_RECIPE_RUNS"
    assert press.adopt().run(20, other).watch().advice.code == "STEADY"


def test_a_search_by_hand_is_no_correction():
    press = Press(gauge=Objective("bore", "maximize")).run(30).run(5, lot=1)
    for heat in (2.0, 8.0, 3.0):
        press.run(1, {"heat": heat, "speed": 5.0})
    assert press.watch().settings == TODAY


@pytest.mark.parametrize("after", [0, 1, 20])
def test_one_mistyped_reading_is_no_drift_and_hides_none(after):
    press = Press(search=0).run(30).run(1, lot=108).run(after, lot=0)
    assert not press.watch().drifted
    assert press.run(6, lot=0.4).watch().drifted


def test_a_recipe_that_the_plc_has_rounded_is_watched():
    press = Press(today={"heat": 5.04, "speed": 4.93}, gauge=Objective("bore", "maximize"))
    assert press.run(30).run(5, lot=1).watch().since == 39


def test_days_that_differ_are_no_drift_but_a_run_of_scrap_is():
    press = Press(search=0, gauge=replace(BORE, at_most=13))
    for day, lot in enumerate([0, 0.3, -0.25, 0.1, 0.35, -0.3]):
        assert not press.run(8, lot=lot, batch=str(day)).watch().drifted
    press = Press(search=0, gauge=replace(BORE, at_most=12.3))
    assert press.run(2, batch="monday").run(5, lot=0.7, batch="tuesday").watch().since == 3


@pytest.mark.parametrize(
    ("usual", "drifted", "name"),
    [
        ({"score": 7}, {"score": 5}, "score"),
        ({"acceptable": True}, {"acceptable": False}, "acceptable"),
    ],
)
def test_marks_alone_show_a_drift(usual, drifted, name):
    press = Press(gauge=None).marked([usual] * 12 + [drifted] + [usual] * 12)
    assert not press.watch().drifted
    seen = press.marked([drifted] * 5).watch()
    assert (seen.since, seen.uncorrectable, seen.settings) == (34, (name,), TODAY)


def test_a_stricter_judge_on_the_next_shift_is_no_drift():
    day = [{"score": score, "judge": "day"} for score in (7, 8, 7, 6) * 8]
    night = [{"score": score, "judge": "night"} for score in (5, 6, 5, 4) * 4]
    press = Press(gauge=None).marked(day).marked(night)
    assert not press.watch().drifted
    assert press.marked(day).marked([{"score": 3, "judge": "night"}] * 6).watch().drifted


def test_runs_that_begin_to_fail_are_a_drift():
    seen = Press().run(30).run(3, status=Status.ABANDONED).run(4, status=Status.FAILED).watch()
    assert (seen.since, seen.names) == (42, ("failed runs",))


def test_remarks_alone_are_corrected_by_a_stated_direction_and_lead_the_verdict():
    colour = Trait("colour", "pale", "dark", rises_with=("heat",))
    press = Press(gauge=None, search=0, traits=(colour,))
    press.marked([{"remarks": {"colour": level}} for level in [0] * 20 + [1] * 6])
    end = engine.conclude(press.study, seed=0)
    assert (end.advice.step, end.drift.names) == ("correct", ("colour",))
    assert end.drift == press.watch()
    assert end.drift.settings["heat"] < 4


def test_a_new_lot_is_on_the_same_chart_and_stays_in_the_settings():
    lot = engine.Category("lot", ["a", "b"], context=True)
    press = Press(HEAT, lot, today={"heat": 5.0, "lot": "a"}).run(30, {"heat": 5.0, "lot": "a"})
    assert press.watch(lot="b").settings == {"heat": 5, "lot": "b"}
    seen = press.run(5, {"heat": 5.0, "lot": "b"}, lot=0.6).watch()
    assert seen.settings == {"heat": pytest.approx(4.4, abs=0.15), "lot": "b"}


LIMITED = replace(BORE, at_least=11.5, at_most=12.5)


@pytest.mark.parametrize(
    ("count", "heat", "status"),
    [(1, 9.0, Status.MADE), (6, 14.0, Status.MADE), (6, 2.0, Status.FAILED)],
    ids=["one stray part", "out of bounds", "failed"],
)
def test_not_every_run_after_an_alarm_is_a_correction(count, heat, status):
    press = Press().run(30).run(5, lot=0.6)
    advised = press.watch().settings
    seen = press.run(count, {"heat": heat, "speed": 5.0}, status=status).watch()
    assert seen.settings == pytest.approx(advised, abs=0.1)


def test_a_stray_part_of_the_old_recipe_does_not_end_a_correction():
    corrected = {"heat": 4.4, "speed": 5.0}
    assert Press().run(30).run(5, lot=0.6).run(20, corrected).run(1).watch().settings == corrected


def test_a_judge_who_starts_with_a_drift_does_not_hide_it():
    early, late = {"acceptable": True, "judge": "early"}, {"acceptable": False, "judge": "late"}
    assert Press(gauge=None).marked([early] * 30 + [late] * 30).watch().since == 39


def test_one_bad_cavity_is_a_drift_that_no_setting_cures():
    press = Press(gauge=LIMITED).run(30)
    for _ in range(10):
        press.run(1, lot=1).run(3, lot=0)
    seen = press.watch()
    assert (seen.since, seen.uncorrectable, seen.settings) == (39, ("bore",), TODAY)


def test_a_bound_that_leaves_scrap_is_named_with_the_correction():
    seen = Press(replace(HEAT, low=4.4), SPEED, gauge=LIMITED).run(30).run(5, lot=1).watch()
    assert (seen.settings["heat"], seen.uncorrectable) == (4.4, ("bore",))


def test_small_moves_follow_one_another():
    press = Press(replace(HEAT, max_move=0.15), SPEED).run(20)
    for heat in 5 - 0.15 * np.arange(9):
        press.run(2, {"heat": float(heat), "speed": 5.0}, lot=2)
    assert press.watch().settings["heat"] == pytest.approx(heat - 0.15)
