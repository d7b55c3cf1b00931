"""Wrong values, slow compiling, and checks that misbehave."""

import json
import sys

import pytest
from machine import H100, ILLEGAL_ADDRESS, RTX_4090
from product import PROGRAM, causes, check, shell
from stacks import CUDA_12, CUDA_LIB, Toolkit, torch_files
from standin_builds import cuda_library
from verdicts import checks_that, deciding, told, verdict

# Its cuBLAS has only PTX for Ampere.
NEEDS_JIT = Toolkit("12.9", ("sm_70", "compute_70"), CUDA_12.libraries[:2])


@pytest.mark.parametrize(
    ("function", "failing"),
    [
        ("arithmetic", "kernels"),
        ("block_sums", "kernels"),
        ("histogram", "kernels"),
        ("cudaMemset", "cudart"),
        ("cublasSgemm", "cublas"),
        ("cublasGemmEx", "cublas"),
        ("large-gemm", "cublas"),
        ("winograd", "cudnn"),
        ("cufftExecC2C", "cufft"),
    ],
)
def test_one_wrong_value_is_a_wrong_result(host, function, failing):
    host.attach(faults={function: "wrong"})
    cell = host.run(host.cuda_image()).cell
    assert verdict(cell) == "fail measured wrong-result"
    assert checks_that("fail", cell) == [failing]
    assert "and the CPU gives" in deciding(cell)["detail"]


def test_an_error_that_shows_only_after_the_launch_is_caught(host):
    host.attach(faults={"kernel": ILLEGAL_ADDRESS})
    cell = host.run(host.cuda_image()).cell
    assert (cell["verdict"], checks_that("fail", cell)) == ("fail", ["kernels"])
    assert "CUDA_ERROR_ILLEGAL_ADDRESS" in deciding(cell)["detail"]


def test_the_known_fault_of_cufft_on_ada_is_confirmed_or_cleared_by_measuring(host):
    libraries = (("cudart", "11.0", "11.7.99"), ("cufft", "10", "10.7.2"))
    image = host.cuda_image(toolkit=Toolkit("11.7", ("sm_80",), libraries))
    host.attach(RTX_4090, faults={"cufftPlan1d": 5})
    assert verdict(host.run(image, "RTX 4090").cell) == "fail measured gpu-too-new"
    host.attach(RTX_4090, driver="535.104.05")  # or the stored measurement would be reused
    assert verdict(host.run(image, "RTX 4090").cell) == "pass measured"


def test_right_values_after_a_long_jit_are_a_warning(host):
    host.attach(jit_seconds=6)
    cell = host.run(host.cuda_image(toolkit=NEEDS_JIT)).cell
    assert verdict(cell) == "warn measured jit-slow"
    assert checks_that("fail", cell) == []
    assert "code for sm_86" in deciding(cell)["fix"]
    assert "CUDA_CACHE_PATH" in deciding(cell)["second_fix"]


def test_a_time_out_while_the_driver_compiles_is_not_called_a_hang(host):
    host.attach(jit_seconds=600)
    cell = host.run(host.cuda_image(toolkit=NEEDS_JIT), timeout="2s").cell
    assert cell["verdict"] == "unknown"
    assert "while the driver was compiling PTX" in deciding(cell)["detail"]
    assert "jit-slow" in causes(cell)
    assert "timeout" not in causes(cell)


def test_ptx_that_is_newer_than_the_driver_is_named_as_such(host):
    host.attach(driver="535.104.05")
    cell = host.run(host.cuda_image(toolkit=NEEDS_JIT)).cell
    assert verdict(cell) == "fail measured ptx-too-new"
    assert set(causes(cell, "fail")) == {"ptx-too-new"}


def test_a_runtime_that_is_newer_than_the_driver_is_driver_too_old(host):
    host.attach(driver="470.82.01")
    cell = host.run(host.python_image(torch_files("2.8.0", CUDA_12))).cell
    assert verdict(cell) == "fail measured driver-too-old"
    assert checks_that("fail", cell) == ["cudart", "torch"]
    assert set(causes(cell, "fail")) == {"driver-too-old"}


def test_code_for_one_exact_architecture_loads_on_that_one(host):
    host.attach(H100)
    library = cuda_library("libflash.so", ("sm_90a",), CUDA_12.paths()[:1])
    cell = host.run(host.cuda_image({f"{CUDA_LIB}/libflash.so": library}), "H100").cell
    assert verdict(cell) == "pass measured"


@pytest.mark.parametrize(
    ("fault", "cause", "words"),
    [
        ("crash", "check-failed", "crashed (Segmentation fault)"),
        ("hang", "timeout", "did not end within 4 s"),
    ],
)
def test_a_library_that_crashes_or_hangs_costs_only_its_check(host, fault, cause, words):
    host.attach(faults={"cublasGemmEx": fault})
    cell = host.run(host.cuda_image(), timeout="4s").cell
    assert verdict(cell) == f"fail measured {cause}"
    assert f"cublas (gemm-fp16 16x16x16) {words}" in deciding(cell)["detail"]
    assert checks_that("fail", cell) == ["cublas"]
    assert checks_that("pass", cell)[-2:] == ["cudnn", "cufft"]


def test_a_crash_on_one_fatbin_is_laid_on_its_file(host):
    host.attach(faults={"cuModuleUnload": "crash"})
    cell = host.run(host.cuda_image()).cell
    assert checks_that("fail", cell) == ["modules"]
    assert deciding(cell)["subject"].startswith(CUDA_LIB)


def test_a_gigabyte_of_output_is_searched_in_bounded_memory(host):
    host.attach(faults={"cublasCreate": "flood"})
    chatter = "head -c 20000000 /dev/zero"
    checks = [
        {"name": "chatty", "run": f"{chatter}; echo invalid device function; {chatter}"},
        {"name": "probe-memory", "run": "grep VmHWM /proc/$PPID/status"},
    ]
    matrix = {"environment": {"image": host.cuda_image()}, "checks": checks}
    folder = host.envmatrix.folder
    arguments = ["run", host.envmatrix.matrix(matrix), f"--output={folder}"]
    # A child starts with its parent's peak, and this process may have grown large.
    measure = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], capture_output=True)"
    measure += "; print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    peak_kib = int(
        shell(sys.executable, "-c", measure, PROGRAM, *arguments, env=host.envmatrix.env)
    )
    report = (folder / "report.json").read_text()
    (cell,) = json.loads(report)["cells"]
    assert checks_that("fail", cell) == ["chatty"]
    assert "invalid device function" in told(cell)
    assert "bytes left out" in check(cell, "cublas")["log"]
    assert len(report) < 500_000
    assert int(check(cell, "probe-memory")["detail"].split()[1]) < 30_000
    assert peak_kib < 300_000


def test_ptx_that_the_real_drivers_compiler_refuses_does_not_pass(host):
    library = cuda_library("libops.so", ("compute_70",), CUDA_12.paths()[:1])
    sound = host.cuda_image({f"{CUDA_LIB}/libops.so": library})
    assert check(host.run(sound).cell, "modules")["status"] == "pass"
    damaged = library.read_bytes().replace(b"\nret;", b"\nrat;")
    cell = host.run(host.cuda_image({f"{CUDA_LIB}/libops.so": damaged})).cell
    # A sound fatbin that is cut out of its file can be refused too, so this proves no failure.
    assert "load-module skipped: cuModuleLoadData" in check(cell, "modules")["detail"]
    assert "CUDA_ERROR_INVALID_PTX" in check(cell, "modules")["detail"]
