"""The attention and rotary operators of com.microsoft, against ONNX Runtime."""

import numpy as np
import pytest
from onnx_support import assert_same
from single_node import MICROSOFT, Constant, Node, code_of, normal

import ge

TOLERANCE = 2e-5
BATCH, HEADS, SIZE = 2, 4, 16
WIDTH = HEADS * SIZE


@pytest.fixture
def random():
    return np.random.default_rng(0)


def node(op_type, inputs, outputs=1, **attributes):
    return Node(op_type, inputs, outputs, MICROSOFT, **attributes)


def padding(kind, queries, keys):
    visible = np.arange(keys) < [[keys], [keys - 2]]
    masks = {
        "ends": [keys, keys - 2],
        "ends and starts": [keys, keys - 1, 0, 1],
        "keys": visible,
        "scores": visible[:, None] & (np.arange(keys) != np.arange(1, queries + 1)[:, None]),
    }
    return np.int32(masks[kind]) if kind else None


@pytest.mark.parametrize("mask", [None, "ends", "ends and starts", "keys", "scores"])
@pytest.mark.parametrize(("length", "past"), [(5, 0), (3, 4), (1, 4)])
@pytest.mark.parametrize("causal", [0, 1])
def test_attention(random, causal, length, past, mask):
    inputs = [
        normal(random, BATCH, length, 12),
        Constant(normal(random, 12, 3 * WIDTH) / 4),
        Constant(normal(random, 3 * WIDTH)),
        padding(mask, length, past + length),
        normal(random, 2, BATCH, HEADS, past, SIZE) if past else None,
    ]
    # A mild filter shows that it is added, and keeps the scores of a hidden row precise.
    attributes = {"num_heads": HEADS, "unidirectional": causal, "mask_filter_value": -40.0}
    node("Attention", inputs, 2, **attributes).check_with_onnxruntime(TOLERANCE)


@pytest.mark.parametrize("columns", [(), (3 * WIDTH,)])
@pytest.mark.parametrize("past", [0, 4])
def test_quantized_attention(random, past, columns):
    def codes(*shape):
        return random.integers(0, 256, shape, np.uint8)

    inputs = [codes(BATCH, 3, 12), Constant(codes(12, 3 * WIDTH)), normal(random, 3 * WIDTH)]
    inputs += [np.float32(0.01), np.float32(random.uniform(0.001, 0.004, columns))]
    inputs += [padding("ends", 3, past + 3), codes(), codes(*columns)]
    inputs += [normal(random, 2, BATCH, HEADS, past, SIZE) if past else None]
    subject = node("QAttention", inputs, 2 if past else 1, num_heads=HEADS, unidirectional=1)
    subject.check_with_onnxruntime(TOLERANCE)


def test_attention_with_other_sizes_and_a_bias(random):
    inputs = [normal(random, BATCH, 5, 12), Constant(normal(random, 12, 28) / 4)]
    inputs += [normal(random, 28), padding("keys", 5, 5), None, normal(random, 1, 2, 5, 5)]
    subject = node("Attention", inputs, num_heads=2, qkv_hidden_sizes=[8, 8, 12], scale=0.7)
    subject.check_with_onnxruntime(TOLERANCE)


@pytest.mark.parametrize("mask", [None, "ends", "keys", "scores"])
@pytest.mark.parametrize(("length", "past"), [(5, 0), (3, 4), (1, 4)])
@pytest.mark.parametrize("causal", [0, 1])
def test_multi_head_self_attention(random, causal, length, past, mask):
    inputs = [normal(random, BATCH, length, WIDTH) for _ in range(3)]
    inputs += [normal(random, 3 * WIDTH), padding(mask, length, past + length)]
    inputs += [normal(random, BATCH, 1, length, past + length)]
    inputs += [normal(random, BATCH, HEADS, past, SIZE) for _ in range(2 if past else 0)]
    subject = node("MultiHeadAttention", inputs, 3, num_heads=HEADS, unidirectional=causal)
    subject.check_with_onnxruntime(TOLERANCE)


@pytest.mark.parametrize(("length", "causal"), [(1, 0), (1, 1), (3, 0), (6, 1)])
@pytest.mark.parametrize("cached", [False, True])
def test_multi_head_cross_attention(random, cached, length, causal):
    shapes = [(BATCH, HEADS, 6, SIZE)] * 2 if cached else [(BATCH, 6, WIDTH), (BATCH, 6, 8)]
    inputs = [normal(random, BATCH, length, WIDTH), *[normal(random, *shape) for shape in shapes]]
    inputs += [normal(random, 2 * WIDTH + (WIDTH if cached else 8))]
    subject = node("MultiHeadAttention", inputs, num_heads=HEADS, scale=0.4, unidirectional=causal)
    subject.check_with_onnxruntime(TOLERANCE)


def test_multi_head_scores(random):
    inputs = [normal(random, BATCH, 5, WIDTH) for _ in range(3)]
    inputs += [None, padding("keys", 5, 5), normal(random, 1, HEADS, 5, 5)]
    subject = node("MultiHeadAttention", inputs, 4, num_heads=HEADS)
    subject.model.graph.output[3].type.tensor_type.elem_type = code_of("float32")
    subject.check_with_onnxruntime(TOLERANCE)


def test_causal_cross_attention_is_ambiguous(random):
    inputs = [normal(random, BATCH, length, WIDTH) for length in (3, 6, 6)]
    with pytest.raises(ge.Error, match="unidirectional"):
        node("MultiHeadAttention", inputs, num_heads=HEADS, unidirectional=1).run()


def test_multi_head_packed_inputs(random):
    """ONNX Runtime takes these only on a GPU, so it is given them unpacked."""
    packed, bias = normal(random, BATCH, 5, HEADS, 3, SIZE), normal(random, 3 * WIDTH)
    q, k, v = (packed[:, :, :, i].reshape(BATCH, 5, WIDTH) for i in range(3))
    expected = node("MultiHeadAttention", [q, k, v, bias], num_heads=HEADS).on_onnxruntime()
    for inputs in [[packed, None, None, bias], [q, packed[:, :, :, 1:], None, bias]]:
        results = node("MultiHeadAttention", inputs, num_heads=HEADS).run()
        assert_same(results, expected, TOLERANCE, TOLERANCE)


def rotary_tables(random, pairs):
    angles = normal(random, 30, pairs)
    return [Constant(np.cos(angles)), Constant(np.sin(angles))]


@pytest.mark.parametrize("interleaved", [0, 1])
@pytest.mark.parametrize("positions", [[7], [[3, 1, 29], [0, 0, 5]]])
@pytest.mark.parametrize("shape", [(BATCH, 3, WIDTH), (BATCH, HEADS, 3, SIZE)])
@pytest.mark.parametrize("attributes", [{}, {"rotary_embedding_dim": 6, "num_heads": HEADS}])
def test_rotary(random, attributes, shape, positions, interleaved):
    tables = rotary_tables(random, attributes.get("rotary_embedding_dim", SIZE) // 2)
    inputs = [normal(random, *shape), np.int64(positions), *tables]
    subject = node("RotaryEmbedding", inputs, interleaved=interleaved, **attributes)
    subject.check_with_onnxruntime(TOLERANCE)


GROUPS = {"num_heads": HEADS, "kv_num_heads": 2}

# New tokens, the size of the past cache, and each sequence's length afterwards.
STEPS = {
    "prompt": (5, None, [5, 5]),
    "prompt with an empty cache": (5, 0, [5, 5]),
    "padded prompt": (5, 0, [5, 3]),
    "prompt into a buffer": (5, 9, [5, 4]),
    "next token": (1, 6, [7, 7]),
    "ragged next token": (1, 6, [7, 3]),
    "next token into a buffer": (1, 9, [4, 6]),
    "second prompt": (3, 4, [7]),
}


def group_inputs(random, step, dtype=np.float32):
    added, past, lengths = STEPS[step]
    batch = len(lengths)
    inputs = [normal(random, batch, added, heads * SIZE, dtype=dtype) for heads in (HEADS, 2, 2)]
    for _ in range(2):
        inputs.append(None if past is None else normal(random, batch, 2, past, SIZE, dtype=dtype))
    return [*inputs, np.int32(lengths) - 1, np.int32(max(lengths))]


def check_step(step, inputs, tolerance=TOLERANCE, **attributes):
    """What lies past the end of a sequence is unspecified."""
    subject = node("GroupQueryAttention", inputs, 3, **GROUPS, **attributes)
    results, expected = subject.run(), subject.on_onnxruntime()
    assert all(np.isfinite(result).all() for result in results)
    for output, key, value in [results, expected]:
        for row, length in enumerate(STEPS[step][2]):
            output[row, length:] = key[row, :, length:] = value[row, :, length:] = 0
    assert_same(results, expected, tolerance, tolerance)


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize(
    "attributes",
    [
        {},
        {"local_window_size": 2},
        {"softcap": 1.5, "scale": 0.6},
        {"smooth_softmax": 1},
        {"causal": 0},
    ],
)
def test_group_query(random, step, attributes):
    check_step(step, group_inputs(random, step), **attributes)


@pytest.mark.parametrize("step", STEPS)
@pytest.mark.parametrize(("interleaved", "has_positions"), [(0, False), (1, False), (0, True)])
def test_group_query_rotary(random, step, interleaved, has_positions):
    inputs = group_inputs(random, step) + rotary_tables(random, SIZE // 2)
    if has_positions:
        inputs.append(random.integers(0, 20, inputs[0].shape[:2]))
    check_step(step, inputs, do_rotary=1, rotary_interleaved=interleaved)


@pytest.mark.parametrize("step", STEPS)
def test_group_query_packed_with_bias_and_sinks(random, step):
    q, k, v, *rest = group_inputs(random, step)
    bias = normal(random, 1, HEADS, q.shape[1], rest[-1])
    inputs = [np.concatenate([q, k, v], -1), None, None, *rest, None, None, None, bias]
    check_step(step, [*inputs, normal(random, HEADS)], softcap=2.0)


def test_group_query_in_float16(random):
    check_step("next token", group_inputs(random, "next token", np.float16), 4e-3)


def test_group_query_ignores_the_unused_part_of_its_buffer(random):
    step = "next token into a buffer"
    inputs = group_inputs(random, step)
    expected = node("GroupQueryAttention", inputs, **GROUPS).run()
    inputs[3][:, :, 5:] = inputs[4][:, :, 5:] = np.nan
    assert_same(node("GroupQueryAttention", inputs, **GROUPS).run(), expected)


@pytest.mark.parametrize(("last", "total"), [([7, 6], 7), ([8, 6], 9), ([-5, 6], 7), ([6], 7)])
def test_group_query_checks_lengths(random, last, total):
    inputs = [*group_inputs(random, "next token")[:5], np.int32(last), np.int32(total)]
    with pytest.raises(ge.Error, match=r'node "subject".*seqlens_k'):
        node("GroupQueryAttention", inputs, **GROUPS).run()


@pytest.mark.parametrize(
    ("name", "setting"),
    [
        ("k_scale", 12),
        ("v_scale", 13),
        ("q_norm_weight", 14),
        ("k_norm_weight", 15),
        ("query_seqlens", 16),
        ("qk_output", {"qk_output": 1}),
        ("sliding_window_cache", {"sliding_window_cache": 1}),
        ("k_quant_type", {"k_quant_type": "PER_TENSOR"}),
    ],
)
def test_group_query_refuses_by_name(random, name, setting):
    inputs = group_inputs(random, "prompt")
    if isinstance(setting, int):
        inputs += [None] * (setting - len(inputs)) + [np.float32([1])]
        setting = {}
    with pytest.raises(ge.Error, match=f"{name}.* is not supported"):
        node("GroupQueryAttention", inputs, **GROUPS, **setting).run()


X = np.zeros((1, 2, 6), np.float32)
ONE = np.int32([1])


@pytest.mark.parametrize(
    ("op_type", "inputs", "attributes", "name"),
    [
        ("Attention", [X, X[0]], {"do_rotary": 1}, "do_rotary"),
        ("Attention", [X, X[0]], {"past_present_share_buffer": 1}, "past_present_share_buffer"),
        ("MultiHeadAttention", [X, X, X, *[None] * 5, ONE], {}, "past_sequence_length"),
        ("MultiHeadAttention", [X, X, X, *[None] * 6, ONE], {}, "cache_indirection"),
        ("MultiHeadAttention", [X, X, X, None, ONE.reshape(1, 1, 1, 1)], {}, "mask of rank 4"),
        ("RotaryEmbedding", [X, ONE, X[0], X[0]], {"is_packed_batching": 1}, "is_packed_batching"),
        ("RotaryEmbedding", [X, ONE, X[0], X[0]], {"scale": 2.0}, "scale"),
    ],
)
def test_refused_by_name(op_type, inputs, attributes, name):
    with pytest.raises(ge.Error, match=f"{name}.* is not supported"):
        node(op_type, inputs, num_heads=1, **attributes).run()
