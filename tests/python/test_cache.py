"""The cache on disk, seen from fresh processes. It may change the time, and never the result."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
from api_support import assert_same, run_script
from command_support import call
from onnx import TensorProto, helper, numpy_helper

import ge

SIZE = 256
X = np.arange(5 * SIZE, dtype=np.float32).reshape(5, SIZE) % 3

LOAD = """
import json, sys, numpy as np, ge
{prelude}
model = ge.load({source})
x = np.arange(5 * 256, dtype=np.float32).reshape(5, 256) % 3
print(json.dumps(model.run([x])[0].tolist()))
"""


def make_weights(count=3, size=SIZE, seed=0):
    """Mostly zeros, so that products stay small and exact."""
    choices = np.array([-1, 1] + [0] * 30, np.float32)
    return list(np.random.default_rng(seed).choice(choices, (count, size, size)))


def save_model(weights, path="m.onnx", **how):
    names = ["x"] + [f"y{i}" for i in range(len(weights))]
    shape = ["batch", len(weights[0])]
    graph = helper.make_graph(
        [
            helper.make_node("MatMul", [names[i], f"w{i}"], [names[i + 1]])
            for i in range(len(weights))
        ],
        "chain",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info(names[-1], TensorProto.FLOAT, shape)],
        [numpy_helper.from_array(w, f"w{i}") for i, w in enumerate(weights)],
    )
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)]), path, **how)


WEIGHTS = make_weights()


def product(weights):
    return np.linalg.multi_dot([X, *weights])


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(ge.__file__).absolute().parents[1]))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FOOTHILL_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.delenv("FOOTHILL_CACHE_MB")
    save_model(WEIGHTS)
    return tmp_path / "cache"


def start(source="'m.onnx'", prelude=""):
    return subprocess.Popen(
        [sys.executable, "-c", LOAD.format(source=source, prelude=prelude)],
        env={**os.environ, "FOOTHILL_LOG": "time"},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(process, weights=WEIGHTS):
    """Checks the result, and says whether any code was generated."""
    output, log = process.communicate(timeout=120)
    assert process.returncode == 0, log
    assert_same(np.array(json.loads(output), np.float32), product(weights))
    return "not in the cache" in log


def generates_code(**how):
    return finish(start(**how))


def files(folder):
    """Each file and its inode, which changes when it is written again."""
    return {path: path.stat().st_ino for path in folder.rglob("*") if path.is_file()}


def test_a_second_process_generates_and_writes_nothing(cache):
    assert generates_code()
    before = files(cache)
    assert len(files(cache / "weights")) == len(WEIGHTS)
    assert not generates_code()
    assert files(cache) == before
    assert all(path.stat().st_mode & 0o077 == 0 for path in [cache, *cache.rglob("*")])


def test_a_converted_model_shares_the_entries_of_its_source(cache):
    call("atc", "--model=m.onnx", "--output=m")
    assert files(cache / "weights") == {}
    generates_code()
    before = files(cache)
    assert not generates_code(source="'m.om'")
    assert files(cache) == before


def test_another_build_does_not_use_the_code(tmp_path):
    assert generates_code()
    maps = Path("/proc/self/maps").read_text().splitlines()
    library = Path(next(line.split(maxsplit=5)[5] for line in maps if "libfoothill" in line))
    contents = bytearray(library.read_bytes())
    contents[contents.index(b"\3\0\0\0GNU\0") + 8] ^= 1  # The first byte of its build id.
    (tmp_path / library.name).write_bytes(contents)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LD_PRELOAD", str(tmp_path / library.name), prepend=":")
        assert generates_code()


def flip_a_bit(contents):
    changed = bytearray(contents)
    changed[len(changed) // 2] ^= 1
    return changed


@pytest.mark.parametrize("damage", [flip_a_bit, lambda old: old[:-100], lambda _: b""])
def test_damaged_files_are_replaced(cache, damage):
    generates_code()
    whole = {path: path.read_bytes() for path in files(cache)}
    for path, contents in whole.items():
        path.chmod(0o600)
        path.write_bytes(damage(contents))
    assert generates_code()
    assert {path: path.read_bytes() for path in files(cache)} == whole


def test_code_under_another_name_is_not_used(cache):
    generates_code()
    first, second, *_ = files(cache / "kernels")
    first.rename("spare")
    second.rename(first)
    Path("spare").rename(second)
    assert generates_code()


def test_weights_that_differ_in_one_element_are_told_apart():
    generates_code()
    changed = [w.copy() for w in WEIGHTS]
    changed[-1][1, 1] += 5
    assert not np.array_equal(product(changed), product(WEIGHTS))
    save_model(changed)
    ge.load("m.onnx").save("m.om")
    assert_same(ge.load("m.om").run([X])[0], product(changed))


def test_a_folder_that_others_can_write_is_left_alone(cache):
    generates_code()
    before = files(cache)
    for folder in cache.iterdir():
        folder.chmod(0o770)
    assert generates_code()
    assert files(cache) == before


def test_a_file_that_others_can_write_is_not_used(cache):
    generates_code()
    for path in files(cache):
        path.chmod(0o666)
    assert generates_code()


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
@pytest.mark.parametrize("pattern", ["*", "*/*"])
def test_what_another_user_owns_is_not_used(cache, pattern):
    generates_code()
    for path in cache.glob(pattern):
        os.chown(path, 12345, -1)
    assert generates_code()


def test_a_folder_that_cannot_be_made_costs_only_time(monkeypatch):
    monkeypatch.setenv("FOOTHILL_CACHE_DIR", "m.onnx/cache")
    assert generates_code()


def test_a_disk_that_takes_no_files_costs_only_time(cache):
    prelude = (
        "import resource, signal; signal.signal(signal.SIGXFSZ, signal.SIG_DFL); "
        "resource.setrlimit(resource.RLIMIT_FSIZE, (16, 16))"
    )
    assert generates_code(prelude=prelude)
    assert files(cache) == {}


def test_processes_may_fill_it_at_once(cache):
    for process in [start() for _ in range(4)]:
        finish(process)
    assert not generates_code()
    assert len(files(cache / "weights")) == len(WEIGHTS)


def test_it_keeps_to_its_size_and_to_its_own_files(cache, monkeypatch):
    monkeypatch.setenv("FOOTHILL_CACHE_MB", "1")
    (cache / "weights").mkdir(0o700, parents=True)
    (cache / "weights/notes.txt").write_text("mine")
    models = []
    for seed in range(3):
        before = files(cache / "weights")
        save_model(make_weights(5, seed=seed))
        models.append(ge.load("m.onnx"))
        after = files(cache / "weights")
        assert after.keys() & before.keys() == {cache / "weights/notes.txt"}
        assert 2**19 < sum(path.stat().st_size for path in files(cache)) <= 2**20
        # A model that does not fit keeps the part that does.
        ge.load("m.onnx")
        assert files(cache / "weights") == after
    models[0].save("first.om")
    assert_same(ge.load("first.om").run([X])[0], product(make_weights(5, seed=0)))


def test_it_can_be_turned_off(cache, monkeypatch):
    monkeypatch.setenv("FOOTHILL_CACHE_MB", "0")
    assert generates_code()
    assert not cache.exists()


@pytest.mark.parametrize("size", ["-1", "4G"])
def test_a_bad_size_is_refused(monkeypatch, size):
    monkeypatch.setenv("FOOTHILL_CACHE_MB", size)
    with pytest.raises(ge.Error, match="FOOTHILL_CACHE_MB"):
        ge.load("m.onnx")


@pytest.mark.parametrize(
    ("name", "folder"), [("XDG_CACHE_HOME", "foothill"), ("HOME", ".cache/foothill")]
)
def test_the_usual_places(tmp_path, monkeypatch, name, folder):
    monkeypatch.delenv("FOOTHILL_CACHE_DIR")
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.setenv(name, str(tmp_path))
    ge.load("m.onnx")
    assert len(files(tmp_path / folder / "weights")) == len(WEIGHTS)


def test_weights_given_as_bytes_stay_off_the_disk(cache):
    ge.load(Path("m.onnx").read_bytes()).save("m.om")
    ge.load(Path("m.om").read_bytes())
    assert files(cache / "weights") == {}


@pytest.mark.parametrize("kind", ["onnx", "external", "om"])
def test_a_loaded_model_needs_neither_its_files_nor_the_caches(cache, tmp_path, kind):
    save_model(WEIGHTS, save_as_external_data=kind == "external")
    path = "m.om" if kind == "om" else "m.onnx"
    if kind == "om":
        ge.load("m.onnx").save(path)
    model = ge.load(path)
    assert len(files(cache / "weights")) == len(WEIGHTS)
    for cached in files(cache):
        cached.unlink()
    for source in files(tmp_path):
        source.write_bytes(b"")
    assert_same(model.run([X])[0], product(WEIGHTS))
    model.save("again.om")
    assert_same(ge.load("again.om").run([X])[0], product(WEIGHTS))


def test_a_large_file_cut_anywhere_is_refused():
    whole = Path("m.onnx").read_bytes()
    for size in [2**17, 2**18 + 200, len(whole) // 2, len(whole) - 200, len(whole) - 1]:
        Path("m.onnx").write_bytes(whole[:size])
        with pytest.raises(ge.Error, match="truncated"):
            ge.load("m.onnx")


def test_a_load_holds_the_weights_about_once():
    weights = make_weights(32, 1024)
    save_model(weights)
    growth = run_script("""
        import ge
        def peak():
            status = open("/proc/self/status").read()
            return int(status.split("VmHWM:")[1].split()[0]) * 1024
        before = peak()
        model = ge.load("m.onnx", threads=2)
        print(peak() - before)""")
    assert int(growth) < 1.6 * sum(w.nbytes for w in weights)


def test_specialisations_share_their_packed_weights(monkeypatch, capfd):
    unranked = onnx.load("m.onnx")
    unranked.graph.input[0].type.tensor_type.ClearField("shape")
    model = ge.load(unranked.SerializeToString())
    monkeypatch.setenv("FOOTHILL_LOG", "time")
    assert_same(model.run([X])[0], product(WEIGHTS))
    assert "compute constants" in capfd.readouterr().err
    assert_same(model.run([X[None]])[0], product(WEIGHTS)[None])
    log = capfd.readouterr().err
    assert "fold constants" in log
    assert "compute constants" not in log
