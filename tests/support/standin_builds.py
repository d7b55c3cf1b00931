"""Compiles the stand-ins and the code that runs on them. Each is kept in the build folder.

Everything is linked against glibc 2.17, with the C++ library inside, so it loads in any image.
"""

import functools
import hashlib
import os
import platform
import tempfile
from pathlib import Path

from forge import forge
from product import ROOT, shell, tools
from toolkit import cuda_home, gencode

SOURCES = ROOT / "tests/support/standins"


@functools.cache
def sources_digest():
    files = [Path(__file__), *sorted(SOURCES.glob("*.[ch]pp")), SOURCES / "kernels.cu"]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


def built(name, command, texts=None):
    """Runs the command once, with -o and in a folder of these texts, and returns what it made."""
    key = hashlib.sha256(repr((name, command, texts, sources_digest())).encode()).hexdigest()
    output = ROOT / "build/fixtures" / key[:16] / name
    if not output.exists():
        output.parent.mkdir(parents=True, exist_ok=True)
        cache = str(tools("build") / "zig-cache")
        env = {**os.environ, "ZIG_GLOBAL_CACHE_DIR": cache, "ZIG_LOCAL_CACHE_DIR": cache}
        with tempfile.TemporaryDirectory(dir=output.parent) as scratch:
            for file, text in (texts or {}).items():
                Path(scratch, file).write_text(text)
            shell(*command, "-o", name, cwd=scratch, env=env)
            os.replace(Path(scratch, name), output)
    return output


def header_flags():
    headers = tools("headers") / "nvidia"
    folders = [cuda_home(), tools("cuda") / "nvidia/cu13", headers / "cu13", headers / "cudnn"]
    return [f"-isystem{folder}/include" for folder in folders]


def zig(*arguments):
    target = f"{platform.machine()}-linux-gnu.2.17"
    return [tools("build") / "ziglang/zig", "c++", "-target", target, "-O2", "-fPIC", *arguments]


def compiled(source):
    return built(f"{source}.o", zig("-std=c++20", *header_flags(), "-c", SOURCES / f"{source}.cpp"))


def linked(soname, *inputs, texts=None):
    """Its own symbols come first, so that two stand-ins in a process do not share any state."""
    flags = ["-Os", "-shared", "-s", f"-Wl,-soname,{soname}", "-Wl,-Bsymbolic"]
    return built(soname, zig(*flags, *inputs), texts)


def driver_libraries():
    """By soname. The PTX compiler is a real driver's."""
    driver = ["driver", "launch", "gpu_code", "faults", "machine"]
    parts = {"libcuda.so.1": driver, "libnvidia-ml.so.1": ["nvml", "machine"]}
    standins = {name: linked(name, *map(compiled, sources)) for name, sources in parts.items()}
    compiler = "libnvidia-ptxjitcompiler.so.1"
    return {**standins, compiler: (forge() / "cuda-compat" / compiler).resolve()}


def nvcc_12(*arguments):
    """The last nvcc that compiles for Maxwell, Pascal and Volta.

    The stand-in driver can hand PTX to its compiler only if that is not compressed.
    """
    return [forge() / "bin/nvcc", "-Wno-deprecated-gpu-targets", "--no-compress", *arguments]


def fatbin(*codes):
    return built("kernels.fatbin", nvcc_12("--fatbin", *gencode(*codes), SOURCES / "kernels.cu"))


def vendor_library(family, soname, version, codes=()):
    """A stand-in for "cudart", "cublas", "cudnn" or "cufft", with a real fatbin of these codes."""
    numbers = [*version.split("."), "0"][:3]
    assembly = f"""
        .globl standin_version, standin_fatbin
        .section .rodata
        .balign 4
        standin_version: .long {", ".join(numbers)}
    """
    if codes:
        assembly += f"""
            .section .nv_fatbin, "a"
            .balign 8
            standin_fatbin: .incbin "{fatbin(*codes)}"
        """
    return linked(soname, compiled(family), "build.s", texts={"build.s": assembly})


def cudnn_inference_part():
    """As that of cuDNN 8.7, it looks for an optional library as it loads."""
    source = """
        #include <dlfcn.h>
        static void* const optional = dlopen("libnvrtc.so", RTLD_LAZY);
    """
    return linked("libcudnn_cnn_infer.so.8", "part.cpp", texts={"part.cpp": source})


def cuda_library(name, codes, needs, rpath="$ORIGIN", module=None):
    """kernels.cu as nvcc compiles it, linked to these libraries. Python can import a `module`."""
    flags = ["--compile", "-Xcompiler=-fPIC,-U_FORTIFY_SOURCE", *gencode(*codes)]
    kernels = built("kernels.o", nvcc_12(*flags, SOURCES / "kernels.cu"))
    source = f"""
        void* PyModule_Create2(void*, int);
        static const void* definition[13] = {{(void*)1, 0, 0, 0, 0, "{module}", 0, (void*)-1}};
        void* PyInit_{module}(void) {{ return PyModule_Create2(definition, 1013); }}
    """
    options = ["-shared", "-Wl,--no-as-needed", f"-Wl,-rpath,{rpath}"]
    inputs = [kernels, "module.c", *needs]
    return built(name, ["gcc", "-fPIC", *options, *inputs], {"module.c": source if module else ""})
