"""Convolutions and patches on a GPU."""

import pytest

import tenon as tn

from .harness import FLOATS, assert_matches_cpu, random

F = tn.nn.functional
CONTIGUOUS = ["contiguous"]


def convolving(function, **options):
    return lambda *inputs: function(*inputs, **options)


def test_every_option_of_two_axes_works():
    options = {"stride": (2, 3), "padding": (1, 2), "dilation": (3, 1), "groups": 2}
    inputs = random(2, 34, 9, 8), random(36, 17, 2, 4), random(36)
    assert_matches_cpu(convolving(F.conv2d, **options), *inputs, terms=136)


@pytest.mark.parametrize(
    ("function", "image", "weight", "options"),
    [
        (F.conv1d, (2, 5, 11), (6, 5, 4), {"padding": "same"}),
        (F.conv1d, (2, 5, 17), (6, 5, 2), {"stride": 4, "dilation": 2, "padding": 3}),
        (F.conv3d, (2, 5, 4, 5, 6), (6, 5, 2, 3, 2), {"stride": (1, 2, 1), "padding": (1, 0, 2)}),
        (F.conv_transpose1d, (2, 6, 5), (6, 6, 3), {"dilation": 3, "output_padding": 2}),
        (
            F.conv_transpose2d,
            (2, 10, 3, 4),
            (10, 5, 3, 2),
            {"stride": (2, 3), "padding": (2, 0), "output_padding": (1, 2), "groups": 2},
        ),
        (F.conv2d, (0, 5, 4, 4), (6, 5, 3, 3), {}),
    ],
)
def test_other_geometries_work(function, image, weight, options):
    transposes = "output_padding" in options
    bias = random(weight[1] * options.get("groups", 1) if transposes else weight[0])
    inputs = random(*image), random(*weight), bias
    assert_matches_cpu(convolving(function, **options), *inputs, layouts=CONTIGUOUS, terms=180)


@pytest.mark.parametrize("memory_format", [tn.contiguous_format, tn.channels_last])
@pytest.mark.parametrize("groups", [1, 18])
def test_dense_and_depthwise_filters_take_either_format(memory_format, groups):
    def convolve(image, weight, bias):
        image = image.contiguous(memory_format=memory_format)
        return F.conv2d(image, weight, bias, stride=(1, 2), padding=1, groups=groups)

    inputs = random(3, 18, 9, 11), random(18, 18 // groups, 3, 3), random(18)
    assert_matches_cpu(convolve, *inputs, layouts=CONTIGUOUS, terms=162)


def test_gradients_have_gradients():
    def gradients(image, weight):
        response = F.conv1d(image, weight, padding=1)
        return tn.autograd.grad((response * response).sum(), [image, weight], create_graph=True)

    inputs = random(2, 5, 7), random(6, 5, 3)
    assert_matches_cpu(gradients, *inputs, layouts=CONTIGUOUS, terms=15 * 18 * 14)


def test_the_gradient_of_a_weight_sums_a_large_batch():
    inputs = random(9000, 1, 10), random(1, 1, 3)
    assert_matches_cpu(F.conv1d, *inputs, layouts=CONTIGUOUS, terms=72_000)


@pytest.mark.parametrize("dtype", [*FLOATS[1:], tn.int64])
def test_other_dtypes_convolve(dtype):
    inputs = [random(*shape, dtype=dtype) for shape in [(2, 3, 9), (2, 3, 4), (2,)]]
    assert_matches_cpu(F.conv1d, *inputs, layouts=CONTIGUOUS, gradients=False)


def test_nan_reaches_only_the_windows_that_hold_it():
    image = random(2, 5, 11)
    image[0, 0, 0] = float("nan")
    inputs = image, random(6, 5, 3), random(6)
    assert_matches_cpu(
        convolving(F.conv1d, padding=2), *inputs, layouts=CONTIGUOUS, gradients=False
    )


@pytest.mark.parametrize(
    "options",
    [
        {"kernel_size": (3, 2)},
        {"kernel_size": (4, 3), "dilation": (2, 3), "padding": (3, 1), "stride": (4, 2)},
    ],
)
def test_patches_unfold_and_fold(options):
    def there_and_back(image):
        patches = F.unfold(image, **options)
        return patches, F.fold(patches, image.shape[-2:], **options)

    assert_matches_cpu(there_and_back, random(2, 3, 13, 10))
    assert_matches_cpu(there_and_back, random(0, 3, 13, 10))
