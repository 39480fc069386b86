from dataclasses import replace

import numpy as np
import pytest

import choicebo_engine as engine
from choicebo_engine import Candidate, Choice, Int, Objective, Options, Space, Status, Study
from choicebo_engine.learning.utilities import learn
from tests.support.notices import data
from tests.support.studies import box, random_study, ranked, run, two_hills


def separate(settings):
    return [settings["x0"], -settings["x1"]]


@pytest.fixture(scope="module")
def study():
    clean = random_study(separate, inputs=3, parts=30, choices=120)

    def lead(choice):
        values = np.array([separate(clean.candidates[i].settings) for i in choice.shown])
        return (values.max(0) - values[values.sum(1).argmin()]).min() * (len(choice.chosen) == 1)

    clearest = max(clean.choices, key=lead)
    losers = tuple(part for part in clearest.shown if part not in clearest.chosen)
    return replace(clean, choices=(*clean.choices, Choice(clearest.shown, losers)))


@pytest.fixture(scope="module")
def diagnosis(study):
    return engine.diagnose(study, seed=0)


def test_the_evidence_favours_two_utilities(diagnosis):
    assert (diagnosis.utilities, diagnosis.utilities_learnt) == (2, True)
    one, two, three = diagnosis.evidence
    assert one.elbo < two.elbo > three.elbo
    assert one.psis_loo < two.psis_loo < 0


def test_each_utility_has_its_own_setting_and_the_idle_one_matters_to_none(diagnosis):
    leading = {effect.parameter: effect for effect in diagnosis.effects if effect.importance > 0.8}
    assert {effect.utility for effect in leading.values()} == {0, 1}
    assert leading["x0"].points[0][1].high < 0 < leading["x0"].points[-1][1].low
    assert leading["x1"].points[0][1].low > 0 > leading["x1"].points[-1][1].high


def test_the_planted_slip_is_the_most_doubtful_choice(study, diagnosis):
    assert diagnosis.doubts[0].choice == len(study.choices) - 1
    assert len(diagnosis.doubts) <= 3


def test_leave_one_out_accuracy_is_that_of_held_out_choices(study, diagnosis):
    fresh = random_study(separate, inputs=3, parts=30, choices=420).choices[120:]
    sets = [[study.candidates[i].settings for i in choice.shown] for choice in fresh]
    predicted = np.array([p.probabilities for p in learn(study, seed=0).predict(sets)]) > 0.5
    held_out = np.mean(predicted == [[i in c.chosen for i in c.shown] for c in fresh])
    assert diagnosis.accuracy == pytest.approx(held_out, abs=0.04)
    assert diagnosis.accuracy > diagnosis.baseline_accuracy + 0.2


def test_progress_jumps_when_the_best_part_is_made():
    weights = [3.0, 1.0, 2.0, 9.0, 2.5]
    parts = tuple(Candidate({"x0": w / 10}, measurements={"weight": w}) for w in weights)
    study = Study(box(1), parts, objectives=(Objective("weight", "maximize"),))
    assert [s.progress for s in engine.diagnose(study, seed=0).standings] == [0, 0, 0, 1, 1]


def test_the_advice_is_to_go_on_while_much_is_left_and_to_stop_when_little_is():
    assert engine.diagnose(Study(box(2)), seed=0).advice.go_on
    assert engine.diagnose(random_study(two_hills, choices=30), seed=0).advice.go_on
    study, checkpoint = run(Study(box(2), options=Options(utilities=2)), two_hills, 45)
    assert not engine.diagnose(study, seed=0, checkpoint=checkpoint).advice.go_on


@pytest.mark.parametrize(
    ("levels", "status", "advice"),
    [
        (1, Status.MADE, ("STOP", {"why": "all_tried"})),
        (1, Status.FAILED, ("STOP", {"why": "all_tried"})),
        (1, Status.PENDING, ("GO_ON", {"why": "too_early"})),
        (3, Status.FAILED, ("CHANGE_RANGES", {})),
    ],
)
def test_the_advice_says_why_nothing_has_been_judged(levels, status, advice):
    study = Study(Space([Int("n", 1, levels)]), (Candidate({"n": 1}, status),))
    assert data([engine.diagnose(study, seed=0).advice.reason]) == [advice]


def measured(study, objective):
    parts = (replace(p, measurements={objective.name: p.settings["x0"]}) for p in study.candidates)
    return replace(study, candidates=tuple(parts), objectives=(objective,))


def test_the_advice_says_so_when_no_part_keeps_a_measured_limit():
    study = measured(random_study(two_hills, utilities=2), Objective("gap", at_least=5))
    assert engine.diagnose(study, seed=0).advice.reason.code == "CHANGE_LIMITS"
    assert engine.recommend(study, seed=0) == ()


def test_a_limit_alone_ranks_no_part():
    study = measured(random_study(two_hills, choices=0), Objective("gap", at_most=0.5))
    assert engine.diagnose(study, seed=0).advice.reason.arguments == {"why": "too_early"}
    assert engine.recommend(study, seed=0) == ()


def test_parts_still_to_come_do_not_change_the_expected_gain():
    study = random_study(two_hills, utilities=2)
    pending = (Candidate(s, Status.PENDING) for s in engine.ask(study, count=12, seed=0).settings)
    waiting = replace(study, candidates=(*study.candidates, *pending))
    assert engine.diagnose(waiting, seed=0).advice == engine.diagnose(study, seed=0).advice


def test_a_healthy_study_has_no_warning(diagnosis):
    assert diagnosis.warnings == ()


def test_the_log_score_is_that_of_answers_left_out():
    def either_way(candidates, shown, utilities, rng=np.random.default_rng(0)):  # noqa: B008
        return Choice(tuple(shown), (shown[rng.integers(2)],))

    def log_score(**judge):
        study = random_study(lambda s: s["x0"], size=2, choices=80, utilities=1, **judge)
        return engine.diagnose(study, seed=0).log_score

    assert log_score(answer=either_way) == pytest.approx(np.log(0.5), abs=0.08)
    assert -0.2 < log_score() < 0


def test_a_judge_with_a_taste_of_their_own_is_told_from_one_who_answers_at_random():
    def liking(sugar):
        return lambda s: -((s["x0"] - sugar) ** 2) - (s["x1"] - 0.6) ** 2

    rng = np.random.default_rng(0)
    panel = {"a": liking(0.8), "b": liking(0.8), "dry": liking(0.2), "any": lambda _: rng.random()}
    study = random_study(liking(0.8), choices=30, aim="one")
    answers = (ranked(study.candidates, c.shown, panel[j], j) for c in study.choices for j in panel)
    study = replace(study, choices=tuple(answers))
    diagnosis = engine.diagnose(study, seed=0)
    a, b, dry, careless = diagnosis.judges
    assert min(a.reliability, b.reliability, dry.reliability) >= 0.9
    assert careless.unreliable
    assert (a.differs_on, b.differs_on, dry.differs_on) == ((), (), ("x0",))
    assert dry.disagreement > 0.2 > a.disagreement
    assert {study.choices[doubt.choice].judge for doubt in diagnosis.doubts} <= {"any"}


def test_a_long_study_is_weighed_on_some_of_its_answers_and_says_so():
    diagnosis = engine.diagnose(random_study(separate, parts=40, choices=500, utilities=1), seed=0)
    assert data(diagnosis.warnings) == [
        ("OTHER_UTILITIES", {"utilities": 2}),
        ("EVIDENCE_SAMPLED", {"weighed": 300, "choices": 500}),
    ]


def test_one_answer_against_the_rest_is_not_yet_a_taste():
    study = random_study(lambda s: s["x0"], inputs=1, parts=6, choices=30, size=2)
    order = np.argsort(study.points()[:, 0]).tolist()
    against = Choice((order[0], order[-1]), (order[0],), "visitor")
    visitor = engine.diagnose(replace(study, choices=(*study.choices, against)), seed=0).judges[1]
    assert (visitor.disagreement, visitor.differs_on) == (0, ())


def test_the_expected_gain_is_small_when_the_best_part_is_nearly_the_best_possible():
    def hill(settings):
        return -((settings["x0"] - 0.3) ** 2) - (settings["x1"] - 0.6) ** 2

    study, checkpoint = run(Study(box(2)), hill, 25)
    assert max(hill(part.settings) for part in study.candidates) > -0.002
    advice = engine.diagnose(study, seed=0, checkpoint=checkpoint).advice
    assert advice.expected_gain < 0.01
    assert advice.reason.arguments == {"why": "gain", "gain": advice.expected_gain}
