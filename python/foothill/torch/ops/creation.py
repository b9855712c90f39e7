"""Tensors made from numbers. Their types and shapes are those that tracing recorded."""

import torch

from foothill.torch._builder import Builder, Operand, Value
from foothill.torch.ops._table import lowers


@lowers("full", "full_like", "fill.Scalar")
def full(b: Builder, _shape: object, fill: Operand, *_placement: object) -> Value:
    return b.full(b.result.shape, fill, b.result.dtype)


@lowers("scalar_tensor")
def scalar(b: Builder, number: Operand, *_placement: object) -> Value:
    return b.tensor(number, b.result.dtype)


@lowers("empty.memory_format", "empty_strided", "empty_permuted")
def empty(b: Builder, *_description: object) -> Value:
    return b.full(b.result.shape, 0, b.result.dtype)


def _steps(b: Builder, start: Operand, step: Operand) -> Value:
    dtype = torch.float64 if b.result.dtype.is_floating_point else torch.int64
    return b.count(b.result.shape).to(dtype) * step + start


@lowers("arange.start_step")
def arange(b: Builder, start: Operand, _end: Operand, step: Operand, *_placement: object) -> Value:
    return _steps(b, start, step)


@lowers("prims.iota")
def iota(b: Builder, _length: Operand, start: Operand, step: Operand, *_placement: object) -> Value:
    return _steps(b, start, step)
