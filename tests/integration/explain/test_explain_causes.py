import pytest
from pastes import BAD_FUNCTION, IN_EXTENSION, IN_TORCH, NO_IMAGE, collect_env, nvidia_smi
from verdicts import deciding, verdict

CU117_ON_3060 = collect_env("1.13.1+cu117", "11.7", "NVIDIA GeForce RTX 3060", "535.104.05")
UNSUPPORTED = "with CUDA capability sm_{} is not compatible with the current PyTorch installation."
SUPPORTS = "\nThe current PyTorch install supports CUDA capabilities "
NOT_FOUND = ": cannot open shared object file: No such file or directory"

FAILURES = {
    "gpu-too-new": [
        collect_env("1.12.1", "10.2", "NVIDIA A10", "525.85.12") + IN_TORCH,
        # Rebuilding the extension would not help.
        collect_env("2.2.2+cu121", "12.1", "NVIDIA GeForce RTX 5080", "575.57.08") + IN_EXTENSION,
        "NVIDIA H100 " + UNSUPPORTED.format(90) + SUPPORTS + "sm_37 sm_70 sm_80 sm_86.",
        "tensorflow-gpu 1.14.0 on an A100\nInternalError: Blas GEMM launch failed",
        "torch 2.0.1+cu117 on an L4\nRuntimeError: cuFFT error: CUFFT_INTERNAL_ERROR",
        "显卡是A100，tensorflow-gpu版本：1.15.5",
        "tensorflow 2.19.1 on an RTX 5070",
        "jax 0.4.30 on a B200",
        "jaxlib 0.4.26, RTX 5090\nptxas fatal : Program with .target 'sm_90a' cannot be compiled "
        "to future architecture",
        "pytorch 0.4.1, CUDA Version 10.1, RTX 2070",
        "caffe with CUDA 10.1 on an RTX 3070, and the loss is nan",
        "pytorch on my 5060 Ti\n" + NO_IMAGE,
        # The version's other build is the one that explains the error.
        "torch 2.7.1, cuda 12.8, RTX 5090\n" + IN_TORCH,
    ],
    "gpu-too-old": [
        collect_env("2.9.1+cu128", "12.8", "NVIDIA GeForce GTX 1070", "570.86.10") + IN_TORCH,
        "We changed from the cu126 to the cu128 index, with `torch>=2.8.0,<2.9.0`. GTX 1080 Ti",
        "GeForce GT 710 " + UNSUPPORTED.format(35) + SUPPORTS + "sm_37 sm_50 sm_60.",
        "Found GPU0 Quadro K2000 which is of cuda capability 3.0.\n"
        "PyTorch no longer supports this GPU because it is too old.",
        "nvcc 13.0 and a V100\nnvcc fatal   : Unsupported gpu architecture 'compute_70'",
    ],
    "extension-arch": [
        CU117_ON_3060 + IN_EXTENSION,
        # It surfaces later, in a framework that covers the GPU.
        CU117_ON_3060 + IN_TORCH,
        IN_EXTENSION,
        "vLLM 0.9.1 with torch 2.7.0 on a GTX 1080 Ti",
        "flash_attn==2.6.3 on a Tesla V100",
        "error in deformable_im2col: invalid device function",
        "torch 2.1.2, ops built with TORCH_CUDA_ARCH_LIST=\"8.0;8.6\", T4",
        "torch 2.4.0. I compiled the extension on an H100, and it is run on an L4\n" + NO_IMAGE,
        "detectron2 arch flags  7.0\nPyTorch  1.13.1+cu117 @/x\nGPU 0  A40 (arch=8.6)\n" + NO_IMAGE,
    ],
    "driver-too-old": [
        "torch 2.4.0, A100, driver 470.57.02",
        "torch 2.4.0+cu124, driver 515.65.01",
        "torch 1.7.1\nDriver Version: 435.21\nCUDA Version: 10.1",
        "torch==2.12.0 on a T4, and the driver is `550.163.01`",
        nvidia_smi("440.64", "10.2", "Tesla T4") + "torch 1.13.1\nIs CUDA available: False",
        "UserWarning: The NVIDIA driver on your system is too old (found version 11060).",
        "nvidia-container-cli: requirement error: unsatisfied condition: cuda>=12.6",
        "CUDA driver version is insufficient for CUDA runtime version",
        "Triton Error [CUDA]: device kernel image is invalid",
    ],
    "ptx-too-new": ["the provided PTX was compiled with an unsupported toolchain."],
    "toolkit-too-old": [
        "nvcc fatal   : Unsupported gpu architecture 'compute_89'",
        "cuda 8.0\nnvcc fatal   : Unsupported gpu architecture 'compute_70'",
        "ptxas /tmp/kernel.ptx, line 5; fatal : Unsupported .version 8.3; current version is '7.8'",
    ],
    "cuda-mismatch": [
        "The detected CUDA version (12.3) mismatches the version that was used to compile\n"
        "PyTorch (11.8).",
        collect_env("1.4.0", "10.1", "Tesla P100", "440.33", nvcc="9.2.148")
        + IN_EXTENSION.replace(NO_IMAGE, BAD_FUNCTION),
        "torch 2.3.0+cu121\nImportError: libcudart.so.11.0" + NOT_FOUND,
        "libcusparse.so.12: undefined symbol: __nvJitLinkAddData_12_1, version libnvJitLink.so.12",
    ],
    "missing-library": [
        "Could not load dynamic library 'libnvinfer.so.7'; dlerror: libnvinfer.so.7" + NOT_FOUND
        + "\nCould not load dynamic library 'libcudnn.so.8'; dlerror: libcudnn.so.8" + NOT_FOUND,
        "Could not locate cudnn_ops64_9.dll. Please make sure it is in your library path!",
        "tensorflow 2.8.4, T4, CUDA 10.1",
        "onnxruntime-gpu==1.19.2 with CUDA 12.1 and cuDNN 8.9",
        "tensorflow-gpu 1.12.0, P100\nCUDA/cuDNN version: 9.0 / 6.0",
    ],
    "abi-mismatch": [
        "ImportError: /app/_C.so: undefined symbol: _ZN3c106detail14torchCheckFailEPKc",
        "libstdc++.so.6: version `GLIBCXX_3.4.30' not found",
    ],
    "host-compiler": ["#error -- unsupported GNU version! gcc versions later than 11 are not"],
    "no-gpu-access": [
        'could not select device driver "nvidia" with capabilities: [[gpu]]',
        "Failed to initialize NVML: Driver/library version mismatch",
        "OSError: libcuda.so.1" + NOT_FOUND,
        CU117_ON_3060 + "CUDA driver version is insufficient for CUDA runtime version",
    ],
    "cpu-only-build": [
        "AssertionError: Torch not compiled with CUDA enabled",
        "torch 2.3.1+cpu, RTX 4070",
        "detectron2  0.6\nCUDA compiler  not available\nPyTorch  1.13.1+cu117\nGPU 0  Tesla T4",
        "PyTorch version: 1.9.0\nCUDA used to build PyTorch: None\nIs CUDA available: False",
        "Windows 11, tensorflow 2.15.1, RTX 3080\nNum GPUs Available: 0",
    ],
    "not-compatibility": [
        CU117_ON_3060 + "torch.cuda.OutOfMemoryError: CUDA out of memory. Tried to allocate 2 GiB",
        "RuntimeError: CUDA error: device-side assert triggered\nCUBLAS_STATUS_EXECUTION_FAILED",
        "Could not create cudnn handle: CUDNN_STATUS_INTERNAL_ERROR",
        CU117_ON_3060 + "KeyError: 'labels'",
    ],
}  # fmt: skip


@pytest.mark.parametrize(
    ("cause", "paste"),
    [
        pytest.param(cause, paste, id=f"{cause}-{number}")
        for cause, pastes in FAILURES.items()
        for number, paste in enumerate(pastes)
    ],
)
def test_a_failure_gets_its_cause_and_a_fix(explain, cause, paste):
    outcome = explain(paste)
    assert (outcome.code, verdict(outcome.cell)) == (0, f"fail predicted {cause}")
    assert deciding(outcome.cell)["fix"]


@pytest.mark.parametrize(
    "paste",
    [
        CU117_ON_3060,
        # Minor versions go together, and nvcc has no part in running torch.
        collect_env("2.5.1+cu124", "12.4", "NVIDIA L4", "525.105.17", nvcc="10.1.243"),
        "torch 2.1.2+cu118\n" + nvidia_smi("580.65.06", "13.0", "Tesla P100"),
        "jax 0.4.30, Tesla P100",
        "onnxruntime-gpu==1.19.2 on a T4 with CUDA 12.1 and cuDNN 9.1",
        "tensorflow-gpu 1.12.0, V100\nCUDA/cuDNN version: 9.0",
        "torch 2.0.1, flash-attn 1.0.9, T4",
        "torch 2.4.0, vllm 0.6.1, V100",
        "CuPy Version : 8.6.0\nCUDA Build Version : 10020\nDevice 0 Name : Tesla T4",
        "PyTorch 1.7.1 @/x\nCUDA compiler CUDA 11.0\nGPU 0 GeForce RTX 3070 (arch=8.6)",
        "tensorflow 2.13.1 on a T4\nW TF-TRT Warning: Could not find TensorRT",
        "torch 1.7.1+cu110 on a 3080, ops compiled with -gencode arch=compute_80,code=sm_80",
        "Found GPU0 NVIDIA GB10 which is of cuda capability 12.1. Minimum and Maximum cuda "
        "capability supported by this version of PyTorch is (8.0) - (12.0)",
        "torch 2.3.0, A100\nPlan failed with a cudnnException: CUDNN_STATUS_NOT_SUPPORTED",
    ],
)
def test_a_working_setup_passes_whatever_it_warns_of(explain, paste):
    assert explain(paste).cell["verdict"] == "pass"


@pytest.mark.parametrize(
    "paste",
    [
        "hello",
        NO_IMAGE,
        "torch 2.1.2",
        "pytorch on an RTX 3090",
        "jax on an A100",
        "torch 9.1 on an RTX 3090",
        "tensorflow 1.6.0 on a GTX 1080",  # only its CUDA version is known
        "RuntimeError: CUDA error: CUBLAS_STATUS_EXECUTION_FAILED",
        CU117_ON_3060 + "Segmentation fault (core dumped)",
        CU117_ON_3060 + 'File "/app/ops.py", line 3, in forward',
    ],
)
def test_too_little_is_unknown_with_the_command_that_settles_it(explain, paste):
    cell = explain(paste).cell
    assert verdict(cell) == "unknown predicted no-evidence"
    _, command = deciding(cell)["fix"].split("\n")
    assert command.startswith(("python -", "nvidia-smi", "envmatrix inspect"))


@pytest.mark.parametrize(
    ("paste", "cause"),
    [
        ("xformers 0.0.30, torch 2.7.0+cu128, RTX 5090", "extension-arch"),
        ("torch 2.4.0, T4\nflash-attn 2.6.3\n" + "other 1.2.3\n" * 30, "extension-arch"),
        ("PyTorch 1.3.1, RTX 2080 Ti\nDetectron2 CUDA Compiler 10.0", "cuda-mismatch"),
    ],
)
def test_an_extension_in_doubt_is_a_warning(explain, paste, cause):
    assert verdict(explain(paste).cell) == f"warn predicted {cause}"


def test_an_extension_from_another_minor_toolkit_is_a_warning_until_it_fails(explain):
    paste = "torch 1.6.0+cu101, V100\nMMCV CUDA Compiler: 10.0\n"
    assert verdict(explain(paste).cell) == "warn predicted cuda-mismatch"
    assert verdict(explain(paste + BAD_FUNCTION).cell) == "fail predicted cuda-mismatch"


@pytest.mark.parametrize(
    ("vision", "expected"),
    [
        ("0.16.2+cu121", "pass predicted"),
        ("0.14.1", "warn predicted abi-mismatch"),
        ("0.16.2+cu118", "warn predicted cuda-mismatch"),
    ],
)
def test_torchvision_has_to_go_with_torch(explain, vision, expected):
    assert verdict(explain(f"torch 2.1.2+cu121\ntorchvision {vision}\nT4").cell) == expected


def test_another_patch_stands_in_only_with_a_word(explain):
    assert "2.1.4, CUDA 10.1 stands in" in explain("tensorflow 2.1.1, T4", format="table").out
    assert "stands in" not in explain("tensorflow 2.1.4, T4", format="table").out


def test_a_long_first_start_is_a_warning(explain):
    paste = "TensorFlow was not built with CUDA kernel binaries compatible with compute capability "
    paste += "12.0. CUDA kernels will be jit-compiled from PTX"
    assert verdict(explain(paste).cell) == "warn predicted jit-slow"


def test_the_cause_quotes_its_lines_and_others_follow_it(explain):
    cell = explain(CU117_ON_3060 + "CUDA out of memory\n" + IN_EXTENSION).cell
    first, second = cell["findings"]
    assert first["lines"] == ['File "/app/roi/align.py", line 40, in forward', NO_IMAGE]
    assert (second["cause"], second["severity"]) == ("not-compatibility", "note")


def test_of_several_gpus_only_the_one_that_explains_the_error_is_blamed(explain):
    paste = "torch 1.12.1+cu102\nGPU 0: Tesla V100-PCIE-32GB\nGPU 1: NVIDIA A30\n" + IN_TORCH
    cells = explain(paste).cells
    assert [(cell["target"]["compute_capability"], cell["verdict"]) for cell in cells] == [
        ("8.0", "fail"),
        ("7.0", "pass"),
    ]


def test_the_options_go_before_the_paste(explain):
    assert verdict(explain(CU117_ON_3060, "--gpu", "H100").cell) == "fail predicted gpu-too-new"
    cell = explain(CU117_ON_3060, "--gpu", "T4", "--driver", "418.67").cell
    assert verdict(cell) == "fail predicted driver-too-old"
    assert explain(CU117_ON_3060, "--gpu", "RTX 9999").code == 2


@pytest.mark.parametrize("build", ["2.16.0+cu134", "2.30.0+cu150"])
def test_a_build_that_the_catalog_lacks_gets_no_invented_architectures(explain, build):
    outcome = explain(f"torch {build} on an H100, driver 535.104.05")
    assert verdict(outcome.cell) == "fail predicted driver-too-old"
    assert "sm_20" not in outcome.out
    assert not outcome.cell.get("code")


def test_a_warning_that_quotes_an_error_is_not_taken_for_that_error(explain):
    setup = "tensorflow 2.4.1 on an RTX 3090\n"
    warning = "W asm_compiler.cc:235] We fallback to the NVIDIA driver for compilation. "
    error = "ptxas fatal : Value 'sm_86' is not defined for option 'gpu-name'"
    assert verdict(explain(setup + warning + error).cell) == "pass predicted"
    assert verdict(explain(setup + error).cell) == "warn predicted toolkit-too-old"
