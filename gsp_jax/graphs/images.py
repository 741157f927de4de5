"""Graphs whose nodes are the pixels of an image, in the order of `image.reshape(height * width, -1)`."""

from typing import Any

import numpy as np
from jaxtyping import ArrayLike, Float, Int, Real

from gsp_jax.graphs.neighbors import as_finite, gaussian, knn_graph, undirected
from gsp_jax.operators import SparseMatrix
from gsp_jax.operators.arguments import as_count


def image_graph(
    image: Real[ArrayLike, "height width *channels"], *, sigma: float | None = None, diagonal: bool = False
) -> SparseMatrix:
    """Link adjacent pixels, with weight exp(-d^2 / (2 sigma^2)) for a difference d in colour.

    Smoothing on this graph stops at the image's edges. Pixels are numbered row by row, and
    `generators.grid(height, width)` has their coordinates.

    Args:
        image: grey values, or channels last.
        sigma: in the image's own units; by default the mean non-zero difference.
        diagonal: link each pixel to eight neighbours instead of four.

    Examples:
        >>> [round(w, 2) for w in gsp.image_graph([[0, 0, 1]], sigma=1).weights.tolist()]
        [1.0, 0.61]
    """
    pixels = _as_image(image)
    colors = pixels.reshape(-1, pixels.shape[2])
    first, second = lattice_links(np.arange(len(colors)).reshape(pixels.shape[:2]), diagonal=diagonal)
    differences = np.linalg.norm(colors[first] - colors[second], axis=1)
    return undirected(first, second, gaussian(differences, sigma), len(colors))


def patch_graph(
    image: Real[ArrayLike, "height width *channels"], k: int, *, size: int = 3, sigma: float | None = None
) -> SparseMatrix:
    """Link each pixel to the k whose surroundings look most alike, wherever they are.

    This is the `knn_graph` of the `size` x `size` patches, with the image mirrored at its border.

    References:
        Buades, Coll and Morel, A non-local algorithm for image denoising, CVPR 2005.
    """
    pixels, size = _as_image(image), as_count(size, "size", 1)
    if size % 2 == 0:
        raise ValueError(f"size is {size}, but must be odd so that a patch has a central pixel.")
    framed = np.pad(pixels, [(size // 2,) * 2] * 2 + [(0, 0)], "symmetric")
    patches = np.lib.stride_tricks.sliding_window_view(framed, (size, size), (0, 1))
    return knn_graph(patches.reshape(pixels[..., 0].size, -1), k, sigma=sigma)


def lattice_links(
    nodes: Int[np.ndarray, "rows columns"], *, diagonal: bool = False
) -> Int[np.ndarray, "2 m"]:
    """Return the pairs of numbers that are next to each other in a table."""
    pairs = [(nodes[:, :-1], nodes[:, 1:]), (nodes[:-1], nodes[1:])]
    if diagonal:
        pairs += [(nodes[:-1, :-1], nodes[1:, 1:]), (nodes[:-1, 1:], nodes[1:, :-1])]
    return np.hstack([np.stack(pair).reshape(2, -1) for pair in pairs])


def _as_image(image: Any) -> Float[np.ndarray, "height width channels"]:
    pixels = as_finite(image, "image")
    if pixels.ndim not in (2, 3) or pixels.size == 0:
        raise ValueError(f"image must be (height, width) or (height, width, channels), not {pixels.shape}.")
    return np.atleast_3d(pixels)
