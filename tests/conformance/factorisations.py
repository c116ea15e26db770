"""Comparing factorisations whose vectors are defined only up to a sign or a phase.

Values are compared by what the factors rebuild, and gradients through functions of the factors
that do not depend on that choice.
"""

import torch

from .crossing import DOUBLE_OF


def in_double(rebuild):
    """Keeps the rounding of the comparison itself out of it."""

    def rounded_once(*factors):
        wide = [factor.to(DOUBLE_OF.get(factor.dtype, factor.dtype)) for factor in factors]
        return [result.to(factors[-1].dtype) for result in rebuild(*wide)]

    return rounded_once


def rebuild_svd(u, s, vh):
    count = s.shape[-1]
    return s, u[..., :count] * s.unsqueeze(-2) @ vh[..., :count, :], u.mH @ u, vh @ vh.mH


def rebuild_eigh(values, vectors):
    return values, vectors * values.unsqueeze(-2) @ vectors.mH, vectors.mH @ vectors


def rebuild_eig(values, vectors):
    matrix = torch.linalg.solve(vectors, vectors * values.unsqueeze(-2), left=False)
    return values, matrix, torch.linalg.vector_norm(vectors, dim=-2)


RECONSTRUCTIONS = {
    "linalg.svd": in_double(rebuild_svd),
    "svd": in_double(lambda u, s, v: rebuild_svd(u, s, v.mH)),
    "linalg.eigh": in_double(rebuild_eigh),
    "linalg.eig": in_double(rebuild_eig),
}


def squared_magnitudes(vectors):
    return (vectors * vectors.conj()).real


def svd_invariants(u, s, vh):
    u, vh = u[..., : s.shape[-1]], vh[..., : s.shape[-1], :]
    return s, squared_magnitudes(u), squared_magnitudes(vh), u @ vh


def eigen_invariants(values, vectors):
    return values, squared_magnitudes(vectors), vectors[..., :2] @ vectors[..., :2].mH


INVARIANTS = {
    "linalg.svd": svd_invariants,
    "svd": lambda u, s, v: svd_invariants(u, s, v.mH),
    "linalg.eigh": eigen_invariants,
    "linalg.eig": eigen_invariants,
}

# Operators that read one triangle of an argument, to whose other triangle PyTorch still gives a
# gradient: the position of that argument, which `upper` follows.
TRIANGLE_AT = {"cholesky_inverse": 0, "cholesky_solve": 1}


def well_posed(name, function):
    """The operator `name`, restated so that its gradient is defined."""

    def with_invariants(*args, **kwargs):
        return INVARIANTS[name](*function(*args, **kwargs))

    def of_triangle(*args, **kwargs):
        at = TRIANGLE_AT[name]
        upper = args[at + 1] if len(args) > at + 1 else kwargs.get("upper", False)
        triangle = args[at].triu() if upper else args[at].tril()
        return function(*args[:at], triangle, *args[at + 1 :], **kwargs)

    return (
        with_invariants if name in INVARIANTS else of_triangle if name in TRIANGLE_AT else function
    )


def well_posed_binder(name, bind):
    return lambda library: well_posed(name, bind(library))
