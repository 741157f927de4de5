"""From a kernel to Chebyshev coefficients."""

from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float, Inexact

from gsp_jax.filters import order as orders
from gsp_jax.filters.approximation import grid, grid_size, rounding_error, series, truncation_error
from gsp_jax.filters.kernel import Kernel, KernelLike, evaluate
from gsp_jax.linalg.bounds import BAD_LMAX, as_lmax, bad_lmax, usable
from gsp_jax.operators import Fault, checked
from gsp_jax.operators.arguments import as_count, as_tolerance
from gsp_jax.operators.numerics import concrete, float_dtype, is_traced
from gsp_jax.operators.packing import to_device

_TRACED_GRID = 1 << 12


class Plan(NamedTuple):
    """The static part of an approximation: its order, and a tolerance still to be checked."""

    order: int
    unchecked_tol: float | None


def cheb_order(kernel: KernelLike, lmax: Float[ArrayLike, ""], tol: float | None = None) -> int:
    """Return an order at which a Chebyshev series matches a kernel on [0, lmax].

    It is rounded up to one of a few sizes, so that calls share compiled code.

    Args:
        kernel: a function of the eigenvalues, or a bank.
        lmax: the end of the interval.
        tol: the largest error, relative to each filter's peak. By default it is 1e-5 where that
            takes at most twice the order that 1e-3 does, and otherwise 1e-3.

    Examples:
        >>> gsp.cheb_order(gsp.kernels.heat(5.0), 2.0)
        12
    """
    lmax = as_lmax(lmax)
    return make_plan(kernel, lmax, None, tol, float_dtype(lmax.dtype)).order


def cheb_coefficients(
    kernel: KernelLike,
    lmax: Float[ArrayLike, ""],
    order: int | None = None,
    tol: float | None = None,
) -> Inexact[Array, "*bank terms"]:
    """Return theta such that `cheb_filter(rescale(L, lmax), theta, f)` approximates g(L) f.

    Args:
        kernel: a function of the eigenvalues, or a bank.
        lmax: the end of the interval.
        order: the degree; by default `cheb_order(kernel, lmax, tol)`.
        tol: as in `cheb_order`. Given with `order`, it is checked, under a trace too.

    Examples:
        >>> gsp.cheb_coefficients(lambda x: 1, 2.0, order=2).tolist()
        [1.0, 0.0, 0.0]
    """
    lmax = as_lmax(lmax)
    dtype = float_dtype(lmax.dtype)
    plan = make_plan(kernel, lmax, order, tol, dtype)
    return _coefficients(sample(kernel, lmax, plan, dtype), lmax, plan=plan)


def make_plan(kernel: KernelLike, lmax: Any, order: int | None, tol: float | None, dtype: np.dtype) -> Plan:
    """Settle on the host whatever a trace does not hide."""
    order = None if order is None else as_count(order, "order")
    tol = None if tol is None else as_tolerance(tol)
    known = concrete(lmax)
    if known is not None and not (np.isfinite(known) & (known >= 0)).all():
        raise ValueError(BAD_LMAX.format(known.min()))
    if order is not None and tol is None:
        return Plan(order, None)
    if known is not None:
        settled = orders.settle_order(kernel, float(usable(known).max(initial=0)), order, tol, dtype)
        if settled is not None:
            return Plan(settled, None)
    if order is None:
        hidden = "the kernel's parameters" if known is not None else "lmax (a concrete lmax= would do)"
        raise ValueError(
            f"The order depends on {hidden}, which a trace hides here. Pass order= with tol= to have "
            "it checked; cheb_order(kernel, lmax) finds one outside the trace."
        )
    return Plan(order, tol)


def sample(kernel: KernelLike, lmax: Any, plan: Plan, dtype: np.dtype) -> Inexact[Array, "... points"]:
    """Evaluate a kernel on each graph's grid, giving `(*bank, *graphs, points)`."""
    size = grid_size(plan.order) if plan.unchecked_tol is None else grid_size(plan.order, _TRACED_GRID)
    lmax = lmax if is_traced(lmax) else np.asarray(lmax)
    points = (usable(lmax)[..., None] * grid(size).astype(dtype)).astype(dtype)
    # A user's function gets a JAX array, which stays concrete if it can.
    values = evaluate(kernel, points.ravel() if isinstance(kernel, Kernel) else to_device(points.ravel()))
    return values if points.ndim == 1 else values.reshape(values.shape[:-1] + points.shape)


def coefficients(samples: Array, lmax: Array, *, plan: Plan) -> tuple[Array, list[Fault]]:
    """Return the series for the result of `sample`, and its faults."""
    theta = series(samples, plan.order)
    found = [bad_lmax(lmax), Fault(~jnp.isfinite(samples), orders.NOT_FINITE)]
    if (tol := plan.unchecked_tol) is not None:
        error, rounding = truncation_error(samples, theta), rounding_error(samples, samples.dtype)
        found.append(Fault(error > tol, orders.UNMET.format(order=plan.order, tol=tol), error))
        found.append(Fault(rounding > tol, orders.ROUNDING.format(dtype=samples.dtype, tol=tol), rounding))
    # With no edges the spectrum is the one point 0, where the series may as well be exact.
    miss = samples[..., -1] - (theta[..., ::2].sum(-1) - theta[..., 1::2].sum(-1))
    return theta.at[..., 0].add(jnp.where(lmax == 0, miss, 0)), found


_coefficients = checked(coefficients)
