"""From Lanczos' tridiagonal matrix T to g(T) e_1, and a bound on the error of that approximation."""

from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Float, Inexact, Int

from gsp_jax.operators.numerics import contract, epsilon


class Ritz(NamedTuple):
    """T's eigenvalues, its eigenvectors times their first entries, and those rows' last times beta."""

    values: Float[Array, " m"]
    vectors: Float[Array, "m m"]
    residues: Float[Array, " m"]


def decompose(alphas: Float[Array, " m"], betas: Float[Array, " m"], steps: Int[Array, ""]) -> Ritz:
    """Decompose the T of a run on a spectrum in [0, 1]. Entries from `steps` on must be zero."""
    links = jnp.where(jnp.arange(1, len(betas)) < steps, betas[:-1], 0)
    values, Q = jnp.linalg.eigh(jnp.diag(alphas) + jnp.diag(links, 1) + jnp.diag(links, -1))
    # A kernel such as the square root must meet a null vector at zero exactly.
    values = jnp.where(values <= 4 * epsilon(values.dtype), 0, jnp.minimum(values, 1))
    vectors = Q * Q[0]
    return Ritz(values, vectors, betas[steps - 1] * vectors[steps - 1])


def error_bound(
    ritz: Ritz,
    at_ritz: Inexact[Array, "bank m"],
    points: Float[Array, " p"],
    at_points: Inexact[Array, "bank p"],
) -> Float[Array, " bank"]:
    """Bound |g(S) v - V g(T) e_1| for a unit v, from g at the Ritz values and on a grid over the spectrum.

    The approximation is p(S) v, for the p that matches g at the Ritz values, and the next basis
    vector is P(S) v. Since v and P(S) v both have unit length, the squared error is at most twice
    the largest |g - p|^2 / (1 + P^2). Both 1 / P and (g - p) / P are sums of simple fractions.
    Unlike the change between two steps, this sees a peak of g that no Ritz value has reached.
    """
    gaps = ritz.values[:, None] - points
    fractions = 1 / jnp.where(gaps == 0, epsilon(gaps.dtype) ** 2, gaps)
    sums = contract(
        "bm,mp->bp", jnp.concatenate([jnp.ones_like(at_ritz[:1]), at_ritz]) * ritz.residues, fractions
    )
    inverse = sums[0].real
    return (2 * abs(sums[1:] - inverse * at_points) ** 2 / (1 + inverse**2)).max(1) ** 0.5
