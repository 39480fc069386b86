"""The Helm chart, and a real API server on loopback to judge it. No pod runs there."""

import json
import secrets
import ssl
import subprocess
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
import yaml

from tests.support.certificates import Authority
from tests.support.observing import reserve_port
from tests.support.server import PATIENCE, eventually

CHART = Path(__file__).parents[2] / "deploy/helm/choicebo"
NAMESPACE = "plant"


def helm(*arguments, values=None):
    command = ["helm", *map(str, arguments), "--namespace", NAMESPACE, "--values", "-"]
    return subprocess.run(command, input=json.dumps(values or {}), capture_output=True, text=True)


def render(values=None, release="choicebo"):
    result = helm("template", release, CHART, values=values)
    assert result.returncode == 0, result.stderr
    return [manifest for manifest in yaml.safe_load_all(result.stdout) if manifest]


def of_kind(kind, manifests):
    return [manifest for manifest in manifests if manifest["kind"] == kind]


def collection_of(manifest):
    version, kind = manifest["apiVersion"], manifest["kind"].lower()
    plural = kind[:-1] + "ies" if kind.endswith("y") else kind + "s"
    return f"/{'apis' if '/' in version else 'api'}/{version}/namespaces/{NAMESPACE}/{plural}"


@contextmanager
def start_api_server(folder):
    """An admin's HTTP client, with `folder / "kubeconfig"` for Helm.

    NAMESPACE enforces the restricted Pod Security level.
    """
    authority = Authority(folder)
    certificate, key = authority.issue("apiserver")
    token = secrets.token_hex()
    (folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")

    with ExitStack() as stack:
        etcd, peers, port = (reserve_port(stack) for _ in range(3))
        url, etcd_url = f"https://127.0.0.1:{port}", f"http://127.0.0.1:{etcd}"
        log = stack.enter_context((folder / "log").open("ab"))

        def start(*command):
            process = subprocess.Popen(command, stdout=log, stderr=log, cwd=folder)
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        start(
            "etcd",
            f"--listen-client-urls={etcd_url}",
            f"--advertise-client-urls={etcd_url}",
            f"--listen-peer-urls=http://127.0.0.1:{peers}",
            f"--initial-advertise-peer-urls=http://127.0.0.1:{peers}",
            f"--initial-cluster=default=http://127.0.0.1:{peers}",
        )
        api_server = start(
            "kube-apiserver",
            f"--etcd-servers={etcd_url}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",  # it would refuse an address on loopback
            f"--secure-port={port}",
            f"--tls-cert-file={certificate}",
            f"--tls-private-key-file={key}",
            "--token-auth-file=tokens.csv",
            "--authorization-mode=RBAC",
            f"--service-account-issuer={url}",
            f"--service-account-key-file={certificate}",
            f"--service-account-signing-key-file={key}",
            "--service-cluster-ip-range=10.96.0.0/24",
        )
        api = stack.enter_context(
            httpx.Client(
                base_url=url,
                headers={"Authorization": f"Bearer {token}"},
                verify=ssl.create_default_context(cafile=authority.ca),
                timeout=PATIENCE,
                trust_env=False,
            )
        )

        def ready():
            assert api_server.poll() is None, (folder / "log").read_text()[-5000:]
            with suppress(httpx.TransportError):
                return api.get("/readyz").is_success

        eventually(ready, 2 * PATIENCE)
        labels = {
            f"pod-security.kubernetes.io/{mode}": "restricted" for mode in ("enforce", "warn")
        }
        namespace = {"metadata": {"name": NAMESPACE, "labels": labels}}
        api.post("/api/v1/namespaces", json=namespace).raise_for_status()
        account = {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default"}}
        api.post(collection_of(account), json=account).raise_for_status()

        cluster = {"server": url, "certificate-authority": str(authority.ca)}
        kubeconfig = {
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        }
        (folder / "kubeconfig").write_text(json.dumps(kubeconfig))
        yield api
