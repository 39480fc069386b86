"""A machine's limits, overrides and earlier studies."""

import numpy as np
import pytest

import choicebo

POWER = choicebo.Float("power", 1000, 4000, max_move=400)
NOZZLE = choicebo.Levels("nozzle", [0.8, 1.0, 2.0], withdrawn=[2.0], unit="mm")
GAS = choicebo.Category("gas", ["air", "oxygen"], withdrawn=["oxygen"])
PASSES = choicebo.Int("passes", 1, 4)
LIMITS = (
    choicebo.Linear({"power": 1}, at_most=3900),
    choicebo.Formula("power / sqrt(nozzle)", at_most=3500),
)
COST = choicebo.Objective("cost", "minimize", formula="0.002 * power")


def test_a_definition_with_limits_reads_back_as_it_was_written(client, name):
    client.create_study(f"{name}-steel", [POWER])
    info = client.create_study(
        name,
        [POWER, NOZZLE, GAS],
        constraints=LIMITS,
        objectives=[COST],
        learn_from=[f"{name}-steel"],
        same_batch=True,
        questions_per_ask=3,
    ).info()
    assert (info.parameters, info.constraints) == ((POWER, NOZZLE, GAS), LIMITS)
    assert (info.objectives, info.learn_from) == ((COST,), (f"{name}-steel",))
    assert (info.options.same_batch, info.options.questions_per_ask) == (True, 3)


def test_new_constraints_replace_every_kind_even_those_that_somebody_else_added(client, name):
    study = client.create_study(
        name, [POWER, NOZZLE, choicebo.Float("wax", 0, 1), choicebo.Float("oil", 0, 1)]
    )
    limits = (*LIMITS, choicebo.AtMost(1, ["wax", "oil"]))
    assert client.study(name).update(constraints=limits).constraints == limits
    for _ in range(2):
        assert study.update(constraints=LIMITS[:1], request_id="r").constraints == LIMITS[:1]


def test_a_catalogue_is_given_read_replaced_and_removed(client, name):
    recipes = [{"passes": 2, "gas": "air"}, {"gas": "air", "passes": np.int64(3)}]
    study = client.create_study(name, [PASSES, GAS], catalogue=iter(recipes))
    assert study.catalogue() == recipes
    assert type(study.catalogue()[0]["passes"]) is int
    assert study.update(catalogue=recipes[:1]).counts.catalogue == 1
    assert study.update(note="the catalogue stays").counts.catalogue == 1
    study.update(catalogue=None)
    assert study.catalogue() is None


def test_a_recipe_in_a_catalogue_may_lack_a_setting(client, name):
    passes = choicebo.Int("passes", 1, 4, only_if={"gas": ["air"]})
    recipes = [{"gas": GAS.values[1]}, {"gas": "air", "passes": 2}]
    assert client.create_study(name, [GAS, passes], catalogue=recipes).catalogue() == recipes


def test_a_catalogue_of_several_pages_comes_back_whole(client, name):
    recipes = [dict.fromkeys("abcdef", n / 100_000) for n in range(100_000)]
    study = client.create_study(
        name, [choicebo.Float(x, 0, 1) for x in "abcdef"], catalogue=recipes
    )
    assert study.catalogue() == recipes


@pytest.mark.parametrize(
    ("catalogue", "field"),
    [
        ([], "catalogue"),
        ({"passes": [1, 2]}, "catalogue"),
        ([{"passes": 1}, 2], "catalogue[1]"),
        ([{"passes": 1}, {}], "catalogue.columns.passes.numbers[1]"),
        ([{"passes": 1}, {"passes": "2"}], "catalogue[1].passes"),
        ([{"passes": 1.0}, {"passes": float("nan")}], "catalogue[1].passes"),
        ([{"passes": 1}, {"passes": 1.5}], "catalogue.columns.passes.numbers[1]"),
    ],
)
def test_a_bad_recipe_is_named(client, name, catalogue, field):
    with pytest.raises(choicebo.Error) as refusal:
        client.create_study(name, [PASSES], catalogue=catalogue)
    assert refusal.value.field == field


def test_a_report_overrides_settings_removes_a_reading_and_puts_a_part_back(client, name):
    study = client.create_study(name, [PASSES], objectives=[choicebo.Objective("burr", "minimize")])
    [part] = study.ask(1).candidates
    assert part.proposed_settings is None
    run = study.report(part, settings={"passes": 9}, measurements={"burr": 2}).candidate
    assert (run.settings, run.proposed_settings) == ({"passes": 9}, part.settings)
    back = study.report(part, "pending", removed_measurements=["burr"]).candidate
    assert (back.status, back.measurements) == ("pending", {})


def test_a_parameter_that_somebody_else_adds_gets_its_type(client, name):
    study = client.create_study(name, [POWER], reference={"power": 2000})
    client.study(name).update(parameters=[POWER, PASSES], earlier_settings={"passes": 1})
    [part] = study.ask(1).candidates
    assert type(part.settings["passes"]) is int


def test_an_empty_recommendation_says_why(client, name):
    best = client.create_study(name, [PASSES]).recommend()
    assert best == []
    assert best.warnings


def test_each_judge_has_their_own_best_part_and_forecast(client, name):
    study = client.create_study(name, [PASSES], aim="one", seed=1)
    parts = study.add({"passes": n} for n in range(1, 5))
    for judge, order in {"fine": parts, "coarse": parts[::-1]}.items():
        study.tell_all([choicebo.NewChoice(parts, ranked=order)] * 8, judge=judge)
    assert study.recommend(judge="fine")[0].candidate == parts[0]
    assert study.conclude(judge="coarse").settings == {"passes": 4}
    assert study.conclude(least_pleased=True).settings["passes"] in (2, 3)
    [pair] = study.predict([[parts[0], {"passes": 9}]], judge="fine")
    assert pair.likeliest_choice == (0,)
    assert [forecast.allowed for forecast in pair.forecasts] == [True, False]
    assert all(judge.disagreement > 0 for judge in study.diagnose().judges)
