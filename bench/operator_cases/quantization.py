"""Conversions to and from int8, and products in it."""

from typing import Any

import numpy as np

from operator_cases.case import (
    Case,
    Cases,
    Size,
    both,
    integers,
    normal,
    scalar,
    torch,
    uniform,
    with_library,
)
from workloads.workload import Array

# A number half way between two codes may round either way.
_ONE_CODE = 0.01


def _codes(*shape: int, seed: int = 0) -> Array:
    return (integers(*shape, below=255, seed=seed) - 127).astype(np.int8)


def _to_int8(lib: Any, x: Any) -> Any:
    return lib.asarray(x.round().clip(-128, 127), dtype=lib.int8)


def _to_float(lib: Any, x: Any) -> Any:
    return lib.asarray(x, dtype=lib.float32)


def _by_row(lib: Any, x: Any) -> Any:
    scale = lib.amax(abs(x), 1) / 127
    return _to_int8(lib, x / scale[:, None]), scale


def _conversions(size: Size) -> Cases:
    rows, columns = size.matrix
    x, codes = normal(rows, columns), _codes(rows, columns)
    scales = 20 * uniform(columns)
    yield Case(
        "AscendQuant",
        [x],
        *with_library(lambda lib, x: _to_int8(lib, x * 30 + 1)),
        tolerance=_ONE_CODE,
        scale=30.0,
        offset=1.0,
    )
    yield Case(
        "AscendQuantV2",
        [x, scales],
        *with_library(lambda lib, x, scales: _to_int8(lib, x * scales)),
        tolerance=_ONE_CODE,
    )
    yield Case(
        "Quantize",
        [x, 1 / scales],
        *with_library(lambda lib, x, scales: _to_int8(lib, x / scales)),
        tolerance=_ONE_CODE,
        dtype="torch.qint8",
    )
    halves = x.astype(np.float16)
    for name in ("DynamicQuant", "DynamicQuantV2"):
        symmetry: dict[str, Any] = {"is_symmetrical": True} if name.endswith("V2") else {}
        yield Case(
            name,
            [halves],
            *with_library(lambda lib, x: _by_row(lib, _to_float(lib, x))),
            tolerance=_ONE_CODE,
            **symmetry,
        )
    yield Case(
        "AscendAntiQuant",
        [codes],
        *with_library(lambda lib, x: (_to_float(lib, x) + 1) * 0.5),
        scale=0.5,
        offset=1.0,
    )
    yield Case(
        "AscendAntiQuantV2",
        [codes, scales],
        *with_library(lambda lib, x, scales: lib.asarray(x * scales, dtype=lib.float16)),
        tolerance=1e-3,
    )
    yield Case(
        "AscendDequant",
        [codes.astype(np.int32), scales.astype(np.float16)],
        *with_library(lambda lib, x, scales: _to_float(lib, x) * _to_float(lib, scales)),
    )
    yield Case(
        "Dequantize",
        [codes.view(np.uint8), scalar(-1), scalar(1)],
        *with_library(lambda lib, x: _to_float(lib, x) * (2 / 255) - 1),
    )
    yield Case(
        "FakeQuantWithMinMaxVars",
        [x, scalar(-4), scalar(127 / 32)],
        lambda x: (x * 32).round().clip(-128, 127) / 32,
        lambda x: torch.fake_quantize_per_tensor_affine(x, 1 / 32, 128, 0, 255),
        tolerance=_ONE_CODE,
    )

    batch, heads, length, width = size.pick((4, 2, 8, 16), (4, 8, 256, 128))

    def write(lib: Any, cache: Any, steps: Any, new: Any, scales: Any) -> Any:
        cache = lib.asarray(cache, copy=True)
        cache[lib.arange(batch), :, steps] = _to_int8(lib, new[:, :, 0] / scales)
        return cache

    cache, new = _codes(batch, heads, length, width), normal(batch, heads, 1, width)
    inputs = [cache, integers(batch, below=length), new, uniform(width) / 30]
    yield Case(
        "QuantUpdateScatter",
        inputs,
        *with_library(write),
        tolerance=_ONE_CODE,
        reduce="update",
        axis=-2,
        quant_axis=-1,
    )


def _products(size: Size) -> Cases:
    m, k, n = size.pick((32, 32, 32), (384, 768, 768))
    weights, scales = _codes(k, n, seed=1), uniform(n) / 1000
    yield Case(
        "QuantBatchMatmulV3",
        [_codes(m, k), weights, scales],
        None,
        lambda x, w, scales: (torch._int_mm(x, w) * scales).half(),
        tolerance=1e-3,
        dtype=1,
    )
    yield Case(
        "WeightQuantBatchMatmulV2",
        [normal(m, k), weights, scales],
        *both(lambda x, w, scales: x @ (w * scales)),
    )


def cases(size: Size) -> Cases:
    yield from _conversions(size)
    yield from _products(size)
