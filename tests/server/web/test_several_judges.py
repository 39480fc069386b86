"""Judges who meet at one comparison, or share a browser."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import Bench, with_work

pytestmark = pytest.mark.browser


@pytest.fixture
def study(client, name):
    return with_work(client, name)


@pytest.fixture
def bench(visit, study):
    return Bench(visit(f"/studies/{study.name}/judge"))


def judges(study):
    return [choice.judge for choice in study.choices("active")]


def test_cards_stay_put_when_another_judge_answers_and_the_two_then_share_the_work(bench, study):
    first, *_, last = study.comparisons("open")
    bench.settle()
    where = bench.cards.first.bounding_box()
    study.tell(first, first.candidate_ids[:1], judge="day shift")
    expect(bench.notice).to_contain_text("answered elsewhere")
    assert (bench.labels(), bench.cards.first.bounding_box()) == (first.labels, where)
    bench.button("Next").click()
    bench.expect_labels(last.labels)
    expect(bench.notice).to_be_empty()


def test_a_second_answer_needs_a_name_counts_too_and_comes_back_when_undone(bench, study):
    first = study.comparisons("open")[0]
    bench.tap(0)
    study.tell(first, first.candidate_ids[:1])
    expect(bench.notice).to_contain_text("answered elsewhere")
    bench.button("Confirm").click()
    expect(bench.notice).to_contain_text("Type your name first")
    bench.give_name("night shift")
    bench.button("Confirm").click()
    bench.expect_done(1)
    assert judges(study) == ["", "night shift"]

    bench.button("Undo").click()
    bench.expect_labels(first.labels)
    expect(bench.picked).to_have_accessible_name(f"Part {first.labels[0]}")
    assert judges(study) == [""]


def test_each_tab_keeps_its_own_judge_and_its_own_undo(bench, study):
    bench.give_name("day shift")
    bench.page.route("**/Tell", lambda route: route.abort())
    bench.answer(0)
    expect(bench.notice).to_contain_text("Your answer is kept")

    other = Bench(bench.page.context.new_page())
    with other.page.expect_response("**/Tell"):  # it sends what the first tab could not
        other.page.goto(bench.page.url)
    other.give_name("night shift")
    other.expect_done(0)
    other.answer(1)
    other.expect_done(1)

    bench.page.unroute("**/Tell")
    bench.page.reload()
    expect(bench.page.get_by_label("Judge", exact=True)).to_have_value("day shift")
    bench.button("Undo").click()
    bench.expect_done(0)
    assert judges(study) == ["night shift"]


def test_the_name_comes_first_when_the_study_wants_two_judges(visit, client, name):
    study = with_work(client, name, parts=3, judges_per_comparison=2)
    for comparison in (comparisons := study.comparisons()):
        study.tell(comparison, comparison.candidate_ids[:1], judge="day shift")
    bench = Bench(visit(f"/studies/{name}/judge"))
    expect(bench.page.get_by_role("heading")).to_have_accessible_name("Who is judging?")
    expect(bench.cards).to_have_count(0)
    bench.give_name("day shift")
    expect(bench.idle).to_be_visible()
    bench.give_name("night shift")
    bench.expect_labels(comparisons[0].labels)
