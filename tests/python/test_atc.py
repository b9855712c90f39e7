import json
import os
import pty
import select
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from api_support import assert_same
from command_support import call, call_json, save

import ge

X = np.array([[1, -2, 3], [-4, 5, -6]], np.float32)
CONVERT = ["atc", "--model=m.onnx", "--output=m"]


@pytest.fixture(autouse=True)
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save("""(float[N,M] "in/x:0") => (float[N,M] y) {
        ["a/relu"] t = Relu("in/x:0")
        [neg] y = Neg(t) }""")


def converted_input(*flags):
    call(*CONVERT, *flags)
    return call_json("foothill", "inspect", "m.om")["inputs"][0]


def test_converts_quietly_into_a_new_folder():
    flags = ["--framework=5", "--soc_version=Ascend310", "--log=error", "--input_format=NCHW"]
    result = call("atc", "--model=m.onnx", "--output=out/m", *flags)
    assert result.stdout.splitlines()[-1].startswith("ATC run success")
    assert result.stderr == ""
    assert os.listdir("out") == ["m.om"]
    assert_same(ge.load("out/m.om").run([X])[0], -np.maximum(X, 0))


@pytest.mark.parametrize(
    "words",
    [
        ["--input_shape", "in/x:0:2,3"],
        ['--input_shape="in/x:0:2,3"'],
        ["--input_shape= in/x:0 : 2, 3 ;"],
        ["--input_shape='in/x:0:2,3';"],
        ["--input_shape=“in/x:0:2,3”"],
        ["--input_shape", "=", "in/x:0:2,", "3"],
        ["--input_shape=", "in/x:0:2,3", " ", "--out_nodes="],
        [" -input-shape in/x:0:2,3"],
        ["--input_shape=in/x:0:9,9", "--input_shape=in/x:0:2,3"],
    ],
)
def test_flags_as_people_type_them(words):
    assert converted_input(*words)["shape"] == [2, 3]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--input_shape_range=in/x:0:[1~8,3]", [[1, 8], [3, 3]]),
        ("--input_shape=in/x:0:-1,3 --dynamic_batch_size=2,4", [[2, 4], [3, 3]]),
        ("--input_shape=in/x:0:-1,-1 --dynamic_image_size=2,3;4,5", [[2, 4], [3, 5]]),
        ("--dynamic_dims=2,3;6,7;", [[2, 6], [3, 7]]),
    ],
)
def test_ranges_and_gears(flags, expected):
    assert converted_input(*flags.split())["range"] == expected
    assert_same(ge.load("m.om").run([X])[0], -np.maximum(X, 0))


def test_outputs_and_types():
    call(*CONVERT, "--out_nodes=a/relu:0;y", "--output_type=a/relu:0:UINT8",
         "--input_fp16_nodes=in/x:0")  # fmt: skip
    relu, y = ge.load("m.om").run([X.astype(np.float16)])
    assert_same(relu, np.maximum(X, 0).astype(np.uint8))
    assert_same(y, -np.maximum(X, 0))


@pytest.mark.parametrize("source", ["m.om", "m.onnx"])
def test_json(source):
    call(*CONVERT)
    call("atc", "--mode=1", f"--om={source}", "--json=m.json")
    graph = json.loads(Path("m.json").read_text())
    assert [(n["name"], n["type"]) for n in graph["nodes"]] == [("a/relu", "Relu"), ("neg", "Neg")]
    assert graph["inputs"][0]["shape"] == ["N", "M"]


def test_check_only():
    call(*CONVERT, "--mode=3")
    assert os.listdir() == ["m.onnx"]
    save("(float[2] x, float[3] z) => (float[2] y) { [sum] y = Add(x, z) }")
    assert '"sum"' in call(*CONVERT, "--mode=3", "--check_report=r.json", status=1).stderr
    assert json.loads(Path("r.json").read_text())["result"] == "failed"


@pytest.mark.parametrize(
    ("flag", "status", "cause"),
    [
        ("--framework=0", 1, "line 1"),
        ("--framework=4", 2, "not a framework"),
        ("--framework=1", 1, "MindSpore"),
        ("--framework=3", 1, "TensorFlow"),
        ("--insert_op_conf=aipp.cfg", 1, "aipp.cfg"),
        ("--singleop=op.json", 1, "--singleop"),
        ("--model=absent.onnx", 1, "absent.onnx"),
        ("--input_shape=z:1", 1, '"in/x:0"'),
        ("--input_shape=in/x:0:two", 1, "--input_shape"),
        ("--input_shap=x:1", 2, "--input_shap"),
        ("--input_shape", 2, "no value"),
        ("--mode=9", 2, "not a mode"),
        ("stray", 2, "stray"),
    ],
)
def test_a_failure_names_its_cause_and_keeps_the_old_file(flag, status, cause):
    Path("m.om").write_text("old")
    result = call(*CONVERT, flag, status=status)
    assert cause in result.stderr
    assert "fix: " in result.stderr
    assert result.stdout == "ATC run failed\n"
    assert Path("m.om").read_text() == "old"
    assert sorted(os.listdir()) == ["m.om", "m.onnx"]


def test_unsupported_operators_are_listed_beside_an_unsupported_type():
    save("""(string[2] x) => (string[2] y) {
        [lower] t = StringNormalizer(x)
        s = Constant<value = string[1] {"s"}>()
        [join] y = StringConcat(t, s) }""")
    message = call(*CONVERT, status=1).stderr
    for part in ["StringNormalizer", '"lower"', "StringConcat", '"join"', "type string"]:
        assert part in message


def test_progress_on_a_terminal():
    ours, theirs = pty.openpty()
    subprocess.run(CONVERT, stderr=theirs, stdout=subprocess.DEVNULL, check=True)
    shown = b""
    while b"Writing" not in shown:
        assert select.select([ours], [], [], 5)[0]
        shown += os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    assert b"Compiling 2 nodes" in shown


@pytest.mark.parametrize(
    ("dtype", "nodes"),
    [
        ("float32", "t = Transpose(w)  y = MatMul(x, t)"),
        ("float16", "t = Cast<to = 1>(w)  y = MatMul(x, t)"),
        ("int8", "t = DequantizeLinear(w, scale)  y = MatMul(x, t)"),
        ("int4", "t = DequantizeLinear(w, scale)  y = MatMul(x, t)"),
    ],
    ids=["float32", "float16", "int8", "int4"],
)
def test_memory_is_at_most_twice_the_model(dtype, nodes):
    # A child's peak starts from its parent's, so a small process does the measuring.
    script = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * 1024)"""

    def peak(size):
        weights = np.random.default_rng(0).integers(-8, 8, (size, size), np.int8).astype(dtype)
        text = f"(float[N,{size}] x) => (float[] y) {{ {nodes} }}"
        save(text, w=weights, scale=np.float32(0.5))
        return int(call(sys.executable, "-c", script, *CONVERT).stdout.split()[-1])

    constant = peak(64)
    assert peak(6144) - constant <= 2 * os.path.getsize("m.onnx") + (12 << 20)
