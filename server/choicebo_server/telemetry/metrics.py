"""Every Prometheus metric. No label holds users' text, so the number of series is bounded."""

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    disable_created_metrics,
)

from choicebo_engine.notices.production import CALLS_FOR_ACTION

# From a cached read to the longest fit. More buckets give finer quantiles and more series.
SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 120, 300)


class Metrics:
    """The metrics of one server, in a registry of its own."""

    def __init__(self) -> None:
        disable_created_metrics()  # they would double the series of every counter
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)

        self.calls = self._counter("calls", "Calls answered.", "method", "code", "reason")
        self.call_seconds = self._histogram("call_seconds", "Time to answer a call.", "method")
        self.calls_running = self._gauge("calls_running", "Calls being answered.")
        self.watches = self._counter("watches", "Watch calls, by the code of their advice.", "code")
        for code in CALLS_FOR_ACTION:
            self.watches.labels(code)

        self.fit_seconds = self._histogram("fit_seconds", "Time that a worker spent on a fit.")
        self.fits_out_of_memory = self._counter("fits_out_of_memory", "Fits that lacked memory.")
        self.workers = self._gauge("workers", "Workers that should be running.")
        self.workers_ready = self._gauge("workers_ready", "Workers that are idle or fitting.")
        self.worker_restarts = self._counter("worker_restarts", "Workers replaced.", "cause")
        for cause in ("died", "overran", "failed_to_start"):
            self.worker_restarts.labels(cause)  # start at 0: increase() misses a first sample

        self.queue_length = self._gauge("queue_length", "Fits waiting for a worker.")
        self.queue_limit = self._gauge("queue_limit", "The most fits that may wait.")
        self.queue_seconds = self._histogram("queue_seconds", "Time that a fit waited.")

        self.store_up = self._gauge("store_up", "1 if the store answered its last ping.")
        self.store_warnings = self._gauge(
            "store_warnings", "Ways in which the store's settings could lose studies."
        )
        self.store_seconds = self._histogram(
            "store_seconds", "Time that an operation of the store took.", "operation"
        )
        self.store_errors = self._counter(
            "store_errors", "Operations of the store that failed.", "operation"
        )

        self.reload_failed = self._gauge(
            "reload_failed", "1 while changed files are unusable and the old ones apply.", "what"
        )

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(f"choicebo_{name}", meaning, labels, registry=self.registry)

    def _gauge(self, name: str, meaning: str, *labels: str) -> Gauge:
        return Gauge(f"choicebo_{name}", meaning, labels, registry=self.registry)

    def _histogram(self, name: str, meaning: str, *labels: str) -> Histogram:
        return Histogram(
            f"choicebo_{name}", meaning, labels, registry=self.registry, buckets=SECONDS
        )
