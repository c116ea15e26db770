"""tenon.mxnet.load, on files that are written here. Conformance compares with MXNet itself."""

import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import tenon as tn
from tenon.errors import ArgumentError, FileError, TenonError


def node(op, name, *inputs, **attributes):
    edges = [[each, 0, 0] if isinstance(each, int) else each for each in inputs]
    texts = {key: str(value) for key, value in attributes.items()}
    return {"op": op, "name": name, "attrs": texts, "inputs": edges}


def variables(names):
    return [node("null", name) for name in names.split()]


@pytest.fixture
def load(tmp_path):
    def write_and_load(nodes, weights=None, heads=None, **options):
        graph = {"nodes": nodes, "heads": heads or [[len(nodes) - 1, 0, 0]]}
        (tmp_path / "net.json").write_text(json.dumps(graph))
        if weights:
            tn.save({k: tn.tensor(x) for k, x in weights.items()}, tmp_path / "net.params")
        return tn.mxnet.load(tmp_path / "net.json", weights and tmp_path / "net.params", **options)

    return write_and_load


DENSE = [
    *variables("data fc_weight fc_bias gamma beta mean var"),
    node("FullyConnected", "fc", 0, 1, 2, num_hidden=2),
    node("BatchNorm", "bn", 7, 3, 4, 5, 6, eps=0, fix_gamma=False),
    node("Dropout", "drop", 8),
]
WEIGHTS = {
    "fc_weight": [[1.0, 2.0], [3.0, 4.0]],
    "fc_bias": [1.0, -1.0],
    "gamma": [2.0, 1.0],
    "beta": [0.0, 10.0],
    "mean": [1.0, 1.0],
    "var": [4.0, 1.0],
}


def test_takes_inputs_by_name_or_in_order_and_as_any_array(load):
    model = load(DENSE, WEIGHTS)
    for outputs in model(data=[[1, 1]]), model(np.ones((1, 2))), model(tn.ones(1, 2)):
        assert [x.tolist() for x in outputs] == [[[3.0, 15.0]]]
    assert (model.inputs, model.layers) == (["data"], ["fc", "bn", "drop"])
    assert list(model.aux_params) == ["mean", "var"]
    with pytest.raises(ArgumentError, match="'data' is given twice"):
        model([[1, 1]], data=[[1, 1]])


def test_records_and_trains_only_when_asked(load):
    model, x = load(DENSE, WEIGHTS), tn.arange(40.0).reshape(20, 2)
    assert not model(x)[0].requires_grad
    with tn.mxnet.autograd.record(train_mode=False):
        model(x)[0].sum().backward()
    assert model.arg_params["beta"].grad.tolist() == [20, 20]
    assert model.aux_params["mean"].tolist() == [1, 1]
    (dropped,) = model.train()(x)
    assert dropped.requires_grad and (dropped == 0).any()
    assert model.aux_params["mean"].tolist() != [1, 1]
    with tn.no_grad():
        assert not model(x)[0].requires_grad


def test_a_weight_without_a_learning_rate_starts_frozen(load):
    nodes = [*DENSE[:1], node("null", "fc_weight", __lr_mult__=0.0), *DENSE[2:]]
    assert [x.requires_grad for x in load(nodes, WEIGHTS).parameters()] == [False, True, True, True]


def test_without_folding_a_write_through_numpy_is_seen(load):
    model = load(DENSE, WEIGHTS, fold=False)
    model([[1, 1]])
    model.arg_params["beta"].detach().numpy()[:] = 0
    assert model([[1, 1]])[0].tolist() == [[3.0, 5.0]]


def test_infers_weights_and_keeps_symbols(load):
    shapes = load(DENSE).infer(data="f32[n,3,5]")
    assert (shapes["fc_weight"].shape, shapes["var"].shape) == ((2, 15), (2,))
    assert str(tn.Spec(shapes["drop_output"])) == "f32[n,2]"


def test_a_long_chain_needs_no_stack_and_frees_as_it_goes(load):
    chain = [node("null", "x"), *(node("negative", "step", at) for at in range(50_001))]
    assert load(chain)([2])[0].tolist() == [-2]
    model, x = load(chain[:101]), tn.ones(1 << 18)
    tn.reset_peak_memory_stats()
    before = tn.memory_stats().peak_bytes
    model(x)
    assert tn.memory_stats().peak_bytes - before == 2 << 20


def test_threads_share_a_model(load):
    model = load(DENSE, WEIGHTS)
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda n: model([[n, 0]])[0].tolist(), range(400)))
    assert found == [[[n, 3 * n + 8]] for n in range(400)]


def test_custom_calls_a_callback_from_nd_and_from_a_graph(load):
    tn.define_native(
        "op custom.softmax(x: Tensor, *, by: int[]) -> Tensor", lambda x, by: x * by[1]
    )
    assert tn.mxnet.nd.Custom(tn.ones(1), op_type="softmax", by=(2, 3)).tolist() == [3]
    model = load([*variables("x"), node("Custom", "own", 0, op_type="softmax", by="(2L, 5L)")])
    assert model([1])[0].tolist() == [5]
    with pytest.raises(TenonError, match=r"define 'custom\.sigmoid'"):
        tn.mxnet.nd.Custom(tn.ones(1), op_type="sigmoid")


def grouped(op, depth=1, **attributes):
    inner = grouped(op, depth - 1) if depth > 1 else node("negative", "minus", 0)
    subgraph = {"nodes": [*variables("y"), inner], "heads": [[1, 0, 0]]}
    return node(op, "group", 0, **attributes) | {"subgraphs": [subgraph]}


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        (node("_CrossDeviceCopy", "copy", 0), 2),
        (node("_identity_with_attr_like_rhs", "same", 0, 0), 2),
        (grouped("_CachedOp", 32), -2),
        (grouped("_FusedOp"), -2),
        (grouped("_CachedOp", 33), "nest over 32 deep"),
        (grouped("_sg_mkldnn_conv", quantized="true"), "quantized for MKLDNN"),
        (node("_CachedOp", "bare", 0), "number of its subgraphs must be 1"),
        (node("_NoGradient", "none"), "belongs to a backward pass"),
        (node("_CustomFunction", "python", 0), "calls Python code"),
        (node("_npi_cvimread", "photo", filename="photo.png"), "may not read files"),
    ],
)
def test_the_operators_of_the_engine(load, step, expected):
    if isinstance(expected, str):
        with pytest.raises(FileError, match=expected):
            load([*variables("x"), step])
    else:
        assert load([*variables("x"), step])([2])[0].tolist() == [expected]


def test_many_problems_are_all_listed(load):
    chain = [node("null", "x"), *(node("Unheard", f"n{at}", at) for at in range(300))]
    with pytest.raises(FileError, match=r"300 problems.*\(300\) node 'n299'"):
        load(chain)
    assert load([*chain, node("abs", "abs", 0)], heads=[[300, 0]], outputs="abs").layers == ["abs"]


def test_names_what_is_wrong_with_the_files(load, tmp_path):
    load(DENSE, WEIGHTS)
    symbol, params = tmp_path / "net.json", tmp_path / "net.params"
    with pytest.raises(FileError, match=r"is a \.params file, in the place of"):
        tn.mxnet.load(params, symbol)
    with pytest.raises(FileNotFoundError):
        tn.mxnet.load(symbol, tmp_path / "absent.params")
    symbol.write_bytes(b"\xef\xbb\xbf\r\n" + symbol.read_bytes().replace(b",", b",\r\n"))
    assert tn.mxnet.load(symbol, params).outputs == ["drop_output"]
    params.write_bytes(params.read_bytes()[:70])
    with pytest.raises(FileError, match=r"net\.params: is truncated: array 1 of 6"):
        tn.mxnet.load(symbol, params)


def test_a_weight_that_only_a_later_selection_uses_starts_frozen_too(load):
    nodes = [*DENSE[:3], node("null", "gamma", __lr_mult__=0), *DENSE[4:]]
    whole = load(nodes, WEIGHTS, outputs="fc").select("bn")
    assert [x.requires_grad for x in whole.parameters()] == [True, True, False, True]


@pytest.mark.parametrize("key", ["weight_lr_mult", "__weight_lr_mult__"])
def test_groups_have_the_multipliers_of_variables_and_of_older_layers(load, key):
    nodes = list(DENSE)
    nodes[2] = node("null", "fc_bias", lr_mult=2)
    nodes[3] = node("null", "gamma", __wd_mult__=0.5)
    nodes[7] = node("FullyConnected", "fc", 0, 1, 2, num_hidden=2, **{key: 0.25})
    model = load(nodes, WEIGHTS)
    assert model.lr_mult == {"fc_weight": 0.25, "fc_bias": 2, "gamma": 1, "beta": 1}
    assert model.wd_mult == {"fc_weight": 1, "fc_bias": 0, "gamma": 0.5, "beta": 0}
    groups = tn.optim.SGD(model.param_groups(4, 8)).param_groups
    assert [(x["lr"], x["weight_decay"]) for x in groups] == [(1, 8), (8, 0), (4, 4), (4, 0)]


def test_a_multiplier_must_be_a_number(load):
    with pytest.raises(FileError, match=r"'fc_weight' .*: its wd_mult must be a number"):
        load([DENSE[0], node("null", "fc_weight", __wd_mult__="0,5"), *DENSE[2:]], WEIGHTS)


def with_open_size(*later):
    ones = node("_ones", "ones", shape=(0, 2))
    return [*variables("x"), ones, node("Concat", "both", 0, 1, dim=1), *later]


def test_an_open_size_follows_each_shape(load):
    model = load(with_open_size())
    with ThreadPoolExecutor(4) as pool:
        sizes = [(n % 7 + 1, n % 3 + 1) for n in range(200)]
        found = list(pool.map(lambda size: model(tn.ones(size))[0].shape, sizes))
    assert found == [(rows, columns + 2) for rows, columns in sizes]
    with pytest.raises(TenonError, match="node 'both'"):
        model(tn.ones(3))


def test_an_open_size_is_found_although_a_later_node_needs_data(load):
    tn.define("op custom.trimmed(x: Tensor) -> Tensor = x.device == 'meta' ? reshape(x, [99]) : x")
    model = load(with_open_size(node("Custom", "own", 2, op_type="trimmed")))
    assert model([[5]] * 3)[0].tolist() == [[5, 1, 1]] * 3


@pytest.mark.parametrize(
    ("maker", "expected"),
    [
        (node("_arange", "open", start=1, step=2, infer_range=True), [11, 13, 15]),
        (node("_ones", "open"), [11, 11, 11]),
        (node("_random_uniform", "open", low=2, high=2, shape=(0,)), [12, 12, 12]),
    ],
)
@pytest.mark.parametrize("sides", [(0, 1), (1, 0)])
def test_an_array_without_a_shape_has_that_of_its_fellow_operand(load, maker, expected, sides):
    model = load([maker, *variables("x"), node("_Plus", "sum", *sides)])
    assert model([10, 10, 10])[0].tolist() == expected


def test_a_random_array_has_the_open_size(load):
    nodes = with_open_size()
    nodes[1] = node("_random_uniform", "noise", low=2, high=2, shape=(0, 1))
    assert load(nodes)([[5]] * 3)[0].tolist() == [[5, 2]] * 3
