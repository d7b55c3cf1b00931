"""Machines with a GPU, as the stand-in driver shows them."""

import json
import shutil
import uuid
from dataclasses import asdict, dataclass, field

from packages import Symlink, write_tree
from standin_builds import driver_libraries

GTX_1080_TI = ("GeForce GTX 1080 Ti", 61)
V100 = ("Tesla V100-SXM2-16GB", 70)
RTX_3060 = ("NVIDIA GeForce RTX 3060", 86)
RTX_4090 = ("NVIDIA GeForce RTX 4090", 89)
H100 = ("NVIDIA H100 80GB HBM3", 90)

# The CUDA version and the newest PTX of each driver.
DRIVERS = {"470.82.01": (11040, 74), "535.104.05": (12020, 82), "580.65.06": (13000, 90)}

OUT_OF_MEMORY, BUSY, ECC_ERROR, ILLEGAL_ADDRESS = 2, 46, 214, 700
NOT_READY, DRIVER_MISMATCH, COMPAT_NOT_SUPPORTED, UNKNOWN = 802, 803, 804, 999


def uuid_of(index):
    return f"GPU-{uuid.uuid5(uuid.NAMESPACE_OID, str(index))}"


@dataclass(frozen=True)
class Host:
    """How the container toolkit puts the driver into a container."""

    folder: str = "/usr/lib64"
    loader: str = "cache"  # it is told the folder, or reads it from "conf" files, or learns "none"
    isolates: bool = True  # if not, a container gets every GPU, whichever it asked for
    needs_runtime: bool = False  # the hook refuses to work unless NVIDIA's runtime calls it


@dataclass
class Machine:
    """`faults` gives a function or kernel an error number, "hang", "crash", "flood" or "wrong"."""

    gpus: tuple = (RTX_3060,)
    driver: str = "580.65.06"
    free_bytes: int = 8 << 30
    jit_seconds: int = 0
    faults: dict = field(default_factory=dict)
    first_uuid: int = 0  # so that the GPUs of two machines can be told apart
    host: Host = Host()

    def uuids(self):
        return [
            uuid_of(index).replace("GPU", "MIG" if "MIG" in name else "GPU")
            for index, (name, _) in enumerate(self.gpus, self.first_uuid)
        ]

    def settings(self):
        cuda, ptx = DRIVERS[self.driver]
        lines = [f"version {self.driver}", f"cuda {cuda}", f"ptx {ptx}"]
        lines += [f"free {self.free_bytes}", f"jit {self.jit_seconds}"]
        for gpu, (name, sm) in zip(self.uuids(), self.gpus, strict=True):
            lines.append(f"gpu {gpu} {sm} {name}")
        lines += [f"fault {function} {fault}" for function, fault in self.faults.items()]
        return "\n".join([*lines, ""])

    def files(self, folder=""):
        """The driver's, under the names that NVIDIA gives them."""
        files = {f"{folder}/machine": self.settings()}
        for soname, library in driver_libraries().items():
            name = soname.removesuffix("1") + self.driver
            files |= {f"{folder}/{name}": library, f"{folder}/{soname}": Symlink(name)}
        return files

    def install(self, folder):
        shutil.rmtree(folder, ignore_errors=True)
        return write_tree(folder, {**self.files(), "host.json": json.dumps(asdict(self.host))})
