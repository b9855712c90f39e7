import torch


def compiled(function, dynamic=False, **options):
    """One graph, in which no operator may run in PyTorch unless the test says so."""
    options = {"fallback": False} | options
    return torch.compile(
        function, backend="foothill", fullgraph=True, dynamic=dynamic, options=options
    )


def assert_close(got, expected):
    torch.testing.assert_close(got, expected, rtol=1e-4, atol=1e-5, equal_nan=True)


def assert_like_eager(function, *inputs, **options):
    got, expected = compiled(function, **options)(*inputs), function(*inputs)
    torch.testing.assert_close(got, expected, equal_nan=True, check_stride=True)


def assert_same_gradients(function, *inputs, **options):
    inputs = [x.requires_grad_(x.is_floating_point()) for x in inputs]
    variables = [x for x in inputs if x.requires_grad]
    if isinstance(function, torch.nn.Module):
        variables += function.parameters()
    got, expected = compiled(function, **options)(*inputs), function(*inputs)
    assert_close(got, expected)
    seed = torch.randn_like(expected)
    assert_close(*(torch.autograd.grad(y, variables, seed) for y in (got, expected)))
