import numpy as np

from ...sampling import values_only, words
from ...verdicts import Difference
from ..operators import ALL_FLOATS, Operator, Particular, refused
from ..storage import sparse, thinned

SHAPE = 7, 5
SCALING = {"rescale_grad": 0.75, "clip_gradient": 1.25}
MOMENTUM = {"lr": 0.25, "momentum": 0.5, "wd": 0.125, **SCALING}
BETAS = {"beta1": 0.75, "beta2": 0.875, "epsilon": 0.125}
SQUARES = words("var n v history")
HALF = ("float16",)

# The state that follows `weight` and `grad`, what must be given, and all the rest.
UPDATES = {
    "sgd_update": ("", {"lr": 0.25}, {"wd": 0.125, **SCALING, "lazy_update": False}),
    "sgd_mom_update": ("mom", {"lr": 0.25}, {**MOMENTUM, "lazy_update": False}),
    "nag_mom_update": ("mom", {"lr": 0.25}, MOMENTUM),
    "signsgd_update": ("", {"lr": 0.25}, {"wd": 0.125, **SCALING}),
    "signum_update": ("mom", {"lr": 0.25}, {**MOMENTUM, "wd_lh": 0.25}),
    "adam_update": (
        "mean var",
        {"lr": 0.25},
        {**BETAS, "wd": 0.125, **SCALING, "lazy_update": False},
    ),
    "rmsprop_update": (
        "n",
        {"lr": 0.25},
        {"gamma1": 0.75, "epsilon": 0.125, "wd": 0.125, **SCALING, "clip_weights": 2},
    ),
    "rmspropalex_update": (
        "n g delta",
        {"lr": 0.25},
        {"gamma1": 0.75, "gamma2": 0.5, "epsilon": 0.125, "wd": 0.25, **SCALING, "clip_weights": 2},
    ),
    "ftrl_update": ("z n", {"lr": 2}, {"lamda1": 0.5, "beta": 0.5, "wd": 0.125, **SCALING}),
    "ftml_update": (
        "d v z",
        {"lr": 2, "t": 900},
        {**BETAS, "t": 3, "wd": 0.125, "rescale_grad": 0.75, "clip_grad": 1.25},
    ),
    "lamb_update_phase1": (
        "mean var",
        {"t": 900, "wd": 0.125},
        {**BETAS, "t": 3, **SCALING, "rescale_grad": 0.5},
    ),
}
UPDATES |= {
    f"mp_{name}": (f"{UPDATES[name][0]} weight32", *UPDATES[name][1:])
    for name in words("sgd_update sgd_mom_update nag_mom_update lamb_update_phase1")
}


def tensors(make, state, shape=SHAPE):
    """A weight, its gradient and its state."""
    made = [make(shape, 1, 3) if name in SQUARES else make(shape, -1, 1) for name in words(state)]
    if "weight32" in state:
        made = [x.astype(np.float32) for x in made]
    grad = make(shape)
    grad.flat[1] = 0
    return [make(shape), grad, *made]


def in_place(*args, **kwargs):
    return values_only(*args, **kwargs, out=args[0])


def in_rows(array):
    return sparse("row_sparse", array, np.ones(len(array)))


def dense_update(name):
    state, required, others = UPDATES[name]
    settings = required | others

    def samples(make):
        yield values_only(*tensors(make, state, (37,)), **required)
        yield values_only(*tensors(make, state), **settings)
        weight, grad, *rest = tensors(make, state)
        if "lamb" in name:
            direction = np.zeros_like(rest[0])
            yield values_only(weight, grad, *rest, **settings, bias_correction=False, out=direction)
        else:
            yield in_place(weight, grad, *rest, **settings)
            yield values_only(weight, grad, *rest, **settings, out=np.zeros_like(weight))
            yield in_place(weight, grad, *rest, **settings | {"wd": 0})
        yield refused(weight, grad[1:], *rest, **settings)
        yield refused(weight, grad, *rest)
        if rest:
            yield refused(weight, grad, rest[0][1:], *rest[1:], **settings)
        if name == "mp_nag_mom_update":
            decayed = {"lr": 0.25, "momentum": 0.5, "wd": 0.125}
            yield Particular((weight, grad, *rest), decayed, False, mixed_nesterov)
        if "lamb" not in name and make.dtype == "float32":
            yield from sparse_gradients(make, state, settings)

    return samples


def sparse_gradients(make, state, settings):
    """With dense weights and state, with row-sparse ones, and with state that stores nothing."""
    for lazy in (True, False) if "lazy_update" in settings else (None,):
        chosen = settings | ({} if lazy is None else {"lazy_update": lazy})
        weight, _, *rest = tensors(make, state)
        grad, nothing = thinned(make, "row_sparse", SHAPE), sparse("row_sparse", 0 * weight)
        yield in_place(weight, grad, *rest, **chosen)
        yield in_place(weight, nothing, *rest, **chosen)
        if state in ("", "mom", "mean var", "z n") and ("lazy_update" in settings or "z" in state):
            yield in_place(in_rows(weight), grad, *map(in_rows, rest), **chosen)
            yield in_place(in_rows(weight), grad, *rest, **chosen)
            if lazy is False and len(rest) == 2:
                continue  # MXNet's Adam fills empty state only for a lazy update
            unset = (sparse("row_sparse", 0 * x) for x in rest)
            yield in_place(in_rows(weight), grad, *unset, **chosen)


def adagrad(grouped):
    def samples(make):
        for settings in ({"lr": 0.25}, {"lr": 0.5, "epsilon": 0.125, **SCALING}):
            weight, grad = make(SHAPE), thinned(make, "row_sparse", SHAPE)
            history = make((SHAPE[0], 1) if grouped else SHAPE, 0, 3)
            yield in_place(weight, grad, history, **settings)
            yield in_place(in_rows(weight), grad, in_rows(history), **settings)
        yield refused(weight, grad, history[1:], lr=0.25, out=weight)
        if not grouped:
            yield refused(weight, grad, history, lr=0.25, wd=0.5, out=weight)

    return samples


def adamw(state):
    def samples(make):
        settings = {"lr": 0.25, "eta": 0.5, **BETAS, "wd": 0.125, "clip_gradient": 1.25}
        wide = np.float32
        yield values_only(*tensors(make, state), np.ones(1, wide), lr=0.25, eta=1)
        for scale in (0.75, 0, np.nan, np.inf):
            yield in_place(*tensors(make, state), np.full(1, scale, wide), **settings)
        yield refused(*tensors(make, state), np.ones(1, wide), lr=0.25)

    return samples


def mixed_lamb_step(weight, g, r1, r2, weight32, lr):
    weight32 -= lr * r1 / r2 * g
    return [weight32.astype(weight.dtype)]


def mixed_nesterov(weight, grad, mom, weight32, lr, momentum, wd):
    slope = grad + wd * weight32
    mom[:] = momentum * mom - lr * slope
    weight32 += momentum * mom - lr * slope
    return [weight32.astype(weight.dtype)]


def lamb_step(mixed):
    def samples(make):
        wide = np.float32 if mixed else make.dtype
        for norms in ((3, 2), (0.25, 2), (0, 2), (2, 0)):
            weight, g, *rest = make(SHAPE), *(make(SHAPE).astype(wide) for _ in range(1 + mixed))
            r1, r2 = (np.full(1, norm, wide) for norm in norms)
            yield values_only(weight, g, r1, r2, *rest, lr=0.25)
            yield in_place(weight, g, r1, r2, *rest, lr=0.25, lower_bound=0.5, upper_bound=2)
        if mixed:
            r1, r2 = wide([3]), wide([2])
            yield Particular((weight, g, r1, r2, *rest), {"lr": 0.5}, False, mixed_lamb_step)
        yield refused(weight, g[1:], r1, r2, *rest, lr=0.25)

    return samples


def several(state, settings, preloaded=False, ending=()):
    def samples(make):
        groups = [tensors(make, state, shape) for shape in (SHAPE, (37,), (2, 1, 3))]
        for count, chosen in ((1, {}), (3, settings)):
            lists = {"lrs": (0.25, 0.5, 0.125)[:count], "wds": (0.125, 0, 0.5)[:count]}
            lists |= {"etas": (1, 0.5, 0.25)[:count]} if ending else {}
            data = [x for group in groups[:count] for x in group]
            data += [np.float32(x) for x in lists.values() if preloaded]
            data += [np.array(x, data[-1].dtype) for x in ending]
            chosen = chosen | ({} if preloaded else lists) | {"num_weights": count}
            weights = [group[0] for group in groups[:count]]
            yield values_only(*data, **chosen, out=[*map(np.zeros_like, weights)])
            yield values_only(*data, **chosen, out=weights)
        chosen |= {"out": weights}
        yield refused(*data[1:], **chosen)
        yield refused(*data[:-4], data[0], *data[-3:], **chosen)

    return samples


def multi_lars(make):
    arrays = make((9,), 0, 1), make((9,), 0, 3), make((9,), 0, 3), make((9,), 0, 1)
    arrays[1][2] = arrays[2][4] = 0
    yield values_only(*arrays, eta=0.5, eps=0.125)
    yield values_only(*arrays, eta=0.25, eps=0, rescale_grad=0.75)
    yield refused(*arrays[:3], arrays[3][1:], eta=0.5, eps=0)


def reset_arrays(make):
    yield values_only(make(SHAPE), make((3,)), num_arrays=2)
    yield refused(make(SHAPE), num_arrays=2)


def update(samples, dtypes=ALL_FLOATS, **options):
    return Operator(samples, dtypes, differentiable=False, **options)


OPERATORS = {
    **{name: update(dense_update(name), HALF if "mp_" in name else ALL_FLOATS) for name in UPDATES},
    "_sparse_adagrad_update": update(adagrad(False), fixed="wd"),
    "_contrib_group_adagrad_update": update(adagrad(True)),
    "_adamw_update": update(adamw("mean var")),
    "_mp_adamw_update": update(adamw("mean var weight32"), HALF),
    "lamb_update_phase2": update(lamb_step(False)),
    "mp_lamb_update_phase2": update(lamb_step(True), HALF),
    "multi_lars": update(multi_lars, ("float32",)),
    "reset_arrays": update(reset_arrays),
}
for mp, copy, dtypes in (("", "", ALL_FLOATS), ("mp_", " weight32", HALF)):
    for kind, state, settings in (("sgd", "", {}), ("sgd_mom", "mom", {"momentum": 0.5})):
        for prefix in ("", "preloaded_"):
            samples = several(state + copy, settings | SCALING, preloaded=bool(prefix))
            OPERATORS[f"{prefix}multi_{mp}{kind}_update"] = update(samples, dtypes)
    samples = several("mean var" + copy, {**BETAS, "clip_gradient": 1.25}, ending=[[0.75]])
    # MXNet wants the scale in the dtype of the state, but reads it as float32.
    OPERATORS[f"_multi_{mp}adamw_update"] = update(samples, HALF if mp else ("float32",))

DIFFERENCES = [
    Difference(
        "_adamw_update",
        r"clip_gradient=.*: input 1 has",
        "MXNet leaves the scaled and clipped gradient in `grad`",
    ),
    Difference(
        "nag_mom_update",
        r"wd=0.125.*out=.*: input 2 has",
        "in place, MXNet decays the momentum by the new weight, and otherwise by the old",
    ),
    Difference(
        "mp_nag_mom_update",
        r"wd=0.125, rescale.*: input 2 has",
        "MXNet decays the momentum by the new weight, unlike in `nag_mom_update`",
    ),
    Difference(
        "mp_lamb_update_phase2",
        r"lr=0.25.*: input 4 has",
        "MXNet forgets to update `weight32`",
    ),
    Difference(
        "ftml_update",
        r"^float16 .*t=900\): (result 0|input 4) has",
        "MXNet rounds the betas to float16, which moves 1 - 0.999 by 2%",
    ),
    Difference(
        "ftrl_update",
        r"\(row_sparse \S+ \S+ row_sparse \S+ \S+ float32.*: the storage is",
        "beside dense state, MXNet drops the rows of a row-sparse weight that become zero",
    ),
]
