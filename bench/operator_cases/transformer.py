"""Attention, rotary embeddings and mixtures of experts."""

from typing import Any

import numpy as np

from operator_cases.case import (
    Case,
    Cases,
    Constant,
    Size,
    aten,
    both,
    distinct,
    functional,
    integers,
    normal,
    softmax,
    torch,
    uniform,
    with_library,
)


def _attention(size: Size) -> Cases:
    heads, tokens, width = size.pick((2, 16, 16), (12, 384, 64))
    query, key, value, dy = (normal(1, heads, tokens, width, seed=seed) for seed in range(4))
    scale = width**-0.5
    attend = functional.scaled_dot_product_attention
    layout: dict[str, Any] = {
        "input_layout": "BNSD",
        "num_heads": heads,
        "num_key_value_heads": heads,
    }
    training: dict[str, Any] = {"input_layout": "BNSD", "head_num": heads, "scale_value": scale}
    yield Case(
        "PromptFlashAttention", [query, key, value], None, attend, scale_value=scale, **layout
    )
    yield Case(
        "FusedInferAttentionScore",
        [query, [key], [value]],
        None,
        lambda query, keys, values: attend(query, keys[0], values[0]),
        scale=scale,
        **layout,
    )
    yield Case("FlashAttentionScore", [query, key, value], None, attend, outputs=[3], **training)

    def gradients(query: Any, key: Any, value: Any, dy: Any) -> Any:
        # What autograd would have saved is kept from the first call, and so is not timed.
        saved[:] = saved or aten._scaled_dot_product_flash_attention_for_cpu(query, key, value)
        backward = aten._scaled_dot_product_flash_attention_for_cpu_backward
        return backward(dy, query, key, value, *saved, 0.0, False)

    saved: list[Any] = []
    yield Case("FlashAttentionScoreGrad", [query, key, value, dy], None, gradients, **training)
    caches = [[normal(1, heads, size.pick(32, 1024), width, seed=seed)] for seed in range(2)]
    yield Case(
        "IncreFlashAttention",
        [query[:, :, :1], *caches],
        None,
        lambda query, keys, values: attend(query, keys[0], values[0]),
        scale_value=scale,
        **layout,
    )

    # A block of a Swin Transformer.
    windows, cells = size.pick((4, 9), (64, 49))
    inputs = [
        normal(2, windows, 3, cells, cells),
        normal(windows, cells, cells),
        normal(3, cells, cells),
    ]
    yield Case(
        "MaskedSoftmaxWithRelPosBias",
        inputs,
        lambda x, mask, bias: softmax(x + mask[:, None] + bias),
        lambda x, mask, bias: (x + mask[:, None] + bias).softmax(-1),
    )


def _rotary(size: Size) -> Cases:
    tokens, heads, width = size.pick((8, 4, 32), (256, 32, 128))
    x, other = (normal(1, tokens, heads, width, seed=seed) for seed in range(2))
    cos, sin = (normal(1, tokens, 1, width, seed=seed) for seed in range(2))

    def turned(lib: Any, x: Any) -> Any:
        return lib.concatenate([-x[..., width // 2 :], x[..., : width // 2]], -1)

    def rotate(lib: Any, x: Any, cos: Any, sin: Any) -> Any:
        return x * cos + turned(lib, x) * sin

    def rotate_pairs(lib: Any, x: Any, cos: Any, sin: Any) -> Any:
        return rotate(lib, lib.concatenate([x[..., ::2], x[..., 1::2]], -1), cos, sin)

    def gradients(lib: Any, x: Any, cos: Any, sin: Any, dy: Any) -> Any:
        return dy * cos - turned(lib, dy * sin), (dy * x).sum(2), (dy * turned(lib, x)).sum(2)

    yield Case("RotaryMul", [x, cos, sin], *with_library(rotate))
    yield Case("RotaryPositionEmbedding", [x, cos, sin], *with_library(rotate))
    yield Case("InterleaveRope", [x, cos, sin], *with_library(rotate_pairs))
    yield Case(
        "ApplyRotaryPosEmb",
        [x, other, cos, sin],
        *with_library(
            lambda lib, query, key, *angles: (
                rotate(lib, query, *angles),
                rotate(lib, key, *angles),
            )
        ),
    )
    yield Case("RotaryMulGrad", [x, cos, sin, other], *with_library(gradients))
    yield Case(
        "RotaryPositionEmbeddingGrad",
        [other, cos, sin, x],
        *with_library(lambda lib, dy, cos, sin, x: gradients(lib, x, cos, sin, dy)),
    )


def _experts(size: Size) -> Cases:
    tokens, width, experts, k = size.pick((16, 32, 4, 2), (512, 512, 8, 2))
    x = normal(tokens, width)
    yield Case(
        "FFN",
        [x, normal(width, 4 * width), normal(4 * width, width)],
        None,
        lambda x, up, down: functional.gelu(x @ up) @ down,
        activation="gelu",
    )

    def grouped(lib: Any, x: Any, weights: Any, ends: Any) -> Any:
        ends = ends.tolist()
        parts = zip([0, *ends], ends, weights[0], strict=False)
        return lib.concatenate([x[0][start:end] @ weight for start, end, weight in parts])

    choices = integers(tokens, k, below=experts, dtype=np.int32)
    ends = np.bincount(choices[:, 0], minlength=experts).cumsum()
    yield Case(
        "GroupedMatmul",
        [[x], [normal(experts, width, width)], [], [], [], [], [], ends],
        *with_library(grouped),
        split_item=3,
        group_type=0,
    )

    logits = normal(*size.pick((16, 64), (4096, 256)))
    yield Case(
        "MoeGatingTopKSoftmax", [logits], None, lambda x: x.softmax(-1).topk(8), k=8, outputs=[0, 1]
    )
    yield Case(
        "MoeGatingTopK", [logits], None, lambda x: x.softmax(-1).topk(8), k=8, outputs=[0, 1]
    )
    yield Case(
        "MoeComputeExpertTokens",
        [np.sort(choices.ravel())],
        lambda ids: ids.searchsorted(np.arange(experts, dtype=np.int32), "right"),
        lambda ids: torch.searchsorted(ids, torch.arange(experts), right=True),
        num_experts=experts,
    )

    def route(lib: Any, x: Any, choices: Any) -> Any:
        order = lib.argsort(choices.ravel(), stable=True)
        return x[order // k], lib.argsort(order)

    def route_by_rank(lib: Any, x: Any, choices: Any) -> Any:
        rows, places = route(lib, x, choices)
        return rows, places.reshape(tokens, k).T.ravel()

    numbers = np.arange(tokens * k, dtype=np.int32).reshape(k, tokens).T.copy()
    yield Case(
        "MoeInitRouting",
        [x, Constant(numbers), choices],
        *with_library(route_by_rank),
        active_num=tokens,
    )
    yield Case("MoeInitRoutingV3", [x, choices], *with_library(route), expert_num=experts)

    def combine(rows: Any, places: Any, x: Any, bias: Any, scales: Any, choices: Any) -> Any:
        chosen = rows[places].reshape(k, tokens, width) + bias[choices.T]
        return x + (chosen * scales.T[..., None]).sum(0)

    rows, places = normal(tokens * k, width), distinct(tokens * k, tokens * k).astype(np.int32)
    bias, scales = normal(experts, width), uniform(tokens, k)
    yield Case(
        "MoeFinalizeRoutingV2", [rows, places, x, None, bias, scales, choices], *both(combine)
    )
    yield Case(
        "MoeFinalizeRouting",
        [rows, x, None, bias, scales, places, choices],
        *both(
            lambda rows, x, bias, scales, places, choices: combine(
                rows, places, x, bias, scales, choices
            )
        ),
    )


def cases(size: Size) -> Cases:
    for group in (_attention, _rotary, _experts):
        yield from group(size)
