"""Axes and tensors that the other programs share."""

import tenon as tn


class B(tn.Axis): ...


class T(tn.Axis): ...


class D(tn.Axis): ...


class H(tn.Axis): ...


class W(tn.Axis): ...


bare = tn.ones(2, 3)
d = tn.ones(4, dtype=tn.float32).named(D)
t = tn.ones(3, dtype=tn.float32).named(T)
bt = tn.ones(2, 3, dtype=tn.float32).named(B, T)
tb = tn.ones(3, 2, dtype=tn.float32).named(T, B)
dh = tn.ones(4, 5, dtype=tn.float32).named(D, H)
btd = tn.ones(2, 3, 4, dtype=tn.float32).named(B, T, D)
btdhw = tn.ones(2, 3, 4, 5, 6, dtype=tn.float32).named(B, T, D, H, W)
whole = tn.ones(2, 3, dtype=tn.int64).named(B, T)
double = tn.ones(2, 3, dtype=tn.float64).named(B, T)
