"""Making a study in the browser, and changing it."""

import re

import pytest
from playwright.sync_api import expect

import choicebo
from choicebo.v1.study_pb2 import StudyOptions
from tests.support.browser import StudyForm, axe_violations, fits_the_screen, sign_in

pytestmark = pytest.mark.browser


def start(page, name):
    form = StudyForm(page)
    form.fill(study_name=name)
    form.fill(form.rows("setting"), name="speed", from_=20, to=120)
    return form


def test_it_makes_a_study_with_todays_recipe(visit, client, name):
    form = start(visit("/new", "phone"), name)
    form.fill(what_a_good_part="first run", budget=25, worst_score="0,5", best_score=5)
    speed = form.fill(form.rows("setting").first, from_="2,5", ratios_matter=True, today="31,5")
    form.add("setting", name="lot", kind="Listed names", values="A, dry\n\n B ", the_plant=True)
    form.add("limit on a sum", weight_of_speed=2, sum_at_most=80)
    form.fill(speed, name="rate")
    form.add("gauge", name="cycle", at_most=40, unit="s", today="38.5")
    form.fill(favour="cycle", parts_in_a_comparison=4, most_scrap="0,05", margin=0.45)
    form.submit()
    expect(form.rows("setting").last.get_by_label("Today").first).to_be_focused()
    form.fill(form.rows("setting").last, today="C")
    form.submit()
    expect(form.rows("setting").last.locator(".mistake")).to_contain_text("“C” is not one of")
    assert fits_the_screen(form.page)
    assert axe_violations(form.page) == []
    form.fill(form.rows("setting").last, today="B")
    form.save(name)

    info, [today] = client.study(name).info(), client.study(name).candidates()
    assert info.parameters == (
        choicebo.Float("rate", 2.5, 120, log=True),
        choicebo.Category("lot", ["A, dry", "B"], context=True),
    )
    assert info.constraints == (choicebo.Linear({"rate": 2}, at_most=80),)
    assert info.objectives == (choicebo.Objective("cycle", "minimize", at_most=40, unit="s"),)
    assert (info.note, info.favour, info.scale) == ("first run", "cycle", (0.5, 5))
    assert (info.options.aim, info.options.budget, info.options.set_size) == ("one", 25, 4)
    assert (info.options.max_scrap, info.options.margin) == (0.05, 0.45)
    assert (today.settings, today.measurements) == ({"rate": 31.5, "lot": "B"}, {"cycle": 38.5})
    assert info.reference_id == today.id


def test_it_states_a_machines_limits_and_a_head_start(visit, client, name):
    client.create_study(f"{name}-steel", [choicebo.Float("speed", 10, 90)])
    form = start(visit("/new", locale="de-DE"), name)
    form.fill(form.rows("setting"), largest_move="12,5")
    form.add("setting", name="nozzle", kind="Listed numbers", values="1,4\n0,8\n2", unit="mm")
    form.add("limit on a formula", formula="speed / sqrt(nozle)", at_most=60)
    form.add("gauge", name="cost", formula="2 / speed +")
    form.fill(parts_go_stale=True, most_comparisons_for_a_batch=4)
    form.add("earlier study", learn_from=f"{name}-steel")
    for _ in range(2):
        form.submit()
        wrong = form.page.locator("[aria-invalid=true]:focus")
        expect(wrong).to_have_accessible_name(re.compile("^Formula"))
        wrong.fill(wrong.input_value().replace("nozle", "nozzle").removesuffix(" +"))
    form.save(name)

    info = client.study(name).info()
    assert info.parameters == (
        choicebo.Float("speed", 20, 120, max_move=12.5),
        choicebo.Levels("nozzle", [0.8, 1.4, 2], unit="mm"),
    )
    assert info.constraints == (choicebo.Formula("speed / sqrt(nozzle)", at_most=60),)
    assert info.objectives == (choicebo.Objective("cost", "minimize", formula="2 / speed"),)
    assert (info.options.same_batch, info.options.questions_per_ask) == (True, 4)
    assert info.learn_from == (f"{name}-steel",)


def test_the_plants_rules_are_stated_and_outlast_an_edit(visit, client, name):
    form = start(visit("/new", "phone"), name)
    form.fill(form.rows("setting"), today=50, one_value_for=True)
    dose = form.add("setting", name="dose", from_=1, to=9)
    cure = form.add("setting", name="cure", kind="Listed names", values="air\nuv", today="air")
    form.fill(dose, uv=True)
    for each in "ab":
        form.add("setting", name=each, from_=0, to=5, today=0)
    form.add("limit on ingredients", how_many=1, a=True, b=True)
    form.fill(cure, name="curing", values="air\nUV")
    form.fill(these_parts_go_to_customers=True)
    form.submit()
    expect(dose.locator(".mistake")).to_contain_text("uv")
    assert (fits_the_screen(form.page), axe_violations(form.page)) == (True, [])
    form.fill(cure, values="air\nuv")
    form.save(name)
    study = client.study(name)
    before = study.info()
    assert before.parameters[:2] == (
        choicebo.Float("speed", 20, 120, per_batch=True),
        choicebo.Float("dose", 1, 9, only_if={"curing": ["uv"]}),
    )
    assert (before.constraints, before.options.live) == ((choicebo.AtMost(1, ["a", "b"]),), True)
    assert study.candidates()[0].settings == {"speed": 50, "curing": "air", "a": 0, "b": 0}

    form = StudyForm(visit(f"/studies/{name}/edit"))
    form.fill(form.rows("setting").last, to=6)
    form.add("setting", name="c", from_=0, to=5, value_so_far=0)
    form.fill(form.rows("limit on ingredients"), c=True)
    form.save(name)
    after = study.info()
    assert (after.parameters[:4], after.options) == (before.parameters[:4], before.options)
    assert after.constraints == (choicebo.AtMost(1, ["a", "b", "c"]),)


def test_it_has_a_field_for_every_option_and_shows_only_one(visit):
    fields = visit("/new").locator("[name^='options.']").all()
    assert [each.get_attribute("name") for each in fields if each.is_visible()] == ["options.live"]
    assert {field.get_attribute("name") for field in fields} == {
        f"options.{option.json_name}" for option in StudyOptions.DESCRIPTOR.fields
    }


def test_each_mistake_is_put_beside_its_field_in_the_pages_own_words(visit, client, name):
    client.create_study(f"{name}-taken", [choicebo.Float("x", 0, 1)])
    form = start(visit("/new", "phone"), name)
    speed, gauge = form.rows("setting"), form.add("gauge", name="cycle", at_most=40)
    limit = form.add("limit on a sum", weight_of_speed=1, sum_at_most=80)
    mistakes = [
        (None, "study_name", "Gehäuse", name, "no letters with accents"),
        (None, "study_name", f"{name}-taken", name, "already a study named"),
        (speed, "to", "", 120, "This is needed."),
        (speed, "to", "1,250", 120, "Type 1250 or 1.250."),
        (speed, "to", "120 mm", 120, "with no unit"),
        (speed, "from_", 500, 20, "500 is above the upper end, 120."),
        (limit, "sum_at_most", "", 80, "an upper limit or an exact value is needed"),
        (gauge, "at_least", 50, "", "above the upper limit, 40."),
        (gauge, "name", "speed", "cycle", "“speed” is already the name of a setting or a gauge."),
        (None, "parts_kept", 2, "", "at least the parts in a comparison, 3."),
        (None, "budget", "2,5", "", "whole number"),
    ]
    for row, label, wrong, right, words in mistakes:
        form.fill(row, **{label: wrong})
        form.submit()
        expect(form.mistake).to_contain_text(words)
        expect(form.mistake).to_be_in_viewport()
        expect(form.page.locator("[aria-invalid=true]:focus")).to_have_value(str(wrong))
        form.fill(row, **{label: right})
    form.save(name)


def test_it_outlasts_the_end_of_the_sign_in(visit, guarded, name):
    page = visit(f"{guarded.http_url}/new")
    sign_in(page, guarded.tokens["admin"])
    form = start(page, name)
    page.context.clear_cookies()
    form.submit()
    with page.expect_popup() as popup:
        page.get_by_role("button", name="Sign in").click()
    assert axe_violations(popup.value) == []
    sign_in(popup.value, guarded.tokens["admin"])
    expect(popup.value.get_by_role("heading", name="Studies", exact=True)).to_be_visible()
    assert axe_violations(popup.value) == []
    form.save(name)


def test_a_lost_reply_makes_one_study(visit, client, name):
    form = start(visit("/new"), name)
    form.page.route("**/CreateStudy", lambda route: (route.fetch(), route.abort()), times=1)
    form.save(name)
    assert client.study(name).info().parameters == (choicebo.Float("speed", 20, 120),)


@pytest.fixture
def study(client, name):
    parameters = [
        choicebo.Float("speed", 0.125, 120, unit="mm/s", log=True),
        choicebo.Int("passes", 1, 9, step=2),
        choicebo.Category("gas", ["air", "N₂ <dry>"]),
    ]
    study = client.create_study(
        name,
        parameters,
        constraints=[choicebo.Linear({"speed": 1.125, "passes": -2}, at_most=100)],
        objectives=[choicebo.Objective("cycle", "minimize", at_most=40, unit="s")],
        note="Clean edges.\nNo burr.",
        favour="cycle",
        scale=(0, 10),
        kernel="rbf",
    )
    study.add([{"speed": 50, "passes": 3, "gas": "air"}])
    return study


def test_a_change_leaves_all_else_as_it_was(visit, study):
    before = study.info()
    form = StudyForm(visit(f"/studies/{study.name}/edit", locale="de-DE"))
    expect(form.rows("setting").first.get_by_label("Name", exact=True)).to_be_disabled()
    assert axe_violations(form.page) == []
    form.fill(form.rows("setting").first, to="99,5")
    form.fill(form.rows("limit on a sum"), sum_at_most=90)
    with form.page.expect_request("**/UpdateStudy") as sent:
        form.save(study.name)
    assert sent.value.post_data_json["updateMask"] == "parameters,constraints"
    after = study.info()
    assert after.parameters[0] == choicebo.Float("speed", 0.125, 99.5, unit="mm/s", log=True)
    assert after.parameters[1:] == before.parameters[1:]
    assert after.constraints == (choicebo.Linear({"speed": 1.125, "passes": -2}, at_most=90),)


def test_a_value_is_withdrawn_and_offered_again_and_a_setting_is_added(visit, study):
    form = StudyForm(visit(f"/studies/{study.name}/edit", "phone"))
    form.fill(form.rows("setting").nth(2), values="N₂ <dry>\nargon")
    focus = form.add("setting", name="focus", from_=-2, to=2)
    form.submit()
    expect(focus.locator(".mistake")).to_have_text("This is needed.")
    form.fill(focus, value_so_far="0,5")
    form.save(study.name)
    gases = ["air", "N₂ <dry>", "argon"]
    assert study.info().parameters[2] == choicebo.Category("gas", gases, withdrawn=["air"])
    assert study.candidates()[0].settings["focus"] == 0.5

    form = StudyForm(visit(f"/studies/{study.name}/edit"))
    expect(form.rows("setting").nth(2)).to_contain_text("Withdrawn: air.")
    form.fill(form.rows("setting").nth(2), values="\n".join(gases))
    form.save(study.name)
    assert study.info().parameters[2] == choicebo.Category("gas", gases)


def test_a_change_made_elsewhere_is_never_written_over(visit, study):
    form = StudyForm(visit(f"/studies/{study.name}/edit"))
    form.fill(what_a_good_part="Mine.", budget=30)
    study.update(note="Theirs.")
    form.submit()
    expect(form.page.get_by_role("alert")).to_have_text(re.compile("Somebody else has changed"))
    form.fill(what_a_good_part="Clean edges.\nNo burr.")
    form.save(study.name)
    assert (study.info().note, study.info().options.budget) == ("Theirs.", 30)
