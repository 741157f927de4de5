"""Stationary random signals, whose covariance is a function of L: their spectrum, and Wiener filters."""

import functools
import math
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Bool, Float, Inexact, Shaped

from gsp_jax.filters.apply import apply_filter
from gsp_jax.filters.approximation import grid, grid_size, series
from gsp_jax.filters.kernel import Kernel, evaluate
from gsp_jax.linalg.bounds import as_lmax, bad_lmax, bound, interval_faults, scaled, usable
from gsp_jax.linalg.components import component_roots
from gsp_jax.linalg.moments import chebyshev_moments
from gsp_jax.linalg.probes import real_nodes, trace_probes
from gsp_jax.linalg.subspace import NullSpace
from gsp_jax.operators import Fault, Matrix, Operator, as_operator, as_signal, checked, faults
from gsp_jax.operators.arguments import as_count
from gsp_jax.operators.base import ROUNDING_ULPS
from gsp_jax.operators.numerics import (
    as_array,
    concrete,
    contract,
    divide_or_zero,
    epsilon,
    float_dtype,
    inverse_sqrt,
    take,
)
from gsp_jax.spectral.fourier import as_node_mask

Spectrum = Callable[[Array], ArrayLike] | Float[ArrayLike, ""]

# A window's standard deviation, in spacings of the bands.
_WIDTH = 0.6
# The terms for each band with which a Chebyshev series matches a window to 1e-7.
_TERMS_PER_BAND = 5
# The share of all energy and eigenvalues lent to each band, so an empty one is no ratio of roundings.
_PRIOR = 1e-6


def estimate_psd(
    L: Matrix,
    X: Shaped[ArrayLike, "n *samples"],
    *,
    bands: int = 32,
    num_probes: int = 32,
    lmax: Float[ArrayLike, ""] | None = None,
    node_mask: Bool[ArrayLike, " n"] | None = None,
) -> Kernel:
    """Estimate the power spectral density p, for which E[x x^H] = p(L), without a decomposition.

    It is the signals' mean energy in a Gaussian window round lambda, over the number of eigenvalues
    there. So white noise of variance v gives v everywhere. The mean is not removed from X: where
    L's rows sum to zero it is power at lambda = 0, which the windows spread over the first few bands.
    Derivatives in such an L are for changes that keep those sums, as changes of weights do.

    Args:
        L: a Hermitian Laplacian.
        X: samples of the signal; one may do on a large graph.
        bands: the resolution. Windows have a standard deviation of about 0.85 lmax / bands, and
            each band costs 2.5 products.
        num_probes: how many fixed signals count the eigenvalues; see `eigenvalue_counts`.
        lmax: the end of the spectrum; by default `spectral_bound(L)`.
        node_mask: False for the padding of a dense matrix.

    Returns:
        A smooth kernel that is never negative. Far from every eigenvalue it is the mean power,
        leaving out that of such a mean.

    Examples:
        >>> L = gsp.laplacian(gsp.from_edges([0, 1], [1, 2]))  # Eigenvalues 0, 1 and 3.
        >>> psd = gsp.estimate_psd(L, jnp.array([2, 1, 0]))
        >>> [round(power, 3) for power in psd(jnp.array([0, 1, 3])).tolist()]
        [3.0, 2.0, 0.0]

    References:
        Perraudin and Vandergheynst, Stationary signal processing on graphs, 2017.
    """
    M = as_operator(L, "L")
    if M.graph_shape:
        raise ValueError("One spectrum of a union would mix its graphs. Use pad_batch and vmap.")
    X = as_signal(X, M.num_nodes, "X")
    if X.size == 0:
        raise ValueError(f"X has shape {X.shape}, but a spectrum needs at least one sample.")
    sizes = {"bands": as_count(bands, "bands", 2), "probes": as_count(num_probes, "num_probes", 1)}
    return _estimate_psd(M, X, None if lmax is None else as_lmax(lmax), as_node_mask(node_mask, M), **sizes)


def wiener_filter(
    L: Matrix,
    psd: Spectrum,
    y: Shaped[ArrayLike, "n *signals"],
    noise: Spectrum,
    *,
    blur: Spectrum = 1.0,
    **options: Any,
) -> Inexact[Array, "n *signals"]:
    """Return the best linear estimate of a stationary x of mean zero from y = blur(L) x + noise.

    It filters y with psd conj(blur) / (psd |blur|^2 + noise), or with zero where that is 0 / 0.

    Args:
        L: a Laplacian.
        psd: the power spectral density of x, as a function of lambda; see `estimate_psd`.
        y: the observations.
        noise: the variance of white noise, or the noise's own power spectral density.
        blur: the kernel that x went through.
        **options: those of `apply_filter`, such as `method`, `order` and `tol`.

    Examples:
        >>> L = gsp.laplacian(gsp.from_edges([0, 1], [1, 2]))
        >>> x = gsp.wiener_filter(L, lambda lam: 3 + 0 * lam, jnp.array([4, 0, 8]), noise=1.0)
        >>> [round(value, 4) for value in x.tolist()]
        [3.0, 0.0, 6.0]

    References:
        Perraudin and Vandergheynst, Stationary signal processing on graphs, 2017.
    """
    parts = _as_spectrum(psd, "psd"), _as_spectrum(noise, "noise"), _as_spectrum(blur, "blur", signed=True)
    # A `Kernel` is compiled, and its order remembered.
    if all(isinstance(part, Kernel) for part in parts):
        return apply_filter(L, Kernel(_wiener, parts), y, **options)
    return apply_filter(L, lambda x: _wiener(x, *parts), y, **options)


def _as_spectrum(value: Any, name: str, *, signed: bool = False) -> Any:
    if callable(value):
        return value
    value = as_array(value, name)
    if value.shape != () or jnp.iscomplexobj(value):
        raise ValueError(
            f"{name} must be a function of the eigenvalues or one real number, not {value.dtype} of "
            f"shape {value.shape}."
        )
    if not signed and (known := concrete(value)) is not None and not known >= 0:
        raise ValueError(f"{name} is {known}, but a power cannot be negative or NaN.")
    return Kernel(_constant, (value,))


def _constant(x: Array, value: Array) -> Array:
    return jnp.full_like(x, value)


def _wiener(x: Array, *parts: Any) -> Array:
    power, noise, blur = (evaluate(part, x) for part in parts)
    gain = divide_or_zero(power * blur.conj(), power * (blur * blur.conj()).real + noise)
    return gain * jnp.where((power < 0) | (noise < 0), jnp.nan, 1)


def _power_spectrum(x: Array, energies: Array, counts: Array, lmax: Array) -> Array:
    offsets = x / lmax * (len(counts) - 1) - jnp.arange(len(counts), dtype=x.dtype)[:, None]
    weights = jax.nn.softmax(-((offsets / _WIDTH) ** 2) / 2, axis=0)
    return contract("j,jp->p", energies, weights) / contract("j,jp->p", counts, weights)


@functools.lru_cache(maxsize=8)
def _windows(bands: int) -> Float[np.ndarray, "bands terms"]:
    """Return the Chebyshev series of Gaussians that are evenly spread over the spectrum."""
    order = _TERMS_PER_BAND * bands + 4
    offsets = grid(grid_size(order)) * (bands - 1) - np.arange(bands)[:, None]
    return series(np.exp(-((offsets / _WIDTH) ** 2) / 2), order)


def _constants(L: Operator, real: Array, rounding: float) -> NullSpace:
    """Return the constant vector of each component whose rows all sum to zero."""
    roots, diagonal = component_roots(L), abs(L.inner_diagonal)
    uneven = abs(L.row_sums()) > rounding * diagonal
    null = real & ~take(jnp.zeros_like(real).at[roots].max(uneven), roots)
    sizes = jnp.zeros_like(diagonal).at[roots].add(null.astype(diagonal.dtype))
    return NullSpace(roots, take(inverse_sqrt(sizes), roots), (sizes > 0).sum(dtype=jnp.int32))


@checked
def _estimate_psd(
    L: Operator, X: Array, lmax: Array | None, mask: Array | None, *, bands: int, probes: int
) -> tuple[Kernel, list[Fault]]:
    semidefinite, real = L.known_semidefinite, real_nodes(L, mask)
    found = [faults.nonfinite(L), faults.asymmetric(L.asymmetric(), "estimate_psd")]
    rounding = ROUNDING_ULPS * epsilon(float_dtype(L.dtype))
    L = L.astype(float_dtype(L.dtype, X.dtype))
    dtype = jnp.finfo(L.dtype).dtype
    if mask is not None:
        keep = real.astype(dtype)
        L = L.scale_nodes(keep, keep)
    windows = jnp.asarray(_windows(bands), dtype)
    order = windows.shape[1] - 1
    if lmax is not None:
        found.append(bad_lmax(lmax))
    found += interval_faults(L, lmax, order, semidefinite=semidefinite)
    top = usable((bound(L) if lmax is None else lmax).astype(dtype))

    def in_bands(Z: Array, prior: Array | float) -> Array:
        moments = chebyshev_moments(scaled(L, top), Z, order)
        return jnp.maximum(contract("jk,k->j", windows, moments), 0) + prior * moments[0]

    X = jnp.where(real[:, None], L.inward(X.astype(L.dtype).reshape(len(X), math.prod(X.shape[1:]))), 0)
    # The rounding of a large mean's moments would bury every other band. A second pass takes out
    # what the long sums of the first one left.
    null = _constants(L, real, rounding)
    rest = X - null.part(X)
    rest -= null.part(rest)
    at_zero = jnp.exp(-((jnp.arange(bands, dtype=dtype) / _WIDTH) ** 2) / 2)
    mean, size = X - rest, real.sum().astype(dtype)
    energies = in_bands(rest, _PRIOR * size / jnp.maximum(size - null.dimension, 1))
    energies = (energies + at_zero * (mean * mean.conj()).real.sum()) / X.shape[1]
    counts = in_bands(trace_probes(L, real, probes), _PRIOR)
    found.append(Fault(~jnp.isfinite(X), "X has NaN or infinite entries. Fill the gaps with inpaint first."))
    return Kernel(_power_spectrum, (energies, counts, top)), found
