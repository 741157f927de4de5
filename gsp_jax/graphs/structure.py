"""Components, subgraphs and thinning. A dense matrix stays dense; any other graph becomes sparse."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import scipy.sparse
from jaxtyping import ArrayLike, Bool, Int
from scipy.sparse import csgraph

from gsp_jax.graphs import foreign
from gsp_jax.graphs.convert import as_sparse, graphs_of, square_csr, with_graphs
from gsp_jax.operators import Matrix, SparseMatrix, as_operator
from gsp_jax.operators.arguments import as_count
from gsp_jax.operators.numerics import is_traced
from gsp_jax.operators.packing import to_device


def connected_components(A: Any, *, strong: bool = False) -> Int[np.ndarray, " n"]:
    """Return each node's component, numbered from 0 by falling size. A zero weight links nothing.

    Args:
        A: an adjacency matrix.
        strong: in a directed graph, require a path each way instead of ignoring directions.

    Examples:
        >>> gsp.connected_components(gsp.from_edges([1], [2])).tolist()
        [1, 0, 0]
    """
    labels = csgraph.connected_components(square_csr(A) != 0, connection="strong" if strong else "weak")[1]
    _, first, sizes = np.unique(labels, return_index=True, return_counts=True)
    return np.argsort(np.lexsort((first, -sizes)))[labels]


def subgraph(A: Any, nodes: Int[ArrayLike, " m"] | Bool[ArrayLike, " n"]) -> Matrix:
    """Return the rows and columns of `nodes`, so that the signal to go with it is `f[nodes]`.

    Args:
        A: a square matrix.
        nodes: distinct indices in any order, or a mask.

    Examples:
        >>> A = gsp.from_edges([1], [2])
        >>> gsp.subgraph(A, gsp.connected_components(A) == 0).todense().tolist()
        [[0.0, 1.0], [1.0, 0.0]]
    """
    matrix = square_csr(source := foreign.read(A))
    nodes = as_nodes(nodes, matrix.shape[0], "nodes")
    if (counts := np.bincount(nodes, minlength=1)).max() > 1:
        raise ValueError(f"nodes lists {counts.argmax()} more than once. Pass np.unique(nodes).")
    return _like(source, matrix[nodes][:, nodes], nodes)


def remove_self_loops(A: Any) -> Matrix:
    """Return A with a zero diagonal. Under a trace, a sparse matrix's loops stay in `.edges`.

    Examples:
        >>> gsp.remove_self_loops(np.ones((2, 2))).tolist()
        [[0.0, 1.0], [1.0, 0.0]]
    """
    source = foreign.read(A)
    if is_traced(source):
        M = as_operator(as_sparse(source) if isinstance(source, foreign.Arcs) else source, "A")
        if isinstance(M, SparseMatrix):
            return M.with_weights(M.weights * (M.edges[0] != M.edges[1]))
        return M.todense() * ~jnp.eye(M.num_nodes, dtype=bool)
    return _like(source, _without_loops(square_csr(source)))


def keep_strongest(A: Any, k: int, *, mutual: bool = False) -> Matrix:
    """Keep each node's k edges of largest magnitude, with their signs, and drop the loops.

    This turns a correlation matrix into a graph. Among equal edges the lowest indices win. In a
    directed graph each node keeps k of its outgoing arcs.

    Args:
        A: a square matrix.
        k: the number of edges that each node chooses.
        mutual: keep an edge only if both of its ends chose it, instead of if either did.

    Examples:
        >>> C = np.array([[9, 1, -4], [1, 9, 2], [-4, 2, 9]])
        >>> gsp.keep_strongest(C, 1).tolist()
        [[0.0, 0.0, -4.0], [0.0, 0.0, 2.0], [-4.0, 2.0, 0.0]]
    """
    matrix, k = _without_loops(square_csr(source := foreign.read(A))), as_count(k, "k", 1)
    matrix.eliminate_zeros()
    degrees, keep = np.diff(matrix.indptr), np.ones(matrix.nnz, bool)
    # Rows of one degree form a table, in which a partition finds the cut without sorting.
    for degree in np.unique(degrees[degrees > k]):
        places = matrix.indptr[:-1][degrees == degree, None] + np.arange(degree, dtype=np.int32)
        sizes = abs(matrix.data[places])
        cut = np.partition(sizes, -k)[:, -k, None]
        room = k - (sizes > cut).sum(1, keepdims=True)
        keep[places] = (sizes > cut) | ((sizes == cut) & ((sizes == cut).cumsum(1, np.int32) <= room))
    chosen = scipy.sparse.csr_array((keep, matrix.indices, matrix.indptr), matrix.shape) != 0
    symmetric = not _asymmetric(source if _is_dense(source) else as_sparse(source))
    if mutual or symmetric:
        chosen = chosen.multiply(chosen.T) if mutual else chosen + chosen.T
    kept = matrix.multiply(chosen)
    return _like(source, kept / 2 + kept.T.conj() / 2 if symmetric else kept, symmetric=symmetric)


def as_nodes(nodes: Any, n: int, name: str) -> Int[np.ndarray, " m"]:
    """Return indices, or the True places of a mask, after checking them against the graph's size."""
    if is_traced(nodes):
        raise ValueError(f"{name} sets a shape, so it cannot be traced: call this outside jit and vmap.")
    array = np.asarray(nodes)
    if array.dtype == bool and array.shape == (n,):
        return np.flatnonzero(array)
    if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
        raise ValueError(
            f"{name} must be a list of indices or a mask of {n} booleans, not {array.dtype} of shape "
            f"{array.shape}."
        )
    if (outside := (array < 0) | (array >= n)).any():
        raise ValueError(f"{name} has {array[outside][0]}, but indices run from 0 to {n - 1}.")
    return array.astype(np.int64)


_is_asymmetric = jax.jit(lambda M: M.asymmetric())


def _asymmetric(A: Any) -> bool:
    with jax.ensure_compile_time_eval():
        return (M := as_operator(A, "A")).may_be_directed and bool(_is_asymmetric(M))


def _is_dense(source: Any) -> bool:
    return isinstance(source, jax.Array | np.ndarray | list)


def _without_loops(matrix: scipy.sparse.csr_array) -> scipy.sparse.csr_array:
    links = matrix.indices != np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))
    starts = np.r_[0, np.cumsum(links)][matrix.indptr]
    return scipy.sparse.csr_array((matrix.data[links], matrix.indices[links], starts), matrix.shape)


def _like(source: Any, matrix: Any, nodes: Any = slice(None), *, symmetric: bool = False) -> Matrix:
    """Return a part of `source` in its form, still directed if it was and still knowing its graphs."""
    if _is_dense(source):
        return to_device(matrix.toarray())
    directed = isinstance(source, SparseMatrix) and source.directed and not symmetric
    index, count = graphs_of(source)
    part = as_sparse(matrix, directed=directed or None)
    return with_graphs(part, None if index is None else index[nodes], count)
