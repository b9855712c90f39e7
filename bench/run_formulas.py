"""Times custom operators written over indices beside the built-in ones that compute the same."""

import argparse
from collections.abc import Callable
from functools import partial

import numpy as np

import ge
from ge.es import GraphBuilder, Value, formula, ops
from timing import median_seconds

Function = Callable[..., Value]


@ge.custom_op
def IndexSwish(x: Value) -> Value:
    return formula("y[...] = x[...] * sigmoid(x[...])", x=x)


@ge.custom_op
def IndexSoftmax(x: Value) -> Value:
    text = """
        top[i] = max(j: x[i, j])
        e[i, j] = exp(x[i, j] - top[i])
        y[i, j] = e[i, j] / sum(k: e[i, k])
    """
    return formula(text, x=x)


@ge.custom_op
def IndexRmsNorm(x: Value, gain: Value) -> Value:
    text = """
        scale[i] = 1 / sqrt(mean(k: x[i, k] ** 2) + 1e-6)
        y[i, j] = x[i, j] * scale[i] * gain[j]
    """
    return formula(text, x=x, gain=gain)


@ge.custom_op
def IndexMatMul(a: Value, b: Value) -> Value:
    return formula("y[i, j] = sum(k: a[i, k] * b[k, j])", a=a, b=b)


# The shapes of the inputs, the custom operator and the built-in one.
CASES: dict[str, tuple[list[tuple[int, ...]], Function, Function]] = {
    "swish": ([(512, 1024)], IndexSwish, ops.Swish),
    "softmax": ([(512, 1024)], IndexSoftmax, ops.SoftmaxV2),
    "RMS norm": ([(512, 1024), (1024,)], IndexRmsNorm, lambda x, gain: ops.RmsNorm(x, gain)[0]),
    "matmul": ([(256, 512), (512, 512)], IndexMatMul, ops.MatMul),
}


def _load(function: Function, shapes: list[tuple[int, ...]], threads: int) -> ge.Model:
    builder = GraphBuilder()
    builder.set_graph_output(function(*(builder.create_input(shape=shape) for shape in shapes)))
    return ge.load(builder.build_and_reset(), threads=threads)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=2, help="for each case")
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    random = np.random.default_rng(0)
    print("| Case | Formula | Built-in | Ratio | Steps |\n|---|--:|--:|--:|--:|")
    for name, (shapes, *functions) in CASES.items():
        inputs = [random.standard_normal(shape, np.float32) for shape in shapes]
        custom, built_in = (_load(function, shapes, arguments.threads) for function in functions)
        np.testing.assert_allclose(custom.run(inputs), built_in.run(inputs), rtol=1e-4, atol=1e-6)
        calls = {"custom": partial(custom.run, inputs), "built-in": partial(built_in.run, inputs)}
        ours, theirs = median_seconds(calls, arguments.seconds).values()
        print(
            f"| {name} | {ours * 1e6:.0f} µs | {theirs * 1e6:.0f} µs | {ours / theirs:.2f} "
            f"| {custom.statistics.steps} and {built_in.statistics.steps} |"
        )


if __name__ == "__main__":
    main()
