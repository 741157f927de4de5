"""Graphs that link nearby points, with Gaussian weights."""

import numbers
from typing import Any

import numpy as np
import scipy.sparse
from jaxtyping import ArrayLike, Float, Int, Real
from scipy.spatial import KDTree

from gsp_jax.graphs.convert import as_sparse
from gsp_jax.operators import SparseMatrix
from gsp_jax.operators.arguments import as_count
from gsp_jax.operators.numerics import is_traced
from gsp_jax.operators.packing import MAX_SIZE, require_size

# Keeps an outlier's links from rounding to zero, which would cut it off.
MIN_WEIGHT = 1e-30
_QUERY_ENTRIES = 2**21
# In more dimensions a tree visits nearly every point, and a matrix product is far faster.
_TREE_DIMENSIONS = 15


def knn_graph(
    points: Real[ArrayLike, "n dim"], k: int, *, sigma: float | None = None, mutual: bool = False
) -> SparseMatrix:
    """Link each point to its k nearest others, with weight exp(-d^2 / (2 sigma^2)) at distance d.

    The graph is undirected and has no loops. Copies of a point are neighbours at distance zero, and
    among equally distant points the lowest indices win. No link weighs less than 1e-30.

    Args:
        points: one row of coordinates per node.
        k: the number of neighbours that each point chooses.
        sigma: by default the mean of the non-zero distances to those neighbours, so that the unit
            of length does not matter. Infinity makes every weight 1.
        mutual: link two points only if each chose the other, instead of if either did.

    Examples:
        >>> gsp.knn_graph([[0.0], [1.0], [3.0]], 1).edges.tolist()
        [[0, 1], [1, 2]]
    """
    points, k = as_points(points, "points"), as_count(k, "k", 1)
    n = len(points)
    if k >= n:
        raise ValueError(f"k is {k}, but there are only {n} points, and none is its own neighbour. Lower k.")
    require_size(n * k, "entries")
    distances, neighbors = _nearest(points, k)
    chosen = scipy.sparse.csr_array(
        (gaussian(distances.ravel(), sigma), neighbors.ravel(), k * np.arange(n + 1, dtype=np.int32)), (n, n)
    )
    chosen.sort_indices()
    return as_sparse(chosen.minimum(chosen.T) if mutual else chosen.maximum(chosen.T), directed=False)


def radius_graph(
    points: Real[ArrayLike, "n dim"], radius: float, *, sigma: float | None = None
) -> SparseMatrix:
    """Link all points at most `radius` apart, with the weights of `knn_graph`.

    Examples:
        >>> gsp.radius_graph([[0.0], [1.0], [3.0]], 1.5).edges.tolist()
        [[0], [1]]
    """
    points, radius = as_points(points, "points"), as_positive(radius, "radius")
    n, tree = len(points), KDTree(points, balanced_tree=False)
    sample = points[np.random.default_rng(0).integers(n, size=200)] if n else points
    links = tree.query_ball_point(sample, radius, return_length=True).sum() * n // 200 - n
    if links > MAX_SIZE:
        raise ValueError(
            f"A radius of {radius:g} gives about {links:,} entries, and a SparseMatrix holds at most "
            f"{MAX_SIZE:,}: lower the radius."
        )
    first, second = tree.query_pairs(radius, output_type="ndarray").T
    squares = sum((axis[first] - axis[second]) ** 2 for axis in points.T)
    return undirected(first, second, gaussian(np.sqrt(squares), sigma), n)


def undirected(first: np.ndarray, second: np.ndarray, weights: np.ndarray, n: int) -> SparseMatrix:
    """Return the graph with these links, none of them a loop. Repeats add, whichever way they point."""
    half = scipy.sparse.csr_array((weights, (first.astype(np.int32), second.astype(np.int32))), (n, n))
    return as_sparse(half + half.T, directed=False)


def gaussian(distances: Float[np.ndarray, " m"], sigma: float | None) -> Float[np.ndarray, " m"]:
    """Return exp(-d^2 / (2 sigma^2)), by default with the mean non-zero distance as sigma."""
    if sigma is None:
        sigma = distances.sum() / np.count_nonzero(distances) if distances.any() else 1.0
    with np.errstate(over="ignore"):
        return np.maximum(np.exp(-0.5 * (distances / as_positive(sigma, "sigma")) ** 2), MIN_WEIGHT)


def as_finite(values: Any, name: str) -> np.ndarray:
    """Return concrete, real and finite values in float64."""
    if is_traced(values):
        raise ValueError(f"{name} must be concrete: call this function outside jit, vmap and grad.")
    array = np.asarray(values)
    if array.dtype.kind in "cSUMm":
        raise ValueError(f"{name} must hold real numbers, not {array.dtype}.")
    array = array.astype(np.float64, copy=False)
    if not (finite := np.isfinite(array)).all():
        place = np.unravel_index(np.argmin(finite), array.shape)
        raise ValueError(f"{name}{list(map(int, place))} is {array[place]}. Drop or fill in such values.")
    return array


def as_points(points: Any, name: str) -> Float[np.ndarray, "n dim"]:
    """Return one row of finite coordinates per node."""
    array = as_finite(points, name)
    if array.ndim != 2 or array.shape[1] == 0:
        raise ValueError(
            f"{name} must be (nodes, dimensions), but has shape {array.shape}. For points on a line, "
            f"pass {name}[:, None]."
        )
    if (largest := abs(array).max(initial=0)) > 1e150:
        raise ValueError(f"{name} reaches {largest:g}, so squared distances overflow. Scale it down.")
    return array


def as_positive(value: Any, name: str) -> float:
    """Return one concrete positive number."""
    number = value.item() if getattr(value, "shape", None) == () else value
    if not isinstance(number, numbers.Real) or not float(number) > 0:
        raise ValueError(f"{name} must be a positive number, not {value!r}.")
    return float(number)


def _nearest(points: np.ndarray, k: int) -> tuple[Float[np.ndarray, "n k"], Int[np.ndarray, "n k"]]:
    """Return the distances and indices of each point's k nearest others, ties going to low indices."""
    n, eligible = len(points), _first_copies(points, k + 1)
    tree = KDTree(points[eligible], balanced_tree=False)
    distances, neighbors = np.empty((n, k)), np.empty((n, k), np.int32)

    def settle(rows: np.ndarray, width: int) -> np.ndarray:
        """Choose among the `width` nearest, and return the rows where a tie may run beyond those."""
        if points.shape[1] <= _TREE_DIMENSIONS:
            (d, found), error = tree.query(points[rows], width, workers=-1 if len(rows) > 2000 else 1), 0
        else:
            d, found, error = _compare_all(tree.data, points[rows], width)
        found = eligible[found]
        tied = (d[:, 1:] == d[:, :-1]).any(1)
        found[tied] = np.take_along_axis(found[tied], np.lexsort((found[tied], d[tied])), 1)
        others = found[:, : k + 1] != rows[:, None]
        others[:, k] &= ~others.all(1)
        distances[rows], neighbors[rows] = (v[:, : k + 1][others].reshape(-1, k) for v in (d, found))
        return rows[(d[:, k] ** 2 + error >= d[:, -1] ** 2) & (width < len(eligible))]

    # Asking in the tree's own order keeps it in the cache.
    pending, width = tree.indices if len(eligible) == n else np.arange(n), k + 2
    while len(pending):
        parts = np.array_split(pending, 1 + len(pending) * width // _QUERY_ENTRIES)
        pending = np.concatenate([settle(rows, min(width, len(eligible))) for rows in parts])
        width *= 2
    return distances, neighbors


def _compare_all(points: np.ndarray, queries: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray, Any]:
    """Answer as `KDTree.query` does. A point left out may be nearer by the third result, in squares."""
    centre = points.mean(0)
    centred = points - centre
    halves = (centred**2).sum(1) / 2
    distances, neighbors = [], []
    for part in np.array_split(
        queries, 1 + len(queries) * (len(points) + width * len(centre)) // _QUERY_ENTRIES
    ):
        scores = (centre - part) @ centred.T
        scores += halves
        found = scores.argpartition(width - 1)[:, :width]
        # The product is only good for choosing: it cancels digits, and would miss ties.
        d = np.linalg.norm(points[found] - part[:, None], axis=2)
        distances.append(np.sort(d))
        neighbors.append(np.take_along_axis(found, d.argsort(), 1))
    reach = np.linalg.norm(queries - centre, axis=1) + np.vstack(distances)[:, -1]
    return np.vstack(distances), np.vstack(neighbors), 8 * len(centre) * np.finfo(float).eps * reach**2


def _first_copies(points: np.ndarray, limit: int) -> Int[np.ndarray, " eligible"]:
    """List the points, but only `limit` copies of each: more would make the search quadratic."""
    shadows = np.sort(points @ np.random.default_rng(0).normal(size=points.shape[1]))
    if not (shadows[limit:] == shadows[:-limit]).any():
        return np.arange(len(points))
    order = np.lexsort(points.T)
    surplus = (points[order[limit:]] == points[order[:-limit]]).all(1)
    return np.sort(np.r_[order[:limit], order[limit:][~surplus]])
