"""What the linear algebra and signal operators refuse. ge_ops checks their values."""

import numpy as np
import pytest
from ge_ops.harness import run, sample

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
