"""From Dynamo's graph, through AOTAutograd, to callables that compile on first use."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from typing import Any

import torch
from torch._functorch.aot_autograd import aot_module_simplified
from torch._functorch.partitioners import min_cut_rematerialization_partition
from torch.fx import GraphModule

from foothill.torch._decompositions import decompositions
from foothill.torch._freezing import Freezer
from foothill.torch._options import Options
from foothill.torch._program import Compiler

Boxed = Callable[[list[Any]], Any]


def compile_graph(
    module: GraphModule, options: Options | None = None, weights: Collection[int] = ()
) -> Boxed:
    """Compiles a functional graph of ATen operators whose nodes have `meta["val"]`.

    The result takes one list of arguments, and empties it. `weights` are the positions of the
    arguments that seldom change.
    """
    options = options or Options()
    freezer = Freezer(Compiler(module, options).compile, weights, options.freeze)

    def run(arguments: list[Any]) -> Any:
        return freezer.run(arguments)

    run.__dict__["_boxed_call"] = True
    # Dynamo would otherwise trace the compiler, when a backward pass runs inside compiled code.
    untraced: Boxed = torch.compiler.disable(run)
    return untraced


def _for_training(options: Options, module: GraphModule, _inputs: Sequence[Any]) -> Boxed:
    return compile_graph(module, options)


def _for_inference(options: Options, module: GraphModule, _inputs: Sequence[Any]) -> Boxed:
    context = torch._guards.TracingContext.try_get()
    known = context and context.fw_metadata
    # Tensor subclasses and effects add arguments, so that the positions no longer agree.
    if not known or len(known.input_info) != len(module.graph.find_nodes(op="placeholder")):
        return compile_graph(module, options)
    weights = [i for i in known.static_input_indices if not known.input_info[i].mutates_data]
    return compile_graph(module, options, weights)


def backend(
    module: GraphModule,
    example_inputs: Sequence[Any],
    options: Mapping[str, object] | None = None,
    mode: str | None = None,
) -> Callable[..., Any]:
    """What `torch.compile` calls. There is nothing to tune, so every `mode` is the same."""
    if any(isinstance(item, list | tuple | dict) for item in example_inputs):
        flattened: Callable[..., Any] = torch._dynamo.utils.flatten_graph_inputs(
            module, example_inputs, partial(backend, options=options, mode=mode)
        )
        return flattened
    parsed = Options.parse(options or {})
    compiled: Callable[..., Any] = aot_module_simplified(
        module,
        example_inputs,
        fw_compiler=partial(_for_training, parsed),
        bw_compiler=torch.compiler.disable(partial(_for_training, parsed)),
        inference_compiler=partial(_for_inference, parsed),
        decompositions=decompositions(),
        partition_fn=min_cut_rematerialization_partition,
    )
    return compiled
