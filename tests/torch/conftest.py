import pytest
import torch

from foothill.torch import _options, _region


@pytest.fixture(autouse=True)
def _fresh_start():
    torch.compiler.reset()
    torch.manual_seed(0)
    _options._reported.clear()


@pytest.fixture
def compilations(monkeypatch):
    """The models that the back end compiles."""
    models = []
    compile_model = _region.compile_model

    def record(*arguments, **options):
        models.append(compile_model(*arguments, **options))
        return models[-1]

    monkeypatch.setattr(_region, "compile_model", record)
    return models
