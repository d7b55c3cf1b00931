"""Each framework's script, in each mode, in the environments that `run` creates."""

import re
from typing import NamedTuple

import pytest
from harness import run_script, statuses

STEPS = {
    "torch": "matmul convolution backward torchscript nvrtc compile nms roi-align",
    "tensorflow": "matmul matmul-fp16 convolution backward",
    "jax": "matmul matmul-fp16 convolution backward",
    "cupy": "matmul matmul-fp16 reduction",
    "onnxruntime": "matmul matmul-fp16 convolution",
}


class Case(NamedTuple):
    name: str
    build: str
    fault: str
    reason: str  # Matches the framework's own words, with or without a driver on the machine.
    absent: str = ""  # The steps for features that this version lacks.

    @property
    def framework(self):
        return self.name.split("-")[0]

    @property
    def steps(self):
        return dict.fromkeys(STEPS[self.framework].split()).keys()

    def expected(self, names):
        return [(name, "skip" if name in self.absent.split() else "pass") for name in names]

    def run(self, python, mode):
        return run_script(python, f"check_{self.framework}.py", mode)


TORCH_REASON = r"is False: \w+Error: "
CASES = [
    Case("torch", "built for CUDA 13.2; torchvision 0.29.2", "no-gpu", TORCH_REASON, "torchscript"),
    Case("torch-middle", "built for CUDA 11.7", "no-gpu", TORCH_REASON, "nvrtc compile"),
    Case("torch-old", "1.1.0, built for CUDA 9.0", "no-gpu", TORCH_REASON, "nvrtc compile"),
    Case("tensorflow", "2.22.0, built for CUDA 12.5", "no-gpu", "cuInit"),
    Case("tensorflow-old", "1.15.5, built for CUDA 10", "no-gpu", "cuInit"),
    Case("jax", "0.10.2, built for CUDA 12", "no-gpu", r"sees no GPU: RuntimeError: .*\n.+"),
    Case("jax-cpu", "0.10.2, built without CUDA", "cpu-only-build", "no CUDA support"),
    Case("cupy", "14.3.0, built for CUDA 12.9", "no-gpu", "cudaError"),
    Case("onnxruntime", "1.32.0, built for CUDA 13.0", "no-gpu", "Failed to|CUDA failure"),
    Case("onnxruntime-cpu", "1.32.0, built without CUDA", "cpu-only-build", "without CUDA"),
]

pytestmark = pytest.mark.parametrize(
    "case", [pytest.param(c, id=c.name, marks=pytest.mark.environment(c.name)) for c in CASES]
)


def test_import_mode_describes_the_build_and_needs_no_device(python, case):
    results = case.run(python, "import")
    assert list(statuses(results).items()) == case.expected(["import", *case.steps & {"nvrtc"}])
    assert case.build in results["import"]["detail"]


def test_every_step_passes_on_the_cpu(python, case):
    expected = case.expected(["import", "first-launch", *case.steps])
    assert list(statuses(case.run(python, "cpu")).items()) == expected


def test_gpu_mode_fails_with_no_gpu_and_says_why(python, case):
    results = case.run(python, "gpu")
    assert statuses(results) == {"import": "pass", "first-launch": "fail"}
    assert results["first-launch"]["fault"] == case.fault
    assert re.search(case.reason, results["first-launch"]["detail"])
