"""NVIDIA's linker is asked whether each fatbin has code for each GPU, and the rules must agree."""

import ctypes

import pytest
from forge import forge
from product import tools
from standin_builds import built
from toolkit import KERNEL, cuda_home, gencode

FATBIN = 4  # NVJITLINK_INPUT_FATBIN
COMMON = "sm_75 sm_80 sm_86 sm_89 sm_90 sm_90a sm_100 sm_100a sm_100f sm_120 sm_120a compute_75"
COMMON += " compute_86 compute_90 compute_90a compute_100f compute_120 sm_75,sm_90 sm_86,compute_90"
GRIDS = {
    "12.9": (
        "nvidia/nvjitlink/lib/libnvJitLink.so.12",
        f"sm_50 sm_61 sm_70 compute_52 sm_101 {COMMON}",
        [50, 52, 60, 61, 70, 75, 80, 86, 89, 90, 100, 101, 103, 120, 121],
    ),
    "13.5": (
        "nvidia/cu13/lib/libnvJitLink.so.13",
        f"sm_103 sm_110 {COMMON}",
        [75, 80, 86, 89, 90, 100, 103, 107, 110, 120, 121],
    ),
}


def links(linker, fatbin, arch):
    handle, option = ctypes.c_void_p(), ctypes.c_char_p(f"-arch={arch}".encode())
    if linker.nvJitLinkCreate(ctypes.byref(handle), 1, ctypes.byref(option)) != 0:
        return False
    added = linker.nvJitLinkAddData(handle, FATBIN, fatbin, ctypes.c_size_t(len(fatbin)), b"grid")
    linked = added == 0 and linker.nvJitLinkComplete(handle) == 0
    linker.nvJitLinkDestroy(ctypes.byref(handle))
    return linked


def is_blackwell_across_minors(codes, gpu):
    """The linker refuses such machine code, against NVIDIA's documented rule for the driver."""
    plain = [int(code[3:].rstrip("f")) for code in codes if code[3:].rstrip("f").isdigit()]
    return any(
        arch >= 100 and arch // 10 == gpu // 10 and arch < gpu != 101 != arch for arch in plain
    )


@pytest.mark.parametrize("release", GRIDS)
def test_the_rules_and_the_linker_agree(envmatrix, release):
    library, grid, gpus = GRIDS[release]
    linker = ctypes.CDLL(tools("cuda") / library)
    nvcc = (forge() if release == "12.9" else cuda_home()) / "bin/nvcc"
    targets = [f"--gpu=sm_{gpu}" for gpu in gpus]
    answers = {}
    for codes in (row.split(",") for row in grid.split()):
        command = [nvcc, "--fatbin", "--relocatable-device-code=true", *gencode(*codes), "k.cu"]
        fatbin = built("grid.fatbin", command, {"k.cu": KERNEL})
        for gpu, cell in zip(gpus, envmatrix.inspect(fatbin, *targets).cells, strict=True):
            if is_blackwell_across_minors(codes, gpu):
                continue
            theirs = any(links(linker, fatbin.read_bytes(), f"sm_{gpu}{a}") for a in ("", "a"))
            answers[(*codes, gpu)] = (cell["verdict"], "pass" if theirs else "fail")
    assert {key: pair for key, pair in answers.items() if pair[0] != pair[1]} == {}
    assert {ours for ours, _ in answers.values()} == {"pass", "fail"}
