"""The parts of complex numbers, and Fourier transforms."""

import numpy as np

from ge_ops.harness import COMPLEX32, Case, awkward, cases, ints, is_complex, sample, types_of, wide


def part_type(dtype):
    return np.dtype(f"f{dtype.itemsize // 2}") if is_complex(dtype) else dtype


def complex_type(dtype):
    return {"float16": COMPLEX32, "float64": np.complex128}.get(part_type(dtype).name, np.complex64)


PARTS = {"Real": np.real, "Imag": np.imag, "Angle": np.angle, "ComplexAbs": np.abs}


@cases(*PARTS)
def part(name):
    for dtype in types_of(name):
        x = awkward(dtype)
        yield Case([x], PARTS[name](wide(x)).astype(part_type(dtype)))
    for x in (sample(dtype=np.complex64), sample(0, 2, dtype=np.complex64)):
        yield Case([x], PARTS[name](x))
    x = np.complex64([3 + 4j] if name != "Angle" else [2])
    yield Case([x], PARTS[name](wide(x)), {"Tout": np.float64})


@cases("Conj")
def conjugate(name):
    for dtype in types_of(name):
        x = awkward(dtype)
        yield Case([x], np.conj(wide(x)).astype(dtype), exact=True)


@cases("Complex")
def make_complex(name):
    for dtype in types_of(name):
        real, imaginary = awkward(dtype)[:, None], awkward(dtype)
        expected = np.empty((real.size, real.size), np.complex128)
        expected.real, expected.imag = wide(real), wide(imaginary)
        yield Case([real, imaginary], expected.astype(complex_type(dtype)), exact=True)
    yield Case([sample(), sample()], np.complex128(sample() * (1 + 1j)), {"Tout": 17})


TRANSFORMS = {"FFT": np.fft.fft, "IFFT": np.fft.ifft, "FFT2D": np.fft.fft2, "IFFT2D": np.fft.ifft2}


def spectrum_case(inputs, expected, dtype, **attributes):
    """An error is relative to the whole spectrum."""
    return Case(inputs, expected.astype(dtype), attributes, np.abs(expected).max(initial=0))


@cases(*TRANSFORMS)
def transform(name):
    examples = [sample(2, 6, 20, dtype=dtype) for dtype in types_of(name)]
    # Lengths of 1, with a small prime, with a large one, and enough rows for several threads.
    shapes = [(1, 1), (7, 13), (37, 2 * 101), (0, 2, 4), (256, 64)]
    for x in examples + [sample(*shape, dtype=np.complex128) for shape in shapes]:
        yield spectrum_case([x], TRANSFORMS[name](wide(x)), x.dtype)


@cases("RFFT", "IRFFT")
def real_transform(name):
    function = np.fft.rfft if name == "RFFT" else np.fft.irfft
    single, double = types_of(name)
    examples = [(single, (3, 9), length) for length in (9, 16, 4, 1, 41)]
    for dtype, shape, length in [*examples, (double, (9,), 17), (single, (0, 4), 6)]:
        x = sample(*shape, dtype=dtype)
        result_type = complex_type(dtype) if name == "RFFT" else part_type(dtype)
        yield spectrum_case([x, ints([length], np.int32)], function(wide(x), length), result_type)


def short_time(x, window, n_fft, hop_length=0, win_length=0, normalized=False, onesided=True):
    length = win_length or n_fft
    before = (n_fft - length) // 2
    weights = np.pad(
        np.ones(length) if window is None else window, (before, n_fft - length - before)
    )
    starts = range(0, x.shape[-1] - n_fft + 1, hop_length or n_fft // 4)
    frames = np.stack([x[..., start : start + n_fft] * weights for start in starts], -1)
    function = np.fft.rfft if onesided and np.isrealobj(frames) else np.fft.fft
    return function(frames, axis=-2, norm="ortho" if normalized else None)


@cases("STFT")
def stft(name):
    def case(x, window=None, return_complex=True, **attributes):
        expected = short_time(wide(x), None if window is None else wide(window), **attributes)
        dtype = complex_type(x.dtype)
        if not return_complex:
            expected, dtype = np.stack([expected.real, expected.imag], -1), part_type(x.dtype)
        return spectrum_case(
            [x, window], expected, dtype, return_complex=return_complex, **attributes
        )

    for dtype in types_of(name):
        yield case(sample(2, 21, dtype=dtype), sample(8, dtype=dtype), n_fft=8)
    yield case(sample(20), n_fft=7, hop_length=3, win_length=4, normalized=True)
    yield case(sample(2, 9), sample(5), False, n_fft=8, win_length=5, onesided=False)
    yield case(sample(8), sample(8, dtype=np.complex64), n_fft=8)
