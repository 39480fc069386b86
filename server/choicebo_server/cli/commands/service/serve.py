"""`choicebo serve`."""

import signal
import sys
import time
from functools import partial
from pathlib import Path
from typing import Any, Literal

import click

from choicebo_server.cli.command import Decorator, command, rare_option
from choicebo_server.config import Config, ConfigError

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
STOP_SIGNALS = [signal.SIGINT, signal.SIGTERM]
if sys.platform == "win32":
    STOP_SIGNALS.append(signal.SIGBREAK)  # Ctrl-Break, which is how other programs ask for a stop
# How soon a stop signal is noticed. Python runs handlers only in the main thread, and an endless
# wait there is not woken by a signal that another thread received, nor by Ctrl-C on Windows.
SIGNAL_SECONDS = 0.1


def option(flag: str, meaning: str, heading: str = "Options", **settings: Any) -> Decorator:
    """An option whose default is taken from Config."""
    settings.setdefault("default", getattr(Config, flag[2:].replace("-", "_"), None))
    return rare_option(
        flag, heading=heading, help=meaning, show_envvar=True, show_default=True, **settings
    )


security = partial(option, heading="Security")
capacity = partial(option, heading="Capacity")
operation = partial(option, heading="Monitoring and shutdown")


@command
@option("--store", "Where studies are kept: sqlite:///FILE or redis://HOST.", metavar="URL")
@option("--listen", "Serve gRPC here. Port 0 takes a free one.", metavar="HOST:PORT")
@option("--http", "Serve the pages and JSON calls here.", metavar="HOST:PORT")
@operation("--health", "Answer gRPC health probes here, in plaintext.", metavar="HOST:PORT")
@operation("--metrics", "Serve Prometheus metrics here, in plaintext.", metavar="HOST:PORT")
@security(
    "--allowed-hosts",
    "Host names under which HTTP may be reached, besides loopback.",
    metavar="NAME,NAME",
    default=None,
)
@capacity("--workers", "Processes that fit models, each on one core.", metavar="N")
@capacity("--worker-memory", "The most memory for each worker. 0 means no limit.", metavar="MIB")
@capacity("--queue", "Asks that may wait for a worker, and as many reads.", metavar="N")
@capacity("--fit-seconds", "The most time for a call that fits, waits included.", type=float)
@capacity("--rate", "Calls a second for each caller. 0 means no limit.", type=float)
@operation("--drain-delay", "Seconds to go on taking calls after a stop signal.", type=float)
@operation("--drain-seconds", "Seconds that running calls then get to finish.", type=float)
@security("--tls-cert", "The server's certificate chain, as PEM.", type=FILE)
@security("--tls-key", "Its private key, as PEM.", type=FILE)
@security("--tls-client-ca", "Require client certificates signed by this authority.", type=FILE)
@security("--tokens", "Require a token from this file. See `choicebo token`.", type=FILE)
@security("--allow-insecure", "Listen beyond loopback without TLS or tokens.", is_flag=True)
@operation(
    "--log-level",
    "info logs writes and refusals, and debug reads too.",
    type=click.Choice(["debug", "info", "warning", "error"], case_sensitive=False),
    default="info",
)
@operation(
    "--log-format",
    "By default, text at a terminal and JSON elsewhere.",
    type=click.Choice(["json", "text"], case_sensitive=False),
)
def serve(
    allowed_hosts: str | None,
    log_level: str,
    log_format: Literal["json", "text"] | None,
    **options: Any,
) -> None:
    """Run the server.

    SIGTERM or Ctrl-C lets running calls finish. A second one stops at once.
    """
    from choicebo_server.startup import running
    from choicebo_server.telemetry import logs

    logs.configure(log_level, log_format or ("text" if sys.stderr.isatty() else "json"))
    stopping = False

    def stop(number: int, frame: object) -> None:
        nonlocal stopping
        stopping = True
        for each in STOP_SIGNALS:
            signal.signal(each, signal.SIG_DFL)

    for each in STOP_SIGNALS:
        signal.signal(each, stop)
    hosts = (allowed_hosts or "").replace(",", " ").split()
    try:
        with running(Config(allowed_hosts=hosts, **options)):
            while not stopping:
                time.sleep(SIGNAL_SECONDS)
    except ConfigError as error:
        raise click.UsageError(str(error)) from None
