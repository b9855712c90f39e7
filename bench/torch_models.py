"""The models of torch_compile.py, with generated weights."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch

Build = Callable[[], tuple[Any, list[Any]]]

_TOKENS = 128


@dataclass(frozen=True)
class Case:
    build: Build  # Gives the module and its inputs.
    trains: bool = False


def _vision(name: str) -> Build:
    def build() -> tuple[Any, list[Any]]:
        import torchvision

        model = torchvision.models.get_model(name)
        # With the initial statistics, the activations of a deep network fade to nothing.
        for layer in model.modules():
            if isinstance(layer, torch.nn.BatchNorm2d):
                layer.momentum = 1.0
        with torch.no_grad():
            model(torch.randn(2, 3, 224, 224))
        return model, [torch.randn(1, 3, 224, 224)]

    return build


def _bert() -> tuple[Any, list[Any]]:
    import transformers

    model = transformers.BertModel(transformers.BertConfig())
    return model, [torch.randint(model.config.vocab_size, (1, _TOKENS))]


def _gpt2() -> tuple[Any, list[Any]]:
    import transformers

    model = transformers.GPT2LMHeadModel(transformers.GPT2Config(use_cache=False))
    return model, [torch.randint(model.config.vocab_size, (1, _TOKENS))]


def _small_transformer() -> tuple[Any, list[Any]]:
    """Four layers of width 256, on 8 sequences of 128 tokens. Its first output is the loss."""
    import transformers

    config = transformers.GPT2Config(
        vocab_size=2048, n_positions=_TOKENS, n_embd=256, n_layer=4, n_head=4, use_cache=False
    )
    config.attn_pdrop = config.embd_pdrop = config.resid_pdrop = 0.0
    model = transformers.GPT2LMHeadModel(config)
    model.loss_type = "ForCausalLM"
    return model, [torch.randint(config.vocab_size, (8, _TOKENS))]


CASES = {
    "resnet-18": Case(_vision("resnet18")),
    "bert": Case(_bert),
    "gpt-2": Case(_gpt2),
    "training": Case(_small_transformer, trains=True),
}


def make_step(case: Case, backend: str) -> Callable[[], list[Any]]:
    """One inference, or one step of SGD. Every backend gets the same weights and inputs."""
    torch.manual_seed(0)
    model, inputs = case.build()
    model.train(case.trains)
    # Without the fallback, nothing is timed as Foothill's that PyTorch computed.
    options = {"foothill": {"fallback": False}}.get(backend)
    run = model if backend == "eager" else torch.compile(model, backend=backend, options=options)

    def infer() -> list[Any]:
        with torch.no_grad():
            outputs = run(*inputs)
        return [outputs] if isinstance(outputs, torch.Tensor) else list(outputs.values())

    optimiser = torch.optim.SGD(model.parameters(), lr=1e-3)

    def train() -> list[Any]:
        optimiser.zero_grad()
        loss = run(*inputs, labels=inputs[0]).loss
        loss.backward()
        optimiser.step()
        return [loss.detach(), *(parameter.grad for parameter in model.parameters())]

    return train if case.trains else infer
