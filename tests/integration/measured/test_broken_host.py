"""A broken host is `error`. Only what the image itself does to the driver is `fail`."""

import shutil

import machine
import pytest
from forge import forge
from machine import Machine
from product import causes, check
from stacks import CUDA_12, CUDA_LIB
from verdicts import checks_that, deciding, verdict

COMPAT = "/usr/local/cuda/compat"


def assert_error(outcome, words, fix):
    cell = outcome.cell
    assert (outcome.code, cell["verdict"], cell["evidence"]) == (3, "error", "predicted")
    assert words in deciding(cell)["detail"]
    assert fix in deciding(cell)["fix"]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"faults": {"cuDevicePrimaryCtxRetain": machine.BUSY}}, "busy or unavailable"),
        ({"faults": {"cuDevicePrimaryCtxRetain": machine.ECC_ERROR}}, "ECC"),
        ({"faults": {"cuDevicePrimaryCtxRetain": machine.OUT_OF_MEMORY}}, "out of memory"),
        ({"faults": {"cuDevicePrimaryCtxRetain": "hang"}}, "did not answer"),
        ({"free_bytes": 50_000_000}, "Only 50"),
    ],
    ids=["busy", "damaged", "memory-full", "hung", "memory-nearly-full"],
)
def test_a_gpu_that_cannot_be_used_is_an_error(host, settings, words):
    host.attach(**settings)
    assert_error(host.run(host.cuda_image(), timeout="2s"), words, "nvidia-smi")


def test_a_driver_that_crashes_before_the_environment_has_a_say_is_an_error(host):
    host.attach(faults={"cuDevicePrimaryCtxRetain": "crash"})
    assert_error(host.run(host.cuda_image()), "crashed", "")


def test_nothing_more_is_run_on_a_busy_gpu(host):
    host.attach(faults={"cuDevicePrimaryCtxRetain": machine.BUSY})
    cell = host.run(host.cuda_image()).cell
    assert (checks_that("fail", cell), checks_that("pass", cell)) == (["device"], [])


@pytest.mark.parametrize(
    "faults",
    [{"kernel": machine.ECC_ERROR}, {"cuMemAlloc": machine.OUT_OF_MEMORY}],
    ids=["gpu-lost", "memory-taken"],
)
def test_a_problem_with_the_gpu_during_the_checks_is_an_error(host, faults):
    host.attach(faults=faults)
    outcome = host.run(host.cuda_image())
    assert (outcome.code, outcome.cell["verdict"]) == (3, "error")


@pytest.mark.parametrize("error", [machine.UNKNOWN, machine.NOT_READY, machine.DRIVER_MISMATCH])
def test_a_driver_that_does_not_start_is_an_error_for_the_local_gpu(host, error):
    host.attach(faults={"cuInit": error})
    assert_error(host.run(host.cuda_image(), "local"), f"({error})", "nvidia-smi")


def test_a_toolkit_that_cannot_reach_the_driver_is_an_error(host):
    host.refuse("initialization error: nvml error: driver/library version mismatch")
    assert_error(host.run(host.cuda_image(), "local"), "version mismatch", "reboot")


def test_a_gpu_that_the_engine_cannot_hand_out_is_an_error_with_the_fix(
    envmatrix, images, tmp_path
):
    if shutil.which("nvidia-container-runtime-hook"):
        pytest.skip("this machine's engine has the NVIDIA toolkit")
    image = images.with_glibc(CUDA_12.files("/usr/lib"))
    matrix = {"matrix": {"gpu": ["RTX 3060"]}, "environment": {"image": image}}
    driver = {"LD_LIBRARY_PATH": str(Machine().install(tmp_path / "driver"))}
    outcome = envmatrix.run(matrix, env=driver)
    assert_error(outcome, "cannot give containers a GPU", "Install the NVIDIA Container Toolkit")
    matrix["matrix"]["gpu"] = ["H100"]
    assert verdict(envmatrix.run(matrix, env=driver).cell) == "pass predicted"


def test_a_refusal_by_the_images_requirement_is_a_failure(host):
    host.attach(driver="535.104.05")
    image = host.cuda_image(env={"NVIDIA_REQUIRE_CUDA": "cuda>=12.9 brand=tesla,driver>=535"})
    outcome = host.run(image)
    cell = outcome.cell
    assert (outcome.code, cell["verdict"], causes(cell)[0]) == (0, "fail", "driver-too-old")
    assert deciding(cell)["subject"] == "NVIDIA_REQUIRE_CUDA"
    assert "requires cuda>=12.9." in deciding(cell)["detail"]
    lifted = host.run(image, environment={"env": {"NVIDIA_DISABLE_REQUIRE": "1"}})
    assert verdict(lifted.cell) == "pass measured"


def test_no_check_passes_in_a_container_that_never_started(host):
    host.attach(driver="535.104.05")
    image = host.cuda_image(env={"NVIDIA_REQUIRE_CUDA": "cuda>=12.9"})
    cell = host.run(image, checks=[{"name": "mine", "run": "exit 1"}]).cell
    assert {one["status"] for one in cell["checks"]} == {"skip"}
    assert check(cell, "mine")["detail"] != ""


def test_the_real_link_stub_in_place_of_the_driver_is_recognised(host):
    stub = f"{CUDA_LIB}/stubs/libcuda.so.1"
    files = {stub: forge() / "lib/stubs/libcuda.so"}
    image = host.cuda_image(files, env={"LD_LIBRARY_PATH": f"{CUDA_LIB}/stubs:{CUDA_LIB}"})
    cell = host.run(image).cell
    assert (cell["verdict"], set(causes(cell, "fail"))) == ("fail", {"no-gpu-access"})
    assert deciding(cell)["subject"] == stub
    assert "a stub for linking" in deciding(cell)["detail"]
    assert check(cell, "device")["status"] == "fail"


def compat_image(host, **settings):
    files = Machine(**settings).files(COMPAT)
    files = {path: file for path, file in files.items() if "nvidia-ml" not in path}
    return host.cuda_image(files, env={"LD_LIBRARY_PATH": f"{COMPAT}:{CUDA_LIB}"})


def test_a_compat_library_that_the_gpu_refuses_is_the_images_fault(host):
    host.attach(driver="470.82.01")
    cell = host.run(compat_image(host, faults={"cuInit": machine.COMPAT_NOT_SUPPORTED})).cell
    assert (cell["verdict"], causes(cell)[0]) == ("fail", "no-gpu-access")
    assert deciding(cell)["subject"] == f"{COMPAT}/libcuda.so.580.65.06"
    assert "forward-compatibility" in deciding(cell)["detail"]


def test_a_compat_library_that_works_lifts_an_old_driver_whose_version_is_still_told(host):
    host.attach(driver="470.82.01")
    cell = host.run(compat_image(host), "RTX 3060@470").cell
    assert verdict(cell) == "pass measured"
    assert (cell["device"]["driver"], cell["device"]["driver_cuda"]) == ("470.82.01", "13.0")
    assert "The prediction was driver-too-old" in deciding(cell)["detail"]


@pytest.mark.parametrize(
    ("name", "value"), [("CUDA_VISIBLE_DEVICES", "-1"), ("NVIDIA_DRIVER_CAPABILITIES", "utility")]
)
def test_an_image_that_hides_the_gpu_from_itself_fails(host, name, value):
    cell = host.run(host.cuda_image(env={name: value})).cell
    assert (cell["verdict"], set(causes(cell, "fail"))) == ("fail", {"no-gpu-access"})
    assert deciding(cell)["subject"] == name
