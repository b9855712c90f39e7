"""Rotary position embeddings."""

import numpy as np

from ge_ops.gradients import gradient_case, vjp
from ge_ops.harness import Case, cases, sample, wide
from ge_ops.normalization import float_types, typed


def embed(x, cos, sin, mode=0):
    x = wide(x)
    if mode == 3:
        x = np.concatenate([x[..., ::2], x[..., 1::2]], -1)
    parts = np.split(x, {1: x.shape[-1], 2: 4}.get(mode, 2), -1)
    turned = [part for a, b in zip(parts[::2], parts[1::2], strict=True) for part in (-b, a)]
    return x * wide(cos) + np.concatenate(turned, -1) * wide(sin)


def operands(dtype):
    return sample(2, 3, 2, 8, dtype=dtype), *(
        sample(1, 3, 1, 8, dtype=dtype, seed=i) for i in (1, 2)
    )


def examples(name):
    """A mode for each type."""
    fixed = {"RotaryMul": 0, "RotaryMulGrad": 0, "InterleaveRope": 3}
    for mode, dtype in enumerate(float_types(name)):
        yield *operands(dtype), fixed.get(name, mode), {} if name in fixed else {"mode": mode}


@cases("RotaryMul", "InterleaveRope", "RotaryPositionEmbedding")
def embedding(name):
    for x, cos, sin, mode, attributes in examples(name):
        yield Case([x, cos, sin], embed(x, cos, sin, mode).astype(x.dtype), attributes)
    x, cos, sin = operands(np.float32)
    yield Case([x[:0], cos, sin], x[:0])
    if name == "RotaryPositionEmbedding":
        yield Case([x, cos, sin, sample(8, 8)], x * cos + x @ sample(8, 8) * sin)


@cases("ApplyRotaryPosEmb")
def embed_both(name):
    modes = ["half", "interleave", "quarter"]
    for query, cos, sin, mode, _ in examples(name):
        key = sample(2, 3, 1, 8, dtype=query.dtype)
        expected = typed(query.dtype, *(embed(x, cos, sin, mode % 3) for x in (query, key)))
        yield Case([query, key, cos, sin], expected, {"rotary_mode": modes[mode % 3]})


@cases("RotaryMulGrad", "RotaryPositionEmbeddingGrad")
def embedding_gradients(name):
    for x, cos, sin, mode, attributes in examples(name):
        dy = sample(*x.shape, dtype=x.dtype, seed=3)
        expected = typed(x.dtype, *vjp(embed, [x, cos, sin, mode], dy, [0, 1, 2]))
        inputs = [x, cos, sin, dy] if name == "RotaryMulGrad" else [dy, cos, sin, x]
        yield gradient_case(inputs, expected, attributes)
    if name != "RotaryMulGrad":
        yield gradient_case(inputs[:3], [expected[0], *typed(x.dtype, [], [])], attributes)
