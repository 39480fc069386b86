"""What `choicebo bridge --check` finds."""

import os
import ssl
import subprocess
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509

import choicebo
from choicebo_server.bridge import security
from choicebo_server.cli.failures import Exit
from tests.support.lossy import dead_address
from tests.support.press import PARAMETERS, SHARED_TEMP, Press, create_study, make_certificates
from tests.support.terminal import terminal  # noqa: F401

pytestmark = pytest.mark.bridge

CERTIFICATES = 'plc_certificate = "press.pem"\ncertificate = "bridge.pem"\nkey = "bridge.key"'


@pytest.fixture
def check(terminal, server, name):  # noqa: F811
    def check(press, changes=None, exits=0, **env):
        line = f"bridge {press.mapping(name, changes)} --check --server {server.address}"
        output = terminal.run(line, exits=exits, **env).output
        assert press.writes() == []
        return output

    return check


@pytest.mark.parametrize(
    ("mode", "policy"), [("sign", "Aes128Sha256RsaOaep"), ("encrypt", "Aes256Sha256RsaPss")]
)
def test_the_other_mode_and_the_other_policies_connect(check, press, study, mode, policy):
    terms = f'[plc]\nsecurity = "{mode}"\npolicy = "{policy}"'
    assert "All 17 nodes" in check(press, {"[plc]": terms})


def test_a_namespace_can_be_named_by_its_uri(check, press, study):
    assert "All 17 nodes" in check(press, {"ns=2": "nsu=urn:example:press:program"})


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("s=Cooling", "s=Coling", "parameters.cooling: the PLC has no node"),
        ("ns=2;s=Cooling", "nsu=urn:x;s=Cooling", "no namespace urn:x"),
        ("ns=2;s=Cooling", "i=85", "parameters.cooling: i=85 is no variable"),
        ("ns=2;s=Weight", "i=2255", "gauges.weight: i=2255 is an array"),
        ("ns=2;s=Weight", "i=2258", "i=2258 is of type DateTime"),
        ("ns=2;s=Weight", "i=2261", "String cannot hold 0"),
        ("ns=2;s=Cooling", "i=2267", "parameters.cooling: i=2267 may not be written"),
        ("s=Cooling", "s=Ready", "parameters.cooling: handshake.ready has the same node"),
        ("ns=2;s=Cooling", "nsu=urn:example:press:program;s=Speed", "has the same node"),
        ("s=Done", "s=Resin", "handshake.done: must be of the same type"),
        (", pla = 2", "", "context.resin: 'pla' has no code"),
        (", codes = { abs = 1, pla = 2 }", "", "Int16 cannot hold 'abs'"),
        ('cooling = "ns=2;s=Cooling"', "", "parameters.cooling: is missing"),
        ("weight", "mass", "gauges.mass: is not in the study"),
    ],
)
def test_a_node_that_does_not_suit_is_named(check, press, study, old, new, complaint):
    assert complaint in check(press, {old: new}, Exit.INVALID)


@pytest.mark.parametrize(
    ("parameter", "complaint"),
    [
        (choicebo.Int("cooling", 4, 40_000), "Int16 cannot hold 40000"),
        (choicebo.Float("cooling", 4, 30), "Int16 cannot hold 0.5"),
        (choicebo.Levels("cooling", [4, 6.5]), "Int16 cannot hold 6.5"),
        (choicebo.Float("speed", 20, 120.000001), "Float would round 120.000001"),
        (replace(PARAMETERS[1], context=True), "parameters.speed: is not in the study"),
        (replace(PARAMETERS[2], only_if={"resin": ["abs"]}), "cooling.absent: is missing"),
    ],
)
def test_a_node_must_hold_every_value_of_its_parameter(
    check, press, client, name, parameter, complaint
):
    create_study(client, name, [parameter if p.name == parameter.name else p for p in PARAMETERS])
    assert complaint in check(press, exits=Exit.INVALID)


def test_a_setting_that_is_shared_by_a_batch_needs_the_plcs_batch(check, press, client, name):
    create_study(client, name, SHARED_TEMP)
    assert "handshake.batch" in check(press, {'batch = "ns=2;s=Batch"': ""}, Exit.INVALID)


@pytest.mark.parametrize(
    "files", [["press.pem"], ["bridge.pem", "bridge.key"]], ids=["the PLC's", "the bridge's"]
)
def test_there_is_no_session_with_an_unknown_certificate(check, press, study, tmp_path, files):
    make_certificates(tmp_path)
    strangers = {file: str(tmp_path / file) for file in files}
    assert "no session with the PLC" in check(press, strangers, Exit.TRY_AGAIN)


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("bridge.key", "press.key", "plc.key: is not the key"),
        ("press.pem", "nowhere.pem", "nowhere.pem: No such file"),
        ("press.pem", "press.key", "press.key cannot be read"),
    ],
)
def test_a_wrong_file_is_named(check, press, study, old, new, complaint):
    assert complaint in check(press, {old: new}, Exit.INVALID)


def test_the_examples_certificate_is_that_of_an_application(press):
    """By the table in section 6.2.2 of OPC UA's Part 6."""
    certificate = x509.load_pem_x509_certificate((press.folder / "bridge.pem").read_bytes())
    extensions = {type(each.value): each.value for each in certificate.extensions}
    assert not extensions[x509.BasicConstraints].ca
    assert {each.rfc4514_attribute_name for each in certificate.subject} == {"CN", "O"}
    assert {type(each) for each in extensions[x509.SubjectAlternativeName]} == {
        x509.UniformResourceIdentifier,
        x509.DNSName,
    }
    usage = extensions[x509.KeyUsage]
    needed = "digital_signature content_commitment key_encipherment data_encipherment key_cert_sign"
    assert all(getattr(usage, each) for each in needed.split())
    assert x509.ExtendedKeyUsageOID.CLIENT_AUTH in extensions[x509.ExtendedKeyUsage]
    assert x509.AuthorityKeyIdentifier in extensions


@pytest.fixture(scope="module")
def odd_press(tmp_path_factory):
    """It wants a password, and an extension of its certificate spells out a default."""
    folder = tmp_path_factory.mktemp("odd")
    press = Press(folder, os.environ | {"PRESS_PASSWORD": "sesame"})
    command = "openssl req -x509 -key press.key -out press.pem -subj /CN=PLC_1"
    extensions = "basicConstraints=DER:30:03:01:01:00", "subjectAltName=URI:urn:example:press"
    subprocess.run(" -addext ".join([command, *extensions]).split(), cwd=folder, check=True)
    with press:
        yield press


def test_a_user_needs_the_password(check, study, odd_press):
    user = {"[plc]": '[plc]\nuser = "bridge"'}
    assert "All 17 nodes" in check(odd_press, user, CHOICEBO_PLC_PASSWORD="sesame")
    assert "BadIdentityTokenInvalid" in check(odd_press, user, Exit.TRY_AGAIN)


def test_a_malformed_extension_matters_only_in_the_bridges_certificate(check, study, odd_press):
    as_ours = {'"bridge.pem"': '"press.pem"', "bridge.key": "press.key"}
    assert "BasicConstraints" in check(odd_press, as_ours, Exit.INVALID)


def test_a_certificate_is_read_under_any_name_or_its_fault_is_named(check, press, study, tmp_path):
    der = ssl.PEM_cert_to_DER_cert((press.folder / "press.pem").read_text())
    exported = tmp_path / "PLC_1.cer"
    exported.write_bytes(der)
    assert "All 17 nodes" in check(press, {"press.pem": str(exported)})
    version = b"\xa0\x03\x02\x01"
    exported.write_bytes(der.replace(version + b"\x02", version + b"\x03", 1))
    assert "X509 version" in check(press, {"press.pem": str(exported)}, Exit.INVALID)


def test_an_expired_certificate_is_refused(check, press, study, monkeypatch):
    class Later(datetime):
        @classmethod
        def now(cls, _):
            return datetime.now(UTC) + timedelta(days=731)

    monkeypatch.setattr(security, "datetime", Later)
    assert "plc.plc_certificate: is valid only from" in check(press, exits=Exit.INVALID)


def test_security_is_off_only_if_both_sides_say_so(check, press, study, tmp_path):
    off = {CERTIFICATES: 'security = "none"'}
    check(press, off, Exit.TRY_AGAIN)
    with Press(tmp_path, os.environ | {"PRESS_INSECURE": "1"}) as insecure:
        check(insecure, exits=Exit.TRY_AGAIN)
        assert "All 17 nodes" in check(insecure, off)


def test_a_plc_that_is_off_ends_the_start(check, press, study):
    with dead_address() as address:
        assert address in check(press, {f"127.0.0.1:{press.port}": address}, Exit.TRY_AGAIN)
