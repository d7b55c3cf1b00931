"""Real runners of every kind, on one private loopback. Each has a GPU of another model."""

import pytest
from apptainer import apptainer_tools
from certificates import make_certificates
from cluster import cluster_tools, running_cluster
from engine import Images, docker, glibc_files, import_image, require_engine
from machine import RTX_3060, V100, Machine
from network import private_network
from podman import running_podman
from private_engine import current_engine_files, running_gpu_engine
from product import ROOT, Envmatrix
from registry import running_registry
from rigs import A100, cuda_files
from sshd import running_sshd
from stacks import CUDA_LIB
from standin_builds import driver_libraries


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The current engine's tests share no runner with the rest, and so can go beside them."""
    for item in items:
        beside = item.path.name == "test_current_engine.py"
        item.add_marker(pytest.mark.xdist_group("current-engine" if beside else "runners"))


@pytest.fixture(scope="session", autouse=True)
def loopback():
    require_engine()
    # These download.
    cluster_tools()
    apptainer_tools()
    current_engine_files()
    driver_libraries()
    cuda_files()
    with private_network():
        yield


@pytest.fixture
def envmatrix(tmp_path, home_engine):
    program = Envmatrix(tmp_path)
    program.env["DOCKER_HOST"] = home_engine.address
    return program


@pytest.fixture(scope="session")
def home_engine(loopback):
    """The local engine. It has no GPU."""
    with running_gpu_engine(own_network=False) as engine, pytest.MonkeyPatch.context() as patch:
        Machine(()).install(engine.driver_folder)
        patch.setenv("DOCKER_HOST", engine.address)
        yield engine


@pytest.fixture(scope="session")
def current_engine(loopback):
    """Docker 28 or newer with the containerd store. It has no GPU."""
    with running_gpu_engine(own_network=False, parts=(), current=True) as engine:
        yield engine


@pytest.fixture
def images(home_engine):
    return Images()


@pytest.fixture
def cuda_image(images):
    return images.with_glibc(cuda_files(), env={"LD_LIBRARY_PATH": CUDA_LIB})


@pytest.fixture(scope="session")
def registry(loopback, tmp_path_factory):
    with running_registry(tmp_path_factory.mktemp("registry")) as address:
        yield address


@pytest.fixture(scope="session")
def private_registry(loopback, tmp_path_factory):
    with running_registry(tmp_path_factory.mktemp("private"), private=True) as address:
        yield address


@pytest.fixture(scope="session")
def published_image(home_engine, registry):
    """One that only the registry has."""
    name = f"{registry}/team/cuda:12.9"
    import_image(name, {**glibc_files(), **cuda_files()}, env={"LD_LIBRARY_PATH": CUDA_LIB})
    docker("push", name)
    docker("rmi", name)
    return name


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    return make_certificates(tmp_path_factory.mktemp("certificates"))


@pytest.fixture(scope="session")
def tls_engine(loopback, certificates):
    with running_gpu_engine(tls=certificates, own_network=False) as engine:
        Machine((RTX_3060,), first_uuid=10).install(engine.driver_folder)
        engine.runner = {"address": engine.tcp_address, "certificates": str(certificates)}
        yield engine


@pytest.fixture(scope="session")
def ssh_engine(loopback, tmp_path_factory):
    with (
        running_gpu_engine(own_network=False) as engine,
        running_sshd(tmp_path_factory.mktemp("sshd")) as engine.sshd,
    ):
        Machine((V100,), first_uuid=20).install(engine.driver_folder)
        address = f"ssh://root@127.0.0.1:{engine.sshd.port}{engine.address.removeprefix('unix://')}"
        engine.runner = {"address": address, "ssh-config": str(engine.sshd.config)}
        yield engine


@pytest.fixture(scope="session")
def podman(loopback, tmp_path_factory):
    with running_podman(tmp_path_factory.mktemp("podman"), Machine((A100,), first_uuid=30)) as one:
        yield one


@pytest.fixture(scope="session")
def cluster(loopback, tmp_path_factory):
    with running_cluster(tmp_path_factory.mktemp("cluster")) as one:
        one.kubectl("apply", "-f", ROOT / "kubernetes/rbac.yaml")
        yield one
