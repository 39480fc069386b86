"""Times a store's operations and counts their failures."""

import time
from collections.abc import Callable
from typing import Any, cast

from choicebo_server.stores.base import Store
from choicebo_server.telemetry.metrics import Metrics


def metered(store: Store, metrics: Metrics) -> Store:
    return cast(Store, _MeteredStore(store, metrics))


class _MeteredStore:
    def __init__(self, store: Store, metrics: Metrics) -> None:
        self._store = store
        self._metrics = metrics

    def __getattr__(self, name: str) -> Callable[..., Any]:
        operation = getattr(self._store, name)
        seconds = self._metrics.store_seconds.labels(name)
        errors = self._metrics.store_errors.labels(name)

        def timed(*arguments: Any, **options: Any) -> Any:
            started = time.perf_counter()
            try:
                return operation(*arguments, **options)
            except Exception:
                errors.inc()
                raise
            finally:
                seconds.observe(time.perf_counter() - started)

        setattr(self, name, timed)
        return timed
