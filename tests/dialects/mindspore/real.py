"""MindSpore itself as the reference."""

import importlib
import inspect
import pkgutil

import mindspore as ms
import numpy as np
from mindspore.ops import operations
from mindspore.ops.auto_generate import gen_ops_prim

import tenon as tn

from .adjustments import SINGLE_PRECISION, comparable
from .differences import DIFFERENCES
from .reference import WITHOUT_CPU_KERNEL, Outcome, RefusalError, flattened, mapped

__all__ = ["DIFFERENCES", "SINGLE_PRECISION", "comparable"]

TITLE = f"MindSpore {ms.__version__}"
DTYPES = np.bool_, np.uint8, np.int8, np.int16, np.int32, np.int64
DTYPES += np.float16, np.float32, np.float64, np.complex64, np.complex128
ms.runtime.launch_blocking()

MODULES = [gen_ops_prim, ms.ops] + [
    importlib.import_module(f"{operations.__name__}.{found.name}")
    for found in pkgutil.iter_modules(operations.__path__)
    if found.name.endswith("ops") or found.name == "manually_defined"
]
ERRORS = RuntimeError, TypeError, ValueError, IndexError

# Since 2.3, these have gained a last parameter, and those have had settings renamed.
EXTENDED = "GridSampler2DGrad", "GridSampler3DGrad", "Round"
RENAMED = {"Correlate": {"mode": "pad_mode"}, "Roll": {"shift": "shifts", "axis": "dims"}}


def primitive_class(name):
    found = (getattr(module, name, None) for module in MODULES)
    return next(filter(inspect.isclass, found), None)


def parameters(method):
    return dict(list(inspect.signature(method).parameters.items())[1:])


def to_mindspore(value):
    if isinstance(value, type):
        return ms.Tensor(np.zeros(1, value)).dtype
    return ms.Tensor(value.copy()) if isinstance(value, np.ndarray) else value


def to_numpy(value):
    return value.asnumpy().copy() if isinstance(value, ms.Tensor) else value


def invoke(name, arguments):
    """Inputs go by position, since MindSpore has renamed many since 2.3."""
    kind = primitive_class(name)
    params = tn.schema(f"mindspore::{name}")["overloads"][0]["params"]
    names = [param["name"] for param in params]
    renamed = {key: RENAMED.get(name, {}).get(key, key) for key in names}
    is_setting = {key: renamed[key] in parameters(kind.__init__) for key in names}
    settings = {renamed[key]: value for key, value in arguments.items() if is_setting[key]}
    inputs = [key for key in names if not is_setting[key]]
    while inputs[-1] not in arguments:
        inputs.pop()
    defaults = dict(zip(inputs, parameters(kind.__call__).values(), strict=False))
    values = [arguments[key] if key in arguments else defaults[key].default for key in inputs]
    return kind(**settings)(*values)


def run(name, arguments, written):
    given = {key: mapped(to_mindspore, value) for key, value in arguments.items()}
    given |= {key: ms.Parameter(given[key], name=key) for key in written}
    try:
        results = mapped(to_numpy, invoke(name, given))
    except ERRORS as error:
        raise RefusalError(str(error)) from error
    return Outcome(results, {key: mapped(to_numpy, value) for key, value in given.items()})


def gradients(name, arguments, leaves, upstream):
    """Those of the arrays `leaves`, from one or None for each result; None if there are none."""

    def function(*tensors):
        swapped = {id(leaf): tensor for leaf, tensor in zip(leaves, tensors, strict=True)}

        def convert(value):
            return swapped[id(value)] if id(value) in swapped else to_mindspore(value)

        results = flattened(invoke(name, {k: mapped(convert, v) for k, v in arguments.items()}))
        return tuple(r for r, outer in zip(results, upstream, strict=True) if outer is not None)

    outer = tuple(ms.Tensor(each) for each in upstream if each is not None)
    differentiate = ms.ops.GradOperation(get_all=True, sens_param=True)
    try:
        return mapped(to_numpy, differentiate(function)(*map(ms.Tensor, leaves), outer))
    except ERRORS:
        return None


def serves(name):
    return name not in WITHOUT_CPU_KERNEL


def check_signature(row, params):
    """The same parameters go to the constructor, and all have the same defaults."""
    kind = primitive_class(row.name)
    inputs, settings = parameters(kind.__call__), parameters(kind.__init__)
    theirs = [
        (each.name in settings, plain(each.default))
        for each in [*inputs.values(), *settings.values()]
    ]
    ours = [
        (each.get("init", False), plain(each.get("default", inspect.Parameter.empty)))
        for each in params.values()
    ]
    if row.name == "BatchNorm":  # whose call takes *args
        theirs = theirs[:1] * 4 + theirs
    if row.name in EXTENDED:
        theirs.pop()
    row.require(ours == theirs, f"the parameters are {ours}, not {theirs}")


def plain(default):
    if isinstance(default, ms.Type):
        return {"dtype": np.dtype(ms.dtype_to_nptype(default)).name}
    if isinstance(default, list | tuple):
        return default[0] if len(default) == 1 else list(default)
    return default
