"""Decompositions, linear systems, and products and distances of vectors."""

import numpy as np
import scipy.linalg
import scipy.spatial

from ge_ops.harness import TOLERANCES, Case, assert_close, cases, sample, types_of, wide


def adjoint(x):
    return np.conj(x.swapaxes(-1, -2))


def invertible(*shape, dtype=np.float32):
    """Well conditioned, with its largest elements off the diagonal, so that rows are swapped."""
    size = shape[-1]
    return (wide(sample(*shape, dtype=dtype)) + 4 * size * np.roll(np.eye(size), 1, 0)).astype(
        dtype
    )


def dominant(*shape, dtype=np.float32):
    """Either triangle is well conditioned, and the lower makes a positive definite matrix."""
    x = wide(sample(*shape, dtype=dtype))
    return np.where(np.eye(shape[-1]), x.real + 5 * shape[-1], x).astype(dtype)


def hermitian(x):
    return np.tril(x) + adjoint(np.tril(x, -1))


def squares(name, make=invertible):
    yield from (make(2, 4, 4, dtype=dtype) for dtype in types_of(name))
    for shape in [(1, 1), (0, 3, 3), (2, 0, 0), (40, 40), (600, 3, 3)]:
        yield make(*shape, dtype=np.float64)


def rectangles(name):
    yield from (sample(2, 5, 3, dtype=dtype) for dtype in types_of(name))
    for shape in [(3, 5), (1, 1), (0, 3, 2), (2, 3, 0), (0, 3), (24, 20), (400, 4, 3)]:
        yield sample(*shape, dtype=np.float64)
    yield sample(18, 22, dtype=np.complex128)


def normwise(inputs, expected, **attributes):
    """Errors are relative to the largest element."""
    dtype = inputs[0].dtype
    return Case(inputs, expected.astype(dtype), attributes, np.abs(expected).max(initial=0))


def assert_near(actual, expected, dtype):
    """For what is worked out from several rounded outputs."""
    assert actual.shape == expected.shape
    error = 4 * TOLERANCES[dtype.name] * np.abs(expected).max(initial=0)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=error, equal_nan=False)


def assert_orthonormal(q, shape, dtype):
    assert (q.shape, q.dtype) == (shape, dtype)
    gram = adjoint(wide(q)) @ wide(q)
    assert_near(gram, np.broadcast_to(np.eye(shape[-1]), gram.shape), dtype)


def each_matrix(function, x, shape):
    """SciPy's function of one matrix, over a batch that may be empty."""
    results = np.zeros(x.shape[:-2] + shape, np.result_type(wide(x)))
    for index in np.ndindex(x.shape[:-2]) if x.size else []:
        results[index] = function(wide(x[index]))
    return results


@cases("MatrixDeterminant", "LogMatrixDeterminant")
def determinant(name):
    for x in [*squares(name), np.float32([[1, 2], [2, 4]])]:
        if name == "LogMatrixDeterminant":
            yield Case([x], [np.asarray(y).astype(x.dtype) for y in np.linalg.slogdet(wide(x))])
        elif x.shape[-1] < 10:  # NumPy takes the exponential of the logarithm, and loses digits.
            yield Case([x], np.asarray(np.linalg.det(wide(x))).astype(x.dtype))
    if name == "LogMatrixDeterminant":
        yield Case([np.eye(3) * -1e300], [np.float64(-1), 3 * np.log(1e300)])


@cases("MatrixInverse")
def inverse(name):
    for x in squares(name):
        yield normwise([x], np.linalg.inv(wide(x)))
    x = invertible(3, 3, dtype=np.complex64)
    yield normwise([x], np.linalg.inv(adjoint(wide(x))), adjoint=True)


@cases("MatrixSolve", "MatrixTriangularSolve")
def solve(name):
    make = invertible if name == "MatrixSolve" else dominant

    def case(x, right, **attributes):
        a = wide(x)
        if name == "MatrixTriangularSolve":
            a = np.tril(a) if attributes.get("lower", True) else np.triu(a)
        a = adjoint(a) if attributes.get("adjoint") else a
        return normwise([x, right], np.linalg.solve(a, wide(right)), **attributes)

    for x in squares(name, make):
        yield case(x, sample(*x.shape[:-1], 2, dtype=x.dtype))
    yield case(make(2, 1, 3, 3), sample(4, 3, 1))
    yield case(make(3, 3), sample(3, 0))
    x, right = make(3, 3, dtype=np.complex64), sample(3, 2, dtype=np.complex64)
    yield case(x, right, adjoint=True)
    if name == "MatrixTriangularSolve":
        yield case(x, right, lower=False)
        yield case(x, right, lower=False, adjoint=True)


@cases("MatrixSolveLs")
def least_squares(name):
    def case(x, l2, fast):
        right = sample(*x.shape[:-1], 2, dtype=x.dtype)
        # A ridge is the same as more equations, which ask for a solution of zero.
        columns = x.shape[-1]
        a = np.vstack([wide(x), np.sqrt(l2 * fast) * np.eye(columns)])
        b = np.vstack([wide(right), np.zeros((columns, 2))])
        expected = scipy.linalg.lstsq(a, b, cond=1e-10)[0]
        return normwise([x, right, np.array(l2, np.float64)], expected, fast=fast)

    for dtype in types_of(name):
        yield case(invertible(5, 5, dtype=dtype)[:, :3], 0.5, True)
    for dtype in (np.float32, np.complex128):
        x = invertible(5, 5, dtype=dtype)[:3]
        yield from (case(x, 0, True), case(x, 2, True), case(x, 2, False), case(x.T, 0, False))
    yield case(np.float32([[1, 2], [2, 4], [3, 6]]), 0, False)


@cases("Pinverse")
def pseudo_inverse(name):
    for x in rectangles(name):
        if x.shape[-1] < 10 and x.shape[0] < 10:
            yield normwise([x], np.linalg.pinv(wide(x)))
    x = np.float32([[4, 0, 0], [0, 0, 0.25]])
    yield normwise([x], np.linalg.pinv(wide(x), 0.1), rcond=0.1)
    yield normwise([np.zeros((2, 3), np.float32)], np.zeros((3, 2)))


@cases("Cholesky")
def cholesky(name):
    for x in squares(name, dominant):
        yield normwise([x], np.linalg.cholesky(hermitian(wide(x))))


@cases("Lu")
def lu(name):
    def case(x, index_type):
        def check(triangles, order):
            assert (triangles.dtype, order.dtype) == (x.dtype, index_type)
            lower, upper = np.tril(wide(triangles), -1), np.triu(wide(triangles))
            rows = np.take_along_axis(wide(x), order[..., None], -2)
            assert_near(lower @ upper + upper, rows, x.dtype)
            expected = each_matrix(lambda a: scipy.linalg.lu_factor(a)[0], x, x.shape[-2:])
            assert_near(wide(triangles), expected, x.dtype)

        return Case([x], check, {"output_idx_type": index_type})

    yield from (case(x, np.int32) for x in squares(name) if x.shape[0] < 100)
    yield case(invertible(3, 3), np.int64)


@cases("Qr")
def qr(name):
    def case(x, full):
        *batch, rows, columns = x.shape
        inner = rows if full else min(rows, columns)

        def check(q, r):
            assert_orthonormal(q, (*batch, rows, inner), x.dtype)
            assert_close(r, np.triu(wide(r)).astype(x.dtype))
            assert_near(wide(q) @ wide(r), wide(x), x.dtype)
            expected = each_matrix(lambda a: scipy.linalg.qr(a)[1][:inner], x, (inner, columns))
            assert_near(np.abs(wide(r)), np.abs(expected), x.dtype)

        return Case([x], check, {"full_matrices": full})

    for x in rectangles(name):
        yield from (case(x, full) for full in (False, True))


@cases("SelfAdjointEig")
def eigen(name):
    def case(x, with_vectors):
        def check(values, vectors):
            expected = each_matrix(scipy.linalg.eigvalsh, x, x.shape[-1:])
            assert values.dtype == x.dtype
            assert_near(wide(values), expected, x.dtype)
            if not with_vectors:
                assert vectors.shape == (0,)
                return
            assert_orthonormal(vectors, x.shape, x.dtype)
            scaled = wide(vectors) * wide(values)[..., None, :]
            assert_near(hermitian(wide(x)) @ wide(vectors), scaled, x.dtype)

        return Case([x], check, {"compute_v": with_vectors})

    yield from (case(x, True) for x in squares(name, dominant))
    yield case(sample(2, 3, 3), False)
    x = np.float32([[1, 0], [np.nan, 1]])
    yield Case([x], [np.full(2, np.nan, np.float32), np.full_like(x, np.nan)])


@cases("Svd")
def singular_values(name):
    def case(x, **attributes):
        *batch, rows, columns = x.shape
        count = min(rows, columns)

        def check(sigma, u, v):
            assert sigma.dtype == x.dtype
            assert_near(wide(sigma), each_matrix(scipy.linalg.svdvals, x, (count,)), x.dtype)
            if not attributes.get("compute_uv", True):
                assert u.shape == v.shape == (0,)
                return
            for basis, size in [(u, rows), (v, columns)]:
                shape = (*batch, size, size if attributes.get("full_matrices") else count)
                assert_orthonormal(basis, shape, x.dtype)
            scaled = wide(u)[..., :count] * wide(sigma)[..., None, :]
            assert_near(scaled @ adjoint(wide(v)[..., :count]), wide(x), x.dtype)

        return Case([x], check, attributes)

    for x in rectangles(name):
        yield from (case(x), case(x, full_matrices=True))
    yield case(sample(2, 3, 4), compute_uv=False)
    yield case(np.ones((20, 20), np.float32))
    x = np.float32([[np.inf]])
    yield Case([x], [x[0] * np.nan, x * np.nan, x * np.nan])


@cases("Cross")
def cross(name):
    def case(a, b, axis, **attributes):
        expected = np.cross(*np.broadcast_arrays(wide(a), wide(b)), axis=axis)
        return Case([a, b], expected.astype(a.dtype), attributes)

    for dtype in types_of(name):
        yield case(sample(2, 3, 3, dtype=dtype), sample(2, 3, 3, dtype=dtype, seed=1), 1)
    yield case(sample(3, 3), sample(1, 3), -1, dim=-1)
    yield case(sample(0, 3), sample(0, 3), 1)


@cases("Cdist")
def distances(name):
    def case(a, b, p):
        def between(x, y):
            if p == 0:
                return (x[:, None] != y).sum(-1)
            return scipy.spatial.distance.cdist(x, y, "minkowski", p=p)

        expected = np.stack([between(x, y) for x, y in zip(wide(a), wide(b), strict=True)])
        return Case([a, b], expected.astype(a.dtype), {"p": p})

    for dtype in types_of(name):
        yield case(sample(2, 3, 19, dtype=dtype), sample(2, 4, 19, dtype=dtype), 2.0)
    for p in (0.0, 0.5, 1.0, 3.0, np.inf):
        yield case(sample(1, 3, 5), sample(1, 4, 5), p)
    yield Case([sample(2, 0), sample(3, 0)], np.zeros((2, 3), np.float32), {"p": np.inf})


@cases("CosineSimilarity")
def cosine_similarity(name):
    def case(a, b, **attributes):
        axis, eps = attributes.get("dim", 1), attributes.get("eps", 1e-8)
        x, y = (
            z / np.maximum(np.linalg.norm(z, axis=axis, keepdims=True), eps)
            for z in np.broadcast_arrays(wide(a), wide(b))
        )
        return Case([a, b], (x * y).sum(axis).astype(a.dtype), attributes, magnitude=1)

    for dtype in types_of(name):
        yield case(sample(2, 19, 3, dtype=dtype), sample(2, 19, 3, dtype=dtype, seed=1))
    yield case(sample(4, 3), sample(4, 1), dim=-1, eps=3.0)
    yield case(np.zeros((2, 3), np.float32), sample(2, 3))
