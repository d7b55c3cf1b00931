"""Runs the built program as a user would."""

import functools
import json
import os
import subprocess
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("ENVMATRIX_PROGRAM") or ROOT / "build/envmatrix")


def shell(*argv, **options):
    """Runs a command that has to succeed, and returns its output."""
    result = subprocess.run([str(word) for word in argv], capture_output=True, text=True, **options)
    assert result.returncode == 0, f"{argv} failed:\n{result.stdout}{result.stderr}"
    return result.stdout


@functools.cache
def tools(name):
    """The folder into which tools/requirements/NAME.txt is installed."""
    return Path(shell(ROOT / "tools/fetch", name).strip())


def unavailable(reason):
    """Skips on a developer's machine, but CI must not pass without the test."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


def causes(cell, severity=None):
    return [one["cause"] for one in cell["findings"] if severity in (None, one["severity"])]


def check(cell, name):
    (found,) = [one for one in cell["checks"] if one["name"] == name]
    return found


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.out.startswith("{"), f"exit {self.code} with no JSON:\n{self.out}{self.err}"
        return json.loads(self.out)

    @property
    def cells(self):
        return self.json["cells"]

    @property
    def cell(self):
        (only,) = self.cells
        return only

    def started(self, verb):
        """How many such activities the log shows. A slow one repeats itself, with a detail."""
        return sum(line.startswith(verb) and ": " not in line for line in self.err.splitlines())


class Envmatrix:
    """The program, with a working folder and a home of its own."""

    def __init__(self, folder):
        self.folder = folder
        self.home = folder / "envmatrix-home"
        self.env = {**os.environ, "ENVMATRIX_HOME": str(self.home)}

    def start(self, *arguments, env=None, **options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(
            [PROGRAM, *map(str, arguments)],
            cwd=self.folder,
            env={**self.env, **(env or {})},
            **{**pipes, **options},
        )

    def __call__(self, *arguments, env=None, stdin=b"", timeout=600):
        with self.start(*arguments, env=env) as process:
            try:
                out, err = process.communicate(stdin, timeout=timeout)
            except subprocess.TimeoutExpired:
                process.terminate()
                raise
        return Outcome(process.returncode, out.decode(), err.decode())

    def matrix(self, matrix):
        """Writes a matrix file from YAML text or a dictionary."""
        path = self.folder / "matrix.yaml"
        path.write_text(textwrap.dedent(matrix) if isinstance(matrix, str) else json.dumps(matrix))
        return path

    def run(self, matrix, *arguments, **options):
        return self("run", self.matrix(matrix), "--format=json", *arguments, **options)

    def inspect(self, what, *arguments, **options):
        return self("inspect", what, "--format=json", *arguments, **options)
