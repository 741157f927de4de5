"""Preconditioned conjugate gradients, on each column and each graph of an operator at once."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Inexact, Int

from gsp_jax.operators import Operator
from gsp_jax.operators.numerics import divide_or_zero, epsilon

LinearMap = Callable[[Array], Array]

_STEPS_PER_CHECK = 32
_GAIN_PER_CHECK = 100.0
_MAX_RESTARTS = 12
_FOLD = 16
_SHORT_COLUMN = 2048


class Solution(NamedTuple):
    """What `solve` found. `x` is NaN on each graph and column that has not `converged`."""

    x: Inexact[Array, "n *signals"]
    converged: Bool[Array, "..."]
    iterations: Int[Array, ""]


class ErrorControl(NamedTuple):
    """Makes `solve` bound the error in x, which a small residual alone does not.

    Attributes:
        product: the same map as `matvec`, with less rounding. It is used only for residuals.
        bound: from a residual r, the iterate x and b, an upper bound on the norm of A^-1 r for each
            graph and column. All three come scaled by one factor. NaN gives up.
        norm: that norm.
        floor: a multiple of the norm of b, which `tol` refers to wherever x is smaller than it.
    """

    product: LinearMap
    bound: Callable[[Array, Array, Array], Array]
    norm: Callable[[Array], Array]
    floor: float = 0.0


def default_tolerance(dtype: Any) -> float:
    """Return 1e-5 for single precision and 1e-10 for double."""
    return 1e-5 if epsilon(dtype) > 1e-10 else 1e-10


def solve(
    M: Operator,
    matvec: LinearMap,
    b: Inexact[Array, "n *signals"],
    *,
    precondition: LinearMap | None = None,
    tol: float | None = None,
    max_iterations: int | None = None,
    control: ErrorControl | None = None,
) -> Solution:
    """Solve A x = b for a Hermitian positive definite A that couples neither columns nor graphs.

    A column has converged when |b - A x|, computed afresh, is at most `tol` |b|. It then stops
    moving, so it does not depend on the others. Derivatives, for b and for whatever `matvec` closes
    over, are further solves to the same tolerance, and are NaN if those fail.

    Args:
        M: the operator that says which nodes form a graph. x is zero on its padding.
        matvec: x to A x, for arrays of the shape and dtype of b.
        b: right-hand sides, in M's node order.
        precondition: a Hermitian positive definite approximation of A^-1.
        tol: by default `default_tolerance(b.dtype)`.
        max_iterations: by default 10 n + 1000.
        control: to make `tol` a bound on the error instead of the residual.

    Returns:
        x, whether it converged as `(*graphs, *signals)`, and the slowest column's iterations.
    """
    tol = default_tolerance(b.dtype) if tol is None else tol
    limit = min(10 * M.num_nodes + 1000 if max_iterations is None else max_iterations, 1 << 30)
    if b.size == 0:
        return Solution(b, jnp.ones(M.graph_shape + b.shape[1:], bool), jnp.array(0))

    def inverse(_: LinearMap, b: Array) -> tuple[Array, tuple[Array, Array]]:
        if M.real_nodes is not None:
            b = jnp.where(M.real_nodes.reshape((-1,) + (1,) * (b.ndim - 1)), b, 0)
        # Squares of b would overflow or vanish long before b does. A power of two rounds nothing.
        unit = M.spread(jnp.ldexp(jnp.ones((), b.real.dtype), jnp.frexp(max_norm(M, b))[1] - 1))
        x, converged, iterations = _restarted(
            M, matvec, precondition or (lambda r: r), divide_or_zero(b, unit), tol, limit, control
        )
        return x * unit * M.spread(jnp.where(converged, 1, jnp.nan).astype(unit.dtype)), (
            converged,
            iterations,
        )

    def transposed(vecmat: LinearMap, b: Array) -> tuple[Array, tuple[Array, Array]]:
        x, report = inverse(vecmat, b.conj())
        return x.conj(), report

    x, report = jax.lax.custom_linear_solve(matvec, b, inverse, transposed, has_aux=True)
    return Solution(x, *report)


def two_norm(M: Operator, x: Inexact[Array, "n *signals"]) -> Float[Array, "..."]:
    """Return the Euclidean norm of each column on each graph."""
    return jnp.sqrt(_dot(M, x, x))


def max_norm(M: Operator, x: Inexact[Array, "n *signals"]) -> Float[Array, "..."]:
    """Return the largest magnitude of each column on each graph."""
    columns = _folded(M, jnp.maximum, abs, x)
    columns = columns.reshape(len(columns), math.prod(x.shape[1:]))
    return jax.vmap(M.graph_max, 1, -1)(columns).reshape(M.graph_shape + x.shape[1:])


def _dot(M: Operator, a: Array, b: Array) -> Array:
    return M.graph_sum(_folded(M, jnp.add, lambda a, b: (a.conj() * b).real, a, b))


def _folded(
    M: Operator, combine: Callable[[Array, Array], Array], term: Callable[..., Array], *xs: Array
) -> Array:
    """Shorten the columns of `term(*xs)` elementwise, which a CPU does far faster than it reduces."""
    if M.graph_shape or len(xs[0]) < _SHORT_COLUMN or jax.default_backend() != "cpu":
        return term(*xs)
    size = len(xs[0]) // _FOLD
    # Slicing comes first, or XLA would store the terms.
    pieces = (jnp.split(x, [size * (part + 1) for part in range(_FOLD)]) for x in xs)
    *parts, rest = map(term, *pieces)
    return jnp.concatenate([_folded(M, combine, lambda x: x, functools.reduce(combine, parts)), rest])


def _restarted(
    M: Operator,
    matvec: LinearMap,
    precondition: LinearMap,
    b: Array,
    tol: float,
    limit: int,
    control: ErrorControl | None,
) -> tuple[Array, Array, Array]:
    """Correct x from its true residual, since the recurrence's own drifts away from that."""
    product, bound, norm, floor = control or ErrorControl(
        matvec, lambda r, *_: two_norm(M, r), lambda x: two_norm(M, x), 1.0
    )
    least = floor * norm(b) if floor else jnp.zeros((), b.real.dtype)

    def allowed(x: Array) -> Array:
        return tol * (least if control is None else jnp.maximum(norm(x), least))

    def correct(carry: Any) -> Any:
        restarts, iterations, x, r, active, converged = carry
        if control is not None:
            # Until a second step has been added to x, the residual at hand is the true one.
            r = jax.lax.cond(restarts < 2, lambda: r, lambda: b - product(x))
        # The first pass leaves room for the residual's drift, and later ones for their own step too.
        share = jnp.where(restarts == 0, 0.8, 0.5).astype(least.dtype)
        step, iterations = _iterate(
            M,
            matvec,
            precondition,
            r,
            lambda step, r: bound(r, x + step, b) / (share * allowed(x + step)),
            active,
            iterations,
            limit,
        )
        x += step
        if control is None:
            r = b - product(x)
            error = bound(r, x, b)
        else:
            # Rounding x leaves a residual far larger than its error warrants, so the bound is
            # applied to the step's. The step itself measures the error that was left before it.
            r -= product(step)
            error = bound(r, x, b) + jnp.where(restarts == 0, 0, norm(step))
        goal = allowed(x)
        converged |= active & (error <= goal) & jnp.isfinite(goal)
        return restarts + 1, iterations, x, r, active & ~converged & jnp.isfinite(error), converged

    everything = jnp.ones(M.graph_shape + b.shape[1:], bool)
    _, iterations, x, _, _, converged = jax.lax.while_loop(
        lambda carry: (carry[0] <= _MAX_RESTARTS) & (carry[1] < limit) & carry[4].any(),
        correct,
        (jnp.array(0), jnp.array(0), jnp.zeros_like(b), b, everything, ~everything),
    )
    return x, converged, iterations


def _iterate(
    M: Operator,
    matvec: LinearMap,
    precondition: LinearMap,
    r: Array,
    excess: Callable[[Array, Array], Array],
    active: Array,
    iterations: Array,
    limit: int,
) -> tuple[Array, Array]:
    """Run the recurrence on A x = r until no active column has an `excess(x, residual)` above one.

    The excess is costly, but falls about as the root of the residual's energy, which each step has
    at hand. So a column runs until its energy says that it should be done, and waits to be checked.
    """

    def run(carry: Any) -> Any:
        start, state, active, gain = carry

        def moving(carry: Any) -> Array:
            return (carry[0] < jnp.minimum(start + _STEPS_PER_CHECK, limit)) & carry[2].any()

        def step(carry: Any) -> Any:
            count, (x, r, p, before), going, active = carry
            image = matvec(p)
            curvature = _dot(M, p, image)
            active &= ~going | (curvature > 0)
            going &= active
            length = M.spread(jnp.where(going, before / curvature, 0))
            x, r = x + length * p, r - length * image
            z = precondition(r)
            energy = _dot(M, r, z)
            turn = M.spread(jnp.where(going, divide_or_zero(energy, before), 0))
            p = jnp.where(M.spread(going), z + turn * p, p)
            return count + 1, (x, r, p, energy), going & (energy > target), active

        target = state[3] / gain**2
        count, state, _, active = jax.lax.while_loop(moving, step, (start, state, active, active))
        left = excess(*state[:2]).astype(gain.dtype)
        return count, state, active & (left > 1), jnp.minimum(left, _GAIN_PER_CHECK)

    z = precondition(r)
    energy = _dot(M, r, z)
    first = iterations, (jnp.zeros_like(r), r, z, energy), active, jnp.full_like(energy, 4)
    iterations, state, _, _ = jax.lax.while_loop(
        lambda carry: (carry[0] < limit) & carry[2].any(), run, first
    )
    return state[0], iterations
