"""Runs a check's steps, reports each to the probe, and compares computed values.

Each event is one line on stdout: "@envmatrix " and a JSON object. A step is announced before it
runs, so that a crash or a hang can be pinned on it.

A framework's script passes `main` a function that imports the framework, and its steps. Like every
file in this folder, it runs in the environment under test, on Python 3.6 or later.
"""

# zip() has no `strict` before Python 3.10.
# ruff: noqa: B905

import argparse
import contextlib
import functools
import json
import re
import sys
import time
import traceback
from typing import Any, Callable, Dict, Iterable, Iterator, List, NamedTuple, Optional, Sequence

IMPORT = "import"
FIRST_LAUNCH = "first-launch"

WRONG_RESULT = "wrong-result"
NO_GPU = "no-gpu"
CPU_ONLY_BUILD = "cpu-only-build"

UNKNOWN_VERSION = "(version unknown)"

MAX_DETAIL = 2000
DEFAULT_TOLERANCE = 1e-3


class Skip(Exception):
    """The step does not apply to this environment. The message says why."""


class Failure(Exception):
    """The step failed, and knows the kind of fault or the package to blame."""

    def __init__(
        self, message: str, fault: Optional[str] = None, subject: Optional[str] = None
    ) -> None:
        super().__init__(message)
        self.fault = fault
        self.subject = subject


class Step(NamedTuple):
    """`action` is told whether to use the GPU, and returns the detail of a pass."""

    name: str
    action: Callable[[bool], str]
    subject: Optional[str] = None
    gpu_only: bool = False
    needs_no_device: bool = False  # It then runs in `import` mode too.


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {str(error).strip()}"


def describe_build(package: str, version: str, cuda: Optional[str]) -> str:
    return f"{package} {version}, " + (f"built for CUDA {cuda}" if cuda else "built without CUDA")


def expect_values(
    label: str, actual: Any, expected: Any, tolerance: float = DEFAULT_TOLERANCE
) -> None:
    """Fails with wrong-result unless two numbers, or nested lists of them, agree."""
    difference = _first_difference(actual, expected, tolerance, "result")
    if difference:
        raise Failure(f"{label}: {difference}", WRONG_RESULT)


def _first_difference(actual: Any, expected: Any, tolerance: float, where: str) -> Optional[str]:
    if actual == expected:
        return None
    if isinstance(actual, list) != isinstance(expected, list):
        return f"{where} has the wrong number of dimensions"
    if not isinstance(expected, list):
        # Phrased so that NaN, which fails every comparison, counts as different.
        close = abs(actual - expected) <= tolerance
        return None if close else f"{where} is {actual}, expected {expected}"
    if len(actual) != len(expected):
        return f"{where} has {len(actual)} elements, expected {len(expected)}"
    for index, (got, wanted) in enumerate(zip(actual, expected)):
        difference = _first_difference(got, wanted, tolerance, f"{where}[{index}]")
        if difference:
            return difference
    return None


@contextlib.contextmanager
def importing(on_gpu: bool) -> Iterator[None]:
    """Wraps an import that may link to the driver, whose absence is no fault of the environment."""
    try:
        yield
    except (ImportError, OSError) as error:
        if "libcuda.so.1: cannot open shared object file" not in str(error):
            raise
        reason = "cannot be imported without the NVIDIA driver (libcuda.so.1)"
        if on_gpu:
            raise Failure(f"{reason}: {describe(error)}", NO_GPU) from error
        raise Skip(reason) from error


def loaded_libraries() -> List[str]:
    """The real paths of NVIDIA's libraries in this process."""
    with open("/proc/self/maps", encoding="utf-8", errors="replace") as maps:
        return sorted(set(re.findall(r" (/.*/lib(?:cu|nv)[^/\n]*)$", maps.read(), re.MULTILINE)))


def _emit(event: Dict[str, Any]) -> None:
    # The framework may have left a line unfinished, or replaced sys.stdout.
    print(f"\n@envmatrix {json.dumps(event)}", file=sys.__stdout__, flush=True)


def _run_step(step: Step, on_gpu: bool) -> str:
    """Runs and reports one step, and returns its status."""
    _emit({"step": step.name, "status": "started"})
    fault, subject = None, step.subject
    start = time.monotonic()
    try:
        status, detail = "pass", step.action(on_gpu)
    except Skip as skip:
        status, detail = "skip", str(skip)
    except Failure as failure:
        traceback.print_exc()
        status, detail = "fail", str(failure)
        fault, subject = failure.fault, failure.subject or subject
    except (Exception, SystemExit) as error:  # Some packages exit when they dislike the machine.
        traceback.print_exc()
        status, detail = "fail", describe(error)
    event = {
        "step": step.name,
        "status": status,
        "seconds": round(time.monotonic() - start, 3),
        "detail": detail[:MAX_DETAIL],
        "fault": fault,
        "subject": subject,
    }
    libraries = loaded_libraries()
    if libraries:
        event["facts"] = {"loaded": "\n".join(libraries)}
    _emit({key: value for key, value in event.items() if value is not None})
    return status


def run(steps: Iterable[Step], on_gpu: bool) -> int:
    """Runs the steps in order, and returns the exit code."""
    failed = False
    for step in steps:
        if step.gpu_only and not on_gpu:
            continue
        status = _run_step(step, on_gpu)
        failed = failed or status == "fail"
        if status != "pass" and step.name in (IMPORT, FIRST_LAUNCH):
            break
    return int(failed)


def _import(load: Callable[[bool], str], on_gpu: bool) -> str:
    with importing(on_gpu):
        return load(on_gpu)


def main(load: Callable[[bool], str], steps: Sequence[Step]) -> None:
    """A framework script's entry point. `load` imports the framework and describes its build."""
    parser = argparse.ArgumentParser()
    parser.add_argument(
        "mode",
        choices=["import", "gpu", "cpu"],
        help="only what needs no device, or all steps, on the GPU or (for tests) the CPU",
    )
    mode = parser.parse_args().mode
    plan = [Step(IMPORT, functools.partial(_import, load))]
    plan.extend(step for step in steps if mode != "import" or step.needs_no_device)
    sys.exit(run(plan, on_gpu=mode == "gpu"))
