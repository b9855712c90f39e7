"""The float8, float6, float4, int4 and int2 types, against ml_dtypes."""

import itertools

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx_support import assert_same, parse
from single_node import code_of

import ge

FLOAT8S = ["float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz"]
FLOATS = [*FLOAT8S, "float6_e2m3fn", "float6_e3m2fn", "float4_e2m1fn"]
INTEGERS = ["int4", "uint4", "int2", "uint2"]
POWERS = "float8_e8m0fnu"
NARROW = [*FLOATS, POWERS, *INTEGERS]

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")  # Overflow is the subject.


def spelled(dtype):
    return onnx.TensorProto.DataType.Name(code_of(dtype)).lower()


def every_value(dtype):
    bits = (ml_dtypes.iinfo if dtype in INTEGERS else ml_dtypes.finfo)(dtype).bits
    return np.arange(2**bits, dtype=np.uint8).view(dtype)


def cast_model(source, target, attributes=""):
    text = f"""({spelled(source)}[N] x) => ({spelled(target)}[N] y) {{
        y = Cast<to = {code_of(target)}{attributes}>(x) }}"""
    return parse(text, 24).SerializeToString()


def cast(x, dtype, attributes=""):
    return ge.load(cast_model(x.dtype, dtype, attributes)).run([x])[0]


def assert_same_numbers(result, expected):
    """Signs of zero count, but not which NaN it is."""
    assert result.dtype == expected.dtype
    result, expected = result.astype(np.float64), expected.astype(np.float64)
    np.testing.assert_array_equal(result, expected, strict=True)
    zeros = expected == 0
    np.testing.assert_array_equal(np.signbit(result[zeros]), np.signbit(expected[zeros]))


def around_boundaries(dtype, source):
    """Every value and every tie, the one past the largest too, with their neighbours."""
    values = np.unique(np.abs(every_value(dtype).astype(np.float64)))
    values = values[np.isfinite(values)]
    values = np.append(values, [2 * values[-1] - values[-2], 2 * values[-1], 1e-42, 3e38, np.inf])
    values.sort()
    points = np.concatenate([values, (values[:-1] + values[1:]) / 2]).astype(source)
    nearby = [np.nextafter(points, source(bound)) for bound in (0, np.inf)]
    return np.concatenate([points, *nearby])


@pytest.mark.parametrize("dtype", NARROW)
def test_every_code_widens(dtype):
    x = every_value(dtype)
    for wide in ["float32", "float64", "float16", "bfloat16", "bool"]:
        assert_same_numbers(cast(x, wide), x.astype(np.float64).astype(wide))


@pytest.mark.parametrize("source", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("dtype", FLOATS)
def test_rounds_to_nearest_even(dtype, source):
    x = around_boundaries(dtype, source)
    x = np.concatenate([x, -x, source([np.nan] if dtype in FLOAT8S else [])])
    assert_same_numbers(cast(x, dtype, ", saturate = 0"), x.astype(dtype))
    largest = source(ml_dtypes.finfo(dtype).max)
    assert_same_numbers(cast(x, dtype), np.clip(x, -largest, largest).astype(dtype))


@pytest.mark.parametrize("dtype", sorted(set(FLOATS) - set(FLOAT8S)))
def test_nan_is_zero_in_a_type_without_it(dtype):
    assert cast(np.float32([np.nan]), dtype).astype(np.float32) == 0


@pytest.mark.parametrize("mode", ["up", "down", "nearest"])
def test_powers_of_two(mode):
    x = around_boundaries(POWERS, np.float32)
    inside = (x >= 2.0**-127) & (x <= 2.0**127)
    rounded = onnx.numpy_helper.to_float8e8m0(np.clip(x, 2.0**-127, 2.0**127), True, mode)
    for saturate in [0, 1]:
        attributes = f', round_mode = "{mode}", saturate = {saturate}'
        expected = np.where(inside | saturate, rounded.astype(np.float32), np.nan).astype(POWERS)
        assert_same_numbers(cast(x, POWERS, attributes), expected)
        assert np.isnan(cast(np.float32([np.nan]), POWERS, attributes))


@pytest.mark.parametrize("dtype", INTEGERS)
def test_narrow_integers(dtype):
    for source in ["int8", "uint8", "int64", "bool"]:
        x = np.arange(-128, 128).astype(source)
        assert_same_numbers(cast(x, dtype), x.astype(dtype))
    for source in ["float16", "float32", "float64"]:
        x = np.arange(-20, 20, 0.25, source)
        assert_same_numbers(cast(x, dtype), x.astype(np.int32).astype(dtype))
        assert not cast(np.array([np.nan, np.inf, -np.inf], source), dtype).view(np.uint8).any()
    x = every_value(dtype)
    assert_same([cast(x, "int64")], [x.astype(np.int64)])


@pytest.mark.parametrize(
    ("source", "dtype"), list(itertools.permutations(["float8_e5m2", "float8_e4m3fnuz", "int4"], 2))
)
def test_between_narrow_types(source, dtype):
    x = every_value(source)
    wide = x.astype(np.float32)
    if dtype in INTEGERS:
        wide = np.where(np.isfinite(wide), wide, 0).astype(np.int32)
    assert_same_numbers(cast(x, dtype, ", saturate = 0"), wide.astype(dtype))


def test_integers_become_float8():
    x = np.arange(-600, 600)
    assert_same_numbers(cast(x, "float8_e5m2"), x.astype(np.float32).astype("float8_e5m2"))


@pytest.mark.parametrize("storage", ["raw", "typed", "external"])
@pytest.mark.parametrize("dtype", NARROW)
def test_stored_tensors_survive_a_model_file(dtype, storage, tmp_path):
    values = every_value(dtype)
    values = values[np.isfinite(values.astype(np.float32))]
    weights = np.random.default_rng(0).choice(values, (3, 7))  # The last byte is not full.
    name = spelled(dtype)
    model = parse(
        f"""({name}[N,2] x) => ({name}[7,3] y, {name}[?,?] z) {{
            y = Transpose(weights)  t = Transpose(x)  z = Pad(t, pads) }}""",
        25,
        pads=np.int64([0, 0, 0, 1]),
    )
    raw = storage != "typed"
    tensor = onnx.helper.make_tensor("weights", code_of(dtype), (3, 7), weights, raw)
    model.graph.initializer.append(tensor)
    onnx.save(
        model, tmp_path / "m.onnx", save_as_external_data=storage == "external", size_threshold=0
    )
    ge.load(tmp_path / "m.onnx").save(tmp_path / "m.om")
    x = values[:4].reshape(2, 2)
    y, z = ge.load(tmp_path / "m.om").run([x])
    assert_same_numbers(y, weights.T)
    assert z.dtype == x.dtype
    assert_same([z.view(np.uint8)], [np.pad(x.T.view(np.uint8), [(0, 0), (0, 1)])])


def test_packed_data_of_the_wrong_length_is_refused():
    model = parse("() => (int4[5] y) { y = Identity(w) }", w=np.zeros(5, "int4"))
    model.graph.initializer[0].raw_data = bytes(5)
    with pytest.raises(ge.Error, match="amount of data"):
        ge.load(model.SerializeToString())


@pytest.mark.parametrize("dtype", FLOAT8S)
def test_classification(dtype):
    text = f"""({spelled(dtype)}[N] x) => (bool[N] a, bool[N] b, bool[N] c) {{
        a = IsNaN(x)  b = IsInf(x)  c = IsInf<detect_negative = 0>(x) }}"""
    x = every_value(dtype)
    wide = x.astype(np.float32)
    results = ge.load(parse(text).SerializeToString()).run([x])
    assert_same(results, [np.isnan(wide), np.isinf(wide), wide == np.inf])


def test_filled_constant():
    text = """(int64[1] n) => (float[?] y) { c = ConstantOfShape(n)  y = Cast<to = 1>(c) }"""
    model = parse(text)
    value = onnx.numpy_helper.from_array(np.array([-1.5], "float8_e4m3fn"))
    model.graph.node[0].attribute.append(onnx.helper.make_attribute("value", value))
    results = ge.load(model.SerializeToString()).run([np.int64([3])])
    assert_same(results, [np.float32([-1.5] * 3)])


@pytest.mark.parametrize("node", ["Add(x, x)", "Equal(x, x)", "MatMul(x, x)", "ReduceMax(x)"])
def test_arithmetic_is_refused(node):
    model = parse(f"(float8e4m3fn[2,2] x) => (float8e4m3fn[2,2] y) {{ y = {node} }}")
    with pytest.raises(ge.Error, match=r'(?s)node "y".*f8e4m3fn.*cast it'):
        ge.load(model.SerializeToString())


def test_bitcast_keeps_the_width():
    def load(to):
        text = f"(int4[N] x) => (uint4[N] y) {{ y = BitCast<to = {code_of(to)}>(x) }}"
        return ge.load(parse(text, 26).SerializeToString())

    x = every_value("int4")
    assert_same_numbers(load("uint4").run([x])[0], x.view("uint4"))
    with pytest.raises(ge.Error, match="type of 4 bits"):
        load("uint8")
