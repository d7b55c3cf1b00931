"""Has envmatrix predict and then measure the extensions, and whole Python environments."""

import contextlib
import json
import shutil
import sys
import tarfile
import uuid
import venv
from pathlib import Path

from commands import Commands, Problem, Refusal
from comparison import EXTENSION, Row, compare_cells, compare_extension, why_untested
from extensions import file_name
from pack import libraries_of

HERE = Path(__file__).resolve().parent
# What the probe, the driver and an extension need.
SYSTEM_LIBRARIES = ["libm.so.6", "libdl.so.2", "libpthread.so.0", "librt.so.1"]
SYSTEM_LIBRARIES += ["libstdc++.so.6", "libgcc_s.so.1"]


class Envmatrix:
    """The program, with a home of its own."""

    def __init__(self, commands, command, scratch):
        self.commands, self.command, self.scratch = commands, command, scratch

    def __call__(self, *arguments):
        env = {"ENVMATRIX_HOME": str(self.scratch / "home")}
        argv = [*self.command, *arguments, "--quiet", "--format=json"]
        try:
            return json.loads(self.commands.run(*argv, env=env, accept=(0, 3)))
        except json.JSONDecodeError:
            raise Problem(f"envmatrix {arguments[0]} printed no result") from None

    def cell(self, matrix, option):
        path = self.scratch / "matrix.yaml"
        path.write_text(json.dumps(matrix))
        return self("run", path, option)["cells"][0]


class Trials:
    def __init__(self, envmatrix, device):
        self.envmatrix, self.device = envmatrix, device
        self.commands, self.scratch = envmatrix.commands, envmatrix.scratch
        self.rows = []

    @contextlib.contextmanager
    def row(self, runner, name, code=""):
        """A problem costs only this row."""
        row = Row(runner, name, code)
        self.rows.append(row)
        print(f"testing {name} ({runner})", file=sys.stderr, flush=True)
        try:
            yield row
        except Problem as problem:
            row.untested = str(problem)

    def predict_and_measure(self, row, matrix):
        gpu = "@".join(filter(None, [self.device["compute_capability"], self.device["driver"]]))
        matrix = {"matrix": {"gpu": [gpu]}, **matrix}
        row.predicted = self.envmatrix.cell(matrix, "--mode=predict")
        row.measured = self.envmatrix.cell(matrix, "--mode=auto")
        if reason := why_untested(row.measured):
            raise Problem(reason)

    def name(self):
        """The table of GPUs has to know this one by the name that the driver gives it."""
        name, capability = self.device["gpu"], self.device["compute_capability"]
        with self.row("table", name) as row:
            matrix = {"matrix": {"gpu": [name]}, "environment": {"path": str(self.scratch)}}
            try:
                listed = self.envmatrix.cell(matrix, "--dry-run")["target"]["compute_capability"]
            except Refusal as refusal:
                listed = f"nothing ({refusal})"
            if listed != capability:
                row.disagreements = [f"The driver says {capability}, and the table {listed}."]

    def launch(self, file):
        env = {"CUDA_VISIBLE_DEVICES": self.device["uuid"]} if self.device["uuid"] else {}
        return self.commands.run(sys.executable, HERE / "launch.py", file, env=env).splitlines()

    def extension_on_host(self, case, folder):
        with self.row("host", case.name, case.code) as row:
            prefix = self.scratch / "environments" / case.name
            venv.create(prefix, symlinks=True)
            (site,) = prefix.glob("lib/python*/site-packages")
            file = shutil.copy(folder / file_name(case), site / EXTENSION)
            row.launch = self.launch(file)
            # With the machine's nvcc out of sight, as it would be checked again for every case.
            env = {"PATH": str(prefix / "bin"), "CUDA_HOME": ""}
            matrix = {"environment": {"path": str(prefix), "env": env}, "require": ["tally"]}
            if case.called:
                argv = ["python", str(HERE / "launch.py"), str(file)]
                matrix["checks"] = [{"name": "launch", "run": argv}]
            self.predict_and_measure(row, matrix)
            row.disagreements = compare_extension(case, row)

    def extension_in_container(self, case, folder, image):
        with self.row("docker", case.name, case.code) as row:
            checkout = self.scratch / "checkouts" / case.name
            checkout.mkdir(parents=True)
            row.launch = self.launch(shutil.copy(folder / file_name(case), checkout / EXTENSION))
            environment = {"image": image, "mounts": [f"{checkout}:/checkout"]}
            self.predict_and_measure(row, {"environment": environment})
            row.disagreements = compare_extension(case, row)

    def extensions_in_containers(self, cases, folder):
        """In an image of this machine's C library, since none can be pulled."""
        image = f"envmatrix-gpu-test:{uuid.uuid4().hex[:12]}"
        try:
            self.commands.run("docker", "import", self.system_archive(), image)
        except Problem as problem:
            self.rows.append(Row("docker", "image", untested=str(problem)))
            return
        try:
            for case in cases:
                if not case.called:  # the image has no Python to call it from
                    self.extension_in_container(case, folder, image)
        finally:
            with contextlib.suppress(Problem):
                Commands(10).run("docker", "rmi", image)

    def system_archive(self):
        paths = [
            path
            for path in libraries_of(self.commands, "/bin/sh")
            if path.name.startswith(("ld-linux", "libc.so"))
        ]
        (libc,) = [path for path in paths if path.name.startswith("libc.so")]
        paths += [libc.with_name(name) for name in SYSTEM_LIBRARIES]
        with tarfile.open(self.scratch / "system.tar", "w", dereference=True) as archive:
            for path in filter(Path.exists, paths):
                archive.add(path)
            for name in ("etc", "tmp"):
                entry = tarfile.TarInfo(name)
                entry.type, entry.mode = tarfile.DIRTYPE, 0o1777
                archive.addfile(entry)
        return self.scratch / "system.tar"

    def environment(self, prefix):
        with self.row("host", str(prefix)) as row:
            self.predict_and_measure(row, {"environment": {"path": str(prefix)}})
            row.disagreements = compare_cells(row.predicted, row.measured)
