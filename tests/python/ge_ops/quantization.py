"""Quantisation, and products of quantised matrices."""

import ml_dtypes
import numpy as np

from ge_ops.harness import BFLOAT16, Case, cases, sample, types_of, wide
from ge_ops.normalization import float_types, typed

INT4 = np.dtype(ml_dtypes.int4)
TYPE_NUMBERS = {np.dtype(np.float32): 0, np.dtype(np.float16): 1, BFLOAT16: 27}


def saturated(steps, dtype=np.int8, rounding=np.rint):
    limits = ml_dtypes.iinfo(dtype)
    return np.clip(rounding(steps), limits.min, limits.max).astype(np.int64).astype(dtype)


def codes(*shape, dtype=np.int8, seed=0):
    return saturated(sample(*shape, dtype=np.int8, seed=seed), dtype, np.asarray)


def scales(*shape, dtype=np.float32, seed=0):
    """Powers of two, so that no rounding moves a result across a tie."""
    return (2.0 ** (sample(*shape, dtype=np.int8, seed=seed) % 3 - 3)).astype(dtype)


def packed(scale, offset=0):
    """Float32 scales in 64-bit words."""
    return scale.view(np.uint32).astype(np.uint64) | np.uint64((offset & 0x1FF) << 37 | 1 << 46)


@cases("AscendQuant", "AscendQuantV2")
def ascend_quant(name):
    def case(x, expected, scale, offset, **attributes):
        if name == "AscendQuant":
            return Case([x], expected, attributes | {"scale": scale, "offset": offset})
        return Case([x, *typed(x.dtype, [scale], [offset])], expected, attributes)

    for dtype in float_types(name):
        x = sample(3, 5, dtype=dtype)
        yield case(x, saturated(wide(x) * 50 + 3), 50.0, 3.0)
    x = sample(12)
    for mode, rounding in {"Floor": np.floor, "Ceil": np.ceil, "Trunc": np.trunc}.items():
        expected = saturated(x * 9 - 1, rounding=rounding)
        yield case(x.astype(np.float16), expected, 3.0, -1.0, sqrt_mode=True, round_mode=mode)
    yield case(x, saturated(x * 4, INT4), 4.0, 0.0, dst_type=29)
    yield case(np.float32([np.inf, -np.inf, np.nan]), np.int8([127, -128, 0]), 1.0, 0.0)
    if name == "AscendQuantV2":
        x, scale = sample(3, 5), sample(3)
        yield Case([x, scale], saturated(x * scale[:, None]), {"axis": -2})


@cases("AscendAntiQuant", "AscendAntiQuantV2")
def ascend_antiquant(name):
    for source, (dtype, number) in zip([np.int8, INT4, np.int8], TYPE_NUMBERS.items(), strict=True):
        x, scale, offset = codes(2, 3, dtype=source), scales(3), sample(3)
        if name == "AscendAntiQuant":
            attributes = {"scale": 0.5, "offset": 2.0, "dtype": number, "sqrt_mode": True}
            yield Case([x], ((x.astype(float) + 2) / 4).astype(dtype), attributes)
        else:
            expected = ((x.astype(float) + offset) * scale).astype(dtype)
            yield Case([x, scale, offset], expected, {"dst_type": number})


@cases("AscendDequant")
def ascend_dequant(name):
    x, scale = sample(2, 3, dtype=np.int32) * 1000, np.float32([0.1, -0.3, 7])
    yield Case([x, packed(scale)], (x * scale).astype(np.float32))
    yield Case([x, packed(scale[:1])], (x * scale[0]).astype(np.float16), {"dtype": 1})
    expected = (x * scale).astype(np.float32).reshape(2, 3, 1, 1)
    yield Case([x.reshape(2, 3, 1, 1), packed(scale)], expected, formats={0: "NCHW"})
    for scale in (scales(3, dtype=np.float16), scales(3)):
        expected = np.maximum(x * wide(scale) ** 2, 0).astype(np.float32)
        yield Case([x, scale], expected, {"sqrt_mode": True, "relu_flag": True})


@cases("Quantize")
def quantize(name):
    results = {"qint8": np.int8, "quint8": np.uint8, "qint32": np.int32}
    for dtype, result in zip(float_types(name), [*results, "qint8"], strict=True):
        x, scale, zero = sample(2, 3, 4, dtype=dtype), scales(3) * 2, np.int32([1, 120, -3])
        expected = saturated(np.rint(wide(x) / scale[:, None]) + zero[:, None], results[result])
        yield Case([x, scale, zero], expected, {"dtype": f"torch.{result}"})
    x, scale, zero = sample(2, 3), scales(1, 3), sample(1, 3, dtype=BFLOAT16)
    yield Case([x, scale], saturated(x / scale), {"dtype": "torch.qint8"})
    yield Case([x, scale, zero], saturated(x / scale + wide(zero)), {"dtype": "torch.qint8"})


@cases("QuantUpdateScatter")
def quantize_into(name):
    attributes = {"reduce": "update", "axis": -2, "quant_axis": -1}
    for dtype, indices in zip(types_of(name), ([3, 0], [[2, 1], [0, 3]], [1, 1]), strict=True):
        var = sample(3, 2, 5, 4, dtype=dtype)
        updates, scale, zero = sample(2, 2, 2, 4), scales(4), np.int32([0, 1, 2, 3])
        expected = var.copy()
        for number, index in enumerate(indices):
            batch, start = index if isinstance(index, list) else (number, index)
            expected[batch, :, start : start + 2] = saturated(
                np.rint(updates[number] / scale) + zero, dtype
            )
        yield Case([var, np.int32(indices), updates, scale, zero], expected, attributes)


def dynamic_codes(x, axis=-1, largest=127, symmetric=True):
    """The steps before rounding, the scale and the offset."""
    high, low = x.max(axis, keepdims=True), x.min(axis, keepdims=True)
    scale = np.maximum(high, -low) / largest if symmetric else (high - low) / (2 * largest + 1)
    offset = 0 * scale if symmetric else largest - high / scale
    return np.nan_to_num(x / scale) + offset, scale.squeeze(axis), offset.squeeze(axis)


def untied(*shape, dtype=np.float32):
    """Values whose ratios do not land between two codes."""
    return np.random.default_rng(shape).normal(size=shape).astype(np.float16).astype(dtype)


@cases("DynamicQuant", "DynamicQuantV2")
def dynamic_quant(name):
    is_v2 = name.endswith("V2")

    def case(inputs, smoothed, dtype=np.int8, fit=None, **attributes):
        symmetric = attributes.get("is_symmetrical", not is_v2)
        steps, *parameters = dynamic_codes(wide(smoothed), symmetric=symmetric, **fit or {})
        y = steps.astype(dtype) if "float8" in np.dtype(dtype).name else saturated(steps, dtype)
        parameters = typed(np.float32, *map(np.atleast_1d, parameters))
        return Case(inputs, [y, *parameters[: 1 + is_v2]], attributes, magnitude=10 * is_v2)

    for dtype in float_types(name):
        yield case([untied(3, 6, dtype=dtype)], untied(3, 6, dtype=dtype))
    x, smooth = untied(2, 2, 6), scales(3, 6)
    yield case([x, smooth[0]], x * smooth[0], INT4, {"largest": 7}, dst_type=29)
    yield case([x, smooth, np.int32([1, 1, 4])], x * smooth[[[0, 2], [2, 2]]])
    if is_v2:
        yield case([x], x, fit={"axis": -2}, quant_mode="perchannel")
        yield case(
            [x],
            x,
            fit={"axis": None, "largest": 100},
            quant_mode="pertensor",
            is_symmetrical=True,
            dst_type_max=100.0,
        )
        yield Case([np.float32([[2, 2]])], [np.int8([[127, 127]]), *typed(np.float32, [1], [125])])
    else:
        x = x.copy()
        x[0, 1] = 0
        yield case([x], x)
        yield case([x], x, ml_dtypes.float8_e4m3fn, {"largest": 448}, dst_type=36)
        yield case([x], x, ml_dtypes.float8_e5m2, {"largest": 57344}, dst_type=35)


@cases("Dequantize")
def dequantize(name):
    bounds = typed(np.float32, -1.3, 6)
    for dtype in types_of(name):
        limits = np.iinfo(dtype)
        x = np.array([limits.min, 0, 1, 77, limits.max], dtype)
        low, high = map(float, bounds)
        step = (high - low) / (limits.max - limits.min)
        modes = {"MIN_COMBINED": np.interp(x, [limits.min, limits.max], [low, high])}
        if dtype.itemsize == 1:
            modes["MIN_FIRST"] = modes["MIN_COMBINED"] - low + round(low / step) * step
            modes["SCALED"] = x * (high / limits.max)
        for mode, expected in modes.items():
            yield Case([x, *bounds], expected.astype(np.float32), {"mode": mode}, magnitude=1)
    expected = np.float32([-4, 2])
    yield Case([np.int8([-128, 64]), *typed(np.float32, -4, 1)], expected, {"mode": "SCALED"})


@cases("FakeQuantWithMinMaxVars")
def fake_quantize(name):
    x = np.float32([-9, -0.26, -0.24, 0, 0.1, 0.3, 1.4, 63.6, 70])
    for low, high, attributes, least, most in [
        (-0.1, 63.65, {}, 0, 63.75),
        (-0.2, 63.55, {}, -0.25, 63.5),
        (0.5, 2, {"num_bits": 3, "narrow_range": True}, 0, 1.5),
        (0, 0, {}, 0, 0),
    ]:
        expected = np.rint(np.clip(x, least, most) * 4) / 4
        yield Case([x, *typed(np.float32, low, [high])], expected, attributes, magnitude=1)


@cases("QuantBatchMatmulV3")
def integer_product(name):
    x1, x2, scale, bias = codes(2, 3, 5), codes(5, 4), scales(4), codes(4, dtype=np.int32)
    sums = x1.astype(int) @ x2
    for dtype, number in TYPE_NUMBERS.items():
        yield Case(
            [x1, x2, scale, None, bias], ((sums + bias) * scale).astype(dtype), {"dtype": number}
        )
    yield Case([x1, x2, packed(scale, -5)], saturated(sums * scale - 5), {"dtype": 2})
    offset = sample(4)
    yield Case([x1, x2, scale[:1], offset], saturated(sums * scale[0] + offset), {"dtype": 2})
    inputs = [x1.swapaxes(1, 2), x2.T, scale.astype(BFLOAT16), None, offset, scales(3)]
    expected = (sums * scale * scales(3)[:, None] + offset).astype(BFLOAT16)
    yield Case(inputs, expected, {"dtype": 27, "transpose_x1": True, "transpose_x2": True})


@cases("WeightQuantBatchMatmulV2")
def weight_only_product(name):
    weight, scale, offset, bias = codes(5, 4), scales(1, 4), sample(1, 4), sample(4)
    for dtype in float_types(name):
        x = sample(3, 5, dtype=dtype)
        expected = (wide(x) @ ((weight + offset) * scale) + bias).astype(dtype)
        yield Case([x, weight, *typed(dtype, scale, offset), None, None, bias], expected)
    x, absent = sample(3, 5), np.zeros(0, np.float16)
    expected = saturated(x @ (weight * scale[0, 0]) * scale + offset)
    yield Case([x, weight, scale[0, :1], None, scale, offset], expected)
    weight, scale = codes(5, 4, dtype=INT4), scales(2, 4)
    expected = x @ (weight.astype(np.float32) * scale[[0, 0, 0, 0, 1]])
    attributes = {"transpose_x": True, "transpose_weight": True, "antiquant_group_size": 4}
    yield Case(
        [*typed(np.float16, x.T), weight.T, *typed(np.float16, scale.T), absent, absent],
        expected.astype(np.float16),
        attributes,
    )
