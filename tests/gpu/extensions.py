"""Gets the extension of each case: from an nvcc, or ready-made from a pack."""

import os
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from cases import cases_for
from commands import Problem

HERE = Path(__file__).resolve().parent
CHECKOUT_NVCC = HERE.parent.parent / ".tools/build/nvidia/cu13/bin/nvcc"


def file_name(case):
    return case.code.replace("/", "-") + ".so"


class Nvcc:
    def __init__(self, commands, program):
        self.commands = commands
        self.program = Path(program)
        self.known = [int(arch) for arch in re.findall(r"_(\d+)\b", self("--list-gpu-arch"))]
        self.title = "nvcc " + re.search(r"release ([\d.]+)", self("--version"))[1]

    def __call__(self, *arguments):
        return self.commands.run(self.program, *arguments)

    def build(self, cases, folder):
        """Writes file_name(case) into the folder, for each."""
        folder.mkdir(parents=True, exist_ok=True)
        distinct = {file_name(case): case for case in cases}
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            list(pool.map(lambda name: self.build_one(distinct[name], folder / name), distinct))

    def build_one(self, case, output):
        objects = [f"{output}.{unit}.o" for unit in range(len(case.fatbins))]
        for unit, codes in enumerate(case.fatbins):
            flags = [f"-gencode=arch=compute_{code.split('_')[1]},code={code}" for code in codes]
            flags += [f"-DUNIT={unit}", "-Xcompiler=-fPIC"]
            self("--compile", *flags, HERE / "extension.cu", "-o", objects[unit])
        # NVIDIA's wheels keep the runtime in lib, where nvcc does not look.
        self("--shared", f"-L{self.program.parent.parent}/lib", *objects, "-o", output)
        for path in objects:
            os.remove(path)


def compilers():
    """The machine's own come first, as they are the likeliest to suit its driver."""
    homes = [os.environ.get("CUDA_HOME"), "/usr/local/cuda"]
    paths = [shutil.which("nvcc"), *(f"{home}/bin/nvcc" for home in homes if home), CHECKOUT_NVCC]
    return [path for path in paths if path and os.path.exists(path)]


def provide(commands, gpu, programs, folder, pack):
    """Returns the cases for this GPU, the folder of their files, and where those came from."""
    reasons = []
    for program in programs:
        try:
            nvcc = Nvcc(commands, program)
            if gpu not in nvcc.known:
                raise Problem(f"{program} does not compile for it")
            cases = cases_for(gpu, nvcc.known)
            nvcc.build(cases, folder)
            return cases, folder, f"built here by {nvcc.title}"
        except Problem as problem:
            reasons.append(str(problem))
    if pack and gpu in pack.contents["gpus"]:
        cases = cases_for(gpu, pack.contents["known"])
        return cases, pack.folder / "extensions", f"packed, built by {pack.contents['compiler']}"
    reasons = reasons or ["there is no nvcc"]
    reasons += ["the pack holds none for it"] if pack else []
    raise Problem(f"no extensions for sm_{gpu}: {'; '.join(reasons)}. Name a compiler with --nvcc")
