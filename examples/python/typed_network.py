"""Trains a small network to tell three spirals apart, with every tensor's axes in its type.

Check it with `mypy --strict typed_network.py`. Swap two axes, and mypy names the line.
"""

import tenon as tn
import tenon.nn.functional as F
from tenon import Float32, Int64, Tensor, nn


class Batch(tn.Axis): ...


class Feature(tn.Axis): ...


class Hidden(tn.Axis): ...


class Class(tn.Axis): ...


Points = Tensor[Float32, Batch, Feature]
Labels = Tensor[Int64, Batch]


def spirals(count: int, arms: int) -> tuple[Points, Labels]:
    labels = tn.randint(arms, (count,), dtype=tn.int64).named(Batch)
    radius = tn.rand(count, dtype=tn.float32).named(Batch)
    angle = 4 * radius + labels.float() * (2 * tn.pi / arms)
    # The axes of a stack are not known before it runs, so `refine` checks them when it has.
    return tn.stack([radius * angle.cos(), radius * angle.sin()], 1).refine(Points), labels


class Network(nn.Module):
    def __init__(self, features: int, hidden: int, classes: int) -> None:
        super().__init__()
        real = tn.float32
        self.first = nn.Parameter(tn.randn(features, hidden, dtype=real).named(Feature, Hidden))
        self.bias = nn.Parameter(tn.zeros(hidden, dtype=real).named(Hidden))
        self.second = nn.Parameter(tn.zeros(classes, hidden, dtype=real).named(Class, Hidden))

    def forward(self, points: Points) -> Tensor[Float32, Batch, Class]:
        hidden = F.gelu(points @ self.first + self.bias)
        return F.linear(hidden, self.second)


def accuracy(network: Network, points: Points, labels: Labels) -> float:
    with tn.no_grad():
        return (network(points).argmax(Class) == labels).float().mean().item()


def main() -> None:
    tn.manual_seed(0)
    network = Network(features=2, hidden=64, classes=3)
    optimiser = tn.optim.Adam(network.parameters(), lr=0.03)
    for step in range(300):
        points, labels = spirals(256, arms=3)
        loss = F.cross_entropy(network(points), labels)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        if step % 100 == 0:
            print(f"step {step}: loss {loss.item():.3f}")
    print(f"accuracy {accuracy(network, *spirals(1000, arms=3)):.3f}")


if __name__ == "__main__":
    main()
