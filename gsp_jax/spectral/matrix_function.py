"""g(S) x through an eigendecomposition, with derivatives that hold at repeated eigenvalues.

Eigenvectors have no derivative there, but g(S) has. So the decomposition is held constant, and
autodiff sees the Taylor series of g(S + E) at E = 0. In the eigenbasis its terms weigh E by
divided differences of g (the Daleckii-Krein formulas).
"""

import functools
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Inexact

from gsp_jax.operators.numerics import contract, divide_or_zero, epsilon

Table = Inexact[Array, "3 m n"]
Basis = tuple[Float[Array, " n"], Inexact[Array, "n n"]]


def derivatives(
    function: Callable[[Array], Array], points: Float[Array, " n"]
) -> Inexact[Array, "3 *bank n"]:
    """Return an elementwise function's values and its first two derivatives."""

    def with_slope(x: Array) -> tuple[Array, Array]:
        return jax.jvp(function, (x,), (jnp.ones_like(x),))

    (values, slopes), (_, curvatures) = jax.jvp(with_slope, (points,), (jnp.ones_like(points),))
    rates = jnp.stack([slopes, curvatures])
    # A Laplacian's zero eigenvalue stays put, so a root's infinite slope there has no effect.
    return jnp.concatenate([values[None], jnp.where((points == 0) & ~jnp.isfinite(rates), 0, rates)])


@jax.custom_jvp
def matrix_function(
    S: Array, basis: Basis, table: Table, x: Inexact[Array, "n F"]
) -> Inexact[Array, "m n F"]:
    """Return g(S) x for m functions g.

    Args:
        S: the Hermitian matrix, which only the derivatives need.
        basis: its eigenvalues and eigenvectors, held constant.
        table: g, g' and g'' at the eigenvalues, or g alone if S cannot change.
        x: the signals.
    """
    return _diagonal_term(basis[1], table[0], x)


@matrix_function.defjvp
def _matrix_function_jvp(primals: Any, tangents: Any) -> tuple[Array, Array]:
    S, basis, table, x = primals
    return jax.jvp(functools.partial(_series, basis), (S, table, x), (tangents[0], *tangents[2:]))


def _diagonal_term(U: Array, values: Array, x: Array) -> Array:
    return contract("nk,mkf->mnf", U, values[:, :, None] * contract("nk,nf->kf", U.conj(), x))


def _series(basis: Basis, S: Array, table: Table, x: Array) -> Array:
    eigenvalues, U = basis
    y = _diagonal_term(U, table[0], x)
    if len(table) == 1:
        return y
    E = contract("ji,jl,lk->ik", U.conj(), S - jax.lax.stop_gradient(S), U)
    first, double, inverse_gaps, close = _divided_differences(eigenvalues, table)
    left, right = (
        functools.partial(contract, "mik,kj->mij"),
        functools.partial(contract, "ik,mkj->mij"),
    )
    apart = (left(first * E, E) - right(E, first * E)) * inverse_gaps
    together = (left(double * E, E) + right(E, double.mT * E)) / 2
    change = first * E + jnp.where(close, together, apart)
    y += contract("nk,mkf->mnf", U, contract("mij,jf->mif", change, contract("nk,nf->kf", U.conj(), x)))
    return y * _derivatives_left(S, 2)


def _divided_differences(eigenvalues: Array, table: Table) -> tuple[Array, Array, Array, Array]:
    """Return g[l_i, l_j], g[l_i, l_i, l_j], 1 / (l_i - l_j), and which pairs are too close for that."""
    eps = epsilon(eigenvalues.dtype)
    sizes = jax.lax.stop_gradient(abs(table).max(2))[:, :, None, None]
    sharpness = jnp.maximum(divide_or_zero(sizes[1], sizes[0]), jnp.sqrt(divide_or_zero(sizes[2], sizes[0])))
    # A ripple on a constant keeps its own scale, and one of height zero gets the spectrum's.
    ripple = jnp.where(
        sizes[1] > 0, divide_or_zero(sizes[2], sizes[1]), divide_or_zero(1, abs(eigenvalues).max())
    )
    sharpness = jnp.maximum(sharpness, ripple)
    gaps = eigenvalues[:, None] - eigenvalues
    close = abs(gaps) * sharpness <= (24 * eps) ** 0.25
    inverse_gaps = divide_or_zero(1, gaps)

    (g_i, slope_i, bend_i), (g_j, slope_j, bend_j) = table[:, :, :, None], table[:, :, None, :]
    quotient = (g_i - g_j) * inverse_gaps
    hermite = (slope_i + slope_j) / 2 - gaps * (bend_i - bend_j) / 12
    # A disagreement beyond the quotient's rounding means that g has a kink between the two.
    rounding = 8 * eps * (sizes[0] + sizes[1] * abs(eigenvalues))
    first = jnp.where(close & (abs((hermite - quotient) * gaps) <= rounding), hermite, quotient)
    double = jnp.where(close, (2 * bend_i + bend_j) / 6, (slope_i - first) * inverse_gaps)
    return first, double, inverse_gaps, close


@functools.partial(jax.custom_jvp, nondiff_argnums=(1,))
def _derivatives_left(S: Array, count: int) -> Array:
    """Return 1, and refuse to be differentiated more than `count` times."""
    return jnp.ones((), S.dtype)


@_derivatives_left.defjvp
def _derivatives_left_jvp(count: int, primals: Any, _: Any) -> tuple[Array, Array]:
    if count == 0:
        raise NotImplementedError('method="exact" has two derivatives. Use "chebyshev" for more.')
    one = _derivatives_left(primals[0], count - 1)
    return one, jnp.zeros_like(one)
