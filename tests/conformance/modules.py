"""Builds each class of tenon.nn beside torch.nn's, from the same arguments, and compares them.

Select it as "modules", or one class as "modules.Conv2d". The samples are those of PyTorch's
module_db, and of module_samples.py.
"""

import inspect
import re
from functools import partial

import torch
from torch.testing._internal.common_modules import module_db

import tenon as tn

from .crossing import Side, describe_call, leaves_of
from .judging import Rules, judge, judge_error, require_same_distribution
from .module_samples import EXTRA_SAMPLES, INITIALISERS, MISTAKES, Sample
from .runner import Job
from .tally import NotComparableError, require

CLASSES_PER_JOB = 30
CLASSES = sorted(
    name
    for name, value in inspect.getmembers(tn.nn, inspect.isclass)
    if issubclass(value, tn.nn.Module) and hasattr(torch.nn, name) and name != "Module"
)
INFOS = {info.module_cls.__name__: info for info in module_db if info.name.count(".") == 1}

# How signatures differ from PyTorch's. One that no longer does fails.
OTHER_SIGNATURES = {
    "Hardtanh.__init__": "min_value and max_value, which are deprecated, are left out",
}

# Classes whose repr differs only in whether 2 is shown as 2, 2.0 or (2, 2).
RESPELT = "AvgPool1d|MaxUnpool.d|Upsample|LocalResponseNorm"


def jobs(selection):
    names = [name for name in CLASSES if selection.wants("modules", f"modules.{name}")]
    for first in range(0, len(names), CLASSES_PER_JOB):
        yield Job("modules", partial(check_classes, names[first : first + CLASSES_PER_JOB]))
    if selection.wants("modules", "modules.init"):
        yield Job("modules", check_initialisers)


def samples_of(name, dtype):
    samples = [make(dtype) for make in EXTRA_SAMPLES.get(name, ())]
    if info := INFOS.get(name):
        for item in info.module_inputs_func(info, "cpu", dtype, True, training=True):
            built, called = item.constructor_input, item.forward_input
            samples.append(Sample(built.args, built.kwargs, called.args, called.kwargs))
    return samples


def parameters_of(function):
    listed = list(inspect.signature(function).parameters.values())[1:]
    if any(parameter.kind is parameter.VAR_POSITIONAL for parameter in listed):
        raise NotComparableError("PyTorch's signature names no parameters")
    return [(p.name, getattr(p.default, "__name__", p.default)) for p in listed]


def check_signature(name, method):
    expected, actual = (parameters_of(getattr(getattr(x.nn, name), method)) for x in (torch, tn))
    if f"{name}.{method}" in OTHER_SIGNATURES:
        require(actual != expected, "is listed as different, but is the same")
    else:
        require(actual == expected, f"takes {actual}, expected {expected}")


def carry(side, value):
    """A constructor's argument, which may be a layer or a function."""
    if isinstance(value, Sample):
        return build(side, value.name, value)
    if isinstance(value, torch.nn.TransformerEncoderLayer):
        sizes = value.linear1.in_features, value.self_attn.num_heads, value.linear1.out_features
        options = {"batch_first": value.self_attn.batch_first, "norm_first": value.norm_first}
        options["bias"] = value.linear1.bias is not None
        activation = carry(side, value.activation)
        layer = side.library.nn.TransformerEncoderLayer
        return layer(*sizes, value.dropout.p, activation, value.norm1.eps, **options)
    if callable(value):
        return getattr(side.library.nn.functional, value.__name__)
    return side.receive(value)


def build(side, name, sample):
    args = [carry(side, value) for value in sample.settings]
    kwargs = {key: carry(side, value) for key, value in sample.named_settings.items()}
    return getattr(side.library.nn, name)(*args, **kwargs)


def plain_repr(name, module):
    text = repr(module).replace("NonDynamicallyQuantizableLinear", "Linear")
    text = text.replace("FloatTensor", "float32").replace("tenon.", "torch.")
    if name.startswith("Upsampl"):  # PyTorch hides align_corners, and shows a mode that is fixed.
        text = re.sub(r", align_corners=True" if name == "Upsample" else r", mode='\w+'", "", text)
    if re.fullmatch(RESPELT, name):
        text = re.sub(r"\((\d+)(,|(, \1)+)\)", r"\1", re.sub(r"\.0\b", "", text))
    return text


def outline(module):
    state = module.state_dict(keep_vars=True).items()
    tensors = [(k, tuple(x.shape), str(x.dtype).split(".")[1], x.requires_grad) for k, x in state]
    return {
        "state": tensors,
        "parameters": [name for name, _ in module.named_parameters()],
        "buffers": [name for name, _ in module.named_buffers()],
        "modules": [name for name, _ in module.named_modules()],
    }


def check_construction(name, sample):
    ours, theirs = build(Side(tn), name, sample), build(Side(torch), name, sample)
    texts = plain_repr(name, ours), plain_repr(name, theirs)
    require(texts[0] == texts[1], "repr is {}, expected {}".format(*texts))
    for (part, actual), expected in zip(
        outline(ours).items(), outline(theirs).values(), strict=True
    ):
        require(actual == expected, f"{part} is {actual}, expected {expected}")
    for attribute, expected in vars(theirs).items():
        if isinstance(expected, int | float | str) and not attribute.startswith("_"):
            is_setting = attribute in inspect.signature(type(theirs)).parameters
            if is_setting and not sample.named_settings.keys() & {"reduce", "size_average"}:
                actual = getattr(ours, attribute)
                require(actual == expected, f"{attribute} is {actual!r}, expected {expected!r}")


def check_first_values(name, sample):
    """Builds the layer until there are enough values of each tensor to compare distributions."""
    sizes = [x.numel() for x in build(Side(torch), name, sample).state_dict().values()]
    if not any(sizes):
        raise NotComparableError("the layer has no weights")
    repeats = min(2000 // min(filter(None, sizes)) + 1, 200_000 // sum(sizes) + 1, 100)
    ours, theirs = (
        [build(Side(library), name, sample).state_dict() for _ in range(repeats)]
        for library in (tn, torch)
    )
    for key in theirs[0]:
        actual = torch.stack([torch.from_dlpack(state[key]) for state in ours])
        expected = torch.stack([state[key] for state in theirs])
        require_same_distribution(actual, expected, max(expected.numel(), 1))


def trained_state(name, sample, dtype):
    """Away from the first values, of which many are 0 or 1."""
    state = build(Side(torch), name, sample).to(dtype).state_dict()
    return {
        key: x + torch.rand_like(x) / 8 if x.is_floating_point() and key[0] != "_" else x
        for key, x in state.items()
    }


def use(name, sample, state, dtype, training, side):
    """The outputs, the gradients of the inputs and parameters, and the state afterwards."""
    layer = build(side, name, sample).to(side.receive(dtype)).train(training)
    layer.load_state_dict(state)
    args, kwargs = side.receive((sample.inputs, sample.named_inputs))
    leaves = [x for x in leaves_of((args, kwargs)) if getattr(x, "requires_grad", False)]
    if getattr(layer, "inplace", False):
        args = [args[0].clone(), *args[1:]]
    if name == "CTCLoss":  # See alignment.py.
        args = [args[0].log_softmax(-1), *args[1:]]
    outputs = leaves_of(layer(*args, **kwargs))
    if tracked := [x for x in outputs if x is not None and x.requires_grad]:
        sum((x * x.detach().cos()).sum() for x in tracked).backward()
    gradients = [x.grad for x in (*leaves, *layer.parameters())]
    return outputs, gradients, [x.clone() for x in layer.state_dict().values()]


def draws_numbers(name, sample, training):
    layer = build(Side(torch), name, sample)
    if name.startswith("Fractional"):
        return layer._random_samples is None
    rates = [getattr(x, "dropout", getattr(x, "p", 0)) for x in layer.modules()]
    drops = re.search("Dropout|RNN|GRU|LSTM|Attention|Transformer", name)
    return training and (
        name == "RReLU" or (drops and any(isinstance(p, float) and p for p in rates))
    )


def check_use(name, sample, dtype, training):
    program = partial(use, name, sample, trained_state(name, sample, dtype), dtype, training)
    if not draws_numbers(name, sample, training):
        return judge(program)
    if re.search("Dropout|RReLU|Fractional", name):
        return judge(lambda side: program(side)[0], Rules(random=True, drawn_axes=0))
    return judge(program, Rules(uninitialised=True))  # each draw reaches all of the results


def check_mistake(name, sample):
    def program(side):
        layer = build(side, name, sample)
        if sample.inputs:
            layer(*side.receive(sample.inputs), **side.receive(sample.named_inputs))

    judge_error(program)


def check_classes(names, tally):
    for name in names:
        for method in ("__init__", "forward"):
            tally.check(f"{name} signature", None, method, check_signature, name, method)
        dtype = torch.float64
        samples = samples_of(name, dtype)
        tally.check(name, None, "", require, samples, "there is no sample")
        for index, sample in enumerate(samples):
            case = describe_call(sample.settings, sample.named_settings)
            tally.check(f"{name} construction", None, case, check_construction, name, sample)
            if index < 3:
                tally.check(f"{name} first values", None, case, check_first_values, name, sample)
            case += describe_call(sample.inputs, sample.named_inputs)
            for mode in ("train", "eval") if sample.inputs or sample.named_inputs else ():
                tally.check(
                    f"{name} {mode}", dtype, case, check_use, name, sample, dtype, mode == "train"
                )
        for sample in MISTAKES.get(name, ()):
            case = describe_call(sample.settings, sample.named_settings)
            tally.check(f"{name} mistake", None, case, check_mistake, name, sample)


def check_initialisers(tally):
    def program(name, sizes, args, side):
        weight = side.library.nn.Parameter(side.library.empty(sizes))
        require(
            getattr(side.library.nn.init, name)(weight, *args) is weight, "gives another tensor"
        )
        return weight.detach()

    for name, sizes, *args in INITIALISERS:
        call = partial(program, name, sizes, args)
        tally.check(f"init.{name}", None, f"{sizes} {args}", judge, call, Rules(random=True))
    for name in tn.nn.init.__all__:
        signatures = [parameters_of(getattr(x.nn.init, name)) for x in (tn, torch)]
        same = signatures[0] == signatures[1]
        tally.check(f"init.{name}", None, "signature", require, same, str(signatures))
