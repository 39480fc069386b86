"""What a server costs under load: Tells, Asks and memory, over gRPC on a real Redis.

It needs Linux, `redis-server`, and a machine with nothing else to do.
"""

import asyncio
import multiprocessing
import random
import re
import statistics
import threading
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, ExitStack, contextmanager
from functools import partial
from multiprocessing.connection import Connection
from typing import Any

import click
import grpc
import httpx
import redis

import choicebo
from benchmarks import figures
from benchmarks.cells import Cell, Result, Results
from benchmarks.harness import Benchmark
from choicebo.v1 import service_pb2 as api
from choicebo.v1.service_pb2_grpc import ChoiceServiceStub
from tests.support.observing import cpu_seconds, metric, process_status
from tests.support.redis import start_redis
from tests.support.server import start_server

SETTINGS = ("melt_temp", "speed", "pressure", "cooling")
SMALL_LOG, LARGE_LOG = 100, 10_000
SMALL_STUDIES = 20  # they share the timed Tells, so that none grows far past SMALL_LOG
TIMED_TELLS = 500
TELL_PAUSE = 0.01  # beside fits, so that the Tells fall on every phase of many of them
ASK_PARTS = 60
ASK_SECONDS = 10
DASHBOARDS, VIEWED_STUDIES = 50, 5
RELOAD_SECONDS = 5  # a viewer reloads after this long, whether or not the page has come
TIMED_ASKS = 30
UNDO_PARTS, UNDOS = 300, 3
WATCHED = ("--http", "127.0.0.1:0", "--metrics", "127.0.0.1:0")
MEMORY_STUDIES, MEMORY_PARTS = 500, 100
ANSWERS_PER_PART = 5


class Line:
    """A study with random parts, and a simulated judge who has two criteria."""

    def __init__(self, client: choicebo.Client, parts: int, answers: int = 0) -> None:
        self._rng = random.Random(parts)
        self._scores: dict[str, list[float]] = {}
        parameters = [choicebo.Float(name, 0, 1) for name in SETTINGS]
        self.study = client.create_study(uuid.uuid4().hex, parameters, utilities=2, seed=0)
        recipes = [{name: self._rng.random() for name in SETTINGS} for _ in range(parts)]
        self._inspect(self.study.add(recipes))
        self._ids = list(self._scores)
        if answers:
            sets = [self._rng.sample(self._ids, 3) for _ in range(answers)]
            self.study.tell_all([(shown, self._judge(shown)) for shown in sets])

    def tell_request(self) -> api.TellRequest:
        shown = self._rng.sample(self._ids, 3)
        request = api.TellRequest(study=self.study.name, request_id=str(uuid.uuid4()))
        request.choices.add(shown_ids=shown, chosen_ids=self._judge(shown))
        return request

    def play_round(self) -> float:
        """Returns the seconds that the Ask took."""
        start = time.perf_counter()
        asked = self.study.ask()
        seconds = time.perf_counter() - start
        self._inspect(asked.candidates)
        for comparison in asked.comparisons:
            self.study.tell(comparison, chosen=self._judge(comparison.candidate_ids))
        return seconds

    def _inspect(self, parts: Iterable[Any]) -> None:
        for part in parts:
            values = part.settings.values()
            self._scores[part.id] = [-sum((x - best) ** 2 for x in values) for best in (0.3, 0.7)]

    def _judge(self, shown: Sequence[str]) -> list[str]:
        def beats(one: str, other: str) -> bool:
            return all(a > b for a, b in zip(self._scores[one], self._scores[other], strict=True))

        return [part for part in shown if not any(beats(other, part) for other in shown)]


def serve_bare(url: str, pipe: Connection) -> None:
    """The least that any service could do for a Tell: parse it and append it to Redis."""
    store = redis.Redis.from_url(url)

    def tell(request: api.TellRequest, context: object) -> api.TellResponse:
        store.rpush("bare", request.SerializeToString())
        return api.TellResponse()

    handler = grpc.unary_unary_rpc_method_handler(
        tell, api.TellRequest.FromString, api.TellResponse.SerializeToString
    )
    service = grpc.method_handlers_generic_handler("choicebo.v1.ChoiceService", {"Tell": handler})
    server = grpc.server(ThreadPoolExecutor(8), [service])
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    pipe.send(port)
    server.wait_for_termination()


@contextmanager
def bare_server(url: str) -> Iterator[str]:
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("spawn").Process(target=serve_bare, args=(url, theirs))
    with theirs:
        process.start()
    try:
        yield f"127.0.0.1:{ours.recv()}"
    finally:
        process.kill()
        process.join()


class Deployment:
    """A server with warm workers, on a Redis of its own."""

    def __init__(self, stack: ExitStack, workers: int, *, durable: bool = False) -> None:
        self._stack = stack
        self.redis = stack.enter_context(start_redis(durable=durable))
        url = f"{self.redis.url}?wait_disk={durable}"
        self.server = stack.enter_context(
            start_server("--store", url, "--workers", workers, "--rate", 0, *WATCHED)
        )
        self.server.wait_for("worker ready", workers)
        self.client = stack.enter_context(choicebo.connect(self.server.address))
        self.tell = self.tell_at(self.server.address)

    def tell_at(self, address: str) -> Callable[[api.TellRequest], Any]:
        return ChoiceServiceStub(self._stack.enter_context(grpc.insecure_channel(address))).Tell

    def line_with(self, events: int) -> Line:
        line = Line(self.client, ASK_PARTS)
        for _ in range(events - 2):
            self.tell(line.tell_request())
        return line

    @contextmanager
    def fitting(self, controllers: int) -> Iterator[list[float]]:
        """Controllers that ask without pause. Yields a list that gains the time of each reply."""
        lines = [
            Line(self.client, ASK_PARTS, ANSWERS_PER_PART * ASK_PARTS) for _ in range(controllers)
        ]
        replies: list[float] = []
        stop = threading.Event()

        def control(line: Line) -> None:
            while not stop.is_set():
                line.play_round()
                replies.append(time.perf_counter())

        with ThreadPoolExecutor(controllers) as pool:
            list(pool.map(Line.play_round, lines))  # the cold fits
            running = [pool.submit(control, line) for line in lines]
            try:
                yield replies
            finally:
                stop.set()
            for future in running:
                future.result()


def timed(tell: Callable[[api.TellRequest], object], line: Line, pause: float = 0) -> float:
    request = line.tell_request()
    if pause:
        time.sleep(pause)
    start = time.perf_counter()
    tell(request)
    return 1000 * (time.perf_counter() - start)


def p99(times: Sequence[float]) -> float:
    return statistics.quantiles(times, n=100, method="inclusive")[-1]


def tell_cost(stack: ExitStack, scale: float) -> Iterator[Sequence[str]]:
    plain, durable = Deployment(stack, 1), Deployment(stack, 1, durable=True)
    bare = plain.tell_at(stack.enter_context(bare_server(plain.redis.url)))
    events, count = round(LARGE_LOG * scale), round(TIMED_TELLS * scale)
    small = [plain.line_with(SMALL_LOG) for _ in range(max(round(SMALL_STUDIES * scale), 1))]
    cases = {
        "bare gRPC call and RPUSH": (bare, small),
        f"Tell at {SMALL_LOG} events": (plain.tell, small),
        f"Tell at {events:,} events": (plain.tell, [plain.line_with(events)]),
    }
    for _ in range(SMALL_LOG):
        timed(bare, small[0])
    times: dict[str, list[float]] = {name: [] for name in cases}
    rng = random.Random(0)
    for turn in range(count):
        for name in rng.sample(list(cases), len(cases)):
            tell, lines = cases[name]
            times[name].append(timed(tell, lines[turn % len(lines)]))
    synced = durable.line_with(SMALL_LOG)
    times["Tell that waits for the disk"] = [timed(durable.tell, synced) for _ in range(count)]

    floor = statistics.median(times["bare gRPC call and RPUSH"])
    yield "call", "median, ms", "99th percentile, ms", "median ÷ bare"
    for name, taken in times.items():
        median = statistics.median(taken)
        yield name, f"{median:.2f}", f"{p99(taken):.2f}", f"{median / floor:.2f}"


def tell_beside_fits(stack: ExitStack, scale: float) -> Iterator[Sequence[str]]:
    deployment = Deployment(stack, 2)
    line, count = deployment.line_with(SMALL_LOG), round(TIMED_TELLS * scale)
    sample = partial(timed, deployment.tell, line, TELL_PAUSE)
    idle = [sample() for _ in range(count // 2)]
    with deployment.fitting(4):
        busy = [sample() for _ in range(count)]
    yield "Tell", "median, ms", "99th percentile, ms", "99th percentile ÷ idle median"
    for name, taken in {"both workers idle": idle, "both workers fitting": busy}.items():
        ratio = p99(taken) / statistics.median(idle)
        yield name, f"{statistics.median(taken):.2f}", f"{p99(taken):.2f}", f"{ratio:.1f}"


def ask_rate(stack: ExitStack, scale: float) -> Iterator[Sequence[str]]:
    yield "workers", f"Asks a second, from {ASK_PARTS} parts", "controllers that ask once a minute"
    for workers in (1, 2):
        with ExitStack() as own, Deployment(own, workers).fitting(2 * workers) as replies:
            start = time.perf_counter()
            while time.perf_counter() < start + ASK_SECONDS * scale or len(replies) < workers:
                time.sleep(0.1)
            rate = len(replies) / (replies[-1] - start)
        yield str(workers), f"{rate:.2f}", f"{60 * rate:.0f}"


async def view(url: str, studies: Sequence[str]) -> None:
    async def dashboard(http: httpx.AsyncClient, number: int) -> None:
        await asyncio.sleep(RELOAD_SECONDS * number / DASHBOARDS)
        page = f"{url}/studies/{studies[number % len(studies)]}"
        html = (await http.get(page)).raise_for_status().text
        views = [f"{page}/views/{name}" for name in re.findall(r'view="(\w+)" aria-busy', html)]
        while True:
            loads = [asyncio.create_task(http.get(address)) for address in (page, *views)]
            await asyncio.sleep(RELOAD_SECONDS)
            for load in loads:
                load.cancel()
            await asyncio.gather(*loads, return_exceptions=True)

    async with AsyncExitStack() as browsers, asyncio.TaskGroup() as dashboards:
        for number in range(DASHBOARDS):
            http = httpx.AsyncClient(timeout=None, trust_env=False)
            dashboards.create_task(dashboard(await browsers.enter_async_context(http), number))


def run_viewers(url: str, studies: Sequence[str]) -> None:
    asyncio.run(view(url, studies))


def asks_beside_viewers(stack: ExitStack, scale: float) -> Iterator[Sequence[str]]:
    """The viewed studies keep getting answers, so that their dashboards keep needing fits."""
    deployment, count = Deployment(stack, 1), max(round(TIMED_ASKS * scale), 2)
    server = deployment.server
    quiet, busy, *viewed = (
        Line(deployment.client, ASK_PARTS, ANSWERS_PER_PART * ASK_PARTS)
        for _ in range(2 + VIEWED_STUDIES)
    )
    for line in (quiet, busy, *viewed):
        line.play_round()
    fits = []
    for line in viewed:
        start = time.perf_counter()
        line.study.diagnose()
        fits.append(time.perf_counter() - start)
    idle = [quiet.play_round() for _ in range(count)]

    names = [line.study.name for line in viewed]
    spawn = multiprocessing.get_context("spawn")
    viewers = spawn.Process(target=run_viewers, args=(server.http_url, names))
    viewers.start()
    stack.callback(viewers.join)
    stack.callback(viewers.kill)
    time.sleep(2 * RELOAD_SECONDS)
    rng, loaded = random.Random(0), []
    for turn in range(count):
        deployment.tell(viewed[turn % len(viewed)].tell_request())
        time.sleep(rng.uniform(0, max(fits)))
        loaded.append(busy.play_round())

    assert viewers.is_alive()
    # Without this count, a server that starved its viewers would seem to do well.
    served = metric(server, "calls_total", method="Diagnose", code="OK") - len(viewed)
    bound = f"{3 * statistics.median(idle) + max(fits):.2f}"
    yield (
        "Ask",
        "median, s",
        "longest, s",
        "target: 3 idle medians and a fit, s",
        "Diagnoses served",
    )
    for name, taken, views in (
        ("idle", idle, 0),
        (f"beside {DASHBOARDS} dashboards", loaded, served),
    ):
        yield name, f"{statistics.median(taken):.2f}", f"{max(taken):.2f}", bound, f"{views:.0f}"


def ask_after_undo(stack: ExitStack, scale: float) -> Iterator[Sequence[str]]:
    deployment, parts = Deployment(stack, 1), max(round(UNDO_PARTS * scale), 20)
    line = Line(deployment.client, parts, ANSWERS_PER_PART * parts)
    [worker] = deployment.server.worker_pids()

    def timed_round() -> float:
        before = cpu_seconds(worker)
        line.play_round()
        return cpu_seconds(worker) - before

    line.play_round()  # the cold fit
    times: dict[str, list[float]] = {}
    for _ in range(max(round(UNDOS * scale), 1)):
        for name, skip in ("an answer", False), ("a skip", True):
            request = line.tell_request()
            if skip:
                request.choices[0].skip = True
                del request.choices[0].chosen_ids[:]
            [told] = deployment.tell(request).choices
            times.setdefault("plain", []).append(timed_round())
            line.study.retract(told.id)
            times.setdefault(f"after the undo of {name}", []).append(timed_round())
    yield f"Ask from {parts} parts", "median CPU seconds of the worker", "÷ plain"
    for name, taken in times.items():
        median = statistics.median(taken)
        yield name, f"{median:.2f}", f"{median / statistics.median(times['plain']):.2f}"


def memory(stack: ExitStack, scale: float) -> Iterator[Sequence[str]]:
    deployment = Deployment(stack, 1)
    pid, step = deployment.server.process.pid, max(round(MEMORY_STUDIES * scale / 5), 1)
    answers = ANSWERS_PER_PART * MEMORY_PARTS
    studies = f"studies of {MEMORY_PARTS} parts and {answers} answers"
    yield studies, "gRPC process, MB", "its peak, MB", "Redis, MB"
    for made in range(0, 6 * step, step):
        for _ in range(step if made else 0):
            Line(deployment.client, MEMORY_PARTS, answers)
        stored = deployment.redis.admin.info("memory")["used_memory"]
        held = [1024 * process_status(pid, field) for field in ("VmRSS", "VmHWM")]
        yield f"{made:,}", *(f"{size / 1e6:.0f}" for size in (*held, stored))


PARTS = {
    "tell": (tell_cost, f"{TIMED_TELLS:,} calls of each kind. The first three kinds take turns."),
    "busy": (
        tell_beside_fits,
        f"{TIMED_TELLS // 2} Tells while idle, and {TIMED_TELLS:,} beside fits.",
    ),
    "asks": (ask_rate, f"Two controllers for each worker ask without pause for {ASK_SECONDS} s."),
    "viewers": (
        asks_beside_viewers,
        f"{TIMED_ASKS} Asks on one worker. Each dashboard reloads every {RELOAD_SECONDS} s, on one "
        f"of {VIEWED_STUDIES} other studies that keep getting answers.",
    ),
    "undo": (ask_after_undo, f"{2 * UNDOS} plain Asks, and {UNDOS} after each kind of undo."),
    "memory": (memory, "Memory as studies are added to one server."),
}


def measure(cell: Cell, *, scale: float) -> Result:
    with ExitStack() as stack:
        return {"rows": list(PARTS[cell.problem][0](stack, scale))}


def tables(results: Results) -> list[str]:
    return [
        figures.table(caption, heading, rows)
        for name, (_, caption) in PARTS.items()
        for heading, *rows in results.values(name, "choicebo", "rows")
    ]


BENCHMARK = Benchmark(
    name="load",
    problems=PARTS,
    methods=["choicebo"],
    seeds=1,
    measure=measure,
    tables=tables,
    options=[
        click.Option(
            ["--scale"], type=click.FloatRange(0.01, 1), default=1.0, help="A share of the work."
        )
    ],
)

if __name__ == "__main__":
    BENCHMARK.command(__doc__)()
