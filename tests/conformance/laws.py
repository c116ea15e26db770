"""For each random operator, calls whose results have a distribution that SciPy knows.

Run as a module with names, this prints those whose results change with the number of threads.
"""

import math
import sys
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import stats

import tenon as tn

F = tn.nn.functional

# Enough for several threads, and no multiple of a vector or a chunk.
COUNT = 120_011

FLOATS = tn.float32, tn.float64


@dataclass(frozen=True)
class Law:
    case: str
    draw: Callable  # gives a tensor of independent values
    distribution: object


def law(case, distribution, draw):
    return [Law(case, draw, distribution)]


def filling(method, distribution, *args, dtypes=FLOATS):
    def draw(dtype):
        return lambda: getattr(tn.empty(COUNT, dtype=dtype), method)(*args)

    return [Law(f"{dtype} {args}", draw(dtype), distribution) for dtype in dtypes]


def full(value, dtype=tn.float64):
    return tn.full((COUNT,), value, dtype=dtype)


def for_each(function, family, *settings):
    """An operator whose parameters are tensors."""

    def draw(values):
        return lambda: function(*map(full, values))

    return [Law(str(values), draw(values), family(*values)) for values in settings]


def standardised(function, mean, variance, *values):
    """Counts so large that they are normal, far beyond where SciPy's own functions work."""
    deviation = math.sqrt(variance)
    return law(str(values), stats.norm(), lambda: (function(*map(full, values)) - mean) / deviation)


def table(*weights):
    return stats.rv_discrete(values=(range(len(weights)), np.divide(weights, sum(weights))))


WEIGHTS = 1.0, 0.0, 5.0, 2.5, 0.25


def weight_rows():
    return tn.tensor(WEIGHTS).expand(COUNT, len(WEIGHTS))


def ordered_pairs():
    """The first two draws without replacement, as one number."""
    total, count = sum(WEIGHTS), len(WEIGHTS)
    chances = [
        first * second / (total - first) * (i != j)
        for i, first in enumerate(WEIGHTS)
        for j, second in enumerate(WEIGHTS)
    ]

    def draw(samples):
        return lambda: (tn.multinomial(weight_rows(), samples)[:, :2] * tn.tensor([count, 1])).sum(
            1
        )

    return [Law(f"first two of {n}", draw(n), table(*chances)) for n in (2, 3, 5)]


def sampled(chances, **options):
    def draw():
        return F.sample(weight_rows().log(), **options)

    return law(str(options), table(*chances), draw)


def sampled_among_many():
    """Of 700 tokens, whose weights are 1, 2, 3 and so on, the last 206 pass half of the sum."""
    logits = tn.arange(1.0, 701).log().expand(9001, 700)
    chances = [weight * (weight >= 495) for weight in range(1, 701)]
    return [
        *law("many", table(*range(1, 701)), lambda: F.sample(logits)),
        *law("nucleus of many", table(*chances), lambda: F.sample(logits, top_p=0.5)),
    ]


def dropping(function, sizes, drawn_axes, saturates=False):
    """Whether each part of the input was kept; NaN if it is not all kept or all dropped, at the
    right values."""
    p, value, depth = 0.3, 2.0, 1.7580993408473766 * saturates
    scale = 1 / math.sqrt((1 - p) * (1 + p * depth**2)) if saturates else 1 / (1 - p)

    def draw():
        result = function(tn.full(sizes, value), p, True).reshape(math.prod(sizes[:drawn_axes]), -1)
        kept = ((result - scale * (value + depth * p)).abs() < 1e-5).all(1)
        dropped = ((result - scale * depth * (p - 1)).abs() < 1e-5).all(1)
        return tn.where(kept | dropped, kept.double(), math.nan)

    return law(str(sizes), stats.bernoulli(1 - p), draw)


def leaking(function):
    return law("", stats.uniform(0.25, 0.5), lambda: -function(full(-1.0), 0.25, 0.75, True))


def gumbel_gap():
    """The difference of two Gumbel variables is logistic."""
    soft = F.gumbel_softmax(tn.tensor([[1.5], [0.5]], dtype=tn.float64).expand(2, COUNT), 2, dim=0)
    return 2 * (soft[0] / soft[1]).log()


def gumbel_choice():
    return (F.gumbel_softmax(weight_rows().log(), hard=True) * tn.arange(len(WEIGHTS))).sum(1)


def varied_normal():
    mean, std = tn.linspace(-9, 9, COUNT), tn.linspace(0.5, 7, COUNT)
    return (tn.normal(mean, std) - mean) / std


def rises():
    """In a random order, each disjoint pair rises with the chance one half."""
    order = tn.randperm(2 * COUNT)
    return order[::2] < order[1::2]


def attended():
    """How many of nine equal weights each query keeps."""
    query, key, value = tn.zeros(1, COUNT, 1), tn.zeros(1, 9, 1), tn.ones(1, 9, 1)
    return (F.scaled_dot_product_attention(query, key, value, dropout_p=0.3) * 9 * 0.7).round()


def attention_weights():
    """Whether each of the weights, which are all 1, is kept."""
    query, one, weight = tn.zeros(COUNT, 1), tn.ones(1, 1), tn.ones(3, 1)
    options = 1, 1, weight, None, None, None, False, 0.3, one, None
    return (F.multi_head_attention_forward(query, one, one, *options)[1] * 0.7).round()


def between_layers(name, gates):
    """Two layers of one unit without biases: the second gives 0 if its input is dropped."""

    def draw():
        state, weights = tn.zeros(2, COUNT, 1), [tn.ones(gates, 1)] * 4
        states = (state, state) if name == "lstm" else state
        options = False, 2, 0.3, True, False, False
        return getattr(tn, name)(tn.ones(1, COUNT, 1), states, weights, *options)[0] != 0

    return law("", stats.bernoulli(0.7), draw)


def middle_window(axes):
    """Of three windows over four places, the second starts at floor(1.5 (1 + u)) - floor(1.5 u) for
    a uniform u, which is 2 a third of the time and else 1."""

    def draw():
        source = tn.arange(4.0).expand(1, COUNT, *[2] * (axes - 1), 4)
        pool = getattr(F, f"fractional_max_pool{axes}d")
        return pool(source, 1, output_size=(*[1] * (axes - 1), 3))[..., 1]

    return law("", stats.bernoulli(1 / 3, loc=1), draw)


def truncated(a, b, mean=1, std=2):
    distribution = stats.truncnorm((a - mean) / std, (b - mean) / std, mean, std)
    return law(str((a, b)), distribution, lambda: tn.trunc_normal_(full(0), mean, std, a, b))


BATCH = 401, 300

LAWS = {
    "rand": law("", stats.uniform(), lambda: tn.rand(COUNT)),
    "rand_like": law("", stats.uniform(), lambda: tn.rand_like(full(0))),
    "randn": law("", stats.norm(), lambda: tn.randn(COUNT)),
    "randn_like": law("", stats.norm(), lambda: tn.randn_like(full(0))),
    "randint": [
        *law("(7)", stats.randint(0, 7), lambda: tn.randint(7, (COUNT,))),
        *law("(-5, 900)", stats.randint(-5, 900), lambda: tn.randint(-5, 900, (COUNT,))),
    ],
    "randint_like": [
        *law("(7)", stats.randint(0, 7), lambda: tn.randint_like(full(0), 7)),
        *law("(-5, 9)", stats.randint(-5, 9), lambda: tn.randint_like(full(0), -5, 9)),
    ],
    "randperm": [
        *law("first half", stats.uniform(0, 2 * COUNT), lambda: tn.randperm(2 * COUNT)[:COUNT]),
        *law("rises", stats.bernoulli(0.5), rises),
    ],
    "uniform_": filling("uniform_", stats.uniform(-2, 5), -2, 3),
    "normal_": filling("normal_", stats.norm(3, 0.5), 3, 0.5),
    "exponential_": filling("exponential_", stats.expon(scale=0.25), 4),
    "cauchy_": filling("cauchy_", stats.cauchy(1, 3), 1, 3),
    "log_normal_": filling("log_normal_", stats.lognorm(0.5, scale=math.exp(-1)), -1, 0.5),
    "trunc_normal_": [*truncated(-1, 4), *truncated(-math.inf, 0), *truncated(41, 43)],
    "geometric_": [
        *filling("geometric_", stats.geom(0.3), 0.3, dtypes=(tn.float16, tn.uint8)),
        *filling("geometric_", stats.geom(1e-9), 1e-9, dtypes=(tn.int64,)),
    ],
    "random_": [
        *filling("random_", stats.randint(-3, 8), -3, 8),
        *filling("random_", stats.randint(0, 5), 5),
        *filling("random_", stats.randint(0, 2), dtypes=(tn.bool,)),
        *filling("random_", stats.randint(0, 257), dtypes=(tn.bfloat16,)),
        *filling("random_", stats.randint(120, 128), 120, None, dtypes=(tn.int8,)),
        *filling("random_", stats.uniform(0, 2.0**63), dtypes=(tn.int64,)),
        *filling("random_", stats.uniform(-(2.0**63), 2.0**64), -(2**63), None, dtypes=(tn.int64,)),
    ],
    "bernoulli_": [
        *filling("bernoulli_", stats.bernoulli(0.2), 0.2),
        *filling("bernoulli_", stats.bernoulli(0.75), tn.tensor([0.75])),
    ],
    "bernoulli": [
        *for_each(tn.bernoulli, stats.bernoulli, (0.01,), (0.6,)),
        *law("p", stats.bernoulli(0.2), lambda: tn.bernoulli(full(9), 0.2)),
    ],
    "normal": [
        *law("tensors", stats.norm(), varied_normal),
        *law("mean", stats.norm(3, 2), lambda: tn.normal(full(3), 2)),
        *law("std", stats.norm(3, 2), lambda: tn.normal(3, full(2))),
        *law("size", stats.norm(3, 2), lambda: tn.normal(3, 2, (COUNT,))),
    ],
    "poisson": [
        *for_each(
            tn.poisson, stats.poisson, *[(r,) for r in (1e-3, 0.7, 9.99, 10, 14.5, 333, 1e7)]
        ),
        *standardised(tn.poisson, 1e20, 1e20, 1e20),
    ],
    "binomial": [
        *for_each(tn.binomial, stats.binom, (1, 0.3), (19, 0.5), (20, 0.5), (40, 0.9), (99, 0.8)),
        *for_each(tn.binomial, stats.binom, (1e9, 3e-9), (1e9, 3e-8), (1e7, 0.4)),
        *law("(1e30, 5e-29)", stats.poisson(50), lambda: tn.binomial(full(1e30), full(5e-29))),
        *standardised(tn.binomial, 4e19, 2.4e19, 1e20, 0.4),
    ],
    "_standard_gamma": [
        *for_each(tn._standard_gamma, stats.gamma, (0.05,), (0.99,), (1,), (3.5,), (1e5,)),
        *standardised(tn._standard_gamma, 1e20, 1e20, 1e20),
    ],
    "multinomial": [
        *law("replaced", table(*WEIGHTS), lambda: tn.multinomial(tn.tensor(WEIGHTS), COUNT, True)),
        *law("one", table(*WEIGHTS), lambda: tn.multinomial(weight_rows(), 1)),
        *law("many", stats.randint(0, COUNT), lambda: tn.multinomial(full(1e308), COUNT, True)),
        *law("few of many", stats.uniform(0, COUNT), lambda: tn.multinomial(full(1e-320), 2000)),
        *ordered_pairs(),
    ],
    "nn.functional.sample": [
        *sampled(WEIGHTS),
        *sampled([weight**2 for weight in WEIGHTS], temperature=0.5),
        *sampled((1, 0, 5, 2.5, 0), top_k=3),
        *sampled((0, 0, 5, 2.5, 0), top_p=0.8),
        *sampled((0, 0, 5**0.5, 2.5**0.5, 0), temperature=2, top_k=3, top_p=0.75),
        *sampled_among_many(),
    ],
    "dropout": dropping(tn.dropout, (COUNT,), 1),
    "alpha_dropout": dropping(tn.alpha_dropout, (COUNT,), 1, saturates=True),
    "feature_dropout": dropping(tn.feature_dropout, (*BATCH, 3), 2),
    "feature_alpha_dropout": dropping(tn.feature_alpha_dropout, (*BATCH, 3), 2, saturates=True),
    "nn.functional.dropout": dropping(F.dropout, BATCH, 2),
    "nn.functional.alpha_dropout": dropping(F.alpha_dropout, BATCH, 2, saturates=True),
    "nn.functional.feature_alpha_dropout": dropping(
        F.feature_alpha_dropout, (*BATCH, 3), 2, saturates=True
    ),
    "nn.functional.dropout1d": [
        *dropping(F.dropout1d, (*BATCH, 3), 2),
        *dropping(F.dropout1d, (COUNT, 3), 1),
    ],
    "nn.functional.dropout2d": dropping(F.dropout2d, (*BATCH, 2, 2), 2),
    "nn.functional.dropout3d": [
        *dropping(F.dropout3d, (*BATCH, 2, 1, 2), 2),
        *dropping(F.dropout3d, (COUNT, 2, 1, 2), 1),
    ],
    "nn.functional.multi_head_attention_forward": law("", stats.bernoulli(0.7), attention_weights),
    "nn.functional.scaled_dot_product_attention": law("", stats.binom(9, 0.7), attended),
    "nn.functional.fractional_max_pool2d": middle_window(2),
    "nn.functional.fractional_max_pool3d": middle_window(3),
    "rnn_relu": between_layers("rnn_relu", 1),
    "rnn_tanh": between_layers("rnn_tanh", 1),
    "gru": between_layers("gru", 3),
    "lstm": between_layers("lstm", 4),
    "rrelu": leaking(tn.rrelu),
    "nn.functional.rrelu": leaking(F.rrelu),
    "nn.functional.gumbel_softmax": [
        *law("soft", stats.logistic(1), gumbel_gap),
        *law("hard", table(*WEIGHTS), gumbel_choice),
    ],
}


def seeded_values(law, seed):
    tn.manual_seed(seed)
    return law.draw().double().numpy().flatten()


def main():
    for name in sys.argv[1:]:
        for law in LAWS[name]:
            draws = []
            for threads in 1, 2, 5:
                tn.set_num_threads(threads)
                draws.append(seeded_values(law, 11).tobytes())
            if len(set(draws)) > 1:
                print(name, law.case)


if __name__ == "__main__":
    main()
