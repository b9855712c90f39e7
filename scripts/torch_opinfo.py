"""Runs PyTorch's OpInfo samples through the back end, and compares the results with eager mode.

It needs PyTorch and expecttest. Samples are traced with make_fx and the back end's decompositions.
One counts as core ATen if its graph has only operators of that set, or ones that the back end
keeps whole. The exit status is 1 if any sample is wrong or raises.
"""

import argparse
import copy
import sys
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch._dispatch.python import enable_python_dispatcher
from torch.fx.experimental.proxy_tensor import make_fx
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils import _pytree as pytree

import ge
from foothill.torch import Options, compile_graph
from foothill.torch._decompositions import decompositions
from foothill.torch._partition import is_random
from foothill.torch.ops import LOWERINGS

# Their results are unspecified, or depend on memory outside their operand.
_UNSPECIFIED = ("empty", "new_empty", "resize_", "resize_as_")
# Relative, and absolute as a share of the largest finite magnitude in the result.
_TOLERANCES = {
    torch.float64: 1e-9,
    torch.float32: 1e-5,
    torch.float16: 2e-3,
    torch.bfloat16: 1.6e-2,
}


def _spread(items: list[Any], count: int) -> list[Any]:
    """At most `count`, evenly spaced and including the last."""
    return [
        items[i]
        for i in sorted({len(items) * (n + 1) // count - 1 for n in range(count)})
        if i >= 0
    ]


def _as_function(op: Any, sample: Any, gradient: bool) -> tuple[Callable[..., Any], list[Any]]:
    leaves, structure = pytree.tree_flatten((sample.input, sample.args, sample.kwargs))
    slots = [i for i, leaf in enumerate(leaves) if isinstance(leaf, torch.Tensor)]

    def function(*tensors: Any) -> list[Any]:
        given = dict(zip(slots, tensors, strict=True))
        first, rest, keywords = pytree.tree_unflatten(
            [given.get(i, leaf) for i, leaf in enumerate(leaves)], structure
        )
        results: list[Any] = pytree.tree_leaves(op(first, *rest, **keywords))
        if op.name == "topk":  # Among equal elements, any choice of positions is right.
            results[1] = first.gather(rest[1] if len(rest) > 1 else -1, results[1])
        if not gradient:
            return results
        outputs = [y for y in results if y.requires_grad]
        inputs = [x for x in tensors if x.requires_grad]
        seeds = [
            torch.arange(y.numel()).reshape(y.shape).remainder(5).sub(1).to(y) for y in outputs
        ]
        return [*torch.autograd.grad(outputs, inputs, seeds, allow_unused=True)]

    return function, [leaves[i] for i in slots]


def _trace(function: Callable[..., Any], tensors: list[Any], mode: str) -> Any:
    with enable_python_dispatcher():
        traced = make_fx(function, decompositions(), tracing_mode=mode)(*tensors)
        if any(target._schema.is_mutable for target in _operators(traced)):
            functional = torch.func.functionalize(traced)
            plain = [tensor.detach() for tensor in tensors]
            traced = make_fx(functional, decompositions(), tracing_mode=mode)(*plain)
    traced.graph.eliminate_dead_code()
    return traced


def _operators(module: Any) -> Iterator[Any]:
    return (node.target for node in module.graph.nodes if hasattr(node.target, "_schema"))


def _compare(got: Any, expected: Any) -> None:
    if not isinstance(expected, torch.Tensor):
        assert got == expected, f"{got} is not {expected}"
        return
    tolerance = _TOLERANCES.get(expected.dtype.to_real(), 0)
    scale = 0.0
    if tolerance and expected.numel():
        scale = expected.to(torch.complex128).abs().nan_to_num(0, 0, 0).max().item()
    torch.testing.assert_close(
        got, expected, rtol=tolerance, atol=tolerance * max(scale, 1), equal_nan=True
    )


def _difference(results: list[Any], expected: list[Any]) -> str:
    try:
        for got, wanted in zip(results, expected, strict=True):
            _compare(got, wanted)
    except AssertionError as error:
        return " ".join(str(error).split())
    return ""


def _in_float64(function: Callable[..., Any], tensors: list[Any], expected: list[Any]) -> list[Any]:
    """A second reference, for samples on which eager mode's own rounding error is large."""
    exact = function(*(x.double() if x.is_floating_point() else x for x in copy.deepcopy(tensors)))
    pairs = zip(exact, expected, strict=True)
    return [y.to(like.dtype) if isinstance(y, torch.Tensor) else y for y, like in pairs]


def _outcome(op: Any, sample: Any, arguments: argparse.Namespace) -> tuple[str, str]:
    function, tensors = _as_function(op, sample, arguments.gradients)
    try:
        expected = function(*copy.deepcopy(tensors))  # Some operators update their inputs.
        module = _trace(function, tensors, "symbolic" if arguments.dynamic else "fake")
    except Exception:
        return "not traceable", ""
    operators = list(_operators(module))
    if any(map(is_random, operators)):
        return "random", ""
    for target in operators:
        if torch.Tag.core not in target.tags and str(target) not in LOWERINGS:
            return "not core ATen", str(target)
    plain = [tensor.detach() for tensor in tensors]
    outcome, detail = "compiled and right", ""
    try:
        try:
            results = compile_graph(module, Options(fallback=False))(list(plain))
        except ge.Error as refusal:
            outcome, detail = "right with a fallback", str(refusal).splitlines()[0]
            results = compile_graph(module)(list(plain))
    except Exception as error:
        return "raised", f"{type(error).__name__}: {error}"
    difference = _difference(results, expected)
    if difference and _difference(results, _in_float64(function, tensors, expected)):
        return "wrong", difference
    return outcome, detail


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="OpInfo names (default: all)")
    parser.add_argument("--dtypes", default="float32,int64,bool", help="default: %(default)s")
    parser.add_argument("--samples", type=int, default=3, help="for each operator and type")
    parser.add_argument("--dynamic", action="store_true", help="trace with symbolic shapes")
    parser.add_argument("--gradients", action="store_true", help="check the backward graphs")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)

    counts: Counter[str] = Counter()
    for op in op_db:
        if op.name.startswith(_UNSPECIFIED) or op.name not in (arguments.names or [op.name]):
            continue
        for dtype in (getattr(torch, name) for name in arguments.dtypes.split(",")):
            if not op.supports_dtype(dtype, "cpu") or (
                arguments.gradients and not op.supports_autograd
            ):
                continue
            torch.manual_seed(0)
            samples = list(op.sample_inputs("cpu", dtype, requires_grad=arguments.gradients))
            for sample in _spread(samples, arguments.samples):
                outcome, detail = _outcome(op, sample, arguments)
                counts[outcome] += 1
                if detail:
                    inputs = f" on {sample.summary()}" if outcome in ("wrong", "raised") else ""
                    print(f"{outcome}: {op.full_name} {dtype}: {detail}{inputs}", flush=True)

    judged = ("compiled and right", "right with a fallback", "wrong", "raised")
    total = sum(counts[outcome] for outcome in judged)
    print(f"\nPyTorch {torch.__version__}, {total} samples of core ATen")
    for outcome in judged:
        print(f"  {outcome}: {counts[outcome]} ({counts[outcome] / max(total, 1):.1%})")
    print("Left out:", {key: count for key, count in counts.items() if key not in judged})
    return int(counts["wrong"] + counts["raised"] > 0 or total == 0)


if __name__ == "__main__":
    sys.exit(main())
