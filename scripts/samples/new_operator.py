"""Uses the operator of docs/adding-an-operator.md, whose slope at 1.5 is (1 + 1.5 / 2.5) / 2."""

import math

import tenon as tn

x = tn.tensor([1.5], requires_grad=True)
tn.call("squareplus", x).backward()
assert x.grad is not None
assert math.isclose(float(x.grad), 0.8, rel_tol=1e-6)
assert hasattr(tn, "squareplus")
assert hasattr(x, "squareplus_")
