import traceback

import pytest

from choicebo_server.errors import Reason, Refusal
from choicebo_server.stores import open_store
from choicebo_server.stores.redis.url import parse_url

SECRET = "hunter2"


def test_every_part_of_a_url_is_read():
    url = parse_url(
        "Rediss+Sentinel://plan%20ner:p%2F%40+:x@one,[::1]:7,three:8/my%20plant/3"
        "?wait_disk=true&wait_replicas=2&timeout=0.5&prefix=line:4&sentinel_password=a+b",
        {},
    )
    assert (url.layout, url.tls, url.primary, url.db) == ("sentinel", True, "my plant", 3)
    assert url.addresses == (("one", 26379), ("::1", 7), ("three", 8))
    assert (url.user, url.password, url.options.sentinel_password) == ("plan ner", "p/@+:x", "a+b")
    assert (url.options.wait_disk, url.options.wait_replicas) == (True, 2)
    assert (url.options.timeout, url.options.prefix) == (0.5, "line:4")


def test_the_environment_gives_the_passwords_that_the_url_leaves_out():
    environ = {"CHOICEBO_STORE_PASSWORD": "a/b", "CHOICEBO_SENTINEL_PASSWORD": "c"}
    url = parse_url("redis+sentinel://planner@one/plant", environ)
    assert (url.user, url.password, url.options.sentinel_password) == ("planner", "a/b", "c")
    url = parse_url("redis+sentinel://:own@one/plant?sentinel_password=too", environ)
    assert (url.user, url.password, url.options.sentinel_password) == (None, "own", "too")


def test_a_description_holds_no_secret():
    url = parse_url(f"redis+sentinel://u:{SECRET}@a,b:1/plant?sentinel_password={SECRET}", {})
    assert "a:26379, b:1" in str(url)
    assert SECRET not in str(url) + repr(url)


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("", "must start with"),
        ("studies.db", "must start with sqlite:///"),
        (f"postgres://u:{SECRET}@host/db", "must start with"),
        (f"u:{SECRET}@host:6379", "must start with"),
        ("sqlite://studies.db", "sqlite:///relative.db"),
        ("sqlite:///", "names a file"),
        ("sqlite:///:memory:", "names a file"),
        ("sqlite:///a.db?mode=ro", "takes no options"),
        ("redis://", "HOST:PORT"),
        ("redis://host:99999", "HOST:PORT"),
        ("redis://a..b", "HOST:PORT"),
        ("redis://[::1", "HOST:PORT"),
        (f"redis://user:{SECRET}", "HOST:PORT"),
        (f"redis://u:{SECRET}/x@host", "%2F"),
        (f"redis://u:1?{SECRET}@host", "%3F"),
        (f"redis://u:1#{SECRET}@host", "%23"),
        ("redis://a,b", "several hosts"),
        (f"redis://host/{SECRET}", "database number"),
        ("redis+sentinel://a,b", "name the primary"),
        ("redis+cluster://a/1", "one database"),
        (f"redis://host?password={SECRET}", "unknown option; it takes wait_disk"),
        (f"redis://host?wait_disk={SECRET}", "option wait_disk"),
        ("redis://host?wait_disk", "option wait_disk"),
        ("redis://host?wait_disk=true&wait_disk=false", "twice"),
        ("redis://host?wait_replicas=-1", "option wait_replicas"),
        ("redis://host?timeout=0", "option timeout"),
        ("redis://host?timeout=nan", "option timeout"),
        ("redis://host?prefix={a}", "option prefix"),
        ("redis://host?ca_file=ca.pem", "rediss"),
        ("rediss://host?ca_file=absent.pem", "option ca_file"),
        ("rediss://host?key_file=key.pem", "needs cert_file"),
    ],
)
def test_a_bad_url_is_explained_and_never_quoted(url, cause):
    with pytest.raises(Refusal) as refused:
        open_store(url)
    assert (refused.value.reason, refused.value.field) == (Reason.INVALID_FIELD, "store")
    assert cause in refused.value.message
    assert SECRET not in "".join(traceback.format_exception(refused.value))
