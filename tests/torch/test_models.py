"""Whole models compile with no fallback, and match eager mode."""

import copy
import re
import runpy
from pathlib import Path

import pytest
import torch
import torchvision
import transformers
from comparing import assert_close, assert_same_gradients, compiled
from torch import nn


def test_resnet_18(compilations):
    model = torchvision.models.resnet18().eval()
    for layer in model.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.running_mean.normal_(0, 0.1)
            layer.running_var.uniform_(0.5, 1.5)
    images = torch.randn(2, 3, 64, 64).to(memory_format=torch.channels_last)
    with torch.no_grad():
        assert_close(compiled(model)(images), model(images))
    assert len(compilations) == 1


def bert():
    config = transformers.BertConfig(
        vocab_size=99,
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=48,
    )
    return transformers.BertModel(config)


def gpt2():
    config = transformers.GPT2Config(vocab_size=99, n_embd=32, n_layer=2, n_head=2, use_cache=False)
    return transformers.GPT2LMHeadModel(config)


@pytest.mark.parametrize("make", [bert, gpt2])
def test_language_models_at_any_length(make, compilations):
    model = make().eval()
    run = compiled(model, dynamic=True)
    for shape in [(3, 9), (4, 21)]:
        tokens, mask = torch.randint(99, shape), torch.ones(shape, dtype=torch.int64)
        mask[0, -3:] = 0
        with torch.no_grad():
            assert_close(*(each(tokens, attention_mask=mask)[0] for each in (run, model)))
    assert len(compilations) == 1


@pytest.mark.parametrize("norm_first", [False, True])
def test_layers_that_pytorch_runs_as_one_operator(norm_first):
    activation = "gelu" if norm_first else "relu"
    layer = nn.TransformerEncoderLayer(
        16, 2, 32, activation=activation, batch_first=True, norm_first=norm_first
    ).eval()

    def function(x, padding):
        later = torch.ones(5, 5, dtype=torch.bool).triu(1)
        x = layer(layer(x, src_key_padding_mask=padding), src_mask=later)
        return layer.self_attn(x, x, x, average_attn_weights=norm_first)

    x, padding = torch.randn(3, 5, 16), torch.arange(5) > torch.tensor([[1], [4], [2]])
    with torch.no_grad():
        assert_close(compiled(function)(x, padding), function(x, padding))


class Transformer(nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding = nn.Embedding(20, 16)
        self.layer = nn.TransformerEncoderLayer(16, 2, 32, 0.0, "gelu", batch_first=True)
        self.dropout = nn.Dropout(0.1)
        self.head = nn.Linear(16, 20)

    def forward(self, tokens):
        logits = self.head(self.layer(self.dropout(self.embedding(tokens))))
        return nn.functional.cross_entropy(logits.flatten(0, 1), tokens.flatten())


@pytest.mark.parametrize("dynamic", [False, True])
def test_a_transformer_trains_with_matching_losses(dynamic, compilations):
    def losses(model, run):
        torch.manual_seed(1)
        optimiser = torch.optim.SGD(model.parameters(), lr=0.3, momentum=0.5)
        found = []
        for step in range(20):
            optimiser.zero_grad()
            loss = run(torch.randint(20, (4, 7 + dynamic * step)))
            loss.backward()
            optimiser.step()
            found.append(loss.item())
        return found

    model = Transformer()
    twin = copy.deepcopy(model)
    ours = losses(model, compiled(model, dynamic))
    assert_close(ours, losses(twin, twin))
    assert ours[-1] < ours[0] / 2
    assert len(compilations) == 2


def test_gradients_of_a_convolutional_network():
    model = nn.Sequential(
        nn.Conv2d(3, 4, 3, padding=1),
        nn.BatchNorm2d(4),
        nn.ReLU(),
        nn.MaxPool2d(3, 2, 1),
        nn.ConvTranspose2d(4, 4, 2, stride=2, groups=2),
        nn.GroupNorm(2, 4),
        nn.AvgPool2d(2),
        nn.AdaptiveAvgPool2d((2, 3)),
    )
    assert_same_gradients(model, torch.randn(2, 3, 9, 10))


def test_the_example(capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples/python/train_with_torch.py"))
    shares = re.findall(r"(\d+)% of", capsys.readouterr().out)
    assert len(shares) == 2 and all(int(share) >= 95 for share in shares)
