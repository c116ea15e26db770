"""The table's operators in `mxnet::`. As in MXNet, `_contrib_box_nms` is also `contrib.box_nms`."""

import types as _types
import typing as _typing

from .. import _namespaces
from . import _distributions, _sparse_arrays
from ._calling import like_mxnet as _like_mxnet


def _group(prefix: str) -> _types.SimpleNamespace:
    members = {
        name: value
        for name, value in globals().items()
        if name.startswith(prefix) and callable(value)
    }
    return _types.SimpleNamespace(**{name.removeprefix(prefix): members[name] for name in members})


if _typing.TYPE_CHECKING:
    from .._stubs import mxnet_contrib, mxnet_image, mxnet_linalg, mxnet_random, mxnet_sparse
    from .._stubs.mxnet import *  # noqa: F403

    contrib = mxnet_contrib
    image = mxnet_image
    linalg = mxnet_linalg
    random = mxnet_random
    sparse = mxnet_sparse
else:
    __all__ = []
    _namespaces.install_functions("mxnet", _like_mxnet)
    contrib = _group("_contrib_")
    image = _group("_image_")
    linalg = _group("_linalg_")
    random = _group("_random_")
    vars(random).update({name: getattr(_distributions, name) for name in _distributions.__all__})
    sparse = _group("_sparse_")
    sparse.csr_matrix = _sparse_arrays.csr_matrix
    sparse.row_sparse_array = _sparse_arrays.row_sparse_array
    sparse.zeros = _sparse_arrays.zeros
