"""Decompositions, solvers, distances and Fourier transforms."""

import numpy as np

from operator_cases.case import (
    Case,
    Cases,
    Constant,
    Size,
    functional,
    normal,
    scalar,
    torch,
    with_library,
)


def _decompositions(size: Size) -> Cases:
    side = size.pick(8, 256)
    identity = np.eye(side, dtype=np.float32)
    x, rhs = normal(side, side), normal(side, side // 4)
    # Its eigenvalues are near 1, so it is well conditioned and its determinant is in range.
    regular = identity + x / (4 * side**0.5)
    definite = regular @ regular.T
    tall = normal(2 * side, side)
    yield Case("Cholesky", [definite], np.linalg.cholesky, torch.linalg.cholesky)
    yield Case("MatrixInverse", [regular], np.linalg.inv, torch.linalg.inv)
    yield Case("MatrixSolve", [regular, rhs], np.linalg.solve, torch.linalg.solve)
    yield Case(
        "MatrixTriangularSolve",
        [np.tril(regular), rhs],
        None,
        lambda a, b: torch.linalg.solve_triangular(a, b, upper=False),
    )
    yield Case(
        "MatrixSolveLs",
        [tall, normal(2 * side, side // 4), scalar(0, np.float64)],
        *with_library(lambda lib, a, b: lib.linalg.lstsq(a, b)[0]),
    )
    yield Case("MatrixDeterminant", [regular], np.linalg.det, torch.linalg.det)
    yield Case("LogMatrixDeterminant", [x], np.linalg.slogdet, torch.linalg.slogdet)
    yield Case(
        "Lu", [regular], None, lambda x: torch.linalg.lu_factor(x)[0], output_idx_type=np.int32
    )
    yield Case("Pinverse", [tall], np.linalg.pinv, torch.linalg.pinv)
    # A vector's sign is free, and float32 pins it down only as well as its value is set apart.
    yield Case("Qr", [tall], np.linalg.qr, torch.linalg.qr, compared=np.abs)
    yield Case(
        "SelfAdjointEig",
        [x + x.T],
        np.linalg.eigh,
        torch.linalg.eigh,
        compared=np.abs,
        tolerance=1e-2,
    )
    yield Case(
        "Svd",
        [x],
        *with_library(lambda lib, x: lib.linalg.svd(x, full_matrices=False)[:2]),
        outputs=[1, 0],
        compared=np.abs,
        tolerance=1e-2,
    )


def _vectors(size: Size) -> Cases:
    rows, columns = size.matrix
    x, y = normal(rows, columns), normal(rows, columns, seed=1)
    yield Case("Trace", [x], np.trace, torch.trace)
    yield Case(
        "CosineSimilarity",
        [x, y],
        lambda x, y: np.vecdot(x, y) / np.sqrt(np.vecdot(x, x) * np.vecdot(y, y)),
        functional.cosine_similarity,
    )
    arrows = [normal(rows * columns // 4, 3, seed=seed) for seed in range(2)]
    yield Case("Cross", arrows, np.cross, torch.linalg.cross)
    points = [normal(*size.pick((16, 16), (512, 64)), seed=seed) for seed in range(2)]
    yield Case("Cdist", points, None, torch.cdist)


def _signals(size: Size) -> Cases:
    rows, columns = size.matrix
    x = normal(rows, columns)
    z = x + 1j * normal(rows, columns, seed=1)
    yield Case("FFT", [z], np.fft.fft, torch.fft.fft)
    yield Case("IFFT", [z], np.fft.ifft, torch.fft.ifft)
    yield Case("FFT2D", [z], np.fft.fft2, torch.fft.fft2)
    yield Case("IFFT2D", [z], np.fft.ifft2, torch.fft.ifft2)
    length = Constant(np.array([columns], np.int32))
    yield Case("RFFT", [x, length], np.fft.rfft, torch.fft.rfft)
    yield Case("IRFFT", [np.fft.rfft(x), length], np.fft.irfft, torch.fft.irfft)
    # The large one is Whisper's: thirty seconds of speech.
    samples, frame, hop = size.pick((512, 64, 32), (480_000, 400, 160))
    window = np.hanning(frame).astype(np.float32)
    yield Case(
        "STFT",
        [normal(1, samples), window],
        None,
        lambda x, window: torch.stft(
            x, frame, hop, window=window, center=False, return_complex=True
        ),
        n_fft=frame,
        hop_length=hop,
    )


def cases(size: Size) -> Cases:
    for group in (_decompositions, _vectors, _signals):
        yield from group(size)
