import pytest

from choicebo_server import limits
from choicebo_server.service import Call
from tests.support.replica import FAILED, MADE, PENDING


def labels(page):
    return [int(candidate.label) for candidate in page.candidates]


def test_pages_run_oldest_first_and_the_last_has_no_token(replica):
    replica.create()
    replica.add(*range(6))
    pages = list(replica.all_pages("candidates", page_size=3))
    assert [labels(page) for page in pages] == [[1, 2, 3], [4, 5, 6]]
    assert {page.total_size for page in pages} == {6}


def test_the_page_size_has_a_default_and_a_ceiling(replica):
    replica.create()
    replica.add(*range(1001))
    assert len(replica.list_candidates().candidates) == 100
    assert len(replica.list_candidates(page_size=5000).candidates) == 1000
    with replica.refuses("INVALID_FIELD", "page_size"):
        replica.list_candidates(page_size=-1)


def test_writes_between_pages_skip_and_repeat_nothing(replica, twin):
    replica.create()
    ids = replica.add(*range(4), status=PENDING)
    first = replica.list_candidates(status=PENDING, page_size=2)
    replica.report(ids[0], MADE)
    replica.add(9, status=PENDING)
    rest = twin.list_candidates(status=PENDING, page_token=first.next_page_token)
    assert labels(first) + labels(rest) == [1, 2, 3, 4, 5]


def test_candidates_can_be_picked_by_id_and_status(replica):
    replica.create()
    a, b, c = replica.add(1, 2, 3)
    replica.report(b, FAILED)
    assert labels(replica.list_candidates(ids=[c, "unknown", a, c])) == [1, 3]
    assert labels(replica.list_candidates(ids=[a, b], status=FAILED)) == [2]


@pytest.mark.parametrize("kind", ["candidates", "comparisons", "choices"])
def test_an_unknown_status_is_refused(replica, kind):
    replica.create()
    with replica.refuses("INVALID_FIELD", "status"):
        getattr(replica, f"list_{kind}")(status=300)


@pytest.mark.parametrize("token", ["x", "!!!!", "MA==", "é", "////////////////", "\x00"])
def test_a_made_up_token_is_refused(replica, token):
    replica.create()
    for call in (replica.list_candidates, replica.list_studies):
        with replica.refuses("INVALID_FIELD", "page_token"):
            call(page_token=token)


def test_a_token_holds_only_for_its_own_list_and_filter(replica):
    replica.create()
    replica.create("other")
    replica.add(1, 2)
    token = replica.list_candidates(page_size=1).next_page_token
    for call, fields in [
        (replica.list_candidates, {"status": MADE}),
        (replica.list_candidates, {"study": "other"}),
        (replica.list_choices, {}),
    ]:
        with replica.refuses("INVALID_FIELD", "page_token"):
            call(page_token=token, **fields)


def test_pages_shrink_to_fit_a_default_client(replica):
    replica.create()
    for _ in range(2):
        replica.add(*range(300), note="n" * limits.MAX_NOTE_LENGTH)
    pages = list(replica.all_pages("candidates", page_size=1000))
    assert max(page.ByteSize() for page in pages) < 4_000_000
    assert [label for page in pages for label in labels(page)] == list(range(1, 601))


def test_studies_are_listed_by_name_as_far_as_the_caller_may_see(replica):
    for name in "dbace":
        replica.create(name)
    replica.delete_study(study="e", request_id="d")
    pages = replica.all_pages("studies", page_size=2, call=Call(may_see=lambda name: name != "b"))
    assert [[study.name for study in page.studies] for page in pages] == [["a", "c"], ["d"]]


def test_pages_of_large_studies_shrink_too(replica, monkeypatch):
    for name in "abc":
        replica.create(name, note="n" * 1000)
    monkeypatch.setattr(limits, "MAX_REPLY_BYTES", 2500)
    assert [len(page.studies) for page in replica.all_pages("studies")] == [2, 1]


def test_a_listed_study_is_as_current_as_one_that_is_got(replica, twin):
    replica.create()
    assert twin.list_studies().studies[0].counts.candidates == 0
    replica.ask()
    replica.update(note="changed")
    replica.add(1, status=FAILED)
    assert list(twin.list_studies().studies) == [replica.get_study().study]
