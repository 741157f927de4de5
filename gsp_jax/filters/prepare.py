"""The set-up that every Chebyshev filtering of a kernel shares: a half on the host, a half compiled."""

import dataclasses
import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Inexact

from gsp_jax.filters.approximation import flat_series, grid, grid_size
from gsp_jax.filters.design import Plan, coefficients, make_plan, sample
from gsp_jax.filters.kernel import KernelLike, evaluate
from gsp_jax.linalg.bounds import as_lmax, checked_bound, interval_faults, scaled
from gsp_jax.linalg.hermitian import hermitian_form
from gsp_jax.operators import Fault, Operator
from gsp_jax.operators.numerics import float_dtype, is_traced, namespace
from gsp_jax.spectral.matrix_function import derivatives

_NEAR_ZERO = 2.0**-30


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Sampled:
    """A kernel's values on [0, lmax]. `proven` says that lmax is the library's own bound.

    `table` holds the values and two derivatives on a coarser grid, if the graph may be differentiated.
    """

    samples: Inexact[Array, "... points"]
    lmax: Float[Array, "*graphs"]
    plan: Plan = dataclasses.field(metadata={"static": True})
    proven: bool = dataclasses.field(metadata={"static": True})
    table: Inexact[Array, "3 ... points"] | None = None


def prepare(
    L: Operator, kernel: KernelLike, signal_dtype: Any, order: int | None, tol: float | None, lmax: Any
) -> Sampled:
    """Settle the interval and the order, and sample the kernel. Call it outside the compiled core."""
    top = _default_lmax(L) if lmax is None else as_lmax(lmax, L.graph_shape)
    dtype = jnp.finfo(float_dtype(L.dtype, signal_dtype)).dtype
    # The spectrum of a graph with no edges is one point, near which any kernel is a polynomial.
    top = top if is_traced(top) else np.asarray(top)
    top = namespace(top).where(top == 0, np.float32(_NEAR_ZERO), top)
    return sampled(kernel, top, make_plan(kernel, top, order, tol, dtype), dtype, proven=lmax is None)


def sampled(kernel: KernelLike, lmax: Any, plan: Plan, dtype: Any, *, proven: bool) -> Sampled:
    """Sample a kernel for a settled plan."""
    return Sampled(sample(kernel, lmax, plan, dtype), lmax, plan, proven, tabulate(kernel, lmax, plan, dtype))


def tabulate(kernel: KernelLike, lmax: Any, plan: Plan, dtype: Any) -> Array | None:
    """Return `Sampled.table`."""
    if not is_traced(lmax) or plan.order == 0:
        return None
    points = jax.lax.stop_gradient(lmax).astype(dtype)[..., None] * grid(grid_size(plan.order)).astype(dtype)
    try:
        table = derivatives(functools.partial(evaluate, kernel), points.ravel())
    except (TypeError, ValueError, NotImplementedError):
        return None  # The kernel has no forward derivative.
    return jax.lax.stop_gradient(table.reshape(table.shape[:-1] + points.shape))


def expand(L: Operator, kernel: Sampled, subject: str) -> tuple[Operator, Array, list[Fault]]:
    """Return the rescaled matrix, theta of shape `(*bank, *lmax.shape, terms)`, and the faults."""
    S, _, found = hermitian_form(L, subject)
    theta, kernel_faults = coefficients(kernel.samples, kernel.lmax, plan=kernel.plan)
    if kernel.table is not None:
        better = flat_series(kernel.table, kernel.lmax.astype(theta.real.dtype), kernel.plan.order)
        theta = jax.lax.stop_gradient(better) + (theta - jax.lax.stop_gradient(theta))
    claimed = None if kernel.proven else kernel.lmax
    outside = interval_faults(S, claimed, kernel.plan.order, semidefinite=L.known_semidefinite)
    L_scaled = scaled(L.astype(float_dtype(L.dtype, jnp.finfo(kernel.samples.dtype).dtype)), kernel.lmax)
    return L_scaled, theta, found + kernel_faults + outside


def _default_lmax(L: Operator) -> Any:
    if is_traced(L):
        return checked_bound(L)
    # A graph that a jitted function closes over still has a concrete bound.
    with jax.core.eval_context():
        return checked_bound(L)
