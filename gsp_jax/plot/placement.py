"""Finding coordinates for a graph that has none."""

from typing import Any

import numpy as np
import scipy.sparse
from jaxtyping import Float
from scipy.sparse import csgraph

from gsp_jax.graphs.convert import square_csr

_PIVOTS = 12
# The most pairs of nodes for which all distances are fitted, and not just those to pivots.
_ALL_PAIRS = 400_000
_STRESS_STEPS = 60


def layout(A: Any) -> Float[np.ndarray, "n 2"]:
    """Return 2-D coordinates whose distances follow the numbers of hops, the same on every call.

    Weights and directions are ignored, and components are set side by side, the largest first.

    Examples:
        >>> gsp.plot.layout(gsp.from_edges([0, 1], [1, 2])).shape
        (3, 2)

    References:
        Brandes and Pich, Eigensolver methods for progressive multidimensional scaling of large
        data, 2006.
    """
    links = square_csr(A) != 0
    links = scipy.sparse.csr_array(links + links.T, dtype=float)
    labels = csgraph.connected_components(links, connection="strong")[1]
    sizes = np.bincount(labels)
    order = np.lexsort((labels, -sizes[labels]))
    links, exact = links[order][:, order], sizes @ sizes <= _ALL_PAIRS
    rng, start, drawings = np.random.default_rng(0), 0, []
    # Components of one size are drawn together, so that thousands of small ones cost little.
    for size, count in reversed(np.stack(np.unique_counts(sizes), 1)):
        part, start = slice(start, start + size * count), start + size * count
        hops = _hops(links[part, part], count, size if exact else min(size, _PIVOTS))
        # The noise parts nodes that are equally far from every pivot.
        points = _scale(hops) + rng.normal(0, 0.1, (count, size, 2))
        drawings.append(_relax(points, hops) if exact else points)
    coordinates = np.zeros((len(order), 2))
    if drawings:
        coordinates[order] = _shelve(drawings)
    return coordinates


def _hops(links: scipy.sparse.csr_array, count: int, pivots: int) -> Float[np.ndarray, "count size pivots"]:
    """Return the distances to all nodes of each component in turn, or to a few that are far apart."""
    size = links.shape[0] // count
    columns, nearest = [], np.full((count, size), np.inf)
    for step in range(pivots):
        sources = size * np.arange(count) + (step if pivots == size else nearest.argmax(1))
        columns.append(csgraph.dijkstra(links, indices=sources, min_only=True).reshape(count, size))
        nearest = np.minimum(nearest, columns[-1])
    return np.stack(columns, -1)


def _scale(hops: np.ndarray) -> Float[np.ndarray, "count size 2"]:
    """Place the nodes by classical scaling of their distances to the pivots."""
    if hops.shape[2] < 2:
        return np.zeros((*hops.shape[:2], 2))
    centred = hops**2 - (hops**2).mean(1, keepdims=True)
    centred -= centred.mean(2, keepdims=True)
    values, axes = np.linalg.eigh(centred.mT @ centred)
    points = centred @ (axes[..., :-3:-1] / np.maximum(values[:, None, :-3:-1], 1e-9) ** 0.25)
    return points * (hops.max((1, 2)) / np.ptp(points, axis=1).max(1))[:, None, None]


def _relax(points: np.ndarray, hops: np.ndarray) -> Float[np.ndarray, "count size 2"]:
    """Lower the sum over pairs of (distance / hops - 1)^2 by majorisation."""
    inverse = np.divide(1, hops, np.zeros_like(hops), where=hops > 0)
    size = hops.shape[1]
    # The constant makes the Laplacian invertible, and only fixes the centre.
    solve = np.linalg.inv((inverse**2).sum(2)[..., None] * np.eye(size) - inverse**2 + 1 / size)
    for _ in range(_STRESS_STEPS):
        z = points[..., 0] + 1j * points[..., 1]
        pull = inverse / np.maximum(abs(z[:, None] - z[..., None]), 1e-9)
        points = solve @ (pull.sum(2)[..., None] * points - pull @ points)
    return points


def _shelve(drawings: list[np.ndarray]) -> Float[np.ndarray, "n 2"]:
    """Set the components in rows that fill about a square."""
    boxes = np.vstack([np.ptp(points, axis=1) + 1 for points in drawings])
    limit = max(boxes[:, 0].max(), 1.2 * np.sqrt(boxes.prod(1).sum()))
    corners, x, y, tallest = [], 0.0, 0.0, 0.0
    for width, height in boxes.tolist():
        if x + width > limit:
            x, y, tallest = 0, y + tallest, 0
        corners.append((x, y))
        x, tallest = x + width, max(tallest, height)
    sizes = np.concatenate([np.full(len(points), points.shape[1]) for points in drawings])
    inner = np.vstack([(points - points.min(1, keepdims=True)).reshape(-1, 2) for points in drawings])
    return (inner + np.repeat(corners, sizes, axis=0)) * [1, -1]
