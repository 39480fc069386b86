"""Looks at a server from outside, as a kubelet, Prometheus or an operator would."""

import os
import socket
from pathlib import Path

import grpc
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub
from prometheus_client.parser import text_string_to_metric_families

from tests.support.server import PATIENCE, plain_http


def probe(address, service=""):
    """SERVING or NOT_SERVING, or the status code of a failed check."""
    with grpc.insecure_channel(address, [("grpc.use_local_subchannel_pool", 1)]) as channel:
        try:
            reply = HealthStub(channel).Check(HealthCheckRequest(service=service), timeout=PATIENCE)
        except grpc.RpcError as error:
            return error.code().name
    return HealthCheckResponse.ServingStatus.Name(reply.status)


def scrape(server):
    with plain_http(server.metrics_url) as http:
        text = http.get(server.metrics_url).text
    return [sample for family in text_string_to_metric_families(text) for sample in family.samples]


def metric(server, name, **labels):
    """The sum of the series that have these labels."""
    return sum(
        sample.value
        for sample in scrape(server)
        if sample.name == f"choicebo_{name}" and labels.items() <= sample.labels.items()
    )


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def process_status(pid, field):
    """A number from /proc: Threads, or VmRSS in kB."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(f"{field}:"))


def cpu_seconds(pid):
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def reserve_port(stack):
    """A port for a program that must be told its number. The system hands it to nobody else."""
    holder = stack.enter_context(socket.socket())
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
    return holder.getsockname()[1]
