"""The computations of fused.py, as a PyTorch user writes them."""

import torch
from torch import Tensor
from torch.nn import functional

from workloads import fused

_IMAGE_MEAN = torch.from_numpy(fused.IMAGE_MEAN)
_IMAGE_DEVIATION = torch.from_numpy(fused.IMAGE_DEVIATION)


def elementwise_chain(x: Tensor, y: Tensor) -> list[Tensor]:
    return [torch.sigmoid(x * y + 0.5) * torch.relu(x - y) + y * 0.25]


def adam_step(parameter: Tensor, gradient: Tensor, mean: Tensor, variance: Tensor) -> list[Tensor]:
    mean = mean * fused.BETA1 + gradient * (1 - fused.BETA1)
    variance = variance * fused.BETA2 + gradient * gradient * (1 - fused.BETA2)
    step = mean * fused.LEARNING_RATE / (variance.sqrt() + fused.ADAM_EPSILON)
    return [parameter - step, mean, variance]


def swiglu_rms_norm(gate: Tensor, up: Tensor, scale: Tensor) -> list[Tensor]:
    hidden = functional.silu(gate) * up
    return [functional.rms_norm(hidden, scale.shape, scale, fused.NORM_EPSILON)]


def softmax_cross_entropy(logits: Tensor, labels: Tensor) -> list[Tensor]:
    return [functional.cross_entropy(logits, labels, reduction="none")]


def rotary_embedding(x: Tensor, cos: Tensor, sin: Tensor) -> list[Tensor]:
    first, second = x.chunk(2, dim=-1)
    return [x * cos + torch.cat([-second, first], dim=-1) * sin]


def pairwise_distances(x: Tensor, y: Tensor) -> list[Tensor]:
    squared = (x[:, None] - y[None]).square().sum(dim=-1)
    return [torch.exp(-squared).sum(dim=1)]


def image_normalise(images: Tensor) -> list[Tensor]:
    scaled = images.float() / 255.0
    return [((scaled - _IMAGE_MEAN) / _IMAGE_DEVIATION).permute(0, 3, 1, 2).contiguous()]


def column_reduction(x: Tensor) -> list[Tensor]:
    return [x.mean(dim=0), (x * x).mean(dim=0)]


def full_reduction(x: Tensor, y: Tensor) -> list[Tensor]:
    return [(x - y).square().sum()]
