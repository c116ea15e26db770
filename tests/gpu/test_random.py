"""Random numbers on a GPU are those that the same seed gives on the CPU."""

import numpy as np
import pytest

import tenon as tn

from .harness import DEVICE, FLOATS, assert_close, assert_matches_cpu, placed, random, values_of


def drawn_on_both(draw):
    """Also checks that the generator is left at the same place."""
    results, after = [], []
    for device in (DEVICE, "cpu"):
        tn.manual_seed(2**40 + 5)
        tn.rand(3)
        results.append(draw(device))
        after.append(tn.rand(4).tolist())
    assert results[0].device.type == DEVICE
    assert after[0] == after[1]
    return results


def assert_same_draws(draw):
    got, wanted = drawn_on_both(draw)
    assert got.dtype == wanted.dtype
    np.testing.assert_array_equal(values_of(got), values_of(wanted))


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_uniform_numbers_are_exactly_the_cpus(dtype):
    for count in (0, 1, 4099):
        assert_same_draws(lambda on, count=count: tn.rand(count, dtype=dtype, device=on))
    assert_same_draws(lambda on: tn.empty(4099, dtype=dtype, device=on).uniform_(-0.3, 7.1))


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_normal_and_exponential_numbers(dtype):
    def room(device):
        return tn.empty(3, 1367, dtype=dtype, device=device)

    assert_close(*drawn_on_both(lambda on: room(on).normal_(3, 0.5)))
    assert_close(*drawn_on_both(lambda on: room(on).exponential_(0.25)))


@pytest.mark.parametrize(
    "method", ["uniform_", "normal_", "exponential_", "bernoulli_", "random_", "log_normal_"]
)
def test_strides_do_not_change_a_draw(method):
    assert_matches_cpu(lambda x: getattr(x, method)(), random(5, 7), gradients=False)


@pytest.mark.parametrize("p", [0, 1e-3, 0.3, 1])
def test_trials(p):
    assert_same_draws(lambda on: tn.empty(4099, dtype=tn.bool, device=on).bernoulli_(p))
    chance = tn.tensor(p, dtype=tn.float64)
    assert_same_draws(lambda on: tn.empty(4099, dtype=tn.bool, device=on).bernoulli_(chance))


def test_trials_with_their_own_chances():
    chances = tn.cat([random(1029, low=0, high=1), tn.tensor([0.0, 1.0])])
    assert_matches_cpu(tn.bernoulli, chances)
    assert_same_draws(
        lambda on: tn.empty(3, 1031, dtype=tn.int8, device=on).bernoulli_(chances.half().to(on))
    )


@pytest.mark.parametrize(
    ("low", "high", "dtype"),
    [
        (-5, 5, tn.int8),
        (0, 2, tn.bool),
        (3, 2000, tn.float16),
        (-(2**62), 2**62 + 12345, tn.int64),  # half of the pairs are replaced
        (-(2**63), None, tn.int64),
    ],
    ids=str,
)
def test_integers(low, high, dtype):
    assert_same_draws(lambda on: tn.empty(1031, dtype=dtype, device=on).random_(low, high))


@pytest.mark.parametrize("count", [0, 1, 2, 257, 60_000])
def test_permutations(count):
    assert_same_draws(lambda on: tn.randperm(count, device=on))


def test_a_generator_of_ones_own():
    assert_same_draws(lambda on: tn.rand(9, generator=tn.Generator().manual_seed(3), device=on))


def test_draws_that_a_key_decides():
    def draw(device):
        key = tn.tensor(7, device=device), tn.tensor(3)
        return tn.call("mindspore::UniformExt", tn.empty(99, device=device), -1.0, 2.0, *key)

    assert_same_draws(draw)


@pytest.mark.parametrize("name", ["dropout", "alpha_dropout", "dropout1d"])
def test_dropout(name):
    assert_matches_cpu(lambda x: getattr(tn.nn.functional, name)(x, 0.3, True), random(4, 9, 7))


def test_recomputation_repeats_the_mask():
    x = tn.ones(1031, device=DEVICE, requires_grad=True)
    y = tn.utils.checkpoint.checkpoint(lambda x: tn.nn.functional.dropout(x * x, 0.5), x)
    y.sum().backward()
    assert_close(x.grad, 2 * y)


@pytest.mark.parametrize("bounds", [(-2, 2), (-np.inf, np.inf), (4, 9), (-1, -0.999)], ids=str)
def test_truncated_normal_numbers(bounds):
    def draw(device):
        return tn.nn.init.trunc_normal_(tn.empty(4099, device=device), 0.25, 0.5, *bounds)

    assert_close(*drawn_on_both(draw))


@pytest.mark.parametrize(
    ("shape", "samples", "replacement"),
    [
        ((1,), 3, True),
        ((301, 5), 1, False),
        ((2, 50_257), 300, True),
        ((3, 65), 65, False),
        ((5000,), 7, False),
        ((0, 3), 2, False),
    ],
    ids=str,
)
def test_multinomial(shape, samples, replacement):
    weights = random(*shape, low=0, high=1) * (random(*shape) > -1)
    weights[..., 0] = 0.5
    assert_matches_cpu(lambda x: x.multinomial(samples, replacement), weights, gradients=False)


@pytest.mark.parametrize("replacement", [False, True])
def test_multinomial_takes_weights_of_any_size(replacement):
    weights = random(3, 70, low=0, high=1) * tn.tensor([[1e-42], [1.0], [3e38]])
    assert_same_draws(lambda on: weights.to(on).multinomial(9, replacement))
    assert_same_draws(lambda on: weights[1:].bfloat16().to(on).multinomial(9, replacement))


@pytest.mark.parametrize(
    ("draw", "parameters"),
    [
        (tn.poisson, [0, 0.5, 9.9, 10, 40, 3000, 1e7, 1e30, np.inf]),
        (lambda n: tn.binomial(n, tn.full_like(n, 0.3)), [0, 1, 20, 40, 5000, 1e8]),
        (lambda p: tn.binomial(tn.full_like(p, 100), p), [0, 0.01, 0.5, 0.8, 0.99, 1]),
        (tn._standard_gamma, [0, 0.3, 1, 2.5, 40, 1e6, np.inf]),
    ],
    ids=["poisson", "binomial counts", "binomial chances", "gamma"],
)
def test_rejection_methods(draw, parameters):
    """In float32, a proposal that is within a rounding of a border may fall on its other side."""
    inputs = tn.tensor(parameters).repeat(1000, 1)
    got, wanted = map(values_of, drawn_on_both(lambda on: draw(inputs.to(on))))
    differing = ~np.isclose(got, wanted, rtol=1e-5, atol=0)
    assert differing.sum(0).max() <= 2


@pytest.mark.skipif(tn.float64 not in FLOATS, reason="the slope is computed in float64")
def test_the_gradient_of_a_gamma_variable():
    shapes = tn.tensor([0, 0.01, 0.3, 1, 2.5, 40, 300, 1e6, 1e10], dtype=tn.float64)
    assert_matches_cpu(tn._standard_gamma, shapes.repeat(300, 1))


@pytest.mark.parametrize(
    ("draw", "values"),
    [
        (tn.bernoulli, [0.5, 1.5]),
        (tn.bernoulli, [np.nan, 0.5]),
        (tn.poisson, [1.0, -2.0]),
        (tn._standard_gamma, [1.0, np.nan]),
        (lambda x: tn.binomial(x, x / 4), [1.0, 2.5]),
        (lambda x: tn.binomial(x, x), [1.0, 2.0]),
        (lambda x: x.multinomial(1), [[1.0, 2.0], [0.0, 0.0]]),
        (lambda x: x.multinomial(1), [[1.0, 2.0], [0.0, -1.0]]),
        (lambda x: x.multinomial(2), [1.0, np.inf]),
        (lambda x: x.multinomial(1, True), []),
    ],
)
def test_a_bad_parameter_gives_the_cpus_error(draw, values):
    with pytest.raises(ValueError) as expected:
        draw(tn.tensor(values))
    with pytest.raises(ValueError) as actual:
        draw(placed(tn.tensor(values), "scattered"))
    assert str(actual.value) == str(expected.value)
