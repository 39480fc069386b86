"""The routes that read an uploaded sheet, without a browser."""

import base64

import pytest

from choicebo_server.web.definition.sheets import READERS
from choicebo_server.web.definition.uploads import MAX_SHEET_BYTES
from tests.support.sheets import one_long_string

HEAT = {"name": "heat", "floatRange": {"low": 150, "high": 210}}


def upload(content=b"heat\n160\n170\n", **said):
    return {"name": "runs.csv", "data": base64.b64encode(content).decode(), **said}


@pytest.mark.parametrize(
    ("said", "field"),
    [
        ({"data": "a"}, "sheet.data"),
        ({"encoding": "rot13"}, "sheet.encoding"),
        ({"decimal": "dot"}, "sheet.decimal"),
        ({"skipped": "9-2"}, "sheet.skipped"),
        ({"columns": ["heat"]}, "sheet.columns"),
        ({"study": {"name": "s"}}, "study.parameters"),
        ({"study": {"name": "s", "parameters": [HEAT, HEAT]}}, "study.parameters[1].name"),
    ],
)
def test_a_bad_request_is_refused_by_its_field(http, said, field):
    body = upload(study={"name": "s", "parameters": [HEAT]}) | said
    reply = http.post("/sheets/runs", json=body)
    assert (reply.status_code, reply.json()["field"]) == (400, field)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "is empty"),
        (b"PK\x03\x04 cut short", "is damaged"),
        (b"\x89PNG\r\n\x1a\n\0\0", "is not utf-8 text"),
        (b"1" * (MAX_SHEET_BYTES + 1), "larger than the limit"),
    ],
    ids=["empty", "damaged", "a picture", "too large"],
)
def test_a_file_that_is_no_sheet_gets_one_line_that_says_so(http, content, words):
    [problem] = http.post("/sheets/draft", json=upload(content)).json()["problems"]
    assert words in problem


def test_a_small_workbook_that_swells_is_refused(http):
    [problem] = http.post("/sheets/draft", json=upload(one_long_string().data)).json()["problems"]
    assert "limit of 32,767" in problem


@pytest.mark.parametrize("path", READERS)
def test_only_those_who_may_import_can_have_a_sheet_read(guarded, stranger, path):
    def status(**headers):
        return stranger.post(path.format(study="s"), json=upload(), headers=headers).status_code

    assert status() == 401
    assert status(Authorization=f"Bearer {guarded.tokens['judge']}") == 403
