"""Numbering nodes so that a product reads memory that is already in the cache."""

import numpy as np
from jaxtyping import Int
from scipy.sparse import csr_array
from scipy.sparse.csgraph import reverse_cuthill_mckee

Order = Int[np.ndarray, " n"]

_SAMPLE = 20_000
_HUB_DEGREE = 1000
_VOTERS = 8
_VOTING_ROUNDS = 6


def choose_order(pattern: csr_array) -> tuple[Order | None, bool]:
    """Return a node order for a symmetric pattern, or None to keep it, and whether it is local.

    The first of these that gives most linked nodes close numbers wins: the given order, reverse
    Cuthill-McKee (spatial graphs), community by community. Failing all, nodes go by falling degree,
    which keeps the hubs in the cache.
    """
    n, degrees = pattern.shape[0], np.diff(pattern.indptr)
    if pattern.nnz == 0:
        return None, True
    sample = np.random.default_rng(0).integers(pattern.nnz, size=min(pattern.nnz, _SAMPLE), dtype=np.int32)
    sample.sort()
    ends = np.stack([np.searchsorted(pattern.indptr, sample, "right") - 1, pattern.indices[sample]])

    def share_within(distance: float, rank: Order | None) -> float:
        rows, columns = ends if rank is None else rank[ends]
        return float(np.mean(abs(rows - columns) <= distance))

    near = 64 + 4 * np.sqrt(n)
    if share_within(near, None) >= 0.75:
        return None, True
    near = max(near, n / 32)
    hubs = degrees > max(_HUB_DEGREE, 4 * degrees.mean())
    if not _is_small_world(pattern, ends[0, len(sample) // 2], hubs):
        order = _cuthill_mckee(pattern, hubs)
        if share_within(near, invert(order)) >= 0.75:
            return order, True
    order = np.argsort(_communities(pattern)).astype(np.int32)
    if (share := share_within(near, invert(order))) >= 0.4:
        return order, share >= 0.75
    return np.argsort(-degrees, kind="stable").astype(np.int32), False


def invert(order: Order) -> Order:
    """Return the inverse permutation."""
    rank = np.empty(len(order), np.int32)
    rank[order] = np.arange(len(order), dtype=np.int32)
    return rank


def _is_small_world(pattern: csr_array, start: int, hubs: np.ndarray) -> bool:
    """Tell whether a search's frontier soon grows too wide for Cuthill-McKee to be worth trying."""
    seen, frontier = hubs.copy(), np.array([start])
    for _ in range(12):
        seen[frontier] = True
        reached = pattern[frontier].indices
        frontier = np.unique(reached[~seen[reached]])
        if len(frontier) > max(pattern.shape[0] / 32, 1000):
            return True
    return False


def _cuthill_mckee(pattern: csr_array, hubs: np.ndarray) -> Order:
    # A few hubs would short-circuit the search, and SciPy's takes time quadratic in their degree.
    if not hubs.any():
        return reverse_cuthill_mckee(pattern, symmetric_mode=True).astype(np.int32)
    rest = np.flatnonzero(~hubs)
    order = reverse_cuthill_mckee(pattern[rest][:, rest], symmetric_mode=True)
    return np.r_[np.flatnonzero(hubs), rest[order]].astype(np.int32)


def _communities(pattern: csr_array) -> Int[np.ndarray, " n"]:
    """Label propagation: block by block, each node takes the commonest label of a few neighbours."""
    n, degrees = pattern.shape[0], np.diff(pattern.indptr)
    size = min(1 << 14, n // 8 + 1)
    blocks = [slice(start, min(start + size, n)) for start in range(0, n, size)]
    places = np.arange(_VOTERS, dtype=np.int32)[:, None]
    ballots = []
    for block in blocks:
        present = places < degrees[block]
        positions = pattern.indptr[block] + places * np.maximum(degrees[block] // _VOTERS, 1)
        own = np.arange(block.start, block.stop)
        ballots.append((np.where(present, pattern.indices.take(positions, mode="clip"), own), present))

    bits = n.bit_length()
    labels = np.random.default_rng(0).permutation(n).astype(np.uint32)
    for _ in range(_VOTING_ROUNDS):
        for block, (voters, present) in zip(blocks, ballots, strict=True):
            votes = labels.take(voters)
            repeats = np.zeros(votes.shape, np.uint8)
            for k in range(1, _VOTERS):
                repeats[:-k] += ((votes[:-k] == votes[k:]) & present[k:]).view(np.uint8)
            labels[block] = (repeats.astype(np.uint32) << bits | votes).max(0) & ((1 << bits) - 1)
    return labels
