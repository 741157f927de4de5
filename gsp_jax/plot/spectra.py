"""Drawing spectra and the responses of filters."""

from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np
from jaxtyping import ArrayLike, Real, Shaped
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from gsp_jax.filters.kernel import KernelLike, evaluate
from gsp_jax.graphs.neighbors import as_finite, as_positive
from gsp_jax.plot.graphs import axes

_EIGENVALUE = "eigenvalue λ"


def spectrum(
    eigenvalues: Real[ArrayLike, " k"],
    coefficients: Shaped[ArrayLike, " k"] | None = None,
    *,
    ax: Axes | None = None,
    title: str | None = None,
    **style: Any,
) -> Axes:
    """Draw a signal's Fourier coefficients at their eigenvalues, or the eigenvalues by their index.

    Args:
        eigenvalues: those of `fourier_basis`.
        coefficients: `gft(U, f)` of one signal. Complex ones are shown by their magnitude.
        ax: where to draw; a new figure by default.
        title: the text above the plot.
        **style: passed to Matplotlib's `plot`.
    """
    frequencies = _as_eigenvalues(eigenvalues)
    style = {"marker": "o", "markersize": 4 if len(frequencies) <= 100 else 2, "linestyle": ""} | style
    if coefficients is None:
        ax = axes(ax, title)
        ax.plot(frequencies, **style)
        ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
        ax.set(xlabel="index", ylabel=_EIGENVALUE)
        return ax
    values = np.asarray(coefficients)
    if values.shape != frequencies.shape:
        raise ValueError(
            f"coefficients has shape {values.shape}, but there are {len(frequencies)} eigenvalues. "
            "Pass gft(U, f) of one signal."
        )
    ax = axes(ax, title)
    heights, name = _heights(values, "coefficient")
    (dots,) = ax.plot(frequencies, heights, **style)
    ax.vlines(frequencies, 0, heights, color=dots.get_color(), linewidth=0.8)
    ax.axhline(0, color="0.7", linewidth=0.8, zorder=1)
    ax.set(xlabel=_EIGENVALUE, ylabel=name)
    return ax


def response(
    kernel: KernelLike,
    lmax: Real[ArrayLike, ""],
    *,
    ax: Axes | None = None,
    title: str | None = None,
    labels: Sequence[str] | None = None,
    eigenvalues: Real[ArrayLike, " k"] | None = None,
    **style: Any,
) -> Axes:
    """Draw a kernel, or each kernel of a bank, from 0 to `lmax`.

    Args:
        kernel: a function of the eigenvalues, a bank or a list. A complex response is shown by its
            magnitude.
        lmax: the end of the spectrum, such as `spectral_bound(L)`.
        ax: where to draw; a new figure by default.
        title: the text above the plot.
        labels: a legend entry for each kernel.
        eigenvalues: marked along the bottom, to show where the response matters.
        **style: passed to Matplotlib's `plot`.
    """
    top = as_positive(float(as_finite(lmax, "lmax")) if np.ndim(lmax) == 0 else lmax, "lmax")
    # The coarse scales of a wavelet bank are narrow peaks close to zero.
    points = top * np.union1d(np.linspace(0, 1, 1001), np.geomspace(1e-6, 0.05, 300))
    curves, name = _heights(np.asarray(evaluate(kernel, jnp.asarray(points))), "response")
    curves = curves.reshape(-1, len(points))
    labels = [labels] if isinstance(labels, str) else labels
    if labels is not None and len(labels) != len(curves):
        raise ValueError(f"There are {len(labels)} labels for {len(curves)} kernels. Pass one for each.")
    marks = None if eigenvalues is None else _as_eigenvalues(eigenvalues)
    ax = axes(ax, title)
    lines = ax.plot(points, curves.T, **style)
    if marks is not None:
        ax.vlines(marks, 0, 0.03, transform=ax.get_xaxis_transform(), color="0.4", linewidth=0.5)
    if labels is not None:
        for line, label in zip(lines, labels, strict=True):
            line.set_label(label)
            line.set_gid("labelled")
        _legend(ax)
    ax.set(xlabel=_EIGENVALUE, ylabel=name)
    return ax


def _legend(ax: Axes) -> None:
    """List the labelled lines, of earlier calls too, without reading `$` or a leading `_` as markup."""
    lines = [line for line in ax.lines if line.get_gid() or not str(line.get_label()).startswith("_")]
    for text, line in zip(ax.legend(lines, ["label"] * len(lines)).get_texts(), lines, strict=True):
        text.set(text=line.get_label(), parse_math=False)


def _as_eigenvalues(eigenvalues: Any) -> np.ndarray:
    values = as_finite(getattr(eigenvalues, "eigenvalues", eigenvalues), "eigenvalues")
    if values.ndim != 1:
        raise ValueError(f"eigenvalues has shape {values.shape}. Pass fourier_basis(L).eigenvalues.")
    return values


def _heights(values: np.ndarray, name: str) -> tuple[np.ndarray, str]:
    return (abs(values), f"|{name}|") if np.iscomplexobj(values) else (values.astype(float), name)
