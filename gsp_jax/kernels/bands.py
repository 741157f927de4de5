"""Low-, high- and band-pass kernels, ideal or smooth, and Jackson's damping."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float

from gsp_jax.filters.approximation import grid, grid_size, series
from gsp_jax.filters.kernel import Kernel, KernelLike, evaluate
from gsp_jax.filters.polynomial import poly_response
from gsp_jax.kernels.build import POSITIVE, Parameter, build, clamp, derive, top
from gsp_jax.operators.arguments import as_count
from gsp_jax.operators.numerics import concrete
from gsp_jax.spectral.density import jackson_factors

Edge = Float[ArrayLike, "*bank"]


def low_pass(cutoff: Edge, width: Edge | None = None, *, steepness: Edge = 1.0) -> Kernel:
    """Return a kernel that is 1 up to `cutoff` and 0 above it.

    Args:
        cutoff: an eigenvalue, not a share of lmax.
        width: the length of an infinitely smooth transition, centred on the cutoff. Without it the
            kernel is an ideal step, which needs `method="exact"` or `jackson`.
        steepness: s in the transition e(t) / (e(t) + e(1 - t)), where e(t) = exp(-s / t).

    Examples:
        >>> gsp.kernels.low_pass(1.0, width=0.5)(jnp.array([0.75, 1.0, 1.25])).tolist()
        [1.0, 0.5, 0.0]
    """
    return _band([Parameter("cutoff", cutoff)], (-1,), width, steepness)


def high_pass(cutoff: Edge, width: Edge | None = None, *, steepness: Edge = 1.0) -> Kernel:
    """Return a kernel that is 0 below `cutoff` and 1 from it on. The options are `low_pass`'s."""
    return _band([Parameter("cutoff", cutoff)], (1,), width, steepness)


def band_pass(low: Edge, high: Edge, width: Edge | None = None, *, steepness: Edge = 1.0) -> Kernel:
    """Return the product of `high_pass(low)` and `low_pass(high)`, with the same options."""
    kernel = _band([Parameter("low", low), Parameter("high", high)], (1, -1), width, steepness)
    first, second = map(concrete, kernel.parameters[:2])
    if first is not None and second is not None and (first > second).any():
        raise ValueError(f"low is {first}, above high, which is {second}. Swap them.")
    return kernel


def jackson(kernel: KernelLike, lmax: Float[ArrayLike, ""], order: int) -> Callable[[Array], Array]:
    """Return a kernel's Chebyshev series of a given order, damped so that it does not overshoot.

    The result stays between the kernel's extremes, and blurs a step over about pi / order in the
    angle arccos(2 lambda / lmax - 1). It is constant outside [0, lmax]. Filtering with the same
    `order` and `lmax` is exact.

    Examples:
        >>> g = gsp.kernels.jackson(gsp.kernels.low_pass(1.0), 2.0, order=40)
        >>> [round(value, 2) for value in g(jnp.array([0.5, 1.0, 1.5])).tolist()]
        [1.0, 0.5, 0.0]

    References:
        Weisse, Wellein, Alvermann and Fehske, The kernel polynomial method, 2006.
    """
    return derive(_jackson, [kernel], top(lmax), order=as_count(order, "order"))


def _band(edges: list[Parameter], sides: tuple[int, ...], width: Any, steepness: Any) -> Kernel:
    """`sides` says for each edge whether the kernel rises (1) or falls (-1) there."""
    if width is None:
        return build(_ideal_band, *edges, sides=sides)
    shape = Parameter("width", width, POSITIVE), Parameter("steepness", steepness, POSITIVE)
    return build(_smooth_band, *edges, *shape, sides=sides)


def _ideal_band(x: Array, *edges: Array, sides: tuple[int, ...]) -> Array:
    values = _ordered(edges)
    for edge, side in zip(edges, sides, strict=True):
        # XLA turns a product with booleans into a selection, which would drop a NaN.
        values = values * jnp.where(side * (x - edge[..., None]) >= 0, 1.0, 0.0)
    return values


def _smooth_band(x: Array, *parameters: Array, sides: tuple[int, ...]) -> Array:
    *edges, width, steepness = parameters
    values = _ordered(edges)
    for edge, side in zip(edges, sides, strict=True):
        t = 0.5 + side * (x - edge[..., None]) / width[..., None]
        inside = (t > 0) & (t < 1)
        safe = jnp.where(inside, t, 0.5)
        rise = jax.nn.sigmoid(steepness[..., None] * (1 / (1 - safe) - 1 / safe))
        values = values * jnp.where(inside, rise, t >= 1)
    return values


def _ordered(edges: Any) -> Array:
    """One, or NaN for a band that ends before it starts."""
    return jnp.where(edges[0] > edges[-1], jnp.nan, 1).astype(edges[0].dtype)[..., None]


def _jackson(x: Array, kernel: Any, lmax: Array, *, order: int) -> Array:
    response = getattr(kernel, "response", None)
    if response is not None and getattr(response, "formula", None) is _ideal_band:
        edges = [jnp.asarray(edge, x.dtype) for edge in kernel.parameters]
        theta = _step_series(edges, dict(response.options)["sides"], lmax, order)
    else:
        theta = series(evaluate(kernel, lmax * grid(grid_size(order)).astype(x.dtype)), order)
    s = 2 * x / lmax - 1
    return poly_response(theta * jackson_factors(order).astype(x.dtype), clamp(s, -1, 1), basis="chebyshev")


def _step_series(edges: list[Array], sides: tuple[int, ...], lmax: Array, order: int) -> Array:
    """Return an ideal band's coefficients in closed form, which samples would only approach."""
    k = np.arange(order + 1, dtype=lmax.dtype)
    theta = (k == 0) * float(1 not in sides)
    for edge, side in zip(edges, sides, strict=True):
        s = 2 * edge[..., None] / lmax - 1
        angle = jnp.where(abs(s) < 1, jnp.arccos(jnp.where(abs(s) < 1, s, 0)), jnp.where(s < 0, np.pi, 0))
        theta = theta + side * jnp.where(k == 0, angle, 2 * jnp.sin(k * angle) / np.maximum(k, 1)) / np.pi
    return (theta * _ordered(edges)).astype(lmax.dtype)
