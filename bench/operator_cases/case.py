"""How a case is written, and the data that it runs on."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any, TypeVar

import numpy as np

from workloads.workload import Array

Peer = Callable[..., Any]
Shape = tuple[int, ...]
_Choice = TypeVar("_Choice")


class _Absent:
    """Lets the tables name PyTorch's functions where it is not installed."""

    def __getattr__(self, name: str) -> "_Absent":
        return self


class _Kernels:
    """ATen's operators, less the search through overloads, which autograd does not pay for."""

    def __getattr__(self, name: str) -> Any:
        kernel = getattr(torch.ops.aten, name).default
        setattr(self, name, kernel)
        return kernel


HAS_TORCH = find_spec("torch") is not None
torch: Any = import_module("torch") if HAS_TORCH else _Absent()
functional: Any = torch.nn.functional
aten: Any = _Kernels()


class Size(Enum):
    """Small is about a thousand elements. Large is about a million, or a typical layer."""

    SMALL = "small"
    LARGE = "large"

    def pick(self, small: _Choice, large: _Choice) -> _Choice:
        return small if self is Size.SMALL else large

    @property
    def matrix(self) -> tuple[int, int]:
        return self.pick((16, 64), (1024, 1024))

    @property
    def image(self) -> tuple[int, int, int, int]:
        """NCHW. The large one is from the first stage of a ResNet."""
        return self.pick((2, 8, 8, 8), (4, 64, 56, 56))

    @property
    def volume(self) -> tuple[int, int, int, int, int]:
        """NCDHW."""
        return self.pick((1, 4, 4, 8, 8), (2, 32, 16, 28, 28))


@dataclass
class Constant:
    """An array that is part of the graph."""

    array: Array


@dataclass
class Variable:
    """An array that every engine updates: Foothill as a Variable, and the peers in place."""

    array: Array


@dataclass
class Unused:
    """An input that the operator asks for, and that its peers are not given."""

    array: Array


class Case:
    """One call of an operator, with its attributes as the remaining keywords.

    Arrays and lists of them are fed on each call, and are the peers' arguments. Other inputs are
    constants. A peer returns the operator's first outputs, or those numbered in `outputs`, and
    Foothill computes just those. `tolerance` is a share of an output's largest value. Where no one
    answer is right, `compared` turns an output into something that must agree.
    """

    def __init__(
        self,
        name: str,
        inputs: Sequence[Any],
        numpy_peer: Peer | None,
        torch_peer: Peer | None,
        /,
        *,
        outputs: Sequence[int] | None = None,
        formats: Mapping[int, str] | None = None,
        tolerance: float | None = None,
        compared: Callable[[Array], Array] = np.asarray,
        **attributes: Any,
    ) -> None:
        self.name = name
        self.inputs = inputs
        self.numpy_peer = numpy_peer
        self.torch_peer = torch_peer if HAS_TORCH else None
        self.outputs = outputs
        self.formats = formats or {}
        self.tolerance = tolerance
        self.compared = compared
        self.attributes = attributes

    def has_peer(self) -> bool:
        return self.numpy_peer is not None or self.torch_peer is not None


Cases = Iterator[Case]
Peers = tuple[Peer | None, Peer | None]


def both(formula: Peer) -> Peers:
    """For an expression that reads the same in NumPy and PyTorch."""
    return formula, formula


def with_library(formula: Peer) -> Peers:
    """For an expression that differs only in its first argument: `np` or `torch`."""
    return lambda *arrays: formula(np, *arrays), lambda *tensors: formula(torch, *tensors)


@lru_cache(maxsize=32)
def normal(*shape: int, seed: int = 0) -> Array:
    return np.random.default_rng([seed, *shape]).standard_normal(shape, np.float32)


@lru_cache(maxsize=32)
def uniform(*shape: int, low: float = 0.5, high: float = 2.0, seed: int = 0) -> Array:
    return low + (high - low) * np.random.default_rng([seed, 1, *shape]).random(shape, np.float32)


def integers(*shape: int, below: int, seed: int = 0, dtype: Any = np.int64) -> Array:
    return np.random.default_rng([seed, 2, *shape]).integers(0, below, shape).astype(dtype)


def distinct(count: int, below: int) -> Array:
    return np.random.default_rng(count).permutation(below)[:count]


def scalar(value: float, dtype: Any = np.float32) -> Constant:
    return Constant(np.array(value, dtype))


def channels_last(x: Array) -> Array:
    return np.ascontiguousarray(np.moveaxis(x, 1, -1))


def on_channels_last(function: Peer) -> Peer:
    """Runs a PyTorch function on NHWC tensors, which it takes as a memory format, with no copy."""
    return lambda *images: function(*(x.permute(0, 3, 1, 2) for x in images)).permute(0, 2, 3, 1)


def softmax(x: Array) -> Array:
    powers: Array = np.exp(x - x.max(-1, keepdims=True))
    powers /= powers.sum(-1, keepdims=True)
    return powers


def log_softmax(x: Array) -> Array:
    shifted: Array = x - x.max(-1, keepdims=True)
    shifted -= np.log(np.exp(shifted).sum(-1, keepdims=True))
    return shifted


def sigmoid(x: Array) -> Array:
    result: Array = 1 / (1 + np.exp(-x))
    return result
