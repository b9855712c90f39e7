"""Products other than the plain MatMul family."""

import numpy as np
from scipy.special import erf

from ge_ops.harness import Case, cases, sample, types_of, wide


def exact(x):
    """In a type in which a product neither rounds nor, for bytes, wraps."""
    return x.astype(np.int32) if x.dtype == np.int8 else wide(x)


def rounded(product, dtype):
    return np.asarray(product).astype(np.int32 if dtype == np.int8 else dtype)


@cases("FullyConnection")
def fully_connection(name):
    for dtype in types_of(name):
        x, w = sample(2, 3, 2, 2, dtype=dtype), sample(5, 12, 1, 1, dtype=dtype)
        b = rounded(sample(1, 5, 1, 1, dtype=dtype), dtype)
        y = exact(x).reshape(2, 12) @ exact(w).reshape(5, 12).T + wide(b).ravel()
        yield Case([x, w, b], rounded(y, dtype), {"num_output": 5})
    x, w = sample(2, 3, 4), sample(4, 5)
    yield Case([x, w], x @ w, {"num_output": 5, "transpose": True, "axis": 2})
    yield Case([x[:0, 0], w.T], x[:0, 0] @ w, {"num_output": 5})
    x, w = np.int8([[-128, 0, 127]]), sample(5, 3, dtype=np.int8)
    yield Case([x, w], (exact(x) - 7) @ exact(w).T, {"num_output": 5, "offset_x": 7})


@cases("FusedMatMul")
def fused_matmul(name):
    for dtype in types_of(name):
        a, b, bias, c = (sample(*shape, dtype=dtype) for shape in ((4, 3), (5, 4), (5,), (3, 5)))
        attributes = {"transpose_x1": True, "transpose_x2": True, "fused_op_type": "mul"}
        y = (wide(a).T @ wide(b).T + wide(bias)) * wide(c)
        yield Case([a, b, bias, c], y.astype(dtype), attributes)
    a, b, c = sample(3, 4) / 4, sample(4, 5), sample(3, 5)
    y = wide(a @ b)
    yield Case([a, b, None, c], a @ b + c, {"fused_op_type": "add"})
    for operation, expected in {
        "": y,
        "relu": np.maximum(y, 0),
        "gelu_erf": y * (1 + erf(y / np.sqrt(2))) / 2,
        "gelu_tanh": y * (1 + np.tanh(np.sqrt(2 / np.pi) * (y + 0.044715 * y**3))) / 2,
    }.items():
        yield Case([a, b], np.float32(expected), {"fused_op_type": operation}, magnitude=1)


@cases("TransposeBatchMatMul")
def transpose_batch_matmul(name):
    perms = {"perm_x1": [1, 0, 2], "perm_x2": [0, 2, 1], "perm_y": [1, 0, 2]}
    for dtype in types_of(name):
        a, b = sample(3, 2, 4, dtype=dtype), sample(2, 6, 4, dtype=dtype)
        yield Case([a, b], rounded(np.einsum("mbk,bnk->mbn", exact(a), exact(b)), dtype), perms)
    a, b, bias = sample(2, 3, 4), sample(2, 4, 6), sample(6)
    yield Case([a, b, bias], a @ b + bias)
    parts = np.stack(np.split(np.concatenate(a @ b, axis=1), 4, axis=1))
    yield Case([a, b], parts, {"perm_y": [1, 0, 2], "batch_split_factor": 4})
    a, b = sample(2, 3, 4, dtype=np.int8), sample(2, 4, 6, dtype=np.int8)
    yield Case([a, b], (exact(a) + 128) @ exact(b), {"offset_x": -128})


@cases("GEMM")
def gemm(name):
    for dtype in types_of(name):
        a, b = sample(3, 4, dtype=dtype), sample(5, 4, dtype=dtype)
        c, alpha, beta = (rounded(x, dtype) for x in (sample(3, 5, dtype=dtype), [2], [3]))
        y = 2 * (exact(a) @ exact(b).T) + 3 * wide(c)
        yield Case([a, b, c, alpha, beta], rounded(y, dtype), {"transpose_b": True})
    a, b, c = sample(4, 3, dtype=np.int8), sample(4, 5, dtype=np.int8), sample(3, 5)
    scale = np.float32([0.5])
    y = np.float32(exact(a).T @ exact(b) + c) / 2
    yield Case([a, b, c, scale, scale], y, {"transpose_a": True})


@cases("Dot", "Ger")
def vector_product(name):
    product = np.dot if name == "Dot" else np.outer
    for dtype in types_of(name):
        a, b = sample(7, dtype=dtype), sample(7, dtype=dtype, seed=1)
        yield Case([a, b], np.asarray(product(wide(a), wide(b))).astype(dtype))
    yield Case([sample(0), sample(0)], product(sample(0), sample(0)))


@cases("Einsum")
def einsum(name):
    def case(equation, *operands):
        expected = np.asarray(np.einsum(equation, *map(wide, operands))).astype(operands[0].dtype)
        return Case([list(operands)], expected, {"equation": equation})

    for dtype in types_of(name):
        yield case("bij,bkj->bik", sample(2, 3, 4, dtype=dtype), sample(2, 5, 4, dtype=dtype))
    yield case("...ii", sample(2, 3, 3))
    yield case("i,ij,j->", sample(3), sample(3, 4), sample(4))
    yield case("ij,jk", sample(2, 0), sample(0, 3))
