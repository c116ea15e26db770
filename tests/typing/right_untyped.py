"""Code as it is written for PyTorch needs no casts, and its tensors do not decay to Any."""

from typing import assert_type

import numpy as np

import tenon as tn
import tenon.nn.functional as F
from tenon import Tensor, nn


class Attention(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.project = nn.Linear(width, 3 * width)
        self.finish = nn.Sequential(nn.Linear(width, width), nn.GELU(), nn.Dropout(0.1))
        self.register_buffer("mask", tn.ones(8, 8, dtype=tn.bool).triu(1))

    def forward(self, x: Tensor) -> Tensor:
        b, t, c = x.shape
        q, k, v = (
            p.view(b, t, self.heads, -1).transpose(1, 2) for p in self.project(x).chunk(3, 2)
        )
        scores = q @ k.transpose(-2, -1) / k.size(-1) ** 0.5
        scores = scores.masked_fill(self.mask[:t, :t], -tn.inf).softmax(dim=-1)
        return self.finish((scores @ v).permute(0, 2, 1, 3).reshape(b, t, c))


def classify(images: Tensor) -> Tensor:
    x = F.max_pool2d(F.relu(nn.Conv2d(1, 2, 3, padding="same")(images)), 2)
    x = nn.MaxPool2d(2)(nn.BatchNorm2d(2)(x))
    return nn.Linear(8, 3)(tn.flatten(x, 1))


def mean_loss(logits: Tensor, labels: Tensor) -> float:
    return F.cross_entropy(logits, labels, label_smoothing=0.1).item()


def correct(logits: Tensor, labels: Tensor) -> int:
    return (logits.argmax(1) == labels).sum().item()


def dtype_of(x: Tensor) -> tn.dtype:
    return x.dtype


model = Attention(8, 2)
optimiser = tn.optim.AdamW(model.parameters(), lr=1e-3)
loss = model(tn.randn(2, 4, 8)).pow(2).mean()
loss.backward()
nn.utils.clip_grad_norm_(model.parameters(), 1.0)
optimiser.step()
logits = classify(tn.rand(4, 1, 8, 8))
labels = tn.randint(0, 3, (4,))
total = mean_loss(logits, labels) + correct(logits, labels)

# One variable holds tensors of any rank and dtype.
x = tn.arange(6).reshape(2, 3)
x = x.float()
x = x.sum(0) / 2
x = x.isnan()
x = x.long().cumsum(0).unsqueeze(0)
x = x.to(tn.float64).t_()
y = x.sum()
y = y.argmax()
y = tn.stack([y, y])
mask = x > 0
mask = mask.double() * 0.5
steps = tn.zeros(3, dtype=tn.int64)
steps = steps / 2
for dtype in [tn.float32, tn.int64, tn.bool]:
    x = tn.cat([tn.zeros(2, dtype=dtype), tn.ones(2, dtype=dtype)])
mixed = [tn.zeros(1, dtype=tn.int32), tn.zeros(1, dtype=tn.float32)]
mixed[0].add_(1)

w = tn.randn(3, 3, requires_grad=True)
(w @ w).sum().backward()
with tn.no_grad():
    w -= 0.1 * w.grad
w.grad = None
(slope,) = tn.autograd.grad(w.sum(), w)
slope = slope / slope.norm()

values, indices = w.max(dim=1)
assert_type(values, Tensor)
assert_type(indices, Tensor)
assert_type(tn.sort(w).indices, Tensor)
assert_type(tn.linalg.svd(w).S, Tensor)
assert_type(tn.fft.rfft(w), Tensor)
assert_type(w.T @ w.mT + 1, Tensor)
assert_type(w.permute(1, 0).transpose(0, 1).sum(1, keepdim=True), Tensor)
assert_type(tn.max(w, w), Tensor)
assert_type(tn.where(w > 0, w, 0), Tensor)
assert_type(1 - tn.sigmoid(w[0]).std(), Tensor)
assert_type(tn.add(tn.mul(tn.sub(tn.add(w, w), tn.mul(w, 2)), tn.div(w, 3)), w), Tensor)
assert_type(tn.einsum("ij,jk->ik", w, w), Tensor)
assert_type(tn.from_numpy(np.ones(2)).clamp(min=np.float32(0)) * np.float32(2), Tensor)
assert_type(tn.full((np.int64(2),), w.detach().sum()), Tensor)
assert_type(tn.empty(2).uniform_(-1, 1).contiguous(memory_format=tn.contiguous_format), Tensor)
distinct, counts = tn.unique(labels, return_counts=True)
