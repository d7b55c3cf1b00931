"""A folder that runs this test on a machine with no network, no checkout and no compiler.

It holds these scripts, and an archive of envmatrix, its libraries and ready-made extensions. The
libraries travel compressed because they alone come close to 64 MiB.
"""

import json
import re
import shutil
import tarfile
from pathlib import Path

from cases import TEGRA, cases_for
from commands import Problem

HERE = Path(__file__).resolve().parent
ARCHIVE = "payload.tar.gz"
GLIBC = re.compile(r"ld-linux|lib(c|m|dl|pthread|rt|resolv|util)\.so")


def libraries_of(commands, program):
    """The paths of all that the loader brings in, itself included."""
    listing = commands.run("ldd", program)
    return [Path(path) for path in re.findall(r"(?:=> |^\s+)(/.*) \(0x", listing, re.MULTILINE)]


def make_pack(commands, program, nvcc, gpus, folder, scratch):
    """Returns its size in bytes."""
    gpus = gpus or [gpu for gpu in nvcc.known if gpu not in TEGRA]
    if unknown := set(gpus) - set(nvcc.known):
        raise Problem(f"{nvcc.title} does not compile for sm_{min(unknown)}")
    libraries = libraries_of(commands, program)
    nvcc.build([case for gpu in gpus for case in cases_for(gpu, nvcc.known)], scratch / "built")
    (loader,) = [path for path in libraries if path.name.startswith("ld-linux")]
    contents = {"gpus": gpus, "known": nvcc.known, "compiler": nvcc.title, "loader": str(loader)}
    (scratch / "contents.json").write_text(json.dumps(contents))

    folder.mkdir(parents=True, exist_ok=True)
    with tarfile.open(folder / ARCHIVE, "w:gz", compresslevel=6, dereference=True) as archive:
        archive.add(program, "envmatrix")
        archive.add(scratch / "built", "extensions")
        archive.add(scratch / "contents.json", "contents.json")
        for path in libraries:
            archive.add(path, f"{'glibc' if GLIBC.match(path.name) else 'lib'}/{path.name}")
    for path in [HERE / "run", *HERE.glob("*.py"), *HERE.glob("*.cu")]:
        shutil.copy(path, folder)
    return sum(path.stat().st_size for path in folder.iterdir())


class Pack:
    """The archive beside this file, unpacked."""

    def __init__(self, folder):
        self.folder = folder
        with tarfile.open(HERE / ARCHIVE) as archive:
            archive.extraction_filter = getattr(tarfile, "data_filter", None)
            archive.extractall(folder)
        self.contents = json.loads((folder / "contents.json").read_text())

    @classmethod
    def open(cls, folder):
        """None in a checkout."""
        return cls(folder) if (HERE / ARCHIVE).exists() else None

    def command(self, commands):
        """How to start envmatrix.

        The libraries are named to the loader, since the checks would inherit LD_LIBRARY_PATH. The
        machine's own glibc is used if it will do: envmatrix lends it to a container to find GPUs.
        """
        loader, program = Path(self.contents["loader"]), self.folder / "envmatrix"
        command = [loader, "--library-path", self.folder / "lib", program]
        try:
            commands.run(*command, "--version")
        except Problem:
            path = f"{self.folder}/lib:{self.folder}/glibc"
            return [self.folder / "glibc" / loader.name, "--library-path", path, program]
        return command
