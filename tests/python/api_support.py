"""What the tests of the Python API share."""

import contextlib
import os
import subprocess
import sys
import textwrap

import numpy as np

from ge.es import GraphBuilder
from ge.ge_global import GeApi
from ge.session import Session


def build(function, *shapes, dtype=np.float32):
    """The graph of `function`, with an input called x0, x1, ... for each shape."""
    builder = GraphBuilder("test")
    inputs = [
        builder.create_input(name=f"x{i}", data_type=dtype, shape=shape)
        for i, shape in enumerate(shapes)
    ]
    results = function(*inputs)
    for result in results if isinstance(results, tuple) else [results]:
        builder.set_graph_output(result)
    return builder.build_and_reset()


@contextlib.contextmanager
def open_session():
    GeApi.ge_initialize()
    try:
        yield Session()
    finally:
        GeApi.ge_finalize()


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)


def run_python(*arguments, extra_path=None):
    """Runs another interpreter, which must succeed, and returns what it printed."""
    environment = dict(os.environ)
    if extra_path:
        paths = [str(extra_path), environment.get("PYTHONPATH")]
        environment["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    result = subprocess.run(
        [sys.executable, *map(str, arguments)],
        capture_output=True,
        text=True,
        timeout=120,
        env=environment,
    )
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def run_script(source, *arguments, extra_path=None):
    return run_python("-c", textwrap.dedent(source), *arguments, extra_path=extra_path)
