"""Pooling, interpolation and grid sampling on seeded random geometries. OpInfo's samples are too
small to reach most of the vector code, or a second thread."""

import math
import random
from functools import partial

import torch

import tenon as tn

from .crossing import describe_call, lookup
from .gradients import differentiated
from .judging import Rules, judge
from .runner import Job
from .tally import require

CASES = 150
MOST_ELEMENTS = 60_000
FLOATS = torch.float32, torch.float32, torch.float64
CHANNELS = 1, 2, 3, 5, 8, 16, 19, 32, 37, 70
LONGEST = {1: (9, 70, 5000), 2: (5, 18, 70), 3: (4, 9, 20)}


def images(rank, dtype, ties=False):
    """A batch, row-major or channels-last."""
    while True:
        longest = random.choice(LONGEST[rank])
        sizes = [random.randint(1, longest) for _ in range(rank)]
        shape = random.randint(1, 3), random.choice(CHANNELS), *sizes
        if math.prod(shape) <= MOST_ELEMENTS:
            break
    if not dtype.is_floating_point:
        limits = torch.iinfo(torch.int32 if dtype == torch.int64 else dtype)
        x = torch.randint(limits.min, limits.max, shape, dtype=dtype)
    elif ties:
        x = torch.randint(-3, 3, shape).to(dtype)
        x[torch.rand(shape) < random.choice((0.0, 0.05, 0.9))] = -math.inf
        x[torch.rand(shape) < random.choice((0.0, 0.05))] = math.nan
    else:
        x = torch.randn(shape).to(dtype)
    if random.random() < 0.5:
        x = x.movedim(1, -1).contiguous().movedim(-1, 1)
    return x


def coin():
    return random.random() < 0.5


def window(x, dilate=False):
    """The arguments of a sliding window that always holds a pixel."""
    kernel, stride, padding, dilation = [], [], [], []
    for size in x.shape[2:]:
        kernel.append(random.randint(1, min(size, random.choice((2, 3, 3, 6, 40)))))
        stride.append(random.choice((1, 2, 2, 3, kernel[-1])))
        padding.append(random.randint(0, kernel[-1] // 2))
        dilation.append(random.choice((1, 1, 2, 3)) if kernel[-1] * 3 <= size else 1)
    found = {"kernel_size": kernel, "stride": stride, "padding": padding, "ceil_mode": coin()}
    return found | ({"dilation": dilation} if dilate else {})


def new_sizes(x):
    if random.random() < 0.15:
        return [1] * (x.ndim - 2)
    factors = [random.choice((0.05, 0.3, 0.5, 1, 2, random.uniform(0.2, 2.5))) for _ in x.shape[2:]]
    return [max(1, int(size * factor)) for size, factor in zip(x.shape[2:], factors, strict=True)]


def avg_pool(rank):
    x = images(rank, random.choice((*FLOATS, torch.int64)))
    kwargs = window(x) | {"count_include_pad": coin()}
    if rank > 1 and random.random() < 0.2:
        kwargs["divisor_override"] = random.choice((-1, 1, 7))
    return f"avg_pool{rank}d", [x], kwargs


def max_pool(rank):
    integers = (torch.uint8, torch.int32, torch.int64) if rank > 1 else ()
    x = images(rank, random.choice((*FLOATS, *FLOATS, torch.bfloat16, *integers)), ties=coin())
    if x.dtype == torch.uint8:  # PyTorch refuses large ones with channels last.
        x = x.contiguous()
    return f"max_pool{rank}d", [x], window(x, dilate=True) | {"return_indices": coin()}


def max_unpool(rank):
    x = images(rank, random.choice(FLOATS))
    kwargs = window(x)
    del kwargs["ceil_mode"]
    pooled = lookup(torch, f"nn.functional.max_pool{rank}d")(x, **kwargs, return_indices=True)
    return f"max_unpool{rank}d", list(pooled), kwargs | {"output_size": list(x.shape[2:])}


def adaptive_pool(kind, rank):
    x = images(rank, random.choice(FLOATS), ties=kind == "max" and coin())
    sizes = [None if rank > 1 and random.random() < 0.1 else size for size in new_sizes(x)]
    kwargs = {"return_indices": coin()} if kind == "max" else {}
    return f"adaptive_{kind}_pool{rank}d", [x, sizes], kwargs


def fractional_max_pool(rank):
    x = images(rank, random.choice(FLOATS), ties=coin()).contiguous()
    kernel = [random.randint(1, min(size, 3)) for size in x.shape[2:]]
    sizes = [random.randint(1, size - k + 1) for size, k in zip(x.shape[2:], kernel, strict=True)]
    samples = torch.rand(*x.shape[:2], rank, dtype=x.dtype)
    return (
        f"fractional_max_pool{rank}d",
        [x, kernel, sizes, None, coin()],
        {"_random_samples": samples},
    )


def lp_pool(rank):
    x = images(rank, random.choice(FLOATS)).abs()
    x *= torch.rand(x.shape) < 0.5
    kwargs = window(x)
    del kwargs["padding"]
    if rank == 1:
        kwargs["kernel_size"] = kwargs["kernel_size"][0]
    return f"lp_pool{rank}d", [x, random.choice((1, 2, 3.5, math.inf, -math.inf))], kwargs


def local_response_norm(rank):
    x = images(rank, random.choice(FLOATS)).contiguous()
    return "local_response_norm", [x, random.randint(1, 9), 0.3, 0.6, 2.0], {}


def interpolate(rank):
    weighing = {1: ["linear"], 2: ["bilinear", "bicubic", "lanczos"] * 2, 3: ["trilinear"]}[rank]
    mode = random.choice(["nearest", "nearest-exact", "area", *weighing])
    takes_bytes = mode.startswith("nearest") or (rank == 2 and mode != "area")
    x = images(rank, random.choice((*FLOATS, torch.uint8) if takes_bytes else FLOATS))
    kwargs = {"mode": mode, "size": new_sizes(x)}
    if coin():
        scales = [random.choice((0.5, 1.5, 2.0, 3.0, random.uniform(0.3, 3))) for _ in range(rank)]
        sizes = [int(size * scale) for size, scale in zip(x.shape[2:], scales, strict=True)]
        # PyTorch's kernels disagree where a size is kept or doubled only by rounding.
        rounded = any(
            new in (old, 2 * old) and new != old * scale
            for old, new, scale in zip(x.shape[2:], sizes, scales, strict=True)
        )
        kwargs = {"mode": mode, "scale_factor": scales, "recompute_scale_factor": rounded or coin()}
    if mode in weighing:
        kwargs["align_corners"] = mode != "lanczos" and coin()
        kwargs["antialias"] = mode == "lanczos" or (rank == 2 and coin())
    width = kwargs["size"][-1] if "size" in kwargs else int(x.shape[-1] * scales[-1])
    in_two_passes = kwargs.get("antialias") or (x.dtype == torch.uint8 and mode in weighing)
    if in_two_passes and width == 1:  # PyTorch then repeats the first row.
        return interpolate(rank)
    return "interpolate", [x], kwargs


def grid_sample(rank):
    x = images(rank, random.choice(FLOATS))
    sizes = [random.randint(1, 40 if rank == 2 else 10) for _ in range(rank)]
    grid = torch.randn(x.shape[0], *sizes, rank, dtype=x.dtype) * random.choice((0.5, 2.0))
    kwargs = {
        "mode": random.choice(("bilinear", "nearest", "bicubic" if rank == 2 else "bilinear")),
        "padding_mode": random.choice(("zeros", "border", "reflection")),
        "align_corners": coin(),
    }
    if x.dtype == torch.float32:  # The grid's gradient cancels heavily, so keep its terms exact.
        steps = 2 if kwargs["mode"] == "bicubic" else 8
        x, grid = (x * 2).round(), (grid * steps).round() / steps
    return "grid_sample", [x, grid], kwargs


def affine_grid(rank):
    x = images(rank, random.choice(FLOATS))
    theta = torch.randn(x.shape[0], rank, rank + 1, dtype=x.dtype)
    return "affine_grid", [theta, list(x.shape)], {"align_corners": coin()}


# Each makes the name and arguments of one call, for images with one of these numbers of axes.
FAMILIES = {
    "avg_pool": (avg_pool, (1, 2, 2, 3)),
    "max_pool": (max_pool, (1, 2, 2, 3)),
    "max_unpool": (max_unpool, (1, 2, 3)),
    "adaptive_avg_pool": (partial(adaptive_pool, "avg"), (1, 2, 2, 3)),
    "adaptive_max_pool": (partial(adaptive_pool, "max"), (1, 2, 2, 3)),
    "fractional_max_pool": (fractional_max_pool, (2, 2, 3)),
    "lp_pool": (lp_pool, (1, 2, 3)),
    "local_response_norm": (local_response_norm, (1, 2, 3)),
    "interpolate": (interpolate, (1, 2, 2, 2, 2, 3)),
    "grid_sample": (grid_sample, (2, 2, 3)),
    "affine_grid": (affine_grid, (2, 3)),
}


def jobs(selection):
    for family, (make, ranks) in FAMILIES.items():
        if selection.wants("images", f"images.{family}", f"nn.functional.{family}"):
            yield Job(f"images.{family}", partial(check_family, make, ranks, selection.dtypes))
    for rank in 1, 2:
        name = f"quantized_max_pool{rank}d"
        if selection.wants("images", name):
            yield Job(name, partial(check_quantized, name, rank))


def call(name, args, kwargs, side):
    return lookup(side.library, f"nn.functional.{name}")(
        *side.receive(args), **side.receive(kwargs)
    )


def tracked(value):
    is_floating = isinstance(value, torch.Tensor) and value.is_floating_point()
    return value.detach().requires_grad_() if is_floating else value


def check_family(make, ranks, dtypes, tally):
    tn.set_num_threads(3)
    for _ in range(CASES):
        name, args, kwargs = make(random.choice(ranks))
        dtype = args[0].dtype
        if dtype not in dtypes:
            continue
        case = describe_call(args, kwargs)
        # With one channel or one pixel, strides do not say what the layout is meant to be.
        has_layout = args[0].shape[1] > 1 and 1 not in args[0].shape[2:]
        rules = Rules(strides=has_layout)
        tally.check(name, dtype, case, judge, partial(call, name, args, kwargs), rules)
        if dtype in FLOATS:
            program = partial(call, name, [tracked(arg) for arg in args], kwargs)
            for order in (1, 2) if dtype == torch.float64 else (1,):
                form = f"{name} gradient {order}"
                tally.check(form, dtype, case, judge, differentiated(program, order))


def compare_quantized(name, x, scale, zero_point, kwargs):
    quantized = torch._make_per_tensor_quantized_tensor(x, scale, zero_point)
    expected = getattr(torch, name)(quantized, **kwargs)
    actual = torch.from_dlpack(getattr(tn, name)(tn.from_dlpack(x), scale, zero_point, **kwargs))
    require((expected.q_scale(), expected.q_zero_point()) == (scale, zero_point), "other scale")
    require(actual.dtype == x.dtype, f"the result has dtype {actual.dtype}")
    require(torch.equal(actual, expected.int_repr()), "the integers differ")


def check_quantized(name, rank, tally):
    for _ in range(CASES):
        x = images(rank, random.choice((torch.uint8, torch.int8, torch.int32)))
        kwargs = window(x, dilate=True)
        case = describe_call([x], kwargs)
        arguments = name, x, random.choice((0.25, 3.0)), random.randint(0, 100), kwargs
        tally.check(name, x.dtype, case, compare_quantized, *arguments)
