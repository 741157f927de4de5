"""Kernels of diffusion, regularisation and waves. An array of parameters gives a bank."""

import math
from collections.abc import Callable

import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float

from gsp_jax.filters.kernel import Kernel
from gsp_jax.kernels.build import NOT_NEGATIVE, POSITIVE, Domain, Parameter, build

_PROBABILITY = Domain("above 0 and at most 1", lambda value: (value > 0) & (value <= 1))
# Taylor coefficients of cos(sqrt(u)) and of arcsin(sqrt(u))^2 / u.
_COSINE = [(-1) ** k / math.factorial(2 * k) for k in range(9)]
_ARCSINE = [2 * 4**k * math.factorial(k) ** 2 / math.factorial(2 * k + 2) for k in range(12)]
_NEAR_ZERO = 0.05


def heat(t: Float[ArrayLike, "*bank"]) -> Kernel:
    """Return exp(-t lambda), diffusion for a time t. A negative time sharpens.

    Examples:
        >>> gsp.kernels.heat(jnp.array([0.0, 1.0]))(jnp.zeros(3)).shape
        (2, 3)
    """
    return build(_heat, Parameter("t", t))


def tikhonov(gamma: Float[ArrayLike, "*bank"]) -> Kernel:
    """Return 1 / (1 + gamma lambda), which minimises |x - f|^2 + gamma x^T L x.

    Examples:
        >>> gsp.kernels.tikhonov(1.0)(jnp.array([0, 1, 3])).tolist()
        [1.0, 0.5, 0.25]
    """
    return build(_tikhonov, Parameter("gamma", gamma, NOT_NEGATIVE))


def pagerank(alpha: Float[ArrayLike, "*bank"]) -> Kernel:
    """Return alpha / (alpha + (1 - alpha) lambda), a walk that restarts with probability alpha.

    With `laplacian(A, "random_walk").T` it turns a distribution of restarts into personalised
    PageRank. With the normalised Laplacian it is the symmetric form that PPNP uses.

    Examples:
        >>> gsp.kernels.pagerank(0.5)(jnp.array([0, 1])).tolist()
        [1.0, 0.5]
    """
    return build(_pagerank, Parameter("alpha", alpha, _PROBABILITY))


def matern(nu: Float[ArrayLike, "*bank"], kappa: Float[ArrayLike, "*bank"]) -> Kernel:
    """Return (2 nu / kappa^2 + lambda)^-nu, a covariance of smoothness nu and length scale kappa.

    References:
        Borovitskiy et al., Matern Gaussian processes on graphs, 2021.
    """
    return build(_matern, Parameter("nu", nu, POSITIVE), Parameter("kappa", kappa, POSITIVE))


def wave(t: Float[ArrayLike, "*bank"], step: Float[ArrayLike, "*bank"] = 0.0) -> Kernel:
    """Return cos(t sqrt(lambda)), which solves x'' = -L x for a signal that starts at rest.

    Args:
        t: the time.
        step: if not zero, the kernel is that of leapfrog integration with this time step,
            cos(t / step * arccos(1 - step^2 lambda / 2)). It is NaN above lambda = 4 / step^2,
            where the integration is unstable.
    """
    return build(_wave, Parameter("t", t), Parameter("step", step, NOT_NEGATIVE))


def _heat(x: Array, t: Array) -> Array:
    return jnp.exp(-t[..., None] * x)


def _tikhonov(x: Array, gamma: Array) -> Array:
    return 1 / (1 + gamma[..., None] * x)


def _pagerank(x: Array, alpha: Array) -> Array:
    return _tikhonov(x, 1 / alpha - 1)


def _matern(x: Array, nu: Array, kappa: Array) -> Array:
    return ((2 * nu / kappa**2)[..., None] + x) ** -nu[..., None]


def _wave(x: Array, t: Array, step: Array) -> Array:
    squared = step[..., None] ** 2 * x / 4
    stretch = _even(
        squared, _ARCSINE, lambda z: (jnp.arcsin(z) / z) ** 2, lambda z: (jnp.arcsinh(z) / z) ** 2
    )
    return _even(t[..., None] ** 2 * x * stretch, _COSINE, jnp.cos, jnp.cosh)


def _even(
    u: Array, taylor: list[float], real: Callable[[Array], Array], imaginary: Callable[[Array], Array]
) -> Array:
    """Return an even function of sqrt(u). It is smooth at zero, although the root is not."""
    above, below = u > _NEAR_ZERO, u < -_NEAR_ZERO
    near = jnp.polyval(jnp.array(taylor[::-1], u.dtype), jnp.where(above | below, 0, u))
    positive = real(jnp.sqrt(jnp.where(above, u, _NEAR_ZERO)))
    negative = imaginary(jnp.sqrt(jnp.where(below, -u, _NEAR_ZERO)))
    return jnp.where(above, positive, jnp.where(below, negative, near))
