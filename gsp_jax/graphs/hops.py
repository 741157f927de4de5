"""The part of an operator that a polynomial filter reads, for minibatches of nodes."""

from typing import Any, NamedTuple

import numpy as np
import scipy.sparse
from jaxtyping import ArrayLike, Bool, Int

from gsp_jax.graphs.convert import as_sparse, square_csr, to_csr
from gsp_jax.graphs.structure import as_nodes
from gsp_jax.operators import SparseMatrix
from gsp_jax.operators.arguments import as_count
from gsp_jax.operators.blocks import Blocks, Sizes
from gsp_jax.operators.packing import ALIGNMENT, mirror, pack, to_device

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
    source = mirror(matrix)
    n, m = (
        max(1 << (size - 1).bit_length(), _SMALLEST_PADDING) for size in (matrix.shape[0], source.matrix.nnz)
    )
    part = Blocks(pack(source, directed=True, renumber=False, widths=(0, _WIDTH)), [matrix.shape[0]])
    return to_device(part.regroup_one([0], Sizes(n, n + m // _WIDTH + ALIGNMENT, m, m)).matrix)


def _distinct(values: np.ndarray) -> np.ndarray:
    values = np.sort(values)
    return values[np.diff(values, prepend=-1) > 0]


def _find(ascending: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return where each wanted value is, and whether it is there at all."""
    places = np.minimum(np.searchsorted(ascending, wanted), len(ascending) - 1)
    return places, ascending[places] == wanted
