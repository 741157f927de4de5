"""Many graphs of different sizes at once: as a stack for `vmap`, or as one disjoint union."""

from collections.abc import Iterable
from typing import Any

import jax
import numpy as np
import scipy.sparse
from jaxtyping import Array, ArrayLike, Bool, Int32, Shaped

from gsp_jax.graphs.convert import graphs_of, lay_out, square_csr, with_graphs
from gsp_jax.operators import SparseMatrix
from gsp_jax.operators.arguments import as_count
from gsp_jax.operators.blocks import Blocks, Sizes
from gsp_jax.operators.numerics import as_array, is_traced
from gsp_jax.operators.packing import require_size, to_device


def disjoint_union(
    graphs: Iterable[Any], *, directed: bool | None = None
) -> tuple[SparseMatrix, Int32[Array, " n"]]:
    """Join graphs into one block-diagonal matrix, the fastest way to filter them all. Not traceable.

    The matrix knows its graphs, so each is bounded and rescaled by itself, and `spectral_bound`,
    `max_eigenvalue` and `smoothness` give one value for each. Join signals with `np.concatenate`.

    Args:
        graphs: anything that `as_sparse` takes.
        directed: as in `as_sparse`. One directed graph makes the union directed.

    Returns:
        The adjacency matrix, and each node's graph.

    Examples:
        >>> A, graph_index = gsp.disjoint_union([np.ones((2, 2)), np.ones((3, 3))])
        >>> graph_index.tolist()
        [0, 0, 1, 1, 1]
    """
    matrix, counts, directed = block_diagonal(graphs, directed)
    graph_index = np.repeat(np.arange(len(counts), dtype=np.int32), counts)
    A = to_device(lay_out(matrix, directed=directed))
    return with_graphs(A, graph_index, len(counts)), to_device(graph_index)


def pad_batch(
    graphs: Iterable[Any],
    *,
    num_nodes: int | None = None,
    dense: bool | None = None,
    directed: bool | None = None,
) -> tuple[Any, Bool[Array, "graphs n"]]:
    """Pad graphs with isolated nodes to one size and stack them for `vmap`. Not traceable.

    Args:
        graphs: anything that `as_sparse` takes.
        num_nodes: the padded size; by default the largest graph's.
        dense: whether to return an array instead of a `SparseMatrix`; by default, if all the graphs
            are arrays. A sparse stack knows its padding. With a dense one, pass `node_mask=` to the
            functions that take it.
        directed: as in `as_sparse`.

    Returns:
        The stack, of shape `(graphs, n, n)`, and a mask of the real nodes.

    Examples:
        >>> A, node_mask = gsp.pad_batch([np.ones((2, 2)), np.ones((3, 3))])
        >>> jax.vmap(gsp.laplacian)(A).shape, node_mask[0].tolist()
        ((2, 3, 3), [True, True, False])
    """
    graphs = as_list(graphs)
    matrix, counts, directed = block_diagonal(graphs, directed)
    n = _padded_size(counts, num_nodes)
    require_size(len(counts) * n, "nodes")
    node_mask = np.arange(n) < counts[:, None]
    if all(isinstance(graph, np.ndarray | jax.Array | list) for graph in graphs) if dense is None else dense:
        graph, node = np.nonzero(node_mask)
        stack, entries = np.zeros((len(counts), n, n), matrix.dtype), matrix.tocoo()
        stack[graph[entries.row], node[entries.row], node[entries.col]] = entries.data
        return to_device((stack, node_mask))
    blocks = Blocks(lay_out(matrix, directed=directed, renumber=False), counts)
    sizes = Sizes(*(int(count.max()) for count in blocks.counts))._replace(nodes=n)
    return to_device((blocks.regroup(np.arange(len(counts))[:, None], sizes).matrix, node_mask))


def pad_signals(
    signals: Iterable[ArrayLike], *, num_nodes: int | None = None
) -> Shaped[Array, "graphs n ..."]:
    """Pad one signal for each graph with zeros and stack them, to go with `pad_batch`. Not traceable.

    Examples:
        >>> gsp.pad_signals([[1, 2], [3, 4, 5]]).tolist()
        [[1, 2, 0], [3, 4, 5]]
    """
    joined, counts = join_rows(signals, "signals")
    node_mask = np.arange(_padded_size(counts, num_nodes)) < counts[:, None]
    stack = np.zeros(node_mask.shape + joined.shape[1:], joined.dtype)
    stack[node_mask] = joined
    return to_device(stack)


def split_signals(f: Shaped[ArrayLike, "..."], graphs: Any, *, axis: int = 0) -> list[np.ndarray]:
    """Return each graph's part of a batched signal, without the padding. Not traceable.

    Args:
        f: a union's signal `(n, ...)`, or a stack's `(graphs, n, ...)`.
        graphs: the union or its `graph_index`; or the stack's `node_mask`.
        axis: the node axis within one graph's signal: 1 after filtering with a bank.

    Examples:
        >>> [part.tolist() for part in gsp.split_signals([1, 2, 3], np.array([0, 0, 1]))]
        [[1, 2], [3]]
    """
    if is_traced((f, graphs)):
        raise ValueError("split_signals returns ragged arrays: call it outside jit, vmap and grad.")
    f = np.asarray(f)
    index, count = graphs_of(graphs) if isinstance(graphs, SparseMatrix) else (np.asarray(graphs), None)
    if index is not None and index.dtype == bool and index.ndim == 2:
        if f.shape[:1] + f.shape[axis + 1 : axis + 2] != index.shape:
            raise ValueError(f"f has shape {f.shape}, which does not go with node_mask's {index.shape}.")
        return [part.compress(real, axis) for part, real in zip(f, index, strict=True)]
    if index is None or index.ndim != 1 or index.dtype.kind not in "iu" or (index.astype(int) < -1).any():
        raise ValueError("graphs must be a disjoint union, its graph_index, or a stack's node_mask.")
    if f.shape[axis : axis + 1] != index.shape:
        raise ValueError(
            f"f has shape {f.shape}, but axis {axis} should have the union's {len(index)} nodes."
        )
    sizes = np.bincount(index.astype(int) + 1, minlength=1 + (count or 0))
    parts = np.split(f.take(np.argsort(index, kind="stable"), axis), np.cumsum(sizes), axis)
    return parts[1:-1][:count]


def block_diagonal(
    graphs: Iterable[Any], directed: bool | None
) -> tuple[scipy.sparse.csr_array, np.ndarray, bool | None]:
    """Return the graphs as one matrix, their sizes, and `directed`, set if a `SparseMatrix` is."""
    graphs, parts = as_list(graphs), []
    for number, graph in enumerate(graphs):
        try:
            parts.append(square_csr(graph))
        except (TypeError, ValueError) as error:
            raise type(error)(f"Graph {number}: {error}") from None
    if directed is None and any(isinstance(graph, SparseMatrix) and graph.directed for graph in graphs):
        directed = True
    counts, entries = np.array([(part.shape[0], part.nnz) for part in parts]).T
    require_size(n := int(counts.sum()), "nodes")
    indptr = np.r_[0, np.cumsum(np.concatenate([np.diff(part.indptr) for part in parts]))]
    indices = np.concatenate([part.indices for part in parts]) + np.repeat(
        np.cumsum(counts) - counts, entries
    )
    data = np.concatenate([part.data for part in parts])
    return scipy.sparse.csr_array((data, indices, indptr), (n, n)), counts, directed


def join_rows(arrays: Iterable[Any], name: str) -> tuple[np.ndarray, np.ndarray]:
    """Return one array for each graph joined along the first axis, and each one's length."""
    arrays = list(arrays)
    if is_traced(arrays):
        raise ValueError(f"{name} is traced, but batches are made outside jit, vmap and grad.")
    parts = [np.asarray(array) for array in arrays]
    if not parts or any(part.ndim == 0 for part in parts):
        raise ValueError(f"{name} must be a list with one array for each graph.")
    for number, part in enumerate(parts):
        if part.shape[1:] != parts[0].shape[1:]:
            raise ValueError(
                f"{name} has shape {part.shape} for graph {number} but {parts[0].shape} for graph 0: "
                "only the first axis may differ."
            )
    return as_data(np.concatenate(parts), name), np.array([len(part) for part in parts])


def as_data(array: np.ndarray, name: str) -> np.ndarray:
    """Cast numbers to the dtype that JAX gives them, if that keeps integers whole."""
    as_array(array, name)
    cast = array.astype(jax.dtypes.canonicalize_dtype(array.dtype))
    if array.dtype.kind in "iu" and (cast != array).any():
        raise ValueError(f"{name} has integers beyond {cast.dtype}. Pass floats, or set jax_enable_x64.")
    return cast


def as_list(graphs: Iterable[Any]) -> list[Any]:
    """Check that there are several graphs, or at least a list of one."""
    if getattr(graphs, "ndim", None) == 2 or not isinstance(graphs, Iterable) or hasattr(graphs, "adj"):
        raise TypeError("graphs must be a list of graphs, not one graph: pass [A].")
    if not (graphs := list(graphs)):
        raise ValueError("graphs is empty: pass at least one graph.")
    return graphs


def _padded_size(counts: np.ndarray, num_nodes: int | None) -> int:
    if num_nodes is not None and as_count(num_nodes, "num_nodes") < counts.max():
        raise ValueError(f"num_nodes is {num_nodes}, but graph {counts.argmax()} has {counts.max()} nodes.")
    return int(counts.max() if num_nodes is None else num_nodes)
