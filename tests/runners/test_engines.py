"""Placement on several engines, and what their faults cost."""

import json
import shutil

import pytest
from cells import reason, script
from certificates import make_certificates
from engine import docker, no_engine
from machine import H100, RTX_3060, Machine
from packages import write_tree
from podman import running_podman
from private_engine import running_gpu_engine
from product import check
from registry import wait_until
from rigs import A100, matrix_of, runners_file
from verdicts import verdict


@pytest.fixture
def doomed():
    with running_gpu_engine(own_network=False) as engine:
        Machine((RTX_3060, H100), first_uuid=50).install(engine.driver_folder)
        yield engine


def test_an_engine_that_is_killed_costs_a_retry_or_an_error_that_names_it(
    envmatrix, cuda_image, tls_engine, doomed
):
    fleet = runners_file(envmatrix, doomed=doomed.address, tls=tls_engine.runner)
    matrix = matrix_of(cuda_image, "RTX 3060", "H100", checks=[script("sleep 2", gpu=True)])
    matrix["matrix"]["n"] = [1, 2, 3]

    def both_gpus_are_busy():
        running = docker("--host", doomed.address, "ps", "--quiet").split()
        return len(running) == 2

    with envmatrix.start("run", envmatrix.matrix(matrix), fleet, "--format=json") as run:
        wait_until(both_gpus_are_busy, "the checks")
        doomed.kill()
        cells = json.loads(run.communicate(timeout=200)[0])["cells"]
    assert [(verdict(c), c["runner"]) for c in cells[:3]] == [("pass measured", "tls")] * 3
    assert [cell["verdict"] for cell in cells[3:]] == ["error"] * 3
    assert all("Runner doomed: " in reason(cell) for cell in cells[3:])
    assert run.returncode == 3

    # It is still down the next night. Only the GPU that it alone had is an error.
    again = envmatrix.run(matrix_of(cuda_image, "RTX 3060", "H100", "A100"), fleet)
    assert [c["verdict"] for c in again.cells] == ["pass", "error", "pass"]
    assert "Runner doomed: no Docker Engine answers" in reason(again.cells[1])
    local = envmatrix.run({"environment": {"image": cuda_image}}, fleet).cells
    assert [(c["target"]["compute_capability"], c["verdict"]) for c in local] == [
        ("8.6", "pass"),
        ("9.0", "error"),
    ]


def test_an_image_that_a_silent_engine_may_have_is_not_called_absent(
    envmatrix, tls_engine, registry
):
    matrix = matrix_of(f"{registry}/absent:1", "RTX 3060")
    fleet = runners_file(envmatrix, gone="unix:///no.sock", tls=tls_engine.runner)
    assert envmatrix.run(matrix, fleet, "--runner=tls").cell["verdict"] == "no-build"
    cell = envmatrix.run(matrix, fleet).cell
    assert (cell["verdict"], "Runner gone: " in reason(cell)) == ("error", True)


def test_a_gpu_that_is_out_of_order_hands_its_cell_to_the_next(envmatrix, cuda_image, doomed):
    machine = Machine((H100, H100), first_uuid=60)
    machine.install(doomed.driver_folder)
    broken = f"[ $NVIDIA_VISIBLE_DEVICES != {machine.uuids()[0]} ] ||"
    broken += " echo uncorrectable ECC error encountered"
    matrix = matrix_of(cuda_image, "H100", checks=[script(broken, gpu=True)])
    outcome = envmatrix.run(matrix, f"--runner={doomed.address}")
    assert (verdict(outcome.cell), "ECC" in outcome.err) == ("pass measured", True)


def test_a_runner_that_has_never_answered_is_warned_of(envmatrix, cuda_image, tls_engine):
    fleet = runners_file(
        envmatrix, gone=f"unix://{envmatrix.folder}/no.sock", tls=tls_engine.runner
    )
    outcome = envmatrix.run(matrix_of(cuda_image, "RTX 3060", "H100"), fleet, "--quiet")
    assert [verdict(cell) for cell in outcome.cells] == ["pass measured", "pass predicted"]
    assert "Runner gone: " in outcome.err
    assert "runner gone" in check(outcome.cells[1], "kernels")["detail"]


def test_require_measured_makes_an_unserved_cell_an_error(envmatrix, cuda_image, tls_engine):
    fleet = runners_file(envmatrix, tls=tls_engine.runner)
    outcome = envmatrix.run(matrix_of(cuda_image, "RTX 3060", "H100"), fleet, "--require-measured")
    assert (outcome.code, [cell["verdict"] for cell in outcome.cells]) == (3, ["pass", "error"])
    assert "no such GPU is attached" in reason(outcome.cells[1])


def test_the_runner_that_has_the_image_is_preferred(envmatrix, cuda_image, tls_engine, doomed):
    fleet = runners_file(envmatrix, first=doomed.address, second=tls_engine.runner)
    matrix = matrix_of(cuda_image, "RTX 3060")
    assert envmatrix.run(matrix, fleet, "--runner=second").cell["runner"] == "second"
    assert envmatrix.run(matrix, fleet, "--fresh").cell["runner"] == "second"
    assert docker("--host", doomed.address, "images", "--quiet") == ""

    envmatrix("clean", "--all", fleet)
    assert "envmatrix/copy" not in docker("--host", tls_engine.address, "images")


def test_mounts_go_only_where_this_hosts_folders_are(envmatrix, cuda_image, tls_engine):
    (envmatrix.folder / "src").mkdir()
    matrix = matrix_of(cuda_image, "RTX 3060", environment={"mounts": "src:/src"})
    outcome = envmatrix.run(matrix, runners_file(envmatrix, tls=tls_engine.runner))
    assert (verdict(outcome.cell), "shared-files" in outcome.err) == ("pass predicted", True)
    sharing = runners_file(envmatrix, tls={**tls_engine.runner, "shared-files": True})
    assert verdict(envmatrix.run(matrix, sharing).cell) == "pass measured"


def test_a_docker_context_is_a_runner(envmatrix, cuda_image, tls_engine, certificates):
    config = envmatrix.folder / "docker"
    files = ",".join(f"{part}={certificates}/{part}.pem" for part in ["ca", "cert", "key"])
    where = f"--docker=host={tls_engine.tcp_address},{files}"
    docker("--config", config, "context", "create", "lab", where)
    envmatrix.env["DOCKER_CONFIG"] = str(config)
    cell = envmatrix.run(matrix_of(cuda_image, "RTX 3060"), "--runner=lab").cell
    assert (verdict(cell), cell["runner"]) == ("pass measured", "lab")


@pytest.mark.parametrize("wrong", [["ca.pem"], ["cert.pem", "key.pem"]])
def test_a_wrong_certificate_is_refused(envmatrix, cuda_image, tls_engine, certificates, wrong):
    others = make_certificates(envmatrix.folder / "others")
    mixed = shutil.copytree(certificates, envmatrix.folder / "mixed")
    for name in wrong:
        shutil.copy(others / name, mixed)
    fleet = runners_file(envmatrix, tls={**tls_engine.runner, "certificates": "mixed"})
    outcome = envmatrix.run(matrix_of(cuda_image, "RTX 3060"), fleet)
    assert (outcome.code, outcome.cell["verdict"]) == (3, "error")
    assert "Runner tls: " in reason(outcome.cell)
    assert "certificate" in reason(outcome.cell)


@pytest.mark.parametrize("config", ["wrong_key_config", "unknown_key_config"])
def test_a_wrong_host_key_is_refused(envmatrix, cuda_image, ssh_engine, config):
    runner = {**ssh_engine.runner, "ssh-config": str(getattr(ssh_engine.sshd, config))}
    fleet = runners_file(envmatrix, box=runner)
    outcome = envmatrix.run(matrix_of(cuda_image, "V100"), fleet)
    assert (outcome.code, outcome.cell["verdict"]) == (3, "error")
    assert "Host key verification failed" in reason(outcome.cell)
    assert envmatrix("doctor", fleet).code == envmatrix("gpus", fleet).code == 3


def test_a_build_for_the_docker_cli_gets_the_runners_ssh_config(envmatrix, cuda_image, ssh_engine):
    fleet = runners_file(envmatrix, box=ssh_engine.runner)
    finished = matrix_of(cuda_image, "V100")
    image = envmatrix.run(finished, fleet).cell["environment"]["image"]
    # Stands in for a CLI with buildx: it runs the ssh on PATH as that does, and tags an image.
    program = f"""#!/bin/sh
        [ "$DOCKER_HOST" = {ssh_engine.runner["address"]} ] || exit 1
        tag=$(printf '%s\\n' "$@" | sed -n 's/^--tag=//p')
        exec ssh -l root -p {ssh_engine.sshd.port} -- 127.0.0.1 \\
            docker --host {ssh_engine.address} tag {image} "$tag"
    """
    dockerfile = "FROM scratch\nCOPY --chmod=755 Dockerfile /\n"
    write_tree(envmatrix.folder, {"bin/docker": program, "app/Dockerfile": dockerfile})
    matrix = {**finished, "environment": {"build": {"context": "app"}}}
    env = {"PATH": f"{envmatrix.folder}/bin:{envmatrix.env['PATH']}", **no_engine(envmatrix.folder)}
    cell = envmatrix.run(matrix, fleet, env=env).cell
    assert (verdict(cell), cell["environment"]["image"]) == ("pass measured", image)


def test_podman_is_found_by_its_name(envmatrix, podman):
    env = {"CONTAINER_HOST": podman.address}
    listed = envmatrix("gpus", "--runner=podman", "--format=json", env=env).json["attached"]
    assert [gpu["compute_capability"] for gpu in listed] == ["8.0"]


def test_a_podman_that_gives_no_gpu_never_yields_measured(envmatrix, cuda_image, tmp_path):
    with running_podman(tmp_path / "podman", Machine((A100,)), cdi=False) as podman:
        outcome = envmatrix.run(matrix_of(cuda_image, "A100"), f"--runner={podman.address}")
    assert verdict(outcome.cell) == "pass predicted"
    assert "CDI" in outcome.err


def test_podman_builds_and_mounts(envmatrix, published_image, podman):
    (envmatrix.folder / "src").mkdir()
    (envmatrix.folder / "src/word").write_text("mounted")
    (envmatrix.folder / "made").write_text("built ")
    environment = {"copy": {"made": "/made"}, "mounts": "src:/src", "shm": "256m"}
    seen = script("echo $(cat /made /src/word) $(ls /sys/class/net)", gpu=True)
    matrix = matrix_of(published_image, "A100", environment=environment, checks=[seen])
    cell = envmatrix.run(matrix, f"--runner={podman.address}").cell
    assert cell["findings"] == []
    assert (verdict(cell), check(cell, "script")["detail"]) == ("pass measured", "built mounted lo")
