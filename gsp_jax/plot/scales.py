"""Drawing a signal by frequency and place: spectrograms and wavelet coefficients."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from jaxtyping import ArrayLike, Real
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator

from gsp_jax.graphs.convert import square_csr
from gsp_jax.graphs.neighbors import as_finite
from gsp_jax.plot.graphs import axes, signal
from gsp_jax.plot.placement import layout

_MAX_PANELS = 64


def spectrogram(
    power: Real[ArrayLike, "n k"],
    eigenvalues: Real[ArrayLike, " k"] | None = None,
    *,
    sort_by: Real[ArrayLike, " n"] | None = None,
    ax: Axes | None = None,
    title: str | None = None,
    colorbar: bool = True,
    **style: Any,
) -> Axes:
    """Draw a spectrogram, with the nodes across and the frequencies upwards.

    Args:
        power: `spectrogram(L, U, window, f)` of one signal.
        eigenvalues: to label the rows with, in place of their indices.
        sort_by: a value for each node, such as a coordinate or a cluster, to order the nodes by.
        ax: where to draw; a new figure by default.
        title: the text above the plot.
        colorbar: whether to add a colour bar.
        **style: passed to Matplotlib's `imshow`, such as `norm="log"`.
    """
    values = np.asarray(power)
    if values.ndim != 2 or values.size == 0 or np.iscomplexobj(values) or (values < 0).any():
        raise ValueError(
            f"power is {values.dtype} of shape {values.shape}, but must be (nodes, frequencies) and not "
            "negative. Pass spectrogram(...) of one signal, or abs(S) ** 2."
        )
    if sort_by is not None:
        values = values[np.argsort(_one_each(sort_by, len(values), "sort_by"), kind="stable")]
    marks = None if eigenvalues is None else _one_each(eigenvalues, values.shape[1], "eigenvalues")
    ax = axes(ax, title)
    cmap = plt.get_cmap(style.pop("cmap", None)).with_extremes(bad="black")
    style = {"origin": "lower", "aspect": "auto"} | style
    image = ax.imshow(values.T.astype(float), cmap=cmap, **style)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
    if marks is not None:
        ax.yaxis.set_major_formatter(
            FuncFormatter(lambda row, _: f"{marks[round(row)]:.3g}" if 0 <= round(row) < len(marks) else "")
        )
    ax.set_xlabel("node" if sort_by is None else "nodes, sorted")
    ax.set_ylabel("frequency index" if marks is None else "eigenvalue λ")
    if colorbar:
        ax.figure.colorbar(image, ax=ax, label="power")
    return ax


def coefficients(
    A: Any,
    c: Real[ArrayLike, "filters n"],
    coordinates: Real[ArrayLike, "n dim"] | None = None,
    *,
    ax: Sequence[Axes] | np.ndarray | None = None,
    title: str | None = None,
    labels: Sequence[str] | None = None,
    **options: Any,
) -> list[Axes]:
    """Draw each filter's coefficients on the graph in a panel of its own, and return the panels.

    Args:
        A: an adjacency matrix, or any graph that `as_sparse` takes.
        c: `apply_filter(L, bank, f)` of one signal, or `atoms(L, bank, node)`.
        coordinates: 2-D or 3-D positions; `layout(A)` by default.
        ax: one axes for each filter; a new figure by default.
        title: the text above the figure.
        labels: a title for each panel.
        **options: those of `signal`. Each panel has its own colour scale unless `vmin` and `vmax` are set.
    """
    values, n = np.asarray(c), square_csr(A).shape[0]
    if values.ndim != 2 or values.shape[1] != n or not 0 < len(values) <= _MAX_PANELS:
        raise ValueError(
            f"c has shape {values.shape}, but must be (filters, {n}) with 1 to {_MAX_PANELS} filters. "
            "For one of several signals, pass c[:, :, 0]."
        )
    names = [f"filter {j}" for j in range(len(values))] if labels is None else labels
    if isinstance(names, str) or len(names) != len(values):
        raise ValueError(f"labels must list one text for each of the {len(values)} filters.")
    points: Any = layout(A) if coordinates is None else coordinates
    panels = _panels(len(values), points) if ax is None else list(np.ravel(np.asarray(ax, object)))
    if len(panels) != len(values):
        raise ValueError(f"ax has {len(panels)} axes for {len(values)} filters. Pass one for each.")
    for panel, row, name in zip(panels, values, names, strict=True):
        signal(A, row, points, ax=panel, title=name, **options)
    if title is not None:
        panels[0].figure.suptitle(title, parse_math=False)
    return panels


def _panels(count: int, points: Any) -> list[Axes]:
    rows = math.ceil(count / max(4, math.isqrt(count)))
    columns = math.ceil(count / rows)
    shape = np.shape(list(points.values()) if isinstance(points, Mapping) else points)
    figure = plt.figure(figsize=(3.4 * columns, 2.9 * rows), layout="constrained")
    projection = "3d" if shape[1:] == (3,) else None
    return [figure.add_subplot(rows, columns, j + 1, projection=projection) for j in range(count)]


def _one_each(values: Any, count: int, name: str) -> np.ndarray:
    array = as_finite(values, name)
    if array.shape != (count,):
        raise ValueError(f"{name} has shape {array.shape}, but needs ({count},).")
    return array
