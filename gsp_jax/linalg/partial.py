"""A few of the lowest eigenpairs without an n x n array, and their derivatives."""

import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Inexact

from gsp_jax.linalg.bounds import usable
from gsp_jax.linalg.eigenvectors import snap_to_zero, undefined, with_signs
from gsp_jax.linalg.solvers import ErrorControl, default_tolerance, solve, two_norm
from gsp_jax.linalg.subspace import Space, lowest_ritz_pairs
from gsp_jax.operators import Fault, Operator
from gsp_jax.operators.numerics import contract, divide_or_zero, epsilon


class _Found(NamedTuple):
    """Converged pairs, the next eigenvalue, the error and rounding of each, and which pairs exist."""

    values: Float[Array, " k"]
    vectors: Inexact[Array, "n k"]
    following: Float[Array, ""]
    error: Float[Array, ""]
    rounding: Float[Array, ""]
    live: Bool[Array, " k"]


def lowest_eigenpairs(
    L: Operator, space: Space, k: int, tol: float | None, faults: list[Fault]
) -> tuple[Array, Array, Fault]:
    """Return the k lowest eigenvalues of a Hermitian L within a space, their vectors, and a fault.

    The vectors are in the caller's node order. Those beyond the dimension of the space are zero.
    If one of the caller's `faults` holds, no time is spent on a matrix that may never converge.
    """
    tol = default_tolerance(L.dtype) if tol is None else tol
    for fault in faults:
        space = space._replace(real=space.real & ~jnp.any(fault.found))
    semidefinite = L.known_semidefinite
    keep = space.real.astype(L.inner_diagonal.real.dtype)
    L = L.scale_nodes(keep, keep)
    sizes = L.map_links(lambda a, _: abs(a)).row_sums() + abs(L.inner_diagonal)
    # A power of two rounds nothing.
    unit = jnp.ldexp(jnp.ones_like(keep[0]), jnp.frexp(usable(jax.lax.stop_gradient(sizes).max()))[1])
    S = L.scale_graphs(1 / unit)

    ritz, goal, norm = lowest_ritz_pairs(
        *jax.lax.stop_gradient((S, space)), k, tol, semidefinite=semidefinite
    )
    rounding = 4 * epsilon(S.dtype) * norm
    live = jnp.arange(k) < space.dimension
    values = snap_to_zero(ritz.values[:k], rounding)
    values, vectors = _eigenpairs(
        S, space, _Found(values, ritz.vectors[:, :k], ritz.values[k], goal, rounding, live)
    )
    worst = jnp.where(live, ritz.residuals[:k], 0).max()
    message = (
        f"The eigenvectors did not converge to tol={tol:g}: a residual is still {{:.2g}}. Pass a larger "
        'tol, use float64, or use method="dense".'
    )
    return values * unit, with_signs(L.outward(vectors)), Fault(~(worst <= goal), message, worst * unit)


@jax.custom_jvp
def _eigenpairs(S: Operator, space: Space, found: _Found) -> tuple[Array, Array]:
    """Return the pairs that were found, with the derivatives of the eigenpairs of S that they are."""
    return found.values, found.vectors


@_eigenpairs.defjvp
def _eigenpairs_jvp(primals: Any, tangents: Any) -> tuple[Any, Any]:
    S, space, found = primals
    values, U = _eigenpairs(S, space, found)
    push = jax.jvp(functools.partial(_hermitian_product, x=U), (S,), tangents[:1])[1]
    coupling = contract("ni,nj->ij", U.conj(), push)

    gaps = values - values[:, None]
    close = (abs(gaps) <= 2 * found.error) | ~found.live[:, None]
    clearance = found.following - found.values
    repeated = (close & found.live[:, None] & ~jnp.eye(len(values), dtype=bool)).any(0)
    repeated |= clearance <= 2 * found.error
    if space.null is not None:
        repeated |= found.values <= 2 * found.error
    simple = found.live & ~repeated

    turn = contract("ni,ij->nj", U, coupling * divide_or_zero(1, jnp.where(close, 0, gaps)))
    if space.null is not None:
        turn += space.null.part(push) * divide_or_zero(1, values)
    turn -= _beyond(S, space, values, U, push, simple, jnp.where(simple, clearance, 1), found.rounding)
    return (values, U), (coupling.diagonal().real, undefined(found.live & repeated, turn))


def _hermitian_product(S: Operator, x: Array) -> Array:
    return (S.apply(x) + S.T.apply(x.conj()).conj()) / 2


def _beyond(
    S: Operator,
    space: Space,
    values: Array,
    U: Array,
    b: Array,
    chosen: Array,
    clearance: Array,
    rounding: Array,
) -> Array:
    """Solve (S - values[j]) x_j = b_j for the chosen j, among the eigenvectors above those in U."""

    def rest(x: Array) -> Array:
        x = space.project(jnp.where(space.real[:, None] & chosen, x, 0))
        return x - contract("ni,ij->nj", U, contract("ni,nj->ij", U.conj(), x))

    def matvec(x: Array) -> Array:
        y = rest(x)
        return rest(_hermitian_product(S, y) - values * y) + (x - y)

    # The clearance is the least eigenvalue of each system, and limits what rounding allows.
    least = jnp.minimum(clearance, 1)
    control = ErrorControl(matvec, lambda r, *_: two_norm(S, r) / least, functools.partial(two_norm, S))
    tol = default_tolerance(S.dtype) + 8 * rounding / least
    return rest(solve(S, matvec, rest(b), tol=tol, control=control).x)  # type: ignore[arg-type]
