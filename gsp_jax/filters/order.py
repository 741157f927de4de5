"""Choosing the order of a Chebyshev approximation, on the host and in float64."""

import bisect
import functools
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from gsp_jax.filters.approximation import grid, grid_size, rounding_error, series, truncation_error
from gsp_jax.filters.kernel import Kernel, KernelLike, evaluate
from gsp_jax.operators.numerics import concrete, is_traced
from gsp_jax.operators.packing import to_device

# Orders come in a few sizes, so that calls share compiled code. Each one's double is among them.
ORDERS = (4, 8, 12, *(size << octave for octave in range(2, 13) for size in (4, 5, 6, 7)), 1 << 15)
FINE_TOL, COARSE_TOL = 1e-5, 1e-3
_LEAST_GRID = 1 << 14

NOT_FINITE = "The kernel is NaN or infinite somewhere on [0, lmax]."
UNMET = (
    "The kernel is too sharp: order {order} leaves an error of {{:.2g}}, above tol={tol:g}. "
    'Raise the order or tol, smooth the kernel, or use method="exact".'
)
ROUNDING = (
    "Rounding in {dtype} would give an error of about {{:.2g}}, above tol={tol:g}. Raise tol, "
    "smooth the kernel, or use float64 (jax_enable_x64)."
)


def settle_order(
    kernel: KernelLike, lmax: float, order: int | None, tol: float | None, dtype: np.dtype
) -> int | None:
    """Choose an order, or check a given one. Return None if a trace hides the kernel's parameters."""
    if isinstance(kernel, Kernel) and not is_traced(kernel):
        leaves, tree = jax.tree.flatten(kernel)
        frozen = tuple((np.shape(leaf), tuple(np.ravel(leaf).tolist())) for leaf in leaves)
        return _settle_known(tree, frozen, lmax, order, tol, dtype)
    return _settle(functools.partial(_sample, kernel, lmax, dtype), order, tol, dtype)


@functools.lru_cache(maxsize=1024)
def _settle_known(
    tree: Any, frozen: Any, lmax: float, order: int | None, tol: float | None, dtype: np.dtype
) -> int | None:
    kernel = tree.unflatten(np.reshape(values, shape) for shape, values in frozen)
    return _settle(functools.partial(_sample, kernel, lmax, dtype), order, tol, dtype)


def _settle(
    sample: Callable[[int], Any], order: int | None, tol: float | None, dtype: np.dtype
) -> int | None:
    sample = functools.cache(sample)
    if (first := sample(_LEAST_GRID)) is None:
        return None
    if not np.isfinite(first[0]).all():
        raise ValueError(NOT_FINITE)

    def error(order: int, row: int = 0) -> float:
        samples = sample(grid_size(order, _LEAST_GRID))[row]
        return float(truncation_error(samples, series(samples, order)))

    limit = COARSE_TOL if tol is None else tol
    chosen = order if order is not None else search(error, tol, ORDERS[-1]) or ORDERS[-1]
    if not error(chosen) <= limit:
        raise ValueError(UNMET.format(order=chosen, tol=limit).format(error(chosen)))
    if (rounding := rounding_error(first[0], dtype)) > limit:
        raise ValueError(ROUNDING.format(dtype=dtype, tol=limit).format(rounding))
    if order is None:
        # A derivative with a kink is not worth any order: autodiff is exact for the polynomial.
        most = min(max(4 * chosen, 256), ORDERS[-1])
        slopes = [search(functools.partial(error, row=row), tol, most) for row in range(1, len(first))]
        chosen = max([chosen, *filter(None, slopes)])
    return chosen


def search(error: Callable[[int], float], tol: float | None, most: int) -> int | None:
    """Return a low order, up to `most`, that meets `tol` or the default rule."""
    error = functools.cache(error)

    def lowest(tol: float, most: int) -> int | None:
        low = 0
        for high in (*range(4, ORDERS.index(most), 6), ORDERS.index(most)):
            if error(ORDERS[high]) <= tol:
                return ORDERS[bisect.bisect_left(ORDERS, True, low, high, key=lambda k: error(k) <= tol)]
            low = high + 1
        return None

    if tol is not None:
        return lowest(tol, most)
    coarse = lowest(COARSE_TOL, most)
    return coarse and (lowest(FINE_TOL, min(2 * coarse, most)) or coarse)


def _sample(kernel: KernelLike, lmax: float, dtype: np.dtype, intervals: int) -> list[np.ndarray] | None:
    try:
        return _sample_precisely(kernel, lmax, intervals)
    except Exception:
        # The kernel cannot be traced or run in float64. If it is simply broken, it raises again.
        values = concrete(evaluate(kernel, to_device((lmax * grid(intervals)).astype(dtype))))
        return None if values is None else [values]


def _sample_precisely(kernel: KernelLike, lmax: float, intervals: int) -> list[np.ndarray] | None:
    """Sample a kernel, then its derivative along each parameter that is being differentiated."""
    with jax.core.eval_context(), jax.enable_x64(True):
        points = jnp.asarray(lmax * grid(intervals))
        try:
            closed = jax.make_jaxpr(functools.partial(evaluate, kernel))(points)
        except (jax.errors.TracerArrayConversionError, jax.errors.ConcretizationTypeError):
            closed = None  # Written in NumPy, so nothing in it is traced.
        if closed is None or not is_traced(closed.consts):
            return [np.asarray(evaluate(kernel, points))]
        known: list[Any] = [concrete(value) for value in closed.consts]
        if any(value is None for value in known):
            return None
        known = [np.asarray(v, var.aval.dtype) for v, var in zip(known, closed.jaxpr.constvars, strict=True)]

        def vary(i: int, value: Any) -> Any:
            return jax.core.eval_jaxpr(closed.jaxpr, [*known[:i], value, *known[i + 1 :]], points)[0]

        rows = [jax.core.eval_jaxpr(closed.jaxpr, known, points)[0]]
        for i, value in enumerate(known):
            if value.dtype.kind in "fc" and is_traced(closed.consts[i]):
                direction = np.random.default_rng(0).uniform(1, 2, value.shape).astype(value.dtype)
                rows.append(jax.jvp(functools.partial(vary, i), (value,), (direction,))[1])
        return [np.asarray(row) for row in rows]
