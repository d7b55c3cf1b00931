"""Holds envmatrix's predictions against this machine's GPU, and writes a report.

Exits with 0 if all agree, 1 if one does not, and 3 if there is no GPU or something went untested.
"""

import argparse
import importlib.util
import os
import re
import sys
import tempfile
import time
from pathlib import Path

from commands import Commands, Problem
from extensions import CHECKOUT_NVCC, Nvcc, compilers, provide
from gpu_report import write_report
from pack import Pack, make_pack
from trials import Envmatrix, Trials

HERE = Path(__file__).resolve().parent
FRAMEWORKS = ["torch", "tensorflow", "jax", "cupy", "onnxruntime"]


def architecture(text):
    if not re.fullmatch(r"sm_\d+|\d+\.\d", text):
        raise argparse.ArgumentTypeError(f"write {text} as sm_86 or 8.6")
    return int(re.sub(r"\D", "", text))


def existing_folder(text):
    if not os.path.isdir(text):
        raise argparse.ArgumentTypeError(f"{text} is not a folder")
    return Path(text).absolute()


def read_options():
    parser = argparse.ArgumentParser(prog="tests/gpu/run", description=__doc__)

    def add(flag, metavar, text, **more):
        parser.add_argument(flag, metavar=metavar, help=text, **more)

    text = "a conda environment or virtualenv to test, in place of python3's own; may be repeated"
    add("--environment", "DIR", text, type=existing_folder, action="append")
    add("--nvcc", "FILE", "the compiler for the extensions")
    text = "where to write the report (default: %(default)s)"
    add("--output", "DIR", text, type=Path, default="build/gpu-report")
    add("--limit", "SECONDS", "stop after this long (default: 540)", type=float, default=540)
    text = "test nothing, but make a folder that runs on another machine (default: %(const)s)"
    add("--pack", "DIR", text, type=Path, nargs="?", const="build/gpu-pack")
    text = "with --pack: make extensions only for this architecture; may be repeated"
    add("--arch", "ARCH", text, type=architecture, action="append")
    options = parser.parse_args()
    if options.arch and not options.pack:
        parser.error("--arch goes with --pack")
    return options


def built_program():
    program = Path(os.environ.get("ENVMATRIX_PROGRAM") or HERE.parent.parent / "build/envmatrix")
    if not program.is_file():
        raise Problem(f"there is no {program}. Run `./dev build`, or bring a folder from --pack")
    return program.absolute()


def own_environment():
    return [Path(sys.prefix)] if any(map(importlib.util.find_spec, FRAMEWORKS)) else []


def pack_up(options, commands, scratch):
    program = built_program()
    nvcc = Nvcc(commands, options.nvcc or CHECKOUT_NVCC)
    size = make_pack(commands, program, nvcc, options.arch, options.pack, scratch)
    print(f"Copy {options.pack} ({size / 2**20:.0f} MiB) to the machine, and start its `run`.")
    return 0


def test(options, commands, scratch):
    start = time.monotonic()
    pack = Pack.open(scratch / "pack")
    command = pack.command(commands) if pack else [built_program()]
    envmatrix = Envmatrix(commands, command, scratch)
    attached = envmatrix("gpus")["attached"]
    device = next((one for one in attached if one["runner"] == "host"), None)
    if not device:
        raise Problem("there is no GPU here, so nothing was tested. `envmatrix doctor` says why")
    in_docker = {**device, "runner": "docker"} in attached
    options.output.mkdir(parents=True, exist_ok=True)

    gpu = architecture(device["compute_capability"])
    programs = [options.nvcc] if options.nvcc else compilers()
    cases, folder, origin = provide(commands, gpu, programs, scratch / "extensions", pack)
    prefixes = options.environment or own_environment()
    facts = {
        "Program": commands.run(*command, "--version").strip(),
        "GPU": f"{device['gpu']} (sm_{gpu})",
        "Driver": f"{device['driver']}, for CUDA {device['driver_cuda']}",
        "Extensions": origin,
        "Containers": "tested" if in_docker else "left out, as no engine gives them this GPU",
        "Environments": ", ".join(map(str, prefixes)) or "none, as python3 has no GPU framework",
        "Date": time.strftime("%Y-%m-%d", time.gmtime()),
    }

    trials = Trials(envmatrix, device)
    trials.name()
    for case in cases:
        trials.extension_on_host(case, folder)
    if in_docker:
        trials.extensions_in_containers(cases, folder)
    for prefix in prefixes:
        trials.environment(prefix)

    facts["Seconds"] = round(time.monotonic() - start)
    print(write_report(options.output, facts, trials.rows), end="")
    print(f"wrote {options.output}/report.md and report.json", file=sys.stderr)
    if any(row.disagreements for row in trials.rows):
        return 1
    return 3 if any(row.untested for row in trials.rows) else 0


def main():
    options = read_options()
    with tempfile.TemporaryDirectory(prefix="envmatrix-gpu-") as scratch:
        try:
            action = pack_up if options.pack else test
            return action(options, Commands(options.limit), Path(scratch).resolve())
        except (Problem, OSError) as problem:
            print(f"tests/gpu/run: {problem}", file=sys.stderr)
            return 3
        except KeyboardInterrupt:
            return 130


if __name__ == "__main__":
    sys.exit(main())
