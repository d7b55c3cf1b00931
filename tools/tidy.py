"""Runs clang-tidy on each translation unit of the build that has changed since it was last clean.

Usage: tidy.py CLANG-TIDY FILE...  Each FILE has to be part of one of them.
"""

import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BUILD = Path("build").resolve()
SETTINGS = [Path(".clang-tidy"), Path("tools/requirements/python.txt"), Path(__file__)]
# The compiler reports deprecations; clang would add those inside libstdc++'s stable_sort.
FLAGS = ["--extra-arg=-Wno-unknown-warning-option", "--extra-arg=-Wno-deprecated-declarations"]


def inputs_of(unit: dict[str, str]) -> list[Path]:
    words = shlex.split(unit["command"])
    command = [*words[: words.index("-o")], "-M", unit["file"]]
    rule = subprocess.check_output(command, cwd=unit["directory"], text=True)
    return [Path(unit["directory"], name) for name in shlex.split(rule.replace("\\\n", " "))[1:]]


def tidy(unit: dict[str, str]) -> tuple[bool, list[Path]]:
    """Whether it is clean, and the files that it is made of."""
    inputs = inputs_of(unit)
    digest = hashlib.sha256(unit["command"].encode())
    for file in SETTINGS + inputs:
        digest.update(file.read_bytes())
    stamp = BUILD / "tidy" / digest.hexdigest()
    if not stamp.exists():
        command = [sys.argv[1], "--quiet", f"-p={BUILD}", "--config-file=.clang-tidy", *FLAGS]
        result = subprocess.run([*command, unit["file"]], capture_output=True, text=True)
        if result.returncode != 0:
            print(result.stdout + result.stderr, flush=True)
            return False, inputs
        stamp.parent.mkdir(exist_ok=True)
        stamp.touch()
    return True, inputs


def main() -> None:
    units = json.loads((BUILD / "compile_commands.json").read_text())
    written = [unit for unit in units if not unit["file"].endswith("/resources.cpp")]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(tidy, written))
    covered = {file.resolve() for _, inputs in results for file in inputs if file.suffix == ".cpp"}
    if missed := [name for name in sys.argv[2:] if Path(name).resolve() not in covered]:
        sys.exit(f"no target of the build has {', '.join(missed)}")
    sys.exit(not all(clean for clean, _ in results))


if __name__ == "__main__":
    main()
