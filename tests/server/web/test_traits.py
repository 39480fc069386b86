"""Traits on the form, on the judge's page and on the dashboard."""

import pytest
from playwright.sync_api import expect

import choicebo
from choicebo_server.access.blinding import blind
from choicebo_server.web.judge.queue import Tab, queue
from tests.support.browser import Bench, StudyForm, axe_violations, fits_the_screen, with_work
from tests.support.dashboard import Dashboard, altered, ranked_study, views_of
from tests.support.preview import choose, say_yes

pytestmark = pytest.mark.browser

COLOUR = choicebo.Trait("colour", too_little="pale", too_much="dark")
FLASH = choicebo.Trait("<b>flash</b>")


def level(page, position, trait, words):
    row = page.locator(".remarked").nth(position).get_by_role("group", name=trait.name)
    return row.get_by_role("button", name=words, exact=True)


def test_a_remark_is_one_tap_and_only_what_was_tapped_is_stored(visit, client, name):
    study = with_work(client, name, aim="one", traits=[COLOUR, FLASH])
    ids = study.comparisons("open")[0].candidate_ids
    bench = Bench(page := visit(f"/studies/{name}/judge", "phone"))
    bench.settle()
    taps = [(1, COLOUR, "too dark"), (0, COLOUR, "too dark"), (0, COLOUR, "much too pale")]
    for tap in (*taps, (0, FLASH, "none"), (2, FLASH, "bad"), taps[0]):
        level(page, *tap).click()
    expect(bench.button("Confirm")).to_be_disabled()
    page.reload()
    expect(page.locator("#remarks [aria-pressed=true]")).to_have_text(
        ["much too pale", "none", "bad"]
    )
    assert fits_the_screen(page)
    assert axe_violations(page) == []
    bench.answer(1)
    bench.expect_done(1)
    assert [(m.candidate_id, m.remarks, m.acceptable, m.score) for m in study.marks()] == [
        (ids[0], {"colour": -2, FLASH.name: 0}, None, None),
        (ids[2], {FLASH.name: 2}, None, None),
    ]
    bench.settle()
    expect(page.locator("#remarks [aria-pressed=true]")).to_have_count(0)
    bench.button("Undo").click()
    bench.expect_done(0)
    assert study.marks("active") == []
    bench.settle()
    bench.button("Skip").click()
    bench.expect_done(1)
    bench.answer(0)
    bench.expect_done(2)
    assert len(study.marks("active")) == 2


def test_a_blind_pair_offers_no_remarks(visit, client, name):
    study = ranked_study(client, name, traits=[COLOUR])
    study.ask(confirm=True, count=1)
    as_judge = altered(client, ListCandidates=blind)
    assert queue(as_judge, views_of(client.call, name).study, Tab())["next"]["traits"] == []
    bench = Bench(visit(f"/studies/{name}/judge"))
    bench.settle()
    expect(bench.page.locator("#remarks")).to_be_hidden()
    bench.answer(0)
    bench.expect_done(1)


def test_the_form_names_traits_and_adds_one_later(visit, client, name):
    form = StudyForm(visit("/new", "phone"))
    form.fill(study_name=name)
    oven = form.fill(form.rows("setting"), name="heat", from_=150, to=250)
    sides = {"word_for_too_little": "pale", "word_for_too_much": "pale"}
    quality = "Too little, just right or too much"
    row = form.add("trait", name="colour", levels=quality, **sides, with_more_heat="It rises")
    form.fill(oven, name="oven")
    form.submit()
    expect(row.locator(".mistake")).to_be_visible()
    assert fits_the_screen(form.page)
    assert axe_violations(form.page) == []
    form.fill(row, word_for_too_much="dark")
    form.save(name)
    form = StudyForm(visit(f"/studies/{name}/edit"))
    form.add("trait", name="flash", with_more_oven="It falls")
    form.save(name)
    assert client.study(name).info().traits == (
        choicebo.Trait("colour", too_little="pale", too_much="dark", rises_with=["oven"]),
        choicebo.Trait("flash", falls_with=["oven"]),
    )


def test_a_sheet_of_remarks_gives_the_form_its_trait(visit, client, name):
    form = StudyForm(page := visit("/new"))
    choose(page, "Start from a sheet", "runs.csv", "Oven,Shade\n160,too pale\n240,much too dark\n")
    say_yes(page)
    form.fill(study_name=name)
    form.fill(form.rows("trait"), name="colour")
    form.save(name)
    study = client.study(name)
    assert study.info().traits == (COLOUR,)
    assert [mark.remarks for mark in study.marks()] == [{"colour": -1}, {"colour": 2}]


def test_the_dashboard_shows_moves_costs_and_an_overruled_direction(visit, client, name):
    wrong = choicebo.Trait("colour", too_little="pale", too_much="dark", falls_with=["x"])
    study = ranked_study(client, name, traits=[wrong, FLASH])
    for part, said in zip(study.candidates() * 2, [-2, -2, -1, 0, 1, 2] * 2, strict=True):
        study.mark(part, remarks={"colour": said})
    page = Dashboard(visit(f"/studies/{name}", "phone")).unfold("traits", "parts").settle().page
    colour = page.get_by_role("region", name="colour 12 remarks")
    expect(colour.locator(".notice")).to_contain_text("falls with x")
    expect(colour.get_by_role("row").nth(1)).to_contain_text("towards “dark”")
    expect(colour.get_by_role("row", name="much too pale")).to_contain_text("33%")
    expect(page.get_by_role("region", name=FLASH.name)).to_contain_text("No remarks yet")
    expect(page.locator("#parts")).to_contain_text("colour: much too pale")
    assert fits_the_screen(page)
    assert axe_violations(page) == []


def test_a_failed_run_takes_a_remark_in_its_report(visit, client, name):
    study = with_work(client, name, traits=[COLOUR, FLASH])
    dashboard = Dashboard(visit(f"/studies/{name}"))
    dashboard.report(1, "Marks")
    dashboard.dialog.get_by_role("radio", name="Failed").check()
    dashboard.dialog.get_by_label("colour").select_option(label="much too dark")
    dashboard.save()
    expect(dashboard.row(1)).to_contain_text("much too dark")
    [part], [mark] = study.candidates("failed"), study.marks()
    assert (mark.candidate_id, mark.remarks) == (part.id, {"colour": 2})
