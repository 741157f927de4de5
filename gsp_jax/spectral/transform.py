"""The graph Fourier transform, and filtering in it."""

import math
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Inexact, Shaped

from gsp_jax.operators import as_signal
from gsp_jax.operators.numerics import as_array, contract, filter_dtype, float_dtype, like_signal
from gsp_jax.spectral.fourier import FourierBasis


def gft(U: Inexact[ArrayLike, "n k"], f: Shaped[ArrayLike, "n *signals"]) -> Inexact[Array, "k *signals"]:
    """Return the Fourier coefficients U^H f.

    Examples:
        >>> _, U = gsp.fourier_basis(gsp.laplacian(gsp.from_edges([0, 1, 2], [1, 2, 3])))
        >>> round(float(gsp.gft(U, jnp.ones(4))[0]), 4)
        2.0
    """
    U = as_basis(U)
    return _gft(U, as_signal(f, len(U)))


def igft(
    U: Inexact[ArrayLike, "n k"], f_hat: Shaped[ArrayLike, "k *signals"]
) -> Inexact[Array, "n *signals"]:
    """Return the signal U f_hat that has the given Fourier coefficients."""
    U, f_hat = as_basis(U), as_array(f_hat, "f_hat")
    if f_hat.shape[:1] != U.shape[1:]:
        raise ValueError(
            f"f_hat has shape {f_hat.shape} but needs one row for each of U's {U.shape[1]} columns."
        )
    return _igft(U, f_hat)


def convolve(
    U: Inexact[ArrayLike, "n k"], f: Shaped[ArrayLike, "n ..."], g: Shaped[ArrayLike, "n ..."]
) -> Inexact[Array, "n ..."]:
    """Return U (U^H f * U^H g), the signal whose transform is the product of theirs.

    The axes after the first broadcast, so one `g` of shape `(n,)` convolves many signals.
    """
    U = as_basis(U)
    f, g = as_signal(f, len(U)), as_signal(g, len(U), "g")
    try:
        jnp.broadcast_shapes(f.shape[1:], g.shape[1:])
    except ValueError:
        raise ValueError(f"f {f.shape} and g {g.shape} do not broadcast after the node axis.") from None
    return _convolve(U, f, g)


def spectral_filter(
    U: Inexact[ArrayLike, "n k"],
    response: Shaped[ArrayLike, "*bank k"],
    f: Shaped[ArrayLike, "n *signals"],
) -> Inexact[Array, "..."]:
    """Return U diag(response) U^H f, of shape `(*bank, *f.shape)`.

    Examples:
        >>> eigenvalues, U = gsp.fourier_basis(gsp.laplacian(gsp.from_edges([0, 1], [1, 2])))
        >>> y = gsp.spectral_filter(U, 1 / (1 + eigenvalues), jnp.array([1, 0, 0]))
        >>> [round(value, 4) for value in y.tolist()]
        [0.625, 0.25, 0.125]
    """
    if callable(response):
        raise TypeError("response must be an array: pass kernel(eigenvalues), or use apply_filter.")
    U, response = as_basis(U), as_array(response, "response")
    if response.shape[-1:] != U.shape[1:]:
        raise ValueError(
            f"response has shape {response.shape}, but its last axis must match U's {U.shape[1]} columns."
        )
    return _spectral_filter(U, response, as_signal(f, len(U)))


def as_basis(U: Any) -> Any:
    """Check a matrix of eigenvectors."""
    if isinstance(U, FourierBasis):
        raise TypeError("U must be the eigenvectors alone: eigenvalues, U = fourier_basis(L).")
    U = as_array(U, "U")
    if U.ndim != 2:
        raise ValueError(f"U must be (nodes, k), but has shape {U.shape}. Use vmap for a stack.")
    return U


def _analyse(U: Array, f: Array) -> Array:
    dtype = float_dtype(U.dtype, f.dtype)
    return contract("nk,n...->k...", U.conj().astype(dtype), f.astype(dtype))


@jax.jit
def _gft(U: Array, f: Array) -> Array:
    return like_signal(_analyse(U, f), f)


@jax.jit
def _igft(U: Array, f_hat: Array) -> Array:
    return _gft(U.T.conj(), f_hat)


@jax.jit
def _convolve(U: Array, f: Array, g: Array) -> Array:
    product = jax.vmap(jnp.multiply)(_analyse(U, f), _analyse(U, g))
    return like_signal(_igft(U, product), f)


@jax.jit
def _spectral_filter(U: Array, response: Array, f: Array) -> Array:
    dtype = filter_dtype(U.dtype, f.dtype, response.dtype)
    filtered = jax.vmap(lambda g: _igft(U, jax.vmap(jnp.multiply)(g, _analyse(U, f))))
    y = filtered(response.astype(dtype).reshape(math.prod(response.shape[:-1]), U.shape[1]))
    return like_signal(y.reshape(response.shape[:-1] + f.shape), f)
