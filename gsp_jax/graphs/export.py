"""From matrices back to other libraries' graphs."""

from collections.abc import Hashable, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import scipy.sparse
from jaxtyping import Inexact, Int

from gsp_jax.graphs.convert import lay_out, square_csr
from gsp_jax.operators import SparseMatrix

if TYPE_CHECKING:
    import networkx


class EdgeArrays(NamedTuple):
    """One entry for each arc."""

    senders: Int[np.ndarray, " arcs"]
    receivers: Int[np.ndarray, " arcs"]
    weights: Inexact[np.ndarray, " arcs"]


def to_edges(A: Any) -> EdgeArrays:
    """Return every arc, sorted, with an undirected edge in both directions as PyG and jraph want it.

    Examples:
        >>> [array.tolist() for array in gsp.to_edges(gsp.from_edges([0], [1]))]
        [[0, 1], [1, 0], [1.0, 1.0]]
    """
    entries = square_csr(A).tocoo(copy=True)
    return EdgeArrays(entries.row.astype(np.int64), entries.col.astype(np.int64), entries.data)


def to_networkx(A: Any, nodes: Iterable[Hashable] | None = None) -> "networkx.Graph":
    """Return a NetworkX `Graph`, or a `DiGraph` if A is directed, with the attribute `weight`.

    Args:
        A: the adjacency matrix.
        nodes: a label for each row; 0 to n - 1 by default.

    Examples:
        >>> list(gsp.to_networkx(gsp.from_edges([0], [1]), ["a", "b"]).edges(data="weight"))
        [('a', 'b', 1.0)]
    """
    import networkx

    matrix = square_csr(A)
    n = matrix.shape[0]
    labels = list(range(n) if nodes is None else nodes.tolist() if hasattr(nodes, "tolist") else nodes)
    if len(labels) != n or len(set(labels)) != n:
        raise ValueError(
            f"nodes has {len(labels)} labels, {len(set(labels))} of them distinct, but the graph has "
            f"{n} nodes. Pass a different label for each."
        )
    directed = (A if isinstance(A, SparseMatrix) else lay_out(matrix, directed=None, renumber=False)).directed
    # NetworkX has no Hermitian edges: it needs both arcs of a complex one.
    directed |= np.iscomplexobj(matrix.data)
    entries = matrix.tocoo() if directed else scipy.sparse.triu(matrix)
    G = networkx.DiGraph() if directed else networkx.Graph()
    G.add_nodes_from(labels)
    ends = (map(labels.__getitem__, axis.tolist()) for axis in entries.coords)
    G.add_weighted_edges_from(zip(*ends, entries.data.tolist(), strict=True))
    return G
