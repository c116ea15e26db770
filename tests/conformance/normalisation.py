"""The normalisation layers at sizes that reach every vector, blocked and threaded path, and
quantized_batch_norm against PyTorch's quantized tensors."""

import itertools
import random
from functools import partial

import torch

import tenon as tn

from .crossing import describe_call
from .large_cases import FLOATING, check_large
from .runner import Job
from .tally import require

ROW_SHAPES = (700, 3), (67, 33), (3, 50, 64), (41, 777), (9, 4100), (1, 70001), (530, 6, 17)
CHANNEL_SHAPES = (
    *((600, 6), (40, 540), (70, 12, 5), (3, 6, 2100), (19, 18, 9, 11), (2, 300, 7, 7)),
    *((1, 6, 40, 52), (4, 2, 32, 33), (2, 36, 3, 5, 19), (5, 6, 1, 1), (2, 1, 30, 9)),
)


def jobs(selection):
    cases = {
        "layer_norm": partial(row_cases, 2),
        "rms_norm": partial(row_cases, 1),
        "group_norm": group_cases,
        "batch_norm": partial(running_cases, "training"),
        "instance_norm": partial(running_cases, "use_input_stats"),
    }
    for name, source in cases.items():
        if selection.wants(f"nn.functional.{name}"):
            yield Job(f"large {name}", partial(check_layer, name, source, selection.dtypes))
    if selection.wants("quantized_batch_norm"):
        yield Job("quantized_batch_norm", check_quantized)


def layouts(shape, dtype):
    """Row-major, with axis 1 innermost, and with gaps."""
    values = (torch.randn(shape) * 2 + 3 * torch.randn(shape[1], *[1] * len(shape[2:]))).to(dtype)
    yield values
    yield values.movedim(1, -1).contiguous().movedim(-1, 1)
    if random.random() < 0.3:
        yield torch.stack([values, values], -1)[..., 0]


def parameter_dtype(dtype):
    return random.choice([dtype, torch.promote_types(dtype, torch.float32)])


def parameters(count, shape, dtype):
    """PyTorch cannot differentiate every layer that has a bias and no weight."""
    given = random.choice([0, 1, count, count])
    made = [torch.randn(shape, dtype=dtype, requires_grad=True) for _ in range(given)]
    return made + [None] * (count - given)


def row_cases(count, dtype):
    for shape in ROW_SHAPES:
        for values in layouts(shape, dtype):
            sizes = shape[random.randrange(1, len(shape)) :]
            yield (values, sizes, *parameters(count, sizes, parameter_dtype(dtype))), {}


def group_cases(dtype):
    for shape in CHANNEL_SHAPES:
        for values in layouts(shape, dtype):
            divisors = [n for n in range(1, shape[1] + 1) if shape[1] % n == 0]
            groups = random.choice([n for n in divisors if values[0].numel() > 2 * n])
            yield (values, groups, *parameters(2, shape[1], dtype)), {}


def running_cases(switch, dtype):
    for shape, measured in itertools.product(CHANNEL_SHAPES, (True, False)):
        for values in layouts(shape, dtype):
            if switch == "use_input_stats" and values[0, 0].numel() == 1:
                continue
            wide = parameter_dtype(dtype)
            running = torch.randn(shape[1], dtype=wide), torch.rand(shape[1], dtype=wide) + 0.5
            args = values, *running, *parameters(2, shape[1], wide)
            yield args, {switch: measured, "momentum": 0.3}


def call(name, args, kwargs, side):
    return getattr(side.library.nn.functional, name)(*side.receive(args), **kwargs)


def check_layer(name, source, dtypes, tally):
    for dtype in (dtype for dtype in dtypes if dtype in FLOATING):
        for (values, *rest), kwargs in source(dtype):
            args = values.detach().requires_grad_(), *rest
            program = partial(call, name, args, kwargs)
            text = describe_call(args, kwargs)
            small = values.numel() < 5000
            check_large(tally, dtype, text, program, name != "rms_norm", second_order=small)


def compare_quantized(quantized, statistics, scale, zero_point):
    """The two may round a near tie apart, by one step."""
    expected = torch.quantized_batch_norm(quantized, *statistics, 1e-3, scale, zero_point)
    actual = tn.quantized_batch_norm(
        *(tn.from_dlpack(quantized.int_repr()), quantized.q_scale(), quantized.q_zero_point()),
        *map(tn.from_dlpack, statistics),
        *(1e-3, scale, zero_point),
    )
    actual, expected = torch.from_dlpack(actual), expected.int_repr()
    require((actual.dtype, actual.shape) == (expected.dtype, expected.shape), "another type")
    weight, bias, mean, var = (x.double() for x in statistics)
    real = quantized.dequantize().double()
    steps = torch.nn.functional.batch_norm(real, mean, var, weight, bias, eps=1e-3) / scale
    near_tie = (steps.frac().abs() - 0.5).abs() < 1e-3
    wrong = (actual.long() - expected.long()).abs() > near_tie.long()
    require(not wrong.any(), f"{wrong.sum()} of {wrong.numel()} elements differ")


def check_quantized(tally):
    for dtype, shape in itertools.product(
        (torch.quint8, torch.qint8, torch.qint32), CHANNEL_SHAPES
    ):
        low = 0 if dtype == torch.quint8 else -128
        zero_points = [random.randrange(low + 60, low + 200) for _ in range(2)]
        quantized = torch.quantize_per_tensor(torch.randn(shape) * 3, 0.07, zero_points[0], dtype)
        statistics = *torch.randn(3, shape[1]), torch.rand(shape[1]) + 0.2
        arguments = quantized, statistics, 0.05, zero_points[1]
        tally.check("values", dtype, str(shape), compare_quantized, *arguments)
