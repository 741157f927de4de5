"""Laplacian positional encodings."""

from typing import Any, Literal

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Bool, Float

from gsp_jax.linalg.bounds import usable
from gsp_jax.linalg.components import component_roots
from gsp_jax.linalg.partial import lowest_eigenpairs
from gsp_jax.linalg.probes import positions, real_nodes
from gsp_jax.linalg.subspace import NullSpace, Space
from gsp_jax.operators import Fault, Matrix, Operator, SparseMatrix, as_operator, checked, faults
from gsp_jax.operators.arguments import as_count, as_tolerance
from gsp_jax.operators.numerics import concrete, inverse_sqrt, take
from gsp_jax.spectral.fourier import (
    MAX_DENSE_NODES,
    Method,
    as_node_mask,
    dense_basis,
    require_dense_size,
    use_iteration,
)
from gsp_jax.spectral.laplacians import build_laplacian

Kind = Literal["normalized", "combinatorial"]


def laplacian_encoding(
    A: Matrix,
    k: int,
    kind: Kind = "normalized",
    *,
    key: Array | None = None,
    node_mask: Bool[ArrayLike, " n"] | None = None,
    graph_size: int | None = None,
    method: Method = "auto",
    tol: float | None = None,
    max_nodes: int = MAX_DENSE_NODES,
) -> Float[Array, "n k"]:
    """Return the k lowest Laplacian eigenvectors after the null vectors, as features of the nodes.

    One null vector is dropped for each connected component, isolated nodes included. Columns that a
    small graph cannot fill are zero, as are the rows of padding. Each graph of a disjoint union gets
    its own encoding, from a dense decomposition. Signs and derivatives are those of `fourier_basis`.

    Args:
        A: the adjacency matrix of an undirected graph.
        k: the number of columns.
        kind: which Laplacian.
        key: flips the sign of each graph's columns at random, as is usual in training.
        node_mask: False for the padding of a dense matrix.
        graph_size: at least the number of nodes of a union's largest graph. Needed only under `jit`.
        method: as in `fourier_basis`.
        tol: as in `fourier_basis`.
        max_nodes: as in `fourier_basis`; in a union, the limit for each graph.

    Examples:
        >>> encoding = gsp.laplacian_encoding(gsp.from_edges([0, 1], [1, 2]), 4)
        >>> [round(value, 4) for value in encoding[0].tolist()]
        [0.7071, 0.5, 0.0, 0.0]

    References:
        Dwivedi et al., Benchmarking graph neural networks, JMLR 2023.
    """
    M, k = as_operator(A, "A"), as_count(k, "k", 1)
    if kind not in ("normalized", "combinatorial"):
        raise ValueError(f'kind must be "normalized" or "combinatorial", not {kind!r}.')
    tol = None if tol is None else as_tolerance(tol)
    mask = as_node_mask(node_mask, M)
    if not M.graph_shape:
        iterative = use_iteration(M, k, method, max_nodes, "laplacian_encoding")
        return _encoding(M, mask, key, k=k, kind=kind, size=None, iterative=iterative, tol=tol)
    if method not in ("auto", "dense"):
        raise ValueError(f"A union is decomposed densely, not by method={method!r}. Use pad_batch and vmap.")
    size = _largest_graph(M) if graph_size is None else as_count(graph_size, "graph_size", 1)
    require_dense_size(size, max_nodes, "laplacian_encoding", "encode a large graph by itself")
    return _encoding(M, mask, key, k=k, kind=kind, size=size, iterative=False, tol=tol)


def _largest_graph(union: Any) -> int:
    """Round up, so that batches share compiled code."""
    index = concrete(union.layout.graph_index)
    if index is None:
        raise ValueError("A trace hides the sizes of the union's graphs: pass the largest as graph_size=.")
    return 8 * -(-int(np.bincount(index, minlength=1)[: union.graph_shape[0]].max(initial=1)) // 8)


@checked
def _encoding(
    A: Operator,
    mask: Array | None,
    key: Array | None,
    *,
    k: int,
    kind: Kind,
    size: int | None,
    iterative: bool,
    tol: float | None,
) -> tuple[Array, list[Fault]]:
    if A.num_nodes == 0:
        return jnp.zeros((0, k), A.dtype), []
    real = real_nodes(A, mask)
    if mask is not None:
        keep = real.astype(A.dtype)
        A = A.scale_nodes(keep, keep)
    L, found = build_laplacian(A, kind=kind)
    found.insert(0, faults.asymmetric(A.asymmetric(), "laplacian_encoding"))
    roots = component_roots(A)
    is_root = real & (roots == jnp.arange(A.num_nodes))
    masses = A.row_sums() if kind == "normalized" else jnp.ones(A.num_nodes, A.dtype)
    masses = jnp.where(masses > 0, masses, 1)
    entries = (
        real * jnp.sqrt(masses) * take(inverse_sqrt(jnp.zeros_like(masses).at[roots].add(masses)), roots)
    )

    if iterative:
        space = Space(real, NullSpace(roots, entries, is_root.sum(dtype=jnp.int32)))
        _, vectors, diverged = lowest_eigenpairs(L, space, k, tol, found)
        found.append(diverged)
    elif size is None:
        rank = (real & ~is_root).sum()
        vectors = _after_null_vectors(
            L.todense(), L.outward(real), L.outward(roots), L.outward(entries), rank, k=k
        )
    else:
        assert isinstance(L, SparseMatrix)
        counts = A.graph_sum(real.astype(jnp.int32))
        message = f"graph_size is {size}, but a graph of the union has {{:.0f}} nodes."
        found.append(Fault(counts > size, message, counts.max()))
        ranks = A.graph_sum((real & ~is_root).astype(jnp.int32))
        vectors = _graph_by_graph(L, real, roots, entries, ranks, k, size)
    if key is not None:
        flips = A.spread(jax.random.rademacher(key, (*A.graph_shape, k), vectors.dtype))
        vectors *= A.outward(flips) if A.graph_shape else flips
    return vectors, found


def _after_null_vectors(L: Array, real: Array, roots: Array, entries: Array, rank: Array, *, k: int) -> Array:
    """Lift the null vectors and the padding above the spectrum, and return the lowest of the rest.

    Dropping columns by position would fail: a weak link gives an eigenvalue that rounds to zero.
    """
    top = jax.lax.stop_gradient(abs(L).sum(1).max())
    null = jnp.where(roots[:, None] == roots, entries[:, None] * entries, 0) + jnp.diag(~real)
    vectors = dense_basis(L + 1.25 * usable(top) * null, None, min(k, len(L))).eigenvectors
    vectors = jnp.pad(vectors, [(0, 0), (0, k - vectors.shape[1])])
    return jnp.where(real[:, None] & (jnp.arange(k) < rank), vectors, 0)


def _graph_by_graph(
    L: SparseMatrix, real: Array, roots: Array, entries: Array, ranks: Array, k: int, size: int
) -> Array:
    """Copy each graph of a union into an array of its own, and decompose those in turn."""
    assert L.layout.graph_index is not None
    graph, place = L.layout.graph_index, jnp.where(real, positions(L, real), size)
    blocks = jnp.zeros((len(ranks), size, size), L.dtype)
    for values, rows, columns in zip(L.entries, L.layout.rows(), L.layout.columns(), strict=True):
        blocks = blocks.at[graph[rows], place[rows], place[columns]].add(values, mode="drop")
    nodes = [
        jnp.zeros((len(ranks), size), v.dtype).at[graph, place].set(v, mode="drop")
        for v in (real, roots, entries)
    ]
    encodings = jax.lax.map(lambda one: _after_null_vectors(*one, k=k), (blocks, *nodes, ranks))
    return L.outward(encodings.at[graph, place].get(mode="fill", fill_value=0))
