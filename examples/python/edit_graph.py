"""Builds a decoding loop, edits the finished graph, and builds it offline."""

import numpy as np

import ge
from ge.es import GraphBuilder, Value, ops, while_

TABLE = np.random.default_rng(0).normal(size=(6, 6)).astype(np.float32)
LENGTH = 8


def follow_the_best() -> ge.graph.Graph:
    """From a start, goes again and again to the best column of the current row."""
    builder = GraphBuilder("walk")
    start = builder.create_input(name="start", data_type=np.int32, shape=[1])
    scores = ops.Tanh(builder.create_const(TABLE), name="scores")

    def extend(path: Value) -> Value:
        best = ops.ArgMaxV2(scores[path[-1:]], 1)
        longer: Value = ops.ConcatV2([path, best.astype(np.int32)], 0)
        return longer

    builder.set_graph_output(while_(lambda path: ops.Size(path) < LENGTH, extend, start))
    return builder.build_and_reset()


def main() -> None:
    editor = follow_the_best().edit()
    [scores] = editor.node("scores").outputs
    editor.replace(scores, -scores)  # Now it follows the worst.
    graph = editor.build()
    print(graph)

    [path] = ge.load(ge.build_model(graph)).run({"start": [2]})
    expected = [2]
    while len(expected) < LENGTH:
        expected.append(int(TABLE[expected[-1]].argmin()))
    np.testing.assert_array_equal(path, expected)
    print(f"the path {path} matches NumPy")


if __name__ == "__main__":
    main()
