"""Whole training steps on the meta device, for their shapes and their peak memory."""

import gc

import pytest

import tenon as tn

F = tn.nn.functional


def parameters(device, *shapes):
    return [tn.randn(shape, device=device).mul_(0.1).requires_grad_() for shape in shapes]


def transformer(device, batch=4, length=32, width=64, layers=2, heads=4, words=100):
    shapes = (width,), (3 * width, width), (width, width), (4 * width, width), (width, 4 * width)
    (table,) = parameters(device, (words, width))
    blocks = [parameters(device, *shapes) for _ in range(layers)]
    tokens = tn.randint(words, (batch, length + 1), device=device)

    def loss():
        x = F.embedding(tokens[:, :-1], table)
        for gain, inward, outward, up, down in blocks:
            mixed = F.linear(F.layer_norm(x, [width], gain), inward)
            q, k, v = mixed.view(batch, length, 3, heads, -1).permute(2, 0, 3, 1, 4)
            mixed = F.scaled_dot_product_attention(q, k, v, is_causal=True)
            x = x + F.linear(mixed.transpose(1, 2).reshape(batch, length, width), outward)
            x = x + F.dropout(F.linear(F.gelu(F.linear(x, up)), down), 0.1)
        return F.cross_entropy(F.linear(x, table).flatten(0, 1), tokens[:, 1:].flatten())

    return loss, [table, *(weight for block in blocks for weight in block)]


def convnet(device, batch=8, side=16):
    weights = parameters(device, (8, 3, 3, 3), (8,), (8,), (16, 8, 3, 3), (16,), (10, 16))
    first, gain, shift, second, bias, last = weights
    mean, variance = tn.zeros(8, device=device), tn.ones(8, device=device)
    images = tn.rand(batch, 3, side, side, device=device)
    labels = tn.randint(10, (batch,), device=device)

    def loss():
        x = F.batch_norm(F.conv2d(images, first, padding=1), mean, variance, gain, shift, True)
        x = F.conv2d(F.max_pool2d(F.relu(x), 2), second, bias, stride=2, padding=1)
        return F.cross_entropy(F.linear(F.adaptive_avg_pool2d(x, 1).flatten(1), last), labels)

    return loss, weights


def train(model, device, **sizes):
    """The bytes that are live and at the peak: after the set-up, and after each part of a step."""
    gc.collect()
    tn.reset_peak_memory_stats(device)
    before = tn.memory_stats(device).live_bytes
    trace = []

    def note():
        live, peak, uncounted = tn.memory_stats(device)
        trace.append((live - before, peak - before, uncounted))
        tn.reset_peak_memory_stats(device)

    loss, weights = model(device, **sizes)
    moments = [(tn.zeros_like(weight), tn.zeros_like(weight)) for weight in weights]
    note()
    for step in (1, 2):
        value = loss()
        note()
        value.backward()
        note()
        with tn.no_grad():
            for weight, (mean, square) in zip(weights, moments, strict=True):
                assert weight.grad.shape == weight.shape
                tn.adamw_step(weight, weight.grad, mean, square, step)
                weight.grad = None
        note()
    return trace


@pytest.mark.parametrize("model", [transformer, convnet])
def test_a_step_takes_on_meta_the_bytes_that_it_takes_on_the_cpu(model):
    real_live, real_peaks, _ = zip(*train(model, "cpu"), strict=True)
    live, peaks, _ = zip(*train(model, "meta"), strict=True)
    assert live == real_live
    backward = 2
    assert peaks[backward] == real_peaks[backward] > live[1] > live[0] > 0
    # A kernel may hold a working copy of an operand, such as a dense one of the labels.
    for peak, real_peak in zip(peaks, real_peaks, strict=True):
        assert peak <= real_peak < 1.05 * peak


def test_a_model_far_larger_than_memory_runs():
    sizes = {"batch": 64, "length": 8192, "width": 16384, "layers": 8, "heads": 128}
    tn.reset_peak_memory_stats("cpu")
    trace = train(transformer, "meta", words=128_000, **sizes)
    count = 128_000 * 16384 + 8 * (12 * 16384**2 + 16384)
    assert trace[0][0] == 3 * 4 * count + 8 * 64 * 8193
    assert max(peak for _, peak, _ in trace) > 4 << 40
    assert tn.memory_stats("cpu").peak_bytes - tn.memory_stats("cpu").live_bytes < 1024


@pytest.mark.parametrize(
    ("model", "sizes"), [(transformer, ("batch", "length")), (convnet, ("batch", "side"))]
)
def test_symbolic_sizes_run_and_are_left_out_of_the_bytes(model, sizes):
    trace = train(model, "meta", **{name: tn.symbol(name) for name in sizes})
    assert all(uncounted > 0 for _, _, uncounted in trace)
    assert 0 < trace[0][0] < train(model, "meta")[0][0]


def test_tensors_move_to_meta_and_print():
    x = tn.ones(2, 3, dtype=tn.float16).to("meta")
    assert repr(x) == "tensor(..., device='meta', size=(2, 3), dtype=tenon.float16)"
    with pytest.raises(tn.errors.DeviceError, match="no data"):
        x.cpu()


def test_an_unknown_device_is_refused():
    with pytest.raises(tn.errors.DeviceError):
        tn.memory_stats("tape")
