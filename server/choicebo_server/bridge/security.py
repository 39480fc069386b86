"""Signs and encrypts a session, with a PLC that proves to hold the one trusted certificate."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from asyncua import ua
from asyncua.client.client import Client
from asyncua.crypto import security_policies
from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.asymmetric.types import PrivateKeyTypes

from choicebo_server.bridge.mapping import TagMap

_MODES = {"encrypt": ua.MessageSecurityMode.SignAndEncrypt, "sign": ua.MessageSecurityMode.Sign}


class _Unfit(Exception):
    """A certificate or a key was read, and cannot be used for this reason."""


def secure(client: Client, tags: TagMap) -> None:
    """Raises `BadFile` for a certificate or a key that cannot be used."""
    endpoint = tags.endpoint
    if endpoint.security == "none":
        return

    # The PLC's certificate is compared whole, so its extensions, often malformed, are not read.
    with _file(tags, "plc_certificate") as content:
        theirs = _certificate(content)
    with _file(tags, "certificate") as content:
        ours = _certificate(content)
        client.application_uri = _uri(ours)
    with _file(tags, "key") as content:
        key = _key(content)
        if key.public_key() != ours.public_key():
            raise _Unfit("is not the key of the certificate")

    policy = getattr(security_policies, f"SecurityPolicy{endpoint.policy}")
    client.security_policy = policy(theirs, ours, key, _MODES[endpoint.security])
    client.uaclient.set_security(client.security_policy)


@contextmanager
def _file(tags: TagMap, key: str) -> Iterator[bytes]:
    """The content of the file under this key, which any fault in using it then names."""
    path = tags.path.parent / getattr(tags.endpoint, key)
    try:
        content = path.read_bytes()
    except OSError as error:
        tags.refuse([f"plc.{key}: {path}: {error.strerror}"])
    try:
        yield content
    except _Unfit as error:
        tags.refuse([f"plc.{key}: {error}"])
    except Exception as error:  # cryptography's errors for malformed fields share no other base
        tags.refuse([f"plc.{key}: {path} cannot be read: {error}"])


def _is_pem(content: bytes) -> bool:
    return b"-----BEGIN " in content


def _certificate(content: bytes) -> x509.Certificate:
    load = x509.load_pem_x509_certificate if _is_pem(content) else x509.load_der_x509_certificate
    certificate = load(content)
    start, end = certificate.not_valid_before_utc, certificate.not_valid_after_utc
    if not start <= datetime.now(UTC) <= end:
        raise _Unfit(f"is valid only from {start:%Y-%m-%d %H:%M} to {end:%Y-%m-%d %H:%M} UTC")
    if not isinstance(certificate.public_key(), rsa.RSAPublicKey):
        raise _Unfit("must have an RSA key")
    return certificate


def _key(content: bytes) -> PrivateKeyTypes:
    pem = _is_pem(content)
    load = serialization.load_pem_private_key if pem else serialization.load_der_private_key
    try:
        return load(content, password=None)
    except TypeError:
        raise _Unfit("must have no password") from None


def _uri(certificate: x509.Certificate) -> str:
    for extension in certificate.extensions:
        if isinstance(extension.value, x509.SubjectAlternativeName):
            for uri in extension.value.get_values_for_type(x509.UniformResourceIdentifier):
                return uri
    raise _Unfit("needs a URI among its alternative names")
