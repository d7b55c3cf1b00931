import pytest
from gpu_host import using
from private_engine import running_gpu_engine


@pytest.fixture(scope="session")
def gpu_engine():
    with running_gpu_engine() as engine:
        yield engine


@pytest.fixture
def host(gpu_engine, envmatrix):
    with using(gpu_engine, envmatrix) as made:
        yield made
