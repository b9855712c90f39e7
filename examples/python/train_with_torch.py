"""Trains a small PyTorch model with Foothill, and then serves it at any batch size."""

import torch

torch.manual_seed(0)
model = torch.nn.Sequential(torch.nn.Linear(2, 32), torch.nn.GELU(), torch.nn.Linear(32, 2))
compiled = torch.compile(model, backend="foothill", dynamic=True)


def is_inside_circle(points: torch.Tensor) -> torch.Tensor:
    return (points.norm(dim=1) < 1).long()


optimiser = torch.optim.Adam(model.parameters(), lr=0.02)
for _ in range(200):
    points = torch.randn(256, 2)
    optimiser.zero_grad()
    torch.nn.functional.cross_entropy(compiled(points), is_inside_circle(points)).backward()
    optimiser.step()

# Without gradients, the weights are compiled as constants.
with torch.no_grad():
    for count in (100, 1000):
        points = torch.randn(count, 2)
        right = compiled(points).argmax(dim=1) == is_inside_circle(points)
        print(f"{right.float().mean():.0%} of {count} points are classified correctly")
