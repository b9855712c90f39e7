"""Ctrl-C during runs and compilations. Each test signals a process of its own."""

import os
import signal
import subprocess
import sys
import textwrap
import time

import pytest

PRELUDE = """
import signal, threading
import numpy as np
import ge
from ge.es import GraphBuilder, ops, while_

signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
builder = GraphBuilder()

def interrupted(work):
    print("ready", flush=True)
    try:
        work()
    except KeyboardInterrupt:
        print("stopped", flush=True)
"""

ENDLESS = """
step = builder.create_input(data_type=np.int64, shape=[])
builder.set_graph_output(while_(lambda i: i < 10, lambda i: i + step, 0))
graph = builder.build_and_reset()
"""

SCRIPTS = {
    "endless loop": ENDLESS
    + """
model = ge.load(graph)
interrupted(lambda: model.run([0]))
assert model.run([3])[0] == 12
""",
    "endless loop in a session": ENDLESS
    + """
ge.ge_global.GeApi.ge_initialize()
session = ge.session.Session()
session.add_graph(0, graph)
session.compile_graph(0)
interrupted(lambda: session.run_graph(0, [0]))
assert session.run_graph(0, [3])[0].get_data() == 12
""",
    "many steps": """
x = y = builder.create_input(shape=[-1, -1])
for _ in range(300):
    y = y @ x
builder.set_graph_output(y)
model = ge.load(builder.build_and_reset(), threads=2)
model.run([np.eye(2, dtype=np.float32)])
large = np.eye(1800, dtype=np.float32)
interrupted(lambda: model.run([large]))
assert model.run([[[-1]]])[0] == -1
""",
    "one long kernel": """
x = builder.create_input(shape=[-1])
builder.set_graph_output(ops.ReduceSum(ops.Exp(x[:, None] * x), [1]))
model = ge.load(builder.build_and_reset(), threads=1)
large = np.zeros(1_000_000, np.float32)
interrupted(lambda: model.run([large]))
assert model.run([[0, 0]])[0].tolist() == [2, 2]
""",
    "compilation": """
x = builder.create_input(shape=[-1, 4000])
for size in range(2, 3000):
    builder.set_graph_output(ops.SoftmaxV2(x[:, :size]))
graph = builder.build_and_reset()
interrupted(lambda: ge.load(graph, threads=2))
builder.set_graph_output(builder.create_input(shape=[]) + 1)
assert ge.load(builder.build_and_reset()).run([1])[0] == 2
""",
}


@pytest.mark.parametrize("name", SCRIPTS)
def test_ctrl_c_stops_the_work_and_leaves_it_usable(name, tmp_path):
    with subprocess.Popen(
        [sys.executable, "-c", PRELUDE + SCRIPTS[name]],
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | {"FOOTHILL_CACHE_DIR": str(tmp_path)},
    ) as child:
        try:
            assert child.stdout.readline() == "ready\n"
            time.sleep(0.5)
            child.send_signal(signal.SIGINT)
            assert child.wait(timeout=15) == 0
            assert child.stdout.read() == "stopped\n"
        finally:
            child.kill()


def test_other_threads_and_handlers_run_meanwhile():
    # The handler runs twice only if the first, which raises nothing, lets the loop go on.
    script = """
    model = ge.load(graph)
    calls = []

    def handler(*_):
        calls.append(model.run([5])[0])
        if len(calls) == 2:
            raise TimeoutError

    def ring():
        while len(calls) < 2 and not threading.Event().wait(0.2):
            signal.pthread_kill(threading.main_thread().ident, signal.SIGUSR1)

    signal.signal(signal.SIGUSR1, handler)
    threading.Thread(target=ring).start()
    try:
        model.run([0])
    except TimeoutError:
        print(*calls[:2])
    """
    source = PRELUDE + ENDLESS + textwrap.dedent(script)
    assert subprocess.check_output([sys.executable, "-c", source], timeout=60) == b"10 10\n"
