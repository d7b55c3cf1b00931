"""A container is started to look for GPUs only where the engine might give it one."""

import json
import platform
import shutil
from pathlib import Path

import pytest
from mock_engine import on_socket

OWN = {"Name": platform.node(), "DockerRootDir": "/var/lib/docker", "Runtimes": {"runc": {}}}


@pytest.mark.parametrize(
    ("differences", "searches"),
    [
        pytest.param({}, False, id="this-machines-with-no-toolkit"),
        pytest.param({"Name": "docker-desktop"}, True, id="in-a-vm"),
        pytest.param({"Runtimes": {"nvidia": {}}}, True, id="with-nvidias-runtime"),
        pytest.param({"CDISpecDirs": ["/etc"]}, True, id="with-files-in-a-cdi-folder"),
    ],
)
def test_the_search_is_left_out_only_where_it_cannot_succeed(envmatrix, differences, searches):
    if shutil.which("nvidia-container-runtime-hook") or Path("/proc/driver/nvidia").exists():
        pytest.skip("this machine has a GPU or the NVIDIA toolkit")
    with on_socket(answers={"GET /info": (200, json.dumps(OWN | differences))}) as engine:
        envmatrix("gpus", env=engine.env)
    assert "GET /info" in engine.requests
    assert ("POST /images/create" in engine.requests) == searches
