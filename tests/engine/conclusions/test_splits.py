from dataclasses import replace

import numpy as np

import choicebo_engine as engine
from tests.support.studies import random_study, ranked


def likes(sugar):
    return lambda s: -((s["x0"] - sugar) ** 2) - (s["x1"] - 0.6) ** 2


def conclusion(panel, **changes):
    study = random_study(likes(0.8), choices=20, aim="one")
    answers = (ranked(study.candidates, c.shown, panel[j], j) for c in study.choices for j in panel)
    return engine.conclude(replace(study, choices=tuple(answers), **changes), seed=0)


def test_a_split_names_the_setting_and_who_wants_what_even_without_a_reference():
    end = conclusion({"day": likes(0.85), "late": likes(0.85), "night": likes(0.15)})
    [split] = end.splits
    less, more = split.camps
    assert (split.parameter, less.judges, more.judges) == ("x0", ("night",), ("day", "late"))
    assert less.value < 0.4 < 0.6 < more.value


def test_judges_who_agree_or_answer_at_random_make_no_split():
    rng = np.random.default_rng(0)
    end = conclusion({"day": likes(0.8), "night": likes(0.8), "any": lambda _: rng.random()})
    assert end.splits == ()
