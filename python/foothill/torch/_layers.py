"""Whole layers that torch.nn calls as one operator in inference, in terms of smaller ones."""

import math

import torch
from torch import Tensor
from torch.nn import functional

_KEY_PADDING_MASK = 1


def multi_head_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    width: int,
    heads: int,
    input_weight: Tensor,
    input_bias: Tensor,
    output_weight: Tensor,
    output_bias: Tensor,
    mask: Tensor | None = None,
    need_weights: bool = True,
    average_weights: bool = True,
    mask_type: int | None = None,
) -> tuple[Tensor, Tensor]:
    """The inputs are [batch, sequence, width]. Whatever is not zero in `mask` is hidden."""
    parts = zip((query, key, value), input_weight.chunk(3), input_bias.chunk(3), strict=True)
    query, key, value = (
        functional.linear(*part).unflatten(-1, (heads, -1)).transpose(1, 2) for part in parts
    )
    scores = (query * (width // heads) ** -0.5) @ key.mT
    if mask is not None:
        is_per_sequence = mask_type == _KEY_PADDING_MASK and mask.dim() == 2
        scores = scores.masked_fill(
            (mask[:, None, None] if is_per_sequence else mask) != 0, -math.inf
        )
    weights = scores.softmax(-1)
    merged = (weights @ value).transpose(1, 2).flatten(2)
    result = functional.linear(merged, output_weight, output_bias)
    if not need_weights:
        return result, query.new_empty(0)
    return result, weights.mean(1) if average_weights else weights


def encoder_layer(
    x: Tensor,
    width: int,
    heads: int,
    input_weight: Tensor,
    input_bias: Tensor,
    output_weight: Tensor,
    output_bias: Tensor,
    use_gelu: bool,
    norm_first: bool,
    epsilon: float,
    first_scale: Tensor,
    first_shift: Tensor,
    second_scale: Tensor,
    second_shift: Tensor,
    up_weight: Tensor,
    up_bias: Tensor,
    down_weight: Tensor,
    down_bias: Tensor,
    mask: Tensor | None = None,
    mask_type: int | None = None,
) -> Tensor:
    def attend(y: Tensor) -> Tensor:
        projections = (input_weight, input_bias, output_weight, output_bias)
        return multi_head_attention(y, y, y, width, heads, *projections, mask, mask_type=mask_type)[
            0
        ]

    def feed_forward(y: Tensor) -> Tensor:
        activation = functional.gelu if use_gelu else torch.relu
        hidden = activation(functional.linear(y, up_weight, up_bias))
        return functional.linear(hidden, down_weight, down_bias)

    for block, *affine in (
        (attend, first_scale, first_shift),
        (feed_forward, second_scale, second_shift),
    ):
        if norm_first:
            x = block(functional.layer_norm(x, (width,), *affine, epsilon)) + x
        else:
            x = functional.layer_norm(block(x) + x, (width,), *affine, epsilon)
    return x
