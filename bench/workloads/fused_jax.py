"""The computations of fused.py, as a JAX user writes them."""

import jax
import jax.numpy as jnp
from jax import Array

from workloads import fused


def elementwise_chain(x: Array, y: Array) -> list[Array]:
    return [jax.nn.sigmoid(x * y + 0.5) * jax.nn.relu(x - y) + y * 0.25]


def adam_step(parameter: Array, gradient: Array, mean: Array, variance: Array) -> list[Array]:
    mean = mean * fused.BETA1 + gradient * (1 - fused.BETA1)
    variance = variance * fused.BETA2 + gradient * gradient * (1 - fused.BETA2)
    step = mean * fused.LEARNING_RATE / (jnp.sqrt(variance) + fused.ADAM_EPSILON)
    return [parameter - step, mean, variance]


def swiglu_rms_norm(gate: Array, up: Array, scale: Array) -> list[Array]:
    hidden = jax.nn.silu(gate) * up
    mean_square = jnp.mean(hidden**2, axis=-1, keepdims=True)
    return [hidden * jax.lax.rsqrt(mean_square + fused.NORM_EPSILON) * scale]


def softmax_cross_entropy(logits: Array, labels: Array) -> list[Array]:
    chosen = jnp.take_along_axis(logits, labels[:, None], axis=-1)[:, 0]
    return [jax.nn.logsumexp(logits, axis=-1) - chosen]


def rotary_embedding(x: Array, cos: Array, sin: Array) -> list[Array]:
    first, second = jnp.split(x, 2, axis=-1)
    return [x * cos + jnp.concatenate([-second, first], axis=-1) * sin]


def pairwise_distances(x: Array, y: Array) -> list[Array]:
    squared = jnp.sum((x[:, None] - y[None]) ** 2, axis=-1)
    return [jnp.exp(-squared).sum(axis=1)]


def image_normalise(images: Array) -> list[Array]:
    scaled = images.astype(jnp.float32) / 255.0
    return [((scaled - fused.IMAGE_MEAN) / fused.IMAGE_DEVIATION).transpose(0, 3, 1, 2)]


def column_reduction(x: Array) -> list[Array]:
    return [x.mean(axis=0), (x * x).mean(axis=0)]


def full_reduction(x: Array, y: Array) -> list[Array]:
    return [jnp.sum((x - y) ** 2)]
