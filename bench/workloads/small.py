"""Graphs so small that the cost of a call, of an operator or of a loop step decides."""

from dataclasses import replace

import numpy as np

from workloads.builder import Net, Value, generated
from workloads.layers import RELU_GAIN, linear, relu


def add(net: Net) -> list[Value]:
    return [net.input("x", net.random(1024)) + net.input("y", net.random(1024))]


def mlp(net: Net) -> list[Value]:
    x = net.input("x", net.random(1, 64))
    for _ in range(2):
        x = relu(linear(x, 128, gain=RELU_GAIN))
    return [linear(x, 10)]


def tiny_operators(net: Net) -> list[Value]:
    """200 operators on 64 floats. The input enters every step, so that no step is forgotten."""
    x = start = net.input("x", net.random(64))
    for _ in range(40):
        x = relu(x * net.weight(64, deviation=0.05, mean=0.9) + start)
        x = (x - net.weight(64)).op("Neg")
    return [x]


def loop(net: Net) -> list[Value]:
    """1,000 steps of a slow relaxation on 64 floats, whose result depends on their number."""
    start = net.random(64)
    body = Net("body")
    body.input("step", np.array(0))
    condition = body.input("condition", np.array(True))
    state = body.input("state", start)
    following = state + (body.weight(64) - state.op("Tanh")) * 0.001
    graph = body.finish([condition.op("Identity"), following])
    x = net.input("x", start)
    [result] = net.node("Loop", [1000, True, x], body=graph)
    # ONNX does not infer the shapes of a loop's state.
    return [replace(result, type=x.type)]


WORKLOADS = [
    generated("add-1024", "small", add),
    generated("mlp-3-layers", "small", mlp),
    generated("200-tiny-operators", "small", tiny_operators),
    generated("loop-1000-steps", "small", loop),
]
