"""Threads, fork and exit."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from api_support import assert_same, build, run_script

import ge

# Large enough for a run to use the thread pool.
PRELUDE = """
    import os, sys, threading
    import numpy as np
    import ge

    def load():
        builder = ge.es.GraphBuilder()
        builder.set_graph_output(builder.create_input(shape=[-1]) + 1)
        return ge.load(builder.build_and_reset(), threads=2)

    def check(model):
        assert (model.run([np.ones(200_000, "f")])[0] == 2).all()

    def keep_running(model):
        started = threading.Event()

        def loop():
            while True:
                check(model)
                started.set()

        threading.Thread(target=loop, daemon=True).start()
        started.wait()
"""


def test_threads_share_a_model():
    model = ge.load(build(lambda x: x * 2 + 1, [-1]), threads=2)

    def work(seed):
        random = np.random.default_rng(seed)
        for size in random.integers(0, 20_000, 10):
            x = random.integers(0, 100, size).astype(np.float32)
            assert_same(model.run([x])[0], x * 2 + 1)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(8)))


def test_threads_compile_a_custom_operator_together(session):
    @ge.custom_op
    def AddRank(x):
        return x + len(x.shape)

    session.add_graph(0, build(AddRank, None))

    def work(task):
        x = np.zeros([2] * (task % 3), np.float32)
        assert_same(session.run_graph(0, [x])[0].numpy(), x + x.ndim)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(12)))


def test_other_threads_go_on_during_a_run():
    # With no timed switches, the main thread gets its turn only when a run gives up the GIL.
    script = """
    model = load()
    given = [np.ones(200_000, "f")]
    stop = False

    def loop():
        while not stop:
            model.run(given)

    sys.setswitchinterval(1000)
    threading.Thread(target=loop).start()
    stop = True
    print("done")
    """
    assert run_script(PRELUDE + script) == "done\n"


def test_a_forked_child_runs_and_compiles_while_the_parent_is_busy():
    script = """
    import warnings
    warnings.simplefilter("ignore", DeprecationWarning)  # Python's own, about fork and threads.
    model = load()
    keep_running(model)
    for _ in range(3):
        child = os.fork()
        if child == 0:
            check(model)
            check(load())
            sys.exit(7)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
    """
    assert run_script(PRELUDE + script).split() == ["7"] * 3


def test_exit_with_runs_under_way_and_nothing_finalised():
    script = """
    ge.ge_global.GeApi.ge_initialize()
    session = ge.session.Session()
    ge.custom_op(name="Kept")(lambda x: x)
    keep_running(load())
    print("done")
    """
    assert run_script(PRELUDE + script) == "done\n"
