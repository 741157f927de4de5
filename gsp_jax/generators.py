"""Standard graphs with coordinates to draw them at. Each takes time linear in its size.

For other families, build a NetworkX graph and call `as_sparse`.
"""

import math
import random
from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import jax
import numpy as np
from jaxtyping import ArrayLike, Float, Int

from gsp_jax.graphs.images import lattice_links
from gsp_jax.graphs.neighbors import as_finite, knn_graph, undirected
from gsp_jax.operators import SparseMatrix
from gsp_jax.operators.arguments import as_count
from gsp_jax.operators.packing import require_size

__all__ = [
    "Embedded",
    "barabasi_albert",
    "erdos_renyi",
    "grid",
    "path",
    "ring",
    "sensor",
    "stochastic_block_model",
    "torus",
]

Seed: TypeAlias = int | np.random.Generator | jax.Array


class Embedded(NamedTuple):
    """An undirected graph without loops, and a position for each node."""

    adjacency: SparseMatrix
    coordinates: Float[np.ndarray, "n dim"]


def path(n: int) -> Embedded:
    """Return n nodes in a line.

    Examples:
        >>> gsp.generators.path(3).adjacency.edges.tolist()
        [[0, 1], [1, 2]]
    """
    return grid(1, _as_size(n, "n"))


def ring(n: int) -> Embedded:
    """Return a cycle of n nodes, at least three, on the unit circle."""
    n = _as_size(n, "n", 3)
    return _embed(np.arange(n), np.roll(np.arange(n), -1), _circle(2 * np.pi * np.arange(n) / n))


def grid(rows: int, columns: int | None = None) -> Embedded:
    """Return a lattice, square by default, numbered and drawn as the pixels of an image are."""
    nodes = _lattice(rows, columns, 1)
    row, column = np.divmod(nodes.ravel(), nodes.shape[1])
    first, second = lattice_links(nodes)
    return _embed(first, second, np.c_[column, len(nodes) - 1 - row].astype(float))


def torus(rows: int, columns: int | None = None) -> Embedded:
    """Return a `grid` of at least 3 x 3 whose opposite sides are joined, with 3-D coordinates."""
    nodes = _lattice(rows, columns, 3)
    row, column = np.divmod(nodes.ravel(), nodes.shape[1])
    tube = _circle(2 * np.pi * row / nodes.shape[0])
    coordinates = np.c_[(2.5 + tube[:, :1]) * _circle(2 * np.pi * column / nodes.shape[1]), tube[:, 1]]
    following = np.stack([np.roll(nodes, -1, axis) for axis in (0, 1)])
    return _embed(np.tile(nodes.ravel(), 2), following.ravel(), coordinates)


def sensor(n: int, k: int = 6, *, seed: Seed) -> Embedded:
    """Return the `knn_graph` of n random points in the unit square. It may have several components.

    Examples:
        >>> A, coordinates = gsp.generators.sensor(50, seed=0)
        >>> A.shape, coordinates.shape
        ((50, 50), (50, 2))
    """
    points = _rng(seed).random((_as_size(n, "n", 2), 2))
    return Embedded(knn_graph(points, min(as_count(k, "k", 1), n - 1)), points)


def erdos_renyi(n: int, p: float, *, seed: Seed) -> Embedded:
    """Link each pair of n nodes with probability p."""
    return stochastic_block_model([_as_size(n, "n")], p, 0, seed=seed)


def stochastic_block_model(
    sizes: Sequence[int], p: float | Float[ArrayLike, "blocks blocks"], q: float | None = None, *, seed: Seed
) -> Embedded:
    """Link each pair of nodes with a probability that depends on their blocks.

    Nodes are numbered block by block, so their labels are `np.repeat(range(len(sizes)), sizes)`.

    Args:
        sizes: the number of nodes in each block.
        p: the probability within a block, or a symmetric matrix with one for each pair of blocks.
        q: the probability between blocks, if `p` is a number.
        seed: an integer, a NumPy generator or a JAX key.

    Examples:
        >>> gsp.generators.stochastic_block_model([2, 2], 1, 0, seed=0).adjacency.edges.tolist()
        [[0, 2], [1, 3]]
    """
    if np.ndim(sizes) != 1 or len(sizes) == 0:
        raise ValueError(f"sizes must list the number of nodes in each block, like [50, 50], not {sizes!r}.")
    sizes = [_as_size(size, "A block's size") for size in sizes]
    n, count, stops = _as_size(sum(sizes), "n"), len(sizes), np.cumsum(sizes).tolist()
    blocks = [range(stop - size, stop) for size, stop in zip(sizes, stops, strict=True)]
    table = _as_probabilities(p, "p")
    if q is not None and table.ndim == 0 == (between := _as_probabilities(q, "q")).ndim:
        parts = [(block, block, table) for block in blocks]
        parts += [(block, range(block.stop, n), between) for block in blocks[:-1]]
    elif q is None and table.shape == (count, count) and np.allclose(table, table.T, atol=0):
        parts = [(blocks[a], blocks[b], table[a, b]) for a, b in np.argwhere(np.triu(table))]
    else:
        raise ValueError(f"Pass two numbers p and q, or only a symmetric {count} x {count} matrix p.")
    require_size(int(sum(len(a) * len(b) * chance * (1 + (a != b)) for a, b, chance in parts)), "entries")

    rng = _rng(seed)
    first, second = np.hstack([np.zeros((2, 0), int)] + [_random_pairs(rng, *part) for part in parts])
    spacing = 0 if count == 1 else 1.3 / math.sin(math.pi / count)
    centres = spacing * _circle(2 * np.pi * np.arange(count) / count)
    discs = [centre + _disc(size, max(sizes)) for centre, size in zip(centres, sizes, strict=True)]
    return _embed(first, second, np.vstack(discs))


def barabasi_albert(n: int, m: int, *, seed: Seed) -> Embedded:
    """Grow a star of m + 1 nodes, linking each new node to m others chosen in proportion to degree.

    The oldest nodes, which become the hubs, are drawn in the middle.

    References:
        Barabasi and Albert, Emergence of scaling in random networks, 1999.
    """
    m = as_count(m, "m", 1)
    n = _as_size(n, "n", m + 1)
    require_size(2 * m * (n - m), "entries")
    draw = random.Random(int(_rng(seed).integers(2**63))).random
    # Every node appears here once for each of its edges: m targets, then m times their source.
    ends = [*range(1, m + 1)] + [0] * m
    for node in range(m + 1, n):
        targets: set[int] = set()
        while len(targets) < m:
            targets.add(ends[int(draw() * len(ends))])
        ends += sorted(targets) + [node] * m
    first, second = np.array(ends).reshape(-1, 2, m).swapaxes(0, 1).reshape(2, -1)
    return _embed(first, second, _disc(n, n))


def _rng(seed: Any) -> np.random.Generator:
    if isinstance(seed, jax.Array):
        is_key = jax.dtypes.issubdtype(seed.dtype, jax.dtypes.prng_key)
        seed = (jax.random.key_data(seed) if is_key else seed).tolist()
    return np.random.default_rng(seed)


def _as_size(value: Any, name: str, minimum: int = 1) -> int:
    require_size(size := as_count(value, name, minimum), "nodes")
    return size


def _as_probabilities(value: Any, name: str) -> np.ndarray:
    array = as_finite(value, name)
    if (outside := (array < 0) | (array > 1)).any():
        raise ValueError(
            f"{name} is a probability, so it must be between 0 and 1, not {array[outside][0]:g}."
        )
    return array


def _lattice(rows: int, columns: int | None, minimum: int) -> Int[np.ndarray, "rows columns"]:
    shape = (
        as_count(rows, "rows", minimum),
        as_count(rows if columns is None else columns, "columns", minimum),
    )
    require_size(4 * math.prod(shape), "entries")
    return np.arange(math.prod(shape)).reshape(shape)


def _random_pairs(rng: np.random.Generator, rows: range, columns: range, p: Any) -> Int[np.ndarray, "2 m"]:
    """Draw each pair i < j with probability p, without visiting the others."""
    cells = len(rows) * len(columns)
    chosen = rng.choice(cells, rng.binomial(cells, p), replace=False, shuffle=False)
    pairs = np.stack([rows.start + chosen // len(columns), columns.start + chosen % len(columns)])
    return pairs[:, pairs[0] < pairs[1]]


def _circle(angles: np.ndarray) -> Float[np.ndarray, "n 2"]:
    return np.c_[np.cos(angles), np.sin(angles)]


def _disc(n: int, capacity: int) -> Float[np.ndarray, "n 2"]:
    """Spread n points evenly along a spiral, of which `capacity` would fill the unit disc."""
    steps = np.arange(n)
    return np.sqrt((steps[:, None] + 0.5) / capacity) * _circle(np.pi * (3 - math.sqrt(5)) * steps)


def _embed(first: np.ndarray, second: np.ndarray, coordinates: np.ndarray) -> Embedded:
    return Embedded(undirected(first, second, np.ones(len(first)), len(coordinates)), coordinates)
