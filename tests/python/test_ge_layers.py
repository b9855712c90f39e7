"""Normalisation, attention, expert and recurrent operators: refusals, and sizes that are data."""

import numpy as np
import pytest
from ge_ops.attention import SCALE, attend, by_name, qkv
from ge_ops.experts import best, by_group
from ge_ops.harness import assert_close, run, sample, wide
from scipy import special

import ge
from ge.es import GraphBuilder, ops

Q, K, V = qkv()
HEADS = {"num_heads": 4, "num_key_value_heads": 2, "input_layout": "BNSD"}
FUSED = ("FusedInferAttentionScore", {"query": Q, "key": [K], "value": [V], **HEADS})
FLASH = (
    "FlashAttentionScore",
    {"query": Q, "key": K, "value": V, "head_num": 4, "input_layout": "BNSD"},
)
GROUPED = (
    "GroupedMatmul",
    {
        "x": [sample(9, 2)],
        "weight": [sample(2, 2, 3)],
        "group_list": np.int64([4, 9]),
        "split_item": 2,
    },
)
LSTM = ("DynamicRNN", {"x": sample(2, 1, 1), "w": sample(2, 4), "b": sample(4)})
ROUTING = ("MoeInitRoutingV3", {"x": sample(2, 3), "expert_idx": np.int32([[0], [1]])})
NORM = ("BatchNorm", {"x": sample(2, 3), "scale": sample(3), "offset": sample(3)})


@pytest.mark.parametrize("mode", ["static", "dynamic"])
@pytest.mark.parametrize(
    ("operator", "changes", "message"),
    [
        (FUSED, {"actual_seq_lengths_kv": np.int64([1, 6])}, "negative or above"),
        (FUSED, {"actual_seq_lengths": np.int64([-1])}, "negative or above"),
        (FUSED, {"atten_mask": sample(3, 4, dtype=bool)}, "does not cover the scores"),
        (FUSED, {"num_key_value_heads": 0}, "does not have 4 heads"),
        (FUSED, {"input_layout": "SBH"}, "input_layout"),
        (FUSED, {"sparse_mode": 9}, "sparse_mode is 9"),
        (FUSED, {"pse_type": 2}, "pse_type is 2"),
        (FUSED, {"dequant_scale_query": sample(1)}, "dequant_scale_query"),
        (FUSED, {"key_antiquant_scale": sample(1)}, "antiquant scales do not suit"),
        (
            FUSED,
            {
                "block_table": np.int32([[0], [2]]),
                "block_size": 5,
                "actual_seq_lengths_kv": np.int64([1]),
            },
            "index",
        ),
        (FLASH, {"padding_mask": sample(1)}, "padding_mask"),
        (FLASH, {"keep_prob": 0.5}, "keep_prob is 0.5"),
        (FLASH, {"kv_start_idx": np.int64([1])}, "kv_start_idx"),
        (GROUPED, {"group_list": np.int64([5, 4])}, "negative size"),
        (GROUPED, {"group_list_type": 1}, "more than .* rows"),
        (GROUPED, {"group_list": np.int64([1, 2, 9])}, "the weight is"),
        (GROUPED, {"offset": [sample(2, 3)]}, "offset is given"),
        (GROUPED, {"scale": [sample(2, 3)]}, "do not suit"),
        (LSTM, {"keep_prob": 0.5}, "keep_prob"),
        (LSTM, {"num_proj": 2}, "num_proj"),
        (ROUTING, {"quant_mode": 2}, "quant_mode is 2"),
        (NORM, {"is_training": False}, "mean or variance is not connected"),
        (NORM, {"data_format": "HWCN"}, "HWCN"),
    ],
)
def test_bad_input_names_the_node_and_the_cause(operator, changes, message, mode):
    name, given = operator
    with pytest.raises(ge.Error, match=f"subject.*{message}"):
        run(name, *by_name(name, **given | changes), mode)


def test_one_compilation_serves_every_division_into_groups():
    weight = sample(3, 5, 4)
    builder = GraphBuilder("experts")
    x = builder.create_input(data_type=np.float32, shape=[-1, 5])
    sizes = builder.create_input(data_type=np.int64, shape=[3])
    builder.set_graph_output(
        ops.GroupedMatmul([x], [weight], group_list=sizes, split_item=3, group_list_type=1)[0]
    )
    model = ge.load(builder.build_and_reset())
    for counts in ([0, 0, 0], [1, 0, 0], [0, 0, 40], [7, 19, 2]):
        rows = sample(sum(counts), 5)
        assert_close(model.run([rows, counts])[0], np.float32(by_group(rows, weight, counts)[0]))
    assert model.statistics.compilations == 1


def test_one_compilation_serves_a_prompt_and_its_decoding_steps():
    builder = GraphBuilder("attention")
    q = builder.create_input(data_type=np.float32, shape=[2, 4, -1, 4])
    k, v = (builder.create_input(data_type=np.float32, shape=list(x.shape)) for x in (K, V))
    lengths = builder.create_input(data_type=np.int64, shape=[2])
    y, _ = ops.FusedInferAttentionScore(
        q, [k], [v], actual_seq_lengths_kv=lengths, scale=SCALE, sparse_mode=3, **HEADS
    )
    builder.set_graph_output(y)
    model = ge.load(builder.build_and_reset())
    for count, used in [(3, [3, 3]), (1, [4, 1]), (1, [0, 5]), (1, [0, 0]), (0, [2, 2])]:
        query = Q[:, :, :count]
        expected = attend(query, K, V, 0, lambda b, i, j, gap: j <= i + gap, ([count] * 2, used))[0]
        assert_close(model.run([query, K, V, used])[0], np.float32(expected), 2)
    assert model.statistics.compilations == 1


def test_routing_and_its_inverse_make_a_mixture_of_experts():
    weight = sample(4, 3, 2)
    builder = GraphBuilder("mixture")
    x = builder.create_input(data_type=np.float32, shape=[-1, 3])
    gates, experts, numbers = ops.MoeGatingTopKSoftmax(ops.MatMul(x, sample(3, 4)), k=2)
    rows, places, in_order = ops.MoeInitRouting(x, numbers, experts, active_num=100)
    ends = ops.MoeComputeExpertTokens(in_order, num_experts=4)
    (products,) = ops.GroupedMatmul([rows], [weight], group_list=ends, split_item=3)
    builder.set_graph_output(ops.MoeFinalizeRoutingV2(products, places, scales=gates))
    model = ge.load(builder.build_and_reset())
    for count in (1, 9, 0):
        tokens = sample(count, 3)
        scores = special.softmax(wide(tokens) @ sample(3, 4), 1)
        np.put_along_axis(scores, best(scores, 4)[:, 2:], 0, 1)
        expected = np.einsum("te,tk,ekn->tn", scores, tokens, weight)
        assert_close(model.run([tokens])[0], np.float32(expected), 8)
    assert model.statistics.compilations == 1
