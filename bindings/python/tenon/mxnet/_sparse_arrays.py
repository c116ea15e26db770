"""The functions of `mxnet.nd.sparse` that make arrays."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

from .. import _core, _named
from .._core import Tensor
from .._creation import as_tensor
from ..errors import ArgumentError, ShapeError
from ._calling import dtype_name

Shape = Sequence[int] | None


def _values(source: Any, dtype: Any) -> Any:
    """As in MXNet, only an array brings a dtype of its own."""
    if dtype is None and not hasattr(source, "dtype"):
        dtype = _core.float32
    values: Any = source if isinstance(source, Tensor) else as_tensor(source, dtype=_dtype(dtype))
    return values if dtype is None else values.to(_dtype(dtype))


def _dtype(dtype: Any) -> Any:
    name = dtype_name(dtype)
    found = getattr(_core, name, None) if isinstance(name, str) else name
    if dtype is not None and not isinstance(found, _core.dtype):
        raise ArgumentError(f"dtype must be a dtype or the name of one, got {dtype!r}")
    return found


def _indices(source: Any) -> Any:
    indices: Any = as_tensor(source)
    return indices.to(_core.int64)


def _placed(array: Any, shape: Shape, ctx: Any) -> Tensor:
    if shape is not None and tuple(shape) != tuple(array.shape):
        raise ShapeError(f"shape is {tuple(shape)}, but the array has {tuple(array.shape)}")
    placed: Tensor = array if ctx is None else array.to(_named.device(str(ctx).partition("(")[0]))
    return placed


def _is_shape(source: Any) -> bool:
    return isinstance(source, tuple) and all(isinstance(size, Integral) for size in source)


def zeros(stype: str, shape: int | Sequence[int], ctx: Any = None, dtype: Any = None) -> Tensor:
    """An array of the storage type "csr", "row_sparse" or "default", which stores nothing."""
    nothing, sizes = _indices([]), (shape,) if isinstance(shape, int) else tuple(shape)
    if stype == "default":
        array = _core.call("zeros", sizes, dtype=_dtype(dtype))
    elif stype == "row_sparse":
        rows = _core.call("zeros", (0, *sizes[1:]), dtype=_dtype(dtype))
        array = _core.call("row_sparse_tensor", nothing, rows, sizes)
    elif stype == "csr":
        array = _core.call("to_sparse_csr", zeros("row_sparse", sizes, dtype=dtype))
    else:
        raise ArgumentError(f'zeros: stype must be "csr", "row_sparse" or "default", got {stype!r}')
    return _placed(array, None, ctx)


def _from_coordinates(values: Any, rows: Any, columns: Any, shape: Shape) -> Any:
    """Values at one position add up."""
    if values.ndim != 1 or not values.shape == rows.shape == columns.shape:
        raise ShapeError("csr_matrix: data, row and col must be vectors of one length")
    if shape is None and not rows.numel():
        raise ShapeError("csr_matrix: shape must be given if there is no data")
    if shape is not None and len(shape) != 2:
        raise ShapeError(f"csr_matrix: shape must be that of a matrix, got {tuple(shape)}")
    height, width = shape or (rows.max().item() + 1, columns.max().item() + 1)
    if ((rows < 0) | (rows >= height) | (columns < 0) | (columns >= width)).any():
        raise ShapeError(f"csr_matrix: a row or col is out of range for the shape {height, width}")
    keys, places = (rows * width + columns).unique(return_inverse=True)
    sums = values.new_zeros(keys.shape).index_add(0, places, values)
    offsets = _core.call("searchsorted", keys, _core.call("arange", height + 1) * width)
    return _core.call("sparse_csr_tensor", offsets, keys % width, sums, (height, width))


def csr_matrix(arg1: Any, shape: Shape = None, ctx: Any = None, dtype: Any = None) -> Tensor:
    """A CSR matrix from `(data, indices, indptr)`, from `(data, (row, col))`, from a shape, or from
    a dense, sparse or SciPy matrix."""
    if _is_shape(arg1):
        array = zeros("csr", arg1, dtype=dtype)
    elif hasattr(arg1, "tocoo"):
        coo = arg1.tocoo()
        array = csr_matrix((coo.data, (coo.row, coo.col)), coo.shape, dtype=dtype)
    elif isinstance(arg1, tuple) and len(arg1) == 3:
        parts = _indices(arg1[2]), _indices(arg1[1]), _values(arg1[0], dtype)
        array = _core.call("sparse_csr_tensor", *parts, shape)
    elif isinstance(arg1, tuple) and len(arg1) == 2 and len(arg1[1]) == 2:
        rows, columns = map(_indices, arg1[1])
        array = _from_coordinates(_values(arg1[0], dtype), rows, columns, shape)
    elif isinstance(arg1, tuple):
        raise ArgumentError("csr_matrix: expected (data, indices, indptr) or (data, (row, col))")
    else:
        array = _core.call("mxnet::cast_storage", _values(arg1, dtype), stype="csr")
    return _placed(array, shape, ctx)


def row_sparse_array(arg1: Any, shape: Shape = None, ctx: Any = None, dtype: Any = None) -> Tensor:
    """A row-sparse array from `(data, indices)`, from a shape, or from a dense or sparse array."""
    if _is_shape(arg1):
        array = zeros("row_sparse", arg1, dtype=dtype)
    elif isinstance(arg1, tuple) and len(arg1) == 2:
        array = _core.call("row_sparse_tensor", _indices(arg1[1]), _values(arg1[0], dtype), shape)
    elif isinstance(arg1, tuple):
        raise ArgumentError("row_sparse_array: expected (data, indices)")
    else:
        array = _core.call("mxnet::cast_storage", _values(arg1, dtype), stype="row_sparse")
    return _placed(array, shape, ctx)
