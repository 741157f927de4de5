"""Filtering through a full eigendecomposition."""

import functools
import math

import jax
import jax.numpy as jnp
from jaxtyping import Array

from gsp_jax.filters.kernel import KernelLike, evaluate
from gsp_jax.filters.order import COARSE_TOL
from gsp_jax.linalg.hermitian import hermitian_form
from gsp_jax.operators import Fault, Operator, checked
from gsp_jax.operators.numerics import epsilon, filter_dtype, is_traced, like_signal
from gsp_jax.spectral.fourier import eigh, resolution
from gsp_jax.spectral.matrix_function import Basis, derivatives, matrix_function


def exact_filter(L: Operator, kernel: KernelLike, f: Array) -> Array:
    """Return g(L) f. The kernel runs between two compiled steps, so a new one compiles neither."""
    S, balance, basis, nudged = _decompose(L)
    g = functools.partial(evaluate, kernel)
    table = derivatives(g, basis[0]) if is_traced(L) else g(basis[0])[None]
    return _apply(S, balance, basis, table, g(nudged), f)


@checked
def _decompose(L: Operator) -> tuple[tuple[Array, Array | None, Basis, Array], list[Fault]]:
    """Return the Hermitian form, its balance and basis, and the eigenvalues moved by their rounding."""
    hermitian, balance, found = hermitian_form(L, "apply_filter")
    S = hermitian.todense()
    eigenvalues, U = eigh(jax.lax.stop_gradient(S))
    # A lone zero is a Laplacian's null vector. Several may be small eigenvalues lost to rounding.
    zeros = eigenvalues == 0
    certain = zeros & (zeros.sum() - (S == 0).all(1).sum() <= 1)
    nudged = jnp.where(certain, 0, eigenvalues + resolution(eigenvalues) / 4)
    if balance is not None:
        spread = L.graph_max(balance) * L.graph_max(1 / balance)
        message = (
            f"The degrees span too wide a range for an exact random-walk filter in {L.dtype}. "
            'Use method="chebyshev", or float64.'
        )
        found.append(Fault(spread * epsilon(L.dtype) > COARSE_TOL, message))
        balance = L.outward(balance)
    return (S, balance, (eigenvalues, U), nudged), found


@checked
def _apply(
    S: Array, balance: Array | None, basis: Basis, table: Array, nudged: Array, f: Array
) -> tuple[Array, list[Fault]]:
    n, bank = len(S), table.shape[1:-1]
    dtype = filter_dtype(S.dtype, f.dtype, table.dtype)
    scale = 1 if balance is None else balance[:, None]
    x = scale * f.astype(dtype).reshape(n, math.prod(f.shape[1:]))
    flat = table.astype(filter_dtype(basis[0].dtype, basis[0].dtype, table.dtype))
    y = matrix_function(S, basis, flat.reshape(len(table), math.prod(bank), n), x) / scale
    # Relative to 1 as well as to the peak, since a band may hold no eigenvalue at all.
    rounding = (abs(nudged - table[0]) / abs(table[0]).max(-1, initial=1, keepdims=True)).max(initial=0)
    message = (
        f"Rounding the eigenvalues in {S.dtype} changes the kernel by {{:.2g}}. Smooth the kernel, "
        "or use float64 (jax_enable_x64)."
    )
    found = [
        Fault(~jnp.isfinite(table[0]), "The kernel is NaN or infinite at an eigenvalue of L."),
        Fault(rounding > COARSE_TOL, message, rounding),
    ]
    return like_signal(y.reshape(bank + f.shape), f), found
