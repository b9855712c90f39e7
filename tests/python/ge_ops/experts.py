"""Mixtures of experts: gating, routing, and products for each group of rows."""

import ml_dtypes
import numpy as np
from scipy import special

from ge_ops.harness import Case, cases, ints, sample, wide
from ge_ops.normalization import float_types, typed
from ge_ops.quantization import codes, dynamic_codes, packed, saturated, scales, untied

EXPERTS = np.int32([[3, 0], [1, 3], [0, 3], [3, 1], [0, 1]])
ACTIVATIONS = {
    "relu": lambda x: np.maximum(x, 0),
    "tanh gelu": lambda x: x * (1 + np.tanh((2 / np.pi) ** 0.5 * (x + 0.044715 * x**3))) / 2,
    "gelu": lambda x: x * special.ndtr(x),
    "fastgelu": lambda x: x * special.expit(1.702 * x),
    "silu": lambda x: x * special.expit(x),
}


def best(scores, k):
    return np.argsort(-scores, axis=-1, kind="stable")[..., :k]


@cases("MoeGatingTopKSoftmax")
def softmax_gating(name):
    def case(x, finished=None):
        scores = special.softmax(wide(x), -1)
        experts = best(scores, 2)
        y = np.take_along_axis(scores, experts, -1).astype(x.dtype)
        rows = np.arange(y.size).reshape(2, -1).T.reshape(y.shape)
        if finished is not None:
            experts[finished] = x.shape[-1]
        return Case([x, finished], [y, *typed(np.int32, experts, rows)], {"k": 2})

    for dtype in float_types(name):
        yield case(sample(4, 6, dtype=dtype))
    yield case(sample(2, 3, 6), sample(2, 3, dtype=bool))


@cases("MoeGatingTopK")
def grouped_gating(name):
    def case(x, bias=None, **given):
        is_sigmoid = given.get("norm_type")
        scores = special.expit(wide(x)) if is_sigmoid else special.softmax(wide(x), 1)
        ranking = (scores + (0 if bias is None else bias)).reshape(
            len(x), given.get("group_count", 1), -1
        )
        merit = np.sort(ranking)[..., -1 - given.get("group_select_mode", 0) :].sum(-1)
        for row, order in zip(ranking, best(merit, None), strict=True):
            row[order[given.get("k_group", 1) :]] = -np.inf
        experts = best(ranking.reshape(x.shape), 3)
        y = np.take_along_axis(scores, experts, 1)
        y = y / y.sum(1, keepdims=True) if is_sigmoid or given.get("renorm") else y
        y = (y * given.get("routed_scaling_factor", 1)).astype(x.dtype)
        return Case([x, bias], [y, np.int32(experts), np.float32(scores)], given | {"k": 3})

    for dtype in float_types(name):
        yield case(sample(4, 6, dtype=dtype))
    x, groups = untied(6, 12), {"group_count": 4, "k_group": 2}
    yield case(x, renorm=1, **groups)
    yield case(x, untied(12), norm_type=1, group_select_mode=1, routed_scaling_factor=2.5, **groups)


@cases("MoeInitRouting")
def init_routing(name):
    numbers = np.arange(10, dtype=np.int32).reshape(2, 5).T
    choices = sorted(np.ndindex(5, 2), key=lambda choice: EXPERTS[choice])
    places = np.int32([choices.index((token, turn)) for turn in range(2) for token in range(5)])
    for dtype, active in zip(float_types(name), [5, 99, 3, 0], strict=True):
        x = sample(5, 3, dtype=dtype)
        expanded = x[[token for token, _ in choices]][: active * 2]
        yield Case(
            [x, numbers, EXPERTS],
            [expanded, places, np.sort(EXPERTS, None)],
            {"active_num": active},
        )


@cases("MoeInitRoutingV3")
def init_routing_v3(name):
    def case(x, scale=None, offset=None, **given):
        first, last = given.get("active_expert_range", (0, 4))
        lists = [list(np.flatnonzero(expert == EXPERTS)) for expert in range(first, last)]
        sizes = [len(each) for each in lists]
        if slots := given.get("expert_capacity"):
            chosen = [choice for each in lists for choice in (each + [-1] * slots)[:slots]]
        else:
            chosen = [choice for each in lists for choice in each] + [-1] * (10 - sum(sizes))
        places = [chosen.index(choice) if choice in chosen else -1 for choice in range(10)]
        indices = np.int32(chosen if given.get("row_idx_type") else places)
        chosen = np.array(chosen[: given.get("active_num")])
        rows, row_scales = x[chosen // 2], np.zeros(len(chosen))
        if given.get("quant_mode") == 0:
            rows = saturated(rows * scale + offset)
        elif given.get("quant_mode") == 1:
            steps, row_scales, _ = dynamic_codes(
                wide(rows) * scale[(EXPERTS.flat[chosen] - first) % len(scale)]
            )
            rows = saturated(steps)
        elif scale is not None:
            row_scales = scale[chosen // 2]
        rows[chosen < 0], row_scales[chosen < 0] = 0, 0
        pairs = [(first + number, size) for number, size in enumerate(sizes) if size]
        totals = [np.cumsum(sizes), sizes, (pairs + [(0, 0)] * 4)[:4]][
            given.get("expert_tokens_num_type", 0)
        ]
        expected = [
            rows.reshape(4, slots, -1) if slots else rows,
            indices,
            np.int64(totals),
            np.float32(row_scales),
        ]
        return Case(
            [x, EXPERTS, scale, offset],
            expected,
            given | {"expert_num": 4, "expert_tokens_num_flag": True},
        )

    for dtype in [np.float16, ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn]:
        yield case(sample(5, 3).astype(dtype))
    x = untied(5, 3, dtype=np.float16)
    yield case(codes(5, 3), scales(5), active_num=7, expert_tokens_num_type=1)
    yield case(x, active_expert_range=[1, 4], row_idx_type=1, expert_tokens_num_type=2)
    yield case(x, scales(1) * 64, sample(1), quant_mode=0, drop_pad_mode=1, expert_capacity=3)
    yield case(x, scales(3, 3), quant_mode=1, active_expert_range=[0, 3])


@cases("MoeComputeExpertTokens")
def expert_tokens(name):
    for dtype, experts in [(np.int32, np.sort(EXPERTS, None)), (np.int64, [2]), (np.int32, [])]:
        expected = np.searchsorted(experts, range(5), "right")
        yield Case(typed(dtype, experts), expected.astype(dtype), {"num_experts": 5})


@cases("MoeFinalizeRouting", "MoeFinalizeRoutingV2")
def finalize_routing(name):
    rows = np.random.default_rng(0).permutation(10).astype(np.int32)
    for dtype in float_types(name):
        shapes = [(10, 3), (5, 3), (5, 3), (4, 3), (5, 2)]
        x, x1, x2, bias, weights = (
            sample(*shape, dtype=dtype, seed=i) for i, shape in enumerate(shapes)
        )
        terms = wide(x)[rows.reshape(2, 5).T] + wide(bias)[EXPERTS]
        y = (np.einsum("tk,tkh->th", wide(weights), terms) + wide(x1) + wide(x2)).astype(dtype)
        inputs = [x, x1, x2, bias, weights, EXPERTS]
        inputs.insert(1 if name.endswith("V2") else 5, rows)
        yield Case(inputs, y)
    if name.endswith("V2"):
        x, weights = sample(10, 3), sample(5, 2)
        yield Case([x, rows], x[rows])
        rows = np.where(rows % 3 == 0, -1, rows)
        y = np.einsum("tk,tkh->th", weights, (x[rows] * (rows >= 0)[:, None]).reshape(5, 2, 3))
        yield Case([x.reshape(2, 5, 3), rows, None, None, None, weights], y, {"drop_pad_mode": 3})


def by_group(x, weights, sizes):
    """Each row by the matrix of its group, and each row's group."""
    groups = np.repeat(range(len(sizes)), sizes)
    return np.einsum(
        "mk,mkn->mn", x[: len(groups)].astype(float), weights.astype(float)[groups]
    ), groups


@cases("GroupedMatmul")
def grouped_matmul(name):
    def case(x, weight, expected, group_list=None, row_scale=None, ports=None, **attributes):
        ports = [
            (ports or {}).get(port, [])
            for port in ("bias", "scale", "offset", "antiquant_scale", "antiquant_offset")
        ]
        attributes = {"split_item": 3, "output_count": len(expected)} | attributes
        return Case([x, weight, *ports, group_list, row_scale], expected, attributes, magnitude=4)

    sizes, ends = np.int64([4, 0, 5]), np.int64([4, 4, 9])
    for dtype in float_types(name):
        x, weight, bias = (sample(*shape, dtype=dtype) for shape in [(10, 5), (3, 5, 4), (3, 4)])
        y, groups = by_group(x, weight, sizes)
        y = np.pad(y + wide(bias)[groups], [(0, 1), (0, 0)]).astype(dtype)
        ports = {"bias": [bias]}
        if dtype == np.float16:
            ports |= {port: [np.zeros(0, dtype)] for port in ("scale", "offset", "antiquant_scale")}
        yield case([x], [weight], [y], sizes, ports=ports, group_type=0, group_list_type=1)

    x, weight = sample(9, 5), sample(3, 5, 4)
    y, groups = by_group(x, weight, sizes)
    yield case([x], list(weight), [np.float32(y)], ints(ends))
    yield case([x], [weight], np.split(np.float32(y), ends[:2]), ends, split_item=1)
    few = np.pad(by_group(x, weight, [1, 0, 2])[0], [(0, 1), (0, 0)])
    yield case(
        [x[:4]],
        [weight.swapaxes(1, 2)],
        [np.float32(few)],
        np.int64([1, 1, 3]),
        transpose_weight=True,
    )
    other = sample(9, 4)
    products = np.stack([x[groups == group].T @ other[groups == group] for group in range(3)])
    yield case([x], [other], [products], ends, group_type=2, transpose_x=True)
    xs, weights = [sample(2, 2, 3), sample(1, 5)], [sample(3, 2), sample(5, 4)]
    yield case(xs, weights, list(map(np.matmul, xs, weights)), split_item=0)
    for number, activation in enumerate(ACTIVATIONS.values(), 1):
        expected = np.float16(activation(wide(x @ weight[0])))
        yield case([np.float16(x)], [np.float16(weight[0])], [expected], act_type=number)

    weight, scale, offset = codes(3, 4, 4), scales(3, 2, 4), sample(3, 2, 4)
    x = sample(9, 4, dtype=np.float16)
    y, _ = by_group(x, (weight + offset.repeat(2, 1)) * scale.repeat(2, 1), sizes)
    ports = {"antiquant_scale": [np.float16(scale)], "antiquant_offset": [np.float16(offset)]}
    yield case([x], [weight], [np.float16(y)], ends, ports=ports)
    x, scale, bias = codes(9, 4), scale[:, 0], codes(3, 4, dtype=np.int32)
    sums = by_group(x, weight, sizes)[0] + bias[groups]
    y = sums * scale[groups]
    yield case([x], [weight], [np.int32(sums)], ends, ports={"bias": [bias]}, dtype=2)
    yield case(
        [x],
        [weight],
        [saturated(y + 2)],
        ends,
        ports={"bias": [bias], "scale": [packed(scale, 2)]},
        dtype=-1,
    )
    yield case(
        [x],
        [weight],
        [np.float16(y * scales(9, 1))],
        ends,
        scales(9, 1)[:, 0],
        {"bias": [bias], "scale": [scale]},
    )


@cases("FFN")
def feed_forward(name):
    def activated(x, activation):
        gate = {"reglu": "relu", "geglu": "gelu", "swiglu": "silu"}.get(activation)
        return ACTIVATIONS[gate](x[..., :2]) * x[..., 2:] if gate else ACTIVATIONS[activation](x)

    names = ["relu", "gelu", "fastgelu", "silu", "reglu", "geglu", "swiglu"]
    for dtype, activation in zip(float_types(name) + [np.float16] * 3, names, strict=True):
        shapes = [(2, 3, 3), (3, 4), (2 if activation.endswith("glu") else 4, 3), (4,), (3,)]
        x, w1, w2, b1, b2 = (sample(*shape, dtype=dtype) for shape in shapes)
        y = activated(wide(x) @ wide(w1) + wide(b1), activation) @ wide(w2) + wide(b2)
        yield Case([x, w1, w2, None, b1, b2], y.astype(dtype), {"activation": activation}, 8)

    sizes, w1, w2 = np.int64([4, 0, 5]), codes(3, 3, 4), codes(3, 4, 3)
    s1, s2, o1, o2 = scales(3, 4), scales(3, 3), sample(3, 4), sample(3, 3)
    x = sample(9, 3)
    hidden, groups = by_group(x, (w1 + o1[:, None]) * s1[:, None], sizes)
    y, _ = by_group(np.maximum(hidden, 0), (w2 + o2[:, None]) * s2[:, None], sizes)
    yield Case(
        [x, w1, w2, sizes, *[None] * 6, s1, s2, o1, o2], np.float32(y), {"activation": "relu"}
    )

    x, b1, b2 = codes(9, 3), codes(3, 4, dtype=np.int32), codes(3, 3, dtype=np.int32)
    scale, offset = scales(3), sample(3)
    hidden = np.maximum((by_group(x, w1, sizes)[0] + b1[groups]) * s1[groups], 0)
    hidden = saturated(hidden * scale[groups, None] + offset[groups, None])
    y = (by_group(hidden, w2, sizes)[0] + b2[groups]) * s2[groups]
    inputs = [x, w1, w2, np.cumsum(sizes), b1, b2, scale, offset, packed(s1), packed(s2)]
    yield Case(inputs, np.float16(y), {"activation": "relu", "tokens_index_flag": True})
