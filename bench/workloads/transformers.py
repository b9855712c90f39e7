"""Transformers with their published sizes. All normalise before each block, with heads of 64."""

import math
from collections.abc import Callable

import numpy as np

from workloads.builder import Net, Value, concat, generated
from workloads.layers import BIAS_DEVIATION, conv, gelu, linear

_HEAD_WIDTH = 64
_CACHED_TOKENS = 128


def _layer_norm(x: Value) -> Value:
    scale = x.net.weight(x.shape[-1], deviation=0.1, mean=1.0)
    bias = x.net.weight(x.shape[-1], deviation=BIAS_DEVIATION)
    return x.op("LayerNormalization", scale, bias, axis=-1, epsilon=1e-5)


def _split_heads(x: Value) -> Value:
    return x.reshape(*x.shape[:2], -1, _HEAD_WIDTH)


def _attend(query: Value, transposed_key: Value, value: Value, mask: Value | None = None) -> Value:
    """scaled_dot_product_attention, whose export scales both factors. The heads are then merged."""
    scale = math.pow(_HEAD_WIDTH, -0.25)
    scores = (query * scale) @ (transposed_key * scale)
    weights = (scores + mask if mask else scores).op("Softmax", axis=-1)
    batch, _, tokens, _ = query.shape
    return (weights @ value).transpose(0, 2, 1, 3).reshape(batch, tokens, -1)


def _feed_forward(
    x: Value, project: Callable[[Value, int], Value], activation: Callable[[Value], Value]
) -> Value:
    width = x.shape[-1]
    return x + project(activation(project(_layer_norm(x), 4 * width)), width)


def _encoder(x: Value, layers: int, *, key_bias: bool) -> Value:
    width = x.shape[-1]
    for _ in range(layers):
        normal = _layer_norm(x)
        query = _split_heads(linear(normal, width)).transpose(0, 2, 1, 3)
        key = _split_heads(linear(normal, width, bias=key_bias)).transpose(0, 2, 3, 1)
        value = _split_heads(linear(normal, width)).transpose(0, 2, 1, 3)
        x = _feed_forward(x + linear(_attend(query, key, value), width), linear, gelu)
    return _layer_norm(x)


def vit_b_16(net: Net) -> list[Value]:
    images = net.input("images", net.random(1, 3, 224, 224))
    patches = conv(images, 768, 16, 16, padding=0, gain=1.0).reshape(1, 768, -1).transpose(0, 2, 1)
    x = concat([net.weight(1, 1, 768), patches], axis=1) + net.weight(1, 197, 768, deviation=0.1)
    class_token = _encoder(x, 12, key_bias=True).op("Gather", 0, axis=1)
    return [linear(class_token, 1000)]


def whisper_tiny_encoder(net: Net) -> list[Value]:
    """On 30 seconds of sound."""
    x = net.input("features", net.random(1, 80, 3000))
    x = gelu(conv(gelu(conv(x, 384, 3)), 384, 3, 2)).transpose(0, 2, 1)
    return [_encoder(x + net.weight(1500, 384, deviation=0.5), 4, key_bias=False)]


def _gpt2_linear(x: Value, features: int) -> Value:
    """GPT-2 flattens the tokens and calls addmm."""
    *leading, fan_in = x.shape
    weight = x.net.weight(fan_in, features, deviation=fan_in**-0.5)
    bias = x.net.weight(features, deviation=BIAS_DEVIATION)
    return x.reshape(-1, fan_in).op("Gemm", weight, bias).reshape(*leading, features)


def _tanh_gelu(x: Value) -> Value:
    inner = (x + x.op("Pow", 3.0) * 0.044715) * math.sqrt(2 / math.pi)
    return x * 0.5 * (inner.op("Tanh") + 1.0)


def distilgpt2_decode(net: Net) -> list[Value]:
    """One new token. The cache of keys and values goes in, and comes out one token longer."""
    width, vocabulary = 768, 50257
    token = net.input("input_ids", np.array([[464]]))
    position = net.input("position_ids", np.array([[_CACHED_TOKENS]]))
    mask = net.input("mask", np.zeros((1, 1, 1, _CACHED_TOKENS + 1), np.float32))
    embeddings = net.random(vocabulary, width, deviation=0.05)
    positions = net.random(1024, width, deviation=0.05)
    x = net.table(embeddings).op("Gather", token) + net.table(positions).op("Gather", position)
    cache = []
    for layer in range(6):
        parts = _gpt2_linear(_layer_norm(x), 3 * width).split(2, [width] * 3)
        query, *new = (_split_heads(part).transpose(0, 2, 1, 3) for part in parts)
        for name, latest in zip(("key", "value"), new, strict=True):
            past = net.random(1, width // _HEAD_WIDTH, _CACHED_TOKENS, _HEAD_WIDTH)
            cache.append(concat([net.input(f"past.{layer}.{name}", past), latest], axis=-2))
        key, value = cache[-2:]
        x = x + _gpt2_linear(_attend(query, key.transpose(0, 1, 3, 2), value, mask), width)
        x = _feed_forward(x, _gpt2_linear, _tanh_gelu)
    return [_layer_norm(x) @ embeddings.T, *cache]


WORKLOADS = [
    generated(define.__name__.replace("_", "-"), "transformer", define)
    for define in (vit_b_16, whisper_tiny_encoder, distilgpt2_decode)
]
