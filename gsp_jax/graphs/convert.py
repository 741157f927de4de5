"""From other libraries' matrices and graphs to `SparseMatrix`."""

import dataclasses
from typing import Any

import jax.numpy as jnp
import numpy as np
import scipy.sparse

from gsp_jax.graphs import foreign
from gsp_jax.graphs.symmetry import symmetrize
from gsp_jax.operators import SparseMatrix
from gsp_jax.operators.base import ROUNDING_ULPS
from gsp_jax.operators.numerics import as_array, epsilon, float_dtype, is_traced
from gsp_jax.operators.packing import Mirrored, mirror, pack, require_size, to_device


def as_sparse(
    obj: Any, *, directed: bool | None = None, weight: Any = "auto", padded: bool | None = None
) -> SparseMatrix:
    """Convert another library's matrix or graph to a `SparseMatrix`.

    Repeated entries and parallel edges add, and explicit zeros stay in the pattern. A matrix may be
    rectangular, as sparse node features are. NetworkX nodes are in the order of `list(G)`. A PyG or
    jraph batch becomes a disjoint union that knows its graphs.

    Only a jraph `GraphsTuple` can be converted under a trace. Symmetry cannot be seen there, so by
    default the result is directed; whatever needs symmetry accepts it if its values are symmetric.

    Args:
        obj: a NumPy, JAX, SciPy, PyTorch, BCOO or BCSR matrix, whose (i, j) is the weight of i -> j,
            or a NetworkX, PyGSP, PyG or jraph graph.
        directed: whether (i, j) and (j, i) get separate weights. By default they do unless the
            matrix is symmetric up to rounding. False refuses a matrix that is not.
        weight: the name of the edge attribute, None for ones, or for PyG and jraph an array. The
            default is `edge_weight` or `weight`, or else `edge_attr` or jraph's `edges` if that
            holds one float per edge.
        padded: whether a jraph batch ends in the padding of `pad_with_graphs`, whose nodes stay as
            isolated rows. By default padding that could be a real graph counts as one, which
            changes no other graph's result.

    Examples:
        >>> gsp.as_sparse(np.array([[0, 2], [2, 0]]))
        SparseMatrix(shape=(2, 2), dtype=float32, directed=False)
    """
    source = foreign.read(obj, weight, padded)
    if isinstance(source, SparseMatrix) and directed in (None, source.directed):
        return source
    if not is_traced(source):
        A = to_device(lay_out(_canonical(source), directed=directed))
    elif isinstance(source, foreign.Arcs):
        A = _from_traced_arcs(source, directed)
    else:
        raise ValueError(
            "as_sparse needs concrete values to find the pattern. Convert outside jit, vmap and "
            "grad, then use .with_weights(w) or from_edges(..., num_nodes=n) inside."
        )
    return with_graphs(A, *graphs_of(source))


def graphs_of(source: Any) -> tuple[Any, int | None]:
    """Return each node's graph in the caller's node order, or None, and the number of graphs."""
    if isinstance(source, foreign.Arcs):
        return source.graph_index, source.num_graphs
    if not isinstance(source, SparseMatrix) or source.layout.graph_index is None:
        return None, None
    index, rank = np.asarray(source.layout.graph_index), source.layout.rank
    return index if rank is None else index[np.asarray(rank)], source.layout.num_graphs


def with_graphs(A: SparseMatrix, graph_index: Any, num_graphs: int | None) -> SparseMatrix:
    """Tell a matrix which graph each node belongs to, given as `graphs_of` returns it."""
    if graph_index is None:
        return A
    index = graph_index.astype(np.int32)
    index = index if A.layout.order is None else index[np.asarray(A.layout.order)]
    layout = dataclasses.replace(A.layout, graph_index=to_device(index), num_graphs=num_graphs)
    return dataclasses.replace(A, layout=layout)


def _from_traced_arcs(arcs: foreign.Arcs, directed: bool | None) -> SparseMatrix:
    from gsp_jax.graphs.edges import from_edges  # Which imports this module.

    A = from_edges(*arcs[:3], num_nodes=arcs.num_nodes, directed=True, edge_mask=arcs.mask)
    if directed is not False:
        return A
    return symmetrize(A).scale_graphs(jnp.where(A.asymmetric(), jnp.nan, 1))  # type: ignore[union-attr]


def to_csr(obj: Any) -> scipy.sparse.csr_array:
    """Return any graph or matrix as finite floats in canonical CSR form, leaving `obj` as it was."""
    source = foreign.read(obj)
    if is_traced(source):
        raise ValueError("This function reads the graph's values: call it outside jit, vmap and grad.")
    return _canonical(source)


def square_csr(obj: Any) -> scipy.sparse.csr_array:
    """Return `to_csr` of an adjacency matrix or another square one."""
    matrix = to_csr(obj)
    if matrix.shape[0] != matrix.shape[1]:
        raise ValueError(
            f"A graph's matrix is square, but this has shape {matrix.shape}. For an edge list, use "
            "from_edges; for points, knn_graph."
        )
    return matrix


def _canonical(obj: Any) -> scipy.sparse.csr_array:
    if isinstance(obj, SparseMatrix):
        return obj.to_scipy()
    if isinstance(obj, foreign.Arcs):
        obj = foreign.to_coo(obj)
    if not scipy.sparse.issparse(obj):
        obj = np.asarray(as_array(obj, "The matrix"))
    if obj.ndim != 2:
        raise ValueError(f"A matrix has two axes, but this has shape {obj.shape}.")
    require_size(max(obj.shape), "nodes")
    dtype = float_dtype(obj.dtype)
    with np.errstate(over="ignore"):
        if scipy.sparse.issparse(obj) and obj.format == "coo":
            # Promote first: converting to CSR adds repeated entries, and small integers would wrap.
            obj = scipy.sparse.coo_array((obj.data.astype(dtype), obj.coords), obj.shape)
        matrix = scipy.sparse.csr_array(obj if scipy.sparse.issparse(obj) else obj.astype(dtype), dtype=dtype)
    matrix.check_format()
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    if not np.isfinite(matrix.data).all():
        i, j, value = describe_entry(matrix, np.argmin(np.isfinite(matrix.data)))
        raise ValueError(f"Entry ({i}, {j}) is {value} in {dtype}: weights must be finite.")
    return matrix


def lay_out(matrix: scipy.sparse.csr_array, *, directed: bool | None, renumber: bool = True) -> SparseMatrix:
    """Turn the result of `to_csr` into a `SparseMatrix` of NumPy arrays."""
    rows, columns = matrix.shape
    if rows != columns:
        if directed is False:
            raise ValueError(f"A matrix of shape {matrix.shape} cannot be undirected.")
        indptr = np.pad(matrix.indptr, (0, columns), "edge")
        square = scipy.sparse.csr_array((matrix.data, matrix.indices + rows, indptr), (rows + columns,) * 2)
        block = range(rows), range(rows, rows + columns)
        return dataclasses.replace(lay_out(square, directed=True, renumber=False), block=block)

    source = mirror(matrix)
    symmetric = None if directed else _hermitian(source, required=directed is False)
    return pack(symmetric or source, directed=symmetric is None, renumber=renumber)


def describe_entry(matrix: scipy.sparse.csr_array, position: Any) -> tuple[int, int, Any]:
    """Return the row, column and value of a stored entry."""
    row = np.searchsorted(matrix.indptr, position, "right") - 1
    return int(row), int(matrix.indices[position]), matrix.data[position]


def differ(a: Any, b: Any) -> Any:
    """Tell, for NumPy or JAX arrays, where two weights differ by more than rounding."""
    return abs(a - b) > ROUNDING_ULPS * epsilon(a.dtype) * abs(a)


def _hermitian(source: Mirrored, *, required: bool) -> Mirrored | None:
    """Return the matrix with rounding errors averaged out, or None if it is directed."""
    matrix = source.matrix
    values, opposite = matrix.data, matrix.data[source.reverse].conj()
    if np.array_equal(values, opposite):
        return source
    if not (unequal := differ(values, opposite)).any():
        mean = (values / 2 + opposite / 2, matrix.indices, matrix.indptr)
        return source._replace(matrix=scipy.sparse.csr_array(mean, matrix.shape))
    if required:
        i, j, value = describe_entry(matrix, position := np.argmax(unequal))
        raise ValueError(
            f"Entry ({i}, {j}) is {value:g} but ({j}, {i}) is {opposite[position].conj():g}. "
            "Pass directed=True, then use symmetrize(A) if you want their mean."
        )
    return None
