"""Puts a server together, and takes it apart in the order that loses no call."""

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass

from prometheus_client import start_http_server

from choicebo_server.access.certificates import Certificates
from choicebo_server.access.rate import RateLimit
from choicebo_server.access.tokens import Tokens
from choicebo_server.compute.sheet_worker import SheetWorker
from choicebo_server.compute.workers import Workers
from choicebo_server.config import Address, Config, ConfigError
from choicebo_server.gateway import Gateway
from choicebo_server.limits import MAX_WAITING_ASKS
from choicebo_server.service import Service
from choicebo_server.stores import open_store
from choicebo_server.telemetry.health import Health
from choicebo_server.telemetry.metered_store import metered
from choicebo_server.telemetry.metrics import Metrics
from choicebo_server.transports.grpc.server import serve_calls, serve_health
from choicebo_server.transports.http.server import HttpServer

log = logging.getLogger(__name__)

# Threads that fits can never occupy. More let more Tells wait for the store's disk at once.
QUICK_THREADS = 32
# A Tell waits this long for the interpreter, several times over, while a large call computes.
# Python's default is five times as long. Shorter spends more on switching.
SWITCH_SECONDS = 0.001


@dataclass(frozen=True)
class Server:
    """A running server, with the ports that it really got."""

    gateway: Gateway
    address: str
    http_url: str | None
    health_address: str | None
    metrics_url: str | None


@contextmanager
def running(config: Config) -> Iterator[Server]:
    """Serve until the block ends, then drain. A store that is down does not keep it from starting.

    Raises ConfigError for unusable files, Refusal for a bad store and OSError for a taken port.
    """
    metrics = Metrics()
    try:
        tokens, certificates = _credentials(config, metrics)
    except ValueError as error:
        raise ConfigError(str(error)) from None
    # Asks and reads may each fill the queue, and further Asks may be waiting for their turn.
    max_fitting = 2 * (config.workers + config.queue) + MAX_WAITING_ASKS

    with ExitStack() as stack:
        stack.callback(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(SWITCH_SECONDS)
        store = stack.enter_context(closing(open_store(config.store)))
        workers = stack.enter_context(
            Workers(
                config.workers,
                queue=config.queue,
                memory_mib=config.worker_memory,
                seconds=config.fit_seconds,
                metrics=metrics,
            )
        )
        timed_store = metered(store, metrics)
        gateway = Gateway(
            Service(timed_store, workers, fit_seconds=config.fit_seconds),
            tokens=tokens,
            rate=RateLimit(config.rate) if config.rate else None,
            metrics=metrics,
        )
        health = stack.enter_context(closing(Health(timed_store, metrics)))
        # Probes and scrapes are answered from when calls are, but until the drain is over.
        observers = stack.enter_context(ExitStack())

        http = health_address = metrics_url = None
        if config.http:
            listen = Address.parse(config.http)
            sheets = stack.enter_context(closing(SheetWorker()))
            http = _start_http(gateway, sheets, listen, certificates, config)
            stack.enter_context(closing(http))
        address = stack.enter_context(
            serve_calls(
                gateway,
                health.servicer,
                Address.parse(config.listen),
                credentials=certificates.grpc_credentials() if certificates else None,
                threads=max_fitting + QUICK_THREADS,
                drain_seconds=config.drain_seconds,
            )
        )
        if config.metrics:
            listen = Address.parse(config.metrics)
            metrics_url = observers.enter_context(_serve_metrics(metrics, listen))
        if config.health:
            listen = Address.parse(config.health)
            health_address = str(observers.enter_context(serve_health(health.servicer, listen)))

        http_url = http.url if http else None
        server = Server(gateway, str(address), http_url, health_address, metrics_url)
        _announce(server, str(store), config)
        yield server

        health.drain()
        log.info("draining", extra={"calls_running": gateway.calls_running})
        time.sleep(config.drain_delay)
        if http:
            http.stop_accepting()  # so that both transports drain at once
    log.info("stopped")


def _credentials(config: Config, metrics: Metrics) -> tuple[Tokens | None, Certificates | None]:
    tokens = certificates = None
    if config.tokens:
        tokens = Tokens(config.tokens)
        metrics.reload_failed.labels("tokens").set_function(tokens.file.stale)
    if config.tls_cert and config.tls_key:
        certificates = Certificates(config.tls_cert, config.tls_key, config.tls_client_ca)
        metrics.reload_failed.labels("certificates").set_function(certificates.files.stale)
    return tokens, certificates


def _start_http(
    gateway: Gateway,
    sheets: SheetWorker,
    address: Address,
    certificates: Certificates | None,
    config: Config,
) -> HttpServer:
    # Imported late: a server without pages starts sooner and stays smaller.
    from choicebo_server.web.app import create_app

    return HttpServer(
        create_app(gateway, allowed_hosts=config.allowed_hosts, sheets=sheets),
        address,
        tls=certificates.http_context() if certificates else None,
        drain_seconds=config.drain_seconds,
    )


@contextmanager
def _serve_metrics(metrics: Metrics, address: Address) -> Iterator[str]:
    address.listen().close()  # for an error that names the address
    server, _ = start_http_server(address.port, address.host, metrics.registry)
    with server:
        try:
            yield f"http://{Address(address.host, server.server_port)}/metrics"
        finally:
            server.shutdown()


def _announce(server: Server, store: str, config: Config) -> None:
    if config.allow_insecure and not (config.tls_cert and config.tokens):
        log.warning("--allow-insecure is set: only the network protects the studies")
    fields = {
        **{name: value for name, value in vars(server).items() if isinstance(value, str)},
        "store": store,
        "workers": config.workers,
        "tls": config.tls_cert is not None,
        "tokens": config.tokens is not None,
    }
    log.info("serving", extra=fields)
