from pathlib import Path

import pytest

from choicebo_server.config import Address, Config, ConfigError

TLS = {"tls_cert": Path("tls.crt"), "tls_key": Path("tls.key")}
TOKENS = {"tokens": Path("tokens.toml")}


@pytest.mark.parametrize("text", ["127.0.0.1:0", "127.0.0.2:1", "localhost:80", "[::1]:65535"])
def test_loopback_needs_no_protection(text):
    assert str(Address.parse(Config(listen=text, http=text).listen)) == text


@pytest.mark.parametrize("option", ["listen", "http"])
@pytest.mark.parametrize("text", ["0.0.0.0:1", "[::]:1", "0:1", "localhost.example:1"])
def test_any_other_address_needs_tls_and_tokens_or_the_flag(option, text):
    for given, missing in (({}, "TLS .* and tokens"), (TLS, "needs tokens"), (TOKENS, "needs TLS")):
        with pytest.raises(ConfigError, match=f"--{option} .*{missing}.*--allow-insecure"):
            Config(**{option: text}, **given)
    assert Config(**{option: text}, **TLS, **TOKENS)
    assert Config(**{option: text}, allow_insecure=True)


@pytest.mark.parametrize(
    "text", ["", "8080", ":8080", "::1:80", "a:b", "a:65536", "a:-1", "http://localhost:80"]
)
def test_a_malformed_address_names_its_option(text):
    with pytest.raises(ConfigError, match="--metrics: expected HOST:PORT"):
        Config(metrics=text)


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"workers": 0}, "--workers"),
        ({"queue": -1}, "--queue"),
        ({"fit_seconds": 0}, "--fit-seconds"),
        ({"fit_seconds": 1e12}, "--fit-seconds"),
        ({"rate": float("nan")}, "--rate"),
        ({"drain_seconds": float("inf")}, "--drain-seconds"),
        ({"tls_cert": Path("tls.crt")}, "--tls-key"),
        ({"tls_client_ca": Path("ca.crt")}, "--tls-client-ca needs"),
    ],
)
def test_an_impossible_setting_names_its_option(settings, complaint):
    with pytest.raises(ConfigError, match=complaint):
        Config(**settings)


def test_only_the_grpc_port_is_open_by_default_and_only_on_loopback():
    config = Config()
    assert Address.parse(config.listen).is_loopback()
    assert config.http is config.health is config.metrics is None


def test_printing_a_config_shows_no_password():
    assert "hunter2" not in repr(Config(store="redis://:hunter2@127.0.0.1"))
