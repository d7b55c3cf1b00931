"""The driver lies in other folders, and the GPU is asked for in other ways, from host to host."""

import pytest
from gpu_host import using
from machine import H100, RTX_3060, Host
from private_engine import running_gpu_engine
from product import causes, check
from stacks import CUDA_12, torch_files
from verdicts import checks_that, deciding, told, verdict


@pytest.mark.parametrize(
    "folder",
    ["/usr/lib/wsl/drivers/nv_dispi.inf_1", "/usr/lib/x86_64-linux-gnu/nvidia/current", "/opt/gpu"],
    ids=["wsl2", "debian", "anywhere"],
)
def test_a_driver_that_the_toolkit_names_in_a_conf_file_is_found(host, folder):
    host.attach(host=Host(folder, loader="conf"))
    image = host.cuda_image({"/etc/ld.so.conf": "include /etc/ld.so.conf.d/*.conf\n"})
    cell = host.run(image).cell
    assert (verdict(cell), cell["findings"]) == ("pass measured", [])


def test_a_driver_that_the_loader_does_not_know_is_given_to_every_check(host):
    host.attach(host=Host("/usr/local/nvidia/lib64", loader="none"))
    cell = host.run(host.python_image(torch_files("2.8.0", CUDA_12))).cell
    assert (verdict(cell), checks_that("fail", cell)) == ("pass measured", [])
    assert {"cudart", "torch"} <= set(checks_that("pass", cell))
    assert causes(cell) == ["no-gpu-access"]
    assert "Add /usr/local/nvidia/lib64 to LD_LIBRARY_PATH" in told(cell)


def test_each_cell_gets_its_gpu_where_a_container_always_has_them_all(host):
    host.attach(RTX_3060, H100, host=Host(isolates=False))
    show = {"name": "visible", "run": "echo $CUDA_VISIBLE_DEVICES $CUDA_DEVICE_ORDER"}
    cells = host.run(host.cuda_image(), ["H100", "RTX 3060"], checks=[show]).cells
    assert [(verdict(cell), cell["device"]["gpu"]) for cell in cells] == [
        ("pass measured", H100[0]),
        ("pass measured", RTX_3060[0]),
    ]
    assert check(cells[0], "visible")["detail"] == "1 PCI_BUS_ID"


def test_a_hook_that_works_only_under_nvidias_runtime_is_given_that(envmatrix):
    with running_gpu_engine(parts=("hook", "runtime")) as engine, using(engine, envmatrix) as host:
        host.attach(RTX_3060, H100, host=Host(needs_runtime=True))
        cells = host.run(host.cuda_image(), ["H100", "RTX 3060"]).cells
    assert [verdict(cell) for cell in cells] == ["pass measured"] * 2


def test_such_a_hook_without_the_runtime_is_an_error_that_says_how_to_add_it(host):
    host.attach(host=Host(needs_runtime=True))
    cell = host.run(host.cuda_image(), "local").cell
    assert cell["verdict"] == "error"
    assert "nvidia-ctk runtime configure" in deciding(cell)["fix"]


@pytest.mark.parametrize(
    ("asked", "name", "capability"),
    [("A10", "NVIDIA A10-24Q", 86), ("8xA100", "GRID A100D-2-20C", 80)],
)
def test_a_virtual_gpu_is_measured_for_its_board(host, asked, name, capability):
    host.attach((name, capability))
    assert verdict(host.run(host.cuda_image(), asked).cell) == "pass measured"
