"""Attention. The reference takes its tensors as [B, N, S, D]."""

import itertools

import numpy as np
from scipy import special

from ge import _native
from ge_ops.gradients import gradient_case, vjp
from ge_ops.harness import Case, cases, sample, wide
from ge_ops.normalization import float_types, typed
from ge_ops.quantization import INT4, codes, packed, saturated, scales

SCALE = 0.125
QUERY_LENGTHS, KEY_LENGTHS = np.int64([2, 3]), np.int64([4, 2])


def qkv(dtype=np.float32, queries=3):
    """Four heads of queries for two of keys, and narrower values."""
    shapes = [(2, 4, queries, 4), (2, 2, 5, 4), (2, 2, 5, 2)]
    return [sample(*shape, dtype=dtype) for shape in shapes]


def attend(q, k, v, bias=0, sees=None, lengths=None, sinks=None, adjust=None):
    """The result, and the softmax's maximum and sum. `sees` is as in SPARSE."""
    batch, heads, queries, _ = q.shape
    visible = np.zeros((batch, 1, queries, k.shape[2]), bool)
    for b in range(batch):
        m, n = visible.shape[2:] if lengths is None else (lengths[0][b], lengths[1][b])
        for i, j in itertools.product(range(m), range(n)):
            visible[b, 0, i, j] = sees is None or sees(b, i, j, n - m)
    k, v = (np.nan_to_num(x.astype(float)).repeat(heads // x.shape[1], 1) for x in (k, v))
    scores = np.where(visible, q.astype(float) @ k.swapaxes(2, 3) * SCALE + bias, -np.inf)
    sinks = -np.inf if sinks is None else sinks[:, None, None]
    largest = np.maximum(scores.max(3, keepdims=True), sinks)
    shift = np.where(np.isinf(largest), 0, largest)
    total = np.exp(scores - shift).sum(3, keepdims=True) + np.exp(sinks - shift)
    p = np.exp(scores - shift) / np.maximum(total, 1)
    return (adjust(p) if adjust else p) @ v, largest, total


def laid_out(x, layout, lengths=None):
    if "T" in layout:
        x = np.concatenate([each[:, :n] for each, n in zip(x, lengths, strict=True)], 1)
        return np.einsum(f"NTD->{layout}", x).copy()
    x = x.transpose(["BNSD".index(letter) for letter in layout.replace("H", "ND")])
    return x.reshape(*x.shape[:2], -1) if "H" in layout else x.copy()


def by_name(name, **given):
    """The inputs in order, and the attributes."""
    ports = [port.name for port in _native.find_built_in(name).inputs]
    attributes = {key: value for key, value in given.items() if key not in ports}
    return [given.get(port) for port in ports], attributes


MASK = sample(2, 1, 4, 6, dtype=bool)
TRIANGLE = np.triu(np.ones((8, 8), bool), 1)
# The attributes of each sparse mode, its mask, and what a query sees. `gap` is keys less queries.
SPARSE = [
    (0, 1, 1, MASK, lambda b, i, j, gap: not MASK[b, 0, i, j] and abs(j - i) <= 1),
    (1, 0, 0, np.uint8(MASK[:, 0]), lambda b, i, j, gap: not MASK[b, 0, i, j]),
    (2, 0, 0, TRIANGLE, lambda b, i, j, gap: j <= i),
    (3, 0, 0, TRIANGLE, lambda b, i, j, gap: j <= i + gap),
    (4, 1, 0, TRIANGLE, lambda b, i, j, gap: -1 <= j - i - gap <= 0),
]


def inference_case(name, layout, q, k, v, reference, dtype=None, rows=(None, None), **given):
    """With no layout for k and v, they are given as they are."""
    is_fused = name == "FusedInferAttentionScore"
    source, result = layout.split("_")[0], layout.split("_")[-1]
    for port, x in {"key": k, "value": v}.items():
        if port not in given:
            x = laid_out(x, source, rows[1])
            given[port] = x if name == "PromptFlashAttention" else [x]
    given |= {"scale" if is_fused else "scale_value": SCALE, "input_layout": layout}
    inputs, attributes = by_name(
        name, query=laid_out(q, source, rows[0]), num_heads=4, num_key_value_heads=2, **given
    )
    y, largest, total = reference
    expected = [laid_out(y, result, rows[0]).astype(dtype or q.dtype)]
    if is_fused:
        lse = laid_out(largest + np.log(total), "TND" if "T" in layout else "BNSD", rows[0])
        expected.append(np.float32(lse if given.get("softmax_lse_flag") else []))
    return Case(inputs, expected, attributes, magnitude=2)


def prompt_cases(name):
    for dtype, layout in zip(float_types(name), ["BSH", "BSND", "BNSD", "BNSD_BSND"], strict=True):
        q, k, v = qkv(dtype)
        shift = sample(1, 4, 4, 6, dtype=dtype)
        yield inference_case(
            name, layout, q, k, v, attend(q, k, v, wide(shift)[..., :3, :5]), pse_shift=shift
        )
    lengths = QUERY_LENGTHS, KEY_LENGTHS
    actual = {"actual_seq_lengths": QUERY_LENGTHS, "actual_seq_lengths_kv": KEY_LENGTHS}
    q, k, v = qkv(np.float16)
    k[1, :, 2:] = v[1, :, 2:] = np.nan
    for mode, before, after, mask, sees in SPARSE:
        given = {
            "sparse_mode": mode,
            "pre_tokens": before,
            "next_tokens": after,
            "atten_mask": mask,
        }
        yield inference_case(
            name, "BSND", q, k, v, attend(q, k, v, 0, sees, lengths), **given, **actual
        )
    totals = {port: np.cumsum(each) for port, each in actual.items()}
    reference = attend(q, k, v, 0, SPARSE[3][4], lengths)
    yield inference_case(name, "TND", q, k, v, reference, rows=lengths, sparse_mode=3, **totals)


def decoding_cases(name):
    port = "actual_seq_lengths" if name == "IncreFlashAttention" else "actual_seq_lengths_kv"
    lengths, actual = ([1, 1], KEY_LENGTHS), {port: KEY_LENGTHS}
    q, k, v = qkv(queries=1)
    mask = MASK[:, 0, 0]
    reference = attend(q, k, v, 0, lambda b, i, j, gap: not mask[b, j])
    yield inference_case(name, "BSH", q, k, v, reference, atten_mask=mask)
    reference = attend(q, k, v, lengths=lengths)

    def lists(x):
        return [x[b : b + 1, :, :n] for b, n in enumerate(KEY_LENGTHS)]

    yield inference_case(name, "BNSD", q, k, v, reference, key=lists(k), value=lists(v))

    def paged(x):
        blocks = np.concatenate(
            [x[1:, :, :2], np.full_like(x[:1, :, :2], np.nan), x[:1, :, 2:4], x[:1, :, :2]]
        )
        return [laid_out(blocks, "BSH") if x is k else blocks]

    pages = {
        "key": paged(k),
        "value": paged(v),
        "block_size": 2,
        "block_table": np.int32([[3, 2, 9], [0, -1, -1]]),
    }
    yield inference_case(name, "BSND", q, k, v, reference, **pages, **actual)

    def ending_early(x):
        return np.stack([np.roll(each, 4 - n, 1) for each, n in zip(x, KEY_LENGTHS, strict=True)])

    yield inference_case(
        name,
        "BNSD",
        q,
        ending_early(k),
        ending_early(v),
        reference,
        kv_padding_size=np.int64([1]),
        **actual,
    )

    q, k, v = np.float16(q), codes(2, 2, 5, 4), codes(2, 2, 5, 4, seed=1)
    scale, offset = scales(2, 2, 1, 4), sample(2, 2, 1, 4)
    reference = attend(q, (k + offset[0]) * scale[0], (v + offset[1]) * scale[1])
    yield inference_case(
        name,
        "BNSD",
        q,
        k,
        v,
        reference,
        antiquant_scale=np.float16(scale),
        antiquant_offset=np.float16(offset),
    )


def integer_cases(name):
    q, k, v = codes(2, 4, 1, 4), codes(2, 2, 5, 4), codes(2, 2, 5, 2)
    y, *rest = attend(q / 16, k, v, adjust=lambda p: np.rint(p * 127))
    prefix = "deq" if name == "PromptFlashAttention" else "dequant"
    given = {f"{prefix}_scale1": packed(np.float32([1 / 16])), "quant_scale1": np.float32([127])}
    given[f"{prefix}_scale2"] = packed(np.float32([1 / 128]))
    yield inference_case(name, "BSH", q, k, v, (y / 128, *rest), np.float16, **given)
    scale = scales(4, 1, 2) * 64
    given |= {"quant_scale2": scale, "quant_offset2": np.float32([3])}
    yield inference_case(name, "BNSD", q, k, v, (saturated(y / 128 * scale + 3), *rest), **given)


@cases("PromptFlashAttention")
def prompt(name):
    yield from prompt_cases(name)
    yield from integer_cases(name)


@cases("IncreFlashAttention")
def decoding(name):
    for dtype in float_types(name):
        q, k, v = qkv(dtype, 1)
        yield inference_case(name, "BSND", q, k, v, attend(q, k, v))
    yield from decoding_cases(name)
    yield from integer_cases(name)


@cases("FusedInferAttentionScore")
def fused(name):
    yield from prompt_cases(name)
    yield from decoding_cases(name)
    yield from integer_cases(name)
    q, k, v = qkv(np.float16)
    lengths, sinks = (QUERY_LENGTHS, KEY_LENGTHS), sample(4)
    given = {
        "actual_seq_lengths": np.cumsum(QUERY_LENGTHS),
        "actual_seq_lengths_kv": np.cumsum(KEY_LENGTHS),
    }
    reference = attend(q, k, v, lengths=lengths, sinks=sinks)
    yield inference_case(
        name,
        "NTD_TND",
        q,
        k,
        v,
        reference,
        rows=lengths,
        learnable_sink=sinks,
        softmax_lse_flag=True,
        **given,
    )
    ropes = {"query_rope": q[..., 3:], "key_rope": k[..., 3:]}
    yield inference_case(name, "BNSD_NBSD", q[..., :3], k[..., :3], v, attend(q, k, v), **ropes)

    starts = [1, 0]
    reference = attend(q, k, v, 0, lambda b, i, j, gap: i >= starts[b] and j <= i + 2)
    given = {"actual_seq_lengths": QUERY_LENGTHS, "query_padding_size": np.int64([0])}
    yield inference_case(
        name, "BNSD", q, k, v, reference, sparse_mode=3, softmax_lse_flag=True, **given
    )

    prefixes = {"key_shared_prefix": k[1:, :, :3], "value_shared_prefix": v[1:, :, :3]}
    whole = [
        np.concatenate([prefix[[0, 0], :, :2], x], 2)
        for prefix, x in zip(prefixes.values(), (k, v), strict=True)
    ]
    reference = attend(q, *whole, 0, SPARSE[3][4], ([3, 3], KEY_LENGTHS + 2))
    given = {"actual_shared_prefix_len": np.int64([2]), "actual_seq_lengths_kv": KEY_LENGTHS}
    yield inference_case(name, "BNSD", q, k, v, reference, sparse_mode=3, **prefixes, **given)

    k, v = codes(2, 2, 5, 4, dtype=INT4), codes(2, 2, 5, 2, dtype=INT4)
    by_token, by_head, by_both = scales(1, 2, 5), scales(2), scales(2, 2, 5)
    for mode, scale, spread in [
        (1, by_token, by_token[0, :, None, :, None]),
        (2, by_head, by_head[:, None, None]),
    ]:
        reference = attend(
            q, k.astype(float) * spread, (v.astype(float) + by_both[..., None]) * by_both[..., None]
        )
        given = {
            "key_antiquant_scale": scale,
            "key_antiquant_mode": mode,
            "value_antiquant_mode": 3,
        }
        yield inference_case(
            name,
            "BSH",
            q,
            k,
            v,
            reference,
            value_antiquant_scale=by_both,
            value_antiquant_offset=by_both,
            **given,
        )


def training_examples(name):
    """The layout, the type, inputs and attributes by name, and the same for the reference."""
    for dtype, layout in zip(float_types(name), ["BSH", "SBH", "BNSD", "BSND"], strict=True):
        yield layout, dtype, {"shift": sample(1, 4, 3, 5, dtype=dtype)}, {}
    for mode, before, after, mask, sees in SPARSE[::2]:
        given = {
            "sparse_mode": mode,
            "pre_tockens": before,
            "next_tockens": after,
            "atten_mask": mask,
        }
        yield "BNSD", np.float16, given, {"sees": sees}
    given = {"sparse_mode": 6, "prefix": np.int64([4, 0]), "atten_mask": TRIANGLE}
    yield "BSH", np.float16, given, {"sees": lambda b, i, j, gap: j <= i + gap or j < (4, 0)[b]}
    kept = sample(2, 4, 3, 5, dtype=bool)
    given = {"keep_prob": 0.5, "drop_mask": np.pad(np.packbits(kept, bitorder="little"), (0, 1))}
    yield (
        "BNSD",
        np.float16,
        given | {"q_start_idx": np.int64([0])},
        {"adjust": lambda p: p * kept * 2},
    )
    given = {
        "actual_seq_qlen": np.cumsum(QUERY_LENGTHS),
        "actual_seq_kvlen": np.cumsum(KEY_LENGTHS),
    }
    yield "TND", np.float32, given, {"lengths": (QUERY_LENGTHS, KEY_LENGTHS)}


@cases("FlashAttentionScore", "FlashAttentionScoreGrad")
def training(name):
    for layout, dtype, given, options in training_examples(name):
        q, k, v = qkv(dtype)
        shift = given.pop("shift", None)
        operands = [q, k, v] + ([] if shift is None else [shift])

        def forward(q, k, v, shift=0, options=options):
            return attend(q, k, v, np.asarray(shift, float) * SCALE, **options)

        def each_laid_out(*arrays, layout=layout):
            rows = [QUERY_LENGTHS, KEY_LENGTHS, KEY_LENGTHS]
            return [laid_out(x, layout, n) for x, n in zip(arrays, rows, strict=False)]

        given |= dict(zip(["query", "key", "value"], each_laid_out(q, k, v), strict=True))
        given |= {"scale_value": SCALE, "head_num": 4, "input_layout": layout}
        y, *statistics = forward(*operands)
        if name == "FlashAttentionScore":
            inputs, attributes = by_name(name, real_shift=shift, **given)
            order = "TND" if layout == "TND" else "BNSD"
            statistics = [
                np.float32(laid_out(x.repeat(8, 3), order, QUERY_LENGTHS)) for x in statistics
            ]
            yield Case(
                inputs,
                [*statistics, *typed(dtype, np.zeros([0] * 4), *each_laid_out(y))],
                attributes,
                2,
            )
        else:
            dy = sample(*y.shape, dtype=dtype, seed=1)
            inputs, attributes = by_name(name, dy=each_laid_out(dy)[0], pse_shift=shift, **given)
            dq, dk, dv, *dshift = vjp(lambda *points: forward(*points)[0], operands, dy)
            yield gradient_case(
                inputs, typed(dtype, *each_laid_out(dq, dk, dv), *dshift or [[]]), attributes, 2
            )


@cases("MaskedSoftmaxWithRelPosBias")
def window_softmax(name):
    for dtype in float_types(name):
        x, mask, bias = (
            sample(*shape, dtype=dtype) for shape in [(2, 3, 2, 2, 4), (3, 2, 4), (2, 2, 4)]
        )
        y = special.softmax(wide(x) / 2 + wide(mask)[:, None] + wide(bias), -1).astype(dtype)
        yield Case([x.reshape(6, 2, 2, 4), mask, bias], y.reshape(6, 2, 2, 4), {"scale_value": 0.5})
    yield Case([x, mask[None, :, None], bias[None, None]], y, {"scale_value": 0.5})
    yield Case([x, None, bias], special.softmax(wide(x) + wide(bias), -1).astype(dtype))
