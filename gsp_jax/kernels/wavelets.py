"""Banks of one low-pass kernel and the dilations of one band-pass kernel."""

from collections.abc import Callable
from typing import Any

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float

from gsp_jax.filters.kernel import Kernel
from gsp_jax.kernels.build import POSITIVE, Parameter, build, top
from gsp_jax.operators.arguments import as_count

_SPLINE_PEAK = 1 + 2 / 27**0.5


def hammond(
    lmax: Float[ArrayLike, ""],
    num_scales: int | None = None,
    *,
    scales: Float[ArrayLike, " scales"] | None = None,
    lowpass_factor: Float[ArrayLike, ""] = 20.0,
) -> Kernel:
    """Return a low-pass kernel and `num_scales` spline wavelets g(t lambda), from coarse to fine.

    g(x) is x^2 below 1, 4 / x^2 above 2, and the cubic that joins them smoothly in between.

    Args:
        lmax: the end of the spectrum, such as `spectral_bound(L)`.
        num_scales: the number of wavelets. The bank has one filter more.
        scales: each wavelet's t, in place of `num_scales`. By default they fall geometrically from
            2 lowpass_factor / lmax to 1 / lmax.
        lowpass_factor: the low-pass kernel covers the spectrum up to about lmax / lowpass_factor.

    Examples:
        >>> gsp.kernels.hammond(2.0, 4)(jnp.linspace(0, 2, 9)).shape
        (5, 9)

    References:
        Hammond, Vandergheynst and Gribonval, Wavelets on graphs via spectral graph theory, 2011.
    """
    return _dilations(_hammond, lmax, num_scales, scales, lowpass_factor)


def mexican_hat(
    lmax: Float[ArrayLike, ""],
    num_scales: int | None = None,
    *,
    scales: Float[ArrayLike, " scales"] | None = None,
    lowpass_factor: Float[ArrayLike, ""] = 20.0,
    normalize: bool = False,
) -> Kernel:
    """Return `hammond`'s bank with the wavelet g(x) = x exp(-x), which needs a far lower order.

    `normalize=True` multiplies each wavelet by the square root of its scale.
    """
    return _dilations(_mexican_hat, lmax, num_scales, scales, lowpass_factor, normalize=bool(normalize))


def _dilations(
    formula: Callable[..., Array], lmax: Any, count: Any, scales: Any, factor: Any, **options: Any
) -> Kernel:
    parameters = [top(lmax), Parameter("lowpass_factor", factor, POSITIVE, scalar=True)]
    if (count is None) == (scales is None):
        raise ValueError("Pass either num_scales or scales.")
    if scales is None:
        return build(formula, *parameters, count=as_count(count, "num_scales", 1), **options)
    kernel = build(formula, *parameters, Parameter("scales", scales, POSITIVE), **options)
    if (shape := kernel.parameters[-1].shape) != (max(1, int(np.prod(shape))),):
        raise ValueError(f"scales must list one number for each wavelet, but has shape {shape}.")
    return kernel


def _scales(lmax: Array, factor: Array, scales: Array | None, count: int) -> Float[Array, "scales 1"]:
    if scales is None:
        scales = (2 * factor) ** np.linspace(1, 0, count, dtype=lmax.dtype) / lmax
    return scales[:, None]


def _hammond(x: Array, lmax: Array, factor: Array, scales: Array | None = None, *, count: int = 0) -> Array:
    y = _scales(lmax, factor, scales, count) * x
    cubic = 1 + (y - 1) * (y - 2) * (y - 3)
    wavelets = jnp.where(y < 1, y**2, jnp.where(y < 2, cubic, 4 / jnp.where(y < 2, 2, y) ** 2))
    return jnp.vstack([_SPLINE_PEAK * jnp.exp(-((x * factor / (0.6 * lmax)) ** 4)), wavelets])


def _mexican_hat(
    x: Array, lmax: Array, factor: Array, scales: Array | None = None, *, count: int = 0, normalize: bool
) -> Array:
    t = _scales(lmax, factor, scales, count)
    wavelets = (jnp.sqrt(t) if normalize else 1) * t * x * jnp.exp(-t * x)
    return jnp.vstack([1.2 * jnp.exp(-1 - (x * factor / (0.4 * lmax)) ** 4), wavelets])
