"""The Lanczos recurrence, run on each graph of an operator at once."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Float, Inexact

from gsp_jax.linalg.probes import hashed
from gsp_jax.operators import Operator
from gsp_jax.operators.numerics import divide_or_zero, epsilon, inverse_sqrt


class LanczosState(NamedTuple):
    """The last two basis vectors, and the tridiagonal entries that the last step found."""

    current: Inexact[Array, "n *signals"]
    previous: Inexact[Array, "n *signals"]
    alpha: Float[Array, "..."]
    beta: Float[Array, "..."]


def inner(M: Operator, a: Array, b: Array) -> Array:
    """Return the inner product of two vectors on each graph."""
    return M.graph_sum(a.conj() * b)


def normalize(M: Operator, v: Array) -> Array:
    """Scale a vector to unit length on each graph where it is not zero."""
    return v * M.spread(inverse_sqrt(inner(M, v, v).real))


def lanczos_start(S: Operator, v: Inexact[Array, "n *signals"]) -> LanczosState:
    """Return the state from which the recurrence runs on each signal of each graph by itself."""
    start = normalize(S, v)
    zero = jnp.zeros(S.graph_shape + v.shape[1:], start.real.dtype)
    return LanczosState(start, jnp.zeros_like(start), zero, zero)


def lanczos_step(S: Operator, state: LanczosState) -> LanczosState:
    """Take one step, for a Hermitian S of norm near 1. After a breakdown the vectors and entries are zero."""
    residual = S.apply(state.current, addend=-S.spread(state.beta) * state.previous)
    alpha = inner(S, state.current, residual).real
    residual -= S.spread(alpha) * state.current
    beta = jnp.sqrt(inner(S, residual, residual).real)
    beta = jnp.where(beta > epsilon(S.dtype), beta, 0)
    return LanczosState(divide_or_zero(residual, S.spread(beta)), state.current, alpha, beta)


def lanczos_steps(S: Operator) -> tuple[LanczosState, Callable[[LanczosState], LanczosState]]:
    """Return a fixed random start and the step of the recurrence.

    No basis is kept or reorthogonalised, which leaves the extreme Ritz values sound.
    """
    noise = hashed(jnp.arange(S.num_nodes)).astype(S.dtype)
    return lanczos_start(S, noise), functools.partial(lanczos_step, S)
