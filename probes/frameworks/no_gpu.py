"""Finds out why a framework that gives its reasons only in a log is not using the GPU."""

import os
import re
import subprocess
import sys
from typing import Mapping, Optional

from steps import NO_GPU, Failure

_ERROR = re.compile(r"error|fail|cannot|could not|unable|ignoring", re.IGNORECASE)
_ABOUT_GPU = re.compile(r"cuda|cudnn|cuinit|libcu|nvidia|gpu", re.IGNORECASE)
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_TIME_LIMIT_SECONDS = 60


def failure(summary: str, code: str, variables: Optional[Mapping[str, str]] = None) -> Failure:
    """A no-gpu failure that quotes what `code`, which should look for the GPU, reports.

    It runs in a new process, as these errors are logged only once. Capturing this process's
    stderr instead would lose the last words of a framework that aborts.
    """
    try:
        log = subprocess.run(
            [sys.executable, "-c", code],
            env={**os.environ, **(variables or {})},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=_TIME_LIMIT_SECONDS,
        ).stdout.decode(errors="replace")
    except (OSError, subprocess.TimeoutExpired):
        log = ""
    # Indented lines are a traceback's frames.
    lines = [line for line in _COLOUR.sub("", log).splitlines() if not line.startswith(" ")]
    reasons = [line for line in lines if _ERROR.search(line) and _ABOUT_GPU.search(line)]
    return Failure("\n".join([summary, *reasons]), NO_GPU)
