"""Turns a case into a call for each engine, and checks that they agree."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

import ge
from ge.es import GraphBuilder, ops
from harness import MismatchError, aligned_copy
from operator_cases.case import Case, Constant, Peer, Unused, Variable, torch
from timing import Call
from workloads.workload import Array

SUBJECT = "Foothill"

# Sums of a million float32s, in different orders, differ by about this much.
_FLOAT_TOLERANCE = 1e-4


def _is_list_of_arrays(item: object) -> bool:
    return isinstance(item, list) and bool(item) and isinstance(item[0], np.ndarray)


def _aligned(item: Any) -> Any:
    if _is_list_of_arrays(item):
        return [aligned_copy(array) for array in item]
    return aligned_copy(item) if isinstance(item, np.ndarray) else item


def _foothill_call(
    case: Case, inputs: Sequence[Any], outputs: Sequence[int], threads: int
) -> Callable[[], list[Array]]:
    builder = GraphBuilder(case.name)
    feeds = []

    def argument(item: Any) -> Any:
        if isinstance(item, Constant):
            return builder.create_const(item.array)
        if isinstance(item, Variable):
            variable = ops.Variable(name=f"variable_{id(item)}", value=item.array)
            return variable.set_shape(list(item.array.shape))
        if isinstance(item, Unused):
            return argument(item.array)
        if _is_list_of_arrays(item):
            return [argument(array) for array in item]
        if isinstance(item, np.ndarray):
            feeds.append(item)
            return builder.create_input(data_type=item.dtype, shape=list(item.shape))
        return None if item is None else builder.create_const(np.array(item))

    arguments = [argument(item) for item in inputs]
    for position, name in case.formats.items():
        arguments[position].set_format(ge.graph.Format[f"FORMAT_{name}"])
    results = _as_list(getattr(ops, case.name)(*arguments, **case.attributes))
    for position in outputs:
        builder.set_graph_output(results[position])
    return partial(ge.load(builder.build_and_reset(), threads=threads).run, feeds)


def forward(name: str, inputs: Sequence[Any], count: int, **attributes: Any) -> list[Array]:
    """The first `count` outputs of an operator, for its gradient to take."""
    return _foothill_call(Case(name, inputs, None, None, **attributes), inputs, range(count), 1)()


def _as_list(result: Any) -> list[Any]:
    return list(result) if isinstance(result, tuple | list) else [result]


def _peer_call(
    peer: Peer, inputs: Sequence[Any], adopt: Callable[[Array], Any], copy: Peer
) -> tuple[Call, list[Array]]:
    """The call, and what it first gave. Only results that are views are copied."""
    arguments = []
    arrays: list[Array] = []
    for item in inputs:
        given = aligned_copy(item.array) if isinstance(item, Variable) else item
        if _is_list_of_arrays(given):
            arguments.append([adopt(array) for array in given])
            arrays += given
        elif isinstance(given, np.ndarray):
            arguments.append(adopt(given))
            arrays.append(given)
    call = partial(peer, *arguments)
    first = call()
    results = [np.asarray(result) for result in _as_list(first)]
    views = [
        not result.flags.c_contiguous or any(np.may_share_memory(result, x) for x in arrays)
        for result in results
    ]
    results = [result.copy() for result in results]
    if not any(views):
        return call, results
    if not isinstance(first, tuple | list):
        return lambda: copy(call()), results
    return lambda: [copy(y) if view else y for y, view in zip(call(), views, strict=True)], results


def _copy_tensor(tensor: Any) -> Any:
    return tensor.clone(memory_format=torch.contiguous_format)


def check(case: Case, got: Array, wanted: Array) -> None:
    """Axes of size 1 and the widths of integers may differ. The peer may not use wider floats."""
    is_float = got.dtype.kind in "fc" or wanted.dtype.kind in "fc"
    if got.squeeze().shape != wanted.squeeze().shape or (is_float and got.dtype != wanted.dtype):
        raise MismatchError(f"{got.dtype}{got.shape}, not {wanted.dtype}{wanted.shape}")
    got, wanted = (case.compared(x).ravel() for x in (got, wanted))
    if np.array_equal(got, wanted):
        return
    got, wanted = (x.astype(np.result_type(x, np.float32)) for x in (got, wanted))
    error = np.abs(got - wanted).max() / np.abs(wanted).max()
    if not error <= (case.tolerance or _FLOAT_TOLERANCE * is_float):  # Also true of NaN.
        raise MismatchError(f"off by {error:.1e} of the largest value")


def checked_calls(case: Case, threads: int) -> dict[str, Call]:
    inputs = [_aligned(item) for item in case.inputs]
    peers = {}
    if case.numpy_peer:
        peers["NumPy"] = _peer_call(case.numpy_peer, inputs, np.asarray, np.ndarray.copy)
    if case.torch_peer:
        peers["PyTorch"] = _peer_call(case.torch_peer, inputs, torch.from_numpy, _copy_tensor)
    count = max(len(results) for _, results in peers.values())
    subject = _foothill_call(case, inputs, case.outputs or range(count), threads)
    outputs = subject()
    for name, (_, results) in peers.items():
        for position, (got, wanted) in enumerate(zip(outputs, results, strict=True)):
            try:
                check(case, got, wanted)
            except MismatchError as error:
                raise MismatchError(f"against {name}, output {position} is {error}") from None
    return {SUBJECT: subject} | {name: call for name, (call, _) in peers.items()}
