"""Builds a small classifier, runs it in a session, then saves it and runs the saved file."""

import tempfile
from pathlib import Path

import numpy as np

import ge
from ge.es import GraphBuilder, ops
from ge.ge_global import GeApi
from ge.graph import DataType, Tensor
from ge.session import Session


def main() -> None:
    random = np.random.default_rng(0)
    weights = random.standard_normal((4, 3), np.float32)
    bias = random.standard_normal(3, np.float32)

    # The batch size is -1, so one compilation serves every size.
    builder = GraphBuilder("classifier")
    x = builder.create_input(name="x", data_type=DataType.DT_FLOAT, shape=[-1, 4])
    builder.set_graph_output(ops.SoftmaxV2(x @ weights + bias))
    graph = builder.build_and_reset()

    batch = random.standard_normal((2, 4), np.float32)
    GeApi.ge_initialize()
    session = Session()
    session.add_graph(0, graph)
    [probabilities] = session.run_graph(0, [Tensor.from_numpy(batch)])
    GeApi.ge_finalize()
    print(f"probabilities:\n{probabilities.numpy()}")

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "classifier.om"
        graph.save(path)
        model = ge.load(path)
    [reloaded] = model.run({"x": batch})
    print(f"the saved model takes {model.inputs} and gives {model.outputs}")

    scores = np.exp(batch @ weights + bias)
    expected = scores / scores.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(probabilities.numpy(), expected, rtol=1e-5)
    np.testing.assert_allclose(reloaded, expected, rtol=1e-5)
    print("both results match NumPy")


if __name__ == "__main__":
    main()
