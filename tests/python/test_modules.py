"""What tenon.nn.Module does with its members. Conformance compares the layers with PyTorch's."""

import copy
import pickle
import weakref
from collections import OrderedDict

import numpy as np
import pytest

import tenon as tn
from tenon import nn


class Tied(nn.Module):
    def __init__(self, device=None):
        super().__init__()
        self.embed = nn.Embedding(5, 3, device=device)
        self.body = nn.Sequential(nn.BatchNorm1d(3, device=device), nn.ReLU())
        self.head = nn.Linear(3, 5, bias=False, device=device)
        self.head.weight = self.embed.weight
        self.scratch = nn.Buffer(tn.zeros(2, device=device), persistent=False)

    def forward(self, tokens):
        return self.head(self.body(self.embed(tokens)))


TOKENS = tn.tensor([0, 4, 2, 1])
STATISTICS = ["body.0.running_mean", "body.0.running_var", "body.0.num_batches_tracked"]


def names(pairs):
    return [name for name, _ in pairs]


def values(module):
    return {key: tensor.tolist() for key, tensor in module.state_dict().items()}


def test_a_parameter_is_a_leaf_whose_results_are_plain(no_leak):
    data = tn.ones(2)
    weight = nn.Parameter(data)
    assert isinstance(weight, tn.Tensor) and not isinstance(data, nn.Parameter)
    assert (weight.data_ptr(), weight.requires_grad, data.requires_grad) == (data.data_ptr(), 1, 0)
    assert {type(x) for x in (weight * 2, data + weight, weight[0], weight.data)} == {tn.Tensor}
    tn.cat([weight, weight]).sum().backward()
    assert weight.grad.tolist() == [2, 2]
    with tn.no_grad():
        assert weight.add_(1) is weight
    assert repr(weight).startswith("Parameter containing:\ntensor([2., 2.]")


def test_a_users_function_gives_a_parameter_its_gradient():
    class Square(tn.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            ctx.save_for_backward(x)
            return x * x

        @staticmethod
        def backward(ctx, grad):
            return 2 * grad * ctx.saved_tensors[0] if ctx.needs_input_grad[0] else None

    weight = nn.Parameter(tn.tensor(3.0))
    Square.apply(weight).backward()
    assert weight.grad.item() == 6


def test_a_parameter_refuses_what_cannot_be_learnt():
    with pytest.raises(TypeError, match="Parameter: expected a tensor, got list"):
        nn.Parameter([1.0])
    with pytest.raises(RuntimeError, match="floating"):
        nn.Parameter(tn.arange(3))
    assert nn.Parameter(tn.arange(3), requires_grad=False).tolist() == [0, 1, 2]


def test_a_parameter_in_a_cycle_is_collected(no_leak):
    weight = nn.Parameter(tn.ones(9))
    weight.itself = weight
    assert weakref.ref(weight)() is weight


def test_a_module_is_freed_without_the_collector():
    before = tn.live_bytes()
    model = Tied()
    model.register_forward_hook(print)
    del model
    assert tn.live_bytes() <= before


def test_members_are_found_in_order_and_ties_once():
    model = Tied()
    learnt = ["embed.weight", "body.0.weight", "body.0.bias"]
    assert names(model.named_parameters()) == learnt
    assert names(model.named_parameters(remove_duplicate=False)) == [*learnt, "head.weight"]
    assert names(model.named_parameters(recurse=False)) == []
    assert names(model.named_buffers("m")) == [f"m.{key}" for key in ("scratch", *STATISTICS)]
    assert list(model.state_dict()) == [*learnt, *STATISTICS, "head.weight"]
    model.again = model.body
    assert names(model.named_children()) == ["embed", "body", "head"]
    assert names(model.named_modules()) == ["", "embed", "body", "body.0", "body.1", "head"]


def test_paths_lead_to_members():
    model = Tied()
    assert model.get_submodule("body.1") is model.body[1]
    assert model.get_parameter("head.weight") is model.embed.weight
    assert model.get_buffer("scratch") is model.scratch
    model.set_submodule("body.1", nn.GELU())
    assert isinstance(model.body[1], nn.GELU)
    with pytest.raises(AttributeError, match="Sequential has no module '7'"):
        model.set_submodule("body.7", nn.GELU(), strict=True)
    with pytest.raises(AttributeError, match="Linear has no parameter 'bias'"):
        model.get_parameter("head.bias")


def test_an_attribute_keeps_its_kind_until_it_is_deleted():
    layer = nn.BatchNorm1d(2)
    layer.running_mean = tn.ones(2)
    assert layer.state_dict()["running_mean"].tolist() == [1, 1]
    with pytest.raises(TypeError, match="'weight' must be a Parameter or None, got Tensor"):
        layer.weight = tn.ones(2)
    layer.bias = None
    del layer.weight
    layer.weight = tn.ones(2)
    layer.running_var = nn.Parameter(tn.ones(2))
    assert names(layer.named_parameters()) == ["running_var"]
    assert names(layer.named_buffers()) == ["running_mean", "num_batches_tracked"]


def test_the_private_mappings_that_model_code_edits_are_live():
    model = Tied()
    model._modules["head"] = nn.Identity()
    assert model(TOKENS).shape == (4, 3)
    del model.embed._parameters["weight"]
    assert not hasattr(model.embed, "weight")


def test_bad_members_are_refused():
    class Hasty(nn.Module):
        def __init__(self):
            self.layer = nn.ReLU()

    with pytest.raises(AttributeError, match=r"before Module.__init__"):
        Hasty()
    for name, cause in ("a.b", "hold a"), ("", "empty"), ("train", "exists"), ("bias", "exists"):
        with pytest.raises(KeyError, match=cause):
            nn.Linear(1, 1).register_buffer(name, tn.ones(1))
    with pytest.raises(NotImplementedError, match="ModuleList has no forward"):
        nn.ModuleList()(1)


def test_loading_copies_and_casts():
    source, model = Tied().double(), Tied()
    weight = model.embed.weight
    assert str(model.load_state_dict(source.state_dict())) == "<All keys matched successfully>"
    assert model.embed.weight is weight and weight.is_leaf
    assert values(model) == values(source.float())


def test_a_refused_load_lists_every_problem_and_changes_nothing():
    model, state = Tied(), Tied().state_dict()
    before = values(model)
    del state["body.0.bias"]
    state |= {"head.weight": tn.ones(2), "body.0.weight": 3, "scratch": 0, "body.2.weight": 0}
    with pytest.raises(RuntimeError) as caught:
        model.load_state_dict(state)
    assert str(caught.value).split("\n  ") == [
        "load_state_dict: the state does not fit Tied:",
        "body.0.weight: expected a tensor, got int",
        "head.weight: size mismatch: expected [5, 3], got [2]",
        'Missing key(s) in state_dict: "body.0.bias"',
        'Unexpected key(s) in state_dict: "scratch", "body.2.weight"',
    ]
    assert values(model) == before


@pytest.mark.parametrize("assign", [False, True])
def test_names_and_layouts_are_checked_before_anything_is_loaded(assign):
    layers = nn.Sequential(nn.Linear(2, 2), nn.Linear(32, 32))
    layers[1].bias = nn.Parameter(tn.zeros(32).named("out"))
    state = {key: tn.ones(value.shape) for key, value in layers.state_dict().items()}
    bad = {"1.weight": tn.pack_weight(state["1.weight"], "int8"), "1.bias": tn.ones(32).named("x")}
    with pytest.raises(ValueError, match=r"1.weight: expected a strided.*\n.*1.bias: .*axis names"):
        layers.load_state_dict(state | bad, assign=assign)
    assert layers[0].weight.max() < 1
    layers.load_state_dict(state, assign=assign)
    assert (layers[1].bias.names, layers[1].bias.sum().item()) == (("out",), 32)


def test_assigning_a_buffer_leaves_the_tensor_that_it_was_made_from():
    weights = tn.zeros(2)
    loss = nn.CrossEntropyLoss(weights)
    loss.load_state_dict({"weight": tn.ones(2)}, assign=True)
    assert (weights.tolist(), loss.weight.tolist()) == ([0, 0], [1, 1])


def test_a_lenient_load_returns_the_keys():
    layer = nn.BatchNorm1d(2)
    keys = layer.load_state_dict({"bias": np.ones(2), "bias.x": None}, strict=False)
    assert keys == (["weight", "running_mean", "running_var"], ["bias.x"])
    assert layer.bias.tolist() == [1, 1]


def test_a_model_on_meta_is_given_its_weights_without_a_copy():
    source, model = Tied(), Tied("meta")
    assert model(TOKENS.to("meta")).shape == (4, 5)
    state = source.state_dict()
    del state["body.0.num_batches_tracked"]
    with pytest.raises(RuntimeError, match="assign=True"):
        model.load_state_dict(state)
    model.load_state_dict(state, assign=True)
    assert model.head.weight is model.embed.weight
    assert model.head.weight.data_ptr() == source.head.weight.data_ptr()
    assert model(TOKENS).tolist() == source(TOKENS).tolist()
    assert model.body[0].num_batches_tracked.item() == 1


def test_to_empty_makes_room_for_a_load():
    source, model = Tied(), Tied().to("meta")
    assert {str(x.device) for x in model.state_dict().values()} == {"meta"}
    model.to_empty(device="cpu").load_state_dict(source.state_dict())
    assert values(model) == values(source)


def test_a_subclass_can_rename_keys_and_keep_more_state():
    class Renamed(nn.PReLU):
        def _load_from_state_dict(self, state_dict, prefix, *rest):
            state_dict[prefix + "weight"] = state_dict.pop(prefix + "slope")
            super()._load_from_state_dict(state_dict, prefix, *rest)

        def get_extra_state(self):
            return self.init

        def set_extra_state(self, state):
            self.init = state

    model, state = nn.Sequential(Renamed()), {"0.slope": tn.ones(1), "0._extra_state": 7}
    model.load_state_dict(state)
    assert (model[0].weight.item(), model.state_dict()["0._extra_state"]) == (1, 7)
    assert "0.slope" in state


@pytest.mark.parametrize(
    ("convert", "dtype"),
    [
        (nn.Module.double, tn.float64),
        (nn.Module.half, tn.float16),
        (nn.Module.bfloat16, tn.bfloat16),
        (lambda model: model.to("cpu", tn.float64), tn.float64),
        (lambda model: model.to(dtype=tn.float64).cpu(), tn.float64),
        (lambda model: model.to(tn.ones(1).half()).float(), tn.float32),
    ],
)
def test_converting_keeps_parameters_and_their_gradients(convert, dtype, no_leak):
    model = Tied()
    model(TOKENS).sum().backward()
    weight, grad = model.embed.weight, model.embed.weight.grad
    assert convert(model).head.weight is weight
    assert (weight.dtype, weight.grad.dtype, model.scratch.dtype) == (dtype,) * 3
    assert tn.allclose(weight.grad.float(), grad, 0.01, 1e-4)
    assert model.body[0].num_batches_tracked.dtype == tn.int64
    model(TOKENS).sum().backward()


def test_a_memory_format_reaches_only_tensors_of_its_rank():
    layer = nn.Conv2d(2, 2, 3).to(memory_format=tn.channels_last)
    assert layer.weight.is_contiguous(tn.channels_last) and not layer.weight.is_contiguous()
    with pytest.raises(TypeError, match=r"floating or complex dtype, got tenon\.int32"):
        layer.to(tn.int32)


def test_modes_and_gradients_reach_the_whole_tree():
    model, visited = Tied().eval(), []
    assert model.apply(visited.append) is visited[-1]
    assert [module.training for module in visited] == [False] * 6
    model.embed.requires_grad_(False)
    model.train()(TOKENS).sum().backward()
    assert [p.grad is None for p in model.parameters()] == [True, False, False]
    model.zero_grad(set_to_none=False)
    assert model.body[0].bias.grad.tolist() == [0, 0, 0]
    model.zero_grad()
    assert model.body[0].bias.grad is None


def test_hooks_replace_arguments_and_results_in_order():
    layer = nn.Identity()
    before = layer.register_forward_pre_hook(lambda _, args: args[0] + "b")
    layer.register_forward_pre_hook(lambda _, args: (args[0] + "a",), prepend=True)
    layer.register_forward_hook(lambda _, args, output: output + "d")
    layer.register_forward_hook(lambda *_: None)
    with layer.register_forward_hook(lambda _, args, output: output + "c", prepend=True):
        assert layer("") == "abcd"
    before.remove()
    assert (layer(""), layer.forward("")) == ("ad", "")


def test_hooks_can_see_keywords_and_failures():
    layer, seen = nn.Flatten(), []
    layer.register_forward_pre_hook(lambda _, a, k: ((), {"input": k["x"]}), with_kwargs=True)
    layer.register_forward_hook(lambda _, a, k, y: seen.append([*k]), with_kwargs=True)
    layer.register_forward_hook(lambda _, a, y: seen.append(y is None), always_call=True)
    layer(x=tn.ones(1, 2))
    with pytest.raises(TypeError):
        layer(x="text")
    assert seen == [["input"], False, True]


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
def test_a_copy_is_separate_and_keeps_its_ties(duplicate):
    model = Tied().eval()
    model.embed.weight.decays = False
    twin = duplicate(model)
    assert (repr(twin), values(twin)) == (repr(model), values(model))
    assert twin.head.weight is twin.embed.weight and twin.head.weight.decays is False
    assert twin.head.weight.data_ptr() != model.head.weight.data_ptr()
    assert isinstance(twin.head.weight, nn.Parameter) and twin.head.weight.requires_grad
    assert twin(TOKENS).tolist() == model(TOKENS).tolist()


def test_a_shallow_copy_has_its_own_members():
    model = Tied()
    twin = copy.copy(model)
    del twin.head
    assert twin.embed is model.embed and names(model.named_children())[-1] == "head"


def test_lists_renumber_and_slices_keep_names():
    a, b, c = nn.ReLU(), nn.Tanh(), nn.GELU()
    chain = nn.Sequential(OrderedDict(first=a, second=b)).append(c)
    assert names(chain[1:].named_children()) == ["second", "2"]
    assert list(nn.Sequential(a, b)[1:].append(c)) == [b, c]
    layers = nn.ModuleList([a, c])
    layers.insert(1, b)
    layers += [a]
    assert layers.pop(0) is a
    layers[-1] = b
    assert list(layers._modules.items()) == [("0", b), ("1", c), ("2", b)]
    with pytest.raises(IndexError, match="index 3 is out of range"):
        layers[3]
    with pytest.raises(TypeError, match="must be a Module"):
        layers.insert(0, "relu")
    assert list(layers + layers[:1]) == [b, c, b, b]


def test_containers_of_parameters_make_them():
    weights = nn.ParameterDict({"b": tn.ones(1), "a": tn.zeros(2)})
    weights["c"] = nn.ParameterList([tn.ones(3)])[0]
    del weights["b"]
    assert names(weights.named_parameters()) == list(weights) == ["a", "c"]
    assert "a" in weights and weights.get("b") is None and weights.pop("c").requires_grad


def test_a_dict_of_modules_registers_them():
    layers = nn.ModuleDict({"z": nn.PReLU(), "a": nn.ReLU()})
    layers.update(nn.ModuleDict([("m", nn.PReLU())]))
    assert list(layers.keys()) == ["z", "a", "m"] and layers.z is layers["z"]
    assert list(layers.state_dict()) == ["z.weight", "m.weight"]
    with pytest.raises(TypeError, match="expected a mapping, or pairs"):
        nn.ModuleDict([nn.ReLU()])


def test_pretrained_embeddings_share_their_table():
    table = tn.arange(6.0).reshape(3, 2)
    layer = nn.Embedding.from_pretrained(table, padding_idx=0)
    assert layer(tn.tensor([0])).tolist() == [[0, 1]] and not layer.weight.requires_grad
    bags = nn.EmbeddingBag.from_pretrained(table, freeze=False, mode="sum")
    assert bags(tn.tensor([[0, 2]])).tolist() == [[4, 6]] and bags.weight.requires_grad


@pytest.mark.parametrize("sizes", [(3, 5), (6, 2, 2)])
def test_an_orthogonal_start_is_orthogonal(sizes):
    weight = nn.init.orthogonal_(tn.empty(sizes), 2).flatten(1).numpy()
    np.testing.assert_allclose(np.linalg.svd(weight)[1], 2, rtol=1e-5)


@pytest.mark.parametrize("name", ["trunc_normal_", "orthogonal_", "kaiming_normal_", "sparse_"])
def test_an_initialiser_draws_only_from_its_generator(name):
    def draw():
        generator, options = tn.Generator().manual_seed(3), [0.5] * (name == "sparse_")
        return getattr(nn.init, name)(tn.empty(4, 4), *options, generator=generator).tolist()

    assert draw() == draw()


@pytest.mark.parametrize(("dtype", "tolerance"), [(tn.float16, 3e-3), (tn.bfloat16, 3e-2)])
@pytest.mark.parametrize("need_weights", [False, True])
def test_attention_in_16_bits_follows_float64(dtype, tolerance, need_weights):
    tn.manual_seed(0)
    layer, x = nn.MultiheadAttention(16, 4).to(dtype), tn.randn(7, 2, 16).to(dtype)
    options = {"need_weights": need_weights, "attn_mask": tn.ones(7, 7).triu(1).bool()}
    narrow = layer(x, x, x, **options)[0]
    wide = layer.double()(*[x.double()] * 3, **options)[0]
    assert narrow.dtype == dtype and (narrow - wide).abs().max() < tolerance


@pytest.mark.parametrize("need_weights", [False, True])
def test_attention_drops_weights_only_in_training(need_weights):
    layer, one = nn.MultiheadAttention(1, 1, dropout=0.5, bias=False), tn.ones(1, 1)
    for weight in layer.parameters():
        nn.init.ones_(weight)

    def outputs():
        return set(layer(tn.ones(99, 1), one, one, need_weights=need_weights)[0].flatten().tolist())

    assert outputs() == {0, 2}
    layer.eval()
    assert outputs() == {1}
