"""The examples, and the code in the Python pages of the manual."""

import re
from pathlib import Path

import pytest
from api_support import run_python, run_script

ROOT = Path(__file__).parents[2]


def test_first_graph():
    assert "both results match NumPy" in run_python(ROOT / "examples/python/first_graph.py")


def test_edit_graph():
    assert "matches NumPy" in run_python(ROOT / "examples/python/edit_graph.py")


def test_es_custom():
    script = """
    import ge
    from es_custom import PythonCompilableAddCustom

    builder = ge.es.GraphBuilder()
    x, y = (builder.create_input(shape=[2]) for _ in range(2))
    builder.set_graph_output(PythonCompilableAddCustom(x, y))
    print(ge.load(builder.build_and_reset()).run([[1, 2], [30, 40]])[0].tolist())
    """
    assert run_script(script, extra_path=ROOT / "examples/custom_op") == "[31.0, 42.0]\n"


@pytest.mark.parametrize(
    "page",
    [
        "python.md",
        "editing-graphs.md",
        "custom-operators.md",
        "formulas.md",
        "kernels.md",
        "passes.md",
        "state.md",
    ],
)
def test_the_manuals_code_runs(page, tmp_path):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    assert blocks
    run_script("\n".join(["import os, sys; os.chdir(sys.argv[1])", *blocks]), tmp_path)
