"""A library that is called alone is loaded as its framework would, and does not overrule that."""

import pytest
from forge import SITE
from machine import H100
from product import causes, check
from stacks import CUDA_11, CUDA_12, CUDA_LIB, Toolkit, nvrtc_files, torch_files
from standin_builds import cudnn_inference_part
from verdicts import checks_that, told, verdict

TORCH_LIB = f"{SITE}/torch/lib"
CUDA_13 = Toolkit("13.0", ("sm_80", "sm_90"), (("cudart", "13", "13.0.96"),))
FALLBACK = (
    "W asm_compiler.cc:235] We fallback to the NVIDIA driver for compilation. "
    "ptxas fatal : Value 'sm_86' is not defined for option 'gpu-name'"
)


def torch_with_nvrtc_13(preloads):
    """That release's real library has no RUNPATH, and so does not find the builtins beside it."""
    files = torch_files("2.11.0", CUDA_13, nvrtc="libnvrtc.so.13", preloads=preloads)
    return files | nvrtc_files(13, TORCH_LIB)


def test_nvrtc_13_has_its_builtins_preloaded_as_torch_does(host):
    image = host.python_image(torch_with_nvrtc_13(["libnvrtc-builtins.so.13.0", "libnvrtc.so.13"]))
    cells = host.run(image, ["RTX 3060", "H100"]).cells
    assert [verdict(cell) for cell in cells] == ["pass measured", "pass predicted"]
    assert [check(cell, "nvrtc")["status"] for cell in cells] == ["pass", "pass"]


def test_a_torch_that_does_not_preload_them_fails_with_no_gpu_too(host):
    image = host.python_image(torch_with_nvrtc_13(["libnvrtc.so.13"]))
    cells = host.run(image, ["RTX 3060", "H100"]).cells
    assert [verdict(cell) for cell in cells] == [
        "fail measured cuda-mismatch",
        "fail predicted cuda-mismatch",
    ]


def test_cudnn_8_is_not_left_to_abort_on_a_stale_loader_error(host):
    toolkit = Toolkit("11.8", CUDA_11.codes, (*CUDA_11.libraries, ("cudnn", "8", "8.7.0")))
    part = {f"{CUDA_LIB}/libcudnn_cnn_infer.so.8": cudnn_inference_part()}
    cell = host.run(host.cuda_image(part, toolkit)).cell
    assert (verdict(cell), check(cell, "cudnn")["status"]) == ("pass measured", "pass")


@pytest.mark.parametrize(("function", "name"), [("cublasGemmEx", "cublas"), ("winograd", "cudnn")])
def test_a_crash_of_the_bare_call_is_a_note_where_the_framework_used_the_library(
    host, function, name
):
    host.attach(faults={function: "crash"})
    cell = host.run(host.python_image(torch_files("2.8.0", CUDA_12))).cell
    assert (verdict(cell), checks_that("fail", cell)) == ("pass measured", [name])
    assert causes(cell, "note") == ["check-failed"]
    assert "called alone: it works in torch 2.8.0" in told(cell)


@pytest.mark.parametrize(
    ("faults", "expected"),
    [
        ({"cufftExecC2C": "crash"}, "fail measured check-failed"),
        ({"cublasGemmEx": "wrong"}, "fail measured wrong-result"),
    ],
    ids=["not-used-by-the-frameworks-check", "wrong-values"],
)
def test_other_failures_of_a_bare_call_stand(host, faults, expected):
    host.attach(H100, faults=faults)
    cell = host.run(host.python_image(torch_files("2.8.0", CUDA_12)), "H100").cell
    assert (verdict(cell), check(cell, "torch")["status"]) == (expected, "pass")


def test_a_warning_that_quotes_an_error_does_not_fail_a_check(host):
    checks = [
        {"name": "warns", "run": ["echo", FALLBACK]},
        {"name": "fails", "run": ["echo", f"{FALLBACK}\n{FALLBACK.partition('. ')[2]}"]},
    ]
    cell = host.run(host.cuda_image(), checks=checks).cell
    assert checks_that("fail", cell) == ["fails"]
