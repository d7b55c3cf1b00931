"""Healthy installs of real frameworks must come out healthy from the checks that need no GPU.

It downloads some 25 GB, and so has a name that pytest does not collect. To run it:

    ./dev base    # only where no container registry can be reached
    ./dev test tests/integration/packages/real_installs.py

Each install is deleted after its test, unless KEEP_INSTALLS names a folder to keep them in.
"""

import os
import shutil
from pathlib import Path

import pytest
from engine import require_engine
from product import check, shell
from verdicts import checks_that, told

# Each with a GPU and a driver that it is made for.
INSTALLS = {
    "torch-1.13.1": ("pip", "torch==1.13.1 numpy<2", "A100@535.104.05"),
    "torch-cuda-11.8": ("conda", "python=3.10 pytorch=2.5.1=cuda118*", "A100@535.104.05"),
    "torch-2.8.0": ("pip", "torch==2.8.0", "H100@580.65.06"),
    "torch-2.11.0": ("pip", "torch==2.11.0", "H100@580.65.06"),
    "torch-newest": ("pip", "torch", "H100"),
    "jax-newest": ("pip", "jax[cuda13]", "H100"),
    "cupy-newest": ("pip", "cupy-cuda13x[ctk]", "H100"),
    "tensorflow-newest": ("pip", "tensorflow[and-cuda]", "A100"),
}


def install(prefix, client, packages):
    if client == "pip":
        shell("python3", "-m", "venv", prefix)
        pip = [prefix / "bin/python", "-m", "pip"]
        shell(*pip, "install", "--no-cache-dir", "--no-compile", *packages)
        return
    env = {**os.environ, "CONDA_OVERRIDE_CUDA": "12.2", "CONDA_PKGS_DIRS": f"{prefix}-packages"}
    options = ["--yes", f"--prefix={prefix}", "--override-channels", "--channel=conda-forge"]
    shell("micromamba", "create", *options, *packages, env=env)
    shutil.rmtree(env["CONDA_PKGS_DIRS"])


def assert_healthy(cell, framework):
    alarms = [one for one in cell["findings"] if one["severity"] != "note"]
    assert (cell["verdict"], alarms, checks_that("fail", cell)) == ("pass", [], []), told(cell)
    assert {framework, f"import-{framework}"} & set(checks_that("pass", cell))


@pytest.fixture
def scratch(tmp_path):
    yield tmp_path
    shutil.rmtree(tmp_path)


@pytest.mark.parametrize("name", INSTALLS)
def test_a_fresh_install_passes(envmatrix, scratch, name):
    client, packages, gpu = INSTALLS[name]
    prefix = Path(os.environ.get("KEEP_INSTALLS") or scratch, name)
    if not (prefix / ".installed").exists():
        shutil.rmtree(prefix, ignore_errors=True)
        install(prefix, client, packages.split())
        (prefix / ".installed").touch()
    cell = envmatrix.run({"matrix": {"gpu": [gpu]}, "environment": {"path": str(prefix)}}).cell
    assert_healthy(cell, name.partition("-")[0])


def test_torch_passes_in_the_image_that_is_built_for_it(envmatrix, scratch):
    require_engine()
    matrix = {"matrix": {"gpu": ["H100@580.65.06"]}, "environment": {"pip": ["torch==2.11.0"]}}
    cell = envmatrix.run(matrix, "--mode=container", timeout=3600).cell
    assert_healthy(cell, "torch")
    assert check(cell, "nvrtc")["status"] == "pass"
