"""The pretrained all-MiniLM-L6-v2, as its publisher exported it, with dynamic shapes."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import huggingface_hub
import numpy as np

from workloads.workload import Case, Model, Workload

_REPOSITORY = "Xenova/all-MiniLM-L6-v2"
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_LAYERS, _WIDTH, _VOCABULARY = 6, 384, 30522
# Four square projections, and two matrices four times as large.
_MATRIX_WEIGHTS = _LAYERS * 12 * _WIDTH**2


def _case(tokens: int) -> Case:
    ids = np.random.default_rng(tokens).integers(0, _VOCABULARY, (1, tokens))
    feeds = {
        "input_ids": ids,
        "attention_mask": np.ones_like(ids),
        "token_type_ids": np.zeros_like(ids),
    }
    multiply_adds = tokens * _MATRIX_WEIGHTS + _LAYERS * 2 * tokens**2 * _WIDTH
    return Case(feeds, 2 * multiply_adds, 4 * _MATRIX_WEIGHTS, f"{tokens} tokens")


def _download(name: str, _: Path) -> Model:
    path = huggingface_hub.hf_hub_download(_REPOSITORY, f"onnx/{name}.onnx", revision=_REVISION)
    return Model(Path(path), [_case(tokens) for tokens in (16, 128, 512)])


def _without_limits(name: str, directory: Path) -> Model:
    """The machine's limits are measured in float32, and say nothing about a lower precision."""
    model = _download(name, directory)
    return Model(model.path, [replace(case, flops=0, weight_bytes=0) for case in model.cases])


WORKLOADS = [
    Workload("minilm", "transformer", partial(_download, "model")),
    Workload("minilm-bf16", "transformer", partial(_without_limits, "model"), "bf16"),
    # Its activations are quantised as it runs.
    Workload("minilm-int8", "transformer", partial(_without_limits, "model_quantized"), "int8"),
]
