"""Checks PyTorch, from 0.3 on, and torchvision's operators. Nothing here needs numpy."""

import ctypes
import functools
import glob
import importlib.util
import os
import re
import shutil
import sysconfig
import tempfile
from typing import Any, Callable

import steps
import workloads
from steps import Failure, Skip, Step

# The executor profiles a function's first calls, and nvFuser waits for one more.
FUSER_RUNS = 6
TRITON_MIN_CAPABILITY = (7, 0)


def load(on_gpu: bool) -> str:
    # nvFuser (1.12 to 2.0) otherwise answers a failed compile by running the function unfused.
    os.environ["PYTORCH_NVFUSER_DISABLE"] = "fallback"
    # One kernel does not need a pool of a process per core.
    os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
    # Puts the loader's error, which torchvision otherwise hides, in the log.
    os.environ["TORCHVISION_WARN_WHEN_EXTENSION_LOADING_FAILS"] = "1"
    import torch

    detail = steps.describe_build("torch", torch.__version__, torch.version.cuda)
    if not importlib.util.find_spec("torchvision"):
        return detail
    try:
        import torchvision
    except Exception as error:
        raise Failure(f"{steps.describe(error)}\n({detail})", subject="torchvision") from error
    return f"{detail}; torchvision {getattr(torchvision, '__version__', steps.UNKNOWN_VERSION)}"


def tensor(values: Any, on_gpu: bool, requires_grad: bool = False) -> Any:
    import torch

    data = torch.FloatTensor(values)
    # 0.3 needs the wrapper, and later versions accept it.
    return torch.autograd.Variable(data.cuda() if on_gpu else data, requires_grad=requires_grad)


def values_of(result: Any, on_gpu: bool) -> Any:
    import torch

    if on_gpu:
        torch.cuda.synchronize()
        if not result.is_cuda:
            raise Failure("the result was computed on the CPU", steps.NO_GPU)
    return result.data.cpu().tolist()


def on_lists(function: Callable[..., Any], on_gpu: bool) -> workloads.Compute:
    """Adapts a function of tensors to nested lists. Other arguments pass through."""

    def compute(*arguments: Any) -> Any:
        converted = [tensor(a, on_gpu) if isinstance(a, list) else a for a in arguments]
        return values_of(function(*converted), on_gpu)

    return compute


def require_gpu() -> None:
    import torch

    if not torch.version.cuda:
        raise Failure(f"torch {torch.__version__} was built without CUDA", steps.CPU_ONLY_BUILD)
    if torch.cuda.is_available():
        return
    summary = "torch.cuda.is_available() is False"
    try:
        torch.cuda.current_device()  # Initialises CUDA, which raises the reason, in every version.
    except Exception as error:
        raise Failure(f"{summary}: {steps.describe(error)}", steps.NO_GPU) from error
    raise Failure(summary, steps.NO_GPU)


def first_launch(on_gpu: bool) -> str:
    if on_gpu:
        require_gpu()
    return workloads.check_add(on_lists(lambda x, y: x + y, on_gpu))


def matmul(on_gpu: bool) -> str:
    return workloads.check_matmul(on_lists(lambda a, b: a.mm(b), on_gpu))


def matmul_fp16(on_gpu: bool) -> str:
    return workloads.check_matmul(on_lists(lambda a, b: a.half().mm(b.half()).float(), on_gpu))


def convolution(on_gpu: bool) -> str:
    from torch.nn.functional import conv2d

    return workloads.check_convolution(on_lists(conv2d, on_gpu))


def backward(on_gpu: bool) -> str:
    from torch.nn.functional import conv2d

    def gradients(image: Any, filters: Any, upstream: Any) -> Any:
        leaves = [tensor(values, on_gpu, requires_grad=True) for values in (image, filters)]
        conv2d(*leaves).backward(tensor(upstream, on_gpu))
        return [values_of(leaf.grad, on_gpu) for leaf in leaves]

    return workloads.check_backward(gradients)


def torchscript(on_gpu: bool) -> str:
    import torch

    if torch.__version__.startswith("0.") or not hasattr(torch.jit, "trace"):
        raise Skip(f"torch {torch.__version__} has no TorchScript")
    if not on_gpu:
        torch._C._jit_override_can_fuse_on_cpu(True)
        if hasattr(torch._C, "_jit_set_te_must_use_llvm_cpu"):
            torch._C._jit_set_te_must_use_llvm_cpu(False)  # Some wheels are built without LLVM.
    example = tuple(tensor(workloads.integers([workloads.POINTWISE_SIZE]), on_gpu) for _ in "xy")
    traced = torch.jit.trace(workloads.pointwise, example, check_trace=False)
    if traced is workloads.pointwise:
        raise Skip("TorchScript is turned off by PYTORCH_JIT")
    detail = workloads.check_pointwise(on_lists(traced, on_gpu), FUSER_RUNS)
    fused = re.search(r"prim::(\w*FusionGroup|TensorExpr\w*Group)", str(traced.graph_for(*example)))
    if not fused:
        raise Skip("TorchScript ran the function, but this build did not fuse it")
    return f"{detail}, as a {fused.group(1)}"


def nvrtc(on_gpu: bool) -> str:
    """Whether NVRTC finds its builtins depends on how torch loaded it, so it is asked in here."""
    paths = [path for path in steps.loaded_libraries() if re.search(r"/libnvrtc\.so[.\d]*$", path)]
    if not paths:
        raise Skip("torch has not loaded NVRTC")
    source = b"__global__ void nothing() {}"
    library, program, size = ctypes.CDLL(paths[0]), ctypes.c_void_p(), ctypes.c_size_t()
    library.nvrtcCreateProgram(ctypes.byref(program), source, None, 0, None, None)
    if library.nvrtcCompileProgram(program, 0, None) == 0:
        return "its NVRTC compiles"
    library.nvrtcGetProgramLogSize(program, ctypes.byref(size))
    log = ctypes.create_string_buffer(size.value + 1)
    library.nvrtcGetProgramLog(program, log)
    raise Failure("nvrtcCompileProgram: " + log.value.decode(errors="replace"))


def require_compile_tools(on_gpu: bool) -> None:
    """Skips where torch.compile lacks something that says nothing of the environment's fit."""
    import torch

    if not hasattr(torch, "compile"):
        raise Skip(f"torch {torch.__version__} has no torch.compile")
    if on_gpu and not importlib.util.find_spec("triton"):
        raise Skip("triton is not installed")
    if on_gpu and torch.cuda.get_device_capability() < TRITON_MIN_CAPABILITY:
        raise Skip("triton needs compute capability {}.{} or more".format(*TRITON_MIN_CAPABILITY))
    # Triton builds its launcher as a C extension; for the CPU, the kernel itself is C++.
    variable, defaults = ("CC", ["gcc", "clang"]) if on_gpu else ("CXX", ["g++"])
    compilers = os.environ.get(variable, "").split()[:1] or defaults
    if not any(shutil.which(compiler) for compiler in compilers):
        raise Skip(f"no C compiler: looked for {' and '.join(compilers)}")
    if not os.path.exists(os.path.join(sysconfig.get_paths("posix_prefix")["include"], "Python.h")):
        raise Skip("Python's C headers are not installed")


def torch_compile(on_gpu: bool) -> str:
    import torch

    require_compile_tools(on_gpu)
    # An empty cache forces a real compile, and the home folder may be read-only.
    with tempfile.TemporaryDirectory() as cache:
        os.environ.update(TORCHINDUCTOR_CACHE_DIR=cache, TRITON_CACHE_DIR=cache)
        try:
            compiled = torch.compile(workloads.pointwise)
        except RuntimeError as error:
            if re.search(r"Python.*not (yet )?supported|not supported on Python", str(error)):
                raise Skip(str(error)) from error
            raise
        torch._dynamo.config.suppress_errors = False
        detail = workloads.check_pointwise(on_lists(compiled, on_gpu), runs=2)
    if not torch._dynamo.utils.counters["stats"]["unique_graphs"]:
        raise Skip("torch.compile is turned off: the function ran eagerly")
    return detail


def torchvision_ops() -> Any:
    import torch

    if not importlib.util.find_spec("torchvision"):
        raise Skip("torchvision is not installed")
    import torchvision

    libraries = glob.glob(os.path.join(glob.escape(torchvision.__path__[0]), "_C*.so"))
    if not libraries:
        raise Skip("this torchvision has no compiled operators")
    has_ops = getattr(getattr(torchvision, "extension", None), "_has_ops", None)
    if has_ops and not has_ops():
        # torchvision hid the loader's error, and would stand in for RoIAlign with Python code.
        torch.ops.load_library(libraries[0])
    return torchvision.ops


def vision_operator(name: str, check: Callable[[workloads.Compute], str], on_gpu: bool) -> str:
    operator = getattr(torchvision_ops(), name)
    try:
        return check(on_lists(operator, on_gpu))
    except RuntimeError as error:
        if re.search(r"Not compiled with GPU support|from the 'CUDA\w*' backend", str(error)):
            raise Failure(steps.describe(error), steps.CPU_ONLY_BUILD) from error
        raise


nms = functools.partial(vision_operator, "nms", workloads.check_nms)
roi_align = functools.partial(vision_operator, "roi_align", workloads.check_roi_align)

STEPS = [
    Step(steps.FIRST_LAUNCH, first_launch),
    Step("matmul", matmul),
    Step("matmul-fp16", matmul_fp16, gpu_only=True),
    Step("convolution", convolution),
    Step("backward", backward),
    Step("torchscript", torchscript),
    Step("nvrtc", nvrtc, needs_no_device=True),
    Step("compile", torch_compile),
    Step("nms", nms, subject="torchvision"),
    Step("roi-align", roi_align, subject="torchvision"),
]

if __name__ == "__main__":
    steps.main(load, STEPS)
