"""The graph families of the benchmarks, as SciPy matrices."""

import numpy as np
import scipy.sparse as sp
from scipy.spatial import KDTree


def _neighbour(n, rng):
    points = rng.random((n, 2))
    return np.repeat(np.arange(n), 8), KDTree(points).query(points, 9)[1][:, 1:].ravel()


def _grid(n, rng):
    nodes, side = np.arange(n), int(np.sqrt(n))
    right = nodes[:-1][nodes[1:] % side != 0]
    return np.r_[right, nodes[:-side]], np.r_[right + 1, nodes[side:]]


def _community(n, rng):
    """Groups of 250 nodes, with a tenth of the edges between groups."""
    senders = rng.integers(n, size=5 * n)
    inside = np.minimum(senders // 250 * 250 + rng.integers(250, size=5 * n), n - 1)
    receivers = np.where(rng.random(5 * n) < 0.9, inside, rng.integers(n, size=5 * n))
    return rng.permutation(n)[[senders, receivers]]


def _power_law(n, rng):
    odds = (np.arange(n) + 5.0) ** -0.65
    return rng.permutation(n)[rng.choice(n, (2, 7 * n), p=odds / odds.sum())]


FAMILIES = {"neighbour": _neighbour, "grid": _grid, "community": _community, "power law": _power_law}


def adjacency(family, n, seed=0):
    """Return a weighted undirected graph. Only the grid's nodes come in a useful order."""
    rng = np.random.default_rng(seed)
    ends = tuple(np.asarray(side, np.int32) for side in FAMILIES[family](n, rng))
    A = sp.csr_array((np.ones(len(ends[0]), np.float32), ends), shape=(n, n))
    A = sp.triu(A + A.T, 1).tocsr()
    A.data = rng.uniform(0.5, 1.5, A.nnz).astype(np.float32)
    return sp.csr_array(A + A.T)


def scaled_laplacian(A):
    """Return -D^-1/2 A D^-1/2, with -1 on the diagonal only at isolated nodes."""
    degrees = A.sum(1)
    scale = sp.diags_array(np.where(degrees > 0, degrees, 1) ** -0.5)
    M = sp.csr_array(-scale @ A @ scale - sp.diags_array(1.0 * (degrees == 0)), dtype=np.float32)
    M.eliminate_zeros()
    return M.sorted_indices()
