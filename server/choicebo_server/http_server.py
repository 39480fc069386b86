"""Runs the web app on a thread, beside the gRPC server."""

import asyncio
import math
import socket
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import anyio.to_thread
import uvicorn
from starlette.types import ASGIApp

from choicebo_server.config import Address


class HttpServer:
    def __init__(
        self, app: ASGIApp, *, tls: ssl.SSLContext | None, threads: int, drain_seconds: float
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
        self._server = uvicorn.Server(config)
        self._threads = threads

    @contextmanager
    def serve(self, address: Address) -> Iterator[Address]:
        """On leaving, let running requests finish."""
        with address.listen() as listener:
            # asyncio sets this only on sockets of its own. Without it replies lag by 40 ms.
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            bound = Address(address.host, listener.getsockname()[1])
            thread = threading.Thread(
                target=lambda: asyncio.run(self._run(listener)), name="http", daemon=True
            )
            thread.start()
            try:
                yield bound
            finally:
                self.stop_accepting()
                thread.join()

    def stop_accepting(self) -> None:
        self._server.should_exit = True

    async def _run(self, listener: socket.socket) -> None:
        anyio.to_thread.current_default_thread_limiter().total_tokens = self._threads
        await self._server.serve([listener])
