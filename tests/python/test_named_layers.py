"""The names that layers, products, factorisations and transforms give, and those they refuse."""

import pytest

import tenon as tn

F = tn.nn.functional
SIZES = {
    "batch": 2,
    "time": 8,
    "channel": 4,
    "filter": 6,
    "height": 7,
    "width": 9,
    "hidden": 5,
    "heads": 3,
    "rows": 3,
    "columns": 3,
    "source": 8,
    "gates": 20,
    "layers": 2,
    "word": 11,
}


def of(text):
    """Random numbers with the axes "batch time 3": a name, a name=size, or an unnamed size."""
    names, sizes = [], []
    for axis in text.split():
        name, _, size = axis.partition("=")
        names.append(None if name.isdigit() else name)
        sizes.append(int(name if name.isdigit() else size or SIZES[name]))
    return tn.rand(sizes).named(*names).detach().requires_grad_()


def indices(text):
    return of(text).detach().to(tn.int64)


def definite(text):
    matrix = of(text)
    return matrix * 0.1 + tn.eye(matrix.shape[-1])


def images():
    return of("batch channel height width")


def matrices():
    return definite("batch rows columns")


def lstm(sequences="time batch channel", w_ih="gates channel", memory="layers batch hidden"):
    state = [of("layers batch hidden"), of(memory)]
    weights = [of(w_ih), of("gates hidden"), of("gates hidden"), of("gates hidden")]
    return tn.lstm(of(sequences), state, weights, False, 2, 0.0, False, False, False)


def attention(key="batch heads source hidden", mask="time source"):
    query, value = of("batch heads time hidden"), of("batch heads source channel")
    return F.scaled_dot_product_attention(query, of(key), value, of(mask))


def spectra():
    return tn.stft(of("batch time=32"), 8, window=of("taps=8") + 1, return_complex=True)


GIVEN = {
    "linear": (lambda: F.linear(of("batch channel"), of("filter channel")), "batch filter"),
    "bilinear": (
        lambda: F.bilinear(of("batch time hidden"), of("2 8 word"), of("filter hidden word")),
        "batch time filter",
    ),
    "einsum": (
        lambda: tn.einsum("btc,chd->dbht", of("batch time channel"), of("channel heads hidden")),
        "hidden batch heads time",
    ),
    "einsum of axes of size 1": (
        lambda: tn.einsum("abc,cd->dba", of("a=1 b=1 c=1"), of("c=1 d=1")),
        "d b a",
    ),
    "kron": (lambda: tn.kron(of("batch rows"), of("columns")), "batch -"),
    "convolution": (
        lambda: F.conv2d(images(), of("filter channel 3 3"), of("filter"), stride=2),
        "batch filter height width",
    ),
    "grouped convolution": (
        lambda: F.conv2d(images(), of("filter group=2 3 3"), groups=2),
        "batch filter height width",
    ),
    "transposed convolution": (
        lambda: F.conv_transpose1d(of("channel time"), of("channel filter 3")),
        "filter time",
    ),
    "max pooling": (lambda: F.max_pool2d(images(), 2), "batch channel height width"),
    "global pooling": (lambda: F.adaptive_avg_pool2d(images(), 1), "batch channel height width"),
    "fractional pooling": (
        lambda: F.fractional_max_pool2d(images(), 2, 3),
        "batch channel height width",
    ),
    "interpolation": (lambda: F.interpolate(images(), 5), "batch channel height width"),
    "grid sampling": (
        lambda: F.grid_sample(images(), of("batch rows columns 2")),
        "batch channel rows columns",
    ),
    "affine grid": (lambda: F.affine_grid(of("batch xy=2 3"), (2, 1, 4, 4)), "batch - - xy"),
    "layer norm": (lambda: F.layer_norm(of("batch 5"), [5], of("hidden")), "batch hidden"),
    "group norm": (lambda: F.group_norm(images(), 2), "batch channel height width"),
    "response norm": (lambda: F.local_response_norm(images(), 2), "batch channel height width"),
    "attention": (attention, "batch heads time channel"),
    "lstm": (lstm, "time batch hidden, layers batch hidden, layers batch hidden"),
    "embedding": (
        lambda: F.embedding(indices("batch time"), of("word hidden")),
        "batch time hidden",
    ),
    "bags": (lambda: F.embedding_bag(indices("batch time"), of("word hidden")), "batch hidden"),
    "cross entropy": (
        lambda: F.cross_entropy(of("batch word time"), indices("2 8"), reduction="none"),
        "batch time",
    ),
    "distances": (lambda: tn.cdist(of("time hidden"), of("source hidden")), "time source"),
    "covariance": (lambda: tn.cov(of("channel time")), "channel channel"),
    "inverse": (lambda: tn.linalg.inv(matrices()), "batch columns rows"),
    "pseudoinverse": (lambda: tn.linalg.pinv(of("time channel")), "channel time"),
    "power": (lambda: tn.linalg.matrix_power(matrices(), 5), "batch rows columns"),
    "solve": (lambda: tn.linalg.solve(matrices(), of("rows time")), "batch columns time"),
    "cholesky solve": (
        lambda: tn.cholesky_solve(of("rows time"), tn.linalg.cholesky(matrices())),
        "batch columns time",
    ),
    "qr": (lambda: tn.linalg.qr(of("time channel")), "time -, - channel"),
    "lu": (lambda: tn.linalg.lu(of("time channel")), "time -, time -, - channel"),
    "svd": (lambda: tn.linalg.svd(of("time channel"), False), "time -, -, - channel"),
    "rfft": (lambda: tn.fft.rfft(of("time batch"), 16, "time"), "time batch"),
    "irfft": (lambda: tn.fft.irfft(of("batch time")), "batch time"),
    "stft": (spectra, "batch - time"),
    "istft": (lambda: tn.istft(spectra(), 8), "batch time"),
    "dropout": (lambda: F.dropout2d(images()), "batch channel height width"),
    "multinomial": (lambda: tn.multinomial(of("batch word"), 3), "batch -"),
}

# Each has one axis named "wrong", of the right size, where the given name belongs.
REFUSED = {
    "linear": (lambda: F.linear(of("batch channel"), of("filter wrong=4")), "channel"),
    "bilinear": (lambda: F.bilinear(of("hidden"), of("word"), of("2 hidden wrong=11")), "word"),
    "einsum": (lambda: tn.einsum("t,t", of("time"), of("wrong=8")), "time"),
    "tensordot": (lambda: tn.tensordot(of("batch time"), of("batch wrong=8")), "time"),
    "convolution": (lambda: F.conv2d(images(), of("filter wrong=4 3 3")), "channel"),
    "bias": (lambda: F.conv2d(images(), of("filter 4 3 3"), of("wrong=6")), "filter"),
    "layer norm": (lambda: F.layer_norm(of("batch hidden"), [5], of("wrong=5")), "hidden"),
    "keys": (lambda: attention(key="batch heads wrong=8 hidden"), "source"),
    "mask": (lambda: attention(mask="wrong=8 source"), "time"),
    "lstm batch": (lambda: lstm(sequences="time wrong=2 channel"), "batch"),
    "lstm features": (lambda: lstm(w_ih="gates wrong=4"), "channel"),
    "lstm layers": (lambda: lstm(memory="wrong=2 batch hidden"), "layers"),
    "cross entropy": (lambda: F.cross_entropy(of("batch word"), indices("wrong=2")), "batch"),
    "solve": (lambda: tn.linalg.solve(matrices(), of("wrong=3 time")), "rows"),
    "lu solve": (lambda: tn.lu_solve(of("wrong=3 time"), *tn.linalg.lu_factor(matrices())), "rows"),
}


@pytest.mark.parametrize("case", GIVEN)
def test_results_have_the_names_of_their_axes(case):
    call, expected = GIVEN[case]
    results = call()
    results = [results] if isinstance(results, tn.Tensor) else results
    assert ", ".join(" ".join(name or "-" for name in x.names) for x in results) == expected


@pytest.mark.parametrize("case", REFUSED)
def test_axes_of_one_size_but_two_names_are_refused(case):
    call, name = REFUSED[case]
    both = f"axis {name} is not axis wrong|axis wrong is not axis {name}"
    with pytest.raises(tn.TenonError, match=both):
        call()


def test_a_network_gives_each_parameter_a_gradient_with_its_names():
    kernel, gain, head = of("filter channel 3 3"), of("filter"), of("word filter")
    features = F.group_norm(F.conv2d(images(), kernel), 2, gain).relu().mean(["height", "width"])
    F.cross_entropy(F.linear(features, head), indices("batch")).backward()
    assert kernel.grad.names == ("filter", "channel", None, None)
    assert gain.grad.names == ("filter",)
    assert head.grad.names == ("word", "filter")
