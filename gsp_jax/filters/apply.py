"""Filtering a signal with a kernel."""

from typing import Any, Literal

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float, Inexact, Shaped

from gsp_jax.filters.design import Plan, coefficients, make_plan, sample
from gsp_jax.filters.exact import exact_filter
from gsp_jax.filters.kernel import KernelLike
from gsp_jax.filters.polynomial import run_bank
from gsp_jax.filters.recurrence import chebyshev
from gsp_jax.linalg.bounds import as_lmax, checked_bound, interval_faults, scaled
from gsp_jax.linalg.hermitian import hermitian_form
from gsp_jax.operators import Fault, Matrix, Operator, as_operator, as_signal, checked
from gsp_jax.operators.numerics import float_dtype, is_traced
from gsp_jax.spectral.fourier import MAX_DENSE_NODES, require_dense_size


def apply_filter(
    L: Matrix,
    kernel: KernelLike,
    f: Shaped[ArrayLike, "n *signals"],
    *,
    method: Literal["chebyshev", "exact"] = "chebyshev",
    order: int | None = None,
    tol: float | None = None,
    lmax: Float[ArrayLike, "*graphs"] | None = None,
    max_nodes: int = MAX_DENSE_NODES,
) -> Inexact[Array, "..."]:
    """Return g(L) f, of shape `(*bank, *f.shape)`.

    Args:
        L: a Hermitian Laplacian, or the random-walk Laplacian of an undirected graph.
        kernel: any elementwise function g of the eigenvalues, or a bank.
        f: signals, nodes first.
        method: `"chebyshev"` takes one product per degree. `"exact"` decomposes L, and has first
            and second derivatives even at repeated eigenvalues.
        order: the degree; by default `cheb_order(kernel, lmax, tol)`. Under `jit` or `vmap`, that
            needs a concrete kernel and a concrete `lmax` or L. Otherwise pass `order` with `tol`.
        tol: the largest error, relative to max|g| times the signal's norm; see `cheb_order`.
        lmax: an upper bound on the spectrum; by default `spectral_bound(L)`. It is checked.
        max_nodes: the largest graph for which `"exact"` forms an n x n array.

    Examples:
        >>> L = gsp.laplacian(gsp.from_edges([0, 1], [1, 2]))
        >>> y = gsp.apply_filter(L, gsp.kernels.heat(1.0), jnp.array([1, 0, 0]))
        >>> [round(value, 4) for value in y.tolist()]
        [0.5256, 0.3167, 0.1577]
    """
    M = as_operator(L, "L")
    f = as_signal(f, M.num_nodes)
    if method == "exact":
        if any(option is not None for option in (order, tol, lmax)):
            raise ValueError('order, tol and lmax belong to method="chebyshev", not to "exact".')
        require_dense_size(M.num_nodes, max_nodes, 'method="exact"', 'use method="chebyshev"')
        return exact_filter(M, kernel, f)
    if method != "chebyshev":
        raise ValueError(f'method must be "chebyshev" or "exact", not {method!r}.')

    proven = lmax is None
    top = _default_lmax(M) if proven else as_lmax(lmax, M.graph_shape)
    dtype = jnp.finfo(float_dtype(M.dtype, f.dtype)).dtype
    plan = make_plan(kernel, top, order, tol, dtype)
    return _chebyshev(M, sample(kernel, top, plan, dtype), top, f, plan=plan, proven=proven)


def _default_lmax(L: Operator) -> Any:
    if is_traced(L):
        return checked_bound(L)
    # A graph that a jitted function closes over still has a concrete bound.
    with jax.core.eval_context():
        return checked_bound(L)


@checked
def _chebyshev(
    L: Operator, samples: Array, lmax: Array, f: Array, *, plan: Plan, proven: bool
) -> tuple[Array, list[Fault]]:
    S, _, found = hermitian_form(L, "apply_filter")
    theta, kernel_faults = coefficients(samples, lmax, plan=plan)
    outside = interval_faults(S, None if proven else lmax, plan.order, semidefinite=L.known_semidefinite)
    L_scaled = scaled(L.astype(float_dtype(L.dtype, jnp.finfo(samples.dtype).dtype)), lmax)
    return run_bank(L_scaled, chebyshev, theta, f, per_graph=lmax.ndim > 0), found + kernel_faults + outside
