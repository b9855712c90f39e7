"""The fused layers and quantised weights of com.microsoft, against ONNX Runtime."""

import itertools

import numpy as np
import pytest
from onnx_support import assert_same
from single_node import MICROSOFT, Constant, Node, normal

import ge

TOLERANCES = {np.float32: 1e-5, np.float16: 4e-3}


@pytest.fixture
def random():
    return np.random.default_rng(0)


def node(op_type, inputs, outputs=1, **attributes):
    return Node(op_type, inputs, outputs, MICROSOFT, **attributes)


def random_bytes(random, *shape):
    return random.integers(0, 256, shape, np.uint8)


@pytest.mark.parametrize(
    ("op_type", "has_bias", "attributes"),
    [
        ("Gelu", False, {}),
        ("BiasGelu", True, {}),
        ("FastGelu", False, {}),
        ("FastGelu", True, {}),
        ("QuickGelu", False, {}),
        ("QuickGelu", False, {"alpha": 0.7}),
    ],
)
def test_activations(random, op_type, has_bias, attributes):
    inputs = [normal(random, 2, 3, 19) * 3, normal(random, 19)][: 1 + has_bias]
    node(op_type, inputs, **attributes).check_with_onnxruntime(1e-5)


@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize("skip_shape", [(2, 3, 16), (1, 3, 16), (3, 16)])
@pytest.mark.parametrize(
    ("op_type", "vectors"),
    [("SkipLayerNormalization", n) for n in (1, 2, 3)]
    + [("SkipSimplifiedLayerNormalization", n) for n in (1, 2)],
)
def test_skip_norms(random, op_type, vectors, skip_shape, dtype):
    shapes = [(2, 3, 16), skip_shape] + [(16,)] * vectors
    inputs = [normal(random, *shape, dtype=dtype) for shape in shapes]
    subject = node(op_type, inputs, [True, False, False, True], epsilon=1e-2)
    subject.check_with_onnxruntime(TOLERANCES[dtype])


def test_skip_norm_statistics(random):
    x, skip = normal(random, 2, 3, 16), normal(random, 2, 3, 16)
    results = node("SkipLayerNormalization", [x, skip, normal(random, 16)], 3).run()
    expected = [(x + skip).mean(-1, keepdims=True), 1 / (x + skip).std(-1, keepdims=True)]
    assert_same(results[1:], expected, 1e-5, 1e-6)


@pytest.mark.parametrize(("axis", "scale_shape"), [(-1, (16,)), (1, (3, 16))])
def test_simplified_norm(random, axis, scale_shape):
    inputs = [normal(random, 2, 3, 16), normal(random, *scale_shape)]
    subject = Node("SimplifiedLayerNormalization", inputs, 2, axis=axis, epsilon=0.1)
    subject.check_with_onnxruntime(1e-5)


@pytest.mark.parametrize(
    ("has_segments", "has_mask", "position_rows"), [(0, 0, 0), (1, 1, 0), (1, 0, 1), (0, 1, 3)]
)
def test_embedding(random, has_segments, has_mask, position_rows):
    def ids(limit, rows=3):
        return random.integers(0, limit, (rows, 5), np.int32)

    def weights(*shape):
        return Constant(normal(random, *shape))

    inputs = [ids(20), ids(2) if has_segments else None, weights(20, 8), weights(9, 8)]
    inputs += [weights(2, 8) if has_segments else None, weights(8), weights(8)]
    inputs += [np.int32(np.arange(5) < [[5], [2], [0]]) if has_mask else None]
    inputs += [ids(9, position_rows) if position_rows else None]
    node("EmbedLayerNormalization", inputs, 3, mask_index_type=1).check_with_onnxruntime(1e-5)


@pytest.mark.parametrize("has_segments", [False, True])
def test_quantized_embedding(random, has_segments):
    shapes = [(20, 8), (9, 8), (2, 8) if has_segments else None, (8,), (8,)]
    tables = [shape and Constant(random_bytes(random, *shape)) for shape in shapes]
    scales = [shape and np.float32(random.uniform(0.01, 0.02)) for shape in shapes]
    zeros = [shape and random_bytes(random) for shape in shapes]
    ids = random.integers(0, 20, (3, 5), np.int32)
    inputs = [ids, ids % 2 if has_segments else None, *tables, np.int32(ids > 4), *scales, *zeros]
    node("QEmbedLayerNormalization", inputs, 2).check_with_onnxruntime(1e-5)


@pytest.mark.parametrize("flags", list(itertools.product([0, 1], repeat=4)))
def test_fused_matmul(random, flags):
    def stored(x, transposed, batch_inside):
        x = x.swapaxes(-1, -2) if transposed else x
        return np.ascontiguousarray(np.moveaxis(x, -2, 0) if batch_inside else x)

    a = stored(normal(random, 2, 3, 4, 5), flags[0], flags[2])
    b = stored(normal(random, 2, 3, 5, 6), flags[1], flags[3])
    attributes = dict(zip(["transA", "transB", "transBatchA", "transBatchB"], flags, strict=True))
    node("FusedMatMul", [a, b], alpha=0.3, **attributes).check_with_onnxruntime(1e-5)


@pytest.mark.parametrize("zero", [np.uint8([3, 200, 9]), np.int16([-300, 0, 7])])
def test_quantize_and_dequantize(random, zero):
    scale = np.float32([0.1, 0.02, 0.001])
    there = node("QuantizeLinear", [normal(random, 3, 5), scale, zero], axis=0)
    there.check_with_onnxruntime()
    node("DequantizeLinear", [there.run()[0], scale, zero], axis=0).check_with_onnxruntime()


@pytest.mark.parametrize("columns", [(1,), (6,)])
@pytest.mark.parametrize("has_extras", [False, True])
def test_integer_products(random, columns, has_extras):
    b, b_scale = Constant(random_bytes(random, 40, 6)), np.abs(normal(random, *columns)) / 100
    b_zero, bias = (random_bytes(random, *columns), normal(random, 6)) if has_extras else [None] * 2
    a = normal(random, 2, 3, 40)
    node("DynamicQuantizeMatMul", [a, b, b_scale, b_zero, bias]).check_with_onnxruntime(1e-5)
    a, a_zero = random_bytes(random, 2, 3, 40), np.uint8(9) if has_extras else None
    inputs = [a, b, np.float32(0.02), b_scale, a_zero, b_zero, bias]
    node("MatMulIntegerToFloat", inputs).check_with_onnxruntime(1e-5)


def codes_with_parameters(random, *shape, scale=0.03):
    return [random_bytes(random, *shape), np.float32(scale), random_bytes(random)]


@pytest.mark.parametrize("op_type", ["QLinearAdd", "QLinearMul"])
def test_quantized_arithmetic(random, op_type):
    inputs = codes_with_parameters(random, 2, 3, 50, scale=0.0137)
    inputs += [*codes_with_parameters(random, 3, 1, scale=0.0291), np.float32(0.0413), np.uint8(99)]
    node(op_type, inputs).check_with_onnxruntime()


@pytest.mark.parametrize(
    ("op_type", "attributes"),
    [
        ("QLinearSigmoid", {}),
        ("QLinearLeakyRelu", {"alpha": 0.3}),
        ("QLinearGlobalAveragePool", {}),
        ("QLinearGlobalAveragePool", {"channels_last": 1}),
    ],
)
def test_quantized_functions(random, op_type, attributes):
    inputs = [*codes_with_parameters(random, 2, 3, 5, 7), np.float32(0.0137), np.uint8(99)]
    node(op_type, inputs, **attributes).check_with_onnxruntime()


def test_quantized_concat(random):
    inputs = [np.float32(0.0413), np.uint8(99), *codes_with_parameters(random, 2, 30)]
    inputs += codes_with_parameters(random, 2, 7, scale=0.07)
    node("QLinearConcat", inputs, axis=1).check_with_onnxruntime()


@pytest.mark.parametrize("output", [[], [np.float32(0.413), np.uint8(99)]])
@pytest.mark.parametrize("transposed", [0, 1])
def test_quantized_gemm(random, transposed, output):
    inputs = codes_with_parameters(random, *((9, 4) if transposed else (4, 9)))
    inputs += [Constant(random_bytes(random, *((5, 9) if transposed else (9, 5))))]
    inputs += [np.abs(normal(random, 5)) / 50, random_bytes(random, 5)]
    inputs += [random.integers(-9000, 9000, 5, np.int32), *output]
    subject = node("QGemm", inputs, alpha=0.7, transA=transposed, transB=transposed)
    subject.check_with_onnxruntime(1e-6)


def n_bit_inputs(random, bits, depth, zero_points, dtype=np.float32):
    """For 5 columns, in blocks of 16."""
    blocks = -(-depth // 16)
    zeros = {
        "none": None,
        "packed": Constant(random_bytes(random, 5, -(-blocks * bits // 8))),
        "float": Constant(random.uniform(0, 2**bits, (5, blocks)).astype(dtype)),
    }
    return [
        normal(random, 2, 3, depth, dtype=dtype),
        Constant(random_bytes(random, 5, blocks, 2 * bits)),
        Constant(normal(random, 5, blocks, dtype=dtype) / 2**bits),
        zeros[zero_points],
    ]


@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize("depth", [64, 37])
@pytest.mark.parametrize(
    ("bits", "zero_points"), [*itertools.product([2, 4, 8], ["none", "packed"]), (4, "float")]
)
def test_n_bit_weights(random, bits, zero_points, depth, dtype):
    inputs = n_bit_inputs(random, bits, depth, zero_points, dtype)
    inputs += [None, Constant(normal(random, 5, dtype=dtype))]
    subject = node("MatMulNBits", inputs, K=depth, N=5, bits=bits, block_size=16)
    subject.check_with_onnxruntime(TOLERANCES[dtype])


def test_n_bit_weights_in_shuffled_groups(random):
    groups = Constant(random.permutation(np.arange(64, dtype=np.int32) // 16))
    inputs = [*n_bit_inputs(random, 4, 64, "float"), groups]
    node("MatMulNBits", inputs, K=64, N=5, block_size=16).check_with_onnxruntime(1e-5)


def test_n_bit_groups_keep_packed_zero_points(random):
    """ONNX Runtime 1.32 drops them when g_idx is given, so it runs without that input."""
    inputs = n_bit_inputs(random, 4, 64, "packed")
    attributes = {"K": 64, "N": 5, "block_size": 16}
    in_order = np.arange(64, dtype=np.int32) // 16
    results = node("MatMulNBits", [*inputs, in_order], **attributes).run()
    assert_same(results, node("MatMulNBits", inputs, **attributes).on_onnxruntime(), 1e-5, 1e-5)


@pytest.mark.parametrize("has_zeros", [False, True])
@pytest.mark.parametrize("bits", [2, 4, 8])
def test_gather_from_packed_bytes(random, bits, has_zeros):
    data = Constant(random_bytes(random, 7, 48 * bits // 8))
    zeros = Constant(random_bytes(random, 7, -(-3 * bits // 8))) if has_zeros else None
    inputs = [data, np.int64([[0, -1, 3], [6, -7, 3]]), Constant(normal(random, 7, 3)), zeros]
    node("GatherBlockQuantized", inputs, bits=bits, block_size=16).check_with_onnxruntime()


@pytest.mark.parametrize(("gather_axis", "quantize_axis"), [(0, 2), (1, 0), (2, 2), (-1, 1)])
@pytest.mark.parametrize("dtype", ["int4", "uint4", "float8_e4m3fn"])
def test_gather_from_narrow_types(random, dtype, gather_axis, quantize_axis):
    shape = [18, 20, 34]
    data = Constant(random.integers(-8, 8, shape).astype(dtype))
    shape[quantize_axis] = -(-shape[quantize_axis] // 16)
    zeros = Constant(random.integers(-8, 8, shape).astype(dtype)) if "int" in dtype else None
    indices = np.int32([[17, -1, 100], [0, -100, 5]])
    node(
        "GatherBlockQuantized",
        [data, indices, Constant(normal(random, *shape)), zeros],
        gather_axis=gather_axis,
        quantize_axis=quantize_axis,
        block_size=16,
    ).check_with_onnxruntime()


@pytest.mark.parametrize(
    ("change", "message"),
    [({"weight_prepacked": 1}, "weight_prepacked"), ({"N": 4}, "B is"), ({"bits": 0}, "bits")],
)
def test_n_bit_mistakes_are_named(random, change, message):
    attributes = {"K": 64, "N": 5, "block_size": 16} | change
    with pytest.raises(ge.Error, match=f'node "subject".*{message}'):
        node("MatMulNBits", n_bit_inputs(random, 4, 64, "none"), **attributes).run()
