"""The package's types and docstrings, as a user's tools see them."""

import ast
import inspect
import re
import subprocess
import sys
from pathlib import Path

import ge
from ge.es import ops

STUBS = Path(ops.__file__).with_suffix(".pyi")

PROGRAM = """
from typing import assert_type

import numpy as np

import ge
from ge.es import GraphBuilder, Value, if_, ops, while_
from ge.graph import DataType, Tensor

builder = GraphBuilder()
x = builder.create_input(shape=[None, 4])
y = assert_type(ops.SoftmaxV2(1 + x[:, ::2] * 2.0, axes=[-1], name="softmax"), Value)
assert_type(ops.TopK(y, 1), tuple[Value, Value])
assert_type(ops.Split(0, y, num_split=2), tuple[Value, ...])
assert_type(ops.ConcatV2([y, np.ones(2)], 0), Value)
ops.Cast(y, dst_type=np.float16), ops.Cast(y, dst_type=DataType.DT_INT8)
assert_type(if_(y > 0, lambda: y, lambda: -y), Value)
assert_type(while_(lambda i, z: i < 3, lambda i, z: (i + 1, z), (0, y)), tuple[Value, ...])
graph = builder.build_and_reset()
assert_type(graph.edit().find("Relu")[0].inputs[0], Value)
[result] = ge.load(assert_type(ge.build_model(graph), bytes)).run({"x": [[1, 2, 3, 4]]})
np.from_dlpack(Tensor.from_numpy(result))

ops.Rleu(x)  # wrong
ops.SoftmaxV2(x, axis=1)  # wrong
ops.MatMul(x)  # wrong
ops.MatMul(x, x, transpose_x1="yes")  # wrong
ops.Split(0, x)  # wrong
first, second = ops.Relu(x)  # wrong
ge.load(graph, threads="2")  # wrong
"""


def test_mypy_finds_exactly_the_mistakes_in_a_users_program(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    # It reports nothing in an installed package, so it checks a copy of the stubs as well.
    (tmp_path / "stubs.pyi").write_text(STUBS.read_text())
    command = [
        sys.executable,
        "-m",
        "mypy",
        "--strict",
        "--config-file=",
        f"--cache-dir={tmp_path}",
    ]
    files = [tmp_path / "program.py", tmp_path / "stubs.pyi"]
    report = subprocess.run([*command, *files], capture_output=True, text=True).stdout
    found = set(re.findall(r"(\w+)\.pyi?:(\d+): error", report))
    lines = enumerate(PROGRAM.splitlines(), 1)
    assert found == {("program", str(n)) for n, line in lines if line.endswith("wrong")}, report


def test_every_operator_has_a_stub_with_its_docstring():
    functions = [n for n in ast.parse(STUBS.read_text()).body if isinstance(n, ast.FunctionDef)]
    stubs = {function.name: ast.get_docstring(function).strip() for function in functions}
    assert stubs == {name: getattr(ops, name).__doc__ for name in dir(ops)}


def test_everything_public_has_a_docstring():
    missing = []
    for module in (ge, ge.es, ge.graph, ge.session, ge.ge_global):
        for name in module.__all__:
            item = getattr(module, name)
            members = vars(item) if inspect.isclass(item) else {}
            parts = {key: getattr(item, key) for key in members if not key.startswith("_")}
            missing += [
                f"{name}.{key}"
                for key, part in {"": item, **parts}.items()
                if not (part.__doc__ or inspect.ismemberdescriptor(part))
            ]
    assert missing == []
