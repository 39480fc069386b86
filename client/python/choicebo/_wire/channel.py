"""How both clients reach a server over gRPC."""

import ipaddress
import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote

import grpc
from google.protobuf.message_factory import GetMessageClass

from choicebo._wire.fields import expected
from choicebo._wire.retries import METHODS
from choicebo.errors import Error, invalid

_OPTIONS = {
    "grpc.service_config": json.dumps({"loadBalancingConfig": [{"round_robin": {}}]}),
    # gRPC's defaults wait up to two minutes to reconnect, and 30 s to look a name up again.
    "grpc.initial_reconnect_backoff_ms": 100,
    "grpc.max_reconnect_backoff_ms": 1_000,
    "grpc.dns_min_time_between_resolutions_ms": 1_000,
    # Despite its name, this is how long one attempt to connect may take.
    "grpc.min_reconnect_backoff_ms": 5_000,
    # Otherwise a new client inherits the backoff of an old one.
    "grpc.use_local_subchannel_pool": 1,
    # Notices a dead peer during a long fit. The server hangs up on more frequent pings.
    "grpc.keepalive_time_ms": 30_000,
    "grpc.keepalive_timeout_ms": 10_000,
    "grpc.http2.ping_timeout_ms": 10_000,  # what newer cores read in place of the line above
    "grpc.http2.max_pings_without_data": 0,
    # The diagnosis of a large study passes the default of 4 MB.
    "grpc.max_receive_message_length": 64 << 20,
}
# gRPC takes a proxy from the first of these that is set.
_PROXY_VARIABLES = ("grpc_proxy", "https_proxy", "http_proxy")


@dataclass(frozen=True, kw_only=True)
class Tls:
    """The PEM files of a TLS connection.

    `ca` signed the server's certificate; left out, the public authorities are trusted. `cert` and
    `key` are the client's own, for mutual TLS. `server_name` is the name in the server's
    certificate, if that is not the one dialled.
    """

    ca: str | os.PathLike[str] | None = None
    cert: str | os.PathLike[str] | None = None
    key: str | os.PathLike[str] | None = None
    server_name: str | None = None


class Channel:
    """A channel of `library`, which is `grpc` or `grpc.aio`, and the service's calls on it."""

    def __init__(
        self, library: Any, address: str, token: str | None, tls: Tls | bool | None
    ) -> None:
        self._address = _checked(address)
        self._metadata = _authorization(token)
        options: dict[str, object] = dict(_OPTIONS)
        self._proxy = next((name for name in _PROXY_VARIABLES if os.environ.get(name)), None)
        if _is_loopback(address):
            self._proxy = None
            options["grpc.enable_http_proxy"] = 0  # a proxy's loopback is another machine's
        tls = Tls() if tls is True else tls
        if isinstance(tls, Tls):
            if not isinstance(tls.server_name, str | None):
                raise expected("a host name", tls.server_name, "tls.server_name")
            if tls.server_name:
                options["grpc.ssl_target_name_override"] = tls.server_name
            self._channel = library.secure_channel(address, _credentials(tls), [*options.items()])
        elif tls is False or tls is None:
            self._channel = library.insecure_channel(address, [*options.items()])
        else:
            raise expected("True, False or a choicebo.Tls", tls, "tls")
        self._calls = {
            name: self._channel.unary_unary(
                f"/{method.containing_service.full_name}/{name}",
                request_serializer=GetMessageClass(method.input_type).SerializeToString,
                response_deserializer=GetMessageClass(method.output_type).FromString,
            )
            for name, method in METHODS.items()
        }

    def start(self, method: str, request: Any, timeout: float) -> Any:
        return self._calls[method](request, timeout=timeout, metadata=self._metadata)

    def close(self) -> Any:
        return self._channel.close()

    def error(self, failure: Any) -> Error:
        trailers = {key: value for key, value in failure.trailing_metadata() or ()}  # noqa: C416
        code, message = failure.code(), failure.details() or ""
        reason, field = trailers.get("choicebo-reason"), unquote(trailers.get("choicebo-field", ""))
        if reason is None and code == grpc.StatusCode.UNAVAILABLE:
            proxy = f"that {self._proxy} is right or no_proxy names it, " if self._proxy else ""
            message = (
                f"cannot reach a server at {self._address}. Check that it runs there, {proxy}"
                f"and that both ends agree on TLS ({message})"
            )
        arguments = dict(parse_qsl(trailers.get("choicebo-arguments", ""), keep_blank_values=True))
        return Error(
            code, reason or code.name, message.removeprefix(f"{field}: "), field, arguments
        )


def _checked(address: object) -> str:
    if (
        not isinstance(address, str)
        or not address.isprintable()
        or not address
        or address.startswith(("http://", "https://", "grpc://", "grpcs://"))
    ):
        raise expected("HOST:PORT, such as 'localhost:50051'", address, "address")
    return address


def _is_loopback(address: str) -> bool:
    target = re.sub(r"^(dns|ipv4|ipv6):/*", "", address.lower())
    host = re.sub(r":[0-9]+$", "", target).strip("[]")
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _authorization(token: object) -> tuple[tuple[str, str], ...]:
    if token is None or token == "":
        return ()
    if not isinstance(token, str) or not token.isascii() or not token.strip().isprintable():
        raise invalid("token", "expected one line of ASCII text")
    return (("authorization", f"Bearer {token.strip()}"),)


def _credentials(tls: Tls) -> grpc.ChannelCredentials:
    if (tls.cert is None) != (tls.key is None):
        raise invalid("tls", "mutual TLS needs both cert and key")
    return grpc.ssl_channel_credentials(
        _pem(tls.ca, "tls.ca"), _pem(tls.key, "tls.key"), _pem(tls.cert, "tls.cert")
    )


def _pem(path: str | os.PathLike[str] | None, field: str) -> bytes | None:
    if path is None:
        return None
    # The value is never quoted: it may be a key, given in place of its path.
    try:
        content = Path(path).read_bytes()
    except OSError as error:
        raise invalid(field, f"cannot read the file: {error.strerror}") from None
    except (TypeError, ValueError):
        raise invalid(field, "expected the path of a PEM file") from None
    if b"-----BEGIN " not in content:
        raise invalid(field, "the file is not in PEM format")
    return content
