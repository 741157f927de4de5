"""Chebyshev series from samples, and their errors, for NumPy and JAX arrays alike.

Samples lie on Lobatto grids, which include both ends of [0, lmax]. Their sizes are powers of two,
so a coarse grid is every few points of a fine one.
"""

from typing import Any

import numpy as np
from jaxtyping import Float, Inexact

from gsp_jax.operators.numerics import epsilon, namespace


def grid(intervals: int) -> Float[np.ndarray, " points"]:
    """Return `intervals + 1` points that fall from 1 to 0."""
    return np.sin(np.linspace(np.pi / 2, 0, intervals + 1)) ** 2


def grid_size(order: int, least: int = 64) -> int:
    """Return a number of intervals on which a series of this order has little aliasing."""
    return max(least, 1 << (4 * order - 1).bit_length())


def series(samples: Inexact[Any, "*bank points"], order: int) -> Inexact[Any, "*bank terms"]:
    """Return the coefficients up to `order`, from samples on a grid of at least its `grid_size`."""
    intervals = grid_size(order)
    coarse = samples[..., :: (samples.shape[-1] - 1) // intervals]
    # Taking the constant out first makes a constant kernel's series exact.
    constant, first = coarse[..., -1:], np.arange(order + 1) == 0
    theta = _cosine_sums(coarse - constant)[..., : order + 1] / intervals
    return namespace(samples).where(first, theta / 2 + constant, theta)


def on_grid(theta: Inexact[Any, "*bank terms"], intervals: int) -> Inexact[Any, "*bank points"]:
    """Return the values of a series on a grid with more points than it has terms."""
    padding = [(0, 0)] * (theta.ndim - 1) + [(0, intervals + 1 - theta.shape[-1])]
    return (_cosine_sums(namespace(theta).pad(theta, padding)) + theta[..., :1]) / 2


def flat_series(table: Inexact[Any, "derivatives *bank points"], lmax: Any, order: int) -> Any:
    """Return `series` of a table's first row, by integrating the next wherever that is nearly constant.

    Differences of such samples cancel, which spoils the slope of the series but not its values.
    """
    theta, values = series(table[0], order), table[0]
    if len(table) == 1 or order == 0:
        return theta
    xp = namespace(table)
    slopes = flat_series(table[1:], lmax, order)
    slopes = xp.concatenate([2 * slopes[..., :1], slopes[..., 1:], 0 * slopes[..., :1]], axis=-1)
    later = (
        (slopes[..., :-2] - slopes[..., 2:]) * lmax[..., None] / 4 / np.arange(1, order + 1, dtype=np.float32)
    )
    size = abs(values).max(-1, keepdims=True)
    flat = abs(values - values[..., -1:]).max(-1, keepdims=True) <= size / 16
    # At a step or a kink the two differ by more than rounding.
    agree = abs(later - theta[..., 1:]).max(-1, keepdims=True) <= 4 * epsilon(values.dtype) * size
    return xp.concatenate([theta[..., :1], xp.where(flat & agree, later, theta[..., 1:])], axis=-1)


def truncation_error(samples: Inexact[Any, "*bank points"], theta: Inexact[Any, "*bank terms"]) -> Any:
    """Return the largest error of a series on the samples' grid, relative to each filter's peak."""
    return _relative(abs(on_grid(theta, samples.shape[-1] - 1) - samples), samples)


def rounding_error(samples: Inexact[Any, "*bank points"], dtype: Any) -> Any:
    """Estimate the relative error of filtering in `dtype`.

    Rounding the rescaled matrix moves each eigenvalue by about lmax eps / 4.
    """
    points = grid(samples.shape[-1] - 1)
    # The samples' own rounding must not pass for a slope.
    noise = epsilon(samples.dtype)
    rises = abs(samples[..., 1:] - samples[..., :-1]) - 4 * noise * abs(samples[..., 1:])
    slopes = rises / (noise * points[:-1] - np.diff(points))
    return epsilon(dtype) * (2 + _relative(slopes, samples) / 4)


def _relative(errors: Any, samples: Any) -> Any:
    peaks = abs(samples).max(-1)
    return (errors.max(-1) / (peaks + (peaks == 0))).max(initial=0)


def _cosine_sums(values: Any) -> Any:
    """The type-1 cosine transform."""
    xp = namespace(values)
    mirrored = xp.concatenate([values, values[..., -2:0:-1]], axis=-1)
    if xp.iscomplexobj(values):
        return xp.fft.fft(mirrored)[..., : values.shape[-1]]
    return xp.fft.rfft(mirrored).real
