"""The measured path, through the engine's real GPU request and the stand-in driver."""

import pytest
from forge import SITE
from machine import GTX_1080_TI, H100, RTX_3060, V100, uuid_of
from product import check
from stacks import CUDA_9, CUDA_12, CUDA_LIB, extension, nvrtc_files, torch_files
from verdicts import checks_that, verdict

SHOW_DEVICES = {"name": "devices", "run": "echo $NVIDIA_VISIBLE_DEVICES"}


def test_a_working_stack_passes_as_measured_and_names_the_device(host):
    outcome = host.run(host.cuda_image())
    cell = outcome.cell
    assert (outcome.code, verdict(cell), cell["findings"]) == (0, "pass measured", [])
    assert cell["device"] == {
        "gpu": "NVIDIA GeForce RTX 3060",
        "compute_capability": "8.6",
        "driver": "580.65.06",
        "driver_cuda": "13.0",
        "uuid": uuid_of(0),
    }
    built_in = ["device", "kernels", "load", "modules", "cudart", "cublas", "cudnn", "cufft"]
    assert checks_that("pass", cell) == built_in
    assert f"CUDA 12.9, {CUDA_LIB}/libcudart.so.12.9.79" in check(cell, "cudart")["detail"]
    assert f"cuDNN 9.10.2, {CUDA_LIB}/libcudnn.so.9.10.2" in check(cell, "cudnn")["detail"]


def test_the_libraries_of_cuda_9_are_called_in_their_own_way(host):
    host.attach(V100, driver="470.82.01")
    cell = host.run(host.cuda_image(toolkit=CUDA_9), "V100").cell
    assert verdict(cell) == "pass measured"
    assert check(cell, "cublas")["detail"].startswith("cuBLAS 9.0")
    assert check(cell, "cudnn")["detail"].startswith("cuDNN 7.4.2")
    assert "fft skipped: CUDNN_STATUS_NOT_SUPPORTED (9)" in check(cell, "cudnn")["detail"]


def test_a_gpu_older_than_the_probes_toolkit_runs_its_ptx(host):
    host.attach(GTX_1080_TI, driver="470.82.01")
    cell = host.run(host.cuda_image(toolkit=CUDA_9), "1080 Ti").cell
    assert verdict(cell) == "pass measured"
    assert check(cell, "kernels")["status"] == "pass"


def test_only_the_cell_whose_gpu_and_driver_are_attached_is_measured(host):
    gpus = ["RTX 3060", "sm_86", "RTX 3060@580", "RTX 3060@535", "RTX 3090", "H100"]
    cells = host.run(host.cuda_image(), gpus).cells
    assert [verdict(cell) for cell in cells] == ["pass measured"] * 3 + ["pass predicted"] * 3
    assert [cell["device"] for cell in cells[3:]] == [None] * 3
    assert checks_that("pass", cells[-1]) == ["load"]


def test_a_container_gets_the_one_gpu_of_its_cell(host):
    host.attach(RTX_3060, H100)
    cells = host.run(host.cuda_image(), ["H100", "RTX 3060"], checks=[SHOW_DEVICES]).cells
    assert [check(cell, "devices")["detail"] for cell in cells] == [uuid_of(1), uuid_of(0)]
    assert [cell["device"]["gpu"] for cell in cells] == [H100[0], RTX_3060[0]]


def test_a_predicted_cell_gets_no_gpu_whatever_its_image_asks_for(host):
    image = host.cuda_image(env={"NVIDIA_VISIBLE_DEVICES": "all"})
    cell = host.run(image, "H100", checks=[{**SHOW_DEVICES, "gpu": False}]).cell
    assert check(cell, "devices")["detail"] == "void"


def test_local_is_one_cell_for_each_kind_of_gpu(host):
    host.attach(RTX_3060, H100, RTX_3060)
    cells = host.envmatrix.run({"environment": {"image": host.cuda_image()}}).cells
    assert [cell["target"]["compute_capability"] for cell in cells] == ["8.6", "9.0"]
    assert [verdict(cell) for cell in cells] == ["pass measured"] * 2


@pytest.mark.parametrize(
    ("asked", "name", "capability"),
    [
        ("RTX 3060", "NVIDIA GeForce RTX 3060 Laptop GPU", 86),
        ("A100", "NVIDIA A100-SXM4-40GB MIG 1g.5gb", 80),
    ],
)
def test_a_general_name_is_measured_on_its_variant(host, asked, name, capability):
    host.attach((name, capability))
    cell = host.run(host.cuda_image(), asked).cell
    assert (verdict(cell), cell["device"]["gpu"]) == ("pass measured", name)


def test_mode_predict_measures_nothing(host):
    matrix = {"matrix": {"gpu": ["RTX 3060"]}, "environment": {"image": host.cuda_image()}}
    cell = host.envmatrix.run(matrix, "--mode=predict").cell
    assert (verdict(cell), checks_that("pass", cell)) == ("pass predicted", [])


def test_an_image_with_nothing_to_judge_is_unknown_although_the_probes_kernels_run(host):
    cell = host.run(host.image({})).cell
    assert (cell["verdict"], checks_that("pass", cell)) == ("unknown", ["device", "kernels"])


def test_the_frameworks_own_libraries_are_called_and_not_the_systems(host):
    files = {
        **torch_files("2.8.0", CUDA_12),
        **CUDA_9.files(),
        f"{SITE}/ops.so": extension("ops", CUDA_12, "sm_86"),
    }
    image = host.python_image(files, env={"LD_LIBRARY_PATH": CUDA_LIB})
    cell = host.run(image, require=["ops"]).cell
    assert verdict(cell) == "pass measured"
    assert checks_that("pass", cell)[-2:] == ["torch", "require"]
    assert f"{SITE}/torch/lib/libcublas.so.12.9.1" in check(cell, "cublas")["detail"]


@pytest.mark.parametrize("major", [11, 13])
def test_what_the_real_nvrtc_compiles_is_launched(host, major):
    cell = host.run(host.image(nvrtc_files(major), env={"LD_LIBRARY_PATH": CUDA_LIB})).cell
    assert verdict(cell) == "pass measured"
    assert "compiled for sm_86" in check(cell, "nvrtc")["detail"]
    assert check(cell, "nvrtc")["detail"].endswith("4 steps passed")


def locking_run(host, tmp_path, script, count):
    """Runs the script in so many cells at once, with a folder /locks that they share."""
    (tmp_path / "locks").mkdir()
    matrix = {
        "matrix": {"copy": [str(n) for n in range(count)], "gpu": ["RTX 3060"]},
        "environment": {"image": host.cuda_image(), "mounts": ["locks:/locks:rw"]},
        "checks": [{"name": "lock", "run": script, "timeout": "30s"}],
    }
    return [verdict(cell) for cell in host.envmatrix.run(matrix, "--jobs=4").cells]


def test_a_gpu_runs_one_cell_at_a_time(host, tmp_path):
    script = "mkdir /locks/held && sleep 1.5 && rmdir /locks/held"
    assert locking_run(host, tmp_path, script, 3) == ["pass measured"] * 3


def test_two_gpus_work_at_the_same_time(host, tmp_path):
    host.attach(RTX_3060, RTX_3060)
    script = (
        "mkdir /locks/$NVIDIA_VISIBLE_DEVICES;"
        "until [ $(ls /locks | wc -l) = 2 ]; do sleep 0.1; done"
    )
    assert locking_run(host, tmp_path, script, 2) == ["pass measured"] * 2


def test_the_table_tells_measured_from_predicted_in_words(host):
    matrix = {"matrix": {"gpu": ["RTX 3060", "H100"]}, "environment": {"image": host.cuda_image()}}
    table = host.envmatrix("run", host.envmatrix.matrix(matrix)).out
    assert "1 measured" in table
    assert "1 predicted" in table
