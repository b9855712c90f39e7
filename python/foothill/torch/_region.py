"""Compiles one region of a graph, and calls it on PyTorch's memory."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import sympy
import torch
from torch.fx import Node

from foothill.torch._builder import Builder, Value
from foothill.torch._layout import Layout, evaluator, symbols_of
from foothill.torch._lowering import lower, scalar_type, traced
from ge import _native
from ge._load import compile_model

# Gives a dense, row-major tensor for an argument. It copies only if it must.
Adapter = Callable[[Any], torch.Tensor]

_allocate = torch._C._dynamo.guards._empty_strided_cpu


@dataclass(frozen=True)
class Region:
    # `run` takes the value of each of these, and returns a tensor for each output.
    arguments: list[Node | sympy.Expr]
    run: Callable[..., list[torch.Tensor]]


def _in_order(order: list[int]) -> Adapter:
    if order == sorted(order):
        contiguous: Adapter = torch.Tensor.contiguous
        return contiguous
    return lambda tensor: tensor.permute(order).contiguous()


def _as_span(layout: Layout) -> Adapter:
    """All the memory from a tensor's first element to its last."""
    length = layout.span()
    axes = [axis for axis, size in enumerate(layout.shape) if size != 1]

    def span(tensor: torch.Tensor) -> torch.Tensor:
        strides = tensor.stride()
        if any(strides[axis] != layout.strides[axis] for axis in axes):
            # An operator's real strides may differ from those that tracing predicted.
            positions = torch.arange(length).as_strided(layout.shape, layout.strides)
            return tensor.new_empty(length).index_put_((positions,), tensor)
        return tensor.as_strided((length,), (1,))

    return span


def _for_size(is_size: bool) -> Adapter:
    if is_size:
        return lambda size: _allocate((size, 0), (1, 1), torch.uint8)
    return lambda number: torch.tensor(number, dtype=torch.int64, device="cpu")


def _as_traced(node: Node, adapt: Adapter) -> Adapter:
    """Dynamo's guards vouch for arguments, but not for gradients or for what operators return."""
    if node.op == "placeholder" and not node.name.startswith("tangents"):
        return adapt
    dtype = traced(node).dtype

    def checked(tensor: torch.Tensor) -> torch.Tensor:
        if tensor._is_zerotensor():  # It has no memory.
            tensor = torch.zeros_like(tensor)
        if tensor.dtype != dtype or tensor.is_neg():
            tensor = tensor.resolve_neg().to(dtype)
        return adapt(tensor)

    return checked


def _read_tensor(builder: Builder, node: Node, layout: Layout) -> Value:
    order = layout.dense_order()
    if order is None and not layout.symbols:
        source = (node, _as_traced(node, _as_span(layout)))
        span = builder.input(source, layout.dtype, [layout.span()])
        return span.strided(layout.shape, layout.strides)
    order = order or list(range(len(layout.shape)))
    shape = [layout.shape[axis] for axis in order]
    source = (node, _as_traced(node, _in_order(order)))
    return builder.input(source, layout.dtype, shape).unpermute(order)


def _read(builder: Builder, node: Node, constant: torch.Tensor | None) -> Value:
    if dtype := scalar_type(node):
        return builder.input(
            (node, lambda x: torch.tensor(x, dtype=dtype, device="cpu")), dtype, ()
        )
    layout = Layout.of(traced(node))
    value = _read_tensor(builder, node, layout) if constant is None else builder.constant(constant)
    return Value(builder, value.name, layout.dtype, layout)


def _make_caller(
    model: _native.Model,
    adapters: list[Adapter],
    symbols: list[sympy.Symbol],
    layouts: list[Layout],
    orders: list[list[int]],
) -> Callable[..., list[torch.Tensor]]:
    run = _native.AddressRunner(model).run
    dtypes = [layout.dtype for layout in layouts]
    in_memory = [
        [x.shape[axis] for axis in order] for x, order in zip(layouts, orders, strict=True)
    ]
    describe = evaluator(
        symbols, ([x.shape for x in layouts], [x.strides for x in layouts], in_memory)
    )
    count = len(adapters)
    address_of, shape_of = torch.Tensor.const_data_ptr, torch.Tensor.size

    def foothill_region(*arguments: Any) -> list[torch.Tensor]:
        inputs = [adapt(item) for adapt, item in zip(adapters, arguments, strict=False)]
        shapes, strides, dense_shapes = describe(*arguments[count:])
        outputs = list(map(_allocate, shapes, strides, dtypes))
        run(list(map(address_of, inputs + outputs)), [*map(shape_of, inputs), *dense_shapes])
        return outputs

    return foothill_region


def compile_region(
    builder: Builder,
    nodes: Sequence[Node],
    outputs: Sequence[Node],
    constants: Mapping[Node, torch.Tensor],
    threads: int,
    precision: str | None,
) -> Region:
    values: dict[Node, Any] = {}

    def value_of(node: Node) -> Any:
        if node not in values:
            builder.place = node.name
            values[node] = _read(builder, node, constants.get(node))
        return values[node]

    for node in nodes:
        values[node] = lower(builder, node, value_of)
    layouts = [Layout.of(traced(node)) for node in outputs]
    orders = [layout.dense_order() or [] for layout in layouts]
    for node, order in zip(outputs, orders, strict=True):
        builder.draft.add_output(node.name, values[node].permute(order).name)
    model = compile_model(builder.draft.finish("torch"), threads=threads, precision=precision)

    sources = [
        (source, _for_size(builder.is_size(source))) if isinstance(source, sympy.Expr) else source
        for source in builder.sources
    ]
    symbols = symbols_of(symbol for layout in layouts for symbol in layout.symbols)
    run = _make_caller(model, [adapter for _, adapter in sources], symbols, layouts, orders)
    return Region([*(argument for argument, _ in sources), *symbols], run)
