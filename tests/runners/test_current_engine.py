"""Docker 28 or newer with the containerd store: the engine's tests, CDI, and stalled pulls."""

import os
import random
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from cells import reason
from engine import docker
from gpu_host import using
from machine import H100, RTX_3060
from oci_images import Blobs
from private_engine import running_gpu_engine
from product import ROOT, check
from rigs import matrix_of
from scripted_server import Answer, ScriptedServer
from verdicts import verdict

ENGINE_TESTS = [
    "engine/test_build.py",
    "engine/test_container_checks.py",
    "engine/test_interrupt.py",
    "engine/test_pull.py",
    "engine/test_setup.py",
    "inspect/test_inspect_engine.py",
]


def test_it_is_a_current_engine_with_the_containerd_store(current_engine):
    told = docker(
        "--host", current_engine.address, "info", "--format={{.ServerVersion}} {{.DriverStatus}}"
    )
    assert int(told.split(".")[0]) >= 28
    assert "io.containerd.snapshotter" in told


@pytest.mark.parametrize("file", ENGINE_TESTS)
def test_the_engines_tests_pass_on_it(current_engine, file):
    command = [sys.executable, "-m", "pytest", "-pno:cacheprovider", f"tests/integration/{file}"]
    command.append("-knot no_network_unless_asked")  # this engine has no bridge to give
    env = {**os.environ, "DOCKER_HOST": current_engine.address}
    result = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout[-20_000:] + result.stderr


@pytest.mark.parametrize(
    ("names", "given"), [([], "all 1"), (["0", "1"], "1")], ids=["wsl2", "toolkit-1.14"]
)
def test_a_cdi_spec_with_no_uuids_serves_each_gpu(envmatrix, names, given):
    show = {"name": "given", "run": "echo $NVIDIA_VISIBLE_DEVICES $CUDA_VISIBLE_DEVICES"}
    with (
        running_gpu_engine(own_network=False, parts={"cdi": names}, current=True) as engine,
        using(engine, envmatrix) as host,
    ):
        host.attach(RTX_3060, H100)
        cells = host.run(host.cuda_image(), ["H100", "RTX 3060"], checks=[show]).cells
    assert [verdict(cell) for cell in cells] == ["pass measured"] * 2
    assert check(cells[0], "given")["detail"] == given


class StallingRegistry(ScriptedServer):
    """It has one image, and falls silent in the middle of the layer."""

    def __init__(self):
        super().__init__()
        self.ended = threading.Event()
        self.blobs = Blobs()
        self.manifest = self.blobs.image({"/data": random.Random(1).randbytes(1 << 20)})

    def answer(self, request):
        name = request.path.rpartition("/")[2]
        if "/blobs/" in request.path:
            blob = self.blobs[name]
            if len(blob) < 1 << 20:
                return Answer(200, blob)
            return Answer(200, blob, cut_after=len(blob) // 2, hold=self.ended)
        digest = self.manifest["digest"]
        headers = {"Content-Type": self.manifest["mediaType"], "Docker-Content-Digest": digest}
        return Answer(200, self.blobs[digest], headers)


def test_a_stalled_pull_is_laid_on_the_registry_by_either_store(
    envmatrix, home_engine, current_engine
):
    with StallingRegistry() as registry, ThreadPoolExecutor() as pool:
        matrix = envmatrix.matrix(matrix_of(f"{registry.address}/team/app:1", "T4"))

        def pull(engine):
            options = ["--mode=predict", "--format=json"]
            env = {"DOCKER_HOST": engine.address, "ENVMATRIX_HOME": str(engine.enclosure.folder)}
            return envmatrix("run", matrix, *options, env=env, timeout=200)

        try:
            outcomes = list(pool.map(pull, [home_engine, current_engine]))
        finally:
            registry.ended.set()
    for outcome in outcomes:
        assert (outcome.code, outcome.cell["verdict"]) == (3, "error")
        assert "stalled: the registry sent nothing" in reason(outcome.cell)
