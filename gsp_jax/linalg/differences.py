"""A Laplacian's product as a sum of differences, which does not cancel on a smooth signal."""

import functools

import jax
import jax.numpy as jnp
from jaxtyping import Array, Inexact

from gsp_jax.operators import Operator, SparseMatrix
from gsp_jax.operators.numerics import epsilon, take


def exact_row_sums(L: Operator) -> Inexact[Array, " n"]:
    """Return the row sums, with those that are only rounding set to zero."""
    # The diagonal comes last, so the links add up in the order in which `laplacian` added them.
    sums = L.map_links(lambda a, _: a).row_sums() + L.inner_diagonal
    rounding = abs(sums) <= 8 * epsilon(L.dtype) * abs(L.inner_diagonal)
    return sums - jax.lax.stop_gradient(jnp.where(rounding, sums, 0))


def link_differences(L: Operator, x: Inexact[Array, "n columns"]) -> Inexact[Array, "n columns"]:
    """Return the sum over j of L_ij (x_j - x_i), which is L x less the row sums times x."""
    if not isinstance(L, SparseMatrix):
        return jax.lax.map(lambda v: (L.todense() * (v - v[:, None])).sum(1), x.T).T

    def total(index: Array, weights: Array, own: Array) -> Array:
        terms = (w[:, None] * (take(x, j) - own) for j, w in zip(index, weights, strict=True))
        return functools.reduce(jnp.add, terms, jnp.zeros_like(own))

    def late(part: slice) -> Array:
        return total(L.layout.tail[:, part], L.entries.tail[:, part], take(x, L.layout.tail_rows[part]))

    return L.layout.add_chunks(total(L.layout.head, L.entries.head, x), late)
