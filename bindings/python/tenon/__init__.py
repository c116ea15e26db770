"""Tensor operators and their gradients, with PyTorch's names and results.

Every operator comes from the library's table: `tenon.schema(name)` describes one.
"""

import importlib as _importlib
import typing as _typing
from math import e, inf, nan, pi

from . import _core, _namespaces, _tensor, autograd, errors
from ._axis import Axis
from ._call_forms import broadcast_shapes, einsum, histogramdd, tensordot
from ._core import (
    Generator,
    Tensor,
    bfloat16,
    bool,
    cached_bytes,
    call,
    complex64,
    complex128,
    cpu_fallback_count,
    default_generator,
    dtype,
    empty_cache,
    float16,
    float32,
    float64,
    get_cpu_fallback,
    get_num_threads,
    int8,
    int16,
    int32,
    int64,
    is_grad_enabled,
    isa,
    live_bytes,
    promote_types,
    set_cpu_fallback,
    set_num_threads,
    uint8,
)
from ._creation import as_tensor, from_dlpack, from_numpy, tensor
from ._define import define
from ._dtypes import (
    BFloat16,
    Bool,
    Complex64,
    Complex128,
    DType,
    Float16,
    Float32,
    Float64,
    Int8,
    Int16,
    Int32,
    Int64,
    UInt8,
)
from ._files import TensorFile, load, save
from ._gpus import cuda, webgpu
from ._grad_mode import enable_grad, no_grad, set_grad_enabled
from ._inference import Spec, from_spec, infer
from ._limits import finfo, iinfo
from ._memory import memory_stats, reset_peak_memory_stats
from ._named import (
    channels_last,
    channels_last_3d,
    contiguous_format,
    device,
    layout,
    memory_format,
    packed,
    preserve_format,
    row_sparse,
    sparse_csr,
    strided,
)
from ._native import define_native
from ._opaque import Opaque
from ._schema import schema
from ._size import Size
from ._symbolic import SymInt, sym_max, sym_min, symbol
from ._tensor import is_complex, is_floating_point, is_tensor, numel
from .errors import TenonError

__version__ = _core.version

short = int16
int = int32
long = int64
half = float16
float = float32
double = float64
cfloat = complex64
cdouble = complex128

manual_seed = default_generator.manual_seed
initial_seed = default_generator.initial_seed
get_rng_state = default_generator.get_state
set_rng_state = default_generator.set_state

# The table's functions and namespaces join these.
__all__ = [
    "Axis",
    "BFloat16",
    "Bool",
    "Complex64",
    "Complex128",
    "DType",
    "Float16",
    "Float32",
    "Float64",
    "Generator",
    "Int8",
    "Int16",
    "Int32",
    "Int64",
    "Opaque",
    "Size",
    "Spec",
    "SymInt",
    "TenonError",
    "Tensor",
    "TensorFile",
    "UInt8",
    "as_tensor",
    "autograd",
    "bfloat16",
    "bool",
    "broadcast_shapes",
    "cached_bytes",
    "call",
    "cdouble",
    "cfloat",
    "channels_last",
    "channels_last_3d",
    "complex64",
    "complex128",
    "contiguous_format",
    "cpu_fallback_count",
    "cuda",
    "default_generator",
    "define",
    "define_native",
    "device",
    "double",
    "dtype",
    "e",
    "einsum",
    "empty_cache",
    "enable_grad",
    "errors",
    "finfo",
    "float",
    "float16",
    "float32",
    "float64",
    "from_dlpack",
    "from_numpy",
    "from_spec",
    "get_cpu_fallback",
    "get_num_threads",
    "get_rng_state",
    "half",
    "histogramdd",
    "iinfo",
    "inf",
    "infer",
    "initial_seed",
    "int",
    "int8",
    "int16",
    "int32",
    "int64",
    "is_complex",
    "is_floating_point",
    "is_grad_enabled",
    "is_tensor",
    "isa",
    "layout",
    "live_bytes",
    "load",
    "long",
    "manual_seed",
    "memory_format",
    "memory_stats",
    "nan",
    "no_grad",
    "numel",
    "packed",
    "pi",
    "preserve_format",
    "promote_types",
    "reset_peak_memory_stats",
    "row_sparse",
    "save",
    "schema",
    "set_cpu_fallback",
    "set_grad_enabled",
    "set_num_threads",
    "set_rng_state",
    "short",
    "sparse_csr",
    "strided",
    "sym_max",
    "sym_min",
    "symbol",
    "tensor",
    "tensordot",
    "uint8",
    "webgpu",
]  # fmt: skip

# Subpackages that are imported when first used, so that `import tenon` stays quick.
_DEFERRED = (
    "mindspore",
    "mxnet",
    "nn",
    "optim",
    "tf",
    "utils",
)  # fmt: skip
__all__ += _DEFERRED


def _import_deferred(name: str) -> _typing.Any:
    if name not in _DEFERRED:
        raise AttributeError(f"module 'tenon' has no attribute {name!r}")
    return _importlib.import_module(f"tenon.{name}")


if _typing.TYPE_CHECKING:
    from . import linalg as linalg
    from . import mindspore as mindspore
    from . import mxnet as mxnet
    from . import nn as nn
    from . import optim as optim
    from . import tf as tf
    from . import utils as utils

    # The wrappers of _call_forms came first, and keep their types.
    from ._stubs.functions import *  # type: ignore[assignment]  # noqa: F403
    from ._stubs.namespaces import *  # noqa: F403
else:
    __getattr__ = _import_deferred


def __dir__() -> list[str]:
    return sorted({*globals(), *_DEFERRED})


_tensor.install_members()
_namespaces.install_operators(_DEFERRED)
