"""One step of training with an installed Tenon, which must lower the loss."""

import sys

import tenon as tn


def main() -> None:
    if not tn.__file__.startswith(sys.prefix):
        sys.exit(f"tenon was imported from {tn.__file__}, not from this environment")
    tn.manual_seed(0)
    images, labels = tn.randn(32, 20), tn.randint(0, 4, (32,))
    weight = tn.randn(4, 20).requires_grad_()

    def loss() -> tn.Tensor:
        logits = tn.nn.functional.linear(images, weight)
        value: tn.Tensor = tn.nn.functional.cross_entropy(logits, labels)
        return value

    before = loss()
    before.backward()
    assert weight.grad is not None
    with tn.no_grad():
        weight.sub_(weight.grad, alpha=0.1)
    after = loss()
    print(f"loss {before.item():.4f} -> {after.item():.4f}")
    if not after < before:
        sys.exit("the step did not lower the loss")


if __name__ == "__main__":
    main()
