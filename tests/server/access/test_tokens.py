import hashlib

import pytest

from choicebo_server.access.roles import Caller, Role
from choicebo_server.access.tokens import Tokens, issue
from choicebo_server.errors import Refusal

HASH = hashlib.sha256(b"secret").hexdigest()
ENTRY = f'[[token]]\nname = "day shift"\nrole = "judge"\nsha256 = "{HASH}"\n'


@pytest.fixture
def path(tmp_path):
    return tmp_path / "tokens.toml"


def test_the_file_holds_the_hash_and_the_hash_is_no_token(path):
    token = issue(path, "day shift", Role.JUDGE, ["moulding"])
    digest = hashlib.sha256(token.encode()).hexdigest()
    assert digest in path.read_text()
    assert token.removeprefix("choicebo_") not in path.read_text()
    assert Tokens(path).identify(token) == Caller("day shift", Role.JUDGE, ("moulding",))
    with pytest.raises(Refusal, match="unknown"):
        Tokens(path).identify(digest)


def test_a_name_stays_text_in_the_file(path):
    name = 'équipe"\nrole = "admin'
    token = issue(path, name, Role.VIEWER)
    assert Tokens(path).identify(token) == Caller(name, Role.VIEWER)


def test_issuing_keeps_what_the_file_holds(path):
    path.write_text(f"# line 2\n{ENTRY}# no line break here")
    token = issue(path, "night shift", Role.JUDGE)
    assert path.read_text().startswith("# line 2\n")
    assert [Tokens(path).identify(t).name for t in ("secret", token)] == [
        "day shift",
        "night shift",
    ]


def test_issuing_a_bad_entry_writes_nothing(path):
    path.write_text(ENTRY)
    with pytest.raises(ValueError, match="token 2 name"):
        issue(path, " ", Role.JUDGE)
    assert path.read_text() == ENTRY


def test_tokens_are_added_and_revoked_without_a_restart(path):
    path.write_text(ENTRY)
    tokens = Tokens(path)
    added = issue(path, "night shift", Role.JUDGE)
    assert tokens.identify(added).name == "night shift"
    path.write_text(path.read_text().replace(ENTRY, ""))
    with pytest.raises(Refusal, match="revoked"):
        tokens.identify("secret")
    path.write_text("")
    with pytest.raises(Refusal, match="revoked"):
        tokens.identify(added)


@pytest.mark.parametrize("spoil", [lambda path: path.write_text("[[tok"), lambda p: p.unlink()])
def test_a_spoilt_file_leaves_the_old_tokens_in_force_and_is_reported_once(path, spoil, caplog):
    path.write_text(ENTRY)
    tokens = Tokens(path)
    spoil(path)
    assert tokens.identify("secret").name == "day shift"
    assert tokens.file.stale()
    assert len(caplog.records) == 1
    path.write_text(ENTRY)
    assert not tokens.file.stale()


def test_a_file_saved_on_windows_and_typed_by_hand_means_the_same(path):
    text = ENTRY.replace(HASH, HASH.upper()).replace("judge", "Judge ").replace("\n", "\r\n\r\n")
    path.write_bytes(text.encode("utf-8-sig"))
    assert Tokens(path).identify("secret") == Caller("day shift", Role.JUDGE)


@pytest.mark.parametrize(
    ("contents", "complaint"),
    [
        (ENTRY + 'study = ["moulding"]', "token 1 study: Extra"),
        (ENTRY + "studies = []", "token 1 studies"),
        (ENTRY + 'studies = "moulding"', "token 1 studies"),
        (ENTRY.replace("judge", "root"), "token 1 role: .*'viewer'"),
        (ENTRY + ENTRY, "token 2 sha256: an earlier token"),
        (ENTRY + "name", "line 5|end of document"),
        (ENTRY.replace("token", "tokens"), "tokens: Extra"),
    ],
)
def test_a_mistake_is_refused_by_its_place(path, contents, complaint):
    path.write_text(contents)
    with pytest.raises(ValueError, match=rf"tokens\.toml: .*({complaint})"):
        Tokens(path)


def test_a_token_pasted_in_place_of_its_hash_is_not_repeated(path):
    path.write_text(ENTRY.replace(HASH, "choicebo_feedface"))
    with pytest.raises(ValueError, match="token 1 sha256") as raised:
        Tokens(path)
    assert "feedface" not in str(raised.value)
