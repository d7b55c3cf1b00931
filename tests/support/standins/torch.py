"""Stands in for PyTorch, whose own CUDA runtime cannot start on the stand-in driver.

Every operation launches a kernel of lib/libtorch_cuda.so and then asks for the runtime's last
error, as the real one does. The values are worked out in plain Python. For Python 3.6.
"""

# ruff: noqa: B905

import ctypes
import functools
import itertools
import operator
import os
import sys
from types import SimpleNamespace

from . import version

__version__ = version.__version__

_FOLDER = os.path.join(os.path.dirname(__file__), "lib")
_kernels = ctypes.CDLL(os.path.join(_FOLDER, "libtorch_cuda.so"))
_kernels.launch.restype = ctypes.c_char_p
_preloaded = [ctypes.CDLL(os.path.join(_FOLDER, name)) for name in version.preloads]


def _launched(values):
    error = _kernels.launch()
    if error:
        raise RuntimeError("CUDA error: " + error.decode())
    return FloatTensor(values)


class FloatTensor:
    is_cuda = True

    def __init__(self, values):
        self.values = values
        self.data = self

    def _same(self):
        return self

    cuda = cpu = half = float = _same

    def tolist(self):
        return self.values

    def __add__(self, other):
        return _launched(list(map(operator.add, self.values, other.values)))

    def mm(self, other):
        # The probe's matrices repeat a few rows and columns.
        columns = list(zip(*other.values))
        dot = functools.lru_cache(None)(lambda a, b: sum(map(operator.mul, a, b)))
        row_of = functools.lru_cache(None)(lambda row: [dot(row, column) for column in columns])
        return _launched([row_of(tuple(row)) for row in self.values])


def _zeros(shape):
    return [_zeros(shape[1:]) for _ in range(shape[0])] if shape else 0


def _shape(values):
    return [len(values), *_shape(values[0])] if isinstance(values, list) else []


def _conv2d(image, filters):
    x, w = image.values, filters.values
    (batch, _, side, _), (outputs, channels, window, _) = _shape(x), _shape(w)
    shape = [batch, outputs, side - window + 1, side - window + 1]
    terms = list(itertools.product(*map(range, [*shape, channels, window, window])))
    y = _zeros(shape)
    for n, o, row, column, c, i, j in terms:
        y[n][o][row][column] += x[n][c][row + i][column + j] * w[o][c][i][j]

    def backward(upstream):
        dx, dw, dy = _zeros(_shape(x)), _zeros(_shape(w)), upstream.values
        for n, o, row, column, c, i, j in terms:
            dx[n][c][row + i][column + j] += dy[n][o][row][column] * w[o][c][i][j]
            dw[o][c][i][j] += dy[n][o][row][column] * x[n][c][row + i][column + j]
        image.grad, filters.grad = _launched(dx), _launched(dw)

    result = _launched(y)
    result.backward = backward
    return result


def _compile_with_nvrtc():
    nvrtc = ctypes.CDLL(os.path.join(_FOLDER, version.nvrtc))
    program, log = ctypes.c_void_p(), ctypes.create_string_buffer(4096)
    source = b"__global__ void fused() {}"
    nvrtc.nvrtcCreateProgram(ctypes.byref(program), source, None, 0, None, None)
    if nvrtc.nvrtcCompileProgram(program, 0, None):
        nvrtc.nvrtcGetProgramLog(program, log)
        raise RuntimeError(log.value.decode())


def _trace(function, example, check_trace):
    def traced(x, y):
        return _launched(list(map(function, x.values, y.values)))

    if version.nvrtc:
        _compile_with_nvrtc()
    traced.graph_for = lambda *inputs: "prim::FusionGroup" if version.nvrtc else "aten::mul"
    return traced


autograd = SimpleNamespace(Variable=lambda data, requires_grad: data)
cuda = SimpleNamespace(
    is_available=lambda: _kernels.has_gpu() == 1,
    current_device=lambda: _launched([]),
    synchronize=lambda: None,
)
jit = SimpleNamespace(trace=_trace)
sys.modules["torch.nn.functional"] = SimpleNamespace(conv2d=_conv2d)
