import pytest
from cryptography.hazmat.primitives import serialization

from choicebo_server.access.certificates import Certificates
from tests.support.certificates import Authority


@pytest.fixture
def authority(tmp_path):
    return Authority(tmp_path)


def test_a_key_of_another_certificate_is_refused(authority):
    with pytest.raises(ValueError, match=r"a\.crt and .*b\.key are not"):
        Certificates(authority.issue("a")[0], authority.issue("b")[1])


def test_an_authority_that_is_no_certificate_is_refused(authority):
    certificate, key = authority.issue("server")
    with pytest.raises(ValueError, match="holds no PEM certificate"):
        Certificates(certificate, key, client_ca=key)


def test_an_encrypted_key_is_refused_without_a_prompt(authority):
    certificate, key = authority.issue("server")
    locked = serialization.load_pem_private_key(key.read_bytes(), None).private_bytes(
        serialization.Encoding.PEM,
        serialization.PrivateFormat.PKCS8,
        serialization.BestAvailableEncryption(b"passphrase"),
    )
    key.write_bytes(locked)
    with pytest.raises(ValueError, match="is encrypted"):
        Certificates(certificate, key)


def test_half_a_rotation_leaves_the_old_pair_in_force(authority):
    certificate, key = authority.issue("server")
    files = Certificates(certificate, key).files
    old = files.current()
    new_certificate, new_key = authority.issue("next")
    new_certificate.rename(certificate)
    assert files.current() is old
    assert files.stale()
    new_key.rename(key)
    assert files.current() is not old
    assert not files.stale()
