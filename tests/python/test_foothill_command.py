import os
import re
from html.parser import HTMLParser
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from api_support import assert_same
from command_support import call, call_json, save

X = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
Z = np.array([1, 2, 3, 4], np.float32)
RUN = ["foothill", "run", "m.onnx"]


@pytest.fixture(autouse=True)
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save("(float[N,3,W] x, float[W] z) => (float[N,3,W] y) { y = Sub(x, z) }")
    np.save("x.npy", X)
    np.save("z.npy", Z)


def result(*arguments, model="m.onnx"):
    call("foothill", "run", model, *arguments, "-o", "y.npy")
    return np.load("y.npy")


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("dtype", ["<f4", ">f4", ">f8", "i2"])
@pytest.mark.parametrize("order", ["C", "F"])
def test_npy_as_people_save_it(version, dtype, order):
    with open("x.npy", "wb") as file:
        np.lib.format.write_array(file, X.astype(dtype, order), version)
    assert_same(result("x.npy", "z.npy"), X - Z)


@pytest.mark.parametrize("savez", [np.savez, np.savez_compressed])
def test_npz(savez):
    savez("named.npz", z=Z, x=X)
    savez("unnamed.npz", X, Z)
    assert_same(result("named.npz"), X - Z)
    assert_same(result("unnamed.npz"), X - Z)
    assert_same(result("z=named.npz", "x.npy"), X - Z)


def test_raw_data_and_an_om():
    call("atc", "--model=m.onnx", "--output=m")
    X.tofile("x.bin")
    Z.tofile("z.bin")
    assert_same(result("z=z.bin", "-i", "x=x.bin", "--dim", "W=4", model="m.om"), X - Z)
    assert_same(result("--shape", "x:2,3,4", "x.bin", "z.bin"), X - Z)


def test_outputs():
    save('(float[N] x) => (float[] "../a", bool[] b) { "../a" = Neg(x)  b = IsNaN(x) }')
    call(*RUN, "z.npy", "-o", "out.npz")
    call(*RUN, "z.npy", "-o", "out/")
    assert_same(np.load("out.npz")["../a"], -Z)
    assert_same(np.load("out.npz")["b"], np.zeros(4, bool))
    assert sorted(os.listdir("out")) == [".._a.npy", "b.npy"]
    assert "[-1, -2, -3, -4]" in call(*RUN, "z.npy").stdout
    assert call_json(*RUN, "z.npy")["outputs"][0]["values"] == [-1, -2, -3, -4]
    assert "2 outputs" in call(*RUN, "z.npy", "-o", "y.npy", status=1).stderr


@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        ("bfloat16", ml_dtypes.bfloat16),
        ("float8e4m3fn", ml_dtypes.float8_e4m3fn),
        ("float8e5m2", ml_dtypes.float8_e5m2),
        ("int4", ml_dtypes.int4),
    ],
)
def test_types_that_numpy_lacks(name, dtype):
    save(f"({name}[N] x) => ({name}[N] y) {{ y = Identity(x) }}")
    np.save("x.npy", (-Z).astype(dtype))
    assert call_json(*RUN, "x.npy")["outputs"][0]["values"] == [-1, -2, -3, -4]
    assert_same(result("x.npy").view(dtype), (-Z).astype(dtype))
    made_up = result("--dim", "N=500").view(dtype).astype(np.float32)
    assert np.isfinite(made_up).all()
    assert len(set(made_up)) > 10


def test_random_inputs_repeat_and_share_sizes():
    assert result().shape == (1, 3, 32)
    assert_same(result(), result())
    assert not np.array_equal(result(), result("--seed", "1"))
    assert result("z=z.npy", "--random", "--dim", "N=5").shape == (5, 3, 4)


def test_random_indices_stay_in_their_table():
    text = "(int64[N] ids, int64[N] mask) => (int64[N] y) { t = Gather(w, ids)  y = Mul(t, mask) }"
    save(text, w=np.arange(1, 8))
    assert set(result("--dim", "N=500")) == set(range(1, 8))


@pytest.mark.parametrize(
    ("write", "name", "cause"),
    [
        (lambda p: np.save(p, X + np.float64(0.1)), "a.npy", 'astype("float32")'),
        (lambda p: np.save(p, X[0]), "a.npy", "f32[3,4]"),
        (lambda p: np.save(p, {"x": X}), "a.npy", "pickled"),
        (lambda p: np.save(p, X.astype(complex)), "a.npy", "complex"),
        (lambda p: np.save(p, np.zeros(2, "f4,i4")), "a.npy", "records"),
        (lambda p: p.write_bytes(Path("x.npy").read_bytes()[:-1]), "a.npy", "truncated"),
        (lambda p: p.write_bytes(Path("x.npy").read_bytes()[:40]), "a.npy", "truncated"),
        (lambda p: np.savez(p, other=X), "a.npz", 'no input "other"'),
        (lambda p: (np.savez(p, x=X), os.truncate(p, 99)), "a.npz", "truncated"),
        (X.tofile, "a.bin", "--shape"),
        (X.tofile, "a.jpg", "not a .npy"),
        (lambda p: None, "a.npy", "No such file"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(write, name, cause):
    write(Path(name))
    message = call(*RUN, name, "z.npy", status=1).stderr
    assert name in message
    assert cause in message


def test_a_missing_input_is_not_made_up_unasked():
    assert '"z"' in call(*RUN, "x.npy", status=1).stderr


def test_bench():
    report = call_json("foothill", "bench", "m.onnx", "--runs", "7", "--threads", "1")
    assert report["runs"] == 7
    assert 0 < report["min_ms"] <= report["median_ms"] <= report["max_ms"]
    assert "median" in call("foothill", "bench", "m.onnx", "--seconds", "0.01").stdout


def test_inspect():
    save("(float[N,4] x) => (float[] y) { y = Add(x, w) }", w=Z)
    report = call_json("foothill", "inspect", "m.onnx")
    assert report["outputs"] == [{"name": "y", "dtype": "float32", "shape": ["N", 4]}]
    assert (report["operators"], report["weight_bytes"]) == ({"Add": 1}, 16)
    save("(float[N] x) => (float[] y) { [odd] y = Foo(x) }")
    assert 'node "odd"' in call("foothill", "inspect", "m.onnx").stdout


def test_ops_gives_the_operator_set_apart_from_the_domain():
    pairs = {(op["domain"], op["operator_set"]) for op in call_json("foothill", "ops")}
    assert {domain for domain, _ in pairs} == {"ge", "onnx"}
    assert pairs >= {("ge", None), ("onnx", "ai.onnx"), ("onnx", "com.microsoft")}


def test_ops_describes_an_operator_in_full():
    entry = call("foothill", "ops", "softmaxv2").stdout
    (listed,) = call_json("foothill", "ops", "SoftmaxV2")
    assert entry.startswith("SoftmaxV2 (GE, in nn_norm_ops.h)\n")
    assert listed["doc"] in " ".join(entry.split())
    assert re.search(r"input +x +required: .*float32", entry)
    assert re.search(r"attribute +axes +ListInt, default \[-1\]", entry)
    assert {op["domain"] for op in call_json("foothill", "ops", "Relu")} == {"ge", "onnx"}


def test_ops_names_an_operator_that_is_not_implemented():
    message = call("foothill", "ops", "SoftmaxV", status=1).stderr
    assert '"SoftmaxV"' in message
    assert "SoftmaxV2" in message
    assert "zebra" in call("foothill", "ops", "--search", "zebra", status=1).stderr


def test_ops_searches_for_every_word():
    found = {op["name"] for op in call_json("foothill", "ops", "--search", "matmul TRANSPOSE_X1")}
    assert {"MatMul", "MatMulV2"} <= found
    assert "Add" not in found
    lines = call("foothill", "ops", "--search", "matmul TRANSPOSE_X1").stdout
    assert set(re.findall(r"^ge +(\w+)", lines, re.MULTILINE)) == found


def test_the_operator_page_holds_every_entry_as_text():
    class Page(HTMLParser):
        def __init__(self):
            super().__init__()
            self.entries, self.links = [], []

        def handle_starttag(self, tag, attributes):
            self.links += [value for key, value in attributes if key in ("src", "href")]
            if tag == "section":
                self.entries.append("")

        def handle_data(self, data):
            if self.entries:
                self.entries[-1] += data

    page = Page()
    page.feed(call("foothill", "ops", "--html").stdout)
    for entry, op in zip(page.entries, call_json("foothill", "ops"), strict=True):
        assert entry.split()[0] == op["name"]
        assert op["doc"].replace("`", "") in entry
        assert all(part["name"] in entry for part in op["inputs"] + op["attributes"])
    assert all(link.startswith("#") for link in page.links)
    assert len(set(page.links)) == len(page.entries)


@pytest.mark.parametrize("command", ["run", "bench", "inspect", "ops", "config"])
def test_help_and_a_wrong_command_line(command):
    assert "Example" in call("foothill", command, "--help").stdout
    call("foothill", command, "--no-such-flag", status=2)
