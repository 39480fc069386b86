"""Runs what the chart and the Compose file would run in containers, as processes on loopback.

Commands, variables and probes are taken as they are written. Only what a container would provide
is replaced: addresses, and the folders that are mounted.
"""

import base64
import json
import os
import re
import shutil
import ssl
import subprocess
import sys
from contextlib import ExitStack

import httpx
import pytest
import yaml

import choicebo
from choicebo_server.access.roles import Role
from choicebo_server.access.tokens import issue
from tests.support.certificates import Authority
from tests.support.kubernetes import of_kind, render
from tests.support.lossy import dead_address
from tests.support.observing import metric, probe, reserve_port
from tests.support.server import PATIENCE, ServerProcess, eventually

pytestmark = pytest.mark.deploy

PATH = {"PATH": os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]}
PARAMETERS = [choicebo.Float("x", 0, 1)]


@pytest.fixture
def stack(tmp_path):
    """It names `tmp_path` so that it closes first, while the logs are still there."""
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def start(stack, tmp_path):
    def start(command, variables):
        log_path = tmp_path / f"{command[0]}.log"
        with log_path.open("ab") as log:
            process = subprocess.Popen(
                command, env=PATH | variables, cwd=tmp_path, stdout=log, stderr=log
            )
        running = ServerProcess(process, log_path)
        stack.callback(lambda: print(running.log()))
        stack.callback(running.kill)
        return running

    return start


def output_of(*command, variables=None):
    result = subprocess.run(
        list(map(str, command)), env=PATH | (variables or {}), capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    return result.stdout


def replaced(text, replacements):
    for old, new in replacements.items():
        text = text.replace(old, str(new))
    return text


def as_a_kubelet_would(workload, secrets, replacements):
    """The container of a workload, its command and its variables."""
    [container] = workload["spec"]["template"]["spec"]["containers"]
    variables = {}
    for variable in container["env"]:
        if "value" in variable:
            variables[variable["name"]] = replaced(variable["value"], replacements)
            continue
        source = variable["valueFrom"]["secretKeyRef"]
        if source["key"] in secrets[source["name"]] or not source.get("optional"):
            variables[variable["name"]] = secrets[source["name"]][source["key"]]
    replacements = replacements | {f"$({name})": value for name, value in variables.items()}
    command = [replaced(word, replacements) for word in container["command"] + container["args"]]
    return container, command, variables


def mount_secrets(workload, files, root):
    pod = workload["spec"]["template"]["spec"]
    volumes = {volume["name"]: volume for volume in pod["volumes"]}
    for mount in pod["containers"][0]["volumeMounts"]:
        if secret := volumes[mount["name"]].get("secret"):
            folder = root / mount["mountPath"].lstrip("/")
            folder.mkdir(parents=True)
            for name, source in files[secret["secretName"]].items():
                shutil.copy(source, folder / name)


def test_the_chart_serves_a_study_and_its_probes_tell_the_truth(stack, start, tmp_path):
    ports = {name: reserve_port(stack) for name in ("grpc", "http", "health", "metrics")}
    redis_port = reserve_port(stack)
    settings = {"bindHost": "127.0.0.1", "drainDelay": 1}
    manifests = render({"ports": ports, "server": settings, "tls": {"mutual": True}})
    [deployment], [redis_set] = of_kind("Deployment", manifests), of_kind("StatefulSet", manifests)
    secrets = {
        secret["metadata"]["name"]: {
            key: base64.b64decode(value).decode() for key, value in secret["data"].items()
        }
        for secret in of_kind("Secret", manifests)
    }
    authority = Authority(tmp_path / "authority")
    (cert, key), (client_cert, client_key) = authority.issue("server"), authority.issue("client")
    token = issue(tmp_path / "tokens.toml", "line 2", Role.CONTROLLER)
    files = {
        "choicebo-tls": {"tls.crt": cert, "tls.key": key, "ca.crt": authority.ca},
        "choicebo-tokens": {"tokens.toml": tmp_path / "tokens.toml"},
    }
    mount_secrets(deployment, files, tmp_path)
    replacements = {
        "/data": tmp_path,
        "/etc/choicebo": tmp_path / "etc/choicebo",
        "choicebo-redis:6379": f"127.0.0.1:{redis_port}",
    }

    container, command, variables = as_a_kubelet_would(deployment, secrets, replacements)
    server = start(command, variables)

    def passes(kind):
        target = container[f"{kind}Probe"]["grpc"]
        return probe(f"127.0.0.1:{target['port']}", target["service"]) == "SERVING"

    eventually(lambda: passes("startup"))
    assert passes("liveness")
    assert not passes("readiness")

    redis_container, command, variables = as_a_kubelet_would(redis_set, secrets, replacements)
    command += ["--bind", "127.0.0.1", "--port", str(redis_port)]
    redis = start(command, variables)
    eventually(lambda: passes("readiness"))
    redis_probe = redis_container["readinessProbe"]["exec"]["command"]
    here = {"redis-cli": f"redis-cli -p {redis_port}"}
    output_of(*(replaced(word, here) for word in redis_probe), variables=variables)
    server.metrics_url = f"http://127.0.0.1:{ports['metrics']}/metrics"
    assert metric(server, "store_warnings") == 0

    address = f"127.0.0.1:{ports['grpc']}"
    tls = choicebo.Tls(ca=authority.ca, cert=client_cert, key=client_key)
    with choicebo.connect(address, tls=tls, token=token) as client:
        study = client.create_study("moulding", PARAMETERS)
        comparison = study.ask().comparisons[0]
        choice = study.tell(comparison, chosen=comparison.candidate_ids[:1])
        redis.kill()
        eventually(lambda: not passes("readiness"))
        assert passes("liveness")
        start(command, variables)
        eventually(lambda: passes("readiness"))
        assert [each.id for each in study.choices()] == [choice.id]

    context = ssl.create_default_context(cafile=authority.ca)
    context.load_cert_chain(client_cert, client_key)
    reply = httpx.post(
        f"https://127.0.0.1:{ports['http']}/choicebo.v1.ChoiceService/GetStudy",
        json={"study": "moulding"},
        headers={"Authorization": f"Bearer {token}", "Host": "choicebo.plant.svc"},
        verify=context,
        timeout=PATIENCE,
    )
    assert reply.json()["study"]["name"] == "moulding"
    assert server.stop() == 0
    assert variables["REDISCLI_AUTH"] not in server.log()


def test_the_compose_file_serves_a_study_from_a_durable_redis(stack, start, pytestconfig):
    compose = yaml.safe_load((pytestconfig.rootpath / "deploy/compose.yaml").read_text())
    service = compose["services"]["server"]
    assert all(port.startswith("127.0.0.1:") for port in service["ports"])
    redis_port, health_port = reserve_port(stack), reserve_port(stack)
    command = compose["services"]["redis"]["command"]
    start([*command, "--bind", "127.0.0.1", "--port", str(redis_port)], {})

    replacements = {"redis:6379": f"127.0.0.1:{redis_port}", "0.0.0.0:8080": "127.0.0.1:0"}
    variables = {
        **{name: replaced(value, replacements) for name, value in service["environment"].items()},
        "CHOICEBO_LISTEN": "127.0.0.1:0",  # the image sets these two
        "CHOICEBO_HEALTH": f"127.0.0.1:{health_port}",
    }
    server = start(["choicebo", "serve"], variables)
    [serving] = server.wait_for("serving")
    eventually(lambda: probe(serving["health_address"], "readiness") == "SERVING")
    with dead_address() as proxy:
        proxied = variables | {"grpc_proxy": f"http://{proxy}", "no_grpc_proxy": ""}
        output_of(*service["healthcheck"]["test"][1:], variables=proxied)
    with choicebo.connect(serving["address"]) as client:
        assert client.create_study("moulding", PARAMETERS).name == "moulding"
    assert not server.records("the store could lose studies")


def test_the_image_copies_only_what_its_build_context_holds(pytestconfig):
    root = pytestconfig.rootpath
    lines = re.findall(r"^COPY (?!--from)(.*) \S+$", (root / "deploy/Dockerfile").read_text(), re.M)
    copied = {source for line in lines for source in line.split()}
    admitted = re.findall(r"^!(.*)", (root / "deploy/Dockerfile.dockerignore").read_text(), re.M)
    assert copied == set(admitted)
    assert all((root / source).exists() for source in copied)


def test_grpcurl_works_by_reflection_alone(server, name):
    def grpcurl(call, **request):
        arguments = ["-plaintext", "-d", json.dumps(request), server.address, call]
        return json.loads(output_of("grpcurl", *arguments))

    assert "choicebo.v1.ChoiceService" in output_of("grpcurl", "-plaintext", server.address, "list")
    assert grpcurl("grpc.health.v1.Health/Check") == {"status": "SERVING"}
    study = {"name": name, "parameters": [{"name": "x", "floatRange": {"low": 0, "high": 1}}]}
    grpcurl("choicebo.v1.ChoiceService/CreateStudy", study=study)
    asked = grpcurl("choicebo.v1.ChoiceService/Ask", study=name, count=2)
    assert len(asked["candidates"]) == 2
    with pytest.raises(AssertionError, match=r'(?s)NotFound.*"reason": "STUDY_NOT_FOUND"'):
        grpcurl("choicebo.v1.ChoiceService/Ask", study="missing")
