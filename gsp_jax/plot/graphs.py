"""Drawing a graph and a signal on it."""

from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import scipy.sparse
from jaxtyping import ArrayLike, Real
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import CenteredNorm, Normalize
from mpl_toolkits.mplot3d.art3d import Line3DCollection

from gsp_jax.graphs.convert import square_csr
from gsp_jax.graphs.neighbors import as_points
from gsp_jax.operators import as_signal
from gsp_jax.plot.placement import layout

# Edges as long in total as this many plot widths already paint it grey all over.
_MAX_INK = 3000
_MAX_ARROWS = 2000
_CROWDED_NODES = 1000
# With more nodes than this, a PDF or SVG holds a bitmap, to stay small.
_MAX_VECTOR_NODES = 5000
# Values this far beyond zero, as a share of the largest, are more than a filter's error.
_SIGNIFICANT = 1e-3


def signal(
    A: Any,
    f: Real[ArrayLike, " n"],
    coordinates: Real[ArrayLike, "n dim"] | None = None,
    *,
    ax: Axes | None = None,
    colorbar: bool = True,
    label: str | None = None,
    **options: Any,
) -> Axes:
    """Draw a graph with its nodes coloured by a signal.

    A signal of both signs gets a diverging colour map centred on zero. Nodes where it is NaN or
    infinite are black.

    Args:
        A: an adjacency matrix, or any graph that `as_sparse` takes.
        f: one real value per node. With a NetworkX graph, this and `coordinates` may be dicts.
        coordinates: 2-D or 3-D positions; `layout(A)` by default.
        ax: where to draw; a new figure by default.
        colorbar: whether to add a colour bar.
        label: the colour bar's text.
        **options: those of `graph`, which passes `cmap`, `vmin`, `vmax` and others to `scatter`.
    """
    matrix = square_csr(A)
    values = np.asarray(as_signal(_in_order(f, A, "f"), matrix.shape[0]))
    if values.ndim != 1 or np.iscomplexobj(values):
        raise ValueError(
            f"f is {values.dtype} of shape {values.shape}, but a colour shows one real value per node. "
            "Pass one column, f[:, 0], or f.real or abs(f)."
        )
    values = np.ma.masked_invalid(values.astype(float))
    lowest, highest = values.filled(0).min(initial=0), values.filled(0).max(initial=0)
    limits = options.get("vmin"), options.get("vmax")
    lowest, highest = (
        own if given is None else given for own, given in zip((lowest, highest), limits, strict=True)
    )
    signed = min(-lowest, highest) > _SIGNIFICANT * max(-lowest, highest)
    if "norm" not in options and limits == (None, None):
        options["norm"] = CenteredNorm() if signed else _plain_norm(values)
    elif signed and "norm" not in options:
        # One limit mirrors the other, which keeps zero at the neutral colour.
        options["vmin"] = -highest if limits[0] is None else lowest
        options["vmax"] = -lowest if limits[1] is None else highest
    cmap = plt.get_cmap(options.pop("cmap", "coolwarm" if signed else None)).with_extremes(bad="black")
    # scatter would leave out the nodes without a value, so they are masked only afterwards.
    colors = values.filled(values.mean() if values.count() else 0)
    ax, dots = _draw(matrix, _in_order(coordinates, A, "coordinates"), ax, c=colors, cmap=cmap, **options)
    if ax.name != "3d" and len(values) > _CROWDED_NODES and not any(map(_is_list, options.values())):
        # Dots overlap, so the unusual ones go on top: an impulse would otherwise be hidden.
        order = np.argsort(abs(colors - np.median(colors)))
        dots.set_offsets(dots.get_offsets()[order])
        values = values[order]
    dots.set_array(values)
    if colorbar:
        ax.figure.colorbar(dots, ax=ax, shrink=0.8).set_label(label or "", parse_math=False)
    return ax


def graph(
    A: Any, coordinates: Real[ArrayLike, "n dim"] | None = None, *, ax: Axes | None = None, **options: Any
) -> Axes:
    """Draw a graph's nodes and edges.

    A small directed graph in 2-D gets arrows. Loops are not drawn. Where the edges would cover the
    picture many times over, a random sample of them is drawn.

    Args:
        A: an adjacency matrix, or any graph that `as_sparse` takes.
        coordinates: 2-D or 3-D positions; `layout(A)` by default.
        ax: where to draw; a new figure by default.
        **options: `title`, `nodes` (a text for each node) and `edges` (False to leave them out).
            Others go to Matplotlib's `scatter`.
    """
    return _draw(square_csr(A), _in_order(coordinates, A, "coordinates"), ax, **options)[0]


def axes(ax: Axes | None, title: str | None, dimensions: int = 2) -> Axes:
    """Return the caller's axes or a new figure's, with the title as plain text."""
    if ax is None:
        ax = plt.figure(layout="compressed").add_subplot(projection="3d" if dimensions == 3 else None)
    elif (ax.name == "3d") != (dimensions == 3):
        raise ValueError(
            f"The plot is {dimensions}-D but ax is not. Make 3-D axes with "
            'fig.add_subplot(projection="3d"), or leave ax out.'
        )
    if title is not None:
        ax.set_title(title, parse_math=False)
    return ax


def _is_list(option: Any) -> bool:
    return np.iterable(option) and not isinstance(option, str)


def _in_order(values: Any, A: Any, name: str) -> Any:
    """List a dict's values in the order of a NetworkX graph's nodes, or of a matrix's row numbers."""
    if not isinstance(values, Mapping):
        return values
    nodes = list(A) if hasattr(A, "adj") else range(len(values))
    if missing := [node for node in nodes if node not in values]:
        raise ValueError(f"{name} has no node {missing[0]!r}. Pass a list with one entry per row.")
    return [values[node] for node in nodes]


def _plain_norm(values: np.ma.MaskedArray) -> Normalize:
    """Span the values, but do not blow the rounding of a constant signal up into a pattern."""
    if not values.count():
        return Normalize(0, 1)
    low, high = values.min(), values.max()
    flat = high - low <= 1e-6 * abs(high)
    margin = 0.1 * (abs(high) or 1) if flat else 0
    return Normalize(low - margin, high + margin)


def _draw(
    matrix: scipy.sparse.csr_array,
    coordinates: Any,
    ax: Any,
    *,
    title: str | None = None,
    nodes: Sequence[Any] | None = None,
    edges: bool = True,
    **style: Any,
) -> tuple[Axes, Any]:
    n = matrix.shape[0]
    points = layout(matrix) if coordinates is None else as_points(coordinates, "coordinates")
    if points.shape not in ((n, 2), (n, 3)):
        raise ValueError(f"coordinates has shape {points.shape}, but needs ({n}, 2) or ({n}, 3).")
    if nodes is not None and len(nodes) != n:
        raise ValueError(f"nodes has {len(nodes)} labels, but the graph has {n} nodes.")
    ax = axes(ax, title, points.shape[1])
    # In points. It shrinks a little slower than the nodes' spacing, so that colours stay visible.
    room = min(ax.bbox.size) * 72 / ax.figure.dpi
    diameter = float(np.clip(0.35 * room / max(n, 1) ** 0.43, 1.2, 12))
    rasterized = n > _MAX_VECTOR_NODES
    if edges and n:
        _draw_edges(ax, matrix, points, linewidth=np.clip(diameter / 10, 0.2, 1), rasterized=rasterized)
    defaults = {"s": diameter**2, "zorder": 2, "rasterized": rasterized}
    if not style.keys() & {"lw", "linewidth", "linewidths"}:
        defaults["linewidths"] = 0
    if points.shape[1] == 3:
        ax.computed_zorder = False
        defaults["depthshade"] = False  # Shading would change the colours that the bar explains.
    dots = ax.scatter(*points.T, **defaults | style)
    for point, name in zip(points, nodes, strict=True) if nodes is not None else ():
        ax.text(*point, f"  {name}", fontsize="small", va="bottom", parse_math=False, zorder=3)
    if points.shape[1] == 3:
        ax.set_box_aspect((1, 1, 1), zoom=1.3)
    # Points on a line would flatten a box that followed them.
    flat = not n or np.ptp(points, axis=0).min() <= 0.05 * np.ptp(points, axis=0).max()
    ax.set_aspect("equal", adjustable="datalim" if flat or points.shape[1] == 3 else "box")
    ax.set_axis_off()
    return ax, dots


def _draw_edges(ax: Any, matrix: scipy.sparse.csr_array, points: np.ndarray, **style: Any) -> None:
    links, dimensions = matrix != 0, points.shape[1]
    ends = points[np.stack(scipy.sparse.triu(links + links.T, 1).coords, 1)]
    ink = np.linalg.norm(ends[:, 0] - ends[:, 1], axis=1).sum() / (np.ptp(points, axis=0).max() or 1)
    if ink > _MAX_INK:
        ends = ends[np.random.default_rng(0).random(len(ends)) < _MAX_INK / ink]
    if dimensions == 2 and links.nnz <= _MAX_ARROWS and (links != links.T).nnz:
        tails, heads = points[
            np.stack((scipy.sparse.triu(links, 1) + scipy.sparse.tril(links, -1)).nonzero())
        ]
        shape = {"angles": "xy", "scale_units": "xy", "scale": 1, "headwidth": 7, "headlength": 9}
        shape |= {"headaxislength": 8, "units": "inches", "width": style["linewidth"] / 72}
        ax.quiver(*tails.T, *(0.7 * (heads - tails)).T, color="0.6", zorder=1, **shape)
    # A few long lines, broken by NaN, draw many times faster than one line per edge.
    broken = np.pad(ends, [(0, 0), (0, 1), (0, 0)], constant_values=np.nan).reshape(-1, dimensions)
    lines = [broken[start : start + 1500] for start in range(0, len(broken), 1500)]
    kind = LineCollection if dimensions == 2 else Line3DCollection
    if lines:
        ax.add_collection(kind(lines, color="0.7", zorder=1, **style), autolim=False)
