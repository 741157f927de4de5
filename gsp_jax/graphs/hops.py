"""The part of an operator that a polynomial filter reads, for minibatches of nodes."""

from typing import Any, NamedTuple

import numpy as np
import scipy.sparse
from jaxtyping import ArrayLike, Bool, Int

from gsp_jax.graphs.convert import as_sparse, square_csr, to_csr
from gsp_jax.graphs.structure import as_nodes
from gsp_jax.operators import SparseMatrix
from gsp_jax.operators.arguments import as_count
from gsp_jax.operators.layout import NO_SLOT, Layout
from gsp_jax.operators.packing import mirror, to_device

_SMALLEST_PADDING = 64
_WIDTH = 4


class Subgraph(NamedTuple):
    """A submatrix, the whole graph's index for each of its rows, and the row of each seed."""

    matrix: SparseMatrix
    nodes: Int[np.ndarray, " m"]
    seeds: Int[np.ndarray, " seeds"]


def k_hop_subgraph(
    M: Any, seeds: Int[ArrayLike, " seeds"] | Bool[ArrayLike, " n"], hops: int, *, pad: bool = False
) -> Subgraph:
    """Cut out the rows and columns of M within `hops` steps of the seeds.

    For a polynomial p of order up to `hops`, `(p(matrix) f[nodes])[seeds]` is p(M) f at the seeds.
    So pass the operator as it is applied, such as `rescale(laplacian(A))`: normalising the part
    afterwards would see the wrong degrees at its rim. Stacked layers need the sum of their orders.

    Args:
        M: a square matrix, whose row i reads the nodes j with a stored (i, j). From SciPy's CSR
            form, as `.to_scipy()` returns it, a call costs only as much as the part it returns.
        seeds: indices, which may repeat, or a mask.
        hops: the polynomial's order.
        pad: round the numbers of nodes and entries up to powers of two, so that minibatches share
            compiled code. Padding rows are empty, and `nodes` repeats its last index for them.

    Examples:
        >>> part = gsp.k_hop_subgraph(gsp.generators.path(9).adjacency, [4], 2)
        >>> part.nodes.tolist(), part.seeds.tolist()
        ([2, 3, 4, 5, 6], [2])
    """
    is_csr = scipy.sparse.issparse(M) and M.format == "csr" and M.shape == (M.shape[0],) * 2
    matrix = M if is_csr else square_csr(M)
    seeds, hops = as_nodes(seeds, matrix.shape[0], "seeds"), as_count(hops, "hops")
    if not len(seeds):
        raise ValueError("seeds is empty: pass at least one node.")
    nodes = frontier = _distinct(seeds)
    while hops and len(frontier):
        reached = _distinct(matrix[frontier].indices)
        frontier = reached[~_find(nodes, reached)[1]]
        nodes, hops = np.sort(np.r_[nodes, frontier]), hops - 1

    # SciPy's own column indexing would take time in proportion to the whole graph.
    rows = matrix[nodes].tocoo()
    columns, inside = _find(nodes, rows.col)
    part = scipy.sparse.coo_array((rows.data[inside], (rows.row[inside], columns[inside])), (len(nodes),) * 2)
    places = _find(nodes, seeds)[0]
    if not pad:
        return Subgraph(as_sparse(part), nodes, places)
    padded = _padded(to_csr(part))
    return Subgraph(padded, np.pad(nodes, (0, padded.num_nodes - len(nodes)), "edge"), places)


def _padded(matrix: scipy.sparse.csr_array) -> SparseMatrix:
    """Lay a matrix out, directed and with no head, in shapes that follow from two rounded sizes."""
    full, reverse, stored = mirror(matrix)
    n, m = (max(1 << (size - 1).bit_length(), _SMALLEST_PADDING) for size in (full.shape[0], full.nnz))
    count = n + m // _WIDTH
    rows, columns = full.tocoo().coords
    links = rows != columns
    degrees = np.bincount(rows[links], minlength=n)
    chunks = -(-degrees // _WIDTH)
    unused = np.cumsum(_WIDTH * chunks - degrees)
    chunk, depth = np.divmod(np.cumsum(links) - 1 + np.r_[0, unused][rows], _WIDTH)
    slots = np.where(links, n + depth * count + chunk, rows).astype(np.int32)
    chunks[-1] += count - chunks.sum()
    tail_rows = np.repeat(np.arange(n, dtype=np.int32), chunks)
    tail = np.tile(tail_rows, (_WIDTH, 1))
    tail[depth[links], chunk[links]] = columns[links]

    def both_ways(entries: Any) -> Any:
        ends = np.stack([slots[entries], slots[reverse[entries]]])
        return np.pad(ends, [(0, 0), (0, m - ends.shape[1])], constant_values=NO_SLOT)

    tables: Any = np.zeros((0, n), np.int32), tail, tail_rows, both_ways(rows <= columns)
    layout = Layout(*tables)
    sides = np.zeros((2, layout.num_slots), full.dtype)
    sides[0, slots], sides[1, slots] = full.data, full.data[reverse]
    arcs = both_ways(slice(None) if stored is None else stored)
    return to_device(SparseMatrix(layout, layout.unflatten(sides[0]), layout.unflatten(sides[1]), arcs))


def _distinct(values: np.ndarray) -> np.ndarray:
    values = np.sort(values)
    return values[np.diff(values, prepend=-1) > 0]


def _find(ascending: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return where each wanted value is, and whether it is there at all."""
    places = np.minimum(np.searchsorted(ascending, wanted), len(ascending) - 1)
    return places, ascending[places] == wanted
