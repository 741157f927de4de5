"""The set-up that every Chebyshev filtering of a kernel shares: a half on the host, a half compiled."""

import dataclasses
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Inexact

from gsp_jax.filters.design import Plan, coefficients, make_plan, sample
from gsp_jax.filters.kernel import KernelLike
from gsp_jax.linalg.bounds import as_lmax, checked_bound, interval_faults, scaled
from gsp_jax.linalg.hermitian import hermitian_form
from gsp_jax.operators import Fault, Operator
from gsp_jax.operators.numerics import float_dtype, is_traced


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Sampled:
    """A kernel's values on [0, lmax]. `proven` says that lmax is the library's own bound."""

    samples: Inexact[Array, "... points"]
    lmax: Float[Array, "*graphs"]
    plan: Plan = dataclasses.field(metadata={"static": True})
    proven: bool = dataclasses.field(metadata={"static": True})


def prepare(
    L: Operator, kernel: KernelLike, signal_dtype: Any, order: int | None, tol: float | None, lmax: Any
) -> Sampled:
    """Settle the interval and the order, and sample the kernel. Call it outside the compiled core."""
    top = _default_lmax(L) if lmax is None else as_lmax(lmax, L.graph_shape)
    dtype = jnp.finfo(float_dtype(L.dtype, signal_dtype)).dtype
    plan = make_plan(kernel, top, order, tol, dtype)
    return Sampled(sample(kernel, top, plan, dtype), top, plan, lmax is None)


def expand(L: Operator, kernel: Sampled, subject: str) -> tuple[Operator, Array, list[Fault]]:
    """Return the rescaled matrix, theta of shape `(*bank, *lmax.shape, terms)`, and the faults."""
    S, _, found = hermitian_form(L, subject)
    theta, kernel_faults = coefficients(kernel.samples, kernel.lmax, plan=kernel.plan)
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
