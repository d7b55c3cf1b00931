"""What a large or busy API server does, and the one-node cluster of tests/runners does not."""

import json
import platform

import pytest
from scripted_server import Answer, ScriptedServer

ARCHITECTURE = {"x86_64": "amd64", "aarch64": "arm64"}[platform.machine()]


def status(code, reason):
    return Answer(code, json.dumps({"reason": reason, "message": f"because of {reason}"}).encode())


class ApiServer(ScriptedServer):
    """Has a page for each node, and gives the `failures` first."""

    def __init__(self, *failures):
        super().__init__()
        self.failures = list(failures)
        self.products = ["Tesla-T4", "NVIDIA-L4", "NVIDIA-A100-SXM4-40GB"]

    def answer(self, request):
        if request.path != "/api/v1/nodes":
            return status(404, "NotFound")
        if self.failures:
            return self.failures.pop(0)
        page = int(request.parameters.get("continue", 0))
        labels = {"kubernetes.io/arch": ARCHITECTURE, "nvidia.com/gpu.product": self.products[page]}
        node = {
            "metadata": {"name": f"node-{page}", "labels": labels},
            "status": {"allocatable": {"nvidia.com/gpu": "1"}},
        }
        more = {"continue": str(page + 1)} if page + 1 < len(self.products) else {}
        return Answer(200, json.dumps({"metadata": more, "items": [node]}).encode())


def list_gpus(envmatrix, server):
    config = {
        "current-context": "another",
        "contexts": [{"name": "lab", "context": {"cluster": "one", "user": "me"}}],
        "clusters": [{"name": "one", "cluster": {"server": f"http://{server.address}"}}],
        "users": [{"name": "me", "user": {"token": "token"}}],
    }
    (envmatrix.folder / "config").write_text(json.dumps(config))
    return envmatrix(
        "gpus", "--runner=kubernetes://lab", "--format=json", env={"KUBECONFIG": "config"}
    )


@pytest.mark.parametrize(
    "failures",
    [
        [],
        [Answer(429, headers={"Retry-After": 1})],
        [status(409, "Conflict")],
        # As while it restarts.
        [Answer(200, b'{"items": []}', cut_after=4), status(503, "ServiceUnavailable")],
    ],
)
def test_every_page_of_nodes_is_read_whatever_passes_meanwhile(envmatrix, failures):
    with ApiServer(*failures) as server:
        outcome = list_gpus(envmatrix, server)
    capabilities = {gpu["compute_capability"] for gpu in outcome.json["attached"]}
    assert (outcome.code, capabilities, server.failures) == (0, {"7.5", "8.9", "8.0"}, [])


def test_a_refusal_that_will_not_pass_is_told_at_once(envmatrix):
    with ApiServer(status(403, "Forbidden")) as server:
        outcome = list_gpus(envmatrix, server)
    assert (outcome.code, "because of Forbidden" in outcome.err) == (3, True)
