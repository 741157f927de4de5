"""The gradient of a signal along the edges, and its adjoint."""

from typing import Any, Literal

import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Inexact, Shaped

from gsp_jax.graphs.convert import as_sparse
from gsp_jax.operators import Fault, Matrix, SparseMatrix, as_operator, as_signal, checked
from gsp_jax.operators.numerics import (
    as_array,
    concrete,
    float_dtype,
    inverse_sqrt,
    is_traced,
    like_signal,
    per_node,
    take,
)
from gsp_jax.spectral.laplacians import weight_faults

GradientKind = Literal["combinatorial", "normalized"]


def edge_gradient(
    A: Matrix, f: Shaped[ArrayLike, "n *signals"], kind: GradientKind = "combinatorial"
) -> Inexact[Array, "edges *signals"]:
    """Return sqrt(w_ij) (f_j - f_i) for each edge (i, j) of `A.edges`. Its squares sum to f^H L f.

    An arc of a directed graph counts with half its weight, so there L is that of `symmetrize(A)`.

    The square root has no derivative at zero, so the gradient in a zero weight is NaN or infinite.
    For the sum of squares use `smoothness`, which has one there.

    Args:
        A: the adjacency matrix. A dense one has the edges of `as_sparse(A)`, which `jit` and `vmap`
            hide: under those, pass a `SparseMatrix`.
        f: signals, nodes first.
        kind: `"normalized"` first divides f by the square roots of the degrees.

    Examples:
        >>> gsp.edge_gradient(gsp.from_edges([0, 1], [1, 2], [1, 4]), jnp.array([0, 1, 3])).tolist()
        [1.0, 4.0]
    """
    M = _with_edges(A, kind)
    return _edge_gradient(M, as_signal(f, M.num_nodes), kind=kind)


def divergence(
    A: Matrix, flow: Shaped[ArrayLike, "edges *signals"], kind: GradientKind = "combinatorial"
) -> Inexact[Array, "n *signals"]:
    """Return what flows into each node less what flows out, each edge counting sqrt(w_ij) times.

    It is the adjoint of `edge_gradient`, so the divergence of the gradient is L f, and not -L f.
    Like it, it has no derivative in a weight that is zero.

    Examples:
        >>> gsp.divergence(gsp.from_edges([0, 1], [1, 2]), jnp.array([1, 3])).tolist()
        [-1.0, -2.0, 3.0]
    """
    return _divergence(_with_edges(A, kind), as_array(flow, "flow"), kind=kind)


def differences(ends: Array, x: Array) -> Array:
    """Return x_j - x_i for each column (i, j) of `ends`."""
    return take(x, ends[1]) - take(x, ends[0])


def net_inflow(ends: Array, flow: Array, num_nodes: int) -> Array:
    """Return the transpose of `differences` applied to one value per edge."""
    total = jnp.zeros((num_nodes, *flow.shape[1:]), flow.dtype)
    return total.at[ends[1]].add(flow).at[ends[0]].add(-flow)


def _with_edges(A: Any, kind: str) -> SparseMatrix:
    if kind not in ("combinatorial", "normalized"):
        raise ValueError(f'kind must be "combinatorial" or "normalized", not {kind!r}.')
    M = as_operator(A, "A")
    if isinstance(M, SparseMatrix):
        return M
    array = M.todense()
    if (values := concrete(array)) is None:
        raise ValueError(
            "A is dense and traced, so its number of edges is unknown. Call as_sparse(A) outside jit "
            "and vmap, and change its weights with with_weights."
        )
    pattern = as_sparse(values)
    if not is_traced(array):
        return pattern
    array = array if pattern.directed else (array + array.T) / 2
    return pattern.with_weights(array[tuple(pattern.edges)])


def _factors(A: SparseMatrix, signal: Array, kind: str) -> tuple[Array, Array, Array, list[Fault]]:
    """Return the edges, the factor of each edge and of each node, and the faults."""
    found = weight_faults(A, signed=False)
    A = A.astype(jnp.finfo(float_dtype(A.dtype, signal.dtype)).dtype)
    ends = A.edges
    link = ends[0] != ends[1]
    roots = jnp.where(link, jnp.sqrt(jnp.where(link, A.weights / (2 if A.directed else 1), 1)), 0)
    if kind == "combinatorial":
        return ends, roots, jnp.ones((), A.dtype), found
    return ends, roots, inverse_sqrt(A.outward(A.row_sums() + A.T.row_sums()) / 2), found


@checked
def _edge_gradient(A: SparseMatrix, f: Array, *, kind: str) -> tuple[Array, list[Fault]]:
    ends, roots, scale, found = _factors(A, f, kind)
    return like_signal(per_node(roots, f) * differences(ends, per_node(scale, f) * f), f), found


@checked
def _divergence(A: SparseMatrix, flow: Array, *, kind: str) -> tuple[Array, list[Fault]]:
    ends, roots, scale, found = _factors(A, flow, kind)
    if flow.shape[:1] != roots.shape:
        raise ValueError(
            f"flow has shape {flow.shape} but the graph has {len(roots)} edges. Flows are (edges, ...), "
            "in the order of A.edges."
        )
    total = net_inflow(ends, per_node(roots, flow) * flow, A.num_nodes)
    return like_signal(per_node(scale, flow) * total, flow), found
