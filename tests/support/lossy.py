"""Loopback addresses that misbehave as a network does."""

import socket
import threading
from contextlib import contextmanager, suppress


class Proxy:
    """Relays TCP to a server, and so works under TLS too."""

    def __init__(self, target):
        host, port = target.rsplit(":", 1)
        self._target = (host, int(port))
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets = []
        self._swallowing = self._down = False
        self.address = _address(self._listener)
        self.turned_away = 0
        threading.Thread(target=self._accept, daemon=True).start()

    def swallow_replies(self):
        self._swallowing = True

    def cut(self):
        """Drops every connection, and new ones too until `mend`."""
        self._down = True
        while self._sockets:
            _hang_up(self._sockets.pop())
        self._swallowing = False

    def mend(self):
        self._down = False

    def __enter__(self):
        return self

    def __exit__(self, *_):
        _hang_up(self._listener)
        self.cut()

    def _accept(self):
        with suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                if self._down:
                    _hang_up(near)
                    self.turned_away += 1
                    continue
                far = socket.create_connection(self._target)
                self._sockets += [near, far]
                for way in (near, far, False), (far, near, True):
                    threading.Thread(target=self._relay, args=way, daemon=True).start()

    def _relay(self, source, sink, replies):
        with suppress(OSError):
            while data := source.recv(65536):
                if not (replies and self._swallowing):
                    sink.sendall(data)
        _hang_up(sink)


@contextmanager
def silent_address():
    """Connections succeed, and nothing is ever said."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield _address(listener)


@contextmanager
def dead_address():
    """Connections are refused. The port is held, so that nothing else can listen on it."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield _address(holder)


def _address(bound):
    return "{}:{}".format(*bound.getsockname())


def _hang_up(connection):
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)
    connection.close()
