"""What MXNet's samplers promise beyond having its distributions."""

import math

import pytest

import tenon as tn
from tenon.mxnet import nd


@pytest.fixture(autouse=True)
def seeded():
    tn.manual_seed(0)


def test_zipfian_rows_can_exhaust_the_range():
    samples, trials = nd._sample_unique_zipfian(300, (3, 300))
    assert [sorted(row) for row in samples.tolist()] == [list(range(300))] * 3
    assert min(trials.tolist()) > 300


def test_zipfian_classes_are_a_rounded_power_of_the_range():
    samples, trials = nd._sample_unique_zipfian(6, (40_000, 1))
    edges = [1, 1.5, 2.5, 3.5, 4.5, 5.5, 6]
    chances = [math.log(edges[rank + 1] / edges[rank], 6) for rank in range(6)]
    assert (tn.bincount(samples.flatten()) / 40_000).tolist() == pytest.approx(chances, abs=0.01)
    assert set(trials.tolist()) == {1}


@pytest.mark.parametrize("shape", [(0, 3), (2, 0)])
def test_zipfian_draws_may_be_none(shape):
    samples, trials = nd._sample_unique_zipfian(5, shape)
    assert (tuple(samples.shape), trials.tolist()) == (shape, [0] * shape[0])


def test_tallies_of_very_many_trials_are_exact():
    counts = nd._npi_multinomial(n=10**15, pvals=[0.001] * 1000)
    assert counts.sum().item() == 10**15
    assert counts.tolist() == pytest.approx([10**12] * 1000, rel=1e-5)


def test_a_seed_repeats_the_draws():
    def draw():
        return nd._sample_unique_zipfian(10**9, (2, 50))[0].tolist()

    first, second = draw(), draw()
    tn.manual_seed(0)
    assert first == draw() != second


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda: nd._npi_choice(a=2, size=[3], replace=False), "3 of 2 positions without replace"),
        (lambda: nd._npi_choice(tn.ones(3), a=5, weighted=True), "a vector of 5 floats"),
        (lambda: nd._npi_multinomial(n=-1, pvals=[1]), "n must be from 0"),
        (lambda: nd._npi_uniform(tn.ones(3), high=1, size=[1]), "do not broadcast to size"),
        (lambda: nd._npi_normal(loc=0), "either a number or an input for each of loc and scale"),
        (lambda: nd.random_negative_binomial(p=2, shape=1), "p must be above 0 and at most 1"),
        (lambda: nd.random.uniform(0, tn.ones(2)), "all numbers or all tensors"),
        (lambda: nd.random.poisson(tn.ones(2), ctx="cpu"), "ctx cannot be given"),
        (lambda: nd.random.exponential(0), "scale must be positive"),
        (lambda: nd.sample_poisson(-tn.ones(2)), "lam must be at least 0"),
        (lambda: nd.sample_multinomial(tn.ones(300), dtype="uint8"), "cannot hold every category"),
        (lambda: nd.sample_multinomial(tn.zeros(2, 3)), "row 0 has no positive weight"),
    ],
)
def test_what_mxnet_would_answer_with_nonsense_is_refused(draw, message):
    with pytest.raises(tn.TenonError, match=message):
        draw()


@pytest.mark.parametrize(
    ("law", "parameters", "mean", "variance"),
    [
        ("uniform", {"low": 1, "high": 4}, 2.5, 0.75),
        ("normal", {"loc": 3, "scale": 2}, 3, 4),
        ("exponential", {"scale": 4}, 4, 16),
        ("gamma", {"alpha": 3, "beta": 2}, 6, 12),
        ("poisson", {"lam": 5}, 5, 5),
        ("negative_binomial", {"k": 3, "p": 0.25}, 9, 36),
        ("generalized_negative_binomial", {"mu": 4, "alpha": 0.5}, 4, 12),
    ],
)
def test_a_distribution_takes_numbers_or_tensors(law, parameters, mean, variance):
    draw, count = getattr(nd.random, law), 40_000
    from_numbers = draw(*parameters.values(), count, "float64", "cpu(0)")
    from_tensors = draw(**{k: tn.full((2,), float(v)) for k, v in parameters.items()}, shape=count)
    filled = draw(**parameters, out=tn.zeros(2, count))
    assert draw().shape == (1,)
    assert (from_numbers.shape, from_numbers.dtype) == ((count,), tn.float64)
    assert from_tensors.shape == filled.shape == (2, count)
    for draws in from_numbers, from_tensors, filled:
        assert [draws.mean().item(), draws.var().item()] == pytest.approx([mean, variance], 0.05)


def test_the_other_functions_of_random():
    assert nd.random.randn(2, 3, loc=50).round(decimals=-1).tolist() == [[50] * 3] * 2
    whole = nd.random.randint(-1, 2, (200,))
    assert (whole.dtype, set(whole.tolist())) == (tn.int32, {-1, 0, 1})
    assert nd.random.randint(5, 6, out=tn.zeros(2, dtype=tn.int64)).tolist() == [5, 5]
    assert nd.random.multinomial(tn.eye(2)).tolist() == [0, 1]
    drawn, logarithms = nd.random.multinomial(tn.eye(2), 2, True, dtype="uint8")
    assert (drawn.dtype, drawn.tolist()) == (tn.uint8, [[0, 0], [1, 1]])
    assert logarithms.tolist() == [[0, 0], [0, 0]]
    shuffled = nd.random.shuffle(tn.arange(20)).tolist()
    assert shuffled != sorted(shuffled) == list(range(20))


@pytest.mark.parametrize(("low", "high", "message"), [(3, 3, "less than"), (0, 2**32, "fit in")])
def test_randint_refuses_a_range_that_is_empty_or_too_wide(low, high, message):
    with pytest.raises(tn.TenonError, match=message):
        nd.random.randint(low, high, 2)
