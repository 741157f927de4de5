"""Graph convolutions that mix channels: the functions behind the layers."""

import math
from typing import Any, TypeAlias

import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float, Inexact, Shaped

from gsp_jax.linalg.recurrence import chebyshev, clenshaw, forward
from gsp_jax.operators import (
    Fault,
    Matrix,
    Operator,
    SparseMatrix,
    as_operator,
    as_signal,
    checked,
    faults,
)
from gsp_jax.operators.numerics import as_array, filter_dtype, like_signal
from gsp_jax.spectral.laplacians import build_gcn_adjacency

Features: TypeAlias = Shaped[ArrayLike, "n ... in_features"] | SparseMatrix


def cheb_conv(
    L_scaled: Matrix, weights: Float[ArrayLike, "terms in_features out_features"], x: Features
) -> Inexact[Array, "n ... out_features"]:
    """Return the sum over k = 0..K of T_k(L_scaled) x W_k.

    The recurrence runs on the inputs or on the outputs, whichever has fewer channels.

    Args:
        L_scaled: any square matrix; see `rescale`.
        weights: one matrix W_k for each degree.
        x: node features, dense or a `SparseMatrix`.

    Examples:
        >>> L = gsp.rescale(gsp.laplacian(gsp.from_edges([0, 1], [1, 2])))
        >>> gsp.cheb_conv(L, jnp.ones((3, 8, 2)), jnp.ones((3, 8))).shape
        (3, 2)

    References:
        Defferrard, Bresson and Vandergheynst, Convolutional neural networks on graphs with fast
        localized spectral filtering, NIPS 2016.
    """
    M, weights = as_operator(L_scaled, "L_scaled"), as_array(weights, "weights")
    if weights.ndim != 3 or len(weights) == 0:
        raise ValueError(f"weights must be (order + 1, in, out), but has shape {weights.shape}.")
    return _cheb_conv(M, weights, as_features(x, M.num_nodes, weights.shape[1]))


def gcn_conv(
    A: Matrix, weights: Float[ArrayLike, "in_features out_features"], x: Features
) -> Inexact[Array, "n ... out_features"]:
    """Return gcn_adjacency(A.T) x W, which moves features from senders to receivers.

    Examples:
        >>> A = gsp.from_edges([0, 1], [1, 2], directed=True)
        >>> y = gsp.gcn_conv(A, jnp.ones((1, 1)), jnp.array([[1], [0], [0]]))
        >>> [round(value, 4) for value in y[:, 0].tolist()]
        [1.0, 0.7071, 0.0]
    """
    M, weights = as_operator(A, "A"), as_array(weights, "weights")
    if weights.ndim != 2:
        raise ValueError(f"weights must be (in, out), but has shape {weights.shape}.")
    return _gcn_conv(M, weights, as_features(x, M.num_nodes, len(weights)))


def as_features(x: Any, num_nodes: int, in_features: int) -> Any:
    """Check dense or sparse node features."""
    x = x if isinstance(x, SparseMatrix) else as_signal(x, num_nodes, "x")
    if x.ndim < 2 or (x.shape[0], x.shape[-1]) != (num_nodes, in_features):
        raise ValueError(
            f"x has shape {x.shape} but needs ({num_nodes}, ..., {in_features}): nodes first, "
            "features last. For one feature, pass x[:, None]."
        )
    return x


def _prepare(M: Operator, weights: Array, x: Any) -> tuple[Operator, Array, Any, bool]:
    """Promote the operands, and say whether to multiply by the weights before propagating."""
    dtype = filter_dtype(M.dtype, x.dtype, weights.dtype)
    project_first = isinstance(x, SparseMatrix) or weights.shape[-1] < weights.shape[-2]
    return M.astype(dtype), weights.astype(dtype), x.astype(dtype), project_first


def _widen(M: Operator, x: Array, others: int) -> Array:
    """Pad the channels to the width at which the operator's product runs best."""
    channels = x.shape[-1]
    extra = max(M.column_block(channels) - channels, 0) if others == 1 else 0
    return jnp.pad(x, [(0, 0)] * (x.ndim - 1) + [(0, extra)])


@checked
def _cheb_conv(M: Operator, weights: Array, features: Any) -> tuple[Array, list[Fault]]:
    M, weights, x, project_first = _prepare(M, weights, features)
    terms, inputs, outputs = weights.shape
    basis, others = chebyshev(terms - 1), math.prod(x.shape[1:-1])
    if project_first:
        weights = _widen(M, weights, others)
        if isinstance(x, SparseMatrix):
            z = jnp.moveaxis(x @ jnp.moveaxis(weights, 0, 1), 1, 0)
        else:
            z = jnp.einsum("n...i,kio->kn...o", x, weights)
        y = M.outward(clenshaw(M, basis, M.inward, z)[..., :outputs])
    elif 2 * inputs <= outputs:
        # The narrow terms are cheaper to stack than the wide partial sums are to add up.
        start = M.inward(_widen(M, x, others))
        _, stack = forward(M, basis, start, lambda _, term, __: (None, term[..., :inputs]), None, None)
        stack = M.outward(jnp.moveaxis(stack, 0, -2)).reshape(*x.shape[:-1], terms * inputs)
        y = stack @ weights.reshape(terms * inputs, outputs)
    else:

        def visit(total: Array, term: Array, W: Array) -> tuple[Array, None]:
            return total + term[..., :inputs] @ W, None

        zeros = jnp.zeros((*x.shape[:-1], outputs), x.dtype)
        y = M.outward(forward(M, basis, M.inward(_widen(M, x, others)), visit, zeros, weights)[0])
    return like_signal(y, features), [faults.nonfinite(M)]


@checked
def _gcn_conv(A: Operator, weights: Array, features: Any) -> tuple[Array, list[Fault]]:
    M, found = build_gcn_adjacency(A.T)
    M, weights, x, project_first = _prepare(M, weights, features)

    def propagate(z: Array) -> Array:
        wide = _widen(M, z, math.prod(z.shape[1:-1]))
        return M.outward(M.apply(M.inward(wide)))[..., : z.shape[-1]]

    return like_signal(propagate(x @ weights) if project_first else propagate(x) @ weights, features), found
