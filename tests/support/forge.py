"""Real parts that only conda-forge has, installed once into .tools."""

import fcntl
import functools
import os
import shutil
import subprocess

from product import ROOT, unavailable

SITE = "/opt/conda/lib/python3.6/site-packages"
PYTHON_PATH = "/opt/conda/bin:/usr/local/bin:/usr/bin:/bin"


@functools.cache
def install(name):
    """Why it cannot be had, or None."""
    (ROOT / ".tools").mkdir(exist_ok=True)
    with open(ROOT / ".tools/conda.lock", "w") as lock:  # tests run side by side
        fcntl.flock(lock, fcntl.LOCK_EX)
        return install_alone(name)


def install_alone(name):
    prefix = ROOT / ".tools" / name
    stamp, wanted = prefix / ".fetched", (ROOT / f"tools/requirements/{name}.txt").read_text()
    if stamp.exists() and stamp.read_text() == wanted:
        return None
    path = f"{os.environ['PATH']}:{ROOT}/.tools/micromamba/bin"
    micromamba = shutil.which("micromamba", path=path)
    if not micromamba:
        return "micromamba is not installed"
    shutil.rmtree(prefix, ignore_errors=True)
    command = [micromamba, "create", "--yes", f"--prefix={prefix}", "--override-channels"]
    command += ["--channel=conda-forge", *(n for n in wanted.splitlines() if not n.startswith("#"))]
    env = {**os.environ, "CONDA_OVERRIDE_CUDA": "12.9"}
    result = subprocess.run(command, env=env, capture_output=True, text=True)
    if result.returncode != 0 and "Download error" in result.stderr:
        return "micromamba cannot reach conda-forge"
    assert result.returncode == 0, result.stdout + result.stderr
    stamp.write_text(wanted)
    return None


def forge(name="conda-forge"):
    """The prefix into which tools/requirements/NAME.txt is installed."""
    if reason := install(name):
        unavailable(reason)
    return ROOT / ".tools" / name
