"""The quantised operators of the default domain, on unknown sizes."""

import ml_dtypes
import numpy as np
import pytest
from onnx_support import assert_same
from single_node import Constant, Node, code_of, normal

import ge

INTEGERS = ["int8", "uint8", "int16", "uint16", "int4", "uint4", "int2", "uint2"]
FLOATS = ["float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz", "float4_e2m1fn"]
BYTE_PAIRS = [("uint8", "uint8"), ("uint8", "int8"), ("int8", "int8"), ("int8", "uint8")]

# For x of shape [3, 7, 5]: the shape of the scale, and the attributes.
GRANULARITIES = [
    ((), {}),
    ((1,), {}),
    ((7,), {}),
    ((5,), {"axis": -1}),
    ((3, 3, 5), {"block_size": 3}),
    ((1, 7, 5), {"block_size": 4, "axis": 0}),
]


@pytest.fixture
def random():
    return np.random.default_rng(0)


def codes(random, dtype, *shape):
    limits = ml_dtypes.iinfo(dtype)
    return np.asarray(random.integers(limits.min, limits.max, shape, endpoint=True)).astype(dtype)


def scales(random, *shape):
    return np.asarray(random.uniform(0.01, 0.1, shape), np.float32)


@pytest.mark.parametrize(("shape", "attributes"), GRANULARITIES)
@pytest.mark.parametrize("dtype", INTEGERS + FLOATS)
def test_there_and_back(random, dtype, shape, attributes):
    x = normal(random, 3, 7, 5) * 10 ** random.uniform(-2, 4, (3, 7, 5)).astype(np.float32)
    scale = scales(random, *shape)
    zero = codes(random, dtype, *shape) if dtype in INTEGERS else np.zeros(shape, dtype)
    there = Node("QuantizeLinear", [x, scale, zero], opset=25, **attributes)
    there.check_with_reference()
    back = Node("DequantizeLinear", [there.run()[0], scale, zero], opset=25, **attributes)
    back.check_with_reference()


@pytest.mark.parametrize("opset", [10, 13, 19, 21])
def test_ties_and_infinities(opset):
    x = np.float32([1, 3, 5, -5, 1e30, -1e30, np.inf, -np.inf])
    for zero in [np.int8(1), np.uint8(7), None]:
        Node("QuantizeLinear", [x, np.float32(2), zero], opset=opset).check_with_onnxruntime()


@pytest.mark.parametrize("precision", [0, code_of("float16"), code_of("float32")])
def test_precision_of_the_division(random, precision):
    x = normal(random, 500, dtype=np.float16) * 900
    attributes = {"opset": 23, "precision": precision, "output_dtype": code_of("int16")}
    Node("QuantizeLinear", [x, np.float16(0.3)], **attributes).check_with_reference()


def test_float8_without_saturation():
    inputs = [np.float32([1e6, -1e6, 3]), np.float32(2), np.zeros((), "float8_e5m2")]
    y = Node("QuantizeLinear", inputs, saturate=0).run()[0]
    assert_same([y.astype(np.float32)], [np.float32([np.inf, -np.inf, 1.5])])


def test_scales_that_are_powers_of_two(random):
    x = normal(random, 2, 8).astype("float4_e2m1fn")
    scale = np.float32([[0.25, 8], [1, 2**-20]]).astype("float8_e8m0fnu")
    attributes = {"opset": 24, "block_size": 4}
    y = Node("DequantizeLinear", [x, scale], output_dtype=1, **attributes).run()
    assert_same(y, [x.astype(np.float32) * scale.astype(np.float32).repeat(4, 1)])
    again = Node("QuantizeLinear", [y[0], scale], output_dtype=code_of(x.dtype), **attributes).run()
    assert_same(again, [x])


def test_int32_bias_for_each_channel(random):
    inputs = [codes(random, "int32", 6), scales(random, 6)]
    Node("DequantizeLinear", inputs, axis=0).check_with_onnxruntime()


@pytest.mark.parametrize("shape", [(3, 50), (1,), ()])
@pytest.mark.parametrize(("gain", "shift"), [(1, 0), (1, 9), (1, -9), (0, 0)])
def test_dynamic_quantization(random, shape, gain, shift):
    x = np.asarray(normal(random, *shape) * gain + shift)
    Node("DynamicQuantizeLinear", [x], 3).check_with_onnxruntime()


@pytest.mark.parametrize(("left", "right"), BYTE_PAIRS)
@pytest.mark.parametrize(
    ("a_shape", "b_shape"), [((), ()), ((4,), (5,)), ((2, 4, 1), (1, 5)), ((), (2, 1, 5))]
)
def test_integer_matmul(random, left, right, a_shape, b_shape):
    a, b = codes(random, left, 2, 4, 300), codes(random, right, 2, 300, 5)
    a_zero, b_zero = codes(random, left, *a_shape), codes(random, right, *b_shape)
    rows = a_zero[:, None] if a_zero.ndim == 1 else a_zero
    expected = (a.astype(np.int32) - rows) @ (b.astype(np.int32) - b_zero)
    assert_same(Node("MatMulInteger", [a, b, a_zero, b_zero]).run(), [expected])


@pytest.mark.parametrize("columns", [(), (5,)])
@pytest.mark.parametrize("a_shape", [(2, 4, 9), (9,)])
@pytest.mark.parametrize("dtype", ["uint8", "int8"])
def test_quantized_matmul(random, dtype, a_shape, columns):
    a = [codes(random, dtype, *a_shape), scales(random), codes(random, dtype)]
    b = [codes(random, dtype, 9, 5), scales(random, *columns), codes(random, dtype, *columns)]
    Node("QLinearMatMul", [*a, *b, np.float32(1.7), codes(random, dtype)]).check_with_reference()


def test_float8_matmul(random):
    a, b = (random.integers(-4, 5, (3, 3)).astype(np.float32) for _ in range(2))
    dtype = "float8_e4m3fn"
    half, zero = np.float32(0.5), np.zeros((), dtype)
    inputs = [a.astype(dtype), half, zero, b.astype(dtype), half, zero, half, zero]
    assert_same(Node("QLinearMatMul", inputs).run(), [(a @ b / 2).astype(dtype)])


WINDOWS = [
    ((9,), {"pads": [2, 1]}),
    ((6, 7), {"pads": [1, 0, 2, 1], "strides": [2, 1], "dilations": [1, 2]}),
    ((6, 7), {"auto_pad": "SAME_UPPER", "group": 2}),
    ((4, 3, 5), {"group": 4}),
]


@pytest.mark.parametrize(("sizes", "attributes"), WINDOWS)
@pytest.mark.parametrize("channels", [(), (8,)])
def test_convolutions(random, sizes, attributes, channels):
    x, x_zero = codes(random, "uint8", 2, 4, *sizes), np.uint8(131)
    w = Constant(codes(random, "uint8", 8, 4 // attributes.get("group", 1), *[3] * len(sizes)))
    w_zero = np.full(channels, 120, np.uint8)
    Node("ConvInteger", [x, w, x_zero, np.uint8(120)], **attributes).check_with_onnxruntime()
    inputs = [x, scales(random), x_zero, w, scales(random, *channels), w_zero]
    inputs += [np.float32(1.3), np.uint8(101), codes(random, "int16", 8).astype(np.int32)]
    Node("QLinearConv", inputs, **attributes).check_with_onnxruntime()


def test_convolution_with_a_zero_point_for_each_channel(random):
    x, w = codes(random, "int8", 1, 2, 5, 5), codes(random, "int8", 3, 2, 2, 2)
    Node("ConvInteger", [x, w, np.int8(-3), codes(random, "int8", 3)]).check_with_reference()


@pytest.mark.parametrize("word", ["uint8", "uint32"])
@pytest.mark.parametrize(
    "packing",
    [{"bits": bits} for bits in range(1, 9)]
    + [{"radix": r, "group_size": g} for r, g in [(3, 5), (5, 3), (4, 2), (3, 39), (256, 7)]],
)
def test_packing(random, packing, word):
    radix = packing.get("radix") or 2 ** packing["bits"]
    for shape, axis in [((2, 101), -1), ((13, 3), 0), ((2, 0), 1)]:
        x = random.integers(0, radix, shape).astype(np.uint8)
        pack = Node("Pack", [x], opset=29, axis=axis, output_type=code_of(word), **packing)
        pack.check_with_reference()
        inputs = [pack.run()[0], np.int64(shape[axis])]
        assert_same(Node("Unpack", inputs, opset=29, axis=axis, **packing).run(), [x])


GGUF_BYTES = {"q4_0": 18, "q4_1": 20, "q5_0": 22, "q5_1": 24, "q8_0": 34, "q8_1": 36}
GGUF_BYTES |= {"iq4_nl": 18, "mxfp4": 17}
GGUF_BYTES |= {"q2_k": 84, "q3_k": 110, "q4_k": 144, "q5_k": 176, "q6_k": 210, "q8_k": 292}


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # Random scales overflow.
@pytest.mark.parametrize(("name", "size"), GGUF_BYTES.items())
def test_gguf_blocks(random, name, size):
    blocks = codes(random, "uint8", 256, size)
    blocks[:, 0] = np.arange(256)
    attributes = {"format": f"gguf:{name}", "shape": [32, 2048 if name.endswith("_k") else 256]}
    Node("DequantizePacked", [blocks.ravel()], opset=29, **attributes).check_with_reference()


X = np.zeros((2, 6), np.float32)
BYTES = np.zeros((2, 6), np.uint8)


@pytest.mark.parametrize(
    ("op_type", "inputs", "attributes", "message"),
    [
        ("QuantizeLinear", [X, X[0, :4]], {}, "y_scale"),
        ("QuantizeLinear", [X, X[:, :2]], {"block_size": 2}, "blocks of 2"),
        ("QuantizeLinear", [X, X[:, :2]], {"block_size": -2}, "block size"),
        ("QuantizeLinear", [X, X[0], BYTES[0]], {"output_dtype": 3}, "output_dtype is i8"),
        ("DequantizeLinear", [BYTES, X[0], np.int8(0)], {}, "zero point"),
        ("MatMulInteger", [BYTES, BYTES.T, BYTES[0]], {}, "a_zero_point"),
        ("Pack", [BYTES], {"bits": 9}, "bits is 9"),
        ("Pack", [BYTES], {"radix": 3, "group_size": 2**62}, "cannot be packed"),
        ("Unpack", [BYTES, np.int64(20)], {"bits": 4}, "packed codes"),
        ("DequantizePacked", [BYTES[0]], {"format": "gguf:iq1_s", "shape": [256]}, "gguf:iq1_s"),
        ("DequantizePacked", [BYTES[0]], {"format": "gguf:q4_0", "shape": [32]}, "18 bytes"),
    ],
)
def test_mistakes_are_named(op_type, inputs, attributes, message):
    with pytest.raises(ge.Error, match=f'(?s)node "subject".*{message}'):
        Node(op_type, inputs, opset=29, **attributes).run()
