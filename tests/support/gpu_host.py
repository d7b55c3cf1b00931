"""An engine with the stand-in GPU, and images to run on it."""

import contextlib

import pytest
from engine import Images
from forge import PYTHON_PATH
from machine import Machine
from stacks import CUDA_12, CUDA_LIB, python_files


class GpuHost:
    def __init__(self, engine, envmatrix):
        self.engine = engine
        self.envmatrix = envmatrix
        self.images = Images()
        self.attach()

    def attach(self, *gpus, **settings):
        """See Machine."""
        Machine(gpus or Machine.gpus, **settings).install(self.engine.driver_folder)

    def refuse(self, message):
        (self.engine.driver_folder / "refusal").write_text(message)

    def image(self, files, **settings):
        return self.images.with_glibc(files, **settings)

    def cuda_image(self, files=None, toolkit=CUDA_12, env=None, **settings):
        """Like NVIDIA's runtime images."""
        env = {"LD_LIBRARY_PATH": CUDA_LIB, **(env or {})}
        return self.image({**toolkit.files(), **(files or {})}, env=env, **settings)

    def python_image(self, files, env=None, **settings):
        env = {"PATH": PYTHON_PATH, **(env or {})}
        return self.image({**python_files(), **files}, env=env, **settings)

    def run(self, image, gpu="RTX 3060", environment=None, **more):
        matrix = {"gpu": gpu if isinstance(gpu, list) else [gpu]}
        environment = {"image": image, **(environment or {})}
        return self.envmatrix.run({"matrix": matrix, "environment": environment, **more})


@contextlib.contextmanager
def using(engine, envmatrix):
    """Points envmatrix and the docker command at the engine, and yields a GpuHost."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DOCKER_HOST", engine.address)
        envmatrix.env["DOCKER_HOST"] = engine.address
        made = GpuHost(engine, envmatrix)
        try:
            yield made
            assert made.images.leftovers() == []
        finally:
            made.images.remove()
