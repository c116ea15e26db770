"""Pooling and interpolation on a GPU."""

import pytest

import tenon as tn

from .harness import FLOATS, assert_matches_cpu, placed, random

F = tn.nn.functional
CONTIGUOUS = ["contiguous"]


def with_ties(*shape):
    return random(*shape, dtype=tn.int32).float()


POOLS = {
    "max1d": lambda x: F.max_pool1d_with_indices(x[0, 0], 3, 4, 1, ceil_mode=True),
    "max2d": lambda x: F.max_pool2d_with_indices(x, (3, 2), (2, 1), 1, (2, 3), ceil_mode=True),
    "max3d": lambda x: F.max_pool3d_with_indices(x, (2, 3, 2), (1, 2, 3), (1, 0, 1)),
    "adaptive max": lambda x: F.adaptive_max_pool2d_with_indices(x, (4, 13)),
    "average": lambda x: F.avg_pool2d(x, (3, 4), (2, 3), (1, 2), ceil_mode=True),
    "unpadded average": lambda x: F.avg_pool3d(x, 3, 2, 1, count_include_pad=False),
    "divided average": lambda x: F.avg_pool2d(x, 2, 3, divisor_override=-3),
    "adaptive average": lambda x: F.adaptive_avg_pool2d(x, (4, 13)),
}


@pytest.mark.parametrize("name", POOLS)
def test_every_option_pools(name):
    assert_matches_cpu(POOLS[name], with_ties(2, 3, 9, 11), layouts=CONTIGUOUS)


@pytest.mark.parametrize("name", ["max2d", "average"])
def test_other_layouts_and_empty_batches_pool(name):
    def channels_last(x):
        return POOLS[name](x.contiguous(memory_format=tn.channels_last))

    assert_matches_cpu(POOLS[name], with_ties(2, 3, 9, 11), layouts=["scattered"])
    assert_matches_cpu(channels_last, with_ties(2, 3, 9, 11), layouts=CONTIGUOUS)
    assert_matches_cpu(POOLS[name], with_ties(0, 3, 9, 11), layouts=CONTIGUOUS)


@pytest.mark.parametrize("sizes", [(9, 11), (33, 35), (400, 701)])
def test_windows_of_any_size_give_the_first_maximum_or_the_last_nan(sizes):
    def pools(x):
        return *F.adaptive_max_pool2d_with_indices(x, (1, 2)), F.adaptive_avg_pool2d(x, (1, 2))

    x = with_ties(3, *sizes)
    x[1, 2, 1] = x[1, 7, 0] = float("nan")
    x[2] = -float("inf")
    assert_matches_cpu(pools, x, layouts=CONTIGUOUS)


def test_an_element_gathers_from_many_windows():
    def pools(x):
        return F.max_pool1d(x, 200, 1), F.avg_pool1d(x, 200, 1)

    assert_matches_cpu(pools, with_ties(2, 500), layouts=CONTIGUOUS, terms=200)


@pytest.mark.parametrize("dtype", [*FLOATS[1:], tn.int8, tn.int64])
def test_other_dtypes_pool(dtype):
    def pools(x):
        averages = [F.avg_pool2d(x, 3, 2, 1)] if dtype != tn.int8 else []
        # The dilation of the second steps over the whole input.
        return F.max_pool2d(x, 2), F.max_pool2d(x[:, :2], 2, 1, 1, 3), *averages

    assert_matches_cpu(pools, random(2, 6, 7, dtype=dtype), layouts=CONTIGUOUS, gradients=False)


def test_gradients_have_gradients():
    def gradient(x):
        y = F.max_pool2d(x, 3, 1) + F.avg_pool2d(x, 3, 1)
        return tn.autograd.grad((y * y).sum(), x, create_graph=True)

    assert_matches_cpu(gradient, random(2, 6, 7), layouts=CONTIGUOUS, terms=81)


def test_unpooling_keeps_the_last_element_that_names_a_pixel():
    indices = random(2, 3, 4, 5, dtype=tn.int64, low=0, high=80)
    assert_matches_cpu(lambda x, at: F.max_unpool2d(x, at, 2), random(2, 3, 4, 5), indices)


@pytest.mark.parametrize("bad", [-1, 6, 2**32])
def test_unpooling_refuses_an_index_out_of_range(bad):
    with pytest.raises(IndexError, match=f"index {bad} is out of range for an output of 6 pixels"):
        F.max_unpool1d(placed(random(1, 3)), placed(tn.tensor([[0, bad, 5]])), 2)


@pytest.mark.parametrize(
    ("shape", "options"),
    [
        ((2, 3, 7), {"scale_factor": 2.3, "mode": "nearest"}),
        ((2, 3, 7), {"size": 7, "mode": "linear"}),
        ((2, 3, 7, 9), {"size": (3, 20), "mode": "nearest-exact"}),
        ((2, 3, 7, 9), {"size": (12, 9), "mode": "bilinear", "align_corners": True}),
        ((2, 3, 17, 9), {"size": (4, 11), "mode": "bicubic", "antialias": True}),
        ((1, 2, 3, 4, 5), {"scale_factor": (1.5, 1.0, 0.7), "mode": "trilinear"}),
    ],
)
def test_every_mode_interpolates(shape, options):
    assert_matches_cpu(lambda x: F.interpolate(x, **options), random(*shape), terms=16)


@pytest.mark.parametrize(("dtype", "mode"), [(tn.float16, "bilinear"), (tn.uint8, "nearest")])
def test_narrow_images_interpolate_with_channels_last(dtype, mode):
    def resize(x):
        return F.interpolate(x.contiguous(memory_format=tn.channels_last), (9, 4), mode=mode)

    assert_matches_cpu(resize, random(2, 3, 5, 7, dtype=dtype), layouts=CONTIGUOUS)


def test_weighing_bytes_is_refused():
    with pytest.raises(tn.errors.DeviceError, match="needs a floating input, got uint8"):
        F.interpolate(placed(random(1, 1, 4, 4, dtype=tn.uint8)), (3, 3), mode="bilinear")
