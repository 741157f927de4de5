"""Filtering through a full eigendecomposition."""

import functools
import math
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array

from gsp_jax.filters.kernel import KernelLike, evaluate
from gsp_jax.filters.order import COARSE_TOL
from gsp_jax.linalg.eigenvectors import snap_to_zero
from gsp_jax.linalg.hermitian import hermitian_form
from gsp_jax.operators import Fault, Operator, checked
from gsp_jax.operators.numerics import divide_or_zero, epsilon, filter_dtype, is_traced, like_signal
from gsp_jax.spectral.fourier import require_dense_size, resolution
from gsp_jax.spectral.matrix_function import Basis, derivatives, matrix_function

_PEAK_POINTS = 1024


class Decomposed(NamedTuple):
    """A matrix in its eigenbasis, with a kernel's `derivatives` there, its values nearby, and its peak."""

    S: Array
    balance: Array | None
    basis: Basis
    table: Array
    nudged: Array
    peak: Array

    @property
    def H(self) -> "Decomposed":
        """The conjugate transpose of each filter."""
        balance = None if self.balance is None else 1 / self.balance
        return self._replace(
            S=self.S.T.conj(), balance=balance, table=self.table.conj(), nudged=self.nudged.conj()
        )

    def analyse(self, f: Array) -> Array:
        """Return g(L) f."""
        n, bank = len(self.S), self.table.shape[1:-1]
        dtype = filter_dtype(self.S.dtype, f.dtype, self.table.dtype)
        scale = 1 if self.balance is None else self.balance[:, None]
        x = scale * f.astype(dtype).reshape(n, math.prod(f.shape[1:]))
        flat = self.table.astype(filter_dtype(self.basis[0].dtype, self.basis[0].dtype, self.table.dtype))
        y = matrix_function(self.S, self.basis, flat.reshape(len(flat), math.prod(bank), n), x) / scale
        return y.reshape(bank + f.shape)

    def faults(self) -> list[Fault]:
        """Return what may be wrong with the kernel's values."""
        values = self.table[0]
        peak = jnp.maximum(self.peak, abs(values).max(-1, initial=0))
        rounding = divide_or_zero(abs(self.nudged - values).max(-1, initial=0), peak).max(initial=0)
        message = (
            f"Rounding the eigenvalues in {self.S.dtype} changes the kernel by {{:.2g}}. Smooth the kernel, "
            "or use float64 (jax_enable_x64)."
        )
        return [
            Fault(~jnp.isfinite(values), "The kernel is NaN or infinite at an eigenvalue of L."),
            Fault(rounding > COARSE_TOL, message, rounding),
        ]


def require_exact(L: Operator, order: Any, tol: Any, lmax: Any, max_nodes: int) -> None:
    """Refuse the options of the other methods, and a graph that is too large."""
    if any(option is not None for option in (order, tol, lmax)):
        raise ValueError('order, tol and lmax belong to method="chebyshev", not to "exact".')
    require_dense_size(L.num_nodes, max_nodes, 'method="exact"', 'use method="chebyshev"')


def exact_filter(L: Operator, kernel: KernelLike, f: Array) -> Array:
    """Return g(L) f."""
    return _apply(decompose(L, kernel), f)


def decompose(L: Operator, kernel: KernelLike) -> Decomposed:
    """Decompose L. The kernel runs outside the compiled steps, so a new one compiles none of them."""
    S, balance, basis, probes = _decompose(L)
    g = functools.partial(evaluate, kernel)
    table = derivatives(g, basis[0]) if is_traced(L) else g(basis[0])[None]
    return Decomposed(S, balance, basis, table, *_nudged_and_peak(g(probes)))


@jax.jit
def _nudged_and_peak(values: Array) -> tuple[Array, Array]:
    sizes = abs(values)
    return values[..., :-_PEAK_POINTS], sizes.max(-1, where=jnp.isfinite(sizes), initial=0)


@checked
def _decompose(L: Operator) -> tuple[tuple[Array, Array | None, Basis, Array], list[Fault]]:
    """Return the Hermitian form, its balance and basis, and points at which to probe a kernel.

    These are the eigenvalues moved by their rounding, and then a grid, since a band may hold none.
    """
    hermitian, balance, found = hermitian_form(L, "apply_filter")
    S = hermitian.todense()
    eigenvalues, U = jnp.linalg.eigh(jax.lax.stop_gradient(S))
    error, isolated, owner = resolution(eigenvalues), (S == 0).all(1), jnp.zeros(len(S), int)
    graph = owner
    if L.graph_shape:
        # A block-diagonal matrix decomposes block by block, each to its own precision.
        graph = L.outward(L.spread(jnp.arange(L.graph_shape[0])))
        owner = graph[abs(U).argmax(0)] if len(S) else owner
        error = jax.vmap(lambda k: resolution(jnp.where(owner == k, eigenvalues, 0)))(owner)
    eigenvalues = snap_to_zero(eigenvalues, error)
    # A lone zero is a Laplacian's null vector. Several may be small eigenvalues lost to rounding.
    zeros = eigenvalues == 0
    nulls = jnp.zeros(L.graph_shape or 1, int).at[owner].add(zeros).at[graph].subtract(isolated)
    nudged = jnp.where(zeros & (nulls[owner] <= 1), 0, eigenvalues + error / 4)
    span = jnp.linspace(eigenvalues.min(initial=0), eigenvalues.max(initial=0), _PEAK_POINTS)
    if balance is not None:
        spread = L.graph_max(balance) * L.graph_max(1 / balance)
        message = (
            f"The degrees span too wide a range for an exact random-walk filter in {L.dtype}. "
            'Use method="chebyshev", or float64.'
        )
        found.append(Fault(spread * epsilon(L.dtype) > COARSE_TOL, message))
        balance = L.outward(balance)
    return (S, balance, (eigenvalues, U), jnp.concatenate([nudged, span])), found


@checked
def _apply(bank: Decomposed, f: Array) -> tuple[Array, list[Fault]]:
    return like_signal(bank.analyse(f), f), bank.faults()
