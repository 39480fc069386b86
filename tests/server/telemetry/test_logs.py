import json
import logging

import pytest

from choicebo_server.telemetry.logs import MAX_FIELD_CHARACTERS, formatter

TOKEN = "choicebo_" + "5e" * 32


def line(style, message, error=None, **fields):
    exc_info = (type(error), error, None) if error else None
    record = {"msg": message, "levelname": "INFO", "exc_info": exc_info, **fields}
    return formatter(style).format(logging.makeLogRecord(record))


def test_a_record_is_one_json_object_with_its_fields():
    record = json.loads(line("json", "call", request_id="ask-1", ms=1.5))
    assert record.pop("timestamp").endswith("Z")
    assert record == {"event": "call", "level": "info", "request_id": "ask-1", "ms": 1.5}


@pytest.mark.parametrize("style", ["json", "text"])
def test_a_callers_text_cannot_start_a_line_move_the_cursor_or_fill_the_disk(style):
    written = line(style, "call", request_id="a\nb\x1b[2J" + "c" * 10**6)
    assert written.isprintable()
    assert len(written) < 2 * MAX_FIELD_CHARACTERS


@pytest.mark.parametrize("style", ["json", "text"])
@pytest.mark.parametrize(
    "text",
    [
        f"Bearer {TOKEN}",
        "x" * (MAX_FIELD_CHARACTERS - 60) + TOKEN,
        "redis://user:5e5e5e@host",
        "redis://:a@5e5e5e@host",
        "redis://host?sentinel_password=5e5e5e&timeout=1",
    ],
)
def test_a_secret_is_hidden_in_a_message_a_field_and_a_traceback(style, text):
    written = line(style, text, ValueError(text), why=text)
    assert "ValueError" in written
    assert "5e5e5e" not in written
