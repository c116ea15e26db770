"""Random operators. Tenon's draws must pass for MXNet's in a two-sample test. Both are seeded."""

from functools import partial

import mxnet as mx
import numpy as np
from scipy import stats

import tenon as tn

from ...sampling import call
from ..comparing import require_same
from ..operators import ALL_FLOATS, FLOATS, NUMBERS, Operator, judged, refused
from ..reference import shape_semantics
from ..sides import in_mxnet, mxnet_gradients, tenon_gradients, upstream, varying

COUNT = 8000
# With COUNT draws on each side, this finds a gap of 0.04 between the distribution functions.
LEAST_P_VALUE = 1e-5

# For each distribution, settings that its samples take, and others that are refused.
LAWS = {
    "uniform": ([{"low": -2, "high": 5}, {"low": 1, "high": 1}], [{"low": 2, "high": 1}]),
    "normal": ([{"loc": -2, "scale": 3}], [{"scale": 0}]),
    "exponential": ([{"lam": 4}], [{"lam": 0}]),
    "gamma": ([{"alpha": 5, "beta": 2}, {"alpha": 0.5, "beta": 3}], [{"alpha": 0}, {"beta": -1}]),
    "poisson": ([{"lam": 3}, {"lam": 70}, {"lam": 0}], [{"lam": -1}]),
    "negative_binomial": ([{"k": 3, "p": 0.25}, {"k": 0, "p": 0.5}], [{"k": -1}, {"p": -1}]),
    "generalized_negative_binomial": (
        [{"mu": 4, "alpha": 0.5}, {"mu": 3, "alpha": 0}],
        [{"mu": -1}, {"alpha": -1}],
    ),
}
ARRAYS = {
    "uniform": [[-2, 3], [5, 4]],
    "normal": [[-2, 7], [3, 1]],
    "exponential": [[4, 1]],
    "gamma": [[5, 1], [2, 3]],
    "poisson": [[3, 70]],
    "negative_binomial": [[3, 1.5], [0.25, 0.5]],
    "generalized_negative_binomial": [[4, 3], [0.5, 0]],
}


def unlike(ours, theirs):
    """A complaint if some row of draws is not from the distribution of its fellow."""
    for index, pair in enumerate(zip(ours, theirs, strict=True)):
        test = stats.ks_2samp(*(np.float64(x).ravel() for x in pair), method="asymp")
        if not test.pvalue >= LEAST_P_VALUE:
            return f"the distributions of row {index} are {test.statistic:.3f} apart"
    return None


def as_one(_, found, expected):
    return unlike(found, expected)


def by_rows(_, found, expected):
    return unlike(found[0], expected[0])


def by_columns(_, found, expected):
    return unlike(*(np.reshape(x[0], (len(x[0]), -1)).T for x in (found, expected)))


def by_shape(*_):
    """For a few draws, of which the harness compares the shape and dtype."""


def of_numbers(law, make):
    accepted, wrong = LAWS[law]
    yield call(shape=(COUNT,))
    for settings in accepted:
        yield call(**settings, shape=(4, COUNT // 4), dtype=make.dtype.name, ctx="cpu(0)")
    yield from (refused(**settings, shape=2) for settings in wrong)
    yield refused()
    yield refused(shape=2, dtype="int32")


def integers(make):
    yield call(low=-3, high=4, shape=(COUNT,))
    yield call(low=5, high=2**31 - 1, shape=(4, COUNT // 4), dtype=make.dtype.name, ctx="cpu(0)")
    yield refused(low=0, high=3, shape=2, dtype="float32")
    yield refused(low=0, high=3)


def like_an_array(law, make):
    accepted, wrong = LAWS[law]
    yield from (call(make((4, COUNT // 4)), **settings) for settings in [{}, *accepted])
    yield refused(make((2,)), **wrong[0])
    yield refused(make.ids((2,), 0, 2))


def of_arrays(law, make):
    arrays = [make.of(values) for values in ARRAYS[law]]
    yield call(*arrays, shape=(2, COUNT // 2), dtype=make.dtype.name)
    yield judged(as_one, *(np.full((4, COUNT // 4), x[0]) for x in arrays))
    if "binomial" not in law and make.dtype.name == "float32":
        yield call(*(np.int32(x) for x in arrays), shape=COUNT)
    if len(arrays) == 2:
        yield refused(arrays[0], arrays[1][:1])


def gradients_on_both_sides(name, sample, found):
    """Pairs of results and their gradients, each from one seed."""
    tn.manual_seed(0)
    yield found, tenon_gradients(name, sample)
    mx.random.seed(1)
    results = in_mxnet(name, sample, with_gradients=False).results
    mx.random.seed(1)
    with shape_semantics(name):
        gradients = mxnet_gradients(name, sample)
    yield results, gradients


def follows_the_noise(sample, found, _):
    loc, scale = sample.args
    for results, gradients in gradients_on_both_sides("_npi_normal", sample, found):
        seed, noise = upstream(results)[0], (results[0] - loc) / scale
        require_same("gradient 0", gradients[0], seed.sum(0))
        require_same("gradient 1", gradients[1], (seed * noise).sum(0))


def numpy_style(first, second, make):
    low, high, size = make.of([-2, 1]), make.of([3, 2]), (COUNT, 2)
    dtype = make.dtype.name
    yield call(**{first: -2, second: 3}, size=size, dtype=dtype, ctx="cpu(0)")
    yield call(low, **{first: None, second: 3}, size=size, dtype=dtype)
    yield call(high, **{first: -1, second: None}, size=size)
    yield call(low, np.tile(high, (COUNT, 1)), **{first: None, second: None})
    yield judged(by_shape, **{first: 0, second: 1})
    yield refused(low, **{first: None, second: 3}, size=(3,))


def numpy_uniform(make):
    yield from numpy_style("low", "high", make)
    yield call(low=3, high=-1, size=(COUNT, 1))


def numpy_normal(make):
    yield from numpy_style("loc", "scale", make)
    yield refused(loc=0, scale=-1)
    yield refused(make.of([1, -1]), loc=0, scale=None)
    if make.dtype.name == "float32":  # MXNet has the gradient in no other
        settings = {"loc": None, "size": (3, 2)}
        yield judged(None, make.of([1, 2]), scale=0, **settings)
        yield judged(follows_the_noise, make.of([1, 2]), make.of([3, 2]), scale=None, **settings)


def likelihoods(sample, found, _):
    (data,) = sample.args
    sides = [(found, None)]
    if varying(sample):
        sides = gradients_on_both_sides("_sample_multinomial", sample, found)
    for results, gradients in sides:
        places = np.arange(len(data))[:, None], results[0]
        require_same("log likelihood", results[1], np.log(data[places]))
        if gradients:
            expected = np.zeros_like(data)
            np.add.at(expected, places, upstream(results)[1] / data[places])
            require_same("gradient", gradients[0], expected)


def categories(make):
    data = make.of([[0.125, 0, 0.625, 0.25], [0.5, 0.25, 0.125, 0.125]])
    yield call(data, shape=(2, COUNT // 2))
    yield judged(as_one, np.tile(data[0], (4, COUNT // 4, 1)), dtype="uint8")
    yield judged(by_shape, data[0])
    yield judged(by_shape, data[0], shape=(2, 3), get_prob=True, dtype="float16")
    yield judged(likelihoods, data, shape=9, get_prob=True)
    yield judged(None, make.of([[0, 1, 0], [0, 0, 1]]), shape=2, get_prob=True)
    yield refused(np.int32([0, 1]))


def distinct(sample, found, expected):
    if len(np.unique(found[0])) < found[0].size:
        return "a position is repeated"
    return as_one(sample, found, expected)


def choice(make):
    weights, ramp = make.of([0.125, 0, 0.625, 0.25]), make.of(np.arange(2 * COUNT) ** 2.0)
    yield call(a=7, size=(4, COUNT // 4), ctx="cpu(0)")
    yield call(make((5, 2)), a=None, size=(COUNT,))
    yield call(weights, a=4, size=(COUNT,), weighted=True)
    yield call(make((4,)), weights, a=None, size=(COUNT,), weighted=True)
    yield judged(distinct, a=2 * COUNT, size=(COUNT,), replace=False)
    yield judged(
        distinct, ramp / ramp.sum(), a=2 * COUNT, size=(COUNT,), replace=False, weighted=True
    )
    yield judged(by_shape, a=3, size=None)


def whole_experiments(sample, found, expected):
    if (found[0].sum(-1) != sample.kwargs["n"]).any():
        return "the counts do not add up to n"
    return by_columns(sample, found, expected)


def tallies(make):
    yield call(n=20, pvals=(0.125, 0, 0.25, 0.5, 0.125), size=(COUNT,))
    yield call(n=3, pvals=(0.25, 0.125, 0), size=(COUNT, 1))
    yield call(make.of([0.25, 0.75]), n=40, size=(COUNT,))
    yield judged(None, n=5, pvals=(1,))
    yield judged(None, n=0, pvals=(0.5, 0.5), size=(2,))
    yield refused(n=3, pvals=(0.75, 0.5, 0))
    yield refused(make.of([[0.5, 0.5]]), n=3)


def unique_rows(sample, found, expected):
    if (np.diff(np.sort(found[0])) == 0).any():
        return "a row repeats a class"
    return by_columns(sample, found, expected) or unlike(found[1:], expected[1:])


def zipfian(_):
    for range_max, count in (6, 6), (50, 4), (10**9, 2), (1, 1):
        yield call(range_max=range_max, shape=(COUNT, count))
    yield refused(range_max=4, shape=(1, 5))
    yield refused(range_max=4, shape=(2,))


def reordered(sample, found, expected):
    """The rows are those of the input, and move about as far as MXNet's do."""
    data = sample.args[0].reshape(len(found[0]), -1)
    ours, theirs = (np.float64(x[0]).reshape(data.shape) for x in (found, expected))
    if sorted(ours.tolist()) != sorted(data.tolist()):
        return "the rows are not those of the input"
    return unlike([ours - data], [theirs - data])


def shuffle(make):
    rows = np.arange(2000) % 120
    yield call(make.of(rows))
    yield call(make.of(np.stack([rows, rows + 1], 1)))


def drawing(samples, judge, dtypes=ALL_FLOATS, differentiable=False):
    return Operator(samples, dtypes, differentiable, judge=judge)


OPERATORS = {
    **{f"_random_{law}": drawing(partial(of_numbers, law), as_one) for law in LAWS},
    **{f"_random_{law}_like": drawing(partial(like_an_array, law), as_one) for law in LAWS},
    **{f"_sample_{law}": drawing(partial(of_arrays, law), by_rows) for law in LAWS},
    "_random_randint": drawing(integers, as_one, ["int32", "int64"]),
    "_npi_uniform": drawing(numpy_uniform, by_columns),
    "_npi_normal": drawing(numpy_normal, by_columns, differentiable=True),
    "_sample_multinomial": drawing(categories, by_rows, differentiable=True),
    "_npi_choice": drawing(choice, as_one, FLOATS),
    "_npi_multinomial": drawing(tallies, whole_experiments, FLOATS),
    "_sample_unique_zipfian": drawing(zipfian, unique_rows, ["int64"]),
    "_shuffle": drawing(shuffle, reordered, NUMBERS),
}
