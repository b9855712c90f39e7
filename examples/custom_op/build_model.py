"""Runs a graph of the two operators in a session, and saves it. Usage: KERNELS.so MODEL.om"""

import sys

import numpy as np
from es_custom import MovingAverage, PythonCompilableAddCustom

import ge
from ge.es import GraphBuilder
from ge.ge_global import GeApi
from ge.session import Session

library, model_path = sys.argv[1:]
ge.load_op_library(library)

builder = GraphBuilder("smoothed_sum")
x, y = (builder.create_input(name=name, shape=[4]) for name in "xy")
builder.set_graph_output(MovingAverage(PythonCompilableAddCustom(x, y), decay=0.75))
graph = builder.build_and_reset()

GeApi.ge_initialize()
session = Session()
session.add_graph(0, graph)
inputs = [np.array(values, np.float32) for values in ([1, 2, 3, 4], [3, 6, 6, 10])]
print("online:", *(f"{value:g}" for value in session.run_graph(0, inputs)[0].numpy()))
GeApi.ge_finalize()

graph.save(model_path)
