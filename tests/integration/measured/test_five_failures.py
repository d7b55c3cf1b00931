"""The five public reports that the project started from. In each, the GPU is found and the probe's
own kernels run.

The GPU code is real, from nvcc, and is launched through the stand-in runtime and driver.
"""

import pytest
from forge import SITE
from machine import GTX_1080_TI, RTX_4090, V100
from packages import Symlink, write_tree
from product import causes, check
from stacks import CUDA_8, CUDA_9, CUDA_11, CUDA_12, extension, nvrtc_files, torch_files
from verdicts import checks_that, deciding, told, verdict

TORCH_LIB = f"{SITE}/torch/lib"


def python_check(code):
    return {"name": "train", "run": ["python", "-c", f"import ctypes, torch; {code}"]}


def test_cuda_9_on_ampere_fails_in_cudnn_and_cublas_although_torch_carries_ptx(host):
    files = torch_files("1.1.0.dev20190410", CUDA_9, codes=("sm_60", "sm_70", "compute_70"))
    cell = host.run(host.python_image(files)).cell
    assert verdict(cell) == "fail measured gpu-too-new"
    assert {"device", "kernels", "torch"} <= set(checks_that("pass", cell))
    assert "CUBLAS_STATUS_EXECUTION_FAILED" in check(cell, "cublas")["detail"]
    assert "CUDNN_STATUS_EXECUTION_FAILED" in check(cell, "cudnn")["detail"]
    assert set(causes(cell, "fail")) == {"gpu-too-new"}
    assert "pip install torch==1.7.1+cu110" in deciding(cell)["fix"]  # it has Python 3.6


def test_a_library_that_fails_is_the_subject_of_its_own_finding(host):
    cell = host.run(host.cuda_image(toolkit=CUDA_9)).cell
    for check_name in ["cublas", "cudnn"]:
        (finding,) = [one for one in cell["findings"] if f"check {check_name} " in one["detail"]]
        assert f"lib{check_name}" in finding["subject"]


def test_torch_runs_by_jit_on_a_v100_and_its_extension_has_no_code(host):
    host.attach(V100)
    batch_norm = extension("_ext", CUDA_8, "sm_52", "sm_61")
    files = {**torch_files("0.3.1", CUDA_8), f"{SITE}/inplace_abn/_ext.so": batch_norm}
    cell = host.run(host.python_image(files), "V100").cell
    assert verdict(cell) == "fail measured extension-arch"
    assert deciding(cell)["subject"] == "inplace_abn/_ext.so"
    assert "The driver refuses it on sm_70" in deciding(cell)["detail"]
    assert checks_that("fail", cell) == ["modules"]
    assert check(cell, "torch")["status"] == "pass"
    assert causes(cell, "fail") == ["extension-arch"]


@pytest.mark.parametrize(
    ("code", "expected"),
    [("sm_52", "fail measured extension-arch"), ("sm_61", "pass measured")],
)
def test_an_error_in_a_later_torch_call_is_laid_on_the_extension_in_the_checkout(
    host, tmp_path, code, expected
):
    host.attach(GTX_1080_TI)
    path = "model/roi_crop/_ext.so"
    write_tree(tmp_path / "checkout", {path: extension("_ext", CUDA_8, code)})
    train = python_check(
        f"ctypes.CDLL('./{path}').launch_unchecked(); x = torch.FloatTensor([1]); x + x"
    )
    cell = host.run(
        host.python_image(torch_files("0.3.1", CUDA_8)),
        "GTX 1080 Ti",
        {"mounts": ["checkout:/work"], "workdir": "/work"},
        checks=[train],
    ).cell
    assert verdict(cell) == expected
    assert check(cell, "torch")["status"] == "pass"
    if code == "sm_52":
        assert "RuntimeError: CUDA error: invalid device function" in told(cell)
        assert {one["subject"] for one in cell["findings"]} == {f"/work/{path}"}


def test_a_scan_folder_that_no_container_sees_is_still_put_to_the_driver(host, tmp_path):
    host.attach(GTX_1080_TI)
    write_tree(tmp_path / "checkout", {"_ext.so": extension("_ext", CUDA_8, "sm_52")})
    image = host.python_image(torch_files("0.3.1", CUDA_8))
    cell = host.run(image, "GTX 1080 Ti", {"scan": ["checkout"]}).cell
    assert verdict(cell) == "fail measured extension-arch"
    assert deciding(cell)["subject"] == str(tmp_path / "checkout/_ext.so")
    assert "NO_BINARY_FOR_GPU" in check(cell, "modules")["detail"]


def test_a_program_that_prints_the_error_and_carries_on_has_failed(host):
    host.attach(GTX_1080_TI)
    path = f"{SITE}/correlation_cuda.so"
    files = {**torch_files("0.3.1", CUDA_8), path: extension("correlation_cuda", CUDA_8, "sm_52")}
    train = python_check(
        f"[ctypes.CDLL('{path}').launch_and_carry_on() for _ in range(3)]; print('epoch done')"
    )
    cell = host.run(host.python_image(files), "GTX 1080 Ti", checks=[train]).cell
    assert verdict(cell) == "fail measured extension-arch"
    assert deciding(cell)["subject"] == "correlation_cuda.so"
    assert check(cell, "train")["status"] == "fail"
    assert "exited with 0, but printed: error in correlation_forward" in told(cell)


def test_the_printed_error_alone_fails_a_cell_whose_files_look_right(host):
    train = {"name": "train", "run": "echo 'error: invalid device function'; echo 'epoch done'"}
    cell = host.run(host.cuda_image(), checks=[train]).cell
    assert verdict(cell) == "fail measured extension-arch"
    assert "No failure was predicted" in told(cell)


def test_torchscript_fails_in_an_nvrtc_without_its_builtins_while_eager_code_runs(host):
    files = torch_files("1.13.1", CUDA_11, nvrtc="libnvrtc.so.11.2")
    files |= nvrtc_files(11, TORCH_LIB)
    files[f"{TORCH_LIB}/libnvrtc-builtins.so.11.1"] = files.pop(
        f"{TORCH_LIB}/libnvrtc-builtins.so.11.7"
    )
    measured, predicted = host.run(host.python_image(files), ["RTX 3060", "A100"]).cells
    assert verdict(measured) == "fail measured cuda-mismatch"
    assert checks_that("fail", measured) == ["nvrtc", "torch"]
    assert "(torchscript)" in told(measured)
    assert verdict(predicted) == "fail predicted cuda-mismatch"
    assert deciding(predicted)["subject"] == "torch/lib/libnvrtc.so.11.2"
    assert "libnvrtc-builtins.so.11.7" in deciding(predicted)["detail"]


def test_nvrtc_finds_its_builtins_through_the_rpath_of_condas_python(host):
    files = torch_files("1.13.1", CUDA_11, nvrtc="libnvrtc.so.11.2")
    cell = host.run(host.python_image(files | nvrtc_files(11, "/opt/conda/lib")), "A100").cell
    assert check(cell, "nvrtc")["status"] == "pass"
    assert verdict(cell) == "pass predicted"


def test_an_nvrtc_of_another_cuda_under_the_name_that_torch_opens_is_a_mismatch(host):
    files = torch_files("2.8.0", CUDA_12, nvrtc="libnvrtc.so.12") | nvrtc_files(11, TORCH_LIB)
    files[f"{TORCH_LIB}/libnvrtc.so.12"] = Symlink("libnvrtc.so.11.2")
    cell = host.run(host.python_image(files), "H100").cell
    assert verdict(cell) == "fail predicted cuda-mismatch"
    assert "built for CUDA 12.9, and loads NVRTC 11.7" in deciding(cell)["detail"]


def test_an_nvrtc_that_cannot_name_the_gpu_is_no_failure_where_torch_falls_back(host):
    host.attach(RTX_4090)
    files = torch_files("1.13.1", CUDA_11, nvrtc="libnvrtc.so.11.2") | nvrtc_files(11, TORCH_LIB)
    cell = host.run(host.python_image(files), "RTX 4090").cell
    (warning,) = [one for one in cell["findings"] if one["severity"] != "note"]
    assert "cuFFT fails on Ada" in warning["detail"]  # a fault of CUDA 11.7, not of its NVRTC
    assert verdict(cell) == "warn measured gpu-too-new"
    assert "toolkit-too-old" in causes(cell, "note")
    assert "compiled for compute_87" in check(cell, "nvrtc")["detail"]
    assert checks_that("fail", cell) == []
