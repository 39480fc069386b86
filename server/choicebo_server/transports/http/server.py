"""Runs the web app on a thread, beside the gRPC server."""

import math
import socket
import ssl
import threading
import time

import uvicorn
from starlette.types import ASGIApp

from choicebo_server.config import Address

# How long cancelled requests get to end, once the drain's time is up.
CANCEL_SECONDS = 1.0


class HttpServer:
    """Serves from the moment it is made until it is closed."""

    def __init__(
        self, app: ASGIApp, address: Address, *, tls: ssl.SSLContext | None, drain_seconds: float
    ) -> None:
        config = uvicorn.Config(
            app,
            log_config=None,
            access_log=False,  # the gateway logs calls, and a URL may hold a secret
            server_header=False,
            proxy_headers=False,
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=math.ceil(drain_seconds),
        )
        config.load()
        config.ssl = tls
        listener = address.listen()
        # asyncio disables Nagle's algorithm only on sockets it made. It delays replies by 40 ms.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        bound = Address(address.host, listener.getsockname()[1])
        self.url = f"{'https' if tls else 'http'}://{bound}"
        self._server = uvicorn.Server(config)
        self._patience, self._deadline = math.ceil(drain_seconds) + CANCEL_SECONDS, math.inf
        self._thread = threading.Thread(
            target=self._server.run, args=([listener],), name="http", daemon=True
        )
        self._thread.start()

    def stop_accepting(self) -> None:
        self._server.should_exit = True
        self._deadline = min(self._deadline, time.monotonic() + self._patience)

    def close(self) -> None:
        """Return once running requests have finished, or the drain's time is up.

        Uvicorn then cancels them, but from version 4.17 anyio waits on for a request's thread.
        """
        self.stop_accepting()
        self._thread.join(self._deadline - time.monotonic())
