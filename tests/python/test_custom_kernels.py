"""Operators that run users' code: functions on NumPy arrays, and native kernels."""

import ctypes
import traceback
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx.parser
import pytest
from api_support import assert_same, build, run_script
from command_support import call

import ge
from ge.es import ops

X = np.array([[3, 1, 3], [0, 5, 1]], np.float32)
KERNEL = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)


@ge.numpy_op(onnx="com.example::Roll")
def RollRows(x, gain=None, shift=None, *, by=1, flip=False):
    x = np.roll(x, -by if flip else by, -1)
    return x * (1 if gain is None else gain) + (0 if shift is None else shift)


def test_a_numpy_function_runs_between_generated_kernels():
    model = ge.load(build(lambda x: RollRows(-x, None, 10, by=2) * x, [-1, -1]))
    for x in (X, X.T, X[:0]):
        assert_same(model.run([x])[0], (np.roll(-x, 2, -1) + 10) * x)
    assert model.statistics.compilations == 1
    assert not hasattr(ops, "RollRows")


def test_sizes_may_depend_on_data():
    @ge.numpy_op(outputs=["values", "counts"], infer=lambda x: [(x.dtype, [None]), ("int64", [-1])])
    def Distinct(x):
        return np.unique(x, return_counts=True)

    def function(x):
        values, counts = Distinct(x)
        return values + 1, counts

    values, counts = ge.load(build(function, [2, 3])).run([X])
    assert_same(values, np.float32([1, 2, 4, 6]))
    assert_same(counts, np.array([1, 2, 2, 1]))


def test_it_is_called_in_every_run_and_never_while_compiling():
    kept = []

    @ge.numpy_op
    def Count(x):
        kept.append(x)
        x += len(kept)
        return x

    model = ge.load(build(lambda x: Count(X) + x, [2, 3]))
    assert kept == []
    for calls in (1, 2):
        assert_same(model.run([X])[0], 2 * X + calls)
    del model
    assert_same(kept[0], X + 1)


def test_an_exception_comes_back_with_its_traceback(session):
    @ge.numpy_op
    def Positive(x):
        if (x < 0).any():
            raise ValueError("a negative element")
        return x

    session.add_graph(0, build(lambda x: Positive(x, name="picky"), [2, 3]))
    for _ in range(2):
        with pytest.raises(ge.Error, match=r'node "picky".*ValueError: a negative') as caught:
            session.run_graph(0, [-X])
        assert traceback.extract_tb(caught.value.__cause__.__traceback__)[-1].name == "Positive"
        assert_same(session.run_graph(0, [X])[0].numpy(), X)


@pytest.mark.parametrize(
    ("function", "infer", "message"),
    [
        (lambda x: x.astype(np.float64), None, r"gave f64\[2,3\] for output 0.* is f32\[2,3\]"),
        (lambda x: x[:1], None, r"gave f32\[1,3\]"),
        (lambda x: x[0], None, r"gave f32\[3\]"),
        (lambda x: None, None, "it returned None"),
        (lambda x: x, lambda x: (x.dtype, None), "rank of output 0 unknown"),
        (lambda x: x, lambda x: x.dtype, r"as \(dtype, shape\)"),
        (lambda x: x, lambda x: 1 / 0, "shape function raised ZeroDivisionError"),
        (lambda x: x, lambda x: (x.dtype, [x.shape[0] or 9, 3]), r"says is f32\[9,3\]"),
    ],
)
def test_wrong_results_are_errors(function, infer, message):
    faulty = ge.numpy_op(name="FaultyKernel", infer=infer)(function)
    with pytest.raises(ge.Error, match=rf'(?s)node "here".*{message}'):
        ge.load(build(lambda x: faulty(x, name="here"), [-1, 3])).run([X])


def test_threads_share_it_and_it_may_run_its_own_model():
    @ge.numpy_op
    def Factorial(x):
        return x * model.run([x - 1])[0] if x[0] > 1 else x

    model = ge.load(build(Factorial, [1]))
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda n: model.run([[n]])[0][0], [3, 4, 5] * 20)
    assert list(results) == [6, 24, 120] * 20


def test_python_may_exit_while_a_daemon_thread_is_in_it():
    script = """
    import threading, time, ge
    started = threading.Event()

    @ge.numpy_op
    def Slow(x):
        started.set()
        time.sleep(0.001)
        return x

    builder = ge.es.GraphBuilder()
    builder.set_graph_output(Slow(builder.create_input(shape=[1])))
    model = ge.load(builder.build_and_reset())

    def serve():
        while True:
            model.run([[1]])

    class SlowExit:
        def __del__(self, sleep=time.sleep):
            sleep(0.05)

    time.keep = SlowExit()
    threading.Thread(target=serve, daemon=True).start()
    started.wait()
    """
    assert run_script(script) == ""


def test_a_model_file_names_the_operator_and_holds_no_code(tmp_path):
    path = tmp_path / "roll.om"
    build(lambda x: RollRows(x, by=2, name="roll"), [-1, 3]).save(path)
    assert_same(ge.load(path).run([X])[0], np.roll(X, 2, -1))
    message = call("foothill", "run", path, status=1).stderr
    assert 'RollRows: node "roll"' in message
    assert "FOOTHILL_OP_LIBRARIES" in message


def test_onnx_nodes_bind_to_custom_operators(tmp_path):
    @ge.custom_op(onnx="com.example")
    def Shift(x, gain=None, shift=None):
        return x + shift if gain is None else x * gain

    text = """<ir_version: 10, opset_import: ["": 21, "com.example": 3]>
    net (float[n, 3] x) => (float[n, 3] y, float[n, 3] z) {
        y = com.example.Shift(x, "", x)
        z = com.example.Roll<flip = 1>(y, x)
    }"""
    ge.load(onnx.parser.parse_model(text).SerializeToString()).save(tmp_path / "m.om")
    assert_same(ge.load(tmp_path / "m.om").run([X])[1], np.roll(2 * X, -1, -1) * X)
    with pytest.raises(ge.Error, match=r"Shift \(org.other"):
        other = onnx.parser.parse_model(text.replace("com.example", "org.other"))
        ge.load(other.SerializeToString())


@pytest.mark.parametrize("target", ["ai.onnx::Gelu", "com.microsoft::Attention", "ge", "x::"])
def test_built_in_onnx_operators_stay(target):
    with pytest.raises(ge.Error, match="is built in, or is no ONNX operator"):
        ge.numpy_op(name="Usurper", onnx=target)(lambda x: x)


def test_a_compile_callback_builds_native_code_once_for_each_shape(tmp_path):
    shapes = []

    @ge.native_op(infer=lambda x, *, start: (x.dtype, x.shape[:1]))
    def RowSums(x, *, start=0.0):
        shapes.append(x.shape)
        rows, columns = x.shape
        source = tmp_path / f"{len(shapes)}.c"
        source.write_text(f"""
            int kernel(float** in, float** out) {{
              for (int i = 0; i < {rows}; ++i) out[0][i] = {start};
              for (int i = 0; i < {rows * columns}; ++i) out[0][i / {columns}] += in[0][i];
              return in[0][0] < 0 ? 7 : 0;
            }}""")
        call("cc", "-shared", "-fPIC", source, "-o", source.with_suffix(".so"))
        return ctypes.CDLL(source.with_suffix(".so")).kernel

    model = ge.load(build(lambda x: RowSums(x, start=0.5) * 2, [-1, -1]))
    for x in (X, X.T, X):
        assert_same(model.run([x])[0], 2 * x.sum(1) + 1)
    assert shapes == [(2, 3), (3, 2)]
    with pytest.raises(ge.Error, match=r"\(RowSums\): its kernel returned 7"):
        model.run([-X])


@pytest.mark.parametrize(
    ("kernel", "infer", "message"),
    [
        (4096, None, "not native code"),
        (X, None, "not native code"),
        (KERNEL(), None, "not native code"),
        (KERNEL(lambda *_: 0), lambda x: (x.dtype, [None]), "do not follow from"),
    ],
)
def test_a_faulty_native_kernel_is_refused_while_compiling(kernel, infer, message):
    faulty = ge.native_op(name="FaultyNative", infer=infer)(lambda x: kernel)
    with pytest.raises(ge.Error, match=message):
        ge.load(build(faulty, [2, 3]))
