"""Describes examples of an operator, and runs them."""

from dataclasses import dataclass, field

import ml_dtypes
import numpy as np

import ge
from ge import _native
from ge.es import GraphBuilder, ops

BFLOAT16 = np.dtype(ml_dtypes.bfloat16)
COMPLEX32 = np.dtype(ml_dtypes.complex32)
INT64_MIN, INT64_MAX = -(2**63), 2**63 - 1

# Relative errors: a rounding for half types, and those of a short formula for the others.
TOLERANCES = {"float16": 2**-10, "bfloat16": 2**-7, "float32": 2e-6, "float64": 1e-14}
# The error of a complex number is relative to its magnitude.
TOLERANCES |= {"complex32": 2**-10, "complex64": 2e-6, "complex128": 1e-14}

# "static": every shape is declared. "dynamic": every size is -1. "fed": so are they, and shapes,
# axes and bounds arrive as inputs too.
MODES = ("static", "dynamic", "fed")


@dataclass
class Setting:
    """An input that programs usually give as a constant."""

    array: np.ndarray


def ints(values, dtype=np.int64):
    return Setting(np.array(values, dtype))


@dataclass
class Case:
    inputs: list
    # An array or a list of them. Where no one answer is right (random numbers, decompositions), a
    # function instead: it is called with the outputs, and asserts what must hold of them.
    expected: object
    attributes: dict = field(default_factory=dict)
    # Errors count relative to the result plus this, for formulas whose terms cancel.
    magnitude: float = 0
    exact: bool = False  # Every bit, but for which NaN.
    # The relative error of `expected` itself, where that is more than a float64's rounding.
    reference_error: float = 0
    # Names such as "NCHW", by the position of the input, or by "output" for the first output.
    formats: dict = field(default_factory=dict)

    def modes(self):
        # Sizes work alike for every type, so other types spare the compiler the repeats.
        arrays = [item for item in flattened(self.inputs) if isinstance(item, np.ndarray)]
        if arrays and not any(array.dtype.name in ("float32", "bool") for array in arrays):
            return MODES[:1]
        return MODES if any(isinstance(item, Setting) for item in self.inputs) else MODES[:2]


@dataclass
class Scenario:
    """For an operator that means nothing alone: a function that builds graphs and asserts."""

    run: object


CASES = {}


def cases(*names):
    """Registers a generator of cases. It is given the operator's name."""

    def register(generator):
        for name in names:
            assert name not in CASES
            CASES[name] = generator
        return generator

    return register


def flattened(inputs):
    return [part for item in inputs for part in (item if isinstance(item, list) else [item])]


def types_of(name, port=0):
    """Every type that the operator says it takes."""
    return [np.dtype(dtype) for dtype in _native.find_built_in(name).inputs[port].types]


def is_float(dtype):
    """Real or complex."""
    return np.dtype(dtype).name in TOLERANCES


def is_complex(dtype):
    return np.dtype(dtype).kind == "c"


def wide(array):
    """Floats as float64 or complex128, in which the expected values are worked out."""
    if is_complex(array.dtype):
        return array.astype(np.complex128)
    return array.astype(np.float64) if is_float(array.dtype) else array


def sample(*shape, dtype=np.float32, seed=0):
    """Small values that every type holds exactly."""
    dtype = np.dtype(dtype)
    whole = np.random.default_rng([seed, *shape]).integers(-12, 13, shape)
    if dtype.kind == "b":
        return np.asarray(whole > 0)
    if is_complex(dtype):
        return np.asarray(whole / 4 + 1j * sample(*shape, seed=seed + 1000)).astype(dtype)
    if is_float(dtype):
        return np.asarray(whole / 4).astype(dtype)
    return np.asarray(np.abs(whole) if dtype.kind == "u" else whole).astype(dtype)


def awkward(dtype):
    """A vector of the values at which formulas tend to break."""
    if dtype.kind == "b":
        return np.array([False, True])
    if is_complex(dtype):
        values = np.array([0, 1, 2, 1j, 2j, 1e-3 + 2e-3j, 0.5 - 0.75j, 1.5 + 2.5j, 3 - 0.125j])
        return np.concatenate([values, -values]).astype(dtype)
    if is_float(dtype):
        sizes = [0, 1e-4, 0.1, 0.5, 1, 1.5, 2.5, 3, 7, 20, 100, 6e4, np.inf]
        return np.array([*sizes, *(-np.array(sizes)), np.nan]).astype(dtype)
    limits = np.iinfo(dtype)
    values = [0, 1, 2, 3, 7, 100, limits.max - 1, limits.max]
    return np.array(values + [-1, -2, -7, limits.min + 1] * (dtype.kind == "i"), dtype)


def run(name, inputs, attributes, mode, formats=None):
    """The outputs of one node called "subject"."""
    builder = GraphBuilder(name)
    feeds = []

    def feed(array, is_static):
        feeds.append(array)
        shape = list(array.shape) if is_static else [-1] * array.ndim
        return builder.create_input(data_type=array.dtype, shape=shape)

    def argument(item):
        if isinstance(item, list):
            return [argument(part) for part in item]
        if isinstance(item, Setting):
            return feed(item.array, True) if mode == "fed" else builder.create_const(item.array)
        return None if item is None else feed(item, mode == "static")

    arguments = [argument(item) for item in inputs]
    formats = {place: ge.graph.Format[f"FORMAT_{text}"] for place, text in (formats or {}).items()}
    output_format = formats.pop("output", None)
    for position, input_format in formats.items():
        arguments[position].set_format(input_format)
    results = getattr(ops, name)(*arguments, name="subject", **attributes)
    results = results if isinstance(results, tuple) else [results]
    if output_format is not None:
        results[0].set_format(output_format)
    for result in results:
        builder.set_graph_output(result)
    return ge.load(builder.build_and_reset()).run(feeds)


def assert_close(actual, expected, magnitude=0, exact=False, reference_error=0):
    expected = np.asarray(expected)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    if not is_float(expected.dtype):
        np.testing.assert_array_equal(actual, expected)
    elif exact and is_complex(expected.dtype):
        for part in (np.real, np.imag):
            assert_close(part(wide(actual)), part(wide(expected)), exact=True)
    elif exact:
        np.testing.assert_array_equal(wide(actual), wide(expected))
        zeros = wide(expected) == 0
        np.testing.assert_array_equal(*(np.signbit(wide(x)[zeros]) for x in (actual, expected)))
    else:
        tolerance = TOLERANCES[expected.dtype.name] + reference_error
        spacing = float(ml_dtypes.finfo(expected.dtype).smallest_subnormal)
        actual, expected = wide(actual), wide(expected)
        if is_complex(expected.dtype):  # Libraries differ on which part is infinite, and which NaN.
            actual, expected = (np.where(np.isfinite(z), z, np.nan) for z in (actual, expected))
        np.testing.assert_allclose(
            actual, expected, rtol=tolerance, atol=tolerance * magnitude + spacing
        )


def check_outputs(outputs, case):
    if callable(case.expected):
        assert case.expected(*outputs) is None, "a property check must assert, not return"
        return
    expected = case.expected if isinstance(case.expected, list) else [case.expected]
    for actual, wanted in zip(outputs, expected, strict=True):
        assert_close(actual, wanted, case.magnitude, case.exact, case.reference_error)


def check(name, case):
    if isinstance(case, Scenario):
        assert case.run() is None, "a scenario must assert, not return"
        return
    for mode in case.modes():
        try:
            check_outputs(run(name, case.inputs, case.attributes, mode, case.formats), case)
        except (AssertionError, ge.Error) as error:
            error.add_note(f"in {mode} mode, for {case.attributes} and {case.inputs}")
            raise
