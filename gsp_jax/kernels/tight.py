"""Tight banks: the squares of their filters add up to a constant, from low frequencies to high.

They stay tight above `lmax`, where the last filter takes over. So a bank made for the largest
eigenvalue also suits the looser bound that filtering uses, and one bank suits many graphs.
"""

from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float

from gsp_jax.filters.kernel import Kernel
from gsp_jax.kernels.build import POSITIVE, Parameter, build, clamp, top
from gsp_jax.operators.arguments import as_count

Scalar = Float[ArrayLike, ""]


def meyer(lmax: Scalar, num_scales: int) -> Kernel:
    """Return a low-pass kernel and `num_scales` Meyer wavelets, an octave apart.

    Examples:
        >>> values = gsp.kernels.meyer(2.0, 3)(jnp.linspace(0, 2, 50))
        >>> values.shape, bool(jnp.allclose((values**2).sum(0), 1))
        ((4, 50), True)

    References:
        Leonardi and Van De Ville, Tight wavelet frames on multislice graphs, 2013.
    """
    return build(_meyer, top(lmax), count=as_count(num_scales, "num_scales", 1))


def simple_tight(lmax: Scalar, num_scales: int) -> Kernel:
    """Return `meyer`'s octaves with edges that rise as a squared sine."""
    return build(_simple_tight, top(lmax), count=as_count(num_scales, "num_scales", 1))


def itersine(lmax: Scalar, num_filters: int, overlap: int = 2) -> Kernel:
    """Return evenly spaced copies of the window sin(pi/2 cos(pi x)^2), `overlap` deep everywhere."""
    overlap = as_count(overlap, "overlap", 2)
    if overlap % 2:
        raise ValueError(f"overlap is {overlap}, but the bank is tight only if it is even.")
    return build(_itersine, top(lmax), count=as_count(num_filters, "num_filters", overlap), overlap=overlap)


def half_cosine(lmax: Scalar, num_filters: int) -> Kernel:
    """Return evenly spaced Hann windows, three deep everywhere. Their squares add up to 9/8.

    References:
        Shuman, Wiesmeyr, Holighaus and Vandergheynst, Spectrum-adapted tight graph wavelet and
        vertex-frequency frames, 2015.
    """
    return build(_half_cosine, top(lmax), count=as_count(num_filters, "num_filters", 3))


def held(lmax: Scalar, a: Scalar = 2 / 3) -> Kernel:
    """Return a low- and a high-pass kernel that cross over on a cubic, from a lmax / 2 to a lmax."""
    return _pair(_held, lmax, a)


def simoncelli(lmax: Scalar, a: Scalar = 2 / 3) -> Kernel:
    """Return a low- and a high-pass kernel that cross over on a logarithm, from a lmax / 2 to a lmax."""
    return _pair(_simoncelli, lmax, a)


def papadakis(lmax: Scalar, a: Scalar = 0.75) -> Kernel:
    """Return a low- and a high-pass kernel that cross over evenly, from a lmax / 2 to 5 a lmax / 6."""
    return _pair(_papadakis, lmax, a)


def regular(lmax: Scalar, degree: int = 2) -> Kernel:
    """Return a low- and a high-pass kernel that cross over on `degree` nested sines, from 0 to lmax."""
    return build(_regular, top(lmax), degree=as_count(degree, "degree"))


def _pair(formula: Callable[..., Array], lmax: Any, a: Any) -> Kernel:
    return build(formula, top(lmax), Parameter("a", a, POSITIVE, scalar=True))


def _turn(t: Array) -> Array:
    """Return the falling and the rising side of a crossover that is a share t complete."""
    return jnp.sin(np.pi / 2 * jnp.stack([1 - t, t]))


def _held(x: Array, lmax: Array, a: Array) -> Array:
    t = clamp(2 * x / (a * lmax) - 1, 0, 1)
    return _turn(t**2 * (3 - 2 * t))


def _simoncelli(x: Array, lmax: Array, a: Array) -> Array:
    return _turn(jnp.log2(clamp(2 * x / (a * lmax), 1, 2)))


def _papadakis(x: Array, lmax: Array, a: Array) -> Array:
    return _turn(clamp(3 * x / (a * lmax) - 1.5, 0, 1))


def _regular(x: Array, lmax: Array, *, degree: int) -> Array:
    s = clamp(2 * x / lmax - 1, -1, 1)
    for _ in range(degree):
        s = jnp.sin(np.pi / 2 * s)
    return _turn((1 + s) / 2)


def _octaves(x: Array, lmax: Array, count: int) -> Float[Array, "count n"]:
    """Return how far x is through each of the octaves that end at lmax."""
    return clamp(x / lmax * 2 ** np.arange(count, 0, -1, dtype=x.dtype)[:, None] - 1, 0, 1)


def _between(falling: Array, rising: Array) -> Array:
    """Return the filters that lie before, between and after a row of crossovers."""
    ones = jnp.ones_like(falling[:1])
    return jnp.vstack([ones, rising]) * jnp.vstack([falling, ones])


def _meyer(x: Array, lmax: Array, *, count: int) -> Array:
    t = _octaves(x, lmax, count)
    # The polynomial is symmetric about the middle, and loses fewer digits on the near side.
    near = jnp.where(t < 0.5, t, 1 - t)
    share = near**4 * (35 - 84 * near + 70 * near**2 - 20 * near**3)
    return _between(*_turn(jnp.where(t < 0.5, share, 1 - share)))


def _simple_tight(x: Array, lmax: Array, *, count: int) -> Array:
    cosine, sine = _turn(_octaves(x, lmax, count))
    return _between(cosine * jnp.sqrt(1 + sine**2), sine**2)


def _windows(x: Array, lmax: Array, count: int, overlap: int) -> Float[Array, "count n"]:
    """Return Hann windows that cover [0, lmax] `overlap` deep."""
    position = x / lmax * (count - overlap + 1) - np.arange(1, count + 1, dtype=x.dtype)[:, None]
    inside = (position > -overlap) & (position < 0)
    return jnp.where(inside, jnp.sin(np.pi / overlap * position) ** 2, 0)


def _closed(values: Array, beyond: Array, total: float) -> Array:
    """Let the last filter make up the total beyond lmax."""
    rest = jnp.where(beyond, total - (values[:-1] ** 2).sum(0), 1)
    return values.at[-1].set(jnp.where(beyond, jnp.sqrt(rest), values[-1]))


def _itersine(x: Array, lmax: Array, *, count: int, overlap: int) -> Array:
    return _closed((2 / overlap) ** 0.5 * jnp.sin(np.pi / 2 * _windows(x, lmax, count, overlap)), x > lmax, 1)


def _half_cosine(x: Array, lmax: Array, *, count: int) -> Array:
    return _closed(_windows(x, lmax, count, 3), x > lmax, 9 / 8)
