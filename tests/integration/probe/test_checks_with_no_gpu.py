"""What the real loader, NVRTC and nvcc show of a target that is not attached."""

import os

import pytest
from cells import one_cell
from forge import forge
from packages import write_tree
from product import causes, check, shell
from stacks import CUDA_12, CUDA_LIB, nvrtc_files, torch_files
from standin_builds import cuda_library
from toolkit import KERNEL, cuda_home, library
from verdicts import deciding, told, verdict


def on(gpus, environment):
    return {"matrix": {"gpu": gpus}, "environment": environment}


def cuda_image(images, files):
    return images.with_glibc(files, env={"LD_LIBRARY_PATH": CUDA_LIB})


def test_a_library_whose_runtime_is_absent_does_not_load(envmatrix, images):
    ops = cuda_library("libops.so", ("sm_75",), CUDA_12.paths()[:1])
    cell = envmatrix.run(one_cell({"image": cuda_image(images, {"/opt/libops.so": ops})})).cell
    assert verdict(cell) == "fail predicted missing-library"
    assert check(cell, "load")["status"] == "fail"
    assert deciding(cell)["subject"] == "libcudart.so.12"


def test_a_symbol_that_nothing_provides_is_an_abi_mismatch(envmatrix, images):
    source = KERNEL + "void absent(); void use() { absent(); }"
    image = cuda_image(images, {"/opt/libops.so": library("libops.so", "sm_75", source=source)})
    cell = envmatrix.run(one_cell({"image": image})).cell
    assert verdict(cell) == "fail predicted abi-mismatch"
    assert deciding(cell)["subject"] == "/opt/libops.so"


@pytest.mark.parametrize(
    ("major", "gpu", "cause"), [(11, "H100", "toolkit-too-old"), (13, "V100", "gpu-too-old")]
)
def test_nvrtc_is_asked_for_each_target(envmatrix, images, major, gpu, cause):
    image = cuda_image(images, nvrtc_files(major))
    fits, outside = envmatrix.run(on(["A100", gpu], {"image": image})).cells
    assert check(fits, "nvrtc")["status"] == "pass"
    assert causes(fits, "fail") == []
    assert verdict(outside) == f"fail predicted {cause}"


@pytest.fixture
def prefix(tmp_path):
    shell("python3", "-m", "venv", "--without-pip", tmp_path / "venv")
    return tmp_path / "venv"


def with_nvcc(prefix, home, **env):
    return {"path": str(prefix), "env": {"CUDA_HOME": str(home), **env}}


def test_nvcc_is_asked_for_each_target(envmatrix, prefix):
    fits, old = envmatrix.run(on(["A100", "V100"], with_nvcc(prefix, cuda_home()))).cells
    assert check(fits, "nvcc")["status"] == "pass"
    assert verdict(old) == "fail predicted gpu-too-old"
    assert "CUDA 12.9 or older" in told(old)


def test_an_nvcc_from_before_the_gpu_is_too_old(envmatrix, prefix):
    cell = envmatrix.run(on(["sm_110"], with_nvcc(prefix, forge()))).cell
    assert verdict(cell) == "fail predicted toolkit-too-old"
    assert "CUDA 13.0 or newer" in told(cell)


def test_a_gcc_that_nvcc_refuses_is_the_host_compilers_fault(envmatrix, prefix, tmp_path):
    write_tree(tmp_path, {"bin/gcc": '#!/bin/sh\nexec /usr/bin/gcc -U__GNUC__ -D__GNUC__=99 "$@"'})
    path = f"{tmp_path}/bin:{os.environ['PATH']}"
    cell = envmatrix.run(on(["A100"], with_nvcc(prefix, cuda_home(), PATH=path))).cell
    assert verdict(cell) == "fail predicted host-compiler"
    assert "Install g++ 15, the newest" in told(cell)


@pytest.mark.parametrize("gpu", ["A100", "V100"], ids=["that-it-knows", "that-it-has-dropped"])
def test_an_nvcc_of_another_cuda_is_a_note_until_something_compiles_with_it(envmatrix, prefix, gpu):
    (site,) = prefix.glob("lib/*/site-packages")
    write_tree(site, torch_files("2.8.0", CUDA_12, site=""))
    matrix = on([gpu], with_nvcc(prefix, cuda_home()))
    cell = envmatrix.run(matrix).cell
    assert verdict(cell) == "pass predicted"
    assert "Nothing that is installed needs nvcc" in told(cell)
    write_tree(site, {"deepspeed-0.16.0.dist-info/METADATA": "Name: deepspeed\nVersion: 0.16.0\n"})
    expected = {"A100": "warn predicted cuda-mismatch", "V100": "warn predicted gpu-too-old"}
    assert verdict(envmatrix.run(matrix).cell) == expected[gpu]
