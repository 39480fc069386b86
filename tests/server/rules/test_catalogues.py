import math

import pytest

from choicebo_engine.space.catalogue import MAX_RECIPES
from choicebo_server import limits
from tests.support.replica import RESIN, X, columns

LISTED = columns(x=[1, 2, 3, 4], resin=["pla", "abs", "pla", "abs"])
RECIPES = [
    {"x": x, "resin": resin} for x, resin in zip(range(1, 5), ["pla", "abs"] * 2, strict=True)
]


def pages(replica):
    yield (page := replica.get_catalogue())
    while page.next_page_token:
        yield (page := replica.get_catalogue(page_token=page.next_page_token))


def test_only_the_catalogues_recipes_are_proposed(replica):
    assert replica.create(parameters=[X, RESIN], catalogue=LISTED).counts.catalogue == 4
    asked = replica.ask(count=5)
    assert sorted((dict(p.settings) for p in asked.candidates), key=lambda s: s["x"]) == RECIPES
    assert asked.exhausted


def test_a_catalogue_is_replaced_and_removed(replica, twin):
    etag = replica.create(catalogue=columns(x=[1, 2])).etag
    assert replica.update(catalogue=columns(x=[1, 2])).etag == etag
    assert replica.update(catalogue=columns(x=[7])).etag != etag
    assert twin.get_catalogue().catalogue.columns["x"].numbers == [7]
    assert twin.list_studies().studies[0].counts.catalogue == 1
    assert replica.update(catalogue=None).counts.catalogue == 0
    assert not twin.get_catalogue().HasField("catalogue")
    assert replica.engine_study().space.recipes is None


def test_an_ask_that_a_new_catalogue_overtakes_proposes_from_that_one(replica, twin):
    replica.create(catalogue=columns(x=[1, 2]))
    replica.runner.once(lambda: twin.update(catalogue=columns(x=[7])))
    assert replica.ask(count=1).candidates[0].settings["x"] == 7


def test_recipes_keep_their_meaning_when_parameters_and_categories_are_reordered(replica):
    replica.create(parameters=[X, RESIN], catalogue=LISTED)
    replica.update(parameters=[{**RESIN, "categories": {"values": ["pet", "pla", "abs"]}}, X])
    assert list(replica.engine_study().space.recipes) == RECIPES


def test_the_largest_catalogue_is_stored_once_and_comes_back_whole_in_pages(replica):
    long = ["a" * 100, "b" * 100]
    listed = {"x": [n / 1e4 for n in range(MAX_RECIPES)], "resin": long * (MAX_RECIPES // 2)}
    parameters = [X, {**RESIN, "categories": {"values": long}}]
    replica.create(parameters=parameters, catalogue=columns(**listed), request_id="r")
    replica.update(note="new")
    replica.ask()
    first, *later = map(len, replica.store.read("s"))
    assert first < 11 * MAX_RECIPES
    assert max(later) < 3000

    found = list(pages(replica))
    assert len(found) > 1
    assert max(page.ByteSize() for page in found) < limits.MAX_REPLY_BYTES
    parts = [page.catalogue.columns for page in found]
    assert [x for part in parts for x in part["x"].numbers] == listed["x"]
    assert [name for part in parts for name in part["resin"].categories] == listed["resin"]

    replica.update(catalogue=columns(x=[1], resin=long[:1]))
    with replica.refuses("ETAG_MISMATCH", "page_token"):
        replica.get_catalogue(page_token=found[0].next_page_token)
    with replica.refuses("INVALID_FIELD", "page_token"):
        replica.get_catalogue(page_token="abcd")


def test_a_request_id_tells_catalogues_apart(replica):
    first = replica.create(catalogue=columns(x=[1, 2]), request_id="r")
    assert replica.create(catalogue=columns(x=[1, 2]), request_id="r") == first
    with replica.refuses("REQUEST_ID_REUSED", "request_id"):
        replica.create(catalogue=columns(x=[1, 3]), request_id="r")


@pytest.mark.parametrize(
    ("changes", "field"),
    [
        ({"n": None}, "n"),
        ({"lot": ["abs", "abs"]}, "lot"),
        ({"speed": [1, 2]}, "speed"),
        ({"resin": ["abs"]}, "resin"),
        ({"resin": [1, 2]}, "resin"),
        ({"n": ["1", "2"]}, "n"),
        ({"resin": ["abs", "oak"]}, "resin.categories[1]"),
        ({"n": [1, 2.5]}, "n.numbers[1]"),
        ({"n": [1, math.nan]}, "n.numbers[1]"),
    ],
)
def test_a_bad_catalogue_names_its_column_or_cell(replica, changes, field):
    whole = {"name": "n", "int_range": {"low": 1, "high": 9}}
    given = {"n": [1, 2], "resin": ["abs", "pla"], **changes}
    with replica.refuses("INVALID_FIELD", f"catalogue.columns.{field}"):
        replica.create(
            parameters=[whole, RESIN, {**RESIN, "name": "lot", "context": True}],
            catalogue=columns(**{name: values for name, values in given.items() if values}),
        )


def test_a_catalogue_that_is_empty_too_long_or_outside_the_mask_is_refused(replica):
    replica.create()
    with replica.refuses("INVALID_FIELD", "catalogue.columns"):
        replica.update(catalogue={})
    with replica.refuses("LIMIT_EXCEEDED", "catalogue.columns.x.numbers"):
        replica.update(catalogue=columns(x=[1] * (MAX_RECIPES + 1)))
    with replica.refuses("INVALID_FIELD", "catalogue"):
        replica.update("note", catalogue=columns(x=[1]))
