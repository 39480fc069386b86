import numpy as np
import pytest
from scipy.special import softmax

from benchmarks.calibration import people, studies
from benchmarks.calibration.answers import Answers, random_sets
from benchmarks.calibration.logit import Logit
from benchmarks.calibration.reliability import Reliability
from benchmarks.cells import Cell, Results


def test_honest_chances_have_no_calibration_error_and_errors_that_cancel_do():
    rng = np.random.default_rng(0)
    rates = rng.random(20_000)
    happened = (rng.random(len(rates)) < rates).astype(float)
    honest, too_sure = Reliability(rates, happened), Reliability(rates.round(), happened)
    assert honest.calibration_error < 0.01
    assert honest.log_score == pytest.approx(-0.5, abs=0.01)
    assert (too_sure.gap, too_sure.calibration_error) == pytest.approx((0, 0.25), abs=0.01)


def test_the_logit_recovers_the_chances_of_a_judge_who_picks_one():
    rng = np.random.default_rng(0)
    features, shown = rng.normal(size=(30, 2)), random_sets(30, 3, 2000, rng)
    truth = softmax((features @ [1.0, -0.5])[shown], axis=1)
    answers = Answers(shown, rng.multinomial(1, truth).astype(bool))
    assert Logit.tuned(features, answers).chances(answers) == pytest.approx(truth, abs=0.04)


def test_a_survey_is_read_less_its_impossible_rows_and_scored(tmp_path):
    (folder := tmp_path / "electricity").mkdir()
    (folder / "candidates.csv").write_text("id,price\na,1\nb,2\nc,3\n")
    rows = ["a b,a,x", "b c,b,y", "a c,a,x", "a c,a,y"] * 5 + ["a b,c,x"]
    (folder / "choices.csv").write_text("\n".join(["shown,chosen,judge", *rows]))
    cells = people.BENCHMARK.cells(problems=["households"], methods=["choicebo", "linear"])
    results = Results(tmp_path / "runs", cells)
    people.BENCHMARK.run(results, data=tmp_path)
    for held in people.HeldOut.by_method(results, "households").values():
        assert held.stated.shape == (1, 20, 2)
        assert held.favourites.happened.all()
    assert "| households | choicebo | -0." in people.tables(results)[0]


@pytest.mark.slow
def test_a_simulated_study_states_every_chance_of_its_aim(monkeypatch):
    monkeypatch.setattr(studies, "CHECKED_AT", (12,))
    one = studies.measure(Cell("Moulding", "careful", 100))
    front = studies.measure(Cell("Bowl", "careful", 100))
    assert {*one, *front, "slip"} == set(studies.FIGURES)
    assert Reliability.of(front["predict"]).log_score > np.log(0.5)
