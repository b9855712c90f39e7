"""Matrix products and recurrent layers. Weights are inputs, so no engine packs them in advance."""

from typing import Any

import numpy as np

from operator_cases.case import Case, Cases, Size, both, functional, normal, scalar, torch


def _matrices(size: Size) -> Cases:
    m, k, n = size.pick((16, 32, 32), (384, 768, 768))
    x, w, bias = normal(m, k), normal(k, n, seed=1), normal(n)
    transposed = normal(n, k, seed=2)
    linear = (lambda x, w, bias: x @ w.T + bias, functional.linear)
    yield Case("MatMul", [x, w], np.matmul, torch.mm)
    yield Case("MatMulV2", [x, transposed, bias], *linear, transpose_x2=True)
    yield Case("FullyConnection", [x, transposed, bias], *linear, num_output=n)
    yield Case(
        "FusedMatMul",
        [x, w, bias],
        lambda x, w, bias: np.maximum(x @ w + bias, 0),
        lambda x, w, bias: torch.addmm(bias, x, w).relu_(),
        fused_op_type="relu",
    )
    yield Case(
        "GEMM",
        [x, w, normal(m, n, seed=3), scalar(0.5), scalar(2)],
        lambda a, b, c: 0.5 * (a @ b) + 2 * c,
        lambda a, b, c: torch.addmm(c, a, b, alpha=0.5, beta=2),
    )

    heads, tokens, width = size.pick((4, 16, 16), (12, 384, 64))
    query, key = normal(heads, tokens, width), normal(heads, tokens, width, seed=1)
    scores = both(lambda query, key: query @ key.swapaxes(1, 2))
    weights = normal(heads, tokens, tokens)
    yield Case("BatchMatMul", [weights, key], np.matmul, torch.bmm)
    yield Case("BatchMatMulV2", [query, key], *scores, adj_x2=True)
    yield Case(
        "TransposeBatchMatMul",
        [weights, key],
        *both(lambda x, y: (x @ y).swapaxes(0, 1)),
        perm_x1=[0, 1, 2],
        perm_x2=[0, 1, 2],
        perm_y=[1, 0, 2],
    )
    equation = "hqd,hkd->hqk"
    yield Case(
        "Einsum",
        [[query, key]],
        lambda pair: np.einsum(equation, *pair, optimize=True),
        lambda pair: torch.einsum(equation, *pair),
        equation=equation,
        N=2,
    )

    rows, columns = size.matrix
    yield Case("Dot", [normal(rows * columns), normal(rows * columns)], np.dot, torch.dot)
    yield Case("Ger", [normal(rows), normal(columns)], np.outer, torch.outer)


def _recurrent(size: Size) -> Cases:
    steps, batch, width = size.pick((4, 2, 16), (32, 16, 256))
    x = normal(steps, batch, width)

    def weights(*shape: int, seed: int) -> Any:
        return normal(*shape, seed=seed) / width**0.5

    # The gates' order differs between the engines. With equal gates, that changes nothing.
    def gates(count: int, seed: int) -> Any:
        return np.tile(weights(width, width, seed=seed), (count, 1))

    def layer(function: Any, x: Any, state: Any, *parameters: Any) -> Any:
        return function(x, state, parameters, len(parameters) == 4, 1, 0.0, False, False, False)[0]

    def lstm(x: Any, *parameters: Any) -> Any:
        return layer(torch.lstm, x, [x.new_zeros(1, batch, width)] * 2, *parameters)

    def gru(x: Any, *parameters: Any) -> Any:
        return layer(torch.gru, x, x.new_zeros(1, batch, width), *parameters)

    w, r = gates(4, seed=1), gates(4, seed=2)
    yield Case(
        "CommonLSTM",
        [x, w[None], r[None]],
        None,
        lambda x, w, r: lstm(x, w[0], r[0]),
        hidden_size=width,
    )
    joined, bias = np.concatenate([w.T, r.T]), np.zeros(4 * width, np.float32)
    yield Case(
        "DynamicRNN",
        [x, joined, bias],
        None,
        lambda x, joined, bias: lstm(x, joined[:width].T, joined[width:].T, bias, bias),
    )
    w, r = gates(3, seed=1), gates(3, seed=2)
    yield Case(
        "CommonGRU",
        [x, w[None], r[None]],
        None,
        lambda x, w, r: gru(x, w[0], r[0]),
        hidden_size=width,
        linear_before_reset=1,
    )
    yield Case("DynamicGRUV2", [x, w.T, r.T], None, lambda x, w, r: gru(x, w.T, r.T))


def cases(size: Size) -> Cases:
    yield from _matrices(size)
    yield from _recurrent(size)
