"""Complex and quantised element types: accuracy, fusion, and the ways in and out."""

import subprocess

import numpy as np
import onnx
import pytest
from api_support import assert_same, build
from ge_ops.harness import COMPLEX32, assert_close, sample
from onnx import TensorProto, helper

import ge
from ge.es import GraphBuilder, ops
from ge.graph import DataType, Tensor

TYPES = [np.complex64, np.complex128]
QUANTISED = {
    DataType.DT_QINT8: np.int8,
    DataType.DT_QINT16: np.int16,
    DataType.DT_QINT32: np.int32,
    DataType.DT_QUINT8: np.uint8,
    DataType.DT_QUINT16: np.uint16,
}


def apply(function, *arrays):
    graph = build(function, *([-1] * x.ndim for x in arrays), dtype=arrays[0].dtype)
    return ge.load(graph).run(arrays)[0]


def grid(sizes, dtype):
    """Every pair of these parts, with either sign."""
    parts = np.concatenate([sizes, -np.array(sizes, float)])
    z = np.empty((parts.size, parts.size), dtype)
    z.real, z.imag = parts[:, None], parts
    return z.ravel()


def check(function, reference, *arrays):
    with np.errstate(all="ignore"):
        expected = reference(*(x.astype(np.clongdouble) for x in arrays))
        expected = expected.astype(
            arrays[0].dtype if expected.dtype.kind == "c" else arrays[0].real.dtype
        )
    assert_close(apply(function, *arrays), expected)


WIDE_RANGE = {"Abs": np.abs, "Sqrt": np.sqrt, "Log": np.log, "Tanh": np.tanh, "Tan": np.tan}
WIDE_RANGE |= {"Asin": np.arcsin, "Acos": np.arccos, "Atan": np.arctan}
WIDE_RANGE |= {"Asinh": np.arcsinh, "Acosh": np.arccosh, "Atanh": np.arctanh}
GROWING = {"Exp": np.exp, "Sin": np.sin, "Cos": np.cos, "Sinh": np.sinh, "Cosh": np.cosh}


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("name", WIDE_RANGE | GROWING)
def test_functions_on_both_sides_of_each_cut_and_at_every_scale(name, dtype):
    limits = np.finfo(dtype)
    sizes = [0, limits.tiny, 1e-20, 1e-5, 0.3, 0.999, 1, 1.001, 2, 9, 30]
    if name in WIDE_RANGE:
        sizes += [1e10, 1e25, limits.max / 4]
    check(getattr(ops, name), (WIDE_RANGE | GROWING)[name], grid(sizes, dtype))


@pytest.mark.parametrize("dtype", TYPES)
def test_nothing_overflows_before_the_result_does(dtype):
    limits = np.finfo(dtype)
    z = grid([0, limits.tiny, 1, 3, limits.max / 3, limits.max * 0.9], dtype)
    for name in ("Abs", "Sqrt", "Log"):
        check(getattr(ops, name), WIDE_RANGE[name], z)
    check(ops.Div, np.divide, z[:, None], z[None])
    check(ops.Exp, np.exp, np.array([np.log(limits.max) + 0.2 + 0.8j], dtype))


def test_infinities_and_nan():
    z = grid([0, 2, np.inf, np.nan], np.complex64)
    for name, reference in [("IsNan", np.isnan), ("IsInf", np.isinf), ("IsFinite", np.isfinite)]:
        assert_same(apply(getattr(ops, name), z), reference(z))
    assert_same(apply(ops.Abs, z), np.hypot(z.real, z.imag))
    z = grid([0, np.inf], np.complex64)
    assert_close(apply(ops.Sqrt, z), np.sqrt(z), exact=True)


def test_a_constant_whole_power_is_exact():
    z = np.complex128([1j, 2 - 3j, 0])
    assert_same(apply(lambda x: x**5, z), z * z * z * z * z)


def test_a_formula_is_one_kernel_and_takes_python_numbers():
    model = ge.load(build(lambda a, b: a * b * 0.5j + 1, [-1], [-1], dtype=np.complex64))
    a, b = (sample(37, dtype=np.complex64, seed=seed) / 4 for seed in (0, 1))
    assert_close(model.run([a, b])[0], a * b * 0.5j + 1, magnitude=1)
    assert model.statistics.steps == 1


def test_a_complex_constant_does_not_fit_a_real_operand():
    with pytest.raises(ge.Error, match="the constant is complex"):
        apply(lambda x: x * 1j, sample(2))


@pytest.mark.parametrize("dtype", [COMPLEX32, *TYPES])
def test_a_model_file_keeps_complex_weights(dtype, tmp_path):
    weights, x = sample(20, 30, dtype=dtype), sample(20, 30, dtype=dtype, seed=1)
    build(lambda x: (x + weights, x), [20, 30], dtype=dtype).save(tmp_path / "m.om")
    outputs = ge.load(tmp_path / "m.om").run([x])
    assert_same(outputs[0], (x.astype(complex) + weights.astype(complex)).astype(dtype))
    assert_same(outputs[1], x)


def test_the_command_reads_and_writes_complex_arrays(tmp_path):
    build(lambda x: x * x, [2, 3], dtype=np.complex64).save(tmp_path / "m.om")
    x = sample(2, 3, dtype=np.complex64)
    np.save(tmp_path / "x.npy", x.astype(">c16"))
    command = ["foothill", "run", "m.om", "x.npy", "--output", "y.npy"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    assert_same(np.load(tmp_path / "y.npy"), x * x)


def test_onnx_carries_complex_values_through_a_loop():
    def value(name, code=TensorProto.COMPLEX64, shape=None):
        return helper.make_tensor_value_info(name, code, shape)

    body = helper.make_graph(
        [
            helper.make_node("Where", ["mask", "z", "w"], ["chosen"]),
            helper.make_node("Transpose", ["chosen"], ["next"]),
        ],
        "body",
        [value("i", TensorProto.INT64, []), value("go", TensorProto.BOOL, []), value("z")],
        [value("go", TensorProto.BOOL, []), value("next"), value("chosen")],
    )
    x, w = (sample(2, 2, dtype=np.complex64, seed=seed) for seed in (0, 1))
    mask = np.array([[True, True], [False, True]])
    weights = [
        helper.make_tensor("w", TensorProto.COMPLEX64, [2, 2], w.ravel()),
        onnx.numpy_helper.from_array(mask, "mask"),
    ]
    graph = helper.make_graph(
        [helper.make_node("Loop", ["n", "", "x"], ["last", "all"], body=body)],
        "loop",
        [value("n", TensorProto.INT64, []), value("x", shape=[2, 2])],
        [value("last"), value("all")],
        weights,
    )
    model = ge.load(helper.make_model(graph).SerializeToString())
    first = np.where(mask, x, w)
    second = np.where(mask, first.T, w)
    last, stacked = model.run([2, x])
    assert_same(last, second.T)
    assert_same(stacked, np.stack([first, second]))
    assert model.run([0, x])[1].shape == (0, 2, 2)


@pytest.mark.parametrize("data_type", QUANTISED)
def test_a_quantised_type_computes_as_its_integer_and_is_kept(data_type, tmp_path):
    x = sample(3, 4, dtype=QUANTISED[data_type])
    builder = GraphBuilder("quantised")
    value = builder.create_input(data_type=data_type, shape=[-1, 4])
    plain = ops.Cast(value, dst_type=x.dtype)
    results = [
        (value + 1, x + 1, data_type),
        (ops.Maximum(value, x[::-1]), np.maximum(x, x[::-1]), data_type),
        (ops.ReduceMin(ops.Transpose(value, [1, 0]), [0]), x.min(1), data_type),
        (ops.Shape(value), np.int32(x.shape), DataType.DT_INT32),
        (plain, x, Tensor.from_numpy(x).get_data_type()),
        (ops.Cast(plain, dst_type=data_type), x, data_type),
    ]
    for result, _, _ in results:
        builder.set_graph_output(result)
    builder.build_and_reset().save(tmp_path / "m.om")
    model = ge.load(tmp_path / "m.om")
    tensor = Tensor(x, None, data_type)
    assert tensor.get_data_type() == data_type
    for given in (x, tensor):
        for output, (_, expected, wanted_type) in zip(model.run([given]), results, strict=True):
            assert_same(output, expected)
            assert Tensor.from_numpy(output).get_data_type() == wanted_type
