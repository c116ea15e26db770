"""What a checker infers. The test also holds each `assert_type` to the tensor that it gets."""

from typing import Any, TypeVar, TypeVarTuple, assert_type

from axes import B, D, H, T, W, bare, bt, btd, btdhw, d, dh, double, t, tb, whole

import tenon as tn
import tenon.nn.functional as F
from tenon import Bool, Complex64, Float16, Float32, Float64, Int32, Int64, Tensor, nn

Unknown = tuple[Any, ...]
Floats = Tensor[Float32, B, T]

# Ways in
assert_type(bt, Floats)
assert_type(bare.named(B, None), Tensor[Any, B, Any])
assert_type(bare.refine(Floats), Floats)
assert_type(bt.refine(Tensor[Any, *Unknown, T]), Tensor[Any, *Unknown, T])
assert_type(tn.tensor([1, 2], dtype=tn.int32).named(B), Tensor[Int32, B])
assert_type(t.align_to(B, T), Floats)
assert_type(bt.named("batch", "time"), Tensor[Float32, *Unknown])

# Shape-preserving operators, and their dtype rules
assert_type(tn.tanh(bt), Floats)
assert_type(whole.exp(), Floats)
assert_type(-whole, Tensor[Int64, B, T])
assert_type(F.gelu(bt, approximate="tanh"), Floats)
assert_type(F.dropout(bt.softmax(T), 0.1), Floats)
assert_type(tn.special.expit(double), Tensor[Float64, B, T])
assert_type(bt.cfloat(), Tensor[Complex64, B, T])
assert_type(bt.cfloat().abs(), Floats)
assert_type(bt.cfloat().real, Floats)
assert_type(bt.isnan(), Tensor[Bool, B, T])
assert_type(bt.half(), Tensor[Float16, B, T])
assert_type(bt.to("cpu"), Floats)
assert_type(bt.to(dtype=tn.int32), Tensor[Int32, B, T])
assert_type(bt.to(tn.int32), Tensor[Int32, B, T])
assert_type(tn.zeros_like(bt, dtype=tn.int32), Tensor[Int32, B, T])
assert_type(bt.clone().add_(1).detach(), Floats)
assert_type(tn.sin(bt, out=tn.empty_like(bt)), Floats)
assert_type(nn.ReLU()(bt), Floats)

# Broadcasts
assert_type(bt + bt, Floats)
assert_type(bt * t, Floats)
assert_type(t - bt, Floats)
assert_type(tn.subtract(t, bt), Floats)
assert_type(bt / bt.sum(), Floats)
assert_type(2 * bt**2 + 0.5, Floats)
assert_type(whole + 1, Tensor[Int64, B, T])
assert_type(whole / 2, Floats)
assert_type(bt > 0, Tensor[Bool, B, T])
assert_type(bt + double, Tensor[Any, B, T])
assert_type(tn.add(bt, double), Tensor[tn.DType, B, T])
assert_type(bt + tn.mul(double, 2), Tensor[Any, B, T])
assert_type(tn.add(tn.sum(btd, 2), tn.t(tb)), Floats)
assert_type(whole * 0.5, Tensor[Any, B, T])
assert_type(tn.where(bt > 0, bt, 0.0), Floats)
assert_type(bt.clamp(0, 1), Floats)
assert_type(bt.masked_fill(bt > 0, 0.0), Floats)
assert_type(bt + bare, Tensor)
assert_type(bare + bt, Tensor)

# Reductions
assert_type(btd.sum(), Tensor[Float32])
assert_type(btd.mean(1), Tensor[Float32, B, D])
assert_type(tn.amax(btd, dim=-1), Floats)
assert_type(btd.sum(T), Tensor[Float32, B, D])
assert_type(btd.sum(-1, keepdim=True), Tensor[Float32, B, T, D])
assert_type(btd.sum(D, True), Tensor[Float32, B, T, D])
assert_type(btd.sum((0, 1)), Tensor[Any, *Unknown])
assert_type(btd.sum(T, dtype=tn.float64), Tensor[Float64, *Unknown])
assert_type((bt > 0).sum(0), Tensor[Int64, T])
assert_type(btd.argmax(D), Tensor[Int64, B, T])
assert_type(btd.max(2).values, Floats)
assert_type(btd.max(2)[1], Tensor[Int64, B, T])
assert_type(bt.named(None, T).sum(T), Tensor[Float32, Any])
assert_type(F.mse_loss(bt, bt), Tensor[Any])
assert_type(bt.sum().item(), float | int)
assert_type(whole.sum().item(), int)

# Transposes
assert_type(tb.T, Floats)
assert_type(tb.t(), Floats)
assert_type(btd.mT, Tensor[Float32, B, D, T])
assert_type(btd.transpose(-1, 0), Tensor[Float32, D, T, B])
assert_type(btd.transpose(D, T), Tensor[Float32, B, D, T])
assert_type(btd.permute(D, B, T), Tensor[Float32, D, B, T])
assert_type(btdhw.permute(4, 0, -2, 1, 2), Tensor[Float32, W, B, H, T, D])
assert_type(bt.unsqueeze(1), Tensor[Float32, B, Any, T])

# Products
assert_type(btd @ dh, Tensor[Float32, B, T, H])
assert_type(btd @ btd.mT, Tensor[Float32, B, T, T])
assert_type(tn.matmul(btd, d), Floats)
assert_type(d @ dh, Tensor[Float32, H])
assert_type(d @ d, Tensor[Float32])
assert_type(dh.T @ btd.mT, Tensor[Float32, B, H, T])
assert_type(F.linear(btd, dh.T), Tensor[Float32, B, T, H])

# Parameters and gradients
weight = nn.Parameter(dh)
assert_type(weight, nn.Parameter[Float32, D, H])
(btd @ weight).sum().backward()
with tn.no_grad():
    weight -= 0.1 * weight.grad

# Dialects
assert_type(tn.tf.math.sigmoid(bt), Floats)
assert_type(tn.mxnet.nd.broadcast_add(bt, bt), Floats)
assert_type(tn.tf.math.reduce_sum(btd, -1), Floats)
assert_type(tn.tf.math.reduce_max(bt), Tensor[Float32])
assert_type(tn.tf.math.add([1, 2], 3), Tensor)
tn.mxnet.nd.Activation(bt, act_type="relu", name="first")
tn.mxnet.nd.contrib.div_sqrt_dim(bt)
tn.mxnet.nd.random.uniform(0, 1, shape=(2, 2))
tn.mxnet.nd.Pooling(tn.ones(1, 1, 4, 4), kernel="(2, 2)", pool_type="avg")
tn.mindspore.ops.Softmax(axis=-1)(bt)

# Generic functions
Element = TypeVar("Element", bound=tn.DType)
Leading = TypeVarTuple("Leading")


def pool(x: Tensor[Float32, *Leading, D]) -> Tensor[Float32, *Leading]:
    return (x * x).mean(D) + x.sum(-1)


def flip(x: Tensor[Element, B, T]) -> Tensor[Element, T, B]:
    return x.tanh().T if x.is_floating_point() else x.T


assert_type(pool(btd), Floats)
assert_type(flip(whole), Tensor[Int64, T, B])
