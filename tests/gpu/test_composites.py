"""Composites that take another way on a GPU than on the CPU, beyond their examples."""

import math

import pytest

import tenon as tn
import tenon.nn.functional as F
from tenon.errors import DeviceError, DTypeError

from .harness import DEVICE, INTEGERS, assert_close, assert_matches_cpu, placed, random

PLAIN = ["contiguous"]


def test_closeness_of_integers():
    a = tn.tensor([2**62, 2**62, -(2**63), 100, 100, 7])
    b = tn.tensor([2**62 + 1, 2**62 + 3, 2**63 - 1, 110, 120, 7])
    assert_matches_cpu(lambda a, b: (tn.isclose(a, b, 0, 2), tn.isclose(a, b, 0.1)), a, b)


@pytest.mark.parametrize(
    "make",
    [
        lambda device: tn.kaiser_window(1001, beta=30, device=device),
        lambda device: tn.blackman_window(0, dtype=tn.float16, device=device),
        lambda device: tn.fft.fftfreq(1001, 0.3, device=device),
        lambda device: tn.call("mxnet::_npi_hanning", 7, ctx=device, dtype=tn.int32),
        lambda device: tn.call("mxnet::_linspace", 0, 1e9, 8, ctx=device, dtype=tn.int32),
        lambda device: tn.call("mxnet::_npi_logspace", 0, 9, 8, ctx=device, dtype=tn.int32),
        lambda device: tn.call("mxnet::_arange", -1e4, 1e4, 7.7, ctx=device),
    ],
)
def test_what_numbers_alone_give_is_on_the_device(make):
    assert make(DEVICE).device.type == DEVICE
    assert_close(make(DEVICE), make("cpu"))


@pytest.mark.parametrize("correction", [0, 1])
@pytest.mark.parametrize("greatest", [1, 1e6])
def test_covariance_with_one_great_weight(greatest, correction):
    importance = random(9, low=0.5, high=1)
    importance[4] = greatest
    assert_matches_cpu(
        lambda x, a: tn.cov(x, aweights=a, correction=correction),
        random(3, 9),
        importance,
        layouts=PLAIN,
    )


@pytest.mark.parametrize("dtype", INTEGERS, ids=str)
def test_rounding_integers_to_tens(dtype):
    x = tn.arange(0 if dtype == tn.uint8 else -124, 125).to(dtype)
    assert_matches_cpu(
        lambda x: [tn.call("mxnet::_npi_around", x, decimals=d) for d in (-1, -2, -18, -30)],
        x,
        layouts=PLAIN,
    )


def test_geometric_counts_are_those_of_the_cpu():
    assert_matches_cpu(lambda x: x.clone().geometric_(0.2), tn.zeros(999, dtype=tn.int32))
    if DEVICE == "webgpu":
        with pytest.raises((DeviceError, DTypeError), match="float64"):
            placed(tn.zeros(3)).geometric_(1e-9)


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("gamma", {"alpha": 0.4, "beta": 3}),
        ("poisson", {"lam": 45.3}),
        ("negative_binomial", {"k": 3, "p": 0.3}),
        ("generalized_negative_binomial", {"mu": 4, "alpha": 0}),
    ],
)
def test_draws_of_mxnet(name, options):
    assert_matches_cpu(
        lambda x: tn.call(f"mxnet::_random_{name}_like", x, **options),
        random(301),
        layouts=PLAIN,
        gradients=False,
    )


def test_a_grid_of_many_pixels():
    assert_matches_cpu(
        lambda theta: F.affine_grid(theta, [2, 1, 3, 1001], False),
        random(2, 2, 3),
        layouts=PLAIN,
        terms=3003,
    )


@pytest.mark.parametrize("p", [0, 0.5, 1, 2, 3, math.inf])
def test_distances(p):
    a, b = random(2, 27, 5) + 100, random(4, 5, seed=1) + 100
    b[0] = a[0, 0]
    assert_matches_cpu(lambda a, b: (tn.cdist(a, b, p), F.pdist(b, p)), a, b, terms=54)
    for shape in (0, 3), (1, 3), (3, 0):
        assert_matches_cpu(
            lambda x: (tn.cdist(x, x, p), F.pdist(x, p)), random(*shape), layouts=PLAIN
        )
    b[1, 1], b[2, 2] = math.nan, math.inf
    assert_matches_cpu(lambda b: tn.cdist(b, b, p), b, layouts=PLAIN, gradients=False)


def test_distances_in_several_blocks():
    a, b = random(130, 128), random(1024, 128, seed=1)
    assert_matches_cpu(tn.cdist, a, b, layouts=PLAIN, terms=1024)


@pytest.mark.parametrize(("name", "gates"), [("lstm", 4), ("gru", 3), ("rnn_tanh", 1)])
@pytest.mark.parametrize("packed", [False, True])
def test_recurrent_networks(name, gates, packed):
    shapes = [
        shape
        for features in (3, 3, 8, 8)
        for shape in [(4 * gates, features), (4 * gates, 4), (4 * gates,), (4 * gates,)]
    ]

    def network(x, hidden, *params):
        states = [hidden, hidden * 2] if name == "lstm" else hidden
        options = (list(params), True, 2, 0.25, True, True)
        if packed:
            return getattr(tn, name)(x.flatten(0, 1)[:5], tn.tensor([2, 2, 1]), states, *options)
        return getattr(tn, name)(x, states, *options, False)

    params = [random(*shape, seed=at) / 2 for at, shape in enumerate(shapes)]
    assert_matches_cpu(network, random(3, 2, 3), random(4, 2, 4), *params, layouts=PLAIN)


def test_a_cell_of_16_bit_floats_rounds_once():
    inputs = [random(*shape, dtype=tn.float16) for shape in [(2, 3), (2, 4), (12, 3), (12, 4)]]
    assert_matches_cpu(tn.gru_cell, *inputs, layouts=PLAIN, gradients=False)


def test_the_gamma_function():
    special = [
        0.0,
        -0.0,
        1e-30,
        -1e-30,
        -3,
        -2.0001,
        -50.5,
        35.03,
        36,
        math.inf,
        -math.inf,
        math.nan,
    ]
    x = tn.cat([random(3000, low=-8, high=35), random(999, low=-4, high=4), tn.arange(1.0, 35)])
    for values in x, tn.tensor(special):
        assert_matches_cpu(
            lambda x: tn.call("mxnet::gamma", x), values, layouts=PLAIN, gradients=False
        )


@pytest.mark.parametrize("unit", [1e-3, 1, 1e4])
def test_densities_without_factorials(unit):
    def densities(x, a, b):
        return (
            tn.call("mxnet::_random_pdf_normal", x, a, b),
            tn.call("mxnet::_random_pdf_uniform", x, a, a + b),
            tn.call("mxnet::_random_pdf_exponential", x, 1 / b),
        )

    inputs = [random(*shape, low=0.1, high=4) * unit for shape in [(50, 20), (50,), (50,)]]
    assert_matches_cpu(densities, *inputs, layouts=PLAIN, gradients=False)
