"""Runs a script as the probe does, and holds its output to the protocol."""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SCRIPTS = ROOT / "probes" / "frameworks"
PREFIX = "@envmatrix "


def results_in(output):
    """Each step's result by name, in order."""
    events = [
        json.loads(line[len(PREFIX) :]) for line in output.splitlines() if line.startswith(PREFIX)
    ]
    results = events[1::2]
    assert events[::2] == [{"step": result["step"], "status": "started"} for result in results]
    for result in results:
        assert set(result) - {"fault", "subject", "facts"} == {
            "step",
            "status",
            "seconds",
            "detail",
        }
        assert result["status"] in ("pass", "fail", "skip")
        assert isinstance(result["seconds"], float)
        assert 0 < len(result["detail"]) <= 2000
        assert "fault" not in result or result["status"] == "fail"
    return {result["step"]: result for result in results}


def statuses(results):
    return {name: result["status"] for name, result in results.items()}


def run_script(python, script, *arguments, cwd=None, **variables):
    process = subprocess.run(
        [str(python), "-B", str(SCRIPTS / script), *arguments],
        cwd=cwd,
        # With any GPU hidden, the tests mean the same on every machine.
        env={**os.environ, "CUDA_VISIBLE_DEVICES": "", **variables},
        capture_output=True,
        text=True,
        timeout=600,
    )
    print(process.stdout, process.stderr)  # pytest shows this if the test fails.
    results = results_in(process.stdout)
    assert process.returncode == int("fail" in statuses(results).values())
    return results
