"""Ready-made kernels. Parameters are differentiable, and an array of them gives a bank."""

from typing import Any

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float

from gsp_jax.filters.kernel import Kernel
from gsp_jax.operators.numerics import as_array, concrete

__all__ = ["Kernel", "heat", "tikhonov"]


def heat(t: Float[ArrayLike, "*bank"]) -> Kernel:
    """Return exp(-t lambda), diffusion for a time t. A negative time sharpens.

    Examples:
        >>> gsp.kernels.heat(jnp.array([0.0, 1.0]))(jnp.zeros(3)).shape
        (2, 3)
    """
    return Kernel(_heat, (_parameter(t, "t"),))


def tikhonov(gamma: Float[ArrayLike, "*bank"]) -> Kernel:
    """Return 1 / (1 + gamma lambda), which minimises |x - f|^2 + gamma x^T L x.

    Examples:
        >>> gsp.kernels.tikhonov(1.0)(jnp.array([0, 1, 3])).tolist()
        [1.0, 0.5, 0.25]
    """
    return Kernel(_tikhonov, (_parameter(gamma, "gamma", minimum=0),))


def _heat(x: Array, t: Array) -> Array:
    return jnp.exp(-t[..., None] * x)


def _tikhonov(x: Array, gamma: Array) -> Array:
    return 1 / (1 + gamma[..., None] * x) * jnp.where(gamma < 0, jnp.nan, 1)[..., None]


def _parameter(value: Any, name: str, minimum: float = -np.inf) -> Any:
    value = as_array(value, name)
    known = concrete(value)
    if jnp.iscomplexobj(value) or (known is not None and not np.isfinite(known).all()):
        raise ValueError(f"{name} must be real and finite, not {known}.")
    if known is not None and (known < minimum).any():
        raise ValueError(f"{name} must be at least {minimum:g}, not {known}.")
    return value
