"""Linear algebra and signal operators at larger sizes than in ge_ops, and what they refuse."""

from functools import partial

import numpy as np
import pytest
from ge_ops.harness import ints, run, sample, wide

import ge

SINGULAR = np.float32([np.eye(2), [[1, 2], [2, 4]]])
COMPLEX = sample(4, dtype=np.complex64)


@pytest.mark.parametrize("mode", ["static", "dynamic"])
@pytest.mark.parametrize(
    ("name", "inputs", "attributes", "cause"),
    [
        ("MatrixInverse", [SINGULAR], {}, "matrix 1 is singular"),
        ("MatrixSolve", [SINGULAR, sample(2, 1)], {}, "matrix 1 is singular"),
        ("MatrixTriangularSolve", [SINGULAR * 0, sample(2, 1)], {}, "matrix 0 is singular"),
        ("Cholesky", [SINGULAR], {}, "matrix 1 is not positive definite"),
        ("MatrixDeterminant", [sample(2, 3)], {}, "not square"),
        ("MatrixSolve", [sample(2, 2), sample(3, 1)], {}, "does not fit the matrix"),
        ("Svd", [sample(3)], {}, r"f32\["),
        ("Lu", [sample(2, 2)], {"output_idx_type": np.float32}, "output_idx_type"),
        ("Cross", [sample(2, 4), sample(2, 4)], {}, "vectors of 3"),
        ("Cdist", [sample(2, 4), sample(2, 1)], {}, "differ in length"),
        ("Cdist", [sample(2, 4), sample(2, 4)], {"p": -1.0}, "p is -1"),
        ("FFT2D", [COMPLEX], {}, "no axis -2"),
        ("RFFT", [sample(4), np.int32([0])], {}, "length is"),
        ("STFT", [sample(4), None], {"n_fft": 8}, "shorter than one frame"),
        ("STFT", [sample(9), sample(5)], {"n_fft": 8}, "window"),
        ("STFT", [sample(9), None], {"n_fft": 8, "win_length": 9}, "win_length is 9"),
        ("Real", [COMPLEX], {"Tout": np.int32}, "Tout is int32"),
        ("FloorDiv", [COMPLEX, COMPLEX], {}, "does not take"),
    ],
)
def test_bad_input_names_the_node_and_the_cause(name, inputs, attributes, cause, mode):
    with pytest.raises(ge.Error, match=f"subject.*{cause}"):
        run(name, inputs, attributes, mode)


def random_array(shape, dtype):
    parts = np.random.default_rng(shape).standard_normal((2, *shape))
    return (parts[0] + 1j * parts[1] if np.dtype(dtype).kind == "c" else parts[0]).astype(dtype)


def adjoint(x):
    return x.conj().swapaxes(-1, -2)


def assert_near(actual, expected, tolerance=1e-12):
    """Errors are relative to the largest element."""
    assert actual.shape == expected.shape
    assert np.abs(actual - expected).max() <= tolerance * np.abs(expected).max()


# Either side of where the work is halved, tiled, and cut into panels.
@pytest.mark.parametrize("size", [8, 9, 17, 33, 70, 301])
@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
def test_elimination_of_matrices_larger_than_a_block(size, dtype):
    x, right = random_array((2, size, size), dtype), random_array((2, size, 19), dtype)
    assert_near(x @ run("MatrixSolve", [x, right], {}, "static")[0], right, 1e-10)
    sign, logarithm = run("LogMatrixDeterminant", [x], {}, "static")
    assert_near(sign, np.linalg.slogdet(x).sign, 1e-10)
    assert_near(logarithm, np.linalg.slogdet(x).logabsdet)
    definite = x @ adjoint(x) + size * np.eye(size)
    assert_near(run("Cholesky", [np.tril(definite)], {}, "static")[0], np.linalg.cholesky(definite))
    for lower, triangle in [(True, np.tril), (False, np.triu)]:
        (solution,) = run("MatrixTriangularSolve", [definite, right], {"lower": lower}, "static")
        assert_near(triangle(definite) @ solution, right)


# Each radix, a chirp, and a length past those whose plans are kept.
@pytest.mark.parametrize("length", [2, 6, 22, 98, 125, 420, 1024, 2 * 1009, 2**17 + 2**16])
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.complex64, 1e-6), (np.complex128, 1e-14)])
def test_transforms_are_right_and_do_not_depend_on_the_batch(length, dtype, tolerance):
    z = random_array((19 if length < 10_000 else 2, length), dtype)
    sizes = [ints([length])]
    for name, inputs, function in [
        ("FFT", [z], np.fft.fft),
        ("IFFT", [z], np.fft.ifft),
        ("RFFT", [z.real.copy(), *sizes], np.fft.rfft),
        ("IRFFT", [z[:, : length // 2 + 1].copy(), *sizes], partial(np.fft.irfft, n=length)),
    ]:
        (y,) = run(name, inputs, {}, "static")
        assert_near(y, function(wide(inputs[0])), tolerance)
        (last,) = run(name, [inputs[0][-1], *inputs[1:]], {}, "static")
        np.testing.assert_array_equal(last, y[-1])


def hard_matrices(rows, columns, dtype):
    """Those on which iterations tend to stall, overflow or lose orthogonality."""
    x = random_array((rows, columns), dtype)
    steps = np.arange(max(rows, columns))
    grades = 10.0 ** (-200 * steps / len(steps))
    graded = x * grades[:rows, None] * grades[:columns] ** 0.25
    beside = np.eye(rows, columns, 1) + np.eye(rows, columns, -1)
    wilkinson = beside + np.eye(rows, columns) * np.abs(steps[:columns] - columns // 2)
    unitary = np.linalg.qr(random_array((len(steps),) * 2, dtype)).Q[:rows, :columns]
    bidiagonal = np.triu(np.tril(x, 1))
    matrices = [x, x * 1e300, x * 1e-300, 0 * x, 0 * x + 1, x[:, :2] @ x[:2], x * (x.real > 1.5)]
    matrices += [graded, graded[::-1, ::-1], beside, wilkinson, unitary, np.eye(rows, columns, 1)]
    matrices += [bidiagonal * (steps[:columns] % 3 != 1), np.triu(np.tril(graded[::-1, ::-1], 1))]
    return np.stack(matrices).astype(dtype)


def assert_unitary(basis):
    assert_near(adjoint(basis) @ basis, np.eye(basis.shape[1]))


@pytest.mark.parametrize("shape", [(2, 2), (3, 3), (9, 9), (41, 17), (17, 41), (101, 101)])
@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
@pytest.mark.parametrize("full", [False, True])
def test_qr_and_svd_of_hard_matrices(shape, dtype, full):
    matrices, count = hard_matrices(*shape, dtype), min(shape)
    settings = {"full_matrices": full}
    for x, q, r in zip(matrices, *run("Qr", [matrices], settings, "static"), strict=True):
        assert_unitary(q)
        assert_near(q @ np.triu(r), x)
    for x, sigma, u, v in zip(matrices, *run("Svd", [matrices], settings, "static"), strict=True):
        assert_near(sigma, np.linalg.svdvals(x))
        assert_unitary(u)
        assert_unitary(v)
        assert_near(u[:, :count] * sigma @ adjoint(v[:, :count]), x)


@pytest.mark.parametrize("size", [2, 3, 9, 21, 101])
@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
def test_eigenvalues_of_hard_matrices(size, dtype):
    matrices = hard_matrices(size, size, dtype)
    matrices = matrices + adjoint(matrices)
    results = run("SelfAdjointEig", [np.tril(matrices)], {}, "static")
    for x, values, vectors in zip(matrices, *results, strict=True):
        assert_near(values, np.linalg.eigvalsh(x))
        assert_unitary(vectors)
        assert_near(vectors * values @ adjoint(vectors), x)
