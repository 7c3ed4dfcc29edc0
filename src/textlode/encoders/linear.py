"""A dense layer in 8 bits. ONNX Runtime multiplies the integers, with the best instructions that the processor has."""

import threading
from functools import cache
from typing import Any

import numpy as np

from textlode.core.errors import import_extra
from textlode.encoders.rows import ACTIVATIONS, dequantize, quantize
from textlode.encoders.sources import EXTRA

_CACHE_LINE = 64


def open_session(network: Any) -> Any:
    """A session that runs on the thread that calls it, for a path or the bytes of an ONNX file."""
    runtime = import_extra("onnxruntime", EXTRA)
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return runtime.InferenceSession(network, options, ["CPUExecutionProvider"])


class _Scratch(threading.local):
    """Each thread's buffers. Every layer uses the same ones, which therefore stay in the processor's cache."""

    def __init__(self) -> None:
        self._buffers: dict[str, np.ndarray] = {}

    def __call__(self, name: str, rows: int, columns: int, dtype: type) -> np.ndarray:
        buffer = self._buffers.get(name)
        if buffer is None or len(buffer) < rows * columns:
            memory: np.ndarray = np.empty(rows * columns + _CACHE_LINE, dtype)
            buffer = self._buffers[name] = memory[-memory.ctypes.data % _CACHE_LINE // memory.itemsize :]
        return buffer[: rows * columns].reshape(rows, columns)


scratch = _Scratch()


class Linear:
    """activation(rows · weightᵀ + bias), with a scale for each row and for each output.

    A few inputs of a trained transformer are far larger than the rest, and would leave those only a few of the 256
    codes. So each input is centred and scaled by what it is in the first rows that the layer sees, and the weights
    make up for that (SmoothQuant, Xiao et al. 2023).
    """

    def __init__(self, weight: np.ndarray, bias: np.ndarray, activation: str | None = None) -> None:
        self._unprepared: tuple[np.ndarray, np.ndarray] | None = weight, bias
        self._activation = ACTIVATIONS[activation]

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        """The outputs, which last until this thread next calls a layer."""
        if self._unprepared:
            self._prepare(*self._unprepared, rows)
            self._unprepared = None
        count, width = rows.shape
        codes = scratch("codes", count, width, np.uint8)
        ranges = scratch("ranges", count, 2, np.float32)
        sums = scratch("sums", count, self._columns.shape[1], np.int32)
        quantize(rows, self._centre, self._gain, codes, ranges)
        binding = self._session.io_binding()
        binding.bind_cpu_input("codes", codes)
        binding.bind_output("sums", "cpu", 0, np.int32, sums.shape, sums.ctypes.data)
        self._session.run_with_iobinding(binding)
        dequantize(sums, ranges, self._columns, self._activation)
        return sums.view(np.float32)

    def _prepare(self, weight: np.ndarray, bias: np.ndarray, sample: np.ndarray) -> None:
        if weight.shape != (len(bias), sample.shape[1]):
            raise ValueError("the shapes of its weights do not fit each other")
        self._centre = sample.mean(axis=0)
        spread = np.abs(sample - self._centre).max(axis=0)
        spread = np.maximum(spread, np.median(spread) + 1e-6)
        self._gain = 1 / np.sqrt(spread)
        scaled = weight / self._gain
        scales = np.maximum(np.abs(scaled).max(axis=1), 1e-20) / 127
        codes = np.rint(scaled / scales[:, None]).astype(np.int8)
        biases = bias + np.einsum("oi,i->o", weight, self._centre)
        self._columns = np.array([scales, scales * codes.sum(axis=1), biases], np.float32)
        self._session = _product(codes.T, unsigned=_signed_products_overflow())


@cache
def _signed_products_overflow() -> bool:
    """Whether pairs of products are summed in 16 bits, as on x86 without VNNI. Unsigned ones are slower, but exact."""
    sums = _product(np.full((64, 16), 127, np.int8), False).run(None, {"codes": np.full((8, 64), 255, np.uint8)})[0]
    return bool((sums != 64 * 127 * 255).any())


def _product(weight: np.ndarray, unsigned: bool) -> Any:
    """A session that multiplies rows of codes by a matrix of int8."""
    onnx = import_extra("onnx", EXTRA)
    make, kinds = onnx.helper, onnx.TensorProto
    zero = np.array(128, np.uint8) if unsigned else np.array(0, np.int8)
    graph = make.make_graph(
        [make.make_node("MatMulInteger", ["codes", "weight", "", "zero"], ["sums"])],
        "product",
        [make.make_tensor_value_info("codes", kinds.UINT8, ["rows", weight.shape[0]])],
        [make.make_tensor_value_info("sums", kinds.INT32, ["rows", weight.shape[1]])],
        [
            onnx.numpy_helper.from_array(weight.view(zero.dtype) ^ zero, "weight"),
            onnx.numpy_helper.from_array(zero, "zero"),
        ],
    )
    model = make.make_model(graph, ir_version=8, opset_imports=[make.make_opsetid("", 17)])
    return open_session(model.SerializeToString())
