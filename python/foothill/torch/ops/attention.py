"""Scaled dot-product attention and its gradient. Tensors are [batch, heads, sequence, size]."""

import math

from foothill.torch._builder import Builder, Operand, UnsupportedError, Value
from foothill.torch._layout import Size
from foothill.torch.ops._table import lowers


def _transposed(x: Value) -> Value:
    return x.permute([0, 1, 3, 2])


def _for_each_head(x: Value, heads: Size) -> Value:
    """Keys and values may have fewer heads than the queries, and then each serves a run."""
    batch, own, *rest = x.shape
    if own == heads:
        return x.widen()
    repeated = x.widen().unsqueeze(2).expand([batch, own, heads // own, *rest])
    return repeated.reshape([batch, heads, *rest])


def _sum_shared_heads(gradient: Value, x: Value, heads: Size) -> Value:
    batch, own, *rest = x.shape
    if own == heads:
        return gradient
    return gradient.reshape([batch, own, heads // own, *rest]).reduce("Sum", [2], False)


def _factor(query: Value, scale: "Operand | None") -> Value:
    x = query.widen()
    return x.like(query.shape[3]).op("ge.Rsqrt") if scale is None else x.like(scale)


def _scores(
    query: Value, key: Value, dropout: float, causal: bool, mask: Value | None, factor: Value
) -> Value:
    if dropout != 0:
        raise UnsupportedError("it has dropout")
    b = query.builder
    scores = (query.widen() @ _transposed(_for_each_head(key, query.shape[1]))) * factor
    if mask is not None:
        scores = scores + mask
    if causal:
        is_later = b.count([key.shape[2]]) > b.count([query.shape[2], 1])
        scores = is_later.select(-math.inf, scores)
    return scores


@lowers("_scaled_dot_product_flash_attention_for_cpu")
def attention(
    b: Builder,
    query: Value,
    key: Value,
    value: Value,
    dropout: float,
    causal: bool,
    mask: Value | None,
    scale: "Operand | None",
) -> tuple[Value, Value]:
    """Gives the result, and the logarithm of each query's sum of exponentials."""
    scores = _scores(query, key, dropout, causal, mask, _factor(query, scale))
    peak = scores.reduce("Max", [3])
    if mask is not None:  # A query that sees no key gives zeros.
        peak = peak.equals(-math.inf).select(0, peak)
    weights = (scores - peak).op("Exp")
    total = weights.reduce("Sum", [3])
    if mask is not None:
        total = total.equals(0).select(1, total)
    result = (weights @ _for_each_head(value, query.shape[1])) * (1 / total)
    return result, (peak + total.op("Log")).reshape(query.shape[:3])


@lowers("_scaled_dot_product_flash_attention_for_cpu_backward")
def attention_gradient(
    b: Builder,
    gradient: Value,
    query: Value,
    key: Value,
    value: Value,
    result: Value,
    log_total: Value,
    dropout: float,
    causal: bool,
    mask: Value | None,
    scale: "Operand | None",
) -> tuple[Value, Value, Value]:
    heads, factor = query.shape[1], _factor(query, scale)
    gradient = gradient.widen()
    scores = _scores(query, key, dropout, causal, mask, factor)
    weights = (scores - log_total.unsqueeze(3)).op("Exp")
    at_weights = gradient @ _transposed(_for_each_head(value, heads))
    at_products = weights * (at_weights - (gradient * result).reduce("Sum", [3])) * factor
    return (
        at_products @ _for_each_head(key, heads),
        _sum_shared_heads(_transposed(at_products) @ query.widen(), key, heads),
        _sum_shared_heads(_transposed(weights) @ gradient, value, heads),
    )
