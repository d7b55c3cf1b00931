"""The files of CUDA environments, as {path: content}, for images and prefixes."""

from dataclasses import dataclass

from forge import SITE, forge
from packages import Symlink
from product import tools
from standin_builds import SOURCES, cuda_library, vendor_library

CUDA_LIB = "/usr/local/cuda/lib64"


@dataclass(frozen=True)
class Toolkit:
    """Stand-ins for one release's libraries: the end of the soname and the version of each."""

    cuda: str
    codes: tuple
    libraries: tuple

    def files(self, folder=CUDA_LIB):
        files = {}
        for family, ending, version in self.libraries:
            soname, name = f"lib{family}.so.{ending}", f"lib{family}.so.{version}"
            codes = () if family == "cudart" else self.codes
            files[f"{folder}/{soname}"] = Symlink(name)
            files[f"{folder}/{name}"] = vendor_library(family, soname, version, codes)
        return files

    def paths(self):
        """Of the libraries on this host, the runtime's first."""
        return [file for file in self.files().values() if not isinstance(file, Symlink)]


CUDA_8 = Toolkit("8.0", ("sm_52", "sm_61", "compute_61"), (("cudart", "8.0", "8.0.61"),))
CUDA_9 = Toolkit(
    "9.0",
    ("sm_50", "sm_60", "sm_70"),
    (
        ("cudart", "9.0", "9.0.176"),
        ("cublas", "9.0", "9.0.176"),
        ("cudnn", "7", "7.4.2"),
        ("cufft", "9.0", "9.0.176"),
    ),
)
CUDA_11 = Toolkit("11.7", ("sm_70", "sm_80"), (("cudart", "11.0", "11.7.99"),))
CUDA_12 = Toolkit(
    "12.9",
    ("sm_60", "sm_70", "sm_80", "sm_90"),
    (
        ("cudart", "12", "12.9.79"),
        ("cublas", "12", "12.9.1"),
        ("cudnn", "9", "9.10.2"),
        ("cufft", "11", "11.4.1"),
    ),
)


def nvrtc_files(major, folder=CUDA_LIB):
    """The real NVRTC of CUDA 11.7 or 13.0, with its builtins."""
    home = tools("cuda") / {11: "nvidia/cuda_nvrtc/lib", 13: "nvidia/cu13/lib"}[major]
    files = [file for file in home.glob("libnvrtc*.so.*") if ".alt." not in file.name]
    return {f"{folder}/{file.name}": file for file in files}


def python_files():
    """Python 3.6 in /opt/conda, with the parts of its library that checks use."""
    prefix = forge()
    library = prefix / "lib/python3.6"
    files = [prefix / "bin/python3.6", prefix / "lib/libffi.so.8", *library.glob("*.py")]
    for package in ["collections", "ctypes", "encodings", "importlib", "json", "logging"]:
        files += (library / package).glob("*.py")
    needed = "_blake2 _ctypes _md5 _posixsubprocess _random _sha* _struct grp math select"
    for module in needed.split():
        files += library.glob(f"lib-dynload/{module}.*")
    return {
        **{f"/opt/conda/{file.relative_to(prefix)}": file for file in files},
        "/opt/conda/bin/python": Symlink("python3.6"),
        "/opt/conda/bin/python3": Symlink("python3.6"),
    }


def torch_files(version, toolkit, codes=None, nvrtc=None, site=SITE, preloads=()):
    """The stand-in torch, with the toolkit's libraries inside.

    It opens the soname `nvrtc` to compile, and the `preloads` as it is imported.
    """
    kernels = cuda_library("libtorch_cuda.so", codes or toolkit.codes, toolkit.paths())
    facts = f"__version__ = {version!r}\ncuda = {toolkit.cuda!r}\nnvrtc = {nvrtc!r}\n"
    facts += f"preloads = {preloads!r}\n"
    return {
        f"{site}/torch/__init__.py": SOURCES / "torch.py",
        f"{site}/torch/version.py": facts,
        f"{site}/torch/lib/libtorch_cuda.so": kernels,
        f"{site}/torch-{version}.dist-info/METADATA": f"Name: torch\nVersion: {version}\n",
        **toolkit.files(f"{site}/torch/lib"),
    }


def extension(module, toolkit, *codes):
    """Like a real one, it finds the runtime only once torch has loaded that."""
    return cuda_library(f"{module}.so", codes, toolkit.paths()[:1], module=module)
