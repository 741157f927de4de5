"""Numbering nodes so that a product reads memory that is already in the cache."""

import numpy as np
from jaxtyping import Int
from scipy.sparse import csr_array
from scipy.sparse.csgraph import reverse_cuthill_mckee

_SAMPLED_ENTRIES = 20_000
_HUB_DEGREE = 1000


def choose_order(pattern: csr_array) -> tuple[Int[np.ndarray, " n"] | None, bool]:
    """Return a node order for a symmetric pattern, or None to keep it, and whether it is local.

    Graphs whose links mostly meet at hubs go by falling degree, which keeps the hubs in the cache.
    Others go by reverse Cuthill-McKee, unless their own order is about as good.
    """
    n, degrees = pattern.shape[0], np.diff(pattern.indptr)
    if pattern.nnz == 0:
        return None, True
    sample = np.random.default_rng(0).integers(pattern.nnz, size=min(pattern.nnz, _SAMPLED_ENTRIES))
    rows, columns = np.searchsorted(pattern.indptr, sample, "right") - 1, pattern.indices[sample]
    near = 64 + 4 * np.sqrt(n)

    given = abs(rows - columns)
    if np.quantile(given, 0.75) <= near:
        return None, True
    if np.mean(degrees[rows] > 4 * degrees.mean()) > 0.15:
        return np.argsort(-degrees, kind="stable").astype(np.int32), False
    order = _cuthill_mckee(pattern, degrees)
    rank = invert(order)
    gaps = abs(rank[rows] - rank[columns])
    if np.log2(1 + gaps).mean() > np.log2(1 + given).mean():
        return None, False
    return order, bool(np.quantile(gaps, 0.75) <= max(near, n / 32))


def invert(order: Int[np.ndarray, " n"]) -> Int[np.ndarray, " n"]:
    """Return the inverse permutation."""
    rank = np.empty(len(order), np.int32)
    rank[order] = np.arange(len(order), dtype=np.int32)
    return rank


def _cuthill_mckee(pattern: csr_array, degrees: np.ndarray) -> Int[np.ndarray, " n"]:
    # A few hubs would short-circuit the search, and SciPy's takes time quadratic in their degree.
    hubs = degrees > max(_HUB_DEGREE, 4 * degrees.mean())
    if not hubs.any():
        return reverse_cuthill_mckee(pattern, symmetric_mode=True).astype(np.int32)
    rest = np.flatnonzero(~hubs)
    order = reverse_cuthill_mckee(pattern[rest][:, rest], symmetric_mode=True)
    return np.r_[np.flatnonzero(hubs), rest[order]].astype(np.int32)
