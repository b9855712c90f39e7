"""A real pretrained encoder, as its publisher exported it."""

import huggingface_hub
import numpy as np
import pytest
from onnx_support import assert_same, onnxruntime_session

import ge

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
VOCABULARY = 30522


@pytest.fixture
def path():
    try:
        return huggingface_hub.hf_hub_download(REPOSITORY, "onnx/model.onnx", revision=REVISION)
    except (OSError, huggingface_hub.errors.EntryNotFoundError) as error:
        pytest.skip(f"cannot download {REPOSITORY}: {error}")


def test_one_compilation_serves_every_batch_and_length(path):
    model = ge.load(path)
    session = onnxruntime_session(path)
    rng = np.random.default_rng(0)
    for batch, length in [(1, 16), (1, 1), (3, 37), (2, 128), (5, 7), (1, 512)]:
        lengths = [length, *rng.integers(1, length, batch - 1, endpoint=True)]
        feeds = {
            "input_ids": rng.integers(0, VOCABULARY, (batch, length)),
            "attention_mask": np.int64(np.arange(length) < np.array(lengths)[:, None]),
            "token_type_ids": rng.integers(0, 2, (batch, length)),
        }
        assert_same(model.run(feeds), session.run(None, feeds), atol=1e-4)
    assert model.statistics.compilations == 1
