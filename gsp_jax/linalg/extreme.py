"""The largest eigenvalue, accurately and without an n x n array."""

from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from gsp_jax.linalg.bounds import bound, usable
from gsp_jax.linalg.hermitian import hermitian_form
from gsp_jax.linalg.lanczos import inner, lanczos_steps, normalize
from gsp_jax.linalg.solvers import solve
from gsp_jax.operators import Fault, Matrix, Operator, as_operator, checked
from gsp_jax.operators.arguments import as_tolerance
from gsp_jax.operators.numerics import contract, divide_or_zero, epsilon

_MAX_STEPS = 1 << 15
_FIRST_STEPS = 16


def max_eigenvalue(L: Matrix, *, tol: float | None = None) -> Float[Array, "*graphs"]:
    """Return the largest eigenvalue of a Laplacian, by the Lanczos method.

    It approaches the true value from below, so rescale by `spectral_bound` instead. It has no
    derivative where the eigenvalue is repeated. A disjoint union gets one value per graph.

    Args:
        L: a Hermitian matrix, or the random-walk Laplacian of an undirected graph.
        tol: the relative accuracy; by default 1e-6 in float32 and 1e-9 in float64.

    Examples:
        >>> round(float(gsp.max_eigenvalue(gsp.laplacian(gsp.from_edges([0, 1], [1, 2])))), 4)
        3.0
    """
    M = as_operator(L, "L")
    tol = max(1e-9, 8 * epsilon(M.dtype)) if tol is None else as_tolerance(tol)
    return _max_eigenvalue(M, tol=tol)


@checked
def _max_eigenvalue(L: Operator, *, tol: float) -> tuple[Array, list[Fault]]:
    S, _, faults = hermitian_form(L, "max_eigenvalue")
    if L.num_nodes == 0:
        return jnp.zeros(L.graph_shape, L.inner_diagonal.real.dtype), []
    unit = usable(bound(jax.lax.stop_gradient(S)))
    S = S.scale_graphs(1 / unit)
    vector, converged = _top_eigenvector(jax.lax.stop_gradient(S), tol)
    message = f"max_eigenvalue did not reach tol={tol:g}. Pass a larger tol, or use spectral_bound."
    return unit * _eigenvalue(S, vector), [*faults, Fault(~converged, message)]


def _top_eigenvector(S: Operator, tol: float) -> tuple[Array, Array]:
    """Double the steps until the top Ritz value settles, then run them again to sum its vector."""
    start, step = lanczos_steps(S)
    limit = min(_MAX_STEPS, max(4 * _FIRST_STEPS, 1 << (4 * S.num_nodes).bit_length()))

    def record(k: Array, carry: Any) -> Any:
        state, alphas, betas = carry
        state = step(state)
        return state, alphas.at[k].set(state.alpha), betas.at[k + 1].set(state.beta)

    def extend(carry: Any) -> Any:
        steps, run, value, _ = carry
        more = jnp.maximum(2 * steps, _FIRST_STEPS)
        run = jax.lax.fori_loop(steps, more, record, run)
        better = _top_ritz_value(run[1], run[2], more)
        # Rounding makes a Ritz value creep upwards, and faster once the steps outnumber the nodes.
        creep = epsilon(S.dtype) * jnp.where(steps > S.num_nodes, more, jnp.sqrt(more))
        return (
            more,
            run,
            better,
            (abs(better - value) <= tol * abs(better) + creep).all(),
        )

    entries = jnp.zeros((limit + 1, *S.graph_shape), start.alpha.dtype)
    steps, (_, alphas, betas), value, converged = jax.lax.while_loop(
        lambda carry: (carry[0] < limit) & ~carry[3] & ~jnp.isnan(carry[2]).any(),
        extend,
        (jnp.array(0), (start, entries, entries), start.alpha - 2, jnp.array(False)),
    )
    weights = _ritz_vector(alphas, betas, steps, value)

    def accumulate(k: Array, carry: Any) -> Any:
        state, vector = carry
        return step(state), vector + S.spread(weights[k]) * state.current

    return normalize(S, jax.lax.fori_loop(0, steps, accumulate, (start, start.previous))[1]), converged


def _top_ritz_value(alphas: Array, betas: Array, steps: Array) -> Array:
    """Return the least shift for which shift - T has positive pivots, narrowing 16-fold a round."""
    fractions = jnp.arange(1, 16, dtype=alphas.dtype) / 16

    def narrow(_: int, bracket: tuple[Array, Array]) -> tuple[Array, Array]:
        low, high = bracket
        shifts = low + contract("s,...->s...", fractions, high - low)

        def eliminate(k: Array, pivots: Array) -> Array:
            return jnp.where(pivots > 0, shifts - alphas[k] - betas[k] ** 2 / pivots, 0)

        above = jax.lax.fori_loop(0, steps, eliminate, jnp.ones_like(shifts)) > 0
        return jnp.where(above, low, shifts).max(0), jnp.where(above, shifts, high).min(0)

    edge = 1.5 + 0 * alphas[0]
    return jax.lax.fori_loop(0, jnp.finfo(alphas.dtype).nmant // 4 + 2, narrow, (-edge, edge))[1]


def _ritz_vector(alphas: Array, betas: Array, steps: Array, value: Array) -> Array:
    """Solve (shift - T) y = e_1 twice over, for a shift just above T's top eigenvalue."""
    used = jnp.arange(len(alphas)) < steps
    diagonal = jnp.where(used, value[..., None] + 4 * epsilon(alphas.dtype) - alphas.T, 1)
    below = jnp.where(used, -betas.T, 0)
    y = jnp.zeros_like(diagonal).at[..., 0].set(1)[..., None]
    for _ in range(2):
        y = jax.lax.linalg.tridiagonal_solve(below, diagonal, jnp.roll(below, -1, -1), y)
        y /= abs(y).max(-2, keepdims=True)
    return y[..., 0].T


def _quotient(S: Operator, left: Array, right: Array) -> Array:
    return divide_or_zero(inner(S, left, S.apply(right)), inner(S, left, right)).real


@jax.custom_jvp
def _eigenvalue(S: Operator, vector: Array) -> Array:
    return _quotient(S, vector, vector)


@_eigenvalue.defjvp
def _eigenvalue_jvp(primals: Any, tangents: Any) -> tuple[Array, Array]:
    S, vector = primals
    left, right = _eigenvector(S.T, vector.conj()).conj(), _eigenvector(S, vector)
    return _eigenvalue(S, vector), jax.jvp(lambda S: _quotient(S, left, right), (S,), tangents[:1])[1]


@jax.custom_jvp
def _eigenvector(S: Operator, vector: Array) -> Array:
    """Return `vector`, with the derivative of the eigenvector of S that it is."""
    return vector


@_eigenvector.defjvp
def _eigenvector_jvp(primals: Any, tangents: Any) -> tuple[Array, Array]:
    S, vector = primals
    v, value = _eigenvector(S, vector), S.spread(_eigenvalue(S, vector))

    def along(x: Array) -> Array:
        return v * S.spread(inner(S, v, x))

    def deflated(x: Array) -> Array:
        return value * x - S.apply(x) + along(x)

    push = jax.jvp(lambda S: S.apply(v), (S,), tangents[:1])[1]
    change = solve(S, deflated, push, tol=epsilon(S.dtype) ** 0.6).x
    return v, change - along(change)
