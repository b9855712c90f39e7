"""`foothill gen-es`, and examples/custom_op from its prototypes to ACL."""

import inspect
import runpy
from pathlib import Path

import numpy as np
import pytest
from api_support import assert_same, build, run_python
from command_support import call, save

import ge
from ge.graph import DataType

EXAMPLE = Path(__file__).parents[2] / "examples/custom_op"

HEADER = r'''
#define HIDDEN REG_OP(InMacro) \
    .INPUT(x, T)
// REG_OP(InComment)
namespace ge {
/**
 * @brief Says """ and \N{oops} and {braces}, 加法. \
 */
REG_OP(Everything)  // Not the description.
    .INPUT(x, TensorType({DT_FLOAT, DT_FLOAT16}))
    .OPTIONAL_INPUT(in, "T")
    .DYNAMIC_INPUT(rest, TensorType::ALL()) /* .INPUT(gone, T) */
    .OUTPUT(y, "T")
    .DYNAMIC_OUTPUT(others, "T")
    .REQUIRED_ATTR(lambda, Float)
    .ATTR(count, Int, -0x10L)
    .ATTR(eps, Float, 1e-5f)
    .ATTR(flag, Bool, true)
    .ATTR(mode, String, "a\"\"\"\n" "\\ // )")
    .ATTR(axes, ListInt, {1})
    .ATTR(pads, ListListInt, {{1, 2}, {},})
    .ATTR(kind, Type, ge::DT_INT8)
    .ATTR(table, Tensor, Tensor())
    .DATATYPE(T, TensorType({DT_FLOAT}))
    .OP_END_FACTORY_REG(Everything)
}
'''


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def generate(contents, status=0):
    Path("ops.h").write_bytes(contents)
    return call("foothill", "gen-es", "ops.h", "-o", "es_ops.py", status=status)


def test_the_function_follows_the_prototype():
    generate(HEADER.encode())
    module = runpy.run_path("es_ops.py")
    assert module["__all__"] == ["Everything"]
    function = module["Everything"]
    assert function.__doc__.startswith('@brief Says """ and \\N{oops} and {braces}, 加法. \\\n')
    assert list(inspect.signature(function).parameters)[:4] == ["x", "in_", "rest", "lambda_"]
    seen = {}

    @ge.custom_op(prototype=function)
    def compile_everything(x, in_, rest, *, lambda_, **attributes):
        seen.update(attributes, in_=in_)
        return x * lambda_, *(-item for item in rest)

    x = np.float32([1, 2])
    results = ge.load(build(lambda x: function(x, None, [x, x + 1], lambda_=3), [2])).run([x])
    assert_same(np.array(results), np.array([3 * x, -x, -x - 1]))
    assert inspect.signature(function).parameters["kind"].default is DataType.DT_INT8
    assert seen == {
        "in_": None,
        "count": -16,
        "eps": 1e-5,
        "flag": True,
        "mode": 'a"""\n\\ // )',
        "axes": [1],
        "pads": [[1, 2], []],
        "kind": np.int8,
        "table": None,
    }


def test_line_ends_and_a_byte_order_mark_change_nothing():
    generate(HEADER.encode())
    plain = Path("es_ops.py").read_text()
    generate(HEADER.replace("\n", "\r\n").encode("utf-8-sig"))
    assert Path("es_ops.py").read_text() == plain
    generate(HEADER.encode("gbk"))
    assert "Everything" in runpy.run_path("es_ops.py")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (".OUTPUT(y", ".OUTPUTS(y", 'ops.h:13: a clause belongs here, not "OUTPUTS"'),
        ("(rest,", "(x,", "ops.h:12: a name that the operator has not used"),
        ("-0x10L", "1.5", "ops.h:16: a whole number"),
        ("1e-5f", "kEpsilon", "ops.h:17: a number"),
        ("Bool, true", "Bytes, {}", "ops.h:18: an attribute's type"),
        ("REG(Everything)", "REG(Other)", 'ops.h:25: "Everything" belongs here'),
        (".OP_END_FACTORY_REG(Everything)", "", "ops.h:26: a clause such as"),
        ('(y, "T")', '(y, "T"', 'ops.h:14: ")" belongs here'),
        ("T) */", "T)", "ops.h:12: a comment or a string does not end"),
        ("(flag,", "(lambda_,", "ops.h:9: in Python, the name lambda_ is in use"),
        ("Everything", "Value", "ops.h:9: Value has no output, or a name"),
        ("REG_OP(Every", "REG(Every", "has no REG_OP"),
    ],
)
def test_a_mistake_is_reported_with_its_line(old, new, message):
    assert message in generate(HEADER.replace(old, new).encode(), status=1).stderr
    assert not Path("es_ops.py").exists()


def test_only_its_own_files_are_overwritten():
    Path("es_ops.py").write_text("precious = 1\n")
    assert "gen-es did not write it" in generate(HEADER.encode(), status=1).stderr
    assert Path("es_ops.py").read_text() == "precious = 1\n"


def test_the_example(monkeypatch):
    generated = call("foothill", "gen-es", EXAMPLE / "custom_ops.h").stdout
    assert generated == (EXAMPLE / "es_custom/ops.py").read_text()
    cflags, libs = (call("foothill", "config", f).stdout.split() for f in ("--cflags", "--libs"))
    call("c++", "-shared", "-fPIC", *cflags, EXAMPLE / "kernels.cpp", "-o", "kernels.so", *libs)
    call("cc", *cflags, EXAMPLE / "run_model.c", "-o", "run_model", *libs)
    assert run_python(EXAMPLE / "build_model.py", "kernels.so", "model.om") == "online: 4 5 6 8\n"

    assert "MovingAverage: node" in call("./run_model", "model.om", status=1).stderr
    call("foothill", "run", "--op-library", "kernels.so", "model.om")
    save("(float[n] x) => (float[n] y) { y = com.example.MovingAverage<decay = 0.0>(x) }")
    call("atc", "--model=m.onnx", "--output=m", status=1)
    call("atc", "--model=m.onnx", "--output=m", "--op_library=kernels.so")

    monkeypatch.setenv("FOOTHILL_OP_LIBRARIES", "missing.so")
    message = call("./run_model", "model.om", status=1).stderr
    assert 'FOOTHILL_OP_LIBRARIES: cannot load the operator library "missing.so"' in message
    monkeypatch.setenv("FOOTHILL_OP_LIBRARIES", "kernels.so:")
    assert call("./run_model", "model.om").stdout == "ACL: 4 5 6 8\n"
    np.save("x.npy", np.float32([1, 5, 2]))
    call("foothill", "run", "m.om", "x.npy", "-o", "y.npy")
    assert_same(np.load("y.npy"), np.load("x.npy"))
